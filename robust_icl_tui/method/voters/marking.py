"""Where terms stand in one text, in characters."""

from collections.abc import Sequence

from robust_icl_tui.method.voters.context import DENIED, stances
from robust_icl_tui.method.voters.splitting import split_sentences
from robust_icl_tui.method.voters.terms import occurrences
from robust_icl_tui.method.voters.tokens import TOKEN, Tokens, tokenize


def term_spans(text: str, terms: Sequence[Sequence[str]]) -> list[tuple[int, int, int, bool]]:
    """For each label's terms: the start, the end, the label and whether it is denied, in order."""
    folded = text.casefold()
    present = [
        (label, term, words)
        for label, own in enumerate(terms)
        for term in own
        if (words := tokenize(term)) and all(word in folded for word in words)
    ]
    if not present:
        return []
    firsts = {words[0] for _, _, words in present}
    spans = [
        (start, end)
        for start, end in split_sentences(text)
        if any(word in text[start:end].casefold() for word in firsts)
    ]
    tokens = Tokens(text[start:end] for start, end in spans)
    places = [found.span() for start, end in spans for found in TOKEN.finditer(text, start, end)]
    denied = stances(tokens) == DENIED
    marks = {
        (places[at][0], places[at + len(words) - 1][1], label, bool(denied[at]))
        for label, term, words in present
        for at in occurrences(tokens, term)
    }
    return sorted(marks)
