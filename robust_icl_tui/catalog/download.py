"""The download process: it installs one model, embedder or data set, and never opens a project.

It reports in JSON lines on standard output, and ends when its standard input closes.
"""

import contextlib
import errno
import json
import os
import shutil
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock

from robust_icl_tui import paths
from robust_icl_tui.catalog.convert import convert
from robust_icl_tui.catalog.entries import Converted, Entry, Published, entry
from robust_icl_tui.catalog.finding import embedder_folder, is_gguf
from robust_icl_tui.catalog.hub import Repository, UnavailableError
from robust_icl_tui.errors import ModelError

CONVERTER_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "model*.safetensors",
)
EMBEDDER_FILES = ("*.json", "*.txt", "*.model", "*.safetensors")
OTHER_RUNTIMES = ("onnx/*", "openvino/*", "coreml/*")


def run(job: list[str]) -> None:
    match job:
        case ["model", name] if known := entry(name):
            _install(paths.model_folder() / known.file_name, partial(_build_model, known))
        case ["embedder", name]:
            _install(embedder_folder(name), partial(_build_embedder, Repository(name)))
        case ["dataset", name, revision, folder, *patterns]:
            repository = Repository(name, "dataset", revision)
            _install(Path(folder), partial(_build_dataset, repository, patterns))
        case _:
            raise ModelError("There is nothing of that name to download.")


def _install(target: Path, build: Callable[[Path], Path]) -> None:
    """Build in a hidden folder beside `target`, which is kept for resuming, and then rename."""
    work = target.parent / ".partial" / target.name
    try:
        work.parent.mkdir(parents=True, exist_ok=True)
        _progress(f"Preparing {target.name}", 0, 0)
        with FileLock(work.with_name(f"{work.name}.lock")):
            if not target.exists():  # another process may have installed it meanwhile
                built = build(work)
                _flush(built)
                built.replace(target)
            shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            step = "Free some space and run the command again"
        else:
            step = "Check the folder's rights and free space and run the command again"
        raise ModelError(
            f"{target} cannot be written: {error.strerror or error}. "
            f"{step}, or set ROBUST_ICL_HOME to another folder."
        ) from error


def _flush(built: Path) -> None:
    """Put the bytes on the disk before the name is, so that a power cut leaves no hollow file."""
    for path in (built, *built.rglob("*")):
        if path.is_file():
            with path.open("ab") as file:
                os.fsync(file.fileno())


def _build_model(model: Entry, work: Path) -> Path:
    *preferred, last = model.origins
    for origin in preferred:
        with contextlib.suppress(UnavailableError):
            return _build_gguf(model, origin, work)
    return _build_gguf(model, last, work)


def _build_gguf(model: Entry, origin: Published | Converted, work: Path) -> Path:
    repository = Repository(origin.repo)
    if isinstance(origin, Published):
        repository.fetch(repository.files([origin.file]), work, _progress)
        built = work / origin.file
        if not is_gguf(built):
            built.unlink()
            raise UnavailableError(
                f"{origin.file} of {origin.repo} is not a GGUF file. Check HF_ENDPOINT."
            )
        return built
    files = repository.files(CONVERTER_FILES)
    weights, built = work / "safetensors", work / model.file_name
    for leftover in work.glob(f"{built.name}*"):
        leftover.unlink()
    # Converting writes an unquantized copy, and then the model.
    spare = sum(file.size for file in files) + int(model.size_gb * 1e9)
    repository.fetch(files, weights, _progress, spare)
    convert(weights, built, origin.quantization, _progress)
    return built


def _build_embedder(repository: Repository, work: Path) -> Path:
    files = repository.files(EMBEDDER_FILES, skip=OTHER_RUNTIMES)
    if not any(file.path.endswith(".safetensors") for file in files):
        raise ModelError(
            f"{repository.name} has no safetensors weights. Choose another embedder, "
            "or download it yourself and name its folder."
        )
    repository.fetch(files, work, _progress)
    return work


def _build_dataset(repository: Repository, patterns: list[str], work: Path) -> Path:
    repository.fetch(repository.files(patterns), work, _progress)
    return work


def _progress(doing: str, done: int, total: int) -> None:
    print(json.dumps({"progress": [doing, done, total]}), flush=True)


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        run(sys.argv[1:])
    except ModelError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        sys.exit(1)


if __name__ == "__main__":
    main()
