"""Changes to a project in use: what one would cost, and making it from another thread."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from robust_icl_tui.codebook.task import Label, Task, fold
from robust_icl_tui.prediction.settings import change_settings
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.project import Project


@dataclass
class Cost:
    stale: int = 0
    """Predictions of unreviewed notes that would have to be made again."""
    frozen: int = 0
    """Predictions that an audit holds, and that the change would outdate."""


class _TakenBack(Exception):
    """Ends a trial's transaction without committing it."""


def cost_of(store: Store, change: Callable[[Store], object]) -> Cost:
    """Make the change, count, and take it back. A change that is not allowed raises as usual."""
    stores, cost = store.of_active_tasks(), Cost()

    def count(*, frozen: bool = False) -> int:
        return sum(one.predictions.count_stale(frozen=frozen) for one in stores)

    with suppress(_TakenBack), store.write():
        stale, frozen = count(), count(frozen=True)
        change(store)
        cost = Cost(count() - stale, count(frozen=True) - frozen)
        raise _TakenBack
    return cost


def outdate_predictions(store: Store) -> None:
    """What a change of model does, for `cost_of` to count."""
    for one in store.of_each_task():
        one.predictions.make_stale()


def opener(project: Project) -> Callable[[], Project]:
    """Opens the project again, for a thread other than its own."""
    path, passphrase, who = project.path, project.store.db.passphrase, project.store.log.who
    name = project.task_name if project.is_narrowed else None
    return lambda: Project(path, passphrase=passphrase, reviewer=who, task_name=name)


def configure_all(store: Store, **changes: object) -> None:
    for one in store.of_active_tasks():
        change_settings(one, **changes)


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
