"""What a goal came to: its claim, the flow of the notes, and the accuracy of the final labels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.inference.wording import instruction
from robust_icl_tui.method.audit import metrics
from robust_icl_tui.method.audit.final_labels import FinalLabel, final_accuracy, final_labels
from robust_icl_tui.method.audit.metrics import Estimate
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit import words
from robust_icl_tui.workflow.audit.goals import read_goal
from robust_icl_tui.workflow.audit.standing import Standing, read_standing
from robust_icl_tui.workflow.set_size.majority import Majority

_CURVE_POINTS = 200


class Flow(NamedTuple):
    """Counts of units. Those read and those unread add up to all."""

    units: int
    before_goal: int
    """Read before any goal was stated."""
    ranked: int
    """Read in the order that the goal asked for, or by the user's own choice."""
    drawn_earlier: int
    """Read for audits that were given up."""
    frozen: int
    drawn: int
    drawn_misses: int
    read_aside: int
    """Read outside the sample, after the freeze."""
    unread: int


@dataclass(frozen=True)
class GoalOutcome:
    standing: Standing
    claim: str
    warnings: list[str]
    flow: Flow
    ended: list[dict[str, Any]]
    """The plans of the audits that were given up."""
    audited: Task
    """As it was worded when the labels were frozen."""
    reviewers: int
    """Of the sample."""
    not_blind: int
    accuracy: Estimate | None
    labels: list[FinalLabel]
    """Empty until the goal is reached."""

    @property
    def is_reworded(self) -> bool:
        return instruction(self.audited) != instruction(self.standing.task)


def curve(standing: Standing) -> list[tuple[int, int]]:
    """Finds against units read."""
    units = standing.units
    found = np.r_[0, np.cumsum(units.finds[units.in_order_read])]
    places = np.unique(np.linspace(0, len(found) - 1, _CURVE_POINTS).astype(int))
    return list(zip(places.tolist(), found[places].tolist(), strict=True))


def read_outcome(store: Store, standing: Standing | None = None) -> GoalOutcome | None:
    """None for a task with no goal."""
    audits = store.audits.sequential
    with store.read():
        if not read_goal(store):
            return None
        standing = standing or read_standing(store)
        sample, ended, audited = standing.sample, audits.ended(), standing.task
        firsts = []
        if sample:
            answers = audits.first_answers(sample.audit.id)
            drawn = (sample.notes[at] for at in np.flatnonzero(sample.counted))
            firsts = [answers[id] for notes in drawn for id in notes if id in answers]
            audited = store.wordings.get(sample.audit.origin["wording_id"])
        flow = _flow(standing, store.log.events(["goal"], limit=1)[0].id, ended)
        lapse = audits.last_lapse()
    accuracy, labels = _final(standing) if standing.stage == "done" else (None, [])
    not_blind = sum(not is_blind for is_blind, _ in firsts)
    warnings = [lapse[0] if lapse else "", _always_one_label(standing, labels)]
    if not_blind:
        warnings.append(
            f"The audit was not blind: the prediction was in view for {not_blind:,} of its "
            f"{count(len(firsts), 'answer')}, so the claim may be too strong."
        )
    if instruction(audited) != instruction(standing.task):
        warnings.append(f"The audited labels answered an earlier wording: “{audited.question}”.")
    return GoalOutcome(
        *(standing, words.claim(standing), list(filter(None, warnings)), flow, ended, audited),
        *(len({who for _, who in firsts}), not_blind, accuracy, labels),
    )


def describe(store: Store) -> list[str]:
    """The claim or the progress towards it, and its warnings. Nothing for a task with no goal."""
    if not (outcome := read_outcome(store)):
        return []
    return [words.summary(outcome.standing), *outcome.warnings]


def _flow(standing: Standing, stated_at: int, ended: list[dict[str, Any]]) -> Flow:
    units, sample = standing.units, standing.sample
    frozen = drawn = misses = aside = 0
    if sample:
        counted = sample.counted & sample.read
        frozen, drawn = int(sample.intact.sum()), int(counted.sum())
        misses, aside = int((counted & sample.against).sum()), int(sample.read.sum()) - drawn
    outside = standing.read - drawn - aside
    before = min(int((units.read & (units.read_at < stated_at)).sum()), outside)
    answered = sum(plan["answered"] for plan in ended if plan["by"] == standing.goal.by)
    earlier = min(answered, outside - before)
    ranked = outside - before - earlier
    return Flow(len(units), before, ranked, earlier, frozen, drawn, misses, aside, units.unread)


def _final(standing: Standing) -> tuple[Estimate | None, list[FinalLabel]]:
    units, sample = standing.units, standing.sample
    size = len(standing.task.answer_set.symbols) + 1  # the last is "not applicable"
    drawn = np.zeros((size + 1, size), np.int64)
    if sample:
        counted = sample.counted & sample.read
        drawn = metrics.confusion(sample.answer[counted], sample.label[counted], size)
    read = np.bincount(units.answer[units.read & ~units.unlabelled], minlength=size)
    unread = np.bincount(units.label[~units.read], minlength=size)
    accuracy = final_accuracy(int(read.sum()), units.unread, len(units), drawn)
    return accuracy, final_labels(read, unread, drawn)[: len(standing.task.answer_set.classes)]


def _always_one_label(standing: Standing, labels: list[FinalLabel]) -> str:
    """An error bound that the commonest label alone would pass is never offered alone."""
    if standing.goal.label is not None or not labels or not standing.units.unread:
        return ""
    names, top = standing.task.names, max(labels, key=lambda one: one.units)
    share = top.prevalence.value if top.prevalence else 0
    commonest = Majority(names[top.label], share, f"the {standing.goal.by}s")
    if not commonest.passes(standing.goal.level):
        return ""
    said = [f"{commonest} would also pass this bound."]
    for one in labels:
        if one is not top and one.sensitivity:
            value, low, high = one.sensitivity
            said.append(
                f"The sensitivity for “{names[one.label]}” is {value:.0%} (95% interval {low:.0%} "
                f"to {high:.0%})."
            )
    return " ".join([*said, "To be sure of a rare label, make finding it the goal."])
