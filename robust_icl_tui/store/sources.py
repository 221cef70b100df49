"""Sources: their bandit counts, their trust over time, and what the last fit found."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, name: str) -> int:
        return self._db.run("INSERT INTO sources (name) VALUES (?)", name)

    def all(self) -> list[SourceRow]:
        rows = self._db.rows(
            "SELECT s.id, name, excluded, s.pulls, rewarded, reward, trust, low, high "
            "FROM sources s LEFT JOIN trust t "
            "ON t.source_id = s.id AND t.reviews = (SELECT max(reviews) FROM trust) ORDER BY s.id"
        )
        return [
            SourceRow(id, name, bool(excluded), pulls, rewarded, reward / REWARD_UNIT, *trust)
            for id, name, excluded, pulls, rewarded, reward, *trust in rows
        ]

    def set_excluded(self, source_id: int, excluded: bool) -> None:
        self._db.run("UPDATE sources SET excluded = ? WHERE id = ?", excluded, source_id)

    def record_trust(self, reviews: int, points: Iterable[TrustPoint]) -> None:
        """Points from more reviews than there now are were undone, and go."""
        self._db.run("DELETE FROM trust WHERE reviews >= ?", reviews)
        self._db.many("INSERT INTO trust VALUES (?, ?, ?, ?, ?, ?)", points)

    def trust_history(self, source_id: int) -> list[TrustPoint]:
        rows = self._db.rows("SELECT * FROM trust WHERE source_id = ? ORDER BY reviews", source_id)
        return [TrustPoint(*row) for row in rows]

    def record_findings(
        self, source_id: int, confusions: Sequence[Confusion], doubts: NDArray[Any]
    ) -> None:
        self._db.run(
            "REPLACE INTO findings VALUES (?, ?, ?)",
            source_id,
            json.dumps(confusions),
            doubts.astype(DOUBTS).tobytes(),
        )

    def confusions(self) -> dict[int, list[Confusion]]:
        rows = self._db.rows("SELECT source_id, confusions FROM findings")
        return {id: [Confusion(*one) for one in json.loads(found)] for id, found in rows}

    def doubts(self, source_id: int) -> NDArray[Any]:
        stored = self._db.value("SELECT doubts FROM findings WHERE source_id = ?", source_id)
        return np.frombuffer(stored or b"", DOUBTS)
