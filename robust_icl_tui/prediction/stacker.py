"""The last stage: joining the committee, the state and the fitted voters by their track record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.arrays import Floats, Ints, normalized, one_hot
from robust_icl_tui.method.sampling import spread_order
from robust_icl_tui.method.voters.gate import ALWAYS_ASKED, margin, safe_margin
from robust_icl_tui.method.voters.ridge import RidgeVoter
from robust_icl_tui.method.voters.stacking import (
    HeldOutVotes,
    Prior,
    Stack,
    accuracy,
    fit_stack,
    log_ratio,
)
from robust_icl_tui.method.voters.states import fit_state_voter
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.store.predictions import Suggestion
from robust_icl_tui.store.prompts import NO_PASSAGE

MOST_REVIEWS = 300
MOST_EXAMPLES = 256
STUDYING = "Studying the examples"
_WANTED = 60
"""Trusted examples make up the record to this many texts."""
_NEAR_BEST = 0.12
_TEXTS_FOR_A_NOTE = 4
_NOTE_SAMPLE = 300


class Trusted(NamedTuple):
    """Rows of `Learned.examples`, what their sources tell of their labels, and how reliably."""

    rows: Ints
    labels: Ints
    reliability: Floats


@dataclass(frozen=True)
class TrackRecord:
    """Its texts are some of `Learned.lessons`, and then some of `Learned.examples`."""

    reviews: Ints
    examples: Ints
    committee: HeldOutVotes


def study(reader: Reader, learned: Learned, prompt_id: int, seed: int) -> bool:
    """Read known texts: a short record, and then as many as the doubtful notes are worth.

    False if all had been read.
    """
    scoring = reader.scoring
    store, voters = scoring.store, learned.voters
    doubtful = float(sum(store.notes.counts().values()))
    if voters and (sample := [id for id, _ in store.texts.sample(_NOTE_SAMPLE, seed)]):
        doubtful *= float(np.mean(margin(voters.probabilities(sample)) < ALWAYS_ASKED))
    has_state = scoring.standing(prompt_id).stored.role == "lasting"
    most = int(np.clip(_TEXTS_FOR_A_NOTE * doubtful * has_state, _WANTED, MOST_EXAMPLES))
    examples = learned.examples.text_ids[trusted_examples(learned, seed).rows]
    text_ids = [*learned.lessons.text_ids[::-1][:MOST_REVIEWS], *examples][:most]
    before = scoring.count_read(prompt_id)
    reader.read(prompt_id, text_ids, STUDYING)
    return scoring.count_read(prompt_id) > before


def track_record(
    scoring: Scoring,
    learned: Learned,
    lead: int,
    calibration: Callable[[int], Calibration],
    seed: int,
) -> TrackRecord:
    """From stored scores alone. A review counts by the lead, or else by its own first prompt."""
    lessons, task, trusted = learned.lessons, learned.task, trusted_examples(learned, seed)

    def votes(pairs: list[tuple[int, int, int]]) -> dict[int, Floats]:
        found: dict[tuple[int, int], Scores] = scoring.stored_scores(pair[1:] for pair in pairs)
        return {
            row: calibration(prompt_id).log_ratio(found[prompt_id, text_id], task)
            for row, prompt_id, text_id in pairs
            if (prompt_id, text_id) in found
        }

    rows = np.arange(len(lessons))[-MOST_REVIEWS:].tolist()
    notes, texts = lessons.note_ids.tolist(), lessons.text_ids.tolist()
    ballots = scoring.store.prompts.ballots(notes[row] for row in rows)
    reviews = votes(
        [(row, ballots[notes[row]][0], texts[row]) for row in rows if notes[row] in ballots]
        + [(row, lead, texts[row]) for row in rows]
    )
    text_ids = learned.examples.text_ids[trusted.rows].tolist()
    examples = votes([(place, lead, text_id) for place, text_id in enumerate(text_ids)])

    review_rows, places = np.array(list(reviews), int), np.array(list(examples), int)
    n_labels = learned.fit.observed.n_labels
    # The examples were picked by label, so they have a label mix of their own.
    own_mix = normalized(np.bincount(trusted.labels[places], minlength=n_labels) + 0.5)
    own_mix = np.array(task.answer_type.shares(own_mix.tolist(), n_labels))
    mixes = [learned.fit.mix] * len(reviews) + [own_mix] * len(examples)
    mix, table = np.zeros((2, len(mixes), n_labels))
    for row, vote in enumerate((*reviews.values(), *examples.values())):
        mix[row, : len(vote)], table[row, : len(vote)] = mixes[row][: len(vote)], vote
    labels = np.concatenate([lessons.labels[review_rows], trusted.labels[places]])
    reliability = np.concatenate([np.ones(len(reviews)), trusted.reliability[places]])
    committee = HeldOutVotes(table[None], mix, labels, reliability)
    return TrackRecord(review_rows, trusted.rows[places], committee)


def trusted_examples(learned: Learned, seed: int) -> Trusted:
    """A random few of each label from the best sources, the labels taking turns.

    Picking the believed ones would flatter the voters. With two labels, a source that is mostly
    wrong tells as much as one that is mostly right.
    """
    fit, examples = learned.fit, learned.examples
    trust, labels = fit.trust[fit.observed.sources], examples.labels
    if len(learned.task.answer_type.classes) == 2:
        labels, trust = np.where(trust < 0.5, 1 - labels, labels), np.maximum(trust, 1 - trust)
    trust = np.nan_to_num(trust)
    order = spread_order(examples.ids, seed)
    order = order[trust[order] >= max(trust.max(initial=0) - _NEAR_BEST, 0.5)]
    _, first = np.unique(examples.copies[order], return_index=True)
    order = order[np.sort(first)]
    order = order[~np.isin(examples.copies[order], learned.lessons.copies)]
    turns = np.zeros(len(order), int)
    for label in range(len(learned.task.answer_type.classes)):
        turns[labels[order] == label] = np.arange(np.count_nonzero(labels[order] == label))
    order, turns = order[turns < MOST_EXAMPLES // 2], turns[turns < MOST_EXAMPLES // 2]
    rows = order[np.argsort(turns, kind="stable")][:MOST_EXAMPLES]
    return Trusted(rows, labels[rows], trust[rows])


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
        if states := _states(self.scoring, self.prompt_id, set(text_ids) - found.keys()):
            rows = np.array(list(states.values()), np.float32)
            found |= zip(states, self.ridge.probabilities(rows), strict=True)
        return found


def _states(
    scoring: Scoring, prompt_id: int, text_ids: Iterable[int]
) -> dict[int, NDArray[np.float16]]:
    """Notes with no passage share one state, which would teach that any passage is a finding."""
    read = scoring.stored_scores((prompt_id, id) for id in text_ids)
    return scoring.states(
        prompt_id, [id for (_, id), own in read.items() if own.spans != NO_PASSAGE]
    )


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
    states = _states(scoring, prompt_id, text_ids.tolist())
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


_MODEL_PRIOR, _LONE_MODEL_PRIOR = Prior(0.4, 0.4), Prior(1.0, 0.4)
_STATE_PRIOR = Prior(0.5, 0.3, calibrated=True)
_TESTED, _UNTESTED, _UNINFORMATIVE = 0.9, 0.7, 0.6
"""The weight expected of the fitted voters. Untested, their confidence is only a rule's."""
_DOUBT_AT_FIRST = 9
"""Voters that agree may share a misreading, so no answer is 95% sure before any label is known."""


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
        self._voters_mix = voters.mix if voters and not informative else self._mix
        """Where mentions show some labels to be rare, that is part of the voters' vote."""
        text_ids = [
            *learned.lessons.text_ids[record.reviews].tolist(),
            *learned.examples.text_ids[record.examples].tolist(),
        ]
        held_out, priors = record.committee, [_MODEL_PRIOR if informative else _LONE_MODEL_PRIOR]
        if self._voters:
            fitted = log_ratio(self._voters.probabilities(text_ids), self._voters_mix)
            held_out = replace(held_out, votes=np.array([held_out.votes[0], fitted]))
            is_tested = len(learned.examples) + len(learned.lessons) >= _FEWEST_TEXTS
            weight = (_TESTED if is_tested else _UNTESTED) if informative else _UNINFORMATIVE
            priors.append(Prior(weight, 0.25, calibrated=True))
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
        self._unearned = 1 / (_DOUBT_AT_FIRST + len(learned.examples) + len(learned.lessons))
        is_heeded = self._voters and informative
        self.safe_margin = self._safe_margin(held_out, stack) if is_heeded else np.inf
        """Where the fitted voters are this sure, the model need not be asked. Those that know
        nothing are sure only of the commonest label."""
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
                votes.append(log_ratio(answer.probabilities, self._voters_mix))
                labels = {**answer.voter_labels, **labels}
            elif self._voters:
                votes.append(np.zeros(len(vote)))
            table = np.array(votes)
            chances = stack.probabilities(np.array(shares(self._mix.tolist(), len(vote))), table)
            chances = (1 - self._unearned) * chances + self._unearned / len(chances)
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
