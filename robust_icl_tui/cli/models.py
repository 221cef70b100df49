"""`models`: the catalogue."""

from contextlib import suppress

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import Session, say, show
from robust_icl_tui.errors import ModelMissingError, RobustIclError


@click.group()
@common.project_options
def models() -> None:
    """List, download and locate models."""


@common.command("list")
@common.hardware_options
@common.json_option
def list_models(session: Session, as_json: bool) -> None:
    """Show the models, their time on your notes, and the best one for this machine."""
    from dataclasses import asdict

    from robust_icl_tui.workflow.project import Project
    from robust_icl_tui.workflow.recommending import about, recommend

    work = None
    with (
        suppress(RobustIclError),
        Project(session.project) as project,
    ):  # it may be absent or locked
        work = project.workload()
    found = recommend(work, session.hardware)
    if as_json:
        common.show_json(
            [
                asdict(model)
                | {"recommended": model.name == found.model}
                | {"seconds": round(found.seconds.get(model.name, 0)) or None}
                for model in found.models
            ]
        )
        return
    rows = [
        (
            model.name,
            f"{model.size_gb:.1f} GB",
            "installed" if model.installed else "",
            about(found.seconds[model.name]) if model.name in found.seconds else "",
            model.about + ("" if model.suits else " (too large for this machine)"),
        )
        for model in found.models
    ]
    common.show_table(("Name", "Size", "", "Time", "About"), rows)
    show(f"\nRecommended for this machine: {found.model}.\n{found.basis}")


@common.command()
@click.argument("name")
@click.option("--embedder", metavar="NAME", help="A Hub id or a folder [all-MiniLM-L6-v2].")
def pull(_: Session, name: str, embedder: str | None) -> None:
    """Download a model and the embedder. No project is opened."""
    from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
    from robust_icl_tui.catalog.finding import find_model

    fetch(name, embedder or DEFAULT_EMBEDDER)
    say(f"{name} and the embedder are installed.")
    show(str(find_model(name).resolve()))


@common.command()
@click.argument("name")
def path(_: Session, name: str) -> None:
    """Print the path of a model's GGUF file."""
    from robust_icl_tui.catalog.finding import find_model

    show(str(find_model(name).resolve()))


def fetch(model: str | None, embedder: str) -> None:
    from robust_icl_tui.catalog.pulling import pull

    with common.progress_bar() as progress:
        pull(model, embedder, progress)


def offer_download(model: str, embedder: str) -> None:
    """Nothing is downloaded unless someone at the keyboard agrees."""
    from robust_icl_tui.catalog.finding import find_model

    try:
        find_model(model)
    except ModelMissingError:
        if not _agrees_to_download(model):
            raise
        fetch(model, embedder)


def offer_embedder(embedder: str) -> None:
    """If it stays missing, the first text to be embedded says so. The project may have none."""
    from robust_icl_tui.catalog.finding import find_embedder

    try:
        find_embedder(embedder)
    except ModelMissingError:
        if _agrees_to_download(embedder):
            fetch(None, embedder)


def _agrees_to_download(name: str) -> bool:
    question = f"{name} is not installed. Download it now?"
    return common.is_interactive() and click.confirm(question, err=True)


for _command in (list_models, pull, path):
    models.add_command(_command)
COMMANDS = [models]
