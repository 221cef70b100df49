"""A voter on the words of a whole text: kernel ridge regression on their TF-IDF."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.voters.corpus import Corpus, Table
from robust_icl_tui.method.voters.svm import symmetric_inverse

PENALTY = 0.7
SKETCH_WIDTH = 384
_MOST_TEXTS = 1500
"""The cost is cubic. Beyond this, the weightiest and latest are fitted."""


@dataclass(frozen=True)
class WordVoter:
    """Scores are departures from the mean target, as `Ridge`'s are."""

    coefficients: Floats
    offset: Floats
    held_out: Floats

    def scores(self, words: Table) -> Floats:
        return np.asarray(words @ self.coefficients - self.offset)


def fit_words(words: Table, targets: Floats, weights: Floats) -> WordVoter:
    rows = np.argsort(weights.round(2), kind="stable")[-_MOST_TEXTS:]
    own, share = words[rows], weights[rows] / weights[rows].sum()
    wanted, centre = targets[rows] - share @ targets[rows], share @ own
    kernel, along = (own @ own.T).toarray(), own @ centre
    kernel = kernel - along - along[:, None] + centre @ centre
    # A large constant is an intercept, which is then fitted anew without each row.
    penalized = kernel + 100 + np.diag(PENALTY / weights[rows])
    inverse = symmetric_inverse(linalg.cholesky(penalized, lower=True, check_finite=False))
    duals = inverse @ wanted
    coefficients = (own.T @ duals).astype(np.float32)
    offset = centre @ coefficients
    held_out = words @ coefficients - offset
    held_out[rows] = wanted - duals / inverse.diagonal()[:, None]
    # Without a row the mean target moves away from it, which would count against its label.
    held_out[rows] += wanted * (share / np.maximum(1 - share, 1e-4))[:, None]
    return WordVoter(coefficients, offset, held_out)


def sketch(corpus: Corpus, texts: Ints) -> Floats:
    """The texts' words, hashed into a few dense columns that keep their inner products."""
    width, rng = corpus.text_words.shape[1], np.random.default_rng(0)
    signs = rng.choice(np.array([-1, 1], np.float32), width)
    cells = (signs, (np.arange(width), rng.integers(SKETCH_WIDTH, size=width)))
    hashing = sparse.csr_array(cells, (width, SKETCH_WIDTH))
    return np.asarray((corpus.text_words[texts] @ hashing).toarray())
