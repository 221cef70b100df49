"""Estimate how common each label is among the notes, which may differ from the examples."""

from math import lgamma

import numpy as np

from robust_icl_tui.method.evidence import Evidence, Floats, Ints
from robust_icl_tui.method.rowwise import TINY, normalized, one_hot, softmax, sum_by

STEPS = 100
PRIOR_NOTES = 2.0
"""The examples' mix counts for this many notes, and for one more for each label."""
ALIKE_NOTES = 200.0
UNLIKE_DEVIATIONS = 5.0


def estimate_mix(evidence: Evidence, example_mix: Floats, notes: Floats) -> Floats:
    """The mix that best explains the fair reviews and `notes`, within what the task states.

    `notes` holds probabilities that assume `example_mix`. This is the EM of Saerens, Latinne and
    Decaestecker (2002), with the reviews and the examples' mix as prior counts.
    """
    n_labels = evidence.n_labels
    counts = np.bincount(evidence.review_labels[evidence.review_fair], minlength=n_labels)
    known = counts + (PRIOR_NOTES + n_labels) * example_mix
    ratios = (notes / example_mix).astype(np.float64)
    mix = _with_stated(normalized(known), evidence.stated_mix)
    for _ in range(STEPS if len(notes) else 0):
        expected = mix * ((1 / np.maximum(ratios @ mix, TINY)) @ ratios)
        mix = _with_stated(normalized(known + expected), evidence.stated_mix)
    return mix


def blind_mix(evidence: Evidence, example_mix: Floats) -> Floats:
    """The mix where embeddings tell nothing of the notes, and only fair reviews are left.

    Twenty reviews alone are off by ten points, so they are set against two accounts: the notes
    are like the examples, or they are not. Each counts as far as it explains the reviews.
    """
    counts = np.bincount(evidence.review_labels[evidence.review_fair], minlength=evidence.n_labels)
    priors = np.outer([ALIKE_NOTES, PRIOR_NOTES + evidence.n_labels], example_mix)
    log_gamma = np.vectorize(lgamma)
    fits = (log_gamma(priors + counts) - log_gamma(priors)).sum(axis=1)
    fits += log_gamma(priors.sum(axis=1)) - log_gamma(priors.sum(axis=1) + counts.sum())
    return _with_stated(softmax(fits) @ normalized(priors + counts), evidence.stated_mix)


def held_out_mixes(evidence: Evidence, mix: Floats, notes: Floats) -> Floats:
    """(m, K) About what the mix would be without each review, which must not predict itself."""
    n_labels = evidence.n_labels
    explained = notes.var(axis=0).sum() / max(1 - mix @ mix, TINY) if len(notes) else 0.0
    worth = evidence.review_fair.sum() + PRIOR_NOTES + n_labels + explained * len(notes)
    own = one_hot(evidence.review_labels, n_labels) * evidence.review_fair[:, None]
    if evidence.stated_mix is not None:
        own = own * np.isnan(evidence.stated_mix)
    return normalized(np.maximum(mix - own / worth, mix / 10))


def _with_stated(mix: Floats, stated: Floats | None) -> Floats:
    if stated is None:
        return mix
    free = np.isnan(stated)
    left = max(1 - float(np.nansum(stated)), 1e-4)
    return normalized(np.where(free, left * normalized(mix * free), stated))


def unlike_groups(groups: Ints, probabilities: Floats, n_groups: int) -> Ints:
    """The groups whose texts plainly lean to other labels than the rest, by a chi-squared test."""
    freedom = max(probabilities.shape[1] - 1, 1)
    sizes = np.maximum(np.bincount(groups, minlength=n_groups), 1)
    standard = (probabilities - probabilities.mean(axis=0)) / (probabilities.std(axis=0) + 1e-4)
    statistic = (sum_by(groups, standard, n_groups) ** 2).mean(axis=1) * freedom / sizes
    return np.flatnonzero(statistic > freedom + UNLIKE_DEVIATIONS * np.sqrt(2 * freedom))
