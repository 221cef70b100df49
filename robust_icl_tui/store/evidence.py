"""Where each note's deciding sentences stand, by the voters and by a reviewer's pointer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.store.connection import Connection, ids

Span = tuple[int, int]


class Ranked(NamedTuple):
    label: int
    """The label that the sentences speak for."""
    spans: list[Span]


class Deciding:
    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id

    def put(self, rows: Iterable[tuple[int, int, NDArray[np.int32]]]) -> None:
        """Each is a note, a label and (sentences, 2) spans. A note that has gone is passed over."""
        self._db.many_at_once(
            f"INSERT INTO evidence SELECT id, {self._task_id:d}, column2, column3 "
            "FROM ({rows}) CROSS JOIN notes WHERE id = column1 ON CONFLICT DO UPDATE "
            "SET label = excluded.label, spans = excluded.spans "
            "WHERE label != excluded.label OR spans != excluded.spans",
            [(id, label, own.astype("<i4").tobytes()) for id, label, own in rows],
        )

    def ranked(self, note_ids: Iterable[int]) -> dict[int, Ranked]:
        rows = self._db.rows(
            "SELECT note_id, label, spans FROM evidence "
            "WHERE note_id IN (SELECT value FROM json_each(?)) AND task_id = ?",
            ids(note_ids),
            self._task_id,
        )
        return {id: Ranked(label, _spans(stored)) for id, label, stored in rows}

    def point(self, note_id: int, span: Span | None) -> None:
        key = (note_id, self._task_id)
        if span:
            self._db.run("REPLACE INTO pointers VALUES (?, ?, ?, ?)", *key, *span)
        else:
            self._db.run("DELETE FROM pointers WHERE note_id = ? AND task_id = ?", *key)

    def pointers(self, note_ids: Iterable[int]) -> dict[int, Span]:
        rows = self._db.rows(
            "SELECT note_id, start, stop FROM pointers "
            "WHERE note_id IN (SELECT value FROM json_each(?)) AND task_id = ?",
            ids(note_ids),
            self._task_id,
        )
        return {id: (start, stop) for id, start, stop in rows}


def _spans(stored: bytes) -> list[Span]:
    return [(start, end) for start, end in np.frombuffer(stored, "<i4").reshape(-1, 2).tolist()]
