import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.codebook.roll_up import PositiveUnknown
from robust_icl_tui.codebook.task import Label
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.workflow.audit.proposals import propose
from tests import fakes


@pytest.mark.parametrize(
    ("labels", "goal"),
    [
        ((Label("yes", terms=("heart",)), Label("no")), Goal(0.9, 0)),
        ((Label("absent"), Label("present", any_part=True)), Goal(0.9, 1)),
        ((Label("left", terms=("left",)), Label("right", terms=("right",))), Goal(0.05)),
        ((Label("left"), Label("right")), Goal(0.05)),
    ],
)
def test_before_any_answer_the_one_marked_label_is_sought(tmp_path, engine, labels, goal):
    with Project.create(tmp_path / "p.db", "Which?", labels, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 10))
        assert propose(project.store) == goal


def test_not_stated_is_never_sought(tmp_path, engine):
    labels = ("never", "current", "former", "not stated")
    with Project.create(tmp_path / "p.db", "Smoking?", labels, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 30))
        for n in range(30):
            project.review(f"n{n}", "never" if n > 3 else "not stated" if n else "current")
        assert propose(project.store) == Goal(0.9, 1)


def test_a_doubtful_positive_label_is_not_guessed(tmp_path, engine):
    codebook = [yes_no("clear", "Is the margin clear?")]
    with Project.create(tmp_path / "p.db", codebook=codebook, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 10))
        assert project.task.positive_in_doubt and propose(project.store) == Goal(0.05)
        with pytest.raises(PositiveUnknown):
            project.finish(tmp_path / "next.csv", max_error=0.1, by="patient")


def test_the_abnormal_reports_are_sought(tmp_path, engine):
    codebook = [yes_no("normal", "Is the report normal?", ["normal"])]
    with Project.create(tmp_path / "p.db", codebook=codebook, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 10))
        assert propose(project.store) == Goal(0.9, project.task.find("no"))
