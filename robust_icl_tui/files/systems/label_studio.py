"""Label Studio's exports: JSON, with annotations inside tasks, and the flat JSON-MIN and CSV."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from robust_icl_tui.files.formats.json_rows import as_cell, dig, objects, parse_cell
from robust_icl_tui.files.label_cells import ABOUT_SPANS, taxonomy_label
from robust_icl_tui.files.names import usual_columns
from robust_icl_tui.files.table import Row, Table, ragged_table

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ANSWER_TYPES = ("choices", "taxonomy", "rating")


def is_export(table: Table) -> bool:
    return {"annotation_id", "annotator"} <= {*table.columns} or _is_nested(table)


def interpret(table: Table) -> Table:
    roles = {"source": ["annotator"]}
    if _is_nested(table):
        controls: dict[str, None] = {}
        rows = [flat for row in table.rows for flat in _annotations(row, controls)]
        table = ragged_table(table.path, rows)
        roles["label"] = list(controls)
        fields = [name for name in table.columns if name not in (*_BOOKKEEPING, *controls)]
        if len(fields) == 1:
            roles["text"] = fields
    elif not usual_columns(table.columns, "label"):
        # The label's column is named by the project, so it is known only by what is left.
        known = {*_BOOKKEEPING, "agreement"}.union(
            *(usual_columns(table.columns, role) for role in ("text", "id", "group"))
        )
        roles["label"] = [name for name in table.columns if name not in known]
    if not any(row.cells["annotator"] for row in table.rows):
        del roles["source"]
    return replace(table, roles=roles)


def _is_nested(table: Table) -> bool:
    if not ({"data", "annotations"} <= {*table.columns} and table.rows):
        return False
    return isinstance(parse_cell(table.rows[0].cells["data"]), dict)


def _annotations(task: Row, controls: dict[str, None]) -> Iterator[Row]:
    """A row for each person's annotation, or one with no label. Predictions are a model's."""
    data = parse_cell(task.cells["data"])
    fields = {as_cell(k): as_cell(v) for k, v in data.items()} if isinstance(data, dict) else {}
    shared = {"id": task.cells.get("id", "")} | fields
    for annotation in objects(parse_cell(task.cells["annotations"])) or [{}]:
        answers: dict[str, list[Any]] = {}
        about_spans = set[str]()
        for result in objects(annotation.get("result")):
            if (kind := result.get("type")) in _ANSWER_TYPES:
                name = as_cell(result.get("from_name")) or "label"
                # A label that was uploaded with the text is not the annotator's.
                name = f"{name} (annotated)" if name in shared else name
                value = dig(result, "value", kind)
                chosen = answers.setdefault(name, [])
                if dig(result, "value", "start") is None:
                    values = value if isinstance(value, list) else [value]
                    chosen += map(taxonomy_label, values) if kind == "taxonomy" else values
                else:
                    about_spans.add(name)
        controls |= dict.fromkeys(answers)
        person = annotation.get("completed_by")
        cells = {"annotator": as_cell(dig(person, "email") or dig(person, "id") or person)}
        cells |= {name: as_cell(chosen) for name, chosen in answers.items()}
        faults = {name: ABOUT_SPANS for name in about_spans if not answers[name]}
        if annotation.get("was_cancelled"):
            faults = dict.fromkeys(answers, "the annotator skipped this task")
        yield Row(task.line, shared | cells, faults=faults)
