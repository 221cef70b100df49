"""A table as read from a user's file, whatever its format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from types import MappingProxyType
from typing import Self

from robust_icl_tui.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".ris", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)
_SURROGATE = re.compile("[\ud800-\udfff]")
_NO_FAULTS: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where the row starts: a file's line, a sheet's row, or a file's place in a folder."""
    cells: dict[str, str] = field(repr=False)
    numbers: tuple[str, ...] = field(default=(), repr=False)
    """The columns in which the file had a number rather than a string, where it can tell."""
    faults: Mapping[str, str] = field(default_factory=lambda: _NO_FAULTS)
    """Why a cell cannot be used, by its column. The row is refused only if that column is read."""
    file: str = ""
    """The row's own file, in a folder or an archive."""
    is_withdrawn: bool = False
    """Whether its own system has deleted or replaced it. Its faults say which."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...] = field(repr=False)  # in a file with no header, these are a note
    rows: list[Row] = field(repr=False)
    sheet: str | None = None
    """The sheet's name, where the workbook has other sheets that could have been meant."""
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that the file's own format gives a role. With none, the role is not guessed."""
    remarks: tuple[str, ...] = ()
    """What the user should know of how it was read. They never hold note text."""
    replaced: tuple[str, ...] = field(default=(), repr=False)
    """The ids of notes in other files that its rows replace."""

    @property
    def name(self) -> str:
        """The name in `file:row` ids, and the default source."""
        unpacked = self.path.with_suffix("") if self.path.suffix.lower() == ".gz" else self.path
        name = self.path.resolve().name if self.path.is_dir() else unpacked.stem
        return storable(f"{name}/{self.sheet}" if self.sheet else name)

    def remarking(self, *remarks: str) -> Self:
        return replace(self, remarks=tuple(dict.fromkeys((*self.remarks, *remarks))))


def ragged_table(path: Path, rows: Sequence[Row], first: Iterable[str] = ()) -> Table:
    """The table of rows that each have only some of its columns."""
    empty = dict.fromkeys(first, "") | {name: "" for row in rows for name in row.cells}
    return Table(path, tuple(empty), [replace(row, cells=empty | row.cells) for row in rows])


class UnclearFileError(InputError):
    """The file does not show what its rows mean, so the user must say.

    The message names the options. A screen asks `question` instead, and reads the file again.
    `answers` gives the words for each value of the reading option called `option`.
    """

    def __init__(
        self, message: str, question: str, option: str, answers: Mapping[str, str]
    ) -> None:
        super().__init__(message)
        self.question, self.option, self.answers = question, option, answers


def fault(path: Path, line: int, cause: str) -> InputError:
    """The error for something wrong at one place in a file."""
    unit = "row" if path.suffix.lower() in WORKBOOK_SUFFIXES else "line"
    return InputError(f"{path}, {unit} {line}: {cause}")


def inner_suffix(name: str) -> str:
    """`.csv`, for `notes.CSV` and for `notes.csv.gz`."""
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def storable(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 and so SQLite cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
