"""REDCap's data files: which record a row is of, and what the codes in its cells mean."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from robust_icl_tui.codebook.named_task import NamedTask, RedcapField
from robust_icl_tui.codebook.task import fold, name_key
from robust_icl_tui.files.cells import value
from robust_icl_tui.files.layouts import repeat_columns
from robust_icl_tui.files.table import Row, Table, UnclearFileError
from robust_icl_tui.words import count

Written = Literal["codes", "labels"]
KEY_COLUMNS = ("redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance")
MISSING_CODES = (
    *("NI", "INV", "UNK", "NASK", "ASKU", "NAV", "MSK", "NA", "NAVU"),
    *("NP", "QS", "QI", "TRC", "UNC", "DER", "PINF", "NINF", "OTH"),
)
"""The missing-data codes that REDCap offers. A project may have others of its own."""
_ROW_NUMBER = re.compile(r".*:\d+", re.DOTALL)


class RedcapRow(NamedTuple):
    record: str
    event: str = ""
    instrument: str = ""
    instance: str = ""


def row_of(id: str, others: Mapping[str, str], record_column: str) -> RedcapRow:
    """Of the note with this id and these other columns. The record is empty if nothing shows it."""
    held = {name_key(name): cell.strip() for name, cell in others.items()}
    repeats = {name_key(name).removeprefix("redcap"): name for name in repeat_columns([*others])}
    where = [
        others.get(repeats.get(name_key(key).removeprefix("redcap"), ""), "").strip()
        for key in KEY_COLUMNS
    ]
    where[-1] = where[-1].removesuffix(".0")
    if name_key(record_column) in held:
        return RedcapRow(held[name_key(record_column)], *where)
    record = id.removesuffix("".join(f"/{held[name_key(name)]}" for name in _filled(others)))
    return RedcapRow("" if "/" in record or _ROW_NUMBER.fullmatch(record) else record, *where)


def _filled(others: Mapping[str, str]) -> list[str]:
    return [name for name in repeat_columns([*others]) if others[name].strip()]


def record_column(tasks: Sequence[NamedTask]) -> str:
    return next((one.rules.redcap.record_column for one in tasks if one.rules.redcap), "")


def task_names(header: Sequence[str], tasks: Sequence[NamedTask]) -> dict[str, str]:
    """The task of each column that has its REDCap name, or its label, in place of its own."""
    exact = {column.casefold(): column for column in header}
    loose = {name_key(column): column for column in header}
    boxes = {
        (name_key(found[1]), fold(found[2])): column
        for column in header
        if (found := re.fullmatch(r"(.*)\(choice=(.*)\)", column, re.DOTALL))
    }
    names = {}
    for one in tasks:
        if not one.rules.redcap or name_key(one.name) in loose:
            continue
        question = name_key(one.task.question)
        labelled = [
            column
            for (asked, option), column in boxes.items()
            if option == fold(one.option) and question.startswith(asked)
        ]
        found_column = exact.get(one.rules.redcap.column.casefold()) or loose.get(question)
        if column := found_column or (labelled[0] if len(labelled) == 1 else None):
            names[column] = one.name
    return names


def with_task_names(table: Table, names: Mapping[str, str]) -> Table:
    def renamed(cells: Mapping[str, str]) -> dict[str, str]:
        return {names.get(column, column): cell for column, cell in cells.items()}

    if not names:
        return table
    rows = [replace(r, cells=renamed(r.cells), faults=renamed(r.faults)) for r in table.rows]
    return replace(table, columns=tuple(names.get(c, c) for c in table.columns), rows=rows)


def decoded(
    table: Table, tasks: Mapping[str, NamedTask], written: Written | None, missing: Collection[str]
) -> Table:
    """With labels in place of codes, and with no answer where a code says that there is none.

    `tasks` are by their columns. `missing` are codes beyond REDCap's own, and hold for any task.
    """
    fields = {column: one.rules.redcap for column, one in tasks.items() if one.rules.redcap}
    if not fields and not missing:
        return table
    absent = {
        column: {fold(code) for code in missing}
        | {
            fold(code)
            for code in (MISSING_CODES if column in fields else ())
            if one.task.find(code) is None and fold(code) not in _labels(fields[column])
        }
        for column, one in tasks.items()
    }
    cells = {c: {_code(value(row, c)) for row in table.rows} - absent[c] - {""} for c in tasks}
    # The app's own columns hold labels.
    coded = {column: field for column, field in fields.items() if not _is_review(column)}
    written = written or _codes_or_labels(table, tasks, coded, cells)
    meanings = {
        column: {
            code: label
            for code, label in _labels(field).items()
            if tasks[column].task.find(code) is None or (column in coded and written == "codes")
        }
        for column, field in fields.items()
    }
    boxes, blanked = _boxes(fields), 0

    def decode(row: Row) -> Row:
        nonlocal blanked
        own = {}
        unticked = _unanswered_boxes(row, fields, boxes)
        for column in tasks:
            code = _code(value(row, column))
            if code in absent[column] or column in unticked:
                own[column], blanked = "", blanked + 1
            elif code in meanings.get(column, ()):
                own[column] = meanings[column][code]
        return replace(row, cells=row.cells | own)

    table = replace(table, rows=list(map(decode, table.rows)))
    remark = f"Took {count(blanked, 'cell')} as no answer: coded as missing, or never filled in."
    return table.remarking(remark) if blanked else table


def _code(cell: str) -> str:
    return fold(cell.removesuffix(".0") if cell[:-2].lstrip("-").isdecimal() else cell)


def _labels(field: RedcapField) -> dict[str, str]:
    return {_code(code): label for label, code in field.codes}


def _is_review(column: str) -> bool:
    return fold(column).startswith("review ")


def _codes_or_labels(
    table: Table,
    tasks: Mapping[str, NamedTask],
    fields: Mapping[str, RedcapField],
    cells: Mapping[str, set[str]],
) -> Written:
    """It matters only where a code is another choice's label, as in `1, 0 | 2, 1`."""
    signs: dict[str, set[Written]] = {}
    doubtful = []
    for column, field in fields.items():
        task, labels = tasks[column].task, _labels(field)
        names = set(map(fold, task.names))
        signs[column] = {
            "codes" if cell in labels else "labels"
            for cell in cells[column]
            if (cell in labels) != (cell in names)
        }
        if any(task.find(c) not in (None, task.find(labels[c])) for c in cells[column] & {*labels}):
            doubtful.append(column)
    if not doubtful:
        return "labels"
    # People type 1 and 0 for yes and no too, so of other columns only labels are a sure sign.
    own = set[Written]().union(*map(signs.__getitem__, doubtful))
    others = set[Written]().union(*signs.values())
    is_export = repeat_columns(table.columns) or any(c.endswith("_complete") for c in table.columns)
    shown = own or (others if is_export or others == {"labels"} else set())
    if len(shown) == 1:
        return shown.pop()
    cause = f"{doubtful[0]!r} could hold REDCap's codes or its labels, which differ"
    raise UnclearFileError(
        f"{table.path}: {cause}. Say which with --redcap-values codes (a raw export) or labels. "
        "Nothing was added.",
        f"{cause}. Which does this file hold?",
        "redcap_values",
        {"codes": "Codes: a raw export", "labels": "Labels"},
    )


def _boxes(fields: Mapping[str, RedcapField]) -> dict[str, list[str]]:
    boxes = defaultdict(list)
    for column, field in fields.items():
        if "___" in field.column and not _is_review(column):
            boxes[field.column.partition("___")[0]].append(column)
    return boxes


def _unanswered_boxes(
    row: Row, fields: Mapping[str, RedcapField], boxes: Mapping[str, Sequence[str]]
) -> set[str]:
    """REDCap writes 0 in each box of a form that nobody opened, and of a field coded as missing."""
    ticked = {column for own in boxes.values() for column in own if _is_ticked(row, column)}
    found: set[str] = set()
    for name, own in boxes.items():
        form = fields[own[0]].form
        is_missing = any(_is_ticked(row, f"{name}___{code.lower()}") for code in MISSING_CODES)
        is_unopened = row.cells.get(f"{form}_complete", "2").strip() in ("", "0") and not any(
            column in ticked if "___" in field.column else value(row, column)
            for column, field in fields.items()
            if field.form == form
        )
        found.update(column for column in own if value(row, column) and (is_missing or is_unopened))
    return found


def _is_ticked(row: Row, column: str) -> bool:
    return _code(row.cells.get(column, "").strip()) in ("1", "checked")
