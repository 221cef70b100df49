"""What a screen may ask of the app. The app opens screens, so they cannot import it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from textual.app import App

from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.tui.activity import Activity
from robust_icl_tui.tui.keyboard import Keyboard
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.workers import InferenceWorker

Found = TypeVar("Found")
Job = Callable[[Project], Found]


class Reader:
    """Slow reads, on a thread with a connection of its own, so that no key waits.

    `deliver` is called on that thread, with something to call on the app's.
    """

    def __init__(self, project: Project, deliver: Callable[[Callable[[], object]], object]) -> None:
        self._open = project.opener()
        self._deliver = deliver
        self._waiting: dict[Callable[[Any], object], Job[Any]] = {}
        self._wake = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, name="reader", daemon=True)
        self._thread.start()

    def read(self, job: Job[Found], then: Callable[[Found], object]) -> None:
        """A job takes the place of one that still waits with the same `then`."""
        with self._wake:
            self._waiting[then] = job
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self._thread.join(timeout=0.2)

    def _serve(self) -> None:
        project = None
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    break
                then = next(iter(self._waiting))
                job = self._waiting.pop(then)
            try:
                project = project or self._open()
                project.follow_codebook()
                self._deliver(partial(then, job(project)))
            except Exception as error:  # noqa: BLE001 (a thread's traceback would print note text)
                self._deliver(partial(_raise, error))
        if project:
            project.close()


def _raise(error: Exception) -> None:
    raise error


class Shell(App[None]):
    """The open project and its background work. Whatever opens a screen is left to the app."""

    project: Project
    """Set once the welcome screen has opened one."""

    def __init__(self) -> None:
        self.keyboard = Keyboard()
        super().__init__()
        self.activity = Activity()
        self.inference: InferenceWorker | None = None
        self.has_model = False
        """Without one, the worker has only the fitted voters to run."""
        self.crash: BaseException | None = None
        self._reader: Reader | None = None
        self._wanted: tuple[Sequence[int], int | None, bool] = ((), None, False)

    def project_changed(self) -> None:
        """Wake the worker, and have the page on top read the project again."""
        for words in self.project.news():
            self.notify(words, severity="warning", timeout=30)
        self._wake()
        if self.inference and isinstance(self.activity.error, RobustIclError):
            self.activity.error = None
            self.inference.retry()
        self.activity.changes += 1
        self.activity.heard += 1

    def prepare(
        self, note_ids: Sequence[int], task_id: int | None = None, *, alone: bool = False
    ) -> None:
        """Have these notes ready, for this task first or for it `alone`."""
        self._wanted = (note_ids, task_id, alone)
        self._wake()

    def fetch(self, job: Job[Found], then: Callable[[Found], object]) -> None:
        """Do a slow read off the screen's thread. Its screen may be gone when `then` is called."""
        self._reader = self._reader or Reader(self.project, partial(self.call_later, self._deliver))
        self._reader.read(job, then)

    def _deliver(self, then: Callable[[], object]) -> object:
        return then() if self.is_running else None

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Show an error that the user can act on, and go on. Actions of keys need no such care."""
        try:
            yield
        except RobustIclError as error:
            self.show_error(error)

    def show_error(self, error: RobustIclError) -> None:
        raise NotImplementedError

    def write(self, job: Callable[[], object]) -> None:
        """Change the project now or, if another process holds it, once that has let go."""
        raise NotImplementedError

    async def wait_until_free(self) -> bool:
        """`write` for a worker, which then makes its change itself. False if the user gave up."""
        raise NotImplementedError

    def explain(self, project: Project, note: Note) -> None:
        """Show why a note has its suggestion, for the task that `project` is narrowed to."""
        raise NotImplementedError

    def restart_inference(self) -> None:
        """After a change of model. It offers to download one that is missing."""
        raise NotImplementedError

    def stop_inference(self) -> None:
        raise NotImplementedError

    def action_retry(self) -> None:
        raise NotImplementedError

    def _wake(self) -> None:
        if self.inference:
            note_ids, task_id, alone = self._wanted
            self.inference.prepare(note_ids, task_id, alone=alone)
