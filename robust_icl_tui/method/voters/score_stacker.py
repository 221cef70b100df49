"""Stacking the fitted voters, and finding the threshold, by their held-out scores.

The logits are the sum of weight * score, plus a bias for each label. This models a label given a
text's scores, so it holds for reviews that were picked by those scores, where a count of the
labels would not. Examples may have been picked by their labels, so they have a bias of their own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.special import softmax

from robust_icl_tui.method.arrays import Bools, Floats, row_sums

BIAS_DEVIATION = 0.7
SLIP = 0.002
"""The chance that any label is given by accident."""


@dataclass(frozen=True)
class HeldOutScores:
    """What V voters made of n labelled texts, having not been fitted to them."""

    scores: Floats
    """(V, n, K)"""
    likelihood: Floats
    """(n, K) The relative chance of what was said of a text, under each true label."""
    reviewed: Bools


@dataclass(frozen=True)
class Priors:
    """Normal priors. No weight is negative."""

    weights: Floats
    deviations: Floats
    bias: Floats
    """Of the examples."""
    shift: Floats
    """From the examples' bias to the notes'."""
    shift_deviation: float


@dataclass(frozen=True)
class ScoreStacker:
    weights: Floats
    example_bias: Floats
    bias: Floats
    covariance: Floats
    """Of the weights and then the notes' bias."""

    def logits(self, scores: Floats) -> Floats:
        return np.asarray(np.tensordot(self.weights, scores, 1) + self.bias)

    def chances(self, record: HeldOutScores) -> Floats:
        """For labelled texts, each under its own bias."""
        bias = np.where(record.reviewed[:, None], 0, self.example_bias - self.bias)
        return softmax(self.logits(record.scores) + bias, axis=1)

    def probabilities(self, scores: Floats) -> Floats:
        """For notes. Less sure where the weights and bias are (MacKay's approximation, 1992)."""
        logits, size = self.logits(scores), len(self.weights)
        rows, (second, first) = np.arange(len(logits)), np.argsort(logits, axis=1)[:, -2:].T
        gaps = (scores[:, rows, first] - scores[:, rows, second]).T
        of_weights, across = self.covariance[:size, :size], self.covariance[size:, :size]
        of_bias = self.covariance[size:, size:]
        variance = row_sums(gaps * (gaps @ of_weights + 2 * (across[first] - across[second])))
        variance += of_bias[first, first] + of_bias[second, second] - 2 * of_bias[first, second]
        return softmax(logits / np.sqrt(1 + np.pi / 8 * variance)[:, None], axis=1)


def fit_score_stacker(record: HeldOutScores, priors: Priors) -> ScoreStacker:
    size, _, n_labels = record.scores.shape
    scores, reviewed = record.scores.astype(np.float64), record.reviewed
    likelihood = record.likelihood / record.likelihood.max(axis=1, keepdims=True) + SLIP
    mean = np.concatenate([priors.weights, priors.bias, priors.shift])
    deviations = np.repeat([BIAS_DEVIATION, priors.shift_deviation], n_labels)
    deviations = np.concatenate([priors.deviations, deviations])

    def chances(values: Floats) -> Floats:
        weights, bias, shift = np.split(values, [size, size + n_labels])
        return softmax(np.tensordot(weights, scores, 1) + bias + reviewed[:, None] * shift, axis=1)

    def loss(standard: Floats) -> tuple[float, Floats]:
        found = chances(mean + deviations * standard)
        fits = row_sums(found * likelihood)
        errors = found - found * likelihood / fits[:, None]
        slopes = [np.tensordot(scores, errors, 2), errors.sum(axis=0), reviewed @ errors]
        value = standard @ standard / 2 - np.log(fits).sum()
        return float(value), standard + deviations * np.concatenate(slopes)

    lowest = np.where(np.arange(len(mean)) < size, -mean / deviations, -np.inf)
    found = optimize.minimize(
        loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B", bounds=optimize.Bounds(lowest)
    )
    mode = mean + deviations * found.x
    weights, bias, shift = np.split(mode, [size, size + n_labels])
    precision = _information(record, chances(mode)) + np.diag(deviations**-2.0)
    to_notes = np.eye(size + n_labels, len(mode))
    to_notes[size:, size + n_labels :] = np.eye(n_labels)
    return ScoreStacker(
        weights, bias, bias + shift, to_notes @ np.linalg.solve(precision, to_notes.T)
    )


def _information(record: HeldOutScores, chances: Floats) -> Floats:
    """Fisher's, of the weights, the bias and the shift."""
    told = np.ptp(record.likelihood, axis=1) / record.likelihood.max(axis=1)
    centred = record.scores - row_sums(record.scores * chances)[..., None]
    weighted = chances * told[:, None] ** 2
    of_weights = np.tensordot(centred * weighted, centred, ((1, 2), (1, 2)))
    groups = (np.ones(len(chances), bool), record.reviewed)
    with_bias, with_shift = ((centred * weighted)[:, rows].sum(axis=1) for rows in groups)
    of_bias, of_shift = (
        np.diag(weighted[rows].sum(axis=0)) - weighted[rows].T @ chances[rows] for rows in groups
    )
    return np.block(
        [
            [of_weights, with_bias, with_shift],
            [with_bias.T, of_bias, of_shift],
            [with_shift.T, of_shift, of_shift],
        ]
    )
