"""The first paper's synthetic task (its Algorithm 2): a point has its nearest prototype's class."""

import numpy as np

from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.codebook.task import Label, Task, Text

NAME = "synthetic"
_HIGH, _DECIMALS, _TRAIN_SHARE = 10, 2, 0.6  # the paper leaves these open


def synthetic(points: int = 2500, dimensions: int = 2, classes: int = 5, seed: int = 0) -> Dataset:
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, _HIGH, (points, dimensions)).round(_DECIMALS)
    prototypes = rng.uniform(0, _HIGH, (classes, dimensions))
    nearest = np.linalg.norm(places[:, None] - prototypes, axis=2).argmin(axis=1)
    items = [
        Item(Text.of(", ".join(f"X{i} = {x:.{_DECIMALS}f}" for i, x in enumerate(place))), label)
        for place, label in zip(places, nearest.tolist(), strict=True)
    ]
    labels = tuple(Label(str(label)) for label in range(classes))
    task = Task("Which class does this point belong to? Nearby points share a class.", labels)
    split = round(points * _TRAIN_SHARE)
    return Dataset(NAME, task, items[:split], items[split:])
