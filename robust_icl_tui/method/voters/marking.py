"""Where terms stand in one text, in characters."""

from collections.abc import Sequence

from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.evidence import span_of
from robust_icl_tui.method.voters.terms import find_terms


def term_spans(text: str, terms: Sequence[Sequence[str]]) -> list[tuple[int, int, int, bool]]:
    """For each label's terms: the start, the end, the label and whether it is denied, in order."""
    corpus, marks = Corpus([text]), []
    for label, own in enumerate(terms):
        found = find_terms(corpus, own)
        for at, place, _ in zip(*corpus.occurrences(found.starts), strict=True):
            span = span_of(corpus, place, found.starts[at], found.ends[at])
            marks.append((*span, label, bool(found.contexts[at] >= Context.ENDED)))
    return sorted(marks)
