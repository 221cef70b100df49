"""The base of widgets that draw only the lines in view."""

from textual.geometry import Size
from textual.scroll_view import ScrollView


class LazyLines(ScrollView):
    DEFAULT_CSS = "LazyLines { overflow-x: hidden; overflow-y: auto; background: $background; }"

    def set_length(self, lines: int) -> None:
        # Assigning it would lay out the whole screen, and still leave the scroll bar as it was.
        self.set_reactive(LazyLines.virtual_size, Size(1, lines))
        if self.is_mounted:
            self._scroll_update(self.virtual_size)

    def set_top(self, line: int) -> None:
        self.scroll_to(y=line, animate=False, immediate=True, force=True)
