"""Writing private files, and tables that Excel opens correctly."""

import csv
import datetime as dt
import errno
import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import guard

Cell = str | int | float | dt.date | None
Rows = Iterable[Sequence[Cell]]
Sheets = Mapping[str, tuple[Sequence[str], Rows]]
Lists = Mapping[str, Sequence[str]]

TABLE_SUFFIXES = (".csv", ".xlsx", ".jsonl")
EXCEL_CELL_LENGTH = 32_767
EXCEL_ROWS = 1_048_576
_INLINE_LIST_LENGTH = 255
_FIRST_EXCEL_DATE = dt.date(1900, 3, 1)
_waiting: ContextVar[ExitStack | None] = ContextVar("waiting", default=None)


class Code(str):
    """Text, such as -99, that is known to be no formula, and that must stay as it is."""


def check_target(path: Path, force: bool = False, suffixes: Sequence[str] = ()) -> None:
    """Refuse a file that could not be written, before any work goes into its content."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} cannot be written. End its name with {' or '.join(suffixes)}.")
    with _writing(path):
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Create it, or choose another.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file.")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists. Choose another name, or replace it with --force.")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"The folder {path.parent} is read-only. Choose another.")


@contextmanager
def named_last() -> Iterator[None]:
    """Files written in this block, or decorated function, take their names only if it succeeds.

    Whatever writes a copy of a project's data does so inside this, with the whole transaction that
    logs the copy. A project that cannot log it, as on a full disk, then leaves no copy behind.
    """
    if _waiting.get():
        yield
        return
    with ExitStack() as drafts:
        token = _waiting.set(drafts)
        try:
            yield
        finally:
            _waiting.reset(token)


@contextmanager
def private_file(path: Path, *, force: bool = False) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that takes its name only once it is complete."""
    check_target(path, force)
    with ExitStack() as own:
        descriptor = own.enter_context(_draft(path, force))
        with _writing(path):
            # The descriptor stays ours, so that a caller's text wrapper may close the file.
            try:
                with os.fdopen(descriptor, "wb", closefd=False) as file:
                    yield file
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        if drafts := _waiting.get():
            drafts.push(own.pop_all())


@contextmanager
def _draft(path: Path, force: bool) -> Iterator[int]:
    with _writing(path):
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".robust-icl-", suffix=".part")
    try:
        yield descriptor
        check_target(path, force)  # another program may have taken the name meanwhile
        with _writing(path):
            Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Rows,
    *,
    force: bool = False,
    name: str = "",
    more_sheets: Sheets | None = None,
    lists: Lists | None = None,
) -> int:
    """Write a table in the format that the name ends with, and return the number of rows.

    In a workbook it is the sheet `name`, `more_sheets` follow it, and `lists` are the drop-down
    lists of the columns that a person fills in. The other formats have no room for those.
    """
    check_target(path, force, TABLE_SUFFIXES)
    with private_file(path, force=force) as file:
        if path.suffix.lower() == ".xlsx":
            return _write_xlsx(file, {name: (columns, rows), **(more_sheets or {})}, lists or {})
        return (_write_csv if path.suffix.lower() == ".csv" else _write_jsonl)(file, columns, rows)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn the system's refusals to write into messages."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            advice = "the disk is full. Free some space, or choose another disk"
        else:
            advice = f"{error.strerror}. Close it if it is open in Excel, or choose another place"
        raise InputError(f"{path} was not written: {advice}.") from None


def _write_csv(file: BinaryIO, columns: Sequence[str], rows: Rows) -> int:
    count = 0
    # Without the byte order mark, Excel reads UTF-8 as Windows-1252.
    with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text:
        csv.writer(text).writerow(map(guard, columns))
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for row in rows:
            writer.writerow(map(_guarded, row))
            count += 1
    return count


def _guarded(cell: Cell) -> Cell:
    if isinstance(cell, float) and "e" in repr(cell):
        return f"{Decimal(repr(cell)):f}"
    return guard(cell) if isinstance(cell, str) and not isinstance(cell, Code) else cell


def _write_jsonl(file: BinaryIO, columns: Sequence[str], rows: Rows) -> int:
    count = 0
    for row in rows:
        line = json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False, default=str)
        file.write(f"{line}\n".encode())
        count += 1
    return count


def _write_xlsx(file: BinaryIO, sheets: Sheets, lists: Lists) -> int:
    import xlsxwriter  # type: ignore[import-untyped]

    # Otherwise each sheet, notes and all, passes through the system's temporary folder.
    packed = io.BytesIO()
    book = xlsxwriter.Workbook(packed, {"in_memory": True, "nan_inf_to_errors": True})
    written = [_write_sheet(book, name, *table) for name, table in sheets.items()]
    _add_lists(book, [columns for columns, _ in sheets.values()], written, lists)
    book.close()
    file.write(packed.getbuffer())
    return written[0]


def _write_sheet(book: Any, name: str, columns: Sequence[str], rows: Rows) -> int:
    sheet = book.add_worksheet(name or None)
    # The Text format also keeps what is typed later, such as the label 1-2, from becoming a date.
    as_text = book.add_format({"num_format": "@"})
    heading = book.add_format({"num_format": "@", "bold": True})
    as_date = book.add_format({"num_format": "yyyy-mm-dd"})
    number = 0
    for number, row in enumerate(chain([columns], rows)):
        if number == EXCEL_ROWS:
            raise InputError(f"A sheet holds {EXCEL_ROWS:,} rows at most. Use .csv or .jsonl.")
        for index, cell in enumerate(row):
            style = as_text if number else heading
            if isinstance(cell, int | float):
                sheet.write_number(number, index, cell)
            elif isinstance(cell, dt.date):
                if cell < _FIRST_EXCEL_DATE:
                    sheet.write_string(number, index, cell.isoformat(), style)
                else:
                    sheet.write_datetime(number, index, cell, as_date)
            elif not cell:
                sheet.write_blank(number, index, None, style)
            elif len(cell.encode("utf-16-le")) > 2 * EXCEL_CELL_LENGTH:
                raise InputError(
                    f"Row {number + 1} has more in {columns[index]!r} than the "
                    f"{EXCEL_CELL_LENGTH:,} characters of an Excel cell. Use .csv or .jsonl."
                )
            elif cell.startswith("<r>") and cell.endswith("</r>"):
                # XlsxWriter would take this for its own XML and write it unescaped.
                sheet.write_rich_string(number, index, cell[0], cell[1], cell[2:], style)
            else:
                sheet.write_string(number, index, cell, style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(columns) - 1)
    sheet.autofit(400)
    return number


def _add_lists(
    book: Any, headers: Sequence[Sequence[str]], lengths: Sequence[int], lists: Lists
) -> None:
    """Excel only warns of another answer, as the import knows more spellings than a list shows."""
    from xlsxwriter.utility import xl_col_to_name  # type: ignore[import-untyped]

    hidden, spilled = None, 0
    for sheet, columns, rows in zip(list(book.worksheets()), headers, lengths, strict=True):
        for index, column in enumerate(columns):
            if not (rows and (options := lists.get(column))):
                continue
            source: object = list(options)
            inline = ";".join(options)
            if len(inline) > _INLINE_LIST_LENGTH or set(inline) & set(',"='):
                hidden = hidden or book.add_worksheet("Lists")
                hidden.hide()
                spilled += 1
                for place, option in enumerate(options):
                    hidden.write_string(spilled - 1, place, option)
                source = f"=Lists!$A${spilled}:${xl_col_to_name(len(options) - 1)}${spilled}"
            rule = {"validate": "list", "source": source, "error_type": "warning"}
            sheet.data_validation(1, index, rows, index, rule)
