import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.review.status import duration
from robust_icl_tui.tui.text import cell, chance, line, percent, plain
from robust_icl_tui.tui.widgets.labels import matching
from robust_icl_tui.tui.widgets.note_view import wrap


@pytest.mark.parametrize(
    "text",
    ["[REDACTED]", "[**Name**]", "[/x]", "[@click=app.quit]x", "\\[b]", "כאב בחזה\u200f ألم"],
)
def test_text_is_shown_as_typed(text):
    assert (plain(text).plain, plain(text).spans) == (text, [])
    assert line(text).plain == cell(text).plain == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2J", "␛[2J"),
        ("a\0b\a", "a␀b␇"),
        ("\x9b31m\x7f", "‹009B›31m‹007F›"),
        ("dose \u202e01\u202c", "dose ‹202E›01‹202C›"),
        ("a\r\nb\rc\u2028d\te", "a\nb\nc\nd    e"),
        ("\udc80", "‹DC80›"),
    ],
)
def test_what_a_terminal_would_obey_is_made_visible(text, shown):
    assert plain(text).plain == shown


@given(st.text(), st.integers(1, 30))
def test_a_line_fits_and_holds_no_control_character(text, width):
    shown = line(text, width).plain
    assert cell_len(shown) <= width
    assert not any(ord(one) < 32 or 127 <= ord(one) < 160 for one in shown)


@given(st.text("ab 胸\n\u0301"), st.integers(2, 12))
def test_wrapping_fits_the_width_and_loses_no_letter(text, width):
    lines = [text[start:end] for start, end in wrap(text, width)]
    assert all(cell_len(one) <= width and "\n" not in one for one in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


def test_wrapping_keeps_words_and_empty_lines():
    text = "chest pain at\n\nrest"
    assert [text[a:b] for a, b in wrap(text, 10)] == ["chest pain", "at", "", "rest"]


def test_rounding_claims_no_certainty():
    assert [percent(share) for share in (None, 0, 0.999, 1)] == ["–", "0%", "99%", "100%"]
    assert chance(1.0) == "99%"


def test_durations():
    assert [duration(s) for s in (20, 100, 3900)] == ["under 1 min", "2 min", "1 h 5 min"]


def test_labels_are_found_by_name_before_alias_or_description():
    labels = [
        Label("Stroke", "not a heart attack"),
        Label("Congenital heart disease"),
        Label("Heart failure"),
        Label("Heart"),
        Label("Infarction", aliases=("MI",)),
    ]
    assert matching(labels, "HEART") == [3, 2, 1, 0]
    assert matching(labels, "dis heart") == [1]
    assert matching(labels, "mi") == [4]
    assert matching(labels, "") == [0, 1, 2, 3, 4]
