"""The model reads: a prompt's scores for texts, from the store where they exist.

A very long note that is read whole goes to the model piece by piece, so that other work can come
between.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.interface import Failure, Scores, Span
from robust_icl_tui.prediction.retrieval import Retrieval
from robust_icl_tui.prediction.scoring import Pair, Scoring, excerpt
from robust_icl_tui.store.prompts import NO_PASSAGE, Shot, Spans

LONG = 16_000
"""Characters. On a CPU, a small model reads this much in a minute or two."""
_PIECE = 3_500
_BREAKS = (re.compile(r"[.!?。]\s+|\n+"), re.compile(r"\s+"))
_PASSAGES_KEPT = 2_000


class Reader:
    """Without a retrieval, every text is read whole."""

    def __init__(self, scoring: Scoring, retrieval: Retrieval | None = None) -> None:
        self.scoring, self._store, self._retrieval = scoring, scoring.store, retrieval

    def cut(self, shots: Sequence[Shot]) -> list[Shot]:
        """The shots, with each long one cut down to its passages."""
        texts = self._store.texts.get(shot.text_id for shot in shots)
        return [
            shot._replace(passages=self.passages(shot.text_id, texts[shot.text_id], shot.label))
            for shot in shots
        ]

    def passages(self, text_id: int, text: Text, label: int | None = None) -> Spans | None:
        return self._retrieval.passages(text_id, text, label) if self._retrieval else None

    def shown(self, text_id: int, text: Text, spans: Spans | None) -> Text:
        return excerpt(text, spans)

    def placed(self, text_id: int, scores: Scores, spans: Spans) -> Scores:
        """Its parts lie in the excerpt, and the note has the best passage to show for them."""
        return replace(scores, spans=(spans[:1] or NO_PASSAGE) * len(scores.spans))

    def takes_long(self, text_id: int, text: Text) -> bool:
        """Work that every suggestion waits for must not wait for such a text."""
        return is_long(text) and self.passages(text_id, text) is None

    def read(self, prompt_id: int, text_ids: Iterable[int], doing: str) -> dict[int, Scores]:
        """A prompt's scores for those of the texts that it does not show, and can read soon."""
        shown = self.scoring.standing(prompt_id).digests
        pairs = [
            (prompt_id, id)
            for id, text in self._store.texts.get(text_ids).items()
            if text.digest not in shown and not self.takes_long(id, text)
        ]
        found = self.scores(pairs, self.scoring.telling(doing))
        return {pair[1]: scores for pair, scores in found.items() if isinstance(scores, Scores)}

    def scores(
        self, pairs: Sequence[Pair], tell: Callable[[int, int], None]
    ) -> dict[Pair, Scores | Failure]:
        """Goes prompt by prompt, so that one prefix in memory is enough."""
        scoring = self.scoring
        found: dict[Pair, Scores | Failure] = {**scoring.stored_scores(pairs)}
        missing = sorted(set(pairs) - found.keys())
        if not missing:
            return found
        if not scoring.engine.loaded:
            scoring.progress("Loading the model", 0, 0)
        size = scoring.engine.load().batch
        for start in range(0, len(missing), size):
            tell(start, len(missing))
            chunk = missing[start : start + size]
            texts = self._store.texts.get(text_id for _, text_id in chunk)
            found |= {pair: Failure("It was erased.") for pair in chunk if pair[1] not in texts}
            spans = {
                pair: self.passages(pair[1], texts[pair[1]]) for pair in chunk if pair[1] in texts
            }
            long = [pair for pair, own in spans.items() if own is None and is_long(texts[pair[1]])]
            short = {pair: own for pair, own in spans.items() if pair not in long}
            found |= self._kept(self._score_short(short, texts))
            for pair in long:
                found |= self._kept({pair: self._score_long(pair, texts[pair[1]])})
        return found

    def _score_short(
        self, pairs: dict[Pair, Spans | None], texts: dict[int, Text]
    ) -> dict[Pair, Scores | Failure]:
        scoring, known = self.scoring, self.scoring.passages_read
        keys = {
            pair: (pair[0], self.shown(pair[1], texts[pair[1]], own)) for pair, own in pairs.items()
        }
        read: dict[tuple[int, Text], Scores | Failure]
        read = {key: known.pop(key) for key in keys.values() if key in known}
        if new := [key for key in dict.fromkeys(keys.values()) if key not in read]:
            jobs = [(scoring.standing(prompt_id).prompt, text) for prompt_id, text in new]
            states = any(self._lasts(prompt_id) for prompt_id, _ in new)
            read |= zip(new, scoring.engine.score(jobs, states=states), strict=True)
        known |= {key: one for key, one in read.items() if isinstance(one, Scores)}
        while len(known) > _PASSAGES_KEPT:
            del known[next(iter(known))]
        results = {pair: read[key] for pair, key in keys.items()}
        for pair, spans in pairs.items():
            if spans is not None and isinstance(scores := results[pair], Scores):
                results[pair] = self.placed(pair[1], scores, spans)
        return results

    def _score_long(self, pair: Pair, text: Text) -> Scores | Failure:
        scoring = self.scoring
        parts, read = pieces(text), scoring.pieces_read.setdefault(pair, [])
        for piece in parts[len(read) :]:
            scoring.progress("Reading a long note", len(read), len(parts))
            job = (scoring.standing(pair[0]).prompt, piece)
            [result] = scoring.engine.score([job], states=self._lasts(pair[0]))
            if isinstance(result, Failure):
                return result
            read.append(result)
        return joined(parts, scoring.pieces_read.pop(pair))

    def _kept(self, results: dict[Pair, Scores | Failure]) -> dict[Pair, Scores | Failure]:
        scored = {pair: one for pair, one in results.items() if isinstance(one, Scores)}
        states = [
            (*pair, whole_state(one.state, one.spans))
            for pair, one in scored.items()
            if one.state is not None and self._lasts(pair[0])
        ]
        prompts, model = self._store.prompts, self.scoring.engine.fingerprint
        with self._store.write():
            prompts.add_scores(
                model, [(*pair, (one.log_probs, one.spans)) for pair, one in scored.items()]
            )
            prompts.add_states(model, states)
        return results

    def _lasts(self, prompt_id: int) -> bool:
        return self.scoring.standing(prompt_id).stored.role == "lasting"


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
