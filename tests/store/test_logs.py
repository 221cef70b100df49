"""A write-ahead log is applied to the file that it belongs to, and to no other."""

import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import PassphraseError, ProjectError
from robust_icl_tui.store import integrity, wal
from robust_icl_tui.store.drafts import kept_beside
from tests.store.helpers import start


def review(project, *numbers):
    for n in numbers:
        project.review(f"n{n}", "Heart")


def as_if_killed(project, folder):
    """The file and its log as a hard kill would leave them, in another folder."""
    folder.mkdir()
    for file in (project.path, wal.beside(project.path)):
        shutil.copy(file, folder)
    return folder / project.path.name


def reviewed(reopen, path):
    with reopen(path) as project:
        assert integrity.faults(project.store) == []
        return project.status()["reviewed"]


def test_a_log_is_not_applied_to_any_other_file(project, reopen, tmp_path, passphrase):
    review(project, 0)
    project.close()
    shutil.copy(project.path, tmp_path / "copied.db")
    with reopen(shutil.copy(project.path, tmp_path / "fork.db")) as fork:
        review(fork, 20, 21)
    Project.create(tmp_path / "other.db", "Which?", passphrase=passphrase).close()
    with reopen(project.path) as again:
        review(again, 1, 2)
        again.backup(tmp_path / "backup.db")
        review(again, 3, 4, 5)
        killed = {
            (name, count): as_if_killed(again, tmp_path / name)
            for name, count in {"copied": 1, "fork": 3, "other": 0, "backup": 3}.items()
        }
    for (name, count), path in killed.items():
        log = wal.beside(path).read_bytes()
        shutil.copy(tmp_path / f"{name}.db", path)
        with reopen(path) as opened:
            [stray] = kept_beside(path)
            assert str(stray) in opened.store.db.warnings[0] and stray.read_bytes() == log
            assert opened.status()["reviewed"] == count
            assert integrity.faults(opened.store) == []


def test_a_log_that_belongs_is_never_dropped(project, reopen, tmp_path):
    db, killed = project.store.db, {}
    review(project, 0)
    killed[1] = as_if_killed(project, tmp_path / "fresh")
    db.run("PRAGMA wal_checkpoint(PASSIVE)")
    review(project, 1)
    killed[2] = as_if_killed(project, tmp_path / "restarted")
    db.empty_log()
    db.run("VACUUM")
    review(project, 2)
    killed[3] = as_if_killed(project, tmp_path / "vacuumed")
    review(project, 3)
    killed[4] = as_if_killed(project, tmp_path / "cut-short")
    db.empty_log()
    with killed[4].open("r+b") as file:  # a checkpoint that wrote its first page and no more
        file.write(project.path.read_bytes()[:4096])
    for count, path in killed.items():
        assert wal.beside(path).stat().st_size
        assert (reviewed(reopen, path), kept_beside(path)) == (count, [])


@pytest.mark.parametrize("passphrase", [None])
def test_a_log_that_another_program_wrote_is_applied(project, reopen, tmp_path):
    project.close()
    with closing(sqlite3.connect(project.path, isolation_level=None)) as other:
        other.execute("UPDATE notes SET comment = hex(zeroblob(9000))")
        path = as_if_killed(project, tmp_path / "killed")
    with reopen(path) as opened:
        assert len(opened.note("n0").comment) == 18000


@pytest.mark.parametrize("passphrase", ["right"])
def test_a_wrong_passphrase_leaves_the_file_and_its_log_alone(project, reopen, tmp_path):
    review(project, 0, 1)
    path = as_if_killed(project, tmp_path / "killed")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(PassphraseError):
        Project(path, passphrase="wrong")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before
    assert reviewed(reopen, path) == 2


def test_a_live_log_is_not_shared_with_a_file_that_took_its_name(project, reopen, passphrase):
    project.backup(backup := project.path.with_name("backup.db"))
    project.close()
    code = "for n in '012': project.review('n' + n, 'Heart')\nprint(flush=True); input()"
    with start(code, project.path, passphrase) as app:
        app.stdout.readline()
        backup.replace(project.path)
        with pytest.raises(ProjectError, match="replaced while open in another window"):
            reopen(project.path)
        app.kill()
    assert reviewed(reopen, project.path) == 0


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_after_a_signal_the_file_alone_has_every_review(project, reopen, passphrase, number):
    project.close()
    code = (
        # Under nohup the tests' children would inherit an ignored hang-up.
        "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "from robust_icl_tui.cli.signals import exit_on_signals; exit_on_signals()\n"
        "background = Project(sys.argv[1])\n"
        "with project:\n"
        "    for n in '012': project.review('n' + n, 'Heart')\n"
        "    print(flush=True); input()"
    )
    with start(code, project.path, passphrase) as app:
        app.stdout.readline()
        app.send_signal(number)
        assert app.wait(60) == 128 + number
    assert reviewed(reopen, shutil.copy(project.path, project.path.with_name("copy.db"))) == 3
