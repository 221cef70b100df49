"""The distribution of each source's share of right labels, by summing over a grid.

A judge that is sharper than assumed makes every source look worse, and the two are hard to tell
apart. So each version of the judge gives its own answer, weighted by how well it fits.
"""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.confusion import Ways
from robust_icl_tui.method.evidence import Evidence, Floats
from robust_icl_tui.method.rowwise import TINY, log, log_sum_exp, normalized, softmax, sum_by

ACCURACIES = np.linspace(0.001, 0.999, 41, dtype=np.float32)
SHARES = np.linspace(0, 1, 201)
SURELY_RIGHT, SURELY_WRONG = 0.2, 0.1
"""The prior chance that a source is wholly right, or wholly wrong."""
VERIFIED_WORTH = 4.0
"""Verified examples were picked, so together they say as much about the rest as this many."""
SLACK = 0.03
"""The deviation allowed for what the model leaves out, on labels that are not verified."""
HERDING = 0.15
"""The variance added for each label on a shared text: people err on the same texts."""
TAIL = 0.05


@dataclass(frozen=True)
class Profile:
    """(S, accuracies) What one version of a judge says at each accuracy that a source may have."""

    log_likelihood: Floats
    right: Floats
    """The expected number of right labels among those not verified."""
    variance: Floats


@dataclass(frozen=True)
class Verdict:
    below: Floats
    """(S, shares) The chance that each source's share of right labels is at most each share."""
    posterior: Floats
    """(n, K) Each example's true label."""
    support: float
    """The log-likelihood of the evidence behind it."""


def accuracy_prior(evidence: Evidence) -> Floats:
    """(S, accuracies) The logarithm of the prior, leaning on the verified examples."""
    prior = (1 - SURELY_RIGHT - SURELY_WRONG) * normalized(0.5 + ACCURACIES)
    prior[[0, -1]] += SURELY_WRONG, SURELY_RIGHT
    checked, confirmed = _verified_counts(evidence)
    worth = np.minimum(1, VERIFIED_WORTH / np.maximum(checked, 1))
    hedged = 0.1 + 0.8 * ACCURACIES
    logs = np.log(prior) + np.outer(worth * confirmed, np.log(hedged))
    logs += np.outer(worth * (checked - confirmed), np.log(1 - hedged))
    # As likely as not they say nothing, as when the user corrects every mistake in sight.
    return log((softmax(logs) + prior) / 2)


def profile(evidence: Evidence, ways: Ways) -> Profile:
    accuracy = ACCURACIES[:, None]
    chance = ways.chance(accuracy)
    right = (accuracy * ways.right + ways.habit_right) / chance * (evidence.verified < 0)
    tables = np.log(chance), right, right * (1 - right)
    return Profile(*(sum_by(evidence.sources, table.T, evidence.n_sources) for table in tables))


def weigh(evidence: Evidence, profiles: list[Profile], log_priors: Floats) -> tuple[Floats, float]:
    """The posterior over (version, source, accuracy), and the log of the marginal likelihood."""
    joint = np.stack([each.log_likelihood for each in profiles]) + accuracy_prior(evidence)
    fits = log_sum_exp(joint).sum(axis=1) + log_priors
    return softmax(fits)[:, None, None] * softmax(joint), float(log_sum_exp(fits))


def cumulative(evidence: Evidence, profiles: list[Profile], posterior: Floats) -> Floats:
    """`Verdict.below`: at each accuracy the share is about normal, and these are mixed."""
    from scipy.special import ndtr

    weights, versions = posterior.sum(axis=0), posterior / (posterior.sum(axis=0) + TINY)
    rights = np.stack([each.right for each in profiles])
    right = (versions * rights).sum(axis=0)
    variances = np.stack([each.variance for each in profiles]) + (rights - right) ** 2
    variance = np.maximum((versions * variances).sum(axis=0), 0)

    checked, confirmed = _verified_counts(evidence)
    _, text, copies = np.unique(evidence.texts, return_inverse=True, return_counts=True)
    shared = (copies[text] > 1) & (evidence.verified < 0)
    variance += HERDING * np.bincount(evidence.sources, shared, evidence.n_sources)[:, None]
    source, _ = cell = np.nonzero(weights > 1e-4)
    sizes = np.maximum(evidence.sizes, 1)[source]
    mean = (right[cell] + confirmed[source]) / sizes
    slack = SLACK * (sizes - checked[source])
    deviation = np.sqrt(variance[cell] + slack**2) / sizes + 1e-4
    below = ndtr((SHARES + SHARES[1] / 2 - mean[:, None]) / deviation[:, None])
    below[:, -1] = 1
    summed = sum_by(source, below * weights[cell][:, None], evidence.n_sources)
    return summed / summed[:, -1:]


def summarize(below: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean and the 90% interval. An end within the slack of 0 or 1 goes there."""
    low, high = (SHARES[(below >= level).argmax(axis=1)] for level in (TAIL, 1 - TAIL))
    low, high = np.where(low <= SLACK, 0, low), np.where(high >= 1 - SLACK, 1, high)
    return np.clip(np.diff(below, prepend=0) @ SHARES, low, high), low, high


def _verified_counts(evidence: Evidence) -> tuple[Floats, Floats]:
    checked, confirmed = evidence.verified >= 0, evidence.verified == evidence.labels
    return (
        np.bincount(evidence.sources, checked, evidence.n_sources).astype(float),
        np.bincount(evidence.sources, confirmed, evidence.n_sources).astype(float),
    )
