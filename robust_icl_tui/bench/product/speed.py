"""`bench speed`: `predict` against plain llama-cpp-python, in one run on one model."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from robust_icl_tui.bench.data import scenarios
from robust_icl_tui.bench.data.datasets import Dataset
from robust_icl_tui.bench.harness import notes_of, throwaway_project
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.catalog.finding import find_model
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.child import Child
from robust_icl_tui.inference.interface import Engine, Hardware, Prompt, Usage
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.progress import Progress
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.models import start_engine

COMMITTEE = SHOTS = 10
REVIEWS = 20


@dataclass(frozen=True)
class Sizes:
    """Notes for each measurement."""

    whole: int = 300
    steady: int = 100
    fresh: int = 2
    reused: int = 20


@dataclass(frozen=True)
class Plain:
    """Seconds. `fresh` is A, and `reused` is B without the building of its prefixes."""

    fresh: float
    reused: float
    prefixes: float
    load: float
    limit: float


@dataclass(frozen=True)
class Ours:
    device: str
    first_suggestion: float
    whole: float
    steady: float
    prompts_a_note: float
    outside: float
    """The share of the whole run that neither model took."""
    peak_bytes: int
    cache_bytes: int
    model_bytes: int


def measure(
    dataset: Dataset, model: str, hardware: Hardware, sizes: Sizes, progress: Progress
) -> tuple[Plain, Ours]:
    scenario = scenarios.build(dataset, "d1", seed=0, n_reviews=REVIEWS)
    ours, steady = _ours(dataset, scenario, model, hardware, sizes, progress)
    return _plain(dataset, find_model(model), hardware, steady, sizes, progress), ours


def _ours(
    dataset: Dataset,
    scenario: scenarios.Scenario,
    model: str,
    hardware: Hardware,
    sizes: Sizes,
    progress: Progress,
) -> tuple[Ours, list[Text]]:
    """A new project with 20 reviews and nothing stored. Also gives the steady state's notes."""
    items = [*scenario.reviews, *scenario.unseen[: sizes.whole + sizes.steady + 32]]
    texts = [item.text for item in items]
    with (
        _peak_memory() as peak,
        closing(start_engine(model, DEFAULT_EMBEDDER, hardware)) as engine,
        throwaway_project(
            engine, dataset.task, scenario.examples, texts, committee=COMMITTEE, shots=SHOTS
        ) as project,
    ):
        store, notes, info = project.store, notes_of(project), engine.load()
        loading = engine.usage.load_seconds  # the project loaded it; both times include that
        predictor = Predictor(store, engine, progress)
        started = time.perf_counter()
        predictor.suggest(notes[-1].id)
        first_suggestion = loading + time.perf_counter() - started

        for note, item in zip(notes, scenario.reviews, strict=False):
            reviewing.review(store, note, item.answer)
        before, started = replace(engine.usage), time.perf_counter()
        predictor.run(REVIEWS + sizes.whole)
        whole = loading + time.perf_counter() - started
        inside = loading + _busy(engine.usage) - _busy(before)

        rest = notes[REVIEWS + sizes.whole : -1][: sizes.steady]
        steady = _steady(predictor, engine, [(note.id, note.text) for note in rest], progress)
        ours = Ours(
            device=info.device,
            first_suggestion=first_suggestion,
            whole=whole,
            steady=steady,
            prompts_a_note=float(np.mean([len(store.predictions.votes(note.id)) for note in rest])),
            outside=1 - inside / whole,
            peak_bytes=peak[0],
            cache_bytes=engine.usage.cache_bytes,
            model_bytes=find_model(model).stat().st_size,
        )
    return ours, [note.text for note in rest]


def _steady(
    predictor: Predictor, engine: Engine, notes: Sequence[tuple[int, Text]], progress: Progress
) -> float:
    started = time.perf_counter()
    engine.embed([text.body for _, text in notes])  # stored already, but a new note would pay it
    left, size = predictor.settle([id for id, _ in notes]), predictor.block_size
    for start in range(0, len(left), size):
        progress("Steady state", start, len(left))
        predictor.predict(left[start : start + size], lambda _: None, batch=True)
    return (time.perf_counter() - started) / len(notes)


def _plain(
    dataset: Dataset,
    path: Path,
    hardware: Hardware,
    notes: Sequence[Text],
    sizes: Sizes,
    progress: Progress,
) -> Plain:
    rng = np.random.default_rng(0)

    def prompt() -> Prompt:
        drawn = (dataset.train[index] for index in rng.choice(len(dataset.train), SHOTS))
        return Prompt(dataset.task, tuple((item.text, item.answer) for item in drawn))

    with _baselines(path, hardware) as child:
        progress("The limit", 0, 0)
        raw = child.call("raw_seconds", [note.body for note in notes])
        progress("A: fresh examples", 0, 0)
        jobs = [(prompt(), note) for note in notes[: sizes.fresh] for _ in range(COMMITTEE)]
        _, fresh = child.call("plain", jobs, False)
        progress("B: prompt by prompt", 0, 0)
        # Each prompt first meets a one-word note, which builds its prefix.
        block = [Text.of("."), *notes[: sizes.reused]]
        jobs = [(own, note) for own in [prompt() for _ in range(COMMITTEE)] for note in block]
        load, seconds = child.call("plain", jobs, True)
    reused = np.reshape(seconds, (COMMITTEE, -1))
    # B sees fewer notes than we do, so its time is scaled to their mean length.
    scale = np.mean(raw) / np.mean(raw[: sizes.reused])
    return Plain(
        fresh=COMMITTEE * float(np.mean(fresh)),
        reused=COMMITTEE * float(reused[:, 1:].mean() * scale),
        prefixes=float(reused[:, 0].sum()),
        load=load,
        limit=float(np.mean(raw)),
    )


def raw_seconds(model: str, hardware: Hardware, notes: Sequence[Text]) -> list[float]:
    """The limit: each note's own tokens, read once."""
    with _baselines(find_model(model), hardware) as child:
        return list(child.call("raw_seconds", [note.body for note in notes]))


def _baselines(path: Path, hardware: Hardware) -> closing[Child]:
    module = "robust_icl_tui.inference.baselines"
    return closing(Child("baseline", module, "Baselines", path, hardware))


def _busy(usage: Usage) -> float:
    return usage.model_seconds + usage.embedder_seconds


@contextmanager
def _peak_memory() -> Iterator[list[int]]:
    """The most that this process and its children have held so far, sampled twice a second."""
    peak, done, us = [0], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(psutil.Error):
                peak[0] = max(peak[0], sum(p.memory_info().rss for p in (us, *us.children())))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def figures(plain: Plain, ours: Ours, sizes: Sizes) -> dict[str, float]:
    plain_whole = plain.load + plain.prefixes + sizes.whole * plain.reused
    return {
        "A, seconds a note": plain.fresh,
        "B, seconds a note": plain.reused,
        "the limit, seconds a note": plain.limit,
        "predict, seconds a note": ours.steady,
        "predict, prompts a note": ours.prompts_a_note,
        "times faster than A": plain.fresh / ours.steady,
        "times faster than B": plain.reused / ours.steady,
        "times the limit": ours.steady / plain.limit,
        "whole run, seconds": ours.whole,
        "B's whole run, seconds (extrapolated)": plain_whole,
        "whole run, times faster than B": plain_whole / ours.whole,
        "percent of the whole run outside the models": 100 * ours.outside,
        "first suggestion, seconds": ours.first_suggestion,
        "loading and two uncached prompts, seconds": plain.load + 2 * plain.fresh / COMMITTEE,
        "peak memory, GB": ours.peak_bytes / 1e9,
        "of that the model, GB": ours.model_bytes / 1e9,
        "of that the prefix cache, GB": ours.cache_bytes / 1e9,
    }
