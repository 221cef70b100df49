from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.inference import parts
from robust_icl_tui.inference.label_tree import LabelTree


def words(text):
    return len(text.split())


@pytest.mark.parametrize("split", [parts.split, parts.sentences])
@given(st.text("ab .\n。", min_size=1, max_size=300), st.integers(1, 100))
def test_parts_cover_the_whole_text_within_the_limit(split, text, limit):
    spans = split(text, limit, len)
    assert "".join(text[start:end] for start, end in spans) == text
    assert all(0 < end - start <= limit for start, end in spans)
    assert all(first[1] == second[0] for first, second in pairwise(spans))


def test_parts_end_at_sentences():
    text = "One two three four. " * 30
    assert all(text[:end].endswith(". ") for _, end in parts.split(text, 18, words))


def test_each_sentence_is_a_part_and_keeps_its_heading():
    pieces = [
        "Family history:\nHer father was seen by Dr. Grey and died of a stroke at sixty. ",
        "She denies chest pain, breathlessness, fainting and any swelling of the legs.\n\n",
        "Plan: none.",
    ]
    text = "".join(pieces)
    assert [text[start:end] for start, end in parts.sentences(text, 100, words)] == pieces


def test_only_the_long_examples_are_shortened():
    fitted = parts.shorten(["a b", "c " * 500, "d e f"], 45, words)
    assert fitted[::2] == ["a b", "d e f"]
    assert fitted[1].endswith("c ...")
    assert 30 < sum(map(words, fitted)) <= 45


def test_a_label_is_read_until_no_other_begins_like_it():
    tree = LabelTree.of([(1, 2, 3, 0), (1, 4, 3, 0), (5, 0), (5, 6, 0), (7, 8, 9, 0)])
    assert tree.paths == ((1, 2), (1, 4), (5, 0), (5, 6), (7,))
    assert tree.branches == ((1,), (5,))
