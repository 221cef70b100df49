import datetime as dt
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robust_icl_tui.errors import InputError
from robust_icl_tui.files import decoding
from robust_icl_tui.files.reading import read_table, sheet_names

CLEAN = 'id,text,label\n000123,"Pain, 38°C",NA\n1E5,Café fall,None\n'
CELLS = [["000123", "Pain, 38°C", "NA"], ["1E5", "Café fall", "None"]]


def cells(path, **options):
    return [list(row.cells.values()) for row in read_table(path, **options).rows]


def refusal(path, **options):
    with pytest.raises(InputError) as raised:
        read_table(path, **options)
    assert path.name in str(raised.value)
    assert "SECRET" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")),
        CLEAN.rstrip(),
        CLEAN.replace("\n", ",,\n"),
        "Notes\nExported 2025-03-01\n\n" + CLEAN + ",,\n\n",
        "Hospital,North,2025\n" + CLEAN,
        ',id,,text,label\n,000123,,"Pain, 38°C",NA\n,,,,\n,1E5,,Café fall,None\n',
        'id, text, label\n000123, "Pain, 38°C", NA\n1E5, Café fall, None\n',
        "id;text;label\n000123;Pain, 38°C;NA\n1E5;Café fall;None\n",
        "sep=;\nid;text;label\n000123;Pain, 38°C;NA\n1E5;Café fall;None\n",
        "id\ttext\tlabel\n000123\tPain, 38°C\tNA\n1E5\tCafé fall\tNone\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    path = saved(content)
    assert read_table(path).columns == ("id", "text", "label")
    assert cells(path) == CELLS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["a", "é", "ÉÈ ÀÂ", "µg ± “x” – y", "a\0b", "\x1b[31mred", "naïve"]
)
def test_short_files_decode_exactly(saved, text, encoding):
    assert cells(saved(f"text\n{text}\n".encode(encoding))) == [[text]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file(saved, encoding):
    content = "text\n" + "no chest pain\n" * 5000 + "Ménière\n"
    assert cells(saved(content.encode(encoding)))[-1] == ["Ménière"]


def test_utf8_is_never_taken_for_another_encoding(saved):
    @settings(derandomize=True, max_examples=300, deadline=None, database=None)
    @given(st.text(st.characters(min_codepoint=32, codec="utf-8"), min_size=1))
    def check(text):
        assert decoding.read_text(saved(f"text\n{text}")) == f"text\n{text}"

    check()


def test_another_encoding_can_be_named(saved):
    path = saved("text\nБоль в груди\n".encode("cp1251"))
    assert cells(path, encoding="cp1251") == [["Боль в груди"]]
    assert "not text in utf-8" in refusal(path, encoding="utf-8")
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read_table(path, encoding="klingon")


@pytest.mark.parametrize("header", ["text", "Note", "Complaint"])
def test_one_column_keeps_its_commas(saved, header):
    path = saved(f'{header}\nPain, fever\nCough; dry, mild, new\n"Two,\nlines"\nWell\n')
    assert cells(path, expected=["complaint"]) == [
        ["Pain, fever"],
        ["Cough; dry, mild, new"],
        ["Two,\nlines"],
        ["Well"],
    ]


@pytest.mark.parametrize("title", ["Notes", "Notes,", "March audit"])
def test_a_title_is_not_the_header_of_unknown_columns(saved, title):
    table = read_table(saved(f"{title}\nNr,Complaint\n1,Cough\n2,Rash\n"))
    assert table.columns == ("Nr", "Complaint")


def test_given_names_find_the_header(saved):
    path = saved("Site,North\nA,B\nx,y\n")
    assert cells(path, expected=["b"]) == [["x", "y"]]


@pytest.mark.parametrize("header", ["text,kind,where", "what,kind,where"])
def test_values_that_are_usual_names_do_not_make_a_header(saved, header):
    path = saved(f"{header}\nNo change since May.,Report,Clinic\nCough,Note,Ward\n")
    assert len(cells(path)) == 2


def test_long_cells_and_line_numbers(saved):
    note = "1, first\n2, second\n" + "word " * 40_000
    table = read_table(saved(f'id,text\n1,"{note}"\n\n2,short\n'))
    assert [(row.line, row.cells["text"]) for row in table.rows] == [(2, note), (6, "short")]


def test_rows_may_leave_out_empty_last_cells(saved):
    assert cells(saved("id,text,remark\n1,a\n2,b\n")) == [["1", "a", ""], ["2", "b", ""]]


def test_an_unnamed_column_with_values_is_kept(saved):
    assert read_table(saved(",text\n0,Cough\n")).columns == ("column 1", "text")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,ok\n2,"SECRET\n3,b\n', "line 3: a cell opens with a quote"),
        ('id,text\n1,"SECRET\n2,b\n3,"c"\n', "line 2: a cell opens with a quote"),
        ('id,text\n1,ok\n2,"SECRET\n3,b\n4,5 ft 2"\n', "line 3: a quote opens a cell"),
        ('text,label\nok,A\n"SECRET,A\nb,B\n2",B\n', "line 3: a quote opens a cell"),
        ('id,text,label\n1,"SECRET,A\n2,2",B\n3,c,A\n', "line 2: a quote opens a cell"),
        ('id,text,label\n1,"SECRET,A\n2,2",B\n', "line 2: a quote opens a cell"),
        ("id,text\n1,ok\n2,SECRET, more\n", "line 3: the row has 3 cells"),
        ("text,label,remark\na,A,\nSECRET, b,B,\nc,A,\n", "line 3: the row has 4 cells"),
        ("text,\nSECRET, b,\nc,\n", "line 2: the row has 3 cells"),
        ("id,text,ward\n1,a,W\n2,SECRET\nmore,W\n", "line 3: one row seems to be split"),
        ("id,Text,text \n1,a,b\n", "line 1: columns 2 and 3 have the same name"),
        ("", "is empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ".xls"),
        (bytes(range(256)) * 4, "is not text"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line_and_cause(saved, content, message):
    assert message in refusal(saved(content))


def test_missing_and_oversized_files_are_refused(saved, tmp_path):
    assert "no file" in refusal(tmp_path / "absent.csv")
    with saved("").open("wb") as file:
        file.truncate(decoding.MAX_FILE_BYTES + 1)
    assert "limit is 500 MB" in refusal(tmp_path / "table.csv")


def test_reprs_hold_no_text(saved):
    table = read_table(saved("SECRET\nSECRET too\n"))
    assert "SECRET" not in repr(table) + repr(table.rows)


ROWS = [dict(zip(("id", "text", "label"), row, strict=True)) for row in CELLS]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("\n\n".join(map(json.dumps, ROWS)), [1, 3]),
        (json.dumps(ROWS, indent=1), [2, 7]),
        (json.dumps({"version": 1, "tags": [], "notes": ROWS}, indent=1), [5, 10]),
    ],
)
def test_json_layouts(saved, content, lines):
    path = saved(content, "table.json")
    assert cells(path) == CELLS
    assert [row.line for row in read_table(path).rows] == lines


def test_json_values_keep_their_spelling(saved):
    path = saved('{"a": 1E5, "b": [1.50, {"é": true}], "c": null}\n{"A": "x\\ud83d"}', "t.jsonl")
    assert cells(path) == [["1E5", '[1.50, {"é": true}]', ""], ["x\ufffd", "", ""]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": "SECRET', "line 2: this is not valid JSON"),
        ('["SECRET"]', "line 1: each row must be an object"),
        ('{"text": "SECRET", "text": "b"}', "same key twice"),
        ('{"text": {"0": "SECRET"}, "id": {"0": 1}}', "not laid out in rows"),
        ('{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "several lists"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json_is_refused(saved, content, message):
    assert message in refusal(saved(content, "table.json"))


def test_a_folder_of_text_files(saved, tmp_path):
    assert "no .txt files" in refusal(tmp_path)
    for name in ("n10.txt", "n2.TXT", "._n2.txt", "scan.png"):
        saved("Café, fall".encode("cp1252"), name)
    assert cells(tmp_path) == [["n2", "Café, fall"], ["n10", "Café, fall"]]


def test_workbook_cells_are_values_and_only_ids_keep_their_format(workbook):
    moment = dt.datetime(2025, 3, 4, 14, 5)
    shown = {
        (123, "000000"): "000123",
        (12345678, "000\\-00\\-0000"): "012-34-5678",
        (42, '"MRN"0000'): "MRN0042",
        (123456789012, "General"): "123456789012",
        (0.1 + 0.2, "General"): "0.3",
        (7.0, "General"): "7",
        (-1234.5, "#,##0.00"): "-1234.5",
        (0.04, "0.0"): "0.04",
        (2.5, "0"): "2.5",
        (3, '0" mm"'): "3",
        (dt.date(2025, 3, 1), "mmm-yy"): "2025-03",
        (0.125, "0%"): "12.5%",
        (True, "General"): "TRUE",
        (moment.date(), "mm-dd-yy"): "2025-03-04",
        (moment, "dd/mm/yyyy hh:mm"): "2025-03-04 14:05:00",
        (moment, "[$-409]d\\-mmm\\-yy h:mm AM/PM;@"): "2025-03-04 14:05:00",
        (moment.time(), "h:mm:ss"): "14:05:00",
        ("a_x000D_b", "@"): "a\rb",
    }
    path = workbook(Sheet=[["Audit"], [], [None, "text"], *([None, cell] for cell in shown)])
    assert cells(path) == [[text] for text in shown.values()]
    assert read_table(path).rows[0].line == 4


def test_choosing_a_sheet(workbook):
    notes = [["text"], ["Cough"]]
    assert cells(workbook(About=[["Made in March"]], Data=notes, Hidden=notes)) == [["Cough"]]
    path = workbook(North=notes, Empty=[], South=[["text"], ["Rash"]])
    assert sheet_names(path) == ["North", "South"]
    assert "'North', 'South' with --sheet" in refusal(path)
    assert "no sheet named 'East'" in refusal(path, sheet="East")
    assert cells(path, sheet="south") == [["Rash"]]
