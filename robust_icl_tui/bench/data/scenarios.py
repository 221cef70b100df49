"""Deal a dataset out to sources of known quality, with notes to review and notes left unseen."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.errors import InputError

ACCURACIES = {
    "d1": (1.0, 0.0, 0.0, 0.0),
    "d2": (0.6, 0.3, 0.1, 0.0),
    "mild": (0.95, 0.85, 0.7, 0.5),
    "unlike": (1.0, 1.0, 0.0, 0.0),
    "colluding": (1.0, 0.0, 0.0, 0.0),
    "swap": (1.0, 1.0, 0.0, 0.0),
    "enriched": (1.0, 1.0, 1.0, 1.0),
}
"""The chance that each source's label is right, before the setting's own twist."""
NOISES = (*ACCURACIES, "natural")
ENRICHED_NOTES = 0.05


@dataclass(frozen=True)
class DealtExample:
    text: Text
    label: int
    truth: int
    source: str


class Swap(NamedTuple):
    source: str
    true: int
    given: int


@dataclass(frozen=True)
class Scenario:
    examples: list[DealtExample]
    reviews: list[Item]
    unseen: list[Item]
    """For both kinds of note, `answer` is the true label."""
    swap: Swap | None = None

    @cached_property
    def accuracy(self) -> dict[str, float]:
        """The share of each source's labels that are right, in order of name."""
        sizes = Counter(example.source for example in self.examples)
        right = Counter(each.source for each in self.examples if each.label == each.truth)
        return {source: right[source] / sizes[source] for source in sorted(sizes)}

    @property
    def clean(self) -> list[str]:
        return [source for source, accuracy in self.accuracy.items() if accuracy == 1]


def build(
    dataset: Dataset, noise: str, seed: int, n_examples: int = 1000, n_reviews: int = 20
) -> Scenario:
    """Examples come from the training rows, as many as there are, and notes from the test rows.

    `natural` keeps every row of the file's own sources, whatever `n_examples` is.
    """
    if n_examples < 0 or n_reviews < 0 or seed < 0:
        raise InputError("The seed and the numbers of examples and reviews cannot be negative.")
    if noise in ("unlike", "swap", "enriched") and not dataset.task.answer_type.classes:
        raise InputError(f"{noise!r} needs shared labels, which {dataset.name} lacks. Try 'd1'.")
    rng = np.random.default_rng(seed)
    train, notes = _shuffled(dataset.train, rng), _shuffled(dataset.test, rng)
    swap = None
    if noise == "natural":
        examples = _natural(dataset, train)
    else:
        train = _distinct(train)
        if noise == "enriched":
            train, notes = _enrich(dataset, train, notes, n_examples, rng)
        examples, swap = _deal(dataset, noise, train[:n_examples], rng)

    taken = {example.text.digest for example in examples}
    notes = [Item(n.text, n.truth) for n in _distinct(notes) if n.text.digest not in taken]
    if n_reviews >= len(notes):
        raise InputError(
            f"{dataset.name} has {len(notes):,} notes here, so {n_reviews:,} reviews leave none "
            "unseen. Ask for fewer reviews."
        )
    return Scenario(examples, notes[:n_reviews], notes[n_reviews:], swap)


def _accuracies(noise: str) -> tuple[float, ...]:
    if noise in ACCURACIES:
        return ACCURACIES[noise]
    try:
        accuracies = tuple(float(part) for part in noise.split(","))
    except ValueError:
        accuracies = ()
    if not accuracies or not all(0 <= accuracy <= 1 for accuracy in accuracies):
        raise InputError(
            f"{noise!r} is not a noise setting. Use one of {', '.join(NOISES)}, "
            "or each source's accuracy from 0 to 1, as in 0.9,0.5,0.2."
        )
    return accuracies


def _deal(
    dataset: Dataset, noise: str, items: list[Item], rng: np.random.Generator
) -> tuple[list[DealtExample], Swap | None]:
    accuracies = _accuracies(noise)
    names = [f"source-{index + 1}" for index in rng.permutation(len(accuracies))]
    first_half = rng.permutation(len(dataset.task.labels))[::2].tolist()
    swap = None
    if noise == "swap" and items:
        # The label of a random example, so that the swap is not of a label that barely occurs.
        true = items[min(1, len(items) - 1)].truth
        swap = Swap(names[1], true, _other(true, len(dataset.task.labels), rng))

    examples = []
    for index, item in enumerate(items):
        source, truth = index % len(names), item.truth
        n_answers = len(dataset.task.answers(item.text))
        if noise == "unlike" and source < 2:
            source = 0 if truth in first_half else 1
        if swap and (names[source], truth) == (swap.source, swap.true):
            label = swap.given
        elif rng.random() < accuracies[source]:
            label = truth
        elif noise == "colluding":
            label = (truth + 1) % n_answers
        else:
            label = _other(truth, n_answers, rng)
        examples.append(DealtExample(item.text, label, truth, names[source]))
    return examples, swap


def _natural(dataset: Dataset, items: list[Item]) -> list[DealtExample]:
    examples = [DealtExample(i.text, i.answer, i.truth, i.source) for i in items if i.source]
    if len(examples) < len(items):
        raise InputError(
            f"'natural' needs a source on every training row, which {dataset.name} lacks. Try 'd1'."
        )
    return examples


def _enrich(
    dataset: Dataset, train: list[Item], notes: list[Item], size: int, rng: np.random.Generator
) -> tuple[list[Item], list[Item]]:
    """Make the rarer label half of the examples and a twentieth of the notes."""
    if len(dataset.task.labels) != 2:
        raise InputError(f"'enriched' needs two labels, unlike {dataset.name}. Try 'd1'.")
    positive = min((0, 1), key=[item.truth for item in train].count)
    rare = [item for item in train if item.truth == positive]
    common = [item for item in train if item.truth != positive]
    half = min(size // 2, len(rare))
    positives = [note for note in notes if note.truth == positive]
    negatives = [note for note in notes if note.truth != positive]
    odds = ENRICHED_NOTES / (1 - ENRICHED_NOTES)
    positives = positives[: round(len(negatives) * odds)]
    negatives = negatives[: round(len(positives) / odds)]
    return _shuffled(rare[:half] + common[:half], rng), _shuffled(positives + negatives, rng)


def _other(label: int, n_answers: int, rng: np.random.Generator) -> int:
    return (label + int(rng.integers(1, n_answers))) % n_answers


def _shuffled(items: list[Item], rng: np.random.Generator) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))]


def _distinct(items: list[Item]) -> list[Item]:
    return list({item.text.digest: item for item in items}.values())
