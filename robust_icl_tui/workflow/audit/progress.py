"""Where a task stands on the way to its goal, and what comes next. Nothing here writes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Ints
from robust_icl_tui.method.audit import budget
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.method.audit.stopping import Advice, Remaining, advise
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import parents_of, read_goal, with_budgets
from robust_icl_tui.workflow.audit.sample import Sample, read_sample
from robust_icl_tui.workflow.audit.units import Units, read_units

Stage = Literal["review", "ready", "audit", "failing", "reached", "sizing", "done", "unlabelled"]
"""`ready` is for an audit to start, `failing` for it to be given up, `reached` for its claim to be
issued, and `sizing` for its sample to tell what a precision needs. Under `unlabelled`, notes that
were read but got no label rule the goal out."""
_LEAST_DRAWS, _LEAST_MISSES = 20, 5
"""An audit is not given up before it has had one or the other."""
_MOST, _WELL_SHORT = 0.6, 0.7
_ERRORS, _SENSITIVITIES = (0.02, 0.05, 0.1, 0.15, 0.2), (0.95, 0.9, 0.8, 0.7, 0.5)


@dataclass(frozen=True)
class GoalProgress:
    named: NamedTask
    units: Units
    sample: Sample | None
    stage: Stage
    attempt: int
    """The number of the audit in force, or else of the next."""
    examples: int
    advice: Advice | None
    """None at the end. Under a goal of a fixed size its figures are exact."""
    parents: list[int]
    """The tasks that decide where it applies."""

    @property
    def task_id(self) -> int:
        return self.named.id

    @property
    def name(self) -> str:
        return self.named.name

    @property
    def task(self) -> Task:
        return self.named.task

    @property
    def goal(self) -> Goal:
        return self.units.goal

    @property
    def read(self) -> int:
        """For this task, so not those that an answer to another ruled out."""
        return int((self.units.read & self.units.applies).sum())

    @property
    def unread(self) -> int:
        """Of those that the task applies to."""
        return int((~self.units.read & self.units.applies).sum())

    @property
    def is_certified(self) -> bool:
        return bool(self.sample and self.sample.audit.certificate)

    @property
    def remaining(self) -> Remaining | None:
        """None until there are predictions to go by."""
        if not self.advice:
            return Remaining(*[len(self.to_review) * (self.stage == "unlabelled")] * 3)
        lacking = np.isnan(self.units.chance[~self.units.read])
        return self.advice.remaining if self.goal.is_fixed or lacking.mean() <= 0.5 else None

    @property
    def claimable(self) -> float:
        """The error bound or the sensitivity that could be claimed now."""
        units = self.units
        most = self.sample.most_misses if self.sample else units.unread + units.unlabelled.sum()
        return self.goal.reached(len(units), units.found, int(most))

    @property
    def to_review(self) -> Ints:
        """The units to read with the suggestion in view, the most useful first."""
        units = self.units
        if self.stage == "unlabelled":
            return np.flatnonzero(units.unlabelled)
        if self.sample:
            return units.likeliest[self.sample.to_review[units.likeliest]]
        return units.likeliest

    @property
    def needs_most(self) -> bool:
        remaining = self.remaining if self.advice and not self.goal.is_fixed else None
        return bool(remaining and remaining.likely > _MOST * self.units.unread)

    def sharing(self, draws: int) -> "GoalProgress":
        """Where another task's audit will read so many random units anyway."""
        if self.stage != "review" or self.sample or self.goal.is_fixed:
            return self
        if not self.advice or draws <= self.advice.audit:
            return self
        stage, advice = _stage(self.units, None, self.examples, self.attempt, draws)
        return replace(self, stage=stage, advice=advice)

    def easier(self) -> tuple[Goal, Remaining] | None:
        """The nearest level of this goal that would leave much unread."""
        goal, is_error, now = self.goal, self.goal.label is None, self.remaining
        position = self.units.position(self.examples, self.attempt)
        for level in _ERRORS if is_error else _SENSITIVITIES:
            if level > goal.level if is_error else level < goal.level:
                other = replace(goal, level=level)
                remaining = advise(replace(position, goal=other)).remaining
                if now and remaining.likely <= min(
                    _WELL_SHORT * now.likely, _MOST * len(position.unread)
                ):
                    return other, remaining
        return None


def read_progress(store: Store, goal: Goal | None = None, spent: int | None = None) -> GoalProgress:
    """Under the task's goal or an inherited audit, or as it would be under another goal.

    `spent` saves counting the budget anew for each task.
    """
    with store.read():
        stated, audit = read_goal(store), store.audits.in_force()
        is_served = audit and stated and (goal or stated).shares_audit_with(stated)
        sample = read_sample(store, goal) if is_served or not (goal or stated) else None
        goal = sample.units.goal if sample else goal or stated
        assert goal
        units = sample.units if sample else read_units(store, goal)
        attempt = sample.audit.plan["attempt"] if sample else store.audits.next_attempt()
        examples = sum(store.examples.counts().values())
        if goal.is_fixed:
            stage, advice = _fixed_stage(
                units, sample, count_spent(store) if spent is None else spent
            )
        else:
            stage, advice = _stage(units, sample, examples, attempt)
        named, parents = store.named, parents_of(store)
    return GoalProgress(named, units, sample, stage, attempt, examples, advice, parents)


def count_spent(store: Store) -> int:
    """The units that count against the budget: those read, and those drawn to be read."""
    if not (sharing := with_budgets(store)):
        return 0
    by = (read_goal(sharing[0]) or Goal()).by
    return store.audits.count_read([one.task_id for one in sharing], by, drawn=True)


def _fixed_stage(units: Units, sample: Sample | None, spent: int) -> tuple[Stage, Advice | None]:
    goal, review = units.goal, 0
    drawn = int(sample.drawn.sum()) if sample else 0
    more = max(goal.budget - spent if goal.budget else goal.size - drawn, 0)
    if sample:
        left = int(sample.waiting.sum()) + more * sample.wants_draws
        if not (left or sample.wants_draws):
            return "sizing" if goal.precision else "done", None
    elif not (units.unread and (~units.read & ~units.failed).any()):
        return "done", None
    else:
        # A task that came late, or was left blank, has been taught less than was spent.
        taught = len(units) - units.unread if goal.by == "note" else spent
        left, review = more, max(budget.teaching(more + taught) - taught, 0) * bool(goal.budget)
    left = min(left, units.unread)
    advice = Advice(review, Remaining(left, left, left), 0, budget.RATIO, max(left - review, 0))
    return "audit" if sample else "review" if review else "ready", advice


def _stage(
    units: Units, sample: Sample | None, examples: int, attempt: int, shared: int = 0
) -> tuple[Stage, Advice | None]:
    if units.allowed < 0 and (units.goal.label is None or not units.unread):
        return "unlabelled", None
    if sample and sample.supports_goal:
        return "done" if sample.audit.certificate else "reached", None
    if not units.unread:
        return "done", None
    position = units.position(examples, attempt)
    if not sample:
        advice = advise(position, shared=shared)
        review = max(0 if units.unread <= units.allowed else advice.review, int(units.failed.sum()))
        return "review" if review else "ready", advice._replace(review=review)
    if sample.test.is_refuted:
        return "failing", advise(replace(position, attempt=attempt + 1))
    uncovered = int(sample.to_review.sum())
    lacking = 0 if sample.test.supports(units.allowed) else sample.test.lacking(units.allowed)
    position = replace(position, since_frozen=min(int(sample.read.sum()), len(position.missed)))
    advice = advise(position, lacking, uncovered)
    misses = (sample.counted & sample.missed).sum()
    is_tried = sample.counted.sum() >= _LEAST_DRAWS or misses >= _LEAST_MISSES
    if advice.review and (uncovered or is_tried):
        return "failing", advice
    if not (uncovered or sample.in_pool.any() or sample.waiting.any()):
        return "failing", advice
    return "review" if uncovered else "audit", advice._replace(review=uncovered)
