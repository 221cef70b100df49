"""Importing the answers that a person typed into a file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.agreement.importing import add_if_second_opinions
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.imports import spellings
from robust_icl_tui.workflow.imports.accounts import Imported, RowRefused, account_for, log_import
from robust_icl_tui.workflow.imports.returned_files import ReturnedExport
from robust_icl_tui.workflow.imports.review_sample import looks_unselected

_LISTED = 20


class Conflict(NamedTuple):
    """A note on which the project and a file disagree."""

    key: str
    who: str
    in_project: str
    in_file: str
    task: str = ""
    """Where the file answers several."""

    @property
    def where(self) -> str:
        return f"{self.key} [{self.task}]" if self.task else self.key

    def __str__(self) -> str:
        return f"{self.where}: {self.in_project} ({self.who}) → {self.in_file}"


@dataclass
class ImportedReviews(Imported):
    """The rows of `kept` and `outdated` count as duplicates."""

    replacements: list[Conflict] = field(default_factory=list)
    kept: list[Conflict] = field(default_factory=list)
    """Where the project's review stayed, as the user had not agreed to replace it."""
    outdated: list[str] = field(default_factory=list)
    """The notes whose row repeats its export, and whose review has changed since."""
    not_blind: int = 0

    def about_reviews(self) -> Iterator[str]:
        """What the user should know beyond the counts."""
        if self.kept:
            yield f"Kept the project's review of {_notes([one.where for one in self.kept])}."
        if self.outdated:
            yield (
                f"Left {_notes(self.outdated)}. The file only repeats what was exported, and the "
                "review has changed since."
            )
        if self.not_blind:
            yield (
                f"Not blind: {count(self.not_blind, 'audit answer')}, as this file showed the "
                "prediction. For blind answers, use the audit's own file or screen."
            )
        if self.replacements:
            listed = _listed(self.replacements, "\n  ")
            yield f"Replaced {count(len(self.replacements), 'review')}:\n  {listed}"


class _Answer(NamedTuple):
    note: Note
    label: int | None
    suggested: int | None


def add_reviews(
    store: Store,
    file: Records,
    *,
    merge: Mapping[str, str] | None = None,
    add_labels: bool = False,
    agreed: Collection[Conflict] | None = None,
    part_of: int = 0,
) -> ImportedReviews:
    """Stored at once. The next prediction run learns from those that no prompt has voted on.

    A changed answer replaces the project's review: any, or only those in `agreed`.
    `part_of` is the import of the same file for an earlier task.
    """
    with store.write():
        if second := add_if_second_opinions(store, file, part_of):
            return ImportedReviews(**vars(second))
        before = task = store.task
        if not task.own_choices:
            [file] = spellings.respelled(task, [file], merge or ())
            answers = [one for one in file.records if not reviewing.is_cannot_tell(task, one.label)]
            answered = [replace(file, records=answers)]
            task = spellings.settle_labels(store, answered, merge or {}, add_labels)
            spellings.require_known(task, answered, "Correct it in the file")
        found = ImportedReviews(file.path, file.read)
        new, refusals = _sort_rows(store, task, file, agreed, found)
        are_sample = _are_sample(store, task, new.values())

        def add(record: Record) -> bool:
            if id(record) in refusals:
                raise refusals[id(record)]
            if id(record) not in new:
                return False
            note, label, suggested = new[id(record)]
            # A correction changes a note's label, and not how the note came to be picked.
            earlier = store.reviews.of_note(note.id)
            fair = earlier.fair if earlier else note.hidden or are_sample
            reviewing.record(store, note, label, "imported", suggested, fair=fair)
            return True

        account = replace(account_for("reviews", file, add), replaced=len(found.replacements))
        log_import(store, "reviews", account, part_of=part_of, **spellings.brought(before, task))
        claims.rejudge(store)
        return replace(found, **vars(account))


def _sort_rows(
    store: Store,
    task: Task,
    file: Records,
    agreed: Collection[Conflict] | None,
    found: ImportedReviews,
) -> tuple[dict[int, _Answer], dict[int, RowRefused]]:
    """The answers to store and the refusals, by their record's identity. Fills in `found`."""
    export, name = ReturnedExport(store, file), store.named.name if file.columns.answers else ""
    given: dict[int, int | None] = {}
    new, refusals = {}, {}
    for record in file.records:
        try:
            note, label = _read_row(store, task, record)
            if given.get(note.id, label) != label:
                raise RowRefused("an earlier row gives this note another answer")
        except RowRefused as refusal:
            refusals[id(record)] = refusal
            continue
        is_reviewed, is_repeated = note.status == "reviewed", note.id in given
        given[note.id] = label
        if is_repeated or (is_reviewed and note.review_label == label):
            continue
        if export.repeats(record, note, label):
            found.outdated.append(note.key)
            continue
        if is_reviewed:
            ours, theirs = (
                reviewing.describe_answer(task, note.text, one)
                for one in (note.review_label, label)
            )
            conflict = Conflict(note.key, note.reviewer or "", ours, theirs, name)
            if agreed is not None and conflict not in agreed:
                found.kept.append(conflict)
                continue
            found.replacements.append(conflict)
        suggested = export.disclosed(record, note) if note.hidden else None
        found.not_blind += suggested is not None
        new[id(record)] = _Answer(note, label, suggested)
    return new, refusals


def _read_row(store: Store, task: Task, record: Record) -> tuple[Note, int | None]:
    if not (known := store.notes.find(record.id)):
        raise RowRefused("no note has this id (a spreadsheet may have dropped leading zeros)")
    [note] = store.notes.get(known[:1])
    try:
        answer = reviewing.find_answer(task, note, record.label)
        return note, answer.label if answer else None
    except InputError as error:
        raise RowRefused(str(error)) from None


def _are_sample(store: Store, task: Task, answers: Collection[_Answer]) -> bool:
    """Whether the first reviews among them are what working through the notes in order gives."""
    first = {
        note.id: label
        for note, label, _ in answers
        if note.status != "reviewed" and not note.hidden
    }
    if not first:
        return False
    stretch = store.reviews.fair_labels(min(first), max(first)) | first
    return looks_unselected(list(stretch.values()), len(task.labels))


def _notes(keys: Sequence[str]) -> str:
    return f"{count(len(keys), 'note')} ({_listed(keys, ', ')})"


def _listed(items: Sequence[object], separator: str) -> str:
    more = [f"and {len(items) - _LISTED:,} more"] * (len(items) > _LISTED)
    return separator.join([*map(str, items[:_LISTED]), *more])
