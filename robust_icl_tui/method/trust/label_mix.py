"""Estimate how common each label is among the notes, which may differ from the examples."""

import numpy as np
from scipy.special import gammaln, softmax

from robust_icl_tui.method.arrays import TINY, Floats, Ints, normalized, sum_by
from robust_icl_tui.method.trust.observations import Observations

STEPS = 100
PRIOR_NOTES = 2.0
"""The examples' mix counts for this many notes, and for one more for each label."""
ALIKE_NOTES = 200.0
SHIFT_DEVIATIONS = 5.0


def estimate_mix(observed: Observations, example_mix: Floats, notes: Floats) -> Floats:
    """The mix that best explains the fair reviews and `notes`, within what the task states.

    `notes` holds probabilities that assume `example_mix`. This is the EM of Saerens, Latinne and
    Decaestecker (2002), with the reviews and the examples' mix as prior counts.
    """
    n_labels = observed.n_labels
    counts = np.bincount(observed.review_labels[observed.review_fair], minlength=n_labels)
    if not (len(observed.labels) or counts.any()) and len(set(observed.review_labels)) < n_labels:
        # Picked reviews that lack a label teach a voter that cannot count that label's notes.
        return _with_stated(normalized(np.ones(n_labels)), observed.stated_mix)
    known = counts + (PRIOR_NOTES + n_labels) * example_mix
    ratios = (notes / example_mix).astype(np.float64)
    mix = _with_stated(normalized(known), observed.stated_mix)
    for _ in range(STEPS if len(notes) else 0):
        expected = mix * ((1 / np.maximum(ratios @ mix, TINY)) @ ratios)
        mix = _with_stated(normalized(known + expected), observed.stated_mix)
    return mix


def mix_from_reviews(observed: Observations, example_mix: Floats) -> Floats:
    """The mix where features tell nothing of the notes, and only fair reviews are left.

    Twenty reviews alone are off by ten points, so they are set against two hypotheses: the notes
    are like the examples, or they are not. Each counts as far as it explains the reviews.
    """
    counts = np.bincount(observed.review_labels[observed.review_fair], minlength=observed.n_labels)
    priors = np.outer([ALIKE_NOTES, PRIOR_NOTES + observed.n_labels], example_mix)
    fits = (gammaln(priors + counts) - gammaln(priors)).sum(axis=1)
    fits += gammaln(priors.sum(axis=1)) - gammaln(priors.sum(axis=1) + counts.sum())
    return _with_stated(softmax(fits) @ normalized(priors + counts), observed.stated_mix)


def _with_stated(mix: Floats, stated: Floats | None) -> Floats:
    if stated is None:
        return mix
    free = np.isnan(stated)
    left = max(1 - float(np.nansum(stated)), 1e-4)
    return normalized(np.where(free, left * normalized(mix * free), stated))


def shifted_groups(groups: Ints, probabilities: Floats, n_groups: int) -> Ints:
    """The groups whose label mix plainly differs from that of the rest, by a chi-squared test."""
    freedom = max(probabilities.shape[1] - 1, 1)
    sizes = np.maximum(np.bincount(groups, minlength=n_groups), 1)
    standard = (probabilities - probabilities.mean(axis=0)) / (probabilities.std(axis=0) + 1e-4)
    statistic = (sum_by(groups, standard, n_groups) ** 2).mean(axis=1) * freedom / sizes
    return np.flatnonzero(statistic > freedom + SHIFT_DEVIATIONS * np.sqrt(2 * freedom))
