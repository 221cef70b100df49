"""Progress on standard error: bars with the time left in a terminal, and plain lines elsewhere."""

import time
from typing import Self

from rich import progress as rich
from rich.console import Console

from robust_icl_tui.cli.output import printable, say

_LINE_SECONDS = 15


class ProgressBar:
    """One bar is shown at a time. Each kind of work keeps its own, so a pause keeps its pace."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bars = rich.Progress(
            rich.SpinnerColumn(),
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TextColumn("{task.fields[count]}"),
            rich.TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=1800,  # new prompts stall the count for minutes at a time
            disable=not console.is_terminal,
        )
        self._tasks: dict[str, rich.TaskID] = {}
        self._last_line = 0.0

    def __enter__(self) -> Self:
        if not self._bars.disable:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def __call__(self, doing: str, done: int, total: int) -> None:
        count = f"{done:,} of {total:,}" if total else ""
        if total and doing.startswith("Downloading"):
            count = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
        is_new = doing not in self._tasks
        if is_new:
            self._tasks[doing] = self._bars.add_task(printable(doing), total=None, count=count)
        for task in self._bars.tasks:
            if task.id == self._tasks[doing]:
                if done < task.completed:
                    self._bars.reset(task.id)
                self._bars.update(task.id, completed=done, total=total or None, count=count)
                if self._bars.disable and (
                    is_new or time.monotonic() > self._last_line + _LINE_SECONDS
                ):
                    self._say(doing, count, task.time_remaining)
            self._bars.update(task.id, visible=task.id == self._tasks[doing])

    def _say(self, doing: str, count: str, seconds: float | None) -> None:
        left = f", about {seconds // 60:.0f}:{seconds % 60:02.0f} left" if seconds else ""
        say(f"{doing}: {count}{left}" if count else f"{doing}...")
        self._last_line = time.monotonic()
