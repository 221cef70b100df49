import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli.main import cli
from robust_icl_tui.workflow import models
from tests import fakes

HEADER = ("name", "question", "labels", "terms", "only_if", "roll_up")
CODEBOOK = [
    ("heart", "Is it about the heart?", "", "angina|murmur|palpitations|stent|valve", "", ""),
    ("lung", "Is it about the lungs?", "", "cough|wheeze|sputum|asthma|inhaler", "", ""),
    ("grade", "How bad is the heart?", "mild|severe", "", "heart = yes", "latest"),
]


@pytest.fixture
def study(tmp_path, engine):
    """Three tasks on the notes n0 to n20. Patient P0 has n0, n7 and n14, and so on."""
    book = fakes.write_csv(tmp_path / "codebook.csv", HEADER, CODEBOOK)
    with Project.create(tmp_path / "study.db", codebook=book, engine=engine) as project:
        project.store.db.run("PRAGMA synchronous = OFF")
        project.add_notes(fakes.notes_file(tmp_path, 21))
        project.configure(strategy="zero-shot")
        yield project


@pytest.fixture
def run(tmp_path, monkeypatch, engine):
    """Runs a command on study.db, with the fake model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ROBUST_ICL_PROJECT", "study.db")
    (tmp_path / "models").mkdir()
    (tmp_path / "models/fake.gguf").write_bytes(b"GGUF\3\0\0\0" + bytes(64))
    monkeypatch.setattr(models, "start_engine", lambda *_: engine)

    def running(line, code=0, typed=None):
        result = CliRunner().invoke(cli, line, typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return running
