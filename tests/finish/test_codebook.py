import numpy as np
import pytest

from robust_icl_tui.codebook.named_task import Condition, NamedTask, Rules, yes_no
from robust_icl_tui.errors import InputError, ProjectError
from tests import fakes
from tests.finish.conftest import HEART, SKIN, TRUTHS, finish

LATEST = NamedTask("heart", HEART.task, Rules(roll_up="latest"))


def exported(project, by="note"):
    project.export(path := project.path.with_name("all.csv"), by=by, force=True)
    return fakes.read_csv(path)


def test_one_random_note_serves_all_tasks(codebook_project):
    project = codebook_project([HEART, SKIN], TRUTHS)
    step, files = finish(project, TRUTHS, max_error=0.1)
    assert list(files[0][1][0]) == ["id", "text", "review_heart", "review_skin"]
    drawn = sum(len(rows) for is_audit, rows in files if is_audit)
    assert 0 < drawn == max(one.flow.drawn + one.flow.read_aside for one in step.tasks)
    assert all("at most 10%" in one.claim and one.flow.unread for one in step.tasks)


def test_a_goal_for_patients_draws_patients_and_claims_nothing_of_notes(codebook_project):
    truths = {"heart": lambda n: "yes" if n % 3 == 0 else "no"}
    project = codebook_project([LATEST], truths, notes=300)
    step, files = finish(project, truths, max_error=0.15, by="patient")
    [outcome] = step.tasks
    assert "of the 100 patients have a wrong label" in outcome.claim
    patients = [row["patient"] for _, rows in files for row in rows]
    assert len(set(patients)) == len(patients) == 100 - 10 - outcome.flow.unread < 90
    assert not any(project.note(f"n{n}").hidden for n in range(300))


def test_a_note_that_is_wrongly_ruled_out_counts_against_a_conditional_task(codebook_project):
    other = yes_no("skin", "Skin?", fakes.WORDS[2], only_if=Condition("heart", ("no",)))
    truths = TRUTHS | {"skin": lambda n: TRUTHS["skin"](n) if n % 3 else None}
    project = codebook_project([HEART, other], truths)
    with pytest.raises(InputError, match="give that task a goal first"):
        project.of_task("skin").finish(project.path.with_name("next.csv"), max_error=0.1)
    step, _ = finish(project, truths, max_error=0.1)
    before = step.tasks[1].progress.units
    assert "of the 150 notes" in step.tasks[1].claim and (before.held.labels == 2).sum() > 20
    key = f"n{np.flatnonzero(~before.read & (before.held.labels == 2))[0]}"
    project.of_task("heart").review(key, "no")
    assert not project.of_task("skin").status()["accepted"]
    step, files = finish(project, {"skin": lambda n: "no"})
    assert [row["id"] for _, rows in files for row in rows] == [key]


@pytest.mark.parametrize("rule", ["any", "latest", "first", "majority"])
def test_a_claim_about_patients_accepts_patients_and_no_note(codebook_project, rule):
    tasks = [NamedTask("heart", HEART.task, Rules(roll_up=rule))]
    truths = {"heart": lambda n: "yes" if n % 3 == 0 and n % 12 < 6 else "no"}
    project = codebook_project(tasks, truths, read=12)
    step, _ = finish(project, truths, budget=25, by="patient")
    project.certify(0.6)
    units, patients = step.tasks[0].progress.units, exported(project, "patient")
    assert [row["heart"] for row in patients] == [HEART.task.names[n] for n in units.table.labels]
    assert [row["heart_status"] for row in patients] == [
        "reviewed" if read else "accepted" for read in units.read
    ]
    assert "accepted" not in {row["status"] for row in exported(project)}


def test_finding_patients_leaves_the_labels_of_notes_that_do_not_decide(codebook_project):
    truths = {"heart": TRUTHS["heart"]}
    project = codebook_project([LATEST], truths, 300)
    finish(project, truths, find="yes", sensitivity=0.8, by="patient")
    unread = [row for row in exported(project) if row["status"] == "predicted"]
    assert len(unread) > 100
    assert np.mean([row["label"] == truths["heart"](int(row["id"][1:])) for row in unread]) > 0.95


def test_a_left_out_option_keeps_its_value_and_no_claim_ends_unasked(codebook_project):
    truths = {"heart": TRUTHS["heart"]}
    project = codebook_project([LATEST], truths, 300)
    finish(project, truths, find="yes", sensitivity=0.8, by="patient")
    path, before = project.path.with_name("next.csv"), (project.claims(), len(project.history()))
    assert project.finish(path, find="yes").done
    with pytest.raises(ProjectError, match="The claim is withdrawn"):
        project.finish(path, by="note")
    taken = fakes.write_csv(path.with_name("mine.csv"), ("a", "b"), [(1, 2)])
    with pytest.raises(InputError, match="exists"):
        project.finish(taken, by="note", yes=True)
    assert (project.claims(), len(project.history())) == before
    goal = project.finish(path, sensitivity=0.7).tasks[0].progress.goal
    assert (goal.level, goal.label, goal.by) == (0.7, 0, "patient")
    assert project.finish(path, max_error=0.15, yes=True).tasks[0].progress.goal.by == "patient"


def test_a_conditional_tasks_figures_are_the_exports(codebook_project):
    other = yes_no("skin", "Skin?", fakes.WORDS[2], only_if=Condition("heart", ("no",)))
    truths = TRUTHS | {"skin": lambda n: TRUTHS["skin"](n) if n % 3 else None}
    project = codebook_project([HEART, other], truths)
    step, _ = finish(project, truths, max_error=0.1)
    outcome, shown, rows = step.tasks[1], step.as_json()["tasks"][1], exported(project)
    flow, statuses = outcome.flow, [row["skin_status"] for row in rows]
    assert shown["read"] == flow.ranked + flow.drawn + flow.read_aside == statuses.count("reviewed")
    assert shown["accepted"] == flow.unread == statuses.count("accepted")
    assert shown["not_applicable"] == statuses.count("not applicable")
    yes = [row["id"] for row in rows if row["skin"] == "yes"]
    right = np.mean([truths["skin"](int(key[1:])) == "yes" for key in yes])
    assert outcome.labels[0].units == len(yes)
    assert outcome.labels[0].ppv.low <= right <= outcome.labels[0].ppv.high


def test_another_roll_up_ends_a_claim_about_patients(codebook_project):
    truths = {"heart": TRUTHS["heart"]}
    project = codebook_project([LATEST], truths, 300)
    finish(project, truths, max_error=0.3, by="patient")
    project.edit_task(roll_up="majority")
    assert "withdrawn" in project.news()[0] and not project.store.audits.accepts_patients()
    project.edit_task(roll_up="latest")
    assert not finish(project, truths)[1] and project.store.audits.accepts_patients()
