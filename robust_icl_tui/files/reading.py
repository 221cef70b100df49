"""Reading a file or a folder of any supported format as a table of strings."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.decoding import check_file, check_size, read_text, reading
from robust_icl_tui.files.delimited import read_delimited
from robust_icl_tui.files.json_rows import read_json
from robust_icl_tui.files.names import KNOWN, name_key
from robust_icl_tui.files.table import Row, Table, storable

__all__ = ["SUFFIXES", "Row", "Table", "read_table", "sheet_names"]

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", *_JSON_SUFFIXES)
"""What a file browser should offer."""

_ZIP = b"PK\x03\x04"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Office file (.xls) or a workbook with a password",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "a compressed file",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a database",
    b"{\\rtf": "a rich text document",
}


def read_table(
    path: Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Iterable[str] = (),
    suits: Callable[[Sequence[str]], bool] | None = None,
) -> Table:
    """Read a table, or raise an InputError that names the file, the line and the cause.

    `expected` are column names that the user gave. `suits` says whether a header has the needed
    columns, which picks the sheet in a workbook of several.
    """
    keys = frozenset(map(name_key, expected))

    def has_names(header: Sequence[str]) -> bool:
        found = set(map(name_key, header))
        return keys <= found if keys else bool(found & KNOWN)

    with reading(path):
        if path.is_dir():
            return _read_folder(path, encoding)
        if _is_workbook(path):
            from robust_icl_tui.files.workbook import read_sheet  # openpyxl is slow to import

            return read_sheet(path, sheet, keys, suits or has_names)
    text = read_text(path, encoding)
    if path.suffix.lower() in _JSON_SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return read_json(path, text)
    return read_delimited(path, text, keys)


def sheet_names(path: Path) -> list[str]:
    """The visible sheets that hold data; none for anything but a workbook."""
    with reading(path):
        if path.is_dir() or not _is_workbook(path):
            return []
        from robust_icl_tui.files.workbook import visible_sheets

        return visible_sheets(path)


def _is_workbook(path: Path) -> bool:
    """Go by the content, since people rename files, and refuse formats that are not read."""
    check_file(path)
    with path.open("rb") as file:
        start = file.read(16)
    suffix = path.suffix.lower()
    other = next((name for mark, name in _OTHER_FORMATS.items() if start.startswith(mark)), None)
    if start.startswith(_ZIP) and suffix in (".ods", ".numbers", ".docx", ".xlsb", ".zip"):
        other = f"a {suffix} file"
    elif suffix in (".xls", ".xlsx") and start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        other = "a web page or XML with a workbook's name"
    if other:
        raise InputError(f"{path} is {other}, which cannot be read. Save it as plain .xlsx or CSV.")
    return start.startswith(_ZIP)


def _read_folder(folder: Path, encoding: str | None) -> Table:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() == ".txt" and not file.name.startswith(".") and not file.is_dir()
    ]
    if not files:
        raise InputError(
            f"The folder {folder} has no .txt files. Choose a table or another folder."
        )
    check_size(folder, sum(file.stat().st_size for file in files))
    # As a file manager sorts them: note2 before note10.
    files.sort(key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(20), file.stem.lower()), file))
    rows = [
        Row(place, {"id": storable(file.stem), "text": read_text(file, encoding)})
        for place, file in enumerate(files, 1)
    ]
    return Table(folder, ("id", "text"), rows)
