"""The other screens and their keys. Each is imported when it is opened, for a quick start."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from textual.binding import Binding, BindingType
from textual.screen import Screen

from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.chips import Chip, Chips, keyed
from robust_icl_tui.workflow.project import Project


class Destination(NamedTuple):
    name: str
    about: str
    screen: Callable[[Project], Screen[Any]]
    of_task: bool = True
    """Whether it is given the task in view, and not the whole project."""


def _notes(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.notes.screen import NotesScreen

    return NotesScreen(project)


def _sources(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.sources.screen import SourcesScreen

    return SourcesScreen(project)


def _results(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.results.screen import ResultsScreen

    return ResultsScreen(project)


def _finish(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.finish.screen import FinishScreen

    return FinishScreen(project)


def _export(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.project.export import ExportScreen

    return ExportScreen(project, None)


def _project(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.project.screen import ProjectScreen

    return ProjectScreen(project)


def _history(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.project.history import HistoryScreen

    return HistoryScreen(project)


def _agreement(project: Project) -> Screen[Any]:
    from robust_icl_tui.tui.agreement.screen import AgreementScreen

    return AgreementScreen(project)


DESTINATIONS = {
    "n": Destination("Notes", "search, filter and change any review", _notes),
    "s": Destination("Sources", "which to trust, and their doubtful examples", _sources),
    "r": Destination("Results", "Table 1, and how often the app is right", _results, of_task=False),
    "a": Destination(
        "Finish", "set a goal, see when you may stop, and audit", _finish, of_task=False
    ),
    "e": Destination("Export", "save the labels as a spreadsheet", _export, of_task=False),
    "p": Destination("Project", "files, task, model and settings", _project, of_task=False),
    "h": Destination("History", "who did what, and when", _history, of_task=False),
    "g": Destination(
        "Agreement", "a second reviewer, kappa, and a second look", _agreement, of_task=False
    ),
}
_SELDOM = ("g", "h")
MENU_KEYS: list[BindingType] = [
    Binding(key, f"open('{key}')", f"{one.name}: {one.about}", show=False)
    for key, one in DESTINATIONS.items()
]


class Menu(Chips):
    """The top line. What it has no room for is still listed under `?`."""

    DEFAULT_CSS = "Menu { dock: top; height: 1; padding: 0 1; background: $panel; }"

    def show(self, reviewer: str) -> None:
        names = {key: line(one.name) for key, one in DESTINATIONS.items()}
        seldom = {key: names.pop(key) for key in _SELDOM}
        keys = names | {"q": line("Quit"), "i": line(reviewer, 20, "$muted")} | seldom
        press = self.app.simulate_key
        chips = [Chip(keyed(key, name), partial(press, key)) for key, name in keys.items()]
        self.set_chips([Chip(line("Review", style="bold $primary")), *chips])
