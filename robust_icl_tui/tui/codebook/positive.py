"""Asking which of a task's two answers is the finding, once, before anything depends on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.widgets import OptionList, Static

from robust_icl_tui.codebook import named_task, roll_up
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.dialogs import box
from robust_icl_tui.tui.widgets.fields import Listing, padded
from robust_icl_tui.tui.widgets.frame import Dialog


class PositiveDialog(Dialog[str]):
    """Dismissed with a label's name, "neither", or None."""

    DEFAULT_CSS = """
    PositiveDialog Listing { height: 3; margin-top: 1; }
    PositiveDialog #why { color: $muted; }
    """

    def __init__(self, one: NamedTask) -> None:
        super().__init__()
        self._one = one
        self._names = [*(one.task.names[at] for at in one.task.opposites), "neither"]

    def compose(self) -> ComposeResult:
        width = min(max(map(len, self._names)), 20) + 2
        rules = (roll_up.describe(_stated(self._one, name)) for name in self._names)
        choices = Listing(
            *(
                padded(name, width, "bold") + line(rule)
                for name, rule in zip(self._names, rules, strict=True)
            )
        )
        choices.highlighted = None  # so that a stray Enter cannot answer
        question = Static(plain(self._one.task.question).stylize("bold"))
        why = Static(roll_up.WHY_POSITIVE, id="why")
        keys = "↑ ↓ choose · enter save · esc later"
        yield box("Which answer is the finding?", question, why, choices, hint=keys)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(self._names[event.option_index])


def ask_positive(
    app: Shell, tasks: Sequence[NamedTask], then: Callable[[], object], *, by_patient: bool = False
) -> None:
    """Ask about the project's tasks that are in doubt, and go on unless the user puts it off."""
    if not (doubtful := roll_up.in_doubt(tasks, by_patient=by_patient)):
        then()
        return

    def save(label: str) -> None:
        app.project.of_task(doubtful[0].id).edit_task(positive=label)
        app.project_changed()
        ask_positive(app, doubtful[1:], then)

    def answered(label: str | None) -> None:
        if label:
            app.write(partial(save, label))

    app.push_screen(PositiveDialog(doubtful[0]), answered)


async def with_positives(app: Shell, tasks: Sequence[NamedTask]) -> list[NamedTask]:
    """Tasks that are about to be added, with what the user says of those in doubt."""
    tasks = list(tasks)
    for one in roll_up.in_doubt(tasks):
        if not (label := await app.push_screen_wait(PositiveDialog(one))):
            break
        tasks[tasks.index(one)] = _stated(one, label)
    return tasks


def _stated(one: NamedTask, label: str) -> NamedTask:
    return replace(one, task=named_task.with_positive(one.task, label))
