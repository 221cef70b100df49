"""The voters that need no language model, bound to one task of a project."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.voters.cues import Cues, find_cues
from robust_icl_tui.method.voters.ensemble import Ensemble
from robust_icl_tui.method.voters.fitting import SENTENCES, Features
from robust_icl_tui.method.voters.splitting import Span
from robust_icl_tui.prediction.positive_labels import (
    question_words,
    reads_sentences,
    sought_labels,
    words_against,
)
from robust_icl_tui.prediction.project_corpus import DOING, ProjectCorpus
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.store.predictions import Answer

_SAMPLE_SENTENCES, _LEAST_SAMPLE = 10_000, 100
_DECIDES = 0.5
"""The share of the answer that the sentence voter must carry for one sentence to decide a task."""


class Verdicts(NamedTuple):
    """What the voters make of n texts."""

    answers: list[Answer]
    probabilities: Floats
    spoken_for: Ints
    """The label that each text's best sentences speak for: a sought one, if there is any."""
    places: Ints
    """(n, count) Where those stand in the corpus, or -1."""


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
        return self.ensemble.shares().get(SENTENCES, 0) >= _DECIDES

    @property
    def informative(self) -> bool:
        """Whether terms, or the held-out record, give reason to heed them."""
        return self.ensemble.is_informative()

    def probabilities(self, text_ids: Iterable[int]) -> Floats:
        scores = self.ensemble.voters.opinions(self.texts.rows(text_ids)).scores
        return self.ensemble.weighing.probabilities(scores)

    def answers(self, text_ids: Iterable[int]) -> list[Answer]:
        return self.read(text_ids, 0).answers

    def best_spans(self, text_id: int, label: int | None = None, count: int = 3) -> list[Span]:
        places = self.read([text_id], count, {text_id: label}).places[0]
        return [self.texts.corpus.span(place) for place in places if place >= 0]

    def read(
        self, text_ids: Iterable[int], count: int, known: Mapping[int, int | None] | None = None
    ) -> Verdicts:
        """The best sentences are those for a text's `known` label, or else for its answer."""
        voters, wanted = self.ensemble.voters, list(text_ids)
        rows = self.texts.rows(wanted)
        opinions = voters.opinions(rows)
        probabilities = self.ensemble.weighing.probabilities(opinions.scores)
        labels, names = probabilities.argmax(axis=1), voters.names
        each = self.ensemble.own_labels(opinions.scores).T.tolist()
        answers = [
            Answer(label, chances, dict(zip(names, own, strict=True)))
            for label, chances, own in zip(labels.tolist(), probabilities, each, strict=True)
        ]
        for row, text_id in enumerate(wanted if known else ()):
            if known and (label := known.get(text_id)) is not None:
                labels[row] = label
        if (sought := np.array(list(voters.sentences))).size and probabilities.shape[1] == 2:
            labels = np.where(np.isin(labels, sought), labels, sought[0])
        places = voters.best_places(rows, labels, opinions, count)
        return Verdicts(answers, probabilities, labels, places)


def features_of(
    scoring: Scoring, texts: ProjectCorpus, task: Task, notes: Iterable[int], *, embed: bool
) -> Features:
    """Without `embed`, embeddings are used only if none is missing."""
    corpus, sample = texts.corpus, texts.rows(notes)
    embeddings: Callable[[Ints], Floats] | None = None
    if embed or not count_unembedded(scoring, texts, task):
        embeddings = partial(_embeddings, scoring, texts, task)
    if reads_sentences(task):
        within = np.searchsorted(np.cumsum(corpus.sizes[sample]), _SAMPLE_SENTENCES)
        sample = sample[: max(within, _LEAST_SAMPLE)]
    cues = {label: _cues(scoring, texts, task, label, embed) for label in sought_labels(task)}
    return Features(corpus, sample, cues, embeddings)


def count_unembedded(scoring: Scoring, texts: ProjectCorpus, task: Task) -> int:
    return len(_unembedded(scoring, texts, task))


def embed_some(scoring: Scoring, texts: ProjectCorpus, task: Task, most: int | None) -> int:
    """Gives how many sentences or texts it embedded."""
    missing = _unembedded(scoring, texts, task)[:most]
    if reads_sentences(task):
        texts.embed(scoring, missing)
    else:
        scoring.embeddings(missing, DOING)
    return len(missing) + sum(_embed_query(scoring, task, label) for label in sought_labels(task))


def _unembedded(scoring: Scoring, texts: ProjectCorpus, task: Task) -> Ints:
    if reads_sentences(task):
        return texts.unembedded(scoring, np.arange(len(texts.corpus)))
    return np.setdiff1d(texts.text_ids, scoring.store.texts.embedded(scoring.engine.embedder))


def _embeddings(scoring: Scoring, texts: ProjectCorpus, task: Task, rows: Ints) -> Floats:
    if reads_sentences(task):
        return texts.mean_embeddings(scoring, rows)
    return scoring.embeddings(texts.text_ids[rows], DOING)


def _cues(scoring: Scoring, texts: ProjectCorpus, task: Task, label: int, embed: bool) -> Cues:
    others = [term for at, one in enumerate(task.labels) if at != label for term in one.terms]
    others += words_against(task, label)
    cues = find_cues(texts.corpus, task.labels[label].terms, question_words(task, label), others)
    if embed:
        _embed_query(scoring, task, label)
    query = _stored_query(scoring, task, label)
    return replace(cues, query=None if query is None else np.array(query, np.float32))


def _query(scoring: Scoring, task: Task, label: int) -> list[str]:
    return [scoring.engine.embedder, " ".join(question_words(task, label))]


def _stored_query(scoring: Scoring, task: Task, label: int) -> list[float] | None:
    asked, vector = scoring.store.task_state.get(f"query {label}", (None, None))
    return list(vector) if asked == _query(scoring, task, label) else None


def _embed_query(scoring: Scoring, task: Task, label: int) -> bool:
    """It is stored, so that a later fit need not start the embedder."""
    asked = _query(scoring, task, label)
    if not asked[1] or _stored_query(scoring, task, label):
        return False
    vector = scoring.engine.embed(asked[1:])[0][0].astype(float).round(4).tolist()
    scoring.store.task_state.set(f"query {label}", [asked, vector])
    return True
