import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.workflow import reviewers
from tests.store.helpers import start


def queue(project, limit=40):
    store = project.store
    ids = reviewers.own_queue(store, store.log.who, lambda n: store.notes.due()[:n], limit)
    return [note.key for note in store.notes.get(ids)]


def test_skips_and_undo_are_each_reviewers_own(project, ben):
    for key in ("n1", "n0"):
        project.skip(project.note(key).id)
    ben.skip(ben.note("n0").id)
    assert (queue(project, 2), queue(project)[-2:]) == (["n2", "n3"], ["n1", "n0"])
    assert (queue(ben, 2), queue(ben)[-1]) == (["n1", "n2"], "n0")
    assert (project.undo(), ben.undo(), ben.undo()) == ("n0", "n0", None)
    assert (queue(project, 2), queue(ben, 2)) == (["n0", "n2"], ["n0", "n1"])


def test_a_change_of_reviewer_keeps_one_spelling_of_a_name(project, ben):
    ben.review("n0", "Heart")
    project.review("n1", "Lung")
    project.change_reviewer(" ben ")
    assert project.reviewer == "Ben"
    assert project.undo() == "n0"
    for name in ("", "x" * 61, "a\x1bb"):
        with pytest.raises(InputError, match="reviewer's name"):
            project.change_reviewer(name)


def test_two_windows_never_hold_the_same_note(project, ben):
    ours, theirs = project.window(), ben.window()
    assert [ours.hold(1), theirs.hold(1), theirs.hold(2), ours.hold(2)] == [1, 0, 1, 0]
    with project.store.write():  # a busy project still says who holds what
        assert [theirs.hold(1), theirs.hold(5)] == [False, True]
    assert ours.hold(3) and theirs.hold(1)
    ours.release()
    assert theirs.hold(3)


def test_a_killed_window_holds_nothing(project):
    code = "window = project.window(); print(window.hold(1), flush=True); input()"
    window = project.window()
    with start(code, project.path) as other:
        assert other.stdout.readline() == "True\n" and not window.hold(1)
        other.kill()
    assert window.hold(1)
