from datetime import datetime

import openpyxl
import pytest

from robust_icl_tui import Project, Task
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from tests import fakes
from tests.store.helpers import bytes_of

HEADER = ("id", "review_size", "review_onset")
FIRST = {f"n{n}": (str(10 + 3 * n), f"2021-03-{n + 1:02}") for n in range(12)}
SECOND = FIRST | {
    "n0": ("1.1 cm", "2021-03-02"),  # within both tolerances
    "n1": ("31.75", "1987-11-23"),
    "n2": ("not stated", "cannot tell"),
}


@pytest.fixture
def study(tmp_path):
    tasks = [
        NamedTask("size", Task("How large?", type="number", unit="mm", tolerance="1")),
        NamedTask("onset", Task("When did it begin?", type="date", tolerance="1")),
    ]
    with Project.create(tmp_path / "p.db", codebook=tasks) as project:
        project.add_notes(fakes.notes_file(tmp_path, 12))
        project.add_reviews(sheet(tmp_path, FIRST))
        project.second_review(tmp_path / "blank.xlsx", reviewer="Ben", by="patient")
        project.add_reviews(sheet(tmp_path, SECOND), reviewer="Ben")
        yield project


def sheet(folder, answers):
    return fakes.write_csv(folder / "a.csv", HEADER, [(id, *own) for id, own in answers.items()])


def test_values_agree_within_their_tolerance(study, tmp_path):
    [size], [onset] = (one.as_json() for one in study.agreement())
    assert (size["notes"], size["disagreements"], size["confusion"]) == (12, 2, [[11, 1], [0, 0]])
    assert size["agreement"] == pytest.approx(10 / 12)
    assert size["icc_low"] < size["icc"] == pytest.approx(0.85, abs=0.02)
    assert size["patient_answers"]["agreement"] == 1  # each has a later note
    assert (onset["notes"], onset["disagreements"], onset["cannot_tell"]) == (11, 1, 1)
    study.report(report := tmp_path / "report.html")
    assert "intraclass correlation" in report.read_text("utf-8")


def test_a_value_is_settled_and_the_figures_stay(study):
    before, size = study.agreement()[0].as_json(), study.of_task("size")
    assert [one.originals for one in size.disagreements()] == [
        "tester: 13 mm, Ben: 31.75 mm",
        "tester: 16 mm, Ben: not stated",
    ]
    with pytest.raises(InputError, match="no disagreement"):
        size.settle("n0", "11", "within the tolerance")
    with pytest.raises(InputError):
        size.settle("n1", "large", "no number")
    size.settle("n1", "3 cm", "the addendum")
    assert size.note("n1").review_value == "30"
    assert size.disagreements()[0].outcome == "30 mm, by tester: the addendum"
    assert study.agreement()[0].as_json() == before


def test_sheets_hold_real_numbers_and_dates_and_go_back_in(study, tmp_path):
    study.second_review(again := tmp_path / "again.xlsx", reviewer="Ben")
    rows = {row[0]: row[2:] for row in openpyxl.load_workbook(again).active.values}
    assert rows["n1"] == (31.75, datetime(1987, 11, 23))
    assert study.add_reviews(again, reviewer="Ben").refused == []
    study.export_second_opinions(pairs := tmp_path / "pairs.csv")
    found = {(row["id"], row["task"]): row for row in fakes.read_csv(pairs)}
    assert [found["n0", "size"][key] for key in ("second_answer", "agree")] == ["11", "yes"]


def test_a_second_value_stays_out_of_the_log_and_is_erased_with_its_note(study):
    assert "1987" not in repr([one.data for one in study.store.log.events(["second-opinion"])])
    assert b"1987-11-23" in bytes_of(study.path)
    study.erase(note="n1")
    assert b"1987-11-23" not in bytes_of(study.path)
