"""Fitting texts to a window: notes are cut into parts, examples are shortened."""

import re
from collections.abc import Callable, Sequence

from robust_icl_tui.inference.interface import Span

Count = Callable[[str], int]
"""The number of tokens in a string."""

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
_BREAKS = (_SENTENCE_END, re.compile(r"\s+"))
_SHORTEST_SENTENCE = 60
"""Characters. A heading, a "Dr." or a "No." means little alone, and stays with what follows."""


def split(text: str, limit: int, count: Count) -> list[Span]:
    """Spans of at most `limit` tokens that cover the text, ending at sentences where they can."""
    spans = []
    start = 0
    while start < len(text):
        end = _furthest_end(text, start, limit, count)
        spans.append((start, end))
        start = end
    return spans or [(0, 0)]


def sentences(text: str, limit: int, count: Count) -> list[Span]:
    """Like `split`, with each sentence in a span of its own."""
    spans = []
    start = 0
    while start < len(text):
        found = _SENTENCE_END.search(text, start + _SHORTEST_SENTENCE)
        end = found.end() if found else len(text)
        spans += [(start + a, start + b) for a, b in split(text[start:end], limit, count)]
        start = end
    return spans or [(0, 0)]


def shorten(texts: Sequence[str], room: int, count: Count) -> list[str]:
    """Trim the longest texts, and no others, until all fit in `room` tokens."""
    sizes = [count(text) for text in texts]
    fitted = list(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=sizes.__getitem__)):
        share = room // (len(texts) - done)
        if sizes[index] > share:
            end = _furthest_end(texts[index], 0, max(share - 2, 1), count)
            fitted[index] = texts[index][:end].rstrip() + " ..."
        room -= min(sizes[index], share)
    return fitted


def _furthest_end(text: str, start: int, limit: int, count: Count) -> int:
    length = min(len(text) - start, limit * 8)
    while length > 1 and (tokens := count(text[start : start + length])) > limit:
        length = max(1, min(length - 1, int(length * limit / tokens * 0.95)))
    end = start + length
    if end == len(text):
        return end
    for pattern in _BREAKS:
        if breaks := list(pattern.finditer(text, start + length // 2, end)):
            return breaks[-1].end()
    return end
