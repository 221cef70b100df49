"""The value of a cell, without its padding, and with a database's NULL as nothing."""

import re
import unicodedata

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.table import Row

_PADDING = "\ufeff\u200b\0"  # left by web pages and fixed-width exports, and not space to strip()
NULLS = frozenset(("NULL", "null", "(null)", "[NULL]", "<null>", "\\N", "<NA>", "NaN", "nan"))
"""How databases and data frames write a missing value. `NA` and `None` are often meant."""
# Excel takes a note that starts with - or = for a formula, and saves one of these in its place.
EXCEL_ERRORS = frozenset({"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!"})
EXCEL_ERROR = "the text is only an Excel error; the note itself is not in the file"
# A cell that already looks guarded is guarded again, or reading would take its own apostrophe.
# Some spreadsheets skip spaces and line breaks before the sign, and take its full-width form.
_FORMULA = re.compile(r"'*(?:[\t\r]|[\s\0\u200b\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def typed(row: Row, column: str | None) -> str:
    return _unpadded(row.cells[column]) if column else ""


def value(row: Row, column: str | None) -> str:
    return cleaned(row.cells[column]) if column else ""


def _unpadded(cell: str) -> str:
    return cell.strip().strip(_PADDING).strip()


def cleaned(cell: str) -> str:
    """A cell with its accents composed, so that a Mac's é and Windows' é are one letter."""
    cell = _unpadded(cell)
    return "" if cell in NULLS else unicodedata.normalize("NFC", cell)


def require_sound(row: Row, *columns: str | None) -> None:
    for column in columns:
        if column and column in row.faults:
            raise InputError(row.faults[column])


def guard(cell: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
