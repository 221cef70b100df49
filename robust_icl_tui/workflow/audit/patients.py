"""From a task's notes to its patients, as units that a goal can count and sample."""

from collections import Counter
from collections.abc import Sequence
from math import prod

import numpy as np

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.workflow.audit.units import NONE, Units


def by_patient(notes: Units, patients: list[list[int]], task: NamedTask, beyond: int) -> Units:
    """`patients` has each one's notes by date. `beyond` is the label "not applicable"."""
    rule, place = _Rule(notes, task, beyond), {id: at for at, id in enumerate(notes.ids.tolist())}
    patients = sorted(patients, key=min)
    rows = [rule.row([place[id] for id in own]) for own in patients]
    read_at, answer, predicted, label, skipped, due = (
        np.array([row[0] for row in rows], np.int64).reshape(-1, 6).T
    )
    return Units(
        goal=notes.goal,
        ids=np.array(list(map(min, patients)), np.int64),
        notes=list(map(sorted, patients)),
        to_read=[row[2] for row in rows],
        read_at=read_at,
        answer=answer,
        predicted=predicted,
        label=label,
        chance=np.array([row[1] for row in rows], float),
        skipped=skipped,
        due=due > 0,
    )


def describe_rule(task: NamedTask) -> str:
    if task.roll_up == "any" and task.task.labels:
        return f"“{task.task.names[task.precedence[0]]}” if any of their notes was"
    return "by most of their notes" if task.roll_up == "majority" else "by their latest note"


class _Rule:
    """The codebook's roll-up. Its arguments are places among the notes, in the order of date."""

    def __init__(self, notes: Units, task: NamedTask, beyond: int) -> None:
        self._kind = task.roll_up
        self._precedence, self._beyond, self._sought = task.precedence, beyond, notes.goal.label
        self._top = self._precedence[0] if self._kind == "any" else None
        self._ids, self._read_at = notes.ids.tolist(), notes.read_at.tolist()
        self._skipped, self._due = notes.skipped.tolist(), notes.due.tolist()
        self._now = np.where(notes.read, notes.answer, notes.label).tolist()
        self._predicted, self._label = notes.predicted.tolist(), notes.label.tolist()
        self._stated = notes.chance.tolist()
        self._chance = np.where(notes.read, notes.answer == self._sought, notes.chance).tolist()

    def row(self, own: list[int]) -> tuple[list[int], float, list[int]]:
        """A patient's whole numbers, chance of being a miss, and notes to read."""
        unread, label = self._unsettling(own), self._roll_up(own, self._now)
        if unread:
            skipped = max(self._skipped[at] for at in unread)
            due = any(self._due[at] for at in own)
            numbers = [NONE, NONE, label, label, skipped, due]
            return numbers, self._risk(own, self._now, self._chance), [self._ids[n] for n in unread]
        before = self._roll_up(own, self._predicted), self._roll_up(own, self._label)
        numbers = [max(self._read_at[at] for at in own), label, *before, 0, False]
        return numbers, self._risk(own, self._predicted, self._stated), []

    def _roll_up(self, own: list[int], of_notes: Sequence[int]) -> int:
        labels = [of_notes[at] for at in own if of_notes[at] != self._beyond]
        if not labels:
            return self._beyond
        if self._kind == "latest":
            return labels[-1]
        if self._kind == "any":
            ranked = [self._precedence[0], NONE, *self._precedence[1:]]
            return next(label for label in ranked if label in labels)
        votes = Counter(label for label in labels if label != NONE)
        return max(reversed(labels), key=lambda label: votes[label])

    def _unsettling(self, own: list[int]) -> list[int]:
        """The unread notes that could still change the label, the most telling first."""
        unread = [at for at in own if self._read_at[at] == NONE]
        sure = [at for at in own if self._read_at[at] != NONE and self._now[at] != self._beyond]
        if self._kind == "latest":
            later = own[own.index(sure[-1]) if sure else 0 :]
            return [at for at in later if at in unread][-1:]
        votes = Counter(self._now[at] for at in sure if self._now[at] != NONE)
        if self._kind == "any":
            unread.sort(key=lambda at: (self._now[at] != self._top, -self._chance[at]))
            return [] if self._top in votes else unread
        first, second, *_ = [*sorted(votes.values(), reverse=True), 0, 0]
        return [] if first - second > len(unread) else unread

    def _risk(self, own: list[int], labels: Sequence[int], chances: Sequence[float]) -> float:
        """Roughly, as if the notes were independent. It bears only on order and forecast."""
        if self._kind == "latest":
            return chances[own[-1]]
        if self._kind == "majority":
            return sum(chances[at] for at in own) / len(own)
        if self._sought not in (None, self._top):
            return prod(chances[at] for at in own)
        if self._sought is None and (found := [at for at in own if labels[at] == self._top]):
            return prod(chances[at] for at in found)
        return 1 - prod(1 - chances[at] for at in own)
