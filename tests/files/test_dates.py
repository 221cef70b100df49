from pathlib import Path

import pytest

from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records
from robust_icl_tui.files.table import UnclearFileError

CASES = Path(__file__).parent / "cases"


def read(path, given=None, **options):
    found = read_records(path, "notes", given or Columns(), **options)
    return [record.date for record in found.records], " ".join(found.remarks)


@pytest.fixture
def column(saved):
    def read_cells(*cells, **options):
        rows = "".join(f'a,"{cell}"\n' for cell in cells)
        return read(saved(f"text,note_date\n{rows}"), **options)

    return read_cells


@pytest.mark.parametrize(
    ("case", "dates", "remark"),
    [
        ("dates-two-digit-year/old.csv", ["1975-03-14", "1999-03-14"], ""),
        ("dates-two-digit-year/year-first.csv", ["", ""], "--date-order dmy or ymd"),
        ("dates-placeholder/notes.csv", ["", "2025-03-05"], "placeholder"),
        ("dates-mixed-zones/notes.csv", ["2025-03-04T23:30:00", "2025-03-04T17:00:00"], "-08:00"),
        (
            "dates-unread-forms/notes.csv",
            ["2025-03-04T14:05:00", "2025-03-14T14:30:00", "2025-03-04T14:05:00"],
            "",
        ),
        ("omop-dates/note.csv", ["2025-03-04T10:00:00", "2025-03-05"], ""),
    ],
)
def test_cases(case, dates, remark):
    found, said = read(CASES / case)
    assert found == dates and remark in said and bool(said) == bool(remark)


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-14 14:05", "2025/03/14 14:05", "14/03/2025 14:05", "3/14/25 2:05 PM"),
        *("202503141405", "20250314140500.123-0500", "20250314 140500", "20250314T140500Z"),
        *("14-MAR-25 02.05.00.000000000 PM -05:00", "14-MAR-2025 14.05.00 AMERICA/NEW_YORK"),
        *("2025-03-14-14.05.00", "2025-03-14 14:05:00.0000000 +01:00", "14MAR2025:14:05:00"),
        *("Mar 14 2025  2:05:00:000PM", "14.03.2025 14.05.00", "March 14, 2025 2:05 pm EDT"),
        *("1741961100", "1741961100000", "45730.586805556", "2025年3月14日 14:05"),
    ],
)
def test_timestamps_as_systems_write_them(column, cell):
    assert column(cell) == (["2025-03-14T14:05:00"], "")


@pytest.mark.parametrize(
    ("cells", "order", "dates"),
    [
        (["2025/03/04", "20250304", "20250304.0", "4 Mar 2025", "45720"], None, ["2025-03-04"] * 5),
        (["03/04/2025", "25/04/2025"], None, ["2025-04-03", "2025-04-25"]),
        (["03/04/25", "4/25/25"], None, ["2025-03-04", "2025-04-25"]),
        (["03.04.2025"], "dmy", ["2025-04-03"]),
        (["12/25/68", "14-MAR-68", "Mar 3, 55"], None, ["1968-12-25", "1968-03-14", "1955-03-03"]),
        (["25/03/14", "24/11/20"], "ymd", ["2025-03-14", "2024-11-20"]),
        (["25/03/14", "24/11/20"], "dmy", ["2014-03-25", "2020-11-24"]),
        (["99/03/14", "01/02/03"], None, ["1999-03-14", "2001-02-03"]),
        (["31/03/25", "03/04/25"], None, ["2025-03-31", "2025-04-03"]),
        (["2100-12-31", "2101-02-01"], None, ["2100-12-31", "2101-02-01"]),
        (["1970-01-01", "1970-03-01"], None, ["1970-01-01", "1970-03-01"]),
    ],
)
def test_orders_and_centuries(column, cells, order, dates):
    assert column(*cells, date_order=order) == (dates, "")


def test_an_unlikely_order_is_named(column):
    dates, said = column("03/04/25", "24/04/25")
    assert dates == ["2025-04-03", "2025-04-24"] and "--date-order ymd" in said


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        *(
            (cell, "placeholder")
            for cell in (
                *("1900-01-01", "12/30/1899", "0001-01-01T00:00:00+01:00", "1753-01-01"),
                *("1970-01-01T00:00:00Z", "31-DEC-4712", "2099-12-31", "31/12/9999", "2205-03-04"),
            )
        ),
        *((cell, "not a whole date") for cell in ("March 2025", "23804", "0000-00-00", "99/99/99")),
        ("03/04/2025", "the day or the month first"),
    ],
)
def test_what_is_no_date_leaves_a_note_undated(column, cell, cause):
    dates, said = column("2025-03-05", cell, "NULL")
    assert dates == ["2025-03-05", "", ""] and "1 note undated, the first on line 3" in said
    assert cause in said


def test_clocks_are_changed_only_where_they_give_a_wrong_order(column):
    kept = column("2025-01-04T23:30:00-05:00", "2025-07-04T00:30:00-04:00")
    assert kept == (["2025-01-04T23:30:00", "2025-07-04T00:30:00"], "")
    for pair in (
        ("11/2/2025 1:10 AM EST", "11/2/2025 1:40 AM EDT"),
        ("20251102011000-0500", "20251102014000-0400"),
        ("2025-11-02 01:10 GMT-5", "2025-11-02 01:10 GMT-4"),
    ):
        later, earlier = column(*pair, date_order="mdy")[0]
        assert later > earlier > "2025-11-02"


@pytest.mark.parametrize("chosen", [None, "CHARTDATE", "CHARTTIME"])
def test_a_time_and_a_date_column_fill_each_other_in(saved, chosen):
    path = saved("CHARTDATE,CHARTTIME,TEXT\n2151-08-04,,a\n2151-08-05,2151-08-05 10:00,b\n")
    assert read(path, Columns(date=chosen)) == (["2151-08-04", "2151-08-05T10:00:00"], "")


def test_a_column_of_times_of_day_joins_its_dates(saved):
    path = saved("note_date,note_time,text\n3/14/2025,2:05 PM,a\n3/14/2025,0930,b\n3/15/2025,,c\n")
    assert read(path) == (["2025-03-14T14:05:00", "2025-03-14T09:30:00", "2025-03-15"], "")


def test_a_chosen_column_of_unclear_dates_is_asked_about(saved):
    with pytest.raises(UnclearFileError, match=r"line 2.*--date-order") as raised:
        read(saved("text,seen\na,03/04/25\n"), Columns(date="seen"))
    assert list(raised.value.answers) == ["dmy", "mdy", "ymd"]
