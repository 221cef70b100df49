"""Making tasks of what a user types into a form. Nothing here touches a project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.codebook_file import read_codebook as read_codebook
from robust_icl_tui.files.codebook_table import terms_of as terms_of
from robust_icl_tui.files.codebook_table import with_terms as with_terms


@dataclass(frozen=True)
class Typed:
    question: str
    name: str
    """Empty, for one made from the question."""
    rules: Rules


def question(
    typed: Typed,
    answers: Sequence[str],
    terms: str,
    old: NamedTask | None,
    others: Sequence[NamedTask],
) -> NamedTask:
    """With no answers it is yes/no. A label of `old` keeps what the form does not show of it."""
    if len(answers) == 1:
        raise InputError("Type two answers or more, one on each line, or none for yes and no.")
    known = {label.name: label for label in old.task.labels} if old else {}
    usual = old.task.names if old and named_task.is_yes_no(old.task) else ("yes", "no")
    labels = tuple(known.get(name) or Label(name) for name in answers or usual)
    task = with_terms(Task(typed.question.strip(), labels), terms)
    name = typed.name or named_task.name_for(task.question, _taken(others))
    return named_task.with_defaults(NamedTask(name, task, typed.rules))


def findings(typed: Typed, lines: Sequence[str], others: Sequence[NamedTask]) -> list[NamedTask]:
    """A group, from lines such as `Pleural effusion = effusion, fluid`.

    The findings' columns begin with the group's name only if one was typed.
    """
    if not lines:
        raise InputError("Type at least one finding.")
    Task(typed.question)  # refuses an empty one
    group = typed.name or named_task.name_for("findings", _taken(others))
    rules: dict[str, Any] = {"only_if": typed.rules.only_if, "roll_up": typed.rules.roll_up}
    tasks = []
    for option, _, terms in (line.partition("=") for line in lines):
        box = named_task.tick_box(group, typed.question.strip(), option.strip(), **rules)
        task = with_terms(box.task, terms) if terms.strip() else box.task
        name = box.name if typed.name else box.name.removeprefix(f"{group}_")
        tasks.append(replace(box, name=name, task=task))
    return tasks


def _taken(tasks: Sequence[NamedTask]) -> list[str]:
    return [name for one in tasks for name in (one.name, one.rules.group) if name]
