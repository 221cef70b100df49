"""Reading a task, or a codebook, from a TOML file."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.decoding import read_text

_Keys = Mapping[str, tuple[type, str]]
_TEXT = (str, "text in quotes")
_SWITCH = (bool, "true or false")
_LIST = (list, "a list")
_TASK_KEYS: _Keys = {"question": _TEXT, "labels": _LIST, "terms": _LIST, "own_choices": _SWITCH}
_ENTRY_KEYS: _Keys = {
    **_TASK_KEYS,
    **dict.fromkeys(("name", "group", "only_if", "roll_up"), _TEXT),
    "tick_all": _SWITCH,
}
_LABEL_KEYS: _Keys = {
    "name": _TEXT,
    "description": _TEXT,
    "aliases": _LIST,
    "terms": _LIST,
    "any_part": _SWITCH,
    "share": (float, "a number between 0 and 1"),
}


def read_task(path: Path) -> Task:
    with _document(path) as document:
        if "tasks" in document:
            raise InputError("It lists several tasks. Give it with --codebook.")
        _check(document, _TASK_KEYS, "question", "the task")
        return _task(document)


def read_tasks(path: Path) -> list[NamedTask]:
    """A `[[tasks]]` table for each. A file of one task is a codebook of one."""
    with _document(path) as document:
        if "question" in document:
            return _entry({"name": named_task.DEFAULT_NAME} | document, 1)
        _check(document, {"tasks": (list, "[[tasks]] tables")}, "tasks", "a codebook")
        entries = enumerate(document["tasks"], 1)
        return [task for number, entry in entries for task in _entry(entry, number)]


@contextmanager
def _document(path: Path) -> Iterator[dict[str, Any]]:
    text = read_text(path)
    try:
        yield tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Fix that line.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _entry(entry: object, number: int) -> list[NamedTask]:
    if not isinstance(entry, dict):
        raise InputError(f"Task {number} must be a [[tasks]] table.")
    for required in ("name", "question"):
        _check(entry, _ENTRY_KEYS, required, f"task {number}")
    name = entry["name"].strip()
    rules: dict[str, Any] = {
        "only_if": named_task.parse_condition(entry.get("only_if", "")),
        "roll_up": entry.get("roll_up"),
    }
    is_plain = not (entry.get("labels") or entry.get("own_choices") or entry.get("tick_all"))
    try:
        task = _task(entry | {"labels": ["yes", "no"]} if is_plain else entry)
        if not entry.get("tick_all"):
            named = NamedTask(name, task, Rules(entry.get("group", ""), **rules))
            return [named_task.with_defaults(named)]
        if not task.labels:
            raise InputError("It is “tick all that apply”. List its options as its labels.")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return [
        named_task.tick_box(name, task.question, label.name, label.terms, **rules)
        for label in task.labels
    ]


def _task(table: Mapping[str, Any]) -> Task:
    labels = [_label(entry, n) for n, entry in enumerate(table.get("labels", []), 1)]
    task = Task(table["question"].strip(), tuple(labels), table.get("own_choices", False))
    if not (terms := _texts(table, "terms", "term of the task")):
        return task
    if (yes := task.find("yes")) is None:
        raise InputError("A task's own terms point to yes. Give these to one of its [[labels]].")
    labels[yes] = replace(labels[yes], terms=(*labels[yes].terms, *terms))
    return replace(task, labels=tuple(labels))


def _texts(table: Mapping[str, Any], key: str, each: str) -> tuple[str, ...]:
    if not all(isinstance(one, str) and one.strip() for one in table.get(key, [])):
        raise InputError(f"Each {each} must be some text in quotes.")
    return tuple(one.strip() for one in table.get(key, []))


def _label(entry: object, number: int) -> Label:
    if isinstance(entry, str):
        return Label(entry.strip())
    if not isinstance(entry, dict):
        raise InputError(f"Label {number} must be a name in quotes or a [[labels]] table.")
    _check(entry, _LABEL_KEYS, "name", f"label {number}")
    return Label(
        name=entry["name"].strip(),
        description=entry.get("description", "").strip(),
        aliases=_texts(entry, "aliases", f"alias of label {number}"),
        terms=_texts(entry, "terms", f"term of label {number}"),
        any_part=entry.get("any_part", False),
        share=entry.get("share"),
    )


def _check(table: Mapping[str, Any], keys: _Keys, required: str, owner: str) -> None:
    for key, value in table.items():
        if key not in keys:
            close = difflib.get_close_matches(key.lower(), keys, n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(keys)}."
            raise InputError(f"{key!r} is not a key of {owner}. {advice}")
        kind, description = keys[key]
        if not isinstance(value, kind):
            raise InputError(f"The {key!r} of {owner} must be {description}.")
    if required not in table:
        raise InputError(f'There is no {required} for {owner}. Add {required} = "…".')
