"""The two kinds of answer that a task can take, behind one interface."""

import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

CHOICE_LETTERS = string.ascii_uppercase


class AnswerSet(ABC):
    """A label is stored as an index. This says what an index means."""

    symbols: tuple[str, ...]
    """How each index is written where no note is at hand."""
    classes: tuple[str, ...]
    """The answers that mean the same on every note. Only those have a share of the notes, a
    calibration, a place in a confusion matrix, or a voter that learns them."""
    columns: tuple[str, ...]
    """What a table must show beside a text for anyone to answer it."""

    @abstractmethod
    def index(self, symbol: str) -> int | None: ...

    @abstractmethod
    def shares(self, of_classes: Sequence[float], size: int) -> list[float]:
        """What to expect of a note with `size` answers, before it is read."""

    @property
    def is_complete(self) -> bool:
        """Whether there is anything to choose between."""
        return len(self.symbols) >= 2


class SharedLabels(AnswerSet):
    """Every note is given one of the task's labels."""

    def __init__(self, names: tuple[str, ...], find: Callable[[str], int | None]) -> None:
        self.symbols, self.classes, self.columns, self._find = names, names, (), find

    def index(self, symbol: str) -> int | None:
        return self._find(symbol)

    def shares(self, of_classes: Sequence[float], size: int) -> list[float]:
        return list(of_classes)


class OwnChoices(AnswerSet):
    """Each note brings its answers, as in multiple choice, so an index is only a position."""

    symbols, classes, columns = tuple(CHOICE_LETTERS), (), ("choices",)

    def index(self, symbol: str) -> int | None:
        return self.symbols.index(symbol) if symbol in self.symbols else None

    def shares(self, of_classes: Sequence[float], size: int) -> list[float]:
        return [1 / size] * size
