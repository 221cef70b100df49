"""The files beside a project: drafts, which take their names once whole, and work that is kept."""

import glob
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Literal, get_args

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store.connection import Connection, check_passphrase, is_in_use

COMPANIONS = ("-wal", "-shm", "-journal")
Reason = Literal["replaced", "rescued", "stray"]
"""What `restore` replaced; a project that went while open; the log of another file."""


@contextmanager
def new_database(path: Path, passphrase: str | None, *, force: bool) -> Iterator[Connection]:
    if os.path.lexists(path) and not force:
        raise ProjectError(f"{path} exists already. Choose another name, or pass --force.")
    if passphrase is not None:
        check_passphrase(passphrase)
    with draft_of(path) as draft, closing(Connection(draft, passphrase)) as connection:
        connection.path = path  # the name that messages should give
        yield connection


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty private file, which takes the place of `path` if the block succeeds."""
    draft = path.parent / f".{path.name}.partial"
    try:
        if os.path.lexists(path) and not path.is_file():
            raise ProjectError(f"{path} is a folder or a device. Give the name of a file.")
        if is_in_use(path):
            raise ProjectError(f"{path} is open in another window. Close it there, and try again.")
        try:
            draft.unlink(missing_ok=True)
            remove_companions(draft)
            # SQLite gives the file's companions the same permissions.
            os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            yield draft
            remove_companions(path)  # an old log would be played into the new file
            draft.replace(path)
        finally:
            if draft.exists():
                draft.unlink()
                remove_companions(draft)
    except OSError as error:
        raise ProjectError(
            f"{path} cannot be written ({error.strerror}). Choose another place."
        ) from error


def copy_pages(source: Connection, target: Connection) -> None:
    """One consistent state of the source, which the source's log cannot be taken to follow."""
    with target.explained():
        source.db.conn.backup(target.db.conn)
    target.run(f"PRAGMA user_version = {new_stamp()}")
    target.empty_log()  # closing would do it, but would hide a full disk


def new_stamp() -> int:
    """For a file that no existing log should follow."""
    return int.from_bytes(secrets.token_bytes(4), signed=True)


def remove_companions(path: Path) -> None:
    for ending in COMPANIONS:
        Path(f"{path}{ending}").unlink(missing_ok=True)


def keep_as(path: Path, reason: Reason) -> Path:
    """A free name, so that no work is thrown away."""
    start = f"{path}.{reason}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    ending = ".log" if reason == "stray" else ".db"
    names = (f"{start}{f'-{n}' if n > 1 else ''}{ending}" for n in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def kept_beside(path: Path) -> list[Path]:
    path = path.resolve()
    return sorted(
        found
        for reason in get_args(Reason)
        for found in path.parent.glob(f"{glob.escape(path.name)}.{reason}-*")
        if found.suffix in (".db", ".log")
    )
