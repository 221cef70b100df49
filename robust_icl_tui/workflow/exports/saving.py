"""Saving a file from a project, never over the project or over answers that were not imported."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.reading import Table, read_table
from robust_icl_tui.files.writing import (
    TABLE_SUFFIXES,
    Cell,
    Lists,
    Rows,
    Sheets,
    check_target,
    named_last,
    write_table,
)
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.imports.returned_files import misplaced, review_columns, unimported

_SHEET_COLUMNS = frozenset(("id", "patient", "text", "choices"))
_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"
_HEAD_BYTES = 1 << 16


def check(store: Store, path: Path, *, force: bool = False, suffixes: Sequence[str] = ()) -> None:
    """Refuse a place that may not be written. `force` never gives leave to lose answers."""
    check_target(path, True, suffixes)
    if path.exists() and path.samefile(store.db.path):
        raise InputError(f"{path} is the project itself. Choose another name.")
    if (sheet := _read_answers(path)) and (answers := unimported(store, sheet)):
        raise InputError(
            f"{path} holds {count(answers, 'answer')} that the project does not have, so it was "
            "not replaced. Import it with `add-reviews`, after correcting whatever that refuses. "
            "Or choose another name, or delete the file."
        )
    if sheet and (edits := misplaced(sheet)):
        raise InputError(f"{path} was not replaced. {edits} Or choose another name, or delete it.")
    check_target(path, force)


def is_spent_sheet(store: Store, path: Path) -> bool:
    """Whether it is as `save_sheet` wrote it, but for answers that the project has by now."""
    try:
        sheet = _read_answers(path)
    except InputError:
        return False
    if not sheet:
        return False
    others = set(map(name_key, sheet.columns)) - set(map(name_key, review_columns(sheet.columns)))
    written = (event.data for event in store.log.events(["export"]))
    return (
        {"id", "text"} <= others <= _SHEET_COLUMNS
        and any(one.get("with_text") and one.get("rows", 0) >= len(sheet.rows) for one in written)
        and not unimported(store, sheet)
    )


@named_last()
def save_table(
    store: Store,
    path: Path,
    columns: Sequence[str],
    rows: Rows,
    *,
    of: str,
    force: bool = False,
    with_text: bool = False,
    more_sheets: Sheets | None = None,
    lists: Lists | None = None,
    **logged: Any,
) -> int:
    """Write a table, and log that the `of` left the project. Gives the number of rows."""
    check(store, path, force=force, suffixes=TABLE_SUFFIXES)
    written = write_table(path, columns, rows, force=force, more_sheets=more_sheets, lists=lists)
    store.log.append("export", of=of, rows=written, with_text=with_text, **logged)
    return written


def save_sheet(
    store: Store,
    path: Path,
    tasks: Sequence[NamedTask],
    note_ids: Sequence[int],
    given: Callable[[NamedTask, Note], Cell],
    *,
    of: str,
    named: bool = True,
    with_patient: bool = False,
    force: bool = False,
    **logged: Any,
) -> int:
    """Notes to answer blind: no suggestion, comment or other column. `given` fills a cell in."""
    has_choices = any(one.task.own_choices for one in tasks)
    answers = {f"review_{one.name if named else 'label'}": one for one in tasks}

    def row(*seen: Note) -> list[Cell]:
        note = seen[0]
        lettered = zip(CHOICE_LETTERS, note.text.choices, strict=False)
        choices = "\n".join(f"{letter}. {choice}" for letter, choice in lettered)
        shown = [*[note.patient] * with_patient, note.text.body, *[choices] * has_choices]
        return [note.key, *shown, *map(given, tasks, seen)]

    return save_table(
        store,
        path,
        ["id", *["patient"] * with_patient, "text", *["choices"] * has_choices, *answers],
        map(row, *(store.of_task(one.id).notes.get(note_ids) for one in tasks)),
        of=of,
        force=force,
        with_text=True,
        lists={column: drop_down(one) for column, one in answers.items()},
        **logged,
    )


def drop_down(one: NamedTask) -> Sequence[str]:
    """Empty where the answers cannot be listed."""
    return () if one.task.answer_type.takes_value else one.task.names


def _read_answers(path: Path) -> Table | None:
    """The table at this path, if it has columns for a person's answers."""
    if path.suffix.lower() not in TABLE_SUFFIXES or not os.path.isfile(path):  # noqa: PTH113
        return None
    seen: list[str] = []

    def suits(header: Sequence[str]) -> bool:
        seen.extend(found := review_columns(header))
        return bool(found)

    try:
        table = read_table(path, expected=["id"], suits=suits)
    except InputError as error:
        if seen or _may_hold_answers(path):
            raise InputError(
                f"{path} may hold answers that were never imported, so it was not replaced. "
                f"Choose another name, or delete the file. It cannot be read: {error}"
            ) from None
        return None
    return table if review_columns(table.columns) else None


def _may_hold_answers(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:  # such as a workbook that Excel has open
        return True
    return head.startswith(_LOCKED_WORKBOOK) or bool(re.search(rb"r\0?e\0?v\0?i\0?e\0?w\0?_", head))
