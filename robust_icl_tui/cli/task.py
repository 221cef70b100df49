"""`task`: showing and changing the codebook, or one task in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show, stale_notice
from robust_icl_tui.cli.imports import merges
from robust_icl_tui.codebook import named_task, roll_up
from robust_icl_tui.codebook.named_task import NamedTask, describe_answers
from robust_icl_tui.codebook.task import TASK_TYPES, Label, Task
from robust_icl_tui.errors import InputError

if TYPE_CHECKING:
    from robust_icl_tui.workflow.project import Project


form_option = click.option(
    "--form", "forms", multiple=True, metavar="NAME", help="Only this REDCap form; repeatable."
)
answer_options = common.stacked(
    click.option("--terms", metavar="A|B", help="Where to look, or `LABEL: A|B` to point to one."),
    click.option("--positive", metavar="LABEL", help="The label that is the finding, or neither."),
    click.option("--type", type=click.Choice(TASK_TYPES), help="What it takes [labels]."),
    click.option("--unit", help="Of a number, such as mm."),
    click.option("--min", metavar="VALUE", help="The least number, or earliest date."),
    click.option("--max", metavar="VALUE", help="The greatest, or latest."),
    click.option("--tolerance", metavar="N", help="How far out is still right: 2, 5% or days."),
)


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
@form_option
@answer_options
@click.option("--only-if", metavar="TASK=LABEL", help="Where it applies; '' for everywhere.")
@click.option("--check", metavar="RULE", help="As in 'positive <= examined'; '' for none.")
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
    forms: Sequence[str],
    **edits: Any,
) -> None:
    """Show or change the questions and their labels. No review is lost."""
    from robust_icl_tui.files.task_file import read_task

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
    if forms and not book:
        raise click.UsageError("--form goes with --codebook.")
    if (removed or merge) and (asks or added or edits or book):
        raise click.UsageError("Give --remove-label and --merge without other changes.")
    whole = replace(session, task_name=None).open()
    name = session.task_name
    if book:
        _apply(whole, read_codebook(book, forms), reword)
    given = read_task(task_file) if task_file else None
    known = [*whole.codebook, *whole.retired_tasks]
    is_new = name is not None and not named_task.find(known, name)
    if new_question and (is_new or labels or (name is None and whole.covers_several)):
        wanted = _changed(given or Task(question or "", tuple(map(Label, labels))), question, added)
        project = _add(whole, wanted, name if is_new else None, edits)
    elif name is not None and edits.keys() == {"retired"} and named_task.in_group(known, name):
        whole.retire(name, edits["retired"])
        project = whole
    else:
        project = whole if name is None else whole.of_task(name)
        if removed or merge:
            project.relabel(removed, merges(merge))
            say("The labels are changed. `predict` will redo the predictions.")
        if asks or added or edits:
            one = project.of_task(project.one_task().task_name)
            wanted = _changed(given or one.task, question, added)
            project = _change(one, wanted, reword, new_question, edits)
    if book or asks:
        mention_positive(project)
    if book or asks or "terms" in edits:
        for words in project.missing_terms():
            say(words)
    _show_codebook(project) if project.covers_several else _show_task(project.named_task)


def read_codebook(path: Path, forms: Sequence[str]) -> list[NamedTask]:
    """Its tasks, after saying what was left out."""
    from robust_icl_tui.files import codebook_file

    found = codebook_file.read_codebook(path, forms)
    for notice in found.left_out:
        say(notice)
    return found.tasks


def mention_positive(project: "Project") -> None:
    """Ask which label is the finding where that is in doubt, or else say how to tell it."""
    doubtful = roll_up.in_doubt(one.named_task for one in project.each_task())
    if doubtful and common.is_interactive():
        ask_positive(project, doubtful)
    elif doubtful:
        say(str(roll_up.PositiveUnknown(doubtful)))


def ask_positive(project: "Project", tasks: Sequence[NamedTask]) -> None:
    say(roll_up.WHY_POSITIVE)
    for one in tasks:
        names = [*(one.task.names[at] for at in one.task.opposites), "neither"]
        say(f"{one.name}: {one.task.question}")
        for number, name in enumerate(names, 1):
            say(f"  {number} {name}")
        number = click.prompt("Which is the finding?", type=click.IntRange(1, 3), err=True)
        view = project.of_task(one.id)
        view.edit_task(positive=names[number - 1])
        say(f"So {roll_up.describe(view.named_task)}.")


def _apply(project: "Project", tasks: Sequence[NamedTask], reword: bool) -> None:
    from robust_icl_tui.workflow.codebook.editing import Reworded

    try:
        change = project.change_codebook(tasks, reword=reword)
    except Reworded as found:
        if not (common.is_interactive() and all(map(_answers_stand, found.changes))):
            raise
        change = project.change_codebook(tasks, reword=True)
    said = {"Added": change.added, "Changed": change.changed, "Not listed, but kept": change.absent}
    for what, names in said.items():
        if names:
            say(f"{what}: {', '.join(names)}.")
    if notice := stale_notice(project):
        say(notice)


def _answers_stand(change: str) -> bool:
    say(change)
    return click.confirm("Do its answers so far stand for that?", err=True)


def _changed(task: Task, question: str | None, added: Sequence[str]) -> Task:
    labels = (*task.labels, *(Label(name.strip()) for name in added))
    return replace(task, question=task.question if question is None else question, labels=labels)


def _add(project: "Project", task: Task, name: str | None, edits: dict[str, Any]) -> "Project":
    added = project.add_task(task, name, **edits)
    say(f"Added the task {added.task_name}. The other tasks keep their answers.")
    return added


def _change(
    project: "Project", wanted: Task, reword: bool, new_question: bool, edits: dict[str, Any]
) -> "Project":
    """Gives the task that now asks `wanted`."""
    from robust_icl_tui.workflow.tasks import apart_from

    old, kept = project.task, project.answers_under(wanted)
    if kept and not (reword or new_question):
        if not common.is_interactive():
            raise InputError(
                f"The question has answers ({kept}). If it still asks the same, pass --reword, and "
                "they stand. If it is another question, pass --new-question."
            )
        new_question = _is_another_question(old.question, kept)
    if new_question and kept:
        return _add(project, apart_from(old, wanted), None, edits)
    project.edit_task(task=wanted, **edits)
    if project.task == old and not edits:
        return project
    say(f"The task is changed. {stale_notice(project)}")
    for notice in project.rewordings():
        say(notice)
    return project


def _is_another_question(old: str, kept: str) -> bool:
    say(f"The question has been: {old}")
    say(f"A rewording keeps the answers so far ({kept}). Another question becomes a new task.")
    choices = click.Choice(("rewording", "another"), case_sensitive=False)
    return bool(click.prompt("Which is this?", type=choices, err=True) == "another")


def _show_task(named: NamedTask) -> None:
    task = named.task
    show(task.question)
    if task.answer_type.takes_value:
        show(
            f"- {task.answer_type.hint}"
            + f", right to within {task.tolerance}" * bool(task.tolerance)
        )
    else:
        for label in (task.labels[at] for at in task.listed):
            terms = f" (terms: {', '.join(label.terms)})" if label.terms else ""
            show(f"- {label.name}{f': {label.description}' if label.description else ''}{terms}")
    if task.terms:
        say(f"It looks near: {', '.join(task.terms)}.")
    if named.rules.only_if:
        say(f"It applies only if {named.rules.only_if}.")
    for check in named.rules.checks:
        say(f"Check: {check}.")
    if task.labels:
        say(f"By patient: {roll_up.describe(named)}.")
    if named.retired:
        say("It is retired. --restore asks it again.")


def _show_codebook(project: "Project") -> None:
    rows = [
        (
            *(str(place), one.name, describe_answers(one.task), roll_up.in_brief(one)),
            one.task.question + (f" (only if {one.rules.only_if})" if one.rules.only_if else ""),
        )
        for place, one in enumerate(project.codebook, 1)
    ]
    common.show_table(("", "Task", "Answers", "By patient", "Question"), rows)
    for check in dict.fromkeys(check for one in project.codebook for check in one.rules.checks):
        say(f"Check: {check}.")
    if retired := [one.name for one in project.retired_tasks]:
        say(f"Retired: {', '.join(retired)}.")
