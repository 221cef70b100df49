"""Kept only until its importers have moved to `exports`."""

from pathlib import Path
from typing import Any

from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.exports import saving, tables
from robust_icl_tui.workflow.table_verbs import export_options


def check(store: Store, path: Path) -> None:
    saving.check(store, path, force=True)


refuse_project = check


def export(
    store: Store,
    path: Path,
    wanted: NoteFilter,
    *,
    task_ids: list[int],
    force: bool = False,
    **options: Any,
) -> int:
    how = export_options(statuses=wanted.statuses, min_confidence=wanted.min_confidence, **options)
    return tables.export(store, path, task_ids, how, force).rows
