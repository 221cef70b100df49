from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from robust_icl_tui.method import calibration, sampling, voting
from robust_icl_tui.method.long_notes import pool_parts


def softmax(scores):
    return special.softmax(scores, axis=-1)


def test_diversity_takes_equal_steps_down_the_ranking():
    vectors = np.random.default_rng(0).normal(1, size=(100, 8))
    mean = vectors.mean(axis=0)
    ranking = sorted(range(100), key=lambda i: -vectors[i] @ mean / np.linalg.norm(vectors[i]))
    assert sampling.by_diversity(vectors, 4, 0).tolist() == ranking[::25]
    assert sampling.by_diversity(vectors, 4, 0.4).tolist() == ranking[10::25]
    assert sorted(sampling.by_diversity(vectors[:3], 10, 0.9)) == [0, 1, 2]


def test_a_quota_is_as_even_as_the_stock_allows():
    quota = sampling.label_quota(np.array([50, 1, 0, 50]), 9, np.random.default_rng(0))
    assert quota.tolist() == [4, 1, 0, 4]


def test_a_tied_vote_goes_to_the_larger_sum():
    assert (
        voting.majority(np.array([[0.5, 0.1, 0.4], [0.1, 0.5, 0.4]]) + np.array([0, 0.01, 0])) == 1
    )


@given(st.lists(st.integers(0, 2), min_size=1, max_size=6), st.integers(0, 4))
def test_a_vote_stops_exactly_when_no_later_votes_could_change_or_tie_it(cast, left):
    def leader(votes):
        counts = np.bincount(votes, minlength=3)
        return tuple(np.flatnonzero(counts == counts.max()))

    endings = {leader([*cast, *rest]) for rest in product(range(3), repeat=left)}
    is_fixed = left == 0 or (len(endings) == 1 and len(leader(cast)) == 1)
    assert (voting.votes_to_settle(np.eye(3)[cast], len(cast) + left) == 0) == is_fixed


def test_a_bare_wrong_rewards_a_dissenting_prompt_as_often_as_it_is_right():
    rng = np.random.default_rng(0)
    chances = np.array([0.6, 0.3, 0.1])
    truths = rng.choice(3, 20_000, p=chances)
    belief = voting.belief_after_rejection(chances, rejected=0)
    earned = np.where(truths[:, None] == 0, [1, 0, 0], belief).mean(axis=0)
    assert earned == pytest.approx(chances, abs=0.01)


def test_a_shift_matches_an_uneven_mix():
    scores = np.random.default_rng(0).normal([3, 0, -2], 2, size=(32, 3))
    mix = np.array([0.1, 0.1, 0.8])
    shifted = softmax(scores + calibration.fit_shift(scores, mix))
    assert shifted.mean(axis=0) == pytest.approx(mix, abs=1e-3)


def test_a_paired_shift_removes_the_bias_that_the_anchor_lacks():
    anchor = np.random.default_rng(0).normal(size=(100, 3))
    assert calibration.paired_shift(anchor + np.array([2, -1, -1]), anchor) == pytest.approx(
        [-2, 1, 1], abs=0.05
    )


@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_part_suffices_only_for_a_label_marked_so(place):
    parts = np.array([[0.1, 0.9]] * 3)
    parts[place] = [0.8, 0.2]
    assert pool_parts(parts, np.ones(3), np.array([True, False])) == pytest.approx([0.8, 0.2])
    assert pool_parts(parts, np.ones(3), np.zeros(2, bool)) == pytest.approx([1 / 3, 2 / 3])


def test_a_part_that_only_leans_to_such_a_label_lowers_the_confidence():
    parts = np.array([[0.01, 0.9, 0.09]] * 99 + [[0.45, 0.3, 0.25]])
    pooled = pool_parts(parts, np.ones(100), np.array([True, False, False]))
    assert pooled.argmax() == 1
    assert pooled[0] / pooled[1] == pytest.approx(0.45 / 0.55)


def test_early_stopping_seldom_changes_the_answer():
    rng = np.random.default_rng(0)
    votes = rng.normal(0, 3, (500, 1, 4)) + rng.normal(0, 0.7, (500, 10, 4))
    spread = voting.prompt_spread(votes[:40, :2])
    assert spread == pytest.approx(0.7 * np.sqrt(2), rel=0.25)
    used = [
        next(n for n in range(1, 11) if voting.is_settled(softmax(own[:n].mean(0)), spread, n, 10))
        for own in votes
    ]
    same = [
        own[:n].mean(0).argmax() == own.mean(0).argmax() for own, n in zip(votes, used, strict=True)
    ]
    assert np.mean(same) > 0.98
    assert np.mean(used) < 4
