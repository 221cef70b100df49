import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from sqlite_utils import Migrations

from robust_icl_tui import Project
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import files, integrity
from tests import fakes
from tests.store.helpers import start, tables

plain_only = pytest.mark.parametrize("passphrase", [None])


@pytest.fixture
def closed(project):
    project.review("n0", "Heart")
    project.close()
    return project.path


def folder_state(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


@contextmanager
def next_release(monkeypatch, migrate):
    migrations = Migrations("robust_icl_tui")
    for released in files.migrations._migrations:
        migrations(name=released.name)(released.fn)
    migrations(name="m999_for_a_test")(migrate)
    with monkeypatch.context() as patch:
        patch.setattr(files, "migrations", migrations)
        yield


def test_a_migration_backs_up_first_and_a_newer_format_is_refused(closed, reopen, monkeypatch):
    with next_release(monkeypatch, lambda db: db.execute("CREATE TABLE later (id INTEGER)")):
        for _ in range(2):
            with reopen(closed) as migrated:
                assert "later" in tables(migrated)
    [backup] = files.migration_backups(closed)
    assert backup.stat().st_mode & 0o777 == 0o600
    with reopen(backup) as old:
        assert "later" not in tables(old)
        assert old.note("n0").review_label == 0

    before = folder_state(closed)
    with pytest.raises(ProjectError, match=r"newer release\. Upgrade"):
        reopen(closed)
    assert folder_state(closed) == before


def test_a_migration_that_fails_changes_nothing(closed, reopen, monkeypatch):
    def fail(db):
        db.execute("DELETE FROM notes")
        raise ZeroDivisionError

    with next_release(monkeypatch, fail), pytest.raises(ZeroDivisionError):
        reopen(closed)
    with reopen(closed) as project:
        assert project.status()["notes"] == 40


def another_database(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE theirs (id)")


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("id,text\n1,a note\n"),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"x" * 8192),
        another_database,
    ],
)
def test_a_file_that_is_not_a_project_is_left_alone(tmp_path, reopen, make):
    make(path := tmp_path / "other.db")
    before = folder_state(path)
    with pytest.raises(ProjectError, match="is not a project"):
        reopen(path)
    assert folder_state(path) == before


@plain_only
def test_a_missing_file_or_a_folder_is_explained(tmp_path, reopen):
    with pytest.raises(ProjectError, match="There is no project"):
        reopen(tmp_path / "none.db")
    with pytest.raises(ProjectError, match="cannot be read"):
        reopen(tmp_path)
    with pytest.raises(ProjectError, match="is a folder"):
        Project.create(tmp_path, "Which?", force=True)
    with pytest.raises(ProjectError, match="cannot be written"):
        Project.create(tmp_path / "none" / "new.db", "Which?")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2 + 7],
        lambda data: data[: 4096 * 12],
        lambda data: data[:8192] + b"\xff" * 4096 * 20 + data[8192 + 4096 * 20 :],
    ],
    ids=["cut", "cut at a page", "overwritten"],
)
def test_a_damaged_file_is_named_and_not_harmed(closed, reopen, damage):
    closed.write_bytes(damage(closed.read_bytes()))
    before = folder_state(closed)
    with pytest.raises(ProjectError, match="damaged"), reopen(closed) as project:
        project.review("n1", "Lung")
    assert folder_state(closed) == before


def test_a_damaged_page_of_text_is_found_by_the_check_and_never_quoted(project, reopen):
    page = project.store.db.value("SELECT rootpage FROM sqlite_master WHERE name = 'texts'")
    project.close()
    with project.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 64)
    with reopen(project.path) as again:
        for read in (lambda: again.note("n0"), lambda: integrity.faults(again.store)):
            with pytest.raises(ProjectError, match=r"is damaged\. Restore it from a backup\.$"):
                read()


def test_a_full_disk_loses_nothing(project, reopen, tmp_path):
    """SQLite's own limit on pages fails exactly as a full disk does."""
    project.review("n0", "Heart")
    more = fakes.notes_file(tmp_path, 400)
    project.store.db.run("PRAGMA max_page_count = 1")
    with pytest.raises(ProjectError, match="the disk is full"):
        project.add_notes(more)
    assert project.status()["notes"] == 40

    project.store.db.run("PRAGMA max_page_count = 100000")
    assert project.add_notes(more)[0].added == 360
    assert project.note("n0").review_label == 0
    assert integrity.faults(project.store) == []


def test_writes_that_the_system_refuses_lose_nothing(closed, reopen):
    folder = closed.parent
    more, names = fakes.notes_file(folder, 400), set(folder.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with reopen(closed) as project:
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
        try:
            for write in (lambda: project.add_notes(more), lambda: project.backup(folder / "b")):
                with pytest.raises(ProjectError, match="has space"):
                    write()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (project.status()["notes"], project.status()["reviewed"]) == (40, 1)
        assert integrity.faults(project.store) == []
    assert set(folder.iterdir()) == names


@pytest.fixture
def review_as_a_user(closed, passphrase, capfd):
    """Gives the last line of the error, if there is one."""
    without_rights = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    if without_rights and (
        not shutil.which("setpriv") or subprocess.run([*without_rights, "true"]).returncode
    ):
        pytest.skip("root ignores permissions, and setpriv cannot drop its rights here")

    def review():
        start(
            "project.review('n1', 'Lung')", closed, passphrase, before=without_rights
        ).communicate()
        return capfd.readouterr().err.strip().rpartition("\n")[2]

    return review


def test_a_read_only_folder_is_explained(closed, review_as_a_user):
    before = folder_state(closed)
    closed.parent.chmod(0o500)
    message = review_as_a_user()
    closed.parent.chmod(0o700)
    assert "ProjectError" in message and "the file and its folder" in message
    assert folder_state(closed) == before


@plain_only
def test_a_read_only_file_works_again_once_it_may_be_written(closed, review_as_a_user):
    closed.chmod(0o400)
    assert "Check the permissions" in review_as_a_user()
    closed.chmod(0o600)
    assert review_as_a_user() == ""


def test_the_project_its_log_and_its_backup_are_private(tmp_path, passphrase):
    mask = os.umask(0)
    try:
        with Project.create(tmp_path / "p.db", "Which?", passphrase=passphrase) as project:
            project.backup(tmp_path / "copy.db")
            modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    finally:
        os.umask(mask)
    assert modes == dict.fromkeys(("p.db", "p.db-wal", "p.db-shm", "copy.db"), 0o600)


def test_nothing_is_overwritten_unasked_or_while_it_is_open(project, passphrase, reopen):
    path, copy = project.path, project.path.with_name("copy.db")
    copy.write_text("mine")
    with pytest.raises(ProjectError, match="exists already"):
        project.backup(copy)
    assert copy.read_text() == "mine"
    with pytest.raises(ProjectError, match="is the project itself"):
        project.backup(path, force=True)
    with pytest.raises(ProjectError, match="open in another window"):
        Project.create(path, "Another?", force=True)
    project.close()

    with start(
        "project.review('n0', 'Heart'); print(flush=True); input()", path, passphrase
    ) as app:
        app.stdout.readline()
        with pytest.raises(ProjectError, match="open in another window"):
            Project.create(path, "Another?", force=True)
        app.kill()
    # The log that the killed process left must not find its way into the new file.
    with Project.create(path, "Another?", force=True) as new:
        assert (new.task.question, new.status()["notes"]) == ("Another?", 0)
