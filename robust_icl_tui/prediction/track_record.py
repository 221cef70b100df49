"""What the committee made of texts of known label: reviews, and the best sources' examples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.arrays import Floats, Ints, normalized
from robust_icl_tui.method.sampling import spread_order
from robust_icl_tui.method.voters.gate import ALWAYS_ASKED, margin
from robust_icl_tui.method.voters.stacking import HeldOutVotes
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.scoring import Scoring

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
