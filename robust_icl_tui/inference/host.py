"""The child process's side: build one object, then answer calls to it until the parent goes."""

import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from robust_icl_tui.discretion import forbid_core_dumps
from robust_icl_tui.errors import ModelError, RobustIclError
from robust_icl_tui.inference.child import ChildDiedError
from robust_icl_tui.inference.interface import OutOfMemoryError


def serve() -> None:
    forbid_core_dumps()
    _lower_priority()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not enter the replies
    requests: queue.Queue[Any] = queue.Queue()
    # Windows stalls the loading of libraries while another thread reads the standard input.
    source = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    module, name, arguments = requests.get()
    hosted = None
    while True:
        method, call_arguments = requests.get()
        try:
            hosted = hosted or getattr(importlib.import_module(module), name)(*arguments)
            reply = getattr(hosted, method)(*call_arguments)
        except Exception as error:  # noqa: BLE001 (dying would tell the parent nothing)
            reply = _explained(error)
        pickle.dump(reply, replies)
        replies.flush()


def _lower_priority() -> None:
    """A model takes every core, and no key should wait for one. Later threads inherit this."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def _explained(error: Exception) -> ModelError:
    """An unexpected error's message is left out, because it may quote a note."""
    if isinstance(error, RobustIclError):
        return error if isinstance(error, ModelError) else ModelError(str(error))
    if isinstance(error, ImportError):
        return ModelError(f"{error.name} cannot be imported. Install the app again.")
    if isinstance(error, MemoryError):
        return OutOfMemoryError("Memory ran out. Close other programs, or choose a smaller model.")
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}:{place.lineno}"
    return ChildDiedError(f"on an unexpected {type(error).__name__} at {where}")


def _listen(source: BinaryIO, requests: "queue.Queue[Any]") -> None:
    """The pipe closes however the parent dies, and this process ends with it, even mid-call."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
