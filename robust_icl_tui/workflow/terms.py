"""A task's terms: proposing more, and naming those that no note holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.terms import alternatives, find_terms, root, telling_words
from robust_icl_tui.method.voters.tokens import folded
from robust_icl_tui.prediction.positive_labels import question_words, sought_labels
from robust_icl_tui.prediction.project_corpus import project_corpus
from robust_icl_tui.store.store import Store

_LEAST_TRUST = 0.7
_READ_AT_ONCE, _HINT = 200, 4
_COMMONEST = 0.5
"""A word of the question that more of the notes state points to nothing."""


class ProposedTerm(NamedTuple):
    term: str
    label: int
    notes: int
    """How many notes state it."""
    learned: bool
    """From labelled texts. Otherwise it is the question's."""


def missing_terms(store: Store) -> list[str]:
    """Of every task. Beyond the first notes, only those with a term's first letters are read."""
    text_ids = np.unique(store.texts.of_notes()[1]).tolist()
    wanted = [
        (one, part)
        for one in store.codebook.tasks()
        for term in one.task.all_terms
        for part in alternatives(term) or [term]
    ]
    for start in range(0, len(text_ids), _READ_AT_ONCE):
        if not wanted:
            break
        bodies = [one.body for one in store.texts.get(text_ids[start:][:_READ_AT_ONCE]).values()]
        if start:
            words = [max(re.findall(r"\w+", term), key=len, default=term) for _, term in wanted]
            hints = {own[:_HINT] for word in words for own in (word.casefold(), folded(word))}
            bodies = [body for body in bodies if any(map(body.casefold().__contains__, hints))]
        corpus = Corpus(bodies)
        wanted = [
            (one, term) for one, term in wanted if not find_terms(corpus, [term], one.task.question)
        ]
    missing: dict[str, list[str]] = {}
    for one, term in wanted if text_ids else ():
        missing.setdefault(one.name, []).append(f"“{term}”")
    return [
        f"No note has {' or '.join(dict.fromkeys(terms))}, of the terms for {name}."
        for name, terms in missing.items()
    ]


def propose_terms(store: Store, limit: int = 8) -> list[ProposedTerm]:
    """Those that the task does not have yet. The labels take turns, each with its best first."""
    with store.read():
        task, texts = store.task, project_corpus(store)
        notes = texts.rows(store.texts.of_notes()[1])
        text_ids, labels = _labelled(store)
    corpus, rows, ranked = texts.corpus, texts.rows(text_ids), []
    for label in sought_labels(task) or range(len(task.labels)):
        had = task.labels[label].terms
        yes, no = rows[labels == label], rows[labels != label]
        learned = telling_words(corpus, yes, no, 1.0 * _stating(corpus, had)[yes], limit + len(had))
        asked = list(map(root, question_words(task, label))) if sought_labels(task) else []
        terms = [
            term
            for term in dict.fromkeys(learned + asked)
            if not any(term in own.casefold() or own.casefold() in term for own in had)
        ]
        for place, term in enumerate(terms):
            count = int(_stating(corpus, [term])[notes].sum())
            if term in learned or not len(notes) or 0 < count <= _COMMONEST * len(notes):
                ranked.append((place, ProposedTerm(term, label, count, term in learned)))
    return [proposed for _, proposed in sorted(ranked, key=lambda each: each[0])][:limit]


def _stating(corpus: Corpus, terms: Sequence[str]) -> Bools:
    found = find_terms(corpus, terms)
    texts = corpus.occurrences(found.starts[found.contexts < Context.ENDED])[2]
    return np.bincount(texts, None, len(corpus)) > 0


def _labelled(store: Store) -> tuple[Ints, Ints]:
    """The reviews, and the examples that were checked or whose source is not distrusted."""
    examples, lessons = store.examples.arrays(), store.reviews.lessons()
    doubted = [one.id for one in store.sources.all() if (one.trust or 0) < _LEAST_TRUST]
    unjudged = [one.id for one in store.sources.all() if one.trust is None]
    believed = ~np.isin(examples.source_ids, np.setdiff1d(doubted, unjudged))
    examples = examples.where(examples.usable & (believed | (examples.verified >= 0)))
    given = np.where(examples.verified >= 0, examples.verified, examples.labels)
    return np.append(examples.text_ids, lessons.text_ids), np.append(given, lessons.labels)
