"""From notes to patients: each task's answer for a patient, and the patient's notes by date."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.sheet import Sheet, sheet

PatientStatus = Literal["reviewed", "predicted", "pending", "not applicable"]
"""There is no "accepted": a certificate bounds the error over notes, not over patients."""
_AT_ONCE = 200


class PatientAnswer(NamedTuple):
    label: int | None
    status: PatientStatus
    """`reviewed` only if no answer to an unreviewed note could change the label."""
    note: Note | None
    """The note that decided."""


@dataclass(frozen=True)
class Timeline:
    patient: str
    """Empty for a note with no patient."""
    sheets: list[Sheet]
    """By date. Undated notes come first, in the order of import."""
    answers: dict[int, PatientAnswer]
    """By the task's id."""


def roll_up(task: NamedTask, notes: Sequence[Note]) -> PatientAnswer:
    """One patient's answer, from their notes as they stand for the task."""
    notes = sorted((note for note in notes if note.status != "not applicable"), key=_by_date)
    if not notes:
        return PatientAnswer(None, "not applicable", None)
    rule = task.roll_up
    if rule == "latest":
        note, is_certain = notes[-1], _is_confirmed(notes[-1])
    elif rule == "any":
        note, is_certain = _any(task.precedence, notes)
    else:
        note, is_certain = _majority(notes)
    if note.label is None:
        return PatientAnswer(None, "pending", None)
    return PatientAnswer(note.label, "reviewed" if is_certain else "predicted", note)


def timeline(
    store: Store, note_id: int, task_ids: Collection[int] | None = None
) -> Timeline | None:
    """Of this note's patient. None if the note has been erased."""
    with store.read():
        found = (sheet(store, id, task_ids) for id in store.notes.of_patient(note_id))
        sheets = [one for one in found if one]
    if not sheets:
        return None
    answers = {
        row.task.id: roll_up(row.task, [one.rows[at].note for one in sheets])
        for at, row in enumerate(sheets[0].rows)
    }
    return Timeline(sheets[0].note.patient, sheets, answers)


def each_patient(
    store: Store, tasks: Sequence[NamedTask]
) -> Iterator[tuple[str, list[PatientAnswer]]]:
    """Each patient's answers to these tasks. A note with no patient goes by its own id."""
    patients = store.notes.by_patient()
    for start in range(0, len(patients), _AT_ONCE):
        block = patients[start : start + _AT_ONCE]
        note_ids = [note_id for _, own in block for note_id in own]
        answers = []
        for task in tasks:
            notes = {note.id: note for note in store.of_task(task.id).notes.get(note_ids)}
            answers.append([roll_up(task, [notes[id] for id in own]) for _, own in block])
        for at, (patient, _) in enumerate(block):
            yield patient, [own[at] for own in answers]


def _any(precedence: Sequence[int], notes: Sequence[Note]) -> tuple[Note, bool]:
    """The first confirmed note with the prevailing label, or else the surest one with it.

    Where every note says no, it is the least sure of them, or the last once all are confirmed.
    """
    labels = {note.label for note in notes}
    label = next((label for label in precedence if label in labels), None)
    is_top = label is not None and label == precedence[0]
    if None in labels and not is_top:  # a note that has no answer yet may hold the finding
        return next(note for note in notes if note.label is None), False
    if label == precedence[-1]:
        unread = [note for note in notes if not _is_confirmed(note)]
        return min(unread, key=lambda note: note.confidence or 0, default=notes[-1]), not unread
    holding = [note for note in notes if note.label == label]
    if confirmed := [note for note in holding if _is_confirmed(note)]:
        return confirmed[0], is_top or all(map(_is_confirmed, notes))
    return max(holding, key=lambda note: note.confidence or 0), False


def _majority(notes: Sequence[Note]) -> tuple[Note, bool]:
    """The latest note with the commonest label, which also breaks a tie."""
    votes = Counter(note.label for note in notes if note.label is not None)
    note = max(reversed(notes), key=lambda note: 0 if note.label is None else votes[note.label])
    sure = Counter(one.label for one in notes if _is_confirmed(one))
    unread = len(notes) - sure.total()
    lead = sure.pop(note.label, 0) - max(sure.values(), default=0)
    return note, not unread or lead > unread


def _is_confirmed(note: Note) -> bool:
    return note.status == "reviewed" and note.review_label is not None


def _by_date(note: Note) -> tuple[str, int]:
    return note.date, note.id
