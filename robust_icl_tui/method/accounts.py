"""Find the rival readings of the examples, and ask the reviews and the referee which is true.

The examples alone cannot say: sources that agree on wrong labels fit as well as right ones.
"""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.evidence import Evidence, Floats
from robust_icl_tui.method.label_mix import estimate_mix
from robust_icl_tui.method.pool import Pool
from robust_icl_tui.method.reading import Reading, begin, refine
from robust_icl_tui.method.referee import Referee
from robust_icl_tui.method.ridge import fit_ridge
from robust_icl_tui.method.rowwise import at, log, normalized, one_hot, row_sums, sum_by

ROUNDS = 3
HOPELESS = 10.0
"""A reading this far behind in log-odds is not worth refining."""
DOUBT = 0.05
"""The chance that a review is a slip, or a note is unlike any example."""


@dataclass(frozen=True)
class Account:
    reading: Reading
    note_mix: Floats
    support: float
    """The log-likelihood of what the user and the referee said, if this reading holds."""

    def held_out(self) -> Floats:
        """(rows, K) The voter's leave-one-out probabilities, under the notes' mix."""
        return normalized(self.reading.held_out * (self.note_mix / self.reading.mix))


def find_accounts(evidence: Evidence, pool: Pool, referee: Referee) -> list[Account]:
    """The best supported comes first."""

    def start(credit: Floats) -> Account:
        return _assess(evidence, referee, begin(evidence, pool, credit))

    accounts = [start(np.ones(evidence.n_sources))]
    if np.count_nonzero(evidence.sizes) > 1 and ((pool.known >= 0).any() or len(referee.scored)):
        accounts.append(start(_agreement(evidence, pool, referee)))
    if (pool.known >= 0).any() or len(referee.scored):
        leader = max(accounts, key=lambda account: account.support)
        against = 1 - leader.reading.confusion.accuracy
        accounts.append(start(2 * against - 1 if evidence.n_labels == 2 else against**2))

    best = max(account.support for account in accounts)
    refined = []
    for account in accounts:
        if account.support > best - HOPELESS:
            reading = account.reading
            for _ in range(ROUNDS):
                reading = refine(reading)
            refined.append(_assess(evidence, referee, reading))
    return sorted(refined, key=lambda account: -account.support)


def _agreement(evidence: Evidence, pool: Pool, referee: Referee) -> Floats:
    """Each source's agreement beyond chance with the known labels and the referee, up to 1."""
    n_labels, n_sources, sources = evidence.n_labels, evidence.n_sources, evidence.sources
    given = one_hot(evidence.labels, n_labels)
    given -= (sum_by(sources, given, n_sources) / np.maximum(evidence.sizes, 1)[:, None])[sources]
    judges = []
    if (known := pool.known >= 0).any():
        targets = one_hot(pool.known[known], n_labels)
        ridge = fit_ridge(pool.embeddings[known], targets, np.ones(len(targets)))
        judges.append((np.arange(len(sources)), ridge.scores(pool.embeddings)[pool.example_rows]))
    if len(scored := referee.scored):
        said = np.tensordot(np.exp(referee.log_priors), referee.versions, 1)
        judges.append((scored, said - referee.base[scored]))

    agreement = np.zeros(n_sources)
    for rows, scores in judges:
        products = row_sums(given[rows] * scores)
        spread = np.sqrt(np.bincount(sources[rows], products**2, n_sources))
        agreement += np.bincount(sources[rows], products, n_sources) / (spread + 1e-9)
    return np.maximum(agreement, 0) / max(agreement.max(), 1e-9)


def _assess(evidence: Evidence, referee: Referee, reading: Reading) -> Account:
    pool, notes = reading.pool, evidence.note_embeddings
    if notes is None or not len(notes):
        notes = pool.embeddings[:0]
    mix = estimate_mix(evidence, reading.mix, reading.voter(reading.mix).probabilities(notes))

    foreseen = normalized(reading.prior * reading.testimony)
    reviewed = pool.reviewed
    foreseen[reviewed] = normalized(reading.held_out[reviewed] * (mix / reading.mix))
    known = pool.known >= 0
    chances = (1 - DOUBT) * at(foreseen[known], pool.known[known]) + DOUBT / evidence.n_labels
    support = log(chances).sum() + referee.support(reading.posterior[pool.example_rows])
    # Most sources are mostly right, which decides where there are many of them.
    support += log(0.5 + reading.confusion.accuracy[evidence.sizes > 0]).sum()
    return Account(reading, mix, float(support))
