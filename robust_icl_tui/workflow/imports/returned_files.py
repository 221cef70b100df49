"""A file of answers that comes back: what it held and showed when it left, and what is new."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import cleaned, value
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.names import REVIEW_LABEL, name_key, usual_columns
from robust_icl_tui.files.reading import read_table, sheet_names
from robust_icl_tui.files.records import Record, Records, table_records
from robust_icl_tui.files.table import WORKBOOK_SUFFIXES, Table
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.hindsight import Hindsight
from robust_icl_tui.store.imports import checksum
from robust_icl_tui.store.notes import STATUSES, Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.imports.answer_cells import beside, with_values
from robust_icl_tui.workflow.imports.ids import with_note_ids
from robust_icl_tui.workflow.imports.spellings import usual_spellings

DATA_SHEET, DETAILS_SHEET = "Data", "Details"
_SHEETS = ("audit", "notes to read")
_CONFIDENCE = re.compile(r"0?[.,]\d+|1([.,]0*)?")


class ReturnedFile:
    """An export has no mark of its own, so it is known by its columns or its number of rows.

    A file that was imported before is known by having most of what that import added. Any other
    repeats nothing, and shows only what is in its own cells. `given` are its answers, by note.
    """

    def __init__(self, store: Store, file: Records, given: Mapping[int, Answer | None]) -> None:
        self._store, self._given = store, given
        self._hindsight = Hindsight(store.db, store.log)
        self._columns = {
            name_key(name): name for name in file.extra_columns if name != file.columns.label
        }
        self._has_predictions = name_key("predicted_label") in self._columns
        has_our_columns = self._has_predictions or any(map(self._status, file.records))
        exports = [
            event
            for event in store.log.events(["export"])
            if has_our_columns or event.data.get("rows") == file.read
        ]
        labels = [event for event in exports if event.data["of"] == "labels"]
        sheets = [event for event in exports if event.data["of"] in _SHEETS and not has_our_columns]
        self._revisions = [event.data.get("revision", event.id) for event in labels + sheets]
        self._showing_predictions = [] if sheets else [event.id for event in labels]

    def repeats(self, record: Record, note: Note, answer: Answer | None) -> bool:
        """Whether the answer is the one that an export wrote here, or that was imported before."""
        # An export writes a review into `label` too, where it stays when the answer is edited.
        written = self._cell(record, "label")
        is_typed = self._status(record) not in (None, "reviewed") or (
            written and fold(written) != fold(record.label)
        )
        if not is_typed and self._hindsight.held(note.id, answer, self._revisions):
            return True
        if note.status != "reviewed" or (is_typed and self._shows_review(note, written)):
            return False
        return self._hindsight.held(note.id, answer, self._imports)

    def _shows_review(self, note: Note, written: str) -> bool:
        """Then whoever typed another answer beside it meant to change it."""
        shown = reviewing.describe_answer(self._store.task, note.text, note.reviewed)
        is_same = fold(written) in (fold(shown), note.review_value)
        since = self._store.reviews.id_in_force(note.id) or 0
        return is_same and any(revision >= since for revision in self._revisions)

    @cached_property
    def _imports(self) -> list[int]:
        found = []
        for event in self._store.log.events(["import"]):
            if event.data["of"] == "reviews":
                added = self._hindsight.added_by(event.id, event.data["added"])
                if 2 * len(added.items() & self._given.items()) > len(added):
                    found.append(event.id)
        return found

    def disclosed(self, record: Record, note: Note) -> Answer | None:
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


def header_checksum(header: Sequence[str]) -> int:
    return checksum("|".join(header))


def refuse_data_sheet(store: Store, file: Records) -> None:
    """A workbook's first sheet has guesses, with no column to say so, even when saved by itself."""
    ours, has_others = header_checksum(file.header), file.header[len(file.columns.answers) + 1 :]
    for event in store.log.events(["export"]):
        if event.data.get("data_sheet") == ours and (has_others or event.data["rows"] == file.read):
            raise InputError(
                f"{file.path} is the sheet Data of an export, which holds the app's guesses, and "
                "those are never taken as reviews. Type answers into the sheet Details, or head "
                "each column that a person checked review_NAME. Nothing was added."
            )


def review_columns(header: Iterable[str]) -> list[str]:
    return [name for name in header if fold(name).startswith("review ")]


def unimported(store: Store, table: Table) -> int:
    """How many answers a person typed into this table that the project was never given."""
    own_columns = set(map(name_key, store.state.get("columns", [])))
    stores = {name_key(f"review_{one.named.name}"): one for one in store.of_each_task()}
    has_exported = any(event.data["of"] == "labels" for event in store.log.events(["export"]))
    typed: dict[str, dict[int, str]] = {}
    for column in review_columns(table.columns):
        if name_key(column) in own_columns - {*stores, REVIEW_LABEL}:
            continue
        others, typed[column] = beside(table.columns, column), {}
        for place, row in enumerate(table.rows):
            if cell := value(row, column):
                is_reviewed = value(row, others.get("status")) == "reviewed"
                twin = value(row, others.get("label")) if is_reviewed else ""
                if cell != twin or has_exported:
                    typed[column][place] = twin
    if not any(typed.values()):
        return 0
    note_ids, missing = _note_ids(store, table), 0
    for column, places in typed.items():
        # A sheet of one task does not name it, and a task may have been renamed since.
        is_named = name_key(column) in stores.keys() - {REVIEW_LABEL}
        suspects = [stores[name_key(column)]] if is_named else stores.values()
        missing += min(_not_given(one, table, column, places, note_ids) for one in suspects)
    return missing


def misplaced(table: Table) -> str:
    """A sentence on answers that were typed over an export's guesses, where any can be seen.

    A changed guess shows against `predicted_label`, the status pending, or the sheet Data.
    """
    ids, copies = next(iter(usual_columns(table.columns, "id")), None), {}
    if table.path.suffix.lower() in WORKBOOK_SUFFIXES and DATA_SHEET in sheet_names(table.path):
        with suppress(InputError):
            data = read_table(table.path, sheet=DATA_SHEET)
            copies = {value(row, ids): row.cells for row in data.rows if ids in row.cells}
    edits = 0
    for column in review_columns(table.columns):
        others = beside(table.columns, column)
        label, status, guess = map(others.get, ("label", "status", "predicted_label"))
        for row in table.rows if label and status else ():
            shown, review = value(row, label), value(row, column)
            copy = cleaned(copies.get(value(row, ids), {}).get(label or "", ""))
            if guess or value(row, status) == "pending":
                edits += bool(shown and not review and fold(shown) != fold(value(row, guess)))
            is_typed_too = review and (value(row, status) != "reviewed" or review != shown)
            edits += bool(copy and copy != shown and not is_typed_too and copy != review)
    if not edits:
        return ""
    return (
        f"{count(edits, 'answer')} in it took the place of the app's own, where no import reads. "
        "Type answers into the review_ columns."
    )


def _note_ids(store: Store, table: Table) -> list[int]:
    """For each row, or 0."""
    note_ids = [0] * len(table.rows)
    with suppress(InputError):
        ids = tuple(usual_columns(table.columns, "id"))
        file = table_records(table, "reviews", Columns(answers=ids, id=next(iter(ids), None)))
        for record in with_note_ids(store, file).records:
            note_ids[record.place - 1] = (store.notes.find(record.id) or (0,))[0]
    return note_ids


def _not_given(
    store: Store, table: Table, column: str, places: Mapping[int, str], note_ids: Sequence[int]
) -> int:
    """`places` are the rows to look at, each with the other copy of an exported review.

    An export writes a review twice, and a person who edits one usually leaves the other.
    """
    if not places:
        return 0
    task = store.task
    samples: dict[str, list[second_opinions.Opinion]] = defaultdict(list)
    for one in second_opinions.opinions(store.db):
        samples[one.reviewer] += [one] * (one.task_id == store.task_id)
    # A second reviewer may well agree with the first, so in their sheet a review shows nothing.
    is_blind, listed = "status" not in beside(table.columns, column), set(note_ids)
    theirs = [own for own in samples.values() if is_blind and listed <= {o.note_id for o in own}]
    opinions = defaultdict(list)
    for one in (one for own in theirs for one in own):
        opinions[one.note_id].append(one)
    notes = {note.id: note for note in store.notes.get({note_ids[place] for place in places})}
    hindsight = Hindsight(store.db, store.log)

    def is_given(read: Table, place: int) -> bool:
        is_untouched = value(table.rows[place], column) == places[place]
        if not (note := notes.get(note_ids[place])):
            return is_untouched  # the note has been erased
        cell = value(read.rows[place], column)
        cell = usual_spellings(task, [cell]).get(fold(cell), cell)
        try:
            is_open = reviewing.is_cannot_tell(task, cell)
            answer = None if is_open else task.answer_type.parse(cell, note.text)
        except InputError:
            return is_untouched
        asked = opinions[note.id]
        if any(one.answer_id and one.answer == answer for one in asked):
            return True
        if not all(one.answer_id for one in asked):
            return False
        if note.status == "reviewed" and note.reviewed == answer:
            return True
        return any(
            is_untouched or (not places[place] if one.at_keyboard else not one.undone)
            for one in hindsight.reviews(note.id)
            if one.answer == answer
        )

    orders = ("dmy", "mdy")[: 1 + task.answer_type.takes_value]
    readings = [with_values(table, {column: store.named}, order) for order in orders]
    return min(sum(not is_given(read, place) for place in places) for read in readings)
