"""`task`: showing and changing the codebook, or one task in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show, stale_notice
from robust_icl_tui.cli.imports import merges
from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Label, Task

if TYPE_CHECKING:
    from robust_icl_tui.workflow.project import Project


@common.command()
@click.option("--question", help="Change the question.")
@click.option("--add-label", "added", multiple=True, metavar="LABEL", help="Add a label.")
@click.option("--remove-label", "removed", multiple=True, metavar="LABEL", help="If it is unused.")
@click.option(
    "--merge", multiple=True, metavar="LABEL=LABEL", help="Turn the first into the other."
)
@click.option("--task", "task_file", type=FILE, help="Take the whole task from a task.toml.")
@click.option("--reword", is_flag=True, help="It asks the same, so the answers so far stand.")
@click.option("--new-question", is_flag=True, help="It asks something else, so it is a new task.")
@click.option("--label", "labels", multiple=True, help="An answer to the new question; repeat.")
@click.option("--codebook", "book", type=FILE, help="Add and update tasks from a codebook.")
@click.option("--terms", metavar="A|B", help="Words that point to yes, or `LABEL: A|B`.")
@click.option("--only-if", metavar="TASK=LABEL", help="Where it applies; '' for everywhere.")
@click.option("--roll-up", type=click.Choice(named_task.ROLL_UPS), help="From notes to a patient.")
@click.option("--rename", metavar="NAME", help="Give the task another name.")
@click.option("--move", type=int, metavar="N", help="Make it the Nth task.")
@click.option("--retire/--restore", "retired", default=None, help="Stop asking it, or ask again.")
def task(
    session: Session,
    question: str | None,
    added: Sequence[str],
    removed: Sequence[str],
    merge: Sequence[str],
    task_file: Path | None,
    reword: bool,
    new_question: bool,
    labels: Sequence[str],
    book: Path | None,
    **edits: Any,
) -> None:
    """Show or change the questions and their labels. No review is lost."""
    from robust_icl_tui.files.task_file import read_task
    from robust_icl_tui.workflow import relabelling
    from robust_icl_tui.workflow.codebook import editing

    edits = {name: value for name, value in edits.items() if value is not None}
    asks = question is not None or bool(task_file)
    if reword and new_question:
        raise click.UsageError("Give --reword or --new-question, not both.")
    if (reword or new_question) and not (asks or book):
        raise click.UsageError("Give the question too, with --question or --task.")
    if labels and not new_question:
        raise click.UsageError("--label goes with --new-question. To add one, use --add-label.")
    if book and (asks or added or edits or new_question):
        raise click.UsageError("Give --codebook alone, or with --reword.")
    if (removed or merge) and (asks or added or edits or book):
        raise click.UsageError("Give --remove-label and --merge without other changes.")
    whole = replace(session, task_name=None).open()
    name = session.task_name
    if book:
        _apply(whole, book, reword)
    given = read_task(task_file) if task_file else None
    is_new = name is not None and not named_task.find(whole.codebook, name)
    if new_question and (is_new or labels or (name is None and whole.covers_several)):
        wanted = _changed(given or Task(question or "", tuple(map(Label, labels))), question, added)
        project = _add(whole, wanted, name if is_new else None, edits)
    elif name is not None and edits.keys() == {"retired"} and whole.run(editing.is_group, name):
        whole.run(editing.retire if edits["retired"] else editing.restore, name)
        project = whole
    else:
        project = whole if name is None else whole.of_task(name)
        if removed or merge:
            project.one_task().run(relabelling.relabel, removed, merges(merge))
            say("The labels are changed. `predict` will redo the predictions.")
        if asks or added or edits:
            one = project.of_task(project.one_task().task_name)
            wanted = _changed(given or one.task, question, added)
            project = _change(one, wanted, reword, new_question, edits)
    _show_codebook(project) if project.covers_several else _show_task(project)


def read_codebook(path: Path) -> list[NamedTask]:
    """Its tasks, after saying what was left out."""
    from robust_icl_tui.files import codebook_file

    found = codebook_file.read_codebook(path)
    for notice in found.left_out:
        say(notice)
    return found.tasks


def _apply(project: "Project", book: Path, reword: bool) -> None:
    from robust_icl_tui.workflow.codebook import editing

    tasks = read_codebook(book)
    if not reword and common.is_interactive():
        for one in project.run(editing.answered_and_reworded, tasks):
            say(f"{one.name} has asked: {project.of_task(one.name).task.question}")
            say(f"The codebook asks: {one.task.question}")
            if not (reword := click.confirm("Do its answers so far stand for that?", err=True)):
                break
    change = project.change_codebook(tasks, reword=reword)
    said = {"Added": change.added, "Changed": change.changed, "Not listed, but kept": change.absent}
    for what, names in said.items():
        if names:
            say(f"{what}: {', '.join(names)}.")
    if notice := stale_notice(project):
        say(notice)


def _changed(task: Task, question: str | None, added: Sequence[str]) -> Task:
    labels = (*task.labels, *(Label(name.strip()) for name in added))
    return replace(task, question=task.question if question is None else question, labels=labels)


def _add(project: "Project", task: Task, name: str | None, edits: dict[str, Any]) -> "Project":
    from robust_icl_tui.workflow.codebook import editing

    added = project.of_task(project.run(editing.add_question, task, name, **edits))
    say(f"Added the task {added.task_name}. The other tasks keep their answers.")
    return added


def _change(
    project: "Project", wanted: Task, reword: bool, new_question: bool, edits: dict[str, Any]
) -> "Project":
    """Gives the task that now asks `wanted`."""
    from robust_icl_tui.workflow import tasks
    from robust_icl_tui.workflow.codebook import editing

    old, kept = project.task, project.run(tasks.describe_kept)
    is_answered = project.run(tasks.needs_asking, wanted)
    unsaid = is_answered and not (reword or new_question)
    if unsaid and common.is_interactive():
        new_question, unsaid = _is_another_question(old.question, kept), False
    if new_question and is_answered:
        return _add(project, tasks.apart_from(old, wanted), None, edits)
    project.run(editing.edit, task=wanted, **edits)
    if project.task == old and not edits:
        return project
    say(f"The task is changed. {stale_notice(project)}")
    if unsaid:
        say(
            f"This was taken as a rewording, so the answers so far ({kept}) now stand for the "
            "new words. If it is another question, change it back. To say which it is, pass "
            "--reword or --new-question."
        )
    for notice in project.rewordings():
        say(notice)
    return project


def _is_another_question(old: str, kept: str) -> bool:
    say(f"The question has been: {old}")
    say(f"A rewording keeps the answers so far ({kept}). Another question becomes a new task.")
    choices = click.Choice(("rewording", "another"), case_sensitive=False)
    return bool(click.prompt("Which is this?", type=choices, err=True) == "another")


def _show_task(project: "Project") -> None:
    from robust_icl_tui.workflow.codebook.tasks import lookup

    named = project.run(lookup, project.task_name)
    show(named.task.question)
    for label in named.task.labels:
        terms = f" (terms: {', '.join(label.terms)})" if label.terms else ""
        show(f"- {label.name}{f': {label.description}' if label.description else ''}{terms}")
    if named.rules.only_if:
        say(f"It applies only if {named.rules.only_if}.")
    if named.retired:
        say("It is retired. --restore asks it again.")


def _show_codebook(project: "Project") -> None:
    from robust_icl_tui.workflow.codebook.tasks import listed

    rows = [
        (
            *(str(place), one.name, "|".join(one.task.names), one.roll_up),
            one.task.question + (f" (only if {one.rules.only_if})" if one.rules.only_if else ""),
        )
        for place, one in enumerate(project.codebook, 1)
    ]
    common.show_table(("", "Task", "Labels", "By patient", "Question"), rows)
    if retired := [one.name for one in project.run(listed, retired=True) if one.retired]:
        say(f"Retired: {', '.join(retired)}.")
