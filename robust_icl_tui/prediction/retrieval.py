"""The first stage: the passages of a text that `auto`'s prompts read, notes and examples alike."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.retrieval import Hit, Span, passages
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.terms import key_words, root
from robust_icl_tui.prediction.voters import term_marks
from robust_icl_tui.store.prompts import Spans

POINTED_WHOLE, POINTED_ROOM = 400, 280
"""Characters, where terms or one sentence decide: the longest text that is read whole, and how
much is read of a longer one."""
UNPOINTED_WHOLE, UNPOINTED_ROOM = 1200, 800
"""The same where only the question and the labels' names say where to look."""
_LABEL, _TERM, _SENTENCE, _QUESTION = 2.0, 1.0, 1.0, 0.4
"""What each kind of hit is worth."""
_SUSPECTED = 0.2


class Finder(Protocol):
    """The fitted voters, which have learned from the reviews which sentences decide."""

    @property
    def by_sentence(self) -> bool: ...

    def probabilities(self, text_ids: Sequence[int]) -> Floats: ...

    def best_spans(self, text_id: int, label: int | None = None, count: int = 3) -> list[Span]: ...


class Retrieval:
    """`finder` is called only for a long text, so it may fit the voters when first needed."""

    def __init__(self, task: Task, finder: Callable[[], Finder | None] = lambda: None) -> None:
        self._task, self._finder = task, finder
        self._asked = [root(word) for word in key_words(task.question)]

    def passages(self, text_id: int, text: Text, label: int | None = None) -> Spans | None:
        """The best first. None stands for the whole text, and no passage for nothing to read.

        `label` is an example's.
        """
        body, has_terms = text.body, bool(self._task.all_terms)
        if len(body) <= POINTED_WHOLE or text.choices or (len(text.fields) > 1 and not has_terms):
            return None
        finder = self._finder()
        finder = finder if finder and finder.by_sentence else None
        is_pointed = has_terms or finder is not None
        if not is_pointed and len(body) <= UNPOINTED_WHOLE:
            return None
        corpus = Corpus([body])
        hits, sentences = (
            self._named(corpus),
            [(start, end) for start, end in corpus.spans.tolist()],
        )
        if finder:
            hits += self._learned(finder, text_id, label, hits)
        # Where no term stands, "not stated" is an answer. Without that label, look further.
        looks_further = not is_pointed or not (hits or self._task.silent)
        hits += self._asked_for(body, opens=looks_further)
        if is_pointed:
            return tuple(passages(body, sentences, hits, POINTED_ROOM))
        if not hits:
            return None
        opening = Hit(0, len(body[: UNPOINTED_ROOM // 4].rpartition(" ")[0]), "", _TERM)
        return tuple(passages(body, sentences, [opening, *hits], UNPOINTED_ROOM))

    def _named(self, corpus: Corpus) -> list[Hit]:
        """Terms, and mentions of labels."""
        terms = self._task.all_terms
        return [
            Hit(one.start, one.end, one.term, _TERM * one.strength)
            if one.term in terms
            else Hit(one.start, one.end, f"label {one.label}", _LABEL * one.strength, answers=True)
            for one in term_marks(self._task, corpus)
        ]

    def _learned(
        self, finder: Finder, text_id: int, label: int | None, named: Sequence[Hit]
    ) -> list[Hit]:
        """Sentences that the reviews taught and no term marks. Beside terms, a likely finding."""
        task, count = self._task, 3
        if task.all_terms:
            if (positive := task.positive) is None:
                return []
            if label != positive and finder.probabilities([text_id])[0, positive] < _SUSPECTED:
                return []
            count = 1
        return [
            Hit(int(start), int(end), f"sentence {rank}", _SENTENCE / (1 + rank / 2))
            for rank, (start, end) in enumerate(finder.best_spans(text_id, label, count))
            if not any(start <= hit.start < end for hit in named)
        ]

    def _asked_for(self, body: str, *, opens: bool) -> list[Hit]:
        terms = " ".join(self._task.all_terms).casefold()
        return [
            Hit(*found.span(), word, _QUESTION, opens)
            for word in self._asked
            if len(word) > 2 and word not in terms
            for found in re.finditer(rf"(?i)\b{re.escape(word)}\w*", body)
        ]


def usual_length(task: Task, characters: int) -> int:
    """How much is read of a text this long, for estimates."""
    whole, room = (POINTED_WHOLE, POINTED_ROOM * 2 // 3)
    if not task.all_terms:
        whole, room = UNPOINTED_WHOLE, UNPOINTED_ROOM
    return characters if characters <= whole else room
