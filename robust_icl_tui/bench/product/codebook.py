"""`bench codebook`: how good the whole table is after so many notes are read, by way of reading."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robust_icl_tui.bench.data.datasets import read_rows
from robust_icl_tui.bench.data.findings import NO, YES, Findings, load_findings
from robust_icl_tui.bench.harness import throwaway_project
from robust_icl_tui.bench.product.findings import f1
from robust_icl_tui.bench.product.findings_baselines import keyword_rule
from robust_icl_tui.codebook.named_task import NamedTask, yes_no
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.arrays import Bools
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import is_fresh, refresh
from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import review_order, tasks
from robust_icl_tui.workflow.codebook import sheet
from robust_icl_tui.workflow.review_order import next_notes

AT_ONCE = 10
"""Notes read between refits."""
RULE = "keyword rule, in import order"


class _Study:
    """A project with a task for each finding, and its simulated reader. Note i has the id i + 1."""

    def __init__(self, store: Store, engine: Engine, truth: Sequence[Bools]) -> None:
        self.store, self.stores, self._engine = store, store.of_active_tasks(), engine
        self.turns = cycle(self.stores)
        self._truth = {one.task_id: own for one, own in zip(self.stores, truth, strict=True)}
        self._said = {id: np.zeros(len(own), bool) for id, own in self._truth.items()}
        self._read: dict[int, list[int]] = {id: [] for id in self._truth}

    def read(self, note_ids: Sequence[int], task_ids: Sequence[int], *, fair: bool) -> None:
        with self.store.write():
            for shown in filter(None, (sheet.sheet(self.store, id, task_ids) for id in note_ids)):
                row = shown.note.id - 1
                answers = {id: YES if self._truth[id][row] else NO for id in task_ids}
                for task_id in sheet.confirm(self.store, shown, answers, fair=fair):
                    self._read[task_id].append(row)

    def refit(self) -> None:
        for one in self.stores:
            if not is_fresh(one):
                found = refresh(Scoring(one, self._engine, quiet))
                self._said[one.task_id] = found.probabilities[:, YES] > 0.5

    def f1s(self) -> list[float]:
        """Each task's, in the table as it would be exported: a read note has its true answer."""
        for id, rows in self._read.items():
            self._said[id][rows] = self._truth[id][rows]
        return [f1(self._said[id], truth) for id, truth in self._truth.items()]


def _least_sure(study: _Study) -> None:
    notes = next_notes(study.store, "least-sure", AT_ONCE)
    study.read(notes, [one.task_id for one in study.stores], fair=False)


def _in_import_order(study: _Study) -> None:
    notes = next_notes(study.store, "import", AT_ONCE)
    study.read(notes, [one.task_id for one in study.stores], fair=True)


def _apart(study: _Study) -> None:
    """As with a project for each question: a reading answers one of them, and they take turns."""
    for one in islice(study.turns, AT_ONCE):
        study.read(review_order.most_useful(one, 1), [one.task_id], fair=False)


WAYS: dict[str, Callable[[_Study], None]] = {
    "all tasks at once, least sure first": _least_sure,
    "all tasks at once, in import order": _in_import_order,
    "a project for each task": _apart,
}


class KnownTask(NamedTuple):
    task: NamedTask
    term: str
    """What the keyword rule looks for."""
    truth: Bools


def load_questions(folder: Path) -> tuple[Findings, list[KnownTask]]:
    """The findings, each with its term. Then, with none, each field that is true or false."""
    data = load_findings(folder)
    questions = [
        KnownTask(NamedTask(name, data.task(name, terms=True)), data.term(name), truth)
        for name, truth in data.truth.items()
    ]
    rows = [*read_rows(folder / "train.jsonl"), *read_rows(folder / "test.jsonl")]
    for name in (name for name, value in rows[0].values.items() if isinstance(value, bool)):
        truth = np.array([bool(row.values.get(name)) for row in rows])
        task = yes_no(name, f"Is the report {name}?")
        questions.append(KnownTask(task, name, truth))
    return data, questions


def measure(
    texts: Sequence[Text],
    questions: Sequence[KnownTask],
    engine: Engine,
    seed: int,
    readings: Sequence[int],
    progress: Progress,
) -> dict[str, list[list[float]]]:
    """By way, each question's F1 after each number of readings. The seed shuffles the notes."""
    order = np.random.default_rng(seed).permutation(len(texts))
    texts = [texts[row] for row in order]
    questions = [one._replace(truth=one.truth[order]) for one in questions]
    figures = {}
    for name, read_some in WAYS.items():
        with _study(texts, questions, engine, seed) as study:
            study.refit()
            reached = [study.f1s()]
            for done in range(0, max(readings), AT_ONCE):
                progress(f"Seed {seed}, {name}", done, max(readings))
                read_some(study)
                study.refit()
                reached.append(study.f1s())
        figures[name] = [reached[-(-count // AT_ONCE)] for count in readings]
    ruled = [(keyword_rule(texts, one.term), one.truth) for one in questions]
    figures[RULE] = [
        [f1(np.r_[truth[:count], said[count:]], truth) for said, truth in ruled]
        for count in readings
    ]
    return figures


@contextmanager
def _study(
    texts: Sequence[Text], questions: Sequence[KnownTask], engine: Engine, seed: int
) -> Iterator[_Study]:
    first, *others = (one.task for one in questions)
    with throwaway_project(engine, first.task, [], texts, seed=seed) as project:
        tasks.add_tasks(project.store, others)
        yield _Study(project.store, engine, [one.truth for one in questions])
