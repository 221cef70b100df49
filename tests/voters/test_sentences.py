"""Splitting, and the closed forms that the voters' held-out scores rest on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.method.voters import svm
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.ridge import fit_words
from robust_icl_tui.method.voters.score_stacker import HeldOutScores, Priors, fit_score_stacker
from robust_icl_tui.method.voters.splitting import LONGEST, split_sentences

WRAPPED = (
    "The lungs are well expanded and there is no evidence of\n"
    "pleural effusion or pneumothorax on either side today."
)


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Ng gave 2.5 mg b.i.d. for pain.", " ", "It helped."],
        ["Seen by Mr. Smith vs. Ms. Jones, e.g. Monday.", " ", "No fever."],
        ["IMPRESSION: 1. Small effusion.", " ", "2. No pneumothorax."],
        ["MEDS:\n- aspirin 81 mg", "\n", "- metformin", "\n\n", "ALLERGIES: none"],
        ["HR: 80", "\n", "BP: 120/80", "\n", "Lungs: clear"],
        [WRAPPED, "\n", "Heart is large."],
        [WRAPPED.replace("\n", "\r\n"), "\r\n", "Heart is large."],
        ["Lungs are clear.", "", "No effusion."],
        ["no fever.", " ", "cough since monday."],
        ["无胸腔积液。", "", "心脏增大。"],
    ],
)
def test_clinical_text_is_split_into_its_sentences(parts):
    text = "".join(parts)
    assert [text[a:b] for a, b in split_sentences(text)] == parts[::2]


@given(st.text("aB1. \n\r:-?İß", max_size=80), st.sampled_from([1, 40]))
def test_sentences_hold_all_of_a_text_in_order(text, repeats):
    text *= repeats
    spans = split_sentences(text)
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())
    assert all(b - a <= LONGEST for a, b in spans)


def test_leaving_a_group_out_of_the_svm_equals_a_fit_without_it():
    rng = np.random.default_rng(0)
    features, signs, groups = (
        rng.normal(size=(12, 30)),
        np.resize([1.0, -1], 12),
        np.arange(12) // 3,
    )
    kernel, zeros, costs = features @ features.T / 30, np.zeros(12), np.full(12, 0.3)
    whole = svm.solve(kernel, zeros, signs, costs, zeros)
    without = svm.solve(kernel[3:, 3:], zeros[3:], signs[3:], costs[3:], zeros[3:])
    left = whole.duals - whole.without_each(groups, 4)[:, 0]
    np.testing.assert_allclose(left, [0, 0, 0, *without.duals], atol=1e-5)


def test_words_held_out_tell_nothing_of_random_labels():
    rng = np.random.default_rng(0)
    corpus = Corpus(" ".join(f"w{n}" for n in rng.integers(400, size=12)) for _ in range(200))
    targets = np.eye(2)[rng.integers(2, size=200)]
    voter = fit_words(corpus.text_words, targets, np.ones(200))
    assert np.corrcoef(voter.scores(corpus.text_words)[:, 0], targets[:, 0])[0, 1] > 0.7
    assert abs(np.corrcoef(voter.held_out[:, 0], targets[:, 0])[0, 1]) < 0.2


def test_reviews_picked_for_being_likely_still_give_the_notes_prevalence():
    rng = np.random.default_rng(0)
    scores = np.zeros((2, 6000, 2))
    scores[:, :, 0] = rng.normal(-1, 0.6, (2, 6000))
    truth = rng.random(6000) < 1 / (1 + np.exp(-4 * scores[0, :, 0]))
    picked = np.argsort(-scores[0, :, 0])[:600]
    record = HeldOutScores(scores[:, picked], np.eye(2)[1 - truth[picked]], np.ones(600, bool))
    stacker = fit_score_stacker(
        record, Priors(np.ones(2), np.full(2, 2.0), np.zeros(2), np.zeros(2), 0.1)
    )
    assert truth[picked].mean() > 4 * truth.mean()
    assert stacker.probabilities(scores)[:, 0].mean() == pytest.approx(truth.mean(), abs=0.03)
    assert stacker.weights[1] < 0.3 < 3 < stacker.weights[0]
