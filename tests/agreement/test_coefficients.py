import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

from robust_icl_tui.method.agreement import (
    coefficients,
    intraclass,
    krippendorff_alpha,
    useful_size,
)


def of_table(table, together=1):
    table = np.array(table)
    first, second = np.divmod(np.repeat(np.arange(table.size), table.ravel()), len(table))
    units = np.arange(len(first)) // together
    return coefficients(first, second, len(table), np.ones(len(first)), units)


@pytest.mark.parametrize("labels", [2, 3, 7])
def test_kappa_and_specific_agreement_are_scikit_learns(labels):
    rng = np.random.default_rng(labels)
    first = rng.integers(labels, size=90)
    second = np.where(rng.random(90) < 0.7, first, rng.integers(labels, size=90))
    for weights in (np.ones(90), rng.choice([1.0, 6.0], 90)):
        found = coefficients(first, second, labels, weights, np.arange(90))
        expected = cohen_kappa_score(first, second, sample_weight=weights)
        assert found.kappa.value == pytest.approx(expected)
        f1 = f1_score(first, second, average=None, sample_weight=weights)
        assert list(found.specific.values()) == pytest.approx(f1)


def test_gwets_two_abstractors():
    """From the Handbook of Inter-Rater Reliability (2014), as his irrCAC package reports it."""
    found = of_table([[13, 0, 0], [0, 20, 7], [0, 4, 56]])
    values = found.observed.value, found.kappa.value, found.ac1.value
    assert values == pytest.approx((0.89, 0.7964094, 0.8493305))
    # His intervals are symmetric, and ours lean away from 1.
    assert (*found.kappa[1:], *found.ac1[1:]) == pytest.approx(
        (0.68, 0.913, 0.764, 0.935), abs=0.04
    )


def test_krippendorffs_four_observers():
    """From Computing Krippendorff's Alpha-Reliability (2011): the values given to each unit."""
    units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3".split()  # noqa: SIM905
    counts = np.array([[unit.count(value) for value in "12345"] for unit in units])
    assert krippendorff_alpha(counts, np.full(12, 5.0)) == pytest.approx(0.743, abs=5e-4)


def test_shrout_and_fleisss_four_judges():
    """From Intraclass Correlations: Uses in Assessing Rater Reliability (1979): ICC(2,1) is .29."""
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = intraclass(np.array(ratings, float), np.ones(6), np.arange(6))
    assert found.value == pytest.approx(0.29, abs=5e-4)


def test_the_intraclass_interval_allows_for_rare_gross_disagreements():
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        first, other = rng.lognormal(0, 0.5, (2, 50))
        values = np.c_[first, np.where(rng.random(50) < 0.03, other, first)]
        _, low, high = intraclass(values, np.ones(50), np.arange(50))
        held.append(low <= 0.97 <= high)
    assert np.mean(held) >= 0.93
    assert intraclass(np.full((9, 2), 4.0), np.ones(9), np.arange(9)) is None


def test_perfect_agreement_has_an_interval_and_one_label_has_no_kappa():
    assert 0.6 < of_table([[10, 0], [0, 10]]).kappa.low < 0.9
    found = of_table([[30, 0], [0, 0]])
    assert found.kappa is None and found.ac1.value == 1 and found.observed.low < 0.95


def test_notes_that_were_drawn_together_widen_the_interval():
    apart, together = (of_table([[60, 10], [10, 60]], size).kappa for size in (1, 10))
    assert together.high - together.low > 2 * (apart.high - apart.low)


def test_the_useful_size_is_the_textbooks_and_enriching_lowers_it():
    """For two even labels the variance of kappa is (1 - kappa²) / n."""
    assert useful_size(np.array([500, 500])) == np.ceil(0.36 * (1.96 / 0.15) ** 2)
    rare = np.array([50, 950])
    assert useful_size(rare, enriched=0) < 0.7 * useful_size(rare)
