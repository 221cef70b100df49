"""Reading a task from a TOML file."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.decoding import read_text
from robust_icl_tui.task import Label, Task

_Keys = Mapping[str, tuple[type, str]]
_TEXT = (str, "text in quotes")
_SWITCH = (bool, "true or false")
_TASK_KEYS: _Keys = {"question": _TEXT, "labels": (list, "a list"), "own_choices": _SWITCH}
_LABEL_KEYS: _Keys = {
    "name": _TEXT,
    "description": _TEXT,
    "aliases": (list, "a list"),
    "any_part": _SWITCH,
    "share": (float, "a number between 0 and 1"),
}


def read_task(path: Path) -> Task:
    text = read_text(path)
    try:
        document = tomllib.loads(text)
        _check(document, _TASK_KEYS, "question", "the task")
        labels = [_label(entry, n) for n, entry in enumerate(document.get("labels", []), 1)]
        return Task(document["question"].strip(), tuple(labels), document.get("own_choices", False))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Fix that line.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _label(entry: object, number: int) -> Label:
    if isinstance(entry, str):
        return Label(entry.strip())
    if not isinstance(entry, dict):
        raise InputError(f"Label {number} must be a name in quotes or a [[labels]] table.")
    _check(entry, _LABEL_KEYS, "name", f"label {number}")
    aliases = entry.get("aliases", [])
    if not all(isinstance(alias, str) and alias.strip() for alias in aliases):
        raise InputError(f"Each alias of label {number} must be some text in quotes.")
    return Label(
        name=entry["name"].strip(),
        description=entry.get("description", "").strip(),
        aliases=tuple(alias.strip() for alias in aliases),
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
