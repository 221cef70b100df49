"""Audits: the predictions that they freeze, their samples and their certificates."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from robust_icl_tui.store.connection import Connection, ids
from robust_icl_tui.store.log import Log
from robust_icl_tui.store.notes import states_of
from robust_icl_tui.store.sequential import SequentialAudits
from robust_icl_tui.store.state import TaskState

_AMONG = "IN (SELECT value FROM json_each(?))"
THRESHOLDS = "thresholds"
"""The procedure that samples all notes, and may then certify at any confidence threshold."""
_DISCLOSURES = ("audit", "certify", "export", "backup", "import")


@dataclass(frozen=True)
class Lapse:
    at: str
    reason: str
    certificate: dict[str, Any]
    disproved: bool
    """By the accepted notes themselves, not by changes to the sample's answers."""
    told: bool = False


@dataclass(frozen=True)
class Judgement:
    """What came of judging an audit's certificate again."""

    event: int = 0
    """The last event that has been allowed for."""
    wrong: list[int] = field(default_factory=list)
    """The accepted notes that were found wrong."""
    lapse: Lapse | None = None
    misled: int = 0
    """The sample size behind an earlier certificate that was disproved."""

    @property
    def discredited(self) -> int:
        """No new certificate may rest on a sample of this size or less."""
        if self.lapse and self.lapse.disproved:
            return int(self.lapse.certificate["audited"])
        return self.misled


@dataclass(frozen=True)
class Audit:
    id: int
    at: str
    procedure: str
    """The test by which it was planned, and is judged."""
    plan: dict[str, int]
    origin: dict[str, Any]
    certificate: dict[str, Any] | None
    sampled: int
    unanswered: int
    outdated: int
    """Its unreviewed notes whose prediction has gone stale."""
    judgement: Judgement


class Given(NamedTuple):
    """An answer on a frozen note."""

    blind: bool
    label: int | None
    undone: bool
    who: str


class Frozen(NamedTuple):
    note_id: int
    label: int
    confidence: float
    sampled: bool
    accepted: bool
    reviewed: bool
    erased: bool
    lost: bool
    """Erased from the sample before it was found to be right."""


class Audits:
    """Those that `audit` began. A goal's are in `sequential`."""

    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._log, self._state = db, log, TaskState(db, log.task_id)
        self._own, self._states = f"task_id = {log.task_id:d}", states_of(log.task_id)
        self._planned = f"{self._own} AND procedure = '{THRESHOLDS}'"
        self.sequential = SequentialAudits(db, log)

    def goal(self) -> dict[str, Any] | None:
        return self.sequential.goal()

    def accepts_patients(self) -> bool:
        audit = self.sequential.in_force()
        return bool(audit and audit.certificate and audit.plan["by"] == "patient")

    def in_force(self) -> list[Audit]:
        """Oldest first. No note is in two of them."""
        rows = self._db.rows(
            "SELECT a.id, at, procedure, plan, origin, ifnull(certificate, 'null'), sum(sampled), "
            "total(i.note_id NOTNULL AND review_id ISNULL AND sampled), "
            "total(i.note_id NOTNULL AND review_id ISNULL AND ifnull(stale, 1)) "
            "FROM audits a JOIN events e ON e.id = a.id JOIN frozen f ON audit_id = a.id "
            "LEFT JOIN items i ON i.note_id = f.note_id AND i.task_id = f.task_id "
            "LEFT JOIN predictions p ON p.note_id = f.note_id AND p.task_id = f.task_id "
            f"WHERE a.{self._planned} GROUP BY a.id ORDER BY a.id"
        )
        found = []
        for id, at, procedure, *stored, sampled, unanswered, outdated in rows:
            plan, origin, certificate = map(json.loads, stored)
            counts = int(sampled), int(unanswered), int(outdated)
            found.append(
                Audit(id, at, procedure, plan, origin, certificate, *counts, self.judgement(id))
            )
        return found

    def candidates(self) -> list[tuple[int, str]]:
        """The id and key of each note that a new audit would freeze."""
        return self._db.rows(
            f"SELECT id, key FROM {self._states} "
            "WHERE status = 'predicted' AND NOT frozen ORDER BY id"
        )

    def predicted_labels(self) -> dict[int, int]:
        """How often each label is predicted for the notes that await a decision."""
        return dict(
            self._db.rows(
                f"SELECT predicted, count(*) FROM {self._states} "
                "WHERE status = 'predicted' GROUP BY 1"
            )
        )

    def attempts(self, first_note: int, last_note: int) -> int:
        """How often notes in this range have been audited before, with answers."""
        return int(
            self._db.value(
                "SELECT ifnull(max(json_extract(plan, '$.attempt')), 0) FROM audits "
                f"WHERE {self._own} AND withdrawn AND first_note <= ? AND last_note >= ?",
                last_note,
                first_note,
            )
        )

    def voters(self, note_ids: Sequence[int]) -> list[int]:
        return self._db.column(
            f"SELECT DISTINCT prompt_id FROM votes WHERE note_id {_AMONG} AND {self._own} "
            "ORDER BY 1",
            ids(note_ids),
        )

    def freeze(
        self,
        order: Sequence[int],
        plan: dict[str, int],
        origin: dict[str, Any],
        procedure: str = THRESHOLDS,
    ) -> int:
        id = self._log.append("audit", **plan)
        self._db.run(
            "INSERT INTO audits VALUES (?, ?, ?, ?, ?, ?, ?, NULL, 0)",
            *(id, self._log.task_id, procedure),
            *(json.dumps(plan), json.dumps(origin), min(order), max(order)),
        )
        self._db.run(
            "INSERT INTO frozen (note_id, task_id, audit_id, draw, label, confidence, sampled) "
            "SELECT note_id, task_id, ?, j.key, label, confidence, j.key < ? "
            f"FROM json_each(?) j CROSS JOIN predictions ON note_id = j.value AND {self._own}",
            *(id, plan["size"], ids(order)),
        )
        return id

    def extend(self, audit_id: int, size: int, plan: dict[str, int]) -> None:
        self._log.append("audit", audit_id=audit_id, sampled=size, **plan)
        self._db.run("UPDATE audits SET plan = ? WHERE id = ?", json.dumps(plan), audit_id)
        self._db.run("UPDATE frozen SET sampled = draw < ? WHERE audit_id = ?", size, audit_id)

    def frozen(self, audit_id: int) -> list[Frozen]:
        """In the audit's random order."""
        rows = self._db.rows(
            "SELECT note_id, label, confidence, sampled, accepted, review_id NOTNULL, "
            "i.note_id ISNULL, lost FROM frozen LEFT JOIN items i USING (note_id, task_id) "
            "WHERE audit_id = ? ORDER BY draw",
            audit_id,
        )
        return [Frozen(*row) for row in rows]

    def sample(self, audit_id: int, *, unanswered: bool = False) -> list[int]:
        return self._db.column(
            "SELECT note_id FROM frozen JOIN items USING (note_id, task_id) WHERE audit_id = ? "
            "AND sampled AND (review_id ISNULL OR NOT ?) ORDER BY draw",
            audit_id,
            unanswered,
        )

    def answers(self, audit_id: int) -> dict[int, list[Given]]:
        """Each note's answers since it was frozen, oldest first, less blind ones taken back."""
        rows = self._db.rows(
            "SELECT note_id, r.kind = 'audit' AND suggested ISNULL, r.label, undone, reviewer "
            "FROM frozen JOIN reviews r USING (note_id, task_id) "
            "WHERE audit_id = ? AND r.id > audit_id "
            "AND NOT (r.kind = 'audit' AND undone) ORDER BY r.id",
            audit_id,
        )
        given = defaultdict(list)
        for note_id, *answer in rows:
            given[note_id].append(Given(*answer))
        return dict(given)

    def was_answered(self, audit_id: int) -> bool:
        """Whether anything has been learned from the sample, even if it was erased since."""
        sampled = self._db.value(
            "SELECT 1 FROM frozen LEFT JOIN items i USING (note_id, task_id) WHERE audit_id = ? "
            "AND sampled AND (i.note_id ISNULL OR review_id NOTNULL) LIMIT 1",
            audit_id,
        )
        return bool(sampled)

    def undisclosed_answer(self, note_id: int) -> int | None:
        """The note's blind answer, if nothing since could have shown its prediction."""
        review_id: int | None = self._db.value(
            "SELECT r.id FROM items i JOIN reviews r ON r.id = review_id WHERE i.note_id = ? "
            f"AND i.{self._own} AND r.kind = 'audit' AND suggested ISNULL "
            f"AND i.note_id IN (SELECT note_id FROM frozen WHERE {self._own} AND sampled) "
            f"AND NOT EXISTS (SELECT 1 FROM events WHERE id > r.id AND kind {_AMONG}) "
            "AND NOT EXISTS (SELECT 1 FROM reviews WHERE id > r.id AND kind != 'audit')",
            note_id,
            json.dumps(_DISCLOSURES),
        )
        return review_id

    def certify(self, audit_id: int, threshold: float, certificate: dict[str, Any]) -> None:
        """Accept the unread notes that reach the threshold, in place of any accepted before."""
        self._db.run(
            "UPDATE frozen SET accepted = confidence >= ? AND NOT sampled AND EXISTS "
            "(SELECT 1 FROM items i WHERE i.note_id = frozen.note_id "
            "AND i.task_id = frozen.task_id AND review_id ISNULL) WHERE audit_id = ?",
            threshold,
            audit_id,
        )
        self._set_certificate(audit_id, certificate)
        misled = self.judgement(audit_id).discredited
        self._forget_judgement(audit_id)
        self.amend_judgement(audit_id, event=self._log.revision(), misled=misled)

    def judgement(self, audit_id: int) -> Judgement:
        stored = self._state.get(f"judgement {audit_id}", {})
        lapse = stored.pop("lapse", None)
        return Judgement(**stored, lapse=lapse and Lapse(**lapse))

    def amend_judgement(self, audit_id: int, **changes: Any) -> None:
        amended = replace(self.judgement(audit_id), **changes)
        self._state.set(f"judgement {audit_id}", asdict(amended))

    def to_rejudge(self) -> list[int]:
        """The audits whose certificate a change since their last judgement may end or restore."""
        due = []
        for audit_id, in_force, certified in self._db.rows(
            "SELECT id, certificate NOTNULL, (SELECT min(e.id) FROM events e "
            "WHERE kind = 'certify' AND e.id > a.id AND e.task_id = a.task_id) "
            f"FROM audits a WHERE {self._planned} AND NOT withdrawn"
        ):
            judgement = self.judgement(audit_id)
            since = max(judgement.event, certified or 0)
            if in_force:
                is_due = self._disputed(audit_id, since) or self._happened(since, "undo", "erase")
            else:
                is_due = bool(judgement.lapse) and self._happened(since, "undo")
            if is_due:
                due.append(audit_id)
        return due

    def covered(self, audit_id: int) -> list[int]:
        """The notes that the certificate accepted when it was issued, even if it has lapsed."""
        lapsed: list[int] = self._state.get(f"lapsed {audit_id}", [])
        return lapsed or self._db.column(
            "SELECT note_id FROM frozen WHERE audit_id = ? AND accepted", audit_id
        )

    def lapse(self, audit_id: int, lapse: Lapse) -> None:
        self._log.append("lapse", audit_id=audit_id, accepted=lapse.certificate["accepted"])
        self._state.set(f"lapsed {audit_id}", self.covered(audit_id))
        self._db.run("UPDATE frozen SET accepted = 0 WHERE audit_id = ?", audit_id)
        self._set_certificate(audit_id, None)
        self.amend_judgement(audit_id, lapse=lapse)

    def uphold(self, audit_id: int, certificate: dict[str, Any]) -> None:
        """Keep the certificate in force with these figures, or put a lapsed one back."""
        if self.judgement(audit_id).lapse:
            self._log.append("reinstate", audit_id=audit_id, accepted=certificate["accepted"])
            covered = ids(self.covered(audit_id))
            self._db.run(
                f"UPDATE frozen SET accepted = 1 WHERE note_id {_AMONG} AND {self._own}", covered
            )
            self._state.remove(f"lapsed {audit_id}")
            self.amend_judgement(audit_id, lapse=None)
        self._set_certificate(audit_id, certificate)

    def lapses(self) -> dict[int, Lapse]:
        uncertified = (
            f"SELECT id FROM audits WHERE {self._planned} AND NOT withdrawn AND certificate ISNULL"
        )
        lapses = {id: self.judgement(id).lapse for id in self._db.column(uncertified)}
        return {id: lapse for id, lapse in lapses.items() if lapse}

    def withdraw(self, audit_id: int) -> None:
        self._forget_judgement(audit_id)
        if self.was_answered(audit_id):
            self._db.run("DELETE FROM frozen WHERE audit_id = ?", audit_id)
            self._db.run("UPDATE audits SET withdrawn = 1 WHERE id = ?", audit_id)
        else:
            self._db.run("DELETE FROM audits WHERE id = ?", audit_id)
        self._log.append("thaw", audit_id=audit_id)

    def labels_outside(self) -> dict[int, int]:
        """How often reviewers gave each label to notes that no audit holds."""
        return dict(
            self._db.rows(
                f"SELECT review_label, count(*) FROM {self._states} "
                "WHERE review_label NOTNULL AND NOT frozen GROUP BY 1"
            )
        )

    def count_withdrawn(self) -> int:
        withdrawn = f"SELECT count(*) FROM audits WHERE {self._planned} AND withdrawn"
        return int(self._db.value(withdrawn))

    def _set_certificate(self, audit_id: int, certificate: dict[str, Any] | None) -> None:
        stored = certificate and json.dumps(certificate)
        self._db.run("UPDATE audits SET certificate = ? WHERE id = ?", stored, audit_id)

    def _forget_judgement(self, audit_id: int) -> None:
        self._state.remove(f"judgement {audit_id}")
        self._state.remove(f"lapsed {audit_id}")

    def _disputed(self, audit_id: int, since: int) -> bool:
        """Whether a later answer goes against a sampled or an accepted prediction."""
        disputed = self._db.value(
            "SELECT 1 FROM reviews r CROSS JOIN frozen f USING (note_id, task_id) WHERE r.id > ? "
            "AND audit_id = ? AND (sampled OR accepted) AND r.label IS NOT f.label LIMIT 1",
            since,
            audit_id,
        )
        return bool(disputed)

    def _happened(self, since: int, *kinds: str) -> bool:
        later = f"SELECT 1 FROM events WHERE kind {_AMONG} AND id > ? LIMIT 1"
        return bool(self._db.value(later, json.dumps(kinds), since))
