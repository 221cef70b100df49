"""Predicting notes: keeping the committee current, holding its votes, and saving the results."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.inference.interface import Engine, Failure
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.voters.gate import margin
from robust_icl_tui.prediction.auto import SAFE_MARGIN, AutoCommittee
from robust_icl_tui.prediction.calibrating import Calibration, Calibrator, calibration_sample
from robust_icl_tui.prediction.committee import Ballot, Committee, poll
from robust_icl_tui.prediction.learning import learn
from robust_icl_tui.prediction.prompt_pool import retire_distrusted
from robust_icl_tui.prediction.published import PublishedCommittee
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.prediction.value_committee import SURE, ValueCommittee
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.notes import Note, NoteFilter
from robust_icl_tui.store.predictions import Prediction, Suggestion, Vote
from robust_icl_tui.store.store import Store
from robust_icl_tui.store.turns import Turn

PREDICTING, LEARNING = "Predicting", "Learning from reviews"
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
        self._outweighed: set[int] = set()
        """Notes that were weighed before the committee's record last grew."""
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
        if store.task.answer_type.takes_value:
            return ValueCommittee(scoring, settings)
        if not settings.learns:
            return PublishedCommittee(scoring, settings, None)
        learned = learn(scoring, settings.seed, referee=settings.strategy == "auto")
        if settings.strategy != "auto":
            sample = calibration_sample(store, settings.seed)
            calibrator = Calibrator(Reader(scoring), sample, learned.mix_of)
            return PublishedCommittee(scoring, settings, calibrator)
        retire_distrusted(store, learned)
        committee = AutoCommittee(scoring, settings, learned)
        with store.write():
            committee.outdate_bare_answers()
        return committee

    def run(self, limit: int | None = None) -> Predicted:
        """Answer one doubtful note, learn from waiting reviews, then predict the rest."""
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
        reviewed = self.committee().unlearned()[:limit]
        due = sorted({*notes.due(retry_failed=True), *awaiting_model(self.store)})
        due = due[: None if limit is None else limit - len(reviewed)]
        first = self.committee().surely_asked(due[:_LARGE_BLOCK])
        self._work_through(PREDICTING, first, lambda: 1, batch=True)
        # Each review moves the bandit, so with sources they are taken in turn.
        size = 1 if self.store.examples.any() else None
        self._work_through(LEARNING, reviewed, lambda: size or self.block_size)
        if reviewed:
            self.recalibrate()
        left = [id for id in due if id not in first]
        while left:
            revision = self.store.log.revision()
            doubtful = self.settle(left)
            self._work_through(PREDICTING, doubtful, lambda: self.block_size, batch=True)
            # Another process may have outdated some of them meanwhile.
            disturbed = self.store.log.revision() != revision
            left = sorted(set(due).intersection(notes.due())) if disturbed else []
        if due:
            self.recalibrate()
        self.reweigh()
        failed = len(set(due).intersection(notes.matching(NoteFilter(statuses=("failed",)))))
        return Predicted(len(due) - failed, len(reviewed), failed)

    def _work_through(
        self, doing: str, note_ids: Sequence[int], size: Callable[[], int], *, batch: bool = False
    ) -> None:
        done = 0

        def tell(more: int) -> None:
            self.scoring.progress(doing, done + more, len(note_ids))

        while block := note_ids[done : done + size()]:
            self.predict(block, tell, batch=batch)
            done += len(block)
            tell(0)

    def recalibrate(self) -> None:
        """Take in the scores since the committee was last weighed. `reweigh` applies that."""
        if self._committee and not isinstance(self._committee, PublishedCommittee):
            self._committee.recalibrate()
            self._outweighed = set(self.store.predictions.behind(-1))

    def settle(self, note_ids: Sequence[int]) -> list[int]:
        """Before a batch, predict the notes that do not need the model. Gives the others."""
        committee = self.committee()
        if note_ids and committee.study():
            self.recalibrate()
        done: set[int] = set()
        for start in range(0, len(note_ids), _REWEIGH_BLOCK):
            if settled := committee.settled(note_ids[start : start + _REWEIGH_BLOCK]):
                self._require_own_model()
                committee.store_unvoted(settled, final=True)
                done.update(settled)
                self.scoring.progress(PREDICTING, len(done), len(note_ids))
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
        if needless := committee.needless(note_ids):
            committee.store_unvoted(needless, final=True)
        asked = [id for id in note_ids if id not in needless]
        ballots = committee.convene(self.store.notes.get(asked), batch=batch)
        committee.store_unvoted(asked, final=None)
        for closed in poll(committee, ballots, tell):
            predictions = [
                self._failure(ballot.note, failure.reason)
                if failure
                else self._prediction(committee, ballot, *committee.conclude(ballot))
                for ballot, failure in closed
            ]
            self._save(predictions, self._revision)

    def suggest(self, note_id: int) -> None:
        """A provisional answer from one prompt, for which nothing has to be learned first."""
        require_labels(self.store)
        revision, settings = self.store.log.revision(), read_settings(self.store)
        plain = replace(
            settings,
            strategy="ucb" if settings.strategy in ("auto", "ucb-ics") else settings.strategy,
            committee=1,
            candidate_sampling="random",
            prompt_sampling="random",
        )
        quick = PublishedCommittee(self.scoring, plain, None)
        for note in self.store.notes.get([note_id]):
            seat = quick.quick_seat(note)
            pair = (seat.prompt_id, note.text_id)
            scores = quick.reader.scores([pair], self.scoring.telling("Reading the note"))[pair]
            if isinstance(scores, Failure):
                self._save([self._failure(note, scores.reason)], revision)
                continue
            ballot = Ballot(note, [seat], 1, [scores], [Calibration()])
            prediction = self._prediction(quick, ballot, *quick.conclude(ballot))
            self._save([replace(prediction, provisional=True)], revision)

    def reweigh(self, among: Sequence[int] | None = None, limit: int | None = None) -> list[int]:
        """Weigh the stored votes again under what was learned since. No prompt is run again."""
        committee = self.committee()
        if isinstance(committee, PublishedCommittee):
            return []
        store = self.store
        outweighed = self._outweighed if among is None else self._outweighed.intersection(among)
        behind = sorted({*store.predictions.behind(self._revision, among), *outweighed})[:limit]
        for start in range(0, len(behind), _REWEIGH_BLOCK):
            self.scoring.progress("Applying what was learned", start, len(behind))
            block = behind[start : start + _REWEIGH_BLOCK]
            committee.store_unvoted(block, final=True)
            if stored := store.predictions.committee_scores(block):
                store.predictions.reweigh(self._revision, committee.reweigh(stored))
            self._outweighed.difference_update(block)
        return behind

    def _failure(self, note: Note, reason: str) -> Prediction:
        return Prediction(note.id, self.scoring.engine.fingerprint, failure=reason)

    def _prediction(
        self,
        committee: Committee,
        ballot: Ballot,
        answer: Suggestion,
        committee_scores: Floats | None,
    ) -> Prediction:
        votes = [
            Vote(
                seat.prompt_id,
                choice.label,
                probability,
                self.scoring.standing(seat.prompt_id).sources if place < ballot.certain else (),
                choice.value,
            )
            for place, (seat, (choice, probability)) in enumerate(
                zip(ballot.seats, committee.choices(ballot), strict=False)
            )
        ]
        spans, part = committee.deciding_part(ballot, answer.label)
        return Prediction(
            note_id=ballot.note.id,
            model=self.scoring.engine.fingerprint,
            revision=self._revision,
            answer=answer,
            votes=votes,
            committee_scores=committee_scores,
            spans=spans,
            part=part,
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


def awaiting_model(store: Store) -> list[int]:
    """The notes that the model has yet to read, the least sure first.

    Those that the fitted voters answered alone, and doubt, are among them. It goes by the stored
    suggestions, and fits nothing.
    """
    due, settings = store.notes.due(), read_settings(store)
    if not store.task.answer_type.is_complete:
        return []
    takes_value = store.task.answer_type.takes_value
    if settings.strategy != "auto" and not takes_value:
        return due
    final = store.predictions.behind(-1)
    unvoted = [*due, *sorted(set(final) - store.prompts.ballots(final).keys())]
    if takes_value:
        doubts = {id: doubt or 1 for id, doubt in store.notes.awaiting(unvoted).items()}
        return sorted((id for id in doubts if doubts[id] > 1 - SURE), key=lambda id: -doubts[id])
    stored, size = store.predictions.probabilities(), 4 * len(store.task.labels)
    known = [id for id in unvoted if len(stored.get(id, b"")) == size > 0]
    table = np.frombuffer(b"".join(stored[id] for id in known), "<f4").astype(float)
    margins = dict(zip(known, margin(table.reshape(len(known), -1)), strict=True)) if known else {}
    safe = store.task_state.get(SAFE_MARGIN, np.inf) if settings.stops_early else np.inf
    return sorted(
        (id for id in unvoted if margins.get(id, 0) < safe), key=lambda id: margins.get(id, 0)
    )


def require_labels(store: Store) -> None:
    if not store.task.answer_type.is_complete:
        raise ProjectError(
            "The task needs two labels or more. Import examples with `robust-icl-tui "
            "add-examples`, or name the labels with `robust-icl-tui task --add-label`."
        )
