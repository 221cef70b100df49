"""A codebook as a spreadsheet holds it: a row for each question."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.checks import parse_checks
from robust_icl_tui.codebook.conditions import parse_condition
from robust_icl_tui.codebook.named_task import COLUMNS, OF_VALUES, NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task, fold, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.names import list_columns
from robust_icl_tui.files.table import Table, fault

_COLUMNS = {
    "name": ("name", "task", "task_name", "variable", "variable_name", "field", "field_name"),
    "question": ("question", "questions"),
    "labels": ("labels", "answers", "options", "choices"),
    "terms": ("terms", "keywords", "key_terms", "search_terms"),
    "type": ("type", "answer_type", "data_type"),
    "unit": ("unit", "units"),
    "min": ("min", "minimum"),
    "max": ("max", "maximum"),
    "tolerance": ("tolerance",),
    "positive": ("positive", "positive_label"),
    "group": ("group",),
    "option": ("option",),
    "only_if": ("only_if", "condition", "applies_if"),
    "check": ("check", "checks"),
    "roll_up": ("roll_up", "by_patient"),
}
TICK_ALL = ("tickall", "tickallthatapply", "checkall", "selectall", "checkbox", "multiple")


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
        typed = {role: row.cells.get(column, "") for role, column in roles.items()}
        cells = {
            role: cell.replace("\xa0", " ").strip("\0").strip() for role, cell in typed.items()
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
    return list(COLUMNS), [[cells[name] for name in COLUMNS] for cells in map(cells_of, tasks)]


def cells_of(one: NamedTask) -> dict[str, str]:
    task, rules = one.task, one.rules
    has_labels = not task.answer_type.takes_value
    positive = "neither" if task.positive is None else task.names[task.positive]
    return {
        "name": one.name,
        "question": task.question,
        "type": "" if has_labels else task.type,
        "labels": "|".join(task.names[at] for at in task.listed if has_labels),
        "positive": positive * task.states_positive,
        **{key: getattr(task, key) for key in OF_VALUES},
        "terms": "|".join(terms_of(task)),
        "group": rules.group,
        "option": rules.option,
        "only_if": str(rules.only_if or ""),
        "check": "; ".join(map(str, rules.checks)),
        "roll_up": one.roll_up,
    }


def terms_of(task: Task) -> list[str]:
    """Each as `with_terms` reads it. Those that need no label come first."""
    plain = owner_of_plain_terms(task)
    labelled = (
        term if at == plain else f"{label.name}: {term}"
        for at, label in sorted(enumerate(task.labels), key=lambda pair: pair[0] != plain)
        for term in label.terms
    )
    return [*task.terms, *labelled]


def from_cells(given: Mapping[str, str], left_out: list[str]) -> list[NamedTask]:
    """One task, or one for each option of a "tick all that apply" question."""
    cells, unsaid = dict.fromkeys(COLUMNS, "") | dict(given), frozenset(COLUMNS) - given.keys()
    name, question, names = cells["name"], cells["question"], split(cells["labels"])
    if not name:
        raise InputError("The name is empty. Give the task a short one, to head its column.")
    rules, labels = rules_of(cells), tuple(map(Label, names))
    if name_key(cells["type"]) in TICK_ALL:
        if not names:
            raise InputError(f"{name!r} is “tick all that apply”. List its options under `labels`.")
        options = with_terms(Task(question, labels), cells["terms"])
        boxes = (
            named_task.tick_box(name, question, label.name, label.terms, **rules)
            for label in _with_terms_of_options(name, options, left_out).labels
        )
        return [replace(box, unsaid=unsaid - {"group", "option"}) for box in boxes]
    if len(names) == 1:
        raise InputError(
            f"{name!r} has one label, {names[0]!r}. Put | between its labels, as in mild|severe, "
            "or leave the cell empty for yes and no."
        )
    task = named_task.asking(question, labels, cells["type"], **{k: cells[k] for k in OF_VALUES})
    task = named_task.with_positive(with_terms(task, cells["terms"]), cells["positive"])
    grouped = Rules(group=cells["group"], option=cells["option"], **rules)
    return [named_task.with_defaults(NamedTask(name, task, grouped, unsaid=unsaid))]


def rules_of(cells: Mapping[str, str]) -> dict[str, Any]:
    return {
        "only_if": parse_condition(cells.get("only_if", "")),
        "checks": parse_checks(cells.get("check", "")),
        "roll_up": fold(cells.get("roll_up", "")) or None,
    }


def _with_terms_of_options(name: str, task: Task, left_out: list[str]) -> Task:
    """A term with no `OPTION:` goes to the one option that holds it."""
    labels = list(task.labels)
    for term in task.terms:
        holding = [at for at, label in enumerate(labels) if fold(term) in fold(label.name)]
        if len(holding) == 1:
            [at] = holding
            labels[at] = replace(labels[at], terms=(*labels[at].terms, term))
        else:
            left_out.append(
                f"{name}: The term {term} points to no option, and was left out. "
                f"Write it as “{labels[0].name}: {term}”."
            )
    return replace(task, labels=tuple(labels), terms=())


def split(cell: str) -> list[str]:
    return [part.strip() for part in re.split(r"[|\n]", cell) if part.strip()]


def with_terms(task: Task, cell: str) -> Task:
    """The task with these terms. Those after `severe:` point to that label.

    Those before any label point to yes in a yes/no task, and otherwise say where to look.
    """
    found: dict[int | None, list[str]] = defaultdict(list)
    owner = owner_of_plain_terms(task)
    for term in split(cell):
        name, colon, rest = term.partition(":")
        if task.answer_type.takes_value or not (rest.strip() or task.find(name) is not None):
            colon = ""  # as in a form's own "Size:"
        elif colon and (owner := task.find(name)) is None:
            raise InputError(
                f"The terms name an unknown label, {name.strip()!r}. "
                f"The labels are: {', '.join(task.names)}."
            )
        found[owner] += filter(None, map(str.strip, re.split("[,;]", rest if colon else term)))
    labels = (replace(one, terms=tuple(found[at])) for at, one in enumerate(task.labels))
    return replace(task, labels=tuple(labels), terms=tuple(found[None]))


def owner_of_plain_terms(task: Task) -> int | None:
    """The label that terms with no `LABEL:` point to. None where they say where to look."""
    if len(task.labels) != 2:
        return None
    affirming = map(task.find, ("yes", "y", "true", "present", "positive"))
    return next((at for at in affirming if at is not None), None)


def _roles(header: Sequence[str]) -> dict[str, str]:
    columns = {name_key(name): name for name in header}
    return {
        role: columns[name_key(name)]
        for role, names in _COLUMNS.items()
        for name in reversed(names)
        if name_key(name) in columns
    }
