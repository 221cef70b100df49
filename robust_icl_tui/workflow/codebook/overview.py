"""Every task's results side by side: how far it is, and what its notes and patients come to."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.store.notes import NoteFilter, Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.patients import each_patient
from robust_icl_tui.workflow.codebook.tasks import among
from robust_icl_tui.workflow.results import Results, results

_LABELLED: tuple[Status, ...] = ("reviewed", "accepted", "predicted")


@dataclass(frozen=True)
class PatientCounts:
    """Counts only. No bound on the notes' labels is a bound on these."""

    total: int
    """The patients to whom the task applies."""
    labels: list[int]
    """Those with each label."""
    confirmed: list[int]
    """Of those, the ones whose label a person has confirmed."""


@dataclass(frozen=True)
class TaskSummary:
    task: NamedTask
    results: Results
    """All about notes, with their counts by status."""
    labels: list[int]
    """The notes with each label, reviewed or not. Provisional suggestions are left out."""
    patients: PatientCounts | None
    """None if no note has a patient."""


def overview(store: Store, task_ids: Collection[int] | None = None) -> list[TaskSummary]:
    """It reads every note for every task, so keep it off the screen's thread."""
    with store.read():
        return [_summary(store.of_task(one.id), one) for one in among(store, task_ids)]


def _summary(store: Store, task: NamedTask) -> TaskSummary:
    places = range(len(task.task.labels))
    labels = [len(store.notes.matching(NoteFilter(statuses=_LABELLED, label=at))) for at in places]
    patients = count_patients(store) if store.notes.has_patients() else None
    return TaskSummary(task, results(store), labels, patients)


def count_patients(store: Store) -> PatientCounts:
    task = store.named
    found = Counter(
        (answer.label, answer.status == "reviewed")
        for _, [answer] in each_patient(store, [task])
        if answer.status != "not applicable"
    )
    places = range(len(task.task.labels))
    confirmed = [found[at, True] for at in places]
    return PatientCounts(
        found.total(), [found[at, False] + confirmed[at] for at in places], confirmed
    )
