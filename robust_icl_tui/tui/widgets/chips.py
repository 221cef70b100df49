"""Pieces of text that can be clicked, laid out in as many lines as they need."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.style import Style
from textual.widget import Widget


class Chip(NamedTuple):
    content: Content
    press: Callable[[], object] | None = None


def keyed(key: str, words: Content | str) -> Content:
    """A key and what it does. `words` is never read as markup."""
    return Content.assemble((key, "bold $primary"), " ", words)


class Chips(Widget):
    """Far cheaper to change than a row of buttons, so it can change with every key press."""

    DEFAULT_CSS = "Chips { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"
    GAP = 2

    repeats = False
    """Whether a double click presses twice. On a verdict it would judge a note unseen."""
    _chips: Sequence[Chip] = ()

    def set_chips(self, chips: Sequence[Chip]) -> None:
        lines = self.lines_for(self._chips)
        self._chips = chips
        self.refresh(layout=self.lines_for(chips) != lines)

    def lines_for(self, chips: Sequence[Chip]) -> int:
        return len(self._lines(chips, self.size.width))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(self._chips, width))

    def get_content_width(self, container: Size, viewport: Size) -> int:
        return max(sum(chip.content.cell_length + self.GAP for chip in self._chips) - self.GAP, 0)

    def render(self) -> Content:
        gap = Content(" " * self.GAP)
        return Content("\n").join(
            gap.join(self._chips[at].content.stylize(Style.from_meta({"chip": at})) for at in line)
            for line in self._lines(self._chips, self.size.width)
        )

    def on_click(self, event: events.Click) -> None:
        index = event.style.meta.get("chip")
        if index is not None and index < len(self._chips) and (press := self._chips[index].press):
            event.stop()
            if event.chain == 1 or self.repeats:
                press()

    def _lines(self, chips: Sequence[Chip], width: int) -> list[list[int]]:
        lines: list[list[int]] = []
        room = -1
        for index, (content, _) in enumerate(chips):
            if content.cell_length > room:
                lines.append([])
                room = width
            lines[-1].append(index)
            room -= content.cell_length + self.GAP
        return lines
