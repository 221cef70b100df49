"""Reading a prompt's raw scores as probabilities: calibrated, and pooled over a note's parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.calibration import (
    PAIRED_SIZE,
    SAMPLE_SIZE,
    SMALLEST_SAMPLE,
    fit_shift,
    paired_shift,
)
from robust_icl_tui.method.long_notes import pool_parts
from robust_icl_tui.method.voters.stacking import log_ratio
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.store.store import Store

CALIBRATING = "Calibrating a prompt"
_SHORT = 2000
"""Characters. Every prompt reads the whole sample, so long notes are left out of it."""


@dataclass(frozen=True)
class Calibration:
    """How one prompt's scores are read. The default reads them as they are."""

    shift: Floats | float = 0.0
    mix: Floats | float = 1.0
    """The label mix that the shifted scores assume."""

    def parts(self, scores: Scores) -> Floats:
        return np.asarray(softmax(scores.log_probs.astype(float) + self.shift, axis=1))

    def probabilities(self, scores: Scores, task: Task) -> Floats:
        parts = self.parts(scores)
        if len(parts) == 1:
            return np.asarray(parts[0])
        any_part = [label.any_part for label in task.labels] or [False] * parts.shape[1]
        sizes = np.array([end - start for start, end in scores.spans], float)
        return pool_parts(parts, sizes, np.array(any_part))

    def log_ratio(self, scores: Scores, task: Task) -> Floats:
        return log_ratio(self.probabilities(scores, task), np.asarray(self.mix))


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
    """Fits each prompt's calibration on one sample of texts, when the prompt is first needed.

    With an `anchor`, only that prompt reads the whole sample, and the others are matched to it.
    """

    def __init__(
        self,
        scoring: Scoring,
        sample: Sequence[int],
        mix_of: Callable[[list[int]], Floats],
        anchor: int | None = None,
    ) -> None:
        self._scoring, self._mix_of, self._anchor = scoring, mix_of, anchor
        texts = scoring.store.texts.get(sample)
        self._digests = {id: texts[id].digest for id in sample if id in texts}
        self._calibrations: dict[int, Calibration] = {}

    def is_ready(self, prompt_id: int) -> bool:
        """Whether its calibration costs no more scoring."""
        if prompt_id in self._calibrations:
            return True
        pairs = [
            (id, text) for id in {prompt_id, self._anchor or prompt_id} for text in self._sample(id)
        ]
        return len(self._scoring.stored_scores(pairs)) == len(pairs)

    def calibration(self, prompt_id: int) -> Calibration:
        if not self._scoring.standing(prompt_id).prompt.task.answer_set.classes:
            return Calibration()  # a position is not a class, and has no share to match
        if prompt_id not in self._calibrations:
            self._calibrations[prompt_id] = self._fit(prompt_id)
        return self._calibrations[prompt_id]

    def beside_anchor(self, prompt_id: int) -> list[tuple[Floats, Floats]]:
        """A prompt's raw log-probabilities and the anchor's, on each text that both have read."""
        sample = self._sample(prompt_id)
        anchors, own = self._read(self._anchor or prompt_id, sample), self._read(prompt_id, sample)
        return [(own[text_id], anchors[text_id]) for text_id in own if text_id in anchors]

    def _fit(self, prompt_id: int) -> Calibration:
        if self._anchor in (None, prompt_id):
            rows = self._read(prompt_id, self._sample(prompt_id))
            if len(rows) < SMALLEST_SAMPLE:
                return Calibration()
            mix = self._mix_of(list(rows))
            return Calibration(fit_shift(np.array(list(rows.values())), mix), mix)
        anchor = self.calibration(self._anchor or prompt_id)
        if not (pairs := self.beside_anchor(prompt_id)):
            return anchor
        own, anchors = np.array(pairs).transpose(1, 0, 2)
        return Calibration(paired_shift(own, anchors + anchor.shift), anchor.mix)

    def _sample(self, prompt_id: int) -> list[int]:
        """The texts that calibrate a prompt. No prompt is scored on a text that it shows."""
        standing = self._scoring.standing
        shown = standing(prompt_id).digests | standing(self._anchor or prompt_id).digests
        unseen = [text_id for text_id, digest in self._digests.items() if digest not in shown]
        return unseen if self._anchor in (None, prompt_id) else unseen[:PAIRED_SIZE]

    def _read(self, prompt_id: int, text_ids: Sequence[int]) -> dict[int, Floats]:
        pairs = [(prompt_id, text_id) for text_id in text_ids]
        found = self._scoring.scores(pairs, self._scoring.telling(CALIBRATING))
        task = self._scoring.standing(prompt_id).prompt.task
        return {
            pair[1]: np.log(Calibration().probabilities(scores, task))
            for pair in pairs
            if isinstance(scores := found[pair], Scores)
        }
