import shutil
from pathlib import Path

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store import integrity
from robust_icl_tui.workflow.imports import undo
from tests import fakes
from tests.fakes import write_csv


def test_notes_go_with_their_text_and_the_same_ids_can_come_again(project, tmp_path):
    path = write_csv(tmp_path / "cut.csv", ("id", "text"), [("x", "zqfragment"), ("y", "rash")])
    project.add_notes(path)
    project.predict(strategy="ucb")
    assert str(project.undo_import()) == "Took back 2 notes that tester imported."
    assert project.status()["notes"] == project.status()["predicted"] == 40
    assert b"zqfragment" not in project.path.read_bytes()
    assert integrity.faults(project.store) == []
    assert project.add_notes(write_csv(path, ("id", "text"), [("x", "whole")]))[0].added == 1


def test_reviewed_notes_and_checked_examples_are_not_taken_unasked(project):
    project.review("n3", "Lung")
    with pytest.raises(ProjectError, match=r"on 1 of its 40 notes.*--force"):
        project.undo_import()
    assert project.status()["notes"] == 40
    assert project.undo_import(force=True).notes == 40
    project.check_example("good", project.store.examples.get([1])[0].key, "Skin")
    with pytest.raises(ProjectError, match="checked 1 of its examples"):
        project.undo_import()
    assert project.undo_import(force=True).examples == 60
    assert (project.sources(), project.task.names) == ([], fakes.LABELS)


def test_examples_take_their_source_new_labels_and_merges_along(project, tmp_path):
    before = project.task
    rows = [("dry eye", "Eye"), ("deaf", "Ear"), ("itch", "Derm")]
    path = write_csv(tmp_path / "more.csv", ("text", "label"), rows)
    project.add_examples(path, merge={"Derm": "Lung"}, add_labels=True)
    project.predict(strategy="ucb")
    project.review("n0", "Eye")
    taken = project.undo_import()
    assert (taken.examples, taken.labels, taken.kept_labels) == (3, ["Ear"], ["Eye"])
    assert project.task.labels[:3] == before.labels
    assert project.task.names[project.note("n0").review_label] == "Eye"
    assert [source.name for source in project.sources()] == ["good", "bad"]
    project.predict()
    assert integrity.faults(project.store) == []


def test_a_first_import_leaves_a_project_without_labels_again(tmp_path):
    with Project.create(tmp_path / "p.db", "Which?") as project:
        project.add_examples(write_csv(tmp_path / "a.csv", ("text", "label"), ["ab", "cd"]))
        assert project.undo_import().labels == ["b", "d"]
        project.add_notes(write_csv(tmp_path / "b.csv", ("text", "choices"), [("2+2", "3|4")]))
        project.undo_import()
        assert (project.task.labels, project.task.own_choices) == ((), False)


def test_the_imports_of_a_released_project_can_be_taken_back(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1.db", tmp_path)
    with Project(path) as project:
        before, taken = project.status(), {"notes": 0, "examples": 0}
        for one in undo.imports(project.store):
            if one.of in taken:
                taken[one.of] += getattr(project.undo_import(one.number, force=True), one.of)
        assert taken == {kind: before[kind] for kind in taken}
        assert before["notes"] > project.status()["notes"] == project.status()["examples"] == 0


def answers(project):
    names = project.task.names
    return [names[project.note(f"n{n}").review_label] for n in range(6)]


@pytest.mark.parametrize(("gone", "kept"), [("Heart", "Skin"), ("Skin", "Heart")])
def test_merging_moves_every_answer_and_the_project_goes_on(project, tmp_path, gone, kept):
    project.predict(strategy="ucb")
    project.add_reviews(fakes.reviews_file(tmp_path, 6))
    project.review("n7", None)
    wanted = [kept if name == gone else name for name in answers(project)]
    project.merge_labels(gone, kept)
    assert answers(project) == wanted
    assert project.task.find(gone) == project.task.find(kept)
    assert project.add_examples(fakes.examples_file(tmp_path))[0].duplicates == 60
    said = [entry.what for entry in project.history() if "from a file" in entry.what]
    assert [words.split()[-1] for words in said] == wanted
    assert project.predict() and project.status()["predicted"] == 33
    assert len(project.note("n20").probabilities) == 2
    assert integrity.faults(project.store) == []
    project.predict(strategy="auto")


def test_only_an_unused_label_is_removed(empty, tmp_path):
    empty.add_notes(fakes.notes_file(tmp_path))
    empty.predict(strategy="zero-shot")
    empty.review("n1", "Skin")
    empty.review("n0", "Heart")
    with pytest.raises(InputError, match="'Heart' is the label of 1 review"):
        empty.remove_label("heart")
    empty.undo()
    empty.remove_label("heart")
    assert empty.task.names == ("Lung", "Skin")
    assert empty.note("n1").review_label == 1
    assert "Reviewed note n0: a label that was later removed" in [e.what for e in empty.history()]
    with pytest.raises(InputError, match="two labels or more"):
        empty.remove_label("Lung")


def test_labels_stay_while_an_audit_rests_on_them(project, tmp_path):
    project.predict(strategy="zero-shot")
    project.audit(tmp_path / "sample.csv", size=5)
    with pytest.raises(ProjectError, match="Withdraw the audit first"):
        project.merge_labels("Heart", "Lung")
    assert project.task.names == fakes.LABELS
