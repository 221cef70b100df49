"""A task's standing and its claim, in a clinician's words."""

import math
from collections.abc import Sequence

from robust_icl_tui.method.audit.goal import RISK, Goal
from robust_icl_tui.method.audit.stopping import Remaining
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit.goals import describe_goal
from robust_icl_tui.workflow.audit.standing import Standing
from robust_icl_tui.workflow.set_size.certificate import percent

STAGES = {
    "review": "Reviewing",
    "ready": "Ready for the audit",
    "audit": "Blind audit",
    "failing": "Blind audit",
    "reached": "Goal reached",
    "done": "Goal reached",
    "unlabelled": "Labels needed",
}


def about(remaining: Remaining) -> str:
    """Rounded, and the range outwards, so as to promise no more than is known."""
    likely, low, high = remaining
    if low == high:
        return f"{likely:,}"
    step = 10 if high > 100 else 1
    low, high = low // step * step or low, -(-high // step) * step
    return f"about {max(round(likely / step) * step, low):,} ({low:,}–{high:,})"


def level(goal: Goal, share: float) -> str:
    """Rounded to the weaker side."""
    if goal.label is None:
        return f"≤{percent(math.ceil(1000 * share - 1e-6) / 1000)} wrong"
    return f"≥{percent(math.floor(1000 * share + 1e-6) / 1000)} found"


def finds(standing: Standing) -> str:
    return f"{standing.units.found:,} {'corrected' if standing.goal.label is None else 'found'}"


def progress(standing: Standing) -> str:
    """Read, found, what remains, and what could be claimed now."""
    read = (
        count(standing.read, "patient") if standing.goal.by == "patient" else f"{standing.read:,}"
    )
    said = [f"{read} read", finds(standing)]
    if standing.stage not in ("done", "reached"):
        remaining = standing.remaining
        said.append(f"{about(remaining)} to go" if remaining else "estimate to come")
    return " · ".join([*said, f"now {level(standing.goal, standing.claimable)}"])


def audit_progress(standings: Sequence[Standing]) -> str:
    """By the audit with the most to go, as one reading serves them all."""
    going = [one for one in standings if one.sample and one.stage != "done"]
    if not going:
        return ""
    one = max(going, key=lambda one: one.remaining or (0,))
    assert one.sample
    said = [f"{count(int((one.sample.drawn & one.sample.read).sum()), one.goal.by)} answered"]
    said += [f"{about(one.remaining)} to go"] if one.remaining else []
    if len(standings) > 1:
        said.append(
            f"{sum(one.stage == 'done' for one in standings)} of {len(standings)} goals reached"
        )
    return " · ".join(said)


def claim(standing: Standing) -> str:
    """Empty until it is issued."""
    units, goal = standing.units, standing.goal
    if standing.stage != "done":
        return ""
    table = count(len(units), goal.by)
    if not units.unread and not units.unlabelled.any():
        return f"Every one of the {table} was labelled by a reviewer."
    sure = f"With {percent(1 - RISK)} confidence, at"
    if goal.label is None:
        return f"{sure} most {percent(goal.level)} of the {table} have a wrong label."
    name = standing.task.names[goal.label]
    if not units.found:
        return f"With {percent(1 - RISK)} confidence, none of the {table} is “{name}”."
    return (
        f"{sure} least {percent(goal.level)} of the {goal.by}s that are “{name}” were found: "
        f"{units.found:,} among {table}."
    )


def summary(standing: Standing) -> str:
    if said := claim(standing):
        return f"{said} Read {standing.read:,}, accepted {standing.units.unread:,}."
    return f"Goal: {describe_goal(standing.goal, standing.task)}. {progress(standing)}"


def remark(standing: Standing) -> str:
    """What the user should know before reading on. Empty if all goes as it should."""
    units, goal = standing.units, standing.goal
    if standing.stage == "unlabelled":
        return (
            f"{count(int(units.unlabelled.sum()), goal.by)} got “wrong” or “cannot tell” and no "
            "label, which is more than the goal allows. Give them labels, or loosen the goal."
        )
    if not standing.needs_most:
        return ""
    said = (
        f"This goal is likely to need most of the {count(units.unread, f'unread {goal.by}')} read."
    )
    if easier := standing.easier():
        other, remaining = easier
        return (
            f"{said} With “{describe_goal(other, standing.task)}”, {about(remaining)} would remain."
        )
    if goal.label is not None:
        return (
            f"{said} So would any sensitivity: there are too few finds. An error bound would not."
        )
    return said
