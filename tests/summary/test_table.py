import json

import docx
import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli.main import cli
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.audit.metrics import Estimate
from robust_icl_tui.workflow.summary.messages import RAW, in_words, printed
from tests import fakes
from tests.store.helpers import SMALL


def figures(project, **options):
    return {(r["task"], r["label"], r["group"]): r for r in project.summary(**options).as_json()}


def holds(row, truth):
    return row["basis"] == "corrected" and row["low"] <= truth <= row["high"]


def weights(study):
    return [int(own["weight"]) for own in study.truth.values() if own["weight"].isdecimal()]


def test_a_table_that_was_all_read_is_exact(study):
    study.read(study.truth)
    found = figures(study.project)
    assert {row["basis"] for row in found.values()} == {"read"}
    for task in ("cough", "wet"):
        row = found[task, "yes", None]
        assert [row["low"], row["estimate"], row["high"], row["raw"]] == pytest.approx(
            [study.share(task, "yes")] * 4
        )
    assert found["wet", "yes", None]["total"] == found["cough", "yes", None]["count"]
    assert found["weight", "mean", None]["mean"] == pytest.approx(np.mean(weights(study)))
    assert found["weight", "median", None]["estimate"] == np.median(weights(study))
    assert found["weight", "not stated", None]["count"] == 30
    assert found["onset", "lower quartile", None]["estimate"] == "2022-05-01"  # day 119.5
    assert ("onset", "mean", None) not in found
    assert RAW not in repr(printed(study.project.summary()))


def test_suggestions_are_raw_until_a_sample_corrects_them(study):
    study.read(list(study.truth)[:20])
    assert figures(study.project)["cough", "no answer", None]["count"] == 220
    study.project.predict(**SMALL)
    raw = figures(study.project)["cough", "yes", None]
    assert (raw["basis"], raw["estimate"], raw["low"]) == ("raw", None, None)
    table = printed(study.project.summary())
    assert all(RAW in one.cells[1] for one in table.lines if not one.is_heading)
    assert "may be far off" in table.footnotes[0]

    study.spend(120)
    found = figures(study.project)
    assert holds(found["cough", "yes", None], study.share("cough", "yes"))
    assert holds(found["wet", "yes", None], study.share("wet", "yes"))
    assert holds(found["weight", "mean", None], np.mean(weights(study)))
    assert holds(found["weight", "median", None], np.median(weights(study)))
    study.project.export(export := study.folder / "labels.csv")
    exported = [row["cough"] for row in fakes.read_csv(export)]
    assert found["cough", "yes", None]["count"] == exported.count("yes")
    right = np.mean(np.array(exported) == [own["cough"] for own in study.truth.values()])
    row = found["cough", "yes", None]
    assert row["accuracy_low"] <= right <= row["accuracy_high"] < 1
    _, yes, no = printed(study.project.summary()).lines[:3]
    assert int(yes.cells[1].split()[0]) + int(no.cells[1].split()[0]) == 240
    assert f"({int(yes.cells[1].split()[0]) / 240:.1%};" in yes.cells[1]
    assert RAW not in yes.cells[1] and yes.cells[2].startswith(f"{row['count']} (")

    by_ward, by_cough = (figures(study.project, by=name) for name in ("WARD", "cough"))
    ward = [row[0] for row in study.rows if row[4] == "Ward 10"]
    assert holds(by_ward["cough", "yes", "Ward 10"], study.share("cough", "yes", ward))
    coughing = [id for id, own in study.truth.items() if own["cough"] == "yes"]
    unstated = study.share("weight", "not stated", coughing)
    assert holds(by_cough["weight", "not stated", "yes"], unstated)
    patients = study.project.summary(by="patient")
    assert {row["basis"] for row in patients.as_json()} == {"raw"}
    assert "cannot correct patients" in " ".join(printed(patients).footnotes)


def test_a_sample_of_patients_corrects_patients(study):
    study.spend(60, by="patient")
    coughing = {int(id[1:]) // 2 for id, own in study.truth.items() if own["cough"] == "yes"}
    row = figures(study.project)["cough", "yes", None]
    assert (row["by"], row["total"]) == ("patient", 120) and holds(row, len(coughing) / 120)


def test_notes_added_after_the_sample_widen_the_interval(study):
    study.spend(80)
    before = figures(study.project)["cough", "yes", None]
    rows = [(f"m{n}", f"Another visit, number {n}.") for n in range(60)]
    study.project.add_notes(fakes.write_csv(study.folder / "more.csv", ("id", "text"), rows))
    after = figures(study.project)["cough", "yes", None]
    assert after["low"] == pytest.approx(0.8 * before["low"], abs=0.01)
    assert after["high"] == pytest.approx(0.8 * before["high"] + 0.2, abs=0.01)
    assert "does not stand for 60 notes" in " ".join(printed(study.project.summary()).footnotes)


def test_groups_ignore_case_and_come_in_a_natural_order(study):
    def groups(*by):
        return [one[:2] for one in study.project.summary(by=by).groups[1:]]

    assert groups("ward") == [("Ward 2", 121), ("Ward 10", 59), ("(empty)", 60)]
    assert groups("Patient", "ward") == [("Ward 2", 61), ("(several)", 59)]
    assert groups("year") == [("2022", 120), ("2023", 120)]
    assert study.project.splits() == ["cough", "wet", "ward", "year"]


@pytest.mark.parametrize(
    ("by", "words"),
    [
        ("wards", "It can be split by: cough, wet, ward, year"),
        ("bed", "240 different values"),
        ("weight", "has none"),
        (("ward", "year"), "one task or column"),
        (("note", "patient"), "notes or patients"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(study, by, words):
    with pytest.raises(InputError, match=words):
        study.project.summary(study.folder / "t.docx", by=by)
    assert not (study.folder / "t.docx").exists()


def test_a_project_with_no_notes_has_an_empty_table(empty):
    assert [(row["count"], row["raw"]) for row in empty.summary().as_json()] == [(0, None)] * 3
    with pytest.raises(InputError, match="No note has a patient"):
        empty.summary(by="patient")


def test_the_files_hold_the_printed_table_and_keep_users_text_as_text(tmp_path):
    labels = ["=1+1", "<r>x</r>", "http://a.b & c"]
    with Project.create(tmp_path / "p.db", "Which?", labels) as project:
        rows = [(f"n{n}", f"note {n}", "a\x07b" if n else "=A1") for n in range(4)]
        project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text", "ward"), rows))
        for n in range(4):
            project.review(f"n{n}", labels[n % 3])
        for suffix in ("docx", "xlsx", "csv"):
            table = printed(project.summary(tmp_path / f"t.{suffix}", by="ward"))
        with pytest.raises(InputError, match="exists"):
            project.summary(tmp_path / "t.docx")
        with pytest.raises(InputError, match="End its name with"):
            project.summary(tmp_path / "t.pdf")
    lines = [one.cells for one in table.lines]
    assert lines[1] == ["=1+1", "2 (50.0%)", "1 (100.0%)", "1 (33.3%)"]
    [grid] = docx.Document(tmp_path / "t.docx").tables
    assert [[cell.text for cell in row.cells] for row in grid.rows][1:] == lines
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [row[0].strip() for row in list(book["Table 1"].values)[3:6]] == labels
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    header, first, *_ = book["Figures"].values
    assert first[header.index("estimate")] == 0.5
    assert fakes.read_csv(tmp_path / "t.csv")[0]["count"] == "2"


def test_the_command_shows_the_table_or_gives_json(study):
    def run(*arguments):
        result = CliRunner().invoke(cli, ["summary", *arguments, "--project", study.project.path])
        assert result.exit_code == 0, result.output
        return result.stdout

    study.read(study.truth)
    assert "Characteristics of 240 notes, by ward" in (shown := run("--by", "ward"))
    assert "Ward 10 (N = 59)" in shown and "Weight, kg" in shown
    rows = json.loads(run("--json", "--task-name", "cough", "--by", "patient"))
    assert [(row["label"], row["total"]) for row in rows] == [("yes", 120), ("no", 120)]


@pytest.mark.parametrize(
    ("estimate", "words"),
    [
        ((0.169, 0.131, 0.217), ("16.9%", "13.1–21.7")),
        ((1, 0.91, 1), ("91.0–100.0%", "")),
        ((0.5, 0.1, 0.9), ("10.0–90.0%", "")),
        ((1, 1, 1), ("100.0%", "")),
        ((0.9999, 0.9, 0.99999), ("99.9%", "90.0–99.9")),
    ],
)
def test_an_estimate_that_rests_on_almost_nothing_is_only_its_interval(estimate, words):
    assert in_words(Estimate(*estimate)) == words
