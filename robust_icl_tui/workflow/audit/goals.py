"""Each task's goal: making one, reading it, and putting it into words."""

from collections.abc import Sequence
from typing import Literal

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.set_size.certificate import check_share, percent
from robust_icl_tui.workflow.tasks import find_label

By = Literal["note", "patient"]
USUAL_ERROR, USUAL_SENSITIVITY = 0.05, 0.9


def read_goal(store: Store) -> Goal | None:
    stored = store.audits.sequential.goal()
    return Goal(**stored) if stored else None


def is_by_patient(store: Store) -> bool:
    goal = read_goal(store)
    return bool(goal and goal.by == "patient")


def parents_of(store: Store) -> list[int]:
    """The tasks that decide where this one applies."""
    return [parent_id for parent_id, _ in store.audits.sequential.conditions()]


def with_parents(store: Store, task_ids: Sequence[int]) -> list[Store]:
    """In the codebook's order."""
    wanted = {*task_ids, *(id for own in task_ids for id in parents_of(store.of_task(own)))}
    return [one for one in store.of_each_task() if one.task_id in wanted]


def with_goals(stores: Sequence[Store]) -> list[Store]:
    return [store for store in stores if store.audits.sequential.goal()]


def own_id(store: Store) -> int:
    return store.task_id


def whose(store: Store) -> str:
    """What goes before a sentence about this task. Nothing, where it is the only one."""
    return f"{store.named.name}: " if len(store.of_active_tasks()) > 1 else ""


def make_goal(
    task: Task,
    max_error: float | None = None,
    find: str | None = None,
    sensitivity: float | None = None,
    by: By = "note",
) -> Goal:
    if by not in ("note", "patient"):
        raise InputError("A goal is by note or by patient.")
    if max_error is not None and (find is not None or sensitivity is not None):
        raise InputError("Give one goal: an error bound, or a label to find with a sensitivity.")
    if max_error is not None:
        return Goal(check_share("The error bound", max_error), by=by)
    if find is None:
        raise InputError("A sensitivity needs the label to find.")
    if task.answer_set.columns:
        raise InputError("Each note has its own choices here, so there is no label to find.")
    level = USUAL_SENSITIVITY if sensitivity is None else sensitivity
    return Goal(check_share("The sensitivity", level), find_label(task, find), by)


def read_share(typed: str) -> float:
    """From 0.05 or 5%."""
    typed = typed.strip()
    try:
        share = float(f"{typed[:-1].strip()}e-2" if typed.endswith("%") else typed)
    except ValueError:
        share = 0
    return check_share("The number", share)


def describe_goal(goal: Goal, task: Task) -> str:
    if goal.label is None:
        return f"at most {percent(goal.level)} of {goal.by}s wrong"
    return f"find {percent(goal.level)} of “{task.names[goal.label]}” {goal.by}s"
