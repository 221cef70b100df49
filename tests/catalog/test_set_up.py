"""What the Makefile's set-up decides to do, with the commands recorded instead of run."""

import importlib.util
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import llama_cpp
import pytest

ROOT = Path(__file__).parents[2]
A_GPU = "GPU 0: NVIDIA RTX A4000"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A Linux machine with nvcc, no GPU, and a .venv without llama.cpp."""
    for name in ("scripts/set_up.py", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    spec = importlib.util.spec_from_file_location("set_up", tmp_path / "scripts/set_up.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    script.PYTHON.parent.mkdir(parents=True)
    script.PYTHON.touch()
    machine = SimpleNamespace(gpus="", nvcc="/opt/cuda/nvcc", llama="", root=tmp_path)

    def set_up(*options):
        """Each command that was run, after its CMAKE_ARGS."""
        commands = []
        answers = {"-L": machine.gpus, script.ASK_LLAMA: machine.llama, "--version": "pip"}
        script.output = lambda *command: answers.get(command[-1], "/cache")
        script.find_nvcc = lambda: machine.nvcc
        script.run = lambda *command, advice, environment=None: commands.append(
            " ".join(map(str, [(environment or {}).get("CMAKE_ARGS", ""), *command]))
        )
        monkeypatch.setattr(sys, "argv", ["set_up.py", *options])
        script.main()
        return commands

    monkeypatch.delenv("CMAKE_ARGS", raising=False)
    monkeypatch.setattr(script.platform, "machine", lambda: "x86_64")
    machine.set_up = set_up
    return machine


@pytest.mark.parametrize(
    ("gpus", "nvcc", "cuda"), [(A_GPU, "nvcc", True), (A_GPU, None, False), ("", "nvcc", False)]
)
def test_cuda_needs_both_a_gpu_and_its_compiler(machine, gpus, nvcc, cuda):
    machine.gpus, machine.nvcc = gpus, nvcc
    build, _ = machine.set_up()
    assert ("-DGGML_CUDA=on" in build) == cuda


def test_a_new_gpu_gets_a_new_build_that_the_cpus_cache_cannot_answer(machine):
    for_cpu, _ = machine.set_up()
    machine.gpus, machine.llama = A_GPU, f"{llama_cpp.__version__} False"
    for_gpu, _ = machine.set_up()
    caches = {word for word in f"{for_cpu} {for_gpu}".split() if word.startswith("--cache-dir=")}
    assert len(caches) == 2


def test_finished_steps_are_not_repeated(machine):
    machine.llama = f"{llama_cpp.__version__} False"
    steps = [machine.set_up(*options) for options in ([], [], ["--dev"], ["--dev"], [])]
    assert [len(commands) for commands in steps] == [1, 0, 1, 0, 0]
    with (machine.root / "constraints.txt").open("a") as constraints:
        constraints.write("another==1\n")
    (command,) = machine.set_up("--dev")
    assert "--editable" in command
