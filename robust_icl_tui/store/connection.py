"""The one place where a database is opened, plain or encrypted, and its errors are explained."""

import json
import os
import sqlite3
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from robust_icl_tui.errors import PassphraseError, ProjectError

_HEADER = b"SQLite format 3\0"
PAGE = 4096
_WAIT_SECONDS = 60
_ROWS_AT_ONCE = 100
_OLDEST_SQLITE = (3, 37)  # the first with STRICT tables
_IN_USE_BYTE = 128
"""Of the `-shm` file. Each process that has the database open holds a shared lock on it."""
_CAUSES = {
    "disk is full": "cannot be written, because the disk is full. Free some space and try again",
    "disk I/O": "cannot be read or written. Check that its disk is connected and has space",
    "readonly": "cannot be written. Check the permissions of the file and its folder",
    "unable to open": "cannot be opened. Check that you may write to the file and its folder",
    "locked": "is held by another program. Close that program and try again",
    "locking protocol": "cannot be locked where it is. Move it to a local disk",
    "malformed": "is damaged. Restore it from a backup",
    "not a database": "is damaged. Restore it from a backup",
}

# Closing any handle on a file drops all of this process's locks on it. So a file's header is read
# only while no connection is open, and remembered while one is.
_open: Counter[tuple[Path, bool]] = Counter()


def is_encrypted(path: Path) -> bool:
    """Whether the file looks like SQLCipher's: whole pages, and no readable header."""
    for encrypted in (False, True):
        if _open[path.resolve(), encrypted]:
            return encrypted
    try:
        with path.open("rb") as file:
            header = file.read(len(_HEADER))
    except OSError as error:
        raise ProjectError(f"{path} cannot be read ({error.strerror}).") from error
    if header == _HEADER:
        return False
    if not header or path.stat().st_size % PAGE:
        raise ProjectError(
            f"{path} is not a project, or is damaged. Choose another file with --project, "
            "or restore it from a backup."
        )
    return True


def is_in_use(path: Path) -> bool:
    """Whether any process has the project open. No passphrase is needed to tell."""
    if _open[path.resolve(), False] or _open[path.resolve(), True]:
        return True
    # Asking SQLite would apply whatever log lies beside the file.
    shared = Path(f"{path.resolve()}-shm")
    try:
        if sys.platform != "win32":
            import fcntl

            with shared.open("r+b") as file:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _IN_USE_BYTE)
        else:
            shared.rename(shared)  # refused while the file is open
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return False


def check_sqlite(driver: Any = sqlite3) -> None:
    """An older SQLite would call a project damaged."""
    if driver.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise ProjectError(
            f"This Python has SQLite {driver.sqlite_version}, and projects need {oldest} or later. "
            "No file was changed. Install the app with a newer Python."
        )


def uri(path: PurePath) -> str:
    """With an empty authority: SQLite refuses the server's name that `as_uri` puts there."""
    name = path.as_posix()
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), safe='/:')}"


def wrong_passphrase(path: Path) -> PassphraseError:
    return PassphraseError(
        f"The passphrase does not open {path}. Check it; if it is right, the file is damaged or is "
        "not a project."
    )


def check_passphrase(passphrase: str) -> None:
    if not passphrase:
        raise PassphraseError("The passphrase is empty. Choose one that is hard to guess.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in passphrase):
        raise PassphraseError(
            "The passphrase holds a line break, or another character that cannot be typed at the "
            "prompt. Give it without."
        )


def ids(values: Iterable[int]) -> str:
    """A list as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps([int(value) for value in values])


class Connection:
    """One thread's connection. With a passphrase, the file is an SQLCipher database."""

    warnings: tuple[str, ...] = ()
    """What the user should be told on opening."""

    def __init__(self, path: Path, passphrase: str | None, *, header_only: bool = False) -> None:
        """An empty passphrase opens a plain file with SQLCipher, which can then encrypt it."""
        self.path, self.passphrase = path, passphrase
        driver = sqlite3 if passphrase is None else _sqlcipher()
        check_sqlite(driver)
        self._error: type[Exception] = driver.Error
        with self.explained():
            raw = driver.connect(
                f"{uri(path.resolve())}?{'immutable=1' if header_only else 'mode=rw'}",
                uri=True,
                timeout=_WAIT_SECONDS,
                isolation_level=None,
                cached_statements=2048,  # each task has statements of its own
            )
        self.db = Database(raw, execute_plugins=False, recursive_triggers=False)
        self._entry: tuple[Path, bool] | None = (path.resolve(), bool(passphrase))
        _open[self._entry] += 1
        try:
            if passphrase:
                self._unlock(passphrase, header_only)
            if header_only:
                return
            self.run("PRAGMA foreign_keys = ON")
            self.run("PRAGMA synchronous = FULL")
            self.run("PRAGMA fullfsync = ON")  # or macOS leaves a commit in the drive's cache
            self.run("PRAGMA secure_delete = ON")
            self.run("PRAGMA temp_store = MEMORY")  # sorting would spill text to temporary files
        except ProjectError:
            self.close()
            raise

    def _unlock(self, passphrase: str, header_only: bool) -> None:
        check_passphrase(passphrase)
        quoted = passphrase.replace("'", "''")
        try:
            self.db.execute(f"PRAGMA key = '{quoted}'")
            self.db.execute("PRAGMA cipher_log_level = NONE")
            if header_only:  # SQLite then overlooks that the other pages are missing
                self.db.execute("PRAGMA writable_schema = ON")
            else:
                self.db.execute("SELECT count(*) FROM sqlite_master")
        except self._error as error:
            if "not a database" not in str(error):
                raise self._explain(error) from None
            raise wrong_passphrase(self.path) from None

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except self._error as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> Exception:
        for words, cause in _CAUSES.items():
            if words in str(error):
                return ProjectError(f"{self.path} {cause}.")
        if "FOREIGN KEY" in str(error):
            return ProjectError("A note or an example was erased while in use. Try again.")
        if "decode to UTF-8" in str(error):  # the driver's message would quote the text
            return ProjectError(f"{self.path} {_CAUSES['malformed']}.")
        return error

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction that takes the lock first, so that what it reads stays true."""
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def write_unsynced(self) -> Iterator[None]:
        """`write` for what a power cut may take. It does not wait for the disk."""
        if self.db.conn.in_transaction:  # which is as safe as it began
            yield
            return
        self.run("PRAGMA synchronous = NORMAL")
        try:
            with self.write():
                yield
        finally:
            self.run("PRAGMA synchronous = FULL")

    @contextmanager
    def read(self) -> Iterator[None]:
        """Several queries over one state of the file."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.db.conn.in_transaction:
            yield
            return
        with self.explained():
            try:
                self.db.execute(begin)
                yield
                self.db.commit()
            except BaseException:
                self.db.rollback()
                raise

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """Wait no longer than this for other processes."""
        self.run(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        try:
            yield
        finally:
            self.run(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self.explained():
            return self.db.execute(sql, parameters).fetchall()

    def rows_at_once(self, columns: str, rest: str, *parameters: Any) -> list[Any]:
        """`rows` in no order and with no blobs. See `many_at_once`: each row costs as much."""
        sql = f"SELECT json_group_array(json_array({columns})) {rest}"
        return list(json.loads(self.value(sql, *parameters)))

    def integers(self, column: str, rest: str, *parameters: Any) -> NDArray[np.int64]:
        """`rows_at_once` for one column of whole numbers, with no object for each."""
        listed = self.value(f"SELECT group_concat({column}) {rest}", *parameters)
        return np.fromstring(listed or "", np.int64, sep=",")

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def run(self, sql: str, *parameters: Any) -> int:
        """Run a statement. Gives the id of the row that it inserted."""
        with self.explained():
            return self.db.execute(sql, parameters).lastrowid or 0

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.write():
            self.db.conn.executemany(sql, rows)

    def many_at_once(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """`many` for a statement with `{rows}` in the place of a VALUES clause.

        Each statement gives up the interpreter's lock, and must win it back from a busy thread
        while it holds the file's. So few are run.
        """
        with self.write():
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                block = rows[start : start + _ROWS_AT_ONCE]
                marks = ", ".join([f"({', '.join('?' * len(block[0]))})"] * len(block))
                self.run(sql.replace("{rows}", f"VALUES {marks}"), *chain.from_iterable(block))

    def empty_log(self) -> bool:
        """Move the log's pages into the file. False if another connection holds that up."""
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_intact(self) -> bool:
        whole = self.column("PRAGMA integrity_check") == ["ok"]
        return whole and not self.rows("PRAGMA foreign_key_check")

    def check(self) -> None:
        """If a project's file has gone, save its work and raise `ProjectMovedError`."""

    def close(self) -> None:
        if self._entry:
            self.db.close()
            _open[self._entry] -= 1
            self._entry = None


def _sqlcipher() -> Any:
    try:
        from sqlcipher3 import dbapi2
    except ImportError:
        raise ProjectError(
            "Encrypted projects need SQLCipher. Install the app's `encrypt` extra: "
            "run `pip install '.[encrypt]'` in its folder."
        ) from None
    return dbapi2
