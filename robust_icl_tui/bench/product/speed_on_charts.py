"""`bench speed` on long charts: what all tasks together cost, in passes over one chart."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.bench.cached import CachedEngine, cache_file
from robust_icl_tui.bench.data.findings import NO, YES, Findings
from robust_icl_tui.bench.harness import add_notes, notes_of, throwaway_project
from robust_icl_tui.bench.product.findings import f1
from robust_icl_tui.bench.product.findings_cases import CHART_REPORTS
from robust_icl_tui.bench.product.speed import raw_seconds
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.codebook.named_task import NamedTask, with_defaults
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine, Failure, Hardware, Job, Scores
from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.prediction.predictor import LEARNING
from robust_icl_tui.prediction.stacker import STUDYING
from robust_icl_tui.progress import Progress
from robust_icl_tui.workflow import reviewing, tasks
from robust_icl_tui.workflow.codebook.predicting import predict, predict_without_model
from robust_icl_tui.workflow.models import start_engine
from robust_icl_tui.workflow.project import Project

REVIEWED, WARMING = 60, 20
"""Charts before the timed ones. The reviews come from a file, so the committee reads them too."""
POSITIVE_SHARE = 0.2
READ_WHOLE = 4
"""Charts that set the limit. Their time is scaled to the mean length of all."""


class _Meter(CachedEngine):
    """Tells apart the work that does not grow with the number of charts.

    Preparing a prompt is paid once a project, and goes through the cache. Building a prefix is
    paid once a run. Votes and embeddings always go to the real models.
    """

    def __init__(self, engine: Engine, cache_path: Path, progress: Progress) -> None:
        super().__init__(engine, cache_path)
        self._progress, self._is_preparing = progress, False
        self.votes, self.preparing_seconds, self.prefix_seconds = 0, 0.0, 0.0

    def hear(self, doing: str, done: int, total: int) -> None:
        self._is_preparing = doing.endswith((LEARNING, STUDYING))
        self._progress(doing, done, total)

    def score(self, jobs: Sequence[Job], *, states: bool = False) -> list[Scores | Failure]:
        started, built = time.perf_counter(), self.usage.prefix_seconds
        if self._is_preparing:
            scores = super().score(jobs, states=states)
            self.preparing_seconds += time.perf_counter() - started
        else:
            scores = self._engine.score(jobs, states=states)
            self.votes += len(jobs)
            self.prefix_seconds += self.usage.prefix_seconds - built
        return scores

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], list[int]]:
        return self._engine.embed(texts)


def measure(
    data: Findings,
    count: int,
    model: str,
    hardware: Hardware,
    cache: Path | None,
    progress: Progress,
) -> dict[str, float]:
    """One `predict` on new charts of unseen reports, after another that sets everything up."""
    if count > len(data.truth):
        raise InputError(f"{data.name} has only {len(data.truth)} findings.")
    names, rng = list(data.truth)[:count], np.random.default_rng(0)
    train, test = np.split(np.arange(len(data.texts)), [data.n_train])
    known, truths = _charts(data, names, train, REVIEWED + WARMING, rng)
    new, answers = _charts(data, names, test, None, rng)
    first, *others = (with_defaults(NamedTask(n, data.task(n, terms=True))) for n in names)
    with (
        closing(start_engine(model, DEFAULT_EMBEDDER, hardware)) as engine,
        closing(CachedEngine(engine, cache_file(cache))) as cached,
        closing(_Meter(engine, cache_file(cache), progress)) as meter,
        throwaway_project(cached, first.task, [], known) as project,
    ):
        tasks.add_tasks(project.store, others)
        first_suggestions = _first_suggestions(project, cached, progress)
        for one, truth in zip(project.each_task(), truths, strict=True):
            for note, has in zip(notes_of(one)[:REVIEWED], truth, strict=False):
                reviewing.review(one.store, note, YES if has else NO)
        predict(project.store, project.task_ids, cached, None, progress)

        add_notes(project.store, first.task, new, first=len(known))
        with _copy(project, cached, "no model") as other:
            predict_without_model(other.store, other.task_ids, cached, progress)
            without_model = _mean_f1(other, answers)
        engine.load()
        engine.embed(["Loaded."])
        started = time.perf_counter()
        predict(project.store, project.task_ids, meter, None, meter.hear)
        seconds = time.perf_counter() - started - meter.preparing_seconds - meter.prefix_seconds
        with_model = _mean_f1(project, answers)
    lengths = [len(chart.body) for chart in new]
    raw = raw_seconds(model, hardware, new[:READ_WHOLE])
    limit = float(np.mean(raw) * np.mean(lengths) / np.mean(lengths[:READ_WHOLE]))
    return {
        "tasks": count,
        "timed charts": len(new),
        "words a chart": float(np.mean([len(chart.body.split()) for chart in new])),
        "predict, seconds a chart": seconds / len(new),
        "predict, prompts a chart": meter.votes / len(new),
        "the limit, seconds a chart": limit,
        "times the limit": seconds / len(new) / limit,
        "once a run: seconds to build the prefixes": meter.prefix_seconds,
        "once a project: prompts read before the timed votes": cached.asked + meter.asked,
        "mean F1": with_model,
        "mean F1 without the model": without_model,
        **first_suggestions,
    }


def _first_suggestions(project: Project, engine: Engine, progress: Progress) -> dict[str, float]:
    """From words and terms, as the app gives them before anything is embedded."""
    figures = {}
    for name, ids in (("one task", project.task_ids[:1]), ("all tasks", project.task_ids)):
        with _copy(project, engine, name) as fresh:
            started = time.perf_counter()
            predict_without_model(fresh.store, ids, engine, progress, embed=False)
            figures[f"first suggestions for {name}, seconds"] = time.perf_counter() - started
    return figures


def _copy(project: Project, engine: Engine, name: str) -> Project:
    project.backup(path := project.path.with_name(f"{name}.db"))
    return Project(path, engine=engine)


def _mean_f1(project: Project, answers: Sequence[Bools]) -> float:
    """On the last charts, which are the timed ones."""
    scores = [
        f1(np.array([note.label == YES for note in notes_of(one)[-len(truth) :]]), truth)
        for one, truth in zip(project.each_task(), answers, strict=True)
    ]
    return float(np.mean(scores))


def _charts(
    data: Findings, names: Sequence[str], rows: Ints, count: int | None, rng: np.random.Generator
) -> tuple[list[Text], list[Bools]]:
    """A fifth get a report of each finding. With no `count`, as many as repeat no other report."""
    truth = np.array([data.truth[name] for name in names])
    clear = rng.permutation(rows[~truth[:, rows].any(axis=0)])
    count = count or min(len(clear) // CHART_REPORTS, 30)
    if not count:
        raise InputError(f"{data.name} has too few texts without findings to join into charts.")
    charts = np.resize(clear, (count, CHART_REPORTS))
    for place, has in enumerate(truth):
        chosen = np.flatnonzero(rng.permutation(count) < POSITIVE_SHARE * count)
        if len(found := rng.permutation(rows[has[rows]])):
            charts[chosen, place % CHART_REPORTS] = np.resize(found, len(chosen))
    charts = rng.permuted(charts, axis=1)
    texts = [Text.of("\n\n".join(data.texts[row].body for row in chart)) for chart in charts]
    return texts, list(truth[:, charts].max(axis=2))
