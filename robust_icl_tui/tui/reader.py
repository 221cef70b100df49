"""Slow reads of the project, on a thread with a connection of its own, so that no key waits."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from robust_icl_tui.workflow.project import Project

Found = TypeVar("Found")
Job = Callable[[Project], Found]


class Reader:
    """`deliver` is called on the reader's thread, with something to call on the app's."""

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
