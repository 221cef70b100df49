"""Removing a label that nothing uses, and merging two that mean the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from robust_icl_tui.codebook.named_task import find
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store import relabelling
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.tasks import find_label


def describe_uses(store: Store, label: int) -> str:
    """As in "2 reviews and 30 examples", or nothing."""
    uses = relabelling.count_uses(store.db, store.task_id, label)
    return " and ".join(count(number, kind) for kind, number in uses.items() if number)


def remove_label(store: Store, name: str, *, fewest: int = 2) -> None:
    """`fewest` labels must be left."""
    with store.write():
        task = store.task
        gone = find_label(task, name)
        if uses := describe_uses(store, gone):
            raise InputError(
                f"{task.names[gone]!r} is the label of {uses}. Merge it into another instead."
            )
        _require_unnamed(store, gone)
        _take_out(store, task, gone, None, fewest)


def merge_labels(store: Store, name: str, into: str) -> None:
    """Every answer that gives `name` now gives `into`, and files may still spell it the old way."""
    with store.write():
        task = store.task
        gone, kept = find_label(task, name), find_label(task, into)
        if gone == kept:
            raise InputError(f"{name!r} and {into!r} are the same label already.")
        _take_out(store, task, gone, kept, fewest=2)


def relabel(store: Store, removed: Sequence[str], merged: Mapping[str, str]) -> None:
    """All of these changes, or none."""
    with store.write():
        for name, into in merged.items():
            merge_labels(store, name, into)
        for name in removed:
            remove_label(store, name)


def _require_unnamed(store: Store, gone: int) -> None:
    task, goal = store.task, store.audits.goal() or {}
    if goal.get("label") == gone:
        raise InputError(f"The goal is to find {task.names[gone]!r}. Choose another goal first.")
    for one in store.codebook.tasks(retired=True):
        condition = one.rules.only_if
        is_ours = condition and find([store.named], condition.task)
        if condition and is_ours and gone in map(task.find, condition.labels):
            raise InputError(f"{one.name!r} applies only if {condition}. Change that first.")


def _take_out(store: Store, task: Task, gone: int, kept: int | None, fewest: int) -> None:
    if len(task.labels) <= fewest:
        raise InputError("A task needs two labels or more. Add another first.")
    if relabelling.is_audited(store.db, store.task_id):
        raise ProjectError(
            "An audit rests on the labels as they are, so none can be removed or merged. "
            "Withdraw the audit first."
        )
    labels = list(task.labels)
    places: list[int | None] = [index - (index > gone) for index in range(len(labels))]
    places[gone] = None if kept is None else places[kept]
    if kept is not None:
        labels[kept] = _merged(labels[kept], labels[gone])
    del labels[gone]
    store.retire()
    for note_id in relabelling.renumber(store.db, store.log, places):
        store.reviews.settle(note_id)
    if (goal := store.audits.goal()) and goal.get("label") is not None:
        store.task_state.set("goal", goal | {"label": places[goal["label"]]})
    store.log.append("task", wording_id=store.wordings.add(replace(task, labels=tuple(labels))))
    store.codebook.arrange(store.codebook.tasks(retired=True))  # conditions hold indexes too


def _merged(kept: Label, gone: Label) -> Label:
    return replace(
        kept,
        description=kept.description or gone.description,
        aliases=(*kept.aliases, gone.name, *gone.aliases),
        share=kept.share and kept.share + (gone.share or 0),
        terms=tuple(dict.fromkeys((*kept.terms, *gone.terms))),
    )
