"""Estimate each source's trust, each example's true label and the embedding voter."""

from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.method.accounts import find_accounts
from robust_icl_tui.method.evidence import Bools, Evidence, Floats
from robust_icl_tui.method.intervals import Verdict, summarize
from robust_icl_tui.method.label_mix import estimate_mix
from robust_icl_tui.method.pool import gather
from robust_icl_tui.method.referee import Referee, judge
from robust_icl_tui.method.rowwise import normalized, one_hot, sum_by
from robust_icl_tui.method.voter import Voter
from robust_icl_tui.method.weighing import is_informative, weigh_accounts

SWAP_SHARE, SWAP_EXAMPLES = 0.4, 4.0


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
    """Whether the embeddings predict the labels well enough to judge the sources."""

    def confusion(self, source: int) -> Floats:
        """(K, K) The expected number of the source's examples, by true and given label."""
        own = self.evidence.sources == source
        return sum_by(self.evidence.labels[own], self.posterior[own], self.evidence.n_labels).T

    def swaps(self, source: int) -> list[tuple[int, int, float]]:
        """(true, given, share of that true label) for each systematic mistake, commonest first."""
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
    informative = is_informative(best.reading)
    anchored = judged.any() or len(evidence.review_labels) > 0
    readable = informative or 2 * len(pool.shared) > len(evidence.labels)
    if readable:
        verdict = weigh_accounts(evidence, accounts, verdict)
    fit = _conclude(evidence, verdict, evidence.sizes > 0 if readable and anchored else judged)
    held_out = best.held_out()
    return replace(
        fit,
        mix=best.note_mix,
        habits=best.reading.confusion.habits if readable and anchored else fit.habits,
        voter=best.reading.voter(best.note_mix),
        review_held_out=held_out[pool.review_rows],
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
