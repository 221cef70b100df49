"""What notes offer as one task's answer, and the features that each offer is judged by.

An offer is a mention that fits the task, a sum of counts, or "not stated". Before any review it
is scored by the question's words nearby, its unit and its form. Reviews then weigh the words around
it, fading with distance, and its size, rank and place in the note.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.values.mentions import (
    COLUMNS,
    WINDOW,
    Numbering,
    Scanned,
    Scanner,
    hashed,
    stems,
)
from robust_icl_tui.method.values.sums import Counts, Sum, sums

FEATURES = 1 << 20
NOT_STATED = 0
"""Its number among the values."""
MOST_OFFERS = 300
"""Of one note's mentions."""
_MENTIONS_AT_ONCE = 20_000

FADING = {"word": 0.92, "stop": 0.4, "mention": 0.5, "common": 0.4}
"""What a word's weight is multiplied by: for each word, sentence end and other mention on the way
to it, and if it is a common word."""
PRIOR = {
    "named before": 5.0,
    "named after": 3.0,
    "asked": 1.0,
    "counting": 0.5,
    "rival": -1.0,
    "earlier": -1.0,
    "out of order": -2.0,
    "sum": -1.5,
    "part of a sum": -1.0,
    "not stated": 1.5,
}
"""Log odds before any review."""
SPREAD = {
    "sided word": 1.3,
    "word": 1.0,
    "phrase": 0.8,
    "trait": 1.0,
    "form": 2.2,
    "shape": 0.7,
    "cue": 1.0,
    "order": 1.0,
    "scale": 0.3,
    "not stated": 2.0,
}
"""The prior standard deviation of each group of weights."""

_TRAITS = 6
_KINDS = np.dtype(
    [("value", "i8"), ("size", "f8"), ("prior", "f8"), ("traits", "i8", _TRAITS), ("whole", "?")]
)
_STOPS = [hashed(mark) for mark in ".;\n"]
_COMMON = stems(["the a an of on in at to and or with for was were is are had has he she his her"])
_COMMON += [*stems(["it that as by"]), *map(hashed, ",.;:()0")]
_STEPS = np.arange(1, WINDOW + 1)


class Reading(NamedTuple):
    """A mention as one task's value."""

    value: str
    magnitude: float
    traits: Mapping[str, float]


@dataclass(frozen=True)
class Question:
    """What is known of a task before any review."""

    names: Sequence[str]
    """The words that name the thing asked for."""
    words: Sequence[str]
    """The question's other words."""
    rivals: Sequence[str]
    """The words that name other things."""
    counted: Sequence[str]
    """The words for what is counted, where a note's counts may have to be added up."""
    leanings: Mapping[str, float]
    """The log odds of each form of mention."""
    order: str
    """Whether it asks for the "highest", "lowest", "first" or "last". It may be empty."""
    read: Callable[[str, str], Reading | None]
    """Given a mention's amount and unit."""


@dataclass(frozen=True)
class Offers:
    """A row for each offer, by note. A note's last is "not stated"."""

    notes: Ints
    values: Ints
    mentions: NDArray[np.void]
    parts: Mapping[int, NDArray[np.void]]
    """The mentions that a sum's row adds up."""
    prior: Floats
    features: Ints
    """(rows, F) Which weights count."""
    sizes: Floats
    """(rows, F) How much, in units of the weight's prior standard deviation."""


@dataclass
class _Found:
    """Mentions that fit the task, as columns."""

    notes: Ints
    mentions: NDArray[np.void]
    kinds: NDArray[np.void]
    forms: Ints
    """Hashed."""
    place: Floats
    """From 0 to 1, in its note."""
    around: Ints
    """(mentions, side, step) The words before and after, the nearest first."""
    fading: Floats
    counted: Bools
    cues: Floats
    """(mentions, 5) How near the question's words are: the first five of `PRIOR`."""
    prior: Floats

    def __getitem__(self, rows: Ints | Bools) -> "_Found":
        return _Found(*(column[rows] for column in vars(self).values()))


class Offering:
    """Makes one task's offers, and numbers their values."""

    def __init__(self, scanner: Scanner, question: Question) -> None:
        self._scanner, self._question = scanner, question
        self.values: Numbering[str | None] = Numbering([None])
        self._kinds = np.zeros(0, _KINDS)
        names, words = stems(question.names), stems(question.words)
        rivals = list({*stems(question.rivals)} - {*names, *words})
        self._roles = np.zeros(FEATURES, np.uint8)
        for role, own in enumerate(
            (names, words, stems(question.counted), rivals, _STOPS, _COMMON)
        ):
            self._roles[np.array(own, int) % FEATURES] |= 1 << role

    def offers(self, scanned: Sequence[Scanned]) -> Offers:
        found = self._found_in_batches(scanned)
        plain, added = len(found.notes), self._sums(found)
        parts = [found.mentions[one.parts] for one in added]
        if added:
            found = self._with_sums(found, added)
        is_sum = np.arange(len(found.notes)) >= plain
        n_parts = np.array([0] * plain + [min(len(one), 4) for one in parts], int)
        order = _Order(found, is_sum)
        found.prior = found.prior + PRIOR["earlier"] * order.earlier
        ahead = {"highest": order.larger, "lowest": order.smaller, "first": order.earlier}
        ahead["last"] = -order.earlier
        found.prior += PRIOR["out of order"] * ahead.get(self._question.order, 0)
        features, sizes = _stacked(list(_features(found, order, n_parts)), len(is_sum))

        notes = np.concatenate([found.notes, np.arange(len(scanned))])
        by_note = np.argsort(notes, kind="stable")

        def joined(column: NDArray[Any]) -> NDArray[Any]:
            silent = np.zeros((len(scanned), *column.shape[1:]), column.dtype)
            return np.concatenate([column, silent])[by_note]

        values, prior, sizes = joined(found.kinds["value"]), joined(found.prior), joined(sizes)
        prior[values == NOT_STATED] = PRIOR["not stated"]
        sizes[values == NOT_STATED, 0] = SPREAD["not stated"]
        rows = np.argsort(by_note)[plain : plain + len(parts)].tolist()
        of_sums = dict(zip(rows, parts, strict=True))
        mentions = joined(found.mentions)
        return Offers(notes[by_note], values, mentions, of_sums, prior, joined(features), sizes)

    def _read(self, kinds: Ints | list[int]) -> NDArray[np.void]:
        """Each amount and unit is converted once. One that does not fit has the value -1."""
        new = self._scanner.kinds.listed[len(self._kinds) :]
        read = np.zeros(len(new), _KINDS)
        read["value"] = -1
        for at, (written, unit) in enumerate(new):
            if found := self._question.read(written, unit):
                value, size, traits = found
                hashes = [*map(hashed, traits), *[0] * _TRAITS][:_TRAITS]
                read[at] = self.values[value], size, sum(traits.values()), hashes, written.isdigit()
        self._kinds = np.concatenate([self._kinds, read])
        return self._kinds[kinds]

    def _found_in_batches(self, scanned: Sequence[Scanned]) -> _Found:
        """A chart with pages of results offers only its likeliest, which bounds the memory."""
        batches = np.cumsum([len(one.mentions) for one in scanned]) // _MENTIONS_AT_ONCE
        ends = [0, *np.flatnonzero(np.diff(batches)) + 1, len(scanned)]
        kept = []
        for start, end in pairwise(ends):
            found = self._found(scanned[start:end])
            ranks = np.arange(len(found.notes)) - np.searchsorted(found.notes, found.notes)
            if (ranks >= MOST_OFFERS).any():
                order = np.lexsort((-found.prior, found.notes))
                found = found[np.sort(order[ranks < MOST_OFFERS])]
            found.notes = found.notes + start
            kept.append(vars(found).values())
        return found if len(kept) == 1 else _Found(*map(np.concatenate, zip(*kept, strict=True)))

    def _found(self, scanned: Sequence[Scanned]) -> _Found:
        forms = self._scanner.forms
        words = np.frombuffer(b"".join(one.words.data for one in scanned), np.int32)
        mentions = np.frombuffer(
            b"".join(one.mentions.tobytes() for one in scanned), COLUMNS
        ).copy()
        notes = np.repeat(
            np.arange(len(scanned)), np.array([len(one.mentions) for one in scanned], int)
        )
        lengths = np.array([len(one.words) for one in scanned], int)
        place = mentions["start"] / np.array([one.length for one in scanned])[notes]
        mentions["at"] += (np.cumsum(lengths) - lengths)[notes]
        is_mention = np.zeros(len(words), np.uint8)
        is_mention[mentions["at"][mentions["form"] != forms["none"]]] = True
        kinds = self._read(mentions["kind"])
        fits = kinds["value"] >= 0
        notes, mentions, kinds, place = notes[fits], mentions[fits], kinds[fits], place[fits]

        places = (mentions["at"] + np.stack([-_STEPS, _STEPS])[:, :, None]).transpose(2, 0, 1)
        around = words[places]
        roles = (self._roles[words & (FEATURES - 1)] | is_mention << 6)[places]
        named, asked, counted, rival, stops, common, others = (
            roles & 1 << at > 0 for at in range(7)
        )
        fading = _faded(stops, FADING["stop"])
        fading *= FADING["word"] ** np.arange(WINDOW, dtype="f4")
        near = fading * _faded(others, FADING["mention"])
        cues = np.column_stack(
            [
                (named * near).max(axis=2),
                np.minimum((asked * fading).sum(axis=(1, 2)), 1.5),
                (counted * near)[:, 1, :4].max(axis=1),
                (rival[:, 0] * near[:, 0]).max(axis=1),
            ]
        )
        by_cue = cues * list(PRIOR.values())[:5]
        leanings = np.array([self._question.leanings.get(one, 0) for one in forms.listed])
        prior = by_cue[:, :2].max(axis=1) + by_cue[:, 2:].sum(axis=1)
        prior += leanings[mentions["form"]] + kinds["prior"]
        fading *= 1 - np.float32(1 - FADING["common"]) * common
        _merge_restatements(mentions["at"], kinds)
        hashes = np.array([hashed(one) for one in forms.listed])[mentions["form"]]
        found = _Found(notes, mentions, kinds, hashes, place, around, fading, counted, cues, prior)
        # "No" and "negative" are a count of zero only beside what is asked about.
        is_about = (cues[:, :2].max(axis=1) > 0.1) | counted.any(axis=(1, 2))
        is_kept = is_about | (mentions["form"] != forms["none"])
        return found if is_kept.all() else found[is_kept]

    def _sums(self, found: _Found) -> list[Sum]:
        if not self._question.counted:
            return []

        def whole(*forms: str) -> Bools:
            is_formed = np.isin(found.forms, [*map(hashed, forms)])
            return np.asarray(np.logical_and(found.kinds["whole"], is_formed))

        at, shapes = found.mentions["at"], found.mentions["shape"]
        forms = whole("digits", "word", "after dash"), whole("part"), whole("of")
        counts = Counts(
            found.notes, at, found.kinds["size"], shapes, *forms, found.around, found.counted
        )
        return [one for one in sums(counts) if self._question.read(str(one.total), "")]

    def _with_sums(self, found: _Found, added: Sequence[Sum]) -> _Found:
        """A sum is judged by the words around its middle part."""
        plain = len(found.notes)
        middles = [one.parts[len(one.parts) // 2] for one in added]
        found = found[np.concatenate([np.arange(plain), middles])]
        found.kinds[plain:] = self._read([self._scanner.kinds[str(one.total), ""] for one in added])
        found.forms[plain:] = [hashed(f"sum of {one.family}") for one in added]
        found.prior[plain:] += PRIOR["sum"]
        parts = np.concatenate([one.parts for one in added])
        totals = np.repeat([one.total for one in added], [len(one.parts) for one in added])
        found.prior[parts[found.kinds["size"][parts] < totals]] += PRIOR["part of a sum"]
        return found


class _Order:
    """How each offer stands among its note's mentions, each weighed by its prior chance."""

    def __init__(self, found: _Found, is_sum: Bools) -> None:
        notes, sizes = found.notes, found.kinds["size"]
        shares = np.exp(found.prior) * ~is_sum
        shares /= np.bincount(notes, shares)[notes]
        self.earlier = _share_below(notes, found.mentions["at"], shares)
        self.smaller = _share_below(notes, sizes, shares)
        self.larger = _share_below(notes, -sizes, shares)
        self.agreeing = 1 - self.smaller - self.larger - shares
        groups = np.unique(notes << 32 | found.kinds["value"], return_inverse=True)[1]
        self.repeats = np.bincount(groups, ~is_sum)[groups]


def _features(found: _Found, order: _Order, n_parts: Ints) -> Iterator[tuple[Any, Any]]:
    """Groups of features: which ones each offer has, and how much of them."""
    around, fading, sides = found.around, found.fading, np.arange(2)
    yield around[:, 0], SPREAD["sided word"] * fading[:, 0]
    yield around[:, 1], SPREAD["sided word"] * fading[:, 1]
    yield around.reshape(-1, 2 * WINDOW), SPREAD["word"] * fading.reshape(-1, 2 * WINDOW)
    yield around[:, :, 0] + sides, SPREAD["phrase"]
    yield around[:, :, 0] * 31 + around[:, :, 1] + sides, SPREAD["phrase"]
    yield found.kinds["traits"], SPREAD["trait"] * (found.kinds["traits"] != 0)
    yield found.forms, SPREAD["form"]
    yield found.mentions["shape"], SPREAD["shape"]
    yield n_parts > 0, SPREAD["trait"]
    yield 2 * n_parts + (order.repeats > 0), SPREAD["trait"] * (n_parts > 0)
    yield np.broadcast_to(np.arange(5), found.cues.shape), found.cues * SPREAD["cue"]
    yield 0, found.prior * SPREAD["scale"]
    for size in (found.place, order.agreeing, np.log1p(order.repeats) / 2):
        yield 0, size * SPREAD["order"]
    for share in (order.earlier, order.smaller, order.larger):
        yield 0, share * 2 * SPREAD["order"]
        yield np.digitize(share, (0.03, 0.2, 0.5)), SPREAD["order"]


def _stacked(groups: Sequence[tuple[Any, Any]], rows: int) -> tuple[Ints, Floats]:
    """Feature 0 is kept for "not stated"."""
    widths = [ids.shape[1] if np.ndim(ids) == 2 else 1 for ids, _ in groups]
    features, sizes = np.empty((rows, sum(widths)), "i4"), np.empty((rows, sum(widths)), "f4")
    for at, ((ids, size), end) in enumerate(zip(groups, np.cumsum(widths), strict=True)):
        columns = slice(end - widths[at], end) if np.ndim(ids) == 2 else end - 1
        features[:, columns] = (np.asarray(ids, "i4") + at * 50021) & (FEATURES - 1)
        sizes[:, columns] = size
    return np.maximum(features, 1, out=features), sizes


def _faded(marks: Bools, factor: float) -> Floats:
    """For each word, `factor` to the power of the marks between it and the mention."""
    between = np.cumsum(marks, axis=2, dtype=np.int8) - marks
    faded: Floats = (factor ** np.arange(WINDOW, dtype="f4"))[between]
    return faded


def _merge_restatements(places: Ints, kinds: NDArray[np.void]) -> None:
    """In "89 kg (196 lb)" both stand for the one that is in the task's unit."""
    sizes, gains = kinds["size"], np.diff(kinds["prior"])
    is_same = (np.diff(places) <= 3) & np.isclose(sizes[:-1], sizes[1:], rtol=0.02)
    for at in np.flatnonzero(is_same & (gains != 0)):
        kept, other = (at + 1, at) if gains[at] > 0 else (at, at + 1)
        kinds["value"][other], sizes[other] = kinds["value"][kept], sizes[kept]


def _share_below(notes: Ints, keys: Floats | Ints, shares: Floats) -> Floats:
    """For each row, the summed shares of its note's rows with a smaller key."""
    order = np.lexsort((keys, notes))
    before = np.concatenate([[0], np.cumsum(shares[order])])[:-1]
    is_new_note = np.diff(notes[order], prepend=-1) != 0
    is_new_key = is_new_note | (np.diff(keys[order], prepend=0) != 0)
    of_key, of_note = (np.maximum.accumulate(before * new) for new in (is_new_key, is_new_note))
    found = np.empty(len(order))
    found[order] = of_key - of_note
    return found
