"""Giving an answer of any type: by its key, by a click, or in the type's own box."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from robust_icl_tui.codebook.answers import NOT_STATED, Answer
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.chips import Chip, Chips, keyed
from robust_icl_tui.tui.widgets.dialogs import Field, box
from robust_icl_tui.tui.widgets.frame import Dialog
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.note_view import NoteText

MOST_KEYS = 9
ANSWER_KEYS: list[BindingType] = [
    *(
        Binding(
            str(index + 1),
            f"label({index})",
            "" if index else "Give the answer with that number",
            show=False,
            key_display=f"1 to {MOST_KEYS}",
        )
        for index in range(MOST_KEYS)
    ),
    # A key that opens a field has priority, so that the field is there for the next key typed.
    *(Binding(digit, f"type({digit})", show=False, priority=True) for digit in string.digits),
    Binding("l", "pick", "Type the answer: a value, or part of a label", show=False, priority=True),
    Binding("delete,backspace", "not_stated", "The number or date is not stated", show=False),
]
"""For a `JudgingPage`."""
_ROOM_FOR_UNITS = 110
_LINES = 3  # long names are shortened to about this many


@dataclass(frozen=True)
class LabelEntry:
    """A label's key never changes from note to note."""

    task: Task
    text: Text
    offered: Sequence[Answer]

    not_stated: ClassVar[Answer | None] = None

    def is_begun_by(self, digit: int) -> bool:
        return False

    @property
    def numbered(self) -> Sequence[Answer]:
        return [Answer(index) for index in range(len(self.task.answers(self.text)))]

    @property
    def typing(self) -> str:
        """What the key that opens its box is called, if it is worth a place on the screen."""
        total = len(self.task.answers(self.text))
        return f"all {total} labels…" if total > MOST_KEYS else ""

    def box(self, typed: str) -> Dialog[int]:
        return LabelPicker([Label(choice) for choice in self.text.choices] or self.task.labels)

    @staticmethod
    def answer(result: int) -> Answer:
        return Answer(result)


@dataclass(frozen=True)
class ValueEntry:
    """A number or a date. A digit that is no offered value's key begins to type one."""

    task: Task
    text: Text
    offered: Sequence[Answer]

    not_stated: ClassVar[Answer | None] = Answer(NOT_STATED)

    def is_begun_by(self, digit: int) -> bool:
        return not 1 <= digit <= len(self.offered)

    @property
    def numbered(self) -> Sequence[Answer]:
        return self.offered

    @property
    def typing(self) -> str:
        return "type another" if self.offered else f"type the {self.task.type}"

    def box(self, typed: str) -> Dialog[Answer]:
        return ValueBox(self.task, self.text, typed)

    @staticmethod
    def answer(result: Answer) -> Answer:
        return result


Entry = LabelEntry | ValueEntry


def entry_for(task: Task, text: Text, offered: Sequence[Answer] = ()) -> Entry:
    return (ValueEntry if task.answer_type.takes_value else LabelEntry)(task, text, tuple(offered))


class ValueBox(Dialog[Answer]):
    """At the foot of the screen, so that the note stays in view and can be scrolled."""

    CSS = """
    ValueBox { align: left bottom; background: transparent; }
    ValueBox .dialog { width: 100%; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        ("pageup", "scroll_note(-1)"),
        ("pagedown", "scroll_note(1)"),
    ]

    def __init__(self, task: Task, text: Text, typed: str = "") -> None:
        super().__init__()
        self._asked, self._text = task, text
        self._field, self._reading = Field(typed, select_on_focus=False), Static()

    def compose(self) -> ComposeResult:
        hint = "Enter save · PgUp PgDn scroll the note · Esc cancel"
        yield box(self._asked.question, self._field, self._reading, hint=hint)

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        """What would be saved is shown as it is typed, in the task's own unit."""
        kind = self._asked.answer_type
        try:
            words = plain(f"Will be saved as {kind.describe(self._parsed())}", "$success")
        except InputError:
            words = plain(f"Type {kind.hint}.", "$muted")
        self._reading.update(words)

    def on_input_submitted(self) -> None:
        try:
            answer = self._parsed()
        except InputError as refusal:
            self._reading.update(plain(f"✗ Not saved. {refusal}", "$error"))
        else:
            if self.is_active:
                self.dismiss(answer)

    def action_scroll_note(self, pages: int) -> None:
        for note in self.app.screen_stack[-2].query(NoteText):
            note.set_top(note.scroll_offset.y + pages * note.page)

    def _parsed(self) -> Answer:
        return self._asked.answer_type.parse(self._field.value, self._text)


class AnswerBar(Chips):
    """The answers open to the text in view, with their keys."""

    DEFAULT_CSS = "AnswerBar { padding: 0 1; min-height: 1; }"
    GAP = 1

    entry: Entry | None = None
    give: Callable[[Answer], object] | None = None
    """Bound to the text that was in view, as another may be by the time that a box is closed."""
    _whole: Entry | None = None
    _marked: Answer | None = None

    @dataclass
    class Clicked(Message):
        answer: Answer

    def show(
        self,
        task: Task,
        text: Text,
        give: Callable[[Answer], object],
        marked: Answer | None = None,
        offered: Sequence[Answer] = (),
    ) -> None:
        """`offered` are the values to put under the number keys."""
        entry, self.give = entry_for(task, text, offered), give
        if (entry, marked) != (self._whole, self._marked):
            self._whole, self._marked = entry, marked
            self.on_resize()

    def clear(self) -> None:
        self.entry = self._whole = self.give = None
        self.set_chips(())

    def make_room(self, tasks: Sequence[Task], text: Text) -> None:
        """Be as tall as the tallest of these needs, so that nothing moves from one to the next."""
        entries = {task.names: entry_for(task, text) for task in tasks}.values()
        self.styles.min_height = max(
            (self.lines_for(self._chips_of(one)) for one in entries), default=1
        )

    @property
    def keys(self) -> dict[Answer, str]:
        """Each answer that one key gives, with that key's name."""
        if not (entry := self.entry):
            return {}
        numbered = {answer: str(key) for key, answer in enumerate(entry.numbered[:MOST_KEYS], 1)}
        return numbered | ({entry.not_stated: "Del"} if entry.not_stated else {})

    def on_resize(self) -> None:
        """A value that one line has no room for is not offered, and so has no key."""
        if not (entry := self._whole):
            return
        while (
            len(entry.offered) > 1 and self.size.width and self.lines_for(self._chips_of(entry)) > 1
        ):
            entry = replace(entry, offered=entry.offered[:-1])
        self.entry = entry
        self.set_chips(self._chips_of(entry))

    def _chips_of(self, entry: Entry) -> list[Chip]:
        answers, kind = entry.numbered[:MOST_KEYS], entry.task.answer_type
        share = _LINES * self.size.width // max(len(answers), 1)
        width = max(min(share, self.size.width) - 6, 16)
        name = kind.format if entry.offered and self.size.width < _ROOM_FOR_UNITS else kind.describe
        chips = [
            self._chip(str(key), line(name(answer, entry.text), width), answer)
            for key, answer in enumerate(answers, 1)
        ]
        if entry.not_stated:
            chips.append(self._chip("delete", Content("not stated"), entry.not_stated))
        if entry.typing:
            chips.append(self._chip("l", Content(entry.typing), None))
        return chips

    def _chip(self, key: str, name: Content, answer: Answer | None) -> Chip:
        # A value is set apart from its key, or "2 14" would read as one number.
        shown = (
            "Del" if key == "delete" else key + ")" * (key.isdigit() and name.plain[:1].isdigit())
        )
        if answer is not None and answer == self._marked:
            words = Content.assemble(f"▸{shown} ", name, " ").stylize(
                "bold $background on $primary"
            )
        else:
            words = Content.assemble(" ", keyed(shown, name), " ").stylize_before("on $panel")
        if answer is None:
            return Chip(words, partial(self.app.simulate_key, key))
        return Chip(words, partial(self.post_message, self.Clicked(answer)))
