"""The order in which notes come up for review, which the project remembers."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from robust_icl_tui.prediction.positive_labels import sought_labels
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import ordering, reviewers
from robust_icl_tui.workflow.audit.queue import has_goal, next_to_review
from robust_icl_tui.workflow.codebook.queue import next_notes

OrderKind = Literal["import", "least-sure", "patient", "useful", "goal", "likeliest"]
_CYCLE: tuple[OrderKind, ...] = get_args(OrderKind)[:-1]


@dataclass(frozen=True)
class ReviewOrder:
    kind: OrderKind
    task_id: int | None = None
    label: int = 0
    """With `task_id`, the label whose likeliest notes come first."""

    @property
    def is_fair(self) -> bool:
        """Whether it ignores the predictions, so that its reviews can measure them."""
        return self.kind in ("import", "patient")


def in_force(store: Store) -> ReviewOrder:
    """The one last chosen. Until then: towards the goal, or by use where findings are sought."""
    remembered, alone = store.state.get(_key(store)), task_alone(store)
    if remembered in _CYCLE:
        return ReviewOrder(remembered)
    tasks = store.codebook.tasks()
    for one in tasks if isinstance(remembered, list) else ():
        task_id, name = remembered
        label = one.task.find(name)
        if one.id == task_id and alone in (None, task_id) and label is not None:
            return ReviewOrder("likeliest", task_id, label)
    if has_goal(store):
        return ReviewOrder("goal")
    seeks = len(tasks) > 1 or sought_labels(tasks[0].task)
    return ReviewOrder("useful" if seeks else "import")


def choose(store: Store, order: ReviewOrder) -> None:
    if order.task_id is None:
        store.state.set(_key(store), order.kind)
    else:
        name = store.of_task(order.task_id).task.names[order.label]
        store.state.set(_key(store), [order.task_id, name])


def after(store: Store, order: ReviewOrder) -> ReviewOrder:
    """The next in turn of those that need no label."""
    kinds = [kind for kind in _CYCLE if kind != "goal" or has_goal(store)]
    place = kinds.index(order.kind) + 1 if order.kind in kinds else 0
    return ReviewOrder(kinds[place % len(kinds)])


def task_alone(store: Store) -> int | None:
    """The one task, out of several, that is being worked on."""
    ids = [row.id for row in store.codebook.rows() if not row.retired]
    chosen = store.state.get("task alone")
    return chosen if chosen in ids and len(ids) > 1 else None


def work_on(store: Store, task_id: int | None) -> None:
    store.state.set("task alone", task_id)


def notes_in(
    store: Store, order: ReviewOrder, limit: int, alone: int | None, reviewer: str
) -> list[int]:
    """The next notes for one task `alone`, or for all. The reviewer's skips come last."""
    own = store.of_task(alone) if alone else store
    return reviewers.own_queue(own, reviewer, partial(_first, store, order, alone), limit)


def _first(store: Store, order: ReviewOrder, alone: int | None, limit: int) -> list[int]:
    """Once a goal or a label has no more use for notes, the most useful follow."""
    task_ids = [alone] if alone else None
    if order.kind in ("import", "least-sure", "patient"):
        return next_notes(store, order.kind, limit, task_ids)
    if order.task_id and (
        likeliest := ordering.likeliest(store.of_task(order.task_id), order.label, limit)
    ):
        return likeliest
    if order.kind == "goal" and not alone and (wanted := next_to_review(store, limit)):
        return wanted
    stores = [store.of_task(alone)] if alone else store.of_active_tasks()
    if len(stores) == 1:
        return ordering.most_useful(stores[0], limit)
    return next_notes(store, "least-sure", limit)


def _key(store: Store) -> str:
    """A goal brings its own order, whatever was chosen before it."""
    return "order with a goal" if has_goal(store) else "order"
