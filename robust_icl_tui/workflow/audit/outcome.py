"""What a goal came to: its claim, the flow of the notes, and the accuracy of the final table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.audit import estimation, metrics
from robust_icl_tui.method.audit.estimation import LabelAccuracy
from robust_icl_tui.method.audit.metrics import Counts, Estimate
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit import messages
from robust_icl_tui.workflow.audit.goals import read_goal
from robust_icl_tui.workflow.audit.progress import GoalProgress, read_progress
from robust_icl_tui.workflow.audit.survey import TaskSurvey, survey_of

_CURVE_POINTS, _LABELS_NAMED = 200, 3


class Flow(NamedTuple):
    """Counts of units, as the export has them.

    Those read for the task are `ranked`, `drawn_earlier`, `drawn` and `read_aside`. With
    `not_applicable` and `unread` they add up to all.
    """

    units: int
    ranked: int
    """Read outside any audit: in the order that the goal asked for, or by the user's choice."""
    drawn_earlier: int
    """Read for audits that were given up."""
    frozen: int
    drawn: int
    drawn_ruled_out: int
    """Drawn too, and settled by the answer to a task that this one depends on."""
    drawn_misses: int
    read_aside: int
    """Read outside the sample, after the freeze."""
    not_applicable: int
    unread: int


@dataclass(frozen=True)
class GoalOutcome:
    progress: GoalProgress
    surveyed: TaskSurvey
    ended: list[dict[str, Any]]
    """The plans of the audits that were given up."""
    audited: Task
    """As it was worded when the answers were frozen."""
    notices: list[str]
    """Of a claim that has lapsed, and of certificates that were inherited beside this audit."""

    @property
    def claim(self) -> str:
        return messages.claim(self.progress)

    @property
    def summary(self) -> str:
        return messages.summary(self.progress)

    @cached_property
    def accuracy(self) -> Estimate | None:
        """Of the table, by the sample so far."""
        return estimation.accuracy(self.surveyed.survey) if self._is_measured else None

    @cached_property
    def labels(self) -> list[LabelAccuracy]:
        kind = self.progress.units.kind
        if not (self._is_measured and kind.classes) or kind.takes_value:
            return []
        return estimation.label_accuracy(self.surveyed.survey)

    @cached_property
    def confusion(self) -> Counts | None:
        """Of the sample, as `metrics.confusion` gives it. The last label is "not applicable"."""
        survey = self.surveyed.survey
        if not (self.labels and survey.sampled.any()):
            return None
        answers, said = np.array([survey.answer, survey.predicted], np.int64)[:, survey.sampled]
        return metrics.confusion(answers, said, survey.labels + 1)

    @cached_property
    def warnings(self) -> list[str]:
        """What must be read beside the claim."""
        said, sample = [*self.notices, self._always_one_label], self.progress.sample
        if seen := self.surveyed.not_blind:
            said.append(
                f"The audit was not blind: the prediction was in view for {count(seen, 'answer')}, "
                "so its claim and figures may be too good."
            )
        goal = self.progress.goal
        is_own = sample and goal.is_fixed and not sample.audit.is_inherited
        if sample and is_own and (uncovered := int(sample.to_review.sum())):
            said.append(
                f"The sample does not stand for {count(uncovered, goal.by)}, which came or changed "
                "after it was drawn or had no prediction. They count as wrong until reviewed."
            )
        return list(filter(None, [*said, rewording(self.audited, self.progress.task)]))

    @cached_property
    def flow(self) -> Flow:
        progress = self.progress
        units, sample = progress.units, progress.sample
        frozen = drawn = ruled_out = misses = aside = 0
        if sample:
            counted = sample.counted & sample.read
            own = sample.read & (sample.answer.labels != units.not_applicable)
            frozen, misses = int(sample.intact.sum()), int((counted & sample.against).sum())
            drawn, ruled_out = int((counted & own).sum()), int((counted & ~own).sum())
            aside = int(own.sum()) - drawn
        outside = progress.read - drawn - aside
        answered = sum(plan["answered"] for plan in self.ended if plan["by"] == progress.goal.by)
        earlier = min(answered, outside)
        return Flow(
            *(len(units), outside - earlier, earlier, frozen, drawn, ruled_out, misses, aside),
            *(int((~units.applies).sum()), progress.unread),
        )

    @property
    def curve(self) -> list[tuple[int, int]]:
        return curve(self.progress)

    @property
    def _is_measured(self) -> bool:
        return bool(self.surveyed.in_sample.any() or not self.progress.units.unread)

    @property
    def _always_one_label(self) -> str:
        """An error bound that the commonest label alone would pass is never offered alone."""
        from robust_icl_tui.workflow.summary.messages import with_interval

        progress, goal = self.progress, self.progress.goal
        if goal.label is not None or not (self.claim and progress.units.unread and self.labels):
            return ""
        issued = (progress.sample and progress.sample.audit.certificate) or {}
        bound = issued.get("level") or issued.get("max_error") or progress.claimable
        top, names = max(self.labels, key=lambda one: one.units), progress.task.names
        share = estimation.shares(self.surveyed.survey)[top.label]
        if not share or 1 - share.value > bound:
            return ""
        others = [one for one in self.labels if one is not top and one.sensitivity]
        others.sort(key=lambda one: one.sensitivity or ())
        said = [f"Answering “{names[top.label]}” every time would also pass this bound."]
        said += [
            f"The sensitivity for “{names[one.label]}” is {with_interval(one.sensitivity)}."
            for one in others[:_LABELS_NAMED]
        ]
        return " ".join(said)


def read_outcome(store: Store, progress: GoalProgress | None = None) -> GoalOutcome | None:
    """None for a task with no goal and no inherited audit."""
    audits = store.audits
    with store.read():
        inherited = audits.inherited()
        if not (read_goal(store) or inherited):
            return None
        progress = progress or read_progress(store)
        sample, lapse = progress.sample, audits.last_lapse()
        audited = store.wordings.get(sample.audit.origin["wording_id"]) if sample else progress.task
        notices = [
            messages.inherited_claim(one.certificate)
            for one in inherited
            if one.certificate and not (sample and one.id == sample.audit.id)
        ]
        notices += [lapse[0]] if lapse else []
        surveyed = survey_of(store, progress.units, sample)
        return GoalOutcome(progress, surveyed, audits.ended(), audited, notices)


def curve(progress: GoalProgress) -> list[tuple[int, int]]:
    """Finds against units read."""
    units = progress.units
    order = units.in_order_read[units.applies[units.in_order_read]]
    found = np.r_[0, np.cumsum(units.finds[order])]
    places = np.unique(np.linspace(0, len(found) - 1, _CURVE_POINTS).astype(int))
    return list(zip(places.tolist(), found[places].tolist(), strict=True))


def rewording(audited: Task, today: Task) -> str:
    """Empty unless the question or a label has changed since the answers were frozen."""

    def wording(task: Task) -> tuple[object, ...]:
        return task.question, task.unit, [(one.name, one.description) for one in task.labels]

    if wording(audited) == wording(today):
        return ""
    return f"The audited labels answered an earlier wording: “{audited.question}”."
