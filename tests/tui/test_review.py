import re
import threading
from dataclasses import replace

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import ModelError, ProjectError
from robust_icl_tui.tui.review import screen as review
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.scheduler import Scheduler
from tests import fakes


@pytest.fixture
def predicted(project):
    project.predict()
    return project


def note_key(ui):
    return ui.app.screen.note.key


def rewarded(project):
    return sum(source.rewarded for source in project.sources())


def add_note(project, tmp_path, text):
    project.add_notes(fakes.write_csv(tmp_path / "one.csv", ("id", "text"), [("only", text)]))


async def test_each_verdict_is_saved_and_can_be_undone_after_a_restart(drive, predicted):
    async with drive(predicted) as ui:
        for words in ("Note n0", "patient P0", "date 2024-01-01", "confident", "▸1 Heart"):
            assert words in ui.text
        await ui.sees("Sources seem right:  good")
        assert not re.search("(?i)committee|embedding|vote|UCB", ui.text)
        await ui.press("c", "w")
        assert "Which label is right?" in ui.text
        await ui.press("c", "escape")
        assert note_key(ui) == "n1"
        await ui.press("w", "3", "w", "0", "2", "k")
        assert note_key(ui) == "n5"
        await ui.sees("4 of 40 reviewed")
        await ui.until(lambda: any(one.rewarded for one in ui.app.screen._pane.sources.sources))
    notes = [predicted.note(f"n{n}") for n in range(4)]
    assert [(one.status, one.review_label) for one in notes] == [
        ("reviewed", label) for label in (0, 2, None, 1)
    ]
    async with drive(predicted) as ui:
        for key in ("n4", "n3", "n2", "n1", "n0"):
            await ui.press("u")
            assert note_key(ui) == key
        await ui.press("u")
        assert "nothing to undo" in ui.text
    assert predicted.status()["reviewed"] == rewarded(predicted) == 0


async def test_the_mouse_reviews_and_opens_screens(drive, predicted):
    async with drive(predicted, size=(160, 50)) as ui:
        await ui.sees("c Correct")
        await ui.click(offset=(3, 49), times=2)
        await ui.until(lambda: note_key(ui) == "n1")
        await ui.click_on(" 1 Heart ")
        await ui.sees("✗ n1: Heart (suggested: Lung)")
        await ui.click_on("s Sources")
        await ui.sees("Verdict")


async def test_a_label_can_be_given_while_the_model_works(drive, project, engine):
    gate, score = threading.Event(), engine.score
    engine.score = lambda jobs, **how: gate.wait(20) and score(jobs, **how)
    async with drive(project) as ui:
        await ui.sees("▸1 Heart")
        await ui.press("1")
        assert note_key(ui) == "n1"
        gate.set()
        await ui.sees("▸2 Lung")
        await ui.until(lambda: rewarded(project))


async def test_a_suggestion_stands_once_shown_and_a_later_one_is_offered(drive, predicted):
    async with drive(predicted) as ui:
        await ui.sees("Ready")
        predicted.store.db.run("UPDATE predictions SET label = 2 WHERE note_id = 1")
        ui.app.project_changed()
        await ui.sees("A later reading says Skin: press 3.")
        assert "▸1 Heart" in ui.text and "or Skin?" in ui.text
        await ui.press("c")
    review = predicted.store.reviews.of_note(1)
    assert (review.label, review.suggested) == (0, 0)


async def test_a_key_meant_for_a_note_reviewed_elsewhere_labels_no_other(
    drive, predicted, monkeypatch
):
    monkeypatch.setattr(review, "NOTICE_SECONDS", 60)
    async with drive(predicted) as ui:
        predicted.review("n0", "Heart")
        ui.app.project_changed()
        await ui.sees("dealt with elsewhere")
        await ui.press("1", "c")
    assert predicted.status()["reviewed"] == 1


async def test_the_order_is_remembered_and_hard_notes_are_marked_unfair(drive, predicted):
    async with drive(predicted) as ui:
        least_sure = predicted.store.notes.queue("least-sure", 1)[0]
        await ui.press("o")
        await ui.until(lambda: ui.app.screen.note.id == least_sure)
        await ui.press("1", "o")
    assert not predicted.store.reviews.of_note(least_sure).fair
    async with drive(predicted) as ui:
        patient = ui.app.screen.note.patient
        await ui.press("1")
        assert ui.app.screen.note.patient == patient != ""


async def test_predicting_all_runs_in_the_background(drive, project):
    async with drive(project, size=(160, 50)) as ui:
        await ui.press("b")
        await ui.until(lambda: project.status()["predicted"] == 40)
        await ui.sees("on CPU, 1 thread · Ready")


async def test_a_long_note_opens_at_the_deciding_sentence_and_is_searched(drive, empty, tmp_path):
    filler = "patient reports today " * 600
    empty.add_examples(fakes.examples_file(tmp_path))
    empty.change_task(
        Task(
            "Which organ?",
            tuple(replace(one, any_part=one.name == "Skin") for one in empty.task.labels),
        )
    )
    add_note(empty, tmp_path, f"First words. {filler} Rash itch eczema mole. {filler} rash at last")
    empty.predict()
    async with drive(empty) as ui:
        await ui.sees("Rash itch eczema mole.")
        assert "│▎" in ui.text
        assert "First words" not in ui.text
        await ui.press("slash", *"rash")
        assert "eczema" in ui.text
        assert "1 of 2" in ui.text
        await ui.press("enter")
        assert "at last" in ui.text
        await ui.press("up", "escape", "home")
        await ui.sees("First words")
        assert "3 Skin" in ui.text
    assert empty.status()["reviewed"] == 0


async def test_with_no_suggestion_there_is_none_to_confirm(drive, empty, tmp_path, monkeypatch):
    monkeypatch.setattr(Scheduler, "step", lambda *_: None)
    add_note(empty, tmp_path, "cough")
    async with drive(empty) as ui:
        await ui.sees("No suggestion yet")
        await ui.press("c")
        await ui.sees("no suggestion to judge")
    assert empty.status()["reviewed"] == 0


async def test_one_of_many_labels_is_found_by_typing(drive, tmp_path, engine):
    labels = [f"Diagnosis {n}" for n in range(120)]
    with Project.create(tmp_path / "p.db", "Which?", labels, engine=engine) as project:
        add_note(project, tmp_path, "cough")
        async with drive(project) as ui:
            await ui.sees("Picked as a varied example")
            await ui.click_on("all 120 labels")
            await ui.press(*"11", "down", "enter")
            await ui.sees("All done")
            await ui.sees("You have reviewed 1 of 1 note.")
        assert labels[project.note("only").review_label] == "Diagnosis 110"


async def test_what_is_typed_straight_after_a_key_reaches_its_field(drive, predicted):
    async with drive(predicted) as ui:
        await ui.type("mcheck\r")
        await ui.sees("Comment check")
        await ui.type("lsk\r")
        await ui.sees("n0: Skin")
        await ui.type("/visit\r")
        await ui.sees("1 of 1")
        await ui.press("ctrl+z")
    assert predicted.status()["reviewed"] == 1


async def test_own_choices_and_several_fields(drive, tmp_path, engine):
    task = Task("Does it follow?", own_choices=True)
    rows = [("q1", "He coughs.", "He is ill.", '["It follows", "It does not"]')]
    file = fakes.write_csv(tmp_path / "q.csv", ("id", "premise", "claim", "choices"), rows)
    with Project.create(tmp_path / "p.db", task=task, engine=engine) as project:
        project.add_notes(file, text_column=("premise", "claim"))
        project.predict()
        async with drive(project) as ui:
            for words in (
                "Premise: He coughs.",
                "Claim: He is ill.",
                "2. It does not",
                "2 It does not",
            ):
                await ui.sees(words)
            suggested = ui.app.screen.note.suggestion
            await ui.press("w")
        assert project.note("q1").review_label == 1 - suggested


async def test_an_empty_project_says_what_to_do_and_shows_new_notes(drive, empty, tmp_path):
    async with drive(empty) as ui:
        await ui.sees("No notes yet")
        await ui.press("c", "w", "1", "k", "f", "y", "l")
        add_note(empty, tmp_path, fakes.UNSCORABLE)
        ui.app.project_changed()
        await ui.sees("The model failed on this note")


async def test_a_failure_shows_one_message_and_can_be_retried(drive, project, engine):
    def fail(jobs, **_):
        raise ModelError("The file is cut off.")

    engine.score = fail
    async with drive(project) as ui:
        await ui.sees("F5 Try again ✗ The model cannot run. The file is cut off.")
        del engine.score
        await ui.press("f5")
        await ui.sees("· Ready")
        assert "cut off" not in ui.text


async def test_a_review_that_cannot_be_saved_leaves_its_note_on_screen(
    drive, predicted, monkeypatch
):
    def fail(*_, **__):
        raise ProjectError("The disk is full.")

    monkeypatch.setattr(reviewing, "review", fail)
    async with drive(predicted) as ui:
        await ui.press("c")
        await ui.sees("The disk is full.")
        await ui.press("enter")
        assert note_key(ui) == "n0"


async def test_why_shows_votes_examples_and_sources(drive, project):
    project.predict(early_stop=False)
    async with drive(project) as ui:
        await ui.press("y")
        for words in ("Heart is suggested", "● Heart", "from good", "(visit 10"):
            await ui.sees(words)


async def test_no_letter_hides_behind_the_scroll_bar(drive, empty, tmp_path):
    add_note(empty, tmp_path, "\n".join("x" * length + " end" for length in range(64, 84)))
    async with drive(empty) as ui:
        body = ui.app.screen.query_one("NoteText")
        await ui.until(lambda: body.show_vertical_scrollbar)
        await ui.pause()
        assert (
            max(end - start for start, end in body._lines) <= body.scrollable_content_region.width
        )
        assert ui.text.count(" end") >= 5
