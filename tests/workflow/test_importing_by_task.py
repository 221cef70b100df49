import json

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import Condition, NamedTask, tick_box, yes_no
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.store import integrity
from tests.fakes import read_csv, write_csv

SIGNS = ("cough", "fever, high", "rash")


@pytest.fixture
def study(tmp_path, engine):
    tasks = [
        yes_no("fall", "Did they fall?"),
        NamedTask("harm", Task("How bad?", tuple(map(Label, ("none", "minor", "major"))))),
        *(tick_box("signs", "Which signs?", option) for option in SIGNS),
    ]
    with Project.create(tmp_path / "p.db", codebook=tasks, engine=engine) as project:
        project.add_notes(write_csv(tmp_path / "n.csv", ("id", "text"), ["aA", "bB", "cC"]))
        yield project


@pytest.fixture
def table(tmp_path):
    return lambda header, *rows: write_csv(tmp_path / "t.csv", header.split(), rows)


def examples(project, name):
    one = project.of_task(name)
    return {e.key: one.task.names[e.label] for e in one.store.examples.get(range(1, 20))}


def reviews(project, name):
    one = project.of_task(name)
    labels = {key: one.note(key).review_label for key in "abc"}
    return {key: one.task.names[label] for key, label in labels.items() if label is not None}


def test_examples_have_a_column_for_each_task_and_a_blank_is_no_answer(study, table):
    rows = [("1", "x", "1.0", "Minor"), ("2", "y", "FALSE", ""), ("3", "z", "", "NULL")]
    path = table("id text Fall HARM", *rows, ("4", "", "no", ""), ("5", "w", "N", '["a", "b"]'))
    [account] = study.add_examples(path)
    assert str(account) == "t.csv: 5 read, 3 added, 0 duplicates, 1 unanswered, 1 refused"
    assert account.by_task == {"fall": 3, "harm": 1}
    assert [one.line for one in account.refused_answers] == [6]
    assert examples(study, "fall") == {"1": "yes", "2": "no", "5": "no"}
    assert examples(study, "harm") == {"1": "minor"}
    assert study.add_examples(path)[0].duplicates == 3
    assert study.undo_import().examples == 3
    assert examples(study, "fall") == examples(study, "harm") == {}


def test_taking_back_one_tasks_labels_leaves_the_examples_to_the_others(study, table):
    study.add_examples(table("id text fall", ("1", "x", "yes")))
    study.of_task("harm").add_examples(table("id text label", ("1", "x", "major")))
    assert examples(study, "harm") == {"1": "major"}
    study.undo_import()
    assert (examples(study, "fall"), examples(study, "harm")) == ({"1": "yes"}, {})
    assert study.of_task("harm").sources() == integrity.faults(study.store) == []


@pytest.mark.parametrize(
    ("cell", "ticked"),
    [
        ("Cough | rash", "yny"),
        ('["fever, high"]', "nyn"),
        ("fever, high", "nyn"),
        ("cough, rash", "yny"),
        ("['rash', 'cough']", "yny"),
        ('{"choices": ["rash"]}', "nny"),
        ("[]", "nnn"),
        ("none", "nnn"),
    ],
)
def test_a_group_imports_from_one_cell(study, table, cell, ticked):
    study.add_reviews(table("id review_signs", ("a", cell), ("b", "")))
    found = [reviews(study, one.name) for one in study.codebook[2:]]
    assert found == [{"a": {"y": "yes", "n": "no"}[mark]} for mark in ticked]


def test_a_labelling_tools_list_of_labels_fills_the_only_group(study, tmp_path):
    rows = [{"id": 1, "text": "x", "label": ["rash", "cough"], "Comments": []}]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    study.add_examples(tmp_path / "all.jsonl")
    assert [examples(study, one.name)["1"] for one in study.codebook[2:]] == ["yes", "no", "yes"]


def test_a_list_of_findings_answers_only_the_tasks_that_it_ever_lists(tmp_path, table):
    tasks = [yes_no(name, f"{name}?") for name in ("effusion", "nodule", "normal", "urgent")]
    rows = [("1", "x", "nodule|scoliosis", "false"), ("2", "y", "[]", "true")]
    with Project.create(tmp_path / "q.db", codebook=tasks) as project:
        [account] = project.add_examples(table("id text labels normal", *rows))
        assert account.by_task == {"nodule": 2, "normal": 2}
        assert examples(project, "nodule") == {"1": "yes", "2": "no"}
        assert "no task is named for: 'scoliosis'" in account.remarks[0]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("id review_fall review_harm", ("a", "yes", "huge"), "'huge' in 'review_harm' is unknown"),
        ("id review_fall review_signs", ("a", "yes", "rash|itch"), "'itch'.*cough, fever"),
        ("id review_label", ("a", "yes"), r"review_fall, review_harm.*--task-name"),
        ("id fall fall_status", ("a", "yes", "predicted"), "named for a task"),
        ("id review_fall", ("z", "yes"), "no note has this id"),
    ],
)
def test_a_bad_file_changes_no_task(study, table, header, row, message):
    with pytest.raises(InputError, match=message):
        study.add_reviews(table(header, row))
    assert reviews(study, "fall") == {}


def test_reviews_for_several_tasks_are_one_import(study, table):
    study.of_task("harm").review("a", "none")
    rows = [("a", "no", "Y", "major"), ("b", "yes", "", ""), ("c", "", "", "minor")]
    account = study.add_reviews(table("id fall review_fall review_harm", *rows))
    assert (reviews(study, "fall"), reviews(study, "harm")) == (
        {"a": "yes"},
        {"a": "major", "c": "minor"},
    )
    assert (account.added, account.blank) == (2, 1)
    assert list(map(str, account.replacements)) == ["a [harm]: none (tester) → major"]
    assert study.undo_import(account.number).reviews == 3
    assert (reviews(study, "fall"), reviews(study, "harm")) == ({}, {"a": "none"})


def test_a_condition_follows_its_label_when_others_are_removed(tmp_path):
    harm = NamedTask("harm", Task("How bad?", tuple(map(Label, ("a", "b", "c", "d")))))
    scan = yes_no("scan", "Scanned?", only_if=Condition("harm", ("d",)))
    with Project.create(tmp_path / "q.db", codebook=[harm, scan]) as project:
        with pytest.raises(InputError, match="'scan' applies only if harm = d"):
            project.of_task("harm").remove_label("d")
        project.of_task("harm").remove_label("a")
        assert project.store.db.rows("SELECT labels FROM conditions") == [("[2]",)]


def test_a_wide_export_comes_back_as_reviews_and_its_guesses_do_not(study, tmp_path):
    study.predict(strategy="zero-shot")
    study.of_task("harm").review("a", "none")
    study.export(tmp_path / "out.csv")
    study.of_task("harm").review("a", "major")
    rows = read_csv(tmp_path / "out.csv")
    rows[1]["review_fall"] = "yes"
    account = study.add_reviews(write_csv(tmp_path / "in.csv", rows[0], map(dict.values, rows)))
    assert (account.added, account.outdated) == (1, ["a"])
    assert (reviews(study, "fall"), reviews(study, "harm")) == ({"b": "yes"}, {"a": "major"})


def test_second_opinions_for_several_tasks_are_taken_back_together(study, table, tmp_path):
    study.add_reviews(table("id fall harm", *((id, "no", "none") for id in "abc")))
    study.second_review(tmp_path / "blind.csv", size=3, reviewer="Bo")
    second = table("id review_fall review_harm", *((id, "yes", "none") for id in "abc"))
    assert study.add_reviews(second, reviewer="Bo").added == 3
    assert str(study.undo_import()) == "Took back 6 second opinions that Bo imported."
    assert reviews(study, "fall") == dict.fromkeys("abc", "no")
