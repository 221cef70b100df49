"""Importing the answers that a person typed into a file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.checks import Checker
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
from robust_icl_tui.workflow.imports.returned_files import ReturnedFile

MOST_GAPS = 0.1
SORTED_DEVIATIONS = 2.5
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
    """The notes whose row repeats an export or an import, and whose review has changed since."""
    changed: list[tuple[int, int]] = field(default_factory=list, repr=False)
    """The note and the task of each review that was added."""
    not_blind: int = 0

    def about_reviews(self) -> Iterator[str]:
        """What the user should know beyond the counts."""
        if self.kept:
            yield f"Kept the project's review of {_notes([one.where for one in self.kept])}."
        if self.outdated:
            yield (
                f"Left {_notes(self.outdated)}. The file only repeats what was exported or "
                "imported before, and the review has changed since."
            )
        if self.not_blind:
            yield (
                f"Not blind: {count(self.not_blind, 'audit answer')}, as this file showed the "
                "prediction. For blind answers, use the audit's own file or screen."
            )
        if self.replacements:
            listed = _listed(self.replacements, "\n  ")
            yield f"Replaced {count(len(self.replacements), 'review')}:\n  {listed}"


class BrokenChecksError(InputError):
    """A file's answers break the codebook's checks, and the user has not agreed to that."""

    def __init__(self, path: Path, broken: Sequence[str]) -> None:
        self.question = f"The answers to {count(len(broken), 'note')} break a check:\n  "
        self.question += _listed(broken, "\n  ")
        super().__init__(
            f"{path}: {self.question}\nCorrect them in the file, or pass --despite-checks if the "
            "notes really say so. Nothing was added."
        )


class _Row(NamedTuple):
    note: Note
    answer: Answer | None
    suggested: Answer | None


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
        if spellings.spelt_as_labels(task):
            [file] = spellings.respelled(task, [file], merge or ())
            answers = [one for one in file.records if not reviewing.is_cannot_tell(task, one.label)]
            answered = [replace(file, records=answers)]
            task = spellings.settle_labels(store, answered, merge or {}, add_labels)
            spellings.require_known(task, answered, "Correct it in the file")
        found = ImportedReviews(file.path, file.read)
        new, refusals = _sort_rows(store, task, file, agreed, found)
        are_sample = _are_sample(store, task, new.values())

        def add(record: Record) -> bool:
            if record.place in refusals:
                raise refusals[record.place]
            if record.place not in new:
                return False
            note, answer, suggested = new[record.place]
            # A correction changes a note's label, and not how the note came to be picked.
            earlier = store.reviews.of_note(note.id)
            fair = earlier.fair if earlier else note.hidden or are_sample
            reviewing.record(store, note, answer, "imported", suggested, fair=fair)
            found.changed.append((note.id, store.task_id))
            return True

        account = replace(account_for("reviews", file, add), replaced=len(found.replacements))
        log_import(store, "reviews", account, part_of=part_of, **spellings.brought(before, task))
        if account.added:
            claims.rejudge(store)
        return replace(found, **vars(account))


def checked(store: Store, account: ImportedReviews, despite_checks: bool) -> ImportedReviews:
    """Within the import's transaction, once all its answers are in. Only people's answers count."""
    checker, changed = Checker(store.codebook.tasks(retired=True)), defaultdict(list)
    for note_id, task_id in account.changed:
        changed[note_id].append(task_id)
    columns = [store.of_task(task_id).notes.get(changed) for task_id in checker.task_ids]
    broken = []
    for notes in zip(*columns, strict=True):
        given = (note.reviewed if note.status == "reviewed" else None for note in notes)
        answers = dict(zip(checker.task_ids, given, strict=True))
        if checks := checker.broken(answers, changed[notes[0].id]):
            broken.append(f"{notes[0].key}: {'; '.join(map(str, checks))}")
    if broken and not despite_checks:
        raise BrokenChecksError(account.path, broken)
    if broken:
        account.remarks.append(f"The answers to {count(len(broken), 'note')} break a check.")
    return account


def _sort_rows(
    store: Store,
    task: Task,
    file: Records,
    agreed: Collection[Conflict] | None,
    found: ImportedReviews,
) -> tuple[dict[int, _Row], dict[int, RowRefused]]:
    """The answers to store and the refusals, by their record's place. Fills in `found`."""
    name = store.named.name if file.columns.answers else ""
    given: dict[int, Answer | None] = {}
    rows, new, refusals = [], {}, {}
    for record in file.records:
        try:
            if not (known := store.notes.find(record.id)):
                raise RowRefused("no note has this id")
            [note] = store.notes.get(known[:1])
            answer, is_repeated = reviewing.find_answer(task, note, record.label), note.id in given
            if given.setdefault(note.id, answer) != answer:
                raise RowRefused("an earlier row gives this note another answer")
        except (InputError, RowRefused) as refusal:
            refusals[record.place] = RowRefused(str(refusal))
            continue
        if not (is_repeated or (note.status == "reviewed" and note.reviewed == answer)):
            rows.append((record, note, answer))
    returned = ReturnedFile(store, file, given)
    for record, note, answer in rows:
        if returned.repeats(record, note, answer):
            found.outdated.append(note.key)
            continue
        if note.status == "reviewed":
            ours, theirs = (
                reviewing.describe_answer(task, note.text, one) for one in (note.reviewed, answer)
            )
            conflict = Conflict(note.key, note.reviewer or "", ours, theirs, name)
            if agreed is not None and conflict not in agreed:
                found.kept.append(conflict)
                continue
            found.replacements.append(conflict)
        suggested = returned.disclosed(record, note) if note.hidden else None
        found.not_blind += suggested is not None
        new[record.place] = _Row(note, answer, suggested)
    return new, refusals


def _are_sample(store: Store, task: Task, rows: Collection[_Row]) -> bool:
    """Whether the first reviews among them are what working through the notes in order gives."""
    first = {
        note.id: answer.label if answer else None
        for note, answer, _ in rows
        if note.status != "reviewed" and not note.hidden
    }
    if not first:
        return False
    stretch = store.reviews.fair_labels(min(first), max(first)) | first
    return looks_unselected(list(stretch.values()), len(task.labels))


def looks_unselected(labels: Sequence[int | None], n_labels: int) -> bool:
    """`labels` follows the notes' order, with None for a note that was passed over.

    A filter leaves one label, or gaps where the others were. Sorting leaves too few runs of one
    label, by the test of Wald and Wolfowitz for several kinds.

    >>> looks_unselected([0, 1, 1, 0, 2, 0, 1, 2, 2, 0], n_labels=3)
    True
    >>> looks_unselected([0] * 5 + [1] * 5, n_labels=3)
    False
    """
    given = [label for label in labels if label is not None]
    counts, n = Counter(given).values(), len(given)
    if len(counts) < 2:
        return False
    # A few gaps are skipped notes, unless they could be all the notes of a missing label.
    if len(labels) - n > MOST_GAPS * len(labels) * (len(counts) >= n_labels):
        return False
    runs = 1 + sum(one != other for one, other in pairwise(given))
    squares, cubes = (sum(count**power for count in counts) for power in (2, 3))
    variance = (squares * (squares + n * (n + 1)) - 2 * n * cubes - n**3) / (n**2 * (n - 1))
    return runs >= n + 1 - squares / n - SORTED_DEVIATIONS * sqrt(variance)


def _notes(keys: Sequence[str]) -> str:
    return f"{count(len(keys), 'note')} ({_listed(keys, ', ')})"


def _listed(items: Sequence[object], separator: str) -> str:
    more = [f"and {len(items) - _LISTED:,} more"] * (len(items) > _LISTED)
    return separator.join([*map(str, items[:_LISTED]), *more])
