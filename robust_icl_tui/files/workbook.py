"""Reading one sheet of an Excel workbook."""

import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cell_formats import shown
from robust_icl_tui.files.grid import Line, build_table, find_header, opening
from robust_icl_tui.files.table import Table
from robust_icl_tui.task import fold

MAX_UNPACKED_BYTES = 2_000_000_000
# openpyxl has no error of its own for a damaged file: it lets out whatever it meets.
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_DAMAGE = (*_BAD_ARCHIVE, ParseError, LookupError, TypeError, ValueError)


def visible_sheets(path: Path) -> list[str]:
    with _open(path) as book:
        return [sheet.title for sheet in book.worksheets if _is_offered(sheet)]


def read_sheet(
    path: Path, name: str | None, expected: frozenset[str], suits: Callable[[Sequence[str]], bool]
) -> Table:
    with _open(path) as book:
        headers = {s.title: find_header(opening(_lines(s)), expected) for s in book.worksheets}
        offered = [sheet.title for sheet in book.worksheets if _is_offered(sheet)]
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
        table = build_table(path, headers[chosen[0]], _lines(book[chosen[0]]))
    return replace(table, sheet=chosen[0]) if set(suitable) - set(chosen) else table


@contextmanager
def _open(path: Path) -> Iterator[openpyxl.Workbook]:
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, and some quote cells
            with zipfile.ZipFile(file) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6:,} MB. "
                        "Split it into smaller workbooks."
                    )
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield book
    except _DAMAGE:
        raise InputError(
            f"{path} is damaged or is not an Excel workbook. Open it and save it again as .xlsx."
        ) from None


def _is_offered(sheet: Any) -> bool:
    return sheet.sheet_state == "visible" and bool(opening(_lines(sheet)))


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs record a size that leaves rows out
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield number, [shown(cell.value, cell.number_format) for cell in row]
