"""The verbs of `Project` that look after its file: backups, encryption, erasure and history."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import files
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.verbs import TaskScope

if TYPE_CHECKING:  # what `status` does not need is imported by the verb that does
    from robust_icl_tui.workflow.maintenance.erasing import Erased, Extent
    from robust_icl_tui.workflow.maintenance.history import Entry
    from robust_icl_tui.workflow.maintenance.restoring import Restored


class MaintenanceVerbs(TaskScope):
    close: Callable[[], None]

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the user should be told on opening."""
        return self.store.db.warnings

    def check_file(self) -> None:
        """If it was renamed, deleted or replaced, save its work and raise `ProjectMovedError`."""
        self.store.db.check()

    @property
    def is_encrypted(self) -> bool:
        return bool(self.store.db.passphrase)

    def encrypt(self, passphrase: str | Callable[[], str]) -> None:
        """A function is asked for the passphrase only if the project can be encrypted."""
        path, who = self.store.db.path, self.store.log.who
        if self.is_encrypted:
            raise ProjectError(f"{path} is encrypted already. Nothing was changed.")
        chosen = passphrase() if callable(passphrase) else passphrase
        self.store.close()
        try:
            files.encrypt(path, chosen)
        finally:
            self.store = Store.open(path, chosen, who)
        self.store.log.append("encrypt")

    def backup(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Safe while the app runs. An encrypted project's backup has the same passphrase."""
        from robust_icl_tui.files.table import TABLE_SUFFIXES
        from robust_icl_tui.workflow.exports import saving

        store = self.store
        if force and Path(path).suffix.lower() in TABLE_SUFFIXES:  # it may hold someone's answers
            saving.check(store, Path(path), force=True)
        files.copy(store.db, Path(path), force=force, record=lambda: store.log.append("backup"))

    def restore(self, path: str | os.PathLike[str], *, passphrase: str | None = None) -> "Restored":
        """Put a backup in the project's place. `passphrase` is the backup's, if it has another."""
        from robust_icl_tui.workflow.maintenance.restoring import restore

        own, who, place = self.store.db.passphrase, self.store.log.who, self.store.db.path
        needed = self.store.named if self.is_narrowed else None
        before = {(row.id, row.name) for row in self.store.codebook.rows()}
        self.close()
        try:
            restored = restore(place, Path(path), passphrase or own, who, needed)
            own = passphrase or own
        finally:
            self.store = store = Store.open(place, own, who)
        after = {(row.id, row.name) for row in store.codebook.rows()}
        self._shared.lost |= {task_id for task_id, _ in before - after}
        return restored

    def erase(
        self,
        *,
        note: str | None = None,
        example: str | None = None,
        group: str | None = None,
        source: str | None = None,
    ) -> "Erased":
        from robust_icl_tui.workflow.maintenance.erasing import Target, erase

        return erase(self.store, Target(note=note, example=example, group=group, source=source))

    def plan_erasure(self, **target: str | None) -> "Extent":
        """What `erase` would remove."""
        from robust_icl_tui.workflow.maintenance.erasing import Target, plan

        return plan(self.store, Target(**target))

    def history(
        self, *, newest_first: bool = False, skip: int = 0, limit: int = -1
    ) -> list["Entry"]:
        from robust_icl_tui.workflow.maintenance import history

        return history.entries(self.store, newest_first=newest_first, skip=skip, limit=limit)

    def count_history(self) -> int:
        from robust_icl_tui.workflow.maintenance import history

        return history.count(self.store)

    def export_history(self, path: str | os.PathLike[str], *, force: bool = False) -> int:
        from robust_icl_tui.workflow.maintenance import history

        return history.export(self.store, Path(path), force=force)
