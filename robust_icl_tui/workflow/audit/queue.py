"""What the review screen shows while a goal is being worked towards.

The mathematics needs SciPy, which the app's first screen should not wait for, so it is imported
only once there is a goal.
"""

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
    from robust_icl_tui.workflow.audit.advancing import Course

    return Course.read(store.of_active_tasks()).to_review(limit)


def goal_status(store: Store, task_id: int | None = None) -> GoalStatus:
    """For this task if it has a goal, or else for the one with the most left to read."""
    if not has_goal(store):
        return GoalStatus("none", ("No goal yet. Press a to be told when you may stop.",))
    from robust_icl_tui.workflow.audit import words
    from robust_icl_tui.workflow.audit.advancing import Course

    course = Course.read(store.of_active_tasks())
    one = max(course.standings, key=lambda one: (one.task_id == task_id, one.remaining or (0,)))
    name = f"{one.name}: " * (len(store.of_active_tasks()) > 1)
    short = name and f"{one.name[:8]}: "
    goal, progress = describe_goal(one.goal, one.task), words.progress(one)
    if course.next == "done":
        return GoalStatus("done", (f"✓ {name}{words.claim(one)}", f"✓ Goal reached · {progress}"))
    if course.next != "review":
        step = "You can stop reviewing" if course.at("ready") else "The audit is under way"
        return GoalStatus("due", (f"{step}: press a · {name}{progress}", f"Press a · {progress}"))
    mark = "! " * one.needs_most
    wordings = (f"{name}Goal: {goal} · {progress}", f"{name}{progress}", f"{short}{progress}")
    hinted = [f"{words} · most must be read: see a" for words in wordings if mark]
    return GoalStatus("reading", tuple(mark + words for words in (*hinted, *wordings)))
