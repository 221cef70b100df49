"""The first paper's experiment: each note is predicted from one source, then reviewed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from robust_icl_tui.bench.data.scenarios import ACCURACIES, DealtExample
from robust_icl_tui.bench.harness import notes_of, throwaway_project
from robust_icl_tui.bench.papers.trial import Trial
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.prediction.published import STANDING
from robust_icl_tui.prediction.settings import Strategy
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow import reviewing

DATASETS = ("agnews", "mmlu", "mmlu-pro", "synthetic")
SHOTS = 10
_NOISE = 2  # a stream of random numbers, after those of `trial.draw`


@dataclass(frozen=True)
class UcbSetting:
    name: str
    strategy: Strategy
    accuracies: tuple[float, ...]
    """The paper's q: the chance that each source's label is right."""


SETTINGS = (
    UcbSetting("Zero-shot", "zero-shot", ()),
    UcbSetting("Worst-case", "uniform", (0.0,) * 4),
    UcbSetting("No-noise", "uniform", (1.0,) * 4),
    UcbSetting("Uniform", "uniform", (0.25,) * 4),
    UcbSetting("UCB-d1", "ucb", ACCURACIES["d1"]),
    UcbSetting("UCB-d2", "ucb", ACCURACIES["d2"]),
)


@dataclass(frozen=True)
class Rounds:
    """One online run, with an entry for each note."""

    setting: UcbSetting
    seed: int
    right: list[bool]
    sources: list[int | None]
    """None where no source was pulled: in zero-shot, or on a note that failed."""
    failed: int


@dataclass(frozen=True)
class UcbExperiment:
    settings: Sequence[UcbSetting] = SETTINGS
    fresh: bool = False
    shots = SHOTS

    @property
    def prompts(self) -> int:
        """Sources of equal place and accuracy have the same prompts in every setting."""
        sources = {source for one in self.settings for source in enumerate(one.accuracies)}
        return STANDING * len(sources)

    @property
    def scores_a_note(self) -> int:
        return len(self.settings)

    def run(self, engine: Engine, trial: Trial, advance: Callable[[int], None]) -> Iterator[Rounds]:
        return (play(engine, trial, setting, self.fresh, advance) for setting in self.settings)


def custom_settings(noise: str) -> tuple[UcbSetting, UcbSetting]:
    """Random choice and UCB over sources with these accuracies, written as 0.9,0.5,0.2."""
    try:
        accuracies = tuple(map(float, noise.split(",")))
    except ValueError:
        accuracies = ()
    if len(accuracies) < 2 or not all(0 <= accuracy <= 1 for accuracy in accuracies):
        raise InputError(
            f"{noise!r} is not a noise setting. Give two or more sources' chances of a right "
            "label, each from 0 to 1, as in 0.9,0.5,0.2."
        )
    name = ",".join(f"{accuracy:g}" for accuracy in accuracies)
    return UcbSetting(f"Random {name}", "uniform", accuracies), UcbSetting(
        f"UCB {name}", "ucb", accuracies
    )


def deal(trial: Trial, accuracies: Sequence[float]) -> list[DealtExample]:
    """Each example keeps its source, its luck and its wrong label under every setting.

    So a source of the same accuracy gives the same prompts, and settings differ by noise alone.
    """
    if len(trial.examples) < len(accuracies):
        raise InputError(f"{len(accuracies)} sources need as many training rows. Add more rows.")
    draws = np.random.default_rng([trial.seed, _NOISE]).random((len(trial.examples), 2))
    examples = []
    for index, (item, (luck, pick)) in enumerate(zip(trial.examples, draws, strict=True)):
        source, size = index % len(accuracies), len(trial.task.answers(item.text))
        wrong = (item.truth + 1 + int(pick * (size - 1))) % size
        label = item.truth if luck < accuracies[source] else wrong
        examples.append(DealtExample(item.text, label, item.truth, str(source)))
    return examples


def play(
    engine: Engine, trial: Trial, setting: UcbSetting, fresh: bool, advance: Callable[[int], None]
) -> Rounds:
    """Algorithm 1 as a reviewer runs it. Every note counts, those spent on exploring too."""
    with throwaway_project(
        engine,
        trial.task,
        deal(trial, setting.accuracies) if setting.accuracies else [],
        [item.text for item in trial.notes],
        strategy=setting.strategy,
        shots=SHOTS,
        seed=trial.seed,
        fresh_examples=fresh,
    ) as project:
        store, predictor = project.store, Predictor(project.store, engine, quiet)
        arms = {source.id: int(source.name) for source in store.sources.all()}
        right, sources, failed = [], [], 0
        for waiting, item in zip(notes_of(project), trial.notes, strict=True):
            predictor.predict([waiting.id], lambda _: None)
            [note] = store.notes.get([waiting.id])
            failed += note.status == "failed"
            pulled = [
                store.prompts.get(vote.prompt_id) for vote in store.predictions.votes(note.id)
            ]
            sources.append(arms.get(pulled[0].source_id or 0) if pulled else None)
            right.append(note.suggestion == item.truth)
            reviewing.review(store, note, item.truth)
            advance(1)
    return Rounds(setting, trial.seed, right, sources, failed)
