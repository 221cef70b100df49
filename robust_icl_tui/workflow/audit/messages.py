"""The study's progress and each task's claim, in a clinician's words."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.method.audit import budget
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.method.audit.stopping import Remaining
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit.cycle import AuditCycle
from robust_icl_tui.workflow.audit.goals import describe_goal, percent, points
from robust_icl_tui.workflow.audit.progress import GoalProgress


def about(remaining: Remaining) -> str:
    """Rounded, and the range outwards, so as to promise no more than is known."""
    likely, low, high = remaining
    if low == high:
        return f"{likely:,}"
    step = 10 if high > 100 else 1
    low, high = low // step * step or low, -(-high // step) * step
    return f"about {max(round(likely / step) * step, low):,} ({low:,}–{high:,})"


def duration(seconds: float) -> str:
    if seconds < 90 * 60:
        return f"about {count(max(round(seconds / 60), 1), 'minute')}"
    hours = seconds / 3600
    return f"about {round(2 * hours) / 2 if hours < 10 else round(hours):,g} hours"


def rounded(goal: Goal, share: float) -> float:
    """To the weaker side, so that the figure can be typed back as a goal."""
    if goal.label is None:
        return math.ceil(1000 * share - 1e-6) / 1000
    return math.floor(1000 * share + 1e-6) / 1000


def finds(progress: GoalProgress) -> str:
    return f"{progress.units.found:,} {'corrected' if progress.goal.label is None else 'found'}"


def of_study(cycle: AuditCycle) -> str:
    """One figure for all tasks: what was read, what is left, and how long that should take."""
    said = [f"{count(cycle.read, cycle.by)} read"]
    if cycle.next != "done":
        remaining, seconds = cycle.remaining, cycle.seconds_left
        left = f"{about(remaining)} to go" if remaining else "estimate to come"
        said.append(f"{left}, {duration(seconds)}" if seconds else left)
    return " · ".join(said)


def of_task(progress: GoalProgress) -> str:
    read = progress.read
    said = [f"{count(read, 'patient') if progress.goal.by == 'patient' else f'{read:,}'} read"]
    said.append(finds(progress))
    if progress.stage not in ("done", "reached"):
        remaining = progress.remaining
        said.append(f"{about(remaining)} to go" if remaining else "estimate to come")
    return " · ".join(said)


def of_audit(cycle: AuditCycle) -> str:
    """It says nothing of how the answers compare with the predictions."""
    answered = min(
        (int((sample.drawn & sample.read).sum()) for _, sample in cycle.auditing), default=None
    )
    if answered is None:
        return ""
    said = [f"{count(answered, cycle.by)} answered", *of_study(cycle).split(" · ")[1:]]
    if len(cycle.tasks) > 1 and (done := cycle.at("done")):
        said.append(f"{len(done)} of {len(cycle.tasks)} goals reached")
    return " · ".join(said)


def prospect(progress: GoalProgress) -> str:
    """What a budget will buy."""
    goal, units, advice = progress.goal, progress.units, progress.advice
    if not (goal.budget and advice):
        return ""
    sample = progress.sample
    size = advice.audit + (int((sample.drawn & sample.read).sum()) if sample else 0)
    outside = max(min(goal.budget, len(units)) - size, 0)
    said = (
        f"Of {count(outside + size, goal.by)}, {outside:,} teach the app and {size:,} are one "
        "blind random sample for all questions."
    )
    if goal.precision:
        return f"{said} That sample then shows whether {points(goal.precision)} needs more."
    if outside + size >= len(units):
        return f"{said} That is all of them, so every figure will be exact."
    worst, usual = budget.promise(len(units), outside, size)
    return (
        f"{said} Each share will be known to {points(worst)} at worst, and to about "
        f"{points(usual)} for a finding in a fifth of the {goal.by}s that the app mostly finds."
    )


def claim(progress: GoalProgress) -> str:
    """Empty until it is issued. A sample of a fixed size claims whatever bound it supports."""
    units, goal, sample = progress.units, progress.goal, progress.sample
    if sample and sample.audit.is_inherited:
        return inherited_claim(sample.audit.certificate) if sample.audit.certificate else ""
    if progress.stage != "done" and not progress.is_certified:
        return ""
    table = count(len(units), goal.by)
    if not units.unread and not units.unlabelled.any():
        return f"Every one of the {table} was labelled by a reviewer."
    if not sample and goal.is_fixed:
        return ""
    sure = f"With {percent(goal.confidence)} confidence,"
    if goal.label is None:
        is_asked = progress.is_certified or not goal.is_fixed
        level = goal.level if is_asked else rounded(goal, progress.claimable)
        wrong = f"a wrong {progress.task.type if units.kind.takes_value else 'label'}"
        wrong += f" (off by more than {tolerance})" if (tolerance := _tolerance(progress)) else ""
        return f"{sure} at most {percent(level)} of the {table} have {wrong}."
    name = progress.task.names[goal.label]
    if not units.found:
        return f"{sure} none of the {table} is “{name}”."
    return (
        f"{sure} at least {percent(goal.level)} of the {goal.by}s that are “{name}” were found: "
        f"{units.found:,} among {table}."
    )


def inherited_claim(certificate: dict[str, Any]) -> str:
    """In the words with which it was issued."""
    places = 1000 if certificate["threshold"] < 0.999 else 100_000
    cutoff = percent(math.floor(certificate["threshold"] * places + 1e-6) / places)
    floors = "".join(
        f", and their sensitivity for {label} is at least {percent(floor)}"
        for label, floor in certificate["floors"].items()
    )
    return (
        f"Accepted {certificate['accepted']:,} of {count(certificate['unread'], 'unread note')}: "
        f"those with a confidence of {cutoff} or more. With {percent(certificate['confidence'])} "
        f"confidence, at most {percent(certificate['max_error'])} of their labels are "
        f"wrong{floors}."
    )


def summary(progress: GoalProgress) -> str:
    if not (said := claim(progress)):
        said = f"Goal: {describe_goal(progress.goal, progress.task)}. {of_task(progress)}"
    elif progress.sample and progress.sample.audit.is_inherited:
        return said
    elif progress.is_certified or not progress.goal.is_fixed:
        said += f" Read {progress.read:,}, accepted {progress.unread:,}."
    rule = roll_up.describe(progress.named) if progress.goal.by == "patient" else ""
    return f"{said} ({rule[0].upper()}{rule[1:]}.)" if rule else said


def remark(progress: GoalProgress) -> str:
    """What the user should know before reading on. Empty if all goes as it should."""
    units, goal = progress.units, progress.goal
    if progress.stage == "unlabelled":
        unordered = ", or have notes whose order is not known" * (goal.by == "patient")
        return (
            f"{count(int(units.unlabelled.sum()), goal.by)} got “wrong” or “cannot tell” and no "
            f"answer{unordered}, which is more than the goal allows. Give them answers, or loosen "
            "the goal."
        )
    if not progress.needs_most:
        return ""
    said = (
        f"This goal is likely to need most of the {count(units.unread, f'unread {goal.by}')} read."
    )
    if easier := progress.easier():
        other, remaining = easier
        return (
            f"{said} With “{describe_goal(other, progress.task)}”, {about(remaining)} would remain."
        )
    return f"{said} A budget would give corrected shares for far less."


def lopsided(tasks: Sequence[GoalProgress], max_error: float) -> list[str]:
    """For a user who has yet to read the sample: where one label alone seems to pass the bound."""
    labels = []
    for one in tasks:
        held = Counter(one.units.table.labels.tolist())
        [(label, units)] = held.most_common(1)
        is_label = not one.task.answer_type.takes_value and 0 <= label < len(one.task.labels)
        if is_label and 1 - units / held.total() <= max_error:
            labels.append(f"“{one.task.names[label]}”" + f" to {one.name}" * (len(tasks) > 1))
    said = (
        f"Always answering {', or '.join(labels)} would pass a bound of {percent(max_error)}, by "
        "the predictions. To be sure of a rare label, use `finish --find` instead."
    )
    return [said] * bool(labels)


def _tolerance(progress: GoalProgress) -> str:
    task = progress.task
    if not task.tolerance or task.tolerance.endswith("%"):
        return task.tolerance
    return f"{task.tolerance} {'days' if task.type == 'date' else task.unit}".strip()
