"""Reading a file or a folder of any supported format as a table of strings."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from robust_icl_tui.errors import InputError
from robust_icl_tui.files import folders, systems
from robust_icl_tui.files.decoding import (
    GZIP_START,
    ZIP_START,
    check_encoding,
    decode,
    parsing,
    read_bytes,
    reading,
)
from robust_icl_tui.files.folders import Archive, ListedFile
from robust_icl_tui.files.formats import documents, ris
from robust_icl_tui.files.formats.delimited import read_delimited
from robust_icl_tui.files.formats.grid import Suits, check_cell
from robust_icl_tui.files.formats.json_rows import read_json
from robust_icl_tui.files.names import KNOWN, name_key
from robust_icl_tui.files.table import (
    JSON_SUFFIXES,
    TABLE_SUFFIXES,
    Row,
    Table,
    inner_suffix,
    storable,
)

__all__ = ["SUFFIXES", "Row", "Table", "read_table", "sheet_names"]

Format = Literal["text", "document", "parquet", "xlsx", "xls", "ods", "zip"]

SUFFIXES = (*TABLE_SUFFIXES, *documents.SUFFIXES, ".gz", ".zip")
"""What a file browser should offer."""
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = {
    b"SQLite format 3\0": "a database",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xfd7zXZ": "an .xz archive",
}


@dataclass(frozen=True)
class _Wanted:
    sheet: str | None
    encoding: str | None
    keys: frozenset[str]
    suits: Suits


def read_table(
    path: Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Iterable[str] = (),
    suits: Suits | None = None,
) -> Table:
    """Read a table, or raise an InputError that names the file, the line and the cause.

    `expected` are column names that the user gave. `suits` says whether a header has the needed
    columns, which picks the sheet in a workbook of several, or the table in an archive.
    """
    keys = frozenset(map(name_key, expected))

    def has_names(header: Sequence[str]) -> bool:
        found = set(map(name_key, header))
        return keys <= found if keys else bool(found & KNOWN)

    if encoding:
        check_encoding(encoding)
    wanted = _Wanted(sheet, encoding, keys, suits or has_names)
    with reading(path):
        if path.is_dir():
            members, closed = folders.list_files(path)
            table = folders.read_documents(path, members, encoding)
            return table.remarking(*folders.left_out(closed, "locked or a link", "sub-folder"))
        content = read_bytes(path)
        if content.startswith(ZIP_START) and _detect(path, content) == "zip":
            return _archive(path, content, wanted).table(sheet, wanted.suits, encoding)
        return _read(path, content, wanted)


def sheet_names(path: Path) -> list[str]:
    """A workbook's visible sheets that hold data, or the tables of an archive of several."""
    with reading(path):
        if path.is_dir() or not read_bytes(path, 4).startswith((ZIP_START, _OLD_OFFICE_START)):
            return []
    content = read_bytes(path)
    match _detect(path, content):
        case "zip":
            return _archive(path, content, _Wanted(None, None, frozenset(), bool)).choices()
        case "xlsx" | "xls" | "ods" as format:
            from robust_icl_tui.files.formats.workbooks import open_sheets, visible_sheets

            with _parsing_workbook(path, format):
                return visible_sheets(open_sheets(path, content, format))
    return []


def _archive(path: Path, content: bytes, wanted: _Wanted) -> Archive:
    def read(member: ListedFile, sheet: str | None) -> Table:
        return _read(path / member.name, member.read(), replace(wanted, sheet=sheet))

    return Archive(path, folders.unzip(path, content), read)


def _read(path: Path, content: bytes, wanted: _Wanted) -> Table:
    if content.startswith(GZIP_START):
        content = folders.gunzip(path, content)
    match _detect(path, content):  # a format's library is slow to import, so only the needed one is
        case "zip":
            raise InputError(f"{path} is an archive within an archive. Unpack it first.")
        case "document":
            name = path.with_name(path.name.removesuffix(".gz") or path.name)
            text, remarks = documents.read_document(name, content, wanted.encoding)
            row = Row(1, {"id": storable(name.stem), "text": text})
            return Table(path, tuple(row.cells), [row], remarks=remarks)
        case "parquet":
            from robust_icl_tui.files.formats.parquet import read_parquet

            table = read_parquet(path, content, wanted.encoding)
        case "text":
            table = _read_text(path, content, wanted)
        case format:
            from robust_icl_tui.files.formats.workbooks import open_sheets, read_sheet

            with _parsing_workbook(path, format):
                sheets = open_sheets(path, content, format)
                table = read_sheet(path, sheets, wanted.sheet, wanted.keys, wanted.suits)
    table = systems.interpret(table)
    for row in table.rows:
        check_cell(path, row.line, max(map(len, row.cells.values()), default=0))
    return table


def _read_text(path: Path, content: bytes, wanted: _Wanted) -> Table:
    text, remarks = decode(path, content, wanted.encoding)
    suffix = inner_suffix(path.name)
    if suffix in JSON_SUFFIXES or re.match(r'\s*+(\[\s*+)?\{\s*+"', text):
        table = read_json(path, text)
    elif suffix == ".ris" or (suffix == ".txt" and ris.START.search(text[:500])):
        table = ris.read_ris(path, text)
    else:
        table = read_delimited(path, text, wanted.keys)
    return table.remarking(*remarks)


def _parsing_workbook(path: Path, format: str) -> AbstractContextManager[None]:
    if format == "xls":
        complaint = "is damaged, has a password, or is an old Office file other than .xls"
    else:
        complaint = "is damaged or is not a workbook"
    return parsing(f"{path} {complaint}. Open it and save it again as plain .xlsx or .docx.")


def _detect(path: Path, content: bytes) -> Format:
    """By its content, since people rename files."""
    suffix = inner_suffix(path.name)
    is_document = suffix in documents.SUFFIXES and suffix != ".txt"  # which is often a table
    other = next((name for mark, name in _OTHER_FORMATS.items() if content.startswith(mark)), None)
    if content.startswith(ZIP_START):
        with parsing(f"{path} is damaged. Open it and save it again, or copy it again."):
            parts = set(zipfile.ZipFile(io.BytesIO(content)).namelist())
        if suffix == ".docx" or "word/document.xml" in parts:
            return "document"
        if suffix == ".ods" or not parts.isdisjoint(("xl/workbook.bin", "mimetype")):
            return "ods"
        if "[Content_Types].xml" in parts or suffix in (".xlsx", ".xlsm"):
            return "xlsx"
        if suffix != ".numbers":
            return "zip"
        other = "a .numbers file"
    elif content[257:263] in (b"ustar\0", b"ustar "):
        other = "a tar archive"
    elif content.startswith(_OLD_OFFICE_START):
        return "xls"
    elif content.startswith(b"PAR1\x15") or suffix == ".parquet":
        return "parquet"
    elif suffix in (".xls", ".xlsx") and content[:16].lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"<":
        other = "a web page or XML with a workbook's name"
    elif content.startswith((documents.PDF_START, b"{\\rtf")) or is_document:
        return "document"
    if other:
        raise InputError(f"{path} is {other}, which cannot be read. Save it as plain .xlsx or CSV.")
    return "text"
