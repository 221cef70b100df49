"""Changes to a project in use: what one would cost."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from robust_icl_tui.store.store import Store

if TYPE_CHECKING:
    from robust_icl_tui.workflow.codebook.verbs import TaskScope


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


def outdate_predictions(project: "TaskScope") -> None:
    """What a change of model does, for `cost_of` to count."""
    for one in project.store.of_each_task():
        one.predictions.make_stale()
