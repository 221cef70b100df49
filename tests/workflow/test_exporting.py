import json

import numpy as np
import openpyxl
import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.store.predictions import Prediction, Suggestion
from robust_icl_tui.workflow.exports.tables import COLUMNS
from tests import fakes
from tests.fakes import read_csv, write_csv

FORMATS = ("csv", "xlsx", "jsonl")
FORMULAS = ["=1+1", "+44 20 7946", "-ve for TB", "@home"]


@pytest.fixture
def predicted(project):
    project.predict(strategy="zero-shot")
    project.review("n0", "Heart")
    project.review("n1", None)
    return project


def dump(project):
    return list(project.store.db.db.conn.iterdump())


def test_a_row_a_note_in_order_with_the_users_columns_and_no_text(predicted, tmp_path):
    assert predicted.export(tmp_path / "out.csv") == 40
    rows = read_csv(tmp_path / "out.csv")
    assert list(rows[0]) == [*COLUMNS, "patient", "date"]
    assert [row["id"] for row in rows] == [f"n{n}" for n in range(40)]
    assert [(row["label"], row["status"], row["review_label"]) for row in rows[:3]] == [
        ("Heart", "reviewed", "Heart"),
        ("", "reviewed", ""),
        ("Skin", "predicted", ""),
    ]
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    predicted.export(tmp_path / "text.csv", with_text=True)
    assert read_csv(tmp_path / "text.csv")[2]["text"] == fakes.sentence(2, 2)


def test_formulas_and_ids_stay_text(empty, tmp_path):
    rows = [(f"00{n}", text, text) for n, text in enumerate(FORMULAS)]
    empty.add_notes(write_csv(tmp_path / "n.csv", ("id", "text", "=ward"), rows))
    for ending in FORMATS:
        empty.export(tmp_path / f"out.{ending}", with_text=True)
    assert [row["text"] for row in read_csv(tmp_path / "out.csv")] == [f"'{f}" for f in FORMULAS]
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["=ward"] for line in lines] == FORMULAS
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(row[0], *row[-2:]) for row in sheet.values][1:] == rows
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}


def test_no_column_of_the_users_takes_the_name_of_another(empty, tmp_path):
    header = ("key", "status", "comment", "Label", "review-label", "input_label")
    file = write_csv(tmp_path / "n.csv", header, [("a", "cough", "dry", "x", "Skin", "y")])
    empty.add_notes(file, id_column="key", text_column=["status", "comment"])
    empty.store.notes.annotate(empty.note("a").id, True, "ask")
    empty.export(tmp_path / "out.csv", with_text=True)
    assert list(read_csv(tmp_path / "out.csv")[0].items())[len(COLUMNS) :] == [
        ("input_input_Label", "x"),
        ("input_review-label", "Skin"),
        ("input_label", "y"),
        ("input_status", "cough"),
        ("input_comment", "dry"),
        ("flagged", "yes"),
        ("comment", "ask"),
    ]
    assert empty.add_reviews(tmp_path / "out.csv").blank == 1


@pytest.mark.parametrize("ending", FORMATS)
def test_importing_an_untouched_export_changes_nothing(predicted, tmp_path, ending):
    odd = [(text, text) for text in (*FORMULAS, "000123", "'=x", "a\x1b[2Jb", "a_x0041_b")]
    predicted.add_notes(write_csv(tmp_path / "odd.csv", ("id", "text"), odd))
    predicted.review("=1+1", "Lung")
    predicted.export(out := tmp_path / f"out.{ending}", with_text=True)
    before = dump(predicted)
    assert str(predicted.add_reviews(out)).endswith("2 duplicates, 46 unanswered, 0 refused")
    assert str(predicted.add_notes(out)[0]).endswith("0 added, 48 duplicates, 0 refused")
    assert dump(predicted) == before


def test_answers_typed_in_excel_go_back_and_guesses_never_do(predicted, tmp_path):
    predicted.export(out := tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(out)
    book.active["D7"] = " lung"
    book.save(out)
    assert predicted.add_reviews(out).added == 1
    assert (predicted.note("n5").review_label, predicted.status()["reviewed"]) == (1, 3)
    book.active.delete_cols(4)
    book.save(out)
    for column in (None, "label", "predicted_label"):
        with pytest.raises(InputError, match="the model's guesses"):
            predicted.add_reviews(out, label_column=column)


def test_filters_give_a_training_set_in_which_every_row_has_a_label(predicted, tmp_path):
    sure = Suggestion(0, np.array([0.99, 0.005, 0.005]))
    note = predicted.note("n3")
    predicted.store.predictions.put(Prediction(note.id, "fake", answer=sure, provisional=True))
    predicted.export(tmp_path / "all.csv")
    confident = {
        row["id"]
        for row in read_csv(tmp_path / "all.csv")
        if row["status"] == "predicted" and float(row["confidence"]) >= 0.9
    }
    assert 0 < len(confident) < 37
    predicted.export(tmp_path / "sure.csv", min_confidence=0.9)
    assert {row["id"] for row in read_csv(tmp_path / "sure.csv")} == confident | {"n0"}
    assert predicted.export(tmp_path / "seen.csv", statuses=["reviewed"]) == 2
    assert predicted.export(tmp_path / "none.csv", statuses=["pending"], min_confidence=0.5) == 0


def test_nothing_is_overwritten_unasked(project, tmp_path):
    (out := tmp_path / "out.csv").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        project.export(out)
    assert out.read_text() == "mine"
    assert project.export(out, force=True) == 40
    (tmp_path / "link.csv").hardlink_to(project.path)
    with pytest.raises(InputError, match="the project itself"):
        project.export(tmp_path / "link.csv", force=True)
