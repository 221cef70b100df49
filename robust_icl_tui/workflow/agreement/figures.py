"""How well reviewers agree, always by their answers as they were before any settling."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from robust_icl_tui.codebook.answers import Answer, AnswerType
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.roll_up import Entry, in_doubt, roll_up
from robust_icl_tui.method import agreement as method
from robust_icl_tui.method.agreement import Coefficients
from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.second_opinions import Opinion
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.agreement.sampling import Unit, unit_of


class Rating(NamedTuple):
    answer: Answer | None
    """None is "cannot tell"."""
    chance: float
    """That this reviewer was given the note. It is 1 for the first."""
    unit: Unit | None


class _Both(NamedTuple):
    first: Rating
    second: Rating
    note: Note


@dataclass(frozen=True)
class PairAgreement:
    reviewers: tuple[str, str]
    """The confusion table's rows, then its columns."""
    labels: tuple[str, ...]
    confusion: list[list[int]]
    """Counts of notes, never weighted."""
    disagreements: int
    figures: Coefficients
    takes_value: bool
    """Then answers agree within the tolerance, and the labels say only whether one is stated."""
    specific: dict[str, float]
    cannot_tell: int
    """Notes that are left out, as one of the two could not tell."""
    weighted: bool
    patients: int | None
    """None if the notes were drawn one by one."""
    of_patients: Coefficients | None
    """Of each patient's answer, rolled up from the notes that both reviewers labelled."""

    @property
    def notes(self) -> int:
        return sum(map(sum, self.confusion))


@dataclass(frozen=True)
class TaskAgreement:
    task: NamedTask
    pairs: list[PairAgreement]
    reviewers: int
    alpha: float | None
    """Krippendorff's, for labels and three reviewers or more."""
    disagreements: int
    """Notes on which any two answers differ."""
    settled: int
    """Of those."""

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {
                "task": self.task.name,
                "reviewers": list(pair.reviewers),
                "notes": pair.notes,
                "patients": pair.patients,
                **_as_json(pair.figures),
                "disagreements": pair.disagreements,
                "cannot_tell": pair.cannot_tell,
                "weighted": pair.weighted,
                "specific_agreement": pair.specific,
                "labels": list(pair.labels),
                "confusion": pair.confusion,
                "alpha": self.alpha,
                "patient_answers": pair.of_patients and _as_json(pair.of_patients),
            }
            for pair in self.pairs
        ]


def agreement(store: Store, task_ids: Sequence[int] | None = None) -> list[TaskAgreement]:
    """For those of the tasks that have second opinions."""
    with store.read():
        given, settled = ratings(store), second_opinions.settlements(store.db)
        found = []
        for named in store.codebook.tasks():
            own = {note: one for (note, task_id), one in given.items() if task_id == named.id}
            if own and (not task_ids or named.id in task_ids):
                notes = [(note, own[note.id]) for note in store.notes.get(own)]
                done = {note for note, task_id in settled if task_id == named.id}
                found.append(_of_task(named, notes, done))
    return [one for one in found if one.pairs]


def ratings(store: Store) -> dict[tuple[int, int], dict[str, Rating]]:
    """For each note and task with a second opinion, each reviewer's answer, the first's first."""
    given: dict[tuple[int, int], dict[str, Rating]] = defaultdict(dict)
    answered: list[Opinion] = [one for one in second_opinions.opinions(store.db) if one.answer_id]
    for one in sorted(answered, key=lambda one: one.answer_id or 0):
        own = given[one.note_id, one.task_id]
        own.setdefault(one.first_reviewer, Rating(one.first, 1, None))
        own[one.reviewer] = Rating(one.answer, one.chance, unit_of(one))
    return dict(sorted(given.items()))


def differ(kind: AnswerType, answers: Iterable[Answer | None]) -> bool:
    """Whether any two disagree. A tolerance in per cent is of the earlier answer."""
    return any(not kind.matches(later, earlier) for earlier, later in combinations(answers, 2))


def _of_task(
    named: NamedTask, rated: Sequence[tuple[Note, Mapping[str, Rating]]], settled: set[int]
) -> TaskAgreement:
    notes = {note.id: own for note, own in rated}
    n_labels = max(len(named.task.answers(note.text)) for note, _ in rated)
    shared = defaultdict(list)
    for note, own in rated:
        for one, other in combinations(own, 2):
            if (other, one) in shared:
                one, other = other, one
            shared[one, other].append(_Both(own[one], own[other], note))
    pairs = [_of_pair(named, names, both, n_labels) for names, both in shared.items()]

    kind = named.task.answer_type
    told = {id: [one.answer for one in own.values() if one.answer] for id, own in notes.items()}
    names, alpha = {name for own in notes.values() for name in own}, None
    if len(names) > 2 and not kind.takes_value:
        counts = [np.bincount([a.label for a in own], minlength=n_labels) for own in told.values()]
        chances = [max(one.chance for one in own.values() if one.unit) for own in notes.values()]
        alpha = method.krippendorff_alpha(np.array(counts), 1 / np.array(chances))
    differing = {id for id, own in told.items() if differ(kind, own)}
    found = sorted(filter(None, pairs), key=lambda pair: -pair.notes)
    return TaskAgreement(named, found, len(names), alpha, len(differing), len(differing & settled))


def _of_pair(
    named: NamedTask, names: tuple[str, str], both: list[_Both], n_labels: int
) -> PairAgreement | None:
    told, kind = [one for one in both if one[0].answer and one[1].answer], named.task.answer_type
    answers = [(one, other) for (one, *_), (other, *_), _ in told if one and other]
    if not told:
        return None
    # The smaller sample lies within the larger, so its chance is that of being in both.
    drawn = [
        min((one for one in pair[:2] if one.unit), key=lambda one: one.chance) for pair in told
    ]
    places = {unit: place for place, unit in enumerate(dict.fromkeys(one.unit for one in drawn))}
    weights = 1 / np.array([one.chance for one in drawn])
    units = np.array([places[one.unit] for one in drawn])
    figures = _coefficients(kind, answers, n_labels, weights, units)

    by_patient, of_patients = any(isinstance(unit, str) for unit in places), None
    if by_patient and not in_doubt([named], by_patient=True):
        patients, firsts = np.unique(units, return_index=True)
        rolled = [
            _rolled_up(named, [told[at] for at in np.flatnonzero(units == n)]) for n in patients
        ]
        of_patients = _coefficients(kind, rolled, n_labels, weights[firsts], patients)
    cells = Counter((one.label, other.label) for one, other in answers)
    shown = [0, 1] if n_labels == 2 else list(figures.specific)
    return PairAgreement(
        reviewers=names,
        labels=tuple(kind.symbols[label] for label in shown),
        confusion=[[cells[row, column] for column in shown] for row in shown],
        disagreements=sum(differ(kind, pair) for pair in answers),
        figures=figures,
        takes_value=kind.takes_value,
        specific={
            name: figures.specific[k]
            for k, name in enumerate(kind.classes)
            if k in figures.specific
        },
        cannot_tell=len(both) - len(told),
        weighted=bool(np.ptp(weights)),
        patients=len(places) if by_patient else None,
        of_patients=of_patients,
    )


def _coefficients(
    kind: AnswerType,
    answers: Sequence[Sequence[Answer]],
    n_labels: int,
    weights: Floats,
    units: Ints,
) -> Coefficients:
    first, second = np.array([[one.label for one in pair] for pair in answers]).T
    figures = method.coefficients(first, second, n_labels, weights, units)
    if not kind.takes_value:
        return figures
    agree = np.array([not differ(kind, pair) for pair in answers])
    values = np.array([list(map(kind.magnitude, pair)) for pair in answers], float)
    stated = ~np.isnan(values).any(axis=1)
    return replace(
        figures,
        observed=method.share_agreeing(agree, weights, units),
        icc=method.intraclass(values[stated], weights[stated], units[stated]),
    )


def _rolled_up(named: NamedTask, notes: Sequence[_Both]) -> list[Answer]:
    """Each reviewer's answer for one patient."""
    each = zip(*((one.first, one.second) for one in notes), strict=True)
    entries = (
        [Entry(one.answer, True, both.note.date) for one, both in zip(own, notes, strict=True)]
        for own in each
    )
    return [answer for own in entries if (answer := roll_up(named, own).answer)]


def _as_json(figures: Coefficients) -> dict[str, float | None]:
    estimates = {"agreement": figures.observed, "kappa": figures.kappa, "ac1": figures.ac1}
    estimates["icc"] = figures.icc
    return {
        f"{name}{end}": estimate[place] if estimate else None
        for name, estimate in estimates.items()
        for place, end in enumerate(("", "_low", "_high"))
    }
