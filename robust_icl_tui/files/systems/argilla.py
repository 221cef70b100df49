"""Argilla's nested export, with each record's fields and each person's responses inside it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from robust_icl_tui.files.formats.json_rows import as_cell, objects, parse_cell
from robust_icl_tui.files.table import Row, Table, ragged_table


def is_export(table: Table) -> bool:
    if not ({"fields", "responses"} <= {*table.columns} and table.rows):
        return False
    return bool(_object(table.rows[0], "fields"))


def interpret(table: Table) -> Table:
    """Its `suggestions` are a model's, and are left out."""
    fields, questions = (
        list(dict.fromkeys(name for row in table.rows for name in _object(row, column)))
        for column in ("fields", "responses")
    )
    rows = [flat for row in table.rows for flat in _responses(row)]
    roles = {"label": questions, "source": ["annotator"]}
    roles |= {"text": fields} if len(fields) == 1 else {}
    return replace(ragged_table(table.path, rows), roles=roles)


def _object(row: Row, column: str) -> dict[str, Any]:
    return found if isinstance(found := parse_cell(row.cells.get(column, "")), dict) else {}


def _responses(record: Row) -> Iterator[Row]:
    """A row for each person, or one with no label."""
    shared = (
        {"id": record.cells.get("id")} | _object(record, "metadata") | _object(record, "fields")
    )
    people: dict[str, dict[str, object]] = {}
    for question, responses in _object(record, "responses").items():
        for one in objects(responses):
            if one.get("status", "submitted") == "submitted":
                people.setdefault(as_cell(one.get("user_id")), {})[question] = one.get("value")
    for person, answers in (people or {"": {}}).items():
        cells = shared | answers | {"annotator": person}
        yield Row(record.line, {as_cell(name): as_cell(cell) for name, cell in cells.items()})
