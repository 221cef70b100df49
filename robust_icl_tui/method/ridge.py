"""Weighted ridge regression, with each row's leave-one-out prediction in closed form."""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.evidence import Floats
from robust_icl_tui.method.rowwise import TINY

PENALTY = 1.0
"""In units of the embeddings' total variance, so that it suits any embedder."""


@dataclass(frozen=True)
class Ridge:
    """Scores are departures from the mean target: how common a label is, is settled elsewhere."""

    centre: Floats
    coefficients: Floats
    held_out: Floats
    """Each row's scores, had that row been left out."""

    def scores(self, embeddings: Floats) -> Floats:
        return embeddings @ self.coefficients - self.centre @ self.coefficients


def fit_ridge(embeddings: Floats, targets: Floats, weights: Floats) -> Ridge:
    weights = np.maximum(weights, 1e-6).astype(np.float32)
    total = weights.sum()
    centre, mean_target = weights @ embeddings / total, weights @ targets / total
    centred, wanted = embeddings - centre, (targets - mean_target).astype(np.float32)

    scaled = centred * np.sqrt(weights)[:, None]
    gram = (scaled.T @ scaled).astype(np.float64)
    gram[np.diag_indices_from(gram)] += PENALTY * max(np.trace(gram) / total, 1e-3)
    solved = centred @ np.linalg.inv(gram).astype(np.float32)
    coefficients = solved.T @ (wanted * weights[:, None])

    share = weights / total
    leverage = (share + weights * np.einsum("ij,ij->i", solved, centred))[:, None]
    held_out = (centred @ coefficients - leverage * wanted) / np.maximum(1 - leverage, 1e-4)
    # Without a row the mean target moves away from it, which would count against its label.
    held_out += wanted * (share / np.maximum(1 - share, 1e-4 + TINY))[:, None]
    return Ridge(centre, coefficients, held_out)
