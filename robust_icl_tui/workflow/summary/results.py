"""All that Results and the report say of one task, beside its lines of Table 1."""

from dataclasses import dataclass

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.method.audit.estimation import LabelAccuracy, accuracy, label_accuracy
from robust_icl_tui.method.audit.metrics import Counts, Estimate, confusion, proportion
from robust_icl_tui.store.notes import Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.agreement.figures import TaskAgreement, agreement
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.audit.survey import read_survey
from robust_icl_tui.workflow.sources import Source, list_sources


@dataclass(frozen=True)
class Results:
    task: NamedTask
    counts: dict[Status, int]
    outcome: GoalOutcome | None
    unit: str
    """What the blind sample is of, and so what the next three count."""
    accuracy: Estimate | None
    """Of the table. None with no sample."""
    labels: list[LabelAccuracy]
    confusion: Counts | None
    """The sample's answers by its suggestions. After the labels comes "not applicable"."""
    agreement: TaskAgreement | None
    sources: list[Source]
    seen: int
    """The reviews that were given with a suggestion in view."""
    visible: Estimate | None
    """The share of those that agreed with it. It is no estimate of accuracy."""


def read_results(store: Store) -> Results:
    """It reads every note, so keep it off the screen's thread."""
    with store.read():
        kind, found = store.task.answer_type, read_survey(store)
        agreed = [kind.matches(*pair) for pair in store.reviews.judged()]
        survey, drawn = found.survey, found.survey.sampled
        has_labels = drawn.any() and kind.classes and not kind.takes_value
        answers = survey.answer[drawn], survey.predicted[drawn]
        return Results(
            task=store.named,
            counts=store.notes.counts(),
            outcome=read_outcome(store),
            unit=found.by,
            accuracy=accuracy(survey) if drawn.any() else None,
            labels=label_accuracy(survey) if has_labels else [],
            confusion=confusion(*answers, survey.labels + 1) if has_labels else None,
            agreement=next(iter(agreement(store, [store.task_id])), None),
            sources=list_sources(store),
            seen=len(agreed),
            visible=proportion(sum(agreed), len(agreed)),
        )
