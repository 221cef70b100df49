"""From the lines of a sheet or a CSV file to a table: the header under the titles, then rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.names import KNOWN, looks_like_name, name_key
from robust_icl_tui.files.table import Row, Table, fault

HEADER_SEARCH = 30
"""The header is among this many first rows that are not empty."""
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
"""Excel's own."""
MAX_CELLS = 50_000_000
MAX_CELL_LENGTH = 20_000_000
"""A note is shorter, but its RTF or base64 may hold pictures."""

Line = tuple[int, list[str]]
Suits = Callable[[Sequence[str]], bool]
"""Whether a header has the columns that are needed."""


@dataclass(frozen=True, repr=False)
class Header:
    line: int
    cells: list[str]
    merit: tuple[int, int]
    """How much it looks like a header: its known names, then the columns that the rows fill."""


def width(cells: Sequence[str]) -> int:
    """How many cells are not empty."""
    return sum(1 for cell in cells if cell.strip())


def opening(lines: Iterable[Line]) -> list[Line]:
    """The first lines that are not empty, among which the header is."""
    return list(islice((line for line in lines if width(line[1])), HEADER_SEARCH))


def titles(lines: Sequence[Line], expected: frozenset[str]) -> set[int]:
    """Lines of one cell, such as "Notes", that stand above a whole table and so are no header."""
    first = next((index for index, (_, cells) in enumerate(lines) if width(cells) > 1), len(lines))
    table = [cells for _, cells in lines[first:]]
    if len(table) < 2 or len(set(map(len, table))) > 1 or _name_share(table[0]) < 1:
        return set()
    certain = expected | {"text"}
    return {line for line, cells in lines[:first] if name_key("".join(cells)) not in certain}


def find_header(lines: Sequence[Line], expected: frozenset[str]) -> Header | None:
    """The line with the most known column names, or else the first that is not a title."""
    skipped = titles(lines, expected)
    lines = [line for line in lines if line[0] not in skipped]
    widths = [width(cells) for _, cells in lines]
    headers = []
    for index, (number, cells) in enumerate(lines):
        keys = {name_key(cell) for cell in cells if len(cell) < 500}
        known = len(keys & KNOWN) + 2 * len(keys & expected)
        if index and not keys & expected and _may_be_data(cells, known, max(widths[:index])):
            known = 0
        below = [other for _, other in lines[index + 1 :]]
        fitting = sum(len(other) >= widths[index] for other in below)
        span = widths[index] if 2 * fitting >= max(len(below), 1) else 0
        headers.append(Header(number, cells, (known, span)))
    best = max(headers, key=lambda header: header.merit, default=None)
    if best is None or best.merit[0]:
        return best
    usual = sorted(widths)[len(widths) // 2]
    return next(h for h, filled in zip(headers, widths, strict=True) if 2 * filled > usual)


def _may_be_data(cells: Sequence[str], known: int, widest_above: int) -> bool:
    """Known names alone prove little: a row can have the label "Report" and the source "Clinic"."""
    if width(cells) > widest_above:
        return _name_share(cells) <= 0.5
    return _name_share(cells) < 1 or (known < 2 and widest_above > 1)


def _name_share(cells: Sequence[str]) -> float:
    return sum(looks_like_name(cell.strip()) for cell in cells if cell.strip()) / width(cells)


def build_table(path: Path, header: Header | None, lines: Iterable[Line]) -> Table:
    """The rows below the header, without empty rows and empty columns."""
    if header is None:
        raise InputError(f"{path} is empty. Choose a file with a header and some rows.")
    body = [line for line in lines if line[0] > header.line and any(map(str.strip, line[1]))]
    names = {index: cell.strip() for index, cell in enumerate(header.cells) if cell.strip()}
    unnamed = {
        index
        for _, cells in body
        for index, cell in enumerate(cells)
        if index not in names and cell.strip()
    }
    names = dict(sorted((names | {index: f"column {index + 1}" for index in unnamed}).items()))
    check_shape(path, len(body), len(names))
    first: dict[str, int] = {}
    for index, name in names.items():
        if (other := first.setdefault(fold(name), index)) != index:
            shown = f" ({name!r})" if name_key(name) in KNOWN else ""
            raise fault(
                path,
                header.line,
                f"columns {other + 1} and {index + 1} have the same name{shown}. Rename one.",
            )
    rows = [
        Row(
            number,
            {name: cells[index] if index < len(cells) else "" for index, name in names.items()},
        )
        for number, cells in body
    ]
    return Table(path, tuple(names.values()), rows)


def within_limits(path: Path, lines: Iterable[Line]) -> Iterator[Line]:
    """The lines that have cells. It stops as soon as there are too many, not after the last."""
    rows = cells = 0
    for seen, line in enumerate(lines):
        if line[1]:
            rows, cells = rows + 1, cells + len(line[1])
            if rows > MAX_ROWS or cells > MAX_CELLS or len(line[1]) > MAX_COLUMNS:
                check_shape(path, rows, len(line[1]), cells)
            yield line
        elif seen > 3 * MAX_ROWS:  # some programs put an empty line after each row
            check_shape(path, seen, 1)


def check_shape(path: Path, rows: int, columns: int, cells: int | None = None) -> None:
    for found, most, what in (
        (rows, MAX_ROWS, "rows. Split it, and add the parts one by one"),
        (columns, MAX_COLUMNS, "columns. Keep only those that you need"),
        (cells or rows * columns, MAX_CELLS, "cells. Keep only the columns that you need"),
    ):
        if found > most:
            raise InputError(f"{path} has over {most:,} {what}.")


def check_cell(path: Path, line: int | None, length: int) -> None:
    if length > MAX_CELL_LENGTH:
        cause = f"a cell has over {MAX_CELL_LENGTH:,} characters. Remove its row or its column."
        raise fault(path, line, cause) if line else InputError(f"In {path}, {cause}")
