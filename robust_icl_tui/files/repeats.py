"""Rows that share an id: the parts of one note, a patient's notes, or several people's labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import EXCEL_ERROR, EXCEL_ERRORS, NULLS, require_sound, typed, value
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.formats.rtf import RTF_START
from robust_icl_tui.files.label_cells import one_label
from robust_icl_tui.files.layouts import repeat_columns
from robust_icl_tui.files.table import Row, Table, UnclearFileError, fault

RepeatedIds = Literal["join", "separate"]
_NARROWEST_FIELD = 250


@dataclass(frozen=True, slots=True)
class RowGroup:
    """What becomes one note or example."""

    place: int
    """Of its first row among the table's, from 1."""
    id: str
    row: Row
    lines: tuple[int, ...]
    """Of every row that went into it."""
    group: str = ""
    """Its patient, if no column names one."""


def each_row(table: Table, columns: Columns) -> list[RowGroup]:
    ids = [typed(row, columns.id) for row in table.rows]
    missing = {null for null, rows in Counter(filter(NULLS.__contains__, ids)).items() if rows > 1}
    return [
        RowGroup(place, "" if id in missing else id, row, (row.line,))
        for place, (id, row) in enumerate(zip(ids, table.rows, strict=True), 1)
    ]


def settle_repeats(table: Table, columns: Columns, repeated: RepeatedIds | None) -> list[RowGroup]:
    """The table's notes. Where neither the file nor `repeated` explains a repeat, this asks."""
    if (columns.part or repeated == "join") and not columns.id:
        parts = f"numbers the parts of notes in {columns.part!r}" if columns.part else "is to join"
        raise InputError(
            f"{table.path} {parts}, but no column says which note a row belongs to. Choose it with "
            '--id-column. If each row is a whole note, pass --part-column "".'
        )
    items = each_row(table, columns)
    if not columns.id:
        return items
    withdrawn = [item for item in items if item.row.is_withdrawn]
    items = [item for item in items if not item.row.is_withdrawn]  # they rival no standing note
    if (instances := repeat_columns(table.columns)) and _other_texts(items, columns):
        items = [_qualified(item, instances) for item in items]
    if columns.part or repeated == "join":
        items = _joined(table, items, columns)
    elif repeated == "separate":
        items = _separated(items, columns)
    elif pair := _other_texts(items, columns):
        raise _unexplained(table, columns, *(item.row.line for item in pair))
    for label in columns.labels:
        items = _without_rival_labels(table, items, columns, label)
    return [*items, *withdrawn]


def _unexplained(table: Table, columns: Columns, first: int, second: int) -> UnclearFileError:
    cause = (
        f"the row has the same {columns.id!r} as line {first}, and another text. If such rows are "
        "parts of one note, pass --repeated-ids join, or name the column that numbers them with "
        "--part-column. If they are separate notes, pass --repeated-ids separate. "
        "Nothing was added."
    )
    return UnclearFileError(
        str(fault(table.path, second, cause)),
        f"Lines {first} and {second} have the same {columns.id!r} and different texts. Are such "
        "rows parts of one note, to join in the file's order, or separate notes of one patient? "
        "If a column numbers the parts, cancel and choose it as the part number.",
        "repeated_ids",
        {"join": "Parts of one note", "separate": "Separate notes"},
    )


def _sharing_ids(items: Sequence[RowGroup], columns: Columns) -> list[list[RowGroup]]:
    """The items under each id of each source. One with no id stands alone."""
    shared: dict[object, list[RowGroup]] = {}
    for item in items:
        key = (item.id, fold(value(item.row, columns.source))) if item.id else item.place
        shared.setdefault(key, []).append(item)
    return list(shared.values())


def _text(item: RowGroup, columns: Columns) -> str:
    return " ".join(" ".join(value(item.row, name) for name in columns.text).split())


def _rivals(items: Sequence[RowGroup], columns: Columns) -> tuple[RowGroup, RowGroup] | None:
    """Two of these items whose texts differ."""
    texts = {text: item for item in reversed(items) if (text := _text(item, columns))}
    first, second, *_ = [*sorted(texts.values(), key=lambda item: item.place), None, None]
    return (first, second) if first and second else None


def _other_texts(items: Sequence[RowGroup], columns: Columns) -> tuple[RowGroup, RowGroup] | None:
    pairs = (_rivals(same, columns) for same in _sharing_ids(items, columns) if len(same) > 1)
    return next(filter(None, pairs), None)


def _qualified(item: RowGroup, instances: Sequence[str]) -> RowGroup:
    qualifiers = filter(None, (value(item.row, name) for name in instances))
    return replace(item, id="/".join((item.id, *qualifiers))) if item.id else item


def _separated(items: Sequence[RowGroup], columns: Columns) -> list[RowGroup]:
    """Each id's texts are numbered, even a lone one, so that a later export gives the same ids."""
    numbers: dict[str, dict[str, int]] = {}
    separate = []
    for item in items:
        if item.id and (text := _text(item, columns)):
            seen = numbers.setdefault(item.id, {})
            number = seen.setdefault(text, len(seen) + 1)
            item = replace(item, id=f"{item.id}/{number}", group=item.id)
        separate.append(item)
    return separate


def _joined(table: Table, items: Sequence[RowGroup], columns: Columns) -> list[RowGroup]:
    notes = _sharing_ids(items, columns)
    for note in notes if columns.part else ():
        _check_versions(table, note, columns)
    joiner = _Joiner([[item.row for item in note] for note in notes], columns)
    joined = []
    for note in notes:
        rows = [item.row for item in note]
        try:
            if columns.part and not note[0].id:
                raise InputError("the id is empty, so the note that this is part of is unknown")
            row = joiner.join(rows)
        except InputError as error:
            row = replace(rows[0], faults=dict.fromkeys(columns.text, str(error)))
        joined.append(replace(note[0], row=row, lines=tuple(one.line for one in rows)))
    return joined


class _Joiner:
    """Joins each note's rows. How parts are numbered and cut is judged from the whole file."""

    def __init__(self, notes: Sequence[Sequence[Row]], columns: Columns) -> None:
        self._columns = columns
        numbers = [n for rows in notes for n in {_part_number(r, columns) for r in rows} - {None}]
        self._step = 10 if numbers and not any(n % 10 for n in numbers if n) else 1
        # Numbers that run on through the file give an order, and show no gaps.
        self._runs_on = len(notes) > 2 and len(set(numbers)) == len(numbers)
        widths = {
            len(row.cells[name])
            for rows in notes
            for row in self._ordered(rows)[:-1]
            for name in columns.text
        }
        width = widths.pop() if len(widths) == 1 else 0
        is_round = width % 50 == 0 or (width + 1).bit_count() == 1 or width.bit_count() == 1
        self._cuts_words = width >= _NARROWEST_FIELD and is_round

    def join(self, rows: Sequence[Row]) -> Row:
        """The first part's row with the whole text, or an error if a part is not sound."""
        columns, parts = self._columns, self._ordered(rows)
        if columns.part:
            self._check_numbers([_part_number(row, columns) for row in parts])
        for row in parts:
            require_sound(row, *columns.text)
            if EXCEL_ERRORS.intersection(value(row, name) for name in columns.text):
                raise InputError(EXCEL_ERROR)
        for role, name in (
            *(("labels", one) for one in columns.labels),
            ("patients", columns.group),
        ):
            if len({fold(value(row, name)) for row in rows} - {""}) > 1:
                raise InputError(f"the parts of this note have different {role}")
        cells = {
            name: next((row.cells[name] for row in parts if value(row, name)), cell)
            for name, cell in parts[0].cells.items()
        }
        for name in columns.text:
            pieces = [row.cells[name] for row in parts if typed(row, name) not in NULLS]
            # Beside the parts, a field such as a title is repeated whole on each row.
            is_repeated = len(columns.text) > 1 and len(set(pieces)) == 1
            cells[name] = pieces[0] if is_repeated else self._concatenate(pieces)
        return replace(parts[0], line=rows[0].line, cells=cells)

    def _ordered(self, rows: Sequence[Row]) -> Sequence[Row]:
        """In order and once each, since a join in the query may have repeated them."""
        if not self._columns.part:
            return rows
        once = {_part_number(row, self._columns): row for row in reversed(rows)}
        return [once[number] for number in sorted(once, key=lambda number: number or 0)]

    def _check_numbers(self, numbers: Sequence[int | None]) -> None:
        if numbers == [None]:
            return  # a short note need not be numbered
        if None in numbers:
            raise InputError("a part of this note has no number")
        first = 0 if numbers[0] == 0 else self._step
        whole = range(first, first + self._step * len(numbers), self._step)
        if list(numbers) != list(whole) and not self._runs_on:
            raise InputError("a part of this note is missing from the file")

    def _concatenate(self, pieces: Sequence[str]) -> str:
        pieces = [unpadded for piece in pieces if (unpadded := piece.strip("\0"))]
        if self._cuts_words or (pieces and pieces[0].startswith(RTF_START)):
            return "".join(pieces)
        joined = list(pieces[:1])
        for piece in pieces[1:]:
            joined += [" " * (not joined[-1][-1].isspace() and not piece[0].isspace()), piece]
        return "".join(joined)


def _part_number(row: Row, columns: Columns) -> int | None:
    digits = typed(row, columns.part).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def _check_versions(table: Table, note: Sequence[RowGroup], columns: Columns) -> None:
    parts: dict[int | None, list[RowGroup]] = {}
    for item in note:
        parts.setdefault(_part_number(item.row, columns), []).append(item)
    for same in parts.values():
        if len(same) > 1 and (pair := _rivals(same, columns)):
            raise fault(
                table.path,
                pair[1].row.line,
                f"the row has the same {columns.id!r} and {columns.part!r} as line "
                f"{pair[0].row.line}, and another text. If the file holds several versions of a "
                "note, choose the version's id (such as NOTE_CSN_ID) with --id-column, or export "
                "only the last version. Nothing was added.",
            )


def _without_rival_labels(
    table: Table, items: list[RowGroup], columns: Columns, label: str
) -> list[RowGroup]:
    """One source cannot give one text two labels, and the first is no likelier to be right."""
    torn = set[int]()
    for same in (same for same in _sharing_ids(items, columns) if len(same) > 1):
        labels = {found: item for item in same if (found := _label(item.row, label))}
        if len(labels) > 1 and not columns.source:
            first, second, *_ = sorted(item.row.line for item in labels.values())
            raise fault(
                table.path,
                second,
                f"the row has the same {columns.id!r} and text as line {first}, and another label. "
                "If several people labelled it, name their column with --source-column. Otherwise "
                "keep the right row. Nothing was added.",
            )
        if len(labels) > 1:
            torn.update(item.place for item in same)
    faults = {label: "its source gives this id two different labels"}
    return [
        replace(item, row=replace(item.row, faults={**item.row.faults, **faults}))
        if item.place in torn
        else item
        for item in items
    ]


def _label(row: Row, column: str) -> str:
    try:
        return "" if column in row.faults else fold(one_label(value(row, column)))
    except InputError:
        return ""
