"""A verdict counts only for a text that the user has seen, and replaces no other unasked."""

import pytest
from textual.events import Key

from robust_icl_tui import Project
from robust_icl_tui.tui import keyboard
from robust_icl_tui.tui.finish.blind import AuditScreen
from robust_icl_tui.tui.keyboard import Keyboard, Press
from robust_icl_tui.tui.notes.screen import NotesScreen
from robust_icl_tui.tui.sources.examples import ExamplesScreen
from robust_icl_tui.tui.widgets import waiting
from robust_icl_tui.workflow import sources

REPEAT_SECONDS = keyboard.REPEAT_SECONDS


@pytest.fixture
def project(project):
    project.predict()
    return project


@pytest.fixture
def colleague(project, engine):
    with Project(project.path, reviewer="Dr Okafor", engine=engine) as other:
        yield other


def counted(times):
    """The presses of one key that would give a verdict."""
    presses = [Press("", -9)]
    for at in times:
        presses.append(Keyboard.follow(presses[-1], "enter", at))
    return [one.time for one in presses[1:] if not one.held]


def reviewed(project):
    return project.status()["reviewed"]


@pytest.mark.parametrize("pause", [0.03, 0.2, 0.25, 0.5, 0.66, 1.0])
@pytest.mark.parametrize("gap", [0.01, 0.03, 0.09])
def test_a_held_key_counts_once_and_again_after_it_is_let_go(pause, gap):
    repeats = [pause + n * gap for n in range(50)]
    assert counted([0, *repeats, repeats[-1] + 0.3]) == [0, repeats[-1] + 0.3]


@pytest.mark.parametrize("gap", [0.125, 0.15, 0.25, 0.5, 2])
def test_every_press_of_a_quick_reader_counts(gap):
    times = [n * gap for n in range(30)]
    assert counted(times) == times


def test_a_stutter_does_not_end_a_hold():
    assert counted([0, 0.5, 0.53, 0.56, 0.75, 0.9, 0.93]) == [0]


async def test_a_held_enter_confirms_one_note(drive, project, monkeypatch):
    async with drive(project) as ui:
        await ui.press("enter")
        await ui.looks()
        monkeypatch.setattr(keyboard, "REPEAT_SECONDS", REPEAT_SECONDS)
        start = max(keyboard.now(), ui.app.keyboard.current.time + 0.5)
        monkeypatch.setattr(keyboard, "PAUSE_SECONDS", (0.18, 600))
        for n in range(20):
            event = Key("enter", "\r")
            event.time = start + 0.03 * n
            ui.app.post_message(event)
        await ui.sees("A held key counts once")
        await ui.pause()
    assert reviewed(project) == 1


async def test_keys_typed_ahead_judge_only_the_note_in_view(drive, project):
    async with drive(project) as ui:
        await ui.type("1c2k3")
        await ui.sees("That key came before")
        assert ui.app.screen.note.key == "n1"
        early = Key("l", "l")
        await ui.press("2")
        ui.app.post_message(early)
        await ui.sees("Choose a label")
        await ui.press("enter")
        await ui.sees("Not saved")
    assert reviewed(project) == 2


async def test_nor_do_they_answer_an_audit(drive, project, tmp_path):
    project.audit(tmp_path / "audit.csv", size=5)
    async with drive(project, AuditScreen) as ui:
        await ui.sees("(visit ")
        await ui.type("1203")
        await ui.sees("That key came before")
    assert reviewed(project) == 1


async def test_nor_do_they_judge_examples(drive, project):
    source = project.sources()[0]
    async with drive(project, lambda: ExamplesScreen(project, source)) as ui:
        await ui.sees("1 of 30")
        await ui.type("cd1c")
        await ui.sees("That key came before")
        examples = project.store.examples.get(ui.app.screen._ids)
    assert [one for one in map(sources.example_verdict, examples) if one] == ["confirmed"]


async def test_a_label_never_goes_to_the_row_that_the_cursor_has_left(drive, project):
    async with drive(project, lambda: NotesScreen(project)) as ui:
        await ui.sees("Note n0")
        await ui.type(["down", "3"])
        await ui.sees("That key came before")
    assert reviewed(project) == 0


async def test_the_screen_says_that_it_waits_and_then_saves_one_verdict(
    drive, project, colleague, monkeypatch
):
    monkeypatch.setattr(waiting, "SETTLE_SECONDS", 0)
    async with drive(project) as ui:
        with colleague.store.write():
            await ui.press("3")
            await ui.sees("Waiting for the project")
            await ui.press("enter", "2", "k")
        await ui.sees("n0: Skin")
        with colleague.store.write():
            await ui.press("1")
            await ui.sees("Waiting for the project")
            await ui.press("escape")
            await ui.sees("not saved")
        await ui.pause()
        assert ui.app.screen.note.key == "n1"
    assert reviewed(project) == 1


async def test_another_windows_answer_is_shown_before_it_is_replaced(drive, project, colleague):
    async with drive(project, installed=False) as ui:
        await ui.sees("needs a download")
        await ui.press("escape")
        await ui.sees("No language model")
        for key, choice, label in (("n0", ["enter"], 1), ("n1", ["right", "enter"], 2)):
            await ui.press("l")
            colleague.review(key, "Lung")
            await ui.press("s", "k", "enter")
            await ui.sees("Dr Okafor: Lung")
            assert "You, here: Skin" in ui.text
            assert project.note(key).review_label == 1
            await ui.press(*choice)
            await ui.sees(f"{key}: ")
            assert project.note(key).review_label == label
        await ui.press("u")
        await ui.sees("n1: undone, so Dr Okafor's answer stands: Lung")
    assert (project.note("n1").reviewer, project.note("n1").review_label) == ("Dr Okafor", 1)


async def test_the_list_of_notes_asks_too_unless_both_agree(drive, project, colleague):
    async with drive(project, lambda: NotesScreen(project)) as ui:
        await ui.sees("Note n0")
        colleague.review("n0", "Lung")
        await ui.press("2")
        await ui.sees("Lung, by Dr Okafor")
        colleague.review("n0", "Heart")
        ui.app.project_changed()
        await ui.sees("Heart, by Dr Okafor")
        await ui.press("3")
        await ui.sees("Dr Okafor: Heart")
        await ui.press("escape", "3")
        await ui.sees("Skin, by tester")
