"""Predictions, the votes and pulls behind them, and their going stale."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robust_icl_tui.codebook.answers import Candidate
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.store import checks
from robust_icl_tui.store.connection import Connection, ids
from robust_icl_tui.store.evidence import Deciding
from robust_icl_tui.store.log import Log
from robust_icl_tui.store.notes import pack_candidates, states_of

NO_MODEL = ""
"""In place of a model's hash, where the fitted voters alone made a prediction."""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Vote(NamedTuple):
    prompt_id: int
    label: int
    probability: float
    pulled: tuple[int, ...] = ()
    """The sources that a review of this note will reward by this vote."""
    value: str | None = None


@dataclass(frozen=True)
class Suggestion:
    label: int
    probabilities: Floats
    voter_labels: Mapping[str, int] = field(default_factory=dict)
    candidates: Sequence[Candidate] = ()
    """For a number or a date: the best few answers. The first is the one suggested."""


@dataclass(frozen=True)
class Prediction:
    note_id: int
    model: str
    revision: int = 0
    answer: Suggestion | None = None
    votes: Sequence[Vote] = ()
    committee_scores: Floats | None = None
    spans: Sequence[tuple[int, int]] = ()
    part: int = 0
    provisional: bool = False
    failure: str | None = None


class Predictions:
    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._log, self._task_id = db, log, log.task_id
        self._own, self._states = f"task_id = {log.task_id:d}", states_of(log.task_id)
        self.evidence = Deciding(db, log.task_id)
        self._predicted = (
            f"{self._states} n JOIN predictions p ON p.note_id = n.id AND p.task_id = n.task_id"
        )

    def is_wanted(self, note_id: int, *, provisional: bool) -> bool:
        """False once another process has predicted the note, or a reviewer has judged it."""
        return bool(
            self._db.value(
                "SELECT unscored OR status IN ('pending', 'failed') AND NOT (? AND shown) "
                f"FROM {self._states} WHERE id = ?",
                provisional,
                note_id,
            )
        )

    def put(self, prediction: Prediction) -> None:
        note_id = prediction.note_id
        key = (note_id, self._task_id)
        self._delete(note_id)
        self._db.run(
            "INSERT INTO predictions (note_id, task_id, model, label, confidence, probabilities, "
            "voter_labels, value, candidates, committee_scores, revision, spans, part, "
            "provisional, failure) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *key,
            prediction.model,
            *_columns(prediction.answer),
            None if prediction.committee_scores is None else _pack(prediction.committee_scores),
            prediction.revision,
            json.dumps(prediction.spans),
            prediction.part,
            prediction.provisional,
            prediction.failure,
        )
        votes = list(enumerate(prediction.votes))
        self._db.many(
            "INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((*key, at, *vote[:3], vote.value) for at, vote in votes),
        )
        pulls = [(at, source, vote.label) for at, vote in votes for source in vote.pulled]
        self._db.many(
            "INSERT INTO pulls VALUES (?, ?, ?, ?, ?, NULL)", ((*key, *pull) for pull in pulls)
        )
        self._log.append("pull", note_id=note_id, pulls=[pull[1:] for pull in pulls])
        checks.enforce(self._db, self._task_id, [note_id])

    def put_unvoted(self, revision: int, answers: Mapping[int, Suggestion], *, final: bool) -> None:
        """The fitted voters' answers, for the open notes on which no current vote stands.

        A prediction that was final stays so, unless it is stale.
        """
        task_id = self._task_id
        with self._db.write():
            rows = self._db.rows_at_once(
                f"n.id, p.model != '{NO_MODEL}', ? OR status = 'predicted'",
                f"FROM json_each(?) j CROSS JOIN {self._states} n ON n.id = j.value "
                "LEFT JOIN predictions p ON p.note_id = n.id AND p.task_id = n.task_id "
                "WHERE review_id ISNULL "
                f"AND NOT frozen AND (status = 'pending' OR p.model = '{NO_MODEL}')",
                final,
                ids(answers),
            )
            voted = [id for id, by_model, _ in rows if by_model]
            self._withdraw_pulls(
                self._db.column(
                    f"SELECT DISTINCT note_id FROM pulls WHERE note_id {_AMONG} AND {self._own}",
                    ids(voted),
                )
            )
            self._db.run(
                f"DELETE FROM predictions WHERE note_id {_AMONG} AND {self._own}", ids(voted)
            )
            self._db.many_at_once(
                "INSERT INTO predictions (note_id, task_id, model, label, confidence, "
                "probabilities, voter_labels, value, candidates, revision, spans, part, "
                "provisional) {rows} ON CONFLICT DO UPDATE SET "
                "label = excluded.label, confidence = excluded.confidence, stale = 0, "
                "probabilities = excluded.probabilities, voter_labels = excluded.voter_labels, "
                "value = excluded.value, candidates = excluded.candidates, "
                "revision = excluded.revision, provisional = excluded.provisional",
                [
                    (id, task_id, NO_MODEL, *_columns(answers[id]), revision, "[]", 0, not is_final)
                    for id, _, is_final in rows
                ],
            )
            checks.enforce(self._db, task_id, [id for id, _, _ in rows])

    def probabilities(self) -> dict[int, bytes]:
        """For each predicted note, as float32. A stale one still ranks notes better than none."""
        return dict(
            self._db.rows(
                "SELECT note_id, probabilities FROM predictions "
                f"WHERE {self._own} AND label NOTNULL"
            )
        )

    def votes(self, note_id: int) -> list[Vote]:
        rows = self._db.rows(
            "SELECT prompt_id, label, probability, value FROM votes "
            f"WHERE note_id = ?1 AND {self._own} "
            f"AND (SELECT shown FROM {self._states} WHERE id = ?1) ORDER BY position",
            note_id,
        )
        return [Vote(id, label, chance, value=value) for id, label, chance, value in rows]

    def committee_scores(self, note_ids: Iterable[int]) -> dict[int, Floats]:
        rows = self._db.rows(
            f"SELECT note_id, committee_scores FROM predictions WHERE note_id {_AMONG} "
            f"AND {self._own} AND committee_scores NOTNULL AND NOT (stale OR provisional)",
            ids(note_ids),
        )
        return {id: np.frombuffer(stored, "<f4").astype(np.float64) for id, stored in rows}

    def behind(self, revision: int, among: Iterable[int] | None = None) -> list[int]:
        """Unreviewed notes whose scores were last weighed under another state of learning."""
        return self._db.column(
            f"SELECT id FROM {self._predicted} WHERE status = 'predicted' AND NOT frozen "
            f"AND (committee_scores NOTNULL OR model = '{NO_MODEL}') AND revision != ?"
            + ("" if among is None else f" AND id {_AMONG}"),
            revision,
            *(() if among is None else (ids(among),)),
        )

    def reweigh(self, revision: int, answers: dict[int, Suggestion]) -> None:
        with self._db.write():
            self._db.many(
                "UPDATE predictions SET label = ?, confidence = ?, probabilities = ?, "
                "voter_labels = ?, value = ?, candidates = ?, revision = ? "
                f"WHERE note_id = ? AND {self._own}",
                [(*_columns(answers[id]), revision, id) for id in self.behind(-1, answers)],
            )
            checks.enforce(self._db, self._task_id, answers)

    def make_stale(
        self, prompt_ids: Iterable[int] | None = None, *, spare_certified: bool = False
    ) -> int:
        """Outdate the predictions that these prompts voted on, or all of them. Gives how many.

        What is learned after a certificate is no reason to redo the predictions that it covers.
        """
        if prompt_ids is None:
            found = self._db.column(
                f"SELECT note_id FROM predictions WHERE {self._own} AND NOT stale"
            )
        else:
            found = self._db.column(
                "SELECT DISTINCT note_id FROM votes JOIN predictions USING (note_id, task_id) "
                f"WHERE prompt_id {_AMONG} AND {self._own} AND NOT stale",
                ids(prompt_ids),
            )
        if found and spare_certified:
            certified = self._db.column(
                "SELECT note_id FROM frozen JOIN audits a ON id = audit_id "
                f"WHERE a.{self._own} AND certificate NOTNULL"
            )
            found = sorted(set(found).difference(certified))
        self._db.run(
            f"UPDATE predictions SET stale = 1 WHERE note_id {_AMONG} AND {self._own}", ids(found)
        )
        self._withdraw_pulls(
            self._db.column(
                f"SELECT note_id FROM items WHERE note_id {_AMONG} AND {self._own} "
                "AND review_id ISNULL",
                ids(found),
            )
        )
        return len(found)

    def discard_if_stale(self, note_id: int) -> None:
        """A first review should teach the prompts in force, so they must vote on its note anew."""
        if self._db.value(
            f"SELECT NOT (shown OR frozen OR unscored) FROM {self._states} WHERE id = ?", note_id
        ):
            self._withdraw_pulls([note_id])
            self._delete(note_id)

    def count_stale(self, *, frozen: bool = False) -> int:
        return int(
            self._db.value(
                f"SELECT count(*) FROM {self._predicted} "
                "WHERE stale AND review_id ISNULL AND frozen = ?",
                frozen,
            )
        )

    def any_under_audit(self) -> bool:
        """Whether an audit is still to be certified."""
        unjudged = f"{self._own} AND certificate ISNULL AND NOT withdrawn"
        return bool(self._db.value(f"SELECT 1 FROM audits WHERE {unjudged}"))

    def _delete(self, note_id: int) -> None:
        self._db.run(f"DELETE FROM predictions WHERE note_id = ? AND {self._own}", note_id)

    def _withdraw_pulls(self, note_ids: Sequence[int]) -> None:
        if note_ids:
            self._db.run(f"DELETE FROM pulls WHERE note_id {_AMONG} AND {self._own}", ids(note_ids))
            self._log.append("withdraw", note_ids=note_ids)


def _pack(values: Floats) -> bytes:
    return values.astype("<f4").tobytes()


def _columns(answer: Suggestion | None) -> tuple[int | float | bytes | str | None, ...]:
    if answer is None:
        return None, None, None, "{}", None, None
    confidence, value, candidates = float(answer.probabilities[answer.label]), None, None
    if answer.candidates:
        confidence, value = answer.candidates[0].probability, answer.candidates[0].answer.value
        candidates = pack_candidates(answer.candidates)
    voter_labels = _to_json(tuple(answer.voter_labels.items()))
    return answer.label, confidence, _pack(answer.probabilities), voter_labels, value, candidates


@lru_cache(1024)  # few combinations occur, and a refit stores one for every note
def _to_json(voter_labels: tuple[tuple[str, int], ...]) -> str:
    return json.dumps(dict(voter_labels))
