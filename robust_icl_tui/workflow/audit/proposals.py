"""The goal that suits a task, and what each of the usual goals would take."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.prediction.positive_labels import sought_labels
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import USUAL_ERROR, USUAL_SENSITIVITY, By
from robust_icl_tui.workflow.audit.standing import Standing, read_standing
from robust_icl_tui.workflow.audit.table import read_units
from robust_icl_tui.workflow.audit.units import NONE

_LOPSIDED = 0.8
"""Where one label has this share, an error bound says little of the others."""
_LEAST_TOLD = 20
_ERRORS, _SENSITIVITIES = (0.02, 0.05, 0.1, 0.15), (0.95, 0.9, 0.8)


def propose(store: Store) -> Goal:
    """To find a rare label, or else an error bound."""
    label, is_rare = rarer_label(store)
    return Goal(USUAL_SENSITIVITY, label) if is_rare else Goal(USUAL_ERROR)


def rarer_label(store: Store) -> tuple[int | None, bool]:
    """The label that a user would most likely seek, and whether it seems to be rare."""
    task = store.task
    if len(task.answer_set.classes) < 2:
        return None, False
    units = read_units(store, Goal(USUAL_ERROR))
    labels = np.where(units.read, units.answer, units.label)
    counts = np.bincount(labels[labels != NONE], minlength=len(task.labels))
    counts = counts[: len(task.labels)]
    sought = sought_labels(task)
    finding = sought[0] if len(sought) == 1 or task.has_any_part else None
    commonest, second, *_ = np.argsort(-counts, kind="stable").tolist()
    # Until something has been learned, the predictions say little of how rare a label is.
    if units.read.sum() + sum(store.examples.counts().values()) < _LEAST_TOLD:
        return (second, False) if finding is None else (finding, True)
    label = second if finding in (None, commonest) else finding
    return label, bool(counts[commonest] >= _LOPSIDED * max(counts.sum(), 1))


def usual_goals(label: int | None, by: By) -> list[Goal]:
    finds = [Goal(level, label, by) for level in _SENSITIVITIES if label is not None]
    return finds + [Goal(level, by=by) for level in _ERRORS]


def forecasts(store: Store, goals: Sequence[Goal]) -> list[Standing]:
    with store.read():
        return [read_standing(store, goal) for goal in goals]


def has_patients(store: Store) -> bool:
    return store.audits.sequential.has_patients()
