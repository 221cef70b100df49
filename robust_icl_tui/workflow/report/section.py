"""What the report says of one task."""

from dataclasses import dataclass

from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.agreement import figures, words
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.report.goal_methods import goal_methods
from robust_icl_tui.workflow.report.methods import methods
from robust_icl_tui.workflow.results import Results, results


@dataclass(frozen=True)
class Section:
    name: str
    results: Results
    outcome: GoalOutcome | None
    methods: str
    agreement: figures.TaskAgreement | None

    @property
    def claim(self) -> str:
        """With whatever must be read beside it."""
        if self.outcome:
            return self.outcome.claim and " ".join((self.outcome.claim, *self.outcome.warnings))
        return " ".join(str(one.certificate) for one in self.results.audits if one.certificate)


def read_section(store: Store, release: str) -> Section:
    found, outcome = results(store), read_outcome(store)
    seen = found.visible.notes if found.visible else 0
    told = goal_methods(outcome, seen, release) if outcome else methods(found, release)
    if agreed := next(iter(figures.agreement(store, [store.task_id])), None):
        told = f"{told} {words.methods(agreed)}"
    return Section(store.named.name, found, outcome, told, agreed)
