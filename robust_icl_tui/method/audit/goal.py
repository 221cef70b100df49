"""What a user wants to claim, how many misses that allows, and each audit's share of the risk.

A unit is a note or a patient. A miss is a unit that counts against the claim while it is unread:
one with a wrong label or, under a sensitivity, one that has the sought label.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from robust_icl_tui.method.arrays import Floats

By = Literal["note", "patient"]
RISK = 0.05
_FIRST_SHARES = (0.7, 0.2)


@dataclass(frozen=True)
class Goal:
    level: float = 0
    """The greatest share of wrong labels or, with a `label`, its least sensitivity. A goal of a
    fixed size has none until a claim is asked of its sample."""
    label: int | None = None
    by: By = "note"
    budget: int = 0
    """The units to read in all, for every task with a budget together."""
    precision: float = 0
    """The margin of a share for which the budget is to be raised, once, when it has been read."""
    size: int = 0
    """Of the sample, where a protocol sets it."""
    confidence: float = 1 - RISK

    @property
    def is_fixed(self) -> bool:
        """Its sample has a size that was chosen beforehand, and is never given up."""
        return bool(self.budget or self.size)

    def allowance(self, units: int, found: ArrayLike) -> Floats:
        """The misses that may remain, once a person has `found` so many with the sought label."""
        if self.label is None:
            return np.full(np.shape(found), np.floor(self.level * units + 1e-9))
        return np.asarray(np.floor(np.asarray(found) * (1 - self.level) / self.level + 1e-9))

    def reached(self, units: int, found: int, misses: float) -> float:
        """The error or the sensitivity of a table in which so many misses remain."""
        if self.label is None:
            return misses / max(units, 1)
        return found / (found + misses) if misses else 1

    def shares_audit_with(self, other: "Goal") -> bool:
        """An audit bounds the number of misses, so it serves every level at no further risk."""
        return (self.label, self.by) == (other.label, other.by)


def risk_of(attempt: int, risk: float = RISK) -> float:
    """The risk of a task's first, second... audit, whatever their goals. They sum to `risk`."""
    later = attempt - len(_FIRST_SHARES)
    if later < 1:
        return risk * _FIRST_SHARES[attempt - 1]
    return risk * (1 - sum(_FIRST_SHARES)) / (later * (later + 1))
