"""One self-consistent reading of the examples: their true labels, each source's errors, a voter.

Each round fits the ridge to what the labels are believed to be, and then asks how well each
source agrees with its leave-one-out scores. Which reading this settles on depends on the start.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robust_icl_tui.method.confusion import Confusion
from robust_icl_tui.method.evidence import Evidence, Floats
from robust_icl_tui.method.label_mix import unlike_groups
from robust_icl_tui.method.pool import Pool
from robust_icl_tui.method.ridge import fit_ridge
from robust_icl_tui.method.rowwise import (
    TINY,
    log,
    normalized,
    one_hot,
    row_sums,
    softmax,
    sum_by,
)
from robust_icl_tui.method.voter import Voter

STEPS = 5
SELF_TRAINING = 0.1
"""The weight of a row whose label says nothing, and which so repeats the voter's own belief."""
RARITY = 0.5
"""Ridge shrinks a rare label's scores most. They are divided by its share to this power."""
START_SHARPNESS = 3.0
SHARPNESS_SPREAD = 1.0
"""The prior deviation of the sharpness's logarithm."""


@dataclass(frozen=True)
class Reading:
    pool: Pool
    confusion: Confusion
    direction: Voter
    """The ridge, whose scores still need `sharpness` and `bias` to become logits."""
    scores: Floats
    """(rows, K) Leave-one-out."""
    sharpness: float
    bias: Floats
    leanings: Floats
    """(groups, K) Added to the logits of a group that has its own label mix."""

    @cached_property
    def held_out(self) -> Floats:
        """(rows, K) What each embedding says, under the pool's label mix."""
        return softmax(self.sharpness * self.scores + self.bias)

    @cached_property
    def prior(self) -> Floats:
        """(rows, K) The same, under the mix of the row's group."""
        if not self.leanings.any():
            return self.held_out
        return normalized(self.held_out * np.exp(self.leanings)[self.pool.groups])

    @cached_property
    def mix(self) -> Floats:
        return normalized(self.held_out.sum(axis=0) + 1e-3)

    @cached_property
    def testimony(self) -> Floats:
        """(rows, K) The relative chance of each row's given labels, under each true label."""
        pool, likelihood = self.pool, self.confusion.likelihood()
        rows, shared = pool.example_rows, pool.shared
        table = np.ones_like(self.scores)
        table[rows] = likelihood
        distinct, copies = np.unique(rows[shared], return_inverse=True)
        logs = log(likelihood[shared]) / pool.repeats[shared, None]
        table[distinct] = softmax(sum_by(copies, logs, len(distinct))) + TINY
        return table

    @cached_property
    def likelihood(self) -> Floats:
        """(rows, K) The testimony, overruled where the user gave the true label."""
        known, table = self.pool.known, self.testimony.copy()
        table[known >= 0] = one_hot(known[known >= 0], table.shape[1])
        return table

    @cached_property
    def posterior(self) -> Floats:
        return normalized((self.prior + TINY) * self.likelihood)

    def beliefs(self, prior: Floats) -> Floats:
        """(n, K) Each example's true label by `prior` and other sources' labels, not its own."""
        rows, shared = self.pool.example_rows, self.pool.shared
        beliefs = prior[rows]
        if len(shared):
            others = self.testimony[rows[shared]] / self.confusion.likelihood()[shared]
            beliefs[shared] = normalized(beliefs[shared] * others)
        return beliefs

    def voter(self, mix: Floats) -> Voter:
        """The voter for texts that have this label mix."""
        bias = self.sharpness * self.direction.bias + self.bias + log(mix / self.mix)
        return Voter(self.sharpness * self.direction.weights, bias.astype(np.float32))


def begin(evidence: Evidence, pool: Pool, credit: Floats) -> Reading:
    """The first round, believing each source as far as its `credit`, from 0 to 1."""
    n_labels = evidence.n_labels
    accuracy = np.clip(1 / n_labels + credit * (0.9 - 1 / n_labels), 0.01, 0.99)
    flat = np.zeros(n_labels, np.float32)
    blank = Reading(
        pool=pool,
        confusion=Confusion.plain(evidence, accuracy),
        direction=Voter(np.zeros((pool.embeddings.shape[1], n_labels), np.float32), flat),
        scores=np.zeros((len(pool.known), n_labels), np.float32),
        sharpness=START_SHARPNESS,
        bias=flat,
        leanings=np.zeros((pool.n_groups, n_labels), np.float32),
    )
    return _settle(_retrain(blank, self_training=0.0))


def refine(reading: Reading) -> Reading:
    """One more round."""
    return _settle(_retrain(reading, SELF_TRAINING))


def _retrain(reading: Reading, self_training: float) -> Reading:
    """Fit the ridge to what the labels add to the prior, so that it does not just echo itself."""
    prior, likelihood = reading.prior + TINY, reading.likelihood
    n_labels = prior.shape[1]
    excess = likelihood - likelihood.min(axis=1, keepdims=True)
    telling = row_sums(prior * excess) / row_sums(prior * likelihood)
    # A label that only rules out one of many leaves the target nearly all prior.
    ruled_out = n_labels - row_sums(excess) / np.maximum(excess.max(axis=1), TINY)
    telling *= np.minimum(ruled_out / max(n_labels - 1, 1), 1)
    echo = self_training * (1 - telling)
    weights = telling + echo + 1e-6
    targets = telling[:, None] * normalized(prior * excess) + echo[:, None] * reading.posterior
    ridge = fit_ridge(reading.pool.embeddings, targets / weights[:, None], weights)

    mix = normalized(targets.sum(axis=0) + 0.5)
    scale = (mix + 2 / weights.sum()) ** -RARITY
    coefficients, scores = ridge.coefficients * scale, ridge.held_out * scale
    bias = reading.bias if reading.bias.any() else log(mix)
    direction = Voter(coefficients, -ridge.centre @ coefficients)
    return replace(reading, direction=direction, scores=scores, bias=bias)


def _settle(reading: Reading) -> Reading:
    """With the scores fixed, fit the voter's calibration and the sources' errors in turn."""
    pool = reading.pool
    unlike = unlike_groups(pool.groups, reading.held_out, pool.n_groups)
    for step in range(STEPS):
        confusion = reading.confusion.with_accuracy(reading.beliefs(reading.prior))
        if step % 2:
            confusion = confusion.with_habits(reading.posterior[pool.example_rows])
        reading = replace(reading, confusion=confusion)
        prior, posterior = reading.prior, reading.posterior
        shift = log((posterior.sum(axis=0) + 0.1) / (prior.sum(axis=0) + 0.1))
        leanings = np.zeros_like(reading.leanings)
        if len(unlike):
            found = sum_by(pool.groups, posterior, pool.n_groups)[unlike] + reading.mix
            expected = sum_by(pool.groups, prior, pool.n_groups)[unlike] + reading.mix
            leanings[unlike] = reading.leanings[unlike] + log(found / expected) - shift
        reading = replace(
            reading, sharpness=_sharpen(reading), bias=reading.bias + shift, leanings=leanings
        )
    return reading


def _sharpen(reading: Reading) -> float:
    """A Fisher scoring step on the logarithm of the sharpness."""
    surprise = reading.posterior - reading.prior
    slopes = reading.sharpness * row_sums(surprise * reading.scores)
    slope = slopes.sum() - np.log(reading.sharpness / START_SHARPNESS) / SHARPNESS_SPREAD**2
    step = slope / (slopes @ slopes + 1 / SHARPNESS_SPREAD**2)
    return float(reading.sharpness * np.exp(np.clip(step, -0.5, 0.5)))
