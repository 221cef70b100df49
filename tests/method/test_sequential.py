from itertools import combinations

import numpy as np
import pytest

from robust_icl_tui.method.audit.goal import RISK, Goal, risk_of
from robust_icl_tui.method.audit.sequential import Design, Readings, SequentialTest, least_draws
from robust_icl_tui.method.audit.stopping import LEAST_REVIEWS, Position, advise


def judged(population, missed, drawn=None, unknown=None, risk=0.035, ratio=0.1):
    missed = np.array(missed, bool)
    drawn = np.ones(len(missed), bool) if drawn is None else np.array(drawn, bool)
    unknown = np.zeros(len(missed), bool) if unknown is None else np.array(unknown, bool)
    readings = Readings(drawn, missed, missed & ~unknown, unknown)
    return SequentialTest(Design(population, risk, ratio), readings)


@pytest.mark.parametrize("misses", [1, 2, 3, 4])
@pytest.mark.parametrize("risk", [0.05, 0.3])
def test_over_every_order_the_truth_is_ever_rejected_within_the_risk(misses, risk):
    rejected = []
    for places in combinations(range(16), misses):
        missed = np.isin(np.arange(16), places)
        evidence = judged(16, missed, risk=risk).evidence(0)
        rejected.append(evidence.max() >= -np.log(risk))
    assert np.mean(rejected) <= risk


def test_the_likelihood_ratio_has_mean_one_even_when_misses_are_picked_out_between_draws():
    ratios = []
    for places in combinations(range(11), 3):
        order = np.isin(np.arange(11), places).tolist()
        head, rest = order[:3], order[3:]
        picked = [rest.pop(rest.index(True))] if any(head) and any(rest) else []
        missed, drawn = head + picked + rest[:3], [1] * 3 + [0] * len(picked) + [1] * 3
        # Taking out the first miss leaves the others late in the order, so average over shuffles.
        for turn in combinations(range(len(rest)), sum(rest)):
            missed[-3:] = np.isin(range(3), turn)
            count = len(list(combinations(range(len(rest)), sum(rest))))
            ratios.append(np.exp(judged(11, missed, drawn).evidence(3 - sum(missed))[-1]) / count)
    assert sum(ratios) == pytest.approx(165)


def test_a_clean_sample_needs_little_more_than_one_exact_test():
    exact = 1 - 0.035 ** (1 / 17)
    least = next(n for n in range(3000) if judged(3000, [0] * n, ratio=0.01).supports(16))
    assert exact * 3000 <= least <= 1.1 * exact * 3000


def test_a_claim_that_held_goes_on_holding_until_the_misses_found_refute_it():
    clean = [0] * 300
    limit = judged(1000, clean).most_remaining
    assert judged(1000, clean).supports(limit)
    assert not judged(1000, clean).supports(limit - 1)
    assert judged(1000, clean + [1] * 3).most_remaining == limit - 3
    refuted = judged(1000, clean + [1] * (limit + 1), [1] * 300 + [0] * (limit + 1))
    assert refuted.is_refuted
    assert not refuted.supports(100)


def test_a_lost_answer_never_tightens_the_limit():
    missed, drawn = np.arange(200) % 40 == 0, np.arange(200) % 10 != 0
    whole = judged(1000, missed, drawn).most_remaining
    for place in (0, 10, 40, 190):
        assert judged(1000, missed, drawn, np.arange(200) == place).most_remaining >= whole


def test_with_no_draw_only_the_count_of_the_unread_is_claimed():
    assert judged(50, []).most_remaining == 50
    assert judged(50, [0] * 48, [0] * 48).supports(2)


def test_all_attempts_together_keep_within_the_risk():
    assert sum(map(risk_of, range(1, 10_000))) == pytest.approx(RISK, abs=1e-6)
    assert sum(map(risk_of, range(1, 10_000))) < RISK


def test_the_allowance_is_the_most_that_keeps_the_claim_true():
    assert Goal(0.05).allowance(3600, 0) == 180
    assert Goal(0.05).allowance(19, 0) == 0
    assert Goal(0.9, 1).allowance(3734, [8, 9, 144]).tolist() == [0, 1, 16]


def position(goal, unread, read=200, found=0):
    chances = np.full(read, 0.3)
    missed = np.arange(read) % 10 < 3
    return Position(goal, len(unread) + read, found, 0, np.array(unread), chances, missed, 0, 1)


def test_likely_misses_are_reviewed_before_an_audit():
    advice = advise(position(Goal(0.05), [0.5] * 400 + [0.01] * 1600))
    assert 300 <= advice.review <= 600
    assert advice.remaining.low < advice.remaining.likely < advice.remaining.high <= 2000
    assert advise(position(Goal(0.05), [0.002] * 2000)).review == 0


def test_an_untried_model_is_not_audited():
    assert advise(position(Goal(0.2), [0.001] * 2000, read=0)).review >= LEAST_REVIEWS


def test_a_very_rare_label_is_said_to_need_nearly_everything():
    rare, common = (advise(position(Goal(0.9, 1), [1e-4] * 3000, found=n)) for n in (8, 300))
    assert rare.remaining.likely > 2000 > 600 > common.remaining.likely


def test_the_least_sample_for_a_bound_is_the_first_clean_one_that_supports_it():
    least = least_draws(Design(1000, 0.035, 0.1), 50)
    assert judged(1000, [0] * least).supports(50) and not judged(1000, [0] * (least - 1)).supports(
        50
    )
