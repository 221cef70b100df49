"""A task's table as a goal counts it: a row for each note, or for each patient."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.method.audit.stopping import Position

NONE = -1
_GOLDEN = 0.6180339887
_UNTOLD = 0.3
"""The chance of a miss where there is no prediction yet."""


@dataclass(frozen=True)
class Units:
    """Columns, in the order of `ids`."""

    goal: Goal
    ids: Ints
    """Of each unit's first note."""
    notes: list[list[int]]
    to_read: list[list[int]]
    """The notes that a person has yet to read to settle its label."""
    read_at: Ints
    """The review that settled it, or NONE."""
    answer: Ints
    predicted: Ints
    """What the model said, or says now."""
    label: Ints
    """What the table holds for it while it is unread: the frozen label, or else the predicted."""
    chance: Floats
    """That it is a miss, by the model. NaN with no prediction."""
    skipped: Ints
    due: Bools
    """Its prediction is lacking or will be redone."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def read(self) -> Bools:
        return np.asarray(self.read_at != NONE)

    @cached_property
    def unlabelled(self) -> Bools:
        """Read, but only to say "wrong" or "cannot tell"."""
        return np.asarray(self.read & (self.answer == NONE))

    @cached_property
    def finds(self) -> Bools:
        """Where a person found the sought label or, under an error bound, a wrong prediction."""
        if self.goal.label is None:
            return np.asarray(self.read & (self.label != NONE) & (self.answer != self.label))
        return np.asarray(self.read & (self.answer == self.goal.label))

    @property
    def found(self) -> int:
        return int(self.finds.sum())

    @property
    def unread(self) -> int:
        return int((~self.read).sum())

    @property
    def allowed(self) -> int:
        """The misses that may remain among the unread."""
        return int(self.goal.allowance(len(self), self.found) - self.unlabelled.sum())

    @cached_property
    def in_order_read(self) -> Ints:
        places = np.flatnonzero(self.read)
        return places[np.argsort(self.read_at[places])]

    @cached_property
    def likeliest(self) -> Ints:
        """The unread units. Those that the model failed on come first, and skipped ones last."""
        places, lacking = np.flatnonzero(~self.read), np.isnan(self.chance)
        chance = np.where(lacking, np.where(self.due, -1, 2), self.chance)
        scattered = self.ids[places] * _GOLDEN % 1  # ties, since a file may be sorted by label
        return places[np.lexsort((scattered, -chance[places], self.skipped[places]))]

    def position(self, examples: int, attempt: int) -> Position:
        unread = self.chance[~self.read]
        known = unread[~np.isnan(unread)]
        unread = np.resize(known if len(known) else [_UNTOLD], len(unread))
        record = self.in_order_read[~np.isnan(self.chance[self.in_order_read])]
        missed = self.finds if self.goal.label is not None else self.answer != self.predicted
        return Position(
            goal=self.goal,
            units=len(self),
            found=self.found,
            unlabelled=int(self.unlabelled.sum()),
            unread=-np.sort(-unread),
            chances=self.chance[record],
            missed=missed[record],
            examples=examples + int(self.read.sum()) - len(record),
            attempt=attempt,
        )
