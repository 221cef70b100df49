"""Finishing by files: each call writes the next notes to read, until the goals are reached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.files.writing import TABLE_SUFFIXES, Cell, check_target, named_last, write_table
from robust_icl_tui.method.audit.goal import RISK
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit import advancing, goals, words
from robust_icl_tui.workflow.audit.advancing import Predict
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.audit.stating import state_goals
from robust_icl_tui.workflow.exporting import refuse_project


@dataclass(frozen=True)
class Step:
    """What one call of `finish` did."""

    written: int
    """The notes in the file. With none, every goal is reached and no file was written."""
    is_audit: bool
    tasks: list[GoalOutcome]
    remarks: list[str]

    @property
    def done(self) -> bool:
        return not self.written

    def as_json(self) -> dict[str, Any]:
        stage = "done" if self.done else "audit" if self.is_audit else "review"
        tasks = list(map(_as_json, self.tasks))
        whole = {"done": self.done, "stage": stage, "written": self.written}
        return (tasks[0] if len(tasks) == 1 else {}) | whole | {"tasks": tasks}


def finish(
    store: Store,
    task_ids: Sequence[int],
    path: Path,
    predict: Predict,
    *,
    size: int | None = None,
    force: bool = False,
    **goal: Any,
) -> Step:
    """State the `goal` for these tasks, as `state_goals` takes it, and write what to read next."""
    if size is not None and size < 1:
        raise InputError("The size must be 1 or more.")
    check_target(path, True, TABLE_SUFFIXES)
    refuse_project(store, path)
    if not any(store.notes.counts().values()):
        raise ProjectError("The project has no notes. Add them with `robust-icl-tui add-notes`.")
    said = state_goals(list(map(store.of_task, task_ids)), **goal)
    step = _next_batch(store, task_ids, path, predict, size, force)
    return replace(step, remarks=said + step.remarks)


@named_last()
def _next_batch(
    store: Store,
    task_ids: Sequence[int],
    path: Path,
    predict: Predict,
    size: int | None,
    force: bool,
) -> Step:
    stores = goals.with_parents(store, task_ids)
    news, is_one = advancing.prepare(stores, predict), len(stores) == 1
    with store.write():
        course = advancing.advance(stores, size)
        if course.next == "predict":
            raise ProjectError("The project changed while it was being predicted. Try again.")
        is_audit = course.next == "audit"
        wanted = course.waiting if is_audit else course.to_review(course.review_batch)
        if note_ids := wanted[:size]:
            asked = list(map(store.of_task, course.asked))
            rows = _write(asked, note_ids, path, not is_one, force)
            of = "audit" if is_audit else "notes to read"
            store.log.append("export", of=of, rows=rows, with_text=True)
        outcomes = [read_outcome(store.of_task(one.task_id), one) for one in course.standings]
    remarks = [
        f"{one.name}: " * (not is_one) + said
        for one in course.standings
        if (said := words.remark(one))
    ]
    return Step(len(note_ids), is_audit, list(filter(None, outcomes)), news + course.news + remarks)


def _write(
    stores: Sequence[Store], note_ids: list[int], path: Path, named: bool, force: bool
) -> int:
    """No prediction, other column or comment, whether the notes are for the audit or not."""
    has_choices = any(store.task.answer_set.columns for store in stores)
    patients = ["patient"] * any(goals.is_by_patient(store) for store in stores)
    columns = [[_given(store.task, note) for note in store.notes.get(note_ids)] for store in stores]

    def row(note: Note, *given: Cell) -> list[Cell]:
        lettered = zip(CHOICE_LETTERS, note.text.choices, strict=False)
        choices = "\n".join(f"{letter}. {choice}" for letter, choice in lettered)
        return [
            note.key,
            *[note.patient] * len(patients),
            note.text.body,
            *[choices] * has_choices,
            *given,
        ]

    answers = [f"review_{store.named.name if named else 'label'}" for store in stores]
    header = ["id", *patients, "text", *["choices"] * has_choices, *answers]
    rows = map(row, stores[0].notes.get(note_ids), *columns)
    return write_table(path, header, rows, force=force)


def _given(task: Task, note: Note) -> Cell:
    return None if note.review_label is None else task.answer_set.symbols[note.review_label]


def _as_json(outcome: GoalOutcome) -> dict[str, Any]:
    standing = outcome.standing
    goal, units = standing.goal, standing.units
    likely, low, high = standing.remaining or (None, None, None)
    return {
        "task": standing.name,
        "max_error": goal.level if goal.label is None else None,
        "find": None if goal.label is None else standing.task.names[goal.label],
        "sensitivity": None if goal.label is None else goal.level,
        "by": goal.by,
        "confidence": 1 - RISK,
        "done": standing.stage == "done",
        "total": len(units),
        "read": standing.read,
        "found": units.found,
        "audited": outcome.flow.drawn,
        "audits": standing.attempt - (standing.sample is None),
        "accepted": units.unread if standing.stage == "done" else 0,
        "remaining": likely,
        "remaining_low": low,
        "remaining_high": high,
        "claimable": standing.claimable,
        "claim": outcome.claim or None,
        "warnings": outcome.warnings,
    }
