import numpy as np
import pytest

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.method.audit import metrics
from robust_icl_tui.tui.audit.screen import AuditScreen
from robust_icl_tui.tui.finish.screen import FinishScreen
from robust_icl_tui.tui.results import tables
from robust_icl_tui.tui.results.screen import ResultsScreen
from robust_icl_tui.workflow.results import Agreement
from robust_icl_tui.workflow.set_size import auditing, certifying
from tests import fakes


@pytest.fixture
def project(empty, tmp_path):
    empty.store.db.run("PRAGMA synchronous = OFF")
    empty.add_examples(fakes.examples_file(tmp_path))
    empty.add_notes(fakes.notes_file(tmp_path, 126))
    empty.add_reviews(fakes.reviews_file(tmp_path, 6))
    empty.predict()
    return empty


def answer_all(project, size):
    auditing.audit(project.store, size=size)
    audit = auditing.latest(project.store)
    while note := auditing.next_note(project.store, audit)[0]:
        project.review(note.key, fakes.truth(note.key))


async def test_a_sample_is_labelled_blind(drive, project):
    auditing.audit(project.store, size=3)
    async with drive(project, lambda: FinishScreen(project)) as ui:
        await ui.sees("An audit of a set size")
        await ui.press("enter")
        await ui.sees("Label the sample")
        await ui.press("enter")
        await ui.sees("0 of 3 answered")
        first = ui.app.screen.note
        assert first.suggestion is None and "▸" not in ui.text and "%" not in ui.text
        assert project.note(first.key).extra["date"] not in ui.text
        await ui.press("y", "k", "0")
        await ui.sees(f"{first.key}: cannot tell")
        await ui.press("u")
        await ui.sees("0 of 3 answered")
        for _ in range(3):
            await ui.press(str(1 + fakes.LABELS.index(fakes.truth(ui.app.screen.note.key))))
        await ui.sees("The sample is complete")
        await ui.press("enter")
        await ui.sees("more audited notes")
        await ui.press("enter")
        await ui.sees("does not support a bound of 10%")
    assert project.note(first.key).review_label == fakes.LABELS.index(fakes.truth(first.key))
    assert project.status()["accepted"] == 0


async def test_an_answer_cannot_be_undone_after_leaving(drive, project):
    auditing.audit(project.store, size=5)
    async with drive(project, lambda: AuditScreen(project)) as ui:
        await ui.sees("0 of 5 answered")
        await ui.press("enter", "1", "escape")
        await ui.sees("Press Enter to label the sample")
        await ui.press("enter", "u")
        await ui.sees("Blind audit")
        assert "1 of 5 answered" in ui.text


async def test_accepting_protecting_and_withdrawing(drive, project):
    answer_all(project, 60)
    async with drive(project, lambda: AuditScreen(project)) as ui:
        await ui.sees("accepts 60 of 60 unread")
        await ui.press("b", *"30%", "enter", "p", *"skin", "enter", *"20%", "enter")
        await ui.sees("Sensitivity floors: Skin 20%")
        await ui.press("enter")
        await ui.sees("at most 30%")
        await ui.press("enter")
        await ui.sees("✓ Accepted 60 of 60")
        assert auditing.latest(project.store).certificate["floors"] == {"Skin": 0.2}
        await ui.press("x", *"many", "enter")
        await ui.sees("Type the number of notes")
        await ui.press("enter", "w", "left", "enter")
        await ui.until(lambda: not isinstance(ui.app.screen, AuditScreen))
    assert project.status()["accepted"] == 0


async def test_an_empty_project_has_nothing_to_audit_or_show(drive, empty):
    async with drive(empty, lambda: FinishScreen(empty)) as ui:
        await ui.sees("no notes yet")
        await ui.press("enter", "escape", "r")
        await ui.sees("accuracy is not known")


async def test_results_show_labels_as_typed_and_save_a_report(drive, project):
    answer_all(project, 60)
    certifying.certify(project.store, 0.2)
    labels = (Label("[/b]Heart", aliases=("Heart",)), *project.task.labels[1:])
    project.change_task(Task(project.task.question, labels))
    async with drive(project, lambda: ResultsScreen(project), size=(160, 50)) as ui:
        await ui.sees("100.0% 94.0–100.0")
        for words in ("[/b]Heart", "Accepted 60 of 60", "upper bound", "Corrected", "unreliable"):
            await ui.sees(words)
        await ui.press("s")
        await ui.sees("report.html")
        await ui.press("ctrl+n")
        await ui.sees("Wrote the report")
    assert "Methods" in project.path.with_name("report.html").read_text("utf-8")


@pytest.mark.parametrize("size", [2, 8, 30])
def test_tables_of_long_labels_fit_a_small_terminal(size):
    names = [f"Label {n} with a long name, 長い名前" for n in range(size)]
    answers = np.arange(300) % size
    counts = metrics.confusion(np.append(answers, -1), np.append(answers, 0), size)
    blind = Agreement(301, None, counts, None, None, metrics.by_label(counts))
    assert "cannot tell" in tables.confusion(blind, names).plain
    for table in (tables.confusion, tables.by_label):
        assert max(row.cell_length for row in table(blind, names).split("\n")) <= 75
