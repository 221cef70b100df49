"""Agreement between reviewers: Cohen's kappa, Gwet's AC1, Krippendorff's alpha and the ICC.

Each note counts with a weight, the inverse of its chance of being sampled. Intervals come from the
Bayesian bootstrap over the sampled units, with two imagined notes added, half of which disagree:
otherwise a sample with no disagreement would give an interval of no width.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.audit.metrics import Estimate

CONFIDENCE = 0.95
ENRICHED_SHARE = 0.25
"""Of an enriched sample. More would leave too few other notes to find what the first missed."""
EXPECTED_KAPPA, USEFUL_MARGIN = 0.8, 0.15
_DRAWS = 4000


@dataclass(frozen=True)
class Coefficients:
    observed: Estimate
    kappa: Estimate | None
    """None if both reviewers gave one label throughout."""
    ac1: Estimate
    specific: dict[int, float]
    """For each label that was given: with two, the positive and the negative agreement."""
    icc: Estimate | None = None
    """Of the numbers or dates that both reviewers stated."""


def coefficients(
    first: Ints, second: Ints, n_labels: int, weights: Floats, units: Ints
) -> Coefficients:
    """Notes with the same number in `units` were sampled together."""
    used = np.unique(np.concatenate([first, second]))
    size = max(len(used), 2)
    first, second = np.searchsorted(used, first), np.searchsorted(used, second)
    _, units = np.unique(units, return_inverse=True)
    totals = np.zeros((units.max() + 1, 2 * size + 1))
    np.add.at(totals, units, weights[:, None] * _tallies(first, second, size))

    labels = np.arange(size)
    own = [weights[first == k].mean() if k in first else weights.mean() for k in labels]
    imagined = np.concatenate(
        [np.array(own)[:, None] * _tallies(labels, (labels + k) % size, size) for k in (0, 1)]
    )
    alike, counts = np.unique(totals, axis=0, return_counts=True)
    shapes = np.concatenate([counts, np.full(2 * size, 1 / size)])
    shares = np.random.default_rng(0).gamma(shapes, size=(_DRAWS, len(shapes)))
    draws = _statistics(shares @ np.concatenate([alike, imagined]), n_labels)
    lows, highs = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1)

    values = _statistics(totals.sum(axis=0, keepdims=True), n_labels)[:, 0]
    observed, kappa, ac1 = (
        Estimate(float(value), float(min(low, value)), float(max(high, value)))
        for value, low, high in zip(values, lows, highs, strict=True)
    )
    given = np.bincount(first, weights, size) + np.bincount(second, weights, size)
    both = np.bincount(first, weights * (first == second), size)
    specific = {int(label): float(2 * both[k] / given[k]) for k, label in enumerate(used)}
    return Coefficients(observed, kappa if len(used) > 1 else None, ac1, specific)


def share_agreeing(agree: Bools, weights: Floats, units: Ints) -> Estimate:
    """The observed agreement, where a tolerance says which answers are the same."""
    return coefficients(np.zeros(len(agree), int), 1 - agree, 2, weights, units).observed


def intraclass(values: Floats, weights: Floats, units: Ints) -> Estimate | None:
    """Shrout and Fleiss's ICC(2,1): absolute agreement, between reviewers who stand for others.

    `values` has a row for each note. Abstractors mostly agree exactly and now and then pick another
    number, so the usual interval, which takes their differences to be normal, would be too narrow.
    For the lower end, a note is imagined whose values come from different notes.
    """
    notes, raters = values.shape
    if notes < 3 or not np.ptp(values, axis=0).any():
        return None
    values, weights = values - values.mean(), weights / weights.mean()

    def moments(rows: Floats) -> Floats:
        squares = rows.mean(axis=1) ** 2, (rows**2).mean(axis=1)
        return np.column_stack([np.ones(len(rows)), *squares, rows])

    def icc(sums: Floats) -> Floats:
        of_notes, of_values, *means = (sums[:, 1:] / sums[:, :1]).T
        mean = np.mean(means, axis=0)
        between, reviewers = of_notes - mean**2, np.var(means, axis=0)
        error = (of_values - mean**2 - between - reviewers) / ((notes - 1) * (raters - 1))
        between, reviewers = between / (notes - 1), reviewers / (raters - 1)
        whole = between + (raters - 1) * error + raters * (reviewers - error) / notes
        return np.asarray(np.clip((between - error) / np.maximum(whole, 1e-300), -1, 1))

    _, units = np.unique(units, return_inverse=True)
    totals = np.zeros((units.max() + 1, raters + 3))
    np.add.at(totals, units, weights[:, None] * moments(values))
    rng = np.random.default_rng(0)
    sums = rng.exponential(size=(_DRAWS, len(totals))) @ totals
    mixed = values[rng.integers(notes, size=(_DRAWS, raters)), np.arange(raters)]
    imagined = rng.exponential(size=(_DRAWS, 1)) * moments(mixed)
    value, tail = float(icc(totals.sum(axis=0, keepdims=True))[0]), (1 - CONFIDENCE) / 2
    low, high = np.quantile(icc(sums + imagined), tail), np.quantile(icc(sums), 1 - tail)
    return Estimate(value, min(float(low), value), max(float(high), value))


def krippendorff_alpha(counts: Ints, weights: Floats) -> float | None:
    """For nominal labels. `counts` has a row for each note: how many reviewers gave each label."""
    answers = counts.sum(axis=1)
    counts, weights, answers = counts[answers > 1], weights[answers > 1], answers[answers > 1]
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    weights = weights * answers.sum() / (weights @ answers)
    given, total = weights @ counts, answers.sum()
    observed = weights @ ((answers**2 - (counts**2).sum(axis=1)) / (answers - 1))
    return float(1 - (total - 1) * observed / (total**2 - given @ given))


def useful_size(counts: Ints, enriched: int | None = None) -> int:
    """The notes that give kappa its useful margin, if the first answers have these label counts.

    By the delta method, for reviewers who agree as expected and give each label equally often.
    """
    shares = (counts + 0.5) / (counts + 0.5).sum()
    table = EXPECTED_KAPPA * np.diag(shares) + (1 - EXPECTED_KAPPA) * np.outer(shares, shares)
    slope = np.eye(len(shares)) - (1 - EXPECTED_KAPPA) * np.add.outer(shares, shares)
    influence = (slope - (table * slope).sum()) / (1 - shares @ shares)
    weights = np.ones(len(shares))
    if enriched is not None and shares[enriched] < ENRICHED_SHARE:
        weights *= (1 - shares[enriched]) / (1 - ENRICHED_SHARE)
        weights[enriched] = shares[enriched] / ENRICHED_SHARE
    variance = (weights[:, None] * table * influence**2).sum()
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    return int(np.ceil(variance * (z / USEFUL_MARGIN) ** 2))


def _tallies(first: Ints, second: Ints, size: int) -> Floats:
    """For each note: the first's label, the second's, and whether they agree."""
    return np.column_stack([np.eye(size)[first], np.eye(size)[second], first == second])


def _statistics(totals: Floats, n_labels: int) -> Floats:
    """The observed agreement, kappa and AC1 of each row of summed tallies."""
    first, second = np.split(totals[:, :-1], 2, axis=1)
    total = first.sum(axis=1, keepdims=True)
    first, second, observed = first / total, second / total, totals[:, -1] / total[:, 0]
    mean = (first + second) / 2
    by_chance = [(first * second).sum(axis=1), (mean * (1 - mean)).sum(axis=1) / (n_labels - 1)]
    corrected = [(observed - chance) / np.maximum(1 - chance, 1e-12) for chance in by_chance]
    return np.minimum([observed, *corrected], 1)
