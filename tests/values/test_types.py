from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.codebook.answers import NOT_STATED, STATED, Answer
from robust_icl_tui.codebook.dates import Date
from robust_icl_tui.codebook.numbers import Number
from robust_icl_tui.errors import InputError


def offered(answer_type, text, note_date="", convention=""):
    found = answer_type.mentions(text, note_date, convention)
    return [value for one in found if (value := answer_type.value_of(one.written, one.unit))]


@pytest.mark.parametrize(
    ("unit", "text", "values"),
    [
        ("nodes", "2/14 nodes, or two of fourteen", ["2", "14", "2", "14"]),
        ("nodes", "Twenty-one nodes; ONE (1) node; nodes x4, 3 cm", ["21", "1", "4"]),
        ("nodes", "none of 12", ["0", "12"]),
        ("nodes", "pT3 on 12/30/2020 at 10:30, block 5H", []),
        ("mm", "3.5 x 2 x 1 cm, 4x3,5cm, .5 cm", ["35", "20", "10", "40", "35", "5"]),
        ("mm", "2-3 cm, 0.7 and 0.9 cm, 2.5. cm", ["20", "30", "7", "9", "25"]),
        ("mm", "Size (cm): 2.5. Weight 40 g, 20%", ["25"]),
        ("mmHg", "BP 120/80 mm Hg, pulse 70/min", ["120", "80"]),
        ("cm", "5 ft 9, 5'10\", 1.6 m", ["175.26", "177.8", "160"]),
        ("kg", "7 lb 8 oz, 3,200 g, 11 stone 2", ["3.402", "3.2", "70.76"]),
        ("mg", "1,200 mg; 1,2 mg; 5 mg/dL; 5 mg/kg; 5 mg/tablet", ["1200", "1.2"]),
        ("ng/mL", "<0.01 ng/mL; 14 ng/L; 3 ng·mL−1", ["0.01", "0.014", "3"]),
        ("°C", "98.6F; 38 °C; temp 101.3", ["37", "38", "38.5"]),
        ("years", "65 y/o; 6-month-old; 1 1/2 years; 58F", ["65", "0.5", "1.5", "58"]),
        ("10^9/L", "7.2 ×109/L; 9900/uL", ["7.2", "9.9"]),
        ("", "T-score −2.5; 55%", ["-2.5", "55"]),
    ],
)
def test_the_numbers_that_a_note_offers(unit, text, values):
    assert offered(Number(unit), text) == values


def test_moles_and_grams_are_converted_only_for_a_known_substance():
    assert offered(Number("mg/dL", question="What was the creatinine?"), "177 µmol/L") == ["2.002"]
    assert offered(Number("mmol/L", question="What was the calcium?"), "5 mEq/L") == ["2.5"]
    assert offered(Number("mg/dL", question="What was the level?"), "177 µmol/L") == []


def test_notes_with_decimal_commas_are_read_so():
    mark = Number.convention(["Hb 12,5 g/dl and K 4,1 today", "CRP 3.5 today"])
    assert offered(Number("kg"), "3,250 kg", convention=mark) == ["3.25"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("30Dec2020; 2020-12-30; Dec 30th, 2020; 30 of December 2020", ["2020-12-30"] * 4),
        ("in March 2019, 03/2019 and 2018", ["2019-03", "2019-03", "2018"]),
        ("on 03/04/2020", ["2020-04-03", "2020-03-04"]),
        ("13/04/2020, then 03/04/2020", ["2020-04-13", "2020-04-03"]),
        ("on 12/28 and Jan 20, born 31/1/75", ["2021-01-20", "1975-01-31"]),
        ("on 12/28 and Jan 20", ["2020-12-28", "2021-01-20"]),
        ("yesterday, and 2 weeks ago", ["2021-01-09", "2020-12-27"]),
        ("On 31 Dec 2020; the next day", ["2020-12-31", "2021-01-01"]),
        ("BP 120/80, 2000 mg, 31/02/2020, may 2.5 mg", []),
    ],
)
def test_the_dates_that_a_note_offers(text, values):
    assert offered(Date(), text, "2021-01-10T09:00:00") == values


def test_no_year_is_invented():
    assert offered(Date(), "Seen on 4 March, and yesterday.") == []


@pytest.mark.parametrize(
    ("answer_type", "written", "value"),
    [
        (Number("mm"), " 3,5 cm", "35"),
        (Number("mm"), "035.0", "35"),
        (Number("mm"), "1E-05", "0.00001"),
        (Number("nodes"), "one node", "1"),
        (Number("nodes"), "1,200 nodes", "1200"),
        (Number("°C"), "-4 °F", "-20"),
        (Number("%"), "55%", "55"),
        (Number("mm"), "Not_Stated", None),
        (Date(), "Mon 4 Jan 2021", "2021-01-04"),
        (Date(), "2021-01-04 00:00:00", "2021-01-04"),
        (Date(), "1/13/2021", "2021-01-13"),
        (Date("2020-06"), "2020", "2020"),
    ],
)
def test_what_may_be_typed(answer_type, written, value):
    assert answer_type.parse(written) == Answer(STATED if value else NOT_STATED, value)


@pytest.mark.parametrize(
    ("answer_type", "written", "cause"),
    [
        *(
            (Number("mm"), one, "not one plain")
            for one in ("big", "<1", "2-3", "2/14", "nan", "1e99")
        ),
        (Number("mm"), "3 furlongs", "not one plain"),
        (Number("mm"), "3 kg", "unit cannot"),
        (Number(), "3 cm", "unit cannot"),
        (Number("mm", "0", "20 cm"), "21 cm", "out of range. Give a number from 0 to 200"),
        (Number("mm"), " ", "Give a number"),
        (Date(), "03/04/2021", "day or the month first"),
        *((Date(), one, "not a real date") for one in ("2021-02-30", "4 March", "Dec-20", "44195")),
        (Date("2020-01-01", "2020-12"), "2021-01-01", "out of range"),
    ],
)
def test_what_is_refused(answer_type, written, cause):
    with pytest.raises(InputError, match=cause):
        answer_type.parse(written)


def test_a_files_conventions_settle_what_could_be_read_two_ways():
    assert [Date().parse("03/04/2021", None, one).value for one in ("dmy", "mdy")] == [
        "2021-04-03",
        "2021-03-04",
    ]
    assert Number().parse("1,200", decimal_mark=",").value == "1.2"
    assert Number().parse("1.200,5", decimal_mark=",").value == "1200.5"


@pytest.mark.parametrize(
    ("answer_type", "given", "true", "is_right"),
    [
        (Number(), "0.3", "0.30", True),
        (Number(), "35", "35.01", False),
        (Number("mm", tolerance="0.1"), "0.4", "0.3", True),
        (Number("mm", tolerance="1%"), "101", "100", True),
        (Number("mm", tolerance="1%"), "1.02", "1", False),
        (Number("mm", tolerance="5"), "0", "not stated", False),
        (Date(tolerance="2 days"), "2021-01-01", "2020-12-30", True),
        (Date(tolerance="2"), "2021-01-02", "2020-12-30", False),
        (Date(tolerance="40"), "2021-01", "2021-01-15", False),
    ],
)
def test_right_means_within_the_tolerance(answer_type, given, true, is_right):
    assert answer_type.matches(answer_type.parse(given), answer_type.parse(true)) == is_right


@pytest.mark.parametrize(
    "make",
    [
        lambda: Number("mm", "ten-ish"),
        lambda: Number("mm", "5", "2"),
        lambda: Number("mm", tolerance="-1"),
        lambda: Date("soon"),
        lambda: Date("2021", "2020"),
        lambda: Date(tolerance="5%"),
    ],
)
def test_a_range_or_tolerance_that_cannot_be_read_is_refused(make):
    with pytest.raises(InputError):
        make()


@given(st.decimals(-(10**9), 10**9, places=4), st.dates(date(1900, 1, 1), date(2099, 12, 31)))
def test_what_is_written_reads_back(amount, day):
    for answer_type, typed in ((Number("mg/dL"), amount), (Date(), day)):
        answer = answer_type.parse(str(typed))
        assert str(answer_type.cell(answer)) == str(typed) or answer_type.cell(answer) == float(
            typed
        )
        for written in (answer_type.format(answer), answer_type.describe(answer)):
            assert answer_type.parse(written) == answer


PIECES = [*"0123456789", *"/.,-:x <#'(½İ\n", "cm", " ft ", "°C", "/L", "one ", " of ", "no "]
PIECES += ["Feb", "2020", "0000", "9" * 40, "the next day", " days later", "yesterday"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_mentions_within_it_and_values_that_can_be_stored(text):
    for answer_type in (Number("mm"), Number("°F"), Number("nodes"), Date()):
        for one in answer_type.mentions(text, "2021-01-10"):
            assert 0 <= one.start < one.end <= len(text)
            if value := answer_type.value_of(one.written, one.unit):
                assert answer_type.parse(value).value == value
                assert answer_type.traits(one.written, one.unit)
