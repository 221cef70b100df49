"""Estimate each source's trust, each example's true label and the embedding voter."""

from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.method.accounts import assess, find_accounts
from robust_icl_tui.method.evidence import Bools, Evidence, Floats
from robust_icl_tui.method.intervals import Verdict, summarize
from robust_icl_tui.method.label_mix import blind_mix, estimate_mix
from robust_icl_tui.method.polish import polish
from robust_icl_tui.method.pool import gather
from robust_icl_tui.method.reading import begin
from robust_icl_tui.method.referee import Referee, judge
from robust_icl_tui.method.rowwise import normalized, one_hot, sum_by
from robust_icl_tui.method.voter import Voter
from robust_icl_tui.method.weighing import weigh_accounts

READABLE_NATS = 8.0
"""A reading less clear than this does not judge the sources at all."""
INFORMATIVE_PER_TEXT = 0.04
SWAP_SHARE, SWAP_EXAMPLES, SWAP_WIDTH = 0.4, 4.0, 0.5
"""A swap is named if it is this common, and its source's interval is no wider than this."""


@dataclass(frozen=True)
class Fit:
    evidence: Evidence
    trust: Floats
    """(S,) The share of each source's labels that are right; NaN where nothing can tell."""
    low: Floats
    high: Floats
    """(S,) The ends of a 90% interval."""
    posterior: Floats
    """(n, K) Each example's true label."""
    mix: Floats
    """(K,) The label mix of the notes."""
    habits: Bools
    """(S, K) The true labels that a source treats unlike the others."""
    voter: Voter | None = None
    review_held_out: Floats | None = None
    example_held_out: Floats | None = None
    """The voter's leave-one-out probabilities. Like the voter, both assume the notes' mix."""
    informative: bool = False
    """Whether the embeddings predict the labels well enough to judge sources with no referee."""

    def confusion(self, source: int) -> Floats:
        """(K, K) The expected number of the source's examples, by true and given label."""
        own = self.evidence.sources == source
        return sum_by(self.evidence.labels[own], self.posterior[own], self.evidence.n_labels).T

    def swaps(self, source: int) -> list[tuple[int, int, float]]:
        """(true, given, share of that true label) for each systematic mistake, commonest first."""
        if not self.high[source] - self.low[source] <= SWAP_WIDTH:
            return []
        counts = self.confusion(source)
        shares = normalized(counts)
        named = self.habits[source, :, None] & (shares >= SWAP_SHARE) & (counts >= SWAP_EXAMPLES)
        np.fill_diagonal(named, False)
        cells = sorted(np.argwhere(named).tolist(), key=lambda cell: -counts[tuple(cell)])
        return [(true, given, float(shares[true, given])) for true, given in cells]


def fit_trust(evidence: Evidence) -> Fit:
    """The same evidence always gives the same fit."""
    referee = Referee.of(evidence)
    verdict = judge(evidence, referee)
    judged = np.zeros(evidence.n_sources, bool)
    judged[evidence.sources[referee.scored]] = True
    judged[evidence.sources[evidence.verified >= 0]] = True
    pool = gather(evidence)
    if pool is None:
        return _conclude(evidence, verdict, judged)

    accounts = find_accounts(evidence, pool, referee)
    best = accounts[0]
    informative = best.reading.signal > READABLE_NATS + INFORMATIVE_PER_TEXT * len(pool.known)
    readable = best.reading.clarity > READABLE_NATS
    if readable:
        final = assess(evidence, referee, polish(best.reading))
        verdict = weigh_accounts(evidence, accounts, final.reading, verdict)
    else:
        # Among readings this faint, the one that best fits the reviews does so by luck.
        trust, _, _ = summarize(verdict.below)
        reading = begin(evidence, pool, trust / trust.max(initial=0.01))
        example_mix = normalized(verdict.posterior.sum(axis=0) + 1)
        best = assess(evidence, referee, reading)
        final = replace(best, note_mix=blind_mix(evidence, example_mix))
    anchored = readable and (judged.any() or len(evidence.review_labels) > 0)
    fit = _conclude(evidence, verdict, evidence.sizes > 0 if anchored else judged)
    held_out = normalized(best.reading.held_out * (final.note_mix / best.reading.mix))
    return replace(
        fit,
        mix=final.note_mix,
        habits=best.reading.confusion.habits & readable,
        voter=final.reading.voter(final.note_mix),
        review_held_out=best.review_held_out,
        example_held_out=held_out[pool.example_rows],
        informative=informative,
    )


def _conclude(evidence: Evidence, verdict: Verdict, judged: Bools) -> Fit:
    """The part of a fit that needs no voter."""
    n_labels, verified = evidence.n_labels, evidence.verified
    trust, low, high = (np.where(judged, end, np.nan) for end in summarize(verdict.below))
    posterior = np.where(verified[:, None] >= 0, one_hot(verified, n_labels), verdict.posterior)
    mix = normalized(np.ones(n_labels))
    if evidence.n_choices is None:
        mix = estimate_mix(evidence, mix, np.zeros((0, n_labels)))
    habits = np.zeros((evidence.n_sources, n_labels), bool)
    return Fit(evidence, trust, low, high, posterior, mix, habits)
