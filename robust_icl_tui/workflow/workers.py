"""The work that goes on behind the app's screens, most urgent first, on threads of its own."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.inference.interface import Engine, ModelInfo
from robust_icl_tui.prediction.predictor import WAITING, awaiting_model
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.store.store import Store
from robust_icl_tui.store.turns import Turn
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.codebook.tasks import parents_first
from robust_icl_tui.workflow.maintenance import erasing
from robust_icl_tui.workflow.scheduler import Interrupted, Refits, Scheduler, Wanted

LOOK_AHEAD = 6
"""How many notes, the one on screen among them, are worth keeping ready."""
_KEY_SECONDS = 0.12
_POLL_SECONDS = 2.0  # another process may change the project


@dataclass(frozen=True)
class Working:
    """`doing` is empty when all is done. `total` is 0 when unknown."""

    doing: str
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    """Until the language model has read all that awaits it, once its pace is known."""


@dataclass(frozen=True)
class Loaded:
    model: ModelInfo


@dataclass(frozen=True)
class Changed:
    """Predictions, trust or the queue are new: read them again."""

    task_id: int | None = None


@dataclass(frozen=True)
class PredictingAll:
    """The run is over when `left` is 0. A note counts once for each task."""

    done: int
    left: int
    seconds_left: float | None


@dataclass(frozen=True)
class Failed:
    """Work rests until `retry`. An error that is no `RobustIclError` is a bug."""

    error: Exception


News = Working | Loaded | Changed | PredictingAll | Failed


class _Worker(ABC):
    """A thread with a connection of its own. It works while there is work, and then waits."""

    def __init__(
        self, name: str, open_store: Callable[[], Store], tell: Callable[[News], object]
    ) -> None:
        self._open_store, self._tell = open_store, tell
        self._wake, self._stop = threading.Event(), threading.Event()
        self._resting = False
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def retry(self) -> None:
        self._resting = False
        self._wake.set()

    def close(self) -> None:
        self._stop.set()
        self._wake.set()
        self._thread.join(timeout=2)

    @abstractmethod
    def _work(self, store: Store) -> bool:
        """Do one piece of work. False if there is none."""

    @abstractmethod
    def _forget(self) -> None:
        """Drop what may hold the text of an erased note."""

    @abstractmethod
    def _rest(self) -> None:
        """Let go of what others wait for, after a failure or at the end."""

    def _serve(self) -> None:
        store: Store | None = None
        erasure = -1
        while not self._stop.is_set():
            self._wake.clear()
            try:
                if not self._resting:
                    store = store or self._open_store()
                    if erasure != (erasure := erasing.latest(store)):
                        self._forget()
                    if self._work(store):
                        continue
            except Interrupted:
                continue
            except Exception as error:  # noqa: BLE001 (a thread's traceback would print note text)
                is_symptom = isinstance(error, erasing.SYMPTOMS)
                if store and is_symptom and erasing.latest(store) != erasure:
                    continue
                self._resting = True
                with suppress(RobustIclError):  # the file may be what failed
                    self._rest()
                if not self._stop.is_set():
                    self._tell(Failed(error))
            self._wake.wait(_POLL_SECONDS)
        with suppress(RobustIclError):
            self._rest()
        if store:
            store.close()


class SuggestionWorker(_Worker):
    """Keeps every task's suggestions up with the reviews, and waits for no model.

    After the first suggestions it rests as long as it works, to leave the screen its time.
    """

    def __init__(self, open_store: Callable[[], Store], tell: Callable[[News], object]) -> None:
        self.has_suggested = threading.Event()
        """Set once every task has had its first refit."""
        self.held_until = 0.0
        """It stands still until then at the next chance, outside any transaction."""
        self._engine: Engine | None = None
        self._focus: int | None = None
        self._refits: Refits | None = None
        super().__init__("suggestions", open_store, tell)

    def follow(self, engine: Engine) -> None:
        """Start, with the embeddings of this engine."""
        self._engine = engine
        self.retry()

    def look(self, focus: int | None) -> None:
        self._focus = focus
        self._wake.set()

    @property
    def seconds_held(self) -> float:
        return max(self.held_until - time.monotonic(), 0)

    def _work(self, store: Store) -> bool:
        if not (engine := self._engine):
            return False
        started = time.thread_time()
        self._refits = self._refits or Refits(store, self._progress)
        try:
            task_id = self._refits.step(engine, self._focus)
        except Interrupted:
            return False
        if task_id:
            self._tell(Changed(task_id))
        if self.has_suggested.is_set():
            self._stop.wait(time.thread_time() - started)
        elif self._refits.has_seen_all:
            self.has_suggested.set()
        return task_id is not None

    def _forget(self) -> None:
        """A refit keeps nothing."""

    def _rest(self) -> None:
        self.has_suggested.set()

    def _progress(self, *_: object) -> None:
        if self._stop.wait(self.seconds_held):
            raise Interrupted


class InferenceWorker(_Worker):
    """Its methods return at once. `tell` is called on either of the worker's threads."""

    def __init__(
        self,
        open_store: Callable[[], Store],
        start_engine: Callable[[Store], Engine],
        tell: Callable[[News], object],
    ) -> None:
        self._start_engine, self._wanted = start_engine, Wanted()
        self._everything = False
        self._engine: Engine | None = None
        self._scheduler: Scheduler | None = None
        self._model: ModelInfo | None = None
        self._chosen: tuple[str | None, str] | None = None
        self._due: dict[int, int] = {}
        self._doubted: dict[int, set[int]] = {}
        """For the run over all notes: those that awaited the model when it began."""
        self._turn: Turn | None = None
        self._done = 0
        self._suggester = SuggestionWorker(open_store, tell)
        super().__init__("inference", open_store, tell)

    def prepare(
        self, note_ids: Sequence[int], task_id: int | None = None, *, alone: bool = False
    ) -> None:
        """Have these notes ready, the first soonest. Call it after any change to the project.

        The task in focus goes first. `alone` says that no other is in view.
        """
        self._wanted = Wanted(list(note_ids), task_id, alone)
        self._suggester.look(task_id)
        self._wake.set()

    def give_way(self) -> None:
        """Leave the interpreter and the file to the screen for as long as a key takes."""
        self._suggester.held_until = time.monotonic() + _KEY_SECONDS

    def predict_all(self, wanted: bool = True) -> None:
        """Start or stop predicting every note, whenever nothing is more urgent."""
        self._everything, self._done = wanted, 0
        self._wake.set()

    def retry(self) -> None:
        self._suggester.retry()
        super().retry()

    def close(self) -> None:
        self._stop.set()
        if self._engine:
            self._engine.close()
        self._suggester.close()
        super().close()

    def _work(self, store: Store) -> bool:
        self._wait_for_screen()
        self._follow_run(store)
        engine = self._current_engine(store)
        if not self._suggester.has_suggested.wait(_POLL_SECONDS / 20):
            self._tell(Working("Making the first suggestions"))
            return True
        if self._scheduler is None or self._scheduler.engine is not engine:
            self._scheduler = Scheduler(store, engine, self._progress, self._wake.is_set)
            self._scheduler.predict_block = partial(self._predict_block, self._scheduler)
        if self._everything and not self._scheduler.has_model:
            engine.load()  # to say that it is missing
        task_id = self._scheduler.step(self._wanted)
        self._announce_model()
        if task_id:
            self._due.pop(task_id, None)
        self._tell(Changed(task_id) if task_id else Working(WAITING * self._everything))
        return bool(task_id)

    def _forget(self) -> None:
        self._scheduler = None

    def _rest(self) -> None:
        self._everything = False
        if self._engine and self._stop.is_set():
            self._engine.close()
        self._end_run()

    def _follow_run(self, store: Store) -> None:
        """Tell how far the run over all notes is, also while more urgent work goes first."""
        if not self._everything:
            self._end_run()
            return
        self._turn = self._turn or Turn(store.db, "predict")
        if not any(self._due.values()):  # a task's notes may fall due when another's are done
            self._due = {}
        self._due = {
            one.task_id: self._due[one.task_id]
            if one.task_id in self._due
            else len(self._left(one))
            for one in parents_first(store)
        }
        if left := sum(self._due.values()):
            seconds = self._scheduler.seconds_for(left) if self._scheduler else None
            self._tell(PredictingAll(self._done, left, seconds))
        else:
            self._everything = False
            self._end_run()

    def _left(self, store: Store) -> list[int]:
        if store.task_id not in self._doubted:
            self._doubted[store.task_id] = set(awaiting_model(store))
        return sorted({*store.notes.due(), *self._doubted[store.task_id]})

    def _end_run(self) -> None:
        turn, self._turn, self._due, self._doubted = self._turn, None, {}, {}
        if turn:
            self._tell(PredictingAll(self._done, 0, None))
            turn.give_up()

    def _current_engine(self, store: Store) -> Engine:
        """Another process may have chosen another model since this one started."""
        if self._engine is None or self._chosen != models.chosen(store):
            if self._engine:
                self._engine.close()
            self._engine = self._model = None
            self._engine = self._start_engine(store)
            adopt(store, self._engine.fingerprint)
            self._chosen = models.chosen(store)
            self._suggester.follow(self._engine)
        return self._engine

    def _predict_block(self, scheduler: Scheduler) -> int | None:
        """Gives the task whose notes it predicted."""
        task_id = next((id for id, left in self._due.items() if left), None)
        if not (self._everything and task_id and self._turn and self._turn.take()):
            return None
        predictor = scheduler.predictor(scheduler.store.of_task(task_id))
        doubtful = predictor.settle(self._left(predictor.store))
        if block := doubtful[: predictor.block_size]:
            scheduler.read(predictor, block, batch=True)
            self._done += len(block)
        self._doubted[task_id].intersection_update(doubtful[len(block) :])
        return task_id

    def _progress(self, doing: str, done: int, total: int) -> None:
        self._announce_model()
        self._tell(
            Working(doing, done, total, self._scheduler.seconds_left if self._scheduler else None)
        )
        self._wait_for_screen()
        if self._stop.is_set():
            raise Interrupted

    def _wait_for_screen(self) -> None:
        time.sleep(self._suggester.seconds_held)

    def _announce_model(self) -> None:
        if self._model is None and self._engine and self._engine.loaded:
            self._model = self._engine.load()
            self._tell(Loaded(self._model))
