"""One seed's draw of examples and notes from a dataset."""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError


@dataclass(frozen=True)
class Trial:
    task: Task
    seed: int
    examples: list[Item]
    notes: list[Item]


def draw(dataset: Dataset, seed: int, examples: int, notes: int) -> Trial:
    """No text occurs twice. Asking for more notes keeps the first ones, and so their scores."""
    seen: set[bytes] = set()

    def take(items: list[Item], count: int, stream: int) -> list[Item]:
        taken: list[Item] = []
        for index in np.random.default_rng([seed, stream]).permutation(len(items)):
            if len(taken) == count:
                break
            if (digest := items[index].text.digest) not in seen:
                seen.add(digest)
                taken.append(items[index])
        return taken

    trial = Trial(
        dataset.task, seed, take(dataset.train, examples, 0), take(dataset.test, notes, 1)
    )
    if not trial.notes:
        raise InputError(f"Every test row of {dataset.name} is also an example. Add other rows.")
    return trial
