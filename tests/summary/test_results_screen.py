import docx
import numpy as np

from robust_icl_tui.tui.results import figures
from robust_icl_tui.tui.results.screen import ResultsScreen
from tests.store.helpers import SMALL
from tests.tui.conftest import drive  # noqa: F401


async def test_results_open_on_table_1_which_can_be_split_and_saved(drive, study):  # noqa: F811
    project = study.project
    study.spend(80)
    async with drive(project, lambda: ResultsScreen(project), size=(100, 60)) as ui:
        await ui.sees("Onset")
        assert "Characteristics of 240 notes" in ui.text and "Before correction" in ui.text
        await ui.press("down")
        await ui.sees("have the right answer.")
        assert "You ↓ Suggested →" in ui.text and "Onset" not in ui.text
        await ui.press("b")
        await ui.type("ward\r")
        await ui.sees("Ward 10 (N = 59)")
        await ui.press("p")
        await ui.sees("Table 1. Characteristics of 120 patients, by ward")
        assert "a patient is yes if any note is yes" in ui.text
        await ui.press("x", "ctrl+n")
        await ui.sees("Wrote Table 1")
    saved = docx.Document(study.folder / "table-1.docx")
    assert saved.paragraphs[0].text == "Table 1. Characteristics of 120 patients, by ward"


async def test_tasks_with_different_goals_are_counted_in_one_unit(drive, study):  # noqa: F811
    project = study.project
    cough = project.of_task("cough")
    cough.finish(study.folder / "n.csv", budget=60, by="patient", use_model=False)
    async with drive(project, lambda: ResultsScreen(project), size=(100, 60)) as ui:
        await ui.sees("Onset")
        assert "120 patients" in ui.text and "240" not in ui.text


async def test_with_no_sample_accuracy_is_said_to_be_unknown(drive, project):  # noqa: F811
    project.predict(**SMALL)
    async with drive(project, lambda: ResultsScreen(project), size=(80, 50)) as ui:
        await ui.sees("Not known yet")
        assert "do not quote them yet" in " ".join(ui.text.replace("│", "").split())
        assert "good" in ui.text and "All tasks" not in ui.text


def test_many_labels_list_their_commonest_mistakes():
    counts = np.eye(12, 11, dtype=int)
    counts[3, 7] = 5
    said = figures.confusion(counts, [f"[label {n}]" for n in range(10)]).plain.split("\n")
    assert said[1].split() == ["[label", "3]", "[label", "7]", "5"]
