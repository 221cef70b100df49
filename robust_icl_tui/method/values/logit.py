"""A conditional logit over each note's offers, fitted to values whose place nobody has marked.

The likelihood of a known value is the summed probability of the offers that equal it.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.values.offers import FEATURES, Offers

FOLDS = 4
_SLIP = 0.01
"""Added to each likelihood, so that one mistyped review cannot pull the weights far."""


def scores_of(offers: Offers, weights: Floats) -> Floats:
    scores: Floats = offers.prior + np.einsum("ij,ij->i", weights[offers.features], offers.sizes)
    return scores


def shares_of(notes: Ints, scores: Floats) -> Floats:
    """Each offer's probability within its note. `notes` is in order, and skips no number."""
    starts = np.flatnonzero(np.diff(notes, prepend=-1))
    if not len(starts):
        return scores
    odds = np.exp(scores - np.maximum.reduceat(scores, starts)[notes])
    shares: Floats = odds / np.add.reduceat(odds, starts)[notes]
    return shares


def fit(offers: Offers, hits: Bools, beliefs: Floats) -> Floats:
    """`hits` marks the offers that equal their note's value, and `beliefs` weighs the notes."""
    weights = np.zeros(FEATURES, np.float32)
    useful = (beliefs > _SLIP) & (np.bincount(offers.notes, hits, len(beliefs)) > 0)
    if not useful.any():
        return weights
    rows = useful[offers.notes]
    notes, beliefs = (np.cumsum(useful) - 1)[offers.notes[rows]], beliefs[useful]
    prior, hits, features = offers.prior[rows], hits[rows], offers.features[rows]
    is_used = np.zeros(FEATURES, bool)
    is_used[features] = True
    used, places = np.flatnonzero(is_used), np.empty(FEATURES, np.int32)
    places[used] = np.arange(len(used))
    bounds = np.arange(len(notes) + 1) * features.shape[1]
    table = sparse.csr_array(
        (offers.sizes[rows].ravel().astype(float), places[features].ravel(), bounds)
    )

    def loss(own: Floats) -> tuple[float, Floats]:
        shares = shares_of(notes, prior + table @ own)
        right = np.bincount(notes, shares * hits)
        pull = shares * (hits - right[notes]) * (beliefs / (right + _SLIP))[notes]
        return float(own @ own / 2 - beliefs @ np.log(right + _SLIP)), own - pull @ table

    options = {"maxiter": 40, "ftol": 1e-4}
    start = np.zeros(len(used))
    weights[used] = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x  # type: ignore[call-overload]
    return weights


def held_out(offers: Offers, hits: Bools, beliefs: Floats, folds: Ints) -> Floats:
    """Each note's scores under weights that were fitted without its fold."""
    scores = np.empty(len(hits))
    for fold in np.unique(folds):
        rows = (folds == fold)[offers.notes]
        scores[rows] = scores_of(offers, fit(offers, hits, beliefs * (folds != fold)))[rows]
    return scores


class Ranked(NamedTuple):
    """Each note's distinct values, by note and then the likeliest first."""

    notes: Ints
    ranks: Ints
    rows: Ints
    """The best offer of that value."""
    shares: Floats


def ranked(offers: Offers, scores: Floats) -> Ranked:
    shares, keys = shares_of(offers.notes, scores), offers.notes << 32 | offers.values
    order = np.lexsort((-scores, keys))
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    rows, sums = order[starts], np.add.reduceat(shares[order], starts)
    best = np.lexsort((-sums, offers.notes[rows]))
    notes = offers.notes[rows[best]]
    return Ranked(
        notes, np.arange(len(notes)) - np.searchsorted(notes, notes), rows[best], sums[best]
    )


class Confidence:
    """The chance that a note's likeliest value is right, given its share of the probability.

    It is `ceiling * expit(slope * logit(share) + shift)`, averaged over the posterior that held-out
    reviews give. The ceiling allows for values that no mention states. Its prior keeps the
    confidence under 95% until reviews have earned more.
    """

    _CEILING, _SLOPE, _SHIFT = (
        grid.ravel()
        for grid in np.meshgrid(
            1 - np.geomspace(0.003, 0.4, 8), np.linspace(0.3, 1.5, 7), np.linspace(-2.5, 2.5, 11)
        )
    )
    _LOGITS = np.linspace(-5, 9, 57)

    def __init__(self, shares: Floats, right: Bools) -> None:
        chances = self._curves(self._logits(shares))
        evidence = np.log(np.where(right, chances, 1 - chances)).sum(axis=1)
        evidence -= (np.log((1 - self._CEILING) / 0.04) / 1.2) ** 2 / 2
        evidence -= ((self._SLOPE - 0.7) / 0.2) ** 2 / 2 + (self._SHIFT / 0.7) ** 2 / 2
        posterior = np.exp(evidence - evidence.max())
        self._curve = posterior / posterior.sum() @ self._curves(self._LOGITS)

    def of(self, found: Ranked) -> Floats:
        """For every value. The others share most of what the first leaves, and stay below it."""
        firsts = found.shares[found.ranks == 0]
        sure = np.interp(self._logits(firsts), self._LOGITS, self._curve)
        left = np.minimum((1 - sure) / np.maximum(1 - firsts, 0.05), sure / firsts * 1.5)
        others = np.minimum(found.shares * left[found.notes], sure[found.notes])
        return np.asarray(np.where(found.ranks == 0, sure[found.notes], others))

    def _curves(self, logits: Floats) -> Floats:
        ceiling, slope, shift = self._CEILING[:, None], self._SLOPE[:, None], self._SHIFT[:, None]
        curves: Floats = ceiling * expit(slope * logits + shift)
        return curves

    def _logits(self, shares: Floats) -> Floats:
        logits: Floats = logit(np.minimum(shares, 1)).clip(self._LOGITS[0], self._LOGITS[-1])
        return logits
