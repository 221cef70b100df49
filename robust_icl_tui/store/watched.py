"""A project's connection, which stamps its commits, and saves its work if its file goes."""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robust_icl_tui import paths
from robust_icl_tui.errors import ProjectError, ProjectMovedError
from robust_icl_tui.store import wal
from robust_icl_tui.store.connection import PAGE, Connection
from robust_icl_tui.store.drafts import copy_pages, keep_as, new_database

_CLOSING_SECONDS = 2
_WAIT_SECONDS = 5
_STILL_SECONDS = 0.2


@dataclass
class _OpenFile:
    """What this process's connections to one file share."""

    path: Path
    descriptor: int
    """Closed last, because closing it drops their locks."""
    identity: os.stat_result
    log: os.stat_result | None = None
    connections: int = 0
    written: bool = False
    lost: str = ""
    """Where the work is, once the file has gone."""
    lock: threading.RLock = field(default_factory=threading.RLock)

    def first_page(self) -> bytes:
        with self.lock:
            os.lseek(self.descriptor, 0, os.SEEK_SET)
            return os.read(self.descriptor, PAGE)


_files: dict[Path, _OpenFile] = {}
_opening = threading.RLock()


class WatchedConnection(Connection):
    def __init__(self, path: Path, passphrase: str | None) -> None:
        self._file: _OpenFile | None = None
        self._told = False
        real = path.resolve()
        with _opening:
            file = _files.get(real)
            if file is None or file.lost:
                file = None
                if stray := wal.set_aside_if_foreign(real, passphrase):
                    self.warnings = (
                        f"The log beside {path} belonged to another file, or to another state of "
                        f"this one, and was not applied. It is kept as {stray}.",
                    )
            elif not _is_at(real, file.identity):
                raise wal.replaced_while_open(path)
            super().__init__(path, passphrase)
            if file is None:
                descriptor = os.open(real, os.O_RDONLY | getattr(os, "O_BINARY", 0))
                file = _files[real] = _OpenFile(real, descriptor, os.fstat(descriptor))
                with suppress(FileNotFoundError):
                    file.log = wal.beside(real).stat()
            file.connections += 1
            self._file = file
        self._seen = self._look(file)

    def check(self) -> None:
        if not (file := self._file) or self.db.conn.in_transaction:
            return
        with file.lock:
            if not file.lost:
                overwritten = self._is_overwritten(file)
                if overwritten or not _is_at(file.path, file.identity):
                    file.lost = f"{self.path} was moved or changed while open, so work has stopped."
                    file.lost = _rescue(self, file, overwritten=overwritten)
        if file.lost:
            self._told = True
            raise ProjectMovedError(file.lost)

    def run(self, sql: str, *parameters: Any) -> int:
        if self.db.conn.in_transaction or sql.startswith("PRAGMA"):
            return super().run(sql, *parameters)
        if sql == "VACUUM":  # it cannot be part of a transaction
            self.check()
            return super().run(sql)
        with self.write():
            return super().run(sql, *parameters)

    @contextmanager
    def write(self) -> Iterator[None]:
        if not (file := self._file) or self.db.conn.in_transaction:
            with super().write():
                yield
            return
        self.check()
        before = self.db.conn.total_changes
        with super().write():
            yield
            if changed := self.db.conn.total_changes != before:
                stamp = wal.next_stamp(self.value("PRAGMA user_version"))
                self.run(f"PRAGMA user_version = {stamp}")
        self.check()  # a long transaction may have outlasted the file
        if changed and not file.written:
            file.written = True
            # Otherwise a copy made before this opening would pass for the file that the log needs.
            with suppress(ProjectError), self.waiting(0):
                self.empty_log()
        self._seen = self._look(file)

    def empty_log(self) -> bool:
        emptied = super().empty_log()
        if self._file:
            self._seen = self._look(self._file)
        return emptied

    def close(self) -> None:
        """Leaves all work in the file itself, even if other connections stay open."""
        if not (file := self._file):
            super().close()
            return
        told = self._told
        try:
            self.db.conn.rollback()
            self.check()
            if file.written:
                with suppress(ProjectError), self.waiting(_CLOSING_SECONDS):
                    self.empty_log()
        except ProjectMovedError:
            # A background thread has nobody to tell.
            if file.written and not told and threading.current_thread() is threading.main_thread():
                raise
        finally:
            with _opening:
                super().close()
                self._file = None
                file.connections -= 1
                if not file.connections:
                    os.close(file.descriptor)
                    if _files.get(file.path) is file:
                        del _files[file.path]

    def _look(self, file: _OpenFile) -> tuple[tuple[bytes, Any], bytes]:
        """What changes when anyone writes through SQLite, and the file's first page."""
        commits = None
        with suppress(ProjectError):
            commits = self.value("PRAGMA data_version")
        return (wal.salt(wal.beside(file.path)), commits), file.first_page()

    def _is_overwritten(self, file: _OpenFile) -> bool:
        """Copying over a file keeps its identity, and shows only in its first page."""
        if file.first_page() == self._seen[1]:
            return False
        activity, page = now = self._look(file)
        log = wal.read(wal.beside(file.path))
        try:
            ours = page[: wal.HEADER] in log.headers or (
                activity != self._seen[0]
                and len(page) == PAGE
                and wal.belongs(log, page, self.path, self.passphrase)
            )
        except (ProjectError, OSError):
            return False
        if now != self._look(file):  # a checkpoint is under way, so the next check decides
            return False
        if ours:
            self._seen = now
        return not ours


def _is_at(path: Path, identity: os.stat_result | None) -> bool:
    try:
        return identity is not None and os.path.samestat(path.stat(), identity)
    except OSError:
        return False


def _rescue(db: Connection, gone: _OpenFile, *, overwritten: bool) -> str:
    """Save the work, and say where. The connection still reads the old file and its log."""
    if overwritten:
        return _after_overwriting(db, gone)
    moved = _new_name(gone)
    if moved and _takes_the_log(db, moved, gone):
        _remove_log(gone)
        return (
            f"{db.path} was renamed or moved while open, so work has stopped. All your work is in "
            f"{moved}. Open that with --project."
        )
    what = "replaced" if gone.path.exists() else "moved" if moved else "deleted or moved"
    stopped = f"{db.path} was {what} while open, so work has stopped."
    if copy := _copy(db, gone.path):
        _remove_log(gone)
        return f"{stopped} All your work is saved in {copy}. {_how_to_go_on(copy)}"
    return (
        f"{stopped} No copy could be saved: check that the disk is connected and has space. The "
        f"latest work is in {wal.beside(gone.path)}, and comes back if the file is put back."
    )


def _after_overwriting(db: Connection, gone: _OpenFile) -> str:
    """The old pages are lost, but the log may hold all that the new file lacks."""
    changed = None
    while changed != (changed := os.fstat(gone.descriptor).st_mtime_ns):
        time.sleep(_STILL_SECONDS)  # the other program is still copying
    stopped = f"{db.path} was overwritten while open, so work has stopped."
    log = wal.beside(gone.path)
    copy = _copy(db, gone.path, verify=True) if wal.read(log).first_page else None
    kept = ""
    if _is_at(log, gone.log):
        with suppress(OSError):
            if not copy and log.stat().st_size:
                stray = keep_as(gone.path, "stray")
                stray.touch(0o600)
                kept = f" The log of its latest changes is kept as {shutil.copy(log, stray)}."
        with suppress(OSError):
            os.truncate(log, 0)  # or SQLite, on closing, would write it into the new file
        _remove_log(gone)
    if copy:
        return (
            f"{stopped} Your latest work is saved in {copy}, where earlier work may be missing: "
            f"check its history. {_how_to_go_on(copy)}"
        )
    return (
        f"{stopped} The file now holds what was copied over it, and the work that it held cannot "
        f"be saved.{kept} To put a backup in a project's place, use `robust-icl-tui restore`."
    )


def _how_to_go_on(copy: Path) -> str:
    return f'Open that with --project, or put it back with `robust-icl-tui restore "{copy}"`.'


def _new_name(gone: _OpenFile) -> Path | None:
    def candidates() -> Iterator[Path]:
        yield Path(f"/proc/self/fd/{gone.descriptor}").resolve()  # only Linux tells
        with suppress(OSError):
            yield from gone.path.parent.iterdir()

    identity = os.fstat(gone.descriptor)
    found = (path for path in candidates() if not path.is_symlink() and _is_at(path, identity))
    return next(found, None)


def _takes_the_log(db: Connection, moved: Path, gone: _OpenFile) -> bool:
    log = wal.beside(moved)
    if log.exists() and not _is_at(log, gone.log):  # it has been opened under its new name
        return False
    with suppress(ProjectError), db.waiting(_WAIT_SECONDS):
        return db.empty_log()
    return False


def _copy(db: Connection, path: Path, *, verify: bool = False) -> Path | None:
    for folder in (path.parent, paths.home()):
        with suppress(ProjectError, OSError):
            if folder != path.parent:
                folder.mkdir(parents=True, exist_ok=True)
            target = keep_as(folder / path.name, "rescued")
            with new_database(target, db.passphrase, force=False) as copy:
                copy_pages(db, copy)
                if verify and not copy.is_intact():
                    raise ProjectError(f"{target} would be damaged.")
            return target
    return None


def _remove_log(gone: _OpenFile) -> None:
    """It would be taken for the log of the next file to have this name."""
    if _is_at(wal.beside(gone.path), gone.log):
        for ending in ("-wal", "-shm"):
            with suppress(OSError):
                Path(f"{gone.path}{ending}").unlink()
