import random
from datetime import date, timedelta

import pytest

from robust_icl_tui import Project
from robust_icl_tui.prediction import suggesting
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.progress import quiet
from tests import fakes

CODEBOOK = [
    ("weight", "What does the patient weigh now?", "number", "kg", "1", "400"),
    ("fall", "When did the patient fall?", "date", "", "", ""),
]


def clinic_note(number):
    """A note that offers two weights and two dates, the one asked for second, and its answers."""
    rng = random.Random(number)
    target, weight = rng.sample(range(500, 1200), 2)
    seen = date(2024, 3, 1) + timedelta(number)
    fell, due = seen - timedelta(rng.randint(2, 20)), seen + timedelta(rng.randint(2, 20))
    text = (
        f"Review booked for {due:%d %b %Y}. Target weight {target / 10} kg. Pulse 72, BP 130/80. "
        f"She tripped at home on {fell:%d %b %Y}. On our scales today she is {weight / 10} kg."
    )
    return text, {"weight": f"{weight / 10:g}", "fall": fell.isoformat()}


def suggest(project):
    for one in project.each_task():
        suggesting.refresh(Scoring(one.store, project.engine(), quiet), final=True)


@pytest.fixture
def new_project(tmp_path, engine, passphrase):
    opened = []

    def create(codebook, notes, header=("id", "text")):
        columns = ("name", "question", "type", "unit", "min", "max", "check")[: len(codebook[0])]
        book = fakes.write_csv(tmp_path / "codebook.csv", columns, codebook)
        path = tmp_path / f"{len(opened)}.db"
        opened.append(Project.create(path, codebook=book, engine=engine, passphrase=passphrase))
        opened[-1].store.db.run("PRAGMA synchronous = OFF")
        opened[-1].add_notes(fakes.write_csv(tmp_path / "notes.csv", header, notes))
        return opened[-1]

    yield create
    for project in opened:
        project.close()


@pytest.fixture
def clinic(new_project):
    """A number and a date, on the notes n0 to n39."""
    return new_project(CODEBOOK, [(f"n{n}", clinic_note(n)[0]) for n in range(40)])
