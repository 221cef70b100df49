"""Finding a project's tasks."""

from collections.abc import Collection

from robust_icl_tui.codebook.named_task import NamedTask, ancestors, find
from robust_icl_tui.errors import InputError
from robust_icl_tui.store.store import Store


def lookup(store: Store, name: str | int) -> NamedTask:
    """By its name or id. A retired task is found too."""
    tasks = store.codebook.tasks(retired=True)
    by_id = {one.id: one for one in tasks}
    if found := by_id.get(name) if isinstance(name, int) else find(tasks, name):
        return found
    raise InputError(f"There is no task {name!r}. The tasks are: {names(store)}.")


def names(store: Store) -> str:
    return ", ".join(row.name for row in store.codebook.rows() if not row.retired)


def among(store: Store, task_ids: Collection[int] | None) -> list[NamedTask]:
    """These tasks in the codebook's order, or else all the active ones."""
    if task_ids is None:
        return store.codebook.tasks()
    return [one for one in store.codebook.tasks(retired=True) if one.id in task_ids]


def parents_first(store: Store, task_ids: Collection[int] | None = None) -> list[Store]:
    """A conditional task comes after those that decide where it applies."""
    tasks = store.codebook.tasks(retired=True)
    ordered = sorted(among(store, task_ids), key=lambda one: len(ancestors(tasks, one)))
    return [store.of_task(one.id) for one in ordered]
