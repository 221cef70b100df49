"""Notes: adding them, and finding them by status, search or place in the queue."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from robust_icl_tui.codebook.answers import NOT_STATED, STATED, Answer, Candidate
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.store.codebook import Codebook
from robust_icl_tui.store.connection import Connection, ids
from robust_icl_tui.store.search import parse, searchable

Status = Literal["pending", "predicted", "reviewed", "accepted", "failed", "not applicable"]
STATUSES: tuple[Status, ...] = get_args(Status)[:-1]
"""Those of any task. Only a task with a condition has notes that are "not applicable"."""
Order = Literal["import", "least-sure", "patient"]
ORDERS: tuple[Order, ...] = get_args(Order)

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_ORDER_BY: dict[Order, str] = {
    "import": "starter DESC, id",
    "least-sure": "status != 'predicted', confidence, id",
    "patient": "(SELECT min(id) FROM notes WHERE patient = n.patient), id",
}


@dataclass(frozen=True, repr=False)
class Note:
    """A note as users may see it. Labels are indexes into `Task.answers(text)`."""

    id: int
    key: str
    text_id: int
    text: Text
    patient: str
    date: str
    """ISO 8601, or empty."""
    extra: dict[str, str]
    status: Status
    flagged: bool
    comment: str
    starter: bool
    hidden: bool
    """In an audit's sample and unanswered, so all that the model made of it is left out."""
    review_label: int | None
    reviewer: str | None
    reviewed_at: str | None
    suggestion: int | None = None
    confidence: float | None = None
    probabilities: tuple[float, ...] = ()
    voter_labels: Mapping[str, int] = field(default_factory=dict)
    """What each voter beside the committee said, by its name."""
    provisional: bool = False
    failure: str | None = None
    spans: tuple[tuple[int, int], ...] = ()
    """The parts in which the model read it."""
    part: int = 0
    """The part that decided."""
    review_value: str | None = None
    suggested_value: str | None = None
    candidates: tuple[Candidate, ...] = ()
    """For a number or a date: the best few answers, best first."""

    @property
    def reviewed(self) -> Answer | None:
        return Answer.of(self.review_label, self.review_value)

    @property
    def suggested(self) -> Answer | None:
        return Answer.of(self.suggestion, self.suggested_value)

    @property
    def answer(self) -> Answer | None:
        """The best answer. A reviewer who said only "wrong" leaves none."""
        if self.status == "reviewed":
            return self.reviewed
        return None if self.provisional or self.status == "not applicable" else self.suggested

    @property
    def label(self) -> int | None:
        return answer.label if (answer := self.answer) else None


@dataclass(frozen=True, repr=False)
class NoteFilter:
    search: str = ""
    """A query (`search.py`) of the text, the id, the other columns and the comment."""
    statuses: tuple[Status, ...] = ()
    label: int | None = None
    min_confidence: float | None = None
    """A label that a person gave passes any minimum."""
    max_confidence: float | None = None
    flagged: bool = False
    among: tuple[int, ...] | None = None
    """Only the notes with these ids."""

    def sql(self) -> tuple[str, list[Any]]:
        tests: list[tuple[str, Any]] = []
        if self.among is not None:
            tests.append(("id IN (SELECT value FROM json_each(?))", ids(self.among)))
        if self.statuses:
            tests.append(("status IN (SELECT value FROM json_each(?))", json.dumps(self.statuses)))
        if self.label is not None:
            tests.append(("iif(review_id ISNULL, suggestion, review_label) = ?", self.label))
        if self.min_confidence is not None:
            sure = "iif(review_id ISNULL, confidence, iif(review_label ISNULL, NULL, 1))"
            tests.append((f"{sure} >= ?", self.min_confidence))
        if self.max_confidence is not None:
            tests.append(("confidence <= ?", self.max_confidence))
        if self.flagged:
            tests.append(("flagged = ?", True))
        if self.search:
            found = (
                "note_holds(?, key, comment, extra, (SELECT content FROM texts WHERE id = text_id))"
            )
            tests.append((found, self.search))
        return " AND ".join(test for test, _ in tests) or "1", [value for _, value in tests]


def states_of(task_id: int) -> str:
    """SQL for one task's rows of the view `note_states`."""
    return f"(SELECT * FROM note_states WHERE task_id = {task_id:d})"


class Notes:
    """All notes, each as it stands for one task."""

    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id
        self._states = states_of(task_id)
        db.db.conn.create_function("note_holds", 5, _holds)

    def find(self, key: str) -> tuple[int, int] | None:
        """The id and text id of the note that the user knows by `key`."""
        rows = self._db.rows("SELECT id, text_id FROM notes WHERE key = ?", key)
        return rows[0] if rows else None

    def add(
        self, key: str, text_id: int, patient: str, extra: dict[str, str], date: str = ""
    ) -> None:
        self._db.run(
            "INSERT INTO notes (key, text_id, patient, extra, date) VALUES (?, ?, ?, ?, ?)",
            key,
            text_id,
            patient,
            json.dumps(extra, ensure_ascii=False),
            date,
        )

    def get(self, note_ids: Iterable[int]) -> list[Note]:
        """In the order asked for."""
        rows = self._db.rows(
            "SELECT n.id, n.key, text_id, content, patient, extra, status, flagged, comment, "
            "starter, hidden, review_label, reviewer, at, suggestion, n.confidence, probabilities, "
            "voter_labels, provisional, failure, spans, part, date, "
            "review_value, suggested_value, candidates "
            f"FROM json_each(?) j CROSS JOIN {self._states} n ON n.id = j.value "
            "JOIN texts t ON t.id = text_id LEFT JOIN events e ON e.id = review_id "
            "LEFT JOIN predictions p ON p.note_id = n.id AND p.task_id = n.task_id AND shown "
            "ORDER BY j.key",
            ids(note_ids),
        )
        return [_note(row) for row in rows]

    def matching(self, wanted: NoteFilter) -> list[int]:
        where, values = wanted.sql()
        return self._db.column(f"SELECT id FROM {self._states} WHERE {where} ORDER BY id", *values)

    def queue(self, order: Order, limit: int) -> list[int]:
        """The next notes to review."""
        return self._db.column(
            f"SELECT id FROM {self._states} n WHERE {self._awaits()} "
            f"ORDER BY {_ORDER_BY[order]} LIMIT ?",
            limit,
        )

    def awaiting(self, note_ids: Iterable[int]) -> dict[int, float]:
        """Those of these notes that are in the queue, each with 1 - its confidence, or 0."""
        return dict(
            self._db.rows_at_once(
                "n.id, ifnull(1 - confidence, 0)",
                f"FROM json_each(?) j CROSS JOIN {self._states} n ON n.id = j.value "
                f"WHERE {self._awaits()}",
                ids(note_ids),
            )
        )

    def is_settled(self, patient: str, task: NamedTask) -> bool:
        """Whether a review of one of the patient's notes has decided their answer."""
        deciding = self._deciding(task)
        return bool(patient and deciding) and bool(
            self._db.value(
                f"SELECT 1 FROM notes o CROSS JOIN {self._states} s ON s.id = o.id "
                f"WHERE o.patient = ? AND {deciding}",
                patient,
            )
        )

    def _awaits(self) -> str:
        """SQL for whether the note `n` is in the queue."""
        test = "review_id ISNULL AND status NOT IN ('accepted', 'not applicable') AND NOT hidden"
        if deciding := self._deciding(Codebook(self._db).get(self._task_id)):
            settled = f"SELECT patient FROM {self._states} s WHERE {deciding} AND patient != ''"
            return f"{test} AND n.patient NOT IN ({settled})"
        return test

    def _deciding(self, task: NamedTask) -> str:
        """SQL for whether the note `s` decides its patient's answer. Empty if no one note can."""
        if (label := task.deciding_label) is None:
            return ""
        return f"s.review_id > 0 AND s.review_label = {label:d} AND s.status = 'reviewed'"

    def of_patient(self, note_id: int) -> list[int]:
        """The notes of this note's patient, by date. A note with no patient is alone."""
        return self._db.column(
            "SELECT id FROM notes WHERE id = ?1 OR patient = "
            "(SELECT nullif(patient, '') FROM notes WHERE id = ?1) ORDER BY date, id",
            note_id,
        )

    def by_patient(self) -> list[tuple[str, list[int]]]:
        """Each patient's name and notes. A note with none is named by its key, kept distinct."""
        rows = self._db.rows(
            "SELECT CASE WHEN patient != '' THEN patient "
            "WHEN EXISTS (SELECT 1 FROM notes WHERE patient = n.key) THEN 'note ' || key "
            "ELSE key END, json_group_array(id) "
            "FROM notes n GROUP BY patient, iif(patient = '', id, 0) ORDER BY min(id)"
        )
        return [(name, json.loads(note_ids)) for name, note_ids in rows]

    def details(self) -> list[tuple[int, str, dict[str, str]]]:
        """Each note's id, date and other columns, without the cost of its text."""
        rows = self._db.rows("SELECT id, date, extra FROM notes ORDER BY id")
        return [(id, date, json.loads(extra)) for id, date, extra in rows]

    def dated_texts(self, note_ids: Iterable[int]) -> list[tuple[int, int, str]]:
        """Each note's id, its text's, and its day, in the order asked for."""
        return self._db.rows(
            "SELECT n.id, text_id, substr(date, 1, 10) "
            "FROM json_each(?) j CROSS JOIN notes n ON n.id = j.value ORDER BY j.key",
            ids(note_ids),
        )

    def has_patients(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM notes WHERE patient > '' LIMIT 1"))

    def due(self, *, retry_failed: bool = False) -> list[int]:
        """Unreviewed notes with no prediction, or a stale or provisional one."""
        return self._db.column(
            f"SELECT id FROM {self._states} WHERE status IN ('pending', ?) ORDER BY id",
            "failed" if retry_failed else "",
        )

    def unlearned(self) -> list[int]:
        """Notes that were reviewed before any prompt voted on them, in the order of review.

        An audit's answers teach nothing until it ends.
        """
        return self._db.column(
            f"SELECT id FROM {self._states} WHERE review_id NOTNULL AND unscored "
            "AND id NOT IN (SELECT note_id FROM frozen JOIN audits a ON a.id = audit_id "
            f"WHERE a.task_id = {self._task_id:d} AND sampled AND certificate ISNULL) "
            "ORDER BY review_id"
        )

    def counts(self) -> dict[Status, int]:
        found = dict(self._db.rows(f"SELECT status, count(*) FROM {self._states} GROUP BY status"))
        return {status: found.get(status, 0) for status in STATUSES} | found

    def annotate(self, note_id: int, flagged: bool | None, comment: str | None) -> None:
        self._db.run(
            "UPDATE notes SET flagged = ifnull(?, flagged), comment = ifnull(?, comment) "
            "WHERE id = ?",
            flagged,
            comment,
            note_id,
        )

    def has_annotations(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM notes WHERE flagged OR comment != '' LIMIT 1"))

    def set_starters(self, text_ids: Sequence[int]) -> None:
        self._db.many(
            "UPDATE items SET starter = ? "
            "WHERE task_id = ? AND note_id = (SELECT min(id) FROM notes WHERE text_id = ?)",
            ((len(text_ids) - place, self._task_id, id) for place, id in enumerate(text_ids)),
        )

    def has_starters(self) -> bool:
        return bool(
            self._db.value(
                "SELECT 1 FROM items WHERE task_id = ? AND starter LIMIT 1", self._task_id
            )
        )


def _holds(query: str, key: str, comment: str, extra: str, content: str) -> bool:
    texts = (key, comment, *json.loads(extra).values(), Text.from_json(content).body)
    return parse(query)(searchable(*texts))


def _note(row: Sequence[Any]) -> Note:
    id, key, text_id, content, patient, extra, status, flagged, comment, starter, hidden = row[:11]
    label, who, at, suggestion, confidence, chances, voter, provisional, failure = row[11:20]
    spans, part, date, review_value, suggested_value, candidates = row[20:]
    return Note(
        id=id,
        key=key,
        text_id=text_id,
        text=Text.from_json(content),
        patient=patient,
        date=date,
        extra=json.loads(extra),
        status=status,
        flagged=bool(flagged),
        comment=comment,
        starter=bool(starter),
        hidden=bool(hidden),
        review_label=label,
        reviewer=who,
        reviewed_at=at,
        suggestion=suggestion,
        confidence=confidence,
        probabilities=tuple(np.frombuffer(chances or b"", "<f4").tolist()),
        voter_labels=json.loads(voter or "{}"),
        provisional=bool(provisional),
        failure=failure,
        spans=tuple((start, end) for start, end in json.loads(spans or "[]")),
        part=part or 0,
        review_value=review_value,
        suggested_value=suggested_value,
        candidates=unpack_candidates(candidates) if candidates else (),
    )


def pack_candidates(candidates: Iterable[Candidate]) -> str:
    rows = [(one.answer.value, round(one.probability, 5), *one[2:]) for one in candidates]
    return _compact(rows)


def unpack_candidates(stored: str) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(
            Answer(NOT_STATED if value is None else STATED, value),
            probability,
            tuple((start, end) for start, end in spans),
            remark,
        )
        for value, probability, spans, remark in json.loads(stored)
    )
