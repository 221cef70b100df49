from datetime import date, timedelta

import numpy as np
import pytest

from robust_icl_tui import Project, Task
from robust_icl_tui.codebook.named_task import Condition, NamedTask, yes_no
from tests import fakes

NOTES = 240
TASKS = [
    yes_no("cough", "Is there a cough?", ["cough"]),
    yes_no("wet", "Is it wet?", ["sputum"], only_if=Condition("cough", ("yes",))),
    NamedTask("weight", Task("What is the weight?", type="number", unit="kg")),
    NamedTask("onset", Task("When did it begin?", type="date")),
]


def _note(n, rng):
    """A third of the coughs are not in the text, so no predictor can count them."""
    coughs, wet = rng.random() < 0.4, rng.random() < 0.5
    weight = str(rng.integers(50, 110)) if n % 8 else ""
    onset = date(2022 + n % 2, 1, 1) + timedelta(n)
    said = [f"Visit {n} went well.", f"It began on {onset}."]
    said += ["Has a cough."] * (coughs and n % 3 > 0) + ["Brings up sputum."] * (coughs and wet)
    said += [f"Weight {weight} kg."] * bool(weight)
    ward = ("Ward 10", "ward 2", "WARD 2 ", "")[n % 4] if n else "Ward 2"
    answers = ("no", "yes")[coughs], ("no", "yes")[wet] * coughs, weight or "not stated", str(onset)
    return (f"n{n}", " ".join(said), f"P{n // 2}", str(onset), ward, f"bed {n}"), answers


class Study:
    def __init__(self, project):
        rng = np.random.default_rng(0)
        rows, answers = zip(*(_note(n, rng) for n in range(NOTES)), strict=True)
        self.project, self.folder = project, project.path.parent
        self.rows, names = rows, [one.name for one in TASKS]
        self.truth = {f"n{n}": dict(zip(names, own, strict=True)) for n, own in enumerate(answers)}
        header = ("id", "text", "patient", "date", "ward", "bed")
        project.add_notes(fakes.write_csv(self.folder / "notes.csv", header, rows))

    def read(self, ids):
        header = ("id", *(f"review_{one.name}" for one in TASKS))
        rows = [(id, *self.truth[id].values()) for id in ids]
        self.project.add_reviews(fakes.write_csv(self.folder / "answers.csv", header, rows))

    def spend(self, budget, **options):
        sheet = self.folder / "next.csv"
        while not self.project.finish(sheet, budget=budget, use_model=False, **options).done:
            self.read(row["id"] for row in fakes.read_csv(sheet))

    def share(self, task, label, ids=None):
        given = [self.truth[id][task] for id in ids or self.truth if self.truth[id][task]]
        return given.count(label) / len(given)


@pytest.fixture
def study(tmp_path, engine):
    with Project.create(tmp_path / "p.db", codebook=TASKS, engine=engine) as project:
        yield Study(project)
