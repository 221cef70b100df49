"""Reviews with the rewards that they give, skips, and the steps that one undo takes back."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.store import checks
from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.log import Log
from robust_icl_tui.store.sources import REWARD_UNIT
from robust_icl_tui.store.wordings import Wordings

Kind = Literal["visible", "imported", "audit"]
_LAST_EVENT = "SELECT ifnull(max(id), 0) FROM events"


@dataclass(frozen=True)
class Review:
    note_id: int
    kind: Kind
    label: int | None
    suggested: int | None = None
    belief: Sequence[float] | None = None
    fair: bool = True
    value: str | None = field(default=None, repr=False)
    suggested_value: str | None = field(default=None, repr=False)

    @property
    def answer(self) -> Answer | None:
        return Answer.of(self.label, self.value)

    @property
    def suggestion(self) -> Answer | None:
        """What the reviewer saw."""
        return Answer.of(self.suggested, self.suggested_value)

    def reward(self, vote: int) -> int | None:
        """In millionths. An audit's answers never feed the predictor that they judge."""
        if self.kind == "audit":
            return None
        if self.label is not None:
            return REWARD_UNIT * (vote == self.label)
        if self.belief is None or vote >= len(self.belief):
            return None
        return round(REWARD_UNIT * self.belief[vote])


class Stored(NamedTuple):
    """A review's place in the project."""

    id: int
    note_id: int
    kind: Kind
    in_force: bool


@dataclass(frozen=True)
class Lessons:
    """The reviews that gave a label and may be learned from, oldest first, as columns."""

    note_ids: NDArray[np.int64]
    text_ids: NDArray[np.int64]
    copies: NDArray[np.int64]
    labels: NDArray[np.int64]
    fair: NDArray[np.bool_]
    values: Sequence[str | None] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.labels)


class Reviews:
    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._log = db, log
        self._own = f"task_id = {log.task_id:d}"
        self._in_force = f"items i JOIN reviews r ON r.id = i.review_id AND i.{self._own}"

    def add(self, review: Review) -> None:
        logged = {key: one for key, one in asdict(review).items() if not key.endswith("value")}
        self._db.run(
            "INSERT INTO reviews (id, note_id, task_id, reviewer, kind, label, suggested, belief, "
            "fair, value, suggested_value) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            self._log.append("review", **logged),
            review.note_id,
            self._log.task_id,
            self._log.who,
            review.kind,
            review.label,
            review.suggested,
            None if review.belief is None else json.dumps(review.belief),
            review.fair,
            review.value,
            review.suggested_value,
        )
        self._enforce_latest(review.note_id)

    def undo(self, review_id: int, note_id: int) -> None:
        """Take back a review. The one before it on that note, if any, is in force again."""
        self._log.append("undo", review_id=review_id, note_id=note_id)
        self._db.run("UPDATE reviews SET undone = 1 WHERE id = ?", review_id)
        self._enforce_latest(note_id)

    def last_own(self) -> Stored | None:
        """This reviewer's last review at the keyboard, or audit answer, that is not taken back."""
        rows = self._db.rows(
            "SELECT r.id, note_id, r.kind, r.id = review_id FROM reviews r "
            "CROSS JOIN items USING (note_id, task_id) "
            f"WHERE {self._own} AND reviewer = ? AND NOT undone AND r.kind != 'imported' "
            "ORDER BY r.id DESC LIMIT 1",
            self._log.who,
        )
        return Stored(*rows[0]) if rows else None

    def last_own_skip(self) -> tuple[int, int] | None:
        """The event and the id of the unreviewed note that this reviewer skipped last."""
        rows = self._db.rows(
            "SELECT event_id, note_id FROM skips CROSS JOIN items USING (note_id, task_id) "
            f"WHERE {self._own} AND review_id ISNULL AND reviewer = ? "
            "ORDER BY event_id DESC LIMIT 1",
            self._log.who,
        )
        return rows[0] if rows else None

    def of_note(self, note_id: int) -> Review | None:
        rows = self._db.rows(
            "SELECT kind, label, suggested, belief, fair, value, suggested_value "
            f"FROM {self._in_force} WHERE i.note_id = ?",
            note_id,
        )
        for kind, label, suggested, belief, fair, *values in rows:
            belief = json.loads(belief or "null")
            return Review(note_id, kind, label, suggested, belief, bool(fair), *values)
        return None

    def id_in_force(self, note_id: int) -> int | None:
        review_id: int | None = self._db.value(
            f"SELECT review_id FROM items WHERE note_id = ? AND {self._own}", note_id
        )
        return review_id

    def fair_labels(self, first_note: int, last_note: int) -> dict[int, int | None]:
        """For each note of a stretch, in order, its label if a fair review gave it one."""
        return dict(
            self._db.rows(
                "SELECT i.note_id, label FROM items i LEFT JOIN reviews r ON r.id = review_id "
                f"AND fair WHERE i.{self._own} AND i.note_id BETWEEN ? AND ? ORDER BY i.note_id",
                first_note,
                last_note,
            )
        )

    def settle(self, note_id: int) -> None:
        """Make the rewards of a note's pulls agree with its review."""
        review = self.of_note(note_id)
        votes = self._db.column(
            f"SELECT DISTINCT label FROM pulls WHERE note_id = ? AND {self._own}", note_id
        )
        self._db.many(
            f"UPDATE pulls SET reward = ? WHERE note_id = ? AND {self._own} AND label = ?",
            [(review.reward(vote) if review else None, note_id, vote) for vote in votes],
        )
        if votes and review and review.value is not None and review.kind != "audit":
            self._settle_values(review)

    def _settle_values(self, review: Review) -> None:
        """A vote for another value earns nothing, though its label is right."""
        wordings = Wordings(self._db, self._log.task_id)
        matches = wordings.get(wordings.latest_id()).answer_type.matches
        own = f"note_id = {review.note_id:d} AND {self._own}"
        votes = self._db.rows(f"SELECT position, label, value FROM votes WHERE {own}")
        self._db.many(
            f"UPDATE pulls SET reward = 0 WHERE {own} AND position = ?",
            [(at,) for at, *vote in votes if not matches(Answer(*vote), review.answer)],
        )

    def lessons(self) -> Lessons:
        """An audit's answers are left out until it is certified, or new notes can gain by them."""
        rows = self._db.rows(
            "SELECT n.id, text_id, (SELECT min(id) FROM texts WHERE digest = t.digest), label, "
            f"fair, value FROM {self._in_force} JOIN notes n ON n.id = i.note_id "
            "JOIN texts t ON t.id = text_id WHERE review_id NOTNULL AND label NOTNULL "
            "AND n.id NOT IN (SELECT note_id FROM frozen JOIN audits a ON a.id = audit_id "
            f"WHERE a.{self._own} AND sampled AND certificate ISNULL AND NOT EXISTS ("
            f"SELECT 1 FROM items WHERE {self._own} AND review_id ISNULL AND note_id > "
            f"(SELECT max(note_id) FROM frozen WHERE {self._own}))) ORDER BY review_id"
        )
        numbers = np.array([row[:5] for row in rows], np.int64).reshape(-1, 5)
        note, text, copy, label, fair = numbers.T
        return Lessons(note, text, copy, label, fair.astype(bool), [row[5] for row in rows])

    def judged(self) -> list[tuple[Answer, Answer | None]]:
        """The suggestion and the reviewer's answer, for each review made with one in view."""
        rows = self._db.rows(
            f"SELECT suggested, suggested_value, label, value FROM {self._in_force} "
            "WHERE review_id NOTNULL AND suggested NOTNULL ORDER BY review_id"
        )
        return [(Answer(*row[:2]), Answer.of(*row[2:])) for row in rows]

    def _enforce_latest(self, note_id: int) -> None:
        self._db.run(
            "UPDATE items SET review_id = (SELECT max(id) FROM reviews "
            f"WHERE note_id = ?1 AND {self._own} AND NOT undone) "
            f"WHERE note_id = ?1 AND {self._own}",
            note_id,
        )
        self.settle(note_id)
        checks.enforce(self._db, self._log.task_id, [note_id])


class Skips:
    """The notes that each reviewer has sent to the back of their own queue."""

    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._log = db, log

    def add(self, note_id: int) -> None:
        event_id = self._log.append("skip", note_id=note_id)
        self._db.run("REPLACE INTO skips VALUES (?, ?, ?, ?)", note_id, *self._own, event_id)

    def remove(self, note_id: int) -> None:
        self._db.run(
            "DELETE FROM skips WHERE note_id = ? AND task_id = ? AND reviewer = ?",
            note_id,
            *self._own,
        )

    def note_ids(self, reviewer: str) -> list[int]:
        """Those still unreviewed for a task that they were skipped in, the latest skip last."""
        return self._db.column(
            "SELECT note_id FROM skips CROSS JOIN items USING (note_id, task_id) "
            "WHERE reviewer = ? AND review_id ISNULL GROUP BY note_id ORDER BY max(event_id)",
            reviewer,
        )

    @property
    def _own(self) -> tuple[int, str]:
        return self._log.task_id, self._log.who


@contextmanager
def one_step(db: Connection) -> Iterator[None]:
    """A transaction whose events belong together."""
    with db.write():
        first = db.value(_LAST_EVENT) + 1
        yield
        if (last := db.value(_LAST_EVENT)) > first:
            db.run("INSERT INTO steps VALUES (?, ?)", first, last)


def start_of_step(db: Connection, event_id: int) -> int:
    """The first event of the step that this event is part of."""
    before = "SELECT * FROM steps WHERE first_event <= ? ORDER BY first_event DESC LIMIT 1"
    rows = db.rows(before, event_id)
    return next((first for first, last in rows if last >= event_id), event_id)
