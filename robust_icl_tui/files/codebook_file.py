"""Reading a codebook from a table, a TOML file or a REDCap data dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.files import codebook_redcap, codebook_table
from robust_icl_tui.files.reading import read_table
from robust_icl_tui.files.task_file import read_tasks

_HEADINGS = ("name", "question", "labels", "terms", "Field Type", "Field Label")


@dataclass(frozen=True)
class CodebookFile:
    tasks: list[NamedTask]
    """Not yet checked against each other, as a condition may name a task of the project's."""
    left_out: list[str]
    """A sentence for each part of the file that could not be used."""


def read_codebook(path: Path) -> CodebookFile:
    if path.suffix.lower() == ".toml":
        return CodebookFile(read_tasks(path), [])
    table = read_table(path, expected=_HEADINGS, suits=_is_codebook)
    reader = codebook_redcap if codebook_redcap.suits(table.columns) else codebook_table
    return CodebookFile(*reader.read(table))


def _is_codebook(header: Sequence[str]) -> bool:
    return codebook_redcap.suits(header) or codebook_table.suits(header)
