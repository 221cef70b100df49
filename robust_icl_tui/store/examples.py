"""Examples, and the user's verdicts on them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.store.connection import Connection, ids


@dataclass(frozen=True, repr=False)
class Example:
    id: int
    source_id: int
    key: str
    text: Text
    label: int
    verified: int | None
    dropped: bool
    value: str | None = None
    verified_value: str | None = None
    text_id: int = 0

    @property
    def answer(self) -> Answer:
        """What its source said."""
        return Answer(self.label, self.value)

    @property
    def verified_answer(self) -> Answer | None:
        return Answer.of(self.verified, self.verified_value)


@dataclass(frozen=True)
class ExampleArrays:
    """All examples without their text, as columns."""

    ids: NDArray[np.int64]
    source_ids: NDArray[np.int64]
    text_ids: NDArray[np.int64]
    copies: NDArray[np.int64]
    """Equal for copies of one text."""
    labels: NDArray[np.int64]
    verified: NDArray[np.int64]
    """The user's label, or -1."""
    usable: NDArray[np.bool_]
    """Neither dropped nor from an excluded source."""

    def __len__(self) -> int:
        return len(self.ids)

    def where(self, chosen: NDArray[np.bool_]) -> "ExampleArrays":
        return ExampleArrays(*(column[chosen] for column in vars(self).values()))


class Examples:
    """The examples that have a label for one task."""

    def __init__(self, db: Connection, task_id: int) -> None:
        self._db, self._task_id = db, task_id
        self._labelled = (
            f"examples e JOIN example_labels l ON l.example_id = e.id AND l.task_id = {task_id:d}"
        )

    def find(self, source_id: int, key: str) -> tuple[int, int, int] | None:
        """The id, text id and label of the example that the user knows by `key`."""
        rows = self._db.rows(
            f"SELECT id, text_id, label FROM {self._labelled} WHERE source_id = ? AND key = ?",
            source_id,
            key,
        )
        return rows[0] if rows else None

    def find_in_any_task(self, source_id: int, key: str) -> tuple[int, int] | None:
        """Its id and text id."""
        rows = self._db.rows(
            "SELECT id, text_id FROM examples WHERE source_id = ? AND key = ?", source_id, key
        )
        return rows[0] if rows else None

    def add(
        self, source_id: int, key: str, text_id: int, patient: str, answer: Answer | int
    ) -> int:
        """Gives its id. An example that another task has already gains this task's label."""
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        known = self.find_in_any_task(source_id, key)
        example_id = (
            known[0]
            if known
            else self._db.run(
                "INSERT INTO examples (source_id, key, text_id, patient) VALUES (?, ?, ?, ?)",
                *(source_id, key, text_id, patient),
            )
        )
        self._db.run(
            "INSERT INTO example_labels (example_id, task_id, label, value) VALUES (?, ?, ?, ?)",
            *(example_id, self._task_id, answer.label, answer.value),
        )
        return example_id

    def any(self) -> bool:
        one = "SELECT 1 FROM example_labels WHERE task_id = ? LIMIT 1"
        return bool(self._db.value(one, self._task_id))

    def counts(self) -> dict[int, int]:
        return dict(self._db.rows(f"SELECT source_id, count(*) FROM {self._labelled} GROUP BY 1"))

    def of_source(self, source_id: int, *, in_any_task: bool = False) -> list[int]:
        table = "examples" if in_any_task else self._labelled
        return self._db.column(f"SELECT id FROM {table} WHERE source_id = ? ORDER BY id", source_id)

    def get(self, example_ids: Iterable[int]) -> list[Example]:
        """In the order asked for."""
        rows = self._db.rows(
            "SELECT e.id, source_id, e.key, content, label, verified, dropped, l.value, "
            "verified_value, text_id FROM json_each(?) j "
            f"CROSS JOIN {self._labelled} JOIN texts t ON t.id = text_id "
            "WHERE e.id = j.value ORDER BY j.key",
            ids(example_ids),
        )
        return [
            Example(id, source_id, key, Text.from_json(text), label, verified, bool(out), *rest)
            for id, source_id, key, text, label, verified, out, *rest in rows
        ]

    def arrays(self) -> ExampleArrays:
        rows = self._db.rows(
            "SELECT e.id, e.source_id, text_id, "
            "(SELECT min(id) FROM texts WHERE digest = t.digest), label, ifnull(verified, -1), "
            f"NOT (dropped OR excluded) FROM {self._labelled} "
            "JOIN arms a ON a.source_id = e.source_id AND a.task_id = l.task_id "
            "JOIN texts t ON t.id = text_id ORDER BY e.id"
        )
        id, source, text, copy, label, verified, usable = np.array(rows, np.int64).reshape(-1, 7).T
        return ExampleArrays(id, source, text, copy, label, verified, usable.astype(bool))

    def values(self) -> dict[int, tuple[str | None, str | None]]:
        """The source's value and the user's, by the example's id."""
        rows = self._db.rows(f"SELECT id, value, verified_value FROM {self._labelled}")
        return {id: (value, verified) for id, value, verified in rows}

    def judge(self, example_id: int, verified: Answer | None, dropped: bool) -> None:
        label, value = (verified.label, verified.value) if verified else (None, None)
        self._db.run(
            "UPDATE example_labels SET verified = ?, verified_value = ?, dropped = ? "
            "WHERE example_id = ? AND task_id = ?",
            *(label, value, dropped, example_id, self._task_id),
        )
