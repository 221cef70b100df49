"""Finding the models and embedders that are on this machine, without the network."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

import psutil

from robust_icl_tui import paths
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER, USUAL_MODELS, Entry, entry
from robust_icl_tui.errors import ModelError, ModelMissingError

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_MAGIC = b"GGUF"
_PART = re.compile(r"(.+)-(\d{5})-of-(?!00000)(\d{5})\.gguf")
_SEE_LIST = "`robust-icl-tui models list` shows the models that can be used."


def find_model(name: str) -> Path:
    """The GGUF file for a path, a file name in a model folder, or a catalogue name."""
    given = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's raises on an unknown ~user)
    known = entry(name)
    file_names = [name] if name == given.name else []
    if known:
        file_names.append(known.file_name)
    places = [given, *(folder / file for file in file_names for folder in _model_folders())]
    try:
        for place in places:
            if place.is_file():
                for part in parts(place):
                    _check_gguf(part)
                return parts(place)[0].absolute()
    except OSError as error:
        raise _unreadable(name, error) from error
    if known:
        raise ModelMissingError(
            f"{known.name} ({known.size_gb:g} GB) has not been downloaded. "
            f"Run `robust-icl-tui models pull {known.name}`."
        )
    if name and given.is_dir():
        raise ModelError(f"{name} is a folder, not a model. Name a .gguf file. {_SEE_LIST}")
    where = f" here, in ./{paths.LOCAL_MODELS} or in {paths.model_folder()}" if file_names else ""
    raise ModelError(f"There is no model file '{name}'{where}. {_SEE_LIST}")


def installed_models() -> list[Path]:
    """The GGUF files in ./models and then in the model folder, each model once."""
    found: dict[str, Path] = {}
    for folder in _model_folders():
        for file in sorted(folder.glob("*.[gG][gG][uU][fF]")):
            if file.is_file():
                first = parts(file)[0]
                found.setdefault(first.name, first.absolute())
    return list(found.values())


def parts(path: Path) -> list[Path]:
    """All the files of the model that this one belongs to. Large models come in several."""
    if not (named := _PART.fullmatch(path.name)):
        return [path]
    numbers = range(1, int(named[3]) + 1)
    return [path.with_name(f"{named[1]}-{number:05}-of-{named[3]}.gguf") for number in numbers]


def size(path: Path) -> int:
    """The bytes of a model, in those of its files that are here."""
    return sum(part.stat().st_size for part in parts(path) if part.is_file())


def find_embedder(name: str) -> Path:
    """The folder of a sentence-transformers model, given as a folder or as a Hub id."""
    given = Path(os.path.expanduser(name))  # noqa: PTH111
    try:
        if given.is_dir():
            if not any((given / file).is_file() for file in ("modules.json", "config.json")):
                raise ModelError(
                    f"{name} is not an embedder: it holds no modules.json or config.json. "
                    "Name the folder of a sentence-transformers model."
                )
            return given.absolute()
        if not _HUB_ID.fullmatch(name):
            raise ModelError(
                f"There is no embedder folder '{name}'. "
                f"Name a folder, or a Hub id such as {DEFAULT_EMBEDDER}."
            )
        if embedder_folder(name).is_dir():
            return embedder_folder(name).absolute()
    except OSError as error:
        raise _unreadable(name, error) from error
    raise ModelMissingError(
        f"The embedder {name} has not been downloaded. "
        f"Run `robust-icl-tui models pull MODEL --embedder {name}`."
    )


def embedder_folder(hub_id: str) -> Path:
    """Where an embedder from the Hub is kept."""
    return paths.home() / "embedders" / hub_id.replace("/", "--")


def suits(entry: Entry) -> bool:
    """Whether this machine has the memory for the model."""
    return psutil.virtual_memory().total >= entry.memory_gb * 1e9


def usual_model() -> str:
    """The default model where this machine has the memory for it, and else a smaller one."""
    fitting = (name for name in USUAL_MODELS if (known := entry(name)) and suits(known))
    return next(fitting, USUAL_MODELS[-1])


def could_hold(path: Path) -> bool:
    """Whether this machine's memory exceeds a model's file by what the app needs beside it."""
    return bool(psutil.virtual_memory().total >= size(path) + 2e9)


def fingerprint(path: Path) -> str:
    """The file's SHA-256. For a model in several, the SHA-256 of theirs, a line for each."""
    digests = [_sha256(part) for part in parts(path)]
    listed = "".join(f"{digest}\n" for digest in digests)
    return digests[0] if len(digests) == 1 else hashlib.sha256(listed.encode()).hexdigest()


def _sha256(path: Path) -> str:
    """Remembered until the file's size or its time of change differs."""
    try:
        stat = path.stat()
        key = os.fsencode(f"{path.resolve()}|{stat.st_size}|{stat.st_mtime_ns}")
        memo = paths.home() / "fingerprints" / hashlib.sha256(key).hexdigest()
        with contextlib.suppress(OSError):
            if _SHA256.fullmatch(remembered := memo.read_text("latin-1")):
                return remembered
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(str(path), error) from error
    with contextlib.suppress(OSError):  # a read-only home only costs hashing again
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(digest, "ascii")
    return digest


def is_gguf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _check_gguf(path: Path) -> None:
    if not path.is_file():
        raise ModelError(f"{path} is missing. Put all of the model's parts in one folder.")
    if path.stat().st_size < len(_MAGIC):
        raise ModelError(f"{path} is empty or cut off. Delete it, then download or copy it again.")
    if not is_gguf(path):
        raise ModelError(f"{path} is not a GGUF model file. {_SEE_LIST}")


def _model_folders() -> tuple[Path, Path]:
    return paths.LOCAL_MODELS, paths.model_folder()


def _unreadable(name: str, error: OSError) -> ModelError:
    return ModelError(f"{name} cannot be read: {error.strerror}. Check the path and its rights.")
