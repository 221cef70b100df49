"""A REDCap data dictionary as a codebook: its yes/no, radio, dropdown and checkbox fields."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import Condition, NamedTask, RedcapField
from robust_icl_tui.codebook.task import Label, Task, fold, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.codebook_table import split
from robust_icl_tui.files.table import Table, fault

# As the web page downloads it, and as the API gives it.
_COLUMNS = {
    "name": ("Variable / Field Name", "field_name"),
    "type": ("Field Type",),
    "question": ("Field Label",),
    "choices": ("Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"),
    "logic": ("Branching Logic (Show field only if...)", "branching_logic"),
}
_TEST = re.compile(r"""\(*\s*\[(\w+)(?:\((\S+)\))?\]\s*(=|<>|!=)\s*['"]?([-\w.]+)['"]?\s*\)*""")


def suits(header: Sequence[str]) -> bool:
    return {"name", "type", "question"} <= _roles(header).keys()


def read(table: Table) -> tuple[list[NamedTask], list[str]]:
    roles = _roles(table.columns)
    fields = [
        (row.line, {role: row.cells.get(roles.get(role, ""), "").strip() for role in _COLUMNS})
        for row in table.rows
    ]
    found: list[tuple[NamedTask, str]] = []
    others = []
    for line, cells in fields:
        try:
            tasks = _tasks(cells, record_column=fields[0][1]["name"])
        except InputError as error:
            raise fault(table.path, line, f"{cells['name']}: {error}") from None
        found += [(one, cells["logic"]) for one in tasks]
        others += [] if tasks else [f"{cells['name']} ({cells['type']})"]
    if not found:
        raise InputError(f"{table.path} has no yes/no, radio, dropdown or checkbox field to ask.")
    left_out = [f"Left out, as they have no fixed answers: {', '.join(others)}."] * bool(others)
    by_column = {one.rules.redcap.column: one for one, _ in found if one.rules.redcap}
    tasks = []
    for one, logic in found:
        if (only_if := _condition(logic, by_column)) is None and logic:
            left_out.append(
                f"{one.rules.group or one.name} is asked of every note. Its branching logic was "
                "left out, as it is more than a test of one of these fields."
            )
        tasks.append(replace(one, rules=replace(one.rules, only_if=only_if)))
    return tasks, list(dict.fromkeys(left_out))


def _tasks(cells: Mapping[str, str], record_column: str) -> list[NamedTask]:
    name, kind = cells["name"], name_key(cells["type"])
    question = _plain(cells["question"]) or name

    def field(column: str, codes: Mapping[str, str]) -> RedcapField:
        return RedcapField(column, tuple(codes.items()), record_column)

    ticked = {"yes": "1", "no": "0"}
    if kind in ("yesno", "truefalse"):
        return [named_task.yes_no(name, question, redcap=field(name, ticked))]
    if kind not in ("radio", "dropdown", "checkbox"):
        return []
    choices = [choice.partition(",") for choice in split(cells["choices"])]
    if not choices or not all(comma for _, comma, _ in choices):
        raise InputError("Write its choices as “1, Mild | 2, Severe”.")
    coded = [(_plain(label), code.strip()) for code, _, label in choices]
    if kind == "checkbox":
        return [
            named_task.tick_box(name, question, label, redcap=field(_box(name, code), ticked))
            for label, code in coded
        ]
    # A code is another name for its label, so that REDCap's raw exports can be imported.
    spelt = {fold(label) for label, _ in coded}
    labels = (Label(label, aliases=(code,) * (fold(code) not in spelt)) for label, code in coded)
    rules = named_task.Rules(redcap=field(name, dict(coded)))
    if len(coded) < 2:
        return []
    return [named_task.with_defaults(NamedTask(name, Task(question, tuple(labels)), rules))]


def _condition(logic: str, by_column: Mapping[str, NamedTask]) -> Condition | None:
    """From tests of one field, joined by `or`."""
    tests = [_TEST.fullmatch(part.strip()) for part in re.split(r"(?i)\bor\b", logic)]
    columns = {test and (_box(test[1], test[2]) if test[2] else test[1]) for test in tests}
    parent = by_column.get(columns.pop() or "")
    if columns or not parent or not parent.rules.redcap:
        return None
    labels = tuple(
        label
        for label, code in parent.rules.redcap.codes
        if any(test and (code == test[4]) == (test[3] == "=") for test in tests)
    )
    return Condition(parent.name, labels) if labels else None


def _box(name: str, code: str) -> str:
    return f"{name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"


def _plain(marked_up: str) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", marked_up)).split())


def _roles(header: Sequence[str]) -> dict[str, str]:
    columns = {name_key(name): name for name in header}
    return {
        role: columns[name_key(name)]
        for role, names in _COLUMNS.items()
        for name in names
        if name_key(name) in columns
    }
