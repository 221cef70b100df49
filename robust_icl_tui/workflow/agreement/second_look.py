"""The reviews that the voters, each time fitted without that review, most firmly contradict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robust_icl_tui.catalog.finding import find_embedder
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.engine import LocalEngine
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.prediction.learning import learn_voters
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.progress import quiet
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.agreement import settling
from robust_icl_tui.workflow.codebook.tasks import among

USUAL_SIZE = 30
_LEAST_REVIEWS = 10
NOTHING_TO_DOUBT = f"No review is left to doubt. It takes {_LEAST_REVIEWS} that share their labels."


@dataclass(frozen=True, repr=False)
class DoubtedReview:
    task: NamedTask
    note: Note
    label: str
    """The review's, when it was doubted."""
    likely_label: str
    """The likeliest of the others."""
    doubt: float
    """The voters' probability for any label but the review's."""


def doubted_reviews(
    store: Store, size: int = USUAL_SIZE, task_ids: Sequence[int] | None = None
) -> list[DoubtedReview]:
    """The most doubted first. No model is started: embeddings count only if all are stored."""
    if size < 1:
        raise InputError("The size must be 1 or more.")
    engine = LocalEngine(Path(), "none", models.embedder_name(store), find_embedder, Hardware())
    found = [
        one
        for named in among(store, task_ids)
        for one in _of_task(Scoring(store.of_task(named.id), engine, quiet), named, size)
    ]
    return sorted(found, key=lambda one: -one.doubt)[:size]


def look_again(store: Store, note: Note, answer: Answer) -> None:
    """Keep or correct a review, which is then not listed again."""
    with store.write():
        settling.correct(store, note, answer)
        store.log.append("second-look", review_id=store.reviews.id_in_force(note.id))


def _of_task(scoring: Scoring, named: NamedTask, size: int) -> Iterator[DoubtedReview]:
    store, names = scoring.store, named.task.answer_type.classes
    lessons = store.reviews.lessons()
    if len(names) < 2 or named.task.answer_type.takes_value or len(lessons) < _LEAST_REVIEWS:
        return
    voters = learn_voters(scoring, read_settings(store).seed, embed=False)
    open_to_doubt = np.isin(lessons.note_ids, second_opinions.unchecked(store.db, store.task_id))
    rows = np.flatnonzero(open_to_doubt & np.isin(lessons.text_ids, voters.texts.text_ids))
    if not len(rows):
        return
    others = np.array(voters.probabilities(lessons.text_ids[rows].tolist()), float)
    others[np.arange(len(rows)), lessons.labels[rows]] = 0
    doubts = others.sum(axis=1)
    for place in np.argsort(-doubts, kind="stable")[:size]:
        for note in store.notes.get([lessons.note_ids[rows[place]]]):
            given, likely = lessons.labels[rows[place]], others[place].argmax()
            yield DoubtedReview(named, note, names[given], names[likely], float(doubts[place]))
