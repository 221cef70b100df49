"""The work that goes on behind the app's screens, most urgent first, on threads of its own."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.inference.interface import Engine, ModelInfo
from robust_icl_tui.prediction.predicting import WAITING
from robust_icl_tui.prediction.staleness import adopt
from robust_icl_tui.store.store import Store
from robust_icl_tui.store.turns import Turn
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.agenda import Agenda, Interrupted, Wanted
from robust_icl_tui.workflow.codebook.tasks import parents_first
from robust_icl_tui.workflow.maintenance import erasing
from robust_icl_tui.workflow.suggester import Suggester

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


class Assistant:
    """Its methods return at once. `tell` is called on either of the assistant's threads."""

    def __init__(
        self,
        open_store: Callable[[], Store],
        start_engine: Callable[[Store], Engine],
        tell: Callable[[News], object],
    ) -> None:
        self._open_store, self._start_engine, self._tell = open_store, start_engine, tell
        self._wake = threading.Event()
        self._wanted = Wanted()
        self._everything: list[float] | None = None
        self._resting = self._stopping = False
        self._engine: Engine | None = None
        self._model: ModelInfo | None = None
        self._chosen: tuple[str | None, str] | None = None
        self._due: dict[int, int] = {}
        self._turn: Turn | None = None
        self._done = 0
        self._suggester = Suggester(
            open_store, lambda task_id: tell(Changed(task_id)), lambda error: tell(Failed(error))
        )
        self._thread = threading.Thread(target=self._serve, name="assistant", daemon=True)
        self._thread.start()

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
        self._suggester.hold_until(time.monotonic() + _KEY_SECONDS)

    def predict_all(self, wanted: bool = True) -> None:
        """Start or stop predicting every note, whenever nothing is more urgent."""
        self._everything = [] if wanted else None
        self._wake.set()

    def retry(self) -> None:
        self._resting = False
        if self._engine:
            self._suggester.follow(self._engine)
        self._wake.set()

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        if self._engine:
            self._engine.close()
        self._suggester.close()
        self._thread.join(timeout=2)

    def _serve(self) -> None:
        store: Store | None = None
        agenda: Agenda | None = None
        erasure = -1
        while not self._stopping:
            self._wait_for_screen()
            self._wake.clear()
            try:
                if not self._resting:
                    store = store or self._open_store()
                    self._follow_run(store)
                    engine = self._current_engine(store)
                    if not self._suggester.has_suggested.wait(_POLL_SECONDS / 20):
                        self._tell(Working("Reading notes"))
                        continue
                    if erasure != (latest := erasing.latest(store)):
                        agenda, erasure = None, latest  # its caches hold the erased text
                    if agenda is None or agenda.engine is not engine:
                        agenda = Agenda(store, engine, self._progress, self._wake.is_set)
                        agenda.predict_block = partial(self._predict_block, agenda)
                    task_id = agenda.step(self._wanted)
                    self._announce_model()
                    if task_id:
                        self._due.pop(task_id, None)
                        self._tell(Changed(task_id))
                        continue
                    self._tell(Working("" if self._everything is None else WAITING))
            except Interrupted:
                continue
            except Exception as error:  # noqa: BLE001 (a thread's traceback would print note text)
                if (
                    store
                    and isinstance(error, erasing.SYMPTOMS)
                    and erasing.latest(store) != erasure
                ):
                    continue
                self._resting, self._everything = True, None
                with suppress(RobustIclError):  # the file may be what failed
                    self._end_run()
                if not self._stopping:
                    self._tell(Failed(error))
            self._wake.wait(_POLL_SECONDS)
        if self._engine:
            self._engine.close()
        if store:
            with suppress(RobustIclError):
                self._end_run()
            store.close()

    def _follow_run(self, store: Store) -> None:
        """Tell how far the run over all notes is, also while more urgent work goes first."""
        paces = self._everything
        if paces is None:
            self._end_run()
            return
        self._turn = self._turn or Turn(store.db, "predict")
        if not any(self._due.values()):  # a task's notes may fall due when another's are done
            self._due = {}
        self._due = {
            one.task_id: self._due[one.task_id]
            if one.task_id in self._due
            else len(one.notes.due())
            for one in parents_first(store)
        }
        if left := sum(self._due.values()):
            pace = sum(paces[-64:]) / len(paces[-64:]) if paces else None
            self._done = len(paces)
            self._tell(PredictingAll(self._done, left, pace and pace * left))
        else:
            self._everything, self._done = None, len(paces)
            self._end_run()

    def _end_run(self) -> None:
        turn, self._turn, self._due = self._turn, None, {}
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

    def _predict_block(self, agenda: Agenda) -> int | None:
        """Gives the task whose notes it predicted."""
        task_id = next((id for id, left in self._due.items() if left), None)
        if (paces := self._everything) is None or not (
            task_id and self._turn and self._turn.take()
        ):
            return None
        predictor = agenda.predictor(agenda.store.of_task(task_id))
        if block := predictor.settle(predictor.store.notes.due())[: predictor.block_size]:
            started = time.monotonic()
            predictor.predict(block, lambda _: agenda.progress("Predicting all notes"), batch=True)
            paces += [(time.monotonic() - started) / len(block)] * len(block)
        return task_id

    def _progress(self, doing: str, done: int, total: int) -> None:
        self._announce_model()
        self._tell(Working(doing, done, total))
        self._wait_for_screen()
        if self._stopping:
            raise Interrupted

    def _wait_for_screen(self) -> None:
        time.sleep(self._suggester.seconds_held)

    def _announce_model(self) -> None:
        if self._model is None and self._engine and self._engine.loaded:
            self._model = self._engine.load()
            self._tell(Loaded(self._model))
