"""What hospitals' systems and labelling tools export."""

import base64
import json
from pathlib import Path

import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.label_cells import listed_labels
from robust_icl_tui.files.records import read_records
from robust_icl_tui.files.table import UnclearFileError

CASES = Path(__file__).parent / "cases"


def notes(path, given=None, **options):
    found = read_records(path, "notes", given or Columns(), **options)
    return {record.id: (record.group, record.text.body) for record in found.records}


def examples(path):
    found = read_records(path, "examples", Columns())
    return [(r.source, r.label) for r in found.records], [one.line for one in found.refused]


@pytest.mark.parametrize(
    ("case", "count", "id", "patient", "text"),
    [
        (
            "clarity-lines/notes.csv",
            *(3, "5002", "Z200"),
            "Day two after knee surgery. There was no fall this shift. Walking with a frame.",
        ),
        ("redcap-repeat/export.csv", 4, "2/stay_arm_1/notes/2", "2", "Home today."),
        ("fhir-docref/DocumentReference.ndjson", 2, "d1", "p2", "Slept well."),
        ("omop-note/note.csv", 3, "2", "77", "Hip X-ray shows no fracture."),
        ("markup-bodies/notes.csv", 2, "h1", "", "Patient denies any fall. BP < 120."),
        ("markup-bodies/notes.csv", 2, "r1", "", "Found on the floor at 03:00.\nTemp 37.9°C."),
        ("mixed-folder/notes", 4, "P002/a", "P002", "Tripped on the stairs."),
        ("sql-null/notes.csv", 3, "3", "", "Slept well."),
    ],
)
def test_notes(case, count, id, patient, text):
    found = notes(CASES / case)
    assert (len(found), found[id]) == (count, (patient, text))


@pytest.mark.parametrize(
    ("case", "kept", "refused"),
    [
        ("doccano-label-list/examples.jsonl", [("", "Fall"), ("", "No fall")], [3, 4]),
        ("prodigy-reject/examples.jsonl", [("", "FALL"), ("", "NO_FALL")], [2, 3, 4, 6]),
        ("sql-null/examples.csv", [("North", "Fall"), ("", "No fall")], [3, 4]),
        (
            "labelstudio-csv/examples.csv",
            [("1", "Fall"), ("2", "Fall"), ("1", "No fall"), ("2", "Fall"), ("2", "No fall")],
            [6],
        ),
    ],
)
def test_examples(case, kept, refused):
    assert examples(CASES / case) == (kept, refused)


def test_a_guessed_encoding_is_announced():
    path = CASES / "gb2312" / "notes.csv"
    assert "only a guess" in read_records(path, "notes", Columns()).remarks[0]
    assert notes(path, encoding="gb18030")["2"] == ("", "睡眠良好")


@pytest.mark.parametrize(
    "content",
    [
        "note_id,line,text\n1,10,fall.\n" + "".join(f"1,{n},\n" for n in range(2, 10)) + "1,1,No\n",
        "id,Part No,text\n1,2.0,fall.\n1,1.0,No \n",
        "report_id,seq,text\n1,0,No\n1,1,fall.\n1,1,fall.\n",
        "ORDER_PROC_ID,LINE,NARRATIVE\n1,1,No\n1,2,NULL\n1,3,fall.\n",
        "note_id,note_line,text\n1,10,No\n1,20,fall.\n",
    ],
)
def test_parts_are_joined_in_their_order(saved, content):
    assert notes(saved(content)) == {"1": ("", "No fall.")}


def test_parts_cut_at_one_width_are_joined_without_a_space(saved):
    whole = "word " * 49 + "no fracture seen."
    rows = f"1,1,{whole[:250]}\n1,2,{whole[250:]}\n"
    assert notes(saved(f"note_id,line,text\n{rows}")) == {"1": ("", whole)}


def test_a_fragment_is_never_kept(saved):
    found = read_records(
        saved("note_id,line,text\n1,1,No\n1,3,fall\n2,1,a\n3,2,b\n"), "notes", Columns()
    )
    assert [record.id for record in found.records] == ["2"]
    assert [one.line for one in found.refused] == [2, 3, 5]
    with pytest.raises(InputError, match="no column says which note"):
        notes(saved("pat_id,line,text\n1,1,No\n1,2,fall\n2,1,a\n"))


def test_an_unexplained_repeat_is_asked_about(saved):
    path = saved("id,text\n7,No\n7,fall.\n")
    with pytest.raises(UnclearFileError, match=r"line 3.*--repeated-ids join"):
        notes(path)
    assert notes(path, repeated_ids="join") == {"7": ("", "No fall.")}
    assert notes(path, repeated_ids="separate") == {"7/1": ("7", "No"), "7/2": ("7", "fall.")}
    assert list(notes(path, Columns(id=""))) == ["table:1", "table:2"]


def test_annotators_are_sources_and_rival_labels_are_asked_about(saved):
    rows = "1,Ann,a,Fall\n1,Bo,a,No fall\n"
    assert examples(saved(f"id,rater,text,label\n{rows}"))[0] == [
        ("Ann", "Fall"),
        ("Bo", "No fall"),
    ]
    with pytest.raises(InputError, match="--source-column"):
        examples(saved(f"id,initials,text,label\n{rows}"))


def test_label_studios_json(saved):
    def annotation(who, label, **more):
        result = [{"type": "choices", "from_name": "event", "value": {"choices": [label]}}]
        return {"completed_by": who, "result": result, **more}

    tasks = [
        {
            "id": 1,
            "data": {"body": "a"},
            "annotations": [annotation(1, "Fall"), annotation(2, "No")],
        },
        {"id": 2, "data": {"body": "b"}, "annotations": [annotation(1, "No", was_cancelled=True)]},
        {"id": 3, "data": {"body": "c"}, "annotations": [], "predictions": [annotation(0, "No")]},
    ]
    path = saved("[" + ",\n".join(map(json.dumps, tasks)) + "]", "a.json")
    assert examples(path) == ([("1", "Fall"), ("2", "No")], [2, 3])


def test_prodigys_choices(saved):
    options = [{"id": 1, "text": "Fall"}, {"id": 2, "text": "No fall"}]
    rows = [
        {"text": text, "options": options, "accept": ticked, "answer": answer}
        for text, ticked, answer in (
            ("a", [2], "accept"),
            ("b", [1], "ignore"),
            ("c", [], "accept"),
        )
    ]
    assert examples(saved("\n".join(map(json.dumps, rows)), "a.jsonl")) == (
        [("", "No fall")],
        [2, 3],
    )


def test_a_choice_about_one_span_does_not_label_the_note(saved):
    found = read_records(CASES / "label-studio-region-choice/export.json", "examples", Columns())
    assert not found.records and "spans" in found.refused[0].reason
    cell = {"start": 0, "end": 2, "choices": ["yes"]}
    rows = [{"text": "a", "label": [cell]}, {"text": "b", "label": {"choices": ["no"]}}]
    assert examples(saved("\n".join(map(json.dumps, rows)), "a.jsonl")) == ([("", "no")], [1])


def test_a_link_is_no_text(saved):
    assert examples(CASES / "label-studio-text-url/export.json") == ([], [1, 1])
    links = [
        "s3://notes/1",
        "https://ehr.invalid/a?b=1",
        r"C:\My notes\1.docx",
        "/data/local-files/?d=a.txt",
    ]
    kept = ["/ see above", "N/A.txt is missing", "See https://ehr.invalid/a"]
    assert [text for _, text in notes(saved("\n".join(["text", *links, *kept]))).values()] == kept


def test_leaves_of_a_taxonomy_keep_their_branches():
    labels = [label for _, label in examples(CASES / "taxonomy-same-leaf/export.json")[0]]
    assert labels == ["Effusion > Mild", "Edema > Mild", "Edema > Severe"]


def test_argillas_nested_export():
    path = CASES / "argilla-nested/records.json"
    assert examples(path) == ([("u1", "yes"), ("u1", "no")], [])
    assert notes(path)["0"] == ("", "Fell in the hall.")


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        *(
            (cell, ["cough", "rash"])
            for cell in (
                "['cough' 'rash']",
                "{cough,rash}",
                'c("cough", "rash")',
                "('cough', 'rash')",
            )
        ),
        ('{"dry cough",rash}', ["dry cough", "rash"]),
        *((cell, None) for cell in ("[18-30]", "(A)", "(unsure)", "[a] or [b]")),
    ],
)
def test_lists_as_other_programs_write_them(cell, labels):
    assert listed_labels(cell) == labels


def test_a_list_without_quotes_is_a_list():
    assert examples(CASES / "bracket-list-labels/examples.csv") == (
        [("", "cough"), ("", "rash")],
        [2],
    )


@pytest.mark.parametrize(
    ("column", "gone", "live"),
    [
        ("NOTE_STATUS_C_NAME", "Deleted", "Signed"),
        ("result_status", "In Error", "Auth (Verified)"),
        ("report_status", "CANCELLED", ""),
        ("status", "entered-in-error", "current"),
        ("ISERROR", "1.0", ""),
        ("deleted_yn", "Y", "N"),
        ("deleted_at", "2025-03-04", "NULL"),
        ("DELETE_INSTANT_DTTM", "3/14/2025 9:00", "1900-01-01 00:00:00"),
    ],
)
def test_a_note_that_its_system_withdrew_is_refused(saved, column, gone, live):
    found = read_records(saved(f"id,{column},text\n1,{gone},a\n2,{live},b\n"), "notes", Columns())
    assert [record.id for record in found.records] == ["2"] and column in found.refused[0].reason


def test_claritys_deleted_note_and_a_status_that_may_be_a_visits(saved):
    assert notes(CASES / "clarity-deleted/notes.csv") == {"2": ("Z1", "No falls.")}
    found = read_records(saved("status,text\nCancelled,a\n"), "notes", Columns())
    assert len(found.records) == 1 and "note_status" in found.remarks[0]


@pytest.mark.parametrize("text", ["BP <normal and <NAME> seen", "a <b and c> d", "NA", "Null"])
def test_what_only_looks_like_markup_or_null_stays(saved, text):
    assert notes(saved(f"id,text\n1,{text}\n")) == {"1": ("", text)}


def test_spaces_and_hyphens_pasted_from_the_web_are_plain(saved):
    assert notes(saved("id,text\n1,No\xa0pneu\xadmo\u200bnia\n")) == {"1": ("", "No pneumonia")}


def test_line_break_tags_are_markup_only_where_they_are_usual(saved):
    rows = "id,text\n1,No<br>fall\n2,a\n"
    assert notes(saved(rows))["1"] == ("", "No\nfall")
    assert notes(saved(f"{rows}3,b\n4,c\n"))["1"] == ("", "No<br>fall")


def test_a_text_that_goes_on_in_another_column_is_asked_about(saved):
    path = saved("id,note_text,note_text_2\n1,There was no,fall\n")
    with pytest.raises(InputError, match="continue the text of 'note_text' in 'note_text_2'"):
        notes(path)
    assert notes(path, Columns(("note_text",))) == {"1": ("", "There was no")}


def test_a_shells_underline_is_no_note(saved):
    assert notes(saved("id|mrn|text\n--|---|----\n1|7|a\n")) == {"1": ("7", "a")}


def test_two_labels_and_an_excel_error_are_no_label(saved):
    path = saved("text,label\na,Fall\nb,Fall|Delirium\nc,Fall#Pain\nd,#N/A\ne,#NOF\n")
    assert examples(path) == ([("", "Fall"), ("", "#NOF")], [3, 4, 5])


def test_base64_in_the_text_column_is_pointed_out(saved):
    path = saved(f"text\n{base64.b64encode(b'Slept well. ' * 9).decode()}\n")
    assert "base64 in 1 text" in read_records(path, "notes", Columns()).remarks[0]
