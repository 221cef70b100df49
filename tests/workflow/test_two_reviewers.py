import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.workflow import reviewing
from tests import fakes


@pytest.fixture
def colleague(project):
    with Project(project.path, reviewer="ada") as other:
        yield other


@pytest.mark.parametrize("first", [None, "Heart"])
def test_an_answer_given_since_the_note_was_shown_is_not_replaced(project, colleague, first):
    if first:
        colleague.review("n0", first)
    shown = project.note("n0")
    colleague.review("n0", "Lung")
    with pytest.raises(reviewing.ConflictError) as conflict:
        reviewing.review(project.store, shown, 2)
    assert (conflict.value.who, conflict.value.answer) == ("ada", "Lung")
    assert project.note("n0").review_label == 1
    reviewing.review(project.store, shown, 2, replace=True)
    assert project.note("n0").review_label == 2
    project.undo()
    assert (project.note("n0").reviewer, project.note("n0").review_label) == ("ada", 1)


def test_a_review_that_was_taken_back_is_no_conflict(project, colleague):
    colleague.review("n0", "Lung")
    shown = project.note("n0")
    colleague.undo()
    reviewing.review(project.store, shown, 2)
    assert project.note("n0").review_label == 2


def test_undo_leaves_what_others_did(project, colleague):
    project.review("n0", "Heart")
    colleague.review("n1", "Lung")
    reviewing.skip(colleague.store, colleague.note("n2").id)
    assert [project.undo(), project.undo()] == ["n0", None]
    assert [colleague.undo(), colleague.undo(), colleague.undo()] == ["n2", "n1", None]


def test_undo_says_when_another_answer_has_taken_the_reviews_place(project, colleague):
    project.review("n0", "Heart")
    project.review("n1", "Heart")
    colleague.review("n1", "Lung")
    with pytest.raises(ProjectError, match="ada has answered"):
        project.undo()
    assert [project.note(id).review_label for id in ("n0", "n1")] == [0, 1]
    assert project.undo() == "n0"


def test_undo_never_takes_an_older_review_in_place_of_an_audit_answer(project):
    project.predict(strategy="ucb")
    project.review("n0", "Heart")
    project.audit(sample := project.path.with_name("sample.csv"), size=5)
    project.review(fakes.read_csv(sample)[0]["id"], "Heart")
    with pytest.raises(ProjectError, match="for an audit"):
        project.undo()
    assert project.status()["reviewed"] == 2


def test_undo_leaves_an_import_alone(project, tmp_path):
    project.review("n0", "Heart")
    project.add_reviews(fakes.write_csv(tmp_path / "r.csv", ("id", "label"), [("n2", "Skin")]))
    assert [project.undo(), project.undo()] == ["n0", None]
    assert project.note("n2").review_label == 2
