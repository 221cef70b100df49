"""Reading a prompt's raw scores as probabilities: calibrated, and pooled over a note's parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import softmax

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.arrays import Floats, log, normalized
from robust_icl_tui.method.calibration import (
    SAMPLE_SIZE,
    SMALLEST_SAMPLE,
    fit_shift,
    likely_shift,
    paired_shift,
)
from robust_icl_tui.method.long_notes import pool_parts
from robust_icl_tui.method.voters.stacking import log_ratio
from robust_icl_tui.prediction.positive_labels import denial_and_silence
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.store.prompts import NO_PASSAGE
from robust_icl_tui.store.store import Store

_DOING = "Testing a prompt on some notes"
_SHORT = 2000
"""Characters. Every prompt reads the whole sample, so long notes are left out of it."""
_MOST_READ = 200
_FLOOR = 0.02
"""The chance that a vote says nothing of its note. A model is wrong more often than it allows."""
_CONFUSED = 0.3
"""How often "not stated" means "no", from a prompt with no example to show the difference."""


@dataclass(frozen=True)
class Calibration:
    """How one prompt's scores are read. The default reads them as they are."""

    shift: Floats | float = 0.0
    mix: Floats | float = 1.0
    """The label mix that the shifted scores assume."""
    confuses: tuple[int, int] | None = None
    """A label, and another that the prompt often gives for it."""

    def parts(self, scores: Scores) -> Floats:
        chances = np.asarray(softmax(scores.log_probs.astype(float) + self.shift, axis=1))
        if self.confuses:
            meant, given = self.confuses
            chances[:, meant] += _CONFUSED * chances[:, given]
            chances[:, given] *= 1 - _CONFUSED
        return chances

    def probabilities(self, scores: Scores, task: Task) -> Floats:
        parts = self.parts(scores)
        if len(parts) == 1:
            return np.asarray(parts[0])
        any_part = [label.any_part for label in task.labels] or [False] * parts.shape[1]
        sizes = np.array([end - start for start, end in scores.spans], float)
        return pool_parts(parts, sizes, np.array(any_part))

    def log_ratio(self, scores: Scores, task: Task) -> Floats:
        """All zeros, which is no vote, for a note with no passage."""
        chances = self.probabilities(scores, task)
        if scores.spans == NO_PASSAGE:
            return np.zeros(len(chances))
        mix = np.broadcast_to(self.mix, chances.shape)
        return log_ratio((1 - _FLOOR) * chances + _FLOOR * mix / mix.sum(), mix)


def calibration_sample(store: Store, seed: int) -> list[int]:
    """Texts from all over the notes. Examples stand in where short notes are too few."""
    size = SAMPLE_SIZE
    notes = store.texts.sample(8 * size, seed)
    sizes = dict(notes + store.texts.sample(8 * size, seed, of_examples=True))
    sample = [text_id for text_id, length in sizes.items() if length <= _SHORT][:size]
    if len(sample) < size // 2:
        sample = sorted(sizes, key=sizes.__getitem__)[: size // 2]
    return sample if len(sample) >= SMALLEST_SAMPLE else []


class Calibrator:
    """Has each prompt read one sample of texts when it is first needed, and matches their mix."""

    def __init__(
        self, reader: Reader, sample: Sequence[int], mix_of: Callable[[list[int]], Floats]
    ) -> None:
        self._reader, self._sample, self._mix_of = reader, sample, mix_of
        self._calibrations: dict[int, Calibration] = {}

    def calibration(self, prompt_id: int) -> Calibration:
        task = self._reader.scoring.standing(prompt_id).prompt.task
        if not task.answer_type.classes:
            return Calibration()  # a position is not a class, and has no share to match
        if prompt_id not in self._calibrations:
            read = self._reader.read(prompt_id, self._sample, _DOING)
            rows = _log_probs({id: read[id] for id in self._sample if id in read}, task)
            found = Calibration()
            if len(rows) >= SMALLEST_SAMPLE:
                mix = self._mix_of(list(rows))
                found = Calibration(fit_shift(np.array(list(rows.values())), mix), mix)
            self._calibrations[prompt_id] = found
        return self._calibrations[prompt_id]


class RunningCalibrator:
    """`auto`'s: from the notes that a prompt has read anyway, so it never runs the model.

    `beliefs` gives, for some texts, what is believed of their labels and what each is worth.
    """

    def __init__(
        self,
        scoring: Scoring,
        lead: int,
        mix: Floats,
        beliefs: Callable[[list[int]], tuple[Floats, Floats]],
    ) -> None:
        self._scoring, self._lead, self._mix, self._beliefs = scoring, lead, mix, beliefs
        self._task = scoring.standing(lead).prompt.task
        self._rows = cache(self._read)
        self.calibration = cache(self._fit)

    def beside_lead(self, prompt_id: int) -> list[tuple[Floats, Floats]]:
        """A prompt's raw log-probabilities and the lead's, on each note that both have read."""
        own = self._rows(prompt_id)
        found = self._scoring.stored_scores((self._lead, text_id) for text_id in own)
        leads = _log_probs({pair[1]: scores for pair, scores in found.items()}, self._task)
        return [(own[text_id], leads[text_id]) for text_id in leads]

    def _fit(self, prompt_id: int) -> Calibration:
        if not self._task.answer_type.classes:
            return Calibration()
        rows, is_bare = self._rows(prompt_id), not self._scoring.standing(prompt_id).stored.shots
        confuses = denial_and_silence(self._task) if is_bare else None
        pairs = [] if prompt_id == self._lead else self.beside_lead(prompt_id)
        # A further prompt reads the close cases alone, which are no sample of the notes.
        if prompt_id != self._lead and 2 * len(pairs) >= len(rows):
            own, leads = np.reshape(pairs, (-1, 2, len(self._mix))).transpose(1, 0, 2)
            shift = self.calibration(self._lead).shift + paired_shift(own, leads)
            return replace(self.calibration(self._lead), shift=shift, confuses=confuses)
        shift = np.zeros(len(self._mix))
        if rows:
            shift = likely_shift(np.array(list(rows.values())), *self._beliefs(list(rows)))
        return Calibration(shift, self._mix_with_passages(prompt_id), confuses)

    def _mix_with_passages(self, prompt_id: int) -> Floats:
        """That a note has a passage at all is the fitted voters' evidence, and counts once."""
        read = list(self._scoring.all_scores(prompt_id, _MOST_READ))
        if (is_heard := np.isin(read, list(self._rows(prompt_id)))).all():
            return self._mix
        beliefs, weights = self._beliefs(read)
        return normalized(
            self._mix * ((weights * is_heard) @ beliefs + 1) / (weights @ beliefs + 1)
        )

    def _read(self, prompt_id: int) -> dict[int, Floats]:
        read = self._scoring.all_scores(prompt_id, _MOST_READ)
        heard = {id: one for id, one in read.items() if one.spans != NO_PASSAGE}
        return _log_probs(heard, self._task)


def _log_probs(read: Mapping[int, Scores], task: Task) -> dict[int, Floats]:
    return {id: log(Calibration().probabilities(scores, task)) for id, scores in read.items()}
