"""Importing files by their paths, with the options of the commands and the Python API."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook.task import Task, fold
from robust_icl_tui.files.columns import Kind
from robust_icl_tui.files.records import Reading, Records
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.imports import by_task, importing, importing_reviews
from robust_icl_tui.workflow.imports.accounts import Imported
from robust_icl_tui.workflow.imports.answer_columns import AnswerColumns
from robust_icl_tui.workflow.imports.importing_reviews import ImportedReviews
from robust_icl_tui.workflow.imports.spellings import label_spellings


def add_examples(
    stores: Sequence[Store],
    paths: Sequence[Path],
    *,
    source: str | None = None,
    merge: Mapping[str, str] | None = None,
    add_labels: bool = False,
    keep_similar: bool = False,
    **reading: Any,
) -> list[Imported]:
    """`stores` are the tasks to import for."""
    if source:
        reading["source_column"] = ""
    files = [read(stores, path, "examples", **reading) for path in paths]
    options: dict[str, Any] = {"add_labels": add_labels, "keep_similar": keep_similar}
    if not any(file.columns.answers for file in files):
        return importing.add_examples(stores[0], files, source, merge=merge, **options)

    def add(store: Store, file: Records, part_of: int) -> Imported:
        own = _merges_for(store.task, file, merge or {}, add_labels)
        return importing.add_examples(store, [file], source, merge=own, part_of=part_of, **options)[
            0
        ]

    with stores[0].write():
        return [by_task.add_for_each(stores, "examples", file, add) for file in files]


def _merges_for(
    task: Task, file: Records, merge: Mapping[str, str], add_labels: bool
) -> dict[str, str]:
    """A merge is meant for the tasks whose column has its spelling, and that lack it."""
    spelt = set(map(fold, label_spellings([file])))
    return {
        old: new
        for old, new in merge.items()
        if fold(old) in spelt
        and task.find(old) is None
        and (task.find(new) is not None or add_labels or not task.labels)
    }


def add_notes(store: Store, paths: Sequence[Path], **reading: Any) -> list[Imported]:
    return importing.add_notes(store, [read([store], path, "notes", **reading) for path in paths])


def add_reviews(
    stores: Sequence[Store], path: Path, *, despite_checks: bool = False, **reading: Any
) -> ImportedReviews:
    def add(store: Store, file: Records, part_of: int) -> ImportedReviews:
        return importing_reviews.add_reviews(store, file, part_of=part_of)

    return by_task.add_reviews(
        stores, read(stores, path, "reviews", **reading), add, despite_checks
    )


def read(stores: Sequence[Store], path: Path, kind: Kind, **options: Any) -> Records:
    if stores[0].task.labels or stores[1:]:
        options["choices_column"] = options.get("choices_column") or ""
    how = Reading.of(**options)
    wanted = AnswerColumns([store.named for store in stores], kind)
    table = wanted.read_table(path, how)
    given = wanted.with_list(table, wanted.choose(table.columns, how.given))
    wanted.require(table, given)
    return wanted.records(table, given, how)
