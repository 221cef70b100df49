"""A task's table as a goal counts it: a row for each note, or for each patient."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.answers import NOT_STATED, Answer, AnswerType
from robust_icl_tui.codebook.named_task import NamedTask, applying
from robust_icl_tui.codebook.roll_up import Entry, RolledUp, roll_up
from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.method.audit.stopping import Position
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import parents_of

NONE = -1
_GOLDEN = 0.6180339887
_UNTOLD = 0.3
"""The chance of a miss where there is no prediction yet."""


@dataclass(frozen=True)
class Column:
    """An answer for each unit. Its label is NONE where it has none."""

    labels: Ints
    values: NDArray[Any]

    @classmethod
    def of(cls, labels: Iterable[int], values: Iterable[str | None]) -> "Column":
        return cls(np.fromiter(labels, np.int64), np.fromiter(values, object))

    @classmethod
    def of_answers(cls, answers: Sequence[Answer | None]) -> "Column":
        known = [one or Answer(NONE) for one in answers]
        return cls.of((one.label for one in known), (one.value for one in known))

    @cached_property
    def answers(self) -> list[Answer | None]:
        pairs = zip(self.labels.tolist(), self.values.tolist(), strict=True)
        return [None if label == NONE else Answer(label, value) for label, value in pairs]

    def take(self, places: Ints) -> "Column":
        """The place NONE has no answer."""
        return Column(np.append(self.labels, NONE)[places], np.r_[self.values, [None]][places])

    def unless(self, where: Bools, other: "Column | int") -> "Column":
        new = Column.of([other], [None]) if isinstance(other, int) else other
        labels = np.where(where, new.labels, self.labels)
        return Column(labels, np.where(where, new.values, self.values))

    def differs(self, other: "Column") -> Bools:
        return np.asarray((self.labels != other.labels) | (self.values != other.values))

    def is_wrong(self, truth: "Column", kind: AnswerType) -> Bools:
        """A value within the task's tolerance is right."""
        wrong = self.differs(truth)
        for at in np.flatnonzero(wrong & (self.labels == truth.labels)):
            ours, theirs = (Answer(int(one.labels[at]), one.values[at]) for one in (self, truth))
            wrong[at] = not kind.matches(ours, theirs)
        return wrong


@dataclass(frozen=True)
class Units:
    """Columns, in the order of `ids`."""

    goal: Goal
    kind: AnswerType
    ids: Ints
    """Of each unit's first note."""
    notes: list[list[int]]
    to_read: list[list[int]]
    """The notes that a person has yet to read to settle its answer."""
    read_at: Ints
    """The review that settled it, or NONE."""
    answer: Column
    predicted: Column
    """What the app said before it was read, or says now."""
    held: Column
    """What the table holds for it while it is unread: the frozen answer, or else the predicted."""
    chance: Floats
    """That it is a miss, by the app. NaN with no prediction."""
    confidence: Floats
    """Of a note's frozen answer, or else of its predicted one. NaN for a patient."""
    skipped: Ints
    due: Bools
    """Its prediction is lacking or will be redone."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def not_applicable(self) -> int:
        """It counts as one more label, so that a note wrongly ruled out or in is a wrong one."""
        return len(self.kind.symbols)

    @cached_property
    def read(self) -> Bools:
        """A person settled it, for this task or for one that rules it out."""
        return np.asarray(self.read_at != NONE)

    @cached_property
    def table(self) -> Column:
        return self.held.unless(self.read, self.answer)

    @cached_property
    def applies(self) -> Bools:
        return np.asarray(self.table.labels != self.not_applicable)

    @cached_property
    def unlabelled(self) -> Bools:
        """Read, but only to say "wrong" or "cannot tell"."""
        return np.asarray(self.read & (self.answer.labels == NONE))

    @cached_property
    def failed(self) -> Bools:
        """Unread, with no prediction and none to come."""
        return np.asarray(np.isnan(self.chance) & ~self.read & ~self.due)

    @cached_property
    def finds(self) -> Bools:
        """Where a person found the sought label or, under an error bound, a wrong prediction."""
        if self.goal.label is None:
            wrong = self.held.is_wrong(self.answer, self.kind)
            return np.asarray(self.read & (self.held.labels != NONE) & wrong)
        return np.asarray(self.read & (self.answer.labels == self.goal.label))

    @property
    def found(self) -> int:
        return int(self.finds.sum())

    @property
    def unread(self) -> int:
        return int((~self.read).sum())

    @property
    def allowed(self) -> int:
        """The misses that may remain among the unread."""
        return int(self.goal.allowance(len(self), self.found) - self.unlabelled.sum())

    @cached_property
    def in_order_read(self) -> Ints:
        places = np.flatnonzero(self.read)
        return places[np.argsort(self.read_at[places])]

    @cached_property
    def likeliest(self) -> Ints:
        """The unread units. Those that the model failed on come first, and skipped ones last."""
        places, lacking = np.flatnonzero(~self.read), np.isnan(self.chance)
        chance = np.where(lacking, np.where(self.due, -1, 2), self.chance)
        scattered = self.ids[places] * _GOLDEN % 1  # ties, since a file may be sorted by label
        return places[np.lexsort((scattered, -chance[places], self.skipped[places]))]

    def position(self, examples: int, attempt: int) -> Position:
        unread = self.chance[~self.read]
        known = unread[~np.isnan(unread)]
        unread = np.resize(known if len(known) else [_UNTOLD], len(unread))
        record = self.in_order_read[~np.isnan(self.chance[self.in_order_read])]
        missed = self.finds
        if self.goal.label is None:
            missed = self.predicted.is_wrong(self.answer, self.kind)
        return Position(
            goal=self.goal,
            units=len(self),
            found=self.found,
            unlabelled=int(self.unlabelled.sum()),
            unread=-np.sort(-unread),
            chances=self.chance[record],
            missed=missed[record],
            examples=examples + int(self.read.sum()) - len(record),
            attempt=attempt,
        )


def read_units(store: Store, goal: Goal) -> Units:
    units = _notes(store, goal)
    for parent_id in parents_of(store):
        units = _only_if(
            units, _notes(store.of_task(parent_id), Goal()), rules_out(store, parent_id)
        )
    return units if goal.by == "note" else by_patient(units, store.audits.patients(), store.named)


def rules_out(store: Store, parent_id: int) -> Callable[[Answer | None], bool]:
    """Whether an answer to that task leaves this one not applicable."""
    tasks = store.codebook.tasks(retired=True)
    return cache(lambda answer: store.task_id not in applying(tasks, {parent_id: answer}))


def answers_to_freeze(store: Store, units: Units) -> dict[int, tuple[Answer, float]]:
    """The answer and confidence of each unread note of the units that can be audited, by its id.

    Under a sensitivity only a person gives a unit the sought label, so a note that would give it
    gets its next likeliest.
    """
    sought, unread = units.goal.label, np.flatnonzero(~units.read & ~units.failed).tolist()
    giving = {id for at in unread if units.held.labels[at] == sought for id in units.to_read[at]}
    any_other = Answer(NOT_STATED if units.kind.takes_value else int(sought == 0))
    notes = {}
    found = store.audits.predictions(id for at in unread for id in units.notes[at])
    for note_id, (answer, confidence, stored) in found.items():
        if answer is None:  # the task does not apply to it
            answer, confidence = any_other, 0.0
        elif answer.label == sought and (note_id in giving or units.goal.by == "note"):
            chances = np.frombuffer(stored, "<f4")
            answer = Answer(next(one for one in np.argsort(-chances).tolist() if one != sought))
            confidence = float(chances[answer.label])
        notes[note_id] = answer, confidence
    return notes


def _notes(store: Store, goal: Goal) -> Units:
    rows = store.audits.rows(goal.label)
    numbers = np.array([row[:7] for row in rows], np.int64).reshape(-1, 7)
    ids, read_at, given, said, frozen, skipped, due = numbers.T
    values = np.array([row[-3:] for row in rows], object).reshape(-1, 3).T
    confidence = np.array([row.confidence for row in rows], float)
    if goal.label is None:
        chance = 1 - confidence
    else:
        lacking = np.float32("nan").tobytes()
        chance = np.frombuffer(b"".join(row.chance or lacking for row in rows), "<f4").astype(float)
    predicted = Column(said, values[1])
    return Units(
        goal=goal,
        kind=store.task.answer_type,
        ids=ids,
        notes=ids[:, None].tolist(),
        to_read=[[] if row.review_id != NONE else [row.id] for row in rows],
        read_at=read_at,
        answer=Column(given, values[0]),
        predicted=predicted,
        held=predicted.unless(frozen != NONE, Column(frozen, values[2])),
        chance=chance,
        confidence=confidence,
        skipped=skipped,
        due=(due > 0) & (frozen == NONE) & (read_at == NONE),
    )


def _only_if(units: Units, parent: Units, rules_out: Callable[[Answer | None], bool]) -> Units:
    """The notes of a task that applies only where its `parent` has certain answers."""
    is_out, seemed_out, was_out = (
        np.fromiter(map(rules_out, one.answers), bool)
        for one in (parent.table, parent.predicted, parent.held)
    )
    beyond = units.not_applicable
    read_at = np.where(is_out, parent.read_at, units.read_at)
    # Another condition may have settled it already.
    read_at = np.where(units.read & (units.answer.labels == beyond), units.read_at, read_at)
    unread, doubt = read_at == NONE, np.nan_to_num(parent.chance)
    applies = np.where(seemed_out, doubt, 1 - doubt)
    applies[parent.read & unread] = 1
    predicted_out = np.where(unread, is_out, seemed_out)
    if units.goal.label is None:
        chance = np.where(predicted_out, applies, 1 - applies * (1 - units.chance))
    else:
        chance = applies * np.nan_to_num(units.chance, nan=0.5)
    return replace(
        units,
        to_read=[
            notes if is_open else [] for notes, is_open in zip(units.notes, unread, strict=True)
        ],
        read_at=read_at,
        answer=units.answer.unless(is_out, beyond).unless(unread, NONE),
        predicted=units.predicted.unless(predicted_out, beyond),
        held=units.held.unless(np.where(unread, is_out, was_out), beyond),
        chance=chance,
        due=(units.due & ~is_out | parent.due) & unread,
    )


def by_patient(notes: Units, patients: list[list[tuple[int, str]]], task: NamedTask) -> Units:
    """`patients` has each one's notes and their dates, by date."""
    place = {id: at for at, id in enumerate(notes.ids.tolist())}
    patients = sorted(patients, key=min)
    rule = _Rule(notes, task, {place[id]: date for own in patients for id, date in own})
    rows = [rule.row([place[id] for id, _ in own]) for own in patients]
    read_at, skipped, due = np.array([row[0] for row in rows], np.int64).reshape(-1, 3).T
    answer, predicted, held = (Column.of_answers([row[1][at] for row in rows]) for at in range(3))
    return replace(
        notes,
        ids=np.array([min(own)[0] for own in patients], np.int64),
        notes=[sorted(id for id, _ in own) for own in patients],
        to_read=[row[3] for row in rows],
        read_at=read_at,
        answer=answer,
        predicted=predicted,
        held=held,
        chance=np.array([row[2] for row in rows], float),
        confidence=np.full(len(rows), np.nan),
        skipped=skipped,
        due=due > 0,
    )


class _Rule:
    """The codebook's roll-up. Its arguments are places among the notes, in the order of date."""

    def __init__(self, notes: Units, task: NamedTask, dates: dict[int, str]) -> None:
        self._notes, self._task, self._dates, self._rule = notes, task, dates, task.roll_up
        self._beyond, self._sought = Answer(notes.not_applicable), notes.goal.label
        self._top = task.precedence[0] if self._rule == "any" else None
        self._ids, self._read_at = notes.ids.tolist(), notes.read_at.tolist()
        self._skipped, self._due = notes.skipped.tolist(), notes.due.tolist()
        self._stated = notes.chance.tolist()
        found = notes.answer.labels == self._sought
        self._chance = np.where(notes.read, found, notes.chance).tolist()

    def row(self, own: list[int]) -> tuple[list[int], list[Answer | None], float, list[int]]:
        """A patient's whole numbers, three answers, chance of being a miss, and notes to read."""
        notes = self._notes
        among, now = self._roll_up(own, notes.table)
        # A note that is only predicted not to apply may turn out to.
        doubted = [at for at in own if at not in among and self._read_at[at] == NONE]
        unread = [among[at] for at in now.open if self._read_at[among[at]] == NONE]
        is_decided = now.settled and now.answer and now.answer.label == self._top
        if unread := unread + ([] if is_decided else doubted):
            if self._rule in ("latest", "first") and not (self._task.task.silent or doubted):
                unread = unread[:1]
            numbers = [
                NONE,
                max(self._skipped[at] for at in unread),
                any(self._due[at] for at in own),
            ]
            chance = self._risk(own, notes.table, self._chance)
            return numbers, [None, now.answer, now.answer], chance, [self._ids[at] for at in unread]
        before = [self._roll_up(own, one)[1].answer for one in (notes.predicted, notes.held)]
        numbers = [max(self._read_at[at] for at in own), 0, False]
        chance = self._risk(own, notes.predicted, self._stated)
        return numbers, [now.answer if now.settled else None, *before], chance, []

    def _roll_up(self, own: list[int], column: Column) -> tuple[list[int], RolledUp]:
        """Of the notes that the task applies to, which it gives too."""
        answers = column.answers
        if not (among := [at for at in own if answers[at] != self._beyond]):
            return among, RolledUp(self._beyond, None, [], True)
        entries = [
            Entry(
                answers[at],
                self._read_at[at] != NONE and answers[at] is not None,
                self._dates[at],
                self._sureness(at, answers[at]),
            )
            for at in among
        ]
        return among, roll_up(self._task, entries)

    def _sureness(self, at: int, answer: Answer | None) -> float:
        chance: float = self._stated[at]
        return chance if answer and answer.label == self._sought else 1 - chance

    def _risk(self, own: list[int], column: Column, chances: Sequence[float]) -> float:
        """Roughly, as if the notes were independent. It bears only on order and forecast."""
        if self._rule in ("latest", "first"):
            return chances[own[-1 if self._rule == "latest" else 0]]
        if self._top is None:
            return sum(chances[at] for at in own) / len(own)
        if self._sought not in (None, self._top):
            return prod(chances[at] for at in own)
        if self._sought is None and (found := [at for at in own if column.labels[at] == self._top]):
            return prod(chances[at] for at in found)
        return 1 - prod(1 - chances[at] for at in own)
