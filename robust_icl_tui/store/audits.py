"""A task's goal, and its audits: the predictions that they freeze, their samples and claims."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.store.connection import Connection, ids
from robust_icl_tui.store.log import Log
from robust_icl_tui.store.prompts import NO_PASSAGE
from robust_icl_tui.store.state import TaskState

_RESTORING = ("undo", "erase")
_UNSETTLING = (*_RESTORING, "import", "undo-import", "task", "codebook", "thaw")
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Audit:
    id: int
    at: str
    plan: dict[str, Any]
    origin: dict[str, Any]
    certificate: dict[str, Any] | None

    @property
    def is_inherited(self) -> bool:
        """It was certified by a confidence threshold, in a project of format 1 or 2."""
        return "covered" in self.plan


class AuditUnit(NamedTuple):
    unit: int
    notes: str
    """As stored, in JSON."""
    label: int
    value: str | None
    place: int | None
    drawn: bool


class NoteRow(NamedTuple):
    """A note's answer and prediction, hidden or not. -1 stands for none.

    Once it is read, the prediction is the one that it had then.
    """

    id: int
    review_id: int
    answer: int
    predicted: int
    frozen: int
    skipped: int
    is_due: bool
    confidence: float | None
    chance: bytes | None
    """Of one label, as a float32."""
    answer_value: str | None
    predicted_value: str | None
    frozen_value: str | None


class Audits:
    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._log, self._state = db, log, TaskState(db, log.task_id)
        self._own = f"task_id = {log.task_id:d}"
        self._parents = f"task_id IN (SELECT parent_id FROM conditions WHERE {self._own})"

    def goal(self) -> dict[str, Any] | None:
        stored: dict[str, Any] | None = self._state.get("goal")
        return stored

    def set_goal(self, goal: dict[str, Any] | None) -> None:
        self._log.append("goal", **goal or {})
        self._state.set("goal", goal)

    def rows(self, label: int | None) -> list[NoteRow]:
        rows = self._db.rows(
            "SELECT i.note_id, ifnull(review_id, -1), ifnull(r.label, -1), "
            "coalesce(p.label, s.label, -1), ifnull(f.label, -1), ifnull(k.event_id, 0), "
            "ifnull(stale OR provisional, 1), "
            "coalesce(nullif(f.confidence, 0), p.confidence, s.confidence), "
            "substr(ifnull(p.probabilities, s.probabilities), 4 * ? + 1, 4), "
            "r.value, ifnull(p.value, s.value), f.value "
            "FROM items i LEFT JOIN reviews r ON r.id = review_id LEFT JOIN predictions p "
            "ON p.note_id = i.note_id AND p.task_id = i.task_id AND review_id ISNULL "
            "LEFT JOIN stated s "
            "ON s.note_id = i.note_id AND s.task_id = i.task_id AND review_id NOTNULL "
            "LEFT JOIN frozen f ON f.note_id = i.note_id AND f.task_id = i.task_id "
            "LEFT JOIN skips k ON k.note_id = i.note_id AND k.task_id = i.task_id "
            f"AND k.reviewer = ? WHERE i.{self._own} ORDER BY i.note_id",
            label or 0,
            self._log.who,
        )
        return list(map(NoteRow._make, rows))

    def in_force(self) -> Audit | None:
        return next(iter(self._audits("procedure = 'sequential' AND NOT withdrawn")), None)

    def inherited(self) -> list[Audit]:
        """Oldest first. One whose certificate has lapsed stays until it is withdrawn."""
        return self._audits("procedure = 'thresholds' AND NOT withdrawn")

    def ended(self) -> list[dict[str, Any]]:
        """The plan of each audit that was given up, with `why`, and how many were `answered`."""
        return [one.plan for one in self._audits("withdrawn")]

    def next_attempt(self) -> int:
        """The number of the next audit, once those in force have ended and spent their risk."""
        query = f"SELECT max(json_extract(plan, '$.attempt')) FROM audits WHERE {self._own}"
        return 1 + int(self._db.value(query) or 0)

    def accepts_patients(self) -> bool:
        """Whether a claim covers the answer of every patient whom no reviewer has settled."""
        audit = self.in_force()
        return bool(audit and audit.certificate and audit.plan["by"] == "patient")

    def freeze(
        self,
        plan: Mapping[str, Any],
        origin: Mapping[str, Any],
        notes: Mapping[int, tuple[Answer, float]],
    ) -> int:
        """`notes` has each one's answer and confidence, by its id. `add_units` must follow."""
        id, task_id = self._log.append("freeze", **plan), self._log.task_id
        self._db.run(
            "INSERT INTO audits VALUES (?, ?, 'sequential', ?, ?, NULL, 0)",
            *(id, task_id, json.dumps(plan), json.dumps(origin)),
        )
        self._db.many(
            "INSERT INTO frozen (task_id, audit_id, draw, note_id, label, value, confidence) "
            "VALUES (?, ?, -1, ?, ?, ?, ?)",
            (
                (task_id, id, note, one.label, one.value, sure)
                for note, (one, sure) in notes.items()
            ),
        )
        return id

    def add_units(self, audit_id: int, units: Iterable[tuple[Sequence[int], Answer]]) -> None:
        """Each one's notes, and its answer."""
        self._db.many(
            "INSERT INTO audit_units (audit_id, unit, notes, label, value) VALUES (?, ?, ?, ?, ?)",
            (
                (audit_id, min(held), json.dumps(sorted(held)), one.label, one.value)
                for held, one in units
            ),
        )

    def amend_plan(self, audit: Audit, **more: Any) -> None:
        stored = json.dumps(audit.plan | more)
        self._db.run("UPDATE audits SET plan = ? WHERE id = ?", stored, audit.id)

    def units(self, audit_id: int) -> list[AuditUnit]:
        """Those that have left the pool, in that order, and then the others."""
        rows = self._db.rows(
            "SELECT unit, notes, label, value, place, drawn FROM audit_units WHERE audit_id = ? "
            "ORDER BY place ISNULL, place, unit",
            audit_id,
        )
        return list(map(AuditUnit._make, rows))

    def draw(self, audit_id: int, gone: Sequence[int], drawn: Sequence[int]) -> None:
        """Take out of the pool the units that are `gone` by other ways, and then those `drawn`."""
        first = self._db.value("SELECT count(place) FROM audit_units WHERE audit_id = ?", audit_id)
        self._db.many(
            "UPDATE audit_units SET place = ?, drawn = ? WHERE audit_id = ? AND unit = ?",
            (
                (first + at, at >= len(gone), audit_id, unit)
                for at, unit in enumerate([*gone, *drawn])
            ),
        )
        # `frozen.draw` numbers the hidden notes, so that the log tells when each was hidden.
        before = self._db.value("SELECT max(draw) + 1 FROM frozen WHERE audit_id = ?", audit_id)
        notes = self._notes_of(audit_id, drawn)
        self._db.many(
            f"UPDATE frozen SET sampled = 1, draw = ? WHERE note_id = ? AND {self._own}",
            enumerate(notes, before),
        )
        self._log.append("audit", audit_id=audit_id, size=len(notes), sampled=before + len(notes))

    def return_draws(self, audit_id: int, units: Sequence[int]) -> None:
        """Put back into the pool the last draws, which proved needless, and hide no note."""
        self._db.run(
            f"UPDATE audit_units SET place = NULL, drawn = 0 WHERE audit_id = ? AND unit {_AMONG}",
            *(audit_id, ids(units)),
        )
        self.hide_only(audit_id, ())

    def hide_only(self, audit_id: int, waiting: Iterable[int]) -> None:
        """Of the audit's unanswered notes."""
        self._db.run(
            "UPDATE frozen SET sampled = NOT sampled WHERE audit_id = ? AND draw >= 0 "
            f"AND sampled != (note_id {_AMONG}) AND note_id IN "
            f"(SELECT note_id FROM items WHERE {self._own} AND review_id ISNULL)",
            *(audit_id, ids(waiting)),
        )

    def second_thoughts(self, audit_id: int) -> list[int]:
        """The notes that have had different answers, less the blind slips that were taken back."""
        return self._db.column(
            f"SELECT note_id FROM reviews WHERE id > ? AND ({self._own} OR {self._parents}) "
            "AND NOT (undone AND kind = 'audit') "
            "GROUP BY note_id, task_id HAVING count(DISTINCT json_array(label, value)) > 1",
            audit_id,
        )

    def first_answers(self, audit_id: int) -> dict[int, tuple[bool, str]]:
        """Whether each note's first answer since the freeze was blind, and who gave it."""
        rows = self._db.rows(
            "SELECT note_id, kind = 'audit' AND suggested ISNULL, reviewer FROM reviews "
            f"WHERE id > ? AND {self._own} AND NOT (undone AND kind = 'audit') ORDER BY id DESC",
            audit_id,
        )
        return {note_id: (bool(blind), who) for note_id, blind, who in rows}

    def erased_when_right(self, audit_id: int) -> list[int]:
        return self._db.column(
            "SELECT note_id FROM frozen LEFT JOIN items i USING (note_id, task_id) "
            "WHERE audit_id = ? AND sampled AND NOT lost AND i.note_id ISNULL",
            audit_id,
        )

    def certify(self, audit: Audit, certificate: Mapping[str, Any]) -> None:
        """Accept every frozen answer. A claim about patients says nothing of their notes."""
        self._log.append("certify", audit_id=audit.id, **certificate)
        self._set_certificate(audit, certificate)
        self._state.remove("goal lapse")

    def lapse(self, audit: Audit, reason: str, *, told: bool) -> None:
        """The audit goes on from where it stopped."""
        assert audit.certificate
        self._log.append("lapse", audit_id=audit.id, accepted=audit.certificate["accepted"])
        self._set_certificate(audit, None)
        self._state.set("goal lapse", {"reason": reason, "told": told})

    def last_lapse(self) -> tuple[str, bool] | None:
        """Why the claim was withdrawn, and whether the user has been told."""
        stored = self._state.get("goal lapse")
        return (stored["reason"], stored["told"]) if stored else None

    def mark_told(self) -> None:
        self._state.set("goal lapse", self._state.get("goal lapse") | {"told": True})

    def has_same_answers(self, inherited: Audit) -> bool:
        """Whether those under its certificate are still what they were when it was inherited."""
        query = "SELECT note_id, label FROM certified_answers WHERE audit_id = ?"
        now = self._db.rows(query, inherited.id)
        return dict(now) == dict(inherited.plan["answers"])

    def reinstate(self, inherited: Audit) -> None:
        certificate = inherited.plan["certificate"]
        self._log.append("reinstate", audit_id=inherited.id, accepted=certificate["accepted"])
        self._set_certificate(inherited, certificate)
        self._state.remove("goal lapse")

    def was_tried(self, audit: Audit) -> bool:
        """Whether anyone can have learned how its sample goes, here or in a sheet that left."""
        tried = self._db.value(
            "SELECT 1 FROM frozen f LEFT JOIN items i USING (note_id, task_id) "
            "WHERE audit_id = ?1 AND draw >= 0 AND (i.note_id ISNULL "
            "OR EXISTS (SELECT 1 FROM reviews r WHERE r.note_id = f.note_id AND r.id > ?1) "
            "OR EXISTS (SELECT 1 FROM events WHERE kind = 'export' AND id > ?1 "
            "AND json_extract(data, '$.of') = 'audit')) LIMIT 1",
            audit.id,
        )
        return bool(tried)

    def end(self, audit: Audit, why: str, answered: int) -> None:
        """Free its notes. Once it was tried its row stays, as its share of the risk is spent."""
        is_spent = audit.certificate or self.was_tried(audit)
        self.amend_plan(audit, why=why, answered=answered)
        self._db.run("UPDATE audits SET withdrawn = 1, certificate = NULL WHERE id = ?", audit.id)
        self._db.run("DELETE FROM frozen WHERE audit_id = ?", audit.id)
        self._db.run("DELETE FROM audit_units WHERE audit_id = ?", audit.id)
        if not is_spent:
            self._db.run("DELETE FROM audits WHERE id = ?", audit.id)
        self._state.remove("goal lapse")
        self._log.append("thaw", audit_id=audit.id)

    def is_due(self) -> bool:
        """Whether anything has happened that may end the claim, or restore a withdrawn one."""
        audit = self.in_force()
        if not audit or not (audit.certificate or self.last_lapse()):
            return False
        since = self._state.get("goal judged", 0)
        happened = self._db.value(
            f"SELECT 1 FROM events WHERE kind {_AMONG} AND id > ? LIMIT 1",
            json.dumps(_UNSETTLING if audit.certificate else _RESTORING),
            since,
        )
        return bool(happened or (audit.certificate and self._disputed(since)))

    def set_judged(self) -> None:
        self._state.set("goal judged", self._db.value("SELECT max(id) FROM events"))

    def conditions(self) -> list[tuple[int, list[int]]]:
        """Each task that decides where this one applies, and the labels under which it does."""
        rows = self._db.rows(f"SELECT parent_id, labels FROM conditions WHERE {self._own}")
        return [(parent_id, json.loads(labels)) for parent_id, labels in rows]

    def dependants(self) -> list[int]:
        """The tasks of which this one decides where they apply."""
        query = "SELECT task_id FROM conditions WHERE parent_id = ?"
        return self._db.column(query, self._log.task_id)

    def patients(self) -> list[list[tuple[int, str]]]:
        """Each one's notes and their dates, by date. A note with no patient is one of its own."""
        found: dict[str | int, list[tuple[int, str]]] = {}
        for id, patient, date in self._db.rows(
            "SELECT id, patient, date FROM notes ORDER BY date, id"
        ):
            found.setdefault(patient or id, []).append((id, date))
        return list(found.values())

    def keys(self, note_ids: Iterable[int]) -> list[str]:
        return self._db.column(
            f"SELECT key FROM notes WHERE id {_AMONG} ORDER BY id", ids(note_ids)
        )

    def count_read(self, task_ids: Iterable[int], by: str = "note", *, drawn: bool = False) -> int:
        """The notes or patients that were read, or also `drawn`, for any of these tasks."""
        read = self._db.value(
            "SELECT count(DISTINCT iif(?1 AND patient != '', patient, id)) FROM notes WHERE id IN ("
            "SELECT note_id FROM items WHERE review_id NOTNULL "
            "AND task_id IN (SELECT value FROM json_each(?2)) "
            "UNION SELECT note_id FROM frozen WHERE ?3 AND sampled "
            "AND task_id IN (SELECT value FROM json_each(?2)))",
            *(by == "patient", ids(task_ids), drawn),
        )
        return int(read)

    def count_reviewers(self, task_ids: Iterable[int]) -> int:
        query = (
            f"SELECT count(DISTINCT reviewer) FROM reviews WHERE NOT undone AND task_id {_AMONG}"
        )
        return int(self._db.value(query, ids(task_ids)))

    def reading_times(self, most: int) -> list[int]:
        """In seconds, oldest first: when this reviewer finished each of their last notes."""
        return self._db.column(
            "SELECT CAST(strftime('%s', max(at)) AS INTEGER) FROM (SELECT id, note_id FROM reviews "
            "WHERE reviewer = ? AND kind != 'imported' ORDER BY id DESC LIMIT ?) "
            "JOIN events USING (id) GROUP BY note_id ORDER BY 1",
            *(self._log.who, most),
        )

    def voters(self, note_ids: Sequence[int]) -> dict[str, Any]:
        """What gave these notes' predictions. Only its stored votes show that the model did."""
        own = f"{self._own} AND note_id {_AMONG}"
        votes = f"FROM votes JOIN predictions USING (note_id, task_id) WHERE {own}"
        votes += f" AND spans IS NOT '{json.dumps(NO_PASSAGE)}'"
        fitted = f"SELECT DISTINCT j.key FROM predictions, json_each(voter_labels) j WHERE {own}"
        among = ids(note_ids)
        return {
            "notes": len(note_ids),
            "voted": self._db.value(f"SELECT count(DISTINCT note_id) {votes}", among),
            "prompts": self._db.column(f"SELECT DISTINCT prompt_id {votes} ORDER BY 1", among),
            "voters": self._db.column(f"{fitted} ORDER BY 1", among),
        }

    def predictions(self, note_ids: Iterable[int]) -> dict[int, tuple[Answer | None, float, bytes]]:
        """The answer, confidence and probabilities of each of these notes that is unread."""
        rows = self._db.rows(
            "SELECT note_id, label, value, confidence, probabilities FROM items "
            "LEFT JOIN predictions USING (note_id, task_id) "
            f"WHERE {self._own} AND note_id {_AMONG} AND review_id ISNULL",
            ids(note_ids),
        )
        return {
            note_id: (None if label is None else Answer(label, value), sure, chances)
            for note_id, label, value, sure, chances in rows
        }

    def _audits(self, test: str) -> list[Audit]:
        rows = self._db.rows(
            "SELECT a.id, at, plan, origin, ifnull(certificate, 'null') FROM audits a "
            f"JOIN events e ON e.id = a.id WHERE a.{self._own} AND {test} ORDER BY a.id"
        )
        return [Audit(id, at, *map(json.loads, stored)) for id, at, *stored in rows]

    def _notes_of(self, audit_id: int, units: Sequence[int]) -> list[int]:
        """The unanswered ones."""
        return self._db.column(
            "SELECT i.note_id FROM json_each(?) u CROSS JOIN audit_units a "
            "ON audit_id = ? AND unit = u.value CROSS JOIN json_each(a.notes) j "
            f"CROSS JOIN items i ON i.note_id = j.value AND i.{self._own} AND review_id ISNULL "
            "ORDER BY u.key, j.key",
            *(ids(units), audit_id),
        )

    def _disputed(self, since: int) -> bool:
        """Whether a later answer does more than confirm a frozen label."""
        disputed = self._db.value(
            "SELECT 1 FROM reviews r LEFT JOIN frozen f USING (note_id, task_id) "
            f"WHERE r.id > ? AND (r.{self._own} OR r.{self._parents}) "
            "AND (f.label ISNULL OR r.label IS NOT f.label OR r.value IS NOT f.value OR sampled) "
            "LIMIT 1",
            since,
        )
        return bool(disputed)

    def _set_certificate(self, audit: Audit, certificate: Mapping[str, Any] | None) -> None:
        stored = certificate and json.dumps(certificate)
        self._db.run("UPDATE audits SET certificate = ? WHERE id = ?", stored, audit.id)
        self._db.run(
            f"UPDATE frozen SET accepted = ? AND (? OR note_id {_AMONG}) WHERE audit_id = ?",
            bool(stored) and audit.plan["by"] == "note",
            *(not audit.is_inherited, ids(audit.plan.get("covered", ())), audit.id),
        )
