"""Where every task stands, the goal that suits one with none, and what other goals would take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_icl_tui.method.audit import budget
from robust_icl_tui.method.audit.goal import By, Goal
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit import cycle, messages
from robust_icl_tui.workflow.audit.cycle import AuditCycle
from robust_icl_tui.workflow.audit.goals import USUAL_ERROR, USUAL_SENSITIVITY, count_units
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.audit.progress import GoalProgress, read_progress
from robust_icl_tui.workflow.audit.units import NONE, read_units

_LOPSIDED = 0.8
"""Where one label has this share, an error bound says little of the others."""
_LEAST_TOLD = 20
_ERRORS, _SENSITIVITIES = (0.02, 0.05, 0.1, 0.15), (0.95, 0.9, 0.8)
_BUDGETS = (50, 100, 150, 200, 300, 500, 1000)


@dataclass(frozen=True)
class TaskProgress:
    progress: GoalProgress
    """Under its goal or, with none, under the proposed one."""
    outcome: GoalOutcome | None
    """None with no goal."""
    remark: str


@dataclass(frozen=True)
class StudyProgress:
    cycle: AuditCycle
    tasks: list[TaskProgress]
    """Empty in a project with no notes."""

    @property
    def proposed(self) -> dict[int, Goal]:
        """For each task that has none."""
        return {one.progress.task_id: one.progress.goal for one in self.tasks if not one.outcome}

    @property
    def offers_budget(self) -> bool:
        """It is the first goal for a codebook: one sample then serves every task."""
        return len(self.tasks) > 1 and not self.cycle.tasks


class BudgetOffer(NamedTuple):
    budget: int
    to_read: int
    sample: int
    worst: float
    usual: float
    """The margins of a share, as `budget.promise` gives them."""
    seconds: float | None


class BudgetOffers(NamedTuple):
    by: By
    units: int
    spent: int
    offers: list[BudgetOffer]


def study_progress(store: Store) -> StudyProgress:
    """It issues the claims that have come to hold, and gives up the audits that have failed."""
    stores = store.of_active_tasks()
    if (now := AuditCycle.of(stores)).next == "judge":
        now = cycle.judge(stores)
    if not any(store.notes.counts().values()):
        return StudyProgress(now, [])
    stated, tasks = {one.task_id: one for one in now.tasks}, []
    for one in stores:
        outcome = read_outcome(one, stated.get(one.task_id))
        progress = outcome.progress if outcome else read_progress(one, propose(one))
        if outcome:
            _ = outcome.warnings, outcome.accuracy  # worked out here, off the screen's thread
        tasks.append(TaskProgress(progress, outcome, messages.remark(progress)))
    return StudyProgress(now, tasks)


def propose(store: Store) -> Goal:
    """To find a rare label, or else an error bound."""
    label, is_rare = rarer_label(store)
    return Goal(USUAL_SENSITIVITY, label) if is_rare else Goal(USUAL_ERROR)


def rarer_label(store: Store) -> tuple[int | None, bool]:
    """The label that a user would most likely seek, and whether it seems to be rare.

    It is never "not stated", nor a guess where the user has yet to give the positive label.
    """
    task = store.task
    if len(task.answering) < 2 or task.own_choices or task.positive_in_doubt:
        return None, False
    units = read_units(store, Goal())
    labels = units.table.labels
    counts = np.bincount(labels[labels != NONE], minlength=len(task.labels))[: len(task.labels)]
    commonest = int(counts.argmax())
    others = (label for label in task.answering if label != commonest)
    second = max(others, key=lambda label: counts[label])
    # Until something has been learned, the predictions say little of how rare a label is.
    if units.read.sum() + sum(store.examples.counts().values()) < _LEAST_TOLD:
        return (second, False) if task.positive is None else (task.positive, True)
    label = second if task.positive in (None, commonest) else task.positive
    return label, bool(counts[commonest] >= _LOPSIDED * max(counts.sum(), 1))


def usual_goals(label: int | None, by: By) -> list[Goal]:
    finds = [Goal(level, label, by) for level in _SENSITIVITIES if label is not None]
    return finds + [Goal(level, by=by) for level in _ERRORS]


def forecasts(store: Store, goals: Sequence[Goal]) -> list[GoalProgress]:
    with store.read():
        return [read_progress(store, goal) for goal in goals]


def budget_offers(store: Store, by: By, own: Sequence[int] = ()) -> BudgetOffers:
    """What the usual budgets, and the user's `own`, would buy for all tasks."""
    with store.read():
        now = AuditCycle.of(stores := store.of_active_tasks())
        task_ids, units = [one.task_id for one in stores], count_units(store, by)
        read, spent = (store.audits.count_read(task_ids, by, drawn=one) for one in (False, True))
    samples = [
        one.sample for one in now.tasks if one.sample and one.goal.shares_audit_with(Goal(by=by))
    ]
    drawn = max((int(one.drawn.sum()) for one in samples), default=0)

    def offer(total: int) -> BudgetOffer:
        outside = spent - drawn if samples else max(spent, budget.teaching(total))
        size, to_read = total - outside, total - read
        worst, usual = budget.promise(units, outside, size)
        return BudgetOffer(total, to_read, size, worst, usual, now.pace and now.pace * to_read)

    least = spent + (not samples) * budget.LEAST_SAMPLE
    usual = [one for one in _BUDGETS if one >= least] or [-(-least // 100) * 100 + 100]
    totals = {min(one, units) for one in (*usual, *own) if one >= least}
    return BudgetOffers(by, units, spent, [offer(one) for one in sorted(totals) if one >= spent])
