"""Improve a reading's voter by training once more, without the labels that it disbelieves.

A label can then reach its own held-out score through its neighbours. So a polished reading never
judges a source, and it is made just as confident as the reading that it came from.
"""

import numpy as np

from robust_icl_tui.method.reading import Reading, train
from robust_icl_tui.method.rowwise import TINY, log, normalized, row_sums

ECHO = 0.1
"""The weight of a row whose label says nothing, and which so repeats the voter's own belief."""


def polish(reading: Reading) -> Reading:
    prior, likelihood = reading.prior + TINY, reading.likelihood
    n_labels = prior.shape[1]
    # A posterior is partly the prior again. `telling` is the part that is owed to the label.
    excess = likelihood - likelihood.min(axis=1, keepdims=True)
    telling = row_sums(prior * excess) / row_sums(prior * likelihood)
    # A label that rules out only one of many still leaves the target nearly all prior.
    ruled_out = n_labels - row_sums(excess) / np.maximum(excess.max(axis=1), TINY)
    telling *= np.minimum(ruled_out / max(n_labels - 1, 1), 1)
    echo = ECHO * (1 - telling)
    targets = telling[:, None] * normalized(prior * excess) + echo[:, None] * reading.posterior
    polished = train(reading, normalized(targets), telling + echo)

    for _ in range(3):
        factor = np.clip(_knowledge(reading) / _knowledge(polished), 0.5, 2) ** 0.75
        polished = polished.rescaled(float(factor), reading.mix)
    return polished


def _knowledge(reading: Reading) -> float:
    """How far the voter's beliefs are from the label mix, on average."""
    beliefs = reading.held_out
    return float(row_sums(beliefs * log(beliefs / reading.mix)).mean()) + 1e-4
