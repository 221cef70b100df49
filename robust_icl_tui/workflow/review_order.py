"""The orders in which notes come up for review. The project remembers the one that was chosen."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Literal, NamedTuple, get_args

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.store import queues
from robust_icl_tui.store.notes import Order
from robust_icl_tui.store.reviews import Skips
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewers
from robust_icl_tui.workflow.audit.queue import has_goal, next_to_review
from robust_icl_tui.workflow.codebook.tasks import among

OrderKind = Literal["import", "least-sure", "patient", "useful", "goal", "likeliest"]
_CYCLE: tuple[OrderKind, ...] = get_args(OrderKind)[:-1]
UNPICKED_EVERY = 4
"""Notes picked for some tasks' doubt are no sample for the others: a reader led to abnormal
reports teaches "Is it normal?" that none is. So every fourth note is not picked."""
_GOLDEN = (5**0.5 - 1) / 2
_SHORTLIST = 2
"""For each note wanted, how many are weighed exactly."""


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
    seeks = len(tasks) > 1 or _sought_labels(tasks[0].task)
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
    if order.task_id and (sought := likeliest(store.of_task(order.task_id), order.label, limit)):
        return sought
    if order.kind == "goal" and not alone and (wanted := next_to_review(store, limit)):
        return wanted
    stores = [store.of_task(alone)] if alone else store.of_active_tasks()
    if len(stores) == 1:
        return most_useful(stores[0], limit)
    return next_notes(store, "least-sure", limit)


def _key(store: Store) -> str:
    """A goal brings its own order, whatever was chosen before it."""
    return "order with a goal" if has_goal(store) else "order"


def next_notes(
    store: Store, order: Order, limit: int, task_ids: Collection[int] | None = None
) -> list[int]:
    """Each awaits a review for some task. `least-sure` puts first the most doubt over them all."""
    with store.read():
        stores = [store.of_task(one.id) for one in among(store, task_ids)]
        if len(stores) == 1:
            return stores[0].notes.queue(order, limit)
        heads = {one: head for one in stores if (head := one.notes.queue("import", limit))}
        plain = queues.starters_first(store.db, set().union(*heads.values()))[:limit]
        if order == "import" or not heads:
            return plain
        if order == "patient":
            return list(_awaiting(heads, queues.by_patient(store.db), limit))[:limit]
        # The first ranking counts some doubt that no review would settle, as on an accepted note.
        ranked = queues.by_doubt(store.db, [one.task_id for one in heads])
        doubts = _awaiting(heads, ranked, _SHORTLIST * limit)
        shuffled = sorted(ranked, key=lambda id: id * _GOLDEN % 1)
        unpicked = iter(_awaiting(heads, shuffled, limit))
        read = queues.count_read(store.db)
    picked = chain(sorted(doubts, key=lambda id: -doubts[id]), plain)
    found: list[int] = []
    for turn in range(read + 1, read + 1 + limit):
        offered = picked if turn % UNPICKED_EVERY else chain(unpicked, picked)
        found += islice((id for id in offered if id not in found), 1)
    return found


def _awaiting(stores: Collection[Store], ranked: Sequence[int], least: int) -> dict[int, float]:
    """The first notes that await a review, each with its doubt over the tasks that wait."""
    found: dict[int, float] = {}
    start, size = 0, least
    while len(found) < least and (block := ranked[start : start + size]):
        doubts = [one.notes.awaiting(block) for one in stores]
        for note_id in block:
            if own := [one[note_id] for one in doubts if note_id in one]:
                found[note_id] = sum(own)
        start, size = start + size, 2 * size
    return found


class Found(NamedTuple):
    found: int
    """Reviewed notes that have the label."""
    read: int
    since_last: int
    """Reviews since the last of those."""
    expected_left: float
    """By the probabilities of the unreviewed notes. It is a guess, and no bound."""


def sought_label(store: Store) -> int | None:
    """The label that the task looks for, or else the rarest so far. None with own choices."""
    task = store.task
    if not task.answer_type.classes:
        return None
    if sought := _sought_labels(task):
        return sought[0]
    return int(np.bincount(store.reviews.lessons().labels, minlength=len(task.labels)).argmin())


def likeliest(store: Store, label: int, limit: int) -> list[int]:
    if not 0 <= label < len(store.task.answer_type.classes):
        raise InputError("Likeliest first needs one of the task's labels.")
    return _ordered(store, lambda chances: -chances[:, label], limit)


def most_useful(store: Store, limit: int) -> list[int]:
    """The notes whose two likeliest labels are closest. For a rare label, those are its likeliest
    until some are found."""

    def margins(chances: Floats) -> Floats:
        return np.asarray(np.diff(np.sort(chances, axis=1)[:, -2:])[:, 0])

    return _ordered(store, margins, limit)


def found(store: Store, label: int) -> Found:
    with store.read():
        labels, (_, chances) = store.reviews.lessons().labels, _waiting(store)
    hits = np.flatnonzero(labels == label)
    since_last = len(labels) - 1 - int(hits.max(initial=-1))
    return Found(len(hits), len(labels), since_last, float(chances[:, label].sum()))


def _ordered(store: Store, key: Callable[[Floats], Floats], limit: int) -> list[int]:
    """Notes with no probabilities follow those with, and this reviewer's skips come last."""
    with store.read():
        note_ids, chances = _waiting(store)
        skipped = Skips(store.db, store.log).note_ids(store.log.who)
    skips = {id: place for place, id in enumerate(skipped, 1)}
    late = np.array([skips.get(id, 0) for id in note_ids])
    order = np.lexsort((key(chances), chances.sum(axis=1) == 0, late))
    return [note_ids[row] for row in order[:limit]]


def _waiting(store: Store) -> tuple[list[int], Floats]:
    """The notes that await review, and their probabilities. Those not known are 0."""
    note_ids, stored = store.notes.queue("import", -1), store.predictions.probabilities()
    width = max(len(store.task.answer_type.symbols), 2)
    packed = b"".join(stored.get(id, b"").ljust(4 * width, b"\0") for id in note_ids)
    return note_ids, np.frombuffer(packed, "<f4").reshape(len(note_ids), width)


def _sought_labels(task: Task) -> list[int]:
    from robust_icl_tui.prediction.positive_labels import sought_labels  # slow to import

    return sought_labels(task)
