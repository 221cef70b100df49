"""Words that tell a label's texts from the others, as terms to propose."""

import numpy as np

from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.terms import PLAIN_WORDS, root

_LEAST_TEXTS, _LEAST_PRECISION, _LEAST_RATIO = 2, 0.5, 4.0


def telling_words(corpus: Corpus, yes: Ints, no: Ints, covered: Floats, limit: int) -> list[str]:
    """Roots that are stated in several "yes" texts and in few others, the most telling first.

    `covered` is 1 for each "yes" text that a term finds already. Such a text counts for less, as
    does one that an earlier proposal finds, so that proposals add to each other.
    """
    numbers: dict[str, int] = {}
    roots = np.array([numbers.setdefault(root(w), len(numbers)) for w in corpus.tokens.vocabulary])
    if not len(yes) or not numbers:
        return []
    stated = (~corpus.contexts.absent()).astype(np.float32)
    has = (corpus.members @ corpus.tally(roots[corpus.tokens.ids], len(numbers), stated)).sign()
    in_yes, in_no, in_all = (rows.sum(axis=0) for rows in (has[yes], has[no], has))
    ratio = (in_yes / len(yes)) / ((in_all - in_yes + 1) / (len(corpus) - len(yes) + 2))
    worded = np.array([len(w) > 2 and w.isalpha() and w not in PLAIN_WORDS for w in numbers])
    precision = in_yes / np.maximum(in_yes + in_no, 1)
    fit = worded & (in_yes >= _LEAST_TEXTS) & (ratio > _LEAST_RATIO)
    worth = (fit & (precision >= _LEAST_PRECISION)) * precision * np.log(np.maximum(ratio, 1))
    words, own, wanting, found = list(numbers), has[yes], 1 - 0.8 * covered, []
    for _ in range(limit):
        gains = worth * (wanting @ own)
        if gains.max() <= 0:
            break
        best = int(gains.argmax())
        found.append(words[best])
        worth[best] = 0
        wanting = np.where(own[:, [best]].toarray()[:, 0] > 0, 0.2, wanting)
    return found
