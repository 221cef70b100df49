import numpy as np
import pytest

from robust_icl_tui.method.voters import ridge


@pytest.mark.parametrize("width", [6, 100])
def test_held_out_scores_match_a_fit_without_the_row(monkeypatch, width):
    monkeypatch.setattr(ridge, "BLOCK", 16)
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(40, width)).astype(np.float32)
    targets, weights = rng.random((40, 3)), rng.uniform(0.1, 1, 40)
    held_out = ridge.fit_ridge(embeddings, targets, weights).held_out
    for row in (0, 17, 39):
        rest = np.arange(40) != row
        without = ridge.fit_ridge(embeddings[rest], targets[rest], weights[rest])
        # The penalty follows the rows' variance, so it differs a little.
        np.testing.assert_allclose(held_out[row], without.scores(embeddings[row]), atol=0.01)


def test_scores_do_not_depend_on_how_tightly_the_embedder_packs_texts():
    rng = np.random.default_rng(1)
    embeddings = rng.normal(size=(30, 5)).astype(np.float32)
    targets, weights = rng.random((30, 2)), np.ones(30)
    np.testing.assert_allclose(
        ridge.fit_ridge(embeddings, targets, weights).held_out,
        ridge.fit_ridge(0.1 * embeddings + 1, targets, weights).held_out,
        atol=1e-4,
    )
