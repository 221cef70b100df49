"""Find the rival readings of the examples, and ask the reviews and the referee which is true.

The examples alone cannot say: sources that agree on wrong labels fit as well as right ones.
"""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.evidence import Evidence, Floats, Ints
from robust_icl_tui.method.label_mix import estimate_mix, held_out_mixes
from robust_icl_tui.method.pool import Pool
from robust_icl_tui.method.reading import Reading, begin, refine
from robust_icl_tui.method.referee import Referee
from robust_icl_tui.method.ridge import fit_ridge
from robust_icl_tui.method.rowwise import at, log, normalized, one_hot, row_sums, sum_by

ROUNDS = 3
MANY_TEXTS = 4000
"""With this many, the first round is already close and one more will do."""
HOPELESS = 10.0
"""A reading this far behind in log-odds is not worth refining."""
ALIKE = 0.1
"""Readings whose accuracies differ by less than this, on average, will end up the same."""
FAINT_NATS, FAINT_SLOPE = 30.0, 0.4
"""Clarity below this may be luck, and each nat that it lacks counts against the reading."""
DOUBT = 0.05
"""The chance that a review is a slip, or a note is unlike any example."""


@dataclass(frozen=True)
class Account:
    reading: Reading
    note_mix: Floats
    review_held_out: Floats
    support: float
    """The log-likelihood of what the user and the referee said, if this reading holds."""

    @property
    def standing(self) -> float:
        return self.support - FAINT_SLOPE * max(FAINT_NATS - self.reading.clarity, 0)


def find_accounts(evidence: Evidence, pool: Pool, referee: Referee) -> list[Account]:
    """Start from believing all sources, those that the judges favour, and those so far doubted.

    The account with the best standing comes first.
    """

    def start(credit: Floats) -> Account:
        return assess(evidence, referee, begin(evidence, pool, credit))

    accounts = [start(np.ones(evidence.n_sources))]
    if len(evidence.labels) and ((pool.known >= 0).any() or len(referee.scored)):
        if np.count_nonzero(evidence.sizes) > 1:
            accounts.append(start(_agreement(evidence, pool, referee)))
        clearest = max(accounts, key=lambda account: account.reading.clarity)
        doubt = 1 - clearest.reading.confusion.accuracy
        accounts.append(start(2 * doubt - 1 if evidence.n_labels == 2 else doubt**2))

    for _ in range(ROUNDS if len(pool.known) < MANY_TEXTS else 1):
        rivals = _rivals(evidence, accounts)
        accounts = [assess(evidence, referee, refine(each.reading)) for each in rivals]
    return sorted(_rivals(evidence, accounts), key=lambda account: -account.standing)


def assess(evidence: Evidence, referee: Referee, reading: Reading) -> Account:
    pool, notes = reading.pool, evidence.note_embeddings
    if notes is None or not len(notes):
        notes = pool.embeddings[:0]
    said = reading.voter(reading.mix).probabilities(notes)
    mix = estimate_mix(evidence, reading.mix, said)
    mixes = held_out_mixes(evidence, mix, normalized(said * (mix / reading.mix)))
    reviews = normalized(reading.held_out[pool.review_rows] * (mixes / reading.mix))

    foreseen = reading.prior.copy()
    foreseen[pool.review_rows] = reviews
    foreseen, known = normalized(foreseen * reading.testimony), pool.known >= 0
    chances = (1 - DOUBT) * at(foreseen[known], pool.known[known]) + DOUBT / evidence.n_labels
    support = log(chances).sum() + referee.support(reading.posterior[pool.example_rows])
    # Most sources are mostly right. That decides among many, and keeps a lone one upright.
    hopes = log(0.5 + reading.confusion.accuracy[evidence.sizes > 0])
    support += hopes.sum() * max(1, 3 / max(len(hopes), 1))
    return Account(reading, mix, reviews, float(support))


def _rivals(evidence: Evidence, accounts: list[Account]) -> list[Account]:
    """Drop the hopeless accounts, and keep the clearest of those that are alike."""
    least = max(accounts, key=lambda account: account.standing).support - HOPELESS
    shares = normalized(evidence.sizes.astype(float))
    kept: list[Account] = []
    for account in sorted(accounts, key=lambda account: -account.reading.clarity):
        accuracy = account.reading.confusion.accuracy
        gaps = [shares @ abs(accuracy - other.reading.confusion.accuracy) for other in kept]
        if account.support > least and min(gaps, default=1) > ALIKE:
            kept.append(account)
    return kept


def _agreement(evidence: Evidence, pool: Pool, referee: Referee) -> Floats:
    """Each source's agreement beyond chance with the known labels and the referee, up to 1."""
    n_labels, n_sources, sources = evidence.n_labels, evidence.n_sources, evidence.sources
    given = one_hot(evidence.labels, n_labels)
    given -= (sum_by(sources, given, n_sources) / np.maximum(evidence.sizes, 1)[:, None])[sources]
    judges: list[tuple[Ints, Floats]] = []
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
