"""The parent's side of a child process that hosts one object.

llama.cpp aborts on some errors and torch takes seconds to import, so both live in children. Texts
travel through a pipe, never through arguments or files, and whatever a child prints is discarded.
"""

import contextlib
import pickle
import subprocess
import sys
from typing import Any

from robust_icl_tui.discretion import child_environment
from robust_icl_tui.errors import ModelError

_SEALED = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "USE_HUB_KERNELS": "0",
    "GGML_NO_BACKTRACE": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class ChildDiedError(ModelError):
    """The child ended during a call. The next call starts another."""


class Child:
    def __init__(self, what: str, module: str, name: str, *arguments: Any) -> None:
        self._what = what
        self._recipe = (module, name, arguments)
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def call(self, method: str, *arguments: Any) -> Any:
        if self._closed:
            raise ModelError(f"The {self._what} has been shut down.")
        requests: list[Any] = [(method, arguments)]
        if not self.running:
            self._reap()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "robust_icl_tui.inference.host"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=child_environment() | _SEALED,
            )
            requests.insert(0, self._recipe)
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            for request in requests:
                pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._reap()
            raise ChildDiedError(
                f"The {self._what}'s process stopped (status {process.returncode}). Memory may "
                "have run out: try a smaller model or --cache-memory, or `robust-icl-tui doctor`."
            ) from None
        except BaseException:
            self._reap()  # its late reply would answer the next call
            raise
        if isinstance(reply, ModelError):
            raise reply
        return reply

    def close(self) -> None:
        """End the child for good. Another thread may do this to cut a call short."""
        self._closed = True
        self._reap()

    def _reap(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:  # closes the pipes and waits
                pass
