"""The voter on the model's states, fitted to the known texts that the lasting prompt has read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.arrays import Floats, one_hot
from robust_icl_tui.method.voters.ridge import RidgeVoter
from robust_icl_tui.method.voters.states import fit_state_voter
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.track_record import MOST_REVIEWS, trusted_examples

STATE = "state"
_FEWEST_TEXTS = 12


@dataclass(frozen=True)
class StateVoter:
    scoring: Scoring
    prompt_id: int
    ridge: RidgeVoter
    held_out: dict[int, Floats]
    """By text, for those that it was fitted to and their copies."""

    def probabilities(self, text_ids: Sequence[int]) -> dict[int, Floats]:
        """For those of the texts that the lasting prompt has read."""
        found = {id: self.held_out[id] for id in text_ids if id in self.held_out}
        if states := self.scoring.states(self.prompt_id, set(text_ids) - found.keys()):
            rows = np.array(list(states.values()), np.float32)
            found |= zip(states, self.ridge.probabilities(rows), strict=True)
        return found


def state_voter(scoring: Scoring, learned: Learned, prompt_id: int, seed: int) -> StateVoter | None:
    """None while too few texts are read. It takes states, and never asks the model for one."""
    fit, lessons, examples = learned.fit, learned.lessons, learned.examples
    trusted, n_labels = trusted_examples(learned, seed), fit.observed.n_labels
    _, distinct = np.unique(lessons.copies, return_index=True)
    reviews = np.sort(distinct)[-MOST_REVIEWS:]
    text_ids = np.concatenate([lessons.text_ids[reviews], examples.text_ids[trusted.rows]])
    targets = np.vstack(
        [one_hot(lessons.labels[reviews], n_labels), fit.responsibilities[trusted.rows]]
    )
    weights = np.concatenate([np.ones(len(reviews)), trusted.reliability])
    states = scoring.states(prompt_id, text_ids)
    read = np.isin(text_ids, list(states))
    if len(states) < _FEWEST_TEXTS or len(set(targets[read].argmax(axis=1))) < 2:
        return None
    rows = np.array([states[id] for id in text_ids[read]], np.float32)
    voter = fit_state_voter(rows, targets[read], weights[read]).shifted(fit.mix)
    # A copy of a text is held out with it.
    copies = np.concatenate([lessons.copies[reviews], examples.copies[trusted.rows]])[read]
    by_copy = dict(zip(copies.tolist(), voter.held_out, strict=True))
    held_out = {
        text_id: by_copy[copy]
        for own in (examples, lessons)
        for text_id, copy in zip(own.text_ids.tolist(), own.copies.tolist(), strict=True)
        if copy in by_copy
    }
    return StateVoter(scoring, prompt_id, voter, held_out)
