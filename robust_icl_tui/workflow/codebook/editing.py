"""Changing the codebook. No change to one task touches another's reviews, trust or certificate."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.checks import parse_checks
from robust_icl_tui.codebook.conditions import parse_condition
from robust_icl_tui.codebook.named_task import OF_VALUES, NamedTask, RollUp, Rules
from robust_icl_tui.codebook.task import Label, Task, fold, task_type
from robust_icl_tui.errors import InputError
from robust_icl_tui.store import checks
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import tasks as wording
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.codebook.tasks import lookup

_CELLS = ("type", *OF_VALUES, "terms", "positive")
_RULES = {"group", "option", "only_if", "checks", "roll_up"}


@dataclass
class CodebookChange:
    """The tasks' names, by what happened to them."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """In the project but not in the new codebook. They stay."""


def tasks_of(
    given: str | os.PathLike[str] | Sequence[NamedTask], forms: Sequence[str] = ()
) -> list[NamedTask]:
    """A codebook's tasks, from its file if need be."""
    if not isinstance(given, str | os.PathLike):
        return list(given)
    from robust_icl_tui.files.codebook_file import read_codebook

    return read_codebook(Path(given), forms).tasks


class Reworded(InputError):
    """A codebook changes words that have answers. Only the user knows if those still stand."""

    def __init__(self, changes: Sequence[str]) -> None:
        self.changes = list(changes)
        super().__init__(
            f"{' '.join(changes)} If the meaning is the same, pass --reword. If not, give the new "
            "one a name or a code of its own."
        )


def apply(store: Store, tasks: Sequence[NamedTask], *, reword: bool = False) -> CodebookChange:
    """Bring the project in line with a codebook, matching tasks by name.

    If it lists every active task, it gives their order too. Otherwise new tasks go at the end.
    """
    change = CodebookChange()
    with store.write():
        old = store.codebook.tasks(retired=True)
        tasks = _as_named(tasks, old)
        taken = {one.rules.redcap.column for one in tasks if one.rules.redcap}
        absent = [_giving_up(one, taken) for one in old if not named_task.find(tasks, one.name)]
        change.absent = [one.name for one in absent if not one.retired]
        reworded: list[str] = []
        given = [_matched(store, one, named_task.find(old, one.name), reworded) for one in tasks]
        named_task.check([*absent, *given])
        if reworded and not reword:
            raise Reworded(reworded)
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
        if not (task.labels or task.own_choices):
            asked = named_task.asking(task.question, type=edits.get("type") or "")
            task = replace(asked, terms=task.terms)
        new = named_task.with_defaults(NamedTask(name.strip(), task))
        [task_id] = wording.add_tasks(store, [new])
        edit(store.of_task(task_id), **edits)
    return task_id


def edit(
    store: Store,
    /,
    *,
    task: Task | None = None,
    only_if: str | None = None,
    check: str | None = None,
    roll_up: RollUp | None = None,
    **cells: Any,
) -> None:
    """Change the store's task in several ways at once, or in none if one is refused.

    Each is written as in a codebook's table. `cells` may also hold `move`, `retired` and `rename`.
    """
    if unknown := cells.keys() - {*_CELLS, "move", "retired", "rename"}:
        raise InputError(f"A task has no {min(unknown)!r} to set.")
    with store.write():
        name, rules = store.named.name, store.named.rules
        task = with_cells(wording.align(store.task, task or store.task), cells)
        if task.type != store.task.type:
            new = named_task.with_defaults(NamedTask(name, task, replace(rules, roll_up=None)))
            task, rules = new.task, new.rules
        wording.change_task(store, task)
        if only_if is not None:
            rules = replace(rules, only_if=parse_condition(only_if))
        if check is not None:
            rules = replace(rules, checks=parse_checks(check))
        set_rules(store, name, replace(rules, roll_up=roll_up or rules.roll_up))
        if "retired" in cells:
            set_retired(store, name, cells["retired"])
        if "move" in cells:
            move(store, name, cells["move"])
        if "rename" in cells:
            rename(store, name, cells["rename"])


def with_cells(task: Task, cells: Mapping[str, Any]) -> Task:
    """With any of a codebook's cells for its type, unit, range, tolerance, terms and positive."""
    from robust_icl_tui.files.codebook_table import with_terms

    if "type" in cells and task_type(cells["type"]) != task.type:
        asked = named_task.asking(task.question, type=cells["type"] or "labels")
        task = with_terms(asked, "|".join(task.all_terms))
    task = replace(task, **{key: cells[key].strip() for key in OF_VALUES if key in cells})
    if "terms" in cells:
        task = with_terms(task, cells["terms"])
    return named_task.with_positive(task, cells.get("positive", ""))


def rename(store: Store, name: str, new: str) -> None:
    """Conditions follow it."""
    with store.write():
        task, old = lookup(store, name), store.codebook.tasks(retired=True)
        _arrange(store, old, named_task.renamed(old, task.name, new.strip()))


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


def set_rules(store: Store, name: str, rules: Rules) -> None:
    with store.write():
        task, old = lookup(store, name), store.codebook.tasks(retired=True)
        _arrange(store, old, [replace(one, rules=rules) if one == task else one for one in old])


def set_retired(store: Store, name: str, retired: bool) -> None:
    """By the name of a task, or of a group. All that it holds is kept."""
    with store.write():
        old = store.codebook.tasks(retired=True)
        chosen: Collection[NamedTask] = named_task.in_group(old, name) or [lookup(store, name)]
        _arrange(
            store, old, [replace(one, retired=retired) if one in chosen else one for one in old]
        )


def _as_named(tasks: Sequence[NamedTask], old: Sequence[NamedTask]) -> list[NamedTask]:
    """A REDCap field keeps the name that it has in the project, whatever the file would call it."""
    names = {_identity(one): one.name for one in old if one.rules.redcap}
    wanted = {one.name: names.get(_identity(one)) for one in tasks if one.rules.redcap}
    moving = {name: new for name, new in wanted.items() if new and new != name}
    tasks = list(tasks)
    for at, name in enumerate(moving):  # in two steps, as two may swap their names
        tasks = named_task.renamed(tasks, name, f"moving {at} {name}")
    for at, (name, new) in enumerate(moving.items()):
        tasks = named_task.renamed(tasks, f"moving {at} {name}", new)
    return tasks


def _identity(one: NamedTask) -> tuple[str, str]:
    """A checkbox is known by its words, since its code and so its column can change."""
    column, option = one.rules.redcap.column if one.rules.redcap else "", one.rules.option
    return (column.partition("___")[0], fold(option)) if option else (column, "")


def _giving_up(one: NamedTask, columns: Collection[str]) -> NamedTask:
    """Without its REDCap column, if that now belongs to another task."""
    if one.rules.redcap and one.rules.redcap.column in columns:
        return replace(one, rules=replace(one.rules, redcap=None))
    return one


def _matched(store: Store, new: NamedTask, old: NamedTask | None, reworded: list[str]) -> NamedTask:
    """`new` as the next wording of `old`, which keeps its labels' places and what is unsaid.

    `reworded` gains a sentence for each change of words that has answers.
    """
    if old is None:
        return replace(new, id=0)
    task, rules, store = new.task, new.rules, store.of_task(old.id)
    if wording.needs_asking(store, task):
        reworded.append(
            f"The codebook changes the question of {old.name!r}, which has answers, from "
            f"“{old.task.question}” to “{task.question}”."
        )
    if {"labels", "type"} <= new.unsaid or (new.unsaid >= {"type"} and _is_valued_still(new, old)):
        task = _reworded(old.task, new.task, new.unsaid)
    if task.type == old.task.type:
        try:
            known = _recoded(store, old, new, reworded) if rules.redcap else old.task
            task = _keeping(wording.align(known, task) if task.labels else task, known, new.unsaid)
        except InputError as error:
            raise InputError(f"{new.name}: {error}") from None
    unsaid = {"checks" if column == "check" else column for column in new.unsaid}
    if task.type != old.task.type:
        unsaid -= {"roll_up"}
    if rules.redcap and not rules.only_if and not _has_logic(old.rules):
        unsaid.add("only_if")  # it was given in the project, and not by an earlier dictionary
    kept = {key: getattr(old.rules, key) for key in unsaid & _RULES}
    rules = replace(rules, redcap=rules.redcap or old.rules.redcap, **kept)
    return NamedTask(new.name, task, rules, old.id, old.retired)


def _is_valued_still(new: NamedTask, old: NamedTask) -> bool:
    return old.task.answer_type.takes_value and named_task.is_yes_no(new.task)


def _has_logic(rules: Rules) -> bool:
    """A field that was stored without its form does not say where its condition came from."""
    return bool(rules.redcap and (rules.redcap.logic or not rules.redcap.form))


def _reworded(old: Task, new: Task, unsaid: Collection[str]) -> Task:
    """`old` with the question and terms of `new`, whose file did not say what its answers are."""
    from robust_icl_tui.files.codebook_table import terms_of, with_terms

    if named_task.is_yes_no(old):
        return new
    task = replace(old, question=new.question)
    return task if "terms" in unsaid else with_terms(task, "|".join(terms_of(new)))


def _recoded(store: Store, old: NamedTask, new: NamedTask, reworded: list[str]) -> Task:
    """The old task, ready for a dictionary's labels to be matched to it by their words alone.

    Where just the words of a code have changed, only the user knows if it means the same.
    """
    was, now = (dict(one.rules.redcap.codes if one.rules.redcap else ()) for one in (old, new))
    codes = {fold(code) for code in (*was.values(), *now.values())}
    task = replace(old.task, labels=tuple(_without(label, codes) for label in old.task.labels))
    if set(was.values()) != set(now.values()):
        return task
    fresh = {code: name for name, code in now.items() if task.find(name) is None}
    kept = set(map(task.find, now))
    for name, code in was.items():
        if (at := task.find(name)) is None or at in kept or code not in fresh:
            continue
        if uses := wording.describe_uses(store, at):
            reworded.append(
                f"The code {code} of {old.name!r} meant {name!r}, the label of {uses}, and now "
                f"means {fresh[code]!r}."
            )
        task = wording.with_label(task, at, replace(task.labels[at], name=fresh[code]))
    return task


def _without(label: Label, spellings: Collection[str]) -> Label:
    return replace(label, aliases=tuple(one for one in label.aliases if fold(one) not in spellings))


def _keeping(new: Task, old: Task, unsaid: Collection[str]) -> Task:
    """A table has no room for descriptions, or for the aliases that imports have taught."""
    spelt = {fold(one): at for at, own in enumerate(new.labels) for one in (own.name, *own.aliases)}
    restates = any(label.positive is not None for label in new.labels)
    if restates and new.positive == old.positive and not old.positive_in_doubt:
        restates = False
    labels = list(new.labels or old.labels)
    for at, (label, known) in enumerate(zip(new.labels, old.labels, strict=False)):
        taught = (one for one in known.aliases if spelt.get(fold(one), at) == at)
        labels[at] = replace(
            label,
            description=label.description or known.description,
            aliases=tuple(dict.fromkeys((*taught, *label.aliases))),
            share=label.share or known.share,
            terms=known.terms if "terms" in unsaid else label.terms,
            positive=label.positive if restates else known.positive,
            any_part=label.any_part if restates or known.positive is None else known.any_part,
        )
    kept = {key: getattr(old, key) for key in (*OF_VALUES, "terms") if key in unsaid}
    if not new.unit:
        kept["unit"] = old.unit
    return replace(new, labels=tuple(labels), **kept)


def _arrange(store: Store, old: Sequence[NamedTask], tasks: Sequence[NamedTask]) -> None:
    named_task.check(tasks)
    store.codebook.arrange(tasks)
    if store.codebook.tasks(retired=True) != list(old):
        store.log.append_shared("codebook")
        checks.enforce_everywhere(store.db)
    claims.rejudge(store)
