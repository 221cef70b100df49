"""The task, and the small named values that a project remembers."""

import json
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from robust_icl_tui.store.connection import Connection
from robust_icl_tui.task import Label, Task


class State:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, key: str, default: Any = None) -> Any:
        stored = self._db.value("SELECT value FROM state WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def set(self, key: str, value: Any) -> None:
        self._db.run("REPLACE INTO state VALUES (?, ?)", key, json.dumps(value))

    def task_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM tasks"))

    def task(self, id: int | None = None) -> Task:
        """The task in force, or an earlier wording of it."""
        return _task(self._db.value("SELECT body FROM tasks WHERE id = ?", id or self.task_id()))

    def set_task(self, task: Task) -> int:
        return self._db.run("INSERT INTO tasks (body) VALUES (?)", json.dumps(asdict(task)))

    def amend_task(self, task: Task) -> None:
        """Change the task in force in a way that its prompts do not show."""
        body = json.dumps(asdict(task))
        self._db.run("UPDATE tasks SET body = ? WHERE id = ?", body, self.task_id())


@lru_cache(8)
def _task(body: str) -> Task:
    fields = json.loads(body)
    labels = (Label(**label | {"aliases": tuple(label["aliases"])}) for label in fields["labels"])
    return Task(**fields | {"labels": tuple(labels)})
