"""Results, Notes and Sources, in a project with a codebook."""

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import Condition, yes_no
from robust_icl_tui.tui.notes.screen import NotesScreen
from robust_icl_tui.tui.results.screen import ResultsScreen
from robust_icl_tui.tui.sources.screen import SourcesScreen
from tests import fakes


@pytest.fixture
def study(tmp_path, engine):
    """Of 14 notes, n1 and n8 have a cough. They are one patient's, and only n1's is wet."""
    tasks = [
        yes_no("cough", "Is there a cough?"),
        yes_no("wet", "Is it wet?", ["monday"], only_if=Condition("cough", ("yes",))),
    ]
    rows = [(f"n{n}", *{1: ("yes", "yes"), 8: ("yes", "no")}.get(n, ("no", ""))) for n in range(14)]
    with Project.create(tmp_path / "p.db", codebook=tasks, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 14))
        answers = fakes.write_csv(tmp_path / "a.csv", ("id", "review_cough", "review_wet"), rows)
        project.add_reviews(answers)
        project.second_review(tmp_path / "ben.csv", reviewer="Ben")
        project.add_reviews(answers, reviewer="Ben")
        yield project


def row(ui, start):
    return next((one.strip("│▸ ").split() for one in ui.text.split("\n") if start in one), [])


async def test_results_cover_every_task(drive, study, tmp_path):
    assert study.of_task("cough").finish(tmp_path / "next.csv", find="yes").done
    async with drive(study, lambda: ResultsScreen(study), size=(80, 50)) as ui:
        await ui.until(lambda: row(ui, "  wet ")[:4] == ["wet", "2", "50%", "yes"])
        assert row(ui, "  cough ") == ["cough", "14", "14%", "yes", "100%", "✓", "reached"]
        await ui.press("down")
        await ui.sees("tester and Ben: 14 notes")
        assert "Every one of the 14 notes" in ui.text
        await ui.press("down")
        await ui.sees("14 notes: 2 read by a person, 12 not applicable.")
        assert "wet · Is it wet?" in ui.text and "Every one" not in ui.text


async def test_notes_show_and_review_the_chosen_task(drive, study):
    async with drive(study, lambda: NotesScreen(study)) as ui:
        await ui.sees("cough · 14 notes")
        await ui.press("down", "down", "t", "w", "enter")
        await ui.sees("wet · 14 notes")
        assert "Note n2" in ui.text and "Not applicable: this is asked only if" in ui.text
        await ui.press("1", "up")
        await ui.sees("Note n1")
        assert ui.app.screen.query_one("NoteText").marks.terms
        await ui.press("2")
        labels = [[one.note(id).review_label for id in ("n1", "n2")] for one in study.each_task()]
        assert labels == [[0, 1], [1, None]]
        await ui.type("/t.\r")  # in the search, these keys are text
        await ui.until(lambda: ui.app.screen._filters.wanted.search == "t.")


async def test_sources_are_those_of_the_chosen_task(drive, study, tmp_path):
    rows = [("a wet cough", "yes", "ward"), ("a dry cough", "no", "ward")]
    examples = fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows)
    study.of_task("wet").add_examples(examples)
    async with drive(study, lambda: SourcesScreen(study)) as ui:
        await ui.sees("No sources yet")
        await ui.press("t", "down", "enter")
        await ui.sees("ward")
        await ui.press("enter")
        await ui.sees("wet · ward")
        await ui.sees("cough")
