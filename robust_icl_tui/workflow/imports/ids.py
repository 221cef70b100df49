"""Which note, and which patient, a file's row means, though its ids may be written another way."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from robust_icl_tui.codebook.task import name_key
from robust_icl_tui.files import redcap_records
from robust_icl_tui.files.cells import EXCEL_ERRORS, cleaned
from robust_icl_tui.files.names import named
from robust_icl_tui.files.records import Record, Records, Refusal
from robust_icl_tui.files.redcap_records import RedcapRow
from robust_icl_tui.store import imports
from robust_icl_tui.store.imports import NoteRow
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.imports.accounts import RowRefused

Key = TypeVar("Key", bound=Hashable)

_NUMBER = re.compile(r"0*([0-9]+?)(?:[.,]0+)?")
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]+", re.IGNORECASE)
"""What Excel saves of a long number."""
_NOBODY = re.compile(
    r"[\W_]*|[0 .-]+|-1|-9+|x+|n\.?/?a\.?|none|nil|null|unk(nown)?|missing|blank|tb[cd]"
    r"|anon(ymous)?|redacted|not (known|available|recorded|given)",
    re.IGNORECASE,
)
_NINES = re.compile(r"9{4,}")
_SHOWN = 3


def _as_number(id: str) -> str:
    """Without the zeros before it and the `.0` after it, which spreadsheets drop and add."""
    return found[1] if (found := _NUMBER.fullmatch(id)) else id


class NoteIds:
    """Finds the project's notes, as they stood before this file, by what its rows call them."""

    def __init__(self, store: Store, file: Records) -> None:
        self._store, self._file = store, file
        self._last = imports.last_note(store.db)
        column = file.record_column or redcap_records.record_column(store.codebook.tasks())
        is_record = name_key(file.columns.id or column) == name_key(column)
        self._record_column = column if is_record else ""

    def answered(self, record: Record) -> str:
        """The id of the note that a row of answers is about."""
        found = self._of_redcap_row(record)
        if not found and (exact := self._store.notes.find(record.id)):
            if self._is_elsewhere(exact[0], record):
                raise RowRefused("this record has no note in that event or instance")
            return record.id
        found = (
            found
            or self._by_column.get(record.id)
            or self._by_number.get(_as_number(record.id), [])
        )
        if len(found) == 1:
            return found[0].key
        if found:
            raise RowRefused("several notes could have this id")
        if _ROUNDED.fullmatch(record.id):
            raise RowRefused("a spreadsheet has rounded this id; use an .xlsx file, which keeps it")
        raise RowRefused("no note has this id")

    def again(self, record: Record, text_id: int | None) -> int | None:
        """The note that a row of notes repeats under another id."""
        rows = self._of_redcap_row(record)
        if rows and self._file.record_column and all(note.text_id != text_id for note in rows):
            raise RowRefused("this row of REDCap's is in the project already, with another text")
        if not self._file.record_column:
            rows = [note for note in rows if note.date in ("", record.date)]
        if record.has_id and text_id:
            rows += self._by_column.get(record.id, [])
            if not self._store.notes.find(record.id):
                alike = self._by_number.get(_as_number(record.id), [])
                rows += [note for note in alike if note.key not in self._ids]
        return next((note.id for note in rows if note.text_id == text_id), None)

    def for_new(self, record: Record) -> str:
        """A REDCap record's first note may have taken the id that this row has in its file."""
        row = self._row(record)
        is_taken = self._file.record_column and row and self._store.notes.find(record.id)
        if row and (is_taken or (record.has_id and row.record in self._records)):
            return "/".join(filter(None, row))
        return record.id

    def _row(self, record: Record) -> RedcapRow | None:
        if not self._record_column:
            return None
        row = redcap_records.row_of(record.id, record.extra, self._record_column)
        return row if row.record else None

    def _of_redcap_row(self, record: Record) -> list[NoteRow]:
        row = self._row(record)
        return [*self._by_row.get(row, ())] if row and self._rows[row] == 1 else []

    def _is_elsewhere(self, note_id: int, record: Record) -> bool:
        """Whether the note is of the row's record, but of another event or instance."""
        if not (row := self._row(record) if self._file.record_column else None):
            return False
        [note] = imports.note_rows(self._store.db, note_id, note_id)
        own = redcap_records.row_of(note.key, note.extra, self._record_column)
        return any(own[1:]) and own != row

    @cached_property
    def _notes(self) -> list[NoteRow]:
        return imports.note_rows(self._store.db, self._last)

    @cached_property
    def _ids(self) -> set[str]:
        return {record.id for record in self._file.records}

    @cached_property
    def _rows(self) -> Counter[RedcapRow | None]:
        return Counter(map(self._row, self._file.records))

    @cached_property
    def _records(self) -> set[str]:
        return {row.record for row in self._by_row} if self._file.record_column else set()

    @cached_property
    def _by_row(self) -> dict[RedcapRow, list[NoteRow]]:
        return self._index(lambda n: redcap_records.row_of(n.key, n.extra, self._record_column))

    @cached_property
    def _by_number(self) -> dict[str, list[NoteRow]]:
        return self._index(lambda note: _as_number(note.key))

    @cached_property
    def _by_column(self) -> dict[str, list[NoteRow]]:
        """An earlier import may have kept this file's id column as one of the other columns."""
        kept = named(self._store.state.get("columns", []), name_key(self._file.columns.id or ""))
        return self._index(lambda note: cleaned(note.extra.get(kept[0], ""))) if kept else {}

    def _index(self, key: Callable[[NoteRow], Key]) -> dict[Key, list[NoteRow]]:
        index = defaultdict(list)
        for note in self._notes:
            index[key(note)].append(note)
        return dict(index)


def with_note_ids(store: Store, file: Records) -> Records:
    """A file of answers with its notes' ids as the project has them, less the rows of no note."""
    ids, records, refused = NoteIds(store, file), [], list(file.refused)
    for record in file.records:
        try:
            records.append(replace(record, id=ids.answered(record)))
        except RowRefused as refusal:
            refused.append(Refusal(record.line, str(refusal), record.place))
    return replace(file, records=records, refused=sorted(refused, key=lambda one: one.line))


def with_patients(store: Store, file: Records) -> Records:
    """The file with one spelling for each patient, and with none where a cell names nobody."""
    written = Counter(record.group for record in file.records if record.group)
    if file.exact_patients is not None:  # or the next file would merge them after all
        store.state.set("exact_patients", file.exact_patients)
    if not written or store.state.get("exact_patients"):
        return file
    known = imports.patients(store.db)
    nobody = {id for id in written if _is_nobody(id, written)}
    meant = dict.fromkeys(nobody, "")
    if not file.record_column:  # to REDCap, 007 and 7 are two records
        first: dict[str, str] = {}
        for id in (*known, *sorted(written.keys() - nobody, key=_fullest_first)):
            first.setdefault(_alike(id), id)
        meant |= {id: first[_alike(id)] for id in written.keys() - nobody}
    meant = {old: new for old, new in meant.items() if old != new}
    if not meant:
        return file

    def settled(record: Record) -> Record:
        if (patient := meant.get(record.group)) is None:
            return record
        column = file.columns.group or ""
        cell = {column: patient} if patient and column in record.extra else {}
        return replace(record, group=patient, extra=record.extra | cell)

    remarks = []
    if merged := [f"{old} as {new}" for old, new in sorted(meant.items()) if new]:
        remarks.append(f"Took {count(len(merged), 'id')} for another spelling: {_some(merged)}.")
    if nobody:
        rows = count(sum(written[id] for id in nobody), "row")
        ids = _some([*map(repr, sorted(nobody))])
        remarks.append(f"Left {rows} with no patient, as {ids} names nobody.")
    remarks[-1] += " If the patients' ids are right as written, import it with --exact-patients."
    return replace(file, records=[*map(settled, file.records)], remarks=(*file.remarks, *remarks))


def _is_nobody(id: str, others: Iterable[str]) -> bool:
    if _NINES.fullmatch(id):  # unless the ids count up to it
        return str(int(id) - 1) not in others
    return bool(_NOBODY.fullmatch(id) or _ROUNDED.fullmatch(id) or id in EXCEL_ERRORS)


def _alike(id: str) -> str:
    """Codes in mixed case, such as FHIR's and hashed ones, do differ by case."""
    id = " ".join(id.split())
    return _as_number(id.casefold() if id.isupper() or id.islower() or id.istitle() else id)


def _fullest_first(id: str) -> tuple[bool, int, str]:
    return not id.isalnum(), -len(id), id


def _some(items: list[str]) -> str:
    return ", ".join(items[:_SHOWN]) + "…" * (len(items) > _SHOWN)
