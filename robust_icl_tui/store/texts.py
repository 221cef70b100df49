"""Texts, stored once each, and their embeddings."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.store.connection import Connection, ids


def shuffled(column: str) -> str:
    """An SQL order that spreads evenly over the ids, and takes the seed as its parameter.

    A sample taken in this order changes little when rows are added, so its scores stay useful.
    """
    return f"(({column} + (? % 65521) * 7919) * 2654435761) % 4294967296"


class Texts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def find(self, text: Text) -> int | None:
        found: int | None = self._db.value("SELECT id FROM texts WHERE exact = ?", _exact(text))
        return found

    def add(self, text: Text) -> int:
        return self.find(text) or self._db.run(
            "INSERT INTO texts (exact, digest, size, content) VALUES (?, ?, ?, ?)",
            _exact(text),
            text.digest,
            len(text.body),
            text.to_json(),
        )

    def get(self, text_ids: Iterable[int]) -> dict[int, Text]:
        rows = self._db.rows(
            "SELECT id, content FROM texts WHERE id IN (SELECT value FROM json_each(?))",
            ids(text_ids),
        )
        return {id: Text.from_json(content) for id, content in rows}

    def stamp(self) -> tuple[int, int]:
        """It changes whenever a text is added or erased."""
        count, last = self._db.rows("SELECT count(*), ifnull(max(id), 0) FROM texts")[0]
        return count, last

    def all_ids(self) -> list[int]:
        return self._db.column("SELECT id FROM texts ORDER BY id")

    def of_notes(self, among: Iterable[int] | None = None) -> NDArray[np.int64]:
        """(2, notes) Each note's id, in order, and that of its text."""
        where = "" if among is None else "WHERE id IN (SELECT value FROM json_each(?))"
        values = () if among is None else (ids(among),)
        pairs = self._db.integers("(id << 32) + text_id", f"FROM notes {where}", *values)
        return np.array(np.divmod(np.sort(pairs), 1 << 32))

    def sample(self, count: int, seed: int, *, of_examples: bool = False) -> list[tuple[int, int]]:
        """The ids and sizes of texts from all over the notes, or all over the examples."""
        table = "examples" if of_examples else "notes"
        return self._db.rows(
            f"SELECT t.id, t.size FROM (SELECT id, text_id FROM {table} "
            f"ORDER BY {shuffled('id')} LIMIT ?) x JOIN texts t ON t.id = x.text_id "
            f"ORDER BY {shuffled('x.id')}",
            seed,
            count,
            seed,
        )

    def embeddings(
        self, embedder: str, text_ids: Iterable[int]
    ) -> dict[int, tuple[NDArray[np.float16], int]]:
        """The stored vectors, each with the number of parts in which its text was read."""
        rows = self._db.rows(
            "SELECT text_id, vector, parts FROM embeddings "
            "WHERE text_id IN (SELECT value FROM json_each(?)) AND embedder = ?",
            ids(text_ids),
            embedder,
        )
        return {id: (np.frombuffer(vector, "<f2"), parts) for id, vector, parts in rows}

    def embedded(self, embedder: str) -> list[int]:
        return self._db.column("SELECT text_id FROM embeddings WHERE embedder = ?", embedder)

    def add_embeddings(
        self,
        embedder: str,
        text_ids: Sequence[int],
        vectors: NDArray[np.float32],
        parts: Sequence[int],
    ) -> None:
        self._db.many(
            "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?)",
            (
                (id, embedder, count, vector.astype("<f2").tobytes())
                for id, vector, count in zip(text_ids, vectors, parts, strict=True)
            ),
        )


def _exact(text: Text) -> bytes:
    return hashlib.sha256(text.to_json().encode()).digest()[:16]
