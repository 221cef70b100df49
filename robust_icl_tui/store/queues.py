"""Ordering notes over several tasks, without building every task's queue."""

from collections.abc import Iterable

import numpy as np

from robust_icl_tui.store.connection import Connection, ids

_BITS = 24


def by_doubt(db: Connection, task_ids: Iterable[int]) -> list[int]:
    """The predicted notes, by 1 - confidence summed over the tasks that have no review of them.

    SQLite would sort every prediction to group them. So a task's come as one list of numbers,
    each with the note's id in its high bits and the doubt in its low ones.
    """
    with db.read():
        size = 1 + (db.value("SELECT max(id) FROM notes") or 0)
        doubts, is_predicted = np.zeros(size, np.int64), np.zeros(size, bool)
        for task_id in task_ids:
            packed = db.integers(
                "(note_id << ?2) + "
                "CAST(ifnull(max(1 - confidence, 0), 0) * ((1 << ?2) - 1) AS INTEGER)",
                "FROM predictions WHERE task_id = ?1 AND NOT stale AND note_id NOT IN "
                "(SELECT note_id FROM items WHERE task_id = ?1 AND review_id > 0)",
                task_id,
                _BITS,
            )
            note_ids, own = np.divmod(packed, 1 << _BITS)
            doubts[note_ids] += own
            is_predicted[note_ids] = True
    order = np.argsort(-doubts, kind="stable")
    return list(order[is_predicted[order]].tolist())


def count_read(db: Connection) -> int:
    """The notes that have had a review for any task."""
    return int(db.value("SELECT count(DISTINCT note_id) FROM reviews WHERE NOT undone"))


def by_patient(db: Connection) -> list[int]:
    return db.column("SELECT id FROM notes ORDER BY min(id) OVER (PARTITION BY patient), id")


def starters_first(db: Connection, note_ids: Iterable[int]) -> list[int]:
    return db.column(
        "SELECT note_id FROM items WHERE note_id IN (SELECT value FROM json_each(?)) "
        "GROUP BY note_id ORDER BY max(starter) DESC, note_id",
        ids(note_ids),
    )
