"""Prompts, the seats of the standing ones, and the scores and states that they gave."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.store.connection import Connection, ids

Spans = tuple[tuple[int, int], ...]
NO_PASSAGE = ((0, 0),)
"""The spans of a note that had nothing for the model to read. It has no say on such a note."""
StoredScores = tuple[NDArray[np.float32], Spans]
Role = Literal["plain", "passages", "lasting"]
"""A plain prompt reads every text whole, and the others the best passages of a long one. The
lasting prompt outlasts redraws, and its states are kept."""
LASTING = "lasting"
"""The pool that holds the lasting prompt's one seat."""


class Shot(NamedTuple):
    """An example in a prompt. It is a source's example or a reviewed note."""

    text_id: int
    label: int
    example_id: int | None = None
    note_id: int | None = None
    passages: Spans | None = None
    """What is shown of its text, if not all."""
    answer: str | None = None
    """For a number or a date: the words that the prompt gives as its answer."""


@dataclass(frozen=True, repr=False)
class StoredPrompt:
    id: int
    wording_id: int
    source_id: int | None
    shots: tuple[Shot, ...]
    texts: tuple[Text, ...]
    shot_sources: tuple[int | None, ...]
    role: Role


class Prompts:
    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id
        self._own = f"(SELECT id FROM wordings WHERE task_id = {task_id:d})"

    def add(
        self, wording_id: int, source_id: int | None, shots: Sequence[Shot], role: Role = "plain"
    ) -> int:
        """The same recipe is always the same prompt, and keeps its scores."""
        shown = [[shot[:4] for shot in shots]] if role == "plain" else [shots, role]
        recipe = hashlib.sha256(json.dumps([wording_id, source_id, *shown]).encode()).digest()[:16]
        with self._db.write():
            if known := self._db.value("SELECT id FROM prompts WHERE recipe = ?", recipe):
                return int(known)
            id = self._db.run(
                "INSERT INTO prompts VALUES (NULL, ?, ?, ?, ?)", recipe, wording_id, source_id, role
            )
            self._db.many(
                "INSERT INTO shots VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (id, position, *shot[:4], _json(shot.passages), shot.answer)
                    for position, shot in enumerate(shots)
                ),
            )
            return id

    def get(self, prompt_id: int) -> StoredPrompt:
        with self._db.read():
            heads = self._db.rows(
                "SELECT wording_id, source_id, role FROM prompts WHERE id = ?", prompt_id
            )
            rows = self._db.rows(
                "SELECT s.text_id, s.label, example_id, note_id, passages, content, source_id, "
                "answer "
                "FROM shots s JOIN texts t ON t.id = s.text_id "
                "LEFT JOIN examples e ON e.id = example_id "
                "WHERE prompt_id = ? ORDER BY position",
                prompt_id,
            )
        wording_id, source_id, role = heads[0]
        shots = tuple(Shot._make((*row[:4], row[4] and _spans(row[4]), row[7])) for row in rows)
        texts = tuple(Text.from_json(row[5]) for row in rows)
        return StoredPrompt(
            prompt_id, wording_id, source_id, shots, texts, tuple(r[6] for r in rows), role
        )

    def showing(self, note_id: int) -> list[int]:
        return self._among("SELECT prompt_id FROM shots WHERE note_id = ?", note_id)

    def contradicting(self, example_id: int, label: int | None) -> list[int]:
        """The prompts that show an example under any label but this one."""
        return self._among(
            "SELECT prompt_id FROM shots WHERE example_id = ? AND label IS NOT ?", example_id, label
        )

    def of_source(self, source_id: int) -> list[int]:
        """The prompts that were drawn for a source, or show one of its examples."""
        return self._among(
            "SELECT id FROM prompts WHERE source_id = ?1 UNION SELECT prompt_id FROM shots "
            "JOIN examples e ON e.id = example_id WHERE source_id = ?1",
            source_id,
        )

    def _among(self, query: str, *parameters: int | None) -> list[int]:
        """This task's prompts, of those that a query finds."""
        own = f"SELECT id FROM prompts WHERE id IN ({query}) AND wording_id IN {self._own}"
        return self._db.column(own, *parameters)

    def in_use(self) -> dict[int, list[int | None]]:
        """The example behind each shot of each prompt that has a seat or a vote that counts."""
        rows = self._db.rows(
            "SELECT id, (SELECT json_group_array(example_id) FROM shots WHERE prompt_id = p.id) "
            f"FROM prompts p WHERE wording_id IN {self._own} "
            "AND (id IN (SELECT prompt_id FROM seats) OR EXISTS ("
            "SELECT 1 FROM votes JOIN predictions USING (note_id, task_id) "
            "WHERE prompt_id = p.id AND NOT stale))"
        )
        return {id: json.loads(examples) for id, examples in rows}

    def seats(self, pool: str) -> dict[int, int]:
        """The prompt in each filled slot."""
        return dict(
            self._db.rows(
                "SELECT slot, prompt_id FROM seats WHERE task_id = ? AND pool = ? ORDER BY slot",
                self._task_id,
                pool,
            )
        )

    def outdated(self, prompt_ids: Iterable[int]) -> list[int]:
        """Those drawn just before their task, or one of their examples or reviews, changed."""
        return self._db.column(
            "SELECT j.value FROM json_each(?1) j LEFT JOIN prompts p ON p.id = j.value "
            "WHERE p.wording_id IS NOT (SELECT max(id) FROM wordings WHERE task_id = ?2) "
            "OR EXISTS (SELECT 1 FROM shots s "
            "CROSS JOIN note_states n ON n.id = s.note_id AND n.task_id = ?2 "
            "WHERE prompt_id = p.id AND s.label IS NOT review_label) OR EXISTS (SELECT 1 "
            "FROM shots s CROSS JOIN examples e ON e.id = s.example_id "
            "JOIN example_labels l ON l.example_id = e.id AND l.task_id = ?2 "
            "JOIN arms a ON a.source_id = e.source_id AND a.task_id = ?2 WHERE prompt_id = p.id "
            "AND (dropped OR excluded OR s.label != ifnull(verified, s.label)))",
            ids(prompt_ids),
            self._task_id,
        )

    def seat(self, pool: str, slot: int, prompt_id: int) -> None:
        self._db.run("REPLACE INTO seats VALUES (?, ?, ?, ?)", self._task_id, pool, slot, prompt_id)

    def unseat(self, prompt_ids: Iterable[int]) -> None:
        self._db.run(
            "DELETE FROM seats WHERE prompt_id IN (SELECT value FROM json_each(?))", ids(prompt_ids)
        )

    def unseat_all(self) -> None:
        self._db.run("DELETE FROM seats WHERE task_id = ?", self._task_id)

    def redraw(self) -> None:
        """Empty every seat but the lasting prompt's."""
        self._db.run("DELETE FROM seats WHERE task_id = ? AND pool != ?", self._task_id, LASTING)

    def seat_lasting(self, prompt_id: int) -> None:
        """The states of those before it are of no more use. Its own scores all have theirs."""
        with self._db.write():
            self.seat(LASTING, 0, prompt_id)
            self._db.run(
                "DELETE FROM model_states WHERE prompt_id IN (SELECT id FROM prompts "
                f"WHERE wording_id IN {self._own} AND role = 'lasting' AND id != ?)",
                prompt_id,
            )
            self._db.run(
                "DELETE FROM scores WHERE prompt_id = ?1 AND (text_id, model) NOT IN "
                "(SELECT text_id, model FROM model_states WHERE prompt_id = ?1)",
                prompt_id,
            )

    def ballots(self, note_ids: Iterable[int]) -> dict[int, list[int]]:
        """The prompts that voted on each note, in order, if under the wording in force."""
        found: dict[int, list[int]] = {}
        for note_id, prompt_id in self._db.rows(
            "SELECT note_id, prompt_id FROM votes JOIN prompts p ON p.id = prompt_id "
            "WHERE note_id IN (SELECT value FROM json_each(?1)) AND task_id = ?2 "
            "AND wording_id = (SELECT max(id) FROM wordings WHERE task_id = ?2) "
            "ORDER BY note_id, position",
            ids(note_ids),
            self._task_id,
        ):
            found.setdefault(note_id, []).append(prompt_id)
        return found

    def notes_read(self, model: str, prompt_id: int, most: int) -> list[int]:
        """The texts of some notes that a prompt has scored, the reviewed ones first."""
        return self._db.column(
            "SELECT s.text_id FROM scores s CROSS JOIN notes n ON n.text_id = s.text_id "
            "CROSS JOIN items i ON i.note_id = n.id AND i.task_id = ? "
            "WHERE prompt_id = ? AND model = ? GROUP BY s.text_id "
            "ORDER BY max(i.review_id) DESC, s.text_id * 2654435761 % 4294967296 LIMIT ?",
            self._task_id,
            prompt_id,
            model,
            most,
        )

    def count_read(self, model: str, prompt_id: int) -> int:
        query = "SELECT count(*) FROM scores WHERE prompt_id = ? AND model = ?"
        return int(self._db.value(query, prompt_id, model))

    def scores(
        self, model: str, prompt_id: int, text_ids: Iterable[int]
    ) -> dict[int, StoredScores]:
        rows = self._db.rows(
            "SELECT text_id, spans, log_probs FROM scores "
            "WHERE prompt_id = ? AND text_id IN (SELECT value FROM json_each(?)) AND model = ?",
            prompt_id,
            ids(text_ids),
            model,
        )
        return {text_id: unpack_scores(spans, log_probs) for text_id, spans, log_probs in rows}

    def add_scores(self, model: str, scores: Iterable[tuple[int, int, StoredScores]]) -> None:
        self._db.many(
            "INSERT OR IGNORE INTO scores VALUES (?, ?, ?, ?, ?)",
            ((prompt, text, model, *pack_scores(one)) for prompt, text, one in scores),
        )

    def states(
        self, model: str, prompt_id: int, text_ids: Iterable[int]
    ) -> dict[int, NDArray[np.float16]]:
        rows = self._db.rows(
            "SELECT text_id, state FROM model_states "
            "WHERE prompt_id = ? AND text_id IN (SELECT value FROM json_each(?)) AND model = ?",
            prompt_id,
            ids(text_ids),
            model,
        )
        return {text_id: np.frombuffer(state, "<f2") for text_id, state in rows}

    def add_states(
        self, model: str, states: Iterable[tuple[int, int, NDArray[np.float16]]]
    ) -> None:
        self._db.many(
            "INSERT OR IGNORE INTO model_states VALUES (?, ?, ?, ?)",
            ((prompt, text, model, one.astype("<f2").tobytes()) for prompt, text, one in states),
        )


def pack_scores(scores: StoredScores) -> tuple[str, bytes]:
    log_probs, spans = scores
    return json.dumps(spans), log_probs.astype("<f4").tobytes()


def unpack_scores(spans: str, log_probs: bytes) -> StoredScores:
    parts = _spans(spans)
    return np.frombuffer(log_probs, "<f4").reshape(len(parts), -1), parts


def _json(spans: Spans | None) -> str | None:
    return None if spans is None else json.dumps(spans)


def _spans(stored: str) -> Spans:
    return tuple((start, end) for start, end in json.loads(stored))
