"""Bring .venv up to date for the Makefile, doing only the steps that are not yet done."""

import argparse
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
PIP = (PYTHON, "-m", "pip", "--disable-pip-version-check", "--no-input")
CMAKE_FLAGS = {"CUDA": "-DGGML_CUDA=on", "Metal": "-DGGML_METAL=on", "CPU": "-DGGML_METAL=off"}
# llama.cpp's code for the AMX of recent Xeons crashes, at least as GCC 12.2 compiles it.
NO_AMX = "-DCMAKE_C_FLAGS=-U__AMX_INT8__ -DCMAKE_CXX_FLAGS=-U__AMX_INT8__"
MINUTES_TO_COMPILE = {"CUDA": "10 to 60", "Metal": "2 to 10", "CPU": "2 to 10"}
ASK_LLAMA = "import llama_cpp as l; print(l.__version__, l.llama_supports_gpu_offload())"
ASK_PYTHON = "import sys; print(*sys.version_info[:2], sep='.')"
ASK_SQLITE = "import sqlite3; print(sqlite3.sqlite_version)"
ASK_TORCH = "from importlib.metadata import version; print(version('torch'))"
# The pinned PyTorch has wheels for these alone.
OLDEST_PYTHON, NEWEST_PYTHON, OLDEST_MACOS, OLDEST_GLIBC = "3.11", "3.14", "14", "2.28"
OLDEST_SQLITE = "3.37"  # for STRICT tables
TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
LINES_OF_A_FAILURE = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="add what tests and linters need")
    dev = parser.parse_args().dev

    backend = choose_backend()
    inputs = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    state = hashlib.sha256(inputs + os.fsencode(f"{ROOT} {backend}")).hexdigest()
    stamp = VENV / "set-up"
    done = stamp.read_text() if stamp.exists() and PYTHON.exists() else ""
    if done == f"{state} dev" or (done == state and not dev):
        return
    if faults := unmet_needs():
        sys.exit("\n".join(["The app cannot be installed here, so nothing was compiled.", *faults]))
    make_venv()
    build_llama(backend)
    install_cpu_torch()
    say("Installing the pinned packages: 1 to 10 minutes the first time, most of it PyTorch.")
    run(
        *PIP,
        *("install", "--constraint", CONSTRAINTS.name),
        *("--editable", ".[dev,bench,encrypt]" if dev else "."),
        advice="Check the network and the free disk space.",
    )
    stamp.write_text(f"{state} dev" if dev else state)


def unmet_needs() -> list[str]:
    """What would fail after the compile, each with its remedy."""
    python = PYTHON if output(PYTHON, "-c", ASK_PYTHON) else sys.executable
    version, sqlite = output(python, "-c", ASK_PYTHON), output(python, "-c", ASK_SQLITE)
    another = f"{'delete .venv and ' * (python == PYTHON)}run make with PYTHON=/path/to/python"
    faults = []
    if not numbers(OLDEST_PYTHON) <= numbers(version) <= numbers(NEWEST_PYTHON):
        faults.append(
            f"Python is {version}, and the app needs {OLDEST_PYTHON} to {NEWEST_PYTHON}. "
            f"Install one of those, then {another}."
        )
    if numbers(sqlite) < numbers(OLDEST_SQLITE):
        faults.append(
            f"This Python's SQLite is {sqlite or 'missing'}, and the app needs {OLDEST_SQLITE} or "
            f"later. Install a Python that brings its own, such as conda-forge's, then {another}."
        )
    system, processor = platform.system(), platform.machine()
    if system == "Darwin" and processor != "arm64":
        faults.append(
            "PyTorch has no build for Intel Macs. On Apple silicon, this Python is an Intel one: "
            f"install one for arm64, then {another}."
        )
    elif system == "Darwin" and numbers(release := platform.mac_ver()[0]) < numbers(OLDEST_MACOS):
        faults.append(f"macOS is {release}, and PyTorch needs {OLDEST_MACOS} or later. Update it.")
    elif system == "Linux":
        library, release = platform.libc_ver()
        if processor not in ("x86_64", "aarch64"):
            faults.append(f"PyTorch has no build for {processor}. Use an x86-64 or ARM64 machine.")
        elif library != "glibc" or numbers(release) < numbers(OLDEST_GLIBC):
            faults.append(
                f"PyTorch needs a Linux with glibc {OLDEST_GLIBC} or later, such as Debian 12 or "
                f"Ubuntu 22.04. This one has {f'{library} {release}'.strip() or 'no glibc'}."
            )
    return faults


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def pinned(package: str) -> str:
    name = package.replace("-", "[-_]")
    (version,) = re.findall(rf"(?m)^{name}==(\S+)", CONSTRAINTS.read_text())
    return str(version)


def choose_backend() -> str:
    if sys.platform == "darwin" and platform.machine() == "arm64":
        return "Metal"
    # The toolkit alone proves nothing: many machines have it and no GPU.
    return "CUDA" if has_nvidia_gpu() and find_nvcc() else "CPU"


def has_nvidia_gpu() -> bool:
    return output("nvidia-smi", "-L").startswith("GPU")


def find_nvcc() -> str | None:
    return shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


def make_venv() -> None:
    if not output(*PIP, "--version"):
        say(f"Creating .venv with Python {platform.python_version()}: a few seconds.")
        run(
            *(sys.executable, "-m", "venv", VENV),
            *(() if PYTHON.exists() else ("--clear",)),  # its Python may have been removed
            advice="On Debian and Ubuntu, install the package python3-venv.",
        )


def build_llama(backend: str) -> None:
    version = pinned("llama-cpp-python")
    installed, _, offloads = output(PYTHON, "-c", ASK_LLAMA).partition(" ")
    if installed == version and (backend == "CPU" or offloads == "True"):
        return
    if backend == "CPU" and has_nvidia_gpu():
        say("The NVIDIA GPU will not be used until the CUDA toolkit (nvcc) is installed.")
    own = os.environ.get("CMAKE_ARGS", "")
    flags = f"-DLLAVA_BUILD=OFF {NO_AMX} {CMAKE_FLAGS[backend]} {own}".strip()
    environment = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1), **os.environ}
    environment["CMAKE_ARGS"] = flags
    if backend == "CUDA":
        environment.setdefault("CUDACXX", str(find_nvcc()))
    say(f"Compiling llama.cpp for {backend}: {MINUTES_TO_COMPILE[backend]} minutes, once.")
    run(
        *PIP,
        *("install", "--force-reinstall", "--constraint", CONSTRAINTS.name, cache_option(flags)),
        *("--no-binary=llama-cpp-python", f"llama-cpp-python=={version}"),
        advice="It needs a C++ compiler: build-essential, or `xcode-select --install` on a Mac.",
        environment=environment,
    )


def install_cpu_torch() -> None:
    """On Linux, PyPI's PyTorch brings 2.7 GB of CUDA, which is of no use without the GPU."""
    version, index = pinned("torch"), os.environ.get("TORCH_INDEX_URL", TORCH_INDEX)
    installed = output(PYTHON, "-c", ASK_TORCH).partition("+")[0]
    if platform.system() != "Linux" or installed == version or not index or has_nvidia_gpu():
        return
    say("Fetching PyTorch's CPU build, as there is no NVIDIA GPU: about a minute.")
    failed, _ = attempt(
        *(*PIP, "install", "--no-deps", "--retries=1", "--timeout=10"),
        *(f"--index-url={index}", f"torch=={version}+cpu"),
    )
    if failed:
        say("pip cannot get it, so the usual build follows. It works too, but is 2.7 GB.")


def cache_option(flags: str) -> str:
    """A wheel cache for these flags on this host: pip's own takes any build for any other."""
    cache = output(*PIP, "cache", "dir")
    key = hashlib.sha256(f"{platform.node()} {flags}".encode()).hexdigest()[:12]
    return f"--cache-dir={Path(cache, f'llama-cpp-{key}')}" if cache else "--no-cache-dir"


def output(*command: str | Path) -> str:
    """What a command prints; nothing if it is absent or fails."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def run(*command: str | Path, advice: str, environment: dict[str, str] | None = None) -> None:
    failed, printed = attempt(*command, environment=environment)
    if failed:
        print(*printed.splitlines()[-LINES_OF_A_FAILURE:], sep="\n", file=sys.stderr)
        sys.exit(f"That step failed. {advice} Then run make again; finished steps are kept.")


def attempt(*command: str | Path, environment: dict[str, str] | None = None) -> tuple[int, str]:
    """A command's exit status and what it printed. Meanwhile only the time passed is shown."""
    started = time.monotonic()
    every, ending = (1, "\r") if sys.stderr.isatty() else (60, "\n")

    def show_time(words: str, end: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - started), 60)
        print(f"    {minutes}:{seconds:02} {words:<8}", end=end, file=sys.stderr, flush=True)

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
        with process:
            while process.returncode is None:
                try:
                    process.wait(every)
                except subprocess.TimeoutExpired:
                    show_time("so far", ending)
        show_time("in all", "\n")
        log.seek(0)
        return process.returncode, log.read()


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run make again to go on; finished steps are kept.")
