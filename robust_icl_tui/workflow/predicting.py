"""Predicting notes: keeping the committee current, holding its votes, and saving the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.inference.interface import Engine, Failure
from robust_icl_tui.method.evidence import Floats
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Answer, Prediction, Vote
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.auto import AutoCommittee
from robust_icl_tui.workflow.calibrating import Lens
from robust_icl_tui.workflow.committee import Ballot, Committee, Seat
from robust_icl_tui.workflow.learning import learn
from robust_icl_tui.workflow.published import PublishedCommittee
from robust_icl_tui.workflow.roster import retire_distrusted
from robust_icl_tui.workflow.scoring import Scoring
from robust_icl_tui.workflow.settings import read_settings

_SMALL_BLOCK, _LARGE_BLOCK = 4, 64
"""Notes voted on together, in batches of the model's. Small blocks are saved sooner. Large ones
are for a cache that cannot hold the committee, where each block builds the prefixes again."""
_REWEIGH_BLOCK = 2000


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
        models.adopt(store, engine.fingerprint)

    @property
    def is_current(self) -> bool:
        return self._revision == self.store.log.revision()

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

    def run(self, limit: int | None = None, *, retry_failed: bool = True) -> Predicted:
        """Learn from waiting reviews, one at a time as at the keyboard, then predict the rest."""
        store, progress = self.store, self.scoring.progress
        self.committee()
        reviewed = store.notes.unlearned()[:limit]
        for done, note_id in enumerate(reviewed):
            self.predict([note_id], lambda _, done=done: progress("Learning", done, len(reviewed)))  # type: ignore[misc]
        if reviewed and isinstance(self._committee, AutoCommittee):
            self._committee.forget_weights()
        room = None if limit is None else limit - len(reviewed)
        due = store.notes.due(retry_failed=retry_failed)[:room]
        done = failed = 0
        while done < len(due):
            block = due[done : done + self.block_size]
            failed += self.predict(
                block,
                lambda notes, done=done: progress("Predicting", done + notes, len(due)),  # type: ignore[misc]
            )
            done += len(block)
            progress("Predicting", done, len(due))
        self.reweigh()
        return Predicted(len(due) - failed, len(reviewed), failed)

    @property
    def block_size(self) -> int:
        engine = self.scoring.engine
        blocks = _LARGE_BLOCK if engine.usage.evictions else _SMALL_BLOCK
        return blocks * (engine.load().batch if engine.loaded else 2)

    def predict(self, note_ids: Sequence[int], tell: Callable[[int], None]) -> int:
        """Hold the votes on some notes, round by round. Gives the number that failed."""
        committee = self.committee()
        ballots = committee.convene(self.store.notes.get(note_ids))
        asking = [(ballot, ballot.certain) for ballot in ballots]
        failed = 0
        while asking:
            closed = len(ballots) - len(asking)
            seats = [ballot.seats[len(ballot.scores) :][:count] for ballot, count in asking]
            lenses = {seat: committee.lens(seat) for own in seats for seat in own}
            pairs = [
                (seat.prompt_id, ballot.note.text_id)
                for (ballot, _), own in zip(asking, seats, strict=True)
                for seat in own
            ]
            # A vote that may go on has no end to count towards.
            last = sum(len(ballot.scores) + n == len(ballot.seats) for ballot, n in asking)
            found = self.scoring.scores(
                pairs,
                lambda done, total, c=closed, n=last: tell(c + n * done // total),  # type: ignore[misc]
            )
            finished, still_open = [], []
            for (ballot, _), own in zip(asking, seats, strict=True):
                results = [found[seat.prompt_id, ballot.note.text_id] for seat in own]
                if reasons := [result.reason for result in results if isinstance(result, Failure)]:
                    finished.append(self._failure(ballot.note, reasons[0]))
                    failed += 1
                    continue
                ballot.scores += [result for result in results if not isinstance(result, Failure)]
                ballot.lenses += [lenses[seat] for seat in own]
                if more := committee.wanted(ballot):
                    still_open.append((ballot, more))
                else:
                    finished.append(
                        self._prediction(committee, ballot, *committee.conclude(ballot))
                    )
            self._save(finished, self._revision)
            asking = still_open
        self._voted = committee
        return failed

    def suggest(self, note_id: int) -> None:
        """A provisional answer from one prompt, with whatever is ready and nothing more."""
        require_labels(self.store)
        revision = self.store.log.revision()
        for note in self.store.notes.get([note_id]):
            committee, seat, lens = self._ready_seat(note)
            pair = (seat.prompt_id, note.text_id)
            scores = self.scoring.scores([pair], self.scoring.telling("Reading the note"))[pair]
            if isinstance(scores, Failure):
                self._save([self._failure(note, scores.reason)], revision)
                continue
            ballot = Ballot(note, [seat], 1, [scores], [lens])
            prediction = self._prediction(committee, ballot, committee.guess(ballot), None)
            self._save([replace(prediction, provisional=True)], revision)

    def _ready_seat(self, note: Note) -> tuple[Committee, Seat, Lens]:
        """Just after a redraw, the last committee is the one with calibrated prompts."""
        for committee in filter(None, (self._committee, self._voted)):
            seat = committee.ready_seat(note)
            if seat and self.store.prompts.is_seated(seat.prompt_id):
                return committee, seat, committee.lens(seat)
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
        return quick, quick.quick_seat(note), Lens()

    def reweigh(self, among: Sequence[int] | None = None, limit: int | None = None) -> list[int]:
        """Recombine stored evidence under the latest trust. No prompt is run again."""
        committee = self.committee()
        if not isinstance(committee, AutoCommittee):
            return []
        store = self.store
        behind = store.predictions.behind(self._revision, among)[:limit]
        for start in range(0, len(behind), _REWEIGH_BLOCK):
            self.scoring.progress("Applying what was learned", start, len(behind))
            evidence = store.predictions.evidence(behind[start : start + _REWEIGH_BLOCK])
            notes = store.notes.get(evidence)
            committee.hear_voter(notes)
            weights = committee.weights
            answers = {note.id: committee.weigh(note, evidence[note.id], weights) for note in notes}
            store.predictions.reweigh(self._revision, answers)
        return behind

    def _failure(self, note: Note, reason: str) -> Prediction:
        return Prediction(note.id, self.scoring.engine.fingerprint, failure=reason)

    def _prediction(
        self, committee: Committee, ballot: Ballot, answer: Answer, evidence: Floats | None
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
        parts = [lens.parts(one) for lens, one in zip(ballot.lenses, ballot.scores, strict=True)]
        return Prediction(
            note_id=ballot.note.id,
            model=self.scoring.engine.fingerprint,
            revision=self._revision,
            answer=answer,
            votes=votes,
            evidence=evidence,
            spans=ballot.scores[0].spans,
            part=int(np.mean(parts, axis=0)[:, answer.label].argmax()),
        )

    def _save(self, predictions: Sequence[Prediction], revision: int) -> None:
        """What another process outdated or predicted meanwhile is dropped. Its scores are kept."""
        store = self.store
        with store.write():
            if store.log.upheaval() > revision:
                return
            for prediction in predictions:
                prompt_ids = [vote.prompt_id for vote in prediction.votes]
                wanted = store.predictions.is_wanted(
                    prediction.note_id, provisional=prediction.provisional
                )
                if wanted and store.prompts.are_sound(prompt_ids):
                    store.predictions.put(prediction)
                    store.reviews.settle(prediction.note_id)


def require_labels(store: Store) -> None:
    task = store.state.task()
    if len(task.labels) < 2 and not task.own_choices:
        raise ProjectError(
            "The task needs two labels or more. Import examples with `robust-icl-tui "
            "add-examples`, or name the labels with `robust-icl-tui task --add-label`."
        )
