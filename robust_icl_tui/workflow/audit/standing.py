"""Where a task stands on the way to its goal, and what comes next. Nothing here writes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Ints
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.method.audit.stopping import Advice, Remaining, advise
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import parents_of, read_goal
from robust_icl_tui.workflow.audit.sample import SequentialSample
from robust_icl_tui.workflow.audit.table import read_units
from robust_icl_tui.workflow.audit.units import Units

Stage = Literal["review", "ready", "audit", "failing", "reached", "done", "unlabelled"]
"""`ready` is for an audit to start, `failing` for it to be given up, and `reached` for its claim
to be issued. Under `unlabelled`, notes that were read but got no label rule the goal out."""
_LEAST_DRAWS, _LEAST_MISSES = 20, 5
"""An audit is not given up before it has had one or the other."""
_MOST, _WELL_SHORT = 0.6, 0.7
_ERRORS, _SENSITIVITIES = (0.02, 0.05, 0.1, 0.15, 0.2), (0.95, 0.9, 0.8, 0.7, 0.5)


@dataclass(frozen=True)
class Standing:
    named: NamedTask
    units: Units
    sample: SequentialSample | None
    stage: Stage
    attempt: int
    """The number of the audit in force, or else of the next."""
    examples: int
    advice: Advice | None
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
        return len(self.units) - self.units.unread

    @property
    def remaining(self) -> Remaining | None:
        """None until there are predictions to go by."""
        if not self.advice:
            return Remaining(*[len(self.to_review) * (self.stage == "unlabelled")] * 3)
        lacking = np.isnan(self.units.chance[~self.units.read])
        return None if lacking.mean() > 0.5 else self.advice.remaining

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
        remaining = self.remaining if self.advice else None
        return bool(remaining and remaining.likely > _MOST * self.units.unread)

    def sharing(self, draws: int) -> "Standing":
        """Where another task's audit will read so many random units anyway."""
        if self.stage != "review" or self.sample or not self.advice or draws <= self.advice.audit:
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


def read_standing(store: Store, goal: Goal | None = None) -> Standing:
    """Under the task's goal, or as it would be under another."""
    audits = store.audits.sequential
    with store.read():
        stated, audit = read_goal(store), audits.in_force()
        goal = goal or stated
        assert goal
        units = read_units(store, goal)
        is_served = audit and stated and goal.shares_audit_with(stated)
        sample = SequentialSample(store, audit, units) if audit and is_served else None
        attempt = audits.attempts() + 1 + bool(audit and not sample)
        examples = sum(store.examples.counts().values())
        stage, advice = _stage(units, sample, examples, attempt)
        named, parents = store.named, parents_of(store)
    return Standing(named, units, sample, stage, attempt, examples, advice, parents)


def _stage(
    units: Units, sample: SequentialSample | None, examples: int, attempt: int, shared: int = 0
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
        failed = int((np.isnan(units.chance) & ~units.read & ~units.due).sum())
        review = max(0 if units.unread <= units.allowed else advice.review, failed)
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
