"""Predicting every task's notes with one model."""

from collections.abc import Sequence
from functools import partial

from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.prediction.predictor import Predicted, Predictor, require_labels
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.tasks import parents_first
from robust_icl_tui.workflow.maintenance.erasing import outlast

__all__ = ["Predicted", "count_suggested", "predict", "predict_without_model"]


def predict(
    store: Store, task_ids: Sequence[int], engine: Engine, limit: int | None, progress: Progress
) -> Predicted:
    """A task at a time, so that its prompts stay in the model's cache. `limit` is each task's."""
    done = []
    for one in parents_first(store, task_ids):
        told = partial(_of_task, progress, one.named.name) if len(task_ids) > 1 else progress
        done.append(outlast(one, partial(_run, one, engine, told, limit)))
    return Predicted(
        sum(one.predicted for one in done),
        sum(one.learned for one in done),
        sum(one.failed for one in done),
    )


def predict_without_model(
    store: Store, task_ids: Sequence[int], engine: Engine, progress: Progress, *, embed: bool = True
) -> Predicted:
    """Take the fitted voters' answer for every pending note. The language model is not started."""
    stores, predicted = parents_first(store, task_ids), 0
    for one in stores:
        require_labels(one)
        if not _needs_no_model(one):
            raise InputError(
                "Only the strategy auto, with shared labels, can do without the model."
            )
    for one in stores:
        told = partial(_of_task, progress, one.named.name) if len(stores) > 1 else progress
        due = len(one.notes.due())
        outlast(one, partial(refresh, Scoring(one, engine, told), embed=embed, final=True))
        predicted += due - len(one.notes.due())
    return Predicted(predicted, 0, 0)


def count_suggested(store: Store, task_ids: Sequence[int]) -> int:
    """The notes that have only a suggestion, which no export holds, for some of these tasks."""
    stores = [one for one in map(store.of_task, task_ids) if one.task.answer_type.classes]
    if not all(map(_needs_no_model, stores)):
        return 0
    wanted = NoteFilter(statuses=("pending",), min_confidence=0)
    return len(set().union(*(one.notes.matching(wanted) for one in stores)))


def _needs_no_model(store: Store) -> bool:
    kind = store.task.answer_type
    return kind.takes_value or (read_settings(store).strategy == "auto" and bool(kind.classes))


def _run(store: Store, engine: Engine, progress: Progress, limit: int | None) -> Predicted:
    return Predictor(store, engine, progress).run(limit)


def _of_task(progress: Progress, name: str, doing: str, done: int, total: int) -> None:
    progress(f"{name}: {doing}", done, total)
