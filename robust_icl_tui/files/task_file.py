"""Reading a task, or a codebook, from a TOML file."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import COLUMNS, OF_VALUES, NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.codebook_table import TICK_ALL, owner_of_plain_terms, rules_of
from robust_icl_tui.files.decoding import read_text

_LARGEST = 1_000_000
_DEEP_KEY = re.compile(
    r"""(?m)(?:^|[\[{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.){100}"""
)
_Keys = Mapping[str, tuple[type | tuple[type, ...], str]]
_TEXT = (str, "text in quotes")
_SWITCH = (bool, "true or false")
_LIST = (list, "a list")
_TASK_KEYS: _Keys = {
    **dict.fromkeys(("question", "type", "unit", "positive"), _TEXT),
    **dict.fromkeys(("labels", "terms"), _LIST),
    **dict.fromkeys(("min", "max", "tolerance"), ((str, int, float, date), "a number or a date")),
    "own_choices": _SWITCH,
}
_ENTRY_KEYS: _Keys = {
    **_TASK_KEYS,
    **dict.fromkeys(("name", "group", "only_if", "roll_up"), _TEXT),
    "check": ((str, list), "text in quotes, or a list of them"),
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
        return _task(document, may_lack_labels=True)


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
    if len(text) > _LARGEST:
        raise InputError(f"{path} is too large for a codebook. Check that it is the right file.")
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError  # which a dotted key of that depth would take minutes to reach
        yield tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a task or a codebook.") from None
    except ValueError as error:  # a whole number of thousands of digits is not a TOMLDecodeError
        raise InputError(f"{path} is not valid TOML: {error}. Fix that line.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _entry(entry: object, number: int) -> list[NamedTask]:
    if not isinstance(entry, dict):
        raise InputError(f"Task {number} must be a [[tasks]] table.")
    for required in ("name", "question"):
        _check(entry, _ENTRY_KEYS, required, f"task {number}")
    name = entry["name"].strip()
    unsaid = frozenset(COLUMNS) - entry.keys()
    if any(isinstance(label, dict) and "terms" in label for label in entry.get("labels", ())):
        unsaid -= {"terms"}
    try:
        checks = _texts(entry, "check", "check") if isinstance(entry.get("check"), list) else None
        rules = rules_of(entry if checks is None else entry | {"check": "\n".join(checks)})
        if not (entry.get("tick_all") or name_key(entry.get("type", "")) in TICK_ALL):
            named = NamedTask(name, _task(entry), Rules(entry.get("group", ""), **rules))
            return [named_task.with_defaults(replace(named, unsaid=unsaid))]
        task = _task(entry | {"type": ""}, may_lack_labels=True)
        if not task.labels:
            raise InputError("It is “tick all that apply”. List its options as its labels.")
        if task.terms:
            raise InputError("It is “tick all that apply”. Give terms to each of its labels.")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    boxes = (
        named_task.tick_box(name, task.question, label.name, label.terms, **rules)
        for label in task.labels
    )
    return [replace(box, unsaid=unsaid - {"group", "option"}) for box in boxes]


def _task(table: Mapping[str, Any], *, may_lack_labels: bool = False) -> Task:
    labels = tuple(_label(entry, n) for n, entry in enumerate(table.get("labels", []), 1))
    of_values = {key: str(table[key]) for key in OF_VALUES if key in table}
    is_typed = bool(table.get("type") or of_values)
    if not is_typed and (may_lack_labels or table.get("own_choices")):
        task = Task(table["question"].strip(), labels)
    else:
        task = named_task.asking(table["question"], labels, table.get("type", ""), **of_values)
    task = replace(task, own_choices=table.get("own_choices", False))
    terms, listed = _texts(table, "terms", "term of the task"), list(task.labels)
    if (owner := owner_of_plain_terms(task)) is not None:
        listed[owner], terms = replace(listed[owner], terms=(*listed[owner].terms, *terms)), ()
    task = replace(task, labels=tuple(listed), terms=terms)
    ticked = [at for at in task.answering if listed[at].any_part]
    if len(ticked) == 1 and task.positive_in_doubt:
        task = task.with_positive(ticked[0])
    return named_task.with_positive(task, table.get("positive", ""))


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
