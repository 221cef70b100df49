"""The counts in a note that may have to be added up, as over a report's specimens.

The parts of a sum are put alike and stand near each other. Which of the sums offered is the
answer, if any, is learned like any other choice.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.values.mentions import hashed

_GAPS = (10**9, 45, 20)
"""The most words between two parts: sums over the note, over a section and over a list."""
_RESTATED_WITHIN = 16
_AFTER_A_NAME = [hashed(mark) for mark in ".:,"]


class Counts(NamedTuple):
    """Mentions in order, as columns."""

    notes: Ints
    places: Ints
    amounts: Floats
    shapes: Ints
    plain: Bools
    """A whole number on its own."""
    numerators: Bools
    denominators: Bools
    around: Ints
    """(mentions, side, step) The words before and after."""
    counted: Bools
    """Which of those words name what is counted."""


class Sum(NamedTuple):
    parts: Ints
    total: int
    family: str


def sums(counts: Counts) -> list[Sum]:
    found: dict[bytes, Sum] = {}
    for family, chosen in _families(counts):
        rows = _once_each(counts, np.flatnonzero(chosen))
        is_new_note, gaps = np.diff(counts.notes[rows]) != 0, np.diff(counts.places[rows])
        for most in _GAPS:
            ends = [0, *np.flatnonzero(is_new_note | (gaps > most)) + 1, len(rows)]
            for at in np.flatnonzero(np.diff(ends) > 1):
                parts = rows[ends[at] : ends[at + 1]]
                if (key := parts.tobytes()) not in found:
                    found[key] = Sum(parts, int(counts.amounts[parts].sum()), family)
    return list(found.values())


def _families(counts: Counts) -> Iterator[tuple[str, Bools]]:
    before, after = counts.around[:, 0], counts.around[:, 1]
    named_before, is_near = counts.counted[:, 0, :5].any(axis=1), counts.counted.any(axis=(1, 2))
    things = counts.counted[:, 1, :4].any(axis=1) & ~np.isin(after[:, 0], _AFTER_A_NAME)
    things = counts.plain & (things | (named_before & (before[:, 0] == hashed("x"))))
    yield "things", things  # "two benign nodes", "nodes x4"
    yield "denominators", counts.denominators & is_near
    yield "numerators", counts.numerators & is_near
    yield "both", things | (counts.denominators & is_near)
    listed = counts.plain & named_before & (before[:, 0] == hashed(":"))
    for heading in np.unique(before[listed, 1]):  # "nodes examined: 9"
        yield "listed", listed & (before[:, 1] == heading)


def _once_each(counts: Counts, rows: Ints) -> Ints:
    """Without the first of "two of nine (2/9)" or of "nine nodes (0/9)"."""
    is_restated = (
        (np.diff(counts.places[rows]) < _RESTATED_WITHIN)
        & (np.diff(counts.amounts[rows]) == 0)
        & (np.diff(counts.shapes[rows]) != 0)
        & ~counts.plain[rows[1:]]
    )
    return np.delete(rows, np.flatnonzero(is_restated))
