from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from robust_icl_tui.method.voters.stacking import MOST_WEIGHT, HeldOutVotes, Prior, fit_stack

pytestmark = pytest.mark.filterwarnings("error")
MIX = np.full(3, 1 / 3)


def held_out(able, size=200, seed=0):
    """An able voter's vote is a true log-likelihood ratio, so its right weight is 1."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=size)
    votes = rng.normal(0, 1.5, (len(able), size, 3))
    votes[np.array(able, bool)] += 2.25 * np.eye(3)[labels]
    return HeldOutVotes(votes, np.tile(MIX, (size, 1)), labels, np.ones(size))


@pytest.mark.parametrize("able", [(1,), (1, 0), (0, 1), (0, 1, 0, 0, 1, 0, 0, 0)])
def test_the_weight_goes_to_the_voters_that_have_the_record(able):
    record, able = held_out(able, 400), np.array(able, bool)
    stack = fit_stack(record, [Prior()] * len(able))
    assert stack.weights[able] == pytest.approx(1, abs=0.25)
    assert (stack.weights[~able] < 0.2).all()
    assert stack.shares(record)[able].sum() > 0.75


@pytest.mark.parametrize("size", [0, 5, 60, 300])
def test_the_weights_are_the_posterior_mean(size):
    record, priors = held_out((1, 0, 1), size), [Prior(0.6, 0.4), Prior(0.8, 0.25), Prior(1, 0.4)]
    cells = np.array(list(product(np.linspace(0, 1, 41)[1::2], repeat=3))) ** 2
    grid = MOST_WEIGHT * cells
    chances = softmax(np.einsum("gv,vnk->gnk", grid, record.votes), axis=2)
    logs = np.log(0.005 + 0.985 * chances[:, np.arange(size), record.labels]).sum(axis=1)
    logs += (np.log(cells) - ((grid - [0.6, 0.8, 1]) / [0.4, 0.25, 0.4]) ** 2).sum(axis=1) / 2
    assert fit_stack(record, priors).weights == pytest.approx(softmax(logs) @ grid, abs=0.015)


@pytest.mark.parametrize("copies", [1, 3])
def test_voters_that_repeat_a_calibrated_one_add_no_confidence(copies):
    one = held_out((1,), 8)
    record = HeldOutVotes(one.votes[[0] * (1 + copies)], one.mix, one.labels, one.reliability)
    stack = fit_stack(record, [Prior(0.8, 0.25, calibrated=True)] + [Prior()] * copies)
    assert stack.weights.sum() > 1.1
    assert stack.probabilities(MIX, record.votes[:, 0]) == pytest.approx(softmax(one.votes[0, 0]))


def test_a_voter_that_abstains_changes_neither_the_answer_nor_its_confidence():
    one = held_out((1,), 8)
    record = HeldOutVotes(one.votes[[0, 0]], one.mix, one.labels, one.reliability)
    stack = fit_stack(record, [Prior(), Prior(0.8, 0.25, calibrated=True)])
    votes = np.array([[2.0, 0, -1], [0, 0, 0]])
    assert stack.probabilities(MIX, votes) == pytest.approx(softmax(stack.weights[0] * votes[0]))
