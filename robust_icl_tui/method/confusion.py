"""How each source turns true labels into given ones: one accuracy, and any habits beside it.

A source is right at its accuracy and otherwise gives any other label alike. Only where that
plainly fails for one true label does the label get a row of its own in the source's confusion
matrix, a *habit*. A full matrix for every source would soak up the voter's own mistakes.
"""

from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.method.evidence import Bools, Evidence, Floats, Ints
from robust_icl_tui.method.rowwise import TINY, at, log, one_hot, row_sums, sum_by

LIMIT = 0.002
"""No source is taken to be surely right or surely wrong."""
PRIOR_RIGHT, PRIOR_WRONG = 0.5, 0.1
HABIT_PRIOR = 2.0
"""A habit's row starts from this many examples, spread as the accuracy spreads them."""
HABIT_LOG_ODDS = 3.0
SWAP_RATE = 0.95


@dataclass(frozen=True)
class Columns:
    """The (source, given label) pairs that occur: the only columns of the matrices ever needed."""

    sources: Ints
    labels: Ints
    of_example: Ints

    @classmethod
    def of(cls, evidence: Evidence) -> "Columns":
        pairs = evidence.sources * evidence.n_labels + evidence.labels
        distinct, of_example = np.unique(pairs, return_inverse=True)
        return cls(distinct // evidence.n_labels, distinct % evidence.n_labels, of_example)


@dataclass(frozen=True)
class Confusion:
    columns: Columns
    accuracy: Floats
    """(S,) On the true labels for which the source has no habit."""
    habits: Bools
    """(S, K) By source and true label."""
    rates: Floats
    """(columns, K) The chance of the column's label given each true label, used under a habit."""

    @classmethod
    def plain(cls, evidence: Evidence, accuracy: Floats) -> "Confusion":
        columns = Columns.of(evidence)
        habits = np.zeros((evidence.n_sources, evidence.n_labels), bool)
        rates = np.zeros((len(columns.labels), evidence.n_labels), np.float32)
        return cls(columns, accuracy, habits, rates)

    def likelihood(self) -> Floats:
        """(n, K) The chance of each example's given label, under each true label."""
        table = np.where(self.habits[self.columns.sources], self.rates, self._plain_rates())
        return table[self.columns.of_example]

    def ways(self, beliefs: Floats) -> "Ways":
        """Split each given label's chance, under these beliefs, by how it came about."""
        columns = self.columns
        labels = columns.labels[columns.of_example]
        habits = self.habits[columns.sources]
        plain = beliefs * ~habits[columns.of_example]
        habitual = beliefs * (self.rates * habits)[columns.of_example]
        right = at(plain, labels)
        wrong = np.maximum(row_sums(plain) - right, 0) / max(beliefs.shape[1] - 1, 1)
        return Ways(right, wrong, row_sums(habitual), at(habitual, labels))

    def with_accuracy(self, beliefs: Floats) -> "Confusion":
        """Move each accuracy towards its best value by Newton's method; EM crawls near 0 and 1."""
        sources = self.columns.sources[self.columns.of_example]
        ways, accuracy = self.ways(beliefs), self.accuracy
        for _ in range(3):
            slopes = (ways.right - ways.wrong) / ways.chance(accuracy[sources])
            slope = np.bincount(sources, slopes, len(accuracy))
            slope = slope + PRIOR_RIGHT / accuracy - PRIOR_WRONG / (1 - accuracy)
            bend = np.bincount(sources, slopes**2, len(accuracy))
            bend = bend + PRIOR_RIGHT / accuracy**2 + PRIOR_WRONG / (1 - accuracy) ** 2
            accuracy = np.clip(accuracy + slope / bend, accuracy / 4, 1 - (1 - accuracy) / 4)
            accuracy = np.clip(accuracy, LIMIT, 1 - LIMIT)
        return replace(self, accuracy=accuracy)

    def with_habits(self, beliefs: Floats) -> "Confusion":
        """Keep the rows that explain the given labels far better than the accuracy does."""
        columns, (n_sources, n_labels) = self.columns, self.habits.shape
        examples, sources, plain = columns.of_example, columns.sources, self._plain_rates()
        joint = beliefs * self.likelihood()
        chance = row_sums(joint)[:, None] + TINY
        others = np.maximum(chance - joint, 0) + TINY

        def fit(rates: Floats) -> Floats:
            """(columns, K) The log-likelihood, were one true label to have these rates."""
            return sum_by(examples, np.log(others + beliefs * rates[examples]), len(sources))

        # One candidate is the row as the posterior counts it, charged for by a Dirichlet prior.
        counts = sum_by(examples, joint / chance, len(sources))
        totals = sum_by(sources, counts, n_sources)
        prior = HABIT_PRIOR * (plain + 1 / n_labels) / 2
        counted = (counts + prior) / (totals[sources] + HABIT_PRIOR)
        cost = counts * log(counted) - _log_rising(prior, counts)
        counted_fit = sum_by(sources, fit(counted) - cost, n_sources)
        counted_fit -= _log_rising(np.array(HABIT_PRIOR), totals)

        # The other is an outright swap, which the counts hide once the voter has half learned it.
        stray = np.full_like(plain, (1 - SWAP_RATE) / max(n_labels - 1, 1))
        strays = fit(stray)
        gains = fit(np.full_like(plain, SWAP_RATE)) - strays
        gains[np.arange(len(sources)), columns.labels] = -np.inf
        best = np.full(self.habits.shape, -np.inf, np.float32)
        np.maximum.at(best, sources, gains)
        swap_fit = sum_by(sources, strays, n_sources) + best - np.log(n_labels)
        swapped = np.where(gains == best[sources], SWAP_RATE, stray)

        gain = np.maximum(swap_fit, counted_fit) - sum_by(sources, fit(plain), n_sources)
        rates = np.where((swap_fit > counted_fit)[sources], swapped, counted)
        return replace(self, habits=gain > HABIT_LOG_ODDS, rates=rates.astype(np.float32))

    def _plain_rates(self) -> Floats:
        n_labels = self.habits.shape[1]
        right = self.accuracy[self.columns.sources, None].astype(np.float32)
        wrong = (1 - right) / max(n_labels - 1, 1)
        return wrong + (right - wrong) * one_hot(self.columns.labels, n_labels)


@dataclass(frozen=True)
class Ways:
    """Each given label's chance at accuracy a is a * right + (1 - a) * wrong + habit."""

    right: Floats
    wrong: Floats
    habit: Floats
    habit_right: Floats
    """The part of `habit` in which the label is the true one."""

    def chance(self, accuracy: Floats) -> Floats:
        return accuracy * (self.right - self.wrong) + (self.wrong + self.habit + TINY)


def _log_rising(start: Floats, steps: Floats) -> Floats:
    """The logarithm of the rising factorial."""
    from scipy.special import gammaln

    return np.asarray(gammaln(start + steps) - gammaln(start))
