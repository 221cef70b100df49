"""Hospital databases, which keep a note that was deleted or retracted, and only mark it so."""

import re
from dataclasses import replace

from robust_icl_tui.files.cells import value
from robust_icl_tui.files.names import name_key
from robust_icl_tui.files.table import Row, Table
from robust_icl_tui.words import count

_STATUS = re.compile(
    r"(?:note|doc|document|report|result|record|event)?(?:status|state)(?:c|cd|code)?"
    r"(?:name|desc|disp|display)?"
)
_FLAG = re.compile(
    r"(?:note|is)?(?:deleted|retracted|inerror|enteredinerror)(?:yn|flag|ind)?|iserror"
    r"|delete(?:yn|flag|ind)"
)
_TIME = re.compile(r"(?:note)?(?:deleted?|retracted)(?:instant)?(?:dttm|datetime|date|time|at|on)")
_WITHDRAWN = re.compile(
    r"(?:soft)?deleted|retracted|superseded|(?:entered)?inerror|erroneous|voided"
)
_CANCELLED = ("cancelled", "canceled")
_YES = ("1", "1.0", "y", "yes", "true", "t")
_NO_TIME = re.compile(r"[^1-9]*$|.*\b(?:1753|1899|1900|2100|4712|9999)\b")


def is_export(table: Table) -> bool:
    keys = map(name_key, table.columns)
    return any(pattern.fullmatch(key) for key in keys for pattern in (_STATUS, _FLAG, _TIME))


def interpret(table: Table) -> Table:
    keys = {name: name_key(name) for name in table.columns}
    statuses, flags, times = (
        [name for name, key in keys.items() if pattern.fullmatch(key)]
        for pattern in (_STATUS, _FLAG, _TIME)
    )

    def marking(row: Row) -> str | None:
        for name in statuses:
            status = name_key(value(row, name))
            # With no word on what it is the status of, it may be a visit that was cancelled.
            if _WITHDRAWN.fullmatch(status) or (status in _CANCELLED and keys[name] != "status"):
                return name
        marked = [name for name in flags if value(row, name).lower() in _YES]
        marked += [name for name in times if not _NO_TIME.match(value(row, name))]
        return next(iter(marked), None)

    def judged(row: Row) -> Row:
        if not (column := marking(row)):
            return row
        reason = f"{column!r} marks the note as deleted or withdrawn"
        return replace(row, faults=dict.fromkeys(row.cells, reason), is_withdrawn=True)

    table = replace(table, rows=list(map(judged, table.rows)))
    plain = [name for name in statuses if keys[name] == "status"]
    if lines := [r.line for r in table.rows for c in plain if value(r, c).lower() in _CANCELLED]:
        return table.remarking(
            f"Kept {count(len(lines), 'row')} whose {plain[0]!r} is cancelled, the first on line "
            f"{lines[0]}. If that is the note's own status, name the column note_status."
        )
    return table
