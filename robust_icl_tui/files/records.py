"""Turning a file's rows into examples, notes or reviews, with every row accounted for."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from robust_icl_tui.codebook.answers import choice_letter
from robust_icl_tui.codebook.task import MAX_LABEL_LENGTH, MAX_TEXT_LENGTH, Text, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import EXCEL_ERRORS, require_sound, typed, value
from robust_icl_tui.files.columns import Columns, Kind, has_needed_columns, map_columns
from robust_icl_tui.files.dates import DateOrder, read_dates
from robust_icl_tui.files.label_cells import SEVERAL_LABELS, one_label
from robust_icl_tui.files.layouts import record_column, repeat_columns
from robust_icl_tui.files.reading import read_table
from robust_icl_tui.files.redcap_records import Written
from robust_icl_tui.files.repeats import RepeatedIds, RowGroup, each_row, settle_repeats
from robust_icl_tui.files.table import Row, Table
from robust_icl_tui.files.texts import TextReader

_LONGEST_ID = 2_000


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    id: str = field(repr=False)
    has_id: bool
    text: Text | None = field(repr=False)
    """None in a review."""
    label: str = field(default="", repr=False)
    source: str = field(default="", repr=False)
    group: str = field(default="", repr=False)
    extra: dict[str, str] = field(default_factory=dict, repr=False)
    date: str = field(default="", repr=False)
    """ISO 8601, as 2025-03-04 or 2025-03-04T14:05:00, or "" for an undated note."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """Why a cell of `extra` cannot be used, by its column."""
    place: int = 0
    """Among the file's rows, several of which may be on one line."""


@dataclass(frozen=True)
class Refusal:
    line: int
    reason: str
    place: int = field(default=0, compare=False, repr=False)
    """Its record's, if the row got as far as being one."""


@dataclass(frozen=True)
class Records:
    path: Path
    file_key: str
    """The name in `file:row` ids, and the default source."""
    columns: Columns
    extra_columns: tuple[str, ...]
    records: list[Record] = field(repr=False)
    refused: list[Refusal]
    blank: int
    """Rows of reviews, or for several tasks, in which nobody wrote an answer."""
    joined: int = 0
    """Rows that are later parts of another row's note."""
    remarks: tuple[str, ...] = ()
    given: Columns = field(default_factory=Columns)
    """The columns that the user chose. The others were guessed."""
    header: tuple[str, ...] = field(default=(), repr=False)
    record_column: str = ""
    """In an export of REDCap's that has events or repeating forms."""
    date_order: DateOrder | None = None
    exact_patients: bool | None = None
    withdrawn: frozenset[str] = field(default=frozenset(), repr=False)
    """The ids of notes that the file marks as deleted or replaced."""

    @property
    def read(self) -> int:
        return len(self.records) + len(self.refused) + self.blank + self.joined


@dataclass(frozen=True)
class Reading:
    """How a file is to be read."""

    given: Columns = field(default_factory=Columns)
    sheet: str | None = None
    encoding: str | None = None
    repeated_ids: RepeatedIds | None = None
    date_order: DateOrder | None = None
    exact_patients: bool | None = None
    redcap_values: Written | None = None
    missing: Sequence[str] = ()
    """Cells that mean "no answer"."""

    @classmethod
    def of(
        cls,
        *,
        text_column: str | Sequence[str] = (),
        label_column: str | None = None,
        id_column: str | None = None,
        source_column: str | None = None,
        choices_column: str | None = None,
        group_column: str | None = None,
        date_column: str | None = None,
        part_column: str | None = None,
        **others: Any,
    ) -> "Reading":
        """From the options as the commands and the Python API name them."""
        text = (text_column,) if isinstance(text_column, str) else tuple(text_column)
        names = (id_column, source_column, choices_column, group_column, date_column, part_column)
        return cls(Columns(text, label_column, *names), **others)


def read_records(
    path: Path,
    kind: Kind,
    given: Columns,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    repeated_ids: RepeatedIds | None = None,
    date_order: DateOrder | None = None,
) -> Records:
    table = read_table(
        path,
        sheet=sheet,
        encoding=encoding,
        expected=given.named(kind),
        suits=lambda header: has_needed_columns(header, kind, given),
    )
    return table_records(table, kind, given, repeated_ids=repeated_ids, date_order=date_order)


def table_records(
    table: Table,
    kind: Kind,
    given: Columns,
    *,
    repeated_ids: RepeatedIds | None = None,
    date_order: DateOrder | None = None,
) -> Records:
    """The records of a table that has been read already, as for a preview."""
    for option, chosen in ((RepeatedIds, repeated_ids), (DateOrder, date_order)):
        if chosen and chosen not in get_args(option):
            raise InputError(f"{chosen!r} is not one of: {', '.join(get_args(option))}.")
    if repeated_ids == "separate":
        given = replace(given, part="")
    columns = map_columns(table, kind, given)
    used = {*columns.text, columns.id, columns.choices, columns.part}
    extras = tuple(name for name in table.columns if name not in used)
    if kind == "reviews":
        items = each_row(table, columns)
    else:
        items = settle_repeats(table, columns, repeated_ids)
    texts, name = TextReader(table, columns), table.name
    if kind == "examples":
        extras = (*columns.answers, *repeat_columns(table.columns))
    kept: list[tuple[RowGroup, Record]] = []
    refused, blank = [], 0
    for item in items:
        try:
            if _is_header(item.row):
                raise InputError("the row repeats the header")
            if _is_underline(item.row):
                raise InputError("the row only underlines the header")
            if _is_unanswered(item.row, kind, columns):
                blank += 1
                continue
            text = None if kind == "reviews" else texts.read(item.row)
            kept.append((item, _record(item, kind, columns, text, extras, name)))
        except InputError as error:
            refused += _refusals(item, str(error))
    if kind == "examples":
        kept = _without_joined_labels(kept, refused)
    refused.sort(key=lambda refusal: refusal.line)
    records, remarks = [record for _, record in kept], [*table.remarks, *texts.remarks()]
    if columns.date:
        rows, is_chosen = [item.row for item, _ in kept], bool(given.date)
        dates, undated = read_dates(table.path, rows, columns.date, date_order, is_chosen=is_chosen)
        records = [replace(one, date=date) for one, date in zip(records, dates, strict=True)]
        remarks += undated
    joined = sum(len(item.lines) - 1 for item, _ in kept)
    return Records(
        *(table.path, name, columns, extras, records, refused, blank, joined, (*remarks,)),
        given=given,
        header=table.columns,
        record_column=record_column(table.columns) or "",
        date_order=date_order,
        withdrawn=frozenset((*table.replaced, *(one.id for one in items if one.row.is_withdrawn)))
        - {record.id for record in records},
    )


def _is_header(row: Row) -> bool:
    return all(typed(row, name) == name for name in row.cells)


def _is_underline(row: Row) -> bool:
    """SQL Server's and other shells put dashes under the header."""
    return all(cell.startswith("--") and not cell.strip("-") for cell in row.cells.values())


def _is_unanswered(row: Row, kind: Kind, columns: Columns) -> bool:
    if columns.answers:
        return not any(value(row, name) or name in row.faults for name in columns.answers)
    return kind == "reviews" and not _label(row, columns)


def _refusals(item: RowGroup, reason: str) -> list[Refusal]:
    file = item.row.file
    where = f" in {file}" if file and file not in reason else ""
    return [Refusal(line, f"{reason}{where}") for line in item.lines]


def _label(row: Row, columns: Columns) -> str:
    require_sound(row, columns.label)
    # A choice's own text may well be "null" or "[1, 2]".
    if columns.choices:
        return unicodedata.normalize("NFC", typed(row, columns.label))
    return one_label(value(row, columns.label))


def _record(
    item: RowGroup,
    kind: Kind,
    columns: Columns,
    text: Text | None,
    extras: Sequence[str],
    name: str,
) -> Record:
    row, label = item.row, _label(item.row, columns)
    require_sound(row, columns.id, columns.source, columns.group)
    if long := [name for name in extras if len(row.cells[name]) > MAX_TEXT_LENGTH]:
        raise InputError(f"the cell in {long[0]!r} has over {MAX_TEXT_LENGTH:,} characters")
    if max(len(item.id), len(value(row, columns.source))) > _LONGEST_ID:
        raise InputError(f"the id or the source has over {_LONGEST_ID:,} characters")
    if kind == "reviews" and not item.id:
        raise InputError("the id is empty")
    if kind == "examples" and not (label or columns.answers):
        is_null = typed(row, columns.label) and not value(row, columns.label)
        raise InputError("the label is only NULL" if is_null else "the label is empty")
    if kind == "examples" and label in EXCEL_ERRORS:
        raise InputError("the label is only an Excel error")
    if label and text and text.choices:
        label = choice_letter(label, text.choices, is_index=columns.label in row.numbers)
    if kind == "examples" and len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"the label has over {MAX_LABEL_LENGTH} characters")
    return Record(
        line=row.line,
        id=item.id or f"{name}:{item.place}",
        has_id=bool(item.id),
        text=text,
        label=label,
        source=value(row, columns.source),
        group=value(row, columns.group) if columns.group else item.group,
        extra={name: str(row.cells[name]) for name in extras},
        faults=row.faults,
        place=item.place,
    )


def _without_joined_labels(
    kept: Sequence[tuple[RowGroup, Record]], refused: list[Refusal]
) -> list[tuple[RowGroup, Record]]:
    """Refuse `Fall|Delirium`, or doccano's `Fall#Delirium`, in a file that also has `Fall`."""
    labels = {fold(label) for label in {record.label for _, record in kept}}
    single = []
    for item, record in kept:
        pieces = re.split("[#|]", record.label)
        pieces = list(map(fold, pieces)) if pieces[1:] else []
        if all(pieces) and labels.intersection(pieces) and not any(map(str.isdigit, pieces)):
            refused += _refusals(item, SEVERAL_LABELS)
        else:
            single.append((item, record))
    return single
