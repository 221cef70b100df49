"""Predicting notes: keeping the committee current, holding its votes, and saving the results."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.inference.interface import Engine, Failure
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.prediction.auto import AutoCommittee
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.committee import Ballot, Committee, Seat
from robust_icl_tui.prediction.learning import learn
from robust_icl_tui.prediction.polling import poll
from robust_icl_tui.prediction.prompt_pool import retire_distrusted
from robust_icl_tui.prediction.published import PublishedCommittee
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.prediction.suggesting import store_suggestions
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.notes import Note, NoteFilter
from robust_icl_tui.store.predictions import Answer, Prediction, Vote
from robust_icl_tui.store.store import Store
from robust_icl_tui.store.turns import Turn

WAITING = "Waiting for another run that is predicting these notes"
_SMALL_BLOCK, _LARGE_BLOCK = 4, 64
"""Notes voted on together, in batches of the model's. Small blocks are saved sooner. Large ones
are for a cache that cannot hold the committee, where each block builds the prefixes again."""
_REWEIGH_BLOCK = 2000
_WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class Predicted:
    """What one run did."""

    predicted: int
    learned: int
    """Reviewed notes that the committee voted on, to learn from."""
    failed: int


class Predictor:
    def __init__(self, store: Store, engine: Engine, progress: Progress) -> None:
        self.store, self.scoring = store, Scoring(store, engine, progress)
        self._committee: Committee | None = None
        self._voted: Committee | None = None
        self._revision = -1
        adopt(store, engine.fingerprint)

    @property
    def is_current(self) -> bool:
        return self._committee is not None and self._revision == self.store.log.revision()

    def committee(self) -> Committee:
        """The committee for the project as it now is, refitted if there is something to learn."""
        if self._committee is None or not self.is_current:
            revision = self.store.log.revision()
            self._committee = self._assemble()
            self._revision = revision
        return self._committee

    def _assemble(self) -> Committee:
        store, scoring = self.store, self.scoring
        require_labels(store)
        settings = read_settings(store)
        if not settings.learns:
            return PublishedCommittee(scoring, settings, None)
        learned = learn(scoring, settings.seed, referee=settings.strategy == "auto")
        if settings.strategy != "auto":
            return PublishedCommittee(scoring, settings, learned.calibrator(scoring, settings.seed))
        retire_distrusted(store, learned)
        return AutoCommittee(scoring, settings, learned)

    def run(self, limit: int | None = None) -> Predicted:
        """Learn from waiting reviews, one at a time as at the keyboard, then predict the rest."""
        turn = Turn(self.store.db, "predict")
        try:
            while not turn.take():
                self.scoring.progress(WAITING, 0, 0)
                time.sleep(_WAIT_SECONDS)
            return self._run(limit)
        finally:
            turn.give_up()

    def _run(self, limit: int | None) -> Predicted:
        notes = self.store.notes
        self.committee()
        reviewed = notes.unlearned()[:limit]
        self._work_through("Learning from reviews", reviewed, lambda: 1)
        if reviewed and isinstance(self._committee, AutoCommittee):
            self._committee.forget_weights()
        due = left = notes.due(retry_failed=True)[
            : None if limit is None else limit - len(reviewed)
        ]
        while left:
            revision = self.store.log.revision()
            self._work_through("Predicting", left, lambda: self.block_size, batch=True)
            # Another process may have outdated some of them meanwhile.
            disturbed = self.store.log.revision() != revision
            left = sorted(set(due).intersection(notes.due())) if disturbed else []
        self.reweigh()
        failed = len(set(due).intersection(notes.matching(NoteFilter(statuses=("failed",)))))
        return Predicted(len(due) - failed, len(reviewed), failed)

    def _work_through(
        self, doing: str, note_ids: Sequence[int], size: Callable[[], int], *, batch: bool = False
    ) -> None:
        left = self.settle(note_ids) if batch else note_ids
        done = 0

        def tell(more: int) -> None:
            self.scoring.progress(doing, len(note_ids) - len(left) + done + more, len(note_ids))

        while block := left[done : done + size()]:
            self.predict(block, tell, batch=batch)
            done += len(block)
            tell(0)

    def settle(self, note_ids: Sequence[int]) -> list[int]:
        """Before a batch, predict the notes that do not need the model. Gives the others."""
        committee = self.committee()
        if not (note_ids and isinstance(committee, AutoCommittee)):
            return list(note_ids)
        committee.study()
        done: set[int] = set()
        for start in range(0, len(note_ids), _REWEIGH_BLOCK):
            if settled := committee.settled(note_ids[start : start + _REWEIGH_BLOCK]):
                self._require_own_model()
                store_suggestions(self.scoring, committee.learned, settled, final=True)
                done.update(settled)
                self.scoring.progress("Predicting", len(done), len(note_ids))
        return [id for id in note_ids if id not in done]

    @property
    def block_size(self) -> int:
        engine = self.scoring.engine
        blocks = _LARGE_BLOCK if engine.usage.evictions else _SMALL_BLOCK
        return blocks * (engine.load().batch if engine.loaded else 2)

    def predict(
        self, note_ids: Sequence[int], tell: Callable[[int], None], *, batch: bool = False
    ) -> None:
        """Hold the votes on some notes, saving each as it closes. `tell` hears how many have.

        In a `batch`, no person is about to review them.
        """
        committee = self.committee()
        ballots = committee.convene(self.store.notes.get(note_ids), batch=batch)
        if isinstance(committee, AutoCommittee):
            store_suggestions(self.scoring, committee.learned, note_ids, final=None)
        for closed in poll(committee, ballots, tell):
            predictions = [
                self._failure(ballot.note, failure.reason)
                if failure
                else self._prediction(committee, ballot, *committee.conclude(ballot))
                for ballot, failure in closed
            ]
            self._save(predictions, self._revision)
        self._voted = committee

    def suggest(self, note_id: int) -> None:
        """A provisional answer from one prompt, with whatever is ready and nothing more."""
        require_labels(self.store)
        revision = self.store.log.revision()
        for note in self.store.notes.get([note_id]):
            committee, seat, calibration = self._ready_seat(note)
            pair = (seat.prompt_id, note.text_id)
            scores = self.scoring.scores([pair], self.scoring.telling("Reading the note"))[pair]
            if isinstance(scores, Failure):
                self._save([self._failure(note, scores.reason)], revision)
                continue
            ballot = Ballot(note, [seat], 1, [scores], [calibration])
            prediction = self._prediction(committee, ballot, committee.guess(ballot), None)
            self._save([replace(prediction, provisional=True)], revision)

    def _ready_seat(self, note: Note) -> tuple[Committee, Seat, Calibration]:
        """Just after a redraw, the last committee is the one with calibrated prompts."""
        for committee in filter(None, (self._committee, self._voted)):
            seat = committee.ready_seat(note)
            if seat and self.store.prompts.is_seated(seat.prompt_id):
                return committee, seat, committee.calibration(seat)
        settings = read_settings(self.store)
        strategy = "ucb" if settings.strategy in ("auto", "ucb-ics") else settings.strategy
        plain = replace(
            settings,
            strategy=strategy,
            committee=1,
            candidate_sampling="random",
            prompt_sampling="random",
        )
        quick = PublishedCommittee(self.scoring, plain, None)
        return quick, quick.quick_seat(note), Calibration()

    def reweigh(self, among: Sequence[int] | None = None, limit: int | None = None) -> list[int]:
        """Weigh the stored votes again under what was learned since. No prompt is run again."""
        committee = self.committee()
        if not isinstance(committee, AutoCommittee):
            return []
        store = self.store
        behind = store.predictions.behind(self._revision, among)[:limit]
        for start in range(0, len(behind), _REWEIGH_BLOCK):
            self.scoring.progress("Applying what was learned", start, len(behind))
            block = behind[start : start + _REWEIGH_BLOCK]
            store_suggestions(self.scoring, committee.learned, block, final=True)
            if not (committee_scores := store.predictions.committee_scores(block)):
                continue
            notes = store.notes.get(committee_scores)
            committee.ask_voters(notes)
            committee.ask_state(notes)
            weights = committee.weights
            answers = {
                note.id: committee.weigh(note, committee_scores[note.id], weights) for note in notes
            }
            store.predictions.reweigh(self._revision, answers)
        return behind

    def _failure(self, note: Note, reason: str) -> Prediction:
        return Prediction(note.id, self.scoring.engine.fingerprint, failure=reason)

    def _prediction(
        self, committee: Committee, ballot: Ballot, answer: Answer, committee_scores: Floats | None
    ) -> Prediction:
        votes = [
            Vote(
                seat.prompt_id,
                int(view.argmax()),
                float(view.max()),
                self.scoring.standing(seat.prompt_id).sources if place < ballot.certain else (),
            )
            for place, (seat, view) in enumerate(
                zip(ballot.seats, committee.views(ballot), strict=False)
            )
        ]
        parts = [
            calibration.parts(one)
            for calibration, one in zip(ballot.calibrations, ballot.scores, strict=True)
        ]
        return Prediction(
            note_id=ballot.note.id,
            model=self.scoring.engine.fingerprint,
            revision=self._revision,
            answer=answer,
            votes=votes,
            committee_scores=committee_scores,
            spans=ballot.scores[0].spans,
            part=int(np.mean(parts, axis=0)[:, answer.label].argmax()),
        )

    def _require_own_model(self) -> None:
        if self.store.state.get("fingerprint") != self.scoring.engine.fingerprint:
            raise ProjectError("Another window has changed the project's model. Try again.")

    def _save(self, predictions: Sequence[Prediction], revision: int) -> None:
        """What another process outdated or predicted meanwhile is dropped. Its scores are kept."""
        store = self.store
        with store.write():
            self._require_own_model()
            used = {vote.prompt_id for prediction in predictions for vote in prediction.votes}
            if outdated := store.prompts.outdated(used):
                store.retire(outdated)
                self._committee = None
            if outdated or store.log.upheaval() > revision:
                return
            for one in predictions:
                if store.predictions.is_wanted(one.note_id, provisional=one.provisional):
                    store.predictions.put(one)
                    store.reviews.settle(one.note_id)


def require_labels(store: Store) -> None:
    if not store.task.answer_set.is_complete:
        raise ProjectError(
            "The task needs two labels or more. Import examples with `robust-icl-tui "
            "add-examples`, or name the labels with `robust-icl-tui task --add-label`."
        )
