"""The voter that reads mentions: a conditional logit, whose weights all labels share.

A label is scored by how a text speaks of it, and never by which label it is. So the voter answers
before any review, and what reviews teach of common labels holds for rare ones.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from robust_icl_tui.method.arrays import Bools, Floats, Ints, log, normalized
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus, Table
from robust_icl_tui.method.voters.labelled import Labelled
from robust_icl_tui.method.voters.mentions import NEAR, Found, distances
from robust_icl_tui.method.voters.question import COUNTS, Question, Role
from robust_icl_tui.method.voters.sections import Section
from robust_icl_tui.method.voters.terms import Mentions
from robust_icl_tui.method.voters.tokens import DASH

NEIGHBOURS = 6
"""So many of the commonest words or signs on each side of the terms have a feature."""
PRIORS = {
    "label mix": (0.6, 0.3),
    "named": (2.8, 1.0),
    "share of the naming": (2.0, 1.0),
    "times named": (0.3, 0.5),
    "named in a conclusion": (0.5, 0.7),
    "named near the question's words": (1.0, 0.8),
    "highest named": (0.8, 0.7),
    "named first": (0.0, 0.5),
    "named to be denied": (-0.3, 0.7),
    "stated": (6.0, 1.2),
    "times stated": (0.3, 0.7),
    "denied in a conclusion": (-2.0, 1.2),
    "overruled": (-7.0, 1.5),
    "absent": (3.6, 1.0),
    "denied": (0.5, 1.0),
    "in the label's context": (5.5, 1.0),
    "stated, on a scale": (2.0, 1.0),
    "denied, on a scale": (2.0, 1.0),
    "nothing said": (2.5, 1.0),
    **{context.name: (0.0, 1.2) for context in list(Context)[1:]},
    **{f"neighbour {at}": (0.0, 1.5) for at in range(2 * NEIGHBOURS)},
}
"""The mean and deviation of each feature's weight, in logits."""
_COLUMNS = {name: column for column, name in enumerate(PRIORS)}
_MEANS, _DEVIATIONS = np.array(list(PRIORS.values())).T
_SAMPLE = 2000
_IN_GROSS, _UNSAID = 0.4, 2.0
_RANKS = {Section.BODY: 1, Section.CONCLUSION: 2, Section.ADDENDUM: 3}
"""A denial outranks what a lower section states. Those not listed are lowest."""
_NEWTON_STEPS, _MOST_CELLS = 8, 100_000
_ENOUGH, _RECURS = 0.2, 0.1
_NAMING_COUNTS_AS = 20
"""Labelled texts: what the mix of the labels that texts name is worth."""


class _Pooled:
    """Some mentions, each once for every place where its sentence stands."""

    def __init__(self, corpus: Corpus, found: Mentions, credits: Floats) -> None:
        which, self.places, self.texts = corpus.occurrences(found.starts)
        self.found, self._size = found.where(which), len(corpus)
        sections = corpus.sections[corpus.places[self.places]]
        self.ranks = np.array([_RANKS.get(section, 0) for section in Section])[sections]
        self.strengths = self.found.strengths * np.where(sections == Section.GROSS, _IN_GROSS, 1)
        self.credits = self.strengths * credits[self.found.contexts]

    def most(self, values: Floats | Ints | Bools) -> Floats:
        """For each text."""
        found = np.zeros(self._size)
        np.maximum.at(found, self.texts, values.astype(float))
        return found

    def total(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.texts, values, self._size).astype(float)

    def within(self, *contexts: Context) -> Floats:
        return self.strengths * np.isin(self.found.contexts, contexts)


class MentionFeatures:
    """How each text speaks of each label, and the mention that speaks most for it."""

    def __init__(self, corpus: Corpus, question: Question, found: Found) -> None:
        self.corpus, self.question, self.found = corpus, question, found
        self.n_labels = len(question.roles)
        self._cells: list[tuple[Ints, Ints, Floats]] = []
        self._witnesses: list[tuple[Ints, Floats, Ints, Ints, Ints, Ints]] = []
        said = np.maximum(self._read_labels(), self._read_subject())
        self.spoken: Bools = said > 0
        """For each text, whether it has any mention."""
        if question.silent is not None:
            scale = _UNSAID if question.finding is not None else 1
            self._put(question.silent, "nothing said", scale * (1 - said))
        elif question.finding is None and Role.ABSENT in question.roles:
            self._put(question.roles.index(Role.ABSENT), "nothing said", 1 - said)
        none = np.zeros(0, int)
        rows, columns, values = map(np.concatenate, zip((none,) * 3, *self._cells, strict=True))
        shape = len(corpus), self.n_labels * len(PRIORS)
        self._table = sparse.csr_array((values.astype(np.float32), (rows, columns)), shape)
        keys, worth, *rest = map(np.concatenate, zip((none,) * 6, *self._witnesses, strict=True))
        order = np.lexsort((rest[0], -worth, keys))
        best = order[np.diff(keys[order], prepend=-1) > 0]
        self._keys, self._best = keys[best], np.column_stack(rest)[best]
        del self._cells, self._witnesses

    @cached_property
    def is_cued(self) -> bool:
        """Whether a text has one of the user's terms, or most texts name a label."""
        has_terms = len(self.found.terms) or any(
            terms and len(own)
            for terms, own in zip(self.question.terms, self.found.labels, strict=True)
        )
        return bool(has_terms or (self.question.finding is None and self.spoken.mean() > 0.5))

    @cached_property
    def named_mix(self) -> Floats:
        """The share of the texts that name each label."""
        texts = np.arange(len(self.corpus))[:: len(self.corpus) // _SAMPLE + 1]
        return np.asarray(self.expected(texts[self.spoken[texts]]).sum(axis=0) / len(texts))

    def expected(self, texts: Ints) -> Floats:
        """(texts, K) The probabilities before any text is labelled."""
        return softmax(self.scores(texts, _MEANS), axis=1)

    def of(self, texts: Ints) -> Floats:
        """(texts, K, features)"""
        return np.asarray(self._table[texts].toarray()).reshape(-1, self.n_labels, len(PRIORS))

    def scores(self, texts: Ints, weights: Floats) -> Floats:
        each_label = sparse.kron(sparse.eye_array(self.n_labels), weights[:, None], "csr")
        return np.asarray((self._table[texts] @ each_label).toarray())

    def witnesses(self, texts: Ints, labels: Ints) -> Ints:
        """(texts, 4) The place, start, end and context of the best mention of a label, or -1."""
        keys, found = texts * self.n_labels + labels, np.full((len(texts), 4), -1)
        has = np.isin(keys, self._keys)
        found[has] = self._best[np.searchsorted(self._keys, keys[has])]
        return found

    @cached_property
    def surroundings(self) -> Table:
        """(texts, features) The words and signs around the terms."""
        return self.corpus.around(self.found.terms.starts, self.found.terms.ends)

    def _read_labels(self) -> Floats:
        corpus, found, credits = self.corpus, self.found, self.question.credits
        named = {
            at: _Pooled(corpus, own, credits) for at, own in enumerate(found.labels) if len(own)
        }
        said, total, highest, first = np.zeros((4, len(corpus)))
        weights = {}
        for at, own in named.items():
            near = distances(corpus.tokens, own.found, found.asked) <= NEAR
            weights[at] = own.credits * (1 + near + (own.ranks > 1))
            total += own.total(weights[at])
            said = np.maximum(said, own.most(own.credits))
            first = np.maximum(
                first, own.most((len(corpus.places) - own.places) * (own.credits > 0.5))
            )
            if (level := found.levels[at]) is not None:
                highest = np.maximum(highest, own.most((level + 1) * (own.credits > 0.5)))
            self._put(at, "named near the question's words", own.most(own.credits * near))
            self._witness(at, own, weights[at] * (own.credits > _ENOUGH), bonus=10)
        for at, own in named.items():
            sure = own.credits > 0.5
            self._put(at, "named", own.most(own.credits))
            self._put(at, "share of the naming", own.total(weights[at]) / (total + 0.5))
            self._put(at, "times named", np.log1p(own.total(own.credits)))
            self._put(at, "named in a conclusion", own.most(own.credits * (own.ranks > 1)))
            self._put(at, "named to be denied", own.most(own.within(Context.DENIED)))
            is_first = len(corpus.places) - own.places == first[own.texts]
            self._put(at, "named first", own.most(sure & is_first))
            if (level := found.levels[at]) is not None:
                self._put(at, "highest named", own.most(sure & (highest[own.texts] == level + 1)))
        return said

    def _read_subject(self) -> Floats:
        question, own = (
            self.question,
            _Pooled(self.corpus, self.found.subject, self.question.credits),
        )
        stated, counts = own.most(own.credits), own.credits > COUNTS
        denials = own.within(Context.DENIED, Context.PERHAPS_DENIED)
        against = np.where(counts, 0, own.strengths - own.credits + denials)
        against *= own.found.contexts != Context.UNANSWERED
        says_so = 1 + own.ranks / 10
        for at, (role, level) in enumerate(zip(question.roles, self.found.levels, strict=True)):
            if role == Role.PRESENT:
                self._put(at, "stated", stated)
                self._put(at, "times stated", np.log(np.maximum(own.total(counts), 1)))
                for context in list(Context)[1:]:
                    self._put(at, context.name, own.most(own.within(context)) * (stated < 1))
                self._read_overruling(at, own)
                self._read_neighbours(at, own)
                self._witness(at, own, own.credits * says_so * (own.credits > _ENOUGH))
            elif role == Role.ABSENT:
                self._put(at, "absent", np.full(len(stated), float(question.finding is not None)))
                feature = "denied, on a scale" if question.finding is None else "denied"
                self._put(at, feature, own.most(denials) * (1 - stated))
                self._witness(at, own, against * says_so * (own.strengths > _ENOUGH))
            elif role in (Role.ENDED, Role.POSSIBLE):
                within = own.within(Context[role.name], *[Context.PAST] * (role == Role.ENDED))
                self._put(at, "in the label's context", own.most(within))
                self._witness(at, own, within)
            elif role == Role.SILENT:
                self._witness(at, own, own.within(Context.UNANSWERED))
            elif level == 0:
                self._put(at, "denied, on a scale", own.most(denials) * (1 - stated))
                self._witness(at, own, denials * says_so)
            elif level:
                self._put(at, "stated, on a scale", stated)
                self._witness(at, own, own.credits * says_so * counts)
        return own.most(own.strengths * (own.found.contexts != Context.UNANSWERED))

    def _read_overruling(self, label: int, own: _Pooled) -> None:
        """One margin or node that is clear says nothing of another, so sites overrule nothing."""
        if any(map(self.question.names_a_site, self.question.subject)):
            return
        gone = own.within(Context.DENIED, Context.ENDED) * (own.credits < COUNTS) > COUNTS
        denial = own.most((own.ranks + 1) * gone)
        statement = own.most((own.ranks + 1) * (own.credits > _ENOUGH))
        is_doubt = own.most(own.credits > own.within(Context.POSSIBLE)) == 0
        outranked = np.where(is_doubt, statement - 1, np.maximum(statement, 2))
        stated = own.most(own.credits) * (denial > outranked)
        is_plain = (denial == 4) | (statement == 1)
        self._put(label, "overruled", stated * is_plain)
        self._put(label, "denied in a conclusion", stated * ~is_plain)

    def _read_neighbours(self, label: int, own: _Pooled) -> None:
        """A form that the rules do not know has its answer there."""
        tokens, found = self.corpus.tokens, own.found
        after = tokens.beside(found.ends - 1, 1)
        is_mark = tokens.among((":", "?", DASH, "("))[after]
        after = np.where(is_mark, tokens.beside(found.ends - 1, 2), after)
        is_best = (own.credits == own.most(own.credits)[own.texts]) & (own.credits > COUNTS)
        shares = is_best / np.maximum(own.total(is_best), 1)[own.texts]
        for side, words in enumerate((tokens.beside(found.starts, -1), after)):
            totals = np.bincount(words, shares, 1)
            common = np.argsort(-totals, kind="stable")[:NEIGHBOURS]
            for rank, word in enumerate(common[totals[common] >= _RECURS * shares.sum()]):
                feature = f"neighbour {side * NEIGHBOURS + rank}"
                self._put(label, feature, own.total(shares * (words == word)))

    def _put(self, label: int, feature: str, values: Floats) -> None:
        rows = np.flatnonzero(values)
        column = label * len(PRIORS) + _COLUMNS[feature]
        self._cells.append((rows, np.full(len(rows), column), values[rows]))

    def _witness(self, label: int, own: _Pooled, worth: Floats, bonus: float = 0) -> None:
        has = worth > 0
        keys, found = own.texts[has] * self.n_labels + label, own.found.where(has)
        worth = worth[has] + bonus - (found.ends - found.starts) / 100
        self._witnesses.append(
            (keys, worth, own.places[has], found.starts, found.ends, found.contexts)
        )


@dataclass(frozen=True)
class MentionVoter:
    """Its scores are logits."""

    features: MentionFeatures
    weights: Floats
    mix: Floats
    """The feature "label mix", for each label."""
    held_out: Floats

    def scores(self, texts: Ints) -> Floats:
        return _centred(self.features.scores(texts, self.weights) + self.weights[0] * self.mix)


def fit_mentions(features: MentionFeatures, labelled: Labelled) -> MentionVoter:
    """By Newton's method. A text is held out by one step of it, back from the whole fit."""
    means, deviations = _MEANS, _DEVIATIONS
    texts, targets, sizes = labelled.texts, labelled.targets, labelled.weights
    # Reviews of a finding are picked for being likely, so their mix says nothing.
    counts = np.maximum(sizes @ targets, 0) + _NAMING_COUNTS_AS * features.named_mix
    counts *= features.question.finding is None
    mix = _centred(log(normalized(counts + 1)))
    rows = np.argsort(sizes.round(2), kind="stable")[-_MOST_CELLS // features.n_labels :]
    table, wanted, own = features.of(texts[rows]).astype(float), targets[rows], sizes[rows]
    table[:, :, 0] = _centred(log(normalized(np.maximum(counts - own[:, None] * wanted, 0) + 1)))
    weights = means
    for step in range(_NEWTON_STEPS + 1):
        chances = softmax(table @ weights, axis=1)
        centred = table - np.einsum("nk,nkf->nf", chances, table)[:, None]
        slopes = np.einsum("nk,nkf->nf", own[:, None] * (wanted - chances), table)
        scaled = centred * np.sqrt(own[:, None] * chances)[..., None]
        flat = scaled.reshape(-1, len(means))
        precision = flat.T @ flat + np.diag(deviations**-2)
        move = np.linalg.solve(precision, slopes.sum(axis=0) - (weights - means) / deviations**2)
        if step == _NEWTON_STEPS or abs(move).max() < 1e-3:
            break
        weights = weights + move / max(abs(move).max() / 1.5, 1)
    without = precision - scaled.transpose(0, 2, 1) @ scaled
    each = weights - np.linalg.solve(without, slopes[..., None])[..., 0]
    held_out = features.scores(texts, weights) + weights[0] * mix
    held_out[rows] = np.einsum("nkf,nf->nk", table, each)
    return MentionVoter(features, weights, mix, _centred(held_out))


def _centred(logits: Floats) -> Floats:
    return np.asarray(logits - logits.mean(axis=-1, keepdims=True))
