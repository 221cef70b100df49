"""Time the real app in a pseudo-terminal, on a copy of a project that has predictions (Linux)."""

import argparse
import csv
import os
import pty
import random
import re
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet

APP = [sys.executable, "-m", "robust_icl_tui"]
ROUNDS = 40
READING_SECONDS = 1.5
STYLE = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")
CONFIRM = ("confirm", b"c", r"✓ \S+: ")
WITH_SEVERAL = (("next question", b"\x1b[B", "▸"), ("correct", b"w", r"✗ \S+: "), CONFIRM)
"""Each key's name, its bytes, and what it makes the app draw."""


def make_project(path: Path, tasks: int, notes: int) -> None:
    """Yes/no tasks on made-up reports, five to a patient, with suggestions from their terms."""
    rng, findings = random.Random(0), [f"finding{number:03}" for number in range(tasks)]
    table = path.with_suffix(".csv")
    with table.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(("id", "patient", "text"))
        for number in range(notes):
            stated = (
                f"There is {rng.choice(('no', 'no', 'a'))} {rng.choice(findings)}."
                for _ in range(8)
            )
            rows.writerow((f"n{number}", f"p{number // 5}", " ".join(stated)))
    codebook = [yes_no(name, f"Is there a {name}?", [name]) for name in findings]
    with Project.create(path, codebook=codebook) as project:
        project.add_notes(table)
        for one in project.each_task():
            refresh(Scoring(one.store, one.engine(), quiet), embed=False)
    table.unlink()


def seconds_to_run(*arguments: str) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([*APP, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def watch(terminal: int, seconds: float, sought: str = "") -> bool:
    """Read the screen until the pattern has been drawn, or for `seconds`."""
    drawn, deadline = b"", time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            drawn += os.read(terminal, 1 << 16)
            if sought and re.search(sought.encode(), STYLE.sub(b"", drawn)):
                return True
    return False


def clocks(pid: int) -> tuple[float, float]:
    """The time, and the CPU time of the screen's thread, which other programs do not lengthen."""
    on_cpu = Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]
    return time.perf_counter(), int(on_cpu) / 1e9


def time_screens(path: Path, *, several: bool, options: list[str]) -> dict[str, float]:
    terminal, other_end = pty.openpty()
    termios.tcsetwinsize(other_end, (40, 120))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    presses: dict[str, list[float]] = defaultdict(list)
    started = time.perf_counter()
    with subprocess.Popen([*APP, "--project", str(path), *options], **streams) as app:
        try:
            if not watch(terminal, 120, r"\d%|unsure"):
                raise SystemExit("The screen never showed a suggestion.")
            seconds = {"first screen, with its stored suggestion": time.perf_counter() - started}
            for name, key, sought in (WITH_SEVERAL if several else (CONFIRM,)) * ROUNDS:
                watch(terminal, READING_SECONDS)
                before = clocks(app.pid)
                os.write(terminal, key)
                if watch(terminal, 10, sought):  # a key is refused just after a suggestion changes
                    after = clocks(app.pid)
                    presses[name].append(after[0] - before[0])
                    presses[f"{name}, CPU"].append(after[1] - before[1])
        finally:
            app.terminate()
    for name, times in presses.items():
        seconds[f"{name}: median of {len(times)}"] = statistics.median(times)
        seconds[f"{name}: 95th percentile"] = float(np.percentile(times, 95))
        seconds[f"{name}: slowest"] = max(times)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument(
        "--make", nargs=2, type=int, metavar=("TASKS", "NOTES"), help="create the project first"
    )
    parser.add_argument("--threads")
    given = parser.parse_args()
    if given.make:
        make_project(given.project, *given.make)
    options = ["--threads", given.threads] if given.threads else []
    with tempfile.TemporaryDirectory() as folder, Project(given.project) as project:
        copy = Path(folder, "copy.db")
        project.backup(copy)
        seconds = {
            "--help": seconds_to_run("--help"),
            "status": seconds_to_run("status", "--project", str(copy)),
            **time_screens(copy, several=project.covers_several, options=options),
        }
    for name, value in seconds.items():
        print(f"{value:6.3f} s  {name}")


if __name__ == "__main__":
    main()
