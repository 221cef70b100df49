"""An estimate with its 95% interval, and what a sample shows before any weighting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

Counts = NDArray[np.int64]

TAIL = 0.025


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def proportion(hits: int, trials: int) -> Estimate | None:
    """With the exact interval of Clopper and Pearson."""
    if not trials:
        return None
    low = betaincinv(hits, trials - hits + 1, TAIL) if hits else 0
    high = betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1
    return Estimate(float(hits / trials), float(low), float(high))


def confusion(answers: Counts, predicted: Counts, labels: int) -> Counts:
    """Answers by predictions. A last row holds the answer -1, "cannot tell", which none matches."""
    counts = np.zeros((labels + 1, labels), np.int64)
    np.add.at(counts, (answers, predicted), 1)
    return counts


def labels_present(counts: Counts) -> Counts:
    return np.flatnonzero(counts.sum(axis=0) + counts[:-1].sum(axis=1))
