from unittest.mock import Mock

import pytest
from textual.events import Paste

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import Condition, yes_no
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from robust_icl_tui.tui.codebook.screen import CodebookScreen
from robust_icl_tui.tui.patient.screen import PatientScreen
from robust_icl_tui.tui.project.export import ExportScreen
from tests import fakes
from tests.tui.test_welcome import add, path, start  # noqa: F401


@pytest.fixture
def study(tmp_path, engine):
    book = [yes_no("heart", "Is there a murmur?"), yes_no("lung", "Is there a cough?", ["cough"])]
    with Project.create(tmp_path / "study.db", codebook=book, engine=engine) as project:
        project.add_notes(fakes.notes_file(tmp_path, 21))
        yield project


async def paste(ui, text, *keys):
    ui.app.post_message(Paste(text))
    await ui.press(*keys)


async def test_a_codebook_is_typed_and_read_in_the_set_up(drive, path):  # noqa: F811
    (path.parent / "more.toml").write_text('[[tasks]]\nname = "fall"\nquestion = "Can she walk?"')
    async with drive(None, path=path, installed=False) as ui:
        await ui.press("down", "enter", "ctrl+n")
        await ui.sees("Add a question first")
        await ui.press("down", "enter")
        await ui.sees("Does the note show")
        await paste(ui, "Cough = cough, wheeze\nSkin rash", "ctrl+n")
        await ui.sees("☐ Skin rash")
        await ui.press("down", "enter")
        await ui.click_on("more.toml")
        await ui.sees("Which answer is the finding?")
        await ui.press("enter", "down", "enter")
        await ui.sees("Can she walk?  yes|no")
        await ui.press("end", "u", "enter")
        await ui.sees("Column name")
        await ui.press("tab", "tab", "tab")
        await paste(ui, "cough", "ctrl+n")
        await ui.sees("is used twice")
        await ui.press("escape", "ctrl+n")
        await ui.sees("Add examples")
        await ui.press("escape")
        await ui.sees("☐ Cough")
        await ui.press("ctrl+n")
        await add(ui, "notes")
        await start(ui)
        fall, cough, rash = ui.app.project.codebook
    assert (fall.name, rash.name, rash.rules.group) == ("fall", "skin_rash", "findings")
    assert fall.task.states_positive and fall.task.positive == 0
    assert rash.task.question == "Does the note show skin rash?"
    assert [one.task.labels[0].terms for one in (cough, rash)] == [
        ("cough", "wheeze"),
        ("skin rash",),
    ]


async def test_the_codebook_of_a_project_in_use_is_changed(drive, study):
    study.of_task("lung").review("n1", "yes")
    async with drive(study, lambda: CodebookScreen(study)) as ui:
        await ui.press("enter")
        await ui.sees("Asked of")
        await paste(ui, "How bad is it?", "tab")
        await paste(
            ui, "mild\nsevere", "tab", "tab", "tab", "enter", "down", "down", "enter", "ctrl+n"
        )
        await ui.sees("if heart = yes · How bad is it?")
        await ui.press("down", "down", "down", "x")
        await ui.sees("needs that task")
        await ui.press("enter")
        await ui.click_on("Terms")
        await ui.click_on("stated in")
        await ui.press("ctrl+n")
        await ui.sees("Terms           murmur")
        await ui.click_on("Name and rules")
        await ui.sees("By patient")
        await paste(ui, "cardiac", "ctrl+n")
        await ui.sees("cardiac · a patient is yes if any note is yes")
        await ui.press("escape", "down", "x")
        await ui.sees("Retired · Is there a cough?")
    cardiac, bad = study.codebook
    assert (cardiac.name, bad.rules.only_if) == ("cardiac", Condition("cardiac", ("yes",)))
    assert study.of_task("lung").note("n1").review_label == 0


async def test_a_number_is_proposed_from_its_question_and_takes_a_range_and_a_check(drive, study):
    async with drive(study, lambda: CodebookScreen(study)) as ui:
        await ui.press("enter")
        await ui.sees("Asked of")
        await paste(ui, "How large is the valve (mm)?")
        await ui.sees("Tolerance")
        await ui.press("tab", "tab", "tab", "x", "ctrl+n")
        await ui.sees("The minimum must be a number")
        await ui.press("backspace", "1", *["tab"] * 6)
        await paste(ui, "if heart = no then large_valve_mm < 30", "ctrl+n")
        await ui.sees("number (mm)")
    size = study.codebook[-1]
    assert (size.task.type, size.task.unit, size.task.min) == ("number", "mm", "1")
    assert list(map(str, size.rules.checks)) == ["if heart = no then large_valve_mm < 30"]


async def test_one_form_is_read_from_a_dictionary_that_is_too_large(drive, study, tmp_path):
    rows = [(f"q{n}", "survey", "yesno", f"Any {n}?") for n in range(501)]
    header = ("field_name", "form_name", "field_type", "field_label")
    fakes.write_csv(tmp_path / "big.csv", header, [*rows, ("fall", "review", "yesno", "Any fall?")])
    async with drive(study, lambda: CodebookScreen(study)) as ui:
        await ui.press("down", "down", "enter")
        await ui.click_on("big.csv")
        await ui.sees("Read which form?")
        await ui.press("down", "enter")
        await ui.sees("Any fall?")
    assert [one.name for one in study.codebook] == ["heart", "lung", "fall"]


async def test_the_patient_view_asks_for_a_doubtful_finding_and_states_the_rule(drive, study):
    clear = study.add_task(Task("Is the margin clear?"), "clear")
    clear.review("n0", "yes")
    clear.review("n7", "no")
    async with drive(study, lambda: PatientScreen(clear.note("n0"), clear.named_task.id)) as ui:
        await ui.sees("Which answer is the finding?")
        await ui.press("down", "down", "enter")
        await ui.sees("Confirmed. The rule: a patient is no if any note is no.")
    assert clear.task.positive == 1


async def test_the_export_is_by_patient_with_evidence(drive, study, tmp_path, monkeypatch):
    monkeypatch.setattr(type(study), "inference_worker", lambda *_: Mock())
    study.of_task("lung").review("n1", "yes")
    for one in study.store.of_active_tasks():
        refresh(Scoring(one, study.engine(), quiet), embed=False)
    async with drive(study, lambda: ExportScreen(study), installed=False) as ui:
        await ui.sees("21 of 21 notes")
        await paste(ui, "out.csv", "down", "down", "down", "enter", "down", "enter")
        await ui.sees("7 of 7 patients")
        await ui.click_on("[ ] Include the deciding")
        await ui.press("ctrl+n")
        await ui.sees("has not read 21 notes")
        await ui.press("enter")
        await ui.sees("Wrote 7 patients")
    row = fakes.read_csv(tmp_path / "out.csv")[1]
    assert (row["lung"], row["lung_status"], row["lung_note"]) == ("yes", "reviewed", "n1")
    assert row["heart_status"] == "predicted" and "lung_evidence" in row
