"""Keeping every task's suggestions up with the reviews, on a thread that waits for no model."""

import threading
import time
from collections.abc import Callable
from typing import NoReturn

from robust_icl_tui.inference.interface import Engine, Usage
from robust_icl_tui.prediction import suggesting
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.agenda import Interrupted, in_focus_first
from robust_icl_tui.workflow.maintenance import erasing

_POLL_SECONDS = 2.0


class _NoModels:
    """The models belong to the other thread. Only a text added in mid-fit would call for one."""

    loaded = False

    def __init__(self, engine: Engine) -> None:
        self.fingerprint, self.embedder, self.usage = engine.fingerprint, engine.embedder, Usage()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise Interrupted

    load = score = embed = close = _refuse


class Refits:
    """Which task to refit next: only one with something new to learn, the longest waiting first."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._turns: dict[int, int] = {}

    def step(self, engine: Engine, focus: int | None) -> int | None:
        """Gives the task that it refitted. None if all are fresh."""
        tasks = in_focus_first(self._store, focus)
        for store in sorted(tasks, key=lambda one: self._turns.get(one.task_id, 0)):
            if not suggesting.is_fresh(store):
                self._turns[store.task_id] = max(self._turns.values(), default=0) + 1
                scoring = Scoring(store, _NoModels(engine), self._progress)
                suggesting.refresh(scoring, embed=False)
                return store.task_id
            self._turns.setdefault(store.task_id, 0)
        return None

    @property
    def has_seen_all(self) -> bool:
        return all(one.task_id in self._turns for one in self._store.of_active_tasks())


class Suggester:
    """After the first suggestions it rests as long as it works, to leave the screen its time."""

    def __init__(
        self,
        open_store: Callable[[], Store],
        refitted: Callable[[int], object],
        failed: Callable[[Exception], object],
    ) -> None:
        self._open_store, self._refitted, self._failed = open_store, refitted, failed
        self.has_suggested = threading.Event()
        """Set once every task has had its first refit."""
        self._engine: Engine | None = None
        self._focus: int | None = None
        self._held_until = 0.0
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._serve, name="suggester", daemon=True)
        self._thread.start()

    def follow(self, engine: Engine) -> None:
        """Start, or go on after a failure, with the embeddings of this engine."""
        self._engine = engine
        self._wake.set()

    def look(self, focus: int | None) -> None:
        self._focus = focus
        self._wake.set()

    def hold_until(self, moment: float) -> None:
        """Stand still at the next chance, outside any transaction."""
        self._held_until = moment

    @property
    def seconds_held(self) -> float:
        return max(self._held_until - time.monotonic(), 0)

    def close(self) -> None:
        self._stop.set()
        self._wake.set()
        self._thread.join(timeout=2)

    def _serve(self) -> None:
        store: Store | None = None
        refits: Refits | None = None
        erasure = -1
        while not self._stop.is_set():
            self._wake.clear()
            try:
                if engine := self._engine:
                    store = store or self._open_store()
                    refits, erasure = refits or Refits(store, self._progress), erasing.latest(store)
                    if self._refit(refits, engine):
                        continue
            except Interrupted:
                pass
            except Exception as error:  # noqa: BLE001 (a thread's traceback would print note text)
                is_symptom = isinstance(error, erasing.SYMPTOMS)
                if store and is_symptom and erasing.latest(store) != erasure:
                    continue
                self._engine = None
                self.has_suggested.set()
                if not self._stop.is_set():
                    self._failed(error)
            self._wake.wait(_POLL_SECONDS)
        if store:
            store.close()

    def _refit(self, refits: Refits, engine: Engine) -> bool:
        started = time.thread_time()
        if task_id := refits.step(engine, self._focus):
            self._refitted(task_id)
        if self.has_suggested.is_set():
            self._stop.wait(time.thread_time() - started)
        elif refits.has_seen_all:
            self.has_suggested.set()
        return task_id is not None

    def _progress(self, *_: object) -> None:
        if self._stop.wait(self.seconds_held):
            raise Interrupted
