"""Choosing a label: by its own key, by a click, or by typing part of its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.codebook.task import Label, Task, Text, fold
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.chips import Chip, Chips, keyed
from robust_icl_tui.tui.widgets.dialogs import Field, box
from robust_icl_tui.tui.widgets.frame import Dialog

MOST_KEYS = 9
_LINES = 3  # long names are shortened to about this many
LABEL_KEYS: list[BindingType] = [
    *(
        Binding(
            str(index + 1),
            f"label({index})",
            "" if index else "Give that label",
            show=False,
            key_display=f"1 to {MOST_KEYS}",
        )
        for index in range(MOST_KEYS)
    ),
    Binding("l", "pick", "Find a label by typing", show=False, priority=True),
]
"""For a screen with a `LabelBar`. It defines `action_label(index)` and `action_pick()`."""


def labels_of(task: Task, text: Text) -> Sequence[Label]:
    """The answers open to a text, with their descriptions."""
    return [Label(choice) for choice in text.choices] or task.labels


class LabelBar(Chips):
    """The first nine labels with their keys. A label's key never changes from note to note."""

    DEFAULT_CSS = "LabelBar { padding: 0 1; }"
    GAP = 1

    _shown: tuple[Sequence[str], int | None] = ((), None)

    @dataclass
    class Chosen(Message):
        index: int

    def show(self, names: Sequence[str], marked: int | None = None) -> None:
        if self._shown != (names, marked):
            self._shown = (names, marked)
            self.on_resize()

    def on_resize(self) -> None:
        names, marked = self._shown
        share = _LINES * self.size.width // max(min(len(names), MOST_KEYS), 1)
        width = max(min(share, self.size.width) - 6, 16)
        chips = [
            Chip(
                self._button(str(index + 1), line(name, width), index == marked),
                partial(self.post_message, self.Chosen(index)),
            )
            for index, name in enumerate(names[:MOST_KEYS])
        ]
        if len(names) > MOST_KEYS:
            words = self._button("l", Content(f"all {len(names)} labels…"), False)
            chips.append(Chip(words, partial(self.app.simulate_key, "l")))
        self.set_chips(chips)

    @staticmethod
    def _button(key: str, name: Content, marked: bool) -> Content:
        if marked:
            return Content.assemble(f"▸{key} ", name, " ").stylize("bold $background on $primary")
        return Content.assemble(" ", keyed(key, name), " ").stylize_before("on $panel")


class LabelPicker(Dialog[int]):
    """Dismissed with the index of a label, or None."""

    CSS = """
    LabelPicker .dialog { width: 76; height: 20; padding: 1 2 0 2; }
    LabelPicker OptionList {
        height: 1fr; margin-top: 1; padding: 0; border: none;
        text-wrap: nowrap; text-overflow: ellipsis;
        & > .option-list--option-highlighted { background: $primary; color: $background; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        ("up", "move('cursor_up')"),
        ("down", "move('cursor_down')"),
        ("pageup", "move('page_up')"),
        ("pagedown", "move('page_down')"),
    ]

    PROMPT = "Type part of its name"
    NO_MATCH = "No label has those words."

    def __init__(
        self, labels: Sequence[Label | str], title: str = "Choose a label", first: int = 0
    ) -> None:
        super().__init__()
        self._labels = [Label(one) if isinstance(one, str) else one for one in labels]
        self._title, self._first = title, first
        self._field = Field(placeholder=self.PROMPT)
        self._list = OptionList()
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        yield box(self._title, self._field, self._list, hint="↑↓ move · Enter choose · Esc cancel")

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._filter()

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    @on(Input.Changed)
    def _filter(self) -> None:
        found = matching(self._labels, self._field.value)
        options = [Option(self.entry(self._labels[index]), id=str(index)) for index in found]
        self._list.set_options(options or [Option(self.NO_MATCH, disabled=True)])
        self._list.highlighted = (0 if self._field.value else self._first) if found else None

    @staticmethod
    def entry(label: Label) -> Content:
        return Content.assemble(" ", line(label.name, style="bold"), "  ", line(label.description))

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(int(event.option_id or 0))


def matching(labels: Sequence[Label], typed: str) -> list[int]:
    """The labels that hold every word typed: exact names first, and descriptions last."""
    sought = fold(typed)
    ranked = []
    for index, label in enumerate(labels):
        names = [fold(name) for name in (label.name, *label.aliases)]
        named = " ".join(names)
        if all(word in f"{named} {fold(label.description)}" for word in sought.split()):
            starts = any(name.startswith(sought) for name in names)
            in_name = all(word in named for word in sought.split())
            ranked.append((sought not in names, not starts, not in_name, index))
    return [rank[-1] for rank in sorted(ranked)]
