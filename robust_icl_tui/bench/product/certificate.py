"""`bench certify --data`: many audits replayed over one run of the real workflow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robust_icl_tui.bench.data import scenarios
from robust_icl_tui.bench.data.datasets import Dataset
from robust_icl_tui.bench.harness import notes_of, throwaway_project
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.audit.certificate import (
    UNKNOWN,
    AuditPlan,
    Bounds,
    Flags,
    FrozenNotes,
    bounds,
)
from robust_icl_tui.progress import Progress
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.set_size.auditing import CONFIDENCE

SIZES = (200, 300, 500)
MAX_ERRORS = (0.15, 0.10, 0.05)
Row = dict[str, str | int | float]


@dataclass(frozen=True)
class Population:
    """Frozen predictions whose true labels are known."""

    confidence: Floats
    predicted: Ints
    truth: Ints
    labels: int

    def __len__(self) -> int:
        return len(self.truth)

    def __str__(self) -> str:
        return f"{len(self):,} notes, {1 - self.wrong.mean():.1%} of them predicted right"

    @property
    def wrong(self) -> Flags:
        return np.not_equal(self.predicted, self.truth)

    def shuffled(self, rng: np.random.Generator) -> "Population":
        order = rng.permutation(len(self))
        return Population(
            self.confidence[order], self.predicted[order], self.truth[order], self.labels
        )

    def audited(self, size: int, confirmed: Flags | None = None) -> FrozenNotes:
        """The first `size` notes get true answers, except those `confirmed` unread before."""
        sampled = np.arange(len(self)) < size
        blind = sampled if confirmed is None else sampled & ~confirmed
        unread = ~sampled if confirmed is None else ~sampled & ~confirmed
        answer = np.where(blind, self.truth, np.where(unread, UNKNOWN, self.predicted))
        missed = self.wrong & blind
        return FrozenNotes(self.confidence, self.predicted, answer, missed, missed, unread, size)

    def true_errors(self, found: FrozenNotes, held: Bounds) -> Floats:
        """For each threshold, among the unread notes that reach it."""
        return found.above(found.unread & self.wrong) / np.maximum(held.notes, 1)


def predict(
    dataset: Dataset, engine: Engine, notes: int, seed: int, progress: Progress
) -> Population:
    """Under d1, with 1,000 examples and 20 reviews."""
    scenario = scenarios.build(dataset, "d1", seed)
    unseen, reviews = scenario.unseen[:notes], scenario.reviews
    if len(unseen) <= SIZES[0]:
        raise InputError(
            f"{len(unseen)} notes leave none unread after an audit of {SIZES[0]}. Use more notes."
        )
    texts = [item.text for item in (*reviews, *unseen)]
    with throwaway_project(engine, dataset.task, scenario.examples, texts, seed=seed) as project:
        for note, item in zip(notes_of(project), reviews, strict=False):
            reviewing.review(project.store, note, item.answer)
        project.predict(progress=progress)
        rows = [
            (note.confidence, note.suggestion, item.answer)
            for note, item in zip(notes_of(project)[len(reviews) :], unseen, strict=True)
            if note.status == "predicted"
        ]
    confidence, predicted, truth = map(np.array, zip(*rows, strict=True))
    return Population(confidence, predicted, truth, len(dataset.task.labels))


def replay(population: Population, draws: int, seed: int) -> list[Row]:
    """Each size is planned from the start, and each draw is judged at every bound."""
    rng, rows = np.random.default_rng(seed), list[Row]()
    for size in (size for size in SIZES if size < len(population)):
        plan = AuditPlan(len(population), size, population.labels)
        accepted, errors = np.zeros((2, len(MAX_ERRORS), draws))
        for draw in range(draws):
            drawn = population.shuffled(rng)
            found = drawn.audited(size)
            held = bounds(plan, found, CONFIDENCE, {})
            for at, max_error in enumerate(MAX_ERRORS):
                if (place := held.widest(max_error, {})) is not None:
                    accepted[at, draw] = held.notes[place] / held.notes[-1]
                    errors[at, draw] = drawn.true_errors(found, held)[place]
        for max_error, shares, error in zip(MAX_ERRORS, accepted, errors, strict=True):
            low, median, high = np.quantile(shares, (0.1, 0.5, 0.9)).tolist()
            rows.append(
                {
                    "audited": size,
                    "bound": max_error,
                    "unread accepted, median": median,
                    "10th percentile": low,
                    "90th percentile": high,
                    "draws": draws,
                    "accepting any": int(np.count_nonzero(shares)),
                    "over the bound": int(np.count_nonzero(error > max_error)),
                }
            )
    return rows


def markdown(rows: Sequence[Row]) -> str:
    """Every float is a share."""
    lines = [[name.capitalize() for name in rows[0]], ["---"] * len(rows[0])]
    lines += [
        [f"{v:.0%}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
