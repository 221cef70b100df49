"""The `auto` strategy: a calibrated committee of trusted prompts, joined by the fitted voters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.method import voting
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.voters.gate import margin
from robust_icl_tui.method.voters.stacking import Stack
from robust_icl_tui.prediction.arms import bandit_of
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.committee import Ballot, Committee, Seat
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.panel import FITTED, Member, panel
from robust_icl_tui.prediction.probe_prompt import lasting_prompt
from robust_icl_tui.prediction.prompt_pool import Roster
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import Settings
from robust_icl_tui.prediction.state_voter import STATE, state_voter, study
from robust_icl_tui.prediction.track_record import track_record
from robust_icl_tui.prediction.weights import Weights
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Answer

_LONG = 2000
"""Characters."""


class AutoCommittee(Committee):
    def __init__(self, scoring: Scoring, settings: Settings, learned: Learned) -> None:
        super().__init__(scoring)
        self._settings, self.learned = settings, learned
        self._roster = Roster(scoring, settings, learned)
        self.seats = [Seat(id, id) for id in self._roster.prompts()]
        self._lasting = lasting_prompt(scoring, learned.fit, learned.examples, learned.lessons)
        if self._lasting:
            self.seats.insert(0, Seat(self._lasting, self._lasting))
        self._anchor = self.seats[0].prompt_id
        self.calibrator = learned.calibrator(scoring, settings.seed, self._anchor)
        self._reviewed = {int(id): row for row, id in enumerate(learned.lessons.note_ids)}
        self._panel = panel(scoring, learned)
        self._fitted: dict[int, Answer] = {}
        self._by_state: dict[int, Floats] = {}
        self._doubtful: set[int] = set()
        self._weights: Weights | None = None
        self._has_studied = False

    def convene(self, notes: Sequence[Note], *, batch: bool = False) -> list[Ballot]:
        """UCB picks the source whose prompt speaks first. The rest follow in the roster's order.

        In a batch no reward is in sight, so the lasting prompt speaks first: its one pass gives
        the state too. Such a note is voted on again if it is reviewed.
        """
        self.ask_voters(notes)
        sources = self.store.sources.all()
        arms = {source.id: arm for arm, source in enumerate(sources)}
        bandit = bandit_of(sources, self._settings.seed, warm=True)
        ballots = []
        for note in notes:
            seats = [seat for seat in self.seats if not self.shows(seat, note)]
            if not (batch and self._lasting and self._settings.stops_early):
                drawn = [seat for seat in seats if seat.prompt_id != self._lasting]
                leads = {
                    supplied[0]: seat
                    for seat in reversed(drawn)
                    if (supplied := self.scoring.standing(seat.prompt_id).sources)
                }
                if offered := {*leads, *self._roster.could_lead()} & arms.keys():
                    lead = sources[bandit.pull(sorted(arms[id] for id in offered))].id
                    first = leads.get(lead) or self._seat_of(lead, note)
                else:
                    first = drawn[0] if drawn else self.blind_to(self.seats[-1], note)
                seats = [first, *(seat for seat in seats if seat != first)]
            seats = seats[: self._settings.committee] or [self.blind_to(self.seats[-1], note)]
            ballots.append(Ballot(note, seats, 1 if self._settings.stops_early else len(seats)))
        return ballots

    def settled(self, note_ids: Sequence[int]) -> list[int]:
        """The notes on which the model could hardly change the fitted voters' answer."""
        voters, unknown = self.learned.voters, [id for id in note_ids if id not in self._doubtful]
        if not (self._settings.stops_early and voters and self._panel and unknown):
            return []
        if self.learned.is_one_sided:
            return []
        notes, text_ids = self.store.texts.of_notes(unknown)
        is_safe = margin(voters.probabilities(text_ids)) >= self.weights.safe_margin
        if self._misses_sentences:
            texts = self.store.texts.get(text_ids)
            is_safe &= np.array([not self._is_too_long(texts[id]) for id in text_ids], bool)
        self._doubtful.update(notes[~is_safe].tolist())
        return list(notes[is_safe].tolist())

    def study(self) -> None:
        """Teach the state's voter, before a batch."""
        if self._lasting and not self._has_studied:
            if study(self.scoring, self.learned, self._lasting, self._settings.seed):
                self.forget_weights()
            self._has_studied = True

    def _seat_of(self, source_id: int, note: Note) -> Seat:
        prompt_id = self._roster.prompt_of(source_id)
        return self.blind_to(Seat(prompt_id, prompt_id), note)

    def calibration(self, seat: Seat) -> Calibration:
        return self.calibrator.calibration(seat.calibrated_as)

    def ready_seat(self, note: Note) -> Seat | None:
        seats = (seat for seat in self.seats if not self.shows(seat, note))
        return next((seat for seat in seats if self.calibrator.is_ready(seat.prompt_id)), None)

    def guess(self, ballot: Ballot) -> Answer:
        self.ask_voters([ballot.note])
        weights = self._weights or Weights.expected(self.learned, self._panel)
        return self.weigh(ballot.note, self.committee_scores(ballot), weights)

    def wanted(self, ballot: Ballot) -> int:
        voted, size = len(ballot.scores), len(ballot.seats)
        if voted == size:
            return 0
        answer, scores = self.conclude(ballot)
        is_next = ballot.seats[voted].prompt_id == self._lasting
        fitted = self._fitted.get(ballot.note.id)
        if is_next and not (fitted and margin(fitted.probabilities) >= self.weights.safe_margin):
            return 1
        stack, votes = self._votes(ballot.note, scores, self.weights)
        spread = self._spread * stack.weights[0] / stack.temperature(votes)
        return int(not voting.is_settled(answer.probabilities, spread, voted, size))

    def conclude(self, ballot: Ballot) -> tuple[Answer, Floats]:
        scores = self.committee_scores(ballot)
        self.ask_state([ballot.note])
        return self.weigh(ballot.note, scores, self.weights), scores

    def committee_scores(self, ballot: Ballot) -> Floats:
        """The committee's one vote in the stack: the mean of its prompts'."""
        read = zip(ballot.calibrations, ballot.scores, strict=True)
        return np.asarray(np.mean([own.log_ratio(one, self.task) for own, one in read], axis=0))

    def weigh(self, note: Note, committee_scores: Floats, weights: Weights) -> Answer:
        mix = np.array(
            self.task.answer_set.shares(self.learned.fit.mix.tolist(), len(committee_scores))
        )
        stack, votes = self._votes(note, committee_scores, weights)
        probabilities = stack.probabilities(mix, votes)
        labels = dict(self._fitted[note.id].voter_labels) if note.id in self._fitted else {}
        if note.id in self._by_state:
            labels[STATE] = int(self._by_state[note.id].argmax())
        return Answer(int(probabilities.argmax()), probabilities, labels)

    def _votes(
        self, note: Note, committee_scores: Floats, weights: Weights
    ) -> tuple[Stack, Floats]:
        """The committee's first, then the state's, and then the panel's."""
        stack, votes = weights.without_state, []
        if weights.state and note.id in self._by_state:
            stack, votes = weights.with_state, [weights.state.vote(self._by_state[note.id])]
        votes += [member.vote(self._view(member, note)) for member in self._panel]
        return stack, np.array([committee_scores, *votes])

    def _view(self, member: Member[Any], note: Note) -> Floats:
        if member.name != FITTED:
            return np.asarray(member.voter.probabilities(member.inputs([note.text_id]))[0])
        fitted = self._fitted.get(note.id)
        return fitted.probabilities if fitted else member.mix

    def ask_voters(self, notes: Sequence[Note]) -> None:
        """Get the fitted voters' answers for the notes that are next to be weighed."""
        self._fitted, self._by_state = {}, {}
        notes = [note for note in notes if not self._is_too_long(note.text)]
        if self.learned.voters and self._panel and notes:
            answers = self.learned.voters.answers(note.text_id for note in notes)
            self._fitted = {note.id: answer for note, answer in zip(notes, answers, strict=True)}

    def ask_state(self, notes: Sequence[Note]) -> None:
        """Add the state's probabilities, for the notes that the lasting prompt has read."""
        notes = [note for note in notes if not self._is_too_long(note.text)]
        if notes and (state := self.weights.state):
            views = state.voter.probabilities(state.inputs([note.text_id for note in notes]))
            for note, view in zip(notes, views, strict=True):
                row = self._reviewed.get(note.id)
                if row is not None and not np.isnan(state.review_held_out[row]).any():
                    view = state.review_held_out[row]
                if not np.isnan(view).any():
                    self._by_state[note.id] = view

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

    @property
    def weights(self) -> Weights:
        if self._weights is None:
            scoring, learned, seed = self.scoring, self.learned, self._settings.seed
            calibration = self.calibrator.calibration(self._anchor)
            record = track_record(scoring, learned, self._anchor, calibration, seed)
            state = state_voter(scoring, learned, self._lasting, seed) if self._lasting else None
            self._weights = Weights.fitted(learned, self._panel, state, record)
            self.store.task_state.set("weighing", self._weights.summary)
        return self._weights

    def forget_weights(self) -> None:
        """For when more votes or states have joined the record."""
        self._weights = None
        self._doubtful.clear()

    @cached_property
    def _spread(self) -> float:
        """From the anchor and the next two prompts. With none to measure, no vote stops early."""
        anchor = self.calibrator.calibration(self._anchor)
        pairs = [
            (own + self.calibration(seat).shift, anchors + anchor.shift)
            for seat in self.seats[1:3]
            for own, anchors in self.calibrator.beside_anchor(seat.prompt_id)
        ]
        return voting.prompt_spread(pairs) if pairs else np.inf
