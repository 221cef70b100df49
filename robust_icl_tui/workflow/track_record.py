"""Collecting what the committee and the embedding voter made of texts whose label is known."""

from collections.abc import Iterator

import numpy as np

from robust_icl_tui.inference.interface import Scores
from robust_icl_tui.method.evidence import Floats
from robust_icl_tui.method.fusion import Record, evidence_of
from robust_icl_tui.workflow.calibrating import Lens
from robust_icl_tui.workflow.learning import Learned, spread_order
from robust_icl_tui.workflow.scoring import Scoring

_MOST_REVIEWS = 300
_WANTED = 60
"""Trusted examples make up the record to this many texts."""
_NEAR_BEST = 0.12

_Row = tuple[Floats, Floats, Floats | None, int, float]
"""The mix, the committee's evidence, the voter's probabilities, the label and its reliability."""


def track_record(
    scoring: Scoring, learned: Learned, prompt_id: int, lens: Lens, seed: int
) -> Record:
    fit = learned.fit
    rows = [*_reviews(scoring, learned), *_examples(scoring, learned, prompt_id, lens, seed)]
    mix, committee, voter = np.zeros((3, len(rows), fit.evidence.n_labels))
    for at, (own_mix, evidence, view, _, _) in enumerate(rows):
        size = len(evidence)
        mix[at, :size], committee[at, :size] = own_mix[:size], evidence
        if view is not None:
            voter[at] = evidence_of(view, fit.mix)
    labels = np.array([row[3] for row in rows], int)
    return Record(mix, committee, voter, labels, np.array([row[4] for row in rows], float))


def _reviews(scoring: Scoring, learned: Learned) -> Iterator[_Row]:
    lessons, held_out = learned.lessons, learned.fit.review_held_out
    rows = np.arange(len(lessons))[-_MOST_REVIEWS:]
    stored = scoring.store.predictions.evidence(lessons.note_ids[rows])
    for row in rows:
        if (evidence := stored.get(int(lessons.note_ids[row]))) is not None:
            view = None if held_out is None else held_out[row]
            yield learned.fit.mix, evidence, view, int(lessons.labels[row]), 1.0


def _examples(
    scoring: Scoring, learned: Learned, prompt_id: int, lens: Lens, seed: int
) -> Iterator[_Row]:
    """A random few from the best sources. Picking the believed ones would flatter the voter."""
    fit, examples = learned.fit, learned.examples
    trust = np.nan_to_num(fit.trust)[fit.evidence.sources]
    best = trust >= max(trust.max(initial=0) - _NEAR_BEST, 0.5)
    order = spread_order(examples.ids, seed)
    rows = order[best[order]][: max(0, _WANTED - len(learned.lessons))]
    texts = scoring.store.texts.get(examples.text_ids[rows])
    shown = scoring.standing(prompt_id).digests
    pairs = [(prompt_id, text_id) for text_id, text in texts.items() if text.digest not in shown]
    found = scoring.scores(pairs, scoring.telling("Testing the committee"))
    # Examples are often enriched, so they have a label mix of their own.
    mix = (fit.posterior[best].sum(axis=0) + 1) / (best.sum() + fit.evidence.n_labels)
    mix = fit.mix if learned.task.own_choices else mix
    for row in rows:
        if isinstance(scores := found.get((prompt_id, int(examples.text_ids[row]))), Scores):
            view = None if fit.example_held_out is None else fit.example_held_out[row]
            evidence = lens.evidence(scores, learned.task)
            yield mix, evidence, view, int(examples.labels[row]), float(trust[row])
