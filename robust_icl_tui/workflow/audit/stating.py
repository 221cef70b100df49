"""Stating a task's goal, changing it or dropping it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit import claims, goals


def state_goals(
    stores: Sequence[Store],
    max_error: float | None = None,
    find: str | None = None,
    sensitivity: float | None = None,
    by: goals.By | None = None,
) -> list[str]:
    """The same goal for each task, or for each that has the label. With none given, they stay."""
    if (max_error, find, sensitivity) == (None, None, None):
        if by or not goals.with_goals(stores):
            raise InputError(
                "State a goal: --max-error 5%, or --find LABEL --sensitivity 90% for a rare label."
            )
        return []
    having = [one for one in stores if find is None or one.task.find(find) is not None]
    said = []
    with stores[0].write():
        for store in _parents_first(having or stores):
            goal = goals.make_goal(store.task, max_error, find, sensitivity, by or "note")
            said += [f"{goals.whose(store)}{one}" for one in state_goal(store, goal)]
    if left := ", ".join(one.named.name for one in stores if one not in having):
        said.append(f"These tasks have no label “{find}”, so are left as they were: {left}.")
    return said


def state_goal(store: Store, goal: Goal | None) -> list[str]:
    """Set the task's goal, or drop it. Gives what the user should know of the change."""
    audits = store.audits.sequential
    with store.write():
        if goal == goals.read_goal(store):
            return []
        if goal and store.audits.in_force():
            raise ProjectError(
                f"{goals.whose(store)}An audit that `audit` began is in force, and a note can be "
                "in only one. Go on with `certify`, or end it with `robust-icl-tui withdraw` and "
                "state the goal again."
            )
        if goal and goal.by == "patient" and not audits.has_patients():
            raise InputError(
                "No note has a patient. Name the patients' column when you add the notes "
                "(--group-column), or state the goal for notes."
            )
        _check_conditions(store, goal)
        if lost := loss_by(store, goal):
            claims.end_audit(store, "goal")
        audits.set_goal(asdict(goal) if goal else None)
        return list(filter(None, (lost, claims.rejudge_claim(store, told=True))))


def adopt(store: Store, wanted: Mapping[int, Goal | None]) -> list[str]:
    """Give each task, by its id, its own goal. Gives what the user should know."""
    stores = _parents_first(list(map(store.of_task, wanted)))
    with store.write():
        return [said for one in stores for said in state_goal(one, wanted[one.task_id])]


def loss_by(store: Store, goal: Goal | None) -> str:
    """What a change to this goal would end. Empty if the audit in force serves it too."""
    before = goals.read_goal(store)
    return "" if goal and before and goal.shares_audit_with(before) else claims.describe_loss(store)


def _parents_first(stores: Sequence[Store]) -> list[Store]:
    return sorted(stores, key=lambda one: len(goals.parents_of(one)))


def _check_conditions(store: Store, goal: Goal | None) -> None:
    """A conditional task's table holds still only while those that it depends on do."""
    for other in store.of_active_tasks():
        has_goal = bool(goals.read_goal(other))
        if goal and not has_goal and other.task_id in goals.parents_of(store):
            raise InputError(
                f"{store.named.name} applies only where {other.named.name} has certain answers, "
                "so give that task a goal first."
            )
        if not goal and has_goal and store.task_id in goals.parents_of(other):
            raise InputError(f"The goal of {other.named.name} rests on this one. Drop it first.")
