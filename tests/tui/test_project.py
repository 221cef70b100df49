import pytest
from textual.events import Paste

from robust_icl_tui import Project, paths
from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.project.screen import ProjectScreen
from tests.inference import tiny


@pytest.fixture
def opened(drive, project):
    project.predict(strategy="zero-shot")
    project.review("n0", "Heart")
    return lambda: drive(project, lambda: ProjectScreen(project))


async def test_rewording_says_its_cost_first_and_keeps_reviews(opened, project):
    async with opened() as ui:
        await ui.click_on("Question")
        await ui.sees("reads this")
        ui.app.post_message(Paste("[/x] "))
        await ui.press("ctrl+n")
        await ui.sees("39 predictions will go stale")
        await ui.press("escape")
        await ui.press("ctrl+n")
        await ui.sees("A rewording, or another question?")
        await ui.sees("39 predictions will go stale")
        await ui.press("enter")
        await ui.sees("Question        [/x] Which organ?")
    assert project.note("n0").review_label == 0


async def test_a_label_is_renamed_and_its_old_name_still_works(opened, project):
    async with opened() as ui:
        await ui.click_on("Labels")
        await ui.sees("rename")
        await ui.press("enter")
        await ui.sees("Aliases")
        ui.app.post_message(Paste("lung"))
        await ui.press("ctrl+n")
        await ui.sees("names two labels")
        await ui.press("ctrl+u")
        ui.app.post_message(Paste("[b]Cardiac"))
        await ui.press("enter", "x")
        await ui.click_on("[ ] Any part suffices")
        await ui.press("ctrl+n")
        await ui.sees("will go stale")
        await ui.press("enter")
        await ui.sees("any part · x · also Heart")
    assert project.task.labels[0] == Label("[b]Cardiac", "x", ("Heart",), any_part=True)
    assert project.note("n0").review_label == 0


async def test_settings_are_checked_and_a_backup_opens(opened, project, tmp_path):
    async with opened() as ui:
        await ui.click_on("Settings")
        await ui.sees("Seed")
        await ui.press("down", "down", "0", "ctrl+n")
        await ui.sees("Prompts must be from 1 to 100")
        await ui.press("3", "ctrl+n")
        await ui.sees("will go stale")
        await ui.press("enter")
        await ui.sees("3 prompts of 10")
        await ui.click_on("Back up")
        await ui.sees("File name")
        ui.app.post_message(Paste("project.db"))
        await ui.press("ctrl+n")
        await ui.sees("itself")
        await ui.press("home", "x", "ctrl+n")
        await ui.sees("Wrote a copy")
    with Project(tmp_path / "xproject.db") as copy:
        assert (copy.settings.committee, copy.status()["reviewed"]) == (3, 1)


async def test_another_model_restarts_the_worker(opened, project, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    project.store.state.set("model", "smollm2-135m")
    paths.model_folder().mkdir(parents=True)
    tiny.write(paths.model_folder() / "smollm2-360m-q4.gguf", "llama-3")
    async with opened() as ui:
        first = ui.app.inference
        await ui.click_on("Model")
        await ui.click_on("smollm2-360m")
        await ui.press("ctrl+n")
        await ui.sees("39 predictions will go stale")
        await ui.press("enter")
        await ui.sees("Model           smollm2-360m")
        await ui.until(lambda: ui.app.inference not in (None, first))
