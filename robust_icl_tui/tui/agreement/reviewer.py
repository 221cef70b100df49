"""Changing who is reviewing."""

from collections.abc import Callable

from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.widgets.dialogs import Ask
from robust_icl_tui.workflow.project import Project


def ask_for_name(project: Project, title: str, about: str, name: str = "") -> Ask:
    if known := project.reviewers():
        about += f"\n\nSo far: {', '.join(known)}."
    return Ask(title, about, name)


async def change_reviewer(app: Shell, then: Callable[[], object]) -> None:
    """Bind it with priority, so that the field is there for the next key typed."""

    def typed(name: str | None) -> None:
        if name is not None:
            with app.showing_errors():
                app.project.change_reviewer(name)
                then()

    about = (
        "Answers are recorded under this name, and skips and undo are its own. It is a record, "
        "not a login."
    )
    now = app.project.reviewer
    await app.push_screen(ask_for_name(app.project, "Who is reviewing?", about, now), typed)
