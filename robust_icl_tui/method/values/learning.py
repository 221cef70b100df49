"""Learning a task from reviewed values and sources' examples, and how far to trust each source.

A source's value is right with the chance of its trust, and is then as likely as the logit says,
held out. A wrong one is another of the note's values, or none of them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.values import logit
from robust_icl_tui.method.values.logit import FOLDS, Confidence
from robust_icl_tui.method.values.offers import Offers

REVIEWED = -1
"""In place of a source, for a value that the user gave."""
_ROUNDS = 2
_TRUST = np.linspace(0.005, 0.995, 100)
_MISTAKES = np.array([[0.05, 0.3, 0.85, 0.05], [0.05, 0.3, 0.1, 0.9]])
"""Four kinds of source, by the shares of their wrong values that are any other of the note's, and
a plausible other. The rest are not in the note."""
_CHUNK = 2000


@dataclass(frozen=True)
class Known:
    """Texts with a value each."""

    offers: Offers
    hits: Bools
    """The offers that equal their text's value."""
    sources: Ints
    copies: Ints
    """Equal for copies of one text, which are held out together."""


class Evidence(NamedTuple):
    """For each of some texts, how likely its value is if it is right, and if it is wrong."""

    if_right: Floats
    if_wrong: Floats
    """(texts, kinds of source)"""

    @classmethod
    def of(cls, offers: Offers, hits: Bools, scores: Floats, missed: float) -> "Evidence":
        found = logit.ranked(offers, scores)
        notes, hits = found.notes, hits[found.rows]
        sizes = np.bincount(notes)[notes]
        shares = 0.95 * found.shares + 0.04 / sizes
        odds = shares / (1 - shares)
        # The chance of each value, if the truth is another and the source takes it at random, or
        # else takes a plausible one.
        at_random = (1 - shares) / np.maximum(sizes - 1, 1)
        plausible = shares * (np.bincount(notes, odds)[notes] - odds)
        right, *wrong = (np.bincount(notes, one * hits) for one in (shares, at_random, plausible))
        is_offered = np.bincount(notes, hits) > 0
        return cls(
            np.where(is_offered, (1 - missed) * right, missed),
            np.where(
                is_offered[:, None], np.transpose(wrong) @ _MISTAKES, 1 - _MISTAKES.sum(axis=0)
            ),
        )


@dataclass(frozen=True)
class Trust:
    ends: Floats
    """(sources, 3) The mean and the 95% interval. NaN for a source with no example."""
    beliefs: Floats
    """The chance that each text's value is right."""


@dataclass(frozen=True)
class Learned:
    weights: Floats
    scores: Floats
    """For the known texts' offers, held out."""
    confidence: Confidence
    missed: float
    """The share of right values that no offer equals."""


def learn(known: Known, checked: Ints) -> Learned:
    """`checked` has, for each source, how many of its values the user found right and wrong."""
    offers, hits, is_reviewed = known.offers, known.hits, known.sources == REVIEWED
    is_offered = np.bincount(offers.notes, hits)[is_reviewed] > 0
    missed = float(((~is_offered).sum() + 1) / (len(is_offered) + 12))
    folds = np.unique(known.copies, return_inverse=True)[1] % FOLDS
    beliefs: Floats = is_reviewed.astype(float)
    scores = logit.held_out(offers, hits, beliefs, folds)
    for _ in range(0 if is_reviewed.all() else _ROUNDS):
        beliefs = trust(Evidence.of(offers, hits, scores, missed), known.sources, checked).beliefs
        scores = logit.held_out(offers, hits, beliefs, folds)
    found = logit.ranked(offers, scores)
    firsts = (found.ranks == 0) & is_reviewed[found.notes]
    confidence = Confidence(found.shares[firsts], hits[found.rows[firsts]])
    return Learned(logit.fit(offers, hits, beliefs), scores, confidence, missed)


def trust(evidence: Evidence, sources: Ints, checked: Ints) -> Trust:
    ends, beliefs = np.full((len(checked), 3), np.nan), np.ones(len(sources))
    for source, (right, wrong) in enumerate(checked):
        own = np.flatnonzero(sources == source)
        if not len(own) + right + wrong:
            continue
        grid = np.tile(right * np.log(_TRUST) + wrong * np.log1p(-_TRUST), (_MISTAKES.shape[1], 1))
        for block in np.split(own, range(_CHUNK, len(own), _CHUNK)):
            if_right = evidence.if_right[block, None, None] * _TRUST
            grid += np.log(if_right + evidence.if_wrong[block, :, None] * (1 - _TRUST)).sum(axis=0)
        posterior = np.exp(grid - grid.max())
        posterior /= posterior.sum()
        mean = float(posterior.sum(axis=0) @ _TRUST)
        low, high = _TRUST[np.searchsorted(posterior.sum(axis=0).cumsum(), (0.025, 0.975))]
        ends[source] = mean, low, high
        for_it = mean * evidence.if_right[own]
        beliefs[own] = for_it / (
            for_it + (1 - mean) * evidence.if_wrong[own] @ posterior.sum(axis=1)
        )
    return Trust(ends, beliefs)
