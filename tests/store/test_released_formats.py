"""Files that releases wrote. These values are what they hold: never change them, or the files."""

import json
import shutil
from dataclasses import asdict

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import integrity
from robust_icl_tui.store.migrations import m002_codebook, migrations
from robust_icl_tui.workflow import explaining
from robust_icl_tui.workflow.set_size import auditing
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
        certificate = auditing.latest(project.store).certificate
        assert [certificate[key] for key in ("max_error", "audited", "accepted")] == [0.3, 40, 18]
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
        lines = (tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()
        if "mid-audit" in name:  # it has two reviewers, so a last column names them
            lines, who = map(list, zip(*(line.rsplit(",", 1) for line in lines), strict=True))
            assert set(who) == {"reviewer", '"first"', '"second"', '""'}
        assert lines == shown["export"]
        assert integrity.faults(project.store) == []
    assert len(list(tmp_path.glob("*.format-1.*.bak"))) == 1


def test_an_audit_begun_in_format_1_is_judged_as_it_was_planned(tmp_path):
    shown = SHOWN["format-1-mid-audit.db"]
    with opened("format-1-mid-audit.db", tmp_path) as project:
        assert (project.note("n0").reviewer, project.store.audits.in_force()[0].procedure) == (
            "first",
            "thresholds",
        )
        for id in shown["unanswered"]:
            project.review(id, fakes.truth(id))
        issued = asdict(project.certify(0.3).certificate)
    assert {key: issued[key] for key in shown["certificate"]} == pytest.approx(shown["certificate"])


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
