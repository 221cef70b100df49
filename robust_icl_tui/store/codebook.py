"""The project's tasks: their names, their order and their rules."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from robust_icl_tui.codebook.conditions import Passing
from robust_icl_tui.codebook.named_task import NamedTask, Rules, ancestors, grouped
from robust_icl_tui.store.connection import Connection, ids
from robust_icl_tui.store.wordings import parse_wording

FIRST_TASK = 1
_rules = lru_cache(256)(Rules.from_json)


class TaskRow(NamedTuple):
    id: int
    name: str
    retired: bool


class Codebook:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def rows(self) -> list[TaskRow]:
        rows = self._db.rows("SELECT id, name, retired FROM tasks ORDER BY position")
        return [TaskRow(id, name, bool(retired)) for id, name, retired in rows]

    def tasks(self, *, retired: bool = False) -> list[NamedTask]:
        """In order, as they are worded now. With `retired`, those too."""
        return self._select("? OR NOT retired", retired)

    def get(self, task_id: int) -> NamedTask:
        return self._select("t.id = ?", task_id)[0]

    def add(self, name: str) -> int:
        """At the end. Its first wording must follow in the same transaction."""
        return self._db.run(
            "INSERT INTO tasks (name, position) SELECT ?, ifnull(max(position), 0) + 1 FROM tasks",
            name,
        )

    def arrange(self, tasks: Sequence[NamedTask]) -> None:
        """Give every task its name, rules and place. Wordings are left as they are."""
        with self._db.write():
            self._db.many(
                "UPDATE tasks SET name = ?, position = ?, retired = ?, rules = ? WHERE id = ?",
                (
                    (one.name, place, one.retired, one.rules.to_json(), one.id)
                    for place, one in enumerate(grouped(tasks), 1)
                ),
            )
            self._db.run("DELETE FROM conditions")
            types = {one.id: one.task.type for one in tasks}
            self._db.many(
                "INSERT INTO conditions VALUES (?, ?, ?, ?)",
                (
                    (one.id, parent_id, ids(passing.labels), _tests(passing, types[parent_id]))
                    for one in tasks
                    for parent_id, passing in ancestors(tasks, one).items()
                ),
            )

    def _select(self, where: str, value: int) -> list[NamedTask]:
        rows = self._db.rows_at_once(
            "position, id, name, retired, rules, "
            "(SELECT body FROM wordings WHERE task_id = t.id ORDER BY id DESC LIMIT 1)",
            f"FROM tasks t WHERE {where}",
            value,
        )
        return [
            NamedTask(name, parse_wording(body), _rules(rules), id, bool(gone))
            for _, id, name, gone, rules, body in sorted(rows)
        ]


def _tests(passing: Passing, type: str) -> str:
    """SQL compares a number as one, and a date as text."""
    typed = float if type == "number" else str
    return json.dumps([(sign, typed(value)) for sign, value in passing.tests])
