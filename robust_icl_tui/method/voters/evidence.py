"""A mention as a reader sees it: the few words around it, and why it does not count."""

from typing import NamedTuple

from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.cues import KIN
from robust_icl_tui.method.voters.question import COUNTS, Question
from robust_icl_tui.method.voters.splitting import Span
from robust_icl_tui.method.voters.tokens import DASH, TICKED, TOKEN, UNTICKED

_REASONS = {
    Context.PAST: "in the past",
    Context.POSSIBLE: "only possible",
    Context.PLANNED: "only planned or advised",
    Context.INDICATION: "the reason for the test",
    Context.ENDED: "said to have ended",
    Context.HYPOTHETICAL: "advice or a precaution",
    Context.ALLERGY: "an allergy",
    Context.OTHER_PERSON: "about someone else",
    Context.PERHAPS_DENIED: "perhaps denied",
    Context.DENIED: "denied",
    Context.UNANSWERED: "left unanswered",
}
_BEFORE, _AFTER, _TO_A_CUE = 2, 3, 40
"""Tokens."""
_PAUSES = frozenset((",", ";", "(", ")", "but", "and", "with"))
_PLAIN = "a|an|the|of|or|for|by|in|to|at|is|are|was|were|there|as|on|from"
_LOOSE_ENDS = _PAUSES | {DASH, ":", "·-", "-·", "/", *_PLAIN.split("|")}
_STOPS = _PAUSES | {TICKED, UNTICKED, DASH, ":"}
_KIN = frozenset(KIN.split("|"))


class Quote(NamedTuple):
    span: Span
    reason: str
    """Why it does not count as the thing asked about. Empty if it does."""


def span_of(corpus: Corpus, place: int, start: int, end: int) -> Span:
    """Where some tokens stand in their text, in characters."""
    sentence = corpus.places[place]
    first, offset = int(corpus.tokens.bounds[sentence]), corpus.span(place)[0]
    found = list(TOKEN.finditer(corpus.sentences[sentence]))
    opening, closing = found[start - first], found[end - 1 - first]
    return (
        offset + opening.end() - len(opening[0].lstrip()),
        offset + closing.start() + len(closing[0].rstrip()),
    )


def quote(corpus: Corpus, question: Question, witness: list[int], *, widen: bool) -> Quote:
    """A mention, from its place, start, end and context, widened to its cue and its phrase."""
    place, start, end, context = witness
    tokens, sentence = corpus.tokens, corpus.places[place]
    first, last = tokens.bounds[sentence : sentence + 2].tolist()
    words = [tokens.vocabulary[id] for id in tokens.ids[first:last].tolist()]
    low, high = start - first, end - first
    if context != Context.STATED:
        before, after = corpus.contexts.to_cues(start, end, Context(context), _TO_A_CUE)
        widen = True  # to the rest of its cue
        low, high = max(low - before, 0), min(high + after, len(words))
    lowest, highest = max(low - _BEFORE * widen, 0), min(high + _AFTER * widen, len(words))
    while low > lowest and words[low - 1] not in _STOPS:
        low -= 1
    low -= low > 0 and words[low - 1] in (TICKED, UNTICKED)
    high += high == end - first < highest and words[high] in (":", DASH) and not context
    while high < highest and words[high] not in _STOPS:
        high += 1
    while low < start - first and words[low] in _LOOSE_ENDS:
        low += 1
    while high > end - first and words[high - 1] in _LOOSE_ENDS:
        high -= 1
    span = span_of(corpus, place, first + low, first + high)
    return Quote(span, reason(corpus, question, start, Context(context)))


def reason(corpus: Corpus, question: Question, start: int, context: Context) -> str:
    if question.credits[context] > COUNTS:
        return ""
    if context == Context.OTHER_PERSON:
        tokens = corpus.tokens
        first, last = tokens.bounds[tokens.sentence[start] :][:2].tolist()
        words = [tokens.vocabulary[id] for id in tokens.ids[first:last].tolist()]
        if kin := [at for at, word in enumerate(words) if word in _KIN]:
            at = min(kin, key=lambda own: abs(first + own - start))
            whose = words[at - 1] if at and words[at - 1] in ("his", "her", "their") else "the"
            return f"about {whose} {words[at]}"
    return _REASONS.get(context, "not what is asked")
