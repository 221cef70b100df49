"""A table as read from a user's file, whatever its format."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from robust_icl_tui.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where the row starts: a file's line, a sheet's row, or a file's place in a folder."""
    cells: dict[str, str] = field(repr=False)
    numbers: tuple[str, ...] = field(default=(), repr=False)
    """The columns in which a JSON file had a number rather than a string."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...] = field(repr=False)  # in a file with no header, these are a note
    rows: list[Row] = field(repr=False)
    sheet: str | None = None
    """The sheet's name, where the workbook has other sheets that could have been meant."""


def fault(path: Path, line: int, cause: str) -> InputError:
    """The error for something wrong at one place in a file."""
    unit = "row" if path.suffix.lower() in (".xlsx", ".xlsm") else "line"
    return InputError(f"{path}, {unit} {line}: {cause}")


def storable(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 and so SQLite cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
