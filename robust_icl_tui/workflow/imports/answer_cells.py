"""Turning a table's cells into answers as the tasks spell them, before any row is read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, lru_cache

from robust_icl_tui.codebook.answers import DateOrder
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task, fold, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import value
from robust_icl_tui.files.table import Row, Table, UnclearFileError, fault
from robust_icl_tui.workflow.reviewing import is_cannot_tell

_ORDERS: Sequence[DateOrder] = ("dmy", "mdy")
_GUESS = "the answer is the app's own guess, which nobody has confirmed"
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/. ](\d\d?)[-/. ]\d\d")
_DECIMAL = re.compile(r"-?(?:0|\d{4,})([.,])\d+|-?\d*([.,])(?:\d\d?|\d{4,})")
"""A number whose mark cannot be one between thousands."""
_EXCEL_DAYS = re.compile(r"[1-5]\d{4}")
_EXCEL_MONTH = re.compile(r"([A-Za-z]{3})[- ](\d\d)")


def beside(header: Iterable[str], column: str) -> dict[str, str]:
    """The columns that an export has for the same task, by their names in an export of one task."""
    keys = _by_key(tuple(header))
    name = name_key(column).removeprefix("review" * fold(column).startswith("review "))
    prefix = "" if name == "label" else name
    wanted = {"label": name, "review_label": f"review{name}", "predicted_label": f"predicted{name}"}
    wanted |= {usual: prefix + usual for usual in ("status", "confidence")}
    wanted["text"] = "text"
    return {usual: keys[key] for usual, key in wanted.items() if key in keys}


@lru_cache(maxsize=1)  # each of hundreds of tasks asks about the same thousands of columns
def _by_key(header: tuple[str, ...]) -> dict[str, str]:
    return {name_key(name): name for name in header}


def without_guesses(table: Table, columns: Iterable[str]) -> Table:
    """In the app's own export, only what a person confirmed or typed is an example's answer."""
    exported = {}
    for column in columns:
        others = beside(table.columns, column)
        statuses = {fold(value(row, others.get("status"))) for row in table.rows}
        is_export = statuses & {"predicted", "accepted"} or "review_label" in others
        if others.get("label") == column and is_export:
            exported[column] = others

    def confirmed(row: Row) -> Row:
        cells, faults = dict(row.cells), dict(row.faults)
        for column, others in exported.items():
            if typed := value(row, others.get("review_label")):
                cells[column] = typed
            elif value(row, column) and fold(value(row, others.get("status"))) != "reviewed":
                faults[column] = _GUESS
        return replace(row, cells=cells, faults=faults)

    return replace(table, rows=list(map(confirmed, table.rows))) if exported else table


def with_values(table: Table, tasks: Mapping[str, NamedTask], order: str | None) -> Table:
    """With each number and date in its one spelling, however a spreadsheet has formatted it.

    `tasks` are by their columns. The whole file shows its decimal mark and its order of dates.
    """
    asked = {column: one.task for column, one in tasks.items() if one.task.answer_type.takes_value}
    if not asked:
        return table
    others = {column: beside(table.columns, column) for column in asked}
    cells = {
        value(row, name)
        for column, own in others.items()
        for name in {column, *own.values()} - {own.get("text")}
        for row in table.rows
    }
    marks = {found[1] or found[2] for cell in cells if (found := _DECIMAL.fullmatch(cell))}
    mark = "," if marks == {","} else "."
    known = next((one for one in _ORDERS if one == order), None) or _order(cells)

    @cache
    def read(column: str, cell: str) -> tuple[str, str]:
        """The cell's spelling, or why it has none."""
        field = tasks[column].rules.redcap
        has_commas = field and "comma" in field.validation and not column.startswith("review")
        try:
            return _spelt(asked[column], cell, known, "," if has_commas else mark), ""
        except InputError as error:
            return cell, str(error)

    def spelt(row: Row) -> Row:
        own, faults = dict(row.cells), dict(row.faults)
        for column in (column for column in asked if value(row, column) and column not in faults):
            cell, twin = value(row, column), others[column].get("label", column)
            own[column], cause = read(column, cell)
            if twin != column and value(row, twin):
                own[twin] = read(column, value(row, twin))[0]
            if cause and not known and _is_either_order(asked[column], cell):
                raise _which_order(table, row, column)
            if cause:
                faults[column] = f"{column!r} cannot be used. {cause.removesuffix('.')}"
        return replace(row, cells=own, faults=faults)

    return replace(table, rows=list(map(spelt, table.rows)))


def _spelt(task: Task, cell: str, order: DateOrder | None, mark: str) -> str:
    if is_cannot_tell(task, cell):
        return cell
    kind = task.answer_type
    try:
        return kind.format(kind.parse(cell, None, order, mark))
    except InputError:
        with suppress(InputError):
            return kind.format(kind.parse(_before_excel(cell)))
        raise


def _before_excel(cell: str) -> str:
    """Excel shows a date as its count of days where a cell has no format, and 2021-03 as Mar-21."""
    if _EXCEL_DAYS.fullmatch(cell):
        return (date(1899, 12, 30) + timedelta(int(cell))).isoformat()
    if found := _EXCEL_MONTH.fullmatch(cell):
        year = date.today().year + 1
        return f"{found[1]} {year - (year - int(found[2])) % 100}"
    return cell


def _order(cells: Iterable[str]) -> DateOrder | None:
    """The order that the days over 12 show, unless there are none or they disagree."""
    pairs = [(int(m[1]), int(m[2])) for cell in cells if (m := _DAY_AND_MONTH.match(cell))]
    day_first = any(first > 12 >= second for first, second in pairs)
    month_first = any(second > 12 >= first for first, second in pairs)
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def _is_either_order(task: Task, cell: str) -> bool:
    try:
        return len({task.answer_type.parse(cell, None, order) for order in _ORDERS}) > 1
    except InputError:
        return False


def _which_order(table: Table, row: Row, column: str) -> UnclearFileError:
    cause = f"{column!r} could have the day or the month first"
    advice = "Say which with --date-order dmy or mdy. Nothing was added."
    return UnclearFileError(
        str(fault(table.path, row.line, f"{cause}. {advice}")),
        f"On line {row.line}, {cause}. Which is 03/04 in this file?",
        "date_order",
        {"dmy": "3 April", "mdy": "March 4"},
    )
