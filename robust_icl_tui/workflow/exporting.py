"""Exporting the labels, a row a note or a patient, in the order in which the notes came."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.writing import Cell, named_last, write_table
from robust_icl_tui.store.notes import STATUSES, Note, NoteFilter
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewers
from robust_icl_tui.workflow.codebook import tables
from robust_icl_tui.workflow.codebook.tasks import among
from robust_icl_tui.workflow.exports import saving

By = Literal["note", "patient"]
COLUMNS = ("id", "label", "status", "review_label", "predicted_label", "confidence")
TRAINING_SET = NoteFilter(statuses=("predicted", "reviewed", "accepted"), min_confidence=0.9)
_ANNOTATIONS = ("flagged", "comment")
_AT_ONCE = 2000
_Table = tuple[list[str], Iterable[list[Cell]]]


@named_last()
def export(
    store: Store,
    path: Path,
    wanted: NoteFilter,
    *,
    task_ids: Collection[int] | None = None,
    by: By = "note",
    with_text: bool = False,
    with_evidence: bool = False,
    redcap: bool = False,
    force: bool = False,
) -> int:
    """Of these tasks, or of all. Gives the number of rows written."""
    from robust_icl_tui.files import codebook_table

    refuse_project(store, path)
    _check_options(path, wanted, by, with_text, with_evidence, redcap)
    with store.read():
        tasks = among(store, task_ids)
        # Reviews may go on while the file is written.
        revision = max(store.of_task(one.id).log.revision() for one in tasks)
        table: _Table
        if redcap:
            table = _for_redcap(store, tables.redcap_tasks(tasks), wanted, by)
        elif by == "patient":
            table = tables.by_patient(store, tasks, wanted.statuses, with_evidence)
        else:
            table = _by_note(store, tasks, wanted, with_text, with_evidence)
        is_plain = len(tasks) == 1 and by == "note"
        sheets = {} if is_plain else {"Codebook": codebook_table.rows(tasks)}
        lists = {
            f"review_{'label' if is_plain else one.name}": saving.drop_down(one) for one in tasks
        }
        written = write_table(path, *table, force=force, more_sheets=sheets, lists=lists)
    store.log.append(
        "export",
        of="labels" if by == "note" else "labels by patient",
        rows=written,
        with_text=with_text or with_evidence,
        revision=revision,
    )
    return written


def _check_options(
    path: Path, wanted: NoteFilter, by: str, with_text: bool, with_evidence: bool, redcap: bool
) -> None:
    if by not in ("note", "patient"):
        raise InputError("An export is by note or by patient.")
    if redcap and (with_text or with_evidence or path.suffix.lower() != ".csv"):
        raise InputError("REDCap imports a .csv file of codes, with no text or evidence.")
    if by == "patient" and with_text:
        raise InputError("A patient has no one text. Use --with-evidence, or export by note.")
    if by == "patient" and (
        replace(wanted, statuses=()) != NoteFilter() or {"accepted", "failed"} & {*wanted.statuses}
    ):
        raise InputError(
            "A confidence, a certificate or a failure is a note's, not a patient's. Choose "
            "patients by the statuses reviewed, predicted and pending."
        )


def _by_note(
    store: Store,
    tasks: Sequence[NamedTask],
    wanted: NoteFilter,
    with_text: bool,
    with_evidence: bool,
) -> _Table:
    """A note has a row if it passes the filter for any of the tasks."""
    stores = [store.of_task(one.id) for one in tasks]
    passing = [set(selected(one, wanted)) for one in stores]
    note_ids = sorted(set().union(*passing))
    extras: list[str] = store.state.get("columns", [])
    annotated = store.notes.has_annotations()
    fields = _fields(store, note_ids) if with_text else []
    choices = tasks[0].task.answer_set.columns if with_text else ()
    own = [*choices, *_ANNOTATIONS * annotated]
    if says_who := len(reviewers.known(store)) > 1:
        own += [f"{one.name}_reviewer" if len(tasks) > 1 else "reviewer" for one in tasks]
    if len(tasks) == 1:
        ours = [*COLUMNS, *["evidence"] * with_evidence]
    else:
        ours = ["id"]
        for one in tasks:
            ours += [*tables.task_columns(one.name), *[f"{one.name}_evidence"] * with_evidence]

    def rest(note: Note) -> list[Cell]:
        values = dict(note.text.fields)
        cells: list[Cell] = [*map(note.extra.get, extras), *map(values.get, fields)]
        if choices:
            cells.append(json.dumps(note.text.choices, ensure_ascii=False))
        if annotated:
            cells += ["yes" if note.flagged else None, note.comment or None]
        return cells

    def rows(block: Sequence[int]) -> list[list[Cell]]:
        found: list[list[Cell]] = [[] for _ in block]
        names: list[list[Cell]] = [[] for _ in block]
        for task, own_store, passed in zip(tasks, stores, passing, strict=True):
            notes = own_store.notes.get(block)
            said = tables.evidence(own_store, notes) if with_evidence else []
            for at, (row, note) in enumerate(zip(found, notes, strict=True)):
                if len(tasks) == 1:
                    row += _answers(task.task, note)
                else:
                    row += tables.task_cells(task.task, note, passes=note.id in passed)
                row += said[at : at + 1]
                names[at] += [note.reviewer] * says_who
        each = zip(found, notes, names, strict=True)
        return [[note.key, *row, *rest(note), *who] for row, note, who in each]

    texts = list(_unclashed(fields, [*ours, *own]))
    header = [*ours, *_unclashed(extras, [*ours, *texts, *own]), *texts, *own]
    return header, (row for block in _blocks(note_ids) for row in rows(block))


def _for_redcap(store: Store, tasks: Sequence[NamedTask], wanted: NoteFilter, by: By) -> _Table:
    keys = tables.redcap_keys(tasks, store.state.get("columns", []) if by == "note" else [])
    if by == "patient":
        records = [
            tables.RedcapRecord([patient], [one.label for one in answers])
            for patient, answers in tables.patients(store, tasks, wanted.statuses)
        ]
        return tables.for_redcap(tasks, list(keys), records)
    labels = [
        {note.id: note.label for note in _notes(one, selected(one, wanted))}
        for one in (store.of_task(task.id) for task in tasks)
    ]
    records = [
        tables.RedcapRecord(
            [note.extra.get(column, "") if column else note.key for column in keys.values()],
            [own.get(note.id) for own in labels],
        )
        for note in _notes(store, sorted(set().union(*labels)))
    ]
    return tables.for_redcap(tasks, list(keys), records)


def selected(store: Store, wanted: NoteFilter) -> list[int]:
    """The notes that an export would hold."""
    if wanted.min_confidence is None:
        return store.notes.matching(wanted)
    # A pending note may have a provisional guess, whose confidence belongs to no label.
    statuses = tuple(status for status in wanted.statuses or STATUSES if status != "pending")
    return store.notes.matching(replace(wanted, statuses=statuses)) if statuses else []


def count_rows(
    store: Store, wanted: NoteFilter, task_ids: Collection[int], by: By
) -> tuple[int, int]:
    """How many rows an export would hold, and how many it would with no filter."""
    with store.read():
        if by == "note":
            passing = (selected(store.of_task(task_id), wanted) for task_id in task_ids)
            return len(set().union(*passing)), sum(store.notes.counts().values())
        total = len(store.notes.by_patient())
        if not wanted.statuses:
            return total, total
        return sum(
            1 for _ in tables.patients(store, among(store, task_ids), wanted.statuses)
        ), total


def has_patients(store: Store) -> bool:
    return store.notes.has_patients()


def check(store: Store, path: Path) -> None:
    saving.check(store, path, force=True)


refuse_project = check


def _blocks(note_ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (note_ids[start : start + _AT_ONCE] for start in range(0, len(note_ids), _AT_ONCE))


def _notes(store: Store, note_ids: Sequence[int]) -> Iterator[Note]:
    for block in _blocks(note_ids):
        yield from store.notes.get(block)


def _fields(store: Store, note_ids: Sequence[int]) -> list[str]:
    names = (name for note in _notes(store, note_ids) for name, _ in note.text.fields)
    return list(dict.fromkeys(names)) or ["text"]


def _answers(task: Task, note: Note) -> list[Cell]:
    if note.status == "not applicable":
        return [None, note.status, None, None, None]
    predicted = None if note.status == "pending" else note.suggestion
    best, reviewed, guessed = (
        tables.answer(task, note, label) for label in (note.label, note.review_label, predicted)
    )
    return [best, note.status, reviewed, guessed, tables.confidence(note)]


def _unclashed(names: Sequence[str], ours: Sequence[str]) -> Iterator[str]:
    reserved = {name_key(name) for name in ours}
    taken = reserved | {name_key(name) for name in names}
    for name in names:
        if name_key(name) in reserved:
            while name_key(name) in taken:
                name = f"input_{name}"
            taken.add(name_key(name))
        yield name
