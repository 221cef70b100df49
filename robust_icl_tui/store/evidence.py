"""Where each note's evidence stands, by the voters and by a reviewer's pointer."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robust_icl_tui.store.connection import Connection, ids

Span = tuple[int, int]


class Found(NamedTuple):
    note_id: int
    label: int
    spans: NDArray[np.int32]
    """(sentences, 2)"""
    quote: Span | None = None
    reason: str = ""


class Ranked(NamedTuple):
    label: int
    """The label that the sentences speak for."""
    spans: list[Span]
    quote: Span | None = None
    """The few words that decided."""
    reason: str = ""
    """Why those do not count as the thing asked about, such as "denied"."""


class Deciding:
    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id

    def put(self, rows: Iterable[tuple[Any, ...]]) -> None:
        """Each has the fields of `Found`. A note that has gone is passed over."""
        self._db.many_at_once(
            f"INSERT INTO evidence SELECT id, {self._task_id:d}, column2, column3, column4, "
            "column5 FROM ({rows}) CROSS JOIN notes WHERE id = column1 ON CONFLICT DO UPDATE "
            "SET label = excluded.label, spans = excluded.spans, quote = excluded.quote, "
            "reason = excluded.reason WHERE (label, spans, quote, reason) "
            "!= (excluded.label, excluded.spans, excluded.quote, excluded.reason)",
            [
                (id, label, _stored(spans), _stored(quote or ()), reason)
                for id, label, spans, quote, reason in (Found(*row) for row in rows)
            ],
        )

    def ranked(self, note_ids: Iterable[int]) -> dict[int, Ranked]:
        rows = self._db.rows(
            "SELECT note_id, label, spans, quote, reason FROM evidence "
            "WHERE note_id IN (SELECT value FROM json_each(?)) AND task_id = ?",
            ids(note_ids),
            self._task_id,
        )
        return {
            id: Ranked(label, _spans(spans), next(iter(_spans(quote)), None), reason)
            for id, label, spans, quote, reason in rows
        }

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


def _stored(spans: ArrayLike) -> bytes:
    return np.asarray(spans, "<i4").tobytes()


def _spans(stored: bytes) -> list[Span]:
    return [(start, end) for start, end in np.frombuffer(stored, "<i4").reshape(-1, 2).tolist()]
