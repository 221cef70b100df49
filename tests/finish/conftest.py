from contextlib import ExitStack

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from tests import fakes

HEART, SKIN = yes_no("heart", "Heart?", fakes.WORDS[0]), yes_no("skin", "Skin?", fakes.WORDS[2])
TRUTHS = {
    "heart": lambda n: "yes" if n % 3 == 0 else "no",
    "skin": lambda n: "yes" if n % 3 == 2 else "no",
}


def wrong(key):
    return fakes.LABELS[(fakes.LABELS.index(fakes.truth(key)) + 1) % 3]


def finish(project, truths, **goal):
    """Gives the last step, and the files on the way."""
    path, files = project.path.with_name("next.csv"), []
    while not (step := project.finish(path, use_model=False, **goal)).done:
        files.append((step.is_audit, fakes.read_csv(path)))
        with project.store.write():
            read_notes(project, truths, [row["id"] for row in files[-1][1]])
        goal = {}
        assert len(files) < 20
    return step, files


class Study:
    """A reviewer who finishes by files, and always knows the answer."""

    def __init__(self, project, folder):
        self.project, self.file, self.truth = project, folder / "next.csv", fakes.truth

    def ask(self, **options):
        return self.project.finish(self.file, use_model=False, **options)

    @property
    def keys(self):
        return [row["id"] for row in fakes.read_csv(self.file)]

    def answer(self, keys=None, truth=None):
        rows = [(key, (truth or self.truth)(key)) for key in keys or self.keys]
        answers = fakes.write_csv(self.file.with_name("answers.csv"), ("id", "review_label"), rows)
        return self.project.add_reviews(answers)

    def until(self, stop, **goal):
        step = self.ask(**goal)
        while not stop(step):
            assert not step.done
            self.answer()
            step = self.ask()
        return step

    def to_audit(self, **goal):
        return self.until(lambda step: step.is_audit, **goal)

    def to_end(self, **goal):
        return self.until(lambda step: step.done, **goal)

    def having(self, status):
        self.project.export(self.file.with_name("all.csv"), force=True)
        rows = fakes.read_csv(self.file.with_name("all.csv"))
        return {row["id"]: row["label"] for row in rows if row["status"] == status}


@pytest.fixture
def project(empty, tmp_path):
    empty.store.db.run("PRAGMA synchronous = OFF")
    empty.add_examples(fakes.examples_file(tmp_path))
    empty.add_notes(fakes.notes_file(tmp_path, 150))
    return empty


@pytest.fixture
def study(project, tmp_path):
    return Study(project, tmp_path)


@pytest.fixture
def codebook_project(tmp_path, engine):
    """Makes a project of these tasks, with 30 of its notes read. A patient has three notes."""
    with ExitStack() as opened:

        def make(tasks, truths, notes=150, read=30):
            project = Project.create(tmp_path / "codebook.db", codebook=tasks, engine=engine)
            opened.enter_context(project).store.db.run("PRAGMA synchronous = OFF")
            rows = [
                (f"n{n}", fakes.sentence(n % 3, n), f"P{n // 6}{n % 2}", f"2024-01-0{n % 6 + 1}")
                for n in range(notes)
            ]
            header = ("id", "text", "patient", "date")
            project.add_notes(fakes.write_csv(tmp_path / "n.csv", header, rows))
            read_notes(project, truths, [f"n{n}" for n in range(read)])
            return project

        make.read = read_notes
        yield make


def read_notes(project, truths, keys):
    """`truths` gives each task's answer for a note's number, or None to leave it blank."""
    for key in keys:
        for name, truth in truths.items():
            if answer := truth(int(key[1:])):
                project.of_task(name).review(key, answer)
