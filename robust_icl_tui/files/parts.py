"""Joining the rows over which a database spreads one long note."""

from collections.abc import Sequence
from dataclasses import replace

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import NULLS, require_sound, typed, value
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.formats.markup import RTF_START
from robust_icl_tui.files.table import Row

# Excel takes a note that starts with - or = for a formula, and saves one of these in its place.
EXCEL_ERRORS = frozenset({"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!"})
EXCEL_ERROR = "the text is only an Excel error; the note itself is not in the file"
_NARROWEST_FIELD = 250


class Joiner:
    """Joins each note's rows. How parts are numbered and cut is judged from the whole file."""

    def __init__(self, notes: Sequence[Sequence[Row]], columns: Columns) -> None:
        self._columns = columns
        numbers = [n for rows in notes for n in {part_number(r, columns) for r in rows} - {None}]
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
            self._check_numbers([part_number(row, columns) for row in parts])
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
        once = {part_number(row, self._columns): row for row in reversed(rows)}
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


def part_number(row: Row, columns: Columns) -> int | None:
    digits = typed(row, columns.part).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None
