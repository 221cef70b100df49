"""Which model is recommended, and the time that it is said to take."""

import json
from types import SimpleNamespace

import psutil
import pytest
from click.testing import CliRunner

from robust_icl_tui.catalog import memos
from robust_icl_tui.cli.models import models
from robust_icl_tui.inference import machine
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.workflow.model_checks import Speed
from robust_icl_tui.workflow.models import start_engine
from robust_icl_tui.workflow.recommending import Workload, about, recommend, workload

FEW, MANY = Workload(200, 400, 0), Workload(50_000, 400, 0)


@pytest.fixture(autouse=True)
def _nothing_measured(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(machine, "_has_back_end", lambda _: False)


def with_memory(monkeypatch, gb):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gb * 1e9))


@pytest.mark.parametrize(
    ("memory", "threads", "work", "expected"),
    [
        (3, 8, FEW, "smollm2-360m"),
        (5, 8, FEW, "smollm2-1.7b"),
        (16, 1, FEW, "smollm3-3b"),
        (8, 8, FEW, "smollm3-3b"),
        (64, 8, FEW, "llama-3.1-8b"),
        (64, 8, MANY, "smollm3-3b"),
    ],
)
def test_a_cpu_gets_the_largest_model_that_keeps_up(monkeypatch, memory, threads, work, expected):
    with_memory(monkeypatch, memory)
    assert recommend(work, Hardware(threads=threads)).model == expected


@pytest.mark.parametrize(
    ("mebibytes", "expected"),
    [("6144", "smollm3-3b"), ("8192", "llama-3.1-8b"), ("24576\n24576", "llama-3.1-70b")],
)
def test_a_gpu_gets_the_largest_model_that_it_holds_and_no_guessed_time(
    monkeypatch, mebibytes, expected
):
    with_memory(monkeypatch, 64)
    monkeypatch.setattr(machine, "_has_back_end", lambda name: name == "cuda")
    monkeypatch.setattr(machine, "_output", lambda *_: mebibytes)
    found = recommend(MANY, Hardware(threads=2))
    assert (found.model, found.seconds) == (expected, {}) and "doctor" in found.basis
    assert recommend(MANY, Hardware(gpu_layers=0, threads=2)).model == "smollm3-3b"


def test_times_follow_the_nearest_model_that_has_run_on_these_threads(monkeypatch):
    with_memory(monkeypatch, 16)
    memos.remember("a", "CPU, 2 threads", Speed(0.1, 10))
    memos.remember("b", "CPU, 2 threads", Speed(1.0, 400))
    found = recommend(FEW, Hardware(threads=2))
    assert found.seconds["llama-3.2-3b"] == FEW.tokens / 200 and "measured here" in found.basis
    assert not found.seconds.keys() & {"flan-t5-base", "llama-3.1-70b"}
    assert "a usual speed" in recommend(FEW, Hardware(threads=3)).basis


def test_a_models_first_use_measures_the_machine(llama):
    engine = start_engine(str(llama), "", Hardware(threads=1))
    engine.load()
    engine.close()
    assert "measured here" in recommend(FEW, Hardware(threads=1)).basis


def test_the_work_is_that_of_the_open_notes_and_the_strategy(project):
    auto = workload(project.store)
    project.review("n0", project.task.names[0])
    project.configure(strategy="ics")
    ics = workload(project.store)
    assert (auto.notes, ics.notes) == (40, 39) and ics.tokens_a_note > 5 * auto.tokens_a_note


def test_the_list_recommends_with_or_without_a_project(project, tmp_path):
    def listed(path, *flags):
        result = CliRunner().invoke(models, ["list", "--project", str(path), *flags])
        assert result.exit_code == 0
        return result.stdout

    assert "your 40 open notes" in listed(project.path)
    assert "1,000 notes of 1,000 characters" in listed(tmp_path / "none.db")
    [best] = [one for one in json.loads(listed(project.path, "--json")) if one["recommended"]]
    assert best["seconds"] > 0 and not (tmp_path / "none.db").exists()


def test_times_are_rounded():
    assert [about(s) for s in (2, 5000, 9100, 4e5)] == [
        "1 minute",
        "83 minutes",
        "3 hours",
        "5 days",
    ]
