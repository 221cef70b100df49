"""Importing examples and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Task, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.store import imports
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
from robust_icl_tui.workflow.tasks import change_task

_ADVICE = "Correct it, merge it with --merge SPELLING=LABEL, or pass --add-labels"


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
        if not task.own_choices:
            files = spellings.respelled(task, files, merge or ())
            may_add = add_labels or not task.labels
            task = spellings.settle_labels(store, files, merge or {}, may_add, keep_similar)
            spellings.require_known(task, files, _ADVICE)
        accounts = []
        for file in files:
            account, added = _add_examples(store, task, file, source)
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
    added, completed = [], []

    def add(record: Record) -> bool:
        assert record.text
        if file.columns.source and not (source or record.source):
            raise RowRefused("the source is empty")
        name = " ".join((source or record.source or file.file_key).split())
        label = CHOICE_LETTERS.find(record.label) if task.own_choices else task.find(record.label)
        assert label is not None
        if fold(name) not in source_ids:
            source_ids[fold(name)] = store.sources.add(name)
        source_id = source_ids[fold(name)]
        if shared := store.examples.find_in_any_task(source_id, record.id):
            own = store.examples.find(source_id, record.id)
            if shared[1] != store.texts.find(record.text) or (own and own[2] != label):
                raise RowRefused(_clash(record, "text or label"))
            completed.append(imports.complete_example(store.db, shared[0], record.group))
            if own:
                return False
        text_id = shared[1] if shared else store.texts.add(record.text)
        added.append(store.examples.add(source_id, record.id, text_id, record.group, label))
        return True

    account = account_for("examples", file, add)
    if any(completed):
        account.remarks.append(f"Filled in the patient of {count(sum(completed), 'example')}.")
    return account, added


def add_notes(store: Store, files: Sequence[Records]) -> list[Imported]:
    with store.write():
        before = store.task
        brought = spellings.brought(before, _settle_choices(store, files))
        accounts = []
        for file in files:
            account, added = _add_notes(store, file)
            log_import(store, "notes", account, ids=as_ranges(added), **brought)
            accounts.append(account)
        claims.rejudge(store)  # a claim is about the whole table
        return accounts


def _add_notes(store: Store, file: Records) -> tuple[Imported, list[int]]:
    columns = {fold(name): name for name in store.state.get("columns", [])}
    spelt = {name: columns.setdefault(fold(name), name) for name in file.extra_columns}
    last, completed = imports.last_note(store.db), []

    def add(record: Record) -> bool:
        assert record.text
        if known := store.notes.find(record.id):
            if known[1] != store.texts.find(record.text):
                raise RowRefused(_clash(record, "text"))
            completed.append(imports.complete_note(store.db, known[0], record.group, record.date))
            return False
        extra = {spelt[name]: value for name, value in record.extra.items()}
        store.notes.add(record.id, store.texts.add(record.text), record.group, extra, record.date)
        return True

    account = account_for("notes", file, add)
    if account.added:
        store.state.set("columns", list(columns.values()))
    if any(completed):
        filled = count(sum(completed), "note")
        account.remarks.append(f"Filled in the missing patient or date of {filled}.")
    return account, imports.notes_after(store.db, last)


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
