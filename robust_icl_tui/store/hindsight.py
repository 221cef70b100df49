"""The project as it stood at earlier events: what an export held, and what an import added."""

from math import inf
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.log import Log

_OF_IMPORT = (
    "NOT undone AND id IN "
    "(SELECT id FROM events WHERE kind = 'review' AND id < ? ORDER BY id DESC LIMIT ?)"
)
"""An import is one transaction that ends with its event, so its reviews come just before that."""


class PastReview(NamedTuple):
    id: int
    at_keyboard: bool
    undone: bool
    answer: Answer | None


class Hindsight:
    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._task_id = db, log.task_id
        self._undone_at = {event.data["review_id"]: event.id for event in log.events(["undo"])}
        self._drawings = log.events(["audit"])

    def reviews(self, note_id: int) -> list[PastReview]:
        """Newest first."""
        rows = self._db.rows(
            "SELECT id, kind = 'visible', undone, label, value FROM reviews "
            "WHERE note_id = ? AND task_id = ? ORDER BY id DESC",
            *(note_id, self._task_id),
        )
        return [PastReview._make((*row[:3], Answer.of(*row[3:]))) for row in rows]

    def held(self, note_id: int, answer: Answer | None, event_ids: list[int]) -> bool:
        """Whether the note's review gave this answer just after any of these events."""
        reviews = self.reviews(note_id) if event_ids else []
        for at in event_ids:
            standing = [r.answer for r in reviews if r.id <= at < self._undone_at.get(r.id, inf)]
            if standing[:1] == [answer]:
                return True
        return False

    def added_by(self, import_id: int, added: int) -> dict[int, Answer | None]:
        """What is left of an import's answers, by note."""
        rows = self._db.rows(
            f"SELECT note_id, label, value FROM reviews WHERE {_OF_IMPORT}", import_id, added
        )
        return {note_id: Answer.of(*answer) for note_id, *answer in rows}

    def hiding(self, note_id: int) -> tuple[int, Answer]:
        """The event that took a sampled note into the sample, and the prediction that it hid."""
        [(audit_id, draw, *frozen)] = self._db.rows(
            "SELECT audit_id, draw, label, value FROM frozen WHERE note_id = ? AND task_id = ?",
            note_id,
            self._task_id,
        )
        return next(
            (event.id, Answer(*frozen))
            for event in self._drawings
            if event.data.get("audit_id", event.id) == audit_id
            and draw < event.data.get("sampled", event.data["size"])
        )


def imported_reviews(db: Connection, import_id: int, added: int) -> list[tuple[int, int, bool]]:
    """Newest first, each review left of an import: its id, its note, and if an audit has it."""
    return db.rows(
        "SELECT id, note_id, kind = 'audit' AND EXISTS (SELECT 1 FROM frozen f "
        "WHERE f.note_id = r.note_id AND f.task_id = r.task_id AND sampled AND audit_id < r.id) "
        f"FROM reviews r WHERE {_OF_IMPORT} ORDER BY id DESC",
        import_id,
        added,
    )
