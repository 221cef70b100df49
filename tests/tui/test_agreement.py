import pytest

from robust_icl_tui import Project, Task
from robust_icl_tui.codebook.named_task import Condition, yes_no
from robust_icl_tui.tui.agreement.screen import AgreementScreen
from tests import fakes


@pytest.fixture
def codebook(tmp_path, engine):
    """Two notes, each with a cough that is severe."""
    tasks = [
        yes_no("cough", "Is there a cough?"),
        yes_no("severe", "Is it severe?", only_if=Condition("cough", ("yes",))),
    ]
    with Project.create(tmp_path / "p.db", codebook=tasks, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 2))
        for id in ("n0", "n1"):
            project.annotate(project.note(id).id, flagged=True, comment="surely a cough")
            for one in project.each_task():
                one.review(id, "yes")
        yield project


async def test_second_opinions_are_given_blind_and_then_settled(drive, codebook):
    async with drive(codebook, lambda: AgreementScreen(codebook)) as ui:
        await ui.sees("Journals ask")
        await ui.press("n")
        await ui.type("Ben\r")
        await ui.sees("Even all 2 notes")
        await ui.press("ctrl+n")
        await ui.sees("1/2 Is there a cough?")
        assert not any(words in ui.text for words in ("surely", "Flagged", "2024", "▸1", "tester"))
        await ui.press("2", "u", "1")
        await ui.sees("Is it severe?")
        await ui.press("1", "2")  # with no cough, its severity is not asked
        await ui.sees("The sample is complete")
        await ui.press("escape")
        await ui.sees("tester and Ben: 2 notes, 1 disagreement")
        assert "Positive agreement  67%" in ui.text and "to answer" not in ui.text

        await ui.press("d")
        await ui.sees("tester: yes, Ben: no")
        await ui.press("2")
        await ui.type("resolved\r")
        await ui.sees("Settled as no, by tester: resolved")
        [settled] = codebook.disagreements()
        assert settled.note.review_label == 1
        await ui.press("u")
        await ui.sees("0 of 1 settled")


async def test_a_slip_is_corrected_at_a_second_look(drive, project, tmp_path):
    project.add_reviews(fakes.reviews_file(tmp_path))
    project.review("n4", "Skin")
    async with drive(project, lambda: AgreementScreen(project)) as ui:
        await ui.press("l")
        await ui.sees("Note n4")
        await ui.press("2")
        await ui.sees("→ Lung")
        assert project.note("n4").review_label == 1
        await ui.press("u")
        await ui.sees("tester: Skin")
        await ui.press("c")
        await ui.sees("✓ kept")


async def test_a_number_is_settled_by_either_answer_or_by_typing_another(drive, tmp_path):
    task = Task("How large?", type="number", unit="mm")
    with Project.create(tmp_path / "p.db", task=task) as project:
        project.add_notes(fakes.notes_file(tmp_path, 2))
        for id in ("n0", "n1"):
            project.review(id, "12")
        project.second_review(None, reviewer="Ben")
        rows = [("n0", "21"), ("n1", "2 cm")]
        sheet = fakes.write_csv(tmp_path / "b.csv", ("id", "review_label"), rows)
        project.add_reviews(sheet, reviewer="Ben")
        async with drive(project, lambda: AgreementScreen(project)) as ui:
            await ui.sees("Agreement within tolerance")
            await ui.press("d")
            await ui.sees("tester: 12 mm, Ben: 21 mm")
            await ui.press("2")
            await ui.type("transposed\r")
            await ui.sees("Note n1")
            await ui.press("l")
            await ui.type("1.5 cm\r")
            await ui.sees("Settle n1 as 15 mm")
            await ui.press("enter")
            await ui.sees("2 of 2 settled")
        assert [project.note(id).review_value for id in ("n0", "n1")] == ["21", "15"]
