"""A project whose file is renamed, deleted or replaced while it is open."""

import shutil

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import ProjectMovedError
from robust_icl_tui.store import integrity
from robust_icl_tui.store.drafts import kept_beside


@pytest.fixture
def working(project, tmp_path, monkeypatch):
    """With three reviews, and a backup that has the first."""
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    project.review("n0", "Heart")
    project.backup(tmp_path / "backup.db")
    project.review("n1", "Heart")
    project.review("n2", "Heart")
    return project


def refusal(project):
    with pytest.raises(ProjectMovedError) as first:
        project.review("n3", "Heart")
    with pytest.raises(ProjectMovedError) as second:
        project.store.state.set("theme", "dark")
    assert str(first.value) == str(second.value)
    project.close()
    return str(first.value)


def reviewed(reopen, path):
    with reopen(path) as project:
        assert integrity.faults(project.store) == []
        return project.status()["reviewed"]


def test_a_renamed_project_gets_all_its_work(working, reopen, tmp_path):
    renamed = working.path.rename(tmp_path / "renamed.db")
    assert f"All your work is in {renamed}" in refusal(working)
    assert list(tmp_path.glob("project.db*")) == []
    assert reviewed(reopen, renamed) == 3


def test_a_deleted_project_is_saved_beside_where_it_was(working, reopen, tmp_path):
    for file in tmp_path.glob("project.db*"):
        file.unlink()
    message = refusal(working)
    [rescued] = kept_beside(working.path)
    assert f"saved in {rescued}" in message and rescued.stat().st_mode & 0o777 == 0o600
    assert reviewed(reopen, rescued) == 3


@pytest.mark.parametrize("replace", [shutil.move, shutil.copy])
def test_a_replaced_project_is_saved_and_the_new_file_unharmed(working, reopen, tmp_path, replace):
    backup = (tmp_path / "backup.db").read_bytes()
    replace(tmp_path / "backup.db", working.path)
    message = refusal(working)
    [rescued] = kept_beside(working.path)
    assert f"saved in {rescued}" in message
    assert working.path.read_bytes() == backup
    assert (reviewed(reopen, working.path), reviewed(reopen, rescued)) == (1, 3)


@pytest.mark.parametrize("logged", [True, False])
def test_another_project_copied_over_it_is_unharmed(working, tmp_path, passphrase, logged):
    Project.create(other := tmp_path / "other.db", "Which?", passphrase=passphrase).close()
    if not logged:
        working.store.db.empty_log()
    shutil.copy(other, working.path)
    with pytest.raises(ProjectMovedError, match="overwritten while open"):
        working.store.db.check()
    working.close()
    assert working.path.read_bytes() == other.read_bytes()


def test_work_goes_to_the_apps_home_if_its_folder_is_deleted(working, reopen, tmp_path):
    (folder := tmp_path / "study").mkdir()
    with reopen(shutil.copy(tmp_path / "backup.db", folder)) as project:
        project.review("n1", "Heart")
        shutil.rmtree(folder)
        message = refusal(project)
    [rescued] = (tmp_path / "home").iterdir()
    assert str(rescued) in message and reviewed(reopen, rescued) == 2


def test_closing_says_where_the_work_is_if_nothing_else_has(working, reopen, tmp_path):
    renamed = working.path.rename(tmp_path / "renamed.db")
    with pytest.raises(ProjectMovedError, match=r"renamed\.db"):
        working.close()
    assert reviewed(reopen, renamed) == 3
