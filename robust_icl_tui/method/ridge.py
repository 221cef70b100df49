"""Weighted ridge regression, with each row's leave-one-out prediction in closed form."""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.evidence import Floats

PENALTY = 3.0
"""In units of the embeddings' total variance, so that it suits any embedder."""
BLOCK = 1024
"""Rows at a time, so that nothing as large as the embeddings is ever made."""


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
    share = weights / weights.sum()
    centre, wanted = share @ embeddings, (targets - share @ targets).astype(np.float32)
    blocks = [slice(start, start + BLOCK) for start in range(0, len(weights), BLOCK)]

    gram, moments = np.zeros((len(centre),) * 2), np.zeros((len(centre), targets.shape[1]))
    for block in blocks:
        roots = np.sqrt(weights[block, None])
        scaled = (embeddings[block] - centre) * roots
        gram += scaled.T @ scaled
        moments += scaled.T @ (wanted[block] * roots)
    gram[np.diag_indices_from(gram)] += PENALTY * max(np.trace(gram) / weights.sum(), 1e-3)
    inverse = np.linalg.inv(gram)
    coefficients, inverse = (inverse @ moments).astype(np.float32), inverse.astype(np.float32)

    fitted, leverage = np.empty_like(wanted), share.copy()
    for block in blocks:
        centred = embeddings[block] - centre
        fitted[block] = centred @ coefficients
        leverage[block] += weights[block] * np.einsum("ij,ij->i", centred @ inverse, centred)
    held_out = (fitted - leverage[:, None] * wanted) / np.maximum(1 - leverage, 1e-4)[:, None]
    # Without a row the mean target moves away from it, which would count against its label.
    held_out += wanted * (share / np.maximum(1 - share, 1e-4))[:, None]
    return Ridge(centre, coefficients, held_out)
