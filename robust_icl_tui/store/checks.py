"""Keeping stored suggestions within the codebook's checks, so that every reader sees the same."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from robust_icl_tui.codebook.answers import NOT_STATED, Answer
from robust_icl_tui.codebook.checks import Check, Checker, Offers
from robust_icl_tui.store.codebook import Codebook
from robust_icl_tui.store.connection import Connection, ids
from robust_icl_tui.store.notes import states_of, unpack_candidates

_AMONG = "IN (SELECT value FROM json_each(?))"


class _State(NamedTuple):
    """One task's answer for a note."""

    shown: Answer
    made: Answer
    """What it would be if there were no checks."""
    is_fixed: bool
    """A review, or a prediction that an audit holds."""


def enforce(db: Connection, task_id: int, note_ids: Collection[int]) -> None:
    """Follow a change to these notes' answers to a task. It belongs in the change's transaction."""
    if note_ids and (checker := _checker(db)) and task_id in checker.task_ids:
        _enforce(db, checker, note_ids)


def enforce_everywhere(db: Connection) -> None:
    """Follow a change to the codebook."""
    checker = _checker(db)
    db.run(
        "UPDATE predictions SET label = json_extract(overruled, '$[0]'), "
        "value = json_extract(overruled, '$[1]'), confidence = json_extract(overruled, '$[2]'), "
        "overruled = NULL WHERE overruled NOTNULL AND (note_id, task_id) IN "
        "(SELECT id, task_id FROM note_states WHERE review_id ISNULL AND NOT frozen)"
    )
    if checker:
        _enforce(db, checker, db.column("SELECT id FROM notes"))


def broken(db: Connection) -> dict[int, list[Check]]:
    """The notes whose answers break a check, in order, each with those checks."""
    if not (checker := _checker(db)):
        return {}
    states = _states(db, checker, db.column("SELECT id FROM notes"))
    found = ((id, checker.broken({t: one.shown for t, one in states[id].items()})) for id in states)
    return dict(sorted((id, checks) for id, checks in found if checks))


def _checker(db: Connection) -> Checker | None:
    if not db.value("SELECT 1 FROM tasks WHERE json_extract(rules, '$.checks') NOTNULL"):
        return None
    return Checker(Codebook(db).tasks(retired=True))


def _states(
    db: Connection, checker: Checker, note_ids: Collection[int]
) -> dict[int, dict[int, _State]]:
    """By note, then by task. A task is left out where it has no answer, or does not apply."""
    states: dict[int, dict[int, _State]] = defaultdict(dict)
    for task_id in checker.task_ids:
        rows = db.rows_at_once(
            "n.id, iif(review_id ISNULL, suggestion, review_label), "
            "iif(review_id ISNULL, suggested_value, review_value), review_id NOTNULL OR frozen, "
            "overruled",
            f"FROM json_each(?) j CROSS JOIN {states_of(task_id)} n ON n.id = j.value "
            "LEFT JOIN predictions p ON p.note_id = n.id AND p.task_id = n.task_id "
            "WHERE status != 'not applicable'",
            ids(note_ids),
        )
        for note_id, label, value, is_fixed, overruled in rows:
            if shown := Answer.of(label, value):
                made = Answer(*json.loads(overruled)[:2]) if overruled and not is_fixed else shown
                states[note_id][task_id] = _State(shown, made, bool(is_fixed))
    return states


def _enforce(db: Connection, checker: Checker, note_ids: Collection[int]) -> None:
    for note_id, states in _states(db, checker, note_ids).items():
        made = {task_id: one.made for task_id, one in states.items()}
        if all(one.shown == one.made for one in states.values()) and not checker.broken(made):
            continue
        offered = _offers(db, note_id, [id for id, one in states.items() if not one.is_fixed])
        for task_id, answer in checker.respecting(made, offered).items():
            if answer != states[task_id].shown:
                (first, sureness), *_ = offers = offered[task_id]
                db.run(
                    "UPDATE predictions SET label = ?, value = ?, confidence = ?, overruled = ? "
                    "WHERE note_id = ? AND task_id = ?",
                    answer.label,
                    answer.value,
                    dict(offers)[answer],
                    None if answer == first else json.dumps([first.label, first.value, sureness]),
                    note_id,
                    task_id,
                )


def _offers(db: Connection, note_id: int, task_ids: Sequence[int]) -> dict[int, Offers]:
    """Each prediction as it was made, and then the answers that it thought less likely."""
    rows = db.rows(
        "SELECT task_id, ifnull(overruled, json_array(label, value, confidence)), probabilities, "
        f"candidates FROM predictions WHERE note_id = ? AND task_id {_AMONG}",
        note_id,
        ids(task_ids),
    )
    offered: dict[int, Offers] = {}
    for task_id, made, probabilities, candidates in rows:
        label, value, confidence = json.loads(made)
        chances = np.frombuffer(probabilities, "<f4").tolist()
        others = {Answer(at): chance for at, chance in enumerate(chances)}
        if candidates or value is not None:
            others = {Answer(NOT_STATED): chances[NOT_STATED]}
            others |= {one.answer: one.probability for one in unpack_candidates(candidates or "[]")}
        others.pop(Answer(label, value), None)
        ranked = sorted(others.items(), key=lambda pair: -pair[1])
        offered[task_id] = [(Answer(label, value), confidence), *ranked]
    return offered
