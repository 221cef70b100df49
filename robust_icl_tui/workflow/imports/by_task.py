"""Importing a file that answers several tasks, as one file for each, with one account."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.cells import cleaned
from robust_icl_tui.files.columns import Kind
from robust_icl_tui.files.label_cells import SEVERAL_LABELS, one_label
from robust_icl_tui.files.layouts import repeat_columns
from robust_icl_tui.files.records import Records, Refusal
from robust_icl_tui.files.table import fault
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.imports.accounts import Imported, begin_account
from robust_icl_tui.workflow.imports.answer_cells import beside
from robust_icl_tui.workflow.imports.answer_columns import AnswerColumns, Ticks, options_beside
from robust_icl_tui.workflow.imports.ids import with_note_ids
from robust_icl_tui.workflow.imports.importing_reviews import ImportedReviews, checked
from robust_icl_tui.workflow.imports.returned_files import refuse_data_sheet
from robust_icl_tui.workflow.imports.spellings import listed, quoted

Account = TypeVar("Account", bound=Imported)


def add_reviews(
    stores: Sequence[Store],
    file: Records,
    add: Callable[[Store, Records, int], ImportedReviews],
    despite_checks: bool,
) -> ImportedReviews:
    with stores[0].write():
        refuse_data_sheet(stores[0], file)
        account = add_for_each(stores, "reviews", with_note_ids(stores[0], file), add)
        return checked(stores[0], account, despite_checks)


def add_for_each(
    stores: Sequence[Store],
    kind: Kind,
    file: Records,
    add: Callable[[Store, Records, int], Account],
) -> Account:
    """`add` imports one task's share, given the number of the import that it is part of."""
    if not file.columns.answers:
        return add(stores[0], file, 0)
    with stores[0].write():
        accounts: dict[str, Account] = {}
        for store, part in split(stores, kind, file):
            first = next((one.number for one in accounts.values() if one.number), 0)
            accounts[store.named.name] = add(store, part, first)
        whole = _summed(file, accounts)
        whole.require_rows(kind)
        return whole


def split(stores: Sequence[Store], kind: Kind, file: Records) -> list[tuple[Store, Records]]:
    """Each task that the file answers, with its rows as a file for that task alone has them."""
    if not file.columns.answers:
        return [(stores[0], file)]
    tasks = [store.named for store in stores]
    wanted, codebook = AnswerColumns(tasks, kind), stores[0].codebook.tasks(retired=True)
    lists: dict[str, Ticks] = {}
    parts = []
    for store, one in zip(stores, tasks, strict=True):
        readers: dict[str, Callable[[str], str]] = {}
        if column := wanted.of_task(one, file.columns.answers):
            readers[column] = one_label
        if column := wanted.of_ticks(one, file.columns.answers):
            if column not in lists:
                options = options_beside(codebook, one)
                lists[column] = Ticks(options, (record.extra[column] for record in file.records))
            ticks = lists[column]
            if wanted.is_named(column):
                _require_options(file, column, ticks)
            # Where a list is not plainly this task's, never being in it is no "no".
            if one.id in ticks.ever_ticked or (one.rules.group and not ticks.unknown):
                readers[column] = partial(ticks.answer, one.id)
        if readers:
            share = _share(file, one, readers)
            parts.append((store, replace(share, remarks=_left_out(lists))))
    if not parts:
        raise InputError(
            f"{file.path} has its answers in {file.columns.answers[0]!r}, which names no task. "
            "Choose the task with --task-name."
        )
    return parts


def _require_options(file: Records, column: str, ticks: Ticks) -> None:
    for words, cell in ticks.unknown.items():
        line = next(one.line for one in file.records if cleaned(one.extra[column]) == cell)
        cause = f"the option {quoted(words)} in {column!r} is not one of: {listed(ticks.options)}"
        raise fault(file.path, line, f"{cause}. Correct it. Nothing was added.")


def _left_out(lists: Mapping[str, Ticks]) -> tuple[str, ...]:
    return tuple(
        f"Left out what {column!r} lists and no task is named for: "
        f"{listed([quoted(words) for words in ticks.unknown])}."
        for column, ticks in lists.items()
        if ticks.unknown
    )


def _share(file: Records, one: NamedTask, readers: Mapping[str, Callable[[str], str]]) -> Records:
    """The first column with an answer gives it."""
    others = beside(file.header, one.name)
    exported = {
        usual: name
        for usual, name in others.items()
        if name in file.extra_columns and name not in file.columns.answers
    }
    # A wide export has no predicted_label: its confidence shows whether it held a prediction.
    marks = {"predicted_label": ""} if "confidence" in exported else {}
    repeats = repeat_columns(file.extra_columns) if file.record_column else []
    records, refused = [], []
    for record in file.records:
        label = ""
        try:
            for column, read in readers.items():
                if not label and record.faults.get(column, SEVERAL_LABELS) != SEVERAL_LABELS:
                    raise InputError(record.faults[column])
                label = label or read(cleaned(record.extra[column]))
        except InputError as error:
            refused.append(Refusal(record.line, str(error), record.place))
        if label:
            extra = {usual: record.extra[column] for usual, column in exported.items()} | marks
            extra |= {name: record.extra[name] for name in repeats}
            records.append(replace(record, label=label, extra=extra))
    return replace(
        file,
        columns=replace(file.columns, label=next(iter(readers))),
        extra_columns=(*exported, *marks),
        records=records,
        refused=refused,
        blank=file.read - file.joined - len(records) - len(refused),
    )


def _summed(file: Records, accounts: Mapping[str, Account]) -> Account:
    """A row counts as added if any of its answers was, and as refused if none could be."""
    whole = replace(next(iter(accounts.values())), **vars(begin_account(file)))
    refusals: dict[int, dict[str, list[str]]] = {}
    for name, account in accounts.items():
        for place, is_new in account.is_new.items():
            whole.is_new[place] = is_new or whole.is_new.get(place, False)
        for refusal in account.refused:
            refusals.setdefault(refusal.place, {}).setdefault(refusal.reason, []).append(name)
        whole.by_task[name] = account.added
        whole.number = whole.number or account.number
        whole.replaced += account.replaced
        whole.new_labels += [f"{label} [{name}]" for label in account.new_labels]
        whole.remarks += [remark for remark in account.remarks if remark not in whole.remarks]
    for record in file.records:
        reasons = refusals.get(record.place, {})
        if record.place in whole.is_new:
            whole.refused_answers += [
                Refusal(record.line, f"{reason} (only for {listed(names)})")
                for reason, names in reasons.items()
            ]
        elif reasons:
            whole.refused.append(Refusal(record.line, next(iter(reasons))))
        else:
            whole.blank += 1
    whole.added = sum(whole.is_new.values())
    whole.duplicates = len(whole.is_new) - whole.added
    whole.refused.sort(key=lambda refusal: refusal.line)
    if isinstance(whole, ImportedReviews):
        parts = [one for one in accounts.values() if isinstance(one, ImportedReviews)]
        whole.replacements = [conflict for one in parts for conflict in one.replacements]
        whole.kept = [conflict for one in parts for conflict in one.kept]
        whole.outdated = list(dict.fromkeys(key for one in parts for key in one.outdated))
        whole.changed = [change for one in parts for change in one.changed]
        whole.not_blind = sum(one.not_blind for one in parts)
    return whole
