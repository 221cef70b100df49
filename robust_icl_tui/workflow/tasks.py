"""Changing the task. Labels keep their places, so no review is lost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Label, Task, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference import wording
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count


def change_task(store: Store, task: Task) -> Task:
    """Label i of `task` is label i of the old one, reworded or not. New labels go at the end."""
    with store.write():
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
            if old.find(label.name) not in (None, index):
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
    return replace(new, labels=tuple(labels))


def add_tasks(store: Store, tasks: Sequence[NamedTask]) -> list[int]:
    """At the end of the codebook. Gives their ids."""
    with store.write():
        old = store.codebook.tasks(retired=True)
        named_task.check([*old, *tasks])
        added = [add_task(store, one) for one in tasks]
        store.codebook.arrange([*old, *added])
    return [one.id for one in added]


def add_task(store: Store, task: NamedTask) -> NamedTask:
    """With the settings of `store`'s task. Its rules hold once the codebook is arranged."""
    settings = store.task_state.get("settings")
    added = store.add_task(task.name, task.task)
    if settings:
        added.task_state.set("settings", settings)
    return replace(task, id=added.task_id)


def align(old: Task, new: Task) -> Task:
    """`new`, with its labels in the places that their names or aliases have in `old`."""
    labels = list(old.labels)
    kept = set()
    for label in new.labels:
        places = (old.find(spelling) for spelling in (label.name, *label.aliases))
        if (place := next((place for place in places if place is not None), None)) is None:
            labels.append(label)
        else:
            labels[place] = label
            kept.add(place)
    if lost := [name for place, name in enumerate(old.names) if place not in kept]:
        raise InputError(
            f"The new task lacks the label {lost[0]!r}, which reviews may use. Keep it, or give "
            "the label that replaces it that name as an alias."
        )
    return replace(new, labels=tuple(labels))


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
    return replace(task, labels=tuple(labels), terms=(), tolerance="")
