"""Downloading a model while the app stays open."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from robust_icl_tui.catalog import entries, finding
from robust_icl_tui.catalog.pulling import pull
from robust_icl_tui.errors import ModelError, ModelMissingError
from robust_icl_tui.workflow.models import available

_DEFAULT_EMBEDDER_GB = 0.09


def missing(model: str, embedder: str) -> dict[str, float | None]:
    """What has to be downloaded, each with its size in GB where that is known."""
    found: dict[str, float | None] = {}
    if _is_missing(model, finding.find_model) and (known := entries.entry(model)):
        found[known.name] = known.size_gb
    if _is_missing(embedder, finding.find_embedder):
        found[embedder] = _DEFAULT_EMBEDDER_GB if embedder == entries.DEFAULT_EMBEDDER else None
    return found


def alternatives(model: str, embedder: str) -> list[str]:
    """The other models that could run with no download."""
    if _is_missing(embedder, finding.find_embedder):
        return []
    return [one.name for one in available() if one.installed and one.name != model]


def _is_missing(name: str, find: Callable[[str], Path]) -> bool:
    try:
        find(name)
    except ModelError as error:
        return isinstance(error, ModelMissingError)
    return False


class Download:
    """Starts at once. What has arrived is kept when it stops, so that another one resumes it."""

    def __init__(self, model: str, embedder: str) -> None:
        self.state = ("Connecting", 0, 0)
        """The last report: what is being done, the units done, and the units in all."""
        self.ended: Future[None] = Future()
        self.cancelled = False
        # A daemon, so that a stalled network cannot keep the app from quitting.
        threading.Thread(target=self._run, args=(model, embedder), daemon=True).start()

    def cancel(self) -> None:
        self.cancelled = True

    def _run(self, model: str, embedder: str) -> None:
        try:
            pull(model, embedder, self._report)
        except ModelError as error:
            self.ended.set_exception(error)
        else:
            self.ended.set_result(None)

    def _report(self, doing: str, done: int, total: int) -> None:
        if self.cancelled:
            raise ModelError("The download was cancelled.")
        self.state = (doing, done, total)
