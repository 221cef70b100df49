"""Time the real app in a pseudo-terminal, on a copy of a project that has predictions (POSIX)."""

import argparse
import os
import pty
import re
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from robust_icl_tui import Project

APP = [sys.executable, "-m", "robust_icl_tui"]
KEYS = 20
READING_SECONDS = 1.5
STYLE = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")


def seconds_to_run(*arguments: str) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([*APP, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def watch(terminal: int, seconds: float, *sought: str) -> None:
    """Read the screen until all of `sought` has been drawn or, with none, for `seconds`."""
    drawn, deadline = b"", time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            drawn += os.read(terminal, 1 << 16)
            if sought and all(words.encode() in STYLE.sub(b"", drawn) for words in sought):
                return
    if sought:
        raise SystemExit(f"The screen never showed {sought}.")


def time_screens(path: Path, queue: list[str]) -> dict[str, float]:
    terminal, other_end = pty.openpty()
    termios.tcsetwinsize(other_end, (40, 120))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    started = time.perf_counter()
    with subprocess.Popen([*APP, "--project", str(path)], **streams) as app:
        try:
            watch(terminal, 30, f"Note {queue[0]}", "confident")
            opening, presses = time.perf_counter() - started, []
            for key in queue[1:]:
                watch(terminal, READING_SECONDS)
                pressed = time.perf_counter()
                os.write(terminal, b"c")
                watch(terminal, 30, f"Note {key}")
                presses.append(time.perf_counter() - pressed)
        finally:
            app.kill()
    return {
        "first screen, with its stored suggestion": opening,
        "key to next note, median": statistics.median(presses),
        "key to next note, slowest": max(presses),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    with tempfile.TemporaryDirectory() as folder, Project(parser.parse_args().project) as project:
        copy, notes = Path(folder, "copy.db"), project.store.notes
        project.backup(copy)
        seconds = {
            "--help": seconds_to_run("--help"),
            "status": seconds_to_run("status", "--project", str(copy)),
            **time_screens(copy, [note.key for note in notes.get(notes.queue("import", KEYS + 1))]),
        }
    for name, value in seconds.items():
        print(f"{value:6.3f} s  {name}")


if __name__ == "__main__":
    main()
