"""What every strategy provides, and the holding of its votes: round by round, a batch a round."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.inference.interface import Failure, Scores
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Suggestion
from robust_icl_tui.store.prompts import Spans

TEXTS_FOR_A_PROMPT = 50
"""A further prompt's examples cost as much as a dozen notes, so one is built for every so many
texts that the lead has read."""


@dataclass(frozen=True)
class Seat:
    prompt_id: int
    calibrated_as: int
    """A prompt made for one note borrows the calibration of a standing one."""


@dataclass(repr=False)
class Ballot:
    """One note's vote in progress."""

    note: Note
    seats: list[Seat]
    certain: int
    """How many seats vote whatever the note says. Only those are pulls: the others are asked on
    hard notes alone, and would look worse than they are."""
    scores: list[Scores] = field(default_factory=list)
    calibrations: list[Calibration] = field(default_factory=list)


Closed = tuple[Ballot, Failure | None]


class Committee(ABC):
    def __init__(self, reader: Reader) -> None:
        self.reader, self.scoring, self.store = reader, reader.scoring, reader.scoring.store
        self.task, self.wording_id = self.store.task, self.store.wordings.latest_id()

    @abstractmethod
    def convene(self, notes: Sequence[Note], *, batch: bool = False) -> list[Ballot]:
        """Choose each note's prompts, in turn, as the bandit now stands.

        In a `batch`, no person is about to review the notes.
        """

    @abstractmethod
    def calibration(self, seat: Seat) -> Calibration: ...

    @abstractmethod
    def wanted(self, ballot: Ballot) -> int:
        """How many more prompts to ask now. 0 closes the vote."""

    @abstractmethod
    def conclude(self, ballot: Ballot) -> tuple[Suggestion, Floats | None]:
        """The answer, and the committee's scores if new trust may weigh it again."""

    def settled(self, note_ids: Sequence[int]) -> list[int]:
        """The notes of a batch whose answer the model could hardly change."""
        return []

    def surely_asked(self, note_ids: Sequence[int]) -> list[int]:
        """A note, or none, that needs the model whatever the reviews teach, so it need not wait."""
        return []

    def needless(self, note_ids: Sequence[int]) -> list[int]:
        """The notes that are not put to the model even for a reviewer."""
        return []

    def unlearned(self) -> list[int]:
        """The reviewed notes that it has yet to vote on."""
        return self.store.notes.unlearned()

    def study(self) -> bool:
        """Before a batch, read texts of known label. False if none was new."""
        return False

    def store_unvoted(self, note_ids: Sequence[int], *, final: bool | None) -> None:  # noqa: B027
        """Store what is made of some notes without the model. With None, only their evidence."""

    def reweigh(self, stored: Mapping[int, Floats]) -> dict[int, Suggestion]:
        """The answers of notes that it has voted on, under what has been learned since."""
        return {}

    def recalibrate(self) -> None:  # noqa: B027
        """For when more scores have joined the record."""

    def choices(self, ballot: Ballot) -> list[tuple[Answer, float]]:
        """What each prompt voted for, and how surely."""
        return [(Answer(int(view.argmax())), float(view.max())) for view in self.views(ballot)]

    def deciding_part(self, ballot: Ballot, label: int) -> tuple[Spans, int]:
        """The parts in which the note was read, and the one that speaks most for a label."""
        read = zip(ballot.calibrations, ballot.scores, strict=True)
        parts = np.mean([calibration.parts(scores) for calibration, scores in read], axis=0)
        return ballot.scores[0].spans, int(parts[:, label].argmax())

    def further_prompts(self, lead: int) -> int:
        """How many may be built beside the lead."""
        return self.scoring.count_read(lead) // TEXTS_FOR_A_PROMPT

    def views(self, ballot: Ballot) -> Floats:
        """Each prompt's probabilities."""
        read = zip(ballot.calibrations, ballot.scores, strict=True)
        return np.array(
            [calibration.probabilities(scores, self.task) for calibration, scores in read]
        )

    def shows(self, seat: Seat, note: Note) -> bool:
        return note.text.digest in self.scoring.standing(seat.prompt_id).digests

    def blind_to(self, seat: Seat, note: Note) -> Seat:
        """The seat, without any copy of the note among its examples."""
        if not self.shows(seat, note):
            return seat
        stored = self.scoring.standing(seat.prompt_id).stored
        shown = zip(stored.shots, stored.texts, strict=True)
        shots = [shot for shot, text in shown if text.digest != note.text.digest]
        prompt_id = self.store.prompts.add(self.wording_id, stored.source_id, shots, stored.role)
        return Seat(prompt_id, seat.calibrated_as)


def poll(
    committee: Committee, ballots: Sequence[Ballot], tell: Callable[[int], None]
) -> Iterator[list[Closed]]:
    """The ballots that each round closes. `tell` hears how many notes are done."""
    asking = [(ballot, ballot.seats[: ballot.certain]) for ballot in ballots]
    while asking:
        calibrations = {seat: committee.calibration(seat) for _, seats in asking for seat in seats}
        pairs = [(seat.prompt_id, one.note.text_id) for one, seats in asking for seat in seats]
        # Only a vote that asks its last prompts has an end to count towards.
        ending = sum(len(one.scores) + len(seats) == len(one.seats) for one, seats in asking)
        telling = partial(_tell_notes, tell, len(ballots) - len(asking), ending)
        found = committee.reader.scores(pairs, telling)

        closed: list[Closed] = []
        still_open = []
        for ballot, seats in asking:
            for seat in seats:
                if isinstance(result := found[seat.prompt_id, ballot.note.text_id], Failure):
                    closed.append((ballot, result))
                    break
                ballot.scores.append(result)
                ballot.calibrations.append(calibrations[seat])
            else:
                if more := committee.wanted(ballot):
                    still_open.append((ballot, ballot.seats[len(ballot.scores) :][:more]))
                else:
                    closed.append((ballot, None))
        yield closed
        asking = still_open


def _tell_notes(tell: Callable[[int], None], closed: int, ending: int, done: int, of: int) -> None:
    tell(closed + ending * done // of)


def generation(reviews: int, *, has_examples: bool) -> int:
    """The last count of reviews at which prompts were redrawn: 20, 40, 80 and so on.

    Where reviews are the only examples there are, that starts at 5.
    """
    milestone = 20 if has_examples else 5
    return 0 if reviews < milestone else milestone << (reviews // milestone).bit_length() - 1
