"""EM from one start: the items' true labels, the sources' confusion matrices, and a classifier.

Each iteration fits the classifier to the given labels, weighted by source, and then asks how well
each source agrees with its leave-one-out probabilities. Unlike in Raykar et al., no target depends
on the classifier, so no label can vouch for itself through its neighbours.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from robust_icl_tui.method.arrays import (
    TINY,
    Floats,
    Ints,
    log,
    normalized,
    one_hot,
    row_sums,
    sum_by,
    weighted_sums,
)
from robust_icl_tui.method.trust.confusion import ConfusionMatrices
from robust_icl_tui.method.trust.label_mix import shifted_groups
from robust_icl_tui.method.trust.observations import Items, Observations
from robust_icl_tui.method.voters.labelled import believed
from robust_icl_tui.method.voters.ridge import INITIAL_SCALE, Ridge, RidgeVoter

INNER_STEPS = 5
WEIGHT_POWER = 1.25
"""Above 1, because a noisy source's targets are also less like each other than a clean one's."""
LABEL_PSEUDOCOUNT = 0.2
"""Every label counts as seen this often, so that one with no examples stays possible."""
DAMPING = 0.8
LOG_SCALE_DEVIATION = 1.0
"""Of the prior on the classifier's scale."""


@dataclass(frozen=True)
class EMFit:
    items: Items
    confusion: ConfusionMatrices
    classifier: RidgeVoter
    group_bias: Floats
    """(groups, K) Added to the logits of a group that has its own label mix."""

    @cached_property
    def prior(self) -> Floats:
        """(items, K) What each item's features say, held out, under the mix of its group."""
        if not self.group_bias.any():
            return self.classifier.held_out
        return normalized(self.classifier.held_out * np.exp(self.group_bias)[self.items.groups])

    @cached_property
    def source_likelihood(self) -> Floats:
        """(items, K) The relative chance of each item's given labels, under each true label."""
        items, likelihood = self.items, self.confusion.likelihood()
        rows, shared = items.example_rows, items.shared
        table = np.ones_like(self.classifier.ridge.held_out)
        table[rows] = likelihood
        distinct, copies = np.unique(rows[shared], return_inverse=True)
        logs = log(likelihood[shared]) / items.repeats[shared, None]
        table[distinct] = softmax(sum_by(copies, logs, len(distinct)), axis=1) + TINY
        return table

    @cached_property
    def likelihood(self) -> Floats:
        """(items, K) The same, overruled where the user gave the true label."""
        known, table = self.items.known, self.source_likelihood.copy()
        table[known >= 0] = one_hot(known[known >= 0], table.shape[1])
        return table

    @cached_property
    def responsibilities(self) -> Floats:
        """(items, K) The E-step: the posterior of each item's true label."""
        return normalized((self.prior + TINY) * self.likelihood)

    @cached_property
    def feature_gain(self) -> float:
        """How much better the features predict the labels than the mix does, in nats."""
        likelihood, classifier = self.likelihood, self.classifier
        usual = weighted_sums(likelihood, classifier.mix)
        gains = log(row_sums(classifier.held_out * likelihood) / usual)
        return float(gains.sum())

    @cached_property
    def gain(self) -> float:
        """The features' gain, and what sources that labelled the same texts add by agreeing."""
        shared = self.items.shared
        if not len(shared):
            return self.feature_gain
        likelihood = self.confusion.likelihood()[shared]
        together = row_sums(self.without_own_label(self.prior)[shared] * likelihood)
        alone = row_sums(self.prior[self.items.example_rows[shared]] * likelihood)
        return self.feature_gain + max(float(log(together / alone).sum()), 0)

    def without_own_label(self, prior: Floats) -> Floats:
        """(n, K) Each example's true label, by `prior` and the labels of its other copies."""
        rows, shared = self.items.example_rows, self.items.shared
        beliefs = prior[rows]
        if len(shared):
            beliefs[shared] = normalized(beliefs[shared] * self._other_copies)
        return beliefs

    @cached_property
    def _other_copies(self) -> Floats:
        shared = self.items.shared
        all_copies = self.source_likelihood[self.items.example_rows[shared]]
        return all_copies / self.confusion.likelihood()[shared]


def initialize(observed: Observations, items: Items, reliability: Floats) -> EMFit:
    """The first iteration, believing each source as far as its `reliability`, from 0 to 1.

    With two labels, -1 believes the opposite of what the source says.
    """
    n_labels = observed.n_labels
    accuracy = np.clip(1 / n_labels + reliability * (0.9 - 1 / n_labels), 0.01, 0.99)
    n_items, width = items.features.shape
    uniform = EMFit(
        items,
        ConfusionMatrices.one_coin(observed, accuracy),
        RidgeVoter(Ridge.zero(n_items, width, n_labels)),
        group_bias=np.zeros((items.n_groups, n_labels), np.float32),
    )
    return _fit_sources(_fit_classifier(uniform), free_rows=False)


def iterate(fit: EMFit) -> EMFit:
    return _fit_sources(_fit_classifier(fit), free_rows=True)


def self_train(fit: EMFit) -> EMFit:
    """A better classifier, trained once more without the labels that it disbelieves.

    A label can then reach its own held-out score through its neighbours. So the result never
    judges a source, and it is made just as confident as the fit that it came from.
    """
    before = fit.classifier
    after = before.fit(fit.items.features, *believed(fit.prior, fit.likelihood))
    for _ in range(3):
        factor = np.clip(_information(before) / _information(after), 0.5, 2) ** 0.75
        after = after.rescaled(float(factor), before.mix)
    return replace(fit, classifier=after)


def _information(classifier: RidgeVoter) -> float:
    """The mean Kullback-Leibler divergence of its probabilities from the label mix."""
    held_out = classifier.held_out
    return float(row_sums(held_out * log(held_out / classifier.mix)).mean()) + 1e-4


def _fit_classifier(fit: EMFit) -> EMFit:
    """Train on the labels alone, each weighted by how much its source tells of the truth."""
    items, mix = fit.items, fit.classifier.mix
    told = normalized(fit.likelihood * mix)
    explained = 1 - (1 - row_sums(told**2)) / max(1 - float(mix @ mix), TINY)
    groups = np.where(items.known >= 0, items.n_groups - 1, items.groups)
    reliability = np.bincount(groups, explained) / np.maximum(np.bincount(groups), 1)
    weights = np.clip(reliability[groups], 1e-3, 1).astype(np.float32)
    # Dividing undoes the noise's pull towards the mix, so every source aims at the same truth.
    targets = mix + (told - mix) / weights[:, None]
    classifier = fit.classifier.fit(items.features, targets, weights**WEIGHT_POWER)
    return replace(fit, classifier=classifier)


def _fit_sources(fit: EMFit, *, free_rows: bool) -> EMFit:
    """With the ridge fixed, fit the confusion matrices and the classifier's calibration in turn."""
    items = fit.items
    shifted = shifted_groups(items.groups, fit.classifier.held_out, items.n_groups)
    for step in range(INNER_STEPS):
        beliefs = fit.without_own_label(fit.prior)
        confusion = fit.confusion.with_accuracy(beliefs)
        if free_rows and step % 2:
            confusion = confusion.with_free_rows(beliefs)
        fit = _calibrate(replace(fit, confusion=confusion), shifted)
    return fit


def _calibrate(fit: EMFit, shifted: Ints) -> EMFit:
    """One step of Fisher scoring for the scale and the bias, and of EM for the groups' biases."""
    items, classifier, mix = fit.items, fit.classifier, fit.classifier.mix
    residuals, n_labels = fit.responsibilities - fit.prior, len(mix)

    slopes = classifier.scale * row_sums(residuals * classifier.ridge.held_out)
    slope = slopes.sum() - np.log(classifier.scale / INITIAL_SCALE) / LOG_SCALE_DEVIATION**2
    step = np.clip(slope / (slopes @ slopes + LOG_SCALE_DEVIATION**-2), -0.5, 0.5)
    scale = float(classifier.scale * np.exp(step))

    if not len(shifted):
        gradient = residuals.sum(axis=0) + LABEL_PSEUDOCOUNT * (1 - n_labels * mix)
        shift = np.clip(DAMPING * gradient / ((residuals**2).sum(axis=0) + 0.5), -1, 1)
        shift, group_bias = shift * (1 - 1 / n_labels), 0 * fit.group_bias
    else:
        # The groups' biases could absorb any common one, so that is tied to the mix of all items.
        shift = log(normalized(fit.responsibilities.sum(axis=0) + LABEL_PSEUDOCOUNT) / mix)
        found = sum_by(items.groups, fit.responsibilities, items.n_groups)
        expected = sum_by(items.groups, fit.prior, items.n_groups)
        alike = np.setdiff1d(np.arange(items.n_groups), shifted)
        found[alike], expected[alike] = found[alike].sum(axis=0), expected[alike].sum(axis=0)
        group_bias = fit.group_bias + log((found + mix) / (expected + mix)) - shift
    classifier = replace(classifier, scale=scale, bias=classifier.bias + shift)
    return replace(fit, classifier=classifier, group_bias=group_bias)
