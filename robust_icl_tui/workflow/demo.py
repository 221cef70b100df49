"""The demo: a synthetic triage task, two findings, a number and a date, in a project of its own."""

from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui import paths
from robust_icl_tui.catalog.finding import usual_model
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records
from robust_icl_tui.files.task_file import read_task
from robust_icl_tui.inference.interface import Engine, Hardware
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.codebook import FIRST_TASK
from robust_icl_tui.workflow.codebook.editing import tasks_of
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.review_order import ReviewOrder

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
    triage_only: bool = False,
) -> Project:
    """The demo as it was left, or as new. `triage_only` is the part that has an answer key."""
    path, data = path or paths.demo_project(), paths.demo_data()
    if reset or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        triage = NamedTask("triage", read_task(data / "task.toml"))
        Project.create(path, codebook=[triage], model=usual_model(), force=True).close()
    project = Project(path, model=model, hardware=hardware, engine=engine)
    project.of_task(FIRST_TASK).add_examples(data / "examples.csv")  # a second import adds nothing
    if not triage_only:
        known = {row.name for row in project.store.codebook.rows()}
        listed = tasks_of(data / "findings.csv")
        if len(known) <= len(listed):  # a demo that an earlier release made lacks some
            project.add_tasks([one for one in listed if one.name not in known])
        if len(known) == 1:
            project.choose_order(ReviewOrder("import"))  # long notes first
        project.add_notes(data / "long-notes.csv")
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
