"""`bench certify` with no data: simulated users who extend the audit and try every bound."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from robust_icl_tui.bench.product.certificate import MAX_ERRORS, Population, Row
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.audit.certificate import AuditPlan, bounds
from robust_icl_tui.progress import Progress
from robust_icl_tui.workflow.set_size.auditing import CONFIDENCE

LOOK_EVERY = 50
Maker = Callable[[int, np.random.Generator], Population]


@dataclass(frozen=True)
class Setting:
    name: str
    make: Maker
    planned: int = 200
    floors: Mapping[int, float] = field(default_factory=dict)
    confirms: float = 0
    """The share of unread notes that the user confirms, right or wrong, after each look."""


def _erring(chance: Callable[[Floats], Floats], steps: int = 10**6) -> Maker:
    """Four labels. `chance` is that of an error, given the error that the model expects."""

    def make(notes: int, rng: np.random.Generator) -> Population:
        doubt = np.round(0.75 * rng.beta(0.6, 2.2, notes) * steps) / steps
        predicted, wrong = rng.integers(4, size=notes), rng.random(notes) < chance(doubt)
        return Population(1 - doubt, predicted, (predicted + wrong) % 4, 4)

    return make


def _rare(prevalence: float, sensitivity: float) -> Maker:
    """Label 1 is rare, and the model is as sure of the cases that it misses as of the rest."""

    def make(notes: int, rng: np.random.Generator) -> Population:
        truth = rng.random(notes) < prevalence
        predicted = truth & (rng.random(notes) < sensitivity)
        return Population(rng.uniform(0.5, 1, notes), 1 * predicted, 1 * truth, 2)

    return make


SETTINGS = (
    Setting("Calibrated", _erring(lambda doubt: doubt)),
    Setting("Calibrated, first look at 50", _erring(lambda doubt: doubt), planned=50),
    Setting("Overconfident", _erring(lambda doubt: 0.1 + doubt)),
    Setting("Uninformative, 15.5% wrong", _erring(lambda doubt: 0.155 + 0 * doubt)),
    Setting("Inverted", _erring(lambda doubt: 0.18 - 0.24 * doubt)),
    Setting("Tied, as from ten votes", _erring(lambda doubt: 0.05 + doubt, steps=10)),
    Setting("A tenth confirmed unread between looks", _erring(lambda d: 0.05 + d), confirms=0.1),
    Setting("3% label, 45% found, floor 50%", _rare(0.03, 0.45), floors={1: 0.5}),
    Setting("30% label, 78% found, floor 60%", _rare(0.3, 0.78), floors={1: 0.6}),
)


def measure(notes: int, runs: int, seed: int, progress: Progress) -> tuple[str, list[Row]]:
    rows = []
    for done, setting in enumerate(SETTINGS):
        progress("Simulating", done, len(SETTINGS))
        rows.append(simulate(setting, notes, runs, np.random.default_rng([seed, done])))
    title = (
        f"{runs:,} simulations each: {notes:,} notes, with a look after every {LOOK_EVERY} "
        "audited notes until half are read"
    )
    return title, rows


def simulate(setting: Setting, notes: int, runs: int, rng: np.random.Generator) -> Row:
    planned = min(setting.planned, notes // 2)
    outcomes = [_user(setting, setting.make(notes, rng), planned, rng) for _ in range(runs)]
    accepting, exceeded, false = np.sum(outcomes, axis=0).tolist()
    return {
        "setting": setting.name,
        "accepting any": accepting,
        "a false certificate": exceeded,
        "any false bound": false,
    }


def _user(
    setting: Setting, population: Population, planned: int, rng: np.random.Generator
) -> tuple[bool, bool, bool]:
    """Whether a certificate was issued, whether one was false, and whether any bound was."""
    plan = AuditPlan(len(population), planned, population.labels)
    confirmed = np.zeros(len(population), bool)
    accepted = exceeded = false = False
    for size in range(planned, len(population) // 2 + 1, LOOK_EVERY):
        found = population.audited(size, confirmed)
        held = bounds(plan, found, CONFIDENCE, setting.floors)
        errors = population.true_errors(found, held)
        false |= bool((errors > held.error).any())
        unsafe = np.zeros(len(errors), bool)
        for label, floor in setting.floors.items():
            cases = found.unread & (population.truth == label)
            caught, total = found.above(cases & ~population.wrong), found.above(cases)
            sensitivity = np.where(total, caught / np.maximum(total, 1), 1)
            false |= bool((sensitivity < held.sensitivity[label]).any())
            unsafe |= sensitivity < floor
        for max_error in MAX_ERRORS:
            if (place := held.widest(max_error, setting.floors)) is not None:
                accepted = True
                exceeded |= bool(errors[place] > max_error or unsafe[place])
        confirmed |= found.unread & (rng.random(len(population)) < setting.confirms)
    return accepted, exceeded, false
