"""Each task's goal: reading it, making one from what the user asked, and putting it into words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.audit.goal import By, Goal
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.tasks import find_label

USUAL_ERROR, USUAL_SENSITIVITY = 0.05, 0.9


def read_goal(store: Store) -> Goal | None:
    stored = store.audits.goal()
    return Goal(**stored) if stored else None


def with_goals(stores: Sequence[Store]) -> list[Store]:
    return [store for store in stores if store.audits.goal()]


def with_budgets(store: Store) -> list[Store]:
    """The tasks that share the project's budget."""
    return [one for one in store.of_active_tasks() if (goal := read_goal(one)) and goal.budget]


def parents_of(store: Store) -> list[int]:
    """The tasks that decide where this one applies."""
    return [parent_id for parent_id, _ in store.audits.conditions()]


def with_parents(store: Store, task_ids: Sequence[int]) -> list[Store]:
    """In the codebook's order."""
    wanted = {*task_ids, *(id for own in task_ids for id in parents_of(store.of_task(own)))}
    return [one for one in store.of_each_task() if one.task_id in wanted]


def whose(store: Store) -> str:
    """What goes before a sentence about this task. Nothing, where it is the only one."""
    return f"{store.named.name}: " if len(store.of_active_tasks()) > 1 else ""


@dataclass(frozen=True)
class Wish:
    """What the user asked of the goal. Whatever is left out stays as it is."""

    max_error: float | None = None
    find: str | None = None
    sensitivity: float | None = None
    budget: int | None = None
    precision: float | None = None
    by: By | None = None

    def __post_init__(self) -> None:
        finding = self.sensitivity if self.find is None else self.find
        if (
            sum(one is not None for one in (self.max_error, finding, self.budget, self.precision))
            > 1
        ):
            raise InputError(
                "Give one goal: a budget, a precision, an error bound, or a label to find with a "
                "sensitivity."
            )
        if self.by not in (None, "note", "patient"):
            raise InputError("A goal is by note or by patient.")
        if self.budget is not None and (type(self.budget) is not int or self.budget < 1):
            raise InputError("A budget is a whole number of notes or patients, such as 200.")
        for name, share in (
            ("The error bound", self.max_error),
            ("The sensitivity", self.sensitivity),
            ("The precision", self.precision),
        ):
            if share is not None:
                check_share(name, share)

    def goals(self, store: Store, task_ids: Sequence[int]) -> dict[int, Goal]:
        """For each of these tasks that it bears on, by the task's id."""
        stores = list(map(store.of_task, task_ids))
        if self.budget or self.precision:
            return self._budgets(store, task_ids)
        if self.find is not None:
            stores = [one for one in stores if one.task.find(self.find) is not None] or stores
        elif self.sensitivity:
            stores = [one for one in stores if (read_goal(one) or Goal()).label is not None]
            if not stores:
                raise InputError("A sensitivity needs the label to find: --find LABEL.")
        elif not self.max_error:
            stores = with_goals(stores)
            if not stores:
                raise InputError(
                    "State a goal: --budget 200 for the most that so much reading can tell, "
                    "--max-error 5%, or --find LABEL --sensitivity 90% for a rare label."
                )
        return {one.task_id: self._goal(one) for one in stores}

    def _goal(self, store: Store) -> Goal:
        before = read_goal(store) or Goal()
        by = self.by or before.by
        if self.max_error:
            return Goal(self.max_error, by=by)
        if self.find is None and not self.sensitivity:
            return replace(before, by=by)
        label = before.label if self.find is None else _findable(store.task, self.find)
        level = USUAL_SENSITIVITY if before.label is None else before.level
        return Goal(self.sensitivity or level, label, by)

    def _budgets(self, store: Store, task_ids: Sequence[int]) -> dict[int, Goal]:
        """There is one budget, so the tasks that have it already are given the new one too."""
        from robust_icl_tui.method.audit.budget import first_budget

        stores = with_parents(store, [*task_ids, *(one.task_id for one in with_budgets(store))])
        units = {goal.by for goal in map(read_goal, stores) if goal}
        if not self.by and len(units) > 1:
            raise InputError("Some goals count notes and some patients. Say which, with --by.")
        by = self.by or next(iter(units), "note")
        spent = store.audits.count_read([one.task_id for one in stores], by, drawn=True)
        budget, drawn = self.budget or 0, [one for one in stores if one.audits.in_force()]
        if self.precision:  # a sample in hand tells how much more is needed
            first = first_budget(self.precision, count_units(store, by), spent)
            budget = spent if drawn == stores else first
        elif drawn and budget < spent and (read_goal(drawn[0]) or Goal()).budget != budget:
            raise InputError(
                f"{count(spent, by)} have been read or drawn for the sample already, and a budget "
                "counts them all. Give a larger one."
            )
        goal = Goal(by=by, budget=budget, precision=self.precision or 0)
        return {one.task_id: keeping_claim(one, goal) for one in stores}


def keeping_claim(store: Store, fixed: Goal) -> Goal:
    """A larger sample leaves the claim that its audit has given."""
    audit, before = store.audits.in_force(), read_goal(store)
    if audit and audit.certificate and before and fixed.shares_audit_with(before):
        return replace(fixed, level=before.level, confidence=before.confidence)
    return fixed


def count_units(store: Store, by: By) -> int:
    return len(store.audits.patients()) if by == "patient" else sum(store.notes.counts().values())


def describe_goal(goal: Goal, task: Task) -> str:
    if goal.precision:
        return f"every share within {points(goal.precision)}"
    if goal.budget:
        return f"read {count(goal.budget, goal.by)}"
    if goal.size:
        return f"a blind sample of {count(goal.size, goal.by)}"
    if goal.label is None:
        return f"at most {percent(goal.level)} of {goal.by}s wrong"
    return f"find {percent(goal.level)} of “{task.names[goal.label]}” {goal.by}s"


def read_share(typed: str) -> float:
    """From 0.05 or 5%."""
    typed = typed.strip()
    try:
        share = float(f"{typed[:-1].strip()}e-2" if typed.endswith("%") else typed)
    except ValueError:
        share = 0
    return check_share("The number", share)


def check_share(name: str, value: float) -> float:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1. Five in a hundred is 0.05, or 5%.")
    return value


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def points(margin: float) -> str:
    return f"±{100 * margin:.1f} points"


def _findable(task: Task, name: str) -> int:
    if not task.answer_type.classes:
        raise InputError("Each note has its own choices here, so there is no label to find.")
    label = find_label(task, name)
    if task.answer_type.takes_value and label == task.not_stated:
        raise InputError("For a number or a date, find the notes where it is “stated”.")
    return label
