"""What `auto`'s prompts read of a long text: its best sentences, each in its context."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.interface import Span
from robust_icl_tui.store.prompts import Spans

WHOLE_NOTE, WHOLE_EXAMPLE = 1200, 300
"""Characters. A text up to this long is read whole."""
_NOTE_SENTENCES, _EXAMPLE_SENTENCES = 3, 2
_BEFORE, _AFTER = 80, 50
"""Characters of context. More is before, where a heading or a subject stands."""
_LONGEST_SENTENCE = 1000
_GAP = " ... "
_SPACE = re.compile(r"\s")


class Finder(Protocol):
    @property
    def by_sentence(self) -> bool: ...

    def best_spans(self, text_id: int, label: int | None = None, count: int = 3) -> list[Span]: ...


class Passages:
    """Its spans come best first. None stands for the whole text, as where the topic decides.

    `finder` is called only for a long text, so it may fit the voters when first needed.
    """

    def __init__(self, finder: Callable[[], Finder | None] = lambda: None) -> None:
        self._finder = finder

    def of_note(self, text_id: int, text: Text) -> Spans | None:
        if len(text.body) <= WHOLE_NOTE:
            return None
        found = self._best(text_id, None, _NOTE_SENTENCES)
        return tuple(in_context(text.body, span) for span in found) or None

    def of_example(self, text_id: int, text: Text, label: int) -> Spans | None:
        """Its evidence, or for a "no" the nearest misses."""
        if len(text.body) <= WHOLE_EXAMPLE:
            return None
        return tuple(self._best(text_id, label, _EXAMPLE_SENTENCES)) or None

    def _best(self, text_id: int, label: int | None, count: int) -> list[Span]:
        finder = self._finder()
        found = finder.best_spans(text_id, label, count) if finder and finder.by_sentence else []
        return [(int(start), int(min(end, start + _LONGEST_SENTENCE))) for start, end in found]


def in_context(body: str, span: Span) -> Span:
    """Widened by whole words.

    >>> body = "word " * 100
    >>> start, end = in_context(body, (250, 254))
    >>> set(body[start:end].split(" ")), end - start
    ({'word'}, 129)
    """
    start, end = max(span[0] - _BEFORE, 0), min(span[1] + _AFTER, len(body))
    if start:
        space = _SPACE.search(body, start - 1, span[0])
        start = space.end() if space else span[0]
    if end < len(body):
        end = max((at.start() for at in _SPACE.finditer(body, span[1], end + 1)), default=span[1])
    return start, end


def excerpt(text: Text, spans: Sequence[Span] | None) -> Text:
    """The passages in reading order, with those that touch joined.

    >>> excerpt(Text.of("One. Two. Three. Four."), [(17, 22), (0, 4), (5, 9)]).body
    'One. Two. ... Four.'
    """
    if not spans:
        return text
    body, merged = text.body, [min(spans)]
    for start, end in sorted(spans):
        if body[merged[-1][1] : start].strip():
            merged.append((start, end))
        else:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
    return Text((("text", _GAP.join(body[a:b] for a, b in merged)),), text.choices)
