"""Finding an experiment's datasets: in a folder, in a user's labelled file, or on the Hub."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from robust_icl_tui.bench.data import synthetic
from robust_icl_tui.bench.data.datasets import (
    CHOICE_QUESTION,
    LABEL_QUESTION,
    Dataset,
    Item,
    load_dataset,
)
from robust_icl_tui.bench.data.hub_data import hub_dataset
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.records import Records
from robust_icl_tui.progress import Progress
from robust_icl_tui.workflow.imports.spellings import label_spellings


def find_datasets(
    data: Path | None, names: Sequence[str], usual: Sequence[str], progress: Progress
) -> list[Dataset]:
    """One dataset's folder is that dataset. Otherwise `names` choose, or else the `usual` do."""
    if data and not data.is_dir():
        raise InputError(f"There is no file or folder {data}. Check --data.")
    if data and _is_dataset(data):
        if not names:
            return [load_dataset(data)]
        data = data.resolve().parent
    return [_named(data, name, progress) for name in dict.fromkeys(names or usual)]


def _named(data: Path | None, name: str, progress: Progress) -> Dataset:
    if data and _is_dataset(data / name):
        return load_dataset(data / name)
    if name == synthetic.NAME:
        return synthetic.synthetic()
    if data is None:
        return hub_dataset(name, progress)
    present = sorted(path.parent.name for path in data.glob("*/train.jsonl"))
    advice = "Give a folder that holds train.jsonl and test.jsonl, or a labelled file."
    if present:
        advice = f"Choose with --dataset from: {', '.join(present)}."
    raise InputError(f"{data} has no dataset named {name!r}. {advice}")


def _is_dataset(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("train.jsonl", "test.jsonl"))


def labelled_dataset(file: Records) -> Dataset:
    """A file of examples, whose labels are taken to be true. A fixed half becomes the notes."""
    if file.columns.choices:
        task = Task(CHOICE_QUESTION, own_choices=True)
    else:
        names = sorted(label_spellings([file]), key=str.casefold)
        task = Task(LABEL_QUESTION, tuple(map(Label, names)))
    items = []
    for index in np.random.default_rng(0).permutation(len(file.records)):
        record = file.records[index]
        label = task.answer_type.index(record.label)
        assert record.text and label is not None
        items.append(Item(record.text, label))
    if len({item.answer for item in items}) < 2:
        raise InputError(f"{file.path} has fewer than two labels in use. A benchmark needs two.")
    return Dataset(file.file_key, task, items[::2], items[1::2])


def asking(dataset: Dataset, question: str | None) -> Dataset:
    """The dataset with the user's own question, where there is one."""
    if question is None:
        return dataset
    return replace(dataset, task=replace(dataset.task, question=question))
