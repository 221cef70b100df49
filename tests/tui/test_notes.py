from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.tui.notes.screen import NotesScreen


async def test_notes_are_paged_searched_and_filtered(drive, project):
    project.predict()
    project.review("n4", "Skin")
    async with drive(project, lambda: NotesScreen(project)) as ui:
        await ui.sees("40 notes")
        await ui.press("pagedown", "end")
        await ui.sees("Note n39")
        await ui.type("/P3\r")
        await ui.sees("6 notes found")
        await ui.press("down", "f", "g")
        await ui.sees("1 note found")
        assert "Note n10  ⚑ Flagged" in ui.text
        await ui.type("xsss")
        await ui.sees("Skin, by tester on 20")
        await ui.press("a", *"lu", "enter")
        await ui.sees("No note passes")
        await ui.press("x", "c")
        unsure = project.store.notes.matching(NoteFilter(max_confidence=0.6))
        await ui.until(lambda: ui.app.screen._ids == unsure and "found" in ui.text)


async def test_any_review_can_be_changed_and_the_filter_goes_to_export(drive, project):
    project.review("n2", "Heart")
    async with drive(project, lambda: NotesScreen(project)) as ui:
        await ui.click_on("✓ reviewed")
        await ui.press("3")
        assert project.note("n2").review_label == 2
        assert not project.store.reviews.of_note(project.note("n2").id).fair
        await ui.press("u")
        assert project.note("n2").review_label == 0
        await ui.type("mask\r")
        await ui.sees("Comment ask")
        await ui.type("/ask\r")
        await ui.sees("1 note found")
        await ui.press("e")
        await ui.sees("1 of 40 notes will be written")


async def test_a_note_in_an_audit_shows_nothing_of_the_model(drive, project, tmp_path):
    project.predict()
    project.audit(tmp_path / "audit.csv", size=40)
    async with drive(project) as ui:
        await ui.sees("The rest are in an audit")
        await ui.press("n")
        await ui.sees("In an audit")
        await ui.press("y")
        await ui.sees("no suggestion to explain")
        assert "%" not in ui.text
        assert [ui.text.count(label) for label in ("Heart", "Lung", "▸1")] == [1, 1, 0]
