"""`init`, `task`, `status` and `export`: the project as a whole."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show, stale_notice
from robust_icl_tui.errors import PassphraseError
from robust_icl_tui.task import Label
from robust_icl_tui.words import count

STATUSES = ("pending", "predicted", "reviewed", "accepted", "failed")


@common.command()
@click.option("--question", help="What should be decided about each note.")
@click.option("--label", "labels", multiple=True, help="An answer; repeat for each.")
@click.option("--task", "task_file", type=FILE, help="A task.toml, in place of those two.")
@click.option("--embedder", metavar="NAME", help="A Hub id or a folder [all-MiniLM-L6-v2].")
@click.option("--encrypt", is_flag=True, help="Encrypt the file with a passphrase.")
@common.force_option
def init(
    session: Session,
    question: str | None,
    labels: Sequence[str],
    task_file: Path | None,
    embedder: str | None,
    encrypt: bool,
    force: bool,
) -> None:
    """Create a project. With no labels, they come from the first examples imported."""
    from robust_icl_tui.files.task_file import read_task
    from robust_icl_tui.workflow.project import Project

    if (question is None) == (task_file is None) or (task_file and labels):
        raise click.UsageError("Give either --question, with any --label, or --task.")
    Project.create(
        session.project,
        question,
        labels,
        task=read_task(task_file) if task_file else None,
        model=session.model,
        embedder=embedder,
        passphrase=new_passphrase() if encrypt else None,
        force=force,
    ).close()
    show(f"Created {session.project}.")
    say("Next: add-examples and add-notes, then run robust-icl-tui to review.")


def new_passphrase() -> str:
    if given := os.environ.get("ROBUST_ICL_PASSPHRASE"):
        return given
    if not common.is_interactive():
        raise PassphraseError("There is no terminal to ask at. Set ROBUST_ICL_PASSPHRASE.")
    say("A lost passphrase cannot be recovered.")
    return str(click.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True))


@common.command()
@click.option("--question", help="Reword the question.")
@click.option("--add-label", "added", multiple=True, metavar="LABEL", help="Add a label.")
@click.option("--task", "task_file", type=FILE, help="Take the whole task from a task.toml.")
def task(
    session: Session, question: str | None, added: Sequence[str], task_file: Path | None
) -> None:
    """Show or change the question and labels. No review is lost."""
    from robust_icl_tui.files.task_file import read_task

    project = session.open()
    wanted = read_task(task_file) if task_file else project.task
    labels = (*wanted.labels, *(Label(name.strip()) for name in added))
    wanted = replace(
        wanted, question=wanted.question if question is None else question, labels=labels
    )
    if wanted != project.task:
        project.change_task(wanted)
        say(f"The task is changed. {stale_notice(project)}")
    show(project.task.question)
    for label in project.task.labels:
        show(f"- {label.name}: {label.description}" if label.description else f"- {label.name}")


@common.command()
@common.json_option
def status(session: Session, as_json: bool) -> None:
    """Count the examples, and the notes by status."""
    project = session.open()
    counts = project.status()
    if as_json:
        common.show_json(counts)
        return
    show(f"{session.project}: {project.task.question}")
    show(f"Model {project.model}, strategy {project.settings.strategy}")
    for name, number in counts.items():
        show(f"{number:>9,} {'  ' * (name in STATUSES)}{name}")
    if notice := stale_notice(project):
        say(notice)


@common.command()
@click.argument("file", type=FILE)
@click.option("--with-text", is_flag=True, help="Include the notes' text.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(STATUSES),
    help="Only these; repeatable.",
)
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), help="Only labels this sure, or a person's."
)
@common.force_option
def export(session: Session, file: Path, **options: Any) -> None:
    """Write a row for each note to a .csv, .xlsx or .jsonl file."""
    show(f"Wrote {count(session.open().export(file, **options), 'note')} to {file}.")


COMMANDS = [init, task, status, export]
