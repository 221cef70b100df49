"""What the review screen shows while a goal is being worked towards."""

from typing import Literal, NamedTuple

from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import describe_goal, with_goals


class GoalStatus(NamedTuple):
    state: Literal["none", "reading", "due", "done"]
    """`due` is for a step on the Finish screen."""
    wordings: tuple[str, ...]
    """The fullest first."""


def has_goal(store: Store) -> bool:
    return bool(with_goals(store.of_active_tasks()))


def next_to_review(store: Store, limit: int) -> list[int]:
    """For all tasks with a goal. The notes are picked, so their reviews are no fair sample."""
    if not has_goal(store):
        return []
    from robust_icl_tui.workflow.audit.cycle import AuditCycle

    return AuditCycle.of(store.of_active_tasks()).to_review(limit)


def goal_status(store: Store, task_id: int | None = None) -> GoalStatus:
    """The figure for the whole study, and this task's goal where there is room."""
    if not has_goal(store):
        return GoalStatus("none", ("No goal yet. Press a to be told when you may stop.",))
    from robust_icl_tui.workflow.audit import messages
    from robust_icl_tui.workflow.audit.cycle import AuditCycle

    cycle = AuditCycle.of(store.of_active_tasks())
    one = max(cycle.tasks, key=lambda one: (one.task_id == task_id, one.remaining or (0,)))
    study, is_alone = messages.of_study(cycle), len(store.of_active_tasks()) == 1
    if cycle.next == "done":
        claim = [f"✓ {messages.claim(one)}"] * (is_alone and one.is_certified)
        return GoalStatus("done", (*claim, f"✓ Done: r shows the results · {study}", f"✓ {study}"))
    if cycle.next != "review":
        step = "Stop reviewing here" if cycle.at("ready") else "The blind sample is under way"
        return GoalStatus("due", (f"{step}: press a · {study}", f"Press a · {study}"))
    if one.goal.budget:
        teaching = max(own.advice.review for own in cycle.at("review") if own.advice)
        fuller = f"{study} · the blind sample starts after {teaching:,} more"
        return GoalStatus("reading", (f"Budget {one.goal.budget:,} · {fuller}", fuller, study))
    goal = describe_goal(one.goal, one.task)
    own = f"{'Goal' if is_alone else one.name}: {goal}, {messages.finds(one)}"
    wordings = [f"{study} · {own}", *[f"{study} · {messages.finds(one)}"] * is_alone, study]
    if any(task.needs_most for task in cycle.tasks):
        wordings[:0] = [f"{words} · most must be read: press a" for words in wordings]
    return GoalStatus("reading", tuple(wordings))
