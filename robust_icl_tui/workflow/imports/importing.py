"""Importing examples and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.task import Task, fold, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import redcap_records
from robust_icl_tui.files.cells import cleaned
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.store import imports
from robust_icl_tui.store.imports import NoteRow
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.imports import spellings
from robust_icl_tui.workflow.imports.accounts import (
    Imported,
    RowRefused,
    account_for,
    as_ranges,
    log_import,
)
from robust_icl_tui.workflow.imports.ids import NoteIds, with_patients
from robust_icl_tui.workflow.tasks import change_task

_ADVICE = (
    "Correct it, merge it with --merge SPELLING=LABEL, or pass --add-labels. If it means no "
    "answer, pass --missing SPELLING"
)


def add_examples(
    store: Store,
    files: Sequence[Records],
    source: str | None = None,
    *,
    merge: Mapping[str, str] | None = None,
    add_labels: bool = False,
    keep_similar: bool = False,
    part_of: int = 0,
) -> list[Imported]:
    """`merge` maps spellings to labels. With `add_labels`, any other spelling is a new label.

    `part_of` is the import of the same file for an earlier task.
    """
    if source is not None and not source.strip():
        raise InputError("The source's name is empty. Give it a name, or leave --source out.")
    with store.write():
        before, task = store.task, _settle_choices(store, files)
        if spellings.spelt_as_labels(task):
            files = spellings.respelled(task, files, merge or ())
            may_add = add_labels or not task.labels
            task = spellings.settle_labels(store, files, merge or {}, may_add, keep_similar)
            spellings.require_known(task, files, _ADVICE)
        accounts = []
        for file in files:
            account, added = _add_examples(store, task, with_patients(store, file), source)
            account.new_labels = list(task.names[len(before.labels) :])
            brought = spellings.brought(before, task)
            log_import(store, "examples", account, ids=as_ranges(added), part_of=part_of, **brought)
            accounts.append(account)
        if any(account.added for account in accounts):
            store.prompts.redraw()  # so that new examples get their turn; no vote goes stale
        return accounts


def _add_examples(
    store: Store, task: Task, file: Records, source: str | None
) -> tuple[Imported, list[int]]:
    source_ids = {fold(known.name): known.id for known in store.sources.all()}
    added, completed, answer_type = [], [], task.answer_type

    def add(record: Record) -> bool:
        if file.columns.source and not (source or record.source):
            raise RowRefused("the source is empty")
        name = " ".join((source or record.source or file.file_key).split())
        try:
            answer = answer_type.parse(record.label)
        except InputError as error:
            raise RowRefused(str(error)) from None
        if fold(name) not in source_ids:
            source_ids[fold(name)] = store.sources.add(name)
        source_id = source_ids[fold(name)]
        if file.record_column and file.record_column == file.columns.id:
            record = _as_first_imported(store, source_id, record)
        assert record.text
        if shared := store.examples.find_in_any_task(source_id, record.id):
            own = store.examples.find(source_id, record.id)
            if shared[1] != store.texts.find(record.text) or (
                own and _answer(store, own[0]) != answer
            ):
                raise RowRefused(_clash(record, "text or label"))
            completed.append(imports.correct_example(store.db, shared[0], record.group))
            if own:
                return False
        text_id = shared[1] if shared else store.texts.add(record.text)
        added.append(store.examples.add(source_id, record.id, text_id, record.group, answer))
        return True

    account = account_for("examples", file, add)
    if any(completed):
        account.remarks.append(f"Set the patient of {count(sum(completed), 'example')}.")
    return account, added


def _as_first_imported(store: Store, source_id: int, record: Record) -> Record:
    """A REDCap row's id names its event and instance only where its file needed that."""
    row = redcap_records.row_of(record.id, record.extra, "")
    whole = "/".join(filter(None, row))
    bare = store.examples.find_in_any_task(source_id, row.record)
    if bare and record.text and bare[1] == store.texts.find(record.text):
        return replace(record, id=row.record)
    is_known = bare or store.examples.find_in_any_task(source_id, whole)
    return replace(record, id=whole) if row.record and is_known else record


def _answer(store: Store, example_id: int) -> Answer:
    return store.examples.get([example_id])[0].answer


def add_notes(store: Store, files: Sequence[Records]) -> list[Imported]:
    with store.write():
        before = store.task
        brought = spellings.brought(before, _settle_choices(store, files))
        accounts = [_add_notes(store, with_patients(store, file), brought) for file in files]
        claims.rejudge(store)  # a claim is about the whole table
        return accounts


def _add_notes(store: Store, file: Records, brought: Mapping[str, Any]) -> Imported:
    columns = {fold(name): name for name in store.state.get("columns", [])}
    spelt = {name: columns.setdefault(fold(name), name) for name in file.extra_columns}
    last, ids = imports.last_note(store.db), NoteIds(store, file)
    repeated: dict[int, Record] = {}
    said: dict[str, Record] = {}

    def add(record: Record) -> bool:
        assert record.text
        if _contradicts(said.setdefault(record.id, record), record):
            raise RowRefused("an earlier row gives this note another patient or date")
        record = replace(record, extra={spelt[name]: cell for name, cell in record.extra.items()})
        assert record.text
        text_id = store.texts.find(record.text)
        if not (note_id := ids.again(record, text_id) if last else None):
            if not (known := store.notes.find(id := ids.for_new(record))):
                text_id = store.texts.add(record.text)
                store.notes.add(id, text_id, record.group, record.extra, record.date)
                return True
            if known[1] != text_id:
                raise RowRefused(_clash(record, "text"))
            note_id = known[0]
        repeated.setdefault(note_id, record)
        return False

    account = account_for("notes", file, add)
    corrected = _correct(store, file, spelt, repeated, account)
    if account.added or corrected:
        used = imports.column_names(store.db)
        store.state.set("columns", [name for name in columns.values() if name in used])
        named = (*store.state.get("id_columns", []) * bool(last), *file.columns.of("id"))
        store.state.set("id_columns", [*dict.fromkeys(named)])
    if account.added and not file.columns.id and file.given.id is None:
        account.remarks.append(
            f"No column holds the notes' ids, so they are numbered by row, as {file.file_key}:1. "
            "If one does, take the import back and choose it as the id (--id-column)."
        )
    if withdrawn := sorted(filter(store.notes.find, file.withdrawn)):
        account.remarks.append(
            f"This file withdraws {count(len(withdrawn), 'note')} that an earlier import added, "
            f"and that still count: {spellings.listed(withdrawn)}. Remove each with `erase --note`."
        )
    added = as_ranges(imports.notes_after(store.db, last))
    log_import(store, "notes", account, ids=added, corrected=account.corrected, **brought)
    imports.remember_corrected(store.db, account.number, corrected.values())
    return account


def _contradicts(one: Record, other: Record) -> bool:
    pairs = ((one.group, other.group), (one.date, other.date))
    return one.text == other.text and any(
        ours != theirs and ours and theirs for ours, theirs in pairs
    )


def _correct(
    store: Store,
    file: Records,
    spelt: Mapping[str, str],
    repeated: Mapping[int, Record],
    account: Imported,
) -> dict[int, NoteRow]:
    """Give notes that came again their rows' patients and dates. Gives them as they were."""
    # Where most known ids have other texts, the file numbers other notes, and a match is chance.
    if 2 * sum("with another text" in one.reason for one in account.refused) > file.read:
        return {}
    record_column = file.record_column or redcap_records.record_column(store.codebook.tasks())
    keys = set(map(name_key, (record_column, *redcap_records.KEY_COLUMNS)))
    before, outdated = {}, 0
    for note_id, record in repeated.items():
        [note] = imports.note_rows(store.db, note_id, note_id)
        fixed = _corrected(note, record, file, spelt)
        cells = {
            name: cell for name, cell in record.extra.items() if cell and name_key(name) in keys
        }
        fixed = fixed._replace(extra=fixed.extra | cells)
        if fixed == note:
            continue
        if (fixed.patient, fixed.date) in set(imports.once_had(store.db, note_id)) - {note[3:5]}:
            outdated += 1
        else:
            imports.correct_note(store.db, fixed)
            before[note_id] = note
    account.corrected = len(before)
    if before:
        account.remarks.append(
            f"Corrected or filled in the patient, date or REDCap record of "
            f"{count(len(before), 'note')}. Undoing this import restores them."
        )
    if outdated:
        account.remarks.append(
            f"Left the patient and date of {count(outdated, 'note')}, as a later import corrected "
            "what this file says. To go back, undo that import."
        )
    return before


def _corrected(note: NoteRow, record: Record, file: Records, spelt: Mapping[str, str]) -> NoteRow:
    """A blank says nothing, and nor does an unchanged cell in a column that was only guessed."""
    changes: dict[str, Any] = {}
    extra = dict(note.extra)
    for role, field, new in (("group", "patient", record.group), ("date", "date", record.date)):
        old, column = getattr(note, field), spelt.get(getattr(file.columns, role) or "", "")
        cell = record.extra.get(column, "")
        is_chosen = getattr(file.given, role) or (role == "date" and file.date_order)
        is_same_cell = column and note.extra.get(column) == cell
        if old and not new and cleaned(cell) == old:
            changes[field] = ""  # a placeholder that was once taken as real
        elif old.startswith(new) if role == "date" else new in ("", old):
            continue
        elif not old or is_chosen or not is_same_cell:
            changes[field] = new
            extra |= {column: cell} if column else {}
    return note._replace(extra=extra, **changes)


def _clash(record: Record, what: str) -> str:
    if record.has_id:
        return f"its id is in the project already, with another {what}"
    return (
        f"this row of a file of this name was imported before, with another {what}; "
        "rename the file, or give it an id column"
    )


def _settle_choices(store: Store, files: Sequence[Records]) -> Task:
    """A task with no labels becomes one of own choices when its first file has them."""
    task = store.task
    is_new = not (task.labels or task.own_choices or any(store.notes.counts().values()))
    if is_new and files and files[0].columns.choices:
        task = change_task(store, replace(task, own_choices=True))
    for file in files:
        if task.own_choices and not file.columns.choices:
            raise InputError(
                f"{file.path} has no choices, and in this project each note brings its own. "
                "Name the column with --choices-column."
            )
        if file.columns.choices and not task.own_choices:
            raise InputError(
                f"{file.path} gives each row its own choices in {file.columns.choices!r}, but this "
                "project has one set of labels. Rename that column, or start a new project."
            )
    return task
