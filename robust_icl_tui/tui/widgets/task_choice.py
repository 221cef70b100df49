"""Changing the task that a screen shows."""

from collections.abc import Callable

from textual.binding import Binding

from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.workflow.project import Project

TASK_KEY = Binding("t", "task", "Task", tooltip="Show another task", priority=True)
"""For a screen that defines `action_task()`."""


def has_several(project: Project) -> bool:
    return len(project.codebook) > 1


def about_task(project: Project) -> str:
    """What goes before a title's detail. Nothing, where there is one task."""
    return f"{project.task_name} · " if has_several(project) else ""


async def choose_task(app: Shell, shown: Project, then: Callable[[Project], object]) -> None:
    tasks = shown.codebook
    labels = [Label(one.name, one.task.question) for one in tasks]
    place = next((at for at, one in enumerate(tasks) if one.name == shown.task_name), 0)

    def picked(index: int | None) -> None:
        if index is not None:
            then(shown.of_task(tasks[index].id))

    await app.push_screen(LabelPicker(labels, "Show which task?", place), picked)
