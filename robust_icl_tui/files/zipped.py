"""Deciding what in a .zip archive is meant: one table, a table for each annotator, or documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import decoding
from robust_icl_tui.files.formats import folders
from robust_icl_tui.files.formats.archives import ListedFile
from robust_icl_tui.files.formats.detection import TABLE_SUFFIXES, inner_suffix
from robust_icl_tui.files.formats.workbook import Suits
from robust_icl_tui.files.systems import doccano
from robust_icl_tui.files.table import Table

_TABLES_LISTED = 20
_PAPERWORK = ("readme", "license", "licence", "changelog", "sha256sums")


@dataclass(frozen=True)
class Archive:
    path: Path
    members: Sequence[ListedFile]
    read: Callable[[ListedFile, str | None], Table]
    """A member as a table, with the name of its sheet if it is a workbook."""

    def choices(self) -> list[str]:
        """The tables that the user can choose between."""
        if len(self._tables) < 2 or self._by_annotator():
            return []
        return [str(member.name) for member in self._tables]

    def table(self, name: str | None, suits: Suits, encoding: str | None) -> Table:
        if len(self._tables) > 1:
            return self._named(name) if name else self._one_of_several(suits)
        documents = [
            member
            for member in filter(folders.is_document, self.members)
            if member.name.stem.lower() not in _PAPERWORK
        ]
        if self._tables:
            table = self.read(self._tables[0], name)
            if suits(table.columns) or not documents:
                return self._alone(self._tables[0], table)
        elif len(documents) == 1 and documents[0].name.suffix.lower() == ".txt":
            tried = self._try(documents[0])
            if tried and tried.rows and suits(tried.columns):
                return self._alone(documents[0], tried)
        return folders.read_documents(self.path, self.members, encoding)

    @cached_property
    def _tables(self) -> list[ListedFile]:
        return [one for one in self.members if inner_suffix(one.name.name) in TABLE_SUFFIXES]

    @cached_property
    def _tried(self) -> list[tuple[ListedFile, Table | None]]:
        """Every table, unless together they are over the limit."""
        tried, size = [], sum(member.size for member in self._tables)
        for member in self._tables:
            if size > decoding.MAX_FILE_BYTES:
                return []
            tried.append((member, table := self._try(member)))
            if table and member.name.suffix.lower() not in (".csv", ".tsv", ".jsonl", ".ndjson"):
                size += sum(len(cell) for row in table.rows for cell in row.cells.values())
        return tried

    def _try(self, member: ListedFile) -> Table | None:
        try:
            return self.read(member, None)
        except InputError:
            return None

    def _by_annotator(self) -> Table | None:
        tables = {member.name: table for member, table in self._tried if table}
        is_whole = len(tables) == len(self._tables)
        return doccano.by_annotator(self.path, tables) if is_whole else None

    def _named(self, name: str) -> Table:
        for form in (str, lambda path: path.name, lambda path: path.name.split(".")[0]):
            found = [member for member in self._tables if fold(form(member.name)) == fold(name)]
            if len(found) == 1:
                return self._alone(found[0], self.read(found[0], None))
        raise self._ask(f"has no one table named {name!r}")

    def _one_of_several(self, suits: Suits) -> Table:
        if merged := self._by_annotator():
            return merged
        # A table that could not be read may be the one that is meant.
        likely = [pair for pair in self._tried if not pair[1] or suits(pair[1].columns)]
        if len(likely) != 1:
            raise self._ask("holds several tables")
        member, table = likely[0]
        return self._alone(member, table or self.read(member, None))

    def _alone(self, member: ListedFile, table: Table) -> Table:
        others = [str(other.name) for other in self.members if other is not member]
        return table.remarking(*folders.left_out(others, f"only {member.name} was read"))

    def _ask(self, cause: str) -> InputError:
        listed = ", ".join(repr(str(member.name)) for member in self._tables[:_TABLES_LISTED])
        more = ", …" * (len(self._tables) > _TABLES_LISTED)
        return InputError(f"{self.path} {cause}. Choose one of {listed}{more} with --sheet.")
