"""Telling whether a write-ahead log belongs to the file that it lies beside.

SQLite applies any log that has the right name. So each commit to a project puts a new stamp in the
header's `user_version`: half of it random, and half a checksum of the stamp before. A log belongs
if it holds the file's header, or if its first header follows the file's. A foreign log passes by
chance once in 65,536 times.
"""

import secrets
import struct
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store.connection import PAGE, Connection, is_in_use, wrong_passphrase
from robust_icl_tui.store.drafts import keep_as

HEADER = 100
_LOG_HEADER = struct.Struct(">8xI4x8s8x")  # the size of a page, and the log's salt
_FRAME_HEADER = struct.Struct(">II8s8x")  # the page's number, nonzero at a commit, and the salt
_SALT = slice(16)
"""Of an encrypted file. A plain one has SQLite's name there."""
_STAMP = slice(60, 64)


class Contents(NamedTuple):
    first_page: bytes
    """The earliest version of the database's first page. Empty if no commit changed it."""
    headers: set[bytes]


def next_stamp(stamp: int) -> int:
    return int.from_bytes(_checksum(stamp) + secrets.token_bytes(2), signed=True)


def beside(path: Path) -> Path:
    return Path(f"{path}-wal")


def salt(log: Path) -> bytes:
    """It changes whenever the log starts again."""
    with suppress(FileNotFoundError), log.open("rb", buffering=0) as file:
        return file.read(_LOG_HEADER.size)
    return b""


def read(log: Path) -> Contents:
    first, headers, committed = b"", set(), False
    # The buffer is large, because each call to the system lets a busy thread take its turn.
    with suppress(FileNotFoundError, struct.error), log.open("rb", buffering=1 << 22) as file:
        size, current = _LOG_HEADER.unpack(file.read(_LOG_HEADER.size))
        while True:
            number, commit, frame_salt = _FRAME_HEADER.unpack(file.read(_FRAME_HEADER.size))
            if frame_salt != current:
                break
            if len(page := file.read(size)) == size and number == 1:
                first = first or page
                headers.add(page[:HEADER])
            committed = committed or bool(commit)
    return Contents(first if committed else b"", headers)


def belongs(log: Contents, page: bytes, path: Path, passphrase: str | None) -> bool:
    """Whether the log is that of the file with this first page. In doubt, it is."""
    if not log.first_page or page[:HEADER] in log.headers:
        return True
    if page[_SALT] != log.first_page[_SALT]:
        return False
    ours, first = _stamp(page, passphrase), _stamp(log.first_page, passphrase)
    if ours is None and first is None:
        raise wrong_passphrase(path)
    if ours is None or first is None:  # a power cut tore the page, and the log may mend it
        return True
    # VACUUM and other programs commit without a new stamp.
    return first == ours or first.to_bytes(4, signed=True)[:2] == _checksum(ours)


def set_aside_if_foreign(path: Path, passphrase: str | None) -> Path | None:
    """Gives the log's new name. This process must not have the file open, or it loses its locks."""
    log = beside(path)

    def first_page() -> bytes:
        with path.open("rb") as file:
            return file.read(PAGE)

    try:
        before = salt(log), first_page()
        if belongs(read(log), before[1], path, passphrase):
            return None
        in_use = is_in_use(path)
        if before != (salt(log), first_page()):  # another process is at work on both
            return None
        if in_use:
            raise replaced_while_open(path)
        kept = log.replace(keep_as(path, "stray"))
        Path(f"{path}-shm").unlink(missing_ok=True)
    except OSError as error:
        raise ProjectError(
            f"{path} cannot be opened ({error.strerror}). Check that you may write to the file and "
            "its folder."
        ) from error
    return kept


def replaced_while_open(path: Path) -> ProjectError:
    return ProjectError(
        f"{path} was replaced while open in another window. Close it there, and try again."
    )


def _checksum(stamp: int) -> bytes:
    return zlib.crc32(stamp.to_bytes(4, signed=True)).to_bytes(4)[:2]


def _stamp(page: bytes, passphrase: str | None) -> int | None:
    """None if the page cannot be decrypted. A first page holds no text of the user's."""
    if not passphrase:
        return int.from_bytes(page[_STAMP], signed=True)
    with tempfile.TemporaryDirectory() as folder:
        (alone := Path(folder, "page")).write_bytes(page)
        with suppress(ProjectError), closing(Connection(alone, passphrase, header_only=True)) as db:
            return int(db.value("PRAGMA user_version"))
    return None
