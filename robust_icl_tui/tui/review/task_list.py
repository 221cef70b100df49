"""A note's tasks with their suggestions, a page at a time: what one key confirms."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.keyboard import now
from robust_icl_tui.tui.review.reasons import is_guess
from robust_icl_tui.tui.text import chance, line
from robust_icl_tui.tui.widgets.answers import answer_of, name_of
from robust_icl_tui.workflow.codebook.sheet import SheetRow

ROW_KEYS = string.ascii_uppercase + "!@#$%&*+=~"
"""Each goes to the task at that place in the codebook."""
_DOUBTFUL = 0.8
_AROUND = 8  # the cursor, the key, the gaps and the confidence
_SHORTEST_ANSWER, _LONGEST_ANSWER = 7, 26

Line = int | str
"""The index of a row, or the heading of a group."""


def paged(groups: Sequence[str], height: int) -> list[list[Line]]:
    """As few pages as fit, of even length. A group's heading is repeated where it is cut."""

    def cut(room: int) -> list[list[Line]]:
        pages: list[list[Line]] = [[]]
        for index, group in enumerate(groups):
            heads = bool(group) and (not index or group != groups[index - 1])
            if pages[-1] and len(pages[-1]) + 1 + heads > room:
                pages.append([])
                heads = bool(group)
            pages[-1] += [group, index] if heads and room > 1 else [index]
        return pages

    height = min(max(height, 1), len(ROW_KEYS))
    fewest = len(cut(height))
    tries = map(cut, range(math.ceil(len(groups) / fewest), height + 1))
    return next(pages for pages in tries if len(pages) == fewest)


def _name(task: NamedTask) -> str:
    indented = task.rules.group or task.rules.only_if
    return " " * bool(indented) + name_of(task).plain


class TaskList(Widget):
    DEFAULT_CSS = "TaskList { text-wrap: nowrap; }"

    @dataclass
    class Chosen(Message):
        index: int

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.rows: Sequence[SheetRow] = ()
        self.cursor = 0
        self.drawn_at = math.inf
        """Since when this page has been on the terminal, with nothing over it."""
        self._pages: list[list[Line]] = [[]]
        self._shown: tuple[object, ...] = ()
        self._name_width = self._answer_width = 0

    @property
    def is_shown(self) -> bool:
        return self.display and bool(self.rows) and self.size.height > 0

    @property
    def page(self) -> list[int]:
        """The indexes of the rows on screen. Without the list, only the cursor's task is."""
        if not self.is_shown:
            return [self.cursor] if self.rows else []
        return [one for one in self._pages[self._page_number] if isinstance(one, int)]

    def show(self, rows: Sequence[SheetRow], cursor: int) -> None:
        tasks_changed = [row.task for row in rows] != [row.task for row in self.rows]
        self.rows, self.cursor = rows, cursor
        if tasks_changed:
            self._fit_width()
            self._lay_out()
        self._turn()

    def row_with_key(self, key: str) -> int | None:
        """In a codebook with more tasks than keys, the one on this page goes first."""
        found = range(ROW_KEYS.index(key), len(self.rows), len(ROW_KEYS))
        return min(found, key=lambda index: index not in self.page, default=None)

    def lose_sight(self) -> None:
        self.drawn_at = math.inf

    def on_resize(self) -> None:
        self._lay_out()
        self._turn()

    def on_click(self, event: events.Click) -> None:
        at, lines = event.get_content_offset(self), self._pages[self._page_number]
        if at and at.y < len(lines) and isinstance(index := lines[at.y], int):
            self.post_message(self.Chosen(index))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Chosen(min(self.cursor + 1, len(self.rows) - 1)))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Chosen(max(self.cursor - 1, 0)))

    def render(self) -> Content:
        if self.screen.is_active:
            self.drawn_at = min(self.drawn_at, now())
        return Content("\n").join(
            self._row(one) if isinstance(one, int) else self._heading(one)
            for one in self._pages[self._page_number]
        )

    @property
    def _page_number(self) -> int:
        return next((at for at, lines in enumerate(self._pages) if self.cursor in lines), 0)

    def _fit_width(self) -> None:
        names = [cell_len(_name(row.task)) for row in self.rows]
        answers = [cell_len(name) + 2 for row in self.rows for name in row.task.task.names]
        self._name_width = max(names, default=0)
        self._answer_width = min(max([*answers, _SHORTEST_ANSWER]), _LONGEST_ANSWER)
        if self.rows:
            self.styles.width = self._name_width + self._answer_width + _AROUND + self.gutter.width

    def _lay_out(self) -> None:
        self._pages = paged([row.task.rules.group for row in self.rows], self.size.height)

    def _turn(self) -> None:
        shown = (self.rows[0].note.id if self.rows else None, self.page)
        if shown != self._shown:
            self._shown = shown
            self.lose_sight()
        pages, left = len(self._pages), sum(row.is_open for row in self.rows)
        title = f"Questions, page {self._page_number + 1} of {pages}" if pages > 1 else "Questions"
        if title != self.border_title:
            self.border_title = title
        self.border_subtitle = f"{left} to answer"
        self.refresh()

    def _heading(self, group: str) -> Content:
        words = f"{group.replace('_', ' ')}: all that apply"
        return line(words, self.size.width - 3, "italic $muted").pad_left(3)

    def _row(self, index: int) -> Content:
        row, room = self.rows[index], self.size.width - _AROUND + 1
        spare = max(room - 1 - self._name_width, room // 3, _SHORTEST_ANSWER)
        answer_width = min(self._answer_width, spare)
        name = Content(_name(row.task)).truncate(max(room - answer_width - 1, 1), ellipsis=True)
        answer, stands_out = answer_of(row)
        sure = row.note.confidence if row.is_open and not is_guess(row.note) else None
        words = Content.assemble(
            "▸" if index == self.cursor else " ",
            (f"{ROW_KEYS[index % len(ROW_KEYS)]} ", "$primary"),
            name.stylize("bold" if stands_out else "" if row.is_open else "$muted"),
            " " * max(room - answer_width - name.cell_length, 1),
            answer.truncate(answer_width, ellipsis=True, pad=True),
            (
                f"{'' if sure is None else chance(sure):>4}",
                "$muted" if sure is None or sure >= _DOUBTFUL else "bold $secondary",
            ),
        ).truncate(self.size.width, pad=True)
        if index == self.cursor:
            return words.stylize_before("on $block-cursor-blurred-background")
        return words
