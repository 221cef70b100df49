from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.tui.finish.blind import AuditScreen
from robust_icl_tui.tui.finish.screen import FinishScreen
from robust_icl_tui.workflow.audit import goals, queue
from tests import fakes
from tests.finish.conftest import HEART, SKIN, TRUTHS
from tests.tui.conftest import drive  # noqa: F401


async def test_a_goal_is_chosen_beside_what_it_would_take(drive, project):  # noqa: F811
    assert queue.next_to_review(project.store, 5) == []
    async with drive(project, lambda: FinishScreen(project)) as ui:
        await ui.sees("Proposed goal: at most 5% of notes wrong")
        await ui.press("g")
        await ui.sees("150 of 150 notes unread")
        await ui.press("l", *"skin", "enter")
        await ui.sees("▸ find 90% of “Skin” notes")
        await ui.press("enter")
        await ui.sees("0 read · 0 found")
    assert goals.read_goal(project.store) == Goal(0.9, 2)
    assert len(queue.next_to_review(project.store, 5)) == 5
    assert "0 notes read" in project.goal_status().wordings[-1]
    assert "≥" not in " ".join(project.goal_status().wordings)


async def test_a_codebook_is_offered_a_budget_and_one_reading_serves_it(drive, codebook_project):  # noqa: F811
    project = codebook_project([HEART, SKIN], TRUTHS)
    async with drive(project, lambda: FinishScreen(project)) as ui:
        await ui.sees("a budget of reading")
        await ui.press("enter")
        await ui.sees("150 notes, 30 read or drawn")
        await ui.press("b", *"40", "enter")
        await ui.until(lambda: "▸ 40 10 10" in " ".join(ui.text.split()))
        await ui.press("enter")
        await ui.sees("to start the blind sample")
        await ui.press("enter")
        await ui.sees("▸ 1/2 Heart?")
        page, first = ui.app.screen, ui.app.screen.note
        assert "%" not in ui.text and "2024" not in ui.text
        await ui.press("0")
        await ui.sees("cannot tell")
        await ui.press("u")
        await ui.sees("▸ 1/2 Heart?")
        assert project.of_task("heart").note(first.key).hidden
        while "reading is done" not in ui.text:
            if page.note:
                keys = [("1", "minus"), ("minus",), ("2", "1")][int(page.note.key[1:]) % 3]
                await ui.press(*keys)
            await ui.pause(0.05)
        await ui.press("enter")
        await ui.sees("of the 150 notes have a wrong label")
        await ui.press("c", *"40%", "enter")
        await ui.sees("Accepted 110 unread answers")
    assert [one.status()["reviewed"] for one in project.each_task()] == [40, 40]


async def test_a_value_is_typed_blind_and_stays_after_leaving(drive, codebook_project, tmp_path):  # noqa: F811
    visit = NamedTask("visit", Task("Which visit?", type="number"))
    project = codebook_project([visit], {"visit": str}, notes=40, read=5)
    project.audit(tmp_path / "a.csv", size=3, use_model=False)
    first, second, _ = (row["id"] for row in fakes.read_csv(tmp_path / "a.csv"))
    async with drive(project, AuditScreen) as ui:
        await ui.sees("0 notes answered · 3 to go")
        await ui.press(*"107", "enter")
        await ui.sees(f"Note {second}")
        await ui.press("u")
        await ui.sees(f"Note {first}")
        await ui.press(*"107", "enter")
        await ui.sees(f"Note {second}")
        await ui.press("delete")
        await ui.sees("2 notes answered · 1 to go")
        await ui.press("escape")
        await ui.app.push_screen(AuditScreen())
        await ui.sees("2 notes answered")
        await ui.press("u")
    assert project.note(first).reviewed.value == "107"
    assert project.note(second).reviewed.label == project.task.not_stated


async def test_an_empty_project_has_nothing_to_finish(drive, empty):  # noqa: F811
    async with drive(empty, lambda: FinishScreen(empty)) as ui:
        await ui.sees("no notes yet")
        await ui.press("enter", "b", "g")
        assert isinstance(ui.app.screen, FinishScreen)
