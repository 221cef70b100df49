"""Making tasks of what a user types into a form. Nothing here touches a project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import OF_VALUES, NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.codebook_file import read_codebook as read_codebook
from robust_icl_tui.files.codebook_redcap import TooManyFields as TooManyFields
from robust_icl_tui.files.codebook_table import owner_of_plain_terms as owner_of_plain_terms
from robust_icl_tui.files.codebook_table import terms_of as terms_of
from robust_icl_tui.files.codebook_table import with_terms as with_terms


@dataclass(frozen=True)
class Typed:
    question: str
    name: str
    """Empty, for one made from the question."""
    rules: Rules


def task(cells: Mapping[str, str], labels: Sequence[Label]) -> Task:
    """From a codebook's `question`, `type`, unit, range and tolerance."""
    if len(labels) == 1:
        raise InputError("Type two labels or more, one on each line, or none for yes and no.")
    of_values = {key: cells[key] for key in OF_VALUES}
    return named_task.asking(cells["question"], labels, cells["type"], **of_values)


def question(
    typed: Typed,
    cells: Mapping[str, str],
    answers: Sequence[str],
    old: NamedTask | None,
    others: Sequence[NamedTask],
) -> NamedTask:
    """With no answers it is yes/no. A label of `old` keeps what the form does not show of it."""
    known = {label.name: label for label in old.task.labels} if old else {}
    is_still_plain = old and named_task.is_yes_no(old.task) and not cells["type"]
    names = answers or (old.task.names if old and is_still_plain else ())
    labels = [known.get(name) or Label(name) for name in names]
    asked = with_terms(task(cells, labels), cells["terms"])
    asked, rules = named_task.with_positive(asked, cells["positive"]), typed.rules
    if old and old.task.names != asked.names and rules.roll_up == old.rules.roll_up:
        rules = replace(rules, roll_up=None)  # it was chosen for other answers
    name = typed.name or named_task.name_for(asked.question, _taken(others))
    return named_task.with_defaults(NamedTask(name, asked, rules))


def findings(typed: Typed, lines: Sequence[str], others: Sequence[NamedTask]) -> list[NamedTask]:
    """A group, from lines such as `Pleural effusion = effusion, fluid`.

    The findings' columns begin with the group's name only if one was typed.
    """
    if not lines:
        raise InputError("Type at least one finding.")
    Task(typed.question)  # refuses an empty one
    group = typed.name or named_task.name_for("findings", _taken(others))
    rules: dict[str, Any] = {"only_if": typed.rules.only_if, "roll_up": typed.rules.roll_up}
    rules["checks"] = typed.rules.checks
    tasks = []
    for option, _, terms in (line.partition("=") for line in lines):
        box = named_task.tick_box(group, typed.question.strip(), option.strip(), **rules)
        own = with_terms(box.task, terms) if terms.strip() else box.task
        name = box.name if typed.name else box.name.removeprefix(f"{group}_")
        tasks.append(replace(box, name=name, task=own))
    return tasks


def _taken(tasks: Sequence[NamedTask]) -> list[str]:
    return [name for one in tasks for name in (one.name, one.rules.group) if name]
