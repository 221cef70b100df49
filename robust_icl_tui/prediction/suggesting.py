"""Suggestions and evidence for all of a task's notes, with no language model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.prediction import values
from robust_icl_tui.prediction.learning import Learned, learn_voters
from robust_icl_tui.prediction.project_corpus import project_corpus
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.prediction.voters import FittedVoters, count_unembedded, embed_some
from robust_icl_tui.store.evidence import Found
from robust_icl_tui.store.predictions import Suggestion
from robust_icl_tui.store.store import Store

SENTENCES_KEPT = 3
_STORED_AT_ONCE = 500  # a key that saves a review waits for one such transaction
_FRESH = "suggested"
_SLIP = 0.01


@dataclass(frozen=True)
class Suggested:
    revision: int
    note_ids: Ints
    """All notes, in order."""
    probabilities: Floats
    """(notes, K) Held out for a reviewed note."""


def refresh(scoring: Scoring, *, embed: bool = True, final: bool = False) -> Suggested:
    """Refit the task's voters, and store their answer wherever no vote of the committee stands.

    Without `embed` nothing is embedded, and only words count until all is. Without `final` the
    answers are provisional. Under a published strategy only the evidence is then stored.
    """
    store = scoring.store
    with store.read():
        stamp, task, settings = _stamp(store), store.task, read_settings(store)
        note_ids, text_ids = store.texts.of_notes()
    if len(task.answer_type.classes) < 2 or not len(note_ids):
        store.task_state.set(_FRESH, stamp)
        return Suggested(stamp[0], note_ids[:0], np.zeros((0, 0)))
    if task.answer_type.takes_value:
        tell, chances = scoring.telling("Suggesting"), []
        for start in range(0, len(note_ids), _STORED_AT_ONCE):
            tell(start, len(note_ids))
            block = note_ids[start : start + _STORED_AT_ONCE].tolist()
            chances.append(values.store_suggestions(store, block, final=final))
        store.task_state.set(_FRESH, stamp)
        return Suggested(stamp[0], note_ids, np.concatenate(chances))
    voters = learn_voters(scoring, settings.seed, embed=embed)
    held = np.isin(text_ids, voters.texts.text_ids)  # one may have been erased meanwhile
    note_ids, text_ids = note_ids[held], text_ids[held]
    answer = final or (settings.strategy == "auto" and voters.has_opinions)
    tell = scoring.telling("Suggesting")
    found = _store(store, voters, stamp[0], note_ids, text_ids, final if answer else None, tell)
    store.task_state.set(_FRESH, stamp)
    return Suggested(stamp[0], note_ids, found)


def store_suggestions(
    scoring: Scoring, learned: Learned, note_ids: Sequence[int], *, final: bool | None
) -> None:
    """As `refresh` does, for some notes and a fit at hand. With None, only their evidence."""
    notes, text_ids = scoring.store.texts.of_notes(note_ids)
    if learned.voters and len(notes):
        _store(scoring.store, learned.voters, learned.revision, notes, text_ids, final)


def _store(
    store: Store,
    voters: FittedVoters,
    revision: int,
    note_ids: Ints,
    text_ids: Ints,
    final: bool | None,
    tell: Callable[[int, int], None] = lambda done, total: None,
) -> Floats:
    lessons, ensemble = store.reviews.lessons(), voters.ensemble
    known = dict(zip(lessons.text_ids.tolist(), lessons.labels.tolist(), strict=True))
    shares, right = ensemble.shares(), ensemble.right()
    probabilities, is_whole = [], not voters.by_sentence
    for start in range(0, len(note_ids), _STORED_AT_ONCE):
        tell(start, len(note_ids))
        ids, texts = (own[start : start + _STORED_AT_ONCE].tolist() for own in (note_ids, text_ids))
        found = voters.read(texts, SENTENCES_KEPT, known)
        probabilities.append(found.probabilities)
        spans, sizes = voters.texts.corpus.spans[found.places], (found.places >= 0).sum(axis=1)
        rows = []
        for id, label, own, size, quote in zip(
            ids, found.spoken_for.tolist(), spans, sizes.tolist(), found.quotes, strict=True
        ):
            # A sentence that only came closest is no evidence.
            is_evidence = quote or is_whole or label in ensemble.voters.sentences
            rows.append(Found(id, label, own[: size if is_evidence else 0], *quote or ()))
        with store.db.write_unsynced():  # the next refit would make them again
            if store.log.upheaval() > revision:
                continue
            if final is not None:
                answers = {
                    id: as_reviewed(known[text], answer) if text in known else answer
                    for id, text, answer in zip(ids, texts, found.answers, strict=True)
                }
                store.predictions.put_unvoted(revision, answers, final=final)
            store.predictions.evidence.put(rows)
    store.task_state.set("voters", [(name, shares[name], right.get(name)) for name in shares])
    return np.concatenate(probabilities)


def as_reviewed(label: int, answer: Suggestion) -> Suggestion:
    """For an exact copy of a note that was given this label. No voter speaks against a person."""
    size = len(answer.probabilities)
    probabilities = np.where(np.arange(size) == label, 1 - _SLIP, _SLIP / (size - 1))
    return replace(answer, label=label, probabilities=probabilities)


def copies_of_reviewed(store: Store, note_ids: Sequence[int]) -> dict[int, int]:
    """The label of each note that has the text of a reviewed one. The latest review counts."""
    lessons = store.reviews.lessons()
    known = dict(zip(lessons.text_ids.tolist(), lessons.labels.tolist(), strict=True))
    reviewed = set(lessons.note_ids.tolist())
    pairs = store.texts.of_notes(note_ids).T.tolist()
    return {id: known[text] for id, text in pairs if text in known and id not in reviewed}


def is_fresh(store: Store) -> bool:
    """Whether `refresh` has nothing new to learn from."""
    return bool(store.task_state.get(_FRESH) == _stamp(store))


def suggest_again(store: Store) -> None:
    """For when there is more to go on, or notes have been left with no suggestion."""
    store.task_state.remove(_FRESH)


def embed_more(scoring: Scoring, most: int = 32) -> int:
    """Gives how many texts it embedded, which is 0 once all are."""
    store, task = scoring.store, scoring.store.task
    if len(task.answer_type.classes) < 2:
        return 0
    texts = project_corpus(store)
    done = embed_some(scoring, texts, most)
    if done and not count_unembedded(scoring, texts):
        for each in store.of_each_task():
            suggest_again(each)
    return done


def _stamp(store: Store) -> list[int]:
    return [store.log.revision(), *store.texts.stamp()]
