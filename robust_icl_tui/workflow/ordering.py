"""Orders of review that follow the stored probabilities, and so change as reviews come."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robust_icl_tui.errors import InputError
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.prediction.positive_labels import sought_labels
from robust_icl_tui.store.skips import Skips
from robust_icl_tui.store.store import Store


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
    if not task.answer_set.classes:
        return None
    if sought := sought_labels(task):
        return sought[0]
    return int(np.bincount(store.reviews.lessons().labels, minlength=len(task.labels)).argmin())


def likeliest(store: Store, label: int, limit: int) -> list[int]:
    if not 0 <= label < len(store.task.answer_set.classes):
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
    width = max(len(store.task.answer_set.symbols), 2)
    packed = b"".join(stored.get(id, b"").ljust(4 * width, b"\0") for id in note_ids)
    return note_ids, np.frombuffer(packed, "<f4").reshape(len(note_ids), width)
