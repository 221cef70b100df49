from datetime import UTC, datetime

import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.project.history import HistoryScreen
from robust_icl_tui.workflow.maintenance import erasing, history
from tests import fakes
from tests.tui.conftest import drive  # noqa: F401


def said(project, **page):
    return [entry.what for entry in history.entries(project.store, **page)]


def test_the_history_says_who_did_what_and_holds_no_text(project, tmp_path):
    project.predict(strategy="ucb")
    project.review("n0", "Heart")
    project.store.notes.annotate(1, True, "a private comment")
    with Project(project.path, reviewer="second") as other:
        other.review("n1", None)
        other.undo()
    project.add_reviews(fakes.write_csv(tmp_path / "r.csv", ("id", "label"), [("n2", "Skin")]))
    project.check_example("bad", "e3", "Heart")
    project.check_example("good", "e4", None, drop=True)
    project.exclude("bad")
    project.export(tmp_path / "labels.csv", with_text=True)
    project.backup(tmp_path / "copy.db")
    project.predict()
    project.audit(tmp_path / "sample.csv", size=5)
    project.withdraw()

    assert (
        history.export(project.store, tmp_path / "history.csv") == history.count(project.store) - 1
    )
    rows = fakes.read_csv(tmp_path / "history.csv")
    assert [row["what"] for row in rows] == [
        "Set the question and labels",
        "Imported examples: 60 read, 60 added, 0 refused",
        "Imported notes: 40 read, 40 added, 0 refused",
        "Changed the settings: strategy ucb, shots 10, committee 10, seed 0",
        "Began to use the model whose SHA-256 starts fake-model",
        "Reviewed note n0: Heart",
        "Reviewed note n1: wrong",
        "Took back a review of note n1",
        "Reviewed note n2, from a file: Skin",
        "Imported reviews: 1 read, 1 added, 0 refused",
        "Checked example e3 of bad: Heart",
        "Dropped example e4 of good",
        "Excluded the source bad",
        "Exported the labels: 40 rows, with text, and with the columns patient, date",
        "Made a backup",
        "Set the goal: a blind sample of 5, by note",
        "Began an audit of 38 notes",
        "Drew 5 notes for the blind sample",
        "Exported the audit: 5 rows, with text",
        "Withdrew an audit",
        "Dropped the goal",
    ]
    assert [row["kind"] for row in rows if row["who"] == "second"] == ["review", "undo"]
    assert (datetime.now(UTC) - datetime.fromisoformat(rows[0]["at"])).total_seconds() < 600
    assert (tmp_path / "history.csv").stat().st_mode & 0o777 == 0o600
    log = str(project.store.db.rows("SELECT * FROM events"))
    assert "(visit" not in log and "private" not in log
    assert said(project, newest_first=True, limit=2) == [
        "Exported the history: 21 rows, without text",
        "Dropped the goal",
    ]
    with pytest.raises(InputError, match="exists"):
        history.export(project.store, tmp_path / "history.csv")


def test_what_was_erased_has_no_name_in_the_history(project):
    project.review("n7", "Lung")
    project.check_example("bad", "e3", "Heart")
    project.exclude("bad")
    erasing.erase(project.store, erasing.Target(note="n7"))
    erasing.erase(project.store, erasing.Target(source="bad"))
    assert said(project, skip=3) == [
        "Reviewed a note that was later erased",
        "Checked an example that was later erased",
        "Excluded a source that was later erased",
        "Erased 1 note",
        "Erased 1 source and 30 examples",
    ]


def test_a_note_s_own_choices_are_text_so_the_history_gives_their_letter(tmp_path):
    rows = [("q1", "Which drug?", '["aspirin", "warfarin"]')]
    with Project.create(tmp_path / "p.db", "Choose.") as project:
        project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text", "choices"), rows))
        project.review("q1", "warfarin")
        assert said(project)[-1] == "Reviewed note q1: B"


async def test_the_app_pages_through_the_history_and_exports_it(project, drive, tmp_path):  # noqa: F811
    project.add_reviews(fakes.reviews_file(tmp_path, 40))
    project.store.log.who = "[/b]\x1b[2J"
    project.review("n0", "Skin")
    async with drive(project, lambda: HistoryScreen(project)) as ui:
        await ui.sees("Reviewed note n0: Skin")
        assert "[/b]␛[2J" in ui.text and "Imported examples" not in ui.text
        await ui.press("end")
        await ui.press("up")
        await ui.sees("tester: Imported examples: 60 read, 60 added, 0 refused")
        await ui.press("e")
        await ui.sees("File name")
        await ui.press("ctrl+n")
        await ui.sees("Saved")
        await ui.press("enter")
        await ui.until(lambda: isinstance(ui.app.screen, HistoryScreen))
        await ui.press("home")
        await ui.sees("Exported the history")
    assert len(list(tmp_path.glob("project-history-*.xlsx"))) == 1
