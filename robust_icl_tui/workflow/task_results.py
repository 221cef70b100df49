"""All that the results screen shows of one task."""

from dataclasses import dataclass

from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.agreement.figures import TaskAgreement, agreement
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.codebook.overview import TaskSummary, overview


@dataclass(frozen=True)
class TaskResults:
    summary: TaskSummary
    outcome: GoalOutcome | None
    agreement: TaskAgreement | None


def read_task_results(store: Store, task_id: int) -> TaskResults:
    """It reads every note, so keep it off the screen's thread."""
    with store.read():
        [summary], agreed = overview(store, [task_id]), agreement(store, [task_id])
        return TaskResults(summary, read_outcome(store.of_task(task_id)), next(iter(agreed), None))
