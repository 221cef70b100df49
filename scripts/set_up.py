"""Bring .venv up to date for the Makefile, doing only the steps that are not yet done."""

import argparse
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
PIP = (PYTHON, "-m", "pip", "--disable-pip-version-check")
CMAKE_FLAGS = {"CUDA": "-DGGML_CUDA=on", "Metal": "-DGGML_METAL=on", "CPU": "-DGGML_METAL=off"}
MINUTES_TO_COMPILE = {"CUDA": "10 to 60", "Metal": "2 to 10", "CPU": "2 to 10"}
ASK_LLAMA = "import llama_cpp as l; print(l.__version__, l.llama_supports_gpu_offload())"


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
    make_venv()
    build_llama(backend)
    say("Installing the pinned packages: 1 to 10 minutes the first time, most of it PyTorch.")
    run(
        *PIP,
        *("install", "--quiet", "--constraint", CONSTRAINTS.name),
        *("--editable", ".[dev,bench,encrypt]" if dev else "."),
        advice="Check the network and the free disk space.",
    )
    stamp.write_text(f"{state} dev" if dev else state)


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
    (version,) = re.findall(r"(?m)^llama[-_]cpp[-_]python==(\S+)", CONSTRAINTS.read_text())
    installed, _, offloads = output(PYTHON, "-c", ASK_LLAMA).partition(" ")
    if installed == version and (backend == "CPU" or offloads == "True"):
        return
    if backend == "CPU" and has_nvidia_gpu():
        say("The NVIDIA GPU will not be used until the CUDA toolkit (nvcc) is installed.")
    flags = f"-DLLAVA_BUILD=OFF {CMAKE_FLAGS[backend]} {os.environ.get('CMAKE_ARGS', '')}".strip()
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
    if subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode:
        sys.exit(f"That step failed. {advice} Then run make again; finished steps are kept.")


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. Run make again to go on; finished steps are kept.")
