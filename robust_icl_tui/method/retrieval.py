"""Retrieval: the few short passages of a long text that are most likely to answer a question.

A hit is a place that points to the answer: a term, a label's name, a word of the question. Each
hit offers the words around it as a window. Windows are taken greedily, each by what it adds.

>>> text = "Margins inked. Sent to theatre. The margins are free."
>>> hits = [Hit(0, 7, "margin", 1), Hit(36, 43, "margin", 1)]
>>> [text[a:b] for a, b in passages(text, [(0, 14), (15, 31), (32, 53)], hits, room=40)]
['The margins are free.']
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robust_icl_tui.method.arrays import TINY, Floats

Span = tuple[int, int]

_BEFORE, _AFTER, _LEAST_AFTER = 70, 80, 14
"""Characters around a hit. A heading's answer may follow a full stop, so a short sentence that
ends straight after its hit takes in the next."""
_BEFORE_A_QUALIFIED = 200
"""A denial may stand at the head of a long list."""
_SHORTEST, _NEAR = 30, 40
_MOST_HITS = 400
_VERDICT_WORTH, _HEADING_WORTH, _NUMBER_WORTH = 1.2, 0.5, 0.2
_LEAST_GAIN = 0.22
"""Of the best window's. Room that is left over is not filled with chaff."""
_SAID_AGAIN = 0.5
"""What a cue is still worth after each window that holds it."""
_LAST_PLACE = 0.6
"""What a hit at the end of a text is worth against one at its start."""
_SPACE = re.compile(r"\s+")
_VERDICT = re.compile(
    r"\b(?:no|not|none|yes|negative|positive|present|absent|identified|seen|free|clear|"
    r"(?:un)?involve\w*|denie[sd]|without|confirm\w*)\b",
    re.IGNORECASE,
)
_HEADING = re.compile(r"[\w ()/-]{0,24}:")
_NUMBER = re.compile(r"\d")


class Hit(NamedTuple):
    start: int
    end: int
    cue: str
    """Hits of one cue say much the same, so a window counts it once."""
    worth: float
    opens: bool = True
    """Whether it is reason enough to read a place, or only ranks the places of others."""
    answers: bool = False
    """Whether it names an answer."""
    is_qualified: bool = False
    """Whether other words of its sentence keep it from counting."""


def passages(text: str, sentences: Sequence[Span], hits: Sequence[Hit], room: int) -> list[Span]:
    """The best first, within `room` characters in all. None overlaps another."""
    hits = sorted(sorted(hits, key=lambda hit: -hit.worth)[:_MOST_HITS])
    starts, counts = [hit.start for hit in hits], Counter(hit.cue for hit in hits)
    offered: dict[Span, tuple[dict[str, float], float]] = {}
    for hit in hits:
        if hit.opens:
            start, end = window = _window(text, sentences, hit)
            inside = hits[bisect_left(starts, start) : bisect_right(starts, end - 1)]
            inside.sort(key=lambda one: one.worth)
            cues = {one.cue: one.worth / counts[one.cue] ** 0.25 for one in inside}
            plainness = max(_plainness(text, hit, window), offered.get(window, (cues, 0))[1])
            offered[window] = (cues, plainness)
    chosen: list[Span] = []
    said: Counter[str] = Counter()

    def gain(window: Span) -> float:
        cues, plainness = offered[window]
        new = sum(worth * _SAID_AGAIN ** said[cue] for cue, worth in cues.items())
        return new * plainness * _length(_without(window, chosen)) / max(_length(window), 1)

    least = _LEAST_GAIN * max(map(gain, offered), default=0)
    while offered and room >= _SHORTEST and gain(best := max(offered, key=gain)) >= least:
        cues, _ = offered.pop(best)
        part = _without(best, chosen)
        if 0 < _length(part) <= room or not chosen:
            chosen.append(part)
            said.update(cues.keys())
            room -= _length(part)
    return chosen


def closest_in_meaning(query: Floats, sentences: Floats) -> list[int]:
    """The rows of one text's embedded sentences, the nearest to the query first.

    What all the sentences share is left out of the query, or "the patient" would win every time.

    >>> closest_in_meaning(np.array([0.9, 0.4]), np.array([[1, 0], [1, 0], [0.6, 0.8]]))[0]
    2
    """
    shared = sentences.mean(axis=0)
    own = query - shared * (query @ shared) / max(shared @ shared, TINY)
    return list(np.argsort(-(sentences @ own), kind="stable").tolist())


def _window(text: str, sentences: Sequence[Span], hit: Hit) -> Span:
    """The hit's sentence, or as many whole words of it as are near."""
    at = max(bisect_right(sentences, (hit.start, len(text))) - 1, 0)
    start, end = min(sentences[at][0], hit.start), max(sentences[at][1], hit.end)
    is_heading = hit.end - start <= _NEAR and end - hit.end < _LEAST_AFTER
    if is_heading and at + 1 < len(sentences) and not _VERDICT.search(text, start, end):
        end = max(end, sentences[at + 1][1])
    first = hit.start - (_BEFORE_A_QUALIFIED if hit.is_qualified else _BEFORE)
    if start < first:
        space = _SPACE.search(text, first, hit.start)
        start = space.end() if space else hit.start
    if end > hit.end + _AFTER:
        spaces = _SPACE.finditer(text, hit.end, hit.end + _AFTER + 1)
        end = max((space.start() for space in spaces), default=hit.end)
    return start, end


def _plainness(text: str, hit: Hit, window: Span) -> float:
    """More for a place that gives a verdict or a figure, heads a field, or comes early."""
    near = max(window[0], hit.start - _NEAR), min(window[1], hit.end + _NEAR)
    worth = 1 + _VERDICT_WORTH * bool(hit.answers or _VERDICT.search(text, *near))
    worth += _HEADING_WORTH * bool(_HEADING.match(text, hit.end))
    worth += _NUMBER_WORTH * bool(_NUMBER.search(text, *window))
    return worth * (1 - (1 - _LAST_PLACE) * window[0] / len(text))


def _without(window: Span, taken: Sequence[Span]) -> Span:
    start, end = window
    for first, last in taken:
        if first <= start < last:
            start = last
        elif start < first < end:
            end = first
    return start, max(start, end)


def _length(span: Span) -> int:
    return span[1] - span[0]
