"""The commands, on the fake model."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli import export, predict
from robust_icl_tui.cli.main import cli
from robust_icl_tui.errors import ModelError
from robust_icl_tui.prediction.settings import STRATEGIES
from robust_icl_tui.store.notes import STATUSES
from robust_icl_tui.workflow import models
from tests import fakes

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def run(tmp_path, monkeypatch, engine):
    """Runs a command line in an empty folder, where one model is installed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    (tmp_path / "models").mkdir()
    (tmp_path / "models/fake.gguf").write_bytes(b"GGUF\3\0\0\0" + bytes(64))
    monkeypatch.setattr(models, "start_engine", lambda *_: engine)

    def running(line, code=0):
        result = CliRunner().invoke(cli, line, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return running


@pytest.fixture
def started(run, tmp_path):
    run("init --question 'Which organ?'")
    run(f"add-examples {fakes.examples_file(tmp_path).name}")
    run(f"add-notes {fakes.notes_file(tmp_path).name}")
    return run


def test_the_main_job(started, tmp_path):
    assert "20 added" in started(f"add-reviews {fakes.reviews_file(tmp_path).name}").stdout
    predicted = started("predict")
    assert predicted.stdout == "Predicted 20 notes, after learning from 20 reviews. Pending: 0.\n"
    assert "fake.gguf on CPU" in predicted.stderr
    counts = {"pending": 0, "predicted": 20, "reviewed": 20, "accepted": 0, "failed": 0}
    assert json.loads(started("status --json").stdout) == {"examples": 60, "notes": 40, **counts}
    good, bad = json.loads(started("sources --json").stdout)
    assert {"name", "examples", "pulls", "mean_reward", "ucb", "trust_low", "trust_high"} <= set(
        good
    )
    assert good["trust"] > 0.9 > 0.1 > bad["trust"]
    assert re.search(r"bad +30 +\d+% \(0% to \d+%\) +unreliable", started("sources").stdout)
    started("export labels.csv")
    rows = fakes.read_csv(tmp_path / "labels.csv")
    assert [row["label"] for row in rows] == [fakes.truth(f"n{n}") for n in range(40)]


def test_project_works_before_or_after_a_command_and_beats_the_variable(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUST_ICL_PROJECT", "c.db")
    run("--project a.db init --question Q")
    run("init --question Q --project b.db")
    run("init --question Q")
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["a.db", "b.db", "c.db"]


def test_settings_and_the_model_are_remembered(started, tmp_path):
    started("predict --strategy ics --shots 3 --limit 1 --model fake.gguf")
    started("predict --limit 1")
    with Project(tmp_path / "robust-icl.db") as project:
        assert (project.settings.strategy, project.settings.shots) == ("ics", 3)
        assert project.model == str(tmp_path / "models/fake.gguf")
        assert project.status()["predicted"] == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("add-notes nowhere.csv", "nowhere.csv"),
        ("add-examples notes.csv", "no label column"),
        ("predict --model nowhere.gguf --seed 1", "nowhere.gguf"),
        ("predict --model notes.csv", "not a GGUF"),
        ("predict --model llama-3.1-8b-q4.gguf", "models pull llama-3.1-8b"),
        ("init --question Again", "--force"),
        ("export notes.csv", "--force"),
        ("exclude nobody", "no source named"),
        ("status --project elsewhere.db", "no project at"),
        ("status --project notes.csv", "not a project"),
        ("", "needs a terminal"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(started, tmp_path, line, cause):
    started("predict --limit 3")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    result = started(line, code=1)
    assert cause in result.stderr.splitlines()[-1]
    assert (result.stdout, result.stderr.count("Error: ")) == ("", 1)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_a_model_that_cannot_load_is_not_remembered(started, tmp_path, engine, monkeypatch):
    def cut_off():
        raise ModelError("cut off")

    started("predict")
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\3\0\0\0" + bytes(32))
    monkeypatch.setattr(engine, "load", cut_off)
    started("predict --model cut.gguf --strategy ucb", code=1)
    assert "fake.gguf, strategy auto" in started("status").stdout
    assert json.loads(started("status --json").stdout)["predicted"] == 40


@pytest.mark.parametrize(
    "line", ["init", "predict --strategy best", "predict --cache-memory 4000", "check-example a b"]
)
def test_wrong_usage_exits_2(run, line):
    assert "Usage:" in run(line, code=2).stderr


def test_sources_and_the_task_can_be_changed(started):
    started("predict")
    assert "40 stale predictions" in started("exclude good").stdout
    started("include good")
    started("check-example bad e1 --label lung")
    assert "30 examples" in started("report-card bad card.csv").stdout
    assert started("task --add-label Gut").stdout.endswith("- Skin\n- Gut\n")


def test_names_cannot_command_the_terminal(run):
    run(["init", "--question", "a\x1b]0;b\x07", "--label", "x\x9b2J", "--label", "y"])
    assert run("task").stdout == "a\ufffd]0;b\ufffd\n- x\ufffd2J\n- y\n"


def test_help_and_status_import_no_model_library(started, tmp_path):
    for line in ("--help", "status"):
        command = [sys.executable, "-X", "importtime", "-m", "robust_icl_tui", line]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert " click\n" in imports
        assert not re.search(r" (torch|llama_cpp|scipy|textual|huggingface_hub)\n", imports)


def test_the_choices_that_help_lists_are_the_workflows():
    assert (predict.STRATEGIES, export.STATUSES) == (STRATEGIES, STATUSES)


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name


@pytest.mark.parametrize("name", list(commands(cli)))
def test_every_command_is_documented(name):
    assert re.search(rf"`{name}[ `]", (DOCS / "commands.md").read_text(encoding="utf-8"))


API = (DOCS / "api.md").read_text(encoding="utf-8")
CALLS = re.findall(r"`(?:Project\.)?([a-z_]+)\(([^`]*)\)`", API)
NO_VERBS = {"as_json", "progress"}


@pytest.mark.parametrize(("verb", "arguments"), [one for one in CALLS if one[0] not in NO_VERBS])
def test_every_documented_verb_takes_its_documented_arguments(verb, arguments):
    parameters = inspect.signature(getattr(Project, verb)).parameters
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    assert takes_any or set(re.findall(r"(?<![=\w])[a-z_]+", arguments)) <= set(parameters)
