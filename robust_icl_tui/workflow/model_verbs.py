"""The verbs of `Project` that choose, configure, start and stop its models."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any

from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference.interface import Engine, Hardware, ModelInfo
from robust_icl_tui.prediction.settings import Settings, change_settings, read_settings
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.codebook.scope import TaskScope

if TYPE_CHECKING:
    from robust_icl_tui.workflow.assistant import Assistant, News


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
        from robust_icl_tui.prediction.predicting import require_labels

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

    def engine(self) -> Engine:
        """Internal: the models, which stay loaded until the project is closed."""
        self._engine = self._engine or self._start_engine(self.store)
        return self._engine

    @contextmanager
    def engine_for_fitting(self) -> Iterator[Engine]:
        """Internal: for work that never asks the language model, and so does not need its file."""
        with ExitStack() as stack:
            try:
                engine = self.engine()
            except ModelError:
                stand_in = models.start_embedder(self.store, self.hardware)
                engine = stack.enter_context(closing(stand_in))
            yield engine

    def assistant(self, tell: Callable[["News"], object]) -> "Assistant":
        """Internal: background work for the app, with a connection and models of its own."""
        from robust_icl_tui.workflow.assistant import Assistant

        db, who = self.store.db, self.store.log.who
        return Assistant(lambda: Store.open(db.path, db.passphrase, who), self._start_engine, tell)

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
