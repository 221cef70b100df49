"""The labels in a cell, which a labelling tool may have wrapped in a list or an object."""

import ast
import re
import warnings

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats.json_rows import as_cell, parse_cell

SEVERAL_LABELS = "the row has several labels, and a task takes one"
ABOUT_SPANS = "the label cell holds spans or other data, not a label for the whole text"
_LONGEST_LITERAL = 10_000
_QUOTED = r"'[^']*'" r'|"[^"]*"'
_NUMPY = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s+)+(?:{_QUOTED})\s*]")
_R_OR_TUPLE = re.compile(rf"c?\(\s*((?:{_QUOTED}).*)\)", re.DOTALL)
_BARE = re.compile(r"\[([^][{}]*)]|{([^][{}:]*)}")


def one_label(cell: str) -> str:
    """The label, or "" if the cell's list is empty."""
    if (labels := listed_labels(cell)) is None:
        return cell
    if len(labels) > 1:
        raise InputError(SEVERAL_LABELS)
    return next(iter(labels), "")


def listed_labels(cell: str) -> list[str] | None:
    """The labels in a cell that is a list or an object, or None if it is plain text."""
    if _NUMPY.fullmatch(cell):  # ['a' 'b'], which Python would read as ['ab']
        cell = f"[{','.join(re.findall(_QUOTED, cell))}]"
    elif inner := _R_OR_TUPLE.fullmatch(cell):
        cell = f"[{inner[1]}]"
    if not (cell.startswith(("[", "{")) and cell.endswith(("]", "}"))):
        return None
    found = parse_cell(cell)
    if found is None and (found := _python_literal(cell)) is None:
        # Spark writes [cough, rash], and PostgreSQL {cough,rash}. [18-30] is no list.
        if not ((bare := _BARE.fullmatch(cell)) and re.search(r"[^\W\d]", cell)):
            return None
        found = [one.strip(' "') for one in (bare[1] or bare[2]).split(",")]
    return list(dict.fromkeys(filter(None, (as_cell(one).strip() for one in _labels(found)))))


def taxonomy_label(path: object) -> object:
    """The whole path, since `Mild` may be a leaf of several branches."""
    return " > ".join(map(as_cell, path)) if isinstance(path, list) else path


def _labels(found: object) -> list[object]:
    match found:
        case {"start": _, "end": _}:
            pass
        case {"choices": chosen}:
            return _labels(chosen if isinstance(chosen, list) else [chosen])
        case {"taxonomy": list(paths)}:
            return _labels(list(map(taxonomy_label, paths)))
        case {"rating": rating}:
            return [rating]
        case dict() if all(mark in (0, 1) for mark in found.values()):
            return [name for name, mark in found.items() if mark]
        case list() if not any(isinstance(one, list | dict | tuple) for one in found):
            return found
        case [dict(only)] if only.keys() & {"choices", "taxonomy", "rating"}:
            return _labels(only)
    raise InputError(ABOUT_SPANS)


def _python_literal(cell: str) -> object:
    """pandas writes a list to CSV as ['Fall']."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = ast.literal_eval(cell) if len(cell) < _LONGEST_LITERAL else None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return list(found) if isinstance(found, set) else found
