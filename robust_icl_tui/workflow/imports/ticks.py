"""A column whose cells list the options that were ticked, each of which is a yes/no task."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import cleaned
from robust_icl_tui.files.label_cells import listed_labels

_SEPARATORS = ("|", ";", "#", ",")
_NOTHING_TICKED = frozenset(map(name_key, ("none", "none of these", "none of the above")))


class Ticks:
    def __init__(self, options: Sequence[NamedTask], cells: Iterable[str]) -> None:
        self.options = [one.option for one in options]
        self._ids = {name_key(words): one.id for one in options for words in (one.name, one.option)}
        self._ticked: dict[str, set[int]] = {}
        self.unknown: dict[str, str] = {}
        """Each listed word that is no option, with the first cell that has it."""
        for cell in filter(None, dict.fromkeys(map(cleaned, cells))):
            with suppress(InputError):  # its row is refused when it is read
                self._ticked[cell] = self._read(cell)
        self.ever_ticked = set[int]().union(*self._ticked.values())

    def answer(self, task_id: int, cell: str) -> str:
        """An empty list ticks nothing, and a blank is no answer."""
        if not cell:
            return ""
        ticked = self._ticked[cell] if cell in self._ticked else self._read(cell)
        return "yes" if task_id in ticked else "no"

    def _read(self, cell: str) -> set[int]:
        listed = listed_labels(cell)
        keys = {
            name_key(words): words for words in (self._split(cell) if listed is None else listed)
        }
        for key in keys:
            if key not in self._ids and key not in _NOTHING_TICKED:
                self.unknown.setdefault(keys[key], cell)
        return {self._ids[key] for key in keys if key in self._ids}

    def _split(self, cell: str) -> list[str]:
        """An option may itself hold a comma, so the way that finds most options is taken."""
        if name_key(cell) in self._ids:
            return [cell]
        ways = ([*filter(None, map(str.strip, cell.split(mark)))] for mark in _SEPARATORS)
        return max(ways, key=lambda way: sum(name_key(piece) in self._ids for piece in way))
