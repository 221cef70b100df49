import os
import re
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.notes.screen import NotesScreen
from robust_icl_tui.tui.patient.screen import PatientScreen
from robust_icl_tui.tui.review.screen import NOTICE_SECONDS, ReviewScreen
from robust_icl_tui.tui.review.why import WhyScreen
from robust_icl_tui.tui.sources.examples import ExamplesScreen
from robust_icl_tui.tui.sources.screen import SourcesScreen
from robust_icl_tui.tui.widgets.frame import own_bindings
from robust_icl_tui.tui.widgets.help import HelpScreen
from tests import fakes

ROOT = Path(__file__).parents[2]
MARKUP = "[/x][REDACTED]"
HOSTILE = f"{MARKUP} [**Name**] \x1b[2J\0\x9b\u202e כאב"
SHOWN = f"{MARKUP} [**Name**] ␛[2J␀‹009B›‹202E› כאב"
CRASH = """
import sys
from functools import partialmethod
from pathlib import Path
from robust_icl_tui import Project
from robust_icl_tui.tui import app
from robust_icl_tui.workflow import sources
from tests.fakes import FakeEngine

def bug(*given, **named):
    held = "MARKER".lower()
    raise ValueError(held)

engine = FakeEngine()
owner = {"votes": Project, "list_sources": sources, "score": engine}[sys.argv[2]]
setattr(owner, sys.argv[2], bug)
app.RobustIclApp.run = partialmethod(app.RobustIclApp.run, headless=True)
app.RobustIclApp.__init__ = partialmethod(app.RobustIclApp.__init__, is_installed=lambda *_: True)
with Project(sys.argv[1], engine=engine) as project:
    sys.exit(app.run(project, path=Path(), model=None, hardware=None))
"""


async def test_hostile_text_is_text_on_every_screen(drive, tmp_path, engine):
    labels = [Label(f"{HOSTILE}{n}", HOSTILE) for n in range(3)]
    examples = [
        (f"{MARKUP}{n}", f"{HOSTILE} {fakes.sentence(n % 3, n)}", labels[n % 3].name, HOSTILE)
        for n in range(30)
    ]
    notes = [(f"{MARKUP}{n}", f"{HOSTILE} {fakes.sentence(0, n)}", HOSTILE) for n in range(3)]
    with Project.create(tmp_path / "p.db", HOSTILE, labels, reviewer=HOSTILE, engine=engine) as one:
        header = ("id", "text", "label", "source")
        one.add_examples(fakes.write_csv(tmp_path / "e.csv", header, examples))
        one.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text", HOSTILE), notes))
        one.store.notes.annotate(2, True, HOSTILE)
        one.predict()
        async with drive(one, size=(160, 50)) as ui:
            steps = ("2", "y", "escape l", "escape m", "escape n", "a", "escape u", "escape s")
            for keys in (*steps, "x", "escape enter", "w"):
                await ui.press(*keys.split())
                await ui.sees(SHOWN)
                assert not re.search("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]", ui.text)


@pytest.mark.parametrize("where", ["votes", "list_sources", "score"])
def test_a_crash_on_any_thread_leaves_no_text_behind(project, tmp_path, where):
    folder = tmp_path / "empty"
    folder.mkdir()
    hooks = {
        "TEXTUAL": "debug",
        "TEXTUAL_DEBUG": "1",
        "TEXTUAL_LOG": str(folder / "log"),
        "TEXTUAL_SCREENSHOT": "0",
        "TEXTUAL_SCREENSHOT_LOCATION": str(folder),
        "PYTHONPATH": str(ROOT),
    }
    command = [sys.executable, "-c", CRASH, project.path, where]
    ended = subprocess.run(
        command, cwd=folder, env=os.environ | hooks, capture_output=True, text=True, timeout=60
    )
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr.startswith("robust-icl-tui stopped on an unexpected ValueError")
    assert " in bug" in ended.stderr
    assert not re.search("marker|visit", ended.stderr)
    assert not list(folder.iterdir())


async def test_the_theme_is_remembered_and_quitting_closes_the_model(drive, empty, engine):
    closed = threading.Event()
    engine.close = closed.set
    async with drive(empty) as ui:
        await ui.sees("No notes yet")
        await ui.press("ctrl+p")
        assert isinstance(ui.app.screen, ReviewScreen)
        await ui.press("ctrl+t", "q")
    assert closed.wait(10)
    async with drive(empty) as ui:
        assert not ui.app.current_theme.dark


async def test_news_that_comes_while_quitting_is_dropped(drive, project):
    async with drive(project) as ui:
        app = ui.app
    app._pass_on_news()
    assert not app.screen_stack and app.crash is None


async def test_declining_the_download_leaves_the_fitted_voters(drive, project):
    async with drive(project, installed=False) as ui:
        await ui.sees("needs a download")
        await ui.press("escape")
        await ui.sees("No language model")
        await ui.sees("▸1 Heart")
        await ui.pause(NOTICE_SECONDS)
        await ui.press("2", "f5")
        await ui.sees("needs a download")
    assert project.note("n0").review_label == 1


async def test_every_screen_opens_from_the_menu_and_lists_its_keys(drive, project):
    async with drive(project, size=(160, 50)) as ui:
        for key, name in zip(
            "nsraephgv",
            (
                "Notes",
                "Sources",
                "Results",
                "Finish",
                "Export",
                "Project",
                "History",
                "Agreement",
                "Patient",
            ),
            strict=True,
        ):
            await ui.press(key)
            assert type(ui.app.screen).__name__ == f"{name}Screen"
            await ui.press("escape")
        await ui.press("question_mark")
        assert isinstance(ui.app.screen, HelpScreen)
        for words in (
            "c, Enter  All suggestions on screen are correct",
            "Search this note",
            "Ctrl+T",
        ):
            assert words in ui.text


async def test_the_docs_list_every_key(drive, empty):
    sections = (ROOT / "docs" / "keys.md").read_text(encoding="utf-8").split("\n## ")
    shared = "".join(one for one in sections if one.startswith(("Everywhere", "With a note")))
    async with drive(empty) as ui:
        for kind in (
            ReviewScreen,
            PatientScreen,
            WhyScreen,
            NotesScreen,
            SourcesScreen,
            ExamplesScreen,
        ):
            own = next(one for one in sections if one.startswith(kind.__name__[:-6]))
            for binding in own_bindings(kind) + own_bindings(type(ui.app)):
                if binding.description:
                    assert f"`{ui.app.get_key_display(binding)}`" in own + shared


def test_no_two_widgets_share_a_name():
    """Textual styles a widget by the name of its class, so each would get the other's styles."""
    code = "".join(one.read_text("utf-8") for one in (ROOT / "robust_icl_tui/tui").rglob("*.py"))
    names = Counter(re.findall(r"^class (\w+)\(", code, re.MULTILINE))
    assert [name for name, times in names.items() if times > 1] == []
