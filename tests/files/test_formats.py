import datetime as dt
import gzip
from decimal import Decimal
from pathlib import Path

import pytest

from robust_icl_tui.errors import InputError
from robust_icl_tui.files import decoding
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.reading import read_table, sheet_names
from robust_icl_tui.files.records import read_records
from robust_icl_tui.files.writing import write_table
from tests.files.makers import docx, pdf, zipped

CSV = "note_id,subject_id,text\n1,7,Slept well.\n"


def texts(path, **options):
    found = read_records(path, "notes", Columns(), **options)
    return {record.id: record.text.body for record in found.records}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("discharge.csv.gz", gzip.compress(CSV.encode())),
        ("renamed.csv", gzip.compress(CSV.encode())),
        ("a.jsonl.gz", gzip.compress(b'{"id": 1, "text": "Slept well."}')),
        ("a.zip", zipped(**{"a.csv": CSV, "__MACOSX/._a.csv": "x", "LICENSE.txt": "Terms"})),
        (
            "mimic.zip",
            zipped(
                **{
                    "m/note/discharge.csv.gz": gzip.compress(CSV.encode()),
                    "m/note/detail.csv": "note_id,field_name\n1,author\n",
                }
            ),
        ),
        ("letters.zip", zipped(**{"letters/1.txt": "Slept well."})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_packed_files(saved, name, content):
    assert texts(saved(content, name)) == {"1": "Slept well."}


def test_an_archive_of_several_tables_asks_which(saved):
    path = saved(zipped(**{"a.csv": CSV, "b.csv": "id,text\n2,Fell.\n"}), "two.zip")
    with pytest.raises(InputError, match=r"'a.csv', 'b.csv' with --sheet"):
        texts(path)
    assert (sheet_names(path), texts(path, sheet="b")) == (["a.csv", "b.csv"], {"2": "Fell."})


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.parquet"])
def test_the_unpacked_size_counts(saved, monkeypatch, name):
    large = "text\n" + "the same words again\n" * 20_000
    path = saved(gzip.compress(large.encode()), name)
    if name == "a.parquet":
        parquet(path, text=["the same words again" * 1000] * 20)
    elif name == "a.zip":
        saved(zipped(**{"a.csv": large}), name)
    monkeypatch.setattr(decoding, "MAX_FILE_BYTES", 100_000)
    assert path.stat().st_size < 100_000
    with pytest.raises(InputError, match="unpacks to"):
        read_table(path)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.parquet", "a.pdf", "a.xls", "a.ods"])
def test_a_file_that_is_cut_short_is_refused_by_name(saved, name):
    starts = {
        "gz": b"\x1f\x8b",
        "parquet": b"PAR1\x15",
        "pdf": b"%PDF-",
        "xls": b"\xd0\xcf\x11\xe0",
    }
    with pytest.raises(InputError, match=f"{name} is damaged"):
        read_table(saved(starts.get(name.split(".")[-1], b"PK\x03\x04") + b"\x08 cut", name))


def parquet(path, **columns):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(columns), path)
    return path


def test_parquet(tmp_path):
    when = [dt.datetime(2025, 3, 4, 14, 5), None]
    path = parquet(tmp_path / "a.parquet", id=[1, 2], text=["Fell.", None], date=when, mrn=[7.0, 8])
    found = read_records(path, "notes", Columns())
    assert [(r.id, r.group, r.date) for r in found.records] == [("1", "7", "2025-03-04T14:05:00")]
    assert [(one.line, one.reason) for one in found.refused] == [(2, "the text is empty")]


def test_parquet_from_pandas_and_oracle(tmp_path):
    import pyarrow

    assert [*texts(Path(__file__).parent / "cases/parquet-nanoseconds/notes.parquet").values()] == [
        "Fell."
    ]
    moment = 1_741_097_100_000_000_001
    path = parquet(
        tmp_path / "a.parquet",
        text=pyarrow.array([Decimal("101.0000")], pyarrow.decimal128(38, 4)),
        size=pyarrow.array([0.1], pyarrow.float32()),
        at=pyarrow.array([moment], pyarrow.timestamp("ns", "+01:00")),
        stay=pyarrow.array([10**9 + 1], pyarrow.duration("ns")),
        seen=pyarrow.array([[moment]], pyarrow.list_(pyarrow.timestamp("ns"))),
    )
    cells = ["101", "0.1", "2025-03-04 15:05:00+01:00", "0:00:01", '["2025-03-04 14:05:00"]']
    assert [*read_table(path).rows[0].cells.values()] == cells


def test_a_workbooks_struck_words_and_cells_are_not_read(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        struck, raised = book.add_format({"font_strikeout": 1}), book.add_format({"font_script": 1})
        sheet.write(0, 0, "text")
        sheet.write_rich_string(1, 0, struck, "No ", "effusion. WBC 12 x10", raised, "9", "/L")
        sheet.write(2, 0, "Fell.", struck)
    found = read_records(tmp_path / "a.xlsx", "notes", Columns())
    assert [record.text.body for record in found.records] == ["effusion. WBC 12 x10^9/L"]
    assert [(one.line, one.reason) for one in found.refused] == [(3, "a cell is struck out")]


def test_old_excel():
    path = Path(__file__).parent / "cases" / "old-excel" / "notes.xls"
    [note] = read_records(path, "notes", Columns()).records
    assert (note.id, note.text.body, note.date) == ("007", "Café fall", "2025-03-04")
    assert note.extra == {"date": "2025-03-04", "seen": "14:05:00"}


def test_libreoffice(saved):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    def cell(*lines):
        text = "".join(f"<text:p>{line}</text:p>" for line in lines)
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    number = '<table:table-cell office:value-type="float" office:value="12"/>'
    rows = row(cell("id"), cell("text")) + row(number, cell("Fell.", "No injury."))
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": "<office:document-content><office:body><office:spreadsheet>"
        f'<table:table table:name="A">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    assert texts(saved(zipped(**files), "a.ods")) == {"12": "Fell.\nNo injury."}


def test_a_folder_of_documents(tmp_path, saved):
    (tmp_path / "P2").mkdir()
    lines = "<w:r><w:t>No</w:t><w:br/><w:t>fall.</w:t></w:r>"
    struck = "<w:del><w:r><w:delText>Fell.</w:delText></w:r></w:del>"
    saved(docx(f"<w:p>{lines}{struck}</w:p>"), "P2/a.docx")
    saved(pdf("BT /F 12 Tf 20 700 Td (Hip X-ray normal.) Tj ET"), "b.PDF")
    saved(pdf(""), "scan.pdf")
    saved("<html><script>x()</script><p>BP &lt; 120</p><img src='a.png'></html>", "c.html")
    saved(r"{\rtf1\ansi Temp 37.9\'b0C.\par}", "d.rtf")
    saved("# Plan", "e.md")
    saved("", "photo.jpg")
    found = read_records(tmp_path, "notes", Columns())
    assert {r.id: (r.text.body, r.group) for r in found.records} == {
        "P2/a": ("No\nfall.", "P2"),
        "b": ("Hip X-ray normal.", ""),
        "c": ("BP < 120", ""),
        "d": ("Temp 37.9°C.", ""),
        "e": ("# Plan", ""),
    }
    assert found.refused[0].reason.startswith("scan.pdf is a scanned PDF")
    assert found.remarks[1] == "Left out 1 file (not of a type that is read as a note): photo.jpg."


def test_references(saved):
    ris = (
        "TY  - JOUR\nID  - a\nTI  - Falls\nAB  - A cohort\n  study.\nN1  - my own view\nER  - \n\n"
        "TY  - JOUR\nID  - b\nT1  - Only a title\nER  - \n"
    )
    assert texts(saved(ris, "a.ris")) == {
        "a": "Title: Falls\nAbstract: A cohort study.",
        "b": "Title: Only a title\nAbstract: ",
    }
    zotero = "Key,Title,Abstract Note,Notes\nK1,Falls,A cohort.,my own view\n"
    assert list(texts(saved(zotero)).values()) == ["Title: Falls\nAbstract Note: A cohort."]
    plain = "id,title,abstract\n1,Falls,A cohort.\n2,Only a title,\n"
    assert texts(saved(plain)) == {"1": "A cohort.", "2": "Only a title"}


def test_east_asian_built_in_dates(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "date"])
        sheet.write_row(1, 0, ["a", 45720], book.add_format({"num_format": 31}))
    assert read_table(tmp_path / "a.xlsx").rows[0].cells["date"] == "2025-03-04"


def test_a_formula_with_no_saved_result_is_announced(workbook):
    found = read_records(workbook(A=[["id", "text"], [1, "a"], [2, "=B2"]]), "notes", Columns())
    assert "no saved result" in found.refused[0].reason
    assert "No result is saved for 1 formula, the first in row 3" in found.remarks[0]


def test_excels_escapes_survive_a_round_trip(tmp_path):
    cells = ["typed _x000D_ here", "a\rb", "_x0041_"]
    write_table(tmp_path / "a.xlsx", ["text"], [[cell] for cell in cells])
    assert [row.cells["text"] for row in read_table(tmp_path / "a.xlsx").rows] == cells
