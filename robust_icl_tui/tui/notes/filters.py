"""The search field and the filters above the list of notes."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.chips import Chip, Chips, keyed
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.workflow.lookups import STATUSES, NoteFilter, Status

FILTER_KEYS: list[BindingType] = [
    Binding("s", "filter('status')", "Filter by status", show=False),
    Binding("a", "filter('label')", "Filter by answer", show=False),
    Binding("c", "filter('confidence')", "Filter by confidence", show=False),
    Binding("g", "filter('flagged')", "Show only flagged notes, or all", show=False),
    Binding("b", "filter('broken')", "Show only notes that break a check, or all", show=False),
    Binding("x", "filter('clear')", "Clear the search and the filters", show=False),
]
_CONFIDENCES: dict[tuple[float | None, float | None], str] = {
    (None, None): "any",
    (None, 0.6): "up to 60%",
    (None, 0.8): "up to 80%",
    (0.8, None): "from 80%",
    (0.9, None): "from 90%",
    (0.95, None): "from 95%",
}
_TYPING_SECONDS = 0.25


class Filters(Vertical):
    DEFAULT_CSS = "Filters { height: auto; padding: 0 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave", "To the list", tooltip="From the search, go to the list"),
        Binding("down", "leave", show=False),
    ]

    class Changed(Message):
        """`wanted` is new."""

    class Left(Message):
        """The user has finished typing."""

    def __init__(self, task: NamedTask, *, has_checks: bool) -> None:
        super().__init__()
        self.wanted = NoteFilter()
        """An `among` that is empty stands for the notes that break a check."""
        self.named, self.has_checks = task, has_checks
        self._field = Field(placeholder='/ Search: words, "a phrase", OR, NOT')
        self._chips = Chips()
        self._chips.repeats = True
        self._typing: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._field, self._chips)

    def on_mount(self) -> None:
        self._describe()

    @property
    def _labels(self) -> tuple[Label, ...]:
        return self.named.task.labels

    @property
    def _statuses(self) -> tuple[Status, ...]:
        return (*STATUSES, "not applicable") if self.named.rules.only_if else STATUSES

    def show_task(self, task: NamedTask) -> None:
        """A label is one task's, so that filter goes."""
        self.named = task
        kept = tuple(status for status in self.wanted.statuses if status in self._statuses)
        self.wanted = replace(self.wanted, label=None, statuses=kept)
        self._describe()

    def search(self) -> None:
        self.screen.set_focus(self._field)

    def change(self, which: str) -> None:
        wanted = self.wanted
        if which == "status":
            turns = [(), *((status,) for status in self._statuses), ()]
            self._set(replace(wanted, statuses=turns[turns.index(wanted.statuses) + 1]))
        elif which == "confidence":
            bands = [*_CONFIDENCES, (None, None)]
            least, most = bands[bands.index((wanted.min_confidence, wanted.max_confidence)) + 1]
            self._set(replace(wanted, min_confidence=least, max_confidence=most))
        elif which == "flagged":
            self._set(replace(wanted, flagged=not wanted.flagged))
        elif which == "broken":
            self._set(
                replace(wanted, among=() if self.has_checks and wanted.among is None else None)
            )
        elif which == "clear":
            self._field.clear()
            self._set(NoteFilter())
        elif self._labels:
            picker = LabelPicker(["Any answer", *self._labels], "Show notes with the answer")
            self.app.push_screen(picker, self._picked)

    def action_leave(self) -> None:
        self.post_message(self.Left())

    def on_input_changed(self) -> None:
        if self._typing:
            self._typing.stop()
        self._typing = self.set_timer(_TYPING_SECONDS, self._typed)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._typed()
        self.action_leave()

    def _typed(self) -> None:
        self._set(replace(self.wanted, search=self._field.value.strip()))

    def _picked(self, index: int | None) -> None:
        if index is not None:
            self._set(replace(self.wanted, label=index - 1 if index else None))

    def _set(self, wanted: NoteFilter) -> None:
        if wanted != self.wanted:
            self.wanted = wanted
            self._describe()
            self.post_message(self.Changed())

    def _describe(self) -> None:
        wanted = self.wanted
        label = "any" if wanted.label is None else self._labels[wanted.label].name
        shown = [
            ("s", "Status", "".join(wanted.statuses) or "any"),
            *([("a", "Answer", label)] if self._labels else []),
            ("c", "Confidence", _CONFIDENCES[wanted.min_confidence, wanted.max_confidence]),
            ("g", "Flagged", "only" if wanted.flagged else "any"),
            *[("b", "Checks", "any" if wanted.among is None else "broken")] * self.has_checks,
        ]
        chips = [
            (key, line(f"{name}: {value}", 32, "$muted" if value == "any" else "bold $accent"))
            for key, name, value in shown
        ]
        if wanted != NoteFilter():
            chips.append(("x", line("Clear")))
        names = {"s": "status", "a": "label", "c": "confidence", "g": "flagged"}
        names |= {"b": "broken", "x": "clear"}
        self._chips.set_chips(
            [Chip(keyed(key, words), partial(self.change, names[key])) for key, words in chips]
        )
