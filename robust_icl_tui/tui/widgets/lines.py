"""The base of widgets that draw only the lines in view."""

from collections.abc import Sequence

from rich.segment import Segment
from textual.content import Content
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style


def strip_of(words: Content, base: Style) -> Strip:
    """One line as it is. Textual's own way would also wrap and align it, at twice the cost."""
    return Strip([Segment(text, style.rich_style) for text, style in words.render(base, end="")])


class LazyLines(ScrollView):
    DEFAULT_CSS = "LazyLines { overflow-x: hidden; overflow-y: auto; background: $background; }"

    def get_line_filters(self) -> Sequence[LineFilter]:
        """The themes have no ANSI colours to convert, and looking for them slows every key."""
        return [one for one in super().get_line_filters() if not isinstance(one, ANSIToTruecolor)]

    def set_length(self, lines: int) -> None:
        # Assigning it would lay out the whole screen, and still leave the scroll bar as it was.
        self.set_reactive(LazyLines.virtual_size, Size(1, lines))
        if self.is_mounted:
            self._scroll_update(self.virtual_size)

    def set_top(self, line: int) -> None:
        self.scroll_to(y=line, animate=False, immediate=True, force=True)
