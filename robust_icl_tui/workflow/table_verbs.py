"""The verbs of `Project` that bring tables in, take an import back, and write tables out."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from robust_icl_tui.errors import InputError
from robust_icl_tui.store.notes import STATUSES, NoteFilter, Status
from robust_icl_tui.workflow import reviewers
from robust_icl_tui.workflow.codebook.verbs import TaskScope

if TYPE_CHECKING:  # reading and writing tables is slow to import, and `status` needs none of it
    from robust_icl_tui.codebook.named_task import NamedTask
    from robust_icl_tui.files.columns import Kind
    from robust_icl_tui.files.records import Records
    from robust_icl_tui.workflow.exports.tables import Export, Exported
    from robust_icl_tui.workflow.imports.accounts import Imported
    from robust_icl_tui.workflow.imports.importing_reviews import ImportedReviews
    from robust_icl_tui.workflow.imports.previewing import ImportPlan, Trial
    from robust_icl_tui.workflow.imports.undo import Import, TakenBack

PathLike = str | os.PathLike[str]


class TableVerbs(TaskScope):
    def add_examples(self, *paths: PathLike, **options: Any) -> list["Imported"]:
        """The options are those of `add-examples`, such as `source`, `merge` and `text_column`."""
        from robust_icl_tui.workflow.imports import adding

        stores = [one.store for one in self.each_task()]
        return adding.add_examples(stores, list(map(Path, paths)), **options)

    def add_notes(self, *paths: PathLike, **options: Any) -> list["Imported"]:
        from robust_icl_tui.workflow.imports import adding
        from robust_icl_tui.workflow.terms import missing_terms

        accounts = adding.add_notes(self.store, list(map(Path, paths)), **options)
        for account in accounts[-1:]:
            account.remarks.extend(missing_terms(self.store))
        return accounts

    def add_reviews(
        self, path: PathLike, *, reviewer: str | None = None, **options: Any
    ) -> "ImportedReviews":
        from robust_icl_tui.workflow.imports import adding

        with reviewers.acting_as(self.store, reviewer):
            stores = [one.store for one in self.each_task()]
            return adding.add_reviews(stores, Path(path), **options)

    def spellings(
        self, tasks: Sequence["NamedTask"], kind: "Kind", file: "Records"
    ) -> dict[str, Counter[str]]:
        """For each of these tasks that a file answers, the rows with each spelling of a label."""
        from robust_icl_tui.workflow.imports.previewing import spellings_by_task

        return spellings_by_task(self.store, tasks, kind, file)

    def try_import(self, plan: "ImportPlan") -> "Trial":
        """What the user must agree to first. Nothing is changed."""
        return plan.trial(self.store)

    def run_import(self, plan: "ImportPlan") -> "Imported":
        from robust_icl_tui.workflow.terms import missing_terms

        account = plan.run(self.store)
        if plan.kind == "notes":
            account.remarks.extend(missing_terms(self.store))
        return account

    def imports(self) -> list["Import"]:
        """Newest first, those that can be taken back."""
        from robust_icl_tui.workflow.imports.undo import imports

        return imports(self.store)

    def work_at_stake(self, number: int | None = None) -> str:
        """A sentence on the work that `undo_import` would delete, or nothing."""
        from robust_icl_tui.workflow.imports.undo import find_import, work_at_stake

        return work_at_stake(self.store, find_import(self.store, number))

    def undo_import(self, number: int | None = None, *, force: bool = False) -> "TakenBack":
        """Take back the last import, or the one that `undo-import --list` gives this number."""
        from robust_icl_tui.workflow.imports.undo import undo_import

        return undo_import(self.store, number, force=force)

    def export(self, path: PathLike, *, force: bool = False, **options: Any) -> int:
        """The options are those of `export`. Gives the number of rows written."""
        return self.write_export(path, export_options(**options), force=force).rows

    def write_export(self, path: PathLike, how: "Export", *, force: bool = False) -> "Exported":
        """`export`, with what the user should know of the file."""
        from robust_icl_tui.workflow.exports import tables

        return tables.export(self.store, Path(path), self.task_ids, how, force)

    def count_export(self, how: "Export") -> tuple[int, int]:
        """How many notes or patients would be written, and how many there are."""
        from robust_icl_tui.workflow.exports import tables

        return tables.count_rows(self.store, self.task_ids, how)

    def check_target(self, path: PathLike) -> None:
        """Refuse a place that may not be written even with leave to overwrite."""
        from robust_icl_tui.workflow.exports import saving

        saving.check(self.store, Path(path), force=True)


def export_options(
    *,
    statuses: Sequence[Status] = (),
    min_confidence: float | None = None,
    by: Literal["note", "patient"] = "note",
    with_text: bool = False,
    with_evidence: bool = False,
    with_columns: Collection[str] = (),
    with_predictions: bool = False,
    redcap: bool = False,
    **place: Any,
) -> "Export":
    """From the options as the command names them."""
    from robust_icl_tui.workflow.exports.redcap import Place
    from robust_icl_tui.workflow.exports.tables import Export

    if isinstance(statuses, str) or set(statuses) - set(STATUSES):
        raise InputError(f"statuses must be a list of: {', '.join(STATUSES)}.")
    if Place(**place) != Place() and not redcap:
        raise InputError("A record's column, a form, an event and an instance are for --redcap.")
    wanted = NoteFilter(statuses=tuple(statuses), min_confidence=min_confidence)
    columns = [with_columns] if isinstance(with_columns, str) else with_columns
    how = Export(wanted, by, with_text, with_evidence, columns, None, with_predictions)
    return replace(how, redcap=Place(**place)) if redcap else how
