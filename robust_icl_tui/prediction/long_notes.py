"""Very long notes go to the model piece by piece, so that other work can come between."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.interface import Scores, Span

LONG = 16_000
"""Characters. On a CPU, a small model reads this much in a minute or two."""

_PIECE = 3_500
_BREAKS = (re.compile(r"[.!?。]\s+|\n+"), re.compile(r"\s+"))


def is_long(text: Text) -> bool:
    return len(text.body) > LONG


def pieces(text: Text) -> list[Text]:
    """Texts that spell the body when joined, and end at sentences where they can."""
    body, found, start = text.body, [], 0
    while start < len(body):
        end = start + _PIECE
        for pattern in _BREAKS if end < len(body) else ():
            if breaks := list(pattern.finditer(body, end - _PIECE // 2, end)):
                end = breaks[-1].end()
                break
        found.append(Text((("text", body[start:end]),), text.choices))
        start = end
    return found


def joined(texts: Sequence[Text], scores: Sequence[Scores]) -> Scores:
    """The scores of a note's pieces, as those of the note."""
    starts = np.cumsum([0, *(len(text.body) for text in texts)]).tolist()
    spans = (
        (start + first, start + last)
        for start, one in zip(starts, scores, strict=False)
        for first, last in one.spans
    )
    states = [one.state for one in scores if one.state is not None]
    log_probs = np.concatenate([one.log_probs for one in scores])
    return Scores(log_probs, tuple(spans), np.concatenate(states) if states else None)


def whole_state(states: NDArray[np.float16], spans: Sequence[Span]) -> NDArray[np.float16]:
    """One state for a note that was read in parts."""
    sizes = [max(end - start, 1) for start, end in spans]
    return np.asarray(np.average(states.astype(np.float32), axis=0, weights=sizes), np.float16)
