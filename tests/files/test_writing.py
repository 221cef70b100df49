import errno
import os
import tempfile

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.reading import read_table
from robust_icl_tui.files.writing import TABLE_SUFFIXES, private_file, write_table

AWKWARD = ["=1+1", "-", "@a", "\t+", "'=x", "000123", "a\r\nb", "\0\x1b", " a ", "<r>&</r>", "😀"]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_text_comes_back_as_it_was(tmp_path, suffix):
    @settings(derandomize=True, max_examples=40, deadline=None, database=None)
    @given(st.lists(st.text(), max_size=8))
    @example(AWKWARD)
    def check(texts):
        path = tmp_path / f"out{suffix}"
        rows = [["first", "x"], *([f"n{index}", text] for index, text in enumerate(texts))]
        assert write_table(path, ["id", "text"], iter(rows), force=True) == len(rows)
        assert [list(row.cells.values()) for row in read_table(path).rows] == rows

    check()


def test_csv_has_a_mark_and_no_formulas(tmp_path):
    write_table(tmp_path / "out.csv", ["=a", "b", "c"], [["+1", -0.5, None]])
    assert (tmp_path / "out.csv").read_bytes() == b'\xef\xbb\xbf\'=a,b,c\r\n"\'+1",-0.5,""\r\n'


def test_xlsx_keeps_text_as_text_and_uses_no_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    write_table(tmp_path / "out.xlsx", ["a", "b", "c"], [["=1+1", "000123", 0.5]])
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(c.value, c.data_type) for c in cells] == [("=1+1", "s"), ("000123", "s"), (0.5, "n")]


def test_a_cell_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match=r"Row 2 .* 'text' .*32,767"):
        write_table(tmp_path / "out.xlsx", ["text"], [["x" * 32_768]])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_only_the_owner_can_read_a_file_even_if_it_replaces_another(saved):
    path = saved("old")
    with private_file(path, force=True) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_full_disk_leaves_the_old_file_and_nothing_else(saved, tmp_path):
    def rows():
        yield ["a"]
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved("old")
    with pytest.raises(InputError, match="the disk is full"):
        write_table(path, ["text"], rows(), force=True)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_file_that_appears_meanwhile_is_not_replaced(saved, tmp_path):
    with pytest.raises(InputError, match="--force"), private_file(tmp_path / "table.csv"):
        saved("theirs")
    assert (tmp_path / "table.csv").read_text() == "theirs"


@pytest.mark.parametrize(
    ("name", "message"),
    [("table.csv", "--force"), ("out.pdf", ".csv or .xlsx"), ("absent/out.csv", "no folder")],
)
def test_bad_targets_are_refused(saved, tmp_path, name, message):
    saved("old")
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / name, ["text"], [])


def test_a_read_only_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not stop root
    with pytest.raises(InputError, match="read-only"):
        write_table(tmp_path / "out.csv", ["text"], [])
