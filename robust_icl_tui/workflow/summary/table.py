"""Table 1: what each task's answers come to, as the table holds them and as the sample corrects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from robust_icl_tui.codebook.answers import NOT_STATED
from robust_icl_tui.codebook.named_task import NamedTask, find
from robust_icl_tui.codebook.roll_up import in_doubt, require_roll_up
from robust_icl_tui.codebook.task import name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.arrays import Bools, Floats
from robust_icl_tui.method.audit import estimation
from robust_icl_tui.method.audit.estimation import NONE, QUARTILES, Survey
from robust_icl_tui.method.audit.metrics import Estimate
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import read_goal
from robust_icl_tui.workflow.audit.survey import TaskSurvey, read_survey
from robust_icl_tui.workflow.codebook.tasks import among

Unit = Literal["note", "patient"]
Basis = Literal["read", "corrected", "raw"]
"""A person read every unit; a blind sample corrects the suggestions; or they count as they are."""

NO_ANSWER, MEAN = "no answer", "mean"
QUARTILE_NAMES = LOWER, MEDIAN, UPPER = "lower quartile", "median", "upper quartile"
MOST_GROUPS = 30
YEAR, _EMPTY, _SEVERAL = "year", "(empty)", "(several)"


@dataclass(frozen=True)
class Figure:
    """A label's share, or a statistic of the stated values. A date is its day's number."""

    basis: Basis
    count: int
    """The units that the table holds with the label, or with a value."""
    raw: float | None
    estimate: Estimate | None
    """None where the basis is raw."""
    estimated_count: int | None = None


@dataclass(frozen=True)
class Column:
    """One task's figures for one group."""

    total: int
    """The units to which the table applies the task."""
    estimated_total: int
    shares: dict[str, Figure]
    statistics: dict[str, Figure]


@dataclass(frozen=True)
class TaskFigures:
    task: NamedTask
    columns: list[Column]
    """In the order of `Summary.groups`."""
    accuracy: Estimate | None
    """The share of the table's answers that are right. None with no sample to tell."""
    read: int
    sampled: int
    uncovered: int
    """Unread units for which the sample does not stand, such as those added since."""
    not_blind: int
    is_complete: bool


class Group(NamedTuple):
    name: str | None
    """None for all units."""
    size: int
    basis: Basis
    """Of the size, which is uncertain where another task's answers make the group."""


@dataclass(frozen=True)
class Summary:
    unit: Unit
    sampled_unit: Unit
    split: str | None
    groups: list[Group]
    tasks: list[TaskFigures]

    def as_json(self) -> list[dict[str, Any]]:
        return [row for one in self.tasks for row in self._rows(one)]

    def _rows(self, one: TaskFigures) -> Iterator[dict[str, Any]]:
        kind = one.task.task.answer_type

        def typed(value: float | None, is_share: bool) -> float | str | None:
            if value is None or is_share or kind.has_mean:
                return value
            return kind.format(kind.of_magnitude(value))

        for group, column in zip(self.groups, one.columns, strict=True):
            figures = [(False, *pair) for pair in column.statistics.items()]
            for is_share, label, figure in figures + [(True, *p) for p in column.shares.items()]:
                value, low, high = (typed(n, is_share) for n in figure.estimate or [None] * 3)
                right, least, most = one.accuracy or [None] * 3
                yield {
                    "task": one.task.name,
                    "label": label,
                    **({label: value} if not is_share and label in (MEAN, MEDIAN) else {}),
                    "group": group.name,
                    "by": self.unit,
                    "basis": figure.basis,
                    "count": figure.count,
                    "total": column.total,
                    "raw": typed(figure.raw, is_share),
                    "estimate": value,
                    "low": low,
                    "high": high,
                    "accuracy": right,
                    "accuracy_low": least,
                    "accuracy_high": most,
                }


def read_summary(
    store: Store, task_ids: Sequence[int] | None = None, by: Sequence[str] = ()
) -> Summary:
    """`by` may name the unit, and one task or imported column to split by.

    It reads every note for every task, so keep it off the screen's thread.
    """
    unit, split = _unit_and_split(by)
    with store.read():
        tasks, codebook = among(store, task_ids), store.codebook.tasks()
        divider = find(codebook, split) if split else None
        if unit == "patient" and not store.notes.has_patients():
            raise InputError("No note has a patient. Add the notes with their patient column.")
        unit, sampled_unit = unit or usual_unit(store, task_ids), _sampled_unit(store, tasks)
        if unit == "patient":
            require_roll_up([*tasks, divider] if divider else tasks)
        surveys = [read_survey(store.of_task(one.id), unit) for one in tasks]
        notes = surveys[0].notes
        parts = [_Part(Group(None, len(notes), "read"))]
        if divider:
            parts += _by_task(divider, read_survey(store.of_task(divider.id), unit).survey)
            split = divider.name
        elif split:
            split, parts[1:] = _by_column(store, split, notes)
    each = zip(tasks, surveys, strict=True)
    figures = [_of_task(one, found, parts) for one, found in each if one.task.answer_type.classes]
    return Summary(unit, sampled_unit or unit, split, [part.group for part in parts], figures)


def usual_unit(store: Store, task_ids: Sequence[int] | None = None) -> Unit:
    """Patients, if the tasks' goals all count them and nothing has to be asked first."""
    tasks = among(store, task_ids)
    return "note" if in_doubt(tasks, by_patient=True) else _sampled_unit(store, tasks) or "note"


def splits(store: Store) -> list[str]:
    """The tasks and imported columns that a table can be split by."""
    with store.read():
        tasks = [one.name for one in store.codebook.tasks() if _can_split(one)]
        columns = _columns(store)
    usable = (name for name, own in columns.items() if 1 < len(_spellings(own)) <= MOST_GROUPS)
    return [*tasks, *(name for name in usable if name_key(name) not in map(name_key, tasks))]


class _Part(NamedTuple):
    group: Group
    members: Bools | None = None
    answer: tuple[Survey, int] | None = None

    def of(self, survey: Survey) -> Survey:
        if self.answer:
            return survey.given(*self.answer)
        return survey if self.members is None else survey.among(self.members)


def _sampled_unit(store: Store, tasks: Sequence[NamedTask]) -> Unit | None:
    units = {goal.by for one in tasks if (goal := read_goal(store.of_task(one.id)))}
    return min(units, default=None)


def _unit_and_split(by: Sequence[str]) -> tuple[Unit | None, str | None]:
    units: dict[str, Unit] = {"note": "note", "patient": "patient"}
    counted = {units[name_key(name)] for name in by if name_key(name) in units}
    names = [name for name in by if name_key(name) not in units]
    if len(counted) > 1 or len(names) > 1:
        raise InputError("A table counts notes or patients, and is split by one task or column.")
    return next(iter(counted), None), next(iter(names), None)


def _can_split(task: NamedTask) -> bool:
    return bool(task.task.answer_type.classes) and not task.task.answer_type.takes_value


def _by_task(task: NamedTask, survey: Survey) -> list[_Part]:
    if not _can_split(task):
        raise InputError(f"A table is split by a task's labels, and {task.name!r} has none.")
    column = _column(task, survey)
    parts = []
    for label, name in enumerate(task.task.names):
        figure = column.shares[name]
        size = figure.count if figure.estimated_count is None else figure.estimated_count
        if figure.count:
            parts.append(_Part(Group(name, size, figure.basis), answer=(survey, label)))
    return parts


def _by_column(store: Store, wanted: str, notes: list[list[int]]) -> tuple[str, list[_Part]]:
    columns = _columns(store)
    if (name := next((one for one in columns if name_key(one) == name_key(wanted)), None)) is None:
        choices = ", ".join(splits(store)) or "nothing yet"
        raise InputError(f"No task or column is named {wanted!r}. It can be split by: {choices}.")
    cells, spelled = columns[name], _spellings(columns[name])
    if len(spelled) > MOST_GROUPS:
        raise InputError(
            f"The column {name!r} has {len(spelled):,} different values, and a table can be split "
            f"into {MOST_GROUPS} groups at most."
        )
    held = ({spelled[cells[id].casefold()] for id in own if id in cells} for own in notes)
    groups = np.array([_SEVERAL if len(one) > 1 else next(iter(one), _EMPTY) for one in held])
    order = dict.fromkeys([*sorted(spelled.values(), key=_naturally), _SEVERAL, _EMPTY])
    parts = (_Part(Group(one, int((groups == one).sum()), "read"), groups == one) for one in order)
    return name, [part for part in parts if part.group.size]


def _columns(store: Store) -> dict[str, dict[int, str]]:
    """Each imported column's cells by note, less the empty ones. The notes' dates give a year."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    names: dict[str, str] = {}
    details = store.notes.details()
    for note_id, _, extra in details:
        for name, cell in extra.items():
            if words := cell.split():
                found[names.setdefault(name_key(name), name)][note_id] = " ".join(words)
    if YEAR not in names and (years := {id: date[:4] for id, date, _ in details if date}):
        found[YEAR] = years
    return found


def _spellings(cells: dict[int, str]) -> dict[str, str]:
    """Values that differ only in case are one group, spelled as it first was."""
    return {cell.casefold(): cell for cell in reversed(cells.values())}


def _naturally(name: str) -> list[str]:
    """Ward 2 comes before ward 10."""
    return [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.lower())
    ]


def _of_task(task: NamedTask, found: TaskSurvey, parts: Sequence[_Part]) -> TaskFigures:
    survey = found.survey
    is_sampled = bool(survey.sampled.any())
    return TaskFigures(
        task=task,
        columns=[_column(task, part.of(survey)) for part in parts],
        accuracy=estimation.accuracy(survey) if is_sampled else None,
        read=int(survey.read.sum()),
        sampled=int(survey.sampled.sum()),
        uncovered=int((~survey.read & ~survey.frozen).sum()) * is_sampled,
        not_blind=found.not_blind,
        is_complete=found.is_complete,
    )


def _column(task: NamedTask, survey: Survey) -> Column:
    members, kind = survey.members, task.task.answer_type
    basis: Basis = "corrected" if survey.sampled[members].any() else "raw"
    if survey.read[members].all():
        basis = "read"
    held = survey.label[members]
    counts = [int((held == label).sum()) for label in (*range(survey.labels), NONE)]
    total = estimated_total = sum(counts)
    estimates: Sequence[Estimate | None] = [None] * len(counts)
    wholes: Sequence[int | None] = [None] * len(counts)
    if basis != "raw" and None not in (estimates := estimation.shares(survey)):
        estimated_total, found = max(round(estimation.size(survey)), 1), np.array(estimates, float)
        wholes = _apportioned(found[:, 0], estimated_total)
        # A reader will check each per cent against its count.
        values = np.array(wholes, float) / estimated_total
        ends = np.minimum(found[:, 1], values), np.maximum(found[:, 2], values)
        estimates = [Estimate(*one) for one in np.transpose([values, *ends]).tolist()]
    shares = [
        Figure(basis, number, number / total if total else None, estimate, whole)
        for number, estimate, whole in zip(counts, estimates, wholes, strict=True)
    ]
    names = task.task.names
    shown = [NOT_STATED] if kind.takes_value else range(len(names))
    listed = {names[label]: shares[label] for label in shown}
    if counts[-1]:
        listed[f"({NO_ANSWER})" if NO_ANSWER in names else NO_ANSWER] = shares[-1]
    statistics = _statistics(survey, basis, kind.has_mean) if kind.takes_value else {}
    return Column(total, estimated_total, listed, statistics)


def _statistics(survey: Survey, basis: Basis, has_mean: bool) -> dict[str, Figure]:
    values = survey.value[survey.members & ~np.isnan(survey.value)]
    raw = [values.mean(), *np.quantile(values, QUARTILES)] if len(values) else [None] * 4
    estimates = [estimation.mean(survey), *(estimation.quartiles(survey) or (None, None, None))]
    return {
        name: Figure(basis if estimate else "raw", len(values), plain and float(plain), estimate)
        for name, plain, estimate in zip((MEAN, *QUARTILE_NAMES), raw, estimates, strict=True)
        if has_mean or name != MEAN
    }


def _apportioned(shares: Floats, total: int) -> list[int]:
    """Whole numbers that add up to the total: the largest remainders are rounded up."""
    wholes = np.floor(shares * total).astype(int)
    wholes[np.argsort(wholes - shares * total, kind="stable")[: total - wholes.sum()]] += 1
    return list(wholes.tolist())
