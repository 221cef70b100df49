"""Keeping a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""

import re

# A cell that already looks guarded is guarded again, or reading would take its own apostrophe.
# Some spreadsheets skip spaces and line breaks before the sign, and take its full-width form.
_FORMULA = re.compile(r"'*(?:[\t\r]|[\s\0\u200b\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def guard(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
