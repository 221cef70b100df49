"""A number's or a date's suggestions: the note's own mentions, ranked with no language model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from robust_icl_tui.codebook import units
from robust_icl_tui.codebook.answers import (
    NOT_STATED,
    STATED,
    Answer,
    Candidate,
    ValueType,
)
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.values import learning, logit
from robust_icl_tui.method.values.learning import REVIEWED, Evidence, Known, Trust
from robust_icl_tui.method.values.mentions import Scanned, Scanner
from robust_icl_tui.method.values.offers import Offering, Offers, Question, Reading
from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.predictions import Suggestion
from robust_icl_tui.store.sources import DOUBTS, TrustPoint
from robust_icl_tui.store.store import Store

CANDIDATES_KEPT = 6
_WORTH_OFFERING = 0.002
"""The least probability of a candidate after the first three."""
_AT_ONCE = 250
_MOST_REVIEWS, _MOST_EXAMPLES = 600, 300
"""That the weights are fitted to. More add little, and a refit follows every review."""
_CONVENTION_SAMPLE = 200
_COPY = 0.999
"""The confidence in a review of the same text."""
_ROUNDING = 0.005
"""How far a reviewed number may be from a mention that was converted or rounded."""
_FILLER = re.compile(
    r"a|all|an|and|are|at|by|date|did|do|does|for|had|has|have|how|in|is|label|many|much|note"
    r"|number|of|on|or|patients?|report|s|the|there|to|value|was|were|what|when|which|with"
)
_ORDERS = {
    "highest": r"\b(?:highest|peak)\b",
    "lowest": r"\b(?:lowest|nadir|earliest)\b",
    "first": r"\b(?:first|initial\w*|presentation|(?:on|at) (?:admission|arrival)|baseline)\b",
    "last": r"\b(?:last|latest|final|at discharge|most recent)\b",
}
"""Not "largest", which mostly picks one of a thing's dimensions, and not the largest thing."""


class DatedText(NamedTuple):
    """A date with no year in the text takes that of `date`."""

    text_id: int
    date: str = ""


class Mentions:
    """What the project's texts mention, for all the tasks of one type. Each is scanned once."""

    def __init__(self, store: Store, answer_type: ValueType) -> None:
        self.stamp, self.scanner = store.texts.stamp(), Scanner()
        sample = store.texts.get(id for id, _ in store.texts.sample(_CONVENTION_SAMPLE, 0))
        self._convention = answer_type.convention(one.body for one in sample.values())
        self._find = answer_type.mentions
        self._scanned: dict[DatedText, Scanned] = {}
        self._offerings: dict[int, tuple[Sequence[NamedTask], Offering]] = {}

    def offering(self, store: Store, answer_type: ValueType) -> Offering:
        """A task's, kept with its conversions until the codebook changes."""
        codebook, kept = store.codebook.tasks(), self._offerings.get(store.task_id)
        if not kept or kept[0] != codebook:
            kept = codebook, Offering(self.scanner, _question(store.named, codebook, answer_type))
            self._offerings[store.task_id] = kept
        return kept[1]

    def scanned(self, store: Store, texts: Sequence[DatedText]) -> list[Scanned]:
        new = [one for one in dict.fromkeys(texts) if one not in self._scanned]
        bodies = store.texts.get(one.text_id for one in new)
        for one in new:
            body = bodies[one.text_id].body
            self._scanned[one] = self.scanner.scan(
                body, self._find(body, one.date, self._convention)
            )
        return [self._scanned[one] for one in texts]


class ValueModel:
    """One task's reviews and examples, learned."""

    def __init__(self, store: Store) -> None:
        with store.read():
            self.stamp, answer_type = _stamp(store), store.task.answer_type
            assert isinstance(answer_type, ValueType)
            self._type, self._mentions = answer_type, _mentions(store, answer_type)
            self._offering = self._mentions.offering(store, answer_type)
            taught = _Taught.of(store)
        self._reviewed = set(taught.note_ids)
        reviews = zip(taught.texts[: len(taught.note_ids)], taught.answers, strict=False)
        self._known = {self._as_read(text): answer for text, answer in reviews}
        fitted = taught.where(taught.to_fit)
        offers, hits = self._offers_and_hits(store, fitted)
        checked = taught.checked(answer_type)
        self._learned = learning.learn(Known(offers, hits, fitted.sources, fitted.copies), checked)
        ends = np.flatnonzero(np.diff(offers.notes)) + 1
        self._held_out = dict(zip(fitted.texts, np.split(self._learned.scores, ends), strict=False))
        if len(taught.source_ids):
            _record(store, taught, self._trust(store, taught, checked))

    def suggest(self, store: Store, note_ids: Iterable[int]) -> dict[int, Suggestion]:
        """Each note's best few answers. A reviewed note's are made as if it were not reviewed,
        and a copy of it gets its review's answer."""
        texts = _dated_texts(store, note_ids)
        found = dict(zip(texts, self.read(store, list(texts.values())), strict=True))
        for id, text in texts.items():
            if id not in self._reviewed and (answer := self._known.get(self._as_read(text))):
                found[id] = _as_its_copy(found[id], answer)
        return found

    def _as_read(self, text: DatedText) -> DatedText:
        return text if self._type.reads_note_date else DatedText(text.text_id)

    def read(self, store: Store, texts: Sequence[DatedText]) -> Iterator[Suggestion]:
        for start in range(0, len(texts), _AT_ONCE):
            block = texts[start : start + _AT_ONCE]
            offers = self._offering.offers(self._mentions.scanned(store, block))
            yield from self._suggestions(offers, self._scores(offers, block))

    def _scores(self, offers: Offers, texts: Sequence[DatedText]) -> Floats:
        scores = logit.scores_of(offers, self._learned.weights)
        starts = np.searchsorted(offers.notes, np.arange(len(texts))).tolist()
        for start, text in zip(starts, texts, strict=True):
            if (own := self._held_out.get(text)) is not None:
                scores[start : start + len(own)] = own
        return scores

    def _suggestions(self, offers: Offers, scores: Floats) -> Iterator[Suggestion]:
        found = logit.ranked(offers, scores)
        chances = self._learned.confidence.of(found)
        values, remarks = self._offering.values.listed, self._mentions.scanner.remarks.listed
        silent = np.clip(chances[offers.values[found.rows] == 0], 1e-4, 1 - 1e-4)
        kept = (found.ranks < 3) | (chances >= _WORTH_OFFERING) & (found.ranks < CANDIDATES_KEPT)
        rows, listed = found.rows[kept], [list[Candidate]() for _ in silent]
        mentions = offers.mentions[rows]
        columns = [found.notes[kept], rows, offers.values[rows], chances[kept]]
        columns += [mentions[name] for name in ("start", "end", "remark", "basis")]
        for note, row, value, chance, start, end, remark, basis in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if not value:
                candidate = Candidate(Answer(NOT_STATED), chance)
            elif row in offers.parts:
                candidate = self._sum(Answer(STATED, values[value]), chance, offers, row)
            else:
                spans = ((start, end), tuple(basis)) if basis[1] else ((start, end),)
                candidate = Candidate(Answer(STATED, values[value]), chance, spans, remarks[remark])
            listed[note].append(candidate)
        for own, labels in zip(listed, np.column_stack([1 - silent, silent]), strict=True):
            yield Suggestion(own[0].answer.label, labels, candidates=own)

    def _sum(self, answer: Answer, chance: float, offers: Offers, row: int) -> Candidate:
        parts, kinds = offers.parts[row], self._mentions.scanner.kinds.listed
        spans = tuple(parts[["start", "end"]].tolist())
        return Candidate(answer, chance, spans, " + ".join(kinds[at][0] for at in parts["kind"]))

    def _offers_and_hits(self, store: Store, taught: "_Taught") -> tuple[Offers, Bools]:
        offers = self._offering.offers(self._mentions.scanned(store, taught.texts))
        pairs, places = np.unique(offers.notes << 32 | offers.values, return_inverse=True)
        values = self._offering.values.listed
        hits = [
            self._is_read_from(taught.answers[pair >> 32], values[pair & 0xFFFFFFFF])
            for pair in pairs.tolist()
        ]
        return offers, np.array(hits, bool)[places]

    def _is_read_from(self, known: Answer, value: str | None) -> bool:
        if value is None or known.value is None:
            return value == known.value
        is_rounded = self._type.has_mean and "." in value
        if is_rounded and abs(float(value) - float(known.value)) <= _ROUNDING * abs(float(value)):
            return True
        return self._type.matches(Answer(STATED, value), known)

    def _trust(self, store: Store, taught: "_Taught", checked: Ints) -> Trust:
        parts = []
        for start in range(0, max(len(taught.texts), 1), _AT_ONCE):
            block = taught.where(np.arange(len(taught.texts))[start : start + _AT_ONCE])
            offers, hits = self._offers_and_hits(store, block)
            scores = self._scores(offers, block.texts)
            parts.append(Evidence.of(offers, hits, scores, self._learned.missed))
        evidence = Evidence(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        return learning.trust(evidence, taught.sources, checked)


@dataclass(frozen=True)
class _Example:
    id: int
    source: int
    given: Answer = field(repr=False)
    true: Answer | None = field(repr=False)
    """The user's, from a verdict on it or from a review of the same text."""


@dataclass(frozen=True)
class _Taught:
    """The reviews, then the usable examples. The user's answer stands in for a source's."""

    texts: list[DatedText]
    answers: list[Answer]
    sources: Ints
    copies: Ints
    examples: list[_Example]
    source_ids: list[int]
    note_ids: list[int]
    """Of the reviews."""

    @classmethod
    def of(cls, store: Store) -> "_Taught":
        lessons, arrays, values = (
            store.reviews.lessons(),
            store.examples.arrays(),
            store.examples.values(),
        )
        arrays, source_ids = arrays.where(arrays.usable), [one.id for one in store.sources.all()]
        dated = _dated_texts(store, lessons.note_ids.tolist())
        answers = list(map(Answer, lessons.labels.tolist(), lessons.values))
        reviewed = dict(zip(lessons.copies.tolist(), answers, strict=True))
        columns = arrays.ids, arrays.source_ids, arrays.copies, arrays.labels, arrays.verified
        examples = [
            _Example(
                id,
                source_ids.index(source),
                Answer(label, values[id][0]),
                Answer(verified, values[id][1]) if verified >= 0 else reviewed.get(copy),
            )
            for id, source, copy, label, verified in np.column_stack(columns).tolist()
        ]
        sources = [REVIEWED] * len(answers) + [REVIEWED if e.true else e.source for e in examples]
        return cls(
            [
                *map(dated.__getitem__, lessons.note_ids.tolist()),
                *map(DatedText, arrays.text_ids.tolist()),
            ],
            answers + [one.true or one.given for one in examples],
            np.array(sources, int),
            np.concatenate([lessons.copies, arrays.copies]),
            examples,
            source_ids,
            lessons.note_ids.tolist(),
        )

    def where(self, places: Ints) -> "_Taught":
        texts, answers = [self.texts[at] for at in places], [self.answers[at] for at in places]
        return _Taught(texts, answers, self.sources[places], self.copies[places], [], [], [])

    @property
    def to_fit(self) -> Ints:
        """The user's answers, each text's once, and examples from all over the sources."""
        own, others = (np.flatnonzero((self.sources == REVIEWED) == one) for one in (True, False))
        own = np.sort(own[np.unique(self.copies[own], return_index=True)[1]])
        others = others[:: -(-len(others) // _MOST_EXAMPLES) or 1]
        return np.concatenate([own[-_MOST_REVIEWS:], others])

    def checked(self, answer_type: ValueType) -> Ints:
        """(sources, 2) How many of each source's values the user found right, and wrong."""
        counts = np.zeros((len(self.source_ids), 2), int)
        for one in self.examples:
            if one.true:
                counts[one.source, int(not answer_type.matches(one.given, one.true))] += 1
        return counts


_scans: WeakKeyDictionary[Connection, dict[type, Mentions]] = WeakKeyDictionary()
_models: WeakKeyDictionary[Connection, dict[int, ValueModel]] = WeakKeyDictionary()


def value_model(store: Store) -> ValueModel:
    """Fitted again, with its sources' trust, only when there is something new to learn."""
    kept = _models.setdefault(store.db, {})
    if store.task_id not in kept or kept[store.task_id].stamp != _stamp(store):
        kept[store.task_id] = ValueModel(store)
    return kept[store.task_id]


def store_suggestions(store: Store, note_ids: Sequence[int], *, final: bool | None) -> Floats:
    """Unless `final` is None, store these notes' suggestions wherever no vote of the committee
    stands. Gives each one's chances of "stated" and "not stated"."""
    model = value_model(store)
    revision, found = model.stamp[0], model.suggest(store, note_ids)
    if final is not None:
        with store.db.write_unsynced():  # the next refit would make them again
            if store.log.upheaval() <= revision:
                store.predictions.put_unvoted(revision, found, final=final)
    return np.array([found[id].probabilities for id in note_ids]).reshape(-1, 2)


def _as_its_copy(found: Suggestion, answer: Answer) -> Suggestion:
    own = next((one for one in found.candidates if one.answer == answer), Candidate(answer, 0))
    others = [one for one in found.candidates if one is not own][: CANDIDATES_KEPT - 1]
    candidates = [own._replace(probability=_COPY, remark="as reviewed in a copy of this note")]
    candidates += [one._replace(probability=one.probability * (1 - _COPY)) for one in others]
    chances = np.where(np.arange(2) == answer.label, _COPY, 1 - _COPY)
    return Suggestion(answer.label, chances, candidates=candidates)


def _dated_texts(store: Store, note_ids: Iterable[int]) -> dict[int, DatedText]:
    return {id: DatedText(text, day) for id, text, day in store.notes.dated_texts(note_ids)}


def _stamp(store: Store) -> tuple[int, int, int]:
    return store.log.revision(), *store.texts.stamp()


def _mentions(store: Store, answer_type: ValueType) -> Mentions:
    kept, kind = _scans.setdefault(store.db, {}), type(answer_type)
    if kind not in kept or kept[kind].stamp != store.texts.stamp():
        kept[kind] = Mentions(store, answer_type)
    return kept[kind]


def _question(named: NamedTask, codebook: Sequence[NamedTask], answer_type: ValueType) -> Question:
    def words(phrase: str) -> list[str]:
        found = re.findall(r"[^\W\d_]+", phrase.lower())
        return [word for word in found if not _FILLER.fullmatch(word)]

    def read(written: str, unit: str) -> Reading | None:
        if (value := answer_type.value_of(written, unit)) is None:
            return None
        magnitude = answer_type.magnitude(Answer(STATED, value)) or 0
        return Reading(value, magnitude, answer_type.traits(written, unit))

    task = named.task
    names = [*task.all_terms, *words(named.name)]
    names += [one.words for one in units.measures(f"{task.question} {' '.join(words(named.name))}")]
    others = [word for one in codebook if one.task.type == task.type for word in words(one.name)]
    return Question(
        names or words(task.question),
        words(task.question),
        [*units.every_measure(), *others],
        words(answer_type.counted),
        answer_type.leanings,
        next((name for name, one in _ORDERS.items() if re.search(one, task.question.lower())), ""),
        read,
    )


def _record(store: Store, taught: _Taught, trust: Trust) -> None:
    examples, reviews = taught.examples, len(taught.note_ids)
    matches = store.task.answer_type.matches
    doubts = np.zeros(len(examples), DOUBTS)
    doubts["example"] = [one.id for one in examples]
    doubts["likely"] = [(one.true or one.given).label for one in examples]
    doubts["doubt"] = [
        not matches(one.given, one.true) if one.true else 1 - belief
        for one, belief in zip(examples, trust.beliefs[reviews:], strict=True)
    ]
    order = np.argsort(-doubts["doubt"], kind="stable")
    doubts, arms = doubts[order], np.array([one.source for one in examples], int)[order]
    with store.write():
        points = []
        for source in (one for one in store.sources.all() if one.id in taught.source_ids):
            arm = taught.source_ids.index(source.id)
            mean, low, high = (None if np.isnan(end) else float(end) for end in trust.ends[arm])
            if source.excluded:  # it keeps the trust for which it was excluded
                mean, low, high = source.trust, source.low, source.high
            else:
                store.sources.record_findings(source.id, [], doubts[arms == arm])
            points.append(TrustPoint(reviews, source.id, mean, low, high, source.rewarded))
        store.sources.record_trust(reviews, points)
