"""From notes to patients: each task's answer for a patient, and the patient's notes by date."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from robust_icl_tui.codebook import roll_up as rules
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.sheet import Sheet, sheet

PatientStatus = Literal["reviewed", "accepted", "predicted", "pending", "not applicable"]
"""Only a claim about patients accepts one. A claim about notes does not bound their error."""
_AT_ONCE = 200


class PatientAnswer(NamedTuple):
    label: int | None
    status: PatientStatus
    """`reviewed` only if neither an unreviewed note nor an unknown date could change it."""
    note: Note | None
    """The note that decided."""
    unordered: bool = False
    """Its notes differ, and their dates do not tell which decides."""

    @property
    def answer(self) -> Answer | None:
        return self.note.answer if self.note else None


@dataclass(frozen=True)
class Timeline:
    patient: str
    """Empty for a note with no patient."""
    sheets: list[Sheet]
    """By date. Undated notes come first, in the order of import."""
    answers: dict[int, PatientAnswer]
    """By the task's id."""


def roll_up(task: NamedTask, notes: Sequence[Note], *, accepted: bool = False) -> PatientAnswer:
    """One patient's answer, from their notes as they stand for the task.

    `accepted` says that a claim about the task's patients is in force.
    """
    notes = sorted((one for one in notes if one.status != "not applicable"), key=lambda one: one.id)
    if not notes:
        return PatientAnswer(None, "not applicable", None)
    found = rules.roll_up(task, list(map(_entry, notes)))
    if found.answer is None or found.at is None:
        return PatientAnswer(None, "pending", None)
    unread: PatientStatus = "accepted" if accepted and not found.unordered else "predicted"
    status = "reviewed" if found.settled else unread
    return PatientAnswer(found.answer.label, status, notes[found.at], found.unordered)


def timeline(
    store: Store, note_id: int, task_ids: Collection[int] | None = None
) -> Timeline | None:
    """Of this note's patient. None if the note has been erased.

    An export waits for the model's vote. Here the suggestions so far are rolled up.
    """
    with store.read():
        found = (sheet(store, id, task_ids) for id in store.notes.of_patient(note_id))
        sheets = [one for one in found if one]
    if not sheets:
        return None
    answers = {}
    for rows in zip(*(one.rows for one in sheets), strict=True):
        task, notes = rows[0].task, [replace(row.note, provisional=False) for row in rows]
        is_known = len(notes) == 1 or not rules.in_doubt([task], by_patient=True)
        rolled = roll_up(task, notes, accepted=store.of_task(task.id).audits.accepts_patients())
        answers[task.id] = rolled if is_known else PatientAnswer(None, "pending", None)
    return Timeline(sheets[0].note.patient, sheets, answers)


def each_patient(
    store: Store, tasks: Sequence[NamedTask]
) -> Iterator[tuple[str, list[PatientAnswer]]]:
    """Each patient's answers to these tasks. A note with no patient goes by its own id."""
    patients = store.notes.by_patient()
    if any(len(own) > 1 for _, own in patients):
        rules.require_roll_up(tasks)
    accepted = {one.id: store.of_task(one.id).audits.accepts_patients() for one in tasks}
    for start in range(0, len(patients), _AT_ONCE):
        block = patients[start : start + _AT_ONCE]
        note_ids = [note_id for _, own in block for note_id in own]
        answers = []
        for task in tasks:
            notes = {note.id: note for note in store.of_task(task.id).notes.get(note_ids)}
            each = ([notes[id] for id in own] for _, own in block)
            answers.append([roll_up(task, own, accepted=accepted[task.id]) for own in each])
        for at, (patient, _) in enumerate(block):
            yield patient, [own[at] for own in answers]


def _entry(note: Note) -> rules.Entry:
    is_confirmed = note.status == "reviewed" and note.review_label is not None
    return rules.Entry(note.answer, is_confirmed, note.date, note.confidence or 0)
