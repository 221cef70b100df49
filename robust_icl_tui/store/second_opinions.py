"""Second opinions and settlements, for all tasks."""

from collections.abc import Iterable
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.log import Log

_ACTIVE = "task_id IN (SELECT id FROM tasks WHERE NOT retired)"
_UNSETTLED = "NOT undone AND id NOT IN (SELECT review_id FROM settlements)"
_HAS_REVIEWED = "EXISTS (SELECT 1 FROM reviews WHERE note_id = {0}.note_id AND reviewer = {1})"


class FirstAnswer(NamedTuple):
    note_id: int
    task_id: int
    review_id: int
    label: int
    patient: str


class Opinion(NamedTuple):
    """A note that was drawn for `reviewer`, for one task."""

    note_id: int
    task_id: int
    reviewer: str
    first_reviewer: str
    by_patient: bool
    patient: str
    chance: float
    answer_id: int | None
    """The event of the answer, or None while it is awaited."""
    first: Answer
    answer: Answer | None
    """None is "cannot tell" too."""


class Settlement(NamedTuple):
    review_id: int
    reviewer: str
    reason: str
    answer: Answer


def reviewers(db: Connection) -> list[str]:
    """Everyone who has a review or a sample."""
    return db.column(
        "SELECT reviewer FROM reviews WHERE NOT undone UNION SELECT reviewer FROM second_opinions"
    )


def first_answers(db: Connection, reviewer: str) -> list[FirstAnswer]:
    """The labels that others gave, before any settling, to notes that `reviewer` never reviewed."""
    rows = db.rows(
        "SELECT note_id, task_id, r.id, label, patient FROM reviews r "
        "JOIN notes n ON n.id = note_id WHERE r.id IN (SELECT max(id) FROM reviews "
        f"WHERE {_UNSETTLED} GROUP BY note_id, task_id) AND label NOTNULL AND {_ACTIVE} "
        f"AND NOT {_HAS_REVIEWED.format('r', '?')} ORDER BY note_id, task_id",
        reviewer,
    )
    return [FirstAnswer(*row) for row in rows]


def ask(
    db: Connection, reviewer: str, drawn: Iterable[tuple[FirstAnswer, float]], by_patient: bool
) -> None:
    """A note that was drawn before keeps its answer, and the greater of its chances."""
    db.many(
        "INSERT INTO second_opinions (note_id, task_id, reviewer, first_id, by_patient, chance) "
        "VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET chance = max(chance, excluded.chance)",
        (
            (first.note_id, first.task_id, reviewer, first.review_id, by_patient, chance)
            for first, chance in drawn
        ),
    )


def opinions(db: Connection, reviewer: str | None = None, note_id: int = 0) -> list[Opinion]:
    """A note is no longer awaited from someone who has reviewed it, and so seen its answer."""
    rows = db.rows(
        "SELECT o.note_id, o.task_id, o.reviewer, r.reviewer, by_patient, patient, chance, "
        "answer_id, r.label, r.value, o.label, o.value "
        "FROM second_opinions o JOIN reviews r ON r.id = first_id "
        f"JOIN notes n ON n.id = o.note_id WHERE ifnull(o.reviewer = ?, true) AND o.{_ACTIVE} "
        f"{f'AND o.note_id = {note_id:d} ' if note_id else ''}"
        f"AND (answer_id NOTNULL OR NOT {_HAS_REVIEWED.format('o', 'o.reviewer')}) "
        "ORDER BY o.note_id, o.task_id, o.reviewer",
        reviewer,
    )
    return [Opinion._make((*row[:8], Answer(*row[8:10]), Answer.of(*row[10:]))) for row in rows]


def answer(db: Connection, log: Log, note_id: int, given: Answer | None) -> None:
    """For the log's task and reviewer. A first answer may be corrected until it has an opinion."""
    label, value = (given.label, given.value) if given else (None, None)
    first = "SELECT first_id FROM second_opinions WHERE note_id = ?1 AND task_id = ?2"
    db.run(
        f"UPDATE second_opinions SET first_id = coalesce(({first} AND answer_id NOTNULL), "
        f"(SELECT max(id) FROM reviews WHERE note_id = ?1 AND task_id = ?2 AND {_UNSETTLED} "
        "AND label NOTNULL), first_id), answer_id = ?4, label = ?5, value = ?6 "
        "WHERE note_id = ?1 AND task_id = ?2 AND reviewer = ?3",
        *(note_id, log.task_id, log.who),
        *(log.append("second-opinion", note_id=note_id, label=label), label, value),
    )


def take_back(db: Connection, log: Log, opinion: Opinion) -> None:
    log.append("undo-second-opinion", note_id=opinion.note_id)
    db.run(
        "UPDATE second_opinions SET answer_id = NULL, label = NULL, value = NULL "
        "WHERE note_id = ? AND task_id = ? AND reviewer = ?",
        *opinion[:3],
    )


def imported(db: Connection, import_id: int, added: int) -> set[int]:
    """An import is one transaction that ends with its event, so its answers come just before."""
    latest = "SELECT id FROM events WHERE kind = 'second-opinion' AND id < ? ORDER BY id DESC"
    return set(db.column(f"{latest} LIMIT ?", import_id, added))


def cancel(db: Connection, reviewer: str) -> None:
    db.run("DELETE FROM second_opinions WHERE reviewer = ? AND answer_id ISNULL", reviewer)


def add_settlement(db: Connection, review_id: int, reason: str) -> None:
    db.run("INSERT INTO settlements VALUES (?, ?)", review_id, reason)


def settlements(db: Connection) -> dict[tuple[int, int], Settlement]:
    """By note and task, the latest that has not been taken back."""
    rows = db.rows(
        "SELECT note_id, task_id, r.id, reviewer, reason, label, value FROM settlements "
        "JOIN reviews r ON r.id = review_id WHERE NOT undone ORDER BY r.id"
    )
    return {(row[0], row[1]): Settlement(row[2], row[3], row[4], Answer(*row[5:])) for row in rows}


def unchecked(db: Connection, task_id: int) -> list[int]:
    """The notes whose review has had no second look, settling or second opinion.

    An audit's answers are left out too. To correct only those that the voters contradict would
    flatter the predictions that they judge.
    """
    return db.column(
        "SELECT i.note_id FROM items i JOIN reviews r ON r.id = review_id WHERE i.task_id = ?1 "
        "AND kind != 'audit' AND r.id NOT IN (SELECT review_id FROM settlements UNION "
        "SELECT json_extract(data, '$.review_id') FROM events WHERE kind = 'second-look' UNION "
        "SELECT first_id FROM second_opinions WHERE answer_id NOTNULL)",
        task_id,
    )
