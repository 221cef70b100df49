"""Changing one task's question and labels. Labels keep their places, so no review is lost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.checks import Checker
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Label, Task, fold
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.inference import wording
from robust_icl_tui.store import checks, relabelling
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count


def change_task(store: Store, task: Task) -> Task:
    """Label i of `task` is label i of the old one, reworded or not. New labels go at the end."""
    with store.write():
        if (task.type != store.task.type) or _changes_unit(store.task, task):
            return _change_type(store, task)
        old = store.task
        if len(task.labels) < len(old.labels):
            raise InputError(
                "A label cannot be removed, because reviews may use it. Rename it instead."
            )
        if task.own_choices != old.own_choices and (
            old.labels or any(store.notes.counts().values())
        ):
            raise InputError(
                "A project cannot change between labels and own choices. Start another."
            )
        for index, label in enumerate(task.labels):
            known = old.find(label.name)
            if known not in (None, index) and fold(old.names[known]) == fold(label.name):
                raise InputError(
                    f"{label.name!r} names another label already. Choose another name."
                )
        if task == old:
            return task
        same_words = wording.instruction(task) == wording.instruction(old)
        if same_words and task.has_any_part == old.has_any_part:
            store.wordings.amend(task)  # the model reads the same, so its scores still hold
        else:
            store.wordings.add(task)
        store.log.append("task", wording_id=store.wordings.latest_id())
        if _as_prompted(task) != _as_prompted(old):
            store.retire()
        if task.listed != old.listed:  # a condition or a check may compare labels by their order
            store.codebook.arrange(store.codebook.tasks(retired=True))
            checks.enforce_everywhere(store.db)
    return task


def _changes_unit(old: Task, new: Task) -> bool:
    return bool(old.unit) and fold(old.unit).removesuffix("s") != fold(new.unit).removesuffix("s")


def _change_type(store: Store, task: Task) -> Task:
    """Only while there is no answer, which would come to mean something else."""
    old = store.named
    places = range(len(old.task.labels))
    is_used = any(describe_uses(store, label) for label in places)
    if is_used or relabelling.is_audited(store.db, store.task_id):
        what = (
            f"in {old.task.unit}" if task.type == old.task.type else f"of the type {old.task.type}"
        )
        raise InputError(
            f"{old.name!r} has answers {what}, which would then mean something else. Ask the new "
            "question under another name, and retire this one."
        )
    store.retire()
    if places:
        relabelling.renumber(store.db, store.log, [None for _ in places])
    store.log.append("task", wording_id=store.wordings.add(task))
    return task


def needs_asking(store: Store, task: Task) -> bool:
    """Whether `task` changes a question that has answers, which only a rewording may keep."""
    with store.read():
        if fold(task.question) == fold(store.task.question):
            return False
        counts = store.notes.counts()
        return bool(
            counts["reviewed"] or counts["accepted"] or any(store.examples.counts().values())
        )


def describe_kept(store: Store) -> str:
    """What a rewording takes for answers to the new words."""
    with store.read():
        counts, examples = store.notes.counts(), sum(store.examples.counts().values())
    kept = {"review": counts["reviewed"], "example": examples, "accepted label": counts["accepted"]}
    *first, last = [count(number, noun) for noun, number in kept.items() if number] or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last


def ask_another_question(store: Store, task: Task) -> int:
    """Take `task` as a question of its own, to which no answer given so far belongs.

    It joins the codebook, or replaces a task that has no answers. Gives the id of its task.
    """
    with store.write():
        if not needs_asking(store, task):
            change_task(store, align(store.task, task))
            return store.task_id
        name = named_task.name_for(task.question, [row.name for row in store.codebook.rows()])
        added = named_task.with_defaults(NamedTask(name, apart_from(store.task, task)))
        return add_tasks(store, [added])[0]


def apart_from(old: Task, new: Task) -> Task:
    """`new`, less what its labels still say about the old question."""
    labels = (Label(label.name) if label in old.labels else label for label in new.labels)
    return replace(new, labels=tuple(labels), terms=() if new.terms == old.terms else new.terms)


def add_tasks(store: Store, tasks: Sequence[NamedTask]) -> list[int]:
    """At the end of the codebook. Gives their ids."""
    with store.write():
        old = store.codebook.tasks(retired=True)
        named_task.check([*old, *tasks])
        added = [add_task(store, one) for one in tasks]
        store.codebook.arrange([*old, *added])
        checks.enforce_everywhere(store.db)
    return [one.id for one in added]


def add_task(store: Store, task: NamedTask) -> NamedTask:
    """With the settings of `store`'s task. Its rules hold once the codebook is arranged."""
    settings = store.task_state.get("settings")
    added = store.add_task(task.name, task.task)
    if settings:
        added.task_state.set("settings", settings)
    return replace(task, id=added.task_id)


def align(old: Task, new: Task) -> Task:
    """`new`, with its labels in the places that their names or aliases have in `old`.

    A name counts before an alias, as a code may have passed from one label to another.
    """
    if new.type != old.type:
        return new
    places: dict[int, int] = {}
    names = {fold(name): place for place, name in enumerate(old.names)}
    for spellings in (
        [[names.get(fold(label.name))] for label in new.labels],
        [[old.find(label.name)] for label in new.labels],
        [[names.get(fold(alias)) for alias in label.aliases] for label in new.labels],
    ):
        for at, found in enumerate(spellings):
            free = (place for place in found if place is not None and place not in places.values())
            if at not in places and (place := next(free, None)) is not None:
                places[at] = place
    if lost := [name for place, name in enumerate(old.names) if place not in places.values()]:
        raise InputError(
            f"The new task lacks the label {lost[0]!r}, which reviews may use. Keep it, or give "
            "the label that replaces it that name as an alias. Or first rename, merge or remove "
            "it in the project."
        )
    for at in range(len(new.labels)):
        places.setdefault(at, len(places))
    labels = (new.labels[at] for at in sorted(places, key=places.__getitem__))
    order = tuple(places[at] for at in new.listed)
    return replace(new, labels=tuple(labels), order=() if order == tuple(sorted(order)) else order)


def with_label(task: Task, index: int | None, label: Label) -> Task:
    """The task with one label added or replaced. An old name stays, so old files still import."""
    labels = list(task.labels)
    if index is None:
        labels.append(label)
    else:
        spellings = {fold(name): name for name in (labels[index].name, *label.aliases)}
        spellings.pop(fold(label.name), None)
        labels[index] = replace(label, aliases=tuple(spellings.values()))
    return replace(task, labels=tuple(labels))


def with_aliases(task: Task, aliases: Mapping[str, str]) -> Task:
    """The task, with each spelling as another name of its label."""
    for spelling, name in aliases.items():
        index = find_label(task, name)
        if task.find(spelling) != index:
            labels = list(task.labels)
            labels[index] = replace(labels[index], aliases=(*labels[index].aliases, spelling))
            task = replace(task, labels=tuple(labels))
    return task


def find_label(task: Task, name: str) -> int:
    if (index := task.find(name)) is None:
        raise InputError(f"There is no label {name!r}. The labels are: {', '.join(task.names)}.")
    return index


def _as_prompted(task: Task) -> Task:
    """Less what neither a prompt nor the committee's vote depends on."""
    labels = (replace(label, aliases=(), terms=(), positive=None) for label in task.labels)
    return replace(task, labels=tuple(labels), terms=(), tolerance="", order=())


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
        is_ours = condition and named_task.find([store.named], condition.task)
        if condition and is_ours and gone in map(task.find, condition.operands):
            raise InputError(f"{one.name!r} applies only if {condition}. Change that first.")


def _take_out(store: Store, task: Task, gone: int, kept: int | None, fewest: int) -> None:
    if task.answer_type.takes_value:
        raise InputError(f"A {task.type} has no labels to remove or merge.")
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
    order = tuple(at - (at > gone) for at in task.order if at != gone)
    smaller = replace(task, labels=tuple(labels), order=order)
    store.log.append("task", wording_id=store.wordings.add(smaller))
    tasks = store.codebook.tasks(retired=True)
    Checker(tasks, strict=True)  # refuses if a check names the label
    store.codebook.arrange(tasks)  # conditions hold indexes too


def _merged(kept: Label, gone: Label) -> Label:
    return replace(
        kept,
        description=kept.description or gone.description,
        positive=kept.positive or gone.positive,
        aliases=(*kept.aliases, gone.name, *gone.aliases),
        share=kept.share and kept.share + (gone.share or 0),
        terms=tuple(dict.fromkeys((*kept.terms, *gone.terms))),
    )
