"""The verbs of `Project` that choose and configure its models, and predict with them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from robust_icl_tui.errors import InputError, ModelMissingError
from robust_icl_tui.inference.interface import Engine, Hardware, ModelInfo
from robust_icl_tui.prediction.settings import Settings, change_settings, read_settings
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.store.notes import Note, NoteFilter
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.codebook.verbs import TaskScope

if TYPE_CHECKING:
    from robust_icl_tui.prediction.predictor import Predicted
    from robust_icl_tui.workflow.recommending import ModelWork, Workload
    from robust_icl_tui.workflow.workers import InferenceWorker, News


class ModelVerbs(TaskScope):
    hardware: Hardware
    _given_engine: Engine | None

    @property
    def settings(self) -> Settings:
        return read_settings(self.store)

    @property
    def model(self) -> str:
        return models.model_name(self.store)

    @property
    def embedder(self) -> str:
        return models.embedder_name(self.store)

    def configure(self, **settings: Any) -> Settings:
        with self.store.write():
            for one in self.each_task():
                change_settings(one.store, **settings)
        return self.settings

    def use_model(self, model: str | None = None, *, embedder: str | None = None) -> None:
        models.choose(self.store, model, embedder)
        self._stop_engine()

    def prepare(self, model: str | None = None, **settings: Any) -> ModelInfo:
        """Load the model, then remember it and the settings. If it cannot run, nothing changes."""
        from robust_icl_tui.prediction.predictor import require_labels

        for one in self.each_task():
            require_labels(one.store)
        name = models.canonical_name(model) if model else self.model
        if name != self.model:
            self._stop_engine()
        self._engine = (
            self._engine
            or self._given_engine
            or models.start_engine(name, self.embedder, self.hardware)
        )
        try:
            info = self._engine.load()
            with self.store.write():
                self.configure(**settings)
                if model or not self._given_engine:
                    models.choose(self.store, name)
                adopt(self.store, self._engine.fingerprint)
        except BaseException:
            self._stop_engine()
            raise
        return info

    def predict(
        self, limit: int | None = None, *, progress: Progress = quiet, **settings: Any
    ) -> "Predicted":
        """Predict the notes that have no prediction, or a stale one. Settings are remembered."""
        from robust_icl_tui.workflow.codebook.predicting import predict

        if limit is not None and limit < 0:
            raise InputError("The limit cannot be negative.")
        self.prepare(**settings)
        return predict(self.store, self.task_ids, self.engine(), limit, progress)

    def predict_without_model(
        self, *, embed: bool = True, progress: Progress = quiet
    ) -> "Predicted":
        """Take the fitted voters' answer for every pending note. It needs no language model."""
        from robust_icl_tui.workflow.codebook.predicting import predict_without_model

        with self.engine_for_fitting() as engine:
            return predict_without_model(self.store, self.task_ids, engine, progress, embed=embed)

    def count_suggested(self) -> int:
        """The notes that have only a suggestion, which `predict_without_model` would take."""
        from robust_icl_tui.workflow.codebook.predicting import count_suggested

        return count_suggested(self.store, self.task_ids)

    def failed(self) -> list[Note]:
        """The notes that the model could not read, each with its `failure`."""
        notes = self.store.notes
        return notes.get(notes.matching(NoteFilter(statuses=("failed",))))

    def workload(self) -> "Workload | None":
        """What a language model would read of the notes that are still open."""
        from robust_icl_tui.workflow.recommending import workload

        return workload(self.store)

    def model_work(self) -> "ModelWork":
        """The notes that the language model has yet to read, and about how long that takes."""
        from robust_icl_tui.workflow.recommending import model_work

        return model_work(self.store, self.task_ids, self.hardware)

    def engine(self) -> Engine:
        """Internal: the models, which stay loaded until the project is closed."""
        self._engine = self._engine or self._start_engine(self.store)
        return self._engine

    @contextmanager
    def engine_for_fitting(self) -> Iterator[Engine]:
        """Internal: for work that never asks the language model, and so does not need its file."""
        if engine := self._engine or self._given_engine:
            yield engine
        else:
            with closing(models.start_embedder(self.store, self.hardware)) as stand_in:
                yield stand_in

    def inference_worker(self, tell: Callable[["News"], object]) -> "InferenceWorker":
        """Internal: background work for the app, with a connection and models of its own."""
        from robust_icl_tui.workflow.workers import InferenceWorker

        db, who = self.store.db, self.store.log.who

        def start_engine(store: Store) -> Engine:
            try:
                return self._start_engine(store)
            except ModelMissingError:
                return models.start_embedder(store, self.hardware)

        return InferenceWorker(lambda: Store.open(db.path, db.passphrase, who), start_engine, tell)

    def _start_engine(self, store: Store) -> Engine:
        if self._given_engine:
            return self._given_engine
        name = models.model_name(store)
        engine = models.start_engine(name, models.embedder_name(store), self.hardware)
        if not store.state.get("model"):
            store.state.set("model", name)
        return engine

    def _stop_engine(self) -> None:
        if self._engine and not self._given_engine:
            self._engine.close()
        self._engine = None
