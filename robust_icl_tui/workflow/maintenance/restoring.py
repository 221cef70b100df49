"""Putting a backup in a project's place, and saying what that undoes."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import files
from robust_icl_tui.store.connection import Connection, is_encrypted
from robust_icl_tui.store.log import Event
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count

_CARRIED = ("backup", "export", "erase")
"""Restoring takes these out of the history, though the copies and the duty to erase remain."""


@dataclass(frozen=True)
class Restored:
    project: Path
    backup: Path
    kept: Path | None
    """The project that was replaced, if there was one."""
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        kept = f" What it replaced is kept as {self.kept}." if self.kept else ""
        return f"Restored {self.project} from {self.backup}.{kept}"


def restore(
    path: Path,
    backup: Path,
    passphrase: str | None = None,
    who: str | None = None,
    needed: NamedTask | None = None,
) -> Restored:
    """The project may be damaged or missing, but not open. The passphrase is the backup's.

    `needed` is the task that the caller has in view, and would go on answering.
    """
    before: list[Event] | None = None
    was_encrypted = False
    with suppress(ProjectError):
        was_encrypted = is_encrypted(path)
        with closing(Store.open(path, passphrase, who)) as old:
            before = old.log.events([*_CARRIED, "restore"])
    undone: Counter[str] = Counter()

    def record(db: Connection) -> None:
        store = Store(db, who)
        log, names = store.log, {row.id: row.name for row in store.codebook.rows()}
        if needed and names.get(needed.id) != needed.name:
            raise ProjectError(
                f"{backup} does not have the task {needed.name!r}. Nothing was changed. "
                "To restore it, open the project without naming a task."
            )
        known = {(event.id, event.at) for event in log.events([*_CARRIED, "restore"])}
        undone.update(_tally([one for one in before or () if (one.id, one.at) not in known]))
        log.append("restore", **undone)

    kept = files.restore(path, backup, passphrase, record)
    warnings = []
    if undone["erase"]:
        warnings.append(
            f"The backup is older than {count(undone['erase'], 'erasure')}, so erased text may be "
            "back. Erase it again."
        )
    elif before is None:
        warnings.append("If anything was erased after this backup was made, erase it again.")
    if was_encrypted and not is_encrypted(path):
        warnings.append("The backup is not encrypted, so the project no longer is. Run `encrypt`.")
    return Restored(path, backup, kept, tuple(warnings))


def copies_made(store: Store) -> Counter[str]:
    """The numbers of backups and exports, with those whose events a restore took away."""
    return _tally(store.log.events(["backup", "export", "restore"]))


def _tally(events: list[Event]) -> Counter[str]:
    found: Counter[str] = Counter()
    for event in events:
        found.update(event.data if event.kind == "restore" else [event.kind])
    return found
