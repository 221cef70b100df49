import pytest
from textual.events import Paste

from robust_icl_tui import Project, paths
from robust_icl_tui.catalog.finding import usual_model
from robust_icl_tui.errors import PassphraseError
from robust_icl_tui.tui.welcome import screen as welcome
from robust_icl_tui.workflow import models
from tests import fakes


@pytest.fixture
def path(tmp_path, monkeypatch, engine):
    """Where a project is to be, on a machine with one model of the user's own."""
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(models, "start_engine", lambda *_: engine)
    monkeypatch.setattr(welcome, "can_encrypt", lambda: False)
    paths.model_folder().mkdir(parents=True)
    (paths.model_folder() / "[b]ours.gguf").write_bytes(b"GGUF")
    (folder := tmp_path / "ward").mkdir()
    monkeypatch.chdir(folder)
    fakes.examples_file(folder, 3)
    fakes.notes_file(folder, 5)
    return folder / "new.db"


async def reach_files(ui, labels=""):
    await ui.press("enter")
    ui.app.post_message(Paste("Which [/x] organ?"))
    await ui.press("enter")
    ui.app.post_message(Paste(labels))
    await ui.press("ctrl+n")


async def start(ui):
    await ui.press("ctrl+n")
    await ui.sees("(•) [b]ours.gguf")
    await ui.press("ctrl+n")
    await ui.until(lambda: hasattr(ui.app, "project"))


async def add(ui, kind, *pages):
    await ui.click_on(f"Add {kind}")
    await ui.click_on(f"{kind}.csv")
    for words in ("check what each column holds", *pages, "rows read"):
        await ui.sees(words)
        await ui.press("ctrl+n")
    await ui.sees(f"✓ {kind}.csv")


async def test_going_back_keeps_what_was_typed_and_added(drive, path):
    async with drive(None, path=path) as ui:
        await reach_files(ui)
        await ui.sees("picks a varied set")
        await ui.press("ctrl+n")
        await ui.sees("needs two labels")
        await add(ui, "examples", "3 new labels")
        await add(ui, "notes")
        await ui.press("ctrl+n")
        await ui.sees("your 5 ")
        await ui.press("escape", "escape")
        await ui.sees("Which [/x] organ?")
        await ui.press("tab")
        ui.app.post_message(Paste("Eye\x1b[2J\r\n\r\nskin"))
        await ui.press("ctrl+n")
        await ui.sees("6 examples from 2 sources")
        await start(ui)
    with Project(path) as project:
        assert project.task.names == ("Eye␛[2J", "skin", "Heart", "Lung")
        assert (project.status()["examples"], project.status()["notes"]) == (6, 5)
        assert project.model.endswith("[b]ours.gguf")


async def test_a_file_can_be_taken_out_and_quitting_leaves_no_project(drive, path):
    before = set(path.parent.iterdir())
    async with drive(None, path=path) as ui:
        await reach_files(ui, "Heart\nLung")
        await add(ui, "notes")
        await ui.click_on("Take out the last file")
        await ui.sees("0 notes")
        assert path.exists()
        await ui.press("ctrl+q")
    assert set(path.parent.iterdir()) == before


async def test_the_last_step_does_not_pass_over_the_notes(drive, path):
    async with drive(None, path=path) as ui:
        await reach_files(ui, "Heart\nLung")
        await ui.sees("0 notes")
        await ui.press("tab", "enter")
        await ui.sees("notes.csv")
        await ui.press("escape")
        await ui.sees("0 notes")
        await ui.press("tab", "enter")
        await ui.sees("Go on with no notes?")
        await ui.press("right", "enter")
        await ui.click_on("Start reviewing")
        await ui.sees("No notes yet")


async def test_a_project_that_appeared_meanwhile_is_left_alone(drive, path):
    async with drive(None, path=path) as ui:
        path.write_text("someone else's")
        await reach_files(ui)
        await ui.sees("exists")
        await ui.press("escape", "escape")
        await ui.sees("will not be kept")
    assert path.read_text() == "someone else's"


async def test_a_passphrase_is_typed_twice_and_encrypts(drive, path, monkeypatch):
    pytest.importorskip("sqlcipher3")
    monkeypatch.setattr(welcome, "can_encrypt", lambda: True)
    async with drive(None, path=path, installed=False) as ui:
        await reach_files(ui, "Heart\nLung")
        await ui.sees("Once more")
        await ui.press("k", "enter", "ctrl+n")
        await ui.sees("passphrases differ")
        await ui.press("k", "ctrl+n")
        await add(ui, "notes")
        await start(ui)
    with pytest.raises(PassphraseError):
        Project(path)
    with Project(path, passphrase="k") as project:
        assert project.status()["notes"] == 5


async def test_the_demo_has_a_project_of_its_own(drive, path):
    async with drive(None, path=path, installed=False) as ui:
        await ui.click_on("Try the demo")
        await ui.sees(usual_model())
        assert ui.app.project.path == paths.demo_project()
    assert not path.exists()
