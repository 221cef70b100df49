"""Keeping note text out of what a crash leaves behind, and the passphrase out of children."""

import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path


def child_environment() -> dict[str, str]:
    """No child process opens a project, so none needs its passphrase."""
    return {name: value for name, value in os.environ.items() if name != "ROBUST_ICL_PASSPHRASE"}


def forbid_core_dumps() -> None:
    """A core dump would write every note in memory to the disk."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # A dump piped to a crash reporter ignores the limit, but obeys this filter.
        with suppress(OSError):  # a sandbox may hide it, or keep it read-only
            Path("/proc/self/coredump_filter").write_text("0")


def describe_crash(error: BaseException) -> str:
    """Where an unexpected error arose. Its message and variables are left out: they may be text."""
    places = (
        f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)[-8:]
    )
    return "\n".join(
        (
            f"robust-icl-tui stopped on an unexpected {type(error).__name__}. Your reviews are "
            "saved. These lines hold no note text, and are safe to put in a bug report:",
            *places,
        )
    )
