"""The demo: a synthetic triage task, in a project of its own."""

from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui import paths
from robust_icl_tui.catalog.entries import DEMO_MODEL
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records
from robust_icl_tui.files.task_file import read_task
from robust_icl_tui.inference.interface import Engine, Hardware
from robust_icl_tui.progress import Progress
from robust_icl_tui.workflow.project import Project

REVIEWS = 20


@dataclass(frozen=True)
class Replay:
    reviews: int
    unseen: int
    right: int
    """Of the unseen notes."""


def open_demo(
    path: Path | None = None,
    *,
    model: str | None = None,
    reset: bool = False,
    hardware: Hardware | None = None,
    engine: Engine | None = None,
) -> Project:
    """The demo as it was left, or as new."""
    path, data = path or paths.demo_project(), paths.demo_data()
    if reset or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        Project.create(
            path, task=read_task(data / "task.toml"), model=DEMO_MODEL, force=True
        ).close()
    project = Project(path, model=model, hardware=hardware, engine=engine)
    project.add_examples(data / "examples.csv")  # importing twice adds nothing
    project.add_notes(data / "notes.csv")
    return project


def replay(project: Project, progress: Progress) -> Replay:
    """Review the first notes by the answer key, and score the predictions on the rest."""
    key = read_records(paths.demo_data() / "answer-key.csv", "reviews", Columns()).records
    for answer in key[:REVIEWS]:
        project.review(answer.id, answer.label)
    project.predict(progress=progress)
    task = project.task
    right = sum(
        project.note(answer.id).label == task.find(answer.label) for answer in key[REVIEWS:]
    )
    return Replay(REVIEWS, len(key) - REVIEWS, right)
