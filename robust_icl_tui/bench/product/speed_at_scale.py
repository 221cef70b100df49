"""`bench scale`: whether the work around the model grows faster than the project does."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from robust_icl_tui.bench.data.datasets import Dataset
from robust_icl_tui.files.writing import write_table
from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.store.predictions import Prediction, Suggestion
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.project import Project

_REPEATS = 20
_PAGE = 50


def measure(dataset: Dataset, examples: int, notes: int) -> dict[str, float]:
    """Seconds for each step, on the dataset's texts numbered to make them distinct."""
    seconds = {}

    def timed(name: str, step: Callable[[], object], repeats: int = 1) -> None:
        started = time.perf_counter()
        for _ in range(repeats):
            step()
        seconds[name] = (time.perf_counter() - started) / repeats

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_files(dataset, folder, examples, notes)
        with Project.create(folder / "scale.db", task=dataset.task) as project:
            store = project.store

            def reopen() -> None:
                with Project(project.path) as again:
                    again.status()
                    again.sources()

            def review() -> None:
                reviewing.review(store, store.notes.get(store.notes.queue("import", 6))[0], 0)

            timed("import examples", lambda: project.add_examples(folder / "examples.csv"))
            timed("import notes", lambda: project.add_notes(folder / "notes.csv"))
            _fill_predictions(project)
            timed("open, with counts", reopen, 3)
            timed(
                "last page", lambda: store.notes.get(store.notes.matching(NoteFilter())[-_PAGE:]), 3
            )
            timed("review and next note", review, _REPEATS)
            timed("export", lambda: project.export(folder / "labels.csv"))
    return seconds


def _write_files(dataset: Dataset, folder: Path, examples: int, notes: int) -> None:
    items, names = dataset.train, dataset.task.names

    def text(number: int) -> str:
        return f"{items[number % len(items)].text.body} ({number})"

    rows = (
        [text(n), names[items[n % len(items)].answer], f"source-{n % 4}"] for n in range(examples)
    )
    write_table(folder / "examples.csv", ["text", "label", "source"], rows)
    write_table(folder / "notes.csv", ["text"], ([text(examples + n)] for n in range(notes)))


def _fill_predictions(project: Project) -> None:
    """Placeholders of the real size, so that pages and exports have predictions to read."""
    store, size = project.store, len(project.task.labels)
    answer = Suggestion(0, np.full(size, 1 / size))
    with store.write():
        for note_id in store.notes.due():
            store.predictions.put(Prediction(note_id, "0" * 64, answer=answer))
