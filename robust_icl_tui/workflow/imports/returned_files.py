"""A file of answers that comes back: what it held and showed when it left, and what is new."""

import re
from collections import defaultdict
from collections.abc import Iterable

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import typed, value
from robust_icl_tui.files.names import name_key, usual_columns
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.files.table import Table
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.hindsight import Hindsight
from robust_icl_tui.store.notes import STATUSES, Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.imports.spellings import usual_spellings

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


def review_columns(header: Iterable[str]) -> list[str]:
    return [name for name in header if fold(name).startswith("review ")]


def unimported(store: Store, table: Table) -> int:
    """How many answers a person typed into this table that the project was never given."""
    ids = next(iter(usual_columns(table.columns, "id")), None)
    known = [store.notes.find(typed(row, ids)) for row in table.rows]
    note_ids = [one[0] if one else 0 for one in known]
    columns = {name_key(name): name for name in table.columns}
    own_columns = set(map(name_key, store.state.get("columns", [])))
    tasks = {name_key(one.named.name): one for one in store.of_each_task()}
    missing = 0
    for column in review_columns(table.columns):
        name = name_key(column).removeprefix("review")
        if name_key(column) in own_columns and name not in (*tasks, "label"):
            continue
        status = columns.get(f"{name}status") or columns.get("status")
        cells = []
        for note_id, row in zip(note_ids, table.rows, strict=True):
            # An export writes a review twice, and a person who edits one leaves the other.
            twin = value(row, columns.get(name)) if value(row, status) == "reviewed" else ""
            if (cell := value(row, column)) and cell != twin:
                cells.append((note_id, cell, bool(twin)))
        # A sheet of one task does not name it, and a task may have been renamed since.
        suspects = [tasks[name]] if name in tasks else tasks.values()
        blind = set() if status else set(note_ids)
        missing += min(_not_given(one, cells, blind) for one in suspects) if cells else 0
    return missing


def _not_given(store: Store, cells: list[tuple[int, str, bool]], blind: set[int]) -> int:
    """Each cell has its note, and whether it overwrote an export's. `blind` are a sheet's notes."""
    task, samples = store.task, defaultdict(list)
    for one in second_opinions.opinions(store.db):
        samples[one.reviewer] += [one] * (one.task_id == store.task_id)
    # A second reviewer may well agree with the first, so there a review shows nothing.
    theirs = [own for own in samples.values() if blind and blind <= {one.note_id for one in own}]
    awaited = {one.note_id for own in theirs for one in own if not one.answer_id}
    opinions = {(one.note_id, one.label) for own in theirs for one in own if one.answer_id}
    notes = {note.id: note for note in store.notes.get({id for id, _, _ in cells})}
    hindsight = Hindsight(store.db, store.log)

    def is_given(note_id: int, cell: str, is_edit: bool) -> bool:
        if not (note := notes.get(note_id)):
            return False
        try:
            cannot_tell = reviewing.is_cannot_tell(task, cell)
            spelt = usual_spellings(task, [cell]).get(fold(cell), cell)
            answer = None if cannot_tell else reviewing.find_label(task, note.text, spelt)
        except InputError:
            return False
        if (note.id, answer) in opinions or note.id in awaited:
            return (note.id, answer) in opinions
        return answer in hindsight.given(note.id, from_files=is_edit)

    return sum(
        id not in notes or not is_given(notes[id], cell, is_edit) for id, cell, is_edit in cells
    )
