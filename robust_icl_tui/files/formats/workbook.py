"""Choosing and reading one sheet of a workbook, whichever program wrote it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats.grid import Line, build_table, find_header, opening
from robust_icl_tui.files.table import Row, Table, UnsavedCell
from robust_icl_tui.words import count

Suits = Callable[[Sequence[str]], bool]
"""Whether a header has the columns that are needed."""


@dataclass(frozen=True)
class Worksheet:
    name: str
    is_visible: bool
    lines: Callable[[], Iterator[Line]]


def visible_sheets(sheets: Sequence[Worksheet]) -> list[str]:
    return [sheet.name for sheet in sheets if sheet.is_visible and opening(sheet.lines())]


def read_sheet(
    path: Path,
    sheets: Sequence[Worksheet],
    name: str | None,
    expected: frozenset[str],
    suits: Suits,
) -> Table:
    headers = {sheet.name: find_header(opening(sheet.lines()), expected) for sheet in sheets}
    offered = visible_sheets(sheets)
    suitable = [title for title in offered if (top := headers[title]) and suits(top.cells)]
    if name is None:
        chosen = suitable or offered or list(headers)[:1]
        cause = "has several sheets with data"
    else:
        chosen = [title for title in headers if fold(title) == fold(name)][:1]
        cause = f"has no sheet named {name!r}"
    if len(chosen) != 1:
        listed = ", ".join(map(repr, offered))
        raise InputError(f"{path} {cause}. Choose one of {listed} with --sheet.")
    lines = list(next(sheet for sheet in sheets if sheet.name == chosen[0]).lines())
    table = _tell_of_unsaved(build_table(path, headers[chosen[0]], lines), lines)
    return replace(table, sheet=chosen[0]) if set(suitable) - set(chosen) else table


def _tell_of_unsaved(table: Table, lines: Sequence[Line]) -> Table:
    unsaved = [number for number, cells in lines for cell in cells if type(cell) is UnsavedCell]
    if not unsaved:
        return table
    remark = (
        f"No result is saved for {count(len(unsaved), 'formula')}, the first in row {unsaved[0]}. "
        "Open the workbook in Excel, save it, and import it again."
    )
    if not table.rows:
        raise InputError(f"{table.path} has no values. {remark}")
    return replace(table, rows=list(map(_with_faults, table.rows))).remarking(remark)


def _with_faults(row: Row) -> Row:
    names = [name for name, cell in row.cells.items() if type(cell) is UnsavedCell]
    reason = "a formula has no saved result; open the workbook in Excel and save it"
    return replace(row, faults=dict.fromkeys(names, reason)) if names else row
