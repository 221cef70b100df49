"""Looking at a file before it is imported, and importing it as the user then decided."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import MAX_LABEL_LENGTH, MAX_LABELS, Task, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import (
    REQUIRED,
    Columns,
    Kind,
    guess_columns,
    needed_roles,
)
from robust_icl_tui.files.formats import documents
from robust_icl_tui.files.reading import SUFFIXES, Table, sheet_names
from robust_icl_tui.files.records import Reading, Records, Refusal
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.changing import cost_of
from robust_icl_tui.workflow.imports import by_task, importing
from robust_icl_tui.workflow.imports.accounts import Imported
from robust_icl_tui.workflow.imports.answer_columns import AnswerColumns
from robust_icl_tui.workflow.imports.importing_reviews import Conflict, ImportedReviews, add_reviews
from robust_icl_tui.workflow.imports.spellings import label_spellings, respelled, spelt_as_labels

_FOLDERS_TRIED = 5


@dataclass(frozen=True)
class Preview:
    kind: Kind
    table: Table
    guessed: Columns
    sheets: Sequence[str]
    sheet: str | None
    encoding: str | None
    wanted: AnswerColumns

    @property
    def source(self) -> str:
        """A name for the source of its examples, where no column gives one."""
        return self.table.name

    def lacks(self, columns: Columns) -> str | None:
        """The first role that must have a column and has none."""
        return next(
            (role for role in needed_roles(self.kind, columns) if not columns.of(role)), None
        )

    def records(self, columns: Columns, **answers: Any) -> Records:
        """A role that `columns` leaves empty is unused. `answers` are to an `UnclearFileError`."""
        if role := self.lacks(columns):
            raise InputError(f"Choose the column that holds the {role}.")
        if columns.label:
            columns = self.wanted.choose(self.table.columns, replace(columns, answers=()))
        unused: dict[str, Any] = {role: "" for role, name in vars(columns).items() if name is None}
        return self.wanted.records(self.table, replace(columns, **unused), Reading(**answers))


class Trial(NamedTuple):
    outdated: int
    """The predictions that an import's new labels would outdate."""
    conflicts: list[Conflict]
    """The reviews that it would replace."""


@dataclass(frozen=True)
class ImportPlan:
    """One file, and what is to become of it."""

    kind: Kind
    file: Records
    source: str | None = None
    labels: Mapping[str, str | None] = field(default_factory=dict)
    """The label for each spelling, new or not. None leaves the spelling's rows out."""
    agreed: Collection[Conflict] | None = None
    """The reviews that a file of reviews may replace. None is any."""
    tasks: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    """`labels` for each task that it answers, by name. With none, it is for the store's task."""
    despite_checks: bool = False

    def run(self, store: Store) -> Imported:
        if self.kind == "notes":
            return importing.add_notes(store, [self.file])[0]
        if self.kind == "examples":
            return by_task.add_for_each(self._stores(store), self.kind, self.file, self._examples)
        return by_task.add_reviews(
            self._stores(store), self.file, self._reviews, self.despite_checks
        )

    def trial(self, store: Store) -> Trial:
        costs = [
            cost_of(own, lambda trial: trial.retire())
            for own in self._stores(store)
            if any(name and own.task.find(name) is None for name in self._labels(own).values())
        ]
        tried: list[Imported] = []
        if self.kind == "reviews":
            careful = replace(self, agreed=(), despite_checks=True)
            cost_of(store, lambda trial: tried.append(careful.run(trial)))
        kept = (one.kept for one in tried if isinstance(one, ImportedReviews))
        return Trial(sum(cost.stale + cost.frozen for cost in costs), next(kept, []))

    def _stores(self, store: Store) -> list[Store]:
        named = [own for own in store.of_active_tasks() if own.named.name in self.tasks]
        if self.tasks and not named:
            raise InputError(f"{self.file.path} answers a task that the project no longer has.")
        return named or [store]

    def _labels(self, store: Store) -> Mapping[str, str | None]:
        return self.tasks.get(store.named.name, self.labels)

    def _examples(self, store: Store, file: Records, part_of: int) -> Imported:
        file, options = self._as_decided(store, file)
        return importing.add_examples(store, [file], self.source, part_of=part_of, **options)[0]

    def _reviews(self, store: Store, file: Records, part_of: int) -> ImportedReviews:
        file, options = self._as_decided(store, file)
        return add_reviews(store, file, agreed=self.agreed, part_of=part_of, **options)

    def _as_decided(self, store: Store, file: Records) -> tuple[Records, dict[str, Any]]:
        task, labels = store.task, self._labels(store)
        merge = {old: new for old, new in labels.items() if new and task.find(old) is None}
        file = _without_left_out(respelled(task, [file])[0], labels)
        return file, {"merge": merge, "add_labels": True}


def _without_left_out(file: Records, labels: Mapping[str, str | None]) -> Records:
    unwanted = {fold(old) for old, new in labels.items() if new is None}
    kept, refused = [], list(file.refused)
    for record in file.records:
        if fold(record.label) in unwanted:
            refused.append(Refusal(record.line, "you left its label out", record.place))
        else:
            kept.append(record)
    return replace(file, records=kept, refused=refused)


def roles(task: Task, kind: Kind) -> tuple[str, ...]:
    """The roles that columns can play. Choices are open only to a task without labels."""
    if kind == "reviews":
        return REQUIRED[kind]
    own = "source" if kind == "examples" else "date"
    return (*REQUIRED[kind], "id", own, "group", "part", *(() if task.labels else ("choices",)))


def list_folder(folder: Path, also: tuple[str, ...] = ()) -> tuple[list[Path], list[Path]]:
    """The folders and the files to offer, without hidden ones and Excel's lock files."""
    try:
        found = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    except OSError as error:
        raise InputError(f"{folder} cannot be opened ({error.strerror}). Choose another.") from None
    found.sort(key=lambda path: path.name.casefold())
    # Path's own tests raise on an entry that the user may not open, which would hide the rest.
    folders = [path for path in found if os.path.isdir(path)]  # noqa: PTH112
    tables = [path for path in found if path.suffix.lower() in (*SUFFIXES, *also)]
    return folders, [path for path in tables if os.path.isfile(path)]  # noqa: PTH113


def has_documents(folder: Path) -> bool:
    """Whether there are files that would be notes, in it or in the first folders within it."""
    for one in (folder, *list_folder(folder)[0][:_FOLDERS_TRIED]):
        with suppress(InputError):
            if any(file.suffix.lower() in documents.SUFFIXES for file in list_folder(one)[1]):
                return True
    return False


def preview(
    path: Path,
    kind: Kind,
    sheet: str | None = None,
    encoding: str | None = None,
    tasks: Sequence[NamedTask] = (),
) -> Preview:
    """With no sheet named, a workbook opens at the first that has the needed columns."""
    sheets, wanted = sheet_names(path), AnswerColumns(tasks, kind)

    def suits(header: Sequence[str]) -> bool:
        return wanted.suits(header, Columns())

    def read(name: str | None) -> Preview:
        table = wanted.read_table(path, Reading(sheet=name, encoding=encoding))
        if len(sheets) > 1 and not suits(table.columns):
            table = replace(table, sheet=name)  # or two such sheets would share their rows' ids
        answers = wanted.with_list(table, wanted.choose(table.columns, Columns()))
        guessed = guess_columns(table, kind, answers)
        if tasks[1:] and not guessed.answers:
            guessed = replace(guessed, label=None)
        return Preview(kind, table, guessed, sheets, name, encoding, wanted)

    if (sheet := sheet or wanted.usual_sheet(path)) or not sheets:
        return read(sheet)
    readable = []
    for name in sheets:
        with suppress(InputError):  # a cover sheet need not be a table
            readable.append(read(name))
            if suits(readable[-1].table.columns):
                return readable[-1]
    return max(readable, key=lambda one: len(one.table.rows)) if readable else read(sheets[0])


def spellings(task: Task, kind: Kind, file: Records) -> Counter[str]:
    """The rows for each spelling that must become a label. None, where notes bring choices."""
    if kind == "notes" or not spelt_as_labels(task) or file.columns.choices:
        return Counter()
    found = label_spellings(respelled(task, [file]))
    if len(found) > MAX_LABELS or any(len(name) > MAX_LABEL_LENGTH for name in found):
        raise InputError(
            f"The label column has {len(found):,} different values, and a task takes {MAX_LABELS} "
            f"labels of {MAX_LABEL_LENGTH} characters. Check that it is the right column."
        )
    for name in list(found):
        if kind == "reviews" and reviewing.is_cannot_tell(task, name):
            del found[name]
    return found


def spellings_by_task(
    store: Store, tasks: Sequence[NamedTask], kind: Kind, file: Records
) -> dict[str, Counter[str]]:
    """`spellings` for each of these tasks that the file answers, by its name."""
    stores = [store.of_task(one.id) for one in tasks]
    parts = by_task.split(stores, kind, file)
    return {own.named.name: spellings(own.task, kind, part) for own, part in parts}
