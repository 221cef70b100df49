"""Answers for REDCap's Data Import Tool: in its codes, on the rows where it keeps their fields.

REDCap makes a new record of an id that it does not know, so a row is never guessed.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask, RedcapField
from robust_icl_tui.codebook.task import name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.names import is_hospital_number, is_note_id
from robust_icl_tui.files.redcap_records import KEY_COLUMNS, RedcapRow, row_of
from robust_icl_tui.files.writing import Cell, Code
from robust_icl_tui.store import imports
from robust_icl_tui.store.imports import NoteRow
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count

_UNIQUE_EVENT = re.compile(r"[a-z0-9_]+_arm_\d+[a-z]*")
_NUMBER = re.compile(r"number(?:_(\d)dp)?(_comma_decimal)?")
_PLAIN_CODE = re.compile(r"-[0-9][0-9.,]*")


@dataclass(frozen=True)
class Place:
    """What the user has said of where the answers belong. The notes show the rest."""

    record_column: str | None = None
    form: str | None = None
    event: str | None = None
    instance: int | None = None


def coded_tasks(tasks: Sequence[NamedTask], form: str | None) -> list[NamedTask]:
    coded = [one for one in tasks if one.rules.redcap]
    if not coded:
        raise InputError(
            "No task here came from a REDCap data dictionary, so there are no codes to write. "
            "Give the dictionary to `task --codebook`."
        )
    if chosen := [one for one in coded if not form or name_key(_field(one).form) == name_key(form)]:
        return chosen
    forms = dict.fromkeys(_field(one).form for one in coded)
    raise InputError(f"No task is on the form {form!r}. The forms are: {', '.join(forms)}.")


class RedcapTable:
    def __init__(self, store: Store, tasks: Sequence[NamedTask], place: Place) -> None:
        self._tasks, self._place = tasks, place
        self._name = _field(tasks[0]).record_column
        self._column = place.record_column or self._name
        self._notes = {n.id: n for n in imports.note_rows(store.db, imports.last_note(store.db))}
        self._rows = {id: row_of(n.key, n.extra, self._column) for id, n in self._notes.items()}
        self._events = dict.fromkeys(row.event for row in self._rows.values() if row.event)
        self._repeating = {
            (row.event, name_key(row.instrument)) for row in self._rows.values() if row.instance
        }
        self._id_columns: list[str] = store.state.get("id_columns", [])
        known = {*map(name_key, (*self._id_columns, *store.state.get("columns", []))), "id"}
        if place.record_column and name_key(place.record_column) not in known:
            raise InputError(f"The notes have no column {place.record_column!r}.")
        self._stand_ins: dict[str, None] = {}
        self._unfit: Counter[str] = Counter()

    def table(
        self, answered: Iterable[tuple[Sequence[int], Sequence[Answer | None]]], by_patient: bool
    ) -> tuple[list[str], list[list[Cell]]]:
        """From each row's notes and answers. A blank leaves what REDCap holds as it is."""
        rows: dict[RedcapRow, list[Cell]] = {}
        taken = set()
        for note_ids, answers in answered:
            cells = list(map(self._cell, self._tasks, answers))
            if all(cell is None for cell in cells):
                continue
            where = self._of_patient(note_ids) if by_patient else self._of_note(note_ids[0])
            if where in taken:
                raise self._shared(where, by_patient)
            taken.add(where)
            for at, (one, cell) in enumerate(zip(self._tasks, cells, strict=True)):
                if cell is not None:
                    row = self._on_form(where, one, by_patient)
                    rows.setdefault(row, [None] * len(cells))[at] = cell
        repeats = any(row.instance for row in rows)
        used = [True, bool(self._events or self._place.event), repeats, repeats]

        def keys(names: Iterable[str]) -> list[str]:
            return [name for name, is_used in zip(names, used, strict=True) if is_used]

        header = [*keys((self._name, *KEY_COLUMNS)), *(_field(t).column for t in self._tasks)]
        return header, [[*map(_code, keys(row)), *cells] for row, cells in rows.items()]

    def remarks(self) -> Iterator[str]:
        if self._stand_ins:
            yield (
                f"The notes have no column {self._name!r}, so the records are "
                f"{' and '.join(self._stand_ins)}. Check that REDCap knows them so, or it will "
                "make new records. --record-column names another column."
            )
        for name, times in self._unfit.items():
            yield f"Left {count(times, 'answer')} to {name} blank, which its field would refuse."

    def _of_note(self, note_id: int) -> RedcapRow:
        note, row = self._notes[note_id], self._rows[note_id]
        record = self._record(note) or self._own_id(note)
        if self._place.event and self._place.event != row.event:
            row = RedcapRow(record, self._place.event)
        if self._events and not row.event:
            raise InputError(f"Note {note.key} has no event, and others have. Give one: --event.")
        return row._replace(record=record, event=self._event(row.event))

    def _of_patient(self, note_ids: Sequence[int]) -> RedcapRow:
        notes = [self._notes[note_id] for note_id in note_ids]
        records = sorted({self._record(note) for note in notes} - {""})
        if records[1:]:
            raise InputError(
                f"The patient {notes[0].patient} has the records {' and '.join(records[:2])}, and "
                "a row takes one. Correct the notes, or export by note."
            )
        if not self._place.event and len(self._events) > 1:
            raise InputError(
                "The REDCap project has events, so a patient's row needs one. Name the event that "
                f"has this form with --event, such as {', '.join([*self._events][:5])}."
            )
        event = self._place.event or next(iter(self._events), "")
        return RedcapRow(records[0] if records else self._patient_id(notes[0]), self._event(event))

    def _record(self, note: NoteRow) -> str:
        """Empty unless the note's file gave its record as such."""
        row, column = self._rows[note.id], name_key(self._column)
        if column in map(name_key, note.extra):
            if not row.record:
                raise InputError(
                    f"Note {note.key} has no {self._column}. Fill it in, and add its file again."
                )
            return row.record
        if column == "id" or [*map(name_key, self._id_columns)] == [column] or any(row[1:]):
            is_numbered = note.patient and note.key.startswith(f"{note.patient}/")
            return note.patient if is_numbered else row.record
        return ""

    def _own_id(self, note: NoteRow) -> str:
        named = self._id_columns
        if not self._rows[note.id].record or any(map(is_hospital_number, named)):
            raise self._no_record(note, "its id is not one of REDCap's")
        if note.patient not in ("", note.key) and (of_notes := [*filter(is_note_id, named)]):
            raise self._no_record(note, f"{of_notes[0]!r} names notes", ", or choose --by patient")
        self._stand_ins["the notes' ids"] = None
        return note.key

    def _patient_id(self, note: NoteRow) -> str:
        if not note.patient:
            return self._own_id(note)
        columns = [name for name, cell in note.extra.items() if cell.strip() == note.patient]
        if columns and all(map(is_hospital_number, columns)):
            raise self._no_record(note, f"{columns[0]!r} is the hospital's number")
        self._stand_ins["the patients' ids"] = None
        return note.patient

    def _no_record(self, note: NoteRow, cause: str, other_way: str = "") -> InputError:
        return InputError(
            f"Note {note.key} has no {self._name}, and {cause}, so REDCap would make a new record "
            f"of it. Add the notes' file again with a column {self._name!r}, or name the column "
            f"that holds the records with --record-column{other_way}."
        )

    def _event(self, event: str) -> str:
        if event and not _UNIQUE_EVENT.fullmatch(event):
            raise InputError(
                f"REDCap takes an event's unique name, such as week_1_arm_1, and not {event!r}. "
                "Add the notes from a raw export, or give the name with --event."
            )
        return event

    def _on_form(self, row: RedcapRow, one: NamedTask, by_patient: bool) -> RedcapRow:
        """A field may stand only on a row of its own instrument."""
        form = _field(one).form
        if self._place.instance:
            instrument = "" if (row.event, "") in self._repeating else form
            return row._replace(instrument=instrument, instance=str(self._place.instance))
        if not form and any(instrument for _, instrument in self._repeating):
            raise InputError(
                f"The form of {one.name} is not known. Give the dictionary to `task --codebook` "
                "again."
            )
        if row.instrument and name_key(row.instrument) != name_key(form):
            raise InputError(
                f"{one.name} is on the form {form!r}, and the notes are rows of the repeating form "
                f"{row.instrument!r}. Choose --by patient, or that form alone (--form)."
            )
        if not row.instance and {(row.event, ""), (row.event, name_key(form))} & self._repeating:
            raise InputError(
                f"The form {form!r} repeats, so each row needs an instance. "
                f"{'Export it by note, or give' if by_patient else 'Give'} one with --instance."
            )
        return row._replace(instrument=form) if row.instrument else row

    def _shared(self, row: RedcapRow, by_patient: bool) -> InputError:
        advice = "Correct the notes' patients" if by_patient else "Choose --by patient"
        return InputError(
            f"Several {'patients' if by_patient else 'notes'} have the same {self._name}, "
            f"{row.record}, and REDCap takes one row for each. {advice}."
        )

    def _cell(self, one: NamedTask, answer: Answer | None) -> Cell:
        if answer is None:
            return None
        task, field = one.task, _field(one)
        if task.answer_type.takes_value:
            value = answer.value and _validated(answer.value, field.validation)
            if answer.value and not value:
                self._unfit[one.name] += 1
            return _code(value) if value else None
        for label, code in field.codes:
            if task.find(label) == answer.label:
                return _code(code)
        raise InputError(
            f"The label {task.names[answer.label]!r} of {one.name} has no code in REDCap. Add "
            "it to the dictionary, and give that to `task --codebook`."
        )


def _field(one: NamedTask) -> RedcapField:
    assert one.rules.redcap
    return one.rules.redcap


def _code(text: str) -> str:
    return Code(text) if _PLAIN_CODE.fullmatch(text) else text


def _validated(value: str, validation: str) -> str | None:
    """As the field takes it, or None. An import takes an ISO date, whichever order a form shows."""
    if validation == "integer":
        return None if "." in value else value
    if number := _NUMBER.fullmatch(validation):
        if number[1]:
            value = f"{Decimal(value).quantize(Decimal(10) ** -int(number[1]), ROUND_HALF_UP):f}"
        return value.replace(".", ",") if number[2] else value
    if validation.startswith("date"):  # no time of day is known, and none is made up
        return value if len(value) == 10 and not validation.startswith("datetime") else None
    return value
