"""The voters that need no language model, bound to one task of a project."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.voters import evidence
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.ensemble import Ensemble
from robust_icl_tui.method.voters.evidence import Quote
from robust_icl_tui.method.voters.fitting import (
    MENTIONS,
    NEARBY,
    SENTENCES,
    THRESHOLD,
    Features,
    Opinions,
)
from robust_icl_tui.method.voters.mention_voter import MentionFeatures
from robust_icl_tui.method.voters.mentions import find_labels, find_mentions, find_words
from robust_icl_tui.method.voters.question import Question
from robust_icl_tui.method.voters.sections import Section
from robust_icl_tui.method.voters.sentences import (
    AGAINST,
    QUESTION,
    QUESTION_BESIDE_TERMS,
    TERM,
    SentenceFeatures,
)
from robust_icl_tui.method.voters.splitting import Span
from robust_icl_tui.method.voters.terms import Mentions, find_terms
from robust_icl_tui.prediction.positive_labels import (
    question_words,
    reads_sentences,
    sought_labels,
    words_against,
)
from robust_icl_tui.prediction.project_corpus import DOING, ProjectCorpus
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.store.predictions import Suggestion

EMBEDS = "embeds"
"""In a task's state: at how many labelled texts that was last decided, and whether it does."""
_SAMPLE_SENTENCES, _LEAST_SAMPLE = 10_000, 100
_FEW_TEXTS = 5
_DECIDES = 0.5
"""The share of the answer that the voters on parts of a text must carry for a part to decide."""


class Verdicts(NamedTuple):
    """What the voters make of n texts."""

    answers: list[Suggestion]
    probabilities: Floats
    spoken_for: Ints
    """The label that each text's evidence speaks for."""
    places: Ints
    """(n, count) Where its best sentences stand in the corpus, or -1. Some only came closest."""
    quotes: list[Quote | None]
    """The words that decided, which are in the first of those."""


class TermMark(NamedTuple):
    start: int
    end: int
    label: int | None
    """None for a term that says only where to look."""
    denied: bool
    """Whether it does not count for this question."""
    reason: str
    """Why not."""
    term: str
    """The term, or the label's name."""
    strength: float
    """From 0 to 1. It is low in a gross description or a history, and for a doubtful match."""


@dataclass(frozen=True)
class FittedVoters:
    """A labelled text's answer is held out. What is not yet embedded is, when it is asked for."""

    texts: ProjectCorpus
    ensemble: Ensemble

    @property
    def mix(self) -> Floats:
        return self.ensemble.mix

    @property
    def by_sentence(self) -> bool:
        shares = self.ensemble.shares()
        return sum(shares.get(name, 0) for name in (SENTENCES, MENTIONS, NEARBY)) >= _DECIDES

    @property
    def knows_sentences(self) -> bool:
        """Whether there is reason to heed the sentences that they point to."""
        return self.by_sentence and self.informative

    @property
    def informative(self) -> bool:
        """Whether terms, or the held-out record, give reason to heed them."""
        return self.ensemble.is_informative()

    @property
    def has_opinions(self) -> bool:
        """False until some words, or some labelled texts, tell most notes apart."""
        voters = self.ensemble.voters
        is_cued = voters.features.mentions is not None and voters.features.mentions.is_cued
        return is_cued or bool(set(voters.names) - {MENTIONS})

    def probabilities(self, text_ids: Iterable[int]) -> Floats:
        scores = self.ensemble.voters.opinions(self.texts.rows(text_ids)).scores
        return self.ensemble.probabilities(scores)

    def answers(self, text_ids: Iterable[int]) -> list[Suggestion]:
        return self.read(text_ids, 0).answers

    def best_spans(self, text_id: int, label: int | None = None, count: int = 3) -> list[Span]:
        places = self.read([text_id], count, {text_id: label}).places[0]
        return [self.texts.corpus.span(place) for place in places if place >= 0]

    def share_with(self, word: str) -> float:
        """Of the project's texts, those with a word that starts so."""
        corpus = self.texts.corpus
        found = corpus.tokens.where(corpus.tokens.like(rf"{re.escape(word)}\w*"))
        return len(np.unique(corpus.occurrences(found)[2])) / (len(corpus) + _FEW_TEXTS)

    def read(
        self, text_ids: Iterable[int], count: int, known: Mapping[int, int | None] | None = None
    ) -> Verdicts:
        """The best sentences are those for a text's `known` label, or else for its answer."""
        voters, wanted = self.ensemble.voters, list(text_ids)
        rows = self.texts.rows(wanted)
        opinions = voters.opinions(rows)
        probabilities = self.ensemble.probabilities(opinions.scores)
        labels, names = probabilities.argmax(axis=1), voters.names
        each = self.ensemble.own_labels(opinions.scores).T.tolist()
        answers = [
            Suggestion(label, chances, dict(zip(names, own, strict=True)))
            for label, chances, own in zip(labels.tolist(), probabilities, each, strict=True)
        ]
        for row, text_id in enumerate(wanted if known else ()):
            if known and (label := known.get(text_id)) is not None:
                labels[row] = label
        sought, closest = np.array(list(voters.sentences)), labels
        if sought.size and (probabilities.shape[1] == 2 or sought.size == 1):
            closest = np.where(np.isin(labels, sought), labels, sought[0])
        places = voters.best_places(rows, closest, opinions, count)
        quotes = self._quote(rows, labels, opinions, places) if count else []
        return Verdicts(answers, probabilities, labels, places, quotes)

    def _quote(self, rows: Ints, labels: Ints, found: Opinions, places: Ints) -> list[Quote | None]:
        """A mention, whose place it puts first, or else a sentence that was learned to decide."""
        corpus, mentions = self.texts.corpus, self.ensemble.voters.features.mentions
        quotes: list[Quote | None] = [None] * len(rows)
        starts = np.cumsum(corpus.sizes[rows]) - corpus.sizes[rows]
        for label, margins in found.margins.items():
            decided = (labels == label) & (np.maximum.reduceat(margins, starts) > THRESHOLD)
            for row in np.flatnonzero(decided).tolist():
                quotes[row] = Quote(corpus.span(places[row, 0]), "")
        if mentions:
            for row, witness in enumerate(mentions.witnesses(rows, labels).tolist()):
                if (place := witness[0]) >= 0:
                    is_step = mentions.found.levels[labels[row]] is not None
                    quotes[row] = evidence.quote(
                        corpus, mentions.question, witness, widen=not is_step
                    )
                    others = [own for own in places[row].tolist() if own != place]
                    places[row] = [place, *others][: places.shape[1]]
        return quotes


def question_of(task: Task) -> Question:
    sought = sought_labels(task) if len(task.answering) == 2 else []
    return Question(
        task.question,
        tuple((label.name, *label.aliases) for label in task.labels),
        tuple(label.terms for label in task.labels),
        task.terms,
        sought[0] if task.positive is None and len(sought) == 1 else task.positive,
        task.not_stated,
    )


def term_marks(task: Task, body: str | Corpus) -> list[TermMark]:
    """Where a text has a term or names a label, in order. Tasks may share the text's corpus."""
    corpus, question = Corpus([body]) if isinstance(body, str) else body, question_of(task)
    groups: list[tuple[int | None, str, Mentions]] = [
        (label, term, find_terms(corpus, [term], task.question))
        for label, terms in ((None, task.terms), *enumerate(question.terms))
        for term in terms
    ]
    if task.type == "labels":
        named = find_labels(corpus, replace(question, terms=((),) * len(task.labels)))
        groups += [(label, task.names[label], own) for label, own in enumerate(named)]
    marks = {}
    for label, term, found in groups:
        for at, place, _ in zip(*corpus.occurrences(found.starts), strict=True):
            start, context = int(found.starts[at]), Context(found.contexts[at])
            span = evidence.span_of(corpus, place, start, found.ends[at])
            reason = evidence.reason(corpus, question, start, context)
            is_low = corpus.sections[corpus.places[place]] in (Section.GROSS, Section.INDICATION)
            strength = float(found.strengths[at]) * (0.4 if is_low else 1)
            marks[span, label] = TermMark(*span, label, bool(reason), reason, term, strength)
    return sorted(marks.values(), key=lambda mark: mark[:2])


def features_of(
    scoring: Scoring, texts: ProjectCorpus, task: Task, notes: Iterable[int]
) -> Features:
    """Without embeddings. What the texts hold is found once for each wording of a task."""
    corpus, sample, task_id = texts.corpus, texts.rows(notes), scoring.store.task_id
    if reads_sentences(task):
        within = np.searchsorted(np.cumsum(corpus.sizes[sample]), _SAMPLE_SENTENCES)
        sample = sample[: max(within, _LEAST_SAMPLE)]
    if task_id not in texts.features or texts.features[task_id][0] != task:
        texts.features[task_id] = task, find_features(corpus, task)
    return replace(texts.features[task_id][1], sample=sample)


def find_features(corpus: Corpus, task: Task) -> Features:
    question = question_of(task)
    found, cues = find_mentions(corpus, question), {}
    is_pair = len(task.answering) == 2 and question.finding is not None
    for label in [question.finding] if is_pair else sought_labels(task):
        assert label is not None
        own = [found.labels[label], *[found.subject] * (label == question.finding)]
        has_terms = question.terms[label] or (label == question.finding and question.subject)
        others = [term for at, terms in enumerate(question.terms) if at != label for term in terms]
        others = [term for term in others if term not in question.subject]
        words = find_words(corpus, question_words(task, label))
        pointers = [
            (Mentions.joined(own if has_terms else ()), TERM),
            (words, QUESTION_BESIDE_TERMS if has_terms else QUESTION),
            (find_terms(corpus, others + words_against(task, label)), AGAINST),
        ]
        cues[label] = SentenceFeatures.of(corpus, question.credits, pointers)
    mentions = MentionFeatures(corpus, question, found)
    is_read = mentions.spoken.any() or len(found.terms) or task.all_terms
    return Features(corpus, np.zeros(0, int), cues, None, mentions if is_read else None)


def with_embeddings(scoring: Scoring, texts: ProjectCorpus, features: Features) -> Features:
    return replace(features, embeddings=partial(_embeddings, scoring, texts))


def count_unembedded(scoring: Scoring, texts: ProjectCorpus) -> int:
    """The texts that the task waits for, which are none unless it gains from embeddings."""
    return len(_unembedded(scoring, texts))


def embed_some(scoring: Scoring, texts: ProjectCorpus, most: int | None) -> int:
    """Gives how many texts it embedded."""
    missing = _unembedded(scoring, texts)[:most]
    scoring.embeddings(missing, DOING)
    return len(missing)


def _unembedded(scoring: Scoring, texts: ProjectCorpus) -> Ints:
    if not scoring.store.task_state.get(EMBEDS, (0, False))[1]:
        return texts.text_ids[:0]
    return np.setdiff1d(texts.text_ids, scoring.store.texts.embedded(scoring.engine.embedder))


def _embeddings(scoring: Scoring, texts: ProjectCorpus, rows: Ints) -> Floats:
    return scoring.embeddings(texts.text_ids[rows], DOING)
