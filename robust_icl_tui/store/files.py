"""Creating, opening, upgrading, copying and encrypting project files."""

import glob
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePath

from robust_icl_tui.errors import PassphraseError, ProjectError
from robust_icl_tui.store import wal
from robust_icl_tui.store.connection import Connection, check_passphrase, is_encrypted
from robust_icl_tui.store.drafts import (
    COMPANIONS,
    copy_pages,
    draft_of,
    keep_as,
    new_database,
    new_stamp,
    remove_companions,
)
from robust_icl_tui.store.erasure import scrub
from robust_icl_tui.store.migrations import APPLICATION_ID, migrations
from robust_icl_tui.store.watched import WatchedConnection

_NETWORK = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|ceph|lustre|gpfs|9p|vboxsf|(web)?dav(fs)?"
    r"|fuse\.(sshfs|rclone|glusterfs|gvfsd-fuse|s3fs|gcsfuse)"
)
_SYNCED = re.compile(
    r"(OneDrive|Dropbox|Google ?Drive|Nextcloud|ownCloud)( ?[-(].*)?"
    r"|My Drive|Shared drives|iCloud ?Drive|Mobile Documents|CloudStorage|Box|Box Sync"
)


def connect(path: Path, passphrase: str | None) -> Connection:
    """Open a project, bringing an older format up to date. Nothing else is ever written to."""
    connection = _open(path, passphrase)
    try:
        _upgrade(connection)
        scrub(connection, wait=0)  # in case an erasure was cut short
    except BaseException:
        connection.close()
        raise
    if warning := place_warning(path.resolve()):
        connection.warnings += (warning,)
    return connection


def _open(path: Path, passphrase: str | None) -> Connection:
    if not os.path.lexists(path):
        raise ProjectError(
            f"There is no project at {path}. Create one with `robust-icl-tui init`, "
            "or choose one with --project."
        )
    encrypted = is_encrypted(path)
    if encrypted and not passphrase:
        raise PassphraseError(
            f"{path} is encrypted, or is not a project. Give its passphrase at the prompt or in "
            "ROBUST_ICL_PASSPHRASE."
        )
    # A file that was read while read-only keeps companions that would go on refusing writes.
    for ending in COMPANIONS:
        with suppress(OSError):
            shutil.copymode(path, f"{path.resolve()}{ending}")
    return WatchedConnection(path, passphrase if encrypted else None)


@contextmanager
def created(path: Path, passphrase: str | None, *, force: bool) -> Iterator[Connection]:
    """An empty project, which appears at `path` only once the block has filled it."""
    with new_database(path, passphrase, force=force) as connection:
        with connection.write():
            migrations.apply(connection.db)
        yield connection
        connection.run(f"PRAGMA user_version = {new_stamp()}")
        connection.run("PRAGMA journal_mode = WAL")


def copy(
    connection: Connection,
    target: Path,
    *,
    force: bool = False,
    record: Callable[[], object] = lambda: None,
) -> None:
    """One state of an open project, under the same passphrase. If `record` fails, none is left."""
    connection.check()
    _refuse_same(target, connection.path)
    with new_database(target, connection.passphrase, force=force) as backup:
        copy_pages(connection, backup)
        record()


def restore(
    path: Path, backup: Path, passphrase: str | None, record: Callable[[Connection], object]
) -> Path | None:
    """Put a copy of the backup at `path`. Gives the new name of the file that was there."""
    if not backup.exists():
        raise ProjectError(f"There is no backup at {backup}. Check its name.")
    _refuse_same(backup, path)
    path = path.resolve()  # a link goes on pointing at the project
    with closing(_open(backup, passphrase)) as source:
        _format(source)
        if not source.is_intact():
            raise ProjectError(f"{backup} is damaged. Nothing was changed. Choose another backup.")
        with draft_of(path) as draft:
            with closing(Connection(draft, source.passphrase)) as restored:
                restored.path = path
                copy_pages(source, restored)
                with restored.write():
                    migrations.apply(restored.db)
                    record(restored)
                restored.empty_log()
            return _set_aside(path)


def _set_aside(path: Path) -> Path | None:
    """With its log, which may hold its latest work."""
    kept = path.replace(keep_as(path, "replaced")) if path.exists() else None
    if (log := wal.beside(path)).exists() and log.stat().st_size:
        log.replace(wal.beside(kept) if kept else keep_as(path, "stray"))
    remove_companions(path)
    return kept


def _refuse_same(file: Path, project: Path) -> None:
    if file.exists() and project.exists() and file.samefile(project):
        raise ProjectError(f"{file} is the project itself. Choose another name.")


def encrypt(path: Path, passphrase: str) -> None:
    """Put an encrypted copy in the place of a plain project, which nobody may have open."""
    check_passphrase(passphrase)
    path = path.resolve()  # replacing a link would leave the plain file where it is
    with draft_of(path) as draft, closing(Connection(path, "")) as plain:
        # The lock is held until the copy is whole, so that no review can miss it.
        plain.run("PRAGMA locking_mode = EXCLUSIVE")
        plain.run("PRAGMA journal_mode = DELETE")
        try:
            plain.run("ATTACH ? AS sealed KEY ?", str(draft), passphrase)
            with plain.write():
                plain.rows("SELECT sqlcipher_export('sealed')")
                plain.run(f"PRAGMA sealed.application_id = {APPLICATION_ID}")
            plain.run("PRAGMA sealed.journal_mode = WAL")
        except BaseException:
            plain.run("PRAGMA main.journal_mode = WAL")
            raise


def migration_backups(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.format-*.bak"))


def _format(connection: Connection) -> tuple[int, int]:
    """The numbers of migrations that the project has had, and that it still needs."""
    if connection.value("PRAGMA application_id") != APPLICATION_ID:
        raise ProjectError(
            f"{connection.path} is not a project. Choose another file with --project."
        )
    with connection.explained():
        applied = len(migrations.applied(connection.db))
        pending = len(migrations.pending(connection.db))
    if applied + pending > len(migrations._migrations):
        raise ProjectError(
            f"{connection.path} was written by a newer release. Upgrade robust-icl-tui to open it."
        )
    return applied, pending


def _upgrade(connection: Connection) -> None:
    applied, pending = _format(connection)
    if pending:
        now = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        copy(connection, Path(f"{connection.path}.format-{applied}.{now}.bak"), force=True)
        with connection.write():
            migrations.apply(connection.db)


def place_warning(path: PurePath) -> str:
    """Of a place from which notes leave the computer, and where SQLite's locks do not hold.

    For a resolved path. Empty if the place seems to be local. It names no path.
    """
    if path.drive.startswith("\\\\") or _NETWORK.fullmatch(_file_system(path)):
        place = "on a network share"
    elif any(_SYNCED.fullmatch(folder) for folder in path.parent.parts):
        place = "in a folder that seems to be synced"
    else:
        return ""
    return (
        f"The project is {place}. Its notes leave this computer, and use from two computers can "
        "damage it. Close it, and move it to a local folder."
    )


def _file_system(path: PurePath) -> str:
    import psutil

    try:
        mounts = psutil.disk_partitions(all=True)
    except OSError:  # a sandbox may hide them
        return ""
    kinds = {Path(mount.mountpoint): mount.fstype for mount in mounts}
    return next((kinds[folder] for folder in map(Path, path.parents) if folder in kinds), "")
