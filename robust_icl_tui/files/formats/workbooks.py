"""Choosing and reading one sheet of a workbook: .xlsx, .xls, .xlsb or .ods."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse
from xml.parsers import expat

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats import grid
from robust_icl_tui.files.formats.cell_values import as_text
from robust_icl_tui.files.formats.grid import Line, Suits, build_table, find_header, opening
from robust_icl_tui.files.formats.prose import Prose, Style, is_symbol_font
from robust_icl_tui.files.table import Row, Table
from robust_icl_tui.words import count

MAX_UNPACKED = 2_000_000_000
"""A sheet's XML is several times the size of its text."""
_SMALL, _TIGHTEST = 50_000_000, 150
"""Real sheets pack to about a tenth. What packs far better than that only repeats itself."""
_MAX_ODS_CELLS = 10_000_000
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_ROW = re.compile(rb"<(?:\w+:)?(?:table-)?row[ >/]")
_EAST_ASIAN_DATES = frozenset((*range(27, 37), *range(50, 59), *range(71, 82)))
"""Built-in date formats, by number, whose patterns only Excel's Asian editions hold."""
_LAST_DATE = 2_958_465  # 31 December 9999


@dataclass(frozen=True)
class Worksheet:
    name: str
    is_visible: bool
    lines: Callable[[], Iterator[Line]]


class _Unsaved(str):
    """The empty cell of a formula whose result the workbook does not hold."""


class _Struck(str):
    """A cell that is struck out whole, which is how people delete a row that they may want back."""


_FAULTS = {
    _Unsaved: "a formula has no saved result; open the workbook in Excel and save it",
    _Struck: "a cell is struck out",
}


def open_sheets(path: Path, content: bytes, format: str) -> list[Worksheet]:
    if format == "xls":
        sheets = _xls_sheets(content)
    else:
        has_formulas = _scan(path, content)
        sheets = _xlsx_sheets(content, has_formulas) if format == "xlsx" else _ods_sheets(content)

    def limited(sheet: Worksheet) -> Iterator[Line]:
        return grid.within_limits(path, sheet.lines())

    return [replace(sheet, lines=partial(limited, sheet)) for sheet in sheets]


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
    offered = [sheet.name for sheet in sheets if sheet.is_visible and headers[sheet.name]]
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
    table = build_table(path, headers[chosen[0]], lines)
    table = replace(table, rows=list(map(_with_faults, table.rows)))
    if unsaved := [number for number, cells in lines for cell in cells if type(cell) is _Unsaved]:
        remark = (
            f"No result is saved for {count(len(unsaved), 'formula')}, the first in row "
            f"{unsaved[0]}. Open the workbook in Excel, save it, and import it again."
        )
        if not table.rows:
            raise InputError(f"{path} has no values. {remark}")
        table = table.remarking(remark)
    return replace(table, sheet=chosen[0]) if set(suitable) - set(chosen) else table


def _with_faults(row: Row) -> Row:
    faults = {
        name: _FAULTS[type(cell)] for name, cell in row.cells.items() if type(cell) in _FAULTS
    }
    return replace(row, faults=faults) if faults else row


def _scan(path: Path, content: bytes) -> bool:
    """Refuse what is too large before a library builds it. Gives whether there are formulas."""
    has_formulas = False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > min(MAX_UNPACKED, max(_SMALL, _TIGHTEST * len(content))):
            raise InputError(
                f"{path} unpacks to {size / 10**6:,.0f} MB, which is too much for a workbook of "
                "its size. Split it into smaller workbooks, or save it as CSV."
            )
        for name in (name for name in archive.namelist() if name.endswith(".xml")):
            with archive.open(name) as part:
                tail, rows, run = b"", 0, 0
                while chunk := part.read(1 << 20):
                    has_formulas = has_formulas or bool(_FORMULA.search(tail + chunk))
                    rows += len(_ROW.findall(chunk))
                    run = 0 if b"<" in chunk else run + len(chunk)
                    grid.check_shape(path, rows, 1)
                    grid.check_cell(path, None, run)
                    tail = chunk[-16:]
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as part:
                _check_repeats(path, part)
    return has_formulas


def _check_repeats(path: Path, content: IO[bytes]) -> None:
    """In .ods one cell may stand for millions, all of which the library would make."""
    rows = columns = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, widest
        if tag == "table:table":
            rows = widest = 0
        elif tag == "table:table-row":
            rows, columns = rows + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            columns += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                widest = max(widest, columns)
                grid.check_shape(path, rows, widest)
                if rows * widest > _MAX_ODS_CELLS:
                    raise InputError(f"{path} has over {_MAX_ODS_CELLS:,} cells. Save it as CSV.")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(content)


class _XlsxReader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl's own drops the escape that tells a typed `_x000D_` from a carriage return."""
        if part := self.package.find(SHARED_STRINGS):  # type: ignore[no-untyped-call]
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        text: Any = Text.from_tree(node)  # type: ignore[arg-type]
                        runs: Any = [(run.t or "", run.rPr) for run in text.r]
                        self.shared_strings.append(runs or text.content)
                        node.clear()


def _xlsx_sheets(content: bytes, has_formulas: bool) -> list[Worksheet]:
    @cache
    def load(*, results: bool) -> Any:
        reader = _XlsxReader(io.BytesIO(content), True, data_only=results, keep_links=False)
        reader.read()
        return reader.wb

    def rows(title: str, *, results: bool) -> Iterator[Any]:
        sheet = load(results=results)[title]
        sheet.reset_dimensions()  # some programs record a size that leaves rows out
        yield from sheet.iter_rows()

    def lines(title: str) -> Iterator[Line]:
        # openpyxl gives a cell's formula or its result, never both.
        formulas = rows(title, results=False) if has_formulas else None
        for number, row in enumerate(rows(title, results=True), 1):
            cells = ["" if cell.value is None else _xlsx_cell(cell) for cell in row]
            for index, formula in enumerate(next(formulas) if formulas else ()):
                is_missing = row[index].value is None and row[index].data_type != "str"
                if formula.data_type == "f" and is_missing:
                    cells[index] = _Unsaved()
            yield number, cells

    return [
        Worksheet(sheet.title, sheet.sheet_state == "visible", partial(lines, sheet.title))
        for sheet in load(results=True).worksheets
    ]


def _xlsx_cell(cell: Any) -> str:
    value, is_struck = cell.value, cell.font.strike
    is_serial = type(value) in (int, float) and 0 <= value <= _LAST_DATE
    if isinstance(value, list):
        value, is_struck = _formatted(value, is_struck), False
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    elif is_serial and cell.style_array.numFmtId in _EAST_ASIAN_DATES:
        text = as_text(from_excel(value, cell.parent.parent.epoch))
    else:
        text = as_text(value, cell.number_format)
    return _Struck(text) if is_struck else text


def _formatted(runs: Sequence[tuple[str, Any]], is_struck: bool) -> str:
    """A cell whose words have several fonts. One with none of its own has the cell's."""
    styles = [
        Style(font.rFont or "", bool(font.strike), raised=font.vertAlign == "superscript")
        if font
        else Style(struck=bool(is_struck))
        for _, font in runs
    ]
    if not any(style.struck or style.raised or is_symbol_font(style.font) for style in styles):
        return "".join(text for text, _ in runs)
    prose = Prose()
    for (text, _), style in zip(runs, styles, strict=True):
        prose.write(text, style)
    return prose.text()


def _xls_sheets(content: bytes) -> list[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        if cell.ctype == xlrd.XL_CELL_EMPTY:
            return ""
        style = book.xf_list[cell.xf_index]
        value, pattern = cell.value, book.format_map[style.format_key].format_str
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_DATE and 0 <= value <= _LAST_DATE:
            epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
            value = from_excel(value, epoch, is_timedelta_format(pattern))
        found = as_text(value, pattern)
        return _Struck(found) if found and book.font_list[style.font_index].struck_out else found

    def lines(sheet: Any) -> Iterator[Line]:
        for number, row in enumerate(sheet.get_rows(), 1):
            yield number, list(map(text, row))

    return [Worksheet(one.name, not one.visibility, partial(lines, one)) for one in book.sheets()]


def _ods_sheets(content: bytes) -> list[Worksheet]:
    """Or those of a binary workbook (.xlsb). This library gives no formats."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = cache(lambda name: book.get_sheet_by_name(name).to_python(skip_empty_area=False))

    def lines(name: str) -> Iterator[Line]:
        for number, row in enumerate(rows(name), 1):
            yield number, list(map(as_text, row))

    return [
        Worksheet(one.name, one.visible == SheetVisibleEnum.Visible, partial(lines, one.name))
        for one in book.sheets_metadata
        if one.typ == SheetTypeEnum.WorkSheet
    ]
