"""`init` and `status`: the project as a whole."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show, stale_notice
from robust_icl_tui.cli.task import (
    answer_options,
    form_option,
    mention_positive,
    read_codebook,
    task,
)
from robust_icl_tui.codebook.task import Label, Task, proposed_type
from robust_icl_tui.errors import PassphraseError
from robust_icl_tui.words import count

if TYPE_CHECKING:
    from robust_icl_tui.workflow.project import Project


@common.command()
@click.option("--question", help="What should be decided about each note.")
@click.option("--label", "labels", multiple=True, help="An answer; repeat for each.")
@click.option("--task", "task_file", type=FILE, help="A task.toml, in place of those two.")
@click.option("--codebook", type=FILE, help="Several questions: a table, TOML or REDCap's.")
@form_option
@answer_options
@click.option("--embedder", metavar="NAME", help="A Hub id or a folder [all-MiniLM-L6-v2].")
@click.option("--encrypt", is_flag=True, help="Encrypt the file with a passphrase.")
@common.force_option
def init(
    session: Session,
    question: str | None,
    labels: Sequence[str],
    task_file: Path | None,
    codebook: Path | None,
    embedder: str | None,
    encrypt: bool,
    force: bool,
    forms: Sequence[str],
    **options: str | None,
) -> None:
    """Create a project. With no labels, they come from the first examples imported."""
    from robust_icl_tui.files.task_file import read_task
    from robust_icl_tui.workflow.codebook.editing import with_cells
    from robust_icl_tui.workflow.project import Project

    cells = {name: value for name, value in options.items() if value is not None}
    given = [one for one in (question, task_file, codebook) if one is not None]
    if len(given) != 1 or (labels and question is None):
        raise click.UsageError(
            "Give either --question, with any --label, or --task, or --codebook."
        )
    if (cells and codebook) or (forms and not codebook):
        raise click.UsageError("--form goes with --codebook, and a task's options go without it.")
    tasks, one = read_codebook(codebook, forms) if codebook else None, None
    if not tasks:
        named = tuple(Label(name.strip()) for name in labels)
        one = read_task(task_file) if task_file else Task(question or "", named)
        if labels and cells.get("type", "labels") != "labels":
            raise click.UsageError(f"A {cells['type']} takes no --label.")
        one = with_cells(one, cells)
    project = Project.create(
        session.project,
        task=one,
        codebook=tasks,
        task_name=None if tasks else session.task_name,
        model=session.model,
        embedder=embedder,
        passphrase=new_passphrase() if encrypt else None,
        force=force,
    )
    with project:
        listed = f", with {count(len(tasks), 'task')}" if tasks else ""
        show(f"Created {session.project}{listed}.")
        mention_positive(project)
    if one and not one.labels and (kind := proposed_type(one.question)) != "labels":
        say(f"Its labels will come from the examples. To ask for a {kind}: `task --type {kind}`.")
    say("Next: add-examples and add-notes, then run robust-icl-tui to review.")


def new_passphrase() -> str:
    if given := os.environ.get("ROBUST_ICL_PASSPHRASE"):
        return given
    if not common.is_interactive():
        raise PassphraseError("There is no terminal to ask at. Set ROBUST_ICL_PASSPHRASE.")
    say("A lost passphrase cannot be recovered.")
    return str(click.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True))


@common.command()
@common.json_option
def status(session: Session, as_json: bool) -> None:
    """Count the examples, and the notes by status."""
    project = session.open()
    if project.covers_several:
        _show_tasks(project, as_json)
        return
    counts = project.status()
    if as_json:
        common.show_json(counts)
        return
    show(f"{session.project}: {project.task.question}")
    show(f"Model {project.model}, strategy {project.settings.strategy}")
    for name, number in counts.items():
        show(f"{number:>9,} {'  ' * (name not in ('examples', 'notes'))}{name}")
    for notice in filter(None, (stale_notice(project), *project.claims())):
        say(notice)


def _show_tasks(project: "Project", as_json: bool) -> None:
    tasks = project.each_task()
    counts = {one.task_name: one.status() for one in tasks}
    totals = project.status()
    if as_json:
        common.show_json(totals | {"tasks": counts})
        return
    show(f"{project.path}: {count(len(tasks), 'task')}, {count(totals.pop('notes'), 'note')}")
    show(f"Model {project.model}, strategy {project.settings.strategy}")
    rows = [(name, *(f"{own.get(key, 0):,}" for key in totals)) for name, own in counts.items()]
    common.show_table(("Task", *map(str.capitalize, totals)), rows)
    claims = (f"{one.task_name}: {claim}" for one in tasks for claim in one.claims())
    for notice in filter(None, (stale_notice(project), *claims)):
        say(notice)


COMMANDS = [init, task, status]
