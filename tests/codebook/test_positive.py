import json
from dataclasses import replace

import pytest

from robust_icl_tui import Project
from robust_icl_tui.cli import common
from robust_icl_tui.codebook import roll_up
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.files.codebook_table import from_cells
from tests import fakes

ASK = "?"


def named(question, labels="", **cells):
    [one] = from_cells({"name": "a", "question": question, "labels": labels, **cells}, [])
    return one


@pytest.mark.parametrize(
    ("question", "labels", "terms", "positive"),
    [
        ("Is there a pleural effusion?", "", "", "yes"),
        ("Did the patient fall?", "Y|N", "", "Y"),
        ("Was the patient readmitted within 30 days?", "0|1", "", "1"),
        ("Is any margin involved?", "yes|no|not stated", "margin", "yes"),
        ("Delirium?", "", "confused", "yes"),
        ("Effusion", "absent|present", "", "present"),
        ("Result", "normal|abnormal", "", "abnormal"),
        ("Outcome", "no fall|fall", "", "fall"),
        ("Consent", "documented|not documented", "", "documented"),
        ("Is the ECG normal?", "", "", "no"),
        ("Is the report within normal limits?", "", "", "no"),
        ("Is the patient alive?", "", "no: died", "no"),
        ("Is there any deviation from normal?", "", "", ASK),
        ("Is the potassium above normal?", "", "", ASK),
        ("Is the patient free of disease?", "", "disease", ASK),
        ("Is the margin clear?", "", "margin", ASK),
        ("Is the patient alive?", "1|0", "", ASK),
        ("Is there adequate pain control?", "", "", ASK),
        ("Was the recovery uneventful?", "", "", ASK),
        ("Were all doses taken?", "", "dose", ASK),
        ("Can she walk?", "", "", ASK),
        ("Vital status", "alive|dead", "", ASK),
        ("Margin", "involved|clear", "", ASK),
        ("Is there an effusion?", "1|0|9", "", "1"),
        ("Is the margin clear?", "yes|no|close", "", ASK),
        ("Has she stopped smoking?", "", "smok", ASK),
        ("Is the potassium outwith normal limits?", "", "", ASK),
        ("Grade", "0|1|2", "", None),
        ("Side", "left|right", "", None),
        ("Sex", "M|F", "", None),
        ("Smoking", "current|former|never|not stated", "", None),
    ],
)
def test_the_positive_label_is_inferred_only_beyond_doubt(question, labels, terms, positive):
    one = named(question, labels, terms=terms)
    task = one.task
    found = (
        ASK if task.positive_in_doubt else task.positive is not None and task.names[task.positive]
    )
    assert (found or None) == positive
    assert one.roll_up == ("any" if positive else "latest")
    if positive not in (None, ASK):
        assert roll_up.describe(one) == f"a patient is {positive} if any note is {positive}"


def test_not_stated_cannot_be_the_finding():
    assert named("Stage", "N0|N1|NX|not stated").task.silent == (2, 3)
    for label in ("not tested or not stated", "Not done/unknown", "unknown, not recorded"):
        assert named("Result", f"positive|negative|{label}").task.silent == (2,)
    assert named("Result", "positive|negative or unknown").task.silent == ()
    with pytest.raises(Exception, match="cannot be the positive label"):
        named("Is it?", "yes|no|unknown", positive="unknown")


@pytest.fixture
def margins(tmp_path, engine):
    """A task as the last release stored it, with its guess that "yes" prevails."""
    labels = Label("yes", any_part=True), Label("no")
    book = [NamedTask("clear", Task("Is the margin clear?", labels))]
    with Project.create(tmp_path / "study.db", codebook=book, engine=engine) as project:
        db = project.store.db
        db.run("UPDATE tasks SET rules = ?", json.dumps({"roll_up": "any"}))
        db.run("UPDATE wordings SET body = json_remove(body, '$.labels[0].positive', '$.type')")
        project.add_notes(fakes.notes_file(tmp_path, 8))
        project.review("n0", "yes")
        yield project


def test_a_script_is_told_to_state_a_doubtful_finding_once(margins, run, tmp_path):
    assert margins.note("n7").id in margins.store.notes.queue("import", 99)
    margins.review("n7", "no")
    assert "--task-name clear --positive LABEL" in run("export out.csv --by patient", 1).stderr
    assert not (tmp_path / "out.csv").exists()
    assert "a patient is no if any note is no" in run("task --positive no").stderr
    (tmp_path / "book.csv").write_text("name,question,positive\nclear,Is the margin clear?,\n")
    run("task --codebook book.csv")
    run("export out.csv --by patient")
    assert list(fakes.read_csv(tmp_path / "out.csv")[0].values())[:4] == [
        "P0",
        "no",
        "reviewed",
        "n7",
    ]
    assert [label.any_part for label in margins.task.labels] == [False, True]


def test_a_command_at_a_terminal_asks_and_goes_on(margins, run, tmp_path, monkeypatch):
    margins.review("n7", "no")
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert "Which is the finding?" in run("export out.csv --by patient", typed="2\n").stderr
    assert fakes.read_csv(tmp_path / "out.csv")[0]["clear"] == "no"
    assert "Which is" not in run("export again.csv --by patient").stderr


def test_a_rule_that_needs_no_finding_asks_for_none(margins):
    latest = replace(margins.named_task, rules=replace(margins.named_task.rules, roll_up="latest"))
    assert roll_up.in_doubt([latest]) and not roll_up.in_doubt([latest], by_patient=True)
    margins.edit_task(positive="neither")
    assert (margins.named_task.roll_up, roll_up.in_doubt(margins.codebook)) == ("latest", [])
