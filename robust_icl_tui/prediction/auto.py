"""The `auto` strategy. A note passes through retrieval, the fitted voters, the committee of
prompts and the stacker, and skips the committee where the fitted voters are enough."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.method import voting
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.voters.gate import ALWAYS_ASKED, margin
from robust_icl_tui.prediction.arms import bandit_of
from robust_icl_tui.prediction.calibrating import Calibration, RunningCalibrator
from robust_icl_tui.prediction.committee import Ballot, Committee, Seat
from robust_icl_tui.prediction.lasting_prompt import lasting_prompt
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.prompt_pool import PromptPool
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.retrieval import Retrieval
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import Settings
from robust_icl_tui.prediction.stacker import Stacker, state_voter, study, track_record
from robust_icl_tui.prediction.suggesting import (
    as_reviewed,
    copies_of_reviewed,
    store_suggestions,
    suggest_again,
)
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Suggestion

SAFE_MARGIN = "safe margin"
"""The task remembers it, for estimates that fit nothing."""
_LONG = 2000
"""Characters."""
_USUAL_SPREAD, _FEWEST_PAIRS = 1.0, 10
"""Logits between two prompts on one note, until that has been seen so many times."""
_UNREAD_WORTH, _GUESSED_WORTH, _TEXTS_FOR_WORTH = 16, 1, 4
"""How many reviews all the unreviewed notes count as in a calibration: at most, and where their
labels are a guess. The fitted voters earn one more for every few texts that they were tested on.
Were untested voters believed, the model would be shifted until it only repeated them."""


class AutoCommittee(Committee):
    def __init__(self, scoring: Scoring, settings: Settings, learned: Learned) -> None:
        retrieval = Retrieval(learned.task, scoring.embed, lambda: learned.voters)
        super().__init__(Reader(scoring, retrieval))
        self._settings, self.learned = settings, learned
        self._pool = PromptPool(self.reader, settings, learned)
        self._lasting = lasting_prompt(self.reader, learned.fit, learned.examples, learned.lessons)
        self._bare = self.store.prompts.add(self.wording_id, None, [], "passages")
        """The question alone."""
        has_shots = self._lasting or self._pool.has_examples or not self.task.answer_type.classes
        prompts = [self._lasting, *self._pool.prompts()] if has_shots else [self._bare]
        self.seats = [Seat(id, id) for id in prompts if id]
        self._lead = self.seats[0].prompt_id
        self._reviewed = set(learned.lessons.note_ids.tolist())
        self._doubtful: set[int] = set()
        self._has_studied = False

    def outdate_bare_answers(self) -> None:
        """Once the lasting prompt has examples, it reads again what the question alone answered."""
        store = self.store
        is_due = self._lasting and self._settings.shots and not store.predictions.any_under_audit()
        if is_due and store.predictions.make_stale([self._bare], spare_certified=True):
            suggest_again(store)

    def convene(self, notes: Sequence[Note], *, batch: bool = False) -> list[Ballot]:
        """UCB picks the source whose prompt speaks first. The rest follow in the pool's order.

        In a batch no reward is in sight, so the lasting prompt speaks first: its one pass gives
        the state too. Such a note is voted on again if it is reviewed.
        """
        settings, sources = self._settings, self.store.sources.all()
        arms = {source.id: arm for arm, source in enumerate(sources)}
        bandit = bandit_of(sources, settings.seed, warm=True)
        size = settings.committee
        if settings.stops_early:
            further = self.further_prompts(self._lead)
            size = min(size, 1 + further + (not batch and self._pool.has_examples))
        ballots = []
        for note in notes:
            seats = [seat for seat in self.seats if not self.shows(seat, note)]
            if len(self.learned.examples) and not (
                batch and self._lasting and settings.stops_early
            ):
                drawn = [seat for seat in seats if seat.prompt_id != self._lasting]
                leads = {
                    supplied[0]: seat
                    for seat in reversed(drawn)
                    if (supplied := self.scoring.standing(seat.prompt_id).sources)
                }
                if offered := {*leads, *self._pool.could_lead()} & arms.keys():
                    lead = sources[bandit.pull(sorted(arms[id] for id in offered))].id
                    first = leads.get(lead) or self._seat_of(lead, note)
                else:
                    first = drawn[0] if drawn else Seat(self._bare, self._bare)
                seats = [first, *(seat for seat in seats if seat != first)]
            elif not seats or (settings.stops_early and self.shows(self.seats[0], note)):
                seats = [Seat(self._bare, self._bare)]  # one of the lead's own examples
            seats = seats[:size]
            ballots.append(Ballot(note, seats, 1 if settings.stops_early else len(seats)))
        return ballots

    def _seat_of(self, source_id: int, note: Note) -> Seat:
        prompt_id = self._pool.prompt_of(source_id)
        return self.blind_to(Seat(prompt_id, prompt_id), note)

    def needless(self, note_ids: Sequence[int]) -> list[int]:
        return list(self._copies(note_ids))

    def _copies(self, note_ids: Sequence[int]) -> dict[int, int]:
        """A copy of a reviewed note gets that note's answer."""
        return copies_of_reviewed(self.store, note_ids) if self.learned.voters else {}

    def settled(self, note_ids: Sequence[int]) -> list[int]:
        return sorted({*self.needless(note_ids), *self._sure(note_ids)})

    def surely_asked(self, note_ids: Sequence[int]) -> list[int]:
        notes, text_ids = self.store.texts.of_notes(note_ids)
        if not (self.learned.voters and len(notes)):
            return []
        margins = margin(self.learned.voters.probabilities(text_ids))
        return [int(notes[margins.argmin()])] if margins.min() < ALWAYS_ASKED else []

    def _sure(self, note_ids: Sequence[int]) -> list[int]:
        voters, unknown = self.learned.voters, [id for id in note_ids if id not in self._doubtful]
        if not (self._settings.stops_early and voters and unknown) or self.learned.is_one_sided:
            return []
        if self.stacker.safe_margin == np.inf:
            return []
        notes, text_ids = self.store.texts.of_notes(unknown)
        is_safe = margin(voters.probabilities(text_ids)) >= self.stacker.safe_margin
        if self._misses_sentences:
            texts = self.store.texts.get(text_ids)
            is_safe &= np.array([not self._is_too_long(texts[id]) for id in text_ids], bool)
        self._doubtful.update(notes[~is_safe].tolist())
        return list(notes[is_safe].tolist())

    def study(self) -> bool:
        is_new = not self._has_studied and study(
            self.reader, self.learned, self._lead, self._settings.seed
        )
        self._has_studied = True
        return is_new

    def store_unvoted(self, note_ids: Sequence[int], *, final: bool | None) -> None:
        store_suggestions(self.scoring, self.learned, note_ids, final=final)

    def calibration(self, seat: Seat) -> Calibration:
        return self._calibrator.calibration(seat.calibrated_as)

    def wanted(self, ballot: Ballot) -> int:
        voted, size, note = len(ballot.scores), len(ballot.seats), ballot.note
        if voted == size:
            return 0
        is_next = ballot.seats[voted].prompt_id == self._lasting
        if note.id in self._reviewed or (is_next and not self._sure([note.id])):
            return int(is_next)
        [(answer, sway)] = self._join([note], [self.committee_scores(ballot)])
        return int(not voting.is_settled(answer.probabilities, self._spread * sway, voted, size))

    def conclude(self, ballot: Ballot) -> tuple[Suggestion, Floats]:
        scores = self.committee_scores(ballot)
        return self._join([ballot.note], [scores])[0][0], scores

    def committee_scores(self, ballot: Ballot) -> Floats:
        """The committee's one vote in the stack: the mean of its prompts'."""
        read = zip(ballot.calibrations, ballot.scores, strict=True)
        return np.asarray(np.mean([own.log_ratio(one, self.task) for own, one in read], axis=0))

    def reweigh(self, stored: Mapping[int, Floats]) -> dict[int, Suggestion]:
        """Notes' answers from their prompts' stored scores, or else from the committee's."""
        notes, read = self.store.notes.get(stored), self.scoring.ballot_scores(stored)
        votes = []
        for note in notes:
            own = [
                self._calibrator.calibration(prompt_id).log_ratio(scores, self.task)
                for prompt_id, scores in read.get(note.id, ())
            ]
            votes.append(np.mean(own, axis=0) if own else stored[note.id])
        joined = zip(notes, self._join(notes, votes), strict=True)
        answers = {note.id: answer for note, (answer, _) in joined}
        copies = self._copies(list(answers))
        return answers | {id: as_reviewed(label, answers[id]) for id, label in copies.items()}

    def recalibrate(self) -> None:
        for name in ("_calibrator", "stacker", "_spread"):
            self.__dict__.pop(name, None)
        self._doubtful.clear()

    def _join(
        self, notes: Sequence[Note], votes: Sequence[Floats]
    ) -> list[tuple[Suggestion, float]]:
        read = zip(notes, votes, strict=True)
        alone = [self._is_too_long(note.text) and bool(vote.any()) for note, vote in read]
        return self.stacker.join([note.text_id for note in notes], votes, alone=alone)

    @cached_property
    def stacker(self) -> Stacker:
        scoring, learned, seed = self.scoring, self.learned, self._settings.seed
        record = track_record(scoring, learned, self._lead, self._calibrator.calibration, seed)
        state = state_voter(scoring, learned, self._lasting, seed) if self._lasting else None
        stacker = Stacker(learned, record, state)
        with self.store.write():
            self.store.task_state.set("weighing", stacker.summary)
            self.store.task_state.set(SAFE_MARGIN, min(stacker.safe_margin, 99))
        return stacker

    @cached_property
    def _calibrator(self) -> RunningCalibrator:
        return RunningCalibrator(self.scoring, self._lead, self.learned.fit.mix, self._beliefs)

    def _beliefs(self, text_ids: list[int]) -> tuple[Floats, Floats]:
        learned = self.learned
        reviewed = np.isin(text_ids, learned.lessons.text_ids)
        tested = len(learned.examples) + len(learned.lessons)
        tested *= bool(learned.voters and learned.voters.informative)
        worth = min(_GUESSED_WORTH + tested / _TEXTS_FOR_WORTH, _UNREAD_WORTH)
        if learned.fit.observed.stated_mix is not None:
            worth = _UNREAD_WORTH
        each = min(worth / max(int((~reviewed).sum()), 1), worth / _UNREAD_WORTH / 2)
        return learned.beliefs(text_ids), np.where(reviewed, 1, each)

    @cached_property
    def _spread(self) -> float:
        """How far one prompt strays from the committee, by the lead and the next two."""
        lead = self.calibration(self.seats[0]).shift
        pairs = [
            (own + self.calibration(seat).shift, leads + lead)
            for seat in self.seats[1:3]
            for own, leads in self._calibrator.beside_lead(seat.prompt_id)
        ]
        return voting.prompt_spread(pairs) if len(pairs) >= _FEWEST_PAIRS else _USUAL_SPREAD

    def _is_too_long(self, text: Text) -> bool:
        """For voters on whole texts, in which one decisive sentence would be lost."""
        return self._misses_sentences and len(text.body) > max(_LONG, 3 * self._usual_length)

    @cached_property
    def _misses_sentences(self) -> bool:
        voters = self.learned.voters
        return bool(self.task.has_any_part and voters and not voters.by_sentence)

    @cached_property
    def _usual_length(self) -> float:
        """Of the texts that the voters learned from."""
        some = (*self.learned.examples.text_ids[:50], *self.learned.lessons.text_ids[:50])
        return float(np.median([len(one.body) for one in self.store.texts.get(some).values()] or 0))
