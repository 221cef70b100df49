"""doccano's exports, whose columns change between its versions, with a file for each annotator."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from robust_icl_tui.files.formats.json_rows import as_cell, objects, parse_cell
from robust_icl_tui.files.label_cells import SEVERAL_LABELS
from robust_icl_tui.files.names import usual_columns
from robust_icl_tui.files.table import Row, Table, ragged_table


def is_export(table: Table) -> bool:
    columns = set(table.columns)
    if columns >= {"id", "text", "annotations", "meta"}:
        return not usual_columns(table.columns, "label")
    has_label = not columns.isdisjoint(("label", "cats"))
    has_data = "data" in columns and not usual_columns(table.columns, "text")
    return "id" in columns and has_label and (has_data or columns >= {"text", "Comments"})


def interpret(table: Table) -> Table:
    if "label" not in table.columns and "cats" not in table.columns:
        rows = [flat for row in table.rows for flat in _annotations(row)]
        return replace(ragged_table(table.path, rows), roles={"source": ["user"]})
    label = "label" if "label" in table.columns else "cats"
    rows = [
        replace(row, faults={label: SEVERAL_LABELS}) if _is_joined(row.cells[label]) else row
        for row in table.rows
    ]
    text = usual_columns(table.columns, "text") or ["data"]
    return replace(table, rows=rows, roles={"text": text, "label": [label]})


def by_annotator(path: Path, tables: Mapping[PurePosixPath, Table]) -> Table | None:
    """One table from an archive's files, if they are doccano's and so named after annotators."""
    if not (tables and all(_is_annotators(table) for table in tables.values())):
        return None
    first = next(iter(tables.values()))
    if not any(map(is_export, tables.values())):
        # Its plainest columns could be anyone's. Files that all hold the same texts are not.
        texts = {frozenset(row.cells["text"] for row in one.rows) for one in tables.values()}
        if len(texts) > 1 and not any(name.stem in ("admin", "unknown") for name in tables):
            return None
    rows = [
        replace(row, cells=row.cells | {"annotator": name.stem}, file=str(name))
        for name, table in tables.items()
        for row in table.rows
    ]
    roles = {**first.roles, "source": ["annotator"]}
    remarks = (remark for table in tables.values() for remark in table.remarks)
    return replace(ragged_table(path, rows), roles=roles).remarking(*remarks)


def _is_annotators(table: Table) -> bool:
    return is_export(table) or table.columns == ("id", "text", "label")


def _is_joined(label: str) -> bool:
    """Its CSV joins labels with #. One at either end is part of a name, as in #NOF."""
    return not label.startswith("[") and "#" in label.strip("# ")


def _annotations(row: Row) -> Iterator[Row]:
    """The oldest layout, which holds every user's labels, by their numbers."""
    labels: dict[str, list[object]] = {}
    for one in objects(parse_cell(row.cells["annotations"])):
        is_span = "start_offset" in one
        labels.setdefault(as_cell(one.get("user")), []).append(one if is_span else one.get("label"))
    for user, own in (labels or {"": []}).items():
        yield replace(row, cells=row.cells | {"label": as_cell(own), "user": user})
