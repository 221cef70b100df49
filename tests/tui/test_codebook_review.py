"""One note with all its tasks on the review screen, and the patient view."""

from contextlib import ExitStack
from itertools import chain
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import Condition, NamedTask, Rules, tick_box, yes_no
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from robust_icl_tui.tui.review import screen as review
from robust_icl_tui.tui.review.form import ROW_KEYS, paged
from robust_icl_tui.workflow import review_order
from tests import fakes

SIDE = Task("Which side?", tuple(map(Label, ("left", "right", "both"))))
CODEBOOK = [
    yes_no("effusion", "Is there an effusion?", ["effusion"]),
    NamedTask("side", SIDE, Rules(only_if=Condition("effusion", ("yes",)))),
    tick_box("bones", "What is wrong with the bones?", "fracture", ["fracture"]),
    tick_box("bones", "What is wrong with the bones?", "scoliosis", ["scoliosis"]),
]
FILLER = "The study was read in full. " * 60
NOTES = [
    ("r0", f"A rib fracture is seen. {FILLER}There is a left effusion.", "ann", "2024-03-01"),
    ("r1", "No effusion. The spine is straight.", "bob", "2024-01-05"),
    ("r2", "The lungs are clear. A small effusion remains.", "ann", "2024-02-01"),
    ("r3", "Mild scoliosis. No fracture.", "cy", "2024-04-01"),
]


def predict(project, **suggestions):
    """Evidence comes from the terms. A name's list gives its suggestion for each note."""
    for one in project.each_task():
        refresh(Scoring(one.store, one.engine(), quiet), embed=False, final=True)
    for name, labels in suggestions.items():
        for note, label in zip(NOTES, labels.split(), strict=False):
            suggest(project, name, note[0], label)


def suggest(project, name, key, label):
    one = project.of_task(name)
    one.store.db.run(
        "UPDATE predictions SET label = ? WHERE task_id = ? AND note_id = ?",
        *(one.task.find(label), one.store.task_id, one.note(key).id),
    )


def answers(project, key):
    reviewed = (one for one in project.each_task() if one.note(key).reviewer)
    return {one.task_name: one.task.names[one.note(key).review_label] for one in reviewed}


@pytest.fixture
def study(tmp_path, engine, monkeypatch):
    """`study(tasks)` is a project on which no worker works, so that its suggestions stay."""
    monkeypatch.setattr(Project, "inference_worker", lambda *_: Mock())
    with ExitStack() as opened:

        def create(tasks):
            project = opened.enter_context(
                Project.create(tmp_path / "study.db", codebook=tasks, engine=engine)
            )
            header = ("id", "text", "patient", "date")
            project.add_notes(fakes.write_csv(tmp_path / "notes.csv", header, NOTES))
            project.choose_order(review_order.ReviewOrder("import"))
            return project

        yield create


@pytest.fixture
def project(study):
    project = study(CODEBOOK)
    predict(
        project,
        effusion="yes no yes no",
        side="left left left left",
        bones_fracture="yes no no no",
        bones_scoliosis="no no no yes",
    )
    return project


def marked(ui):
    body = ui.app.screen.query_one("NoteText")
    return body.text[slice(*body.deciding)]


@given(
    st.lists(st.sampled_from(["", "a", "b"]), max_size=90), st.integers(2, 50), st.integers(1, 2)
)
def test_pages_fit_and_hold_each_task_once(groups, height, each):
    pages = paged(groups, height, each)
    assert [one for one in chain(*pages) if isinstance(one, int)] == list(range(len(groups)))
    for page in pages:
        rows = sum(isinstance(one, int) for one in page)
        assert len(page) + rows * (each - 1) <= height and rows <= len(ROW_KEYS)


async def test_each_task_shows_its_evidence_and_one_key_confirms_and_undoes_all(drive, project):
    async with drive(project) as ui:
        await ui.sees("There is a left effusion.")
        assert marked(ui) == "There is a left effusion."
        assert "bones: all that apply" in ui.text
        await ui.press("down", "down")
        await ui.sees("▎A rib fracture is seen.")
        await ui.press("D", "w")
        assert answers(project, "r0") == {"bones_scoliosis": "yes"}
        await ui.press("B", "w", "2", "c")
        await ui.sees("Note r1")
        assert answers(project, "r0") == {
            "effusion": "yes",
            "side": "right",
            "bones_fracture": "yes",
            "bones_scoliosis": "yes",
        }
        await ui.press("u")
        await ui.sees("r0: 2 questions undone")
        assert answers(project, "r0") == {"side": "right", "bones_scoliosis": "yes"}


async def test_a_condition_opens_and_closes_its_task(drive, project):
    async with drive(project) as ui:
        await ui.press("k", "B", "1")
        await ui.sees("It is asked only if effusion = yes.")
        assert answers(project, "r1") == {}
        await ui.press("A", "w")
        assert "not asked" not in ui.text
        await ui.press("w", "c")
    assert answers(project, "r1") == dict.fromkeys(
        ("effusion", "bones_fracture", "bones_scoliosis"), "no"
    )


async def test_thirty_tasks_are_confirmed_only_as_far_as_they_were_shown(drive, study):
    project = study([yes_no(f"q{n}", f"Is {n} there?", ["effusion"]) for n in range(30)])
    predict(project)
    async with drive(project) as ui:
        await ui.sees("page 1 of 4")
        await ui.type(["c", "enter"])
        await ui.sees("That key came before these questions")
        assert list(answers(project, "r0")) == [f"q{n}" for n in range(8)]
        await ui.press("dollar_sign", "1", "minus", "minus", "minus")
        await ui.sees("Note r1")
        assert list(answers(project, "r0").values())[8:] == ["no"] * 21 + ["yes"]
        await ui.press("z", "c")
        assert len(answers(project, "r1")) == 1


async def test_no_to_the_rest_does_not_call_a_report_abnormal(drive, study):
    project = study([CODEBOOK[0], yes_no("normal", "Is the report normal?")])
    predict(project, effusion="yes no", normal="no yes")
    async with drive(project) as ui:
        await ui.sees("Note r0")
        await ui.press("c")
        await ui.sees("Found: effusion yes, normal no")
        await ui.press("minus")
        await ui.sees("1 to answer")
    assert answers(project, "r1") == {"effusion": "no"}


async def test_a_later_answer_changes_neither_the_page_nor_its_conditions(drive, project):
    async with drive(project) as ui:
        await ui.sees("4 to answer")
        suggest(project, "effusion", "r0", "no")
        ui.app.project_changed()
        await ui.sees("or no?")
        assert "not asked" not in ui.text
        assert marked(ui) == "There is a left effusion."
        await ui.press("c")
    assert list(answers(project, "r0").values()) == ["yes", "left", "yes", "no"]


async def test_the_cursor_goes_to_a_late_doubt_and_no_label_follows_it(drive, study, monkeypatch):
    monkeypatch.setattr(review, "NOTICE_SECONDS", 60)
    project = study(CODEBOOK[::-1])
    async with drive(project) as ui:
        await ui.sees("No suggestion yet")
        predict(project)
        ui.app.project_changed()
        await ui.until(lambda: "▸A" not in ui.text)
        await ui.press("2")
        await ui.sees("only just been shown")
    assert answers(project, "r0") == {}


async def test_another_windows_answer_stands_and_the_rest_are_saved(drive, project, engine):
    with Project(project.path, reviewer="Dr Okafor", engine=engine) as other:
        async with drive(project) as ui:
            await ui.pause(0.4)
            ui.app.screen._reread = ui.app.screen.queue._on_refill = lambda: None
            other.of_task("bones_fracture").review("r0", "no")
            await ui.press("c")
            await ui.sees("Dr Okafor: no")
            assert answers(project, "r0") == {"bones_fracture": "no"}
            await ui.press("enter")
            await ui.sees("Note r1")
    assert list(answers(project, "r0").values()) == ["yes", "left", "no", "no"]


async def test_one_task_at_a_time_is_remembered(drive, project):
    async with drive(project) as ui:
        await ui.press("C", "t", "c")
        await ui.sees("Note r1")
    async with drive(project) as ui:
        assert "to answer" not in ui.text
        await ui.press("w", "t")
        await ui.sees("to answer")
    assert answers(project, "r0") == answers(project, "r1") == {"bones_fracture": "yes"}


async def test_likeliest_first_counts_its_finds_and_is_no_fair_sample(drive, project):
    async with drive(project) as ui:
        await ui.press("D", "j", "enter")
        await ui.sees("Note r3")
        await ui.press("c")
        await ui.sees("Looking for scoliosis = yes: 1 found in 1 read")
    one = project.of_task("bones_scoliosis")
    assert not one.store.reviews.of_note(one.note("r3").id).fair


async def test_the_reviewer_points_at_a_sentence_and_takes_that_back(drive, project):
    async with drive(project) as ui:
        await ui.press("full_stop", *"rib", "enter")
        await ui.sees("You pointed at the marked sentence")
        assert marked(ui) == "A rib fracture is seen."
        await ui.press("d")
        assert marked(ui) == "There is a left effusion."
        await ui.press("full_stop", *"back", "enter")
        await ui.until(lambda: "You pointed" not in ui.text)


async def test_the_patient_view_gathers_evidence_and_a_yes_settles_the_patient(drive, project):
    async with drive(project) as ui:
        await ui.press("v")
        for words in ("Patient ann  2 notes, 2024-02-01 to 2024-03-01", "A rib fracture is seen."):
            await ui.sees(words)
        await ui.press("left")
        await ui.sees("Note r2")
        await ui.press("1")
        await ui.sees("Confirmed. The rule")
        assert answers(project, "r2") == {"effusion": "yes"}
        await ui.press("escape")
        await ui.sees("not needed")
