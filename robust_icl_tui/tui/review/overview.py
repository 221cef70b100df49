"""What the review screen shows of a whole task. It takes longer to read as the project grows."""

from dataclasses import dataclass

from textual.content import Content

from robust_icl_tui.tui.text import line
from robust_icl_tui.workflow import browsing, ordering
from robust_icl_tui.workflow.audit.queue import has_goal
from robust_icl_tui.workflow.codebook.tasks import for_task
from robust_icl_tui.workflow.lookups import Job, Status
from robust_icl_tui.workflow.ordering import Found
from robust_icl_tui.workflow.review_order import OrderKind, ReviewOrder
from robust_icl_tui.workflow.sources import Source, list_sources

ORDER_NAMES: dict[OrderKind, str] = {
    "import": "in import order",
    "least-sure": "least sure first",
    "patient": "patient by patient",
    "useful": "most useful first",
    "goal": "towards the goal",
    "likeliest": "likeliest first",
}


@dataclass(frozen=True)
class TaskOverview:
    task_id: int
    counts: dict[Status, int]
    sources: list[Source]
    has_goal: bool

    @classmethod
    def reading(cls, task_id: int) -> Job["TaskOverview"]:
        return for_task(
            task_id,
            lambda store: cls(
                task_id, browsing.counts(store), list_sources(store), has_goal(store)
            ),
        )


def reading_finds(order: ReviewOrder) -> Job[tuple[ReviewOrder, Found]]:
    assert order.task_id
    return for_task(order.task_id, lambda store: (order, ordering.found(store, order.label)))


def describe_finds(sought: str, found: Found) -> Content:
    facts = [f" in {found.read:,} read"]
    if found.found and found.since_last:
        facts.append(f"none in the last {found.since_last:,}")
    return Content.assemble(
        ("Looking for ", "$muted"),
        line(sought, 32),
        ": ",
        (f"{found.found:,} found", "bold $accent"),
        " · ".join(facts),
    )
