from collections import Counter

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.workflow.imports.spellings import twins
from tests.fakes import write_csv

TWINS = "Fall=Fal Fall=Falls Fall=Flal Fall=Fall. No_fall=No-fall No_fall=Nofall anaemia=anemia"
DISTINCT = (
    "Type_I=Type_II Grade_1=Grade_2 ER+=ER- febrile=afebrile STEMI=NSTEMI Hep_B=Hep_C 1.5=15 "
    "hypertension=hypotension <5=>5 male=female T1a=T1b I21.0=I21.1"
)


@pytest.mark.parametrize("pair", [*TWINS.split(), *DISTINCT.split()])
def test_near_twins(pair):
    usual, rare = pair.split("=")
    found = twins(Task("Which?"), Counter({rare: 1, usual: 5}))
    assert found == ({rare: usual} if pair in TWINS.split() else {})


def test_a_near_twin_is_asked_about_and_one_number_is_one_label(tmp_path):
    rows = [(f"note {n}", label) for n, label in enumerate(("Fall", "Fall", "Fal", "1.0", "1"))]
    path = write_csv(tmp_path / "a.csv", ("text", "label"), rows)
    with Project.create(tmp_path / "p.db", "Which?") as project:
        with pytest.raises(InputError, match=r'--merge "Fal=Fall".*--keep-similar'):
            project.add_examples(path)
        project.add_examples(path, keep_similar=True)
        assert project.task.names == ("1", "Fal", "Fall")
        project.undo_import()
        project.add_examples(path, merge={"Fal": "Fall"})
        assert project.task.names == ("1", "Fall")


def test_importing_again_fills_in_a_missing_patient_and_date(empty, tmp_path):
    path = write_csv(tmp_path / "a.csv", ("id", "text", "who", "date"), [("a", "b", "7", "3/4/25")])
    assert "--date-order" in empty.add_notes(path)[0].remarks[0]
    [again] = empty.add_notes(path, group_column="who", date_order="mdy")
    assert (again.duplicates, empty.note("a").patient, empty.note("a").date) == (
        1,
        "7",
        "2025-03-04",
    )
