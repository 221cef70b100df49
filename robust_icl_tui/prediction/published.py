"""The published strategies: zero-shot, uniform, ucb, ics, and the last two joined."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method import sampling, voting
from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.bandit import UCB
from robust_icl_tui.prediction.arms import bandit_of
from robust_icl_tui.prediction.calibrating import Calibration, Calibrator
from robust_icl_tui.prediction.committee import Ballot, Committee, Seat, generation
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import Settings
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.predictions import Suggestion
from robust_icl_tui.store.prompts import Shot

STANDING = 3
"""Prompts a source keeps when one prompt answers, so that no lucky draw stands for it."""
_CANDIDATES, _PROMPT, _SOURCE = range(3)  # streams of random numbers


@dataclass(frozen=True)
class _Pool:
    """Where a prompt's examples come from."""

    name: str
    source_id: int | None
    shots: Sequence[Shot]


class PublishedCommittee(Committee):
    def __init__(self, scoring: Scoring, settings: Settings, calibrator: Calibrator | None) -> None:
        super().__init__(Reader(scoring))
        self._settings, self._calibrator = settings, calibrator
        self._votes = settings.strategy in ("ics", "ucb-ics")
        self._candidates: dict[str, list[Shot]] = {}
        examples = self.store.examples.arrays()
        examples = examples.where(examples.usable)
        labels = np.where(examples.verified >= 0, examples.verified, examples.labels)
        shots = list(map(Shot, examples.text_ids.tolist(), labels.tolist(), examples.ids.tolist()))
        self._by_source: dict[int, list[Shot]] = {}
        for source_id, shot in zip(examples.source_ids.tolist(), shots, strict=True):
            self._by_source.setdefault(source_id, []).append(shot)
        self._everyone = _Pool("all", None, shots) if shots else self._reviewed()

    def _reviewed(self) -> _Pool:
        """With no examples at all, the reviewed notes are the candidates, as in the ICS paper."""
        lessons = self.store.reviews.lessons()
        count = generation(len(lessons), has_examples=False)
        columns = (lessons.text_ids.tolist(), lessons.labels.tolist(), lessons.note_ids.tolist())
        shots = [
            Shot(text, label, note_id=note) for text, label, note in zip(*columns, strict=True)
        ]
        return _Pool(f"reviews:{count}", None, shots[:count])

    def convene(self, notes: Sequence[Note], *, batch: bool = False) -> list[Ballot]:
        bandit, source_ids = self._bandit()
        ballots = []
        for note in notes:
            seats = [self.blind_to(seat, note) for seat in self._seats(note, bandit, source_ids)]
            certain = len(seats) // 2 + 1 if self._settings.stops_early else len(seats)
            ballots.append(Ballot(note, seats, certain))
        return ballots

    def _seats(self, note: Note, bandit: UCB, source_ids: Sequence[int]) -> list[Seat]:
        settings = self._settings
        size = settings.committee if self._votes else 1
        arms = [arm for arm, source_id in enumerate(source_ids) if source_id in self._by_source]
        if settings.strategy == "zero-shot":
            return [self._seat(_Pool("none", None, []), 0, note)]
        if settings.strategy == "ics" or not arms:
            return [self._seat(self._everyone, slot, note) for slot in range(size)]
        seats = []
        taken: Counter[int] = Counter()
        for _ in range(size):
            if settings.strategy == "uniform":
                arm = bandit.pull([self._rng(_SOURCE, note.id).choice(arms)])
            else:
                arm = bandit.pull(arms)
            slot = taken[arm] if self._votes else int(bandit.pulls[arm] - 1) % STANDING
            taken[arm] += 1
            seats.append(self._seat(self._source_pool(source_ids[arm]), slot, note))
        return seats

    def quick_seat(self, note: Note) -> Seat:
        """One prompt for provisional answers. It is kept, so that its prefix is built once."""
        if (prompt_id := self.store.prompts.seats("quick").get(0)) is None:
            prompt_id = self._seats(note, *self._bandit(warm=True))[0].calibrated_as
            self.store.prompts.seat("quick", 0, prompt_id)
        return self.blind_to(Seat(prompt_id, prompt_id), note)

    def _bandit(self, *, warm: bool = False) -> tuple[UCB, list[int]]:
        sources = self.store.sources.all()
        bandit = bandit_of(sources, self._settings.seed, warm=warm)
        return bandit, [source.id for source in sources]

    def _source_pool(self, source_id: int) -> _Pool:
        return _Pool(f"source:{source_id}", source_id, self._by_source[source_id])

    def _seat(self, pool: _Pool, slot: int, note: Note) -> Seat:
        settings = self._settings
        fresh = settings.fresh_examples
        place = 0 if fresh else slot
        # Provisional answers use other settings, and must not fill these settings' seats.
        name = f"{settings.strategy}:{settings.committee}:{settings.prompt_sampling}:{pool.name}"
        if (standing := self.store.prompts.seats(name).get(place)) is None:
            standing = self._draw(pool, place, 0)
            self.store.prompts.seat(name, place, standing)
        return Seat(self._draw(pool, slot, note.id) if fresh else standing, standing)

    def _draw(self, pool: _Pool, slot: int, note_id: int) -> int:
        settings = self._settings
        candidates = self._candidates_of(pool) if self._votes else pool.shots
        rng = self._rng(_PROMPT, pool.source_id or 0, slot, note_id)
        # The golden ratio spreads the slots' offsets evenly, however many there are.
        offset = rng.random() if note_id else slot * 0.618034 % 1
        chosen = self._sample(candidates, settings.shots, settings.prompt_sampling, rng, offset)
        return self.store.prompts.add(self.wording_id, pool.source_id, chosen)

    def _candidates_of(self, pool: _Pool) -> list[Shot]:
        if pool.name not in self._candidates:
            count, how = self._settings.candidates, self._settings.candidate_sampling
            rng = self._rng(_CANDIDATES, pool.source_id or 0)
            self._candidates[pool.name] = self._sample(pool.shots, count, how, rng, rng.random())
        return self._candidates[pool.name]

    def _sample(
        self,
        shots: Sequence[Shot],
        count: int,
        how: sampling.Sampling,
        rng: np.random.Generator,
        offset: float,
    ) -> list[Shot]:
        chosen: Ints = sampling.at_random(len(shots), count, rng)
        if how == "diversity" and len(chosen):
            vectors = self.scoring.embeddings((shot.text_id for shot in shots), "Reading examples")
            chosen = sampling.by_diversity(vectors, count, offset)
        return [shots[index] for index in chosen]

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, *stream])

    def calibration(self, seat: Seat) -> Calibration:
        return (
            self._calibrator.calibration(seat.calibrated_as) if self._calibrator else Calibration()
        )

    def wanted(self, ballot: Ballot) -> int:
        if len(ballot.scores) == len(ballot.seats):
            return 0
        return voting.votes_to_settle(self.views(ballot), len(ballot.seats))

    def conclude(self, ballot: Ballot) -> tuple[Suggestion, Floats | None]:
        views = self.views(ballot)
        return Suggestion(voting.majority(views), views.mean(axis=0)), None
