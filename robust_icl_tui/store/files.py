"""Creating, opening, upgrading, copying and encrypting project files."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from robust_icl_tui.errors import PassphraseError, ProjectError
from robust_icl_tui.store.connection import Connection, check_passphrase, is_encrypted, is_in_use
from robust_icl_tui.store.erasure import scrub
from robust_icl_tui.store.migrations import APPLICATION_ID, migrations

_COMPANIONS = ("-wal", "-shm", "-journal")


def connect(path: Path, passphrase: str | None) -> Connection:
    """Open a project, bringing an older format up to date. Nothing else is ever written to."""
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
    for ending in _COMPANIONS:
        with suppress(OSError):
            shutil.copymode(path, f"{path.resolve()}{ending}")
    connection = Connection(path, passphrase if encrypted else None)
    try:
        _upgrade(connection)
        scrub(connection, wait=0)  # in case an erasure was cut short
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def created(path: Path, passphrase: str | None, *, force: bool) -> Iterator[Connection]:
    """An empty project, which appears at `path` only once the block has filled it."""
    with _new_database(path, passphrase, force=force) as connection:
        with connection.write():
            migrations.apply(connection.db)
        yield connection
        connection.run("PRAGMA journal_mode = WAL")


def copy(connection: Connection, target: Path, *, force: bool = False) -> None:
    """One consistent state of an open project, under the same passphrase."""
    if target.exists() and target.samefile(connection.path):
        raise ProjectError(f"{target} is the project itself. Choose another name.")
    with _new_database(target, connection.passphrase, force=force) as backup, backup.explained():
        connection.db.conn.backup(backup.db.conn)


def encrypt(path: Path, passphrase: str) -> None:
    """Put an encrypted copy in the place of a plain project, which nobody may have open."""
    check_passphrase(passphrase)
    path = path.resolve()  # replacing a link would leave the plain file where it is
    with _draft_of(path) as draft, closing(Connection(path, "")) as plain:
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


def remove_companions(path: Path) -> None:
    for ending in _COMPANIONS:
        Path(f"{path}{ending}").unlink(missing_ok=True)


def migration_backups(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.format-*.bak"))


@contextmanager
def _new_database(path: Path, passphrase: str | None, *, force: bool) -> Iterator[Connection]:
    if os.path.lexists(path) and not force:
        raise ProjectError(f"{path} exists already. Choose another name, or pass --force.")
    if passphrase is not None:
        check_passphrase(passphrase)
    with _draft_of(path) as draft, closing(Connection(draft, passphrase)) as connection:
        connection.path = path  # the name that messages should give
        yield connection


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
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


def _upgrade(connection: Connection) -> None:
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
    if pending:
        now = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        copy(connection, Path(f"{connection.path}.format-{applied}.{now}.bak"), force=True)
        with connection.write():
            migrations.apply(connection.db)
