"""Drawing reviewed notes for a second reviewer.

Every note has a fixed place in one random order. So a larger sample holds the smaller one, and a
third reviewer is given the second's notes.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import NamedTuple

import numpy as np

from robust_icl_tui.codebook.named_task import NamedTask, applying
from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.agreement import ENRICHED_SHARE, useful_size
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.codebook import FIRST_TASK
from robust_icl_tui.store.second_opinions import FirstAnswer, Opinion
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import reviewers

Unit = str | int
"""A patient, or the id of a note that is drawn alone."""
_RARE = 0.15
_LEAST_SUGGESTED = 50


class RareLabel(NamedTuple):
    task_id: int
    label: int
    name: str
    """As `enrich` takes it."""


@dataclass(frozen=True)
class SampleAdvice:
    available: int
    """Notes, or patients."""
    size: int
    is_enough: bool
    """False if even all that are available will give a wide interval."""


@dataclass(frozen=True)
class SecondSample:
    reviewer: str
    notes: int
    patients: int | None
    """None if notes were drawn one by one."""
    awaited: int
    remarks: tuple[str, ...]

    def __str__(self) -> str:
        whose = "" if self.patients is None else f" of {count(self.patients, 'patient')}"
        done = f", with {self.awaited:,} still to answer" if self.awaited < self.notes else ""
        return f"{self.reviewer}'s sample has {count(self.notes, 'note')}{whose}{done}."


def draw(
    store: Store,
    reviewer: str,
    size: int | None = None,
    *,
    by_patient: bool | None = None,
    enrich: str | None = None,
    task_ids: Sequence[int] | None = None,
) -> SecondSample:
    """Begin a reviewer's sample, or extend it to `size` notes or patients in all."""
    if size is not None and size < 1:
        raise InputError("The sample's size must be 1 or more.")
    with store.write():
        reviewer = reviewers.spelled(store, reviewer)
        earlier = second_opinions.opinions(store.db, reviewer)
        if earlier and by_patient not in (None, earlier[0].by_patient):
            how = "patient" if earlier[0].by_patient else "note"
            raise InputError(f"{reviewer}'s sample was drawn by {how}, and must stay so.")
        by_patient = bool(earlier[0].by_patient if earlier else by_patient)
        remarks = []
        if size is not None or not earlier:
            units = _units(store, reviewer, by_patient, task_ids)
            rare = find_rare_label(store, enrich, task_ids) if enrich else None
            advice = _advise(units, rare)
            taken = {unit_of(one) for one in earlier if not task_ids or one.task_id in task_ids}
            _extend(store, reviewer, units, taken, size or advice.size, rare, by_patient)
            remarks = _remarks(size, advice, len(taken), "patient" if by_patient else "note")
            is_small = size and size < advice.size
            if is_small and not rare and (labels := rare_labels(store, task_ids)):
                remarks.append(f"Enriching the sample with {labels[0].name} would need fewer.")
        now = second_opinions.opinions(store.db, reviewer)
        left = len(awaited(store, now))
    notes, patients = {one.note_id for one in now}, {unit_of(one) for one in now}
    return SecondSample(
        reviewer, len(notes), len(patients) if by_patient else None, left, tuple(remarks)
    )


def advise(
    store: Store, reviewer: str, *, by_patient: bool = False, enrich: str | None = None
) -> SampleAdvice:
    """The size that should give kappa a useful interval, on the middle one of several tasks."""
    with store.read():
        units = _units(store, reviewers.spelled(store, reviewer), by_patient, None)
        return _advise(units, find_rare_label(store, enrich, None) if enrich else None)


def cancel(store: Store, reviewer: str) -> int:
    """Stop awaiting a reviewer's answers. Those given stay. Gives the number of notes let go."""
    with store.write():
        reviewer = reviewers.spelled(store, reviewer)
        own = second_opinions.opinions(store.db, reviewer)
        if not (left := len(awaited(store, own))):
            raise InputError(f"No note awaits a second opinion from {reviewer}.")
        second_opinions.cancel(store.db, reviewer)
        store.log.append_shared("second-sample-cancelled", notes=left)
    return left


def rare_labels(store: Store, task_ids: Sequence[int] | None = None) -> list[RareLabel]:
    """Those worth enriching, the rarest first."""
    firsts = second_opinions.first_answers(store.db, "")
    given = Counter((first.task_id, first.label) for first in firsts)
    totals = Counter(first.task_id for first in firsts)
    labels = _labels(store, task_ids)
    shares = {one: given[one[:2]] / totals[one.task_id] for one in labels if given[one[:2]]}
    sizes = Counter(one.task_id for one in labels)
    rare = [one for one, share in shares.items() if share < 2 * _RARE / sizes[one.task_id]]
    return sorted(rare, key=shares.__getitem__)


def find_rare_label(store: Store, spelling: str, task_ids: Sequence[int] | None) -> RareLabel:
    labels = _labels(store, task_ids)
    names = {row.id: row.name for row in store.codebook.rows()}
    task_name, _, label_name = spelling.partition("=")
    found = [
        one
        for one in labels
        for task in [store.of_task(one.task_id).task]
        if task.find(spelling) == one.label
        or (fold(task_name) == fold(names[one.task_id]) and task.find(label_name) == one.label)
    ]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(one.name for one in (found or labels)[:20]) or "none"
    raise InputError(f"{spelling!r} does not name one label to enrich. Choose from: {listed}.")


def unit_of(opinion: Opinion) -> Unit:
    return (opinion.by_patient and opinion.patient) or opinion.note_id


def awaited(store: Store, opinions: Sequence[Opinion]) -> list[int]:
    """The notes of one reviewer's sample that have a question open, in reading order."""
    tasks, notes = store.codebook.tasks(retired=True), defaultdict(list)
    for one in opinions:
        notes[one.note_id].append(one)
    return [
        note_id
        for note_id in reading_order(opinions)
        if (open_ids := {one.task_id for one in notes[note_id] if not one.answer_id})
        and (
            len(open_ids) == len(notes[note_id])
            or any(one.id in open_ids for one in questions(tasks, notes[note_id]))
        )
    ]


def questions(tasks: Sequence[NamedTask], opinions: Sequence[Opinion]) -> list[NamedTask]:
    """Those asked of one note, less any that the reviewer's own answers rule out."""
    answers = {one.task_id: one.answer for one in opinions}
    asked = applying(tasks, answers) & set(answers)
    return [one for one in tasks if one.id in asked]


def reading_order(opinions: Sequence[Opinion]) -> list[int]:
    """Shuffled anew: in the order of the draw, an enriched label's notes would come last."""
    places = {one.note_id: (_random("reading", unit_of(one)), one.note_id) for one in opinions}
    return sorted(places, key=places.__getitem__)


def _labels(store: Store, task_ids: Sequence[int] | None) -> list[RareLabel]:
    rows = [r for r in store.codebook.rows() if not r.retired and r.id in (task_ids or [r.id])]
    return [
        RareLabel(row.id, label, f"{row.name}={name}" if len(rows) > 1 else name)
        for row in rows
        for label, name in enumerate(store.of_task(row.id).task.answer_type.classes)
    ]


def _units(
    store: Store, reviewer: str, by_patient: bool, task_ids: Sequence[int] | None
) -> dict[Unit, list[FirstAnswer]]:
    units = defaultdict(list)
    for first in second_opinions.first_answers(store.db, reviewer):
        if not task_ids or first.task_id in task_ids:
            units[(by_patient and first.patient) or first.note_id].append(first)
    if not units and reviewer in reviewers.known(store):
        raise InputError(
            f"{reviewer} is the first reviewer of every reviewed note. A second opinion must come "
            "from someone else."
        )
    if not units:
        raise ProjectError("No note has been reviewed yet, so there is nothing to compare with.")
    if by_patient and not any(isinstance(unit, str) for unit in units):
        raise InputError("No reviewed note has a patient. Draw the sample by note.")
    return units


def _advise(units: dict[Unit, list[FirstAnswer]], rare: RareLabel | None) -> SampleAdvice:
    labels = defaultdict(list)
    for firsts in units.values():
        for first in firsts:
            labels[first.task_id].append(first.label)
    sizes = {}
    for task_id, own in labels.items():
        enriched = rare.label if rare and rare.task_id == task_id else None
        notes = useful_size(np.bincount(own, minlength=max(2, (enriched or 0) + 1)), enriched)
        sizes[task_id] = max(notes, _LEAST_SUGGESTED) * len(units) / len(own)
    size = int(np.ceil(sizes.get(rare.task_id if rare else 0) or median_high(sizes.values())))
    return SampleAdvice(len(units), min(size, len(units)), size <= len(units))


def _extend(
    store: Store,
    reviewer: str,
    units: dict[Unit, list[FirstAnswer]],
    taken: set[Unit],
    size: int,
    rare: RareLabel | None,
    by_patient: bool,
) -> None:
    seed = read_settings(store.of_task(FIRST_TASK)).seed
    order = sorted(units, key=lambda unit: _random(seed, unit))
    have = {u for u in order if rare and any((f.task_id, f.label) == rare[:2] for f in units[u])}
    strata = [order]
    if have and len(have) < ENRICHED_SHARE * len(order):
        strata = [[u for u in order if u in have], [u for u in order if u not in have]]

    room, added = size - len(taken), 0
    for stratum in strata:
        wanted = room - added
        if stratum is not strata[-1]:
            wanted = max(round(ENRICHED_SHARE * size) - len(have & taken), 0)
            wanted = min(room, max(wanted, room - len(set(strata[-1]) - taken)))
        places = [place for place, unit in enumerate(stratum, 1) if unit not in taken]
        if places := places[: max(wanted, 0)]:
            chance = places[-1] / len(stratum)
            drawn = [(first, chance) for unit in stratum[: places[-1]] for first in units[unit]]
            second_opinions.ask(store.db, reviewer, drawn, by_patient)
            added += len(places)
    if added:
        unit = "patient" if by_patient else "note"
        store.log.append_shared("second-sample", added=added, of=unit, enriched=len(strata) > 1)


def _remarks(size: int | None, advice: SampleAdvice, taken: int, unit: str) -> list[str]:
    if size and size < taken:
        return [f"It had {count(taken, unit)} already, and a sample never shrinks."]
    if size and size > advice.available:
        return [f"Only {count(advice.available, unit)} could be drawn."]
    if not advice.is_enough:
        return [f"Even all {count(advice.available, unit)} will leave kappa a wide interval."]
    if size and size < advice.size:
        return [f"For a useful interval around kappa, draw {count(advice.size, unit)}."]
    return []


def _random(*seeds: object) -> bytes:
    return hashlib.sha256(repr(seeds).encode()).digest()
