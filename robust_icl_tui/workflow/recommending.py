"""Which model to use on this machine, and how long each would take on a project's notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from robust_icl_tui.catalog import entries, finding
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference import machine
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.prediction.settings import Settings, read_settings
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import model_checks
from robust_icl_tui.workflow.models import Available, available, model_name

_SAMPLE = 200
_CHARACTERS_A_TOKEN = 4
_TURN = 12
"""The tokens that a template and an answer add to a text."""
_LONGEST_PREFIX = 2560
_PROMPTS_TO_SETTLE, _PROMPTS_UNDER_AUTO = 1.6, 1.15
"""The cost of a vote that stops early, in readings of the note."""
_CALIBRATING_PASSES = 32
_USUAL_CPU = 35
"""Tokens a second, for each thread and a model of 1 GB, until a model has run here."""
_LONGEST_RUN, _LONGEST_WAIT = 8 * 3600, 10
"""Seconds for all the notes, and for one: a night, and about as long as reading it takes."""


@dataclass(frozen=True)
class Workload:
    """The tokens that predicting would read."""

    notes: int
    tokens_a_note: float
    tokens_to_start: float
    supposed: bool = False
    """There are no notes yet, so these are of a usual number and length."""

    @property
    def tokens(self) -> float:
        return self.notes * self.tokens_a_note + self.tokens_to_start


@dataclass(frozen=True)
class Recommendation:
    model: str
    models: list[Available]
    seconds: dict[str, float]
    """For each model of which it can be estimated."""
    basis: str
    """What the times are for, and where they come from."""


@dataclass(frozen=True)
class ModelWork:
    """What the project's language model has yet to read."""

    notes: int
    seconds: float | None
    """None where its speed is not known."""

    def __str__(self) -> str:
        time = "an unknown time" if self.seconds is None else f"about {about(self.seconds)}"
        return f"{time} for {count(self.notes, 'note')}"


def workload(store: Store) -> Workload | None:
    """For the notes that are not reviewed or accepted, in every task. None if there are none."""

    def open_notes(one: Store) -> int:
        counts = one.notes.counts()
        return sum(counts.values()) - counts["reviewed"] - counts["accepted"]

    return _workload([(one, open_notes(one)) for one in store.of_active_tasks()])


def model_work(store: Store, task_ids: Sequence[int], hardware: Hardware) -> ModelWork:
    """It starts no model. There is no work for one that is not installed."""
    from robust_icl_tui.prediction.predictor import awaiting_model

    try:
        size_gb = finding.size(finding.find_model(model_name(store))) / 1e9
    except ModelError:
        return ModelWork(0, None)
    left = [(one, awaiting_model(one)) for one in map(store.of_task, task_ids)]
    work = _workload(
        [(one, (own and len(own) + len(one.notes.unlearned())) or 0) for one, own in left]
    )
    here = machine.this_machine(hardware)
    rate = _rate(size_gb, here, model_checks.speeds_on(here.name))
    notes = len(set().union(*(own for _, own in left)))
    return ModelWork(notes, work.tokens / rate if work and rate else None)


def _workload(left: Sequence[tuple[Store, int]]) -> Workload | None:
    """From how many notes each task has to read."""
    if not (left := [(store, notes) for store, notes in left if notes]):
        return None
    sizes = [_sizes(left[0][0], of_examples=kind) for kind in (False, True)]
    tokens, to_start = 0.0, 0.0
    for store, notes in left:
        settings, task = read_settings(store), store.task
        note, example = (_mean_tokens(own, task, settings) for own in sizes)
        each = _for_one_task(notes, note, settings.shots * (example or note), settings)
        tokens, to_start = tokens + notes * each.tokens_a_note, to_start + each.tokens_to_start
    most = max(notes for _, notes in left)
    return Workload(most, tokens / most, to_start)


def recommend(work: Workload | None, hardware: Hardware) -> Recommendation:
    """The largest model that fits the device's memory and keeps up."""
    usual = 1000 / _CHARACTERS_A_TOKEN + _TURN
    work = work or _for_one_task(1000, usual, Settings.shots * usual, Settings(), supposed=True)
    here = machine.this_machine(hardware)
    measured = model_checks.speeds_on(here.name)
    listed, seconds = available(), {}
    for model in listed:
        known = entries.entry(model.name)
        if not (model.suits and model.size_gb and _holds(here, model.size_gb)):
            continue
        if (not known or known.caches_prompts) and (rate := _rate(model.size_gb, here, measured)):
            seconds[model.name] = work.tokens / rate

    def keeps_up(name: str) -> bool:
        needed = seconds.get(name, 0)
        return needed <= _LONGEST_RUN and needed * work.tokens_a_note <= _LONGEST_WAIT * work.tokens

    best, *larger = entries.RECOMMENDABLE
    for known in larger:
        # Below the usual model too much accuracy is lost for any saving in time.
        fits = _holds(here, known.size_gb) and keeps_up(known.name)
        if finding.suits(known) and (fits or known.name in entries.USUAL_MODELS):
            best = known
    return Recommendation(best.name, listed, seconds, _basis(work, here, bool(measured)))


def about(seconds: float) -> str:
    """No finer than an estimate deserves."""
    for unit, size, most in (("minute", 60, 90), ("hour", 3600, 48)):
        if seconds < size * most:
            return count(max(1, round(seconds / size)), unit)
    return count(round(seconds / 86400), "day")


def _sizes(store: Store, *, of_examples: bool) -> list[int]:
    return [size for _, size in store.texts.sample(_SAMPLE, 0, of_examples=of_examples)]


def _mean_tokens(sizes: Sequence[int], task: Task, settings: Settings) -> float:
    from robust_icl_tui.prediction.retrieval import usual_length

    if settings.strategy == "auto":
        sizes = [usual_length(task, size) + len(task.question) for size in sizes]
    return sum(sizes) / len(sizes) / _CHARACTERS_A_TOKEN + _TURN if sizes else 0


def _for_one_task(
    notes: int, note: float, shots: float, settings: Settings, *, supposed: bool = False
) -> Workload:
    """`note` and `shots` are in tokens."""
    from robust_icl_tui.prediction.committee import TEXTS_FOR_A_PROMPT

    prompts = settings.committee if settings.strategy in ("auto", "ics", "ucb-ics") else 1
    prefix = min(shots, _LONGEST_PREFIX) * (settings.strategy != "zero-shot")
    readings = min(prompts, _PROMPTS_TO_SETTLE) if settings.stops_early else prompts
    to_start = prompts * (prefix + min(_CALIBRATING_PASSES, notes) * note * settings.calibrate)
    if settings.strategy == "auto" and settings.stops_early:
        readings, to_start = (
            min(prompts, _PROMPTS_UNDER_AUTO),
            min(prompts, 1 + notes // TEXTS_FOR_A_PROMPT) * prefix,
        )
    return Workload(notes, readings * (note + prefix * settings.fresh_examples), to_start, supposed)


def _holds(here: machine.Machine, size_gb: float) -> bool:
    """A GPU needs room for the cache and for scratch buffers beside the weights."""
    return here.device == "CPU" or 1.1 * size_gb + 2.5 <= here.gpu_memory_gb


def _rate(size_gb: float, here: machine.Machine, measured: list[model_checks.Speed]) -> float:
    """Tokens a second, scaled from the model nearest in size that has run here. 0 is unknown."""
    if not measured:
        return _USUAL_CPU * here.threads / size_gb if here.device == "CPU" else 0
    nearest = min(measured, key=lambda speed: abs(math.log(speed.size_gb / size_gb)))
    return nearest.tokens_a_second * nearest.size_gb / size_gb


def _basis(work: Workload, here: machine.Machine, is_measured: bool) -> str:
    if not is_measured and here.device != "CPU":
        return "Times are shown once a model has run on the GPU, as in `robust-icl-tui doctor`."
    notes = f"your {count(work.notes, 'open note')}"
    if work.supposed:
        notes = f"{work.notes:,} notes of 1,000 characters"
    speed = "the speed measured here" if is_measured else "a usual speed"
    return (
        f"Times are rough: for the model to read {notes}, at {speed} ({here.name}). "
        "It takes less once your reviews let it skip the easy ones."
    )
