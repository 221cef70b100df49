"""Sources: their bandit counts, their trust over time, and what the last fit found."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.store.connection import Connection

REWARD_UNIT = 1_000_000
DOUBTS = np.dtype([("example", "<i8"), ("doubt", "<f4"), ("likely", "<i4")])


@dataclass(frozen=True)
class SourceRow:
    id: int
    name: str
    excluded: bool
    pulls: int
    rewarded: int
    reward: float
    trust: float | None
    low: float | None
    high: float | None


class TrustPoint(NamedTuple):
    reviews: int
    source_id: int
    trust: float | None
    low: float | None
    high: float | None
    pulls: int


class Confusion(NamedTuple):
    true: int
    given: int
    share: float
    """Of the source's examples with that true label."""
    systematic: bool


class Sources:
    """The sources that have given examples for one task."""

    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id

    def names(self) -> dict[int, str]:
        """Of every source, whichever tasks it serves."""
        return dict(self._db.rows("SELECT id, name FROM sources ORDER BY id"))

    def add(self, name: str) -> int:
        """Another task may know the source already."""
        known = next((id for id, own in self.names().items() if fold(own) == fold(name)), None)
        source_id = known or self._db.run("INSERT INTO sources (name) VALUES (?)", name)
        self._db.run(
            "INSERT OR IGNORE INTO arms (source_id, task_id) VALUES (?, ?)",
            source_id,
            self._task_id,
        )
        return source_id

    def all(self) -> list[SourceRow]:
        rows = self._db.rows(
            "SELECT s.id, name, excluded, a.pulls, rewarded, reward, trust, low, high "
            "FROM sources s JOIN arms a ON a.source_id = s.id AND a.task_id = ?1 "
            "LEFT JOIN trust t ON t.task_id = ?1 AND t.source_id = s.id "
            "AND t.reviews = (SELECT max(reviews) FROM trust WHERE task_id = ?1) ORDER BY s.id",
            self._task_id,
        )
        return [
            SourceRow(id, name, bool(excluded), pulls, rewarded, reward / REWARD_UNIT, *trust)
            for id, name, excluded, pulls, rewarded, reward, *trust in rows
        ]

    def set_excluded(self, source_id: int, excluded: bool) -> None:
        self._db.run(
            "UPDATE arms SET excluded = ? WHERE source_id = ? AND task_id = ?",
            excluded,
            source_id,
            self._task_id,
        )

    def record_trust(self, reviews: int, points: Iterable[TrustPoint]) -> None:
        """Points from more reviews than there now are were undone, and go."""
        self._db.run("DELETE FROM trust WHERE task_id = ? AND reviews >= ?", self._task_id, reviews)
        self._db.many(
            "INSERT INTO trust VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((self._task_id, *point) for point in points),
        )

    def trust_history(self, source_id: int) -> list[TrustPoint]:
        rows = self._db.rows(
            "SELECT * FROM trust WHERE task_id = ? AND source_id = ? ORDER BY reviews",
            self._task_id,
            source_id,
        )
        return [TrustPoint(*row[1:]) for row in rows]

    def record_findings(
        self, source_id: int, confusions: Sequence[Confusion], doubts: NDArray[Any]
    ) -> None:
        self._db.run(
            "REPLACE INTO findings VALUES (?, ?, ?, ?)",
            self._task_id,
            source_id,
            json.dumps(confusions),
            doubts.astype(DOUBTS).tobytes(),
        )

    def confusions(self) -> dict[int, list[Confusion]]:
        rows = self._db.rows(
            "SELECT source_id, confusions FROM findings WHERE task_id = ?", self._task_id
        )
        return {id: [Confusion(*one) for one in json.loads(found)] for id, found in rows}

    def doubts(self, source_id: int) -> NDArray[Any]:
        stored = self._db.value(
            "SELECT doubts FROM findings WHERE task_id = ? AND source_id = ?",
            self._task_id,
            source_id,
        )
        return np.frombuffer(stored or b"", DOUBTS)
