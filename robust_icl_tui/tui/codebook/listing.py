"""The list of a codebook's questions, under the ways to add more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets.option_list import Option

from robust_icl_tui.codebook.named_task import NamedTask, describe_answers
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.fields import Listing, hint, padded
from robust_icl_tui.tui.widgets.form import Step

_WAYS = (
    ("add", "Add a question…", "Yes or no, labels, a number or a date"),
    ("findings", "Add a list of findings…", "A yes or no for each: tick all that apply"),
    ("file", "Read a codebook…", "A spreadsheet, TOML or a REDCap data dictionary"),
)


class CodebookList(Step):
    """Choosing a line posts `OptionSelected` with the id of a way to add, or with none."""

    NAME = "Questions"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u", "move(-1)", "Up", tooltip="Ask this question earlier"),
        Binding("d", "move(1)", "Down", tooltip="Ask it later"),
        Binding("x,delete", "take_out", "Take out", tooltip="Stop asking it, or ask it again"),
    ]

    @dataclass
    class Moved(Message):
        task: NamedTask
        by: int

    @dataclass
    class TakenOut(Message):
        task: NamedTask

    def __init__(self) -> None:
        super().__init__()
        self.tasks: list[NamedTask] = []
        self._menu = Listing()

    def compose(self) -> ComposeResult:
        yield hint("Each note is read once for all the questions. Choose one to change it.")
        yield self._menu

    @property
    def chosen(self) -> NamedTask | None:
        place = (self._menu.highlighted or 0) - len(_WAYS)
        return self.tasks[place] if place >= 0 else None

    def show(self, tasks: Sequence[NamedTask], at: str | None = None) -> None:
        """The cursor goes to the task named `at`, or stays."""
        self.tasks, names = list(tasks), [one.name for one in tasks]
        ways = [Option(padded(title, 26, "bold") + line(about), id) for id, title, about in _WAYS]
        place = len(_WAYS) + names.index(at) if at in names else self._menu.highlighted or 0
        self._menu.fill([*ways, None, *map(_entry, tasks)], min(place, len(ways) + len(tasks) - 1))

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.chosen is not None or action not in ("move", "take_out")

    def action_move(self, by: int) -> None:
        if self.chosen and not self.chosen.retired:
            self.post_message(self.Moved(self.chosen, by))

    def action_take_out(self) -> None:
        if self.chosen:
            self.post_message(self.TakenOut(self.chosen))


def _entry(one: NamedTask) -> Content:
    if one.retired:
        return padded(one.name, 26, "$muted") + line(
            f"Retired · {one.task.question}", style="$muted"
        )
    said = f"☐ {one.option}" if one.rules.group else one.task.question
    condition = f"if {one.rules.only_if} · " if one.rules.only_if else ""
    answers = "" if one.rules.group else describe_answers(one.task)
    return (
        padded(one.name, 26)
        + line(condition + said)
        + Content("  ")
        + line(answers, style="$muted")
    )
