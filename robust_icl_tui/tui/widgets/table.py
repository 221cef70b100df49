"""A table of any length. It asks only for the rows in view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip

from robust_icl_tui.tui.widgets.lines import LazyLines, strip_of

Row = Sequence[Content | str]
"""A string is never read as markup. Users' text goes through `line` first."""


class Column(NamedTuple):
    title: str
    width: int = 0
    """Columns of width 0 share what the others leave."""
    right: bool = False
    needs: int = 0
    """The width of table below which the column is left out."""


class Table(LazyLines, can_focus=True):
    GAP = 2
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("pagedown", "turn(1)", show=False),
        Binding("home", "jump(0)", show=False),
        Binding("end", "jump(1)", show=False),
    ]

    class Moved(Message):
        """The user moved the cursor."""

    @dataclass
    class Clicked(Message):
        """The user clicked the cursor's row or, where there is no cursor, any row."""

        index: int

    def __init__(
        self,
        columns: Sequence[Column],
        fetch: Callable[[range], Sequence[Row]],
        *,
        has_cursor: bool = True,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id, classes="panel")
        self.can_focus = self._has_cursor = has_cursor
        self.total = self.cursor = 0
        self._columns, self._fetch = columns, fetch
        self._rows: dict[int, Row] = {}
        self._empty = ""

    def show(self, total: int, cursor: int | None = None, *, empty: str = "") -> None:
        """Read the rows again. `empty` is said when there are none."""
        self.total, self._empty, self._rows = total, empty, {}
        self.set_length(total + 1)
        if cursor is None:
            self.cursor = max(min(self.cursor, total - 1), 0)
        else:
            self._place(cursor)
        self._describe()

    def action_move(self, by: int) -> None:
        before = self.cursor
        self._place(before + by)
        self._describe()
        if self.cursor != before:
            self.post_message(self.Moved())

    def action_turn(self, pages: int) -> None:
        self.set_top(self.scroll_offset.y + pages * self._page)
        self.action_move(pages * self._page)

    def action_jump(self, to_end: int) -> None:
        self.action_move(self.total if to_end else -self.total)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is None or at.y == 0 or (index := self.scroll_offset.y + at.y - 1) >= self.total:
            return
        if self._has_cursor and index != self.cursor:
            self.action_move(index - self.cursor)
        else:
            self.post_message(self.Clicked(index))

    def on_resize(self) -> None:
        self._rows = {}  # a cell may have been cut to the old width
        self._describe()

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y - 1, self.scrollable_content_region.width
        if width < 1:
            return Strip.blank(0)
        if not self.total:
            words = Content(self._empty if y == 0 else "").stylize("$muted")
        elif y == 0:
            words = self._join([column.title for column in self._columns], width).stylize("$muted")
        elif index >= self.total:
            words = Content()
        elif self._has_cursor and index == self.cursor:
            words = self._join(self._row(index), width, "▸")
            words = words.stylize_before("bold on $block-cursor-blurred-background")
        else:
            words = self._join(self._row(index), width)
        words = words.truncate(width, pad=True)
        return strip_of(words, self.visual_style)

    @property
    def _page(self) -> int:
        return max(self.size.height - 1, 1)

    def _place(self, cursor: int) -> None:
        self.cursor = max(min(cursor, self.total - 1), 0)
        self.set_top(max(min(self.scroll_offset.y, self.cursor), self.cursor - self._page + 1))

    def _describe(self) -> None:
        if self._has_cursor:
            self.border_subtitle = f"{self.cursor + 1:,} of {self.total:,}" if self.total else ""
        self.refresh()

    def _row(self, index: int) -> Row:
        if index not in self._rows:
            top = self.scroll_offset.y
            wanted = range(top, min(top + self._page, self.total))
            self._rows = dict(zip(wanted, self._fetch(wanted), strict=True))
        return self._rows.get(index, ())

    def _join(self, row: Row, width: int, mark: str = " ") -> Content:
        lead = f"{mark} " if self._has_cursor else ""
        cells = [pair for pair in zip(self._columns, row, strict=False) if pair[0].needs <= width]
        spare = width - len(lead) + self.GAP - sum(column.width + self.GAP for column, _ in cells)
        share = max(spare // max(sum(not column.width for column, _ in cells), 1), 4)
        fitted = []
        for column, value in cells:
            size = column.width or share
            words = Content.assemble(value).truncate(size, ellipsis=True)
            room = size - words.cell_length
            fitted.append(words.pad_left(room) if column.right else words.pad_right(room))
        return Content(lead) + Content(" " * self.GAP).join(fitted)
