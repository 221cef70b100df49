import json
from pathlib import Path

import openpyxl
from textual.events import Paste

from robust_icl_tui import Project
from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.tui.project.export import ExportScreen
from robust_icl_tui.workflow.recommending import ModelWork
from tests.fakes import notes_file, read_csv, reviews_file


async def test_a_training_set_with_text_asks_before_overwriting(drive, project, tmp_path):
    project.predict(strategy="zero-shot")
    sure = [f"n{n}" for n in range(40) if project.note(f"n{n}").confidence >= 0.9]
    (out := tmp_path / "[b].jsonl").write_text("mine")
    async with drive(project, lambda: ExportScreen(project)) as ui:
        await ui.sees("40 of 40 notes")
        ui.app.post_message(Paste(out.name))
        await ui.sees("JSON Lines")
        await ui.press("down", "down", "enter", "down", "enter")
        await ui.sees(f"{len(sure)} of 40 notes")
        assert "[ ] Pending" in ui.text
        await ui.click_on("[ ] Include it")
        await ui.press("ctrl+n")
        await ui.sees("Replace the file?")
        await ui.press("enter")
        assert out.read_text() == "mine"
        await ui.press("ctrl+n")
        await ui.sees("Replace the file?")
        await ui.press("right", "enter")
        await ui.sees(f"Wrote {len(sure)} notes")
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(row["id"], row["text"]) for row in rows] == [
        (id, project.note(id).text.body) for id in sure
    ]


async def test_the_notes_screens_filter_is_kept_and_text_is_not_written(drive, project, tmp_path):
    project.predict(strategy="zero-shot")
    async with drive(project, lambda: ExportScreen(project, NoteFilter(search="p3"))) as ui:
        await ui.sees("6 of 40 notes")
        await ui.click_on("[x] Predicted")
        await ui.sees("My own choice")
        await ui.press("ctrl+n")
        await ui.sees("No note passes")
        await ui.click_on("[ ] Predicted")
        await ui.click_on("Excel workbook")
        await ui.click_on("CSV")
        await ui.sees("labels.csv")
        await ui.press("ctrl+n")
        await ui.sees("Wrote 6 notes")
    rows = read_csv(tmp_path / "labels.csv")
    assert ({row["patient"] for row in rows}, "text" in rows[0]) == ({"P3"}, False)


async def test_redcap_gets_only_reviews_and_asks_for_an_event(drive, engine, tmp_path):
    case = Path(__file__).parents[1] / "tables/cases/redcap-record-is-note-id"
    with Project.create(tmp_path / "p.db", codebook=case / "dictionary.csv", engine=engine) as one:
        one.add_notes(case / "notes.csv")
        one.predict(strategy="zero-shot")
        one.review("1/week_1_arm_1", "yes")
        async with drive(one, lambda: ExportScreen(one)) as ui:
            await ui.click_on("Excel workbook")
            await ui.click_on("For import into REDCap")
            await ui.sees("1 of 3 notes")
            await ui.click_on("Each note")
            await ui.click_on("Each patient")
            await ui.press("ctrl+n")
            await ui.sees("row needs one")
            await ui.click_on("Its unique name")
            ui.app.post_message(Paste("week_2_arm_1"))
            await ui.sees(" week_2_arm_1 ")
            await ui.press("ctrl+n")
            await ui.sees("Wrote 1 row")
    assert [[*row.values()] for row in read_csv(tmp_path / "labels.csv")] == [
        ["1", "week_2_arm_1", "1"]
    ]


async def test_the_model_can_still_read_after_an_export_of_suggestions(drive, empty, tmp_path):
    def voted():
        unread = "SELECT note_id FROM items WHERE review_id ISNULL"
        return empty.store.db.value(f"SELECT count(*) FROM votes WHERE note_id IN ({unread})")

    empty.add_notes(notes_file(tmp_path, 9))
    empty.add_reviews(reviews_file(tmp_path, 3))
    empty.configure(committee=2, shots=2)
    empty.predict_without_model(embed=False)  # as "Use them" does
    assert (empty.status()["pending"], voted()) == (0, 0)
    async with drive(empty) as ui:
        await ui.sees("c Correct")
        await ui.press("b")
        await ui.until(voted)


async def test_the_model_is_offered_the_notes_first(drive, project, tmp_path, monkeypatch):
    monkeypatch.setattr(Project, "model_work", lambda _: ModelWork(40, None))
    project.configure(strategy="zero-shot")
    async with drive(project, lambda: ExportScreen(project)) as ui:
        await ui.sees("40 of 40 notes")
        await ui.press("ctrl+n")
        await ui.click_on("Let it read")
        await ui.until(lambda: not project.status()["pending"])
    assert not (tmp_path / "labels.xlsx").exists()


async def test_suggestions_are_offered_in_place_of_blanks(drive, project, tmp_path, monkeypatch):
    monkeypatch.setattr(Project, "count_suggested", lambda _: 40)
    async with drive(project, lambda: ExportScreen(project)) as ui:
        await ui.sees("40 of 40 notes")
        await ui.press("ctrl+n")
        await ui.click_on("Use them")
        await ui.sees("Wrote 40 notes")
    rows = openpyxl.load_workbook(tmp_path / "labels.xlsx").active.values
    assert {row[2] for row in rows} == {"status", "predicted"}
