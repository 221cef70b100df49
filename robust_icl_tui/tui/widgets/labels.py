"""Choosing from a list of labels by typing part of a name."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.codebook.task import Label, fold
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Field, box
from robust_icl_tui.tui.widgets.frame import Dialog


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
