import openpyxl
import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.workflow.exports import saving
from tests.fakes import read_csv, write_csv


def sheet(project, path, ids=("n0", "n1", "n2")):
    note_ids = [project.note(id).id for id in ids]
    saving.save_sheet(
        project.store, path, project.codebook, note_ids, lambda *_: None, of="audit", named=False
    )
    return path


def fill(path, *answers, more=None):
    rows = [row | (more or {}) for row in read_csv(path)]
    for row, answer in zip(rows, answers, strict=False):
        row["review_label"] = answer
    write_csv(path, rows[0], [row.values() for row in rows])


def refuses(project, path, cause):
    before = path.read_bytes()
    assert not saving.is_spent_sheet(project.store, path)
    with pytest.raises(InputError, match=cause):
        project.export(path, force=True)
    assert path.read_bytes() == before


def test_a_sheet_with_a_typo_stays_until_it_is_imported(project, tmp_path):
    fill(path := sheet(project, tmp_path / "next.csv"), "Heart", "Lnug", "Skin")
    with pytest.raises(InputError, match="Lnug"):
        project.add_reviews(path)
    refuses(project, path, "holds 3 answers")
    fill(path, "Heart", "lung")
    project.add_reviews(path)
    project.review("n0", "Skin")
    assert saving.is_spent_sheet(project.store, path)
    project.undo_import()
    refuses(project, path, "holds 3 answers")


def test_a_sheet_with_a_column_of_the_readers_own_needs_force(project, tmp_path):
    fill(path := sheet(project, tmp_path / "next.csv"), more={"thoughts": "ask"})
    assert not saving.is_spent_sheet(project.store, path)
    assert project.export(path, force=True) == 40


def test_a_sheet_that_cannot_be_read_stays(project, tmp_path):
    (path := tmp_path / "next.csv").write_text('id,text,review_label\nn0,"open,Heart\n')
    refuses(project, path, "may hold answers")


def test_an_export_is_replaced_unless_someone_typed_into_it(project, tmp_path):
    project.review("n0", "Lung")
    project.review("n0", "Heart")
    project.export(path := tmp_path / "out.xlsx")
    project.erase(note="n1")
    project.export(path, force=True)
    book = openpyxl.load_workbook(path)
    assert book.active.data_validations.dataValidation[0].formula1 == '"Heart,Lung,Skin"'
    book.active["D2"] = "Lung"
    book.save(path)
    refuses(project, path, "holds 1 answer that")
    project.add_reviews(path)
    assert project.export(path, force=True) == 39


def test_a_second_reviewer_who_agrees_keeps_their_sheet_too(project, tmp_path):
    for id in ("n0", "n1"):
        project.review(id, "Heart")
    project.second_review(path := tmp_path / "second.csv", reviewer="Ada", size=2)
    fill(path, "Heart", "Heart")
    refuses(project, path, "holds 2 answers")
    fill(path, "Heart", "Lung")
    project.add_reviews(path, reviewer="Ada")
    assert project.export(path, force=True) == 40


def test_a_long_list_of_labels_is_offered_from_a_hidden_sheet(empty, tmp_path):
    empty.add_examples(
        write_csv(tmp_path / "e.csv", ("text", "label"), [("a", "Eye, left")]), add_labels=True
    )
    empty.add_notes(write_csv(tmp_path / "n.csv", ("id", "text"), [("n0", "Sore.")]))
    book = openpyxl.load_workbook(sheet(empty, tmp_path / "next.xlsx", ["n0"]))
    assert book.active.data_validations.dataValidation[0].formula1 == "Lists!$A$1:$D$1"
    assert next(book["Lists"].values) == ("Heart", "Lung", "Skin", "Eye, left")
    assert empty.add_reviews(tmp_path / "next.xlsx").blank == 1


def test_a_review_that_was_changed_in_both_its_columns_is_kept(project, tmp_path):
    fill(first := sheet(project, tmp_path / "next.csv"), "Heart")
    project.add_reviews(first)
    project.export(path := tmp_path / "out.csv")
    project.undo_import()
    project.check_target(path)
    path.write_text(path.read_text(encoding="utf-8").replace("Heart", "Lung"), encoding="utf-8")
    refuses(project, path, "holds 1 answer that")
