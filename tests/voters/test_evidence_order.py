import numpy as np
import pytest

from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.sentences import conclusions_first

SHORT = "No effusion."
REPORT = "Evaluate for effusion. Two views. Heart is normal. Fluid at the base. Small effusion."


@pytest.mark.parametrize(
    ("margins", "shown"),
    [
        ([1, -1, -1, 0.2, 0.7], [4, 3, 0]),
        ([1, -1, -1, -0.8, 0.7], [4, 0, 3]),
        ([1, -1, -1, -0.4, -0.3], [0, 4, 3]),
        ([-0.6, -1, -1, -0.8, -0.7], [0, 4, 3]),
    ],
    ids=["two conclusions", "one", "far behind", "a nearest miss"],
)
def test_an_opening_gives_way_only_to_a_plausible_conclusion(margins, shown):
    corpus, texts, margins = Corpus([SHORT, REPORT]), np.arange(2), np.array([1.0, *margins])
    best = conclusions_first(corpus, texts, margins, corpus.best_places(texts, margins, 3))
    assert best.tolist() == [[0, -1, -1], [place + 1 for place in shown]]
