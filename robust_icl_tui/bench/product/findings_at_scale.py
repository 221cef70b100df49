"""What the fitted voters cost on many long notes: disk, memory and processor time."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import psutil

from robust_icl_tui.bench.data.findings import NO, YES, Findings
from robust_icl_tui.bench.harness import throwaway_project
from robust_icl_tui.bench.product.robust import embedder_only
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing

WORDS, REVIEWS = 1000, 300


def long_notes(data: Findings, finding: str, count: int) -> list[Text]:
    """Of the dataset's texts. Every fifth has the finding, and no sentence occurs twice."""
    rng, truth = np.random.default_rng(0), data.truth[finding]
    size = round(WORDS / np.mean([len(text.body.split()) + 5 for text in data.texts]))
    without, notes = np.flatnonzero(~truth), []
    for number in range(count):
        rows = rng.choice(without, max(size, 1))
        if number % 5 == 0:
            rows[0] = rng.choice(np.flatnonzero(truth))
        parts = " ".join(data.texts[row].body for row in rows).split(". ")
        marks = rng.integers(50_000, size=len(parts))
        notes.append(Text.of(" ".join(map("{} x{}.".format, parts, marks))))
    return notes


def measure(data: Findings, finding: str, count: int) -> dict[str, float]:
    task, notes = data.task(finding, terms=True), long_notes(data, finding, count)
    memory = psutil.Process().memory_info
    with (
        closing(embedder_only(None)) as engine,
        throwaway_project(engine, task, [], notes) as project,
    ):
        store, scoring = project.store, Scoring(project.store, engine, quiet)
        disk, resident = _megabytes(store), memory().rss
        first = _seconds(lambda: refresh(scoring, embed=False))
        held = memory().rss
        with store.write():
            for note in store.notes.get(range(1, min(REVIEWS, count // 2) + 1)):
                reviewing.review(store, note, YES if note.id % 5 == 1 else NO)
        refresh(scoring)
        refit = _seconds(lambda: refresh(scoring))
        return {
            "notes": count,
            "words a note": float(np.mean([len(note.body.split()) for note in notes[:100]])),
            "first suggestions, CPU seconds": first,
            "refit, CPU seconds": refit,
            "added to the project, MB": _megabytes(store) - disk,
            "added to memory, MB": (max(held, memory().rss) - resident) / 1e6,
        }


def _seconds(step: Callable[[], object]) -> float:
    started = time.process_time()
    step()
    return time.process_time() - started


def _megabytes(store: Store) -> float:
    return float(store.db.value("PRAGMA page_count") * store.db.value("PRAGMA page_size") / 1e6)
