"""All that Results and the report say of one task, beside its lines of Table 1."""

from dataclasses import dataclass

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.method.audit.metrics import Estimate, proportion
from robust_icl_tui.store.notes import Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.agreement.figures import TaskAgreement, agreement
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.sources import Source, list_sources


@dataclass(frozen=True)
class Results:
    task: NamedTask
    counts: dict[Status, int]
    outcome: GoalOutcome | None
    agreement: TaskAgreement | None
    sources: list[Source]
    seen: int
    """The reviews that were given with a suggestion in view."""
    visible: Estimate | None
    """The share of those that agreed with it. It is no estimate of accuracy."""


def read_results(store: Store) -> Results:
    """It reads every note, so keep it off the screen's thread."""
    with store.read():
        agreed = [store.task.answer_type.matches(*pair) for pair in store.reviews.judged()]
        return Results(
            task=store.named,
            counts=store.notes.counts(),
            outcome=read_outcome(store),
            agreement=next(iter(agreement(store, [store.task_id])), None),
            sources=list_sources(store),
            seen=len(agreed),
            visible=proportion(sum(agreed), len(agreed)),
        )
