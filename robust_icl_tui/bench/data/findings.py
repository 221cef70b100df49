"""Read a dataset as yes/no questions about each text, from train.jsonl and test.jsonl.

A row lists its findings under `labels`. With one `label` of two, the rarer is the finding.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robust_icl_tui.bench.data.datasets import DataRow, read_rows
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.arrays import Bools

YES, NO = range(2)
QUESTIONS = {
    "chest-xray": "Does the report show {}?",
    "hallmarks": "Does the abstract give evidence of {}?",
    "screening-adhd": "Is this a trial of a drug for ADHD?",
    "screening-depression": "Is this a study of an animal model of depression?",
}
TERMS = {
    "atelectasis": "atelecta",
    "emphysema": "emphysem",
    "nodule": "nodul",
    "opacity": "opaci",
    "pleural effusion": "effusion",
    "pneumothorax": "pneumothora",
    "pulmonary edema": "edema",
    "scoliosis": "scolio",
}
"""What a user would type into a filter, where that is not the finding's name."""


@dataclass(frozen=True, repr=False)
class Findings:
    name: str
    texts: list[Text]
    n_train: int
    """The training rows come first."""
    truth: dict[str, Bools]
    """For each finding, the commonest first, which texts have it."""
    evidence: list[list[tuple[int, int, str]]]
    """For each text, the spans that the dataset marks, each with its finding."""

    def term(self, finding: str) -> str:
        return TERMS.get(finding, finding)

    def task(self, finding: str, *, terms: bool = False) -> Task:
        question = QUESTIONS.get(self.name, "Does the text show {}?").format(finding)
        return Task(question, (Label("yes", terms=(self.term(finding),) * terms), Label("no")))


def load_findings(folder: Path) -> Findings:
    train = read_rows(folder / "train.jsonl")
    rows = train + read_rows(folder / "test.jsonl")
    listed = "labels" in rows[0].values
    labels = [_listed(row) if listed else [row.string("label")] for row in rows]
    names = [name for name, _ in Counter(name for own in labels for name in own).most_common()]
    if not names or not (listed or len(names) == 2):
        raise InputError(
            f"{folder} has no yes/no questions. Each row needs its findings under 'labels', or "
            "one of two labels under 'label'."
        )
    return Findings(
        folder.resolve().name,
        [Text.of(row.string("text")) for row in rows],
        len(train),
        {name: np.array([name in own for own in labels]) for name in names[0 if listed else 1 :]},
        [[(a, b, name) for a, b, name in row.values.get("evidence", ())] for row in rows],
    )


def _listed(row: DataRow) -> list[str]:
    labels = row.values.get("labels")
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise InputError(f"{row.place} needs a list of findings under 'labels'.")
    return labels
