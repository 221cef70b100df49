"""Reading CSV and TSV text without letting a stray quote or separator move cells silently."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

from robust_icl_tui.codebook.task import MAX_TEXT_LENGTH, name_key
from robust_icl_tui.files.cells import unguard
from robust_icl_tui.files.formats import grid
from robust_icl_tui.files.formats.grid import (
    Header,
    Line,
    build_table,
    find_header,
    opening,
    titles,
    width,
)
from robust_icl_tui.files.table import Table, fault

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\ud800"  # no decoded text holds it, so each line is one cell
_LINE = re.compile(r"[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)
_QUOTE_ADVICE = 'Close the quote, and write a quote inside a quoted cell twice ("").'


def read_delimited(path: Path, text: str, expected: frozenset[str]) -> Table:
    csv.field_size_limit(grid.MAX_CELL_LENGTH)
    separators = SEPARATORS
    if (hint := _EXCEL_HINT.match(text)) and hint[1] in SEPARATORS:
        text, separators = text[hint.end() :], hint[1]
    separator, header = _find_layout(path, text, separators, expected)
    lines = list(_parse(path, text, separator))
    for _, cells in lines if "'" in text else ():
        cells[:] = map(unguard, cells)
    header = header and replace(header, cells=list(map(unguard, header.cells)))
    if header and separator != _NO_SEPARATOR:
        body = [line for line in lines if line[0] > header.line and width(line[1])]
        _check_long_rows(path, header, body)
        _check_split_rows(path, len(header.cells), body)
        _check_swallowed_rows(path, separator, len(header.cells), body)
    return build_table(path, header, lines)


def _parse(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[Line]:
    start = 1

    def pieces() -> Iterator[str]:
        for match in _LINE.finditer(text):
            if (length := match.end() - match.start()) > grid.MAX_COLUMNS:
                grid.check_cell(path, start, length)
                if (columns := text.count(separator, *match.span())) > MAX_TEXT_LENGTH:
                    grid.check_shape(path, 1, columns)
            yield match[0]

    def lines() -> Iterator[Line]:
        nonlocal start
        reader = csv.reader(pieces(), delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            for cells in reader:
                yield start, cells if strict else cells[: grid.MAX_COLUMNS]
                start = reader.line_num + 1
        except csv.Error as error:
            cause = "a cell opens with a quote and does not end with one"
            if "field limit" in str(error):
                cause += f" within {grid.MAX_CELL_LENGTH:,} characters"
            raise fault(path, start, f"{cause}. {_QUOTE_ADVICE}") from None

    return grid.within_limits(path, lines())


def _find_layout(
    path: Path, text: str, separators: str, expected: frozenset[str]
) -> tuple[str, Header | None]:
    """The separator under which some line looks most like a header, and that header."""
    openings = {s: opening(_parse(path, text, s, strict=False)) for s in separators}
    # Under a wrong separator every line is one cell, and a title could pass for the header.
    skipped = {line for lines in openings.values() for line in titles(lines, expected)}
    # But the header itself is one cell under the `|` that a codebook puts between its labels.
    skipped -= {
        line
        for lines in openings.values()
        for line, cells in lines
        if len(expected & {name_key(cell) for cell in cells if len(cell) < 500}) > 1
    }
    layouts = [
        (separator, header)
        for separator, lines in openings.items()
        if (header := find_header([line for line in lines if line[0] not in skipped], expected))
    ]
    if not layouts:
        return separators[0], None
    separator, header = max(layouts, key=lambda layout: _merit(layout[1]))
    return (separator if len(header.cells) > 1 else _NO_SEPARATOR), header


def _merit(header: Header) -> tuple[int, ...]:
    return (*header.merit, -header.line, len(header.cells))


def _check_long_rows(path: Path, header: Header, body: Sequence[Line]) -> None:
    """Refuse a row whose cells an unquoted separator has pushed to the right."""
    count = len(header.cells)
    lengths = Counter(len(cells) for _, cells in body)
    usual = min(lengths, key=lambda length: (-lengths[length], length), default=count)
    # Where the last column is often empty, what is pushed over the edge may be an empty cell.
    ends_empty = any(not width(cells[count - 1 :]) for _, cells in body)
    for number, cells in body:
        edge = count - 1 if ends_empty and len(cells) > max(count, usual) else count
        if width(cells[edge:]):
            raise fault(
                path,
                number,
                f"the row has {len(cells)} cells, and the header on line {header.line} has "
                f"{count}. Put quotes around any text that holds the separator.",
            )


def _check_split_rows(path: Path, count: int, body: Sequence[Line]) -> None:
    """Refuse short lines that add up to one row, which an unquoted line break has cut apart."""
    runs = [list(run) for short, run in groupby(body, lambda row: len(row[1]) < count) if short]
    if sum(map(len, runs)) == len(body):
        return  # the file leaves out its empty last cells
    for run in runs:
        if sum(len(cells) - 1 for _, cells in run) == count - 1:
            raise fault(
                path,
                run[0][0],
                f"one row seems to be split over {len(run)} lines. Put quotes around text that "
                f"has line breaks, or give each line its {count} cells.",
            )


def _check_swallowed_rows(path: Path, separator: str, count: int, body: Sequence[Line]) -> None:
    """Refuse a cell of many lines that is really several rows between two stray quotes.

    Such a file is valid CSV. What gives it away is that the cell's lines end and begin with the
    kind of values that the other columns hold: known labels, or ids of the same pattern.
    """

    @cache
    def column(index: int) -> tuple[set[str], set[str], bool]:
        values = [cells[index].strip() for _, cells in body if index < len(cells)]
        distinct = set(values)
        return distinct, set(map(_pattern, distinct)), len(distinct) == len(values)

    def belongs(value: str, index: int) -> bool:
        values, patterns, unique = column(index)
        if unique and value in values and _pattern(value) != value:
            return False  # an id that another row has cannot be that of a lost row
        return _pattern(value) in patterns

    def is_row_end(before: str, after: str, index: int) -> bool:
        ending = before.rsplit(separator, count - index - 1)[1:]
        beginning = after.split(separator, index)[:-1]
        if len(beginning) + len(ending) != count - 1:
            return False
        others = (other for other in range(count) if other != index)
        values = zip(map(str.strip, beginning + ending), others, strict=True)
        return _mostly([belongs(value, other) for value, other in values if value])

    for number, cells in body:
        for index, cell in enumerate(cells[:count]):
            if separator not in cell or ("\n" not in cell and "\r" not in cell):
                continue
            parts = [part for part in re.split(r"[\r\n]", cell) if part.strip(f"{separator} ")]
            if _mostly([is_row_end(before, after, index) for before, after in pairwise(parts)]):
                raise fault(
                    path,
                    number,
                    f"a quote opens a cell that seems to swallow the rows below it. "
                    f"{_QUOTE_ADVICE} If the cell is right, save the table as .xlsx.",
                )


def _pattern(value: str) -> str:
    return re.sub(r"\d", "#", value) if len(value) < 200 else value


def _mostly(findings: Sequence[bool]) -> bool:
    return any(findings) and 2 * sum(findings) >= len(findings)
