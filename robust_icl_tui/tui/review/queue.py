"""The notes that come next. They are read ahead, because sorting a large project takes a while."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from robust_icl_tui.tui.shell import Job, Shell
from robust_icl_tui.workflow.codebook.sheet import Sheet
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.review_order import ReviewOrder
from robust_icl_tui.workflow.workers import LOOK_AHEAD

_READ_AHEAD = 64
_REST = 4
"""A sorting is followed by this many times its CPU time without one. Under sortings with no gap
between them the file's log could never start again, and would grow by gigabytes."""


class _Sorted(NamedTuple):
    order: ReviewOrder
    alone: int | None
    moves: int
    """How many notes had been left when the sorting began."""
    ids: list[int]
    rested_at: float
    """When the next sorting may begin."""


def _sorted(
    order: ReviewOrder, alone: int | None, moves: int, sort: Callable[[], list[int]]
) -> _Sorted:
    started, ids = time.thread_time(), sort()
    rest = _REST * (time.thread_time() - started)
    return _Sorted(order, alone, moves, ids, time.monotonic() + rest)


def _awaits_review(found: Sheet) -> bool:
    """Nothing is shown of a note that an audit hides for any of its tasks."""
    return found.is_open and not any(row.note.hidden for row in found.rows)


class ReviewQueue:
    """The current note stays until it is dealt with, however the order behind it changes."""

    def __init__(self, app: Shell, on_refill: Callable[[], object]) -> None:
        self._app, self._project, self._on_refill = app, app.project, on_refill
        self.order = self._project.order()
        self.alone = self._project.task_alone()
        """The one task being worked on, out of several."""
        self.picked = not self.order.is_fair
        """Whether the notes ahead were chosen by what was predicted for them."""
        self.window = self._project.window()
        self._ids: list[int] = []
        self._left: list[int] = []
        self._rested_at, self._is_due = 0.0, True

    def read(self, note_id: int) -> Sheet | None:
        return self._project.sheet(note_id, [self.alone] if self.alone else None)

    def current(self) -> Sheet | None:
        """As it is in the project now."""
        while self._ids:
            found = self.read(self._ids[0])
            if found and _awaits_review(found) and self.window.hold(found.note.id):
                return found
            del self._ids[0]
        self.window.release()
        return None

    def start(self) -> Sheet | None:
        return self._move([])

    def leave(self, note_id: int) -> Sheet | None:
        self._left.append(note_id)
        return self._move([id for id in self._ids if id != note_id])

    def stay(self) -> None:
        """Tell the workers of an answer, and sort the notes ahead by what they learn from it."""
        self._prepare()
        self.refill()

    def return_to(self, note_id: int) -> Sheet | None:
        return self._move([note_id, *(id for id in self._ids if id != note_id)])

    def reorder(self, order: ReviewOrder, then: Callable[[], object]) -> None:
        """Go to the order's first note once it is known, unless the user has moved on."""
        self._project.choose_order(order)
        self.order = order
        self._sort(partial(self._reordered, then))

    def work_on(self, task_id: int | None) -> Sheet | None:
        """One task alone or, with None, all. The note in view stays if it is open."""
        self._project.work_on(task_id)
        self.alone, self.order = task_id, self._project.order()
        return self._move(self._ids)

    def follow_project(self) -> None:
        """A goal may have been set, or a task retired."""
        self.alone = self._project.task_alone()
        self.order = self._project.order()

    def refill(self) -> None:
        """Have the notes ahead sorted again, when it is next time for that."""
        self._is_due = True

    def sort_if_due(self) -> bool:
        """False if there is no need, or it is too soon."""
        if not self._is_due or time.monotonic() < self._rested_at:
            return False
        self._is_due, self._rested_at = False, math.inf
        self._sort(self._refilled)
        return True

    def _sort(self, then: Callable[[_Sorted], object]) -> None:
        order, alone, moves, ahead = self.order, self.alone, len(self._left), self._ahead()
        self._app.fetch(lambda own: _sorted(order, alone, moves, lambda: ahead(own)), then)

    def _ahead(self) -> Job[list[int]]:
        return partial(
            Project.next_notes,
            order=self.order,
            limit=_READ_AHEAD,
            alone=self.alone,
            reviewer=self._project.reviewer,
        )

    def _move(self, ids: list[int]) -> Sheet | None:
        self._ids = ids
        if (found := self.current()) is None:
            self._ids = self._ahead()(self._project)
            self.picked, found = not self.order.is_fair, self.current()
        self.stay()
        return found

    def _prepare(self) -> None:
        focus = self.alone or self.order.task_id
        self._app.prepare(self._ids[:LOOK_AHEAD], focus, alone=bool(self.alone))

    def _reordered(self, then: Callable[[], object], found: _Sorted) -> None:
        if found[:3] == (self.order, self.alone, len(self._left)):
            self.picked = not self.order.is_fair
            self._move(found.ids)
            then()

    def _refilled(self, found: _Sorted) -> None:
        self._rested_at = found.rested_at
        if (found.order, found.alone) != (self.order, self.alone):
            return
        self.picked |= not self.order.is_fair
        ahead, left = self._ids[:LOOK_AHEAD], set(self._left[found.moves :])
        self._ids = list(dict.fromkeys((*ahead[:1], *(id for id in found.ids if id not in left))))
        if self._ids[:LOOK_AHEAD] != ahead:  # a call interrupts the worker
            self._prepare()
            self._on_refill()
