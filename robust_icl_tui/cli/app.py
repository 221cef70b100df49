"""Opening the app, on the user's project or on the demo."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_icl_tui.cli import common, models, sources
from robust_icl_tui.cli.common import Session, show
from robust_icl_tui.errors import InputError

if TYPE_CHECKING:
    from robust_icl_tui.workflow.project import Project


def open_app(session: Session) -> None:
    from robust_icl_tui.workflow.models import canonical_name

    model = session.model and canonical_name(session.model)
    if not common.is_interactive():
        raise InputError("The app needs a terminal. `robust-icl-tui --help` lists the commands.")
    project = session.open() if session.project.exists() else None
    if project and model:
        project.use_model(model)
    _run(session, project)


@common.command()
@common.hardware_options
@click.option("--headless", is_flag=True, help="Replay the answer key, and print what is learned.")
@click.option("--reset", is_flag=True, help="Forget the reviews made in the demo.")
def demo(session: Session, headless: bool, reset: bool) -> None:
    """Try the app on synthetic triage messages. Your own project is not touched."""
    from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
    from robust_icl_tui.catalog.finding import usual_model
    from robust_icl_tui.workflow.demo import open_demo, replay

    model = session.model or usual_model()
    context = click.get_current_context()
    if common.is_interactive() and not headless:
        project = open_demo(model=model, reset=reset, hardware=session.hardware)
        _run(session, context.with_resource(project))
        return
    models.fetch(model, DEFAULT_EMBEDDER)
    folder = Path(context.with_resource(tempfile.TemporaryDirectory()))
    project = open_demo(
        folder / "demo.db", model=model, hardware=session.hardware, triage_only=True
    )
    context.with_resource(project)
    with common.progress_bar() as progress:
        result = replay(project, progress)
    show(f"Trust in each source after {result.reviews} reviews (synthetic, model-labelled data):")
    sources.show_sources(project)
    show(
        f"\nAccuracy on the {result.unseen} notes that were not reviewed: "
        f"{result.right / result.unseen:.0%} ({result.right} right), with {project.model}."
    )


def _run(session: Session, project: "Project | None") -> None:
    from robust_icl_tui.tui.app import run

    code = run(project, path=session.project, model=session.model, hardware=session.hardware)
    click.get_current_context().exit(code)


COMMANDS = [demo]
