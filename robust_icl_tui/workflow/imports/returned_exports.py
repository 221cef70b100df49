"""Telling what a file of answers held and showed when it left the project as an export."""

import re

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.files.names import name_key
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.store.hindsight import Hindsight
from robust_icl_tui.store.notes import STATUSES, Note
from robust_icl_tui.store.store import Store

_CONFIDENCE = re.compile(r"0?[.,]\d+|1([.,]0*)?")


class ReturnedExport:
    """An export has no mark of its own, so it is known by its columns or its number of rows.

    A file that came from no export repeats nothing, and shows only what is in its own cells.
    """

    def __init__(self, store: Store, file: Records) -> None:
        self._hindsight = Hindsight(store.db, store.log)
        self._columns = {
            name_key(name): name for name in file.extra_columns if name != file.columns.label
        }
        self._has_predictions = name_key("predicted_label") in self._columns
        has_our_columns = self._has_predictions or any(
            self._status(record) for record in file.records
        )
        exports = store.log.events(["export"])
        labels, samples = (
            [
                event
                for event in exports
                if event.data["of"] == of
                and (has_our_columns or event.data.get("rows") == file.read)
            ]
            for of in ("labels", "audit")
        )
        if has_our_columns:
            samples = []
        self._revisions = [event.data.get("revision", event.id) for event in labels + samples]
        self._showing_predictions = [] if samples else [event.id for event in labels]

    def repeats(self, record: Record, note: Note, label: int | None) -> bool:
        """Whether the answer is the one that the export wrote into this row."""
        if self._status(record) not in (None, "reviewed"):
            return False
        # An export writes a review into `label` too, where it stays when the answer is edited.
        if (written := self._cell(record, "label")) and fold(written) != fold(record.label):
            return False
        return bool(self._revisions) and self._hindsight.held(note.id, label, self._revisions)

    def disclosed(self, record: Record, note: Note) -> int | None:
        """The prediction of a note that an audit hides, if this file showed one in its row."""
        hidden_at, prediction = self._hindsight.hiding(note.id)
        if (
            self._cell(record, "predicted_label")
            or self._cell(record, "label")
            or _CONFIDENCE.fullmatch(self._cell(record, "confidence"))
        ):
            return prediction
        if self._has_predictions or self._status(record) in ("pending", "failed"):
            return None
        # The columns have been deleted, perhaps only after the answers were typed.
        return prediction if any(at < hidden_at for at in self._showing_predictions) else None

    def _status(self, record: Record) -> str | None:
        status = fold(self._cell(record, "status"))
        return status if status in STATUSES else None

    def _cell(self, record: Record, name: str) -> str:
        column = self._columns.get(name_key(name))
        return record.extra[column].strip() if column else ""
