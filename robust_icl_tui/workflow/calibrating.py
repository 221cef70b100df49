"""Reading a prompt's raw scores as probabilities: calibrated, and pooled over a note's parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method import calibration
from robust_icl_tui.method.evidence import Floats
from robust_icl_tui.method.fusion import evidence_of
from robust_icl_tui.method.pooling import pool_parts
from robust_icl_tui.store.store import Store
from robust_icl_tui.task import Task
from robust_icl_tui.workflow.scoring import Scoring

_SHORT = 2000
"""Characters. Every prompt reads the whole sample, so long notes are left out of it."""


@dataclass(frozen=True)
class Lens:
    """How one prompt's scores are read. The default reads them as they are."""

    shift: Floats | float = 0.0
    mix: Floats | float = 1.0
    """The label mix that the shifted scores assume."""

    def parts(self, scores: Scores) -> Floats:
        return np.exp(calibration.log_softmax(scores.log_probs.astype(float) + self.shift))

    def probabilities(self, scores: Scores, task: Task) -> Floats:
        parts = self.parts(scores)
        if len(parts) == 1:
            return np.asarray(parts[0])
        any_part = [label.any_part for label in task.labels] or [False] * parts.shape[1]
        sizes = np.array([end - start for start, end in scores.spans], float)
        return pool_parts(parts, sizes, np.array(any_part))

    def evidence(self, scores: Scores, task: Task) -> Floats:
        return evidence_of(self.probabilities(scores, task), np.asarray(self.mix))


def calibration_sample(store: Store, seed: int) -> list[int]:
    """Texts from all over the notes. Examples stand in where short notes are too few."""
    size = calibration.SAMPLE_SIZE
    notes = store.texts.sample(8 * size, seed)
    sizes = dict(notes + store.texts.sample(8 * size, seed, of_examples=True))
    sample = [text_id for text_id, length in sizes.items() if length <= _SHORT][:size]
    if len(sample) < size // 2:
        sample = sorted(sizes, key=sizes.__getitem__)[: size // 2]
    return sample if len(sample) >= calibration.SMALLEST_SAMPLE else []


class Calibrator:
    """Fits each prompt's lens on one sample of texts, when the prompt is first needed."""

    def __init__(
        self, scoring: Scoring, sample: Sequence[int], mix_of: Callable[[list[int]], Floats]
    ) -> None:
        self._scoring, self._mix_of = scoring, mix_of
        self._digests = {id: text.digest for id, text in scoring.store.texts.get(sample).items()}
        self._lenses: dict[int, Lens] = {}

    def unseen(self, *prompt_ids: int) -> list[int]:
        """The sample, without the texts that these prompts show."""
        shown = set().union(*(self._scoring.standing(id).digests for id in prompt_ids))
        return [text_id for text_id, digest in self._digests.items() if digest not in shown]

    def is_ready(self, prompt_id: int) -> bool:
        """Whether its lens costs no more scoring."""
        pairs = [(prompt_id, text_id) for text_id in self.unseen(prompt_id)]
        return prompt_id in self._lenses or len(self._scoring.stored_scores(pairs)) == len(pairs)

    def lens(self, prompt_id: int) -> Lens:
        if self._scoring.standing(prompt_id).prompt.task.own_choices:
            return Lens()  # a position is not a class, and has no share to match
        if prompt_id not in self._lenses:
            pairs = [(prompt_id, text_id) for text_id in self.unseen(prompt_id)]
            found = self._scoring.scores(pairs, self._scoring.telling("Calibrating a prompt"))
            rows = {
                text_id: scores.log_probs.mean(axis=0)
                for (_, text_id), scores in sorted(found.items())
                if isinstance(scores, Scores)
            }
            lens = Lens()
            if len(rows) >= calibration.SMALLEST_SAMPLE:
                mix = self._mix_of(list(rows))
                lens = Lens(calibration.fit_shift(np.array(list(rows.values()), float), mix), mix)
            self._lenses[prompt_id] = lens
        return self._lenses[prompt_id]
