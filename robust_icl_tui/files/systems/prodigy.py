"""Prodigy's exports, in which a label holds only if the annotator's answer accepts it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from robust_icl_tui.files.formats.json_rows import as_cell, objects, parse_cell
from robust_icl_tui.files.table import Row, Table

_ANSWERS = {"accept", "reject", "ignore"}
_OWN_COLUMNS = {"_input_hash", "_task_hash", "_view_id", "label", "accept"}
_SKIPPED = "the annotator skipped it (answer: ignore)"
_REJECTED = "the annotator rejected this label (answer: reject), which does not give the right one"


def is_export(table: Table) -> bool:
    if "answer" not in table.columns or _OWN_COLUMNS.isdisjoint(table.columns):
        return False
    answers = {row.cells["answer"].strip().lower() for row in table.rows} - {""}
    return bool(answers) and answers <= _ANSWERS


def interpret(table: Table) -> Table:
    columns = table.columns
    labels = [name for name in ("accept", "label") if name in columns][:1]
    people = [
        name
        for name in ("_annotator_id", "_session_id")
        if name in columns and all(row.cells[name] for row in table.rows)
    ][:1]
    asked = {row.cells.get("label") for row in table.rows}

    def item(row: Row) -> tuple[str, ...]:
        return tuple(row.cells.get(name, "") for name in ("text", "_input_hash", *people))

    accepted = defaultdict(set)
    for row in table.rows:
        if _answer(row) == "accept":
            accepted[item(row)].add(row.cells.get("label"))

    def judged(row: Row) -> Row:
        faults = {}
        if _answer(row) != "accept":
            why = _REJECTED if _answer(row) == "reject" else _SKIPPED
            faults = dict.fromkeys(("label", "accept"), why)
        elif len(accepted[item(row)]) > 1:
            faults["label"] = "the annotator accepted several labels for it, and a task takes one"
        if _answer(row) == "ignore":
            faults["answer"] = _SKIPPED
        elif len(asked) > 1:
            faults["answer"] = "the answers are about different labels, so they are not labels"
        cells = row.cells | {"accept": _chosen(row)} if "accept" in columns else row.cells
        return replace(row, cells=cells, faults=faults)

    roles: dict[str, Sequence[str]] = {"label": labels, "choices": []}
    if people:
        roles["source"] = people
    table = replace(table, rows=list(map(judged, table.rows)), roles=roles)
    if labels == ["label"] and len(asked) == 1 and "reject" in map(_answer, table.rows):
        return table.remarking(
            "Every row asks about one label. To keep the rejected rows as examples too, use "
            "--label-column answer --merge accept=LABEL --merge reject=OTHER."
        )
    return table


def _answer(row: Row) -> str:
    return row.cells["answer"].strip().lower()


def _chosen(row: Row) -> str:
    """The options that were ticked. One with a number for its id goes by its text."""
    ticked = parse_cell(row.cells["accept"])
    if not isinstance(ticked, list):
        return row.cells["accept"] or row.cells.get("label", "")
    options = objects(parse_cell(row.cells.get("options", "")))
    names = {one["id"]: one.get("text") for one in options if isinstance(one.get("id"), int)}
    return as_cell([(names.get(one) or one) if isinstance(one, int) else one for one in ticked])
