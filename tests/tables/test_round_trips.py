import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from robust_icl_tui.codebook.named_task import MAX_TASKS
from tests.fakes import write_csv
from tests.tables.redcap_rules import rows_of

HEADER = "name,question,labels,terms,type,unit,max,check"
FORM = (
    "grade,Which grade?,low|high|not stated,,,,,",
    "size,How large?,,,number,mm,500,",
    "examined,How many nodes were examined?,,,number,,,",
    "involved,How many nodes were involved?,,,number,,,involved <= examined",
    "onset,When did it start?,,,date,,,",
)
ANSWERS = "id,review_grade,review_size,review_examined,review_involved,review_onset"


@pytest.fixture
def form(run, write):
    write("codebook.csv", HEADER, *FORM)
    rows = (
        "001,North,P1,Grade low.,Looks benign.",
        "002,North,P1,Grade high.,",
        "003,South,P2,Odd.,",
    )
    write("notes.csv", "id,ward,patient_id,text,impression", *rows)
    write(
        "r.csv", ANSWERS, "001,low,3.55 cm,14,2,4 Mar 2021", "002,not stated,not stated,,,2021-03"
    )
    run("init --codebook codebook.csv; add-notes notes.csv; add-reviews r.csv")


def column(name, run):
    run("export now.jsonl --force")
    return [json.loads(line)[name] for line in Path("now.jsonl").read_text().splitlines()]


def test_the_first_sheet_is_ids_and_typed_answers(form, run):
    run("export o.xlsx")
    book = openpyxl.load_workbook("o.xlsx")
    assert book.sheetnames == ["Data", "Details", "Codebook"]
    assert [*book["Data"].values][:3] == [
        ("id", "patient_id", "grade", "size", "examined", "involved", "onset", "ward"),
        ("001", "P1", "low", 35.5, 14, 2, datetime(2021, 3, 4), "North"),
        ("002", "P1", None, None, None, None, "2021-03", "North"),
    ]
    header, _, second, _ = book["Details"].values
    assert header[2:6] == ("grade", "grade_status", "grade_confidence", "review_grade")
    assert second[2] == second[6] == "not stated"
    assert str(book["Details"].data_validations.dataValidation[0].sqref) == "F2:F4"
    book["Details"]["F4"], book["Details"]["J4"] = "high", 0.04
    book.save("o.xlsx")
    assert "holds 2 answers" in run("export o.xlsx --force", fails=True)
    assert "2 answers added" in run("add-reviews o.xlsx")
    assert column("size", run) == [35.5, "not stated", 0.04]
    run("export o.xlsx --force; task --codebook o.xlsx")


def test_the_first_sheet_is_never_taken_for_reviews(form, run):
    run("export o.xlsx")
    header, *rows = openpyxl.load_workbook("o.xlsx")["Data"].values
    write_csv(Path("data.csv"), header, rows[:1])
    assert "the app's guesses" in run("add-reviews data.csv", fails=True)
    assert "the app's guesses" in run("add-reviews o.xlsx --sheet Data", fails=True)


@pytest.mark.parametrize(
    ("size", "day", "typed"),
    [
        ("35.5", "3/4/2021", "3/25/2021"),
        ("35,5", "04.03.2021", "25.03.21"),
        ("35.50", "44259", "44280"),
    ],
)
def test_an_export_comes_back_after_excel_has_reformatted_it(form, run, size, day, typed):
    run("export o.csv")
    first, second, third = rows = rows_of("o.csv")
    first |= {"id": "1", "size": size, "review_size": size, "onset": day, "review_onset": day}
    second |= {"id": "2", "onset": "Mar-21", "review_onset": "Mar-21"}
    third |= {"id": "3", "review_onset": typed}
    write_csv(Path("o.csv"), first, [row.values() for row in rows])
    assert "1 added, 2 duplicates, 0 refused" in run("add-reviews o.csv")
    assert column("onset", run) == ["2021-03-04", "2021-03", "2021-03-25"]
    run("export o.csv --force")


def test_an_unclear_order_is_asked_and_a_bad_value_is_refused(form, run, write):
    write("r.csv", "id,review_onset,review_size", "003,03/04/2021,9999")
    assert "--date-order" in run("add-reviews r.csv", fails=True)
    assert "out of range" in run("add-reviews r.csv --date-order dmy")
    assert (column("onset", run)[2], column("size", run)[2]) == ("2021-04-03", None)


def test_answers_that_break_a_check_are_asked_about(form, run, write):
    write("r.csv", "id,review_involved,review_grade", "001,20,", "003,1,low")
    assert "001: involved <= examined" in run("add-reviews r.csv", fails=True)
    assert column("involved", run) == [2, None, None]
    run("add-reviews r.csv --despite-checks")
    assert column("involved", run) == [20, None, 1]


def test_examples_hold_values(form, run, write, examples):
    write("e.csv", "id,text,size,onset", "a,One.,2 cm,2020", "b,Two.,big,", "c,Three.,not stated,")
    assert "line 3: 'size' cannot be used" in run("add-examples e.csv")
    assert examples()["size"] == {"a": "20", "c": "not stated"}
    assert "0 added" in run("add-examples e.csv")


def test_an_old_batch_reverts_no_later_correction(form, run, write, opened):
    with opened() as project:
        project.of_task("size").review("001", "40")
        project.of_task("grade").review("001", "high")
    write("again.csv", *Path("r.csv").read_text().splitlines(), "003,low,,,,")
    assert "only repeats what was exported or imported" in run("add-reviews again.csv")
    assert (column("size", run)[0], column("grade", run)) == (40, ["high", "not stated", "low"])
    write("meant.csv", "id,review_grade", "001,low")
    assert "Replaced 1 review" in run("add-reviews meant.csv")


def test_free_text_leaves_only_when_asked_for(form, run, opened):
    with opened() as project:
        project.store.notes.annotate(project.note("001").id, None, "She fell in the hall")
    said = run("export o.csv")
    assert "other columns: ward, patient_id." in said and "free text: impression, comment." in said
    assert not {"benign", "hall"} & set(Path("o.csv").read_text().replace(".", " ").split())
    run("export asked.csv --with-column Impression; export all.csv --with-text")
    assert [*rows_of("asked.csv")[0]][-2:] == ["impression", "flagged"]
    assert [*rows_of("all.csv")[0]][-4:] == ["impression", "text", "flagged", "comment"]
    with opened() as project:
        plain, asked, _ = (entry.what for entry in project.history() if entry.kind == "export")
    assert "without text" in plain and "ward, patient_id" in plain
    assert "with text" in asked and "impression" in asked


@pytest.mark.parametrize("cell", ["\n=1+1", "\r\n=1+1", " @SUM(A1)", "＝1+1"])
def test_a_formula_behind_a_line_break_is_guarded(run, cell):
    write_csv(Path("n.csv"), ("id", "text", "x"), [("a", "Fell.", f"'{cell}")])
    run("init --question Fall?; add-notes n.csv; export o.csv --with-text")
    assert rows_of("o.csv")[0]["x"] == f"'{cell}"


def test_an_export_gives_as_examples_only_what_a_person_confirmed(case, run, examples):
    case("own-export-as-examples")
    assert "line 3: the answer is the app's own guess" in run(
        "init --codebook codebook.csv; add-examples export.csv"
    )
    assert examples() == {"fall": {"1": "no"}, "pain": {}}


def test_so_does_an_export_of_one_task(run, write, examples):
    rows = ("1,yes,predicted,,A.", "2,yes,reviewed,no,B.", "3,yes,reviewed,yes,C.")
    write("e.csv", "id,label,status,review_label,text", *rows)
    run("init --question Fall? --label yes --label no; add-examples e.csv")
    assert examples() == {"label": {"2": "no", "3": "yes"}}


def test_an_export_of_as_many_tasks_as_may_be_comes_back(run, write):
    write("codebook.csv", "name,question", *(f"t{n},Is there {n}?" for n in range(MAX_TASKS)))
    write("notes.csv", "id,text", "a,Fell.")
    run("init --codebook codebook.csv; add-notes notes.csv; export o.csv")
    [row] = rows_of("o.csv")
    write_csv(Path("o.csv"), row, [(row | {"review_t499": "yes"}).values()])
    assert "1 answer added" in run("add-reviews o.csv")


def test_the_workbook_has_the_samples_members_and_their_weights(run, write):
    write("codebook.csv", "name,question,terms", "fall,Did she fall?,fell", "pain,Any pain?,sore")
    rows = (f"n{n},{'Fell' if n % 2 else 'Sore'} on day {n}." for n in range(40))
    write("notes.csv", "id,text", *rows)
    write("r.csv", "id,review_fall,review_pain", "n0,no,yes")
    run("init --codebook codebook.csv; add-notes notes.csv; add-reviews r.csv; predict --no-model")
    run("audit sample.csv --size 13 --no-model")
    drawn = [row["id"] for row in rows_of("sample.csv")]
    write("r.csv", "id,review_fall,review_pain", *(f"{id},no,no" for id in drawn))
    run("add-reviews r.csv; export o.xlsx")
    header, *rows = openpyxl.load_workbook("o.xlsx")["Details"].values
    assert header[-2:] == ("in_sample", "weight")
    weighted = {row[0]: row[-2:] for row in rows if row[-1]}
    assert weighted == {"n0": (0, 1)} | dict.fromkeys(drawn, (1, 3))


@pytest.mark.parametrize(("narrowed", "cell"), [("", "C4"), ("--task-name grade", "B4")])
def test_an_answer_typed_over_a_guess_is_named_and_kept(form, run, narrowed, cell):
    run(f"export o.xlsx {narrowed}")
    book = openpyxl.load_workbook("o.xlsx")
    book.active[cell] = "high"
    book.save("o.xlsx")
    assert "1 answer in it took the place" in run(f"add-reviews o.xlsx {narrowed}")
    assert "was not replaced" in run("export o.xlsx --force", fails=True)
    book.worksheets[0 if narrowed else 1]["D4" if narrowed else "F4"] = "high"
    book.save("o.xlsx")
    run(f"add-reviews o.xlsx {narrowed}; export o.xlsx --force")
    assert column("grade", run)[2] == "high"
