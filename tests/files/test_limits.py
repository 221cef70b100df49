"""A small file that would unpack to a huge one is refused before it is built."""

import gzip
import io
import zipfile
import zlib

import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.files import reading
from robust_icl_tui.files.formats import grid, prose, workbooks
from robust_icl_tui.files.reading import read_table
from tests.files.makers import docx, pdf, zipped


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, limit in (("MAX_ROWS", 1000), ("MAX_CELLS", 20_000), ("MAX_CELL_LENGTH", 50_000)):
        monkeypatch.setattr(grid, name, limit)
    monkeypatch.setattr(prose, "MAX_MARKUP", 1000)


FILES = {
    "rows.csv.gz": (lambda: gzip.compress(b"text\n" + b"a\n" * 2000), "over 1,000 rows"),
    "empty.csv": (lambda: "\n" * 9000 + "text\na", "over 1,000 rows"),
    "ragged.csv": (
        lambda: "text," + ",".join(f"c{n}" for n in range(99)) + "\nFell." * 900,
        "20,000 cells",
    ),
    "wide.csv": (lambda: "text\na\n".replace("\n", "," * 17_000 + "\n"), "16,384 columns|cells"),
    "cell.csv": (lambda: "text,side\na," + "b" * 60_000, "line 2: a cell has over 50,000"),
    "quoted.csv": (lambda: 'text,side\na,"' + "b\n" * 60_000 + '"', "within 50,000 characters"),
    "rows.jsonl": (lambda: '{"text": "a"}\n' * 2000, "over 1,000 rows"),
    "rows.json": (lambda: "[" + '{"text": "a"},' * 2000 + "]", "over 1,000 rows"),
    "cell.jsonl": (lambda: f'{{"text": "a", "side": "{"b" * 60_000}"}}', "a cell has over"),
    "tags.docx": (lambda: docx("<w:p/>" * 2000), "far too large"),
    "run.docx": (lambda: docx(f"<w:p><w:r><w:t>{'a' * 30_000}</w:t></w:r></w:p>"), "far too large"),
    "groups.rtf": (lambda: r"{\rtf1" + "{}" * 2000 + "}", "far too large"),
    "tags.html": (lambda: "<b></b>" * 2000, "far too large"),
    "page.pdf": (lambda: pdf(zlib.compress(b"q Q " * 9000)), "far too large"),
    "repeated.ods": (lambda: repeating(5000, 1), "over 1,000 rows"),
    "spread.ods": (lambda: repeating(900, 900), "20,000 cells"),
}


def repeating(rows, columns):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" '
    cell += 'office:value-type="float" office:value="1"/>'
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": '<office:spreadsheet><table:table table:name="A">'
        f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
        "</table:table></office:spreadsheet>",
    }
    return zipped(**files)


@pytest.mark.parametrize("name", FILES)
def test_what_is_too_large_is_refused_by_name(saved, name):
    make, cause = FILES[name]
    with pytest.raises(InputError, match=cause) as raised:
        read_table(saved(make(), name))
    assert name in str(raised.value)


def test_a_workbooks_huge_cell_is_found_without_reading_the_sheet(workbook, saved, monkeypatch):
    with zipfile.ZipFile(io.BytesIO(workbook(A=[["text"], ["MARK"]]).read_bytes())) as book:
        parts = {
            name: book.read(name).replace(b"MARK", b"a" * 3_000_000) for name in book.namelist()
        }
    path = saved(zipped(**parts), "a.xlsx")
    monkeypatch.delattr(workbooks, "_xlsx_sheets")
    with pytest.raises(InputError, match="a cell has over"):
        read_table(path)
    monkeypatch.setattr(workbooks, "_SMALL", 100_000)
    with pytest.raises(InputError, match="unpacks to 3 MB"):
        read_table(path)


def test_running_out_of_memory_is_explained(saved, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(reading, "read_delimited", exhausted)
    with pytest.raises(InputError, match="more memory than is free"):
        read_table(saved("text\na\n"))


def test_the_export_of_the_largest_codebook_can_be_read(saved):
    header = ",".join(f"task{n}{ending}" for n in range(500) for ending in "abcde")
    assert len(read_table(saved(f"id,{header}\n1\n")).columns) == 2501
