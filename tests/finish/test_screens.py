from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.tui.finish.screen import FinishScreen
from robust_icl_tui.workflow.audit import goals, queue
from tests import fakes
from tests.tui.conftest import drive  # noqa: F401


async def test_a_goal_is_chosen_beside_what_it_would_take(drive, project):  # noqa: F811
    assert project.run(queue.next_to_review, 5) == []
    async with drive(project, lambda: FinishScreen(project)) as ui:
        await ui.sees("Proposed goal: at most 5% of notes wrong")
        await ui.press("g")
        await ui.sees("150 of 150 notes unread")
        await ui.press("l", *"skin", "enter")
        await ui.sees("▸ find 90% of “Skin” notes")
        await ui.press("enter")
        await ui.sees("0 read · 0 found")
    assert project.run(goals.read_goal) == Goal(0.9, 2)
    assert len(project.run(queue.next_to_review, 5)) == 5
    assert "0 read · 0 found" in project.run(queue.goal_status).wordings[-1]


async def test_one_blind_reading_serves_two_tasks_until_both_goals_hold(drive, codebook_project):  # noqa: F811
    tasks = [yes_no("heart", "Heart?", fakes.WORDS[0]), yes_no("skin", "Skin?", fakes.WORDS[2])]
    truths = {
        "heart": lambda n: "yes" if n % 3 == 0 else "no",
        "skin": lambda n: "yes" if n % 3 == 2 else "no",
    }
    project = codebook_project(tasks, truths)
    path = project.path.with_name("next.csv")
    while not project.finish(path, max_error=0.35, force=True).is_audit:
        codebook_project.read(project, truths, [row["id"] for row in fakes.read_csv(path)])
    for one in project.each_task():
        one.withdraw()
    async with drive(project, lambda: FinishScreen(project)) as ui:
        await ui.sees("to start the audit")
        await ui.press("enter")
        await ui.sees("▸ 1/2 Heart?")
        page, first = ui.app.screen, ui.app.screen.note
        assert first.suggestion is None and not first.extra and "%" not in ui.text
        await ui.press("0")
        await ui.sees("cannot tell")
        await ui.press("u")
        await ui.sees("▸ 1/2 Heart?")
        assert project.of_task("heart").note(first.key).hidden
        while "goal is reached" not in ui.text:
            if page.note:
                keys = [("1", "minus"), ("minus",), ("2", "1")][int(page.note.key[1:]) % 3]
                await ui.press(*keys)
            await ui.pause(0.05)
        await ui.press("enter")
        await ui.sees("at most 35% of the 150 notes have a wrong label")
    assert all(one.status()["accepted"] > 10 for one in project.each_task())
