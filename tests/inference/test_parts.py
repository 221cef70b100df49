from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.inference import parts
from robust_icl_tui.inference.label_tree import LabelTree


def words(text):
    return len(text.split())


@given(st.text("ab .\n。", min_size=1, max_size=300), st.integers(1, 40))
def test_parts_cover_the_whole_text_within_the_limit(text, limit):
    spans = parts.split(text, limit, len)
    assert "".join(text[start:end] for start, end in spans) == text
    assert all(0 < end - start <= limit for start, end in spans)
    assert all(first[1] == second[0] for first, second in pairwise(spans))


def test_parts_end_at_sentences():
    text = "One two three four. " * 30
    assert all(text[:end].endswith(". ") for _, end in parts.split(text, 18, words))


def test_only_the_long_examples_are_shortened():
    fitted = parts.shorten(["a b", "c " * 500, "d e f"], 45, words)
    assert fitted[::2] == ["a b", "d e f"]
    assert fitted[1].endswith("c ...")
    assert 30 < sum(map(words, fitted)) <= 45


def test_a_label_is_read_until_no_other_begins_like_it():
    tree = LabelTree.of([(1, 2, 3, 0), (1, 4, 3, 0), (5, 0), (5, 6, 0), (7, 8, 9, 0)])
    assert tree.paths == ((1, 2), (1, 4), (5, 0), (5, 6), (7,))
    assert tree.branches == ((1,), (5,))
