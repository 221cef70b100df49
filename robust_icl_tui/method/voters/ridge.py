"""A voter on one row of features a text: weighted ridge regression, with Platt scaling.

Ridge has its leave-one-out predictions in closed form, so holding out costs no further fit.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax

from robust_icl_tui.method.arrays import TINY, Floats, log, normalized, row_sums
from robust_icl_tui.method.voters.svm import symmetric_inverse

PENALTY = 3.0
"""In units of the features' total variance, so that it suits any kind of feature."""
WORD_PENALTY = 0.7
"""For TF-IDF, whose rows have unit length."""
MOST_ROWS_OF_WORDS = 1500
"""The cost is cubic. Beyond this, the weightiest and latest are fitted."""
BLOCK = 1024
"""Rows at a time, so that nothing as large as the features is ever made."""
RARE_LABEL_POWER = 0.5
"""Ridge shrinks a rare label's scores most. They are divided by its share to this power."""
INITIAL_SCALE = 3.0

_Solution = tuple[Floats, Floats, Floats]
"""The coefficients, and each row's fitted scores and leverage."""


@dataclass(frozen=True)
class Ridge:
    """Scores are departures from the mean target: how common a label is, is settled elsewhere."""

    centre: Floats
    coefficients: Floats
    held_out: Floats
    """Each row's scores, had that row been left out."""

    @classmethod
    def zero(cls, n_rows: int = 0, width: int = 0, n_labels: int = 0) -> Self:
        shapes = (width,), (width, n_labels), (n_rows, n_labels)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    def scores(self, features: Floats | sparse.csr_array) -> Floats:
        return np.asarray(features @ self.coefficients - self.centre @ self.coefficients)


@dataclass(frozen=True)
class RidgeVoter:
    """The logits are `scale` * scores + `bias`. A refit keeps both, as EM needs."""

    ridge: Ridge = field(default_factory=Ridge.zero)
    scale: float = INITIAL_SCALE
    bias: Floats = field(default_factory=lambda: np.zeros(1, np.float32))

    def fit(self, inputs: Floats, targets: Floats, weights: Floats) -> Self:
        ridge = fit_ridge(inputs, targets, weights)
        mix = normalized(np.maximum(weights @ targets, 0) + 0.5)
        boost = (mix + 2 / weights.sum()) ** -RARE_LABEL_POWER
        ridge = Ridge(ridge.centre, ridge.coefficients * boost, ridge.held_out * boost)
        return replace(self, ridge=ridge, bias=self.bias if self.bias.any() else log(mix))

    def probabilities(self, inputs: Floats) -> Floats:
        return softmax(self.scale * self.ridge.scores(inputs) + self.bias, axis=1)

    @cached_property
    def held_out(self) -> Floats:
        return softmax(self.scale * self.ridge.held_out + self.bias, axis=1)

    @cached_property
    def mix(self) -> Floats:
        """The label mix that it finds in its training texts."""
        return normalized(self.held_out.sum(axis=0) + 1e-3)

    def shifted(self, mix: Floats) -> Self:
        """The voter for texts that have this label mix."""
        return replace(self, bias=self.bias + log(mix / self.mix))

    def rescaled(self, factor: float, mix: Floats) -> Self:
        """More or less confident, with the bias moved to keep this label mix."""
        return replace(self, scale=factor * self.scale).shifted(mix).shifted(mix)


def fit_words(words: sparse.csr_array, targets: Floats, weights: Floats) -> Ridge:
    rows = np.argsort(weights.round(2), kind="stable")[-MOST_ROWS_OF_WORDS:]
    ridge = fit_ridge(words[rows], targets[rows], weights[rows], WORD_PENALTY)
    held_out = ridge.scores(words)
    held_out[rows] = ridge.held_out
    return replace(ridge, held_out=held_out)


def fit_ridge(
    features: Floats | sparse.csr_array,
    targets: Floats,
    weights: Floats,
    penalty: float | None = None,
) -> Ridge:
    weights = np.maximum(weights, 1e-6).astype(np.float32)
    share = weights / weights.sum()
    centre, wanted = share @ features, (targets - share @ targets).astype(np.float32)
    solve = _dual if sparse.issparse(features) or len(weights) < len(centre) else _primal
    coefficients, fitted, leverage = solve(features, centre, wanted, weights, penalty)
    leverage = (leverage + share)[:, None]
    held_out = (fitted - leverage * wanted) / np.maximum(1 - leverage, 1e-4)
    # Without a row the mean target moves away from it, which would count against its label.
    held_out += wanted * (share / np.maximum(1 - share, 1e-4))[:, None]
    return Ridge(centre, coefficients, held_out)


def _primal(
    features: Any, centre: Floats, wanted: Floats, weights: Floats, penalty: float | None
) -> _Solution:
    blocks = [slice(start, start + BLOCK) for start in range(0, len(weights), BLOCK)]
    gram, moments = np.zeros((len(centre),) * 2), np.zeros((len(centre), wanted.shape[1]))
    for block in blocks:
        roots = np.sqrt(weights[block, None])
        scaled = (features[block] - centre) * roots
        gram += scaled.T @ scaled
        moments += scaled.T @ (wanted[block] * roots)
    inverse = _penalized_inverse(gram, centre, weights, penalty)
    coefficients, inverse = (inverse @ moments).astype(np.float32), inverse.astype(np.float32)

    fitted, leverage = np.empty_like(wanted), np.empty_like(weights)
    for block in blocks:
        centred = features[block] - centre
        fitted[block] = centred @ coefficients
        leverage[block] = weights[block] * np.einsum("ij,ij->i", centred @ inverse, centred)
    return coefficients, fitted, leverage


def _dual(
    features: Any, centre: Floats, wanted: Floats, weights: Floats, penalty: float | None
) -> _Solution:
    """The same from the rows' inner products, which is cheaper with fewer rows than features."""
    if isinstance(features, sparse.csr_array):  # centring them would fill them
        along = features @ centre
        kernel = (features @ features.T).toarray() - along - along[:, None] + centre @ centre
    else:
        features = features - centre
        kernel = features @ features.T
    roots = np.sqrt(weights[:, None])
    gram = (kernel * roots * roots.T).astype(np.float64)
    inverse = _penalized_inverse(gram, centre, weights, penalty)
    duals = (roots * (inverse @ (wanted * roots))).astype(np.float32)
    return features.T @ duals, kernel @ duals, row_sums(gram * inverse).astype(np.float32)


def _penalized_inverse(
    gram: Floats, centre: Floats, weights: Floats, penalty: float | None
) -> Floats:
    if penalty is None:
        rounding = 1e-6 * float(centre @ centre) + TINY  # all the variance of rows that are alike
        penalty = PENALTY * max(np.trace(gram) / weights.sum(), rounding)
    penalized = gram + penalty * np.eye(len(gram))
    return symmetric_inverse(linalg.cholesky(penalized, lower=True, check_finite=False))
