from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import NamedTask, yes_no
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.audit import budget
from robust_icl_tui.workflow.audit.survey import read_survey
from tests import fakes
from tests.finish.conftest import HEART, SKIN, TRUTHS, finish


def ids(files, *, blind):
    return [row["id"] for is_audit, rows in files if is_audit == blind for row in rows]


def test_a_budget_buys_one_sample_for_all_tasks_and_can_be_raised(codebook_project):
    project = codebook_project([HEART, SKIN], TRUTHS, notes=300, read=0)
    path = project.path.with_name("next.csv")
    first = project.finish(path, budget=100)
    assert "20 teach the app and 80 are one blind random sample" in first.remarks[-1]
    assert first.as_json()["remaining_in_all"] == 100
    step, files = finish(project, TRUTHS)
    taught, sample = ids(files, blind=False), ids(files, blind=True)
    assert (len(taught), len(sample), len({*taught, *sample})) == (20, 80, 100)
    for outcome in step.tasks:
        assert (outcome.flow.drawn, outcome.progress.read) == (80, 100)
        assert "of the 300 notes have a wrong label" in outcome.claim and outcome.accuracy
    assert not project.status()["accepted"]  # nobody has chosen a bound
    heart = project.summary().as_json()[0]
    assert heart["low"] <= 1 / 3 <= heart["high"] and heart["basis"] == "corrected"

    with pytest.raises(InputError, match="100 notes have been read or drawn"):
        project.finish(path, budget=50)
    step, files = finish(project, TRUTHS, budget=130)
    assert not ids(files, blind=False) and not set(sample) & set(ids(files, blind=True))
    assert [(one.flow.drawn, one.progress.attempt) for one in step.tasks] == [(110, 1)] * 2
    assert "enlarged" in project.methods()
    with pytest.raises(ProjectError, match="Table 1 is uncorrected"):
        project.finish(path, find="yes")
    step, files = finish(project, TRUTHS, max_error=0.15)
    assert not files and project.status()["accepted"] == 2 * 170


def test_earlier_reading_counts_and_a_budget_that_leaves_no_sample_is_refused(codebook_project):
    project = codebook_project([HEART, SKIN], TRUTHS)
    with pytest.raises(InputError, match="30 notes were read before"):
        project.finish(project.path.with_name("next.csv"), budget=35)
    assert not project.has_goal()
    step, files = finish(project, TRUTHS, budget=60)
    assert len(ids(files, blind=True)) == 30 and step.cycle.read == 60


def test_a_task_that_comes_late_is_taught_before_its_sample(codebook_project):
    project = codebook_project([HEART], {"heart": TRUTHS["heart"]})
    project.change_codebook([HEART, SKIN])
    step, _ = finish(project, TRUTHS, budget=70)
    assert step.tasks[1].flow.ranked >= 6 and step.cycle.read <= 70


def test_a_budget_of_patients_counts_patients(codebook_project):
    project = codebook_project([HEART, SKIN], TRUTHS, notes=300, read=0)
    step, files = finish(project, TRUTHS, budget=40, by="patient")
    assert 35 < len({row["patient"] for _, rows in files for row in rows}) == step.cycle.read <= 40
    assert "of the 100 patients" in step.tasks[0].claim
    assert "A patient is yes if any note is yes" in step.tasks[0].summary
    assert not read_survey(project.store, "note").in_sample.any()


def test_a_precision_is_a_budget_that_is_raised_once(codebook_project):
    useless = yes_no("coin", "Heads?", ["heads"])
    truths = {"coin": lambda n: "yes" if fakes.noise(n, size=1)[0] > 0 else "no"}
    project = codebook_project([useless], truths, notes=600, read=0)
    step, files = finish(project, truths, precision=0.08)
    assert [is_audit for is_audit, _ in files][-2:] == [True, True]
    row = project.summary().as_json()[0]
    assert 0.06 < (row["high"] - row["low"]) / 2 < 0.085 and step.cycle.read < 180


@pytest.mark.parametrize(("tolerance", "misses"), [("1", False), ("", True)])
def test_a_value_is_wrong_outside_its_tolerance(tmp_path, engine, tolerance, misses):
    age = NamedTask("age", Task("Age?", type="number", unit="years", tolerance=tolerance))
    with Project.create(tmp_path / "p.db", codebook=[age], engine=engine) as project:
        rows = [(f"n{n}", f"Age {20 + n % 50} years, seen in room 7.") for n in range(120)]
        project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text"), rows))
        for n in range(10):
            project.review(f"n{n}", str(20 + n))
        step, _ = finish(project, {"age": lambda n: str(20 + n % 50 + n % 2)}, budget=50)
        [outcome] = step.tasks
        assert (outcome.flow.drawn_misses > 10) == misses and "a wrong number" in outcome.claim
        assert outcome.flow.drawn_misses or "off by more than 1 years" in outcome.claim
        project.change_task(replace(project.task, tolerance="5"))
        assert project.finish(tmp_path / "next.csv").tasks[0].flow == outcome.flow
        unread = next(f"n{n}" for n in range(120) if project.note(f"n{n}").status == "predicted")
        note_id = project.note(unread).id
        project.erase(note=unread)
        for query in ("frozen WHERE note_id", "audit_units WHERE unit"):
            assert project.store.db.column(f"SELECT value FROM {query} = ?", note_id) == [None]


def test_the_goal_line_has_one_figure_and_the_reviewers_own_pace(codebook_project, monkeypatch):
    class Clock(datetime):
        at = datetime(2030, 1, 1, tzinfo=UTC)

        @classmethod
        def now(cls, tz=None):
            return cls.at

    monkeypatch.setattr("robust_icl_tui.store.log.datetime", Clock)
    project = codebook_project([HEART, SKIN], TRUTHS, notes=400, read=0)
    for n in range(10):
        Clock.at += timedelta(seconds=3600 if n == 5 else 90)  # with a break for lunch
        codebook_project.read(project, TRUTHS, [f"n{n}"])
    project.finish(project.path.with_name("next.csv"), budget=210)
    assert project.goal_status().wordings[-1] == "10 notes read · 200 to go, about 5 hours"


def test_the_first_budget_for_a_precision_leaves_its_sample_whole():
    first = budget.first_budget(0.05, 5000, 0)
    worst, usual = budget.promise(5000, budget.teaching(first), first - budget.teaching(first))
    assert 0.045 < usual <= 0.05 < worst
