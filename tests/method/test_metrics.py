import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from robust_icl_tui.method.audit import metrics


@pytest.mark.parametrize(("hits", "trials"), [(0, 7), (7, 7), (1, 1), (168, 200)])
def test_proportions_match_scipy(hits, trials):
    exact = stats.binomtest(hits, trials).proportion_ci(method="exact")
    assert metrics.proportion(hits, trials) == pytest.approx((hits / trials, *exact))


def test_the_confusion_table_has_a_last_row_for_cannot_tell():
    truth, said = np.random.default_rng(0).integers(3, size=(2, 150))
    truth[:6] = -1
    counts = metrics.confusion(truth, said, 4)
    assert (counts[:3, :3] == reference.confusion_matrix(truth, said, labels=[0, 1, 2])).all()
    assert counts[-1].sum() == 6 and metrics.labels_present(counts).tolist() == [0, 1, 2]
