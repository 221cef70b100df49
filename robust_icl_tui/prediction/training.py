"""Gathering a task's labelled texts, judging their sources, and teaching the voters from them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.trust.fit import TrustFit, fit_trust
from robust_icl_tui.method.trust.label_mix import estimate_mix
from robust_icl_tui.method.trust.observations import Observations
from robust_icl_tui.method.voters.ensemble import Ensemble, fit_ensemble
from robust_icl_tui.method.voters.fitting import Features, Voters, fit_voters
from robust_icl_tui.method.voters.labelled import Labelled, merge
from robust_icl_tui.method.voters.sentences import SentenceFeatures
from robust_icl_tui.method.voters.splitting import Span
from robust_icl_tui.prediction.project_corpus import ProjectCorpus, project_corpus
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.voters import (
    EMBEDS,
    FittedVoters,
    count_unembedded,
    features_of,
    with_embeddings,
)
from robust_icl_tui.store.examples import ExampleArrays
from robust_icl_tui.store.reviews import Lessons

_NOTE_SAMPLE = 1000
_MENTIONS_SCALE = 1.5
_GROWTH, _FEWEST_TO_TELL = 1.25, 20


@dataclass(frozen=True)
class TrainingData:
    """One state of a task."""

    revision: int
    task: Task
    source_ids: Ints
    examples: ExampleArrays
    lessons: Lessons
    pointers: dict[int, Span]
    observed: Observations
    """Without features."""
    texts: ProjectCorpus | None = None
    features: Features | None = None
    """Both are None with own choices."""


def gather(scoring: Scoring, seed: int, *, embed: bool) -> TrainingData:
    """Without `embed`, embeddings are used only if none is missing."""
    store = scoring.store
    with store.read():
        revision, task = store.log.revision(), store.task
        source_ids = np.array([source.id for source in store.sources.all()], int)
        examples, lessons = store.examples.arrays(), store.reviews.lessons()
        pointers = store.predictions.evidence.pointers(lessons.note_ids)
        notes = [text_id for text_id, _ in store.texts.sample(_NOTE_SAMPLE, seed)]
        texts = project_corpus(store) if task.answer_type.classes else None
    examples = examples.where(examples.usable)
    observed = _observations(task, source_ids, examples, lessons)
    data = TrainingData(revision, task, source_ids, examples, lessons, pointers, observed)
    if texts:
        features = features_of(scoring, texts, task, notes)
        data = replace(data, texts=texts, features=features)
        if _gains_from_embeddings(scoring, data) and (
            embed or not count_unembedded(scoring, texts)
        ):
            return replace(data, features=with_embeddings(scoring, texts, features))
        return data
    own = store.texts.get(examples.text_ids)
    counts = np.array([len(own[id].choices) for id in examples.text_ids], int)
    observed = replace(observed, n_labels=len(task.answer_type.symbols), n_choices=counts)
    return replace(data, observed=observed)


def _gains_from_embeddings(scoring: Scoring, data: TrainingData) -> bool:
    """Whether the whole text decides, and not a few words of it, by a fit without embeddings.

    That is asked again whenever the labelled texts have grown by a quarter, until it is so.
    """
    state, features = scoring.store.task_state, data.features
    size = len(data.examples) + len(data.lessons)
    tried, gains = state.get(EMBEDS, (0, False))
    if gains or not size or tried <= size < _GROWTH * tried:
        return bool(gains)
    assert features
    is_cued = features.mentions is not None and features.mentions.is_cued
    is_asked = any(own.cues.nnz for own in features.cues.values())
    if not (is_cued or is_asked):
        gains = True
    elif size >= _FEWEST_TO_TELL:
        fit = judge_sources(data) if len(data.examples) else None
        gains = teach(data, fit).ensemble.needs_whole_texts()
    state.set(EMBEDS, (size, gains))
    return bool(gains)


def judge_sources(data: TrainingData) -> TrustFit:
    texts, features = data.texts, data.features
    if texts is None or features is None:
        return fit_trust(data.observed)
    examples, reviews = (texts.rows(own.text_ids) for own in (data.examples, data.lessons))
    rows = np.concatenate([examples, reviews, features.sample])
    vectors = (features.embeddings or features.corpus.sketch)(rows)
    observed, cuts = data.observed, np.cumsum([len(examples), len(reviews)])
    if (mentions := features.mentions) and (mentions.is_cued or len(mentions.found.subject)):
        # What a few words decide hardly shows in a whole text. Mentions owe nothing to any source.
        expected = mentions.expected(rows).astype(np.float32)
        vectors = np.hstack([vectors, _MENTIONS_SCALE * expected])
        of_examples, of_reviews, _ = np.split(expected, cuts)
        observed = replace(observed, referee=of_examples, review_referee=of_reviews)
    of_examples, of_reviews, of_notes = np.split(vectors, cuts)
    return fit_trust(
        replace(observed, features=of_examples, review_features=of_reviews, note_features=of_notes)
    )


def teach(data: TrainingData, fit: TrustFit | None) -> FittedVoters:
    """`fit` may be None where there are no examples."""
    texts, features, observed = data.texts, data.features, data.observed
    assert texts and features
    examples, lessons = data.examples, data.lessons
    beliefs: Floats = fit.responsibilities if fit else np.zeros((0, observed.n_labels))
    labelled = merge(
        Labelled.of_examples(
            texts.rows(examples.text_ids),
            examples.labels,
            observed.sources,
            beliefs,
            observed.verified,
        ),
        Labelled.of_reviews(texts.rows(lessons.text_ids), lessons.labels, observed.n_labels),
    )
    labelled = replace(labelled, pointed=_pointed(data, texts))
    counts = labelled.weights @ labelled.targets
    if observed.n_labels == 2 and not features.cues and counts.min() > 0:
        unasked = SentenceFeatures.of(features.corpus, np.zeros(0))
        features = replace(features, cues={int(counts.argmin()): unasked})
    return FittedVoters(texts, stacked(data, fit_voters(features, labelled)))


def stacked(data: TrainingData, voters: Voters) -> Ensemble:
    observed = data.observed
    shifts = len(data.examples) or observed.stated_mix is not None
    return fit_ensemble(voters, partial(estimate_mix, observed) if shifts else None)


def _pointed(data: TrainingData, texts: ProjectCorpus) -> dict[int, int]:
    corpus, lessons, found = texts.corpus, data.lessons, {}
    rows = dict(zip(lessons.note_ids.tolist(), texts.rows(lessons.text_ids).tolist(), strict=True))
    for note_id, (start, end) in data.pointers.items():
        places = corpus.places_of(np.array([rows[note_id]]))
        overlaps = np.diff(np.clip(corpus.spans[places], start, end))
        found[rows[note_id]] = int(corpus.places[places[overlaps.argmax()]])
    return found


def _observations(
    task: Task, source_ids: Ints, examples: ExampleArrays, lessons: Lessons
) -> Observations:
    reviewed = dict(zip(lessons.copies.tolist(), lessons.labels.tolist(), strict=True))
    by_review = np.array([reviewed.get(copy, -1) for copy in examples.copies.tolist()], int)
    shares = np.array([label.share or np.nan for label in task.labels])
    return Observations(
        n_labels=len(task.labels),
        n_sources=len(source_ids),
        labels=examples.labels,
        sources=np.searchsorted(source_ids, examples.source_ids),
        texts=examples.copies,
        verified=np.where(examples.verified >= 0, examples.verified, by_review),
        features=None,
        review_features=None,
        review_texts=lessons.copies,
        review_labels=lessons.labels,
        review_fair=lessons.fair,
        stated_mix=None if np.isnan(shares).all() else shares,
    )
