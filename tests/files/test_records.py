import json
import re
from pathlib import Path

import pytest

from robust_icl_tui.codebook.task import MAX_TEXT_LENGTH
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Columns, guess_columns, map_columns
from robust_icl_tui.files.names import KNOWN, name_key
from robust_icl_tui.files.reading import read_table
from robust_icl_tui.files.records import read_records

GUESS = Columns()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            "Note ID,NoteText,DIAGNOSIS,Hospital,MRN",
            Columns(("NoteText",), "DIAGNOSIS", "Note ID", "Hospital", group="MRN"),
        ),
        ("note,text,category,label", Columns(("text",), "label")),
        ("hypothesis,premise,label", Columns(("premise", "hypothesis"), "label")),
        ("question,choices,answer", Columns(("question",), "answer", choices="choices")),
    ],
)
def test_usual_names_are_guessed(saved, header, expected):
    assert map_columns(read_table(saved(header)), "examples", GUESS) == expected


def test_given_names_win_in_any_case_and_an_empty_one_is_unused(saved):
    table = read_table(saved("Chief Complaint,note,label,site"))
    given = Columns(("chief_complaint ",), "NOTE", source="")
    assert map_columns(table, "examples", given) == Columns(("Chief Complaint",), "note")


@pytest.mark.parametrize(
    ("header", "given", "message"),
    [
        ("text,diagnosis,category", GUESS, "'diagnosis' or 'category'. Choose with --label-column"),
        ("text,ward", GUESS, "no label column. Its columns are 'text', 'ward'"),
        ("text,label", Columns(id="nr"), "no column 'nr'. Its columns are 'text', 'label'"),
        ("text,label", Columns(("label",), "label"), "both text and label"),
        ("SECRET has had a cough for days,Admin", GUESS, "add a header row"),
        ("17,SECRET cough,Admin", GUESS, "add a header row"),
    ],
)
def test_unclear_columns_are_named_but_never_stop_a_guess(saved, header, given, message):
    table = read_table(saved(header))
    with pytest.raises(InputError, match=message) as raised:
        map_columns(table, "examples", given)
    assert "SECRET" not in str(raised.value)
    assert guess_columns(table, "examples").text == (("text",) if "text" in header else ())


def test_reviews_come_from_review_label(saved):
    path = saved("id,label,status,review_label\n1,A,predicted,\n2,A,predicted, B\n,A,,B\n")
    result = read_records(path, "reviews", GUESS)
    assert [(r.id, r.label, r.text) for r in result.records] == [("2", "B", None)]
    assert (result.blank, len(result.refused), result.read) == (1, 1, 3)


def test_reviews_may_come_from_the_users_own_label_column(saved):
    result = read_records(saved("id,label,status\n1,A,admitted\n"), "reviews", GUESS)
    assert result.records[0].label == "A"


@pytest.mark.parametrize("given", [GUESS, Columns(label="label")])
@pytest.mark.parametrize("left", ["predicted_label,A", "confidence,0.9", "status,predicted"])
def test_the_models_guesses_are_never_reviews_but_can_be_examples(saved, left, given):
    name, value = left.split(",")
    path = saved(f"id,text,label,{name}\n1,Cough,A,{value}\n")
    with pytest.raises(InputError, match="model's guesses"):
        read_records(path, "reviews", given)
    assert read_records(path, "examples", given).records[0].label == "A"


def test_every_row_is_accounted_for(saved):
    long = "x" * (MAX_TEXT_LENGTH + 1)
    path = saved(f"text,label\nok,A\n ,A\nok,\n{long},A\ntext,label\n#NAME?,A\nfine,B\n")
    result = read_records(path, "examples", GUESS)
    assert [record.id for record in result.records] == ["table:1", "table:7"]
    assert [(refusal.line, refusal.reason.split(";")[0]) for refusal in result.refused] == [
        (3, "the text is empty"),
        (4, "the label is empty"),
        (5, "the text has over 1,000,000 characters"),
        (6, "the row repeats the header"),
        (7, "the text is only an Excel error"),
    ]


def test_notes_are_tidied_and_keep_their_other_columns(saved):
    path = saved('date,Note,id,patient,label\n1/2," Cafe\u0301\r\nfall\r2 ", 007 ,P1,x\n')
    result = read_records(path, "notes", GUESS)
    (note,) = result.records
    assert (note.id, note.has_id, note.group, note.label) == ("007", True, "P1", "")
    assert note.text.fields == (("text", "Café\nfall\n2"),)
    assert result.extra_columns == ("date", "patient", "label")
    assert note.extra == {"date": "1/2", "patient": "P1", "label": "x"}
    assert "fall" not in repr(note) + repr(result)


def test_made_up_ids_ignore_titles_empty_rows_and_the_format(saved, workbook):
    paths = [saved("Audit\n\ntext\na\n\nb\n"), workbook(Sheet=[["text"], ["a"], ["b"]])]
    for path in paths:
        records = read_records(path, "notes", GUESS).records
        assert [(r.id, r.has_id) for r in records] == [("table:1", False), ("table:2", False)]


def test_the_kind_picks_the_sheet_and_rival_sheets_get_their_own_ids(workbook):
    path = workbook(New=[["text"], ["a"]], Done=[["text", "label"], ["b", "A"]])
    assert read_records(path, "examples", GUESS).file_key == "table"
    assert read_records(path, "notes", GUESS, sheet="New").records[0].id == "table/New:1"


@pytest.mark.parametrize(
    ("choices", "answer", "outcome"),
    [
        (["1", "2", "3"], 2, "C"),
        ([1, 20, 30], "20", "B"),
        ("no | Yes", "yes", "B"),
        ("no|yes", "a", "A"),
        ("B|A|O", "(A)", "A"),
        ("B|A|O", "A", "could mean two"),
        (["1", "2", "3"], "2", "could mean two"),
        ("no|yes", 2, "neither"),
        ("no|yes", "1", "neither"),
        ("only", "A", "two choices or more"),
        ("a||b", "A", "is empty"),
        (list(range(27)), 0, "the limit is 26"),
    ],
)
def test_a_choice_becomes_its_letter(saved, choices, answer, outcome):
    row = json.dumps({"question": "Which?", "choices": choices, "answer": answer})
    result = read_records(saved(row, "quiz.jsonl"), "examples", GUESS)
    if len(outcome) == 1:
        assert result.records[0].label == outcome
    else:
        assert outcome in result.refused[0].reason


def test_the_docs_list_every_usual_name():
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text("utf-8")
    assert set(map(name_key, re.findall(r"`(\w+)`", page))) >= KNOWN
