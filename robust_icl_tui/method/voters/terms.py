"""Terms: words or stems that point to a label. Finding them, and taking them from a question."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.voters.context import DENIED
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.tokens import Tokens, tokenize

_SHORTEST_STEM, _SHORTEST_INFIX = 4, 6
_ENDINGS = (
    "ations|ation|ities|ity|ies|osis|asis|atic|ous|ing|ion|ial|ive|ary|ar|al|ic|ed|es|is|um|us|"
    "a|e|s|x|y"
)
_PLAIN = """a about abstract all also an and any anything are as at be been being by can could
current currently describe described describes did do document documented documents does evidence
finding findings for from give gives had has have he her his how if in indicate indicates is it its
kind mention mentioned mentions no not note noted notes of on one or other patient patients present
record report reported reports say says seen sentence she should show shown shows sign signs some
state stated states study suggest suggests text than that the their there these they this to true
false was were what when whether which who will with would yes"""
PLAIN_WORDS = frozenset(_PLAIN.split())


def matching(tokens: Tokens, word: str) -> Bools:
    """The words that a term's word stands for.

    "PE" is itself or its plural, "nodul" starts a word, and "scolio" may stand anywhere in one.
    """
    if len(word) < _SHORTEST_STEM:
        return tokens.among([word, word + "s"])
    if len(word) < _SHORTEST_INFIX:
        return np.array([each.startswith(word) for each in tokens.vocabulary], bool)
    return np.array([word in each for each in tokens.vocabulary], bool)


def occurrences(tokens: Tokens, term: str) -> Ints:
    """The token at which each occurrence starts."""
    return tokens.find([matching(tokens, word) for word in tokenize(term)])


def mentions(corpus: Corpus, terms: Sequence[str]) -> Bools:
    """(sentences, stances) Whether each sentence states, doubts and denies one of the terms."""
    found = np.zeros((len(corpus.sentences), DENIED + 1), bool)
    for term in terms:
        starts = occurrences(corpus.tokens, term)
        found[corpus.tokens.sentence[starts], corpus.stances[starts]] = True
    return found


def root(word: str) -> str:
    """The word without an ending, so that "nodule" finds "nodular"."""
    for ending in _ENDINGS.split("|"):
        if word.endswith(ending) and len(word) - len(ending) > _SHORTEST_STEM:
            return word.removesuffix(ending)
    return word


def key_words(wording: str) -> list[str]:
    words = (word for word in tokenize(wording) if word[0].isalnum() and word not in PLAIN_WORDS)
    return list(dict.fromkeys(words))
