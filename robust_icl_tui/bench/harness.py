"""A real project that lasts for one experiment."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from robust_icl_tui.bench.data.scenarios import DealtExample
from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.store.notes import Note, NoteFilter
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.imports import importing
from robust_icl_tui.workflow.project import Project


@contextmanager
def throwaway_project(
    engine: Engine,
    task: Task,
    examples: Sequence[DealtExample],
    notes: Sequence[Text],
    **settings: Any,
) -> Iterator[Project]:
    """Each example's and note's id is its index, as text. The engine outlives the project."""
    names = task.names or CHOICE_LETTERS
    example_records = [
        Record(index, str(index), True, one.text, names[one.label], one.source)
        for index, one in enumerate(examples)
    ]
    with (
        tempfile.TemporaryDirectory(prefix="robust-icl-") as folder,
        Project.create(Path(folder, "bench.db"), task=task, engine=engine) as project,
    ):
        if examples:
            importing.add_examples(project.store, [_file("examples", task, example_records)])
        if notes:
            add_notes(project.store, task, notes)
        project.prepare(**settings)
        yield project


def add_notes(store: Store, task: Task, notes: Sequence[Text], first: int = 0) -> None:
    records = [Record(index, str(index), True, text) for index, text in enumerate(notes, first)]
    importing.add_notes(store, [_file("notes", task, records)])


def notes_of(project: Project) -> list[Note]:
    """The notes as they now stand, in the order given."""
    notes = project.store.notes
    return sorted(notes.get(notes.matching(NoteFilter())), key=lambda note: note.id)


def _file(name: str, task: Task, records: list[Record]) -> Records:
    columns = Columns(choices=next(iter(task.answer_type.columns), None))
    return Records(Path(name), name, columns, (), records, [], 0)
