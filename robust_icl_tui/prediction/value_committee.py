"""The committee for a number or a date: it chooses among a note's best few mentions.

The model writes no value. Each candidate's words are scored as the answer, and that vote is
joined to the mentions' own ranking, with a weight that follows its record on the reviews.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import softmax

from robust_icl_tui.codebook.answers import NOT_STATED, Answer, Candidate
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference.interface import Scores, Span
from robust_icl_tui.method.arrays import Floats, normalized
from robust_icl_tui.method.voters.stacking import HeldOutVotes, Prior, fit_stack
from robust_icl_tui.prediction import values
from robust_icl_tui.prediction.arms import bandit_of
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.committee import Ballot, Committee, Seat, generation
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.scoring import Scoring, excerpt
from robust_icl_tui.prediction.settings import Settings
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Suggestion
from robust_icl_tui.store.prompts import Shot, Spans

SURE = 0.85
"""A first candidate this likely is not put to the model."""
_OFFERED, _WORTH_OFFERING = 4, 0.02
_ROOM, _BEFORE, _AFTER = 480, 45, 35
"""Characters: of a note's passages in all, and around each mention."""
_SHOTS, _SHOTS_CONSIDERED = 4, 24
_MOST_REVIEWS = 40
_STILL_CLOSE = 0.6
_FLOOR = 0.05
_PRIOR = Prior(0.5, 0.35)


class _CandidateReader(Reader):
    """A note's scores are stored as a row for each candidate, under that candidate's place."""

    def __init__(self, scoring: Scoring, offers: Mapping[int, Sequence[Candidate]]) -> None:
        super().__init__(scoring)
        self._offers = offers

    def passages(self, text_id: int, text: Text, label: int | None = None) -> Spans:
        return _around(text.body, self._offers[text_id])

    def shown(self, text_id: int, text: Text, spans: Spans | None) -> Text:
        worded = (_words(self.scoring, text, one) for one in self._offers[text_id])
        return Text(excerpt(text, spans).fields, tuple(worded))

    def placed(self, text_id: int, scores: Scores, spans: Spans) -> Scores:
        places = tuple(map(_place, self._offers[text_id]))
        return Scores(scores.log_probs.mean(axis=0)[:, None], places)


class ValueCommittee(Committee):
    def __init__(self, scoring: Scoring, settings: Settings) -> None:
        self._offers: dict[int, list[Candidate]] = {}
        super().__init__(_CandidateReader(scoring, self._offers))
        self._settings, self._model = settings, values.value_model(self.store)
        self._lessons = self.store.reviews.lessons()
        self._found: dict[int, Suggestion] = {}

    def settled(self, note_ids: Sequence[int]) -> list[int]:
        sure = SURE if self._settings.stops_early else 1
        return [
            id
            for id, one in self._suggest(note_ids).items()
            if one.candidates[0].probability > sure or len(_offered(one)) < 2
        ]

    def surely_asked(self, note_ids: Sequence[int]) -> list[int]:
        return sorted(set(note_ids) - set(self.settled(note_ids)))[:1]

    def needless(self, note_ids: Sequence[int]) -> list[int]:
        return self.settled(note_ids)

    def unlearned(self) -> list[int]:
        """The model's weight matters only where the choice is close, so it is tested there."""
        recent = set(self._lessons.note_ids[-_MOST_REVIEWS:].tolist())
        waiting = [id for id in super().unlearned() if id in recent]
        settled = set(self.settled(waiting))
        return [id for id in waiting if id not in settled]

    def store_unvoted(self, note_ids: Sequence[int], *, final: bool | None) -> None:
        values.store_suggestions(self.store, note_ids, final=final)

    def convene(self, notes: Sequence[Note], *, batch: bool = False) -> list[Ballot]:
        """UCB picks the source whose examples speak first. In a batch the best source does."""
        sources = self.store.sources.all()
        bandit = bandit_of(sources, self._settings.seed, warm=True)
        arms = [at for at, one in enumerate(sources) if not one.excluded and one.trust is not None]
        ballots = []
        for note, found in zip(
            notes, self._suggest(note.id for note in notes).values(), strict=True
        ):
            worded = {_words(self.scoring, note.text, one): one for one in _offered(found)[::-1]}
            self._offers[note.text_id] = sorted(worded.values(), key=_place)
            source_id = None
            if arms:
                best = max(arms, key=bandit.means.__getitem__)
                source_id = sources[best if batch else bandit.pull(arms)].id
            first = self._prompt(source_id, 0)
            size = min(self._settings.committee, 1 + self.further_prompts(first))
            ids = dict.fromkeys(self._prompt(source_id, slot) for slot in range(size))
            seats = [Seat(id, id) for id in ids if not self.shows(Seat(id, id), note)]
            if not seats:
                bare = self.store.prompts.add(self.wording_id, None, [], "passages")
                seats = [Seat(bare, bare)]
            ballots.append(Ballot(note, seats, 1 if self._settings.stops_early else len(seats)))
        return ballots

    def calibration(self, seat: Seat) -> Calibration:
        return Calibration()

    def wanted(self, ballot: Ballot) -> int:
        if len(ballot.scores) == len(ballot.seats) or ballot.note.status == "reviewed":
            return 0
        return int(self.conclude(ballot)[0].candidates[0].probability < _STILL_CLOSE)

    def conclude(self, ballot: Ballot) -> tuple[Suggestion, Floats]:
        found = self._suggest([ballot.note.id])[ballot.note.id]
        vote = _vote(found.candidates, ballot.scores)
        return self._joined(found, vote), vote

    def choices(self, ballot: Ballot) -> list[tuple[Answer, float]]:
        candidates = self._suggest([ballot.note.id])[ballot.note.id].candidates
        views = [softmax(_vote(candidates, [one])) for one in ballot.scores]
        return [(candidates[int(view.argmax())].answer, float(view.max())) for view in views]

    def deciding_part(self, ballot: Ballot, label: int) -> tuple[Spans, int]:
        return (), 0

    def reweigh(self, stored: Mapping[int, Floats]) -> dict[int, Suggestion]:
        found = self._suggest(stored)
        return {id: self._joined(found[id], vote) for id, vote in self._votes(stored).items()}

    def recalibrate(self) -> None:
        self.__dict__.pop("_weight", None)

    def _suggest(self, note_ids: Iterable[int]) -> dict[int, Suggestion]:
        wanted = list(note_ids)
        self._found |= self._model.suggest(self.store, set(wanted) - self._found.keys())
        return {id: self._found[id] for id in wanted if id in self._found}

    def _votes(self, note_ids: Iterable[int]) -> dict[int, Floats]:
        """From the stored scores. It is all zeros for a note that has none."""
        found = self._suggest(note_ids)
        return {
            id: _vote(found[id].candidates, [scores for _, scores in read])
            for id, read in self.scoring.ballot_scores(found).items()
        }

    def _joined(self, found: Suggestion, vote: Floats) -> Suggestion:
        """The vote moves chances between the candidates. That all are wrong stays as likely."""
        before = np.array([one.probability for one in found.candidates])
        after = before.sum() * normalized(before * np.exp(self._weight * vote))
        candidates = [
            found.candidates[at]._replace(probability=float(after[at]))
            for at in np.argsort(-after).tolist()
        ]
        silent = [one.probability for one in candidates if one.answer.label == NOT_STATED]
        labels = np.array([1 - silent[0], silent[0]]) if silent else found.probabilities
        return Suggestion(candidates[0].answer.label, labels, candidates=candidates)

    @cached_property
    def _weight(self) -> float:
        lessons, matches = self._lessons, self.task.answer_type.matches
        answers = map(Answer, lessons.labels.tolist(), lessons.values)
        known = dict(zip(lessons.note_ids.tolist(), answers, strict=True))
        rows, labels = [], []
        for id, vote in self._votes(self.store.prompts.ballots(known)).items():
            candidates = self._found[id].candidates
            right = [at for at, one in enumerate(candidates) if matches(one.answer, known[id])]
            if right and vote.any():
                chances = normalized(np.array([one.probability for one in candidates]))
                rows.append(
                    np.pad([vote, chances], ((0, 0), (0, values.CANDIDATES_KEPT - len(vote))))
                )
                labels.append(right[0])
        votes, mix = np.reshape(rows, (-1, 2, values.CANDIDATES_KEPT)).transpose(1, 0, 2)
        record = HeldOutVotes(votes[None], mix, np.array(labels, int), np.ones(len(labels)))
        return float(fit_stack(record, [_PRIOR]).weights[0])

    def _prompt(self, source_id: int | None, slot: int) -> int:
        prompts, count = self.store.prompts, generation(len(self._lessons), has_examples=False)
        pool = f"values:{count}:{source_id}"
        if (prompt_id := prompts.seats(pool).get(slot)) is None:
            rng = np.random.default_rng([self._settings.seed, count, slot, source_id or 0])
            shots = self._shots(source_id, count, rng)
            prompt_id = prompts.add(self.wording_id, source_id, shots, "passages")
            prompts.seat(pool, slot, prompt_id)
        return prompt_id

    def _shots(self, source_id: int | None, reviews: int, rng: np.random.Generator) -> list[Shot]:
        """A source's believed examples, or else reviews, whose answer is among those offered."""
        store, lessons = self.store, self._lessons
        known: list[tuple[Shot, Answer, Suggestion]] = []
        if source_id is not None:
            doubts = store.sources.doubts(source_id)
            believed = rng.permutation(doubts["example"][doubts["doubt"] < 0.3])
            examples = store.examples.get(believed[:_SHOTS_CONSIDERED].tolist())
            read = self._model.read(store, [values.DatedText(one.text_id) for one in examples])
            for one, found in zip(examples, read, strict=True):
                answer = one.verified_answer or one.answer
                known.append((Shot(one.text_id, answer.label, one.id), answer, found))
        for row in rng.permutation(reviews)[:_SHOTS_CONSIDERED].tolist():
            note_id, answer = (
                int(lessons.note_ids[row]),
                Answer(int(lessons.labels[row]), lessons.values[row]),
            )
            shot = Shot(int(lessons.text_ids[row]), answer.label, None, note_id)
            known.append((shot, answer, self._suggest([note_id])[note_id]))
        shots, texts = [], store.texts.get(shot.text_id for shot, _, _ in known)
        for shot, answer, found in known:
            offered, text = _offered(found), texts[shot.text_id]
            right = [one for one in offered if self.task.answer_type.matches(one.answer, answer)]
            if right and len(offered) > 1:
                passages = _around(text.body, [right[0], *offered])
                words = _words(self.scoring, text, right[0])
                shots.append(shot._replace(passages=passages, answer=words))
        return shots[: min(_SHOTS, self._settings.shots)]


def _offered(found: Suggestion) -> list[Candidate]:
    return [one for one in found.candidates[:_OFFERED] if one.probability >= _WORTH_OFFERING]


def _place(candidate: Candidate) -> Span:
    """It tells a candidate from the note's others, whatever a refit does to their order."""
    spans = candidate.spans or ((0, 0),)
    return spans[0][0], spans[-1][1] if len(spans) == 1 else -sum(end for _, end in spans)


def _words(scoring: Scoring, text: Text, candidate: Candidate) -> str:
    """As the note has it, so that the model need not convert a unit or a date."""
    if len(candidate.spans) == 1 and not candidate.remark:
        return " ".join(text.body[slice(*candidate.spans[0])].lower().split())
    return scoring.store.task.answer_type.format(candidate.answer)


def _around(body: str, candidates: Sequence[Candidate]) -> Spans:
    """Whole words around each mention, the likelier first, while there is room."""
    taken: list[Span] = []
    covered: set[int] = set()
    for one in sorted(candidates, key=lambda one: -one.probability):
        for first, last in one.spans:
            start = body.find(" ", first - _BEFORE, first) + 1 if first > _BEFORE else 0
            start = start or first * (first > _BEFORE)
            end = max(body.rfind(" ", last, last + _AFTER), last)
            if len(covered | set(range(start, end))) <= _ROOM or one is candidates[0]:
                taken.append((start, end))
                covered.update(range(start, end))
    return tuple(taken)


def _vote(candidates: Sequence[Candidate], read: Sequence[Scores]) -> Floats:
    """The prompts' mean log-ratio for each candidate. One that was not put to them gets zero."""
    votes = np.zeros((max(len(read), 1), len(candidates)))
    for vote, scores in zip(votes, read, strict=False):
        said = dict(zip(scores.spans, scores.log_probs[:, 0].tolist(), strict=True))
        if asked := [at for at, one in enumerate(candidates) if _place(one) in said]:
            chances = softmax([said[_place(candidates[at])] for at in asked])
            vote[asked] = np.log((1 - _FLOOR) * len(asked) * chances + _FLOOR)
    return np.asarray(votes.mean(axis=0))
