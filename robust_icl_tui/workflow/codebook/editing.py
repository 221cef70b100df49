"""Changing the codebook. No change to one task touches another's reviews, trust or certificate."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask, RollUp, Rules
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import tasks as wording
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.codebook.tasks import lookup

add_tasks = wording.add_tasks


@dataclass
class CodebookChange:
    """The tasks' names, by what happened to them."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """In the project but not in the new codebook. They stay."""


def tasks_of(given: str | os.PathLike[str] | Sequence[NamedTask]) -> list[NamedTask]:
    """A codebook's tasks, from its file if need be."""
    if not isinstance(given, str | os.PathLike):
        return list(given)
    from robust_icl_tui.files.codebook_file import read_codebook

    return read_codebook(Path(given)).tasks


def answered_and_reworded(store: Store, tasks: Sequence[NamedTask]) -> list[NamedTask]:
    """Those of `tasks` that change a question which has answers. Only a rewording may keep them."""
    old = store.codebook.tasks(retired=True)
    return [
        one
        for one in tasks
        if (known := named_task.find(old, one.name))
        and wording.needs_asking(store.of_task(known.id), one.task)
    ]


def apply(store: Store, tasks: Sequence[NamedTask], *, reword: bool = False) -> CodebookChange:
    """Bring the project in line with a codebook, matching tasks by name.

    If it lists every active task, it gives their order too. Otherwise new tasks go at the end.
    """
    change = CodebookChange()
    with store.write():
        old = store.codebook.tasks(retired=True)
        absent = [one for one in old if not named_task.find(tasks, one.name)]
        change.absent = [one.name for one in absent if not one.retired]
        given = [_matched(one, named_task.find(old, one.name)) for one in tasks]
        named_task.check([*absent, *given])
        if not reword and (reworded := answered_and_reworded(store, given)):
            raise InputError(
                f"The codebook changes the question of {reworded[0].name!r}, which has answers. "
                "If it asks the same, pass --reword. If not, give it a new name."
            )
        for at, one in enumerate(given):
            if not one.id:
                given[at] = wording.add_task(store, one)
                change.added.append(one.name)
            elif one not in old:
                wording.change_task(store.of_task(one.id), one.task)
                change.changed.append(one.name)
        arranged = [*given, *absent]
        if change.absent:
            places = {one.id: place for place, one in enumerate(old)}
            arranged.sort(key=lambda one: places.get(one.id, len(old)))
        _arrange(store, old, arranged)
    return change


def add_question(store: Store, /, task: Task, name: str | None = None, **edits: Any) -> int:
    """Add a task, and `edit` it. With no labels it is yes/no. Gives its id."""
    with store.write():
        if name is None:
            name = named_task.name_for(task.question, [row.name for row in store.codebook.rows()])
        new = named_task.with_defaults(NamedTask(name.strip(), task))
        if not (task.labels or task.own_choices):
            new = named_task.yes_no(new.name, task.question)
        [task_id] = add_tasks(store, [new])
        edit(store.of_task(task_id), **edits)
    return task_id


def edit(
    store: Store,
    /,
    *,
    task: Task | None = None,
    terms: str | None = None,
    only_if: str | None = None,
    roll_up: RollUp | None = None,
    **places: Any,
) -> None:
    """Change the store's task in several ways at once, or in none if one is refused.

    `terms` and `only_if` are written as in a codebook's table. `places` are `move`, `retired`
    and `rename`.
    """
    from robust_icl_tui.workflow.codebook.drafting import with_terms

    with store.write():
        name, rules = store.named.name, store.named.rules
        task = wording.align(store.task, task or store.task)
        wording.change_task(store, task if terms is None else with_terms(task, terms))
        if only_if is not None:
            rules = replace(rules, only_if=named_task.parse_condition(only_if))
        set_rules(store, name, replace(rules, roll_up=roll_up or rules.roll_up))
        if "retired" in places:
            _set_retired(store, name, places["retired"])
        if "move" in places:
            move(store, name, places["move"])
        if "rename" in places:
            rename(store, name, places["rename"])


def is_group(store: Store, name: str) -> bool:
    return bool(named_task.in_group(store.codebook.tasks(retired=True), name))


def rename(store: Store, name: str, new: str) -> None:
    """Conditions follow it."""
    with store.write():
        task, old = lookup(store, name), store.codebook.tasks(retired=True)
        _arrange(store, old, named_task.renamed(old, task.name, new.strip()))


def rename_and_rule(store: Store, name: str, rules: Rules) -> None:
    """Give the store's task both, or neither."""
    with store.write():
        set_rules(store, store.named.name, rules)
        rename(store, store.named.name, name)


def move(store: Store, name: str, position: int) -> None:
    """Make it the active task at `position`, counting from 1. A group stays together."""
    with store.write():
        _reorder(store, named_task.moved(store.codebook.tasks(), lookup(store, name), position))


def shift(store: Store, name: str, by: int) -> None:
    with store.write():
        _reorder(store, named_task.shifted(store.codebook.tasks(), lookup(store, name), by))


def _reorder(store: Store, order: Sequence[NamedTask]) -> None:
    old = store.codebook.tasks(retired=True)
    _arrange(store, old, [*order, *(one for one in old if one not in order)])


def retire(store: Store, name: str) -> None:
    """It is no longer asked, predicted or exported. All that it holds is kept."""
    _set_retired(store, name, True)


def restore(store: Store, name: str) -> None:
    _set_retired(store, name, False)


def set_rules(store: Store, name: str, rules: Rules) -> None:
    with store.write():
        task, old = lookup(store, name), store.codebook.tasks(retired=True)
        _arrange(store, old, [replace(one, rules=rules) if one == task else one for one in old])


def _set_retired(store: Store, name: str, retired: bool) -> None:
    """By the name of a task, or of a group."""
    with store.write():
        old = store.codebook.tasks(retired=True)
        chosen: Collection[NamedTask] = named_task.in_group(old, name) or [lookup(store, name)]
        _arrange(
            store, old, [replace(one, retired=retired) if one in chosen else one for one in old]
        )


def _matched(new: NamedTask, old: NamedTask | None) -> NamedTask:
    """`new` as the next wording of `old`, whose labels keep their places."""
    if old is None:
        return replace(new, id=0)
    try:
        task = wording.align(old.task, new.task) if new.task.labels else new.task
    except InputError as error:
        raise InputError(f"{new.name}: {error}") from None
    # A table has no room for descriptions or the aliases that imports have taught.
    labels = [
        replace(
            label,
            description=label.description or known.description,
            aliases=tuple(dict.fromkeys((*known.aliases, *label.aliases))),
            share=label.share or known.share,
        )
        for label, known in zip(task.labels, old.task.labels, strict=False)
    ]
    task = replace(task, labels=(*labels, *task.labels[len(labels) :]) or old.task.labels)
    return replace(new, task=task, id=old.id, retired=old.retired)


def _arrange(store: Store, old: Sequence[NamedTask], tasks: Sequence[NamedTask]) -> None:
    named_task.check(tasks)
    store.codebook.arrange(tasks)
    if store.codebook.tasks(retired=True) != list(old):
        store.log.append_shared("codebook")
        claims.rejudge(store)
