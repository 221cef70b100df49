import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli.main import cli
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store import integrity
from robust_icl_tui.store.drafts import kept_beside
from robust_icl_tui.workflow.maintenance.restoring import restore
from tests.store.helpers import start


@pytest.fixture
def backup(project, tmp_path):
    project.review("n0", "Heart")
    project.backup(tmp_path / "monday.db")
    project.review("n1", "Heart")
    return tmp_path / "monday.db"


def test_restore_keeps_what_it_replaces_even_after_a_kill(project, backup, reopen, passphrase):
    project.close()
    code = "for n in '234': project.review('n' + n, 'Heart')\nprint(flush=True); input()"
    with start(code, project.path, passphrase) as app:
        app.stdout.readline()
        with pytest.raises(ProjectError, match="open in another window"):
            restore(project.path, backup, passphrase)
        app.kill()
    before = backup.read_bytes()
    result = CliRunner(env={"ROBUST_ICL_PASSPHRASE": passphrase}).invoke(
        cli, ["restore", str(backup), "--project", str(project.path)]
    )
    [kept] = kept_beside(project.path)
    assert result.exit_code == 0 and str(kept) in result.output
    assert backup.read_bytes() == before and project.path.stat().st_mode & 0o777 == 0o600
    for path, count in ((project.path, 1), (kept, 5)):
        with reopen(path) as opened:
            assert (opened.status()["reviewed"], integrity.faults(opened.store)) == (count, [])


@pytest.mark.parametrize("remains", [None, b"damaged"])
def test_a_missing_or_damaged_project_is_restored(project, backup, reopen, passphrase, remains):
    project.close()
    project.path.unlink()
    if remains:
        project.path.write_bytes(remains)
    restored = restore(project.path, backup, passphrase)
    assert (restored.kept and restored.kept.read_bytes()) == remains
    with reopen(project.path) as opened:
        assert (opened.status()["reviewed"], opened.history()[-1].kind) == (1, "restore")


@pytest.mark.parametrize("passphrase", [None])
def test_a_bad_backup_changes_nothing(project, backup, tmp_path):
    project.close()
    whole, before = backup.read_bytes(), project.path.read_bytes()
    backup.write_bytes(whole[:-8192] + b"\xff" * 8192)
    bad = {backup: "damaged", tmp_path / "none.db": "no backup", project.path: "project itself"}
    for file, words in bad.items():
        with pytest.raises(ProjectError, match=words):
            restore(project.path, file)
    assert (project.path.read_bytes(), kept_beside(project.path)) == (before, [])


def test_restore_warns_of_erasures_and_goes_on_counting_copies(project, backup, reopen, passphrase):
    project.export(backup.with_name("labels.csv"))
    project.erase(note="n5")
    project.close()
    restored = restore(project.path, backup, passphrase)
    assert "older than 1 erasure" in restored.warnings[0]
    with reopen(project.path) as opened:
        warnings = " ".join(opened.erase(note="n5").warnings)
    assert "1 backup and 1 export" in warnings and restored.kept.name in warnings


@pytest.mark.parametrize("passphrase", [None])
def test_restore_says_when_it_ends_encryption(project, backup):
    project.encrypt("a secret")
    assert "no longer is" in project.restore(backup).warnings[-1]
    assert project.status()["reviewed"] == 1
    Project(project.path).close()


def test_a_project_stays_open_if_it_cannot_be_restored(project, backup):
    with pytest.raises(ProjectError, match="no backup"):
        project.restore(backup.with_name("none.db"))
    assert project.status()["reviewed"] == 2


def test_no_backup_replaces_answers_that_were_never_imported(project, tmp_path):
    (sheet := tmp_path / "next.csv").write_text("id,review_label\nn0,Heart\n")
    with pytest.raises(InputError, match="1 answer"):
        project.backup(sheet, force=True)
    assert sheet.read_text().endswith("Heart\n")


def test_a_backup_that_lacks_a_task_never_leaves_it_in_view(project, backup):
    fever = NamedTask("fever", Task("Is there fever?", (Label("yes"), Label("no"))))
    project.change_codebook([fever])
    view = project.of_task("fever")
    with pytest.raises(ProjectError, match="does not have the task 'fever'"):
        view.restore(backup)
    assert (view.task.question, kept_beside(project.path)) == ("Is there fever?", [])
    project.restore(backup)
    assert project.status()["reviewed"] == 1
    with pytest.raises(InputError, match="lacks this task"):
        view.status()
