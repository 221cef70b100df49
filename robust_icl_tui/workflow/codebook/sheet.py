"""One note with all its tasks, and answering several of them as one step."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.answers import Answer, as_answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.reviews import one_step, start_of_step
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.codebook.tasks import among

Answers = Mapping[int, Answer | int | None]
"""An answer for each of some tasks, by the task's id. None is as in `reviewing.review`."""


@dataclass(frozen=True)
class SheetRow:
    task: NamedTask
    note: Note
    """As it stands for this task."""
    settled: bool = False
    """A review has decided the patient's answer, so this note is not needed for it."""

    @property
    def applies(self) -> bool:
        return self.note.status != "not applicable"

    @property
    def is_answered(self) -> bool:
        return self.note.reviewer is not None or self.note.status == "accepted"

    @property
    def is_open(self) -> bool:
        """Whether it keeps the note in the queue."""
        return self.applies and not (self.is_answered or self.settled or self.note.hidden)

    @property
    def shown(self) -> Answer | None:
        """The review's answer, or else the suggestion."""
        return self.note.suggested if self.note.reviewer is None else self.note.reviewed


@dataclass(frozen=True)
class Sheet:
    rows: list[SheetRow]

    @property
    def note(self) -> Note:
        return self.rows[0].note

    @property
    def is_open(self) -> bool:
        return any(row.is_open for row in self.rows)

    def applying(self, answers: Answers) -> set[int]:
        """The tasks that apply under these answers, with what is shown for the other tasks."""
        tasks = [row.task for row in self.rows]
        given = {id: as_answer(one) for id, one in answers.items()}
        standing = {row.task.id: row.shown for row in self.rows} | given
        # Where the task that a condition names is not on the sheet, its stored answer decides.
        outside = {
            row.task.id
            for row in self.rows
            if not row.applies
            and not named_task.find(
                tasks, row.task.rules.only_if.task if row.task.rules.only_if else ""
            )
        }
        return named_task.applying(tasks, standing) - outside

    def suggested(self, task_ids: Collection[int] | None = None) -> dict[int, Answer]:
        """What confirming these tasks, or all, would answer."""
        return {
            row.task.id: suggested
            for row in self.rows
            if (suggested := row.note.suggested)
            and not row.is_answered
            and (task_ids is None or row.task.id in task_ids)
        }


class Undone(NamedTuple):
    note_id: int
    task_ids: list[int]


def sheet(store: Store, note_id: int, task_ids: Collection[int] | None = None) -> Sheet | None:
    """With these tasks, or all the active ones. None if the note has been erased."""
    with store.read():
        rows = [
            SheetRow(task, note, notes.is_settled(note.patient, task))
            for task in among(store, task_ids)
            for notes in [store.of_task(task.id).notes]
            for note in notes.get([note_id])
        ]
    return Sheet(rows) if rows else None


def confirm(
    store: Store, sheet: Sheet, answers: Answers, *, fair: bool = True, replace: bool = False
) -> list[int]:
    """Review the note, as `sheet` showed it, for all of these tasks or none. Gives those saved.

    An answer is dropped if the others rule its task out.
    """
    applying = sheet.applying(answers)
    rows = [row for row in sheet.rows if row.task.id in answers and row.task.id in applying]
    with one_step(store.db):
        for row in rows:
            own, answer = store.of_task(row.task.id), answers[row.task.id]
            reviewing.review(own, row.note, answer, fair=fair, replace=replace)
    return [row.task.id for row in rows]


def skip(store: Store, note_id: int, task_ids: Collection[int] | None = None) -> None:
    """Send the note to the back of the queue of each of these tasks that has no review of it."""
    with one_step(store.db):
        found = sheet(store, note_id, task_ids)
        for row in found.rows if found else ():
            if row.note.reviewer is None:
                reviewing.skip(store.of_task(row.task.id), note_id)


def undo(store: Store, task_ids: Collection[int] | None = None) -> Undone | None:
    """Take back what this reviewer's last key did to these tasks, or to any."""
    undone: dict[int, int] = {}
    refusals = []
    with store.write():
        last = {one.id: _last_event(store.of_task(one.id)) for one in among(store, task_ids)}
        start = max(start_of_step(store.db, max(last.values())), 1)
        for task_id in (id for id, event in last.items() if event >= start):
            try:
                if (note_id := reviewing.undo(store.of_task(task_id))) is not None:
                    undone[task_id] = note_id
            except ProjectError as refusal:
                refusals.append(refusal)
    if refusals:  # after the commit, so that the rest of the step is taken back
        raise refusals[0]
    return Undone(min(undone.values()), list(undone)) if undone else None


def _last_event(store: Store) -> int:
    review, skipped = store.reviews.last_own(), store.reviews.last_own_skip()
    return max(review.id if review else 0, skipped[0] if skipped else 0)
