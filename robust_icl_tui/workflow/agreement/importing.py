"""Recognising a second reviewer's sheet among files of reviews, and storing its answers."""

from collections import defaultdict
from dataclasses import replace

from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.files.names import name_key
from robust_icl_tui.files.records import Record, Records
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.second_opinions import Opinion
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.imports import spellings
from robust_icl_tui.workflow.imports.accounts import Imported, RowRefused, account_for, log_import

KIND = "second opinions"


def add_if_second_opinions(store: Store, file: Records, part_of: int = 0) -> Imported | None:
    """None if the file holds ordinary reviews. Under the wrong name, a sheet is refused."""
    samples: dict[str, list[Opinion]] = defaultdict(list)
    for one in second_opinions.opinions(store.db):
        samples[one.reviewer].append(one)
    if not samples:
        return None
    known = (store.notes.find(record.id) for record in file.records)
    notes = {note.key: note for note in store.notes.get({one[0] for one in known if one})}
    note_ids, own = {note.id for note in notes.values()}, samples.pop(store.log.who, [])
    awaited = note_ids & {one.note_id for one in own if not one.answer_id}
    if _is_export(store, file):
        if awaited:
            raise InputError(
                f"{file.path} is an export, which shows the first answers, so it cannot hold "
                f"{store.log.who}'s second opinions. Fill in the file that `second-review` "
                "writes. Nothing was added."
            )
        return None
    firsts = {note.reviewer for note in notes.values()}
    if own and (awaited or (None not in firsts and firsts - {store.log.who})):
        return _add(store, file, notes, own, part_of)
    for reviewer, theirs in samples.items():
        _refuse_if_sheet(store, file, note_ids, reviewer, theirs)
    return None


def take_back_import(store: Store, import_id: int, added: int) -> tuple[int, int]:
    """Gives the numbers taken back, and left because their notes have been settled."""
    events = second_opinions.imported(store.db, import_id, added)
    given = [one for one in second_opinions.opinions(store.db) if one.answer_id in events]
    settled = second_opinions.settlements(store.db)
    free = [one for one in given if (one.note_id, one.task_id) not in settled]
    if given and not free:
        raise ProjectError("Those notes have been settled, so their second opinions stay.")
    for one in free:
        second_opinions.take_back(store.db, store.of_task(one.task_id).log, one)
    return len(free), len(given) - len(free)


def _is_export(store: Store, file: Records) -> bool:
    name = store.named.name
    telling = {"status", "predicted_label", "confidence", f"{name}_status", f"{name}_confidence"}
    return not set(map(name_key, telling)).isdisjoint(map(name_key, file.extra_columns))


def _refuse_if_sheet(
    store: Store, file: Records, note_ids: set[int], reviewer: str, sample: list[Opinion]
) -> None:
    """Taken for reviews, a colleague's answers would replace those that they are to check."""
    drawn = {one.note_id for one in sample}
    if not note_ids or not note_ids <= drawn:
        return
    awaited = note_ids & {one.note_id for one in sample if not one.answer_id}
    if awaited or file.read == len(drawn) or "text" in map(name_key, file.extra_columns):
        who = store.log.who
        is_first = any(one.first_reviewer == who for one in sample if one.note_id in note_ids)
        role = "is the first reviewer of these notes" if is_first else "was not asked for them"
        raise InputError(
            f"{file.path} holds notes of {reviewer}'s blind sample, and {who} {role}. If the "
            f'answers are {reviewer}\'s, add them under that name: --reviewer "{reviewer}". To '
            "correct a review, edit an export. Nothing was added."
        )


def _add(
    store: Store, file: Records, notes: dict[str, Note], sample: list[Opinion], part_of: int
) -> Imported:
    task, who = store.task, store.log.who
    if spellings.spelt_as_labels(task):
        [file] = spellings.respelled(task, [file])
        labelled = [one for one in file.records if not reviewing.is_cannot_tell(task, one.label)]
        spellings.require_known(task, [replace(file, records=labelled)], "Correct it in the file")
    asked = {one.note_id: one for one in sample if one.task_id == store.task_id}
    given = {one.note_id: one.answer for one in asked.values() if one.answer_id}
    drawn = {one.note_id for one in sample}

    def add(record: Record) -> bool:
        if not (note := notes.get(record.id)):
            raise RowRefused("no note has this id")
        if note.id not in asked:
            if note.reviewer == who:
                raise RowRefused(f"{who} is this note's first reviewer")
            if note.id in drawn:
                raise RowRefused("this note had no first answer for the task, to compare with")
            raise RowRefused(f"this note is not in {who}'s sample")
        try:
            cannot_tell = reviewing.is_cannot_tell(task, record.label)
            answer = None if cannot_tell else task.answer_type.parse(record.label, note.text)
        except InputError as error:
            raise RowRefused(str(error)) from None
        if note.id in given:
            if given[note.id] != answer:
                raise RowRefused(f"{who} has given this note another second opinion, which stands")
            return False
        second_opinions.answer(store.db, store.log, note.id, answer)
        given[note.id] = answer
        return True

    account = account_for("reviews", file, add)
    log_import(store, KIND, account, part_of=part_of)
    account.remarks.append(f"These are {who}'s second opinions, so no review was changed.")
    return account
