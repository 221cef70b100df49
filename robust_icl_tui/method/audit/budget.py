"""Dividing a budget of reading between teaching and the blind sample, and what that buys."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.audit.estimation import margins

LEAST_SAMPLE = 10
RATIO = 0.35
"""For the `Design` of a sample of a fixed size, whose bound comes to about thrice its errors."""
_TEACHING, _LEAST_TEACHING, _MOST_TEACHING = 0.15, 20, 300
_USELESS = np.ones((2, 2))
"""An even label that the predictions say nothing of: no share needs a larger sample."""
_USUAL = np.array([[16.0, 4], [4, 76]])


def teaching(budget: int) -> int:
    """The units to read before the predictions are frozen. Never more than a quarter."""
    return min(max(round(_TEACHING * budget), _LEAST_TEACHING), budget // 4, _MOST_TEACHING)


def promise(units: int, read: int, size: int) -> tuple[float, float]:
    """The margin of a share: at worst, and for a label in a fifth of the units, mostly found."""
    worst, usual = (float(margins(one, units, read, [size]).max()) for one in (_USELESS, _USUAL))
    return worst, usual


def first_budget(precision: float, units: int, read: int) -> int:
    """Enough for that margin if the predictions are usually good. Its sample tells the rest."""
    size = size_for(precision, [_USUAL], units, read)
    budget = read + size
    while budget - max(read, teaching(budget)) < size:
        budget += 1
    return min(budget, units)


def size_for(precision: float, confusions: Sequence[Floats], units: int, read: int) -> int:
    """The sample that should give every share of these tasks that margin."""
    unread = max(units - read, LEAST_SAMPLE)
    sizes = np.unique(np.geomspace(LEAST_SAMPLE, unread, 120).round().astype(int)).tolist()
    widest = np.max([margins(one, units, read, sizes).max(axis=1) for one in confusions], axis=0)
    return int(next((n for n, one in zip(sizes, widest, strict=True) if one <= precision), unread))
