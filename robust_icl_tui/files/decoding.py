"""Turning a user's file into text, or saying why it holds none."""

import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from robust_icl_tui.errors import InputError

MAX_FILE_BYTES = 500_000_000
GZIP_START = b"\x1f\x8b"
ZIP_START = b"PK\x03\x04"
_GUESSED = (
    "The text is not UTF-8, and Windows-1252 was only a guess. If its letters look wrong, take "
    "the import back and name the encoding, as with --encoding gb18030 or cp1251."
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusals to read into messages."""
    try:
        yield
    except MemoryError:
        raise InputError(f"{path} needs more memory than is free. Split it into parts.") from None
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and its folder.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror or 'it is damaged'}). "
            "Check that you may open it, and that no other program has locked it."
        ) from None


@contextmanager
def parsing(complaint: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file into a message.

    These libraries let out whatever error they meet, and their messages may quote a note.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception:  # noqa: BLE001
        raise InputError(complaint) from None


def check_size(path: Path, size: int, verb: str = "holds") -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} {verb} {size / 10**6:,.0f} MB, and the limit is "
            f"{MAX_FILE_BYTES // 10**6} MB. Split it, and add the parts one by one."
        )


def read_bytes(path: Path, most: int = -1) -> bytes:
    with reading(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not an ordinary file. Choose a saved file.")
        check_size(path, status.st_size)
        with path.open("rb") as file:
            return file.read(most)


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(path, read_bytes(path), encoding)[0]


def decode(path: Path, content: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, and a remark if its encoding was only a guess."""
    from bs4.dammit import UnicodeDammit

    refusal = (
        f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
        'Save it as "CSV UTF-8" or .xlsx, or name its encoding with --encoding.'
    )
    if encoding:
        check_encoding(encoding)
        with parsing(refusal):
            text, found = content.decode(encoding), encoding
    else:
        read = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
        text, found = read.unicode_markup or "", read.original_encoding or "utf-8"
    if _is_binary(text) or (found == "latin-1" and not encoding):  # which takes any bytes
        raise InputError(refusal)
    return text.lstrip("\ufeff"), () if encoding or found.startswith("utf") else (_GUESSED,)


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"{encoding!r} is not an encoding. Use a name such as utf-8, cp1251 or shift_jis."
        ) from None


def _is_binary(text: str) -> bool:
    """A note may hold a stray NUL, but no header or first line is strewn with control codes."""
    first = text[:1000].partition("\n")[0].strip("\0")
    return len(_CONTROL.findall(first)) > max(1, len(first) // 20)
