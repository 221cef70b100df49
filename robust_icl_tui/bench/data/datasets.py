"""Read a benchmark dataset: a folder that holds train.jsonl and test.jsonl."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import InputError

LABEL_QUESTION = "Which label fits this text?"
PAIR_QUESTION = "How does the hypothesis relate to the premise?"
CHOICE_QUESTION = "Which choice answers the question?"
QUESTIONS = {
    "ade": "Does this sentence report an adverse drug event?",
    "agnews": "What is the topic of this news story?",
    "crowdtruth-treat": "Does the sentence say that one of the two terms treats the other?",
    "medical-abstracts": "Which kind of condition is this abstract about?",
    "mts-sections": "Which section of a clinical note is this text from?",
    "symptoms": "Which condition do these symptoms suggest?",
}
FORMS = "text and label; premise, hypothesis and label; or question, choices and answer"


@dataclass(frozen=True)
class Item:
    text: Text
    answer: int
    """The row's label, as an index into the task's labels or the text's own choices."""
    source: str | None = None
    gold: int | None = None
    """The true answer, where the file says that `answer` is only what a source gave."""

    @property
    def truth(self) -> int:
        return self.answer if self.gold is None else self.gold


@dataclass(frozen=True)
class Dataset:
    name: str
    task: Task
    train: list[Item]
    test: list[Item]


@dataclass(frozen=True, repr=False)
class DataRow:
    """One line of a file, which names its place when a field cannot be used."""

    place: str
    values: dict[str, Any]

    def string(self, key: str) -> str:
        value = self.values.get(key)
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"{self.place} has no text under {key!r}. Each row needs {FORMS}.")
        return value

    def optional(self, key: str) -> str | None:
        return None if self.values.get(key) is None else self.string(key)


def load_dataset(folder: Path) -> Dataset:
    """The first training row decides the form. Labels are in alphabetical order."""
    train, test = read_rows(folder / "train.jsonl"), read_rows(folder / "test.jsonl")
    name = folder.resolve().name
    if "choices" in train[0].values:
        task = Task(CHOICE_QUESTION, own_choices=True)
        return Dataset(name, task, [*map(_choice_item, train)], [*map(_choice_item, test)])

    paired = "premise" in train[0].values
    fields = ("premise", "hypothesis") if paired else ("text",)
    found = {row.string("label") for row in train + test}
    found |= {gold for row in train + test if (gold := row.optional("gold"))}
    names = sorted(found, key=str.casefold)
    if len(names) < 2:
        raise InputError(f"Every row in {folder} has the same label. A benchmark needs two.")
    question = QUESTIONS.get(name, PAIR_QUESTION if paired else LABEL_QUESTION)
    task = Task(question, tuple(map(Label, names)))
    indexes = {label: index for index, label in enumerate(names)}

    def item(row: DataRow) -> Item:
        text = Text(tuple((field, row.string(field)) for field in fields))
        gold = indexes.get(row.optional("gold") or "")
        return Item(text, indexes[row.string("label")], row.optional("source"), gold)

    return Dataset(name, task, [*map(item, train)], [*map(item, test)])


def _choice_item(row: DataRow) -> Item:
    choices, answer = row.values.get("choices"), row.values.get("answer")
    most = len(CHOICE_LETTERS)
    if not (
        isinstance(choices, list)
        and 2 <= len(choices) <= most
        and all(isinstance(choice, str) for choice in choices)
    ):
        raise InputError(f"{row.place} needs a list of 2 to {most} texts under 'choices'.")
    if type(answer) is not int or not 0 <= answer < len(choices):
        raise InputError(f"{row.place} needs an 'answer' from 0 to {len(choices) - 1}.")
    text = Text((("question", row.string("question")),), tuple(choices))
    return Item(text, answer, row.optional("source"))


def read_rows(path: Path) -> list[DataRow]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). "
            "Give a folder that holds train.jsonl and test.jsonl."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    rows = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"Line {number} of {path}"
        try:
            values = json.loads(line)
        except json.JSONDecodeError:
            values = None
        if not isinstance(values, dict):
            raise InputError(f"{place} is not a JSON object. Put one object on each line.")
        rows.append(DataRow(place, values))
    if not rows:
        raise InputError(f"{path} has no rows. Each row needs {FORMS}.")
    return rows
