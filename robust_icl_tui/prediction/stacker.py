"""The last stage: joining the committee, the state and the fitted voters by their track record."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robust_icl_tui.method.arrays import Floats, normalized
from robust_icl_tui.method.voters.gate import safe_margin
from robust_icl_tui.method.voters.stacking import (
    HeldOutVotes,
    Prior,
    Stack,
    accuracy,
    fit_stack,
    log_ratio,
)
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.state_voter import STATE, StateVoter
from robust_icl_tui.prediction.track_record import TrackRecord
from robust_icl_tui.store.predictions import Suggestion

_STATE_PRIOR = Prior(0.5, 0.3, calibrated=True)


class Stacker:
    """Its votes come in the order: the committee's, the state's, the fitted voters'.

    The fitted voters sit as one, as they were weighed on more texts than the committee has read.
    The state and the committee say much the same, so there is a stack with the state and one
    without.
    """

    def __init__(self, learned: Learned, record: TrackRecord, state: StateVoter | None) -> None:
        self._learned, self._state = learned, state
        voters = learned.voters
        self._voters = voters if voters and voters.ensemble.voters.names else None
        informative = bool(voters and voters.informative)
        text_ids = [
            *learned.lessons.text_ids[record.reviews].tolist(),
            *learned.examples.text_ids[record.examples].tolist(),
        ]
        held_out, priors = record.committee, [Prior(0.6 if informative else 1.0, 0.4)]
        if self._voters:
            fitted = log_ratio(self._voters.probabilities(text_ids), self._voters.mix)
            held_out = replace(held_out, votes=np.array([held_out.votes[0], fitted]))
            priors.append(Prior(0.9 if informative else 0.6, 0.25, calibrated=True))
        stack = self._without_state = fit_stack(held_out, priors)
        if state:
            views = state.probabilities(text_ids)
            read = np.isin(text_ids, list(views))
            own = np.reshape([views[id] for id in text_ids if id in views], (-1, len(self._mix)))
            votes = np.insert(held_out.votes[:, read], 1, log_ratio(own, self._mix), axis=0)
            rest = (held_out.mix[read], held_out.labels[read], held_out.reliability[read])
            held_out = HeldOutVotes(votes, *rest)
            stack = fit_stack(held_out, [priors[0], _STATE_PRIOR, *priors[1:]])
        self._with_state = stack
        self.safe_margin = self._safe_margin(held_out, stack) if self._voters else np.inf
        """Where the fitted voters are this sure, the model need not be asked."""
        self.summary = self._summary(held_out, stack)

    @property
    def _mix(self) -> Floats:
        return self._learned.fit.mix

    def join(
        self, text_ids: Sequence[int], committee: Sequence[Floats], *, alone: Sequence[bool]
    ) -> list[tuple[Suggestion, float]]:
        """Each text's answer, and how far a logit of the committee's moves one of that answer's.

        `alone` marks the texts on which only the committee is heard.
        """
        heard = [id for id, is_alone in zip(text_ids, alone, strict=True) if not is_alone]
        fitted = dict(zip(heard, self._voters.answers(heard), strict=True)) if self._voters else {}
        states = self._state.probabilities(heard) if self._state else {}
        shares, joined = self._learned.task.answer_type.shares, []
        for text_id, vote in zip(text_ids, committee, strict=True):
            stack, votes, labels = self._without_state, [vote], {}
            if text_id in states:
                stack = self._with_state
                votes.append(log_ratio(states[text_id], self._mix))
                labels[STATE] = int(states[text_id].argmax())
            if self._voters and (answer := fitted.get(text_id)):
                votes.append(log_ratio(answer.probabilities, self._voters.mix))
                labels = {**answer.voter_labels, **labels}
            elif self._voters:
                votes.append(np.zeros(len(vote)))
            table = np.array(votes)
            chances = stack.probabilities(np.array(shares(self._mix.tolist(), len(vote))), table)
            sway = stack.weights[0] / stack.temperature(table)
            joined.append((Suggestion(int(chances.argmax()), chances, labels), sway))
        return joined

    def _safe_margin(self, held_out: HeldOutVotes, stack: Stack) -> float:
        """As if the record's texts were notes."""
        without = normalized(self._mix * np.exp(held_out.votes[-1]))
        joined = [stack.probabilities(self._mix, votes) for votes in held_out.votes.swapaxes(0, 1)]
        return safe_margin(without, np.reshape(joined, without.shape), held_out.labels)

    def _summary(self, held_out: HeldOutVotes, stack: Stack) -> dict[str, float]:
        """The fitted voters' share of the result, and how often they and the model were right."""
        if not len(held_out.labels):
            return {}
        by_model = np.arange(len(stack.weights)) < len(stack.weights) - bool(self._voters)
        return {
            "voter_share": float(stack.shares(held_out)[~by_model].sum()),
            "committee_right": accuracy(held_out, normalized(stack.weights * by_model)),
            "voter_right": accuracy(held_out, normalized(stack.weights * ~by_model)),
            "texts": len(held_out.labels),
        }
