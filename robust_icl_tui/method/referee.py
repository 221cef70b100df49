"""Judge sources by the language model alone, allowing that it may know little or nothing."""

from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.method.confusion import Ways
from robust_icl_tui.method.evidence import Evidence, Floats, Ints
from robust_icl_tui.method.intervals import ACCURACIES, Profile, Verdict, cumulative, profile, weigh
from robust_icl_tui.method.rowwise import at, log, log_sum_exp, normalized, one_hot

POWERS = (0.0, 0.15, 0.3, 0.5, 0.75, 1.0, 1.5, 2.5)
"""Versions of the referee, from one that knows nothing to one that is too modest."""
POWER_PRIOR = (0.2, 0.1, 0.1, 0.15, 0.15, 0.15, 0.1, 0.05)
DOUBT = 0.05
"""The chance that the referee's answer has nothing to do with the text."""


@dataclass(frozen=True)
class Referee:
    scored: Ints
    """The examples that it saw."""
    base: Floats
    """(n, K) The chance of each answer before the referee speaks."""
    versions: list[Floats]
    """(scored, K) Its probabilities at each power."""
    log_priors: Floats
    """For each version, given its record on the reviews."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Referee":
        n_labels = evidence.n_labels
        scored, said = _scored(evidence.referee, n_labels)
        reviewed, review_said = _scored(evidence.review_referee, n_labels)
        if evidence.n_choices is None:
            usual = normalized(said.sum(axis=0) + 1)
            base = np.broadcast_to(usual, (len(evidence.labels), n_labels))
            review_base = np.broadcast_to(usual, review_said.shape)
        else:
            base = normalized((np.arange(n_labels) < evidence.n_choices[:, None]).astype(float))
            review_base = normalized((review_said > 0).astype(float))
        truths = evidence.review_labels[reviewed]
        record = [log(at(_temper(review_said, review_base, p), truths)).sum() for p in POWERS]
        log_priors = np.log(POWER_PRIOR) + record
        versions = [_temper(said, base[scored], power) for power in POWERS]
        return cls(scored, base, versions, log_priors - log_sum_exp(log_priors))

    def support(self, posterior: Floats) -> float:
        """The log-likelihood of the referee's answers if `posterior` holds, against chance."""
        ratios = posterior[self.scored] / self.base[self.scored]
        fits = [log((ratios * version).sum(axis=1)).sum() for version in self.versions]
        return float(log_sum_exp(self.log_priors + fits))


def judge(evidence: Evidence, referee: Referee) -> Verdict:
    """Which labels a source uses is no evidence here: it may just hold other texts."""
    scored, labels = referee.scored, evidence.labels
    others = np.maximum(np.count_nonzero(referee.base, axis=1) - 1, 1)

    def view(beliefs: Floats, rows: Ints) -> Profile:
        part = replace(evidence, sources=evidence.sources[rows], verified=evidence.verified[rows])
        right = at(beliefs, labels[rows]).astype(np.float32)
        none = np.zeros_like(right)
        return profile(part, Ways(right, (1 - right) / others[rows], none, none))

    unseen = np.setdiff1d(np.arange(len(labels)), scored)
    rest = view(normalized(np.sign(referee.base[unseen])), unseen)
    blind = view(referee.base[scored], scored)
    views = [view(version, scored) for version in referee.versions]
    profiles = [
        Profile(
            seen.log_likelihood - blind.log_likelihood,
            seen.right + rest.right,
            seen.variance + rest.variance,
        )
        for seen in views
    ]
    weights, support = weigh(evidence, profiles, referee.log_priors)

    accuracy = (weights.sum(axis=0) @ ACCURACIES)[evidence.sources, None]
    given = one_hot(labels, evidence.n_labels)
    posterior = given * accuracy + (1 - given) * (1 - accuracy) / others[:, None]
    posterior *= referee.base > 0
    posterior[scored] *= np.tensordot(weights.sum(axis=(1, 2)), referee.versions, 1)
    return Verdict(cumulative(evidence, profiles, weights), normalized(posterior), support)


def _scored(table: Floats | None, n_labels: int) -> tuple[Ints, Floats]:
    if table is None:
        return np.zeros(0, int), np.zeros((0, n_labels))
    rows = np.flatnonzero(~np.isnan(table).all(axis=1))
    return rows, np.nan_to_num(table[rows])


def _temper(said: Floats, base: Floats, power: float) -> Floats:
    sharpened = normalized(base * np.exp(power * (log(said) - log(base))))
    return (1 - DOUBT) * sharpened + DOUBT * base
