"""Bringing a task's predictions up to date with the answers, as cheaply as its strategy allows."""

from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.prediction import suggesting
from robust_icl_tui.prediction.predictor import Predictor, require_labels
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.maintenance.erasing import outlast


def refresh(
    store: Store, engine: Engine, progress: Progress, *, final: bool, use_model: bool
) -> None:
    """For a ranking or, if `final`, to be frozen.

    Without `use_model`, the language model's votes count where it has cast them. A published
    strategy, or a note's own choices, cannot do without it.
    """
    require_labels(store)
    outlast(store, lambda: _refresh(Predictor(store, engine, progress), final, use_model))


def _refresh(predictor: Predictor, final: bool, use_model: bool) -> None:
    store = predictor.store
    if use_model or read_settings(store).strategy != "auto" or not store.task.answer_type.classes:
        predictor.run()
        return
    if store.predictions.behind(store.log.revision()):
        predictor.reweigh()
    suggesting.refresh(predictor.scoring, final=final)
