"""The project at a glance, and the way to everything that can be added or changed later."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual import on
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.files.columns import Kind
from robust_icl_tui.tui.codebook.screen import TASK_SCREENS, CodebookScreen, task_entries
from robust_icl_tui.tui.importing.screen import ImportScreen
from robust_icl_tui.tui.importing.undo import UndoImportScreen
from robust_icl_tui.tui.project.settings import ModelScreen, SettingsScreen
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.fields import Listing, hint, padded
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.tui.widgets.saving import BackupScreen
from robust_icl_tui.tui.widgets.steps import describe_examples
from robust_icl_tui.words import count
from robust_icl_tui.workflow.project import Project

_SCREENS: dict[str, Callable[[Project], Form[None]]] = {
    **TASK_SCREENS,
    "codebook": CodebookScreen,
    "model": ModelScreen,
    "settings": SettingsScreen,
    "backup": BackupScreen,
    "undo-import": UndoImportScreen,
}


def _entry(id: str, title: str, state: str) -> Option:
    return Option(padded(title, 16, "bold") + line(state), id)


class ProjectScreen(Form[None]):
    HELP = """Choose a line with Enter or a click. Before a change, you are told how many
    predictions it makes stale. No change loses a review."""

    def __init__(self, project: Project) -> None:
        self._project, self._menu = project, Listing()
        step = Step(hint("Add to the project or change it. No review is ever lost."), self._menu)
        step.NEXT = ""
        super().__init__("Project", str(project.path.resolve()), step)
        self._folder: Path | None = None

    def on_screen_resume(self) -> None:
        self._project.follow_codebook()
        self._show(None if self._project.covers_several else self._project.status())
        if self._project.covers_several:  # counting for every task takes a while
            self.app.fetch(Project.status, self._show)

    def _show(self, counts: dict[str, int] | None) -> None:
        project = self._project
        names, settings = [one.name for one in project.codebook], project.settings
        method = f"{settings.strategy}, {settings.committee} prompts of {settings.shots} examples"
        listed = f"{count(len(names), 'question')}: {', '.join(names)}"
        entries = [
            _entry("examples", "Add examples", describe_examples(project)),
            _entry("notes", "Add notes", count(counts["notes"], "note") if counts else ""),
            _entry("reviews", "Add reviews", count(counts["reviewed"], "review") if counts else ""),
            None,
            *([] if project.covers_several else task_entries(project)[:-1]),
            _entry("codebook", "Codebook", listed if names[1:] else "Ask more of the same notes"),
            None,
            _entry("model", "Model", Path(project.model).name),
            _entry("settings", "Settings", method),
            None,
            _entry("backup", "Back up", "Save a copy of the whole project"),
            _entry("undo-import", "Undo an import", "Take back what a file added"),
        ]
        self._menu.fill(entries)

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        match event.option_id:
            case "examples" | "notes" | "reviews" as kind:
                self.attempt(partial(self._import, kind))
            case str(name) if self.is_active:
                self.app.push_screen(_SCREENS[name](self._project))

    async def _import(self, kind: Kind) -> None:
        if plans := await self.app.push_screen_wait(
            ImportScreen(self._project, kind, self._folder)
        ):
            self._folder = plans[-1].file.path.parent
            self.app.project_changed()
