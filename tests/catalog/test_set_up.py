"""What the Makefile's set-up decides to do, with the commands recorded instead of run."""

import importlib.util
import os
import shutil
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import llama_cpp
import pytest

ROOT = Path(__file__).parents[2]
A_GPU = "GPU 0: NVIDIA RTX A4000"


@pytest.fixture
def script(tmp_path, monkeypatch):
    """The script in a checkout of its own, on x86-64 Linux. It may ask no index for PyTorch."""
    for name in ("scripts/set_up.py", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    spec = importlib.util.spec_from_file_location("set_up", tmp_path / "scripts/set_up.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    monkeypatch.setenv("TORCH_INDEX_URL", "")
    monkeypatch.delenv("CMAKE_ARGS", raising=False)
    script.sys = SimpleNamespace(**vars(sys) | {"platform": "linux"})
    script.platform = SimpleNamespace(**vars(script.platform))
    script.platform.system, script.platform.machine = lambda: "Linux", lambda: "x86_64"
    script.platform.libc_ver = lambda: ("glibc", "2.36")
    return script


@pytest.fixture
def machine(script, tmp_path, monkeypatch):
    """It has nvcc, no GPU, and a .venv without llama.cpp."""
    script.PYTHON.parent.mkdir(parents=True)
    script.PYTHON.touch()
    machine = SimpleNamespace(gpus="", nvcc="/opt/cuda/nvcc", llama="", root=tmp_path)
    machine.python, machine.sqlite, machine.torch = "3.11", "3.40.1", ""

    def set_up(*options):
        """Each command that was run, after its CMAKE_ARGS."""
        commands = machine.commands = []
        answers = {"-L": machine.gpus, script.ASK_LLAMA: machine.llama, "--version": "pip"}
        answers |= {script.ASK_PYTHON: machine.python, script.ASK_SQLITE: machine.sqlite}
        answers[script.ASK_TORCH] = machine.torch
        script.output = lambda *command: answers.get(command[-1], "/cache")
        script.find_nvcc = lambda: machine.nvcc

        def attempt(*command, environment=None):
            flags = (environment or {}).get("CMAKE_ARGS", "")
            commands.append(" ".join(map(str, [flags, *command])))
            return 0, ""

        script.attempt = attempt
        monkeypatch.setattr(sys, "argv", ["set_up.py", *options])
        script.main()
        return commands

    machine.set_up = set_up
    return machine


@pytest.mark.parametrize(
    ("gpus", "nvcc", "cuda"), [(A_GPU, "nvcc", True), (A_GPU, None, False), ("", "nvcc", False)]
)
def test_cuda_needs_both_a_gpu_and_its_compiler(machine, gpus, nvcc, cuda):
    machine.gpus, machine.nvcc = gpus, nvcc
    build, _ = machine.set_up()
    assert ("-DGGML_CUDA=on" in build) == cuda


def test_amx_is_left_out_of_the_build(machine):
    build, _ = machine.set_up()
    assert "-DCMAKE_C_FLAGS=-U__AMX_INT8__ -DCMAKE_CXX_FLAGS=-U__AMX_INT8__" in build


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


@pytest.mark.parametrize(
    ("found", "system", "cause"),
    [
        ({"python": "3.15"}, {}, "Python is 3.15, and the app needs 3.11 to 3.14"),
        ({"python": "3.9"}, {}, "Python is 3.9"),
        ({"sqlite": "3.31.1"}, {}, "SQLite is 3.31.1, and the app needs 3.37"),
        ({"sqlite": ""}, {}, "SQLite is missing"),
        ({}, {"system": "Darwin"}, "no build for Intel Macs"),
        ({}, {"system": "Darwin", "machine": "arm64", "mac_ver": ("13.6",)}, "macOS is 13.6"),
        ({}, {"libc_ver": ("glibc", "2.17")}, "This one has glibc 2.17"),
        ({}, {"libc_ver": ("", "")}, "This one has no glibc"),
        ({}, {"machine": "ppc64le"}, "no build for ppc64le"),
    ],
)
def test_what_cannot_work_is_said_before_the_compile(machine, script, found, system, cause):
    vars(machine).update(found)
    for name, answer in system.items():
        setattr(script.platform, name, lambda answer=answer: answer)
    with pytest.raises(SystemExit, match=cause):
        machine.set_up()
    assert machine.commands == []


@pytest.mark.parametrize(
    ("gpus", "installed", "fetched"), [("", False, True), (A_GPU, False, False), ("", True, False)]
)
def test_the_cpus_pytorch_is_for_a_machine_with_no_gpu(
    machine, script, monkeypatch, gpus, installed, fetched
):
    monkeypatch.setenv("TORCH_INDEX_URL", "recorded-only")
    machine.gpus, machine.torch = gpus, f"{script.pinned('torch')}+cpu" * installed
    assert any("+cpu" in command for command in machine.set_up()) == fetched


@pytest.fixture
def index(script, tmp_path, monkeypatch):
    """The folder of an empty index on loopback, the only one that the real pip knows of."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "installed"))
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    script.PIP = (sys.executable, *script.PIP[1:])
    script.has_nvidia_gpu = lambda: False
    (folder := tmp_path / "index" / "torch").mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=folder.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setenv("TORCH_INDEX_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder
        server.shutdown()


def test_pip_takes_the_cpus_pytorch_where_it_can_and_else_goes_on(script, index, tmp_path, capsys):
    script.sys.stderr = sys.stderr
    script.install_cpu_torch()
    assert "the usual build follows" in capsys.readouterr().err
    assert not (tmp_path / "installed").exists()

    version = f"{script.pinned('torch')}+cpu"
    with zipfile.ZipFile(index / f"torch-{version}-py3-none-any.whl", "w") as wheel:
        info = f"torch-{version}.dist-info"
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    script.install_cpu_torch()
    assert "the usual build follows" not in capsys.readouterr().err
    assert (tmp_path / "installed" / info).is_dir()


def test_a_step_shows_its_time_and_its_output_only_if_it_fails(script, capsys):
    script.sys.stderr = sys.stderr
    script.run(sys.executable, "-c", "print('chatter')", advice="")
    assert capsys.readouterr().err.split()[1:] == ["in", "all"]
    with pytest.raises(SystemExit, match="Mend it"):
        script.run(sys.executable, "-c", "raise SystemExit('the cause')", advice="Mend it.")
    assert "the cause" in capsys.readouterr().err
