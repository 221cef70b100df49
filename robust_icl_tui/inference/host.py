"""The child process's side: build one object, then answer calls to it until the parent goes."""

import importlib
import os
import pickle
import queue
import signal
import threading
from typing import Any, BinaryIO

from robust_icl_tui.discretion import forbid_core_dumps
from robust_icl_tui.errors import ModelError, RobustIclError


def serve() -> None:
    forbid_core_dumps()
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
        except RobustIclError as error:
            reply = ModelError(str(error))
        except ImportError as error:
            reply = ModelError(f"{error.name} cannot be imported. Install the app again.")
        pickle.dump(reply, replies)
        replies.flush()


def _listen(source: BinaryIO, requests: "queue.Queue[Any]") -> None:
    """The pipe closes however the parent dies, and this process ends with it, even mid-call."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
