"""Watching the project's file while the app has it open."""

from typing import Any

from textual.app import App

from robust_icl_tui.workflow.maintenance import the_file
from robust_icl_tui.workflow.project import Project

_CHECK_SECONDS = 0.25
_WARNING_SECONDS = 20


def watch_file(app: App[Any], project: Project) -> None:
    """If the file goes, the timer's error ends the app, and says where the work is."""
    for warning in project.run(the_file.warnings):
        app.notify(warning, severity="warning", timeout=_WARNING_SECONDS)
    app.set_interval(_CHECK_SECONDS, lambda: project.run(the_file.check))
