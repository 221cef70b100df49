"""A task's question and labels, as they are and as they were."""

import json
from dataclasses import asdict
from functools import lru_cache

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.store.connection import Connection


class Wordings:
    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id

    def latest_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM wordings WHERE task_id = ?", self._task_id))

    def get(self, wording_id: int) -> Task:
        return parse_wording(self._db.value("SELECT body FROM wordings WHERE id = ?", wording_id))

    def since(self, wording_id: int) -> list[Task]:
        """That wording and the later ones, in order."""
        later = "SELECT body FROM wordings WHERE task_id = ? AND id >= ? ORDER BY id"
        return list(map(parse_wording, self._db.column(later, self._task_id, wording_id)))

    def add(self, task: Task) -> int:
        body = json.dumps(asdict(task))
        return self._db.run("INSERT INTO wordings VALUES (NULL, ?, ?)", body, self._task_id)

    def amend(self, task: Task) -> None:
        """Change the wording in force in a way that its prompts do not show."""
        body = json.dumps(asdict(task))
        self._db.run("UPDATE wordings SET body = ? WHERE id = ?", body, self.latest_id())


@lru_cache(256)
def parse_wording(body: str) -> Task:
    fields = json.loads(body)
    labels = (
        Label(**label | {key: tuple(label.get(key, ())) for key in ("aliases", "terms")})
        for label in fields["labels"]
    )
    lists = {key: tuple(fields.get(key, ())) for key in ("terms", "order")}
    return Task(**fields | lists | {"labels": tuple(labels)})
