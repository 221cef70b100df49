"""A note's form, a page at a time: each answer beside its words. It is what one key confirms."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.keyboard import now
from robust_icl_tui.tui.text import chance, line
from robust_icl_tui.tui.widgets.answers import answer_of, deciding_words, name_of, said
from robust_icl_tui.tui.widgets.lines import strip_of
from robust_icl_tui.workflow.form import FormRow

ROW_KEYS = string.ascii_uppercase + "!@#$%&*+=~"
"""Each goes to the task at that place in the codebook."""
_ONE_LINE = 56
"""The least width at which an answer's words can share its line."""
_LEAD, _REMARK = 3, 7
_SHORTEST_ANSWER, _LONGEST_ANSWER = 12, 26

Entry = int | str
"""The index of a row, or the heading of a group."""


def paged(groups: Sequence[str], height: int, each: int = 1) -> list[list[Entry]]:
    """As few pages as fit, of even length. A group's heading is repeated where it is cut.

    A heading takes one line, and a row takes `each`.
    """

    def cut(room: int) -> list[list[Entry]]:
        pages: list[list[Entry]] = [[]]
        used = 0
        for index, group in enumerate(groups):
            heads = bool(group) and (not index or group != groups[index - 1])
            if pages[-1] and used + each + heads > room:
                pages.append([])
                used, heads = 0, bool(group)
            heads &= room > each
            pages[-1] += [group, index] if heads else [index]
            used += each + heads
        return pages

    height = min(max(height, each), each * len(ROW_KEYS))
    fewest = len(cut(height))
    tries = map(cut, range(math.ceil(len(groups) / fewest), height + 1))
    return next(pages for pages in tries if len(pages) == fewest)


def lines_for(rows: Sequence[FormRow], each: int) -> int:
    return each * len(rows) + len({row.task.rules.group for row in rows} - {""})


class FormView(Widget):
    """A row takes two lines where there is room for all, or where one would not hold its words."""

    DEFAULT_CSS = "FormView { height: auto; }"

    @dataclass
    class Chosen(Message):
        index: int

    class Resized(Message):
        """Its pages may have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[FormRow] = ()
        self.cursor = 0
        self.drawn_at = math.inf
        """Since when this page has been on the terminal, with nothing over it."""
        self._most_lines: int | None = None
        self._pages: list[list[Entry]] = [[]]
        self._each = 1
        self._shown: tuple[object, ...] = ()
        self._width = self._name_width = self._answer_width = 0
        self._lines: list[tuple[Entry, int]] = []
        """Each line's entry, and which of that entry's lines it is."""
        self._drawn: dict[Entry, list[Strip]] = {}

    @property
    def is_shown(self) -> bool:
        return bool(self.rows) and self.size.height > 0

    @property
    def page(self) -> list[int]:
        """The indexes of the rows on screen."""
        return [one for one in self._entries if isinstance(one, int)]

    def show(self, rows: Sequence[FormRow], cursor: int) -> None:
        old, left = self.rows, self.cursor
        self.rows, self.cursor = rows, cursor
        if rows is old:
            changed = {left, cursor}
        elif [row.task for row in rows] == [row.task for row in old]:
            changed = {left, cursor, *(at for at, row in enumerate(rows) if row != old[at])}
        else:
            changed = set()
            self._lay_out()
            self.refresh(layout=True)
        for index in changed:
            self._drawn.pop(index, None)
        self._turn()
        lines = (y for y, (entry, _) in enumerate(self._lines) if entry in changed)
        for y in lines:
            self.refresh(Region(0, y, self.size.width, 1))

    def limit(self, lines: int | None) -> None:
        """Take at most this many lines, one to a row. None is all the room that it is given."""
        if lines != self._most_lines:
            self._most_lines = lines
            self.refresh(layout=True)

    def row_with_key(self, key: str) -> int | None:
        """In a codebook with more tasks than keys, the one on this page goes first."""
        found = range(ROW_KEYS.index(key), len(self.rows), len(ROW_KEYS))
        return min(found, key=lambda index: index not in self.page, default=None)

    def lose_sight(self) -> None:
        self.drawn_at = math.inf

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if self._most_lines is not None:
            return min(lines_for(self.rows, 1), self._most_lines)
        room, needed = max(container.height - 1, 1), lines_for(self.rows, 2)
        return min(needed if needed <= room or width < _ONE_LINE else lines_for(self.rows, 1), room)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn = {}

    def on_resize(self) -> None:
        self._lay_out()
        self._turn()
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        at, lines = event.get_content_offset(self), self._lines
        if at and at.y < len(lines) and isinstance(index := lines[at.y][0], int):
            self.post_message(self.Chosen(index))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Chosen(self.cursor + 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Chosen(self.cursor - 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.screen.is_active:
            self.drawn_at = min(self.drawn_at, now())
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width = self._width
        if y >= len(self._lines) or width < 1:
            return Strip.blank(width, self.rich_style)
        entry, offset = self._lines[y]
        if entry not in self._drawn:
            parts = self._row(entry) if isinstance(entry, int) else [self._heading(entry)]
            base = self.visual_style
            if entry == self.cursor and len(self.rows) > 1:
                base += Style.parse("on $block-cursor-blurred-background")
            self._drawn[entry] = [strip_of(part.truncate(width, pad=True), base) for part in parts]
        return self._drawn[entry][offset]

    @property
    def _page_number(self) -> int:
        return next((at for at, page in enumerate(self._pages) if self.cursor in page), 0)

    @property
    def _entries(self) -> list[Entry]:
        return self._pages[self._page_number]

    def _lay_out(self) -> None:
        rows, (width, height) = self.rows, self.size
        is_roomy = width < _ONE_LINE or lines_for(rows, 2) <= height
        self._each = 2 if is_roomy and self._most_lines is None and height > 1 else 1
        self._pages = paged([row.task.rules.group for row in rows], height, self._each)
        room = width - _LEAD - _REMARK - 1
        if self._each == 1 and width >= _ONE_LINE:
            room = room * 3 // 5
        names = max((_name(row.task).cell_length + 1 for row in rows), default=0)
        labels = [len(name) + 2 for row in rows for name in row.task.task.answers(row.note.text)]
        answers = min(max([*labels, _SHORTEST_ANSWER]), _LONGEST_ANSWER)
        self._name_width = max(min(names, max(room - answers, room // 2)), 2)
        self._answer_width = max(min(answers, room - self._name_width), 1)
        self._width, self._drawn, self._lines = width, {}, []

    def _turn(self) -> None:
        shown = (self.rows[0].note.id if self.rows else None, self.page)
        if shown != self._shown:
            self._shown = shown
            self.lose_sight()
            self._lines = []
        if not self._lines:
            self._lines = [
                (one, offset)
                for one in self._entries
                for offset in range(self._each if isinstance(one, int) else 1)
            ]
            self.refresh()
        pages, left = len(self._pages), sum(row.is_open for row in self.rows)
        words = f"←→ page {self._page_number + 1} of {pages} · " * (pages > 1)
        words += f"{left} to answer" * (len(self.rows) > 1)
        if words != (self.border_subtitle or ""):
            self.border_subtitle = words

    def _heading(self, group: str) -> Content:
        return line(f"{group.replace('_', ' ')}: all that apply", style="italic $muted").pad_left(3)

    def _row(self, index: int) -> list[Content]:
        row, width = self.rows[index], self._width
        name = _name(row.task).truncate(self._name_width - 1, ellipsis=True, pad=True) + " "
        answer, remark = answer_of(row)[0], _remark(row)
        head = Content.assemble(
            "▸" if index == self.cursor else " ",
            (f"{ROW_KEYS[index % len(ROW_KEYS)]} ", "$primary"),
            name.stylize("bold $warning" if row.is_doubtful else "" if row.is_open else "$muted"),
        )
        later = line(f"or {said(row, row.later)}?", 24, "bold $warning") if row.later else Content()
        if self._each == 2 or width < _ONE_LINE:
            room = max(width - head.cell_length - remark.cell_length - 1, 1)
            if later and answer.cell_length + later.cell_length + 2 <= room:
                answer, later = answer + later.pad_left(2), Content()
            first = head + answer.truncate(room, ellipsis=True, pad=True) + " " + remark
            return [first, _words(row, later, width - _LEAD).pad_left(_LEAD)][: self._each]
        cell = answer.truncate(max(self._answer_width, min(answer.cell_length, 16)), ellipsis=True)
        gap = max(self._answer_width + _REMARK - cell.cell_length - remark.cell_length, 0)
        head += cell + " " * (gap + 1) + remark + "  "
        return [head + _words(row, later, width - head.cell_length)]


def _name(task: NamedTask) -> Content:
    return name_of(task).pad_left(bool(task.rules.group or task.rules.only_if))


def _remark(row: FormRow) -> Content:
    if row.breaks:
        return Content("clashes").stylize("bold $background on $error")
    if not row.is_open or row.note.suggested is None:
        return Content()
    if row.is_doubtful:
        return Content("unsure").stylize("bold $background on $warning")
    return Content(chance(row.confidence)).stylize("$muted")


def _words(row: FormRow, later: Content, width: int) -> Content:
    """What decided the answer. `later` goes in front, if it had no room beside the answer."""
    if not row.applies or row.shown is None:
        return Content()
    later = later.pad_right(bool(later))
    room, terms = max(width - later.cell_length, 1), row.task.task.all_terms
    words = deciding_words(row.note.text.body, row.evidence, room, terms)
    return later + (
        words or Content("no deciding words found" * row.is_open).stylize("italic $muted")
    )
