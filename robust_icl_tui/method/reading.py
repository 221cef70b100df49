"""One self-consistent reading of the examples: their true labels, each source's errors, a voter.

Each round fits the ridge to the labels, weighted by source, and then asks how well each source
agrees with its leave-one-out scores. No target depends on a score, so no label can vouch for
itself through its neighbours. Which reading this settles on depends on the start.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robust_icl_tui.method.confusion import Confusion
from robust_icl_tui.method.evidence import Evidence, Floats, Ints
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
POWER = 1.25
"""Above 1, because a noisy source's targets are also less like each other than a clean one's."""
RARITY = 0.5
"""Ridge shrinks a rare label's scores most. They are divided by its share to this power."""
UNSEEN = 0.2
"""Every label counts as seen this often, so that one with no examples stays possible."""
DAMPING = 0.8
REVIEW_LUCK = 10.0
"""Starts are chosen to suit the reviews, so this many nats of their signal do not count."""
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

    @cached_property
    def signal(self) -> float:
        """How much better the embeddings predict the labels than the mix does, in nats."""
        likelihood = self.likelihood
        gains = log(row_sums(self.held_out * likelihood) / (likelihood @ self.mix))
        reviews = float(gains[self.pool.reviewed].sum())
        return float(gains.sum()) - min(max(reviews, 0), REVIEW_LUCK)

    @cached_property
    def clarity(self) -> float:
        """The signal, and what sources that labelled the same texts add by agreeing."""
        shared = self.pool.shared
        if not len(shared):
            return self.signal
        likelihood = self.confusion.likelihood()[shared]
        together = row_sums(self.beliefs(self.prior)[shared] * likelihood)
        alone = row_sums(self.prior[self.pool.example_rows[shared]] * likelihood)
        return self.signal + max(float(log(together / alone).sum()), 0)

    def rescaled(self, factor: float, mix: Floats) -> "Reading":
        """The voter made sharper or blunter, with its bias moved to keep this label mix."""
        reading = replace(self, sharpness=factor * self.sharpness)
        for _ in range(2):
            reading = replace(reading, bias=reading.bias + log(mix / reading.mix))
        return reading

    @cached_property
    def _other_copies(self) -> Floats:
        """For each example with copies, the testimony without its own label."""
        shared = self.pool.shared
        return self.testimony[self.pool.example_rows[shared]] / self.confusion.likelihood()[shared]

    def beliefs(self, prior: Floats) -> Floats:
        """(n, K) Each example's true label by `prior` and other sources' labels, not its own."""
        rows, shared = self.pool.example_rows, self.pool.shared
        beliefs = prior[rows]
        if len(shared):
            beliefs[shared] = normalized(beliefs[shared] * self._other_copies)
        return beliefs

    def voter(self, mix: Floats) -> Voter:
        """The voter for texts that have this label mix."""
        bias = self.sharpness * self.direction.bias + self.bias + log(mix / self.mix)
        return Voter(self.sharpness * self.direction.weights, bias.astype(np.float32))


def begin(evidence: Evidence, pool: Pool, credit: Floats) -> Reading:
    """The first round, believing each source as far as its `credit`: 1 fully, 0 not at all.

    With two labels, -1 believes the opposite of what the source says.
    """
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
    return _settle(_learn_labels(blank), find_habits=False)


def refine(reading: Reading) -> Reading:
    """One more round."""
    return _settle(_learn_labels(reading), find_habits=True)


def _learn_labels(reading: Reading) -> Reading:
    """Train on the labels alone, each weighted by how much its source tells of the truth."""
    pool, mix = reading.pool, reading.mix
    told = normalized(reading.likelihood * mix)
    explained = 1 - (1 - row_sums(told**2)) / max(1 - float(mix @ mix), TINY)
    groups = np.where(pool.known >= 0, pool.n_groups - 1, pool.groups)
    reliability = np.bincount(groups, explained) / np.maximum(np.bincount(groups), 1)
    weights = np.clip(reliability[groups], 1e-3, 1).astype(np.float32)
    # Dividing undoes the noise's pull towards the mix, so every source aims at the same truth.
    return train(reading, mix + (told - mix) / weights[:, None], weights**POWER)


def train(reading: Reading, targets: Floats, weights: Floats) -> Reading:
    """The reading with a new ridge, whose calibration is still the old one."""
    ridge = fit_ridge(reading.pool.embeddings, targets, weights)
    mix = normalized(np.maximum(weights @ targets, 0) + 0.5)
    scale = (mix + 2 / weights.sum()) ** -RARITY
    coefficients, scores = ridge.coefficients * scale, ridge.held_out * scale
    bias = reading.bias if reading.bias.any() else log(mix)
    direction = Voter(coefficients, -ridge.centre @ coefficients)
    return replace(reading, direction=direction, scores=scores, bias=bias)


def _settle(reading: Reading, find_habits: bool) -> Reading:
    """With the scores fixed, fit the voter's calibration and the sources' errors in turn."""
    pool = reading.pool
    unlike = unlike_groups(pool.groups, reading.held_out, pool.n_groups)
    for step in range(STEPS):
        beliefs = reading.beliefs(reading.prior)
        confusion = reading.confusion.with_accuracy(beliefs)
        if find_habits and step % 2:
            confusion = confusion.with_habits(beliefs)
        reading = _calibrate(replace(reading, confusion=confusion), unlike)
    return reading


def _calibrate(reading: Reading, unlike: Ints) -> Reading:
    """One step of Fisher scoring for the sharpness and the bias, and of EM for the leanings."""
    pool, prior, posterior = reading.pool, reading.prior, reading.posterior
    surprise, n_labels = posterior - prior, prior.shape[1]

    slopes = reading.sharpness * row_sums(surprise * reading.scores)
    slope = slopes.sum() - np.log(reading.sharpness / START_SHARPNESS) / SHARPNESS_SPREAD**2
    step = np.clip(slope / (slopes @ slopes + SHARPNESS_SPREAD**-2), -0.5, 0.5)
    sharpness = float(reading.sharpness * np.exp(step))

    if not len(unlike):
        pull = surprise.sum(axis=0) + UNSEEN * (1 - n_labels * reading.mix)
        shift = np.clip(DAMPING * pull / ((surprise**2).sum(axis=0) + 0.5), -1, 1)
        bias = reading.bias + shift * (1 - 1 / n_labels)
        return replace(reading, sharpness=sharpness, bias=bias, leanings=0 * reading.leanings)

    # Leanings could absorb any bias, so the bias is tied to the whole pool's mix.
    shift = log(normalized(posterior.sum(axis=0) + UNSEEN) / reading.mix)
    found = sum_by(pool.groups, posterior, pool.n_groups)
    expected = sum_by(pool.groups, prior, pool.n_groups)
    alike = np.setdiff1d(np.arange(pool.n_groups), unlike)
    found[alike], expected[alike] = found[alike].sum(axis=0), expected[alike].sum(axis=0)
    leanings = reading.leanings + log((found + reading.mix) / (expected + reading.mix)) - shift
    return replace(reading, sharpness=sharpness, bias=reading.bias + shift, leanings=leanings)
