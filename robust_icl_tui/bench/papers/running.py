"""Running an experiment on every model, dataset and seed, after estimating its time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from robust_icl_tui.bench.cached import CachedEngine
from robust_icl_tui.bench.data.datasets import Dataset
from robust_icl_tui.bench.papers.trial import Trial, draw
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.inference.interface import Engine, Prompt
from robust_icl_tui.progress import Progress

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
_TIMED_NOTES = 5


class PaperExperiment(Protocol[R_co]):
    @property
    def shots(self) -> int: ...

    @property
    def fresh(self) -> bool:
        """Whether every note gets new examples, as in the papers."""

    @property
    def prompts(self) -> int:
        """At most, in a trial with standing prompts."""

    @property
    def scores_a_note(self) -> int: ...

    def run(self, engine: Engine, trial: Trial, advance: Callable[[int], None]) -> Iterable[R_co]:
        """`advance` is told how many more scores are done."""


@dataclass(frozen=True)
class Result(Generic[R]):
    """One model's runs on one dataset, over all seeds."""

    dataset: str
    model: str
    task: Task
    examples: int
    notes: int
    """In each trial, like `examples`."""
    seeds: Sequence[int]
    runs: list[R]


@dataclass(frozen=True)
class Grid:
    models: Mapping[str, Callable[[], CachedEngine]]
    """Each model's name and how to start it. One is in memory at a time."""
    datasets: Sequence[Dataset]
    seeds: Sequence[int]
    examples: int
    notes: int

    def seconds(self, experiment: PaperExperiment[R], progress: Progress) -> float:
        """The model's time if no score were stored or shared, from a few notes of each dataset."""
        total = 0.0
        for name, start in self.models.items():
            progress(f"Timing {name}", 0, 0)
            with closing(start()) as engine:
                for dataset in self.datasets:
                    probe = draw(dataset, 0, experiment.shots, _TIMED_NOTES)
                    shots = tuple((item.text, item.truth) for item in probe.examples)
                    pace = engine.pace(Prompt(probe.task, shots), [n.text for n in probe.notes])
                    scores = min(self.notes, len(dataset.test)) * experiment.scores_a_note
                    prompts = scores if experiment.fresh else min(scores, experiment.prompts)
                    total += len(self.seeds) * (prompts * pace.prompt + scores * pace.note)
        return total

    def run(self, experiment: PaperExperiment[R], progress: Progress) -> list[Result[R]]:
        """The results, dataset by dataset."""
        trials = {
            dataset.name: [draw(dataset, seed, self.examples, self.notes) for seed in self.seeds]
            for dataset in self.datasets
        }
        notes = sum(len(trial.notes) for own in trials.values() for trial in own)
        done, total = 0, notes * experiment.scores_a_note * len(self.models)

        def advance(scores: int) -> None:
            nonlocal done
            done += scores
            progress("Scoring", done, total)

        results = {}
        for model, start in self.models.items():
            with closing(start()) as engine:
                for name, own in trials.items():
                    runs = [run for trial in own for run in experiment.run(engine, trial, advance)]
                    sizes = len(own[0].examples), min(len(trial.notes) for trial in own)
                    results[name, model] = Result(
                        name, model, own[0].task, *sizes, self.seeds, runs
                    )
        return [results[key] for key in product(trials, self.models)]


def in_words(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"about {seconds / size:.0f} {unit}"
    return "under 2 minutes"


def short_names(models: Sequence[str]) -> dict[str, str]:
    """Each model under its file's name, unless two files share one."""
    short = {Path(model).name: model for model in models}
    return short if len(short) == len(set(models)) else {model: model for model in models}
