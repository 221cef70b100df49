"""The voters that need no language model, each fitted to the same labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_icl_tui.method.arrays import Floats, Ints, normalized
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.labelled import Labelled
from robust_icl_tui.method.voters.mention_voter import MentionFeatures, MentionVoter, fit_mentions
from robust_icl_tui.method.voters.ridge import RARE_LABEL_POWER, Ridge, fit_ridge, fit_words
from robust_icl_tui.method.voters.sentences import (
    Bags,
    SentenceFeatures,
    SentenceVoter,
    conclusions_first,
    fit_sentences,
)

SENTENCES, MENTIONS, NEARBY = "sentences", "mentions", "nearby words"
WORDS, EMBEDDINGS = "words", "embeddings"
THRESHOLD = -0.2
"""The margin at which a sentence is expected to be as likely "yes" as "no"."""
_LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class Features:
    """What the voters can read of the texts."""

    corpus: Corpus
    sample: Ints
    """Some notes, taken at random."""
    cues: Mapping[int, SentenceFeatures]
    """For each label that one sentence may decide."""
    embeddings: Callable[[Ints], Floats] | None
    """Of some texts."""
    mentions: MentionFeatures | None = None
    """None where no text has any."""


class Opinions(NamedTuple):
    scores: Floats
    """(voters, texts, K)"""
    margins: dict[int, Floats]
    """For each label that has a sentence voter, the margin at each of the texts' places."""


@dataclass(frozen=True)
class Voters:
    features: Features
    labelled: Labelled
    sentences: dict[int, SentenceVoter]
    mentions: MentionVoter | None
    nearby: Ridge | None
    words: Ridge | None
    embeddings: Ridge | None
    boost: Floats

    @property
    def names(self) -> list[str]:
        names = SENTENCES, MENTIONS, NEARBY, WORDS, EMBEDDINGS
        voters = self.sentences, self.mentions, self.nearby, self.words, self.embeddings
        return [name for name, voter in zip(names, voters, strict=True) if voter]

    def held_out(self) -> Floats:
        """(voters, n, K)"""
        best = {label: voter.held_out for label, voter in self.sentences.items()}
        ridges = self.nearby, self.words, self.embeddings
        whole = [self.mentions.held_out] if self.mentions else []
        whole += [voter.held_out * self.boost for voter in ridges if voter]
        return self._stacked(len(self.labelled.texts), best, whole)

    def opinions(self, texts: Ints) -> Opinions:
        corpus, embed, whole = self.features.corpus, self.features.embeddings, []
        if self.mentions:
            whole.append(self.mentions.scores(texts))
        if self.nearby and (mentions := self.features.mentions):
            whole.append(self.nearby.scores(mentions.surroundings[texts]) * self.boost)
        if self.words:
            whole.append(self.words.scores(corpus.text_words[texts]) * self.boost)
        if self.embeddings and embed:
            none = np.zeros((0, len(self.boost)))
            whole.append(self.embeddings.scores(embed(texts)) * self.boost if len(texts) else none)
        margins = {label: voter.place_margins(texts) for label, voter in self.sentences.items()}
        starts = np.cumsum(corpus.sizes[texts]) - corpus.sizes[texts]
        best = {label: np.maximum.reduceat(own, starts) for label, own in margins.items()}
        scores = self._stacked(len(texts), best, whole)
        rows = np.full(len(corpus), -1)
        rows[self.labelled.texts] = np.arange(len(self.labelled.texts))
        known = np.flatnonzero(rows[texts] >= 0)
        scores[:, known] = self.held_out()[:, rows[texts[known]]]
        return Opinions(scores, margins)

    def best_places(self, texts: Ints, labels: Ints, found: Opinions, count: int) -> Ints:
        """(texts, count) The places that speak most for each text's label, or -1."""
        corpus = self.features.corpus
        wanted = np.repeat(labels, corpus.sizes[texts])
        sentences, scores = corpus.places[corpus.places_of(texts)], np.full(len(wanted), -np.inf)
        for label in np.unique(labels).tolist():
            own = wanted == label
            if label in found.margins:
                scores[own] = found.margins[label][own]
            elif self.words:
                scores[own] = corpus.words[sentences[own]] @ self.words.coefficients[:, label]
        best = corpus.best_places(texts, scores, count)
        by_sentence = np.isin(labels, list(found.margins))
        best[by_sentence] = conclusions_first(corpus, texts, scores, best)[by_sentence]
        return best

    def _stacked(self, size: int, best: dict[int, Floats], whole: list[Floats]) -> Floats:
        by_sentence = np.zeros((size, len(self.boost)))
        for label, margins in best.items():
            by_sentence[:, label] = margins - THRESHOLD
        scores = [by_sentence] * bool(best) + whole
        return np.array(scores).reshape(len(scores), size, len(self.boost))


def fit_voters(features: Features, labelled: Labelled) -> Voters:
    corpus, texts, targets = features.corpus, labelled.texts, labelled.targets
    weights, embed = labelled.weights, features.embeddings
    mentions = fit_mentions(features.mentions, labelled) if features.mentions else None
    nearby = words = embeddings = None
    if len(set(targets.argmax(axis=1))) > 1:
        words = fit_words(corpus.text_words[texts], targets, weights)
        if features.mentions and len(features.mentions.found.terms):
            nearby = fit_words(features.mentions.surroundings[texts], targets, weights)
        embeddings = fit_ridge(embed(texts), targets, weights) if embed else None
    mix = normalized(np.maximum(weights @ targets, 0) + 0.5)
    boost = (mix + 2 / max(weights.sum(), 1)) ** -RARE_LABEL_POWER
    unlabelled = np.setdiff1d(features.sample, texts)
    sentences = {
        label: fit_sentences(own, _bags(labelled, label), unlabelled)
        for label, own in features.cues.items()
    }
    return Voters(features, labelled, sentences, mentions, nearby, words, embeddings, boost)


def _bags(labelled: Labelled, label: int) -> Bags:
    """A text whose label says little has next to no weight."""
    wanted = labelled.targets[:, label]
    weights = labelled.weights / labelled.weights[~labelled.reviewed].max(initial=_LEAST_WEIGHT)
    weights = np.clip(weights, 1e-3, 1) * np.clip(abs(2 * wanted - 1), 1e-3, 1)
    return Bags(labelled.texts, wanted > 0.5, weights, labelled.pointed)
