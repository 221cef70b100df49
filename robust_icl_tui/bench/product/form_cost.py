"""What `bench form` costs the language model: in tokens, and in time against asking for JSON."""

import time
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.bench.product.form_baselines import json_request
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.inference.child import Child
from robust_icl_tui.inference.interface import Engine, Failure, Hardware, Job, ModelInfo, Scores
from robust_icl_tui.prediction.predictor import PREDICTING
from robust_icl_tui.progress import Progress


class Meter:
    """An engine that notes each job, and whether it was for an unread note."""

    def __init__(self, engine: Engine, progress: Progress) -> None:
        self._engine, self._progress, self._doing = engine, progress, ""
        self.fingerprint, self.embedder = engine.fingerprint, engine.embedder
        self.usage, self.loaded = engine.usage, True
        self.jobs: list[tuple[Job, bool]] = []
        self.before_first_answer: int | None = None

    def hear(self, doing: str, done: int, total: int) -> None:
        self._doing = doing
        if doing == PREDICTING and done and self.before_first_answer is None:
            self.before_first_answer = len(self.jobs)
        self._progress(doing, done, total)

    def load(self) -> ModelInfo:
        return self._engine.load()

    def score(self, jobs: Sequence[Job], *, states: bool = False) -> list[Scores | Failure]:
        self.jobs += [(job, self._doing == PREDICTING) for job in jobs]
        return self._engine.score(jobs, states=states)

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], list[int]]:
        return self._engine.embed(texts)

    def close(self) -> None:
        """The engine outlives it."""


class Tokens(NamedTuple):
    first_answer: int
    """Read until the first answer, with it."""
    beyond_notes: int
    """Every prompt's examples, and every text but the unread notes."""
    a_note: float


def count_tokens(model: Path, meters: Sequence[tuple[Meter, int]]) -> list[Tokens]:
    """For each meter and its number of unread notes. Stored scores count as if computed."""
    found = []
    with closing(Child("model", "robust_icl_tui.inference.probe", "Probe")) as probe:
        jobs = [job for meter, _ in meters for job, _ in meter.jobs]
        sizes = iter(probe.call("count_tokens", model, jobs))
    for meter, notes in meters:
        built, rows = set(), []
        for (prompt, _), is_unread in meter.jobs:
            prefix, own = next(sizes)
            rows.append((prefix * (prompt not in built) + own * (not is_unread), own * is_unread))
            built.add(prompt)
        table = np.reshape(rows, (-1, 2)).astype(int)
        first = int(table[: meter.before_first_answer].sum())
        found.append(Tokens(first, int(table[:, 0].sum()), float(table[:, 1].sum() / notes)))
    return found


def ask_for_json(
    model: Path, hardware: Hardware, tasks: Sequence[NamedTask], texts: Sequence[str]
) -> list[tuple[str, float]]:
    """Each whole note's answers from plain llama-cpp-python, and the seconds that they took."""
    module = "robust_icl_tui.inference.baselines"
    with closing(
        Child("model", module, "JsonReader", model, hardware, *json_request(tasks))
    ) as child:
        return [child.call("read", text) for text in texts]


def seconds_a_note(engine: Engine, meters: Sequence[tuple[Meter, int]], sample: int) -> float:
    """For all the tasks, in steady state: a sample of the run's own jobs, scored afresh."""
    seconds = 0.0
    for meter, notes in meters:
        if jobs := [job for job, is_unread in meter.jobs if is_unread]:
            some = jobs[:: max(len(jobs) // sample, 1)][:sample]
            before, started = engine.usage.prefix_seconds, time.perf_counter()
            for _, own in groupby(some, key=lambda job: job[0]):
                engine.score(list(own))
            taken = time.perf_counter() - started - (engine.usage.prefix_seconds - before)
            length = sum(len(text.body) + len(prompt.task.question) for prompt, text in jobs)
            timed = sum(len(text.body) + len(prompt.task.question) for prompt, text in some)
            seconds += taken * length / timed / notes
    return seconds
