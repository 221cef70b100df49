"""The first stage: the passages of a text that `auto`'s prompts read, notes and examples alike."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.retrieval import Hit, Span, closest_in_meaning, passages
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.terms import key_words, root
from robust_icl_tui.prediction.voters import term_marks
from robust_icl_tui.store.prompts import Spans

POINTED_WHOLE, POINTED_ROOM = 400, 280
"""Characters, where terms or one sentence decide: the longest text that is read whole, and how
much is read of a longer one."""
UNPOINTED_WHOLE, UNPOINTED_ROOM = 800, 500
"""The same where only the question and the labels' names say where to look."""
_LABEL, _TERM, _SENTENCE, _QUESTION, _MEANING = 2.0, 1.0, 1.0, 0.9, 0.6
"""What each kind of hit is worth."""
_BESIDE_TERMS, _COMMON_WORD = 0.4, 0.1
"""A word of the question is worth less where there are terms, and the more texts have it."""
_SUSPECTED = 0.2
_CLOSEST, _MOST_EMBEDDED, _SENTENCE_START = 4, 1000, 120
_TEXTS_KEPT = 256


class Finder(Protocol):
    """The fitted voters, which have learned from the reviews which sentences decide."""

    @property
    def knows_sentences(self) -> bool: ...

    def probabilities(self, text_ids: Sequence[int]) -> Floats: ...

    def best_spans(self, text_id: int, label: int | None = None, count: int = 3) -> list[Span]: ...

    def share_with(self, word: str) -> float: ...


class Retrieval:
    """`finder` is called only for a long text, so it may fit the voters when first needed.

    `embed` is called only for a long text on which no term is of help.
    """

    def __init__(
        self,
        task: Task,
        embed: Callable[[Sequence[str]], Floats],
        finder: Callable[[], Finder | None] = lambda: None,
    ) -> None:
        self._task, self._embed, self._finder = task, embed, finder
        terms = " ".join(task.all_terms).casefold()
        roots = map(root, key_words(task.question))
        self._asked = [word for word in roots if len(word) > 2 and word not in terms]
        self._worth = lru_cache(None)(self._worth_of)
        self._closest = lru_cache(_TEXTS_KEPT)(self._closest_of)

    def passages(self, text_id: int, text: Text, label: int | None = None) -> Spans | None:
        """The best first. None stands for the whole text, and no passage for nothing to read.

        `label` is an example's.
        """
        task, body, has_terms = self._task, text.body, bool(self._task.all_terms)
        if len(body) <= POINTED_WHOLE or text.choices or (len(text.fields) > 1 and not has_terms):
            return None
        finder = self._finder()
        finder = finder if finder and finder.knows_sentences else None
        is_pointed = has_terms or finder is not None
        if not is_pointed and len(body) <= UNPOINTED_WHOLE:
            return None
        corpus = Corpus([body])
        hits, sentences = self._named(corpus), tuple(map(tuple, corpus.spans.tolist()))
        if finder:
            hits += self._learned(finder, text_id, label, hits)
        # Where none of the user's terms stands, "no" or "not stated" is an answer.
        looks_further = not has_terms or not (hits or task.silent or task.opposites)
        hits += self._asked_for(body, opens=looks_further)
        if not (is_pointed or hits or task.opposites) and task.has_any_part:
            return None  # what makes a note an emergency is not near that word in meaning
        if looks_further:
            hits += self._closest(body, sentences)
        if not is_pointed:
            opening = len(body[:_SENTENCE_START].rpartition(" ")[0])
            hits.append(Hit(0, opening, "opening", _MEANING))
        room = UNPOINTED_ROOM if looks_further else POINTED_ROOM
        return tuple(passages(body, sentences, hits, room))

    def _named(self, corpus: Corpus) -> list[Hit]:
        """Terms, and mentions of labels."""
        hits = []
        for one in term_marks(self._task, corpus):
            is_term = one.term in self._task.all_terms
            cue, worth = (one.term, _TERM) if is_term else (f"label {one.label}", _LABEL)
            hit = Hit(one.start, one.end, cue, worth * one.strength)
            hits.append(hit._replace(answers=not is_term, is_qualified=one.denied))
        return hits

    def _learned(
        self, finder: Finder, text_id: int, label: int | None, named: Sequence[Hit]
    ) -> list[Hit]:
        """Sentences that the reviews taught and no term marks. Beside terms, a likely finding."""
        task, count = self._task, 2
        if task.all_terms:
            if (positive := task.positive) is None:
                return []
            if label != positive and finder.probabilities([text_id])[0, positive] < _SUSPECTED:
                return []
            count = 1
        elif not task.opposites and any(hit.answers for hit in named):
            return []
        return [
            Hit(int(start), int(end), f"sentence {rank}", _SENTENCE / (1 + rank / 2))
            for rank, (start, end) in enumerate(finder.best_spans(text_id, label, count))
            if not any(start <= hit.start < end for hit in named)
        ]

    def _asked_for(self, body: str, *, opens: bool) -> list[Hit]:
        return [
            Hit(*found.span(), word, self._worth(word), opens)
            for word in self._asked
            for found in re.finditer(rf"(?i)\b{re.escape(word)}\w*", body)
        ]

    def _worth_of(self, word: str) -> float:
        if self._task.all_terms:
            return _BESIDE_TERMS
        finder = self._finder()
        return _QUESTION * max(1 - (finder.share_with(word) if finder else 0), _COMMON_WORD) ** 2

    def _closest_of(self, body: str, sentences: Sequence[Span]) -> list[Hit]:
        """The sentences nearest in meaning to the question and its labels."""
        task = self._task
        firsts = {body[start:end]: (start, end) for start, end in reversed(sentences)}
        spans = sorted(firsts.values())[:_MOST_EMBEDDED]
        names = [task.names[at] for at in task.answering if at not in task.opposites]
        query = " ".join([task.question, ", ".join([*names, *task.all_terms])]).strip()
        vectors = self._embed([query, *(body[start:end] for start, end in spans)])
        best = closest_in_meaning(vectors[0], np.asarray(vectors[1:]))[:_CLOSEST]
        return [
            Hit(start, min(end, start + _SENTENCE_START), f"near {rank}", _MEANING / (1 + rank / 2))
            for rank, (start, end) in enumerate(spans[at] for at in best)
        ]


def usual_length(task: Task, characters: int) -> int:
    """How much is read of a text this long, for estimates."""
    whole, room = (POINTED_WHOLE, POINTED_ROOM * 2 // 3)
    if not task.all_terms:
        whole, room = UNPOINTED_WHOLE, UNPOINTED_ROOM * 2 // 3
    return characters if characters <= whole else room
