from dataclasses import replace

import openpyxl
import pytest

from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.files.codebook_file import read_codebook
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from robust_icl_tui.store.notes import Note
from robust_icl_tui.workflow.codebook.patients import roll_up
from tests import fakes


@pytest.mark.parametrize(
    ("rule", "written", "expected"),
    [  # A note a letter, by date. Capitals are reviewed, `a` is an accepted no, `?` is pending.
        ("any", "nyYY?", (0, "reviewed", 2)),
        ("any", "Ny?", (0, "predicted", 1)),
        ("any", "NN", (1, "reviewed", 1)),
        ("any", "Na", (1, "predicted", 1)),
        ("any", "N?", (None, "pending", None)),
        ("latest", "YyN", (1, "reviewed", 2)),
        ("latest", "Yn", (1, "predicted", 1)),
        ("latest", "Y?", (None, "pending", None)),
        ("majority", "YYn", (0, "reviewed", 1)),
        ("majority", "YyN", (0, "predicted", 1)),
        ("majority", "YN", (1, "reviewed", 1)),
        ("majority", "??", (None, "pending", None)),
    ],
)
def test_notes_roll_up(blank, rule, written, expected):
    statuses = {"Y": "reviewed", "N": "reviewed", "a": "accepted", "?": "pending"}
    notes = []
    for at, letter in enumerate(written):
        label = None if letter == "?" else int(letter.lower() != "y")
        note = replace(blank, id=-at, date=f"2024-01-0{at + 1}", suggestion=label)
        notes.append(replace(note, status=statuses.get(letter, "predicted"), review_label=label))
    label, status, note, _ = roll_up(yes_no("a", "A?", roll_up=rule), notes[::-1])
    assert (label, status, note and -note.id) == expected


@pytest.mark.parametrize("first_asked", ["Is the report normal?", "Is the report abnormal?"])
def test_one_abnormal_report_decides_a_patient(blank, first_asked):
    one = yes_no("normal", first_asked)
    one = replace(one, task=replace(one.task, question="Is the report normal?"))
    normal = replace(blank, id=1, status="reviewed", review_label=one.task.find("yes"))
    abnormal = replace(blank, id=2, status="predicted", suggestion=one.task.find("no"))
    assert roll_up(one, [normal, abnormal]) == (one.task.find("no"), "predicted", abnormal, False)


@pytest.fixture
def blank():
    rest = dict.fromkeys(("review_label", "reviewer", "reviewed_at"))
    return Note(0, "", 0, Text.of(""), "P", "", {}, "pending", False, "", False, False, **rest)


def test_a_patient_has_a_timeline_and_a_row(study, run, tmp_path):
    more = [("old", "stent", "P0", "2023-05-01"), ("P1", "cough", "", ""), ("x", "itch", "", "")]
    study.add_notes(fakes.write_csv(tmp_path / "more.csv", ("id", "text", "patient", "date"), more))
    study.of_task("heart").review("n7", "yes")
    found = study.timeline(study.note("n14").id)
    assert [one.note.key for one in found.sheets] == ["old", "n0", "n7", "n14"]
    assert found.answers[1].note.key == "n7"
    assert "9 patients" in run("export out.csv --by patient").stdout
    rows = fakes.read_csv(tmp_path / "out.csv")
    assert [row["patient"] for row in rows[-3:]] == ["P6", "note P1", "x"]
    assert list(rows[0].values())[:7] == [
        "P0",
        "yes",
        "reviewed",
        "n7",
        "2024-01-08",
        "",
        "pending",
    ]
    assert "1 patient " in run("export out.csv --by patient --status reviewed --force").stdout


def test_one_wide_table_holds_every_task_and_its_codebook(study, run, tmp_path):
    study.predict()
    study.of_task("heart").review("n0", "no")
    run("export out.xlsx")
    _, first, second = openpyxl.load_workbook(tmp_path / "out.xlsx")
    row = dict(zip(*list(first.values)[:2], strict=True))
    assert (row["heart"], row["review_heart"], row["lung_status"]) == ("no", "no", "predicted")
    assert (row["grade"], row["grade_status"], row["patient"]) == (None, "not applicable", "P0")
    assert second.title == "Codebook"
    assert read_codebook(tmp_path / "out.xlsx").tasks == [replace(t, id=0) for t in study.codebook]

    run("export sure.csv --status reviewed")
    [row] = fakes.read_csv(tmp_path / "sure.csv")
    assert (row["heart"], row["lung"], row["lung_status"]) == ("no", "", "predicted")
    run("export one.csv --task-name heart")
    assert fakes.read_csv(tmp_path / "one.csv")[0]["review_label"] == "no"


def test_evidence_is_the_deciding_sentence(study, run, tmp_path):
    row = ("long", "Slept well. A murmur was heard. Home today.", "P9")
    study.add_notes(fakes.write_csv(tmp_path / "more.csv", ("id", "text", "patient"), [row]))
    heart = study.of_task("heart")
    heart.review("long", "yes")
    refresh(Scoring(heart.store, study.engine(), quiet), embed=False)
    for options, column in (
        ("", "heart_evidence"),
        ("--by patient", "heart_evidence"),
        ("--task-name heart", "evidence"),
    ):
        run(f"export out.csv --with-evidence --force {options}")
        assert fakes.read_csv(tmp_path / "out.csv")[-1][column] == "A murmur was heard."
    assert "with text" in study.history()[-1].what
