"""An answer, and the types of answer that a task can take, behind one interface."""

import re
import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

from robust_icl_tui.errors import InputError

if TYPE_CHECKING:
    from robust_icl_tui.codebook.task import Text

CHOICE_LETTERS = string.ascii_uppercase
STATED, NOT_STATED = 0, 1
VALUE_LABELS = ("stated", "not stated")
"""The labels of every task that takes a number or a date."""
DateOrder = Literal["dmy", "mdy"]
Span = tuple[int, int]
Typed = str | int | float | date
"""An answer as a script gives it."""

_NOT_STATED = {"not stated", "not reported", "not recorded", "not documented", "not mentioned"}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # of East Asian keyboards
_LONGEST_VALUE = 80
_STOP = re.compile(r"[.;!?]\s|\n")
_LEAST_CONTEXT, _MOST_CONTEXT = 25, 120
"""Characters. A scanned report may end every line with a stop, so the nearest do not count."""


@dataclass(frozen=True, slots=True)
class Answer:
    label: int
    """An index into the task's labels, or into a note's own choices."""
    value: str | None = field(default=None, repr=False)  # it can identify a person
    """A decimal in the task's unit, or an ISO 8601 date that may be partial."""

    @classmethod
    def of(cls, label: int | None, value: str | None = None) -> "Answer | None":
        return None if label is None else cls(label, value)


class Candidate(NamedTuple):
    """One of the answers that a note offers."""

    answer: Answer
    probability: float
    spans: tuple[Span, ...] = ()
    """Where in `Text.body` it was read. One that was worked out has a span for each part."""
    remark: str = ""
    """How it was worked out, or why it is doubtful."""

    def sentences(self, body: str) -> list[Span]:
        """Each span's sentence, or as much of it as is near. Those that overlap are joined."""
        found: list[Span] = []
        for start, end in (_sentence(body, *span) for span in sorted(self.spans)):
            if found and start <= found[-1][1]:
                start = found.pop()[0]
            found.append((start, end))
        return found


class Mention(NamedTuple):
    """A number or a date in a note, as any task would read it."""

    start: int
    end: int
    written: str
    """A decimal or an ISO date."""
    unit: str
    form: str
    """How it is put, such as the numerator of "2/14"."""
    remark: str = ""
    basis: Span | None = None
    """The other words that it was worked out from."""


class AnswerType(ABC):
    """What a task's answers mean: how they are typed, written and compared."""

    symbols: tuple[str, ...]
    """How each label is written where no note is at hand."""
    classes: tuple[str, ...]
    """The labels that mean the same on every note. Only those have a share of the notes, a
    calibration, a place in a confusion matrix, or a voter that learns them."""
    columns: tuple[str, ...] = ()
    """What a table must show beside a text for anyone to answer it."""
    takes_value = False
    has_mean = False
    hint: str
    """What may be typed, as a phrase."""

    @abstractmethod
    def parse(
        self,
        written: str,
        text: "Text | None" = None,
        date_order: DateOrder | None = None,
        decimal_mark: str = ".",
    ) -> Answer:
        """What a person typed, or a cell holds. The error names the cause and quotes nothing."""

    def format(self, answer: Answer, text: "Text | None" = None) -> str:
        """For a cell. `parse` reads it back."""
        return self.symbols[answer.label] if answer.value is None else answer.value

    def describe(self, answer: Answer, text: "Text | None" = None) -> str:
        """For a screen or a message."""
        return self.format(answer, text)

    def cell(self, answer: Answer) -> str | int | float | date:
        """For a file whose cells have types."""
        return self.format(answer)

    def magnitude(self, answer: Answer) -> float | None:
        """A value as a number that can be averaged. A date is its day's ordinal."""
        return None

    def of_magnitude(self, magnitude: float) -> Answer:
        """The inverse of `magnitude`, rounded as a summary would be."""
        return Answer(round(magnitude))

    def span(self, answer: Answer) -> tuple[float, float]:
        """The least and the greatest magnitude that an answer may mean. A month is a range."""
        magnitude = self.magnitude(answer)
        return (answer.label,) * 2 if magnitude is None else (magnitude,) * 2

    def matches(self, answer: Answer | None, truth: Answer | None) -> bool:
        """Whether `answer` counts as right. No answer never does."""
        return answer is not None and answer == truth

    def check(self, answer: Answer, text: "Text") -> None:
        """Refuse an answer that this text cannot be given."""
        size = len(text.choices or self.symbols)
        if not 0 <= answer.label < size or answer.value is not None:
            raise InputError(f"This note has {size} labels to choose from.")

    def index(self, symbol: str) -> int | None:
        return self.symbols.index(symbol) if symbol in self.symbols else None

    def shares(self, of_classes: Sequence[float], size: int) -> list[float]:
        """What to expect of a note with `size` labels, before it is read."""
        return list(of_classes)

    @property
    def is_complete(self) -> bool:
        """Whether there is anything to choose between."""
        return len(self.symbols) >= 2


class Labels(AnswerType):
    """Every note is given one of the task's labels."""

    hint = "one of the labels"

    def __init__(self, names: tuple[str, ...], find: Callable[[str], int | None]) -> None:
        self.symbols, self.classes, self._find = names, names, find

    def parse(
        self,
        written: str,
        text: "Text | None" = None,
        date_order: DateOrder | None = None,
        decimal_mark: str = ".",
    ) -> Answer:
        if (label := self._find(written)) is None:
            raise InputError(f"There is no such label. The labels are: {', '.join(self.symbols)}.")
        return Answer(label)

    def index(self, symbol: str) -> int | None:
        return self._find(symbol)


class OwnChoices(AnswerType):
    """Each note brings its answers, as in multiple choice, so a label is only a position."""

    symbols, classes, columns = tuple(CHOICE_LETTERS), (), ("choices",)
    hint = "one of the choices, or its letter"

    def parse(
        self,
        written: str,
        text: "Text | None" = None,
        date_order: DateOrder | None = None,
        decimal_mark: str = ".",
    ) -> Answer:
        choices = text.choices if text else self.symbols
        return Answer(CHOICE_LETTERS.index(choice_letter(written, choices, is_index=False)))

    def describe(self, answer: Answer, text: "Text | None" = None) -> str:
        return (text.choices if text else self.symbols)[answer.label]

    def shares(self, of_classes: Sequence[float], size: int) -> list[float]:
        return [1 / size] * size


class ValueType(AnswerType):
    """A note states a value or does not. A suggested value is one of the note's mentions."""

    symbols = classes = VALUE_LABELS
    takes_value = True
    leanings: Mapping[str, float]
    """The log odds that a form of mention starts with, before any review."""
    reads_note_date = False
    """Whether one text may mean another value in a note of another date."""
    counted: str = ""
    """The words for what is counted, where a note's counts may have to be added up."""

    def parse(
        self,
        written: str,
        text: "Text | None" = None,
        date_order: DateOrder | None = None,
        decimal_mark: str = ".",
    ) -> Answer:
        written = written.translate(_FULL_WIDTH)
        if (plain := _plain(written)) in _NOT_STATED:
            return Answer(NOT_STATED)
        if not 0 < len(plain) <= _LONGEST_VALUE:
            raise InputError(f"Give {self.hint}.")
        value = self._read(" ".join(written.split()), date_order, decimal_mark)
        if not self.allows(value):
            raise InputError(f"That is out of range. Give {self.hint}.")
        return Answer(STATED, value)

    def check(self, answer: Answer, text: "Text") -> None:
        if answer != self.parse(answer.value or VALUE_LABELS[NOT_STATED]):
            raise InputError(f"Give {self.hint}.")

    @staticmethod
    @abstractmethod
    def convention(bodies: Iterable[str]) -> str:
        """How these notes write what could be read two ways. Empty if they do not show it."""

    @staticmethod
    @abstractmethod
    def mentions(body: str, note_date: str = "", convention: str = "") -> list[Mention]:
        """In the note's order. They are the same for every task of this type."""

    @abstractmethod
    def value_of(self, written: str, unit: str) -> str | None:
        """A mention as this task's value. None if it cannot be one."""

    @abstractmethod
    def allows(self, value: str) -> bool:
        """Whether it lies in the task's range."""

    @abstractmethod
    def traits(self, written: str, unit: str) -> Mapping[str, float]:
        """What to learn from in a mention itself, each with the log odds that it starts with."""

    @abstractmethod
    def _read(self, written: str, date_order: DateOrder | None, decimal_mark: str) -> str: ...


def choice_letter(label: str, choices: tuple[str, ...], *, is_index: bool) -> str:
    """The letter of the choice that a label names by its text, its letter or its index."""
    letters = CHOICE_LETTERS[: len(choices)]
    by_index = {str(index): letter for index, letter in enumerate(letters)}.get(label)
    if is_index and by_index:
        return by_index
    by_letter = label.strip("().").upper()
    named = dict(zip(letters, choices, strict=True))
    by_text = [letter for letter, choice in named.items() if choice == label] or [
        letter for letter, choice in named.items() if _plain(choice) == _plain(label)
    ]
    meanings = {*by_text[:1], *([by_letter] if by_letter in named else [])}
    if not meanings:
        raise InputError("the label is neither one of the choices nor a choice's letter")
    if len(meanings) > 1 or by_index not in (None, *meanings):
        raise InputError("the label could mean two of the choices; write its letter as (A)")
    return meanings.pop()


def lowered(body: str) -> str:
    """In lower case, with every character in its place."""
    return body.replace("İ", "i").lower()


def as_answer(given: Answer | int | None) -> Answer | None:
    """A label alone is an answer with no value."""
    return given if given is None or isinstance(given, Answer) else Answer(int(given))


def _sentence(body: str, first: int, last: int) -> Span:
    earliest, latest = max(first - _MOST_CONTEXT, 0), last + _MOST_CONTEXT
    stops = [one.end() for one in _STOP.finditer(body, earliest, first - _LEAST_CONTEXT)]
    start = stops[-1] if stops else earliest and (body.find(" ", earliest, first) + 1 or first)
    if stop := _STOP.search(body, last + _LEAST_CONTEXT, latest):
        return start, stop.start() + 1
    return start, len(body) if latest >= len(body) else max(body.rfind(" ", last, latest), last)


def _plain(written: str) -> str:
    return " ".join(written.replace("_", " ").casefold().split())
