"""Collecting what the committee and the fitted voters made of texts whose label is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.arrays import Floats, Ints, normalized
from robust_icl_tui.method.sampling import spread_order
from robust_icl_tui.method.voters.stacking import HeldOutVotes
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.panel import Member
from robust_icl_tui.prediction.scoring import Scoring

MOST_REVIEWS = 300
MOST_EXAMPLES = 256
_WANTED = 60
"""Trusted examples make up the record to this many texts."""
_NEAR_BEST = 0.12
TESTING = "Testing the committee"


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

    def with_panel(self, panel: Sequence[Member[Any]]) -> HeldOutVotes:
        """The committee's votes come first, and then the panel's."""
        own = self.committee
        votes = [
            member.vote(
                np.vstack(
                    [member.review_held_out[self.reviews], member.example_held_out[self.examples]]
                )
            )
            for member in panel
        ]
        return HeldOutVotes(np.array([*own.votes, *votes]), own.mix, own.labels, own.reliability)


def track_record(
    scoring: Scoring, learned: Learned, prompt_id: int, calibration: Calibration, seed: int
) -> TrackRecord:
    """The prompt reads what is lacking of a short record. What else it has read counts too."""
    reviews = _reviews(scoring, learned, prompt_id, calibration)
    trusted, task = trusted_examples(learned, seed), learned.task
    text_ids = learned.examples.text_ids[trusted.rows].tolist()
    scoring.read(prompt_id, text_ids[: max(0, _WANTED - len(learned.lessons))], TESTING)
    found = scoring.stored_scores((prompt_id, text_id) for text_id in text_ids)
    examples = {
        place: calibration.log_ratio(scores, task)
        for place, text_id in enumerate(text_ids)
        if isinstance(scores := found.get((prompt_id, text_id)), Scores)
    }
    review_rows, places = np.array(list(reviews), int), np.array(list(examples), int)
    n_labels = learned.fit.observed.n_labels
    # The examples were picked by label, so they have a label mix of their own.
    own_mix = normalized(np.bincount(trusted.labels[places], minlength=n_labels) + 0.5)
    own_mix = np.array(task.answer_set.shares(own_mix.tolist(), n_labels))
    mixes = [learned.fit.mix] * len(reviews) + [own_mix] * len(examples)
    mix, votes = np.zeros((2, len(mixes), n_labels))
    for row, vote in enumerate((*reviews.values(), *examples.values())):
        mix[row, : len(vote)], votes[row, : len(vote)] = mixes[row][: len(vote)], vote
    labels = np.concatenate([learned.lessons.labels[review_rows], trusted.labels[places]])
    reliability = np.concatenate([np.ones(len(reviews)), trusted.reliability[places]])
    committee = HeldOutVotes(votes[None], mix, labels, reliability)
    return TrackRecord(review_rows, trusted.rows[places], committee)


def trusted_examples(learned: Learned, seed: int) -> Trusted:
    """A random few of each label from the best sources, the labels taking turns.

    Picking the believed ones would flatter the voters. With two labels, a source that is mostly
    wrong tells as much as one that is mostly right.
    """
    fit, examples = learned.fit, learned.examples
    trust, labels = fit.trust[fit.observed.sources], examples.labels
    if len(learned.task.answer_set.classes) == 2:
        labels, trust = np.where(trust < 0.5, 1 - labels, labels), np.maximum(trust, 1 - trust)
    trust = np.nan_to_num(trust)
    order = spread_order(examples.ids, seed)
    order = order[trust[order] >= max(trust.max(initial=0) - _NEAR_BEST, 0.5)]
    _, first = np.unique(examples.copies[order], return_index=True)
    order = order[np.sort(first)]
    order = order[~np.isin(examples.copies[order], learned.lessons.copies)]
    turns = np.zeros(len(order), int)
    for label in range(len(learned.task.answer_set.classes)):
        turns[labels[order] == label] = np.arange(np.count_nonzero(labels[order] == label))
    order, turns = order[turns < MOST_EXAMPLES // 2], turns[turns < MOST_EXAMPLES // 2]
    rows = order[np.argsort(turns, kind="stable")][:MOST_EXAMPLES]
    return Trusted(rows, labels[rows], trust[rows])


def _reviews(
    scoring: Scoring, learned: Learned, prompt_id: int, calibration: Calibration
) -> dict[int, Floats]:
    """The committee's vote, by row of the lessons."""
    lessons = learned.lessons
    rows = np.arange(len(lessons))[-MOST_REVIEWS:].tolist()
    stored = scoring.store.predictions.committee_scores(lessons.note_ids[rows])
    # The votes on a reviewed note are never held again. Where a rewording, another model or a
    # retired prompt has outdated them, one prompt in force reads the note in their place.
    voted = {*stored, *scoring.store.notes.unlearned()}
    outdated = [row for row in rows if lessons.note_ids[row] not in voted]
    again = outdated[::-1][: max(0, _WANTED - len(stored))]
    found = scoring.read(prompt_id, lessons.text_ids[again], TESTING)
    for row in again:
        if scores := found.get(int(lessons.text_ids[row])):
            stored[int(lessons.note_ids[row])] = calibration.log_ratio(scores, learned.task)
    return {row: stored[id] for row in rows if (id := int(lessons.note_ids[row])) in stored}
