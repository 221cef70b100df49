"""What points to a label before any text is labelled: its terms, and the question's words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.voters.context import DENIED, DOUBTED, STATED
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.terms import mentions, root

TERM, QUESTION, QUESTION_BESIDE_TERMS = 1.3, 1.2, 0.3
"""What a stated term, and all of the question's words, add to a margin that starts at -1."""
AGAINST = 0.6
DOUBT = 0.7
"""The part of that which is left where they are doubted."""
NEAR_MISS = 0.02
"""So that a denial comes before a sentence about something else."""


@dataclass(frozen=True)
class Cues:
    table: Floats
    """(sentences, cues) From 0 to 1."""
    weights: Floats
    """What each is expected to add to a sentence's margin."""
    query: Floats | None = None
    """The embedding of what is sought."""

    @property
    def has_terms(self) -> bool:
        """Whether any text states one."""
        return bool(self.table[:, 0].any())


def find_cues(
    corpus: Corpus, terms: Sequence[str], words: Sequence[str], against: Sequence[str] = ()
) -> Cues:
    """`against` are the terms of other labels.

    `words` are the question's. Each counts by how rare it is, and one that no text has, not at all.
    """
    asked, total = np.zeros((len(corpus.sentences), DENIED + 1), np.float32), 0.0
    for word in words:
        found = mentions(corpus, [root(word)])
        if found.any():
            texts = np.count_nonzero(corpus.members @ found[:, STATED].astype(np.float32))
            rarity = np.log((len(corpus) + 2) / (texts + 1)) ** 2
            asked, total = asked + rarity * found, total + rarity
    columns, weights = [], []
    strengths = TERM, QUESTION_BESIDE_TERMS if terms else QUESTION
    for table, most in zip((mentions(corpus, terms), asked / (total or 1)), strengths, strict=True):
        stated, doubted, denied = table.astype(np.float32).T[[STATED, DOUBTED, DENIED]]
        columns += [np.maximum(stated, doubted), np.maximum(doubted - stated, 0), denied]
        weights += [most, most * (DOUBT - 1), NEAR_MISS]
    columns.append(mentions(corpus, against)[:, STATED].astype(np.float32))
    weights.append(-AGAINST)
    return Cues(np.column_stack(columns), np.array(weights, np.float32))
