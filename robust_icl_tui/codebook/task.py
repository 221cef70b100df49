"""The words that every layer shares: a task, its labels, and the text of a note or an example."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from robust_icl_tui.codebook.answers import AnswerSet, OwnChoices, SharedLabels
from robust_icl_tui.errors import InputError

MAX_LABELS = 500
MAX_LABEL_LENGTH = 200
MAX_TEXT_LENGTH = 1_000_000


def fold(spelling: str) -> str:
    """The form in which two spellings of a label or a column name are compared."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", spelling)).strip().casefold()


def name_key(name: str) -> str:
    """The form in which `Note text`, `note_text`, `note-text` and `NoteText` are one name."""
    folded = fold(name)
    return re.sub(r"\W+", "", folded) or folded


@dataclass(frozen=True)
class Label:
    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    any_part: bool = False
    """Whether one part of a long note is enough to give the whole note this label."""
    share: float | None = None
    """The share of notes expected to have this label, where the user knows it."""
    terms: tuple[str, ...] = ()
    """Words or word stems that point to this label."""


@dataclass(frozen=True)
class Task:
    """A question and its labels. With `own_choices`, each note brings its answers instead."""

    question: str
    labels: tuple[Label, ...] = ()
    own_choices: bool = False

    def __post_init__(self) -> None:
        if not self.question.strip():
            raise InputError("The question is empty. Say what should be decided about each note.")
        if len(self.labels) > MAX_LABELS:
            raise InputError(
                f"There are {len(self.labels):,} labels, and the limit is {MAX_LABELS}. "
                "Check that the label column is the right one."
            )
        owners: dict[str, int] = {}
        for index, label in enumerate(self.labels):
            if not 0 < len(label.name.strip()) <= MAX_LABEL_LENGTH:
                raise InputError(f"Label {index + 1} must have 1 to {MAX_LABEL_LENGTH} characters.")
            if label.share is not None and not 0 < label.share < 1:
                raise InputError(f"The share of {label.name!r} must lie between 0 and 1.")
            for spelling in (label.name, *label.aliases):
                if owners.setdefault(fold(spelling), index) != index:
                    raise InputError(f"{spelling!r} names two labels. Give each its own name.")
        if sum(label.share or 0 for label in self.labels) > 1.001:
            raise InputError("The labels' shares add up to more than 1. Lower some of them.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @property
    def answer_set(self) -> AnswerSet:
        return OwnChoices() if self.own_choices else SharedLabels(self.names, self.find)

    @property
    def has_any_part(self) -> bool:
        return any(label.any_part for label in self.labels)

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {
            fold(spelling): index
            for index, label in enumerate(self.labels)
            for spelling in (label.name, *label.aliases)
        }

    def find(self, spelling: str) -> int | None:
        """The index of the label with this name or alias, in any case and spacing."""
        return self._indexes.get(fold(spelling))

    def answers(self, text: "Text") -> tuple[str, ...]:
        """The answers open to one text."""
        return text.choices or self.names


@dataclass(frozen=True, repr=False)
class Text:
    """What the model reads of a note or an example. It has no repr, so no traceback shows it."""

    fields: tuple[tuple[str, str], ...]
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str) -> "Text":
        return cls((("text", text),))

    @classmethod
    def from_json(cls, stored: str) -> "Text":
        fields, choices = json.loads(stored)
        return cls(tuple((name, value) for name, value in fields), tuple(choices))

    def to_json(self) -> str:
        return json.dumps([self.fields, self.choices], ensure_ascii=False)

    @cached_property
    def body(self) -> str:
        """The fields as one string; a lone field goes without its name."""
        if len(self.fields) == 1:
            return self.fields[0][1]
        return "\n".join(f"{name[:1].upper()}{name[1:]}: {value}" for name, value in self.fields)

    @property
    def digest(self) -> bytes:
        """Equal for copies of one text, whatever their case and spacing."""
        plain = [" ".join(part.casefold().split()) for part in (self.body, *self.choices)]
        return hashlib.sha256(json.dumps(plain).encode()).digest()[:16]
