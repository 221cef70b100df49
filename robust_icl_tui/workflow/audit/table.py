"""Reading a task's table into units: its notes, where it applies, and their patients."""

from dataclasses import replace

import numpy as np

from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.patients import by_patient
from robust_icl_tui.workflow.audit.units import NONE, Units


def read_units(store: Store, goal: Goal) -> Units:
    units, beyond = _notes(store, goal), not_applicable(store)
    for parent_id, labels in store.audits.sequential.conditions():
        units = _only_if(units, _notes(store.of_task(parent_id), Goal(goal.level)), labels, beyond)
    if goal.by == "note":
        return units
    return by_patient(units, store.audits.sequential.patients(), store.named, beyond)


def not_applicable(store: Store) -> int:
    """It counts as one more label, so that a note wrongly ruled out or in is a wrong one."""
    return len(store.task.answer_set.symbols)


def labels_to_freeze(store: Store, units: Units) -> list[tuple[int, int, float]]:
    """The id, label and confidence of each unread note of an unread unit.

    Under a sensitivity only a person gives the sought label, so the rest get the next likeliest.
    """
    unread, sought = np.flatnonzero(~units.read), units.goal.label
    found = store.audits.sequential.predictions(id for at in unread for id in units.notes[at])
    notes = []
    for note_id, (label, stored) in found.items():
        if label is None:  # the task does not apply to it, so any label will do
            notes.append((note_id, int(sought == 0), 0.0))
            continue
        chances = np.frombuffer(stored, "<f4")
        if label == sought:
            label = next(one for one in np.argsort(-chances).tolist() if one != sought)
        notes.append((note_id, label, float(chances[label])))
    return notes


def _notes(store: Store, goal: Goal) -> Units:
    rows = store.audits.sequential.rows(goal.label)
    numbers = np.array([row[:7] for row in rows], np.int64).reshape(-1, 7)
    ids, read_at, answer, predicted, frozen, skipped, due = numbers.T
    if goal.label is None:
        chance = 1 - np.array([row.confidence for row in rows], float)
    else:
        lacking = np.float32("nan").tobytes()
        chance = np.frombuffer(b"".join(row.chance or lacking for row in rows), "<f4").astype(float)
    return Units(
        goal=goal,
        ids=ids,
        notes=ids[:, None].tolist(),
        to_read=[[] if row.review_id != NONE else [row.id] for row in rows],
        read_at=read_at,
        answer=answer,
        predicted=predicted,
        label=np.where(frozen == NONE, predicted, frozen),
        chance=chance,
        skipped=skipped,
        due=(due > 0) & (frozen == NONE) & (read_at == NONE),
    )


def _only_if(units: Units, parent: Units, labels: list[int], beyond: int) -> Units:
    """The notes of a task that applies only where its `parent` has one of these labels."""
    given = np.where(parent.read, parent.answer, parent.label)
    is_out = (given != NONE) & ~np.isin(given, labels)
    read_at = np.where(is_out, parent.read_at, units.read_at)
    # Another condition may have settled it already.
    read_at = np.where(units.read & (units.answer == beyond), units.read_at, read_at)
    seemed_out = (parent.predicted != NONE) & ~np.isin(parent.predicted, labels)
    doubt = np.nan_to_num(parent.chance)
    applies = np.where(seemed_out, doubt, 1 - doubt)
    applies[parent.read & (read_at == NONE)] = 1
    predicted_out = np.where(read_at == NONE, is_out, seemed_out)
    if units.goal.label is None:
        chance = np.where(predicted_out, applies, 1 - applies * (1 - units.chance))
    else:
        chance = applies * np.nan_to_num(units.chance, nan=0.5)
    was_out = (parent.label != NONE) & ~np.isin(parent.label, labels)
    return replace(
        units,
        to_read=[
            notes if at == NONE else [] for notes, at in zip(units.notes, read_at, strict=True)
        ],
        read_at=read_at,
        answer=np.where(read_at == NONE, NONE, np.where(is_out, beyond, units.answer)),
        predicted=np.where(predicted_out, beyond, units.predicted),
        label=np.where(np.where(read_at == NONE, is_out, was_out), beyond, units.label),
        chance=chance,
        due=(units.due & ~is_out | parent.due) & (read_at == NONE),
    )
