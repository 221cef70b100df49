from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from robust_icl_tui.workflow.audit.patients import by_patient

from robust_icl_tui.codebook.named_task import Condition, NamedTask, Rules, yes_no
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.workflow.audit.units import NONE, Units
from robust_icl_tui.workflow.codebook.patients import roll_up
from tests import fakes

HEART, SKIN = yes_no("heart", "Heart?", fakes.WORDS[0]), yes_no("skin", "Skin?", fakes.WORDS[2])
TRUTHS = {
    "heart": lambda n: "yes" if n % 3 == 0 else "no",
    "skin": lambda n: "yes" if n % 3 == 2 else "no",
}


def finish(make, project, truths, **goal):
    """Gives the last step, and the files on the way."""
    path, files = project.path.with_name("next.csv"), []
    while not (step := project.finish(path, force=True, **goal)).done:
        files.append((step.is_audit, fakes.read_csv(path)))
        make.read(project, truths, [row["id"] for row in files[-1][1]])
        assert len(files) < 20
    return step, files


def test_one_random_note_serves_all_tasks(codebook_project):
    project = codebook_project([HEART, SKIN], TRUTHS)
    step, files = finish(codebook_project, project, TRUTHS, max_error=0.1)
    assert list(files[0][1][0]) == ["id", "text", "review_heart", "review_skin"]
    drawn = sum(len(rows) for is_audit, rows in files if is_audit)
    assert 0 < drawn == max(one.flow.drawn + one.flow.read_aside for one in step.tasks)
    assert all("at most 10%" in one.claim and one.flow.unread for one in step.tasks)


def test_a_goal_for_patients_draws_patients_and_claims_nothing_of_notes(codebook_project):
    truths = {"heart": lambda n: "yes" if n % 3 == 0 else "no"}
    latest = NamedTask("heart", HEART.task, Rules(roll_up="latest"))
    project = codebook_project([latest], truths, notes=300)
    step, files = finish(codebook_project, project, truths, max_error=0.15, by="patient")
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
    step, _ = finish(codebook_project, project, truths, max_error=0.1)
    before = step.tasks[1].progress.units
    assert "of the 150 notes" in step.tasks[1].claim and (before.label == 2).sum() > 20
    key = f"n{np.flatnonzero(~before.read & (before.label == 2))[0]}"
    project.of_task("heart").review(key, "no")
    assert not project.of_task("skin").status()["accepted"]
    step, files = finish(codebook_project, project, {"skin": lambda n: "no"})
    assert [row["id"] for _, rows in files for row in rows] == [key]


@pytest.mark.parametrize("rule", ["any", "latest", "majority"])
def test_a_patients_label_is_the_one_that_the_export_gives(rule):
    task = NamedTask("t", Task("?", tuple(map(Label, "abc"))), Rules(roll_up=rule))
    ids, zeros = np.arange(3), np.zeros(3, int)
    for labels, read in product(product(range(3), repeat=3), product((False, True), repeat=3)):
        label, read_at = np.array(labels), np.where(read, 1, NONE)
        notes = Units(
            Goal(0.1), ids, [], [], read_at, label, label, label, zeros + 0.1, zeros, zeros > 0
        )
        ours = by_patient(notes, [[0, 1, 2]], task, 3)
        statuses = ["reviewed" if one else "predicted" for one in read]
        theirs = roll_up(
            task,
            [
                SimpleNamespace(
                    id=n, date="", status=status, label=one, review_label=one, confidence=0.9
                )
                for n, (one, status) in enumerate(zip(labels, statuses, strict=True))
            ],
        )
        assert (ours.label[0], ours.read[0]) == (theirs.label, theirs.status == "reviewed")
