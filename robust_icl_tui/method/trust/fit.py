"""Estimate each source's trust, each example's true label and a voter on the features."""

from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, normalized, one_hot, sum_by
from robust_icl_tui.method.trust.averaging import average
from robust_icl_tui.method.trust.em import initialize, self_train
from robust_icl_tui.method.trust.intervals import Posterior, summarize
from robust_icl_tui.method.trust.label_mix import estimate_mix, mix_from_reviews
from robust_icl_tui.method.trust.observations import Observations, distinct_items
from robust_icl_tui.method.trust.referee import Referee, judge
from robust_icl_tui.method.trust.restarts import evaluate, run_restarts
from robust_icl_tui.method.voters.ridge import RidgeVoter

LEAST_GAIN = 8.0
"""In nats. A fit that gains less over the label mix does not judge the sources at all."""
INFORMATIVE_GAIN_PER_ITEM = 0.04
SWAP_SHARE, SWAP_EXAMPLES, SWAP_WIDTH = 0.4, 4.0, 0.5
"""A swap is named if it is this common, and its source's interval is no wider than this."""


@dataclass(frozen=True)
class TrustFit:
    observed: Observations
    trust: Floats
    """(S,) The share of each source's labels that are right; NaN where nothing can tell."""
    low: Floats
    high: Floats
    """(S,) The ends of a 90% interval."""
    responsibilities: Floats
    """(n, K) Each example's true label."""
    mix: Floats
    """(K,) The label mix of the notes."""
    free_rows: Bools
    """(S, K) The true labels that a source treats unlike the others."""
    voter: RidgeVoter | None = None
    review_held_out: Floats | None = None
    example_held_out: Floats | None = None
    """The voter's leave-one-out probabilities. Like the voter, both assume the notes' mix."""
    informative: bool = False
    """Whether the features predict the labels well enough to judge sources with no referee."""

    def confusion(self, source: int) -> Floats:
        """(K, K) The expected number of the source's examples, by true and given label."""
        own = self.observed.sources == source
        labels, n_labels = self.observed.labels, self.observed.n_labels
        return sum_by(labels[own], self.responsibilities[own], n_labels).T

    def swaps(self, source: int) -> list[tuple[int, int, float]]:
        """(true, given, share of that true label) for each systematic mistake, commonest first."""
        if not self.high[source] - self.low[source] <= SWAP_WIDTH:
            return []
        counts = self.confusion(source)
        shares = normalized(counts)
        named = self.free_rows[source, :, None] & (shares >= SWAP_SHARE) & (counts >= SWAP_EXAMPLES)
        np.fill_diagonal(named, False)
        cells = sorted(np.argwhere(named).tolist(), key=lambda cell: -counts[tuple(cell)])
        return [(true, given, float(shares[true, given])) for true, given in cells]


def fit_trust(observed: Observations) -> TrustFit:
    """The same observations always give the same fit."""
    referee = Referee.of(observed)
    by_referee = judge(observed, referee)
    judged = np.zeros(observed.n_sources, bool)
    judged[observed.sources[referee.scored]] = True
    judged[observed.sources[observed.verified >= 0]] = True
    items = distinct_items(observed)
    if items is None:
        return _without_voter(observed, by_referee, judged)

    restarts = run_restarts(observed, items, referee)
    best = restarts[0]
    informative = best.em.feature_gain > LEAST_GAIN + INFORMATIVE_GAIN_PER_ITEM * len(items.known)
    # Where the features say little, the referee may explain the given labels better.
    if informative or best.em.gain > max(LEAST_GAIN, by_referee.log_likelihood):
        final = evaluate(observed, referee, self_train(best.em))
        if judged.any() or len(observed.review_labels):
            judged = observed.sizes > 0
        fit = _without_voter(observed, average(observed, restarts, final.em, by_referee), judged)
        fit = replace(fit, free_rows=best.em.confusion.free_rows)
    else:
        # Among fits this weak, the one that best suits the reviews does so by luck.
        trust, _, _ = summarize(by_referee.cdf)
        em = initialize(observed, items, trust / trust.max(initial=0.01))
        best = evaluate(observed, referee, em)
        example_mix = normalized(by_referee.responsibilities.sum(axis=0) + 1)
        final = replace(best, note_mix=mix_from_reviews(observed, example_mix))
        fit = _without_voter(observed, by_referee, judged)
    held_out = best.em.classifier.shifted(final.note_mix).held_out
    return replace(
        fit,
        mix=final.note_mix,
        voter=final.em.classifier.shifted(final.note_mix),
        review_held_out=held_out[items.review_rows],
        example_held_out=held_out[items.example_rows],
        informative=informative,
    )


def _without_voter(observed: Observations, posterior: Posterior, judged: Bools) -> TrustFit:
    n_labels, verified = observed.n_labels, observed.verified
    trust, low, high = (np.where(judged, end, np.nan) for end in summarize(posterior.cdf))
    responsibilities = np.where(
        verified[:, None] >= 0, one_hot(verified, n_labels), posterior.responsibilities
    )
    mix = normalized(np.ones(n_labels))
    if observed.n_choices is None:
        mix = estimate_mix(observed, mix, np.zeros((0, n_labels)))
    free_rows = np.zeros((observed.n_sources, n_labels), bool)
    return TrustFit(observed, trust, low, high, responsibilities, mix, free_rows)
