import pytest

from robust_icl_tui import Project
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from tests import fakes


class Study:
    """A project of one task, whose notes are known by their places in a list."""

    def __init__(self, project, engine, texts):
        self.project, self._engine, self.texts = project, engine, texts

    def review(self, answers):
        for number, answer in answers.items():
            self.project.review(f"n{number}", answer)

    def answers(self):
        refresh(Scoring(self.project.store, self._engine, quiet), final=True)
        labels = [self.project.note(f"n{n}").suggestion for n in range(len(self.texts))]
        return [None if label is None else self.project.task.names[label] for label in labels]

    def quotes(self):
        """For each note, the words that decided and why they do not count, or None."""
        ids = range(1, len(self.texts) + 1)
        found = self.project.store.predictions.evidence.ranked(ids)
        return [
            (text[slice(*found[id].quote)], found[id].reason) if found[id].spans else None
            for id, text in zip(ids, self.texts, strict=True)
        ]


@pytest.fixture
def study(tmp_path, engine):
    projects = []

    def study(task, texts):
        project = Project.create(tmp_path / f"{len(projects)}.db", task=task, engine=engine)
        projects.append(project)
        rows = [(f"n{n}", text) for n, text in enumerate(texts)]
        project.add_notes(fakes.write_csv(tmp_path / "notes.csv", ("id", "text"), rows))
        return Study(project, engine, texts)

    yield study
    for project in projects:
        project.close()
