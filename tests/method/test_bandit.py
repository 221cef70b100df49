from math import log, sqrt

import numpy as np
import pytest

from robust_icl_tui.method.bandit import UCB, cover


def test_algorithm_1_follows_a_trace_worked_by_hand():
    # Both arms start at n = 1 and mean 0. Each index is mean + 0.5 * sqrt(ln t / n).
    trace = [
        ((0.0, 0.0), 0, 0),  # t = 1 is a tie
        ((0.2944, 0.4163), 1, 1),  # n = 2, 1; means 0, 0
        ((0.3706, 0.8706), 1, 0),  # n = 2, 2; means 0, 1/2
        ((0.4163, 0.6732), 1, 0),  # n = 2, 3; means 0, 1/3
        ((0.4485, 0.5672), 1, 0),  # n = 2, 4; means 0, 1/4
        ((0.4733, 0.4993), 1, 0),  # n = 2, 5; means 0, 1/5
        ((0.4932, 0.4514), 0, 1),  # n = 2, 6; means 0, 1/6
        ((0.7496, 0.4610), 0, 1),  # n = 3, 6; means 1/3, 1/6
    ]
    ucb = UCB.fresh(2, seed=next(seed for seed in range(9) if UCB.fresh(2, seed).pull() == 0))
    for indexes, arm, reward in trace:
        assert ucb.indexes == pytest.approx(indexes, abs=1e-4)
        assert ucb.pull() == arm
        ucb.update(arm, reward)


def test_the_seed_breaks_ties():
    firsts = [UCB.fresh(4, seed).pull() for seed in range(40)]
    assert set(firsts) == {0, 1, 2, 3}
    assert firsts == [UCB.fresh(4, seed).pull() for seed in range(40)]


def test_waiting_pulls_spread_a_batch_over_the_arms():
    ucb = UCB.fresh(4)
    assert np.bincount([ucb.pull() for _ in range(40)]).tolist() == [10, 10, 10, 10]


def test_it_finds_the_best_arm():
    chances, rng, ucb = [0.4, 0.8, 0.5], np.random.default_rng(0), UCB.fresh(3)
    for _ in range(1000):
        arm = ucb.pull()
        ucb.update(arm, float(rng.random() < chances[arm]))
    assert ucb.pulls[1] > 900


def test_trust_starts_an_arm_and_rewards_still_move_it():
    ucb = UCB.fresh(3)
    ucb.warm_start(*np.array([[0.9, 0.1, np.nan], [0.85, 0.05, np.nan], [0.95, 0.15, np.nan]]))
    assert ucb.means == pytest.approx([0.9, 0.1, 0.5])
    for _ in range(20):
        ucb.update(ucb.pull([0]), 0)
    assert ucb.indexes[0] == pytest.approx(0.45 + 0.5 * sqrt(log(21) / 40))


def test_a_lead_borrows_only_the_labels_that_it_lacks():
    holds = np.array([[1, 0, 0, 0], [1, 1, 1, 0], [1, 1, 0, 0]], bool)
    assert cover(0, np.array([0.1, 0.5, 0.9]), holds).tolist() == [0, 2, 1, -1]
