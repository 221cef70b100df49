"""Files that releases wrote. These values are what they hold: never change them, or the files."""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import integrity
from robust_icl_tui.store.migrations import m002_codebook, migrations
from robust_icl_tui.workflow import explaining
from tests import fakes
from tests.store.helpers import ROOT, tables

FIXTURES = ROOT / "tests" / "fixtures"
SHOWN = json.loads((FIXTURES / "format-1.json").read_text("utf-8"))
"""What the release that wrote each file gave as its history, status, sources and export."""


def opened(name, folder):
    copy = shutil.copy(FIXTURES / name, folder)
    return Project(copy, passphrase="fixture", engine=fakes.FakeEngine())


@pytest.mark.parametrize("name", ["format-1.db", "format-1-encrypted.db"])
def test_a_project_of_format_1_opens_and_goes_on(name, tmp_path):
    with opened(name, tmp_path) as project:
        assert bool(project.store.db.passphrase) == ("encrypted" in name)
        assert (project.task.question, project.task.names) == (
            "Which organ?",
            ("Heart", "Lung", "Skin"),
        )
        assert (project.settings.committee, project.settings.shots) == (3, 6)
        assert project.status() == {
            "examples": 60,
            "notes": 79,
            "pending": 0,
            "predicted": 0,
            "reviewed": 61,
            "accepted": 18,
            "failed": 0,
        }
        note = project.note("n23")
        assert note.text.body == "worse patient eczema since mole monday (visit 23)."
        assert (note.patient, note.extra["date"], note.label) == ("P2", "2024-01-24", 2)
        assert (note.flagged, note.comment) == (True, "Ask again – naïve 🫀")
        assert len(explaining.explain(project.store, note)[0].examples) == 6
        assert (project.note("n20").status, project.note("n20").label) == ("reviewed", None)
        assert [
            (one.name, one.pulls, one.rewarded, round(one.trust, 2)) for one in project.sources()
        ] == [("good", 79, 21, 0.99), ("bad", 0, 0, 0.01)]
        assert re.match(
            r"Accepted 18 of 18 unread notes: .* at most 30% of their labels are wrong\.$",
            project.claims()[0],
        )
        said = [entry.what for entry in project.history()]
        assert {"Erased 1 note", "Dropped example e1 of good"} <= set(said)

        project.add_notes(fakes.notes_file(tmp_path, 82))
        assert project.predict().predicted == 3
        assert project.export(tmp_path / "labels.csv") == 82
        assert integrity.faults(project.store) == []


@pytest.mark.parametrize("name", ["format-1.db", "format-1-encrypted.db", "format-1-mid-audit.db"])
def test_it_shows_what_the_release_showed(name, tmp_path):
    shown = SHOWN[name.replace("-encrypted", "")]
    with opened(name, tmp_path) as project:
        history = [list(entry) for entry in project.history()]
        if "encrypted" in name:  # it is a backup of the plain file, so its last event differs
            history[-1] = shown["history"][-1]
        assert history == shown["history"]
        assert project.status() == shown["status"]
        assert json.loads(json.dumps(list(map(asdict, project.sources())))) == shown["sources"]
        project.export(tmp_path / "labels.csv")
        rows = fakes.read_csv(tmp_path / "labels.csv")
        if "mid-audit" in name:  # it has two reviewers, so a last column names them
            assert {row.pop("reviewer") for row in rows} == {"first", "second", ""}
        released = list(csv.DictReader(shown["export"]))
        for row in released:  # free text now leaves only when it is asked for
            row.pop("comment", None)
        assert rows == released
        assert integrity.faults(project.store) == []
    assert len(list(tmp_path.glob("*.format-1.*.bak"))) == 1


def test_an_audit_begun_in_format_1_goes_on_with_its_sample_and_answers(tmp_path):
    shown = SHOWN["format-1-mid-audit.db"]
    with opened("format-1-mid-audit.db", tmp_path) as project:
        assert project.note("n0").reviewer == "first"
        step = project.finish(tmp_path / "next.csv")
        assert [row["id"] for row in fakes.read_csv(tmp_path / "next.csv")] == shown["unanswered"]
        assert step.tasks[0].progress.attempt == 1
        for id in shown["unanswered"]:
            project.review(id, fakes.truth(id))
        issued = project.certify(0.3).certificate
    for key in ("accepted", "audited"):
        assert getattr(issued, key) == shown["certificate"][key]


AUDITS = json.loads((FIXTURES / "format-2-audits.json").read_text("utf-8"))
"""Of a project with a goal `reached` and one `halfway`, a set-size audit `certified` and one only
half `sampled`, and a claim about `patients`."""
TOPICS = {"reached": 0, "halfway": 1, "certified": 2, "sampled": 0, "patients": 2}


def answer(project, keys):
    for key in keys:
        project.review(key, "yes" if int(key[1:]) % 3 == TOPICS[project.task_name] else "no")


@pytest.mark.parametrize("name", ["format-2-audits.db", "format-2-audits-encrypted.db"])
def test_the_audits_of_format_2_open_whole(name, tmp_path):
    with opened(name, tmp_path) as project:
        project.export(tmp_path / "labels.csv")
        rows = fakes.read_csv(tmp_path / "labels.csv")
        for task, shown in AUDITS["export"].items():
            cells = " ".join(f"{row[task] or '-'}:{row[f'{task}_status'][:3]}" for row in rows)
            # A claim about patients used to mark their notes as accepted.
            assert cells == (shown.replace(":acc", ":pre") if task == "patients" else shown)
        for task, claim in AUDITS["claims"].items():
            assert project.of_task(task).claims()[0].startswith(claim)
        assert not project.news() and len(project.history()) >= AUDITS["events"]
        project.export(tmp_path / "patients.csv", by="patient")
        statuses = {row["patients_status"] for row in fakes.read_csv(tmp_path / "patients.csv")}
        assert statuses == {"reviewed", "accepted"}
        assert "voted on" in project.of_task("certified").methods()
        assert "No language model voted" in project.of_task("sampled").methods()
        project.report(tmp_path / "report.html")
        assert integrity.faults(project.store) == []


@pytest.mark.parametrize("task", ["halfway", "sampled"])
def test_an_unfinished_audit_of_format_2_goes_on_where_it_stopped(task, tmp_path):
    with opened("format-2-audits.db", tmp_path) as whole:
        project, path = whole.of_task(task), tmp_path / "next.csv"
        step = project.finish(path)
        assert [row["id"] for row in fakes.read_csv(path)] == AUDITS["waiting"][task]
        while not step.done:
            answer(project, [row["id"] for row in fakes.read_csv(path)])
            step = project.finish(path)
        [outcome] = step.tasks
        assert outcome.progress.attempt == 1 and "of the 150 notes" in outcome.claim
        assert outcome.flow.drawn == 40 or task == "halfway"


def test_an_inherited_certificate_lapses_with_an_answer_and_yields_only_when_asked(tmp_path):
    with opened("format-2-audits.db", tmp_path) as whole:
        project = whole.of_task("certified")
        notes = [project.note(f"n{n}") for n in range(24, 150)]
        accepted, sampled = (
            next(one for one in notes if one.status == status)
            for status in ("accepted", "reviewed")
        )
        answer(project, [accepted.key])
        assert project.status()["accepted"] == 75
        for note in (sampled, accepted):
            project.review(note.key, project.task.names[1 - note.label])
            assert not project.status()["accepted"] and "withdrawn" in project.news()[0]
            project.undo()
            assert project.status()["accepted"] == 75
        with pytest.raises(ProjectError, match="--yes"):
            project.finish(tmp_path / "next.csv", max_error=0.1)
        step = project.finish(tmp_path / "next.csv", max_error=0.1, yes=True)
        assert step.tasks[0].progress.attempt == 3 and not project.status()["accepted"]


def test_a_certificate_that_format_1_kept_though_refuted_lapses_in_the_migration(tmp_path):
    with closing(sqlite3.connect(shutil.copy(FIXTURES / "format-1.db", tmp_path))) as db, db:
        db.execute("UPDATE reviews SET label = (label + 1) % 3 WHERE kind = 'audit'")
    with Project(tmp_path / "format-1.db") as project:
        assert not project.status()["accepted"] and "refuted" in project.news()[0]
        assert not project.certify(0.2).certificate


def test_a_migration_that_fails_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def fails_at_the_end(db):
        m002_codebook(db)
        raise ProjectError("The disk is full.")

    with monkeypatch.context() as patched, pytest.raises(ProjectError):
        patched.setattr(migrations._migrations[1], "fn", fails_at_the_end)
        opened("format-1.db", tmp_path)
    with Project(tmp_path / "format-1.db") as project:
        assert project.status() == SHOWN["format-1.db"]["status"]
        assert integrity.faults(project.store) == []


@pytest.mark.parametrize("passphrase", [None])
def test_the_current_format_has_a_full_fixture(empty, tmp_path):
    """A released schema.sql must not change: add a migration, and make its fixture."""
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    with opened(f"format-{len(migrations.applied(empty.store.db.db))}.db", tmp_path) as released:
        assert released.store.db.rows(schema) == empty.store.db.rows(schema)
        assert all(tables(released).values())
