"""Reading JSON and JSON Lines as a table, with each value spelt as it was in the file."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats import grid
from robust_icl_tui.files.table import Row, Table, fault, ragged_table, storable


class _Number(str):
    """A JSON number in its own spelling."""


class _Object(list[tuple[str, object]]):
    """A JSON object as pairs, in which a repeated key can still be seen."""


_DECODER = json.JSONDecoder(
    object_pairs_hook=_Object,
    parse_int=_Number,
    parse_float=_Number,
    parse_constant=lambda _: None,  # Python writes NaN for a missing value
    strict=False,
)
_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")


def read_json(path: Path, text: str) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    grid.check_shape(path, 1, 1, cells=2 * (text.count(",") + text.count("{") + text.count("[")))
    columns: dict[str, str] = {}
    spellings: dict[str, str] = {}
    rows: list[Row] = []
    line, counted = 1, 0
    try:
        for start, record in _records(path, text):
            line, counted = line + text.count("\n", counted, start), start
            if not isinstance(record, _Object):
                raise fault(path, line, 'each row must be an object, such as {"text": "…"}.')
            for key, _ in record:
                if key not in spellings:
                    spellings[key] = columns.setdefault(fold(key), storable(key.strip()))
            grid.check_shape(path, len(rows), len(columns))
            cells = {spellings[key]: storable(_cell(value)) for key, value in record}
            if len(cells) < len(record):
                raise fault(path, line, "an object has the same key twice. Remove one.")
            if any(map(str.strip, cells.values())):
                numbers = (spellings[key] for key, value in record if isinstance(value, _Number))
                rows.append(Row(line, cells, tuple(numbers)))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise fault(
            path, error.lineno, f"this is not valid JSON ({cause}, column {error.colno}). Fix it."
        ) from None
    except RecursionError:
        raise fault(path, line, "the JSON is nested too deeply. Use one object a row.") from None
    if not columns:
        raise InputError(f"{path} is empty. Choose a file with some rows.")
    return ragged_table(path, rows, columns.values())


def parse_list(cell: str) -> list[str] | None:
    """The items of a cell that holds a JSON list, or None if it holds anything else."""
    try:
        items = _DECODER.decode(cell)
        return [storable(_cell(item)) for item in items] if type(items) is list else None
    except (json.JSONDecodeError, RecursionError):
        return None


def parse_cell(cell: str) -> Any:
    """The list or the object that a cell holds as JSON, or None."""
    try:
        return json.loads(cell, strict=False) if cell.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


def as_cell(value: object) -> str:
    """A value from inside such a cell, as a cell of its own."""
    if value is None or isinstance(value, str):
        return storable(value or "")
    return storable(json.dumps(value, ensure_ascii=False, default=str))


def _values(text: str, position: int = 0, closer: str = "") -> Iterator[tuple[int, object]]:
    """Each value from a position up to a closing bracket or the end, and where it starts."""
    while gap := _BETWEEN_VALUES.match(text, position):
        start = gap.end()
        if text[start : start + 1] == closer:
            return
        value, position = _DECODER.raw_decode(text, start)
        yield start, value


def _records(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """The objects of JSON Lines, of a list, or of the one list in a wrapping object."""
    if text.count("{") > grid.MAX_ROWS:  # counted one by one, before any is kept
        listed = re.match(r'\s*(?:\{[^[\n]*?\s*"\w+":\s*)?\[', text[:1000])
        for each in (_values(text, listed.end(), "]") if listed else (), _values(text)):
            grid.check_shape(path, sum(1 for _ in islice(each, grid.MAX_ROWS + 1)), 1)
    values = list(_values(text))
    whole = values[0][1] if len(values) == 1 else None
    is_json = path.name.lower().endswith((".json", ".json.gz"))
    if is_json and isinstance(whole, _Object) and not _is_one_row(whole):
        lists = [
            (start, value)
            for start, value in _values(text, values[0][0] + 1, "}")
            if type(value) is list and value and isinstance(value[0], _Object)
        ]
        if len(lists) > 1:
            raise InputError(f"{path} holds several lists of rows. Save each as its own file.")
        if not lists and whole and all(isinstance(value, list) for _, value in whole):
            raise InputError(
                f'{path} is not laid out in rows. Save it as a list such as [{{"text": "…"}}].'
            )
        if "text" not in dict(whole):
            values = [*lists] or values
    for start, value in values:
        yield from _values(text, start + 1, "]") if type(value) is list else [(start, value)]


def _is_one_row(whole: _Object) -> bool:
    """A FHIR resource and a Label Studio task hold lists of objects that are not rows."""
    keys = dict(whole).keys()
    return "resourceType" in keys or (keys >= {"data", "annotations"})


def _cell(value: object) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, str) else _dump(value)


def _dump(value: object) -> str:
    if isinstance(value, _Number):
        return str(value)
    if isinstance(value, _Object):
        return "{" + ", ".join(f"{_dump(key)}: {_dump(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_dump, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def dig(value: object, *keys: str) -> Any:
    """The value under these keys, or None: JSON may not have its documented shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list, or none if it is no list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
