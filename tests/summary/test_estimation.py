from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from robust_icl_tui.bench.product import estimates_simulated as simulated
from robust_icl_tui.method.audit import estimation
from robust_icl_tui.method.audit.estimation import NONE, Survey, Values


def survey(true, said, sampled, labels=2, **changes):
    """The first units are the sample, and all are frozen."""
    drawn, everything = np.arange(len(true)) < sampled, np.ones(len(true), bool)
    whole = Survey(
        labels, np.array(said), 0.9 * everything, drawn, np.array(true), everything, drawn
    )
    return replace(whole, **changes)


def labelled(notes, shares, right=0.8, seed=0):
    rng = np.random.default_rng(seed)
    true = rng.choice(len(shares), notes, p=shares)
    return true, np.where(rng.random(notes) < right, true, rng.integers(len(shares), size=notes))


def numbers(true, said, sampled, **changes):
    values = Values(said, true, true == said)
    return survey(1 * np.isnan(true), 1 * np.isnan(said), sampled, values=values, **changes)


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("setting", simulated.SETTINGS, ids=lambda one: one.name)
def test_intervals_hold_for_simulated_users(setting):
    users = 150 if setting.skew is None else 40
    for row in simulated.measure(setting, users, seed=7):
        assert row.users == users
        assert row.holds >= stats.binom.ppf(0.005, users, 0.95) / users
        assert not row.width > 1.3


def test_shares_are_corrected_and_add_up():
    true, said = labelled(3000, (0.8, 0.17, 0.03), right=0.7)
    *found, unanswered = estimation.shares(survey(true, said, 400, labels=3))
    assert sum(one.value for one in found) == pytest.approx(1)
    assert unanswered.value == 0
    assert all(map(holds, found, np.bincount(true) / 3000))
    assert not holds(found[2], (said == 2).mean())


@pytest.mark.parametrize("hits", [0, 1, 5, 40])
def test_a_constant_prediction_gives_about_the_exact_interval(hits):
    true = np.arange(100_000) < hits
    found = estimation.shares(survey(1 * true, np.zeros(100_000, int), 100))[1]
    exact = stats.binomtest(hits, 100).proportion_ci(method="exact")
    assert found.value == pytest.approx(hits / 100)
    assert found[1:] == pytest.approx(exact, abs=0.008)


def test_everything_is_exact_once_all_is_read():
    true, said = labelled(50, (0.5, 0.5))
    read = survey(true, said, 20, read=np.ones(50, bool))
    assert estimation.shares(read)[1] == pytest.approx([true.mean()] * 3)
    assert estimation.accuracy(read) == (1, 1, 1)
    values = np.array([1.0, 2, 4, 9, np.nan])
    read = numbers(values, values + 1, 0, read=np.ones(5, bool))
    assert estimation.mean(read) == (4, 4, 4)
    assert [one.value for one in estimation.quartiles(read)] == [1.75, 3, 5.25]


def test_a_flawless_sample_claims_no_certainty():
    true = np.arange(1000) % 2
    flawless = survey(true, true, 100)
    assert estimation.shares(flawless)[1][1:] == pytest.approx((0.475, 0.525), abs=0.003)
    assert 0.96 < estimation.accuracy(flawless).low < 0.98


def test_units_that_no_sample_stands_for_could_be_anything():
    true = np.arange(1000) % 2
    found = estimation.shares(survey(true, true, 100, frozen=np.arange(1000) < 100))[1]
    assert found == pytest.approx((0.5, 0.05, 0.95), abs=1e-5)


def test_errors_that_were_picked_out_do_not_stand_for_others():
    true, said = labelled(2000, (0.7, 0.3))
    before = survey(true, said, 200)
    after = replace(before, read=before.read | ((true == 1) & (said == 0)))
    assert estimation.shares(after)[1] == pytest.approx(estimation.shares(before)[1], abs=0.01)
    assert holds(estimation.accuracy(after), (after.label == true).mean())
    assert estimation.accuracy(after).value > estimation.accuracy(before).value + 0.02


def test_cannot_tell_is_an_answer_of_its_own_and_never_right():
    true = np.where(np.arange(1000) % 10, 0, NONE)
    unsure = survey(true, np.zeros(1000, int), 200)
    assert [one.value for one in estimation.shares(unsure)] == pytest.approx([0.9, 0, 0.1])
    assert estimation.accuracy(unsure).value == pytest.approx(0.9)


def test_shares_are_of_the_units_to_which_the_task_applies():
    true, said = labelled(4000, (0.1, 0.3, 0.6))
    conditional = survey(true, said, 600)
    assert holds(estimation.shares(conditional)[0], (true == 0).sum() / (true < 2).sum())
    assert estimation.size(conditional) == pytest.approx((true < 2).sum(), rel=0.08)
    assert estimation.shares(survey([2] * 9, [2] * 9, 3)) == [None] * 3


def test_a_split_by_another_task_allows_for_its_errors():
    group, said_group = labelled(5000, (0.8, 0.2), right=0.6)
    outcome = survey(group, group, 800)
    found = estimation.shares(outcome.given(survey(group, said_group, 800), 1))[1]
    assert found.value == 1  # by the suggested groups it would be a half


def test_label_accuracy_is_that_of_the_final_table():
    true, said = labelled(20_000, (0.7, 0.3))
    table = survey(true, said, 4000)
    found = estimation.label_accuracy(table)[1]
    (npv, ppv), (specificity, sensitivity), (_, f1), _ = reference.precision_recall_fscore_support(
        true, table.label
    )
    assert found.units == (table.label == 1).sum()
    ours = (found.sensitivity, found.specificity, found.ppv, found.npv, found.f1)
    for estimate, truth in zip(ours, (sensitivity, specificity, ppv, npv, f1), strict=True):
        assert estimate.value == pytest.approx(truth, abs=0.02)
        assert 0 < estimate.high - estimate.low < 0.06


def test_a_wrong_mention_that_was_not_sampled_does_not_move_the_mean():
    ages = np.random.default_rng(0).integers(20, 80, 1000).astype(float)
    said = np.where(np.arange(1000) >= 995, 2019, ages)
    found = estimation.mean(numbers(ages, said, 100))
    assert found.value == pytest.approx(ages.mean(), abs=0.3)
    assert holds(found, ages.mean())


def test_a_mean_closes_in_as_the_last_notes_are_read():
    true = np.random.default_rng(0).normal(-5, 20, 500)
    found = estimation.mean(numbers(true, true[::-1], 30, read=np.arange(500) < 498))
    assert holds(found, true.mean()) and found.high - found.low < 1
    same = np.full(50, 7.0)
    assert estimation.mean(numbers(same, same, 20)) == pytest.approx((7, 7, 7))


def test_too_few_values_give_no_estimate():
    values = np.arange(100.0)
    few = numbers(values, values, estimation.FEWEST_VALUES - 1)
    assert estimation.mean(few) is estimation.quartiles(few) is None


def test_margins_foretell_the_width():
    true, said = labelled(3000, (0.7, 0.3))
    confusion = reference.confusion_matrix(true, said)
    small, large, whole = estimation.margins(confusion, 3000, 0, [100, 400, 3000])[:, 1]
    _, low, high = estimation.shares(survey(true, said, 400))[1]
    assert large == pytest.approx((high - low) / 2, rel=0.15)
    assert small > 1.9 * large
    assert whole == 0
    unknown = estimation.margins(np.ones((2, 2)), 10**6, 0, [384])
    assert unknown == pytest.approx(0.05, abs=0.002)
