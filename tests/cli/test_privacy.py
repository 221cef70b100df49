import json

import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli import common
from robust_icl_tui.cli.main import cli
from robust_icl_tui.workflow.maintenance import doctor, erasing
from tests import fakes


@pytest.fixture
def command(project, tmp_path, monkeypatch):
    project.close()
    monkeypatch.chdir(tmp_path)
    return lambda *words, **how: CliRunner().invoke(
        cli, ["--project", str(project.path), *words], **how
    )


def notes(command):
    return json.loads(command("status", "--json").stdout)["notes"]


def test_erase_needs_one_target_and_consent(command, monkeypatch):
    assert command("erase").exit_code == 2
    assert command("erase", "--note", "n1", "--group", "P1").exit_code == 2
    unasked = command("erase", "--note", "n1")
    assert unasked.exit_code == 1 and "erase 1 note for good. Pass --yes" in unasked.stderr

    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert command("erase", "--note", "n1", input="\n").exit_code == 1
    assert notes(command) == 40
    agreed = command("erase", "--note", "n1", input="y\n")
    assert "Erase 1 note? This cannot be undone." in agreed.stderr
    assert "files that you imported are not changed" in agreed.stderr
    assert notes(command) == 39
    done = command("erase", "--example", "e2", "--source", "good", "--yes")
    assert (done.exit_code, done.stdout) == (0, "Erased 1 example.\n")


def test_erase_fails_while_the_text_is_still_in_the_bytes(command, monkeypatch):
    monkeypatch.setattr(erasing.erasure, "scrub", lambda *_, wait: False)
    result = command("erase", "--source", "bad", "--yes")
    assert result.exit_code == 1 and "NOT yet gone" in result.stderr


def test_backup_and_history(command, tmp_path):
    assert command("backup", "copy.db").exit_code == 0
    assert "exists already" in command("backup", "copy.db").stderr
    assert command("backup", "copy.db", "--force").exit_code == 0
    with Project(tmp_path / "copy.db") as copy:
        assert copy.status()["notes"] == 40
    assert command("history").stdout.count("tester  Made a backup") == 2
    assert command("history", "h.csv").stdout == "Wrote 5 events to h.csv.\n"
    assert list(fakes.read_csv(tmp_path / "h.csv")[0]) == ["at", "who", "kind", "what"]


def test_encrypt_takes_its_passphrase_from_a_prompt_or_the_environment(command, monkeypatch):
    assert "Set ROBUST_ICL_PASSPHRASE" in command("encrypt").stderr
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    done = command("encrypt", input="sesame\nsesame\n")
    assert done.exit_code == 0 and "sesame" not in done.output
    assert "Earlier backups" in done.stderr

    assert "is encrypted" in command("status").stderr
    assert "does not open" in command("status", env={"ROBUST_ICL_PASSPHRASE": "no"}).stderr
    assert "encrypted already" in command("encrypt", env={"ROBUST_ICL_PASSPHRASE": "sesame"}).stderr


def test_doctor_names_each_fault_and_nothing_private(command, project, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    (tmp_path / "zzprivate.gguf").write_text("not a model")
    project.path.chmod(0o644)

    def checks(*words):
        result = command("doctor", "--json", *words)
        assert result.exit_code == 1
        for private in (tmp_path.name, "zzprivate", "organ", "Heart", "good", "tester", "visit"):
            assert private not in result.output
        return {one["name"]: (one["status"], one["detail"]) for one in json.loads(result.stdout)}

    found = checks("--model", str(tmp_path / "zzprivate.gguf"))
    assert found["install"][0] == "ok" and "llama-cpp-python" in found["install"][1]
    assert "Built for" in found["gpu"][1]
    assert found["model"][0] == "failed" and "<model> is not a GGUF" in found["model"][1]
    assert found["embedder"][0] == "failed" and "models pull" in found["embedder"][1]
    assert found["project"] == (
        "warning",
        "Intact, not encrypted, 40 notes, 60 examples, strategy auto. "
        "Other users have rights to it: run `chmod 600` on it.",
    )

    monkeypatch.setattr(doctor, "_gpu", lambda: doctor.Check("gpu", "skipped", ""))
    project.path.write_bytes(project.path.read_bytes()[:20000])
    found = checks("--model", "zzprivate-2.gguf")
    assert found["project"] == ("failed", "<project> is damaged. Restore it from a backup.")
    assert "no model file '<model>'" in found["model"][1] and "<home>" in found["model"][1]
    assert checks("--project", "zzprivate.db")["project"][0] == "skipped"
