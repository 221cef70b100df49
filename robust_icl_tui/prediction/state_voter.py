"""The voter on the model's states, fitted to the known texts that the lasting prompt has read."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.method.arrays import Floats, one_hot
from robust_icl_tui.method.voters.gate import ALWAYS_ASKED, margin
from robust_icl_tui.method.voters.stacking import Prior
from robust_icl_tui.method.voters.states import fit_state_voter
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.panel import Member
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.track_record import MOST_EXAMPLES, MOST_REVIEWS, trusted_examples

STATE = "state"
STUDYING = "Studying the examples"
_FEWEST_TEXTS = 12
_TEXTS_FOR_A_NOTE = 4
_NOTE_SAMPLE = 300


def study(scoring: Scoring, learned: Learned, prompt_id: int, seed: int) -> bool:
    """Read known texts, as many as the doubtful notes are worth. False if all had been read."""
    voters, doubtful = learned.voters, float(sum(scoring.store.notes.counts().values()))
    if voters and (sample := [id for id, _ in scoring.store.texts.sample(_NOTE_SAMPLE, seed)]):
        doubtful *= float(np.mean(margin(voters.probabilities(sample)) < ALWAYS_ASKED))
    most = min(int(_TEXTS_FOR_A_NOTE * doubtful), MOST_EXAMPLES)
    examples = learned.examples.text_ids[trusted_examples(learned, seed).rows]
    text_ids = [*learned.lessons.text_ids[-MOST_REVIEWS:], *examples][:most]
    before = len(scoring.with_states(prompt_id))
    scoring.read(prompt_id, text_ids, STUDYING)
    return len(scoring.with_states(prompt_id)) > before


def state_voter(
    scoring: Scoring, learned: Learned, prompt_id: int, seed: int
) -> Member[Floats] | None:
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

    def inputs(ids: Sequence[int]) -> Floats:
        found, unread = scoring.states(prompt_id, ids), np.full(rows.shape[1], np.nan)
        return np.array([found.get(id, unread) for id in ids], np.float32)

    # A copy of a text is held out with it.
    copies = np.concatenate([lessons.copies[reviews], examples.copies[trusted.rows]])[read]
    held_out = np.vstack([voter.held_out, np.full(n_labels, np.nan)])
    row_of = {copy: row for row, copy in enumerate(copies.tolist())}
    of_examples, of_reviews = (
        held_out[[row_of.get(copy, -1) for copy in own.tolist()]]
        for own in (examples.copies, lessons.copies)
    )
    prior = Prior(0.5, 0.3, calibrated=True)
    return Member(STATE, voter, inputs, fit.mix, of_examples, of_reviews, prior)
