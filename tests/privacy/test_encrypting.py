import resource
import sys

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import PassphraseError, ProjectError
from robust_icl_tui.store import integrity
from robust_icl_tui.workflow.maintenance import erasing
from tests import fakes
from tests.store.helpers import SMALL, bytes_of, start, tables

SECRET = 'it\'s "Größe"; --'


def is_readable(path):
    return any(word in bytes_of(path) for word in (b"(visit ", b"Which organ", b"SQLite format"))


@pytest.mark.parametrize("passphrase", [SECRET])
def test_the_file_its_log_and_its_backups_are_encrypted(project, tmp_path):
    project.backup(tmp_path / "copy.db")
    assert (tmp_path / "project.db-wal").stat().st_size > 0
    assert not is_readable(project.path) and not is_readable(tmp_path / "copy.db")
    with Project(tmp_path / "copy.db", passphrase=SECRET) as copy:
        assert copy.note("n1").text.body == fakes.sentence(1, 1)


@pytest.mark.parametrize("passphrase", [SECRET])
def test_a_wrong_or_missing_passphrase_is_explained(empty, monkeypatch, capfd):
    empty.close()
    before = bytes_of(empty.path)
    with pytest.raises(PassphraseError, match="The passphrase does not open"):
        Project(empty.path, passphrase="a guess")
    with pytest.raises(PassphraseError, match="is encrypted"):
        Project(empty.path)
    with pytest.raises(PassphraseError, match="line break"):
        Project(empty.path, passphrase=f"{SECRET}\r")
    assert bytes_of(empty.path) == before
    assert capfd.readouterr().err == ""

    monkeypatch.setitem(sys.modules, "sqlcipher3", None)
    with pytest.raises(ProjectError, match="`encrypt` extra"):
        Project(empty.path, passphrase=SECRET)


def test_an_existing_project_can_be_encrypted(project, tmp_path):
    project.predict(5, **SMALL)
    project.review("n0", "Heart")
    erasing.erase(project.store, erasing.Target(note="n39"))
    before = tables(project)
    assert is_readable(project.path)

    project.encrypt(SECRET)

    after = tables(project)
    assert after["events"].pop()[2:4] == ("tester", "encrypt")
    assert {name: sorted(rows) for name, rows in after.items()} == {
        name: sorted(rows) for name, rows in before.items()
    }
    assert not is_readable(project.path)
    assert project.store.db.value("PRAGMA journal_mode") == "wal"
    assert project.path.stat().st_mode & 0o777 == 0o600
    assert not list(tmp_path.glob(".*"))
    project.review("n1", "Lung")
    assert integrity.faults(project.store) == []
    with pytest.raises(ProjectError, match="encrypted already"):
        project.encrypt("another")


def test_encrypting_through_a_link_encrypts_the_file(project, tmp_path):
    project.close()
    (tmp_path / "link.db").symlink_to(project.path)
    with Project(tmp_path / "link.db") as linked:
        linked.encrypt(SECRET)
    assert not is_readable(project.path)


def test_a_project_that_cannot_be_encrypted_stays_as_it_was(project, tmp_path):
    before = tables(project)
    with pytest.raises(PassphraseError, match="is empty"):
        project.encrypt("")
    with start("print(flush=True); input()", project.path) as app:
        app.stdout.readline()
        with pytest.raises(ProjectError, match="open in another window"):
            project.encrypt(SECRET)
        app.kill()
    project.store.db.run("PRAGMA wal_checkpoint(TRUNCATE)")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
    try:
        with pytest.raises(ProjectError, match="space"):
            project.encrypt(SECRET)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert tables(project) == before
    assert project.store.db.value("PRAGMA journal_mode") == "wal"
    assert not list(tmp_path.glob(".*"))
