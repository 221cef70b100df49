"""Folders and archives: their documents as a table of notes, or the one table that is meant."""

import gzip
import io
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import decoding
from robust_icl_tui.files.decoding import check_size, parsing, read_bytes
from robust_icl_tui.files.formats.documents import SUFFIXES, read_document
from robust_icl_tui.files.formats.grid import Suits
from robust_icl_tui.files.systems import doccano
from robust_icl_tui.files.table import (
    TABLE_SUFFIXES,
    Row,
    Table,
    inner_suffix,
    ragged_table,
    storable,
)
from robust_icl_tui.words import count

_HAS_PASSWORD = 0x1
_NAMES_LISTED = 10
_TABLES_LISTED = 20
_PAPERWORK = ("readme", "license", "licence", "changelog", "sha256sums")


@dataclass(frozen=True)
class ListedFile:
    """One file of a folder or an archive."""

    name: PurePosixPath
    size: int
    read: Callable[[], bytes]


def is_hidden(name: str) -> bool:
    """What systems and editors leave behind, and no user means to import."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def gunzip(path: Path, content: bytes) -> bytes:
    damaged = f"{path} is damaged or cut short. Download or copy it again."
    with parsing(damaged), gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
        # The size on record wraps at 4 GB, so it is measured, and nothing is kept until it fits.
        check_size(path, file.seek(decoding.MAX_FILE_BYTES + 1), "unpacks to over")
        file.seek(0)
        return file.read()


def unzip(path: Path, content: bytes) -> list[ListedFile]:
    """The files of an archive, without the one folder that may wrap them all."""
    damaged = f"{path} is damaged, or packed in an unusual way. Unpack it, and add its files."
    with parsing(damaged):
        archive = zipfile.ZipFile(io.BytesIO(content))

    def read(info: zipfile.ZipInfo) -> bytes:
        check_size(path, info.file_size, "unpacks to")
        with parsing(damaged), archive.open(info) as file:
            return file.read(info.file_size + 1)

    found = [
        (name, info)
        for info in archive.infolist()
        if (name := PurePosixPath(storable(info.filename).replace("\\", "/").lstrip("/"))).parts
        and not (info.is_dir() or any(map(is_hidden, name.parts)))
    ]
    if any(info.flag_bits & _HAS_PASSWORD for _, info in found):
        raise InputError(f"{path} has a password. Unpack it, and add its files.")
    tops = {name.parts[0] if len(name.parts) > 1 else "" for name, _ in found}
    top = tops.pop() if len(tops) == 1 else ""
    return [ListedFile(name.relative_to(top), i.file_size, partial(read, i)) for name, i in found]


def list_files(folder: Path) -> tuple[list[ListedFile], list[str]]:
    """The files at any depth, and the names of the sub-folders that were not entered."""
    os.listdir(folder)  # noqa: PTH208  # to fail here, where the walk would pass over it
    members: list[ListedFile] = []
    closed: list[Path] = []
    for parent, folders, files in os.walk(
        folder, onerror=lambda e: closed.append(Path(e.filename))
    ):
        folders[:] = [name for name in folders if not is_hidden(name)]
        closed.extend(filter(os.path.islink, (Path(parent, name) for name in folders)))
        for path in (Path(parent, name) for name in files if not is_hidden(name)):
            size = 0
            with suppress(OSError):  # reading it will say why
                size = path.stat().st_size
            name = PurePosixPath(storable(path.relative_to(folder).as_posix()))
            members.append(ListedFile(name, size, partial(read_bytes, path)))
    return members, [storable(f"{path.relative_to(folder).as_posix()}/") for path in closed]


def is_document(member: ListedFile) -> bool:
    return member.name.suffix.lower() in SUFFIXES


def read_documents(path: Path, members: Sequence[ListedFile], encoding: str | None) -> Table:
    """A document's name is its id, and the sub-folder that it lies in is its patient."""
    documents = sorted(filter(is_document, members), key=_natural_order)
    if not documents:
        raise InputError(
            f"{path} has no .txt files, nor .docx, .pdf, .rtf, .html or .md. "
            "Choose a table itself, or another folder."
        )
    check_size(path, sum(member.size for member in documents), "holds documents of")
    stems = Counter(member.name.with_suffix("") for member in documents)
    rows, size = [], 0
    remarks: dict[str, list[str]] = {}
    for place, member in enumerate(documents, 1):
        name, stem = member.name, member.name.with_suffix("")
        cells = {"id": str(stem if stems[stem] == 1 or name.suffix == ".txt" else name), "text": ""}
        if len(name.parts) > 1:
            cells["folder"] = name.parts[0]
        faults = {}
        try:
            cells["text"], found = read_document(Path(name), member.read(), encoding)
            for remark in found:
                remarks.setdefault(remark, []).append(str(name))
        except InputError as error:
            faults["text"] = str(error).removesuffix(".")
        check_size(path, size := size + len(cells["text"]), "unpacks to over")
        rows.append(Row(place, cells, faults=faults, file=str(name)))
    table = ragged_table(path, rows)
    others = [str(member.name) for member in members if not is_document(member)]
    said = (f"{remark} That is in {_listed(names)}." for remark, names in remarks.items())
    table = table.remarking(*said, *left_out(others, "not of a type that is read as a note"))
    return replace(table, roles={"group": ["folder"]}) if "folder" in table.columns else table


def left_out(names: Sequence[str], why: str, noun: str = "file") -> list[str]:
    """The remark that names what was not read, if there is any."""
    return [f"Left out {count(len(names), noun)} ({why}): {_listed(names)}."] if names else []


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" * (len(names) > _NAMES_LISTED)
    return ", ".join(sorted(names)[:_NAMES_LISTED]) + more


def _natural_order(member: ListedFile) -> tuple[list[str], PurePosixPath]:
    """As a file manager sorts them: note2 before note10."""
    parts = member.name.with_suffix("").parts
    return [re.sub(r"\d+", lambda n: n[0].zfill(20), part.lower()) for part in parts], member.name


@dataclass(frozen=True)
class Archive:
    """A .zip holds one table, a table for each annotator, or documents."""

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
            for member in filter(is_document, self.members)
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
        return read_documents(self.path, self.members, encoding)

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
        return table.remarking(*left_out(others, f"only {member.name} was read"))

    def _ask(self, cause: str) -> InputError:
        listed = ", ".join(repr(str(member.name)) for member in self._tables[:_TABLES_LISTED])
        more = ", …" * (len(self._tables) > _TABLES_LISTED)
        return InputError(f"{self.path} {cause}. Choose one of {listed}{more} with --sheet.")
