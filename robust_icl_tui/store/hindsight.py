"""The project as it stood at earlier events: what an export held, and what an import added."""

from math import inf

from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.log import Log


class Hindsight:
    def __init__(self, db: Connection, log: Log) -> None:
        self._db, self._task_id = db, log.task_id
        self._undone_at = {event.data["review_id"]: event.id for event in log.events(["undo"])}
        self._drawings = log.events(["audit"])

    def held(self, note_id: int, label: int | None, event_ids: list[int]) -> bool:
        """Whether the note's review gave this label just after any of these events."""
        reviews = self._db.rows(
            "SELECT id, label FROM reviews WHERE note_id = ? AND task_id = ? ORDER BY id DESC",
            note_id,
            self._task_id,
        )
        for at in event_ids:
            standing = [own for id, own in reviews if id <= at < self._undone_at.get(id, inf)]
            if standing[:1] == [label]:
                return True
        return False

    def given(self, note_id: int, *, from_files: bool = False) -> list[int | None]:
        """The answers that the note has had, less those of an import that was taken back."""
        return self._db.column(
            "SELECT label FROM reviews WHERE note_id = ? AND task_id = ? "
            "AND iif(kind = 'visible', NOT ?, NOT undone) UNION "
            "SELECT label FROM items JOIN reviews ON id = review_id "
            "WHERE items.note_id = ?1 AND items.task_id = ?2",
            *(note_id, self._task_id, from_files),
        )

    def hiding(self, note_id: int) -> tuple[int, int]:
        """The event that took a sampled note into the sample, and the prediction that it hid."""
        [(audit_id, draw, label)] = self._db.rows(
            "SELECT audit_id, draw, label FROM frozen WHERE note_id = ? AND task_id = ?",
            note_id,
            self._task_id,
        )
        return next(
            (event.id, label)
            for event in self._drawings
            if event.data.get("audit_id", event.id) == audit_id
            and draw < event.data.get("sampled", event.data["size"])
        )


def imported_reviews(db: Connection, import_id: int, added: int) -> list[tuple[int, int, bool]]:
    """Newest first, each review left of an import: its id, its note, and whether an audit has it.

    An import is one transaction that ends with its event, so its reviews come just before that.
    """
    return db.rows(
        "SELECT id, note_id, kind = 'audit' AND EXISTS (SELECT 1 FROM frozen f "
        "WHERE f.note_id = r.note_id AND f.task_id = r.task_id AND sampled AND audit_id < r.id) "
        "FROM reviews r "
        "WHERE NOT undone AND id IN "
        "(SELECT id FROM events WHERE kind = 'review' AND id < ? ORDER BY id DESC LIMIT ?) "
        "ORDER BY id DESC",
        import_id,
        added,
    )
