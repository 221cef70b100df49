"""A form of labels, numbers and a date: its words, its room, typed values, and checks."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui import Project, paths
from robust_icl_tui.codebook.answers import NOT_STATED, STATED, Answer, Candidate
from robust_icl_tui.store.predictions import Prediction, Suggestion
from robust_icl_tui.tui.notes.screen import NotesScreen
from robust_icl_tui.tui.review import screen
from robust_icl_tui.tui.widgets import judging
from robust_icl_tui.tui.widgets.answers import quoted
from robust_icl_tui.workflow.review_order import ReviewOrder
from tests import fakes

FILLER = "The specimen was sliced and looked at. " * 70
REPORT = (
    f"Seen on 4 March 2021. Tumour size 2.2 cm. {FILLER}Final stage: pT2a. "
    "Cancer is in 2 of 14 nodes. Tissue is in cassettes A1 to A9."
)
COLUMNS = ("name", "question", "type", "labels", "unit", "max", "check")
CODEBOOK = [
    ("stage", "What is the T stage?", "", "T1|T2|T3", "", "", ""),
    ("invasion", "Is there any invasion?", "", "yes|no", "", "", ""),
    ("examined", "How many nodes were examined?", "number", "", "", "", ""),
    ("involved", "How many held cancer?", "number", "", "", "", "involved <= examined"),
    ("size", "How large is the tumour?", "number", "", "mm", "200", ""),
    ("seen", "When was it seen?", "date", "", "", "", ""),
    ("grade", "What is the grade?", "", "G1|G2|G3", "", "", ""),
    ("margin", "Is any margin involved?", "", "yes|no", "", "", ""),
]


def span(words):
    start = REPORT.index(words)
    return start, start + len(words.removesuffix(" of"))


def suggest(project, name, label, chance=0.95, quote=None, values=()):
    """`values` are the candidates: each a value, and its words in the report."""
    own = project.of_task(name)
    chances = np.full(len(own.task.labels), (1 - chance) / (len(own.task.labels) - 1))
    chances[label] = chance
    candidates = [
        Candidate(Answer(STATED, value), chance / place**3, (span(words),))
        for place, (value, words) in enumerate(values, 1)
    ]
    for note_id in (1, 2):
        suggestion = Suggestion(label, chances, {"words": label}, candidates)
        own.store.predictions.put(Prediction(note_id, "", 0, suggestion))
        if quote:
            found = (note_id, label, np.array([span(quote[0])]), span(quote[1]))
            own.store.predictions.evidence.put([found])


@pytest.fixture
def project(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(Project, "inference_worker", lambda *_: Mock())
    monkeypatch.setattr(judging, "TYPING_SECONDS", 0)
    codebook = fakes.write_csv(tmp_path / "codebook.csv", COLUMNS, CODEBOOK)
    with Project.create(tmp_path / "p.db", codebook=codebook, engine=engine) as project:
        notes = [("r0", REPORT), ("r1", f"{REPORT} Again.")]
        project.add_notes(fakes.write_csv(tmp_path / "notes.csv", ("id", "text"), notes))
        project.choose_order(ReviewOrder("import"))
        suggest(project, "stage", 1, quote=("Final stage: pT2a.", "pT2a"))
        suggest(project, "invasion", 0, quote=("Tissue is in cassettes A1 to A9.", "cassettes"))
        project.store.db.run("UPDATE predictions SET label = 1 WHERE task_id = 2")
        suggest(project, "examined", STATED, 0.6, values=[("14", "14"), ("2", "2 of")])
        suggest(project, "involved", STATED, values=[("2", "2 of"), ("14", "14")])
        suggest(project, "size", STATED, values=[("22", "2.2 cm")])
        suggest(project, "seen", STATED, values=[("2021-03-04", "4 March 2021")])
        suggest(project, "grade", 1)
        suggest(project, "margin", 1)
        yield project


def reviewed(project, name):
    return project.of_task(name).note("r0").reviewed


def marks(ui):
    body = ui.app.screen.query_one("NoteText")
    return {
        kind: [body.text[a:b] for a, b in getattr(body.marks, kind)]
        for kind in ("quotes", "others")
    }


@pytest.mark.parametrize(("size", "lines"), [((120, 36), 24), ((80, 24), 12)])
async def test_each_answer_has_its_words_and_the_note_has_the_room(drive, project, size, lines):
    async with drive(project, size=size) as ui:
        await ui.sees("0 of 2 reviewed")
        assert ui.app.screen.query_one("NoteText").size.height >= lines
        form = "\n".join(row[size[0] // 2 :] for row in ui.text.split("\n"))
        for words in ("Final stage: pT2a", "2 of 14 nodes", "22 mm", "2.2 cm", "4 March 2021"):
            assert words in form
        assert "▸C" in form and form.count("unsure") == 1
        assert "8 to answer" in form and "page" not in form
        assert marks(ui)["quotes"] == ["14"]
        assert {"pT2a", "2.2 cm", "4 March 2021"} <= set(marks(ui)["others"])


async def test_an_answer_with_no_evidence_says_so_and_marks_nothing(drive, project):
    async with drive(project) as ui:
        await ui.press("B")
        rows = ui.text.split("\n")
        assert "no deciding words" in rows[next(y for y, row in enumerate(rows) if "▸B" in row) + 1]
        assert not marks(ui)["quotes"] and "▎" not in ui.text
        assert not any("cassettes" in words for words in marks(ui)["others"])


async def test_a_value_is_picked_typed_in_any_unit_or_not_stated(drive, project):
    async with drive(project) as ui:
        await ui.press("2", "0", "enter")
        assert [reviewed(project, name).value for name in ("examined", "involved")] == ["2", "0"]
        await ui.type("w3.5 cm")
        await ui.sees("Will be saved as 35 mm")
        await ui.press("enter", "delete", "c")
        await ui.sees("Note r1")
    assert reviewed(project, "size") == Answer(STATED, "35")
    assert reviewed(project, "seen") == Answer(NOT_STATED)


@pytest.mark.parametrize(
    ("row", "typed", "cause"),
    [("E", "21 cm", "out of range"), ("E", "big", "not one plain number"), ("F", "3/4/2021", "")],
)
async def test_a_bad_value_is_refused_and_nothing_is_saved(drive, project, row, typed, cause):
    async with drive(project) as ui:
        await ui.press(row)
        await ui.type(f"l{typed}\r")
        await ui.sees("✗ Not saved.")
        assert cause in ui.text
        await ui.press("escape")
    assert project.status()["reviewed"] == 0


async def test_a_number_typed_over_the_offered_ones_answers_nothing_else(
    drive, project, monkeypatch
):
    monkeypatch.setattr(judging, "TYPING_SECONDS", 60)
    async with drive(project) as ui:
        await ui.press("1", "2", "enter")
        await ui.sees("press l first")
    assert project.status()["reviewed"] == 1


async def test_a_later_value_is_offered_and_no_key_changes_its_meaning(drive, project):
    async with drive(project) as ui:
        await ui.sees("▸C")
        suggest(project, "examined", STATED, values=[("9", "9"), ("14", "14")])
        ui.app.project_changed()
        await ui.sees("or 9?")
        assert "▸1) 14   2) 2   3) 9" in ui.text
        await ui.press("c")
    assert reviewed(project, "examined").value == "14"


async def test_undo_brings_a_form_back_as_it_was_seen(drive, project):
    async with drive(project) as ui:
        await ui.press("c")
        suggest(project, "grade", 2)
        await ui.press("u")
        await ui.sees("G2  or G3?")
        await ui.press("c")
    assert reviewed(project, "grade") == Answer(1)


async def test_a_suggestion_that_has_just_come_cannot_be_confirmed(drive, project, monkeypatch):
    monkeypatch.setattr(screen, "NOTICE_SECONDS", 60)
    project.store.db.run("DELETE FROM predictions WHERE task_id = 7")
    async with drive(project) as ui:
        await ui.sees("no answer")
        suggest(project, "grade", 2)
        ui.app.project_changed()
        await ui.sees("G3")
        await ui.press("c")
        await ui.sees("only just been shown")
    assert project.status()["reviewed"] == 0


async def test_a_review_that_breaks_a_check_is_asked_about_and_listed(drive, project):
    async with drive(project) as ui:
        await ui.type("l1\r")
        await ui.sees("clashes")
        await ui.press("c")
        await ui.sees("involved <= examined")
        await ui.press("enter")
        assert project.status()["reviewed"] == 1
        await ui.press("c", "right", "enter")
        await ui.sees("Note r1")
        await ui.app.push_screen(NotesScreen(project.of_task("size")))
        await ui.sees("2 notes")
        await ui.press("b")
        await ui.sees("1 note found")
        await ui.sees("Breaks involved <= examined: examined 1, involved 2.")
        assert "✓ reviewed   22 mm" in ui.text


async def test_the_demo_says_what_it_is_until_the_first_answer(drive, project, monkeypatch):
    monkeypatch.setattr(paths, "demo_project", lambda: project.path)
    async with drive(project, size=(120, 36)) as ui:
        await ui.sees("This is a demo")
        await ui.press("c")
        await ui.until(lambda: "This is a demo" not in ui.text)


@given(
    st.text("ab \n字", max_size=200), st.integers(0, 200), st.integers(0, 60), st.integers(12, 80)
)
def test_a_quote_keeps_within_its_width(body, start, length, width):
    words = quoted(body, (start, start + length), width)
    assert words.cell_length <= width and "\n" not in words.plain
