"""Reading a codebook from a table, a TOML file or a REDCap data dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import codebook_redcap, codebook_table
from robust_icl_tui.files.reading import read_table
from robust_icl_tui.files.task_file import read_tasks

_HEADINGS = ("name", "question", "labels", "terms", "Field Type", "Field Label")


@dataclass(frozen=True)
class CodebookFile:
    tasks: list[NamedTask]
    """Not yet checked against each other, as a condition may name a task of the project's."""
    left_out: list[str]
    """A sentence for each part of the file that could not be used as it stands."""


def read_codebook(path: Path, forms: Sequence[str] = ()) -> CodebookFile:
    """`forms` are the instruments to take from a REDCap dictionary, if not all of them."""
    if path.suffix.lower() == ".toml":
        found = read_tasks(path), list[str]()
    else:
        table = read_table(path, expected=_HEADINGS, suits=_is_codebook)
        if codebook_redcap.suits(table.columns):
            return CodebookFile(*codebook_redcap.read(table, forms))
        found = codebook_table.read(table)
    if forms:
        raise InputError(f"{path} is not a REDCap data dictionary, so it has no forms to choose.")
    return CodebookFile(*found)


def _is_codebook(header: Sequence[str]) -> bool:
    return codebook_redcap.suits(header) or codebook_table.suits(header)
