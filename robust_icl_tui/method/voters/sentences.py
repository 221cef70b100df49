"""The sentence voter: multiple-instance learning of the sentences that give a text one label.

Every sentence of a "no" text is a "no". A "yes" text has a sentence that is a "yes", and it is
chosen by a fit that left that text out, so that a wrong choice cannot confirm itself. A text
scores as its best sentence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.voters import svm
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus, Table
from robust_icl_tui.method.voters.terms import Mentions

TERM, QUESTION, QUESTION_BESIDE_TERMS, AGAINST = 1.3, 1.2, 0.3, -0.6
"""What a mention that counts in full is expected to add to a margin, which starts at -1."""
NEAR_MISS = 0.02
"""So that a denial comes before a sentence about something else."""
WORDS, CUES, BIAS = 1.0, 0.3, 0.3
"""The prior variance of each part of a margin."""
YES_COST, NO_COST, UNLABELLED_COST = 4.0, 2.0, 0.1
"""Most sentences of unlabelled texts are a "no", which matters while few texts are labelled."""
TEMPERATURES = (0.3, 0.15, 0.1)
"""For each round, how evenly a "yes" text's weight is spread over its candidates."""
CANDIDATES = 3
CONTRAST, CONTRADICTED = 0.7, 0.5
_MOST_YES, _MOST_NO, _NEW_NO, _UNLABELLED = 400, 900, 350, 250
_LEAST_SHARE = 0.1
_OPENING, _PLAUSIBLE, _MOST_BEHIND = 3, -0.5, 1.0


@dataclass(frozen=True)
class Linear:
    words: Floats
    cues: Floats
    bias: float


@dataclass(frozen=True)
class SentenceFeatures:
    """A sentence's words, and its cues: what points to the label before any text is labelled."""

    corpus: Corpus
    cues: Table
    expected: Floats
    """What each cue is expected to add to a margin."""

    @classmethod
    def of(
        cls, corpus: Corpus, credits: Floats, pointers: Sequence[tuple[Mentions, float]] = ()
    ) -> "SentenceFeatures":
        """Each pointer has a cue for how far it counts, and one for each context, to move that."""
        tables: list[Table] = [Table(np.zeros((len(corpus.sentences), 0), np.float32))]
        expected = [np.zeros(0)]
        for found, weight in pointers:
            sentences, rows = np.unique(corpus.tokens.sentence[found.starts], return_inverse=True)
            own = np.zeros((len(sentences), len(Context)), np.float32)
            np.maximum.at(own, (rows, found.contexts), found.strengths)
            own[:, Context.STATED] = (own * credits).max(axis=1)
            own[:, 1:] *= own[:, :1] < 1
            row, column = own.nonzero()
            shape = len(corpus.sentences), len(Context)
            tables.append(Table((own[row, column], (sentences[row], column)), shape))
            expected.append(np.append(weight, NEAR_MISS * (credits[1:] < 0.5) * (weight > 0)))
        return cls(corpus, sparse.hstack(tables, "csr"), np.concatenate(expected))

    def margins(self, model: Linear, sentences: Ints) -> Floats:
        words = self.corpus.words
        many = 3 * len(sentences) > words.shape[0]
        found = (words @ model.words)[sentences] if many else words[sentences] @ model.words
        found += self.cues[sentences] @ model.cues + model.bias
        return np.asarray(found)

    def prior(self) -> Linear:
        return Linear(np.zeros(self.corpus.words.shape[1], np.float32), self.expected, -1.0)

    def fitted(self, sentences: Ints, duals: Floats) -> Linear:
        prior, duals = self.prior(), duals.astype(np.float32)
        return Linear(
            WORDS * (duals @ self.corpus.words[sentences]),
            prior.cues + CUES * (duals @ self.cues[sentences]),
            prior.bias + BIAS * float(duals.sum()),
        )

    def kernel(self, rows: Ints, columns: Ints) -> Floats:
        words, cues = self.corpus.words, self.cues
        table = WORDS * (words[rows] @ words[columns].T).toarray()
        table += CUES * cues[rows].toarray() @ cues[columns].toarray().T + BIAS
        return np.asarray(table)


@dataclass(frozen=True)
class Bags:
    """Labelled texts, each once."""

    texts: Ints
    yes: Bools
    weights: Floats
    pointed: Mapping[int, int]
    """For some of the texts, the sentence that a reviewer pointed at."""


@dataclass(frozen=True)
class SentenceVoter:
    features: SentenceFeatures
    model: Linear
    held_out: Floats
    """The score of each labelled text, had it been left out."""
    corrections: Floats
    """For each sentence, what it lost by standing in as a "no" while its text has no label."""

    def place_margins(self, texts: Ints) -> Floats:
        """For each of `places_of(texts)`."""
        corpus = self.features.corpus
        margins, sentences = self.corrections.copy(), corpus.sentences_of(texts)
        margins[sentences] += self.features.margins(self.model, sentences)
        return margins[corpus.places[corpus.places_of(texts)]]


class _Rows(NamedTuple):
    sentences: Ints
    costs: Floats
    owners: Ints
    """The labelled text that alone supplies the row, or -1."""

    def where(self, chosen: Ints | Bools) -> "_Rows":
        return _Rows(self.sentences[chosen], self.costs[chosen], self.owners[chosen])


def fit_sentences(features: SentenceFeatures, bags: Bags, unlabelled: Ints) -> SentenceVoter:
    corpus, model = features.corpus, features.prior()
    margins = np.zeros(len(corpus.sentences), np.float32)
    if not len(bags.texts):
        return SentenceVoter(features, model, np.zeros(0), margins)
    labelled = corpus.sentences_of(bags.texts)
    no, spare = _denied(corpus, bags), _stand_ins(features, unlabelled, labelled, len(bags.texts))
    margins[labelled] = features.margins(model, labelled)
    against = np.zeros_like(margins)
    against[no.sentences] = CONTRADICTED * no.costs / NO_COST

    yes = np.flatnonzero(bags.yes)
    yes = yes[np.argsort(bags.weights[yes], kind="stable")[-_MOST_YES:]]
    first = margins + CONTRAST * _contrast(corpus, bags, unlabelled)
    probes = _best(corpus, bags.texts, first - against)
    scores, working = first[probes], np.zeros(0, int)
    for temperature in TEMPERATURES if len(yes) else TEMPERATURES[:2]:
        chosen = _chosen(bags, yes, probes, scores - against[probes], temperature)
        working = _hardest(working, (margins if len(working) else first)[no.sentences])
        rows = _Rows._make(map(np.concatenate, zip(chosen, no.where(working), spare, strict=True)))
        signs = np.where(np.arange(len(rows.costs)) < len(chosen.costs), 1.0, -1.0)
        kernel = features.kernel(rows.sentences, rows.sentences)
        offsets = features.margins(features.prior(), rows.sentences)
        start = features.margins(model, rows.sentences) - 0.05 * signs
        solution = svm.solve(kernel, offsets, signs, rows.costs, start)
        support = rows.where(solution.support)
        model = features.fitted(support.sentences, solution.duals)
        margins[labelled] = features.margins(model, labelled)
        lost = solution.without_each(rows.owners, len(bags.texts) + len(spare.costs))
        probes = _best(corpus, bags.texts, margins)
        scores = margins[probes] - _lost(features, support, lost, probes, 0)
        working = working[margins[no.sentences[working]] > -1.02]

    corrections = np.zeros_like(margins)
    own = _lost(features, support, lost, spare.sentences[:, None], len(bags.texts))
    corrections[spare.sentences] = -own[:, 0]
    held_out = np.where(probes >= 0, scores, -np.inf).max(axis=1)
    return SentenceVoter(features, model, held_out, corrections)


def conclusions_first(corpus: Corpus, texts: Ints, margins: Floats, best: Ints) -> Ints:
    """The `best` places, with a text's opening behind any later sentence that is plausibly a "yes".

    An indication or a background names the subject as plainly as a finding does, and decides
    nothing. There is a margin for each of `places_of(texts)`.
    """
    sizes = corpus.sizes[texts]
    within = np.maximum(best - corpus.bounds[texts, None], 0)
    own = margins[(np.cumsum(sizes) - sizes)[:, None] + within]
    later = (within >= _OPENING) & (own > np.maximum(own[:, :1] - _MOST_BEHIND, _PLAUSIBLE))
    return np.take_along_axis(best, np.argsort(~later, axis=1, kind="stable"), axis=1)


def contrasts(corpus: Corpus, yes: Ints, others: Ints) -> Floats:
    """For each of `corpus.words`, how plainly it tells the "yes" texts from the others.

    One "yes" text is taken off each count, as every word of a lone text would seem to tell.
    """
    among_yes, among_others = (
        np.bincount((corpus.members[texts] @ corpus.words).indices, None, corpus.words.shape[1])
        for texts in (yes, others)
    )
    share = np.maximum(among_yes - 1, 0) / max(len(yes), 1)
    usual = (among_others + 1) / (len(others) + 2)
    return np.asarray(share * np.log(np.maximum(share / usual, 1)), np.float32)


def _contrast(corpus: Corpus, bags: Bags, unlabelled: Ints) -> Floats:
    """For each labelled sentence, that of its most telling word, up to 1."""
    others = np.concatenate([bags.texts[~bags.yes][-500:], unlabelled])
    telling = contrasts(corpus, bags.texts[bags.yes][-_MOST_YES:], others)
    sentences, found = corpus.sentences_of(bags.texts), np.zeros(len(corpus.sentences), np.float32)
    if telling.any():
        words = corpus.words[sentences]
        words.data = telling[words.indices]
        found[sentences] = words.max(axis=1).toarray().ravel() / max(telling.max(), 1)
    return found


def _denied(corpus: Corpus, bags: Bags) -> _Rows:
    """The sentences of the "no" texts. One that many texts share counts for more, though less."""
    no = np.flatnonzero(~bags.yes)
    members = corpus.members[bags.texts[no]]
    members.sum_duplicates()
    owners = np.repeat(no, np.diff(members.indptr))
    sentences, first, inverse, counts = np.unique(members.indices, True, True, True)
    weights = np.bincount(inverse, bags.weights[owners], len(sentences))
    costs = NO_COST * np.minimum(weights, np.sqrt(weights))
    return _Rows(sentences, costs, np.where(counts == 1, owners[first], -1))


def _stand_ins(features: SentenceFeatures, texts: Ints, labelled: Ints, first: int) -> _Rows:
    """Sentences of unlabelled texts to which no cue points. Each is its own owner."""
    sentences = np.setdiff1d(features.corpus.sentences_of(texts), labelled, assume_unique=True)
    sentences = sentences[features.margins(features.prior(), sentences) < -0.3]
    sentences = sentences[:: len(sentences) // _UNLABELLED + 1]
    costs = np.full(len(sentences), UNLABELLED_COST)
    return _Rows(sentences, costs, first + np.arange(len(sentences)))


def _best(corpus: Corpus, texts: Ints, margins: Floats) -> Ints:
    """(texts, CANDIDATES) Each text's best sentences, or -1."""
    places = corpus.best_places(texts, margins[corpus.places[corpus.places_of(texts)]], CANDIDATES)
    return np.where(places >= 0, corpus.places[places], -1)


def _chosen(bags: Bags, yes: Ints, probes: Ints, scores: Floats, temperature: float) -> _Rows:
    sentences = probes[yes]
    shares = softmax(np.where(sentences >= 0, scores[yes] / temperature, -np.inf), axis=1)
    for row, text in enumerate(bags.texts[yes].tolist()):
        if text in bags.pointed:
            sentences[row, 0], shares[row] = bags.pointed[text], np.eye(CANDIDATES)[0]
    kept = shares >= _LEAST_SHARE
    costs = YES_COST * shares * bags.weights[yes, None]
    return _Rows(sentences[kept], costs[kept], np.broadcast_to(yes[:, None], kept.shape)[kept])


def _hardest(working: Ints, margins: Floats) -> Ints:
    """The "no" rows to fit: the last ones, and those that now score highest."""
    order = np.argsort(-margins, kind="stable")
    old = np.isin(order, working)
    return np.concatenate([order[old][: _MOST_NO - _NEW_NO], order[~old][:_NEW_NO]])


def _lost(
    features: SentenceFeatures, support: _Rows, lost: Floats, probes: Ints, first: int
) -> Floats:
    """What each probe's margin owes to its owner's rows. Row i's owner is `first` + i."""
    owed = np.zeros(probes.shape, np.float32)
    rows = np.flatnonzero(np.isin(first + np.arange(len(probes)), support.owners))
    at, rank = np.nonzero(probes[rows] >= 0)
    kernel = features.kernel(probes[rows[at], rank], support.sentences)
    owed[rows[at], rank] = np.einsum("ps,sp->p", kernel, lost[:, first + rows[at]])
    return owed
