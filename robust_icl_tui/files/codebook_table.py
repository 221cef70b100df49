"""A codebook as a spreadsheet holds it: a row for each question."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task, fold, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.names import list_columns
from robust_icl_tui.files.table import Table, fault

_COLUMNS = {
    "name": ("name", "task", "task_name", "variable", "variable_name", "field", "field_name"),
    "question": ("question", "questions"),
    "labels": ("labels", "answers", "options", "choices"),
    "terms": ("terms", "keywords", "key_terms", "search_terms"),
    "type": ("type",),
    "group": ("group",),
    "option": ("option",),
    "only_if": ("only_if", "condition", "applies_if"),
    "roll_up": ("roll_up", "by_patient"),
}
_TICK_ALL = ("tickall", "tickallthatapply", "checkall", "selectall", "checkbox", "multiple")


def suits(header: Sequence[str]) -> bool:
    return {"name", "question"} <= _roles(header).keys()


def read(table: Table) -> tuple[list[NamedTask], list[str]]:
    roles = _roles(table.columns)
    for role in ("name", "question"):
        if role not in roles:
            raise InputError(
                f"{table.path} has no column {role!r}. {list_columns(table.columns)} A codebook "
                "has `name` and `question`, and may have `labels` and `terms`."
            )
    tasks: list[NamedTask] = []
    left_out: list[str] = []
    if unused := [name for name in table.columns if name not in roles.values()]:
        left_out.append(f"These columns were not used: {', '.join(unused)}.")
    for row in table.rows:
        cells = dict.fromkeys(_COLUMNS, "") | {
            role: row.cells.get(column, "").strip() for role, column in roles.items()
        }
        try:
            tasks += from_cells(cells, left_out) if any(cells.values()) else []
        except InputError as error:
            raise fault(table.path, row.line, str(error)) from None
    if not tasks:
        raise InputError(f"{table.path} lists no task. Add a row for each question.")
    return tasks, left_out


def rows(tasks: Sequence[NamedTask]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of a table that `read` takes back."""
    header = ["name", "question", "labels", "terms", "group", "option", "only_if", "roll_up"]
    return header, [
        [
            *(one.name, one.task.question, "|".join(one.task.names), "|".join(terms_of(one.task))),
            *(one.rules.group, one.rules.option, str(one.rules.only_if or ""), one.roll_up),
        ]
        for one in tasks
    ]


def terms_of(task: Task) -> list[str]:
    """Each as `with_terms` reads it. Those of yes come first, and need no label."""
    yes = task.find("yes")
    return [
        term if at == yes else f"{label.name}: {term}"
        for at, label in sorted(enumerate(task.labels), key=lambda pair: pair[0] != yes)
        for term in label.terms
    ]


def from_cells(cells: Mapping[str, str], left_out: list[str]) -> list[NamedTask]:
    """One task, or one for each option of a "tick all that apply" question."""
    name, question, names = cells["name"], cells["question"], split(cells.get("labels", ""))
    if not name:
        raise InputError("The name is empty. Give the task a short one, to head its column.")
    rules: dict[str, Any] = {
        "only_if": named_task.parse_condition(cells.get("only_if", "")),
        "roll_up": fold(cells.get("roll_up", "")) or None,
    }
    is_group = name_key(cells.get("type", "")) in _TICK_ALL
    if is_group and not names:
        raise InputError(f"{name!r} is “tick all that apply”. List its options under `labels`.")
    if len(names) == 1 and not is_group:
        raise InputError(
            f"{name!r} has one label, {names[0]!r}. Put | between its labels, as in mild|severe, "
            "or leave the cell empty for yes and no."
        )
    task = Task(question, tuple(map(Label, names or ("yes", "no"))))
    task, unplaced = with_terms(task, cells.get("terms", ""))
    left_out += [f"{name}: {unplaced} They were left out."] * bool(unplaced)
    if is_group:
        return [
            named_task.tick_box(name, question, label.name, label.terms, **rules)
            for label in task.labels
        ]
    grouped = Rules(group=cells.get("group", ""), option=cells.get("option", ""), **rules)
    return [named_task.with_defaults(NamedTask(name, task, grouped))]


def split(cell: str) -> list[str]:
    return [part.strip() for part in re.split(r"[|\n]", cell) if part.strip()]


def with_terms(task: Task, cell: str) -> tuple[Task, str]:
    """The task with these terms, and a sentence on any that point to no label.

    Terms point to yes, or to the one label that holds them. Those after `severe:` point to it.
    """
    found: list[list[str]] = [[] for _ in task.labels]
    unplaced: list[str] = []
    owner = task.find("yes")
    if owner is None and len(found) == 2 and fold(task.names[0]) in ("present", "positive"):
        owner = 0
    for term in split(cell):
        name, colon, rest = term.partition(":")
        if colon and (owner := task.find(name)) is None:
            raise InputError(
                f"The terms name an unknown label, {name.strip()!r}. "
                f"The labels are: {', '.join(task.names)}."
            )
        for each in filter(None, map(str.strip, re.split("[,;]", rest if colon else term))):
            named = [at for at, label in enumerate(task.names) if fold(each) in fold(label)]
            place = named[0] if owner is None and len(named) == 1 else owner
            (unplaced if place is None else found[place]).append(each)
    labels = (replace(one, terms=tuple(own)) for one, own in zip(task.labels, found, strict=True))
    advice = f"Write them as “{task.names[0] if found else 'label'}: {'|'.join(unplaced)}”."
    said = f"The terms {', '.join(unplaced)} point to no label. {advice}"
    return replace(task, labels=tuple(labels)), said if unplaced else ""


def _roles(header: Sequence[str]) -> dict[str, str]:
    columns = {name_key(name): name for name in header}
    return {
        role: columns[name_key(name)]
        for role, names in _COLUMNS.items()
        for name in reversed(names)
        if name_key(name) in columns
    }
