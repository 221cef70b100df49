from dataclasses import replace

import pytest

from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.bench.data.scenarios import build
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import InputError


def dataset(answers):
    """Rows take these answers in turn."""
    items = [Item(Text.of(f"text {i}"), answers[i % len(answers)]) for i in range(1600)]
    task = Task("Which?", tuple(Label(f"label {i}") for i in range(max(answers) + 1)))
    return Dataset("made-up", task, items[:1200], items[1200:])


FOUR, UNEVEN = dataset([0, 1, 2, 3]), dataset([0, 1, 1, 1, 1])


@pytest.mark.parametrize(
    ("noise", "expected"),
    [
        ("d1", [0, 0, 0, 1]),
        ("d2", [0, 0.1, 0.3, 0.6]),
        ("mild", [0.5, 0.7, 0.85, 0.95]),
        ("0.9, 0.2", [0.2, 0.9]),
        ("colluding", [0, 0, 0, 1]),
        ("swap", [0, 0, 0.75, 1]),
        ("unlike", [0, 0, 1, 1]),
    ],
)
def test_sources_have_the_accuracy_asked_for(noise, expected):
    scenario = build(FOUR, noise, seed=0)
    assert sorted(scenario.accuracy.values()) == pytest.approx(expected, abs=0.08)
    assert len(scenario.clean) == expected.count(1)
    assert (len(scenario.examples), len(scenario.reviews), len(scenario.unseen)) == (1000, 20, 380)


def test_the_seed_decides_everything_and_moves_the_clean_source():
    assert build(FOUR, "d2", 3) == build(FOUR, "d2", 3)
    assert len({build(FOUR, "d1", seed, 20).clean[0] for seed in range(20)}) == 4


def test_no_text_is_used_twice():
    scenario = build(replace(FOUR, test=FOUR.train[:50] + FOUR.test * 2), "d1", 0, 5000)
    texts = [each.text for each in (*scenario.examples, *scenario.reviews, *scenario.unseen)]
    assert len(texts) == len(set(texts)) == 1600


def test_colluders_give_one_wrong_label_for_each_true_one():
    examples = build(FOUR, "colluding", 0).examples
    assert len({(each.truth, each.label) for each in examples if each.label != each.truth}) == 4


def test_the_swap_is_its_sources_only_mistake():
    scenario = build(FOUR, "swap", 1)
    own = [each for each in scenario.examples if each.source == scenario.swap.source]
    assert {(e.truth, e.label) for e in own if e.truth != e.label} == {scenario.swap[1:]}


def test_unlike_clean_sources_split_the_labels():
    scenario = build(FOUR, "unlike", 0)
    first, second = ({e.label for e in scenario.examples if e.source == s} for s in scenario.clean)
    assert len(first) == len(second) == 2
    assert not first & second


def test_enriched_examples_are_even_and_notes_are_not():
    scenario = build(UNEVEN, "enriched", 0)
    notes = scenario.reviews + scenario.unseen
    assert sum(each.truth for each in scenario.examples) / len(scenario.examples) == 0.5
    assert sum(note.answer == 0 for note in notes) / len(notes) == pytest.approx(0.05, abs=0.005)


def test_natural_sources_keep_their_labels_and_copies():
    text = Text.of("shared")
    train = [Item(text, 0, "ward", gold=1), Item(text, 1, "clinic", gold=1)]
    scenario = build(replace(UNEVEN, train=train), "natural", 0, n_examples=1)
    assert scenario.accuracy == {"clinic": 1, "ward": 0}


def test_a_wrong_answer_is_one_of_the_texts_own_choices():
    items = [Item(Text((("q", str(i)),), tuple("abcde"[: 2 + i % 4])), 1) for i in range(200)]
    quiz = Dataset("quiz", Task("Which?", own_choices=True), items[:150], items[150:])
    examples = build(quiz, "0", 0).examples
    assert all(each.truth != each.label < len(each.text.choices) for each in examples)
    with pytest.raises(InputError, match="shared labels"):
        build(quiz, "swap", 0)


@pytest.mark.parametrize(
    ("noise", "reviews", "cause"),
    [
        ("d3", 20, "not a noise setting"),
        ("0.5,1.5", 20, "not a noise setting"),
        ("nan", 20, "not a noise setting"),
        ("natural", 20, "needs a source"),
        ("enriched", 20, "needs two labels"),
        ("d1", 400, "fewer reviews"),
        ("d1", -1, "negative"),
    ],
)
def test_a_setting_that_cannot_be_built_says_why(noise, reviews, cause):
    with pytest.raises(InputError, match=cause):
        build(FOUR, noise, 0, n_reviews=reviews)
