"""An audit's units and answers, as the test reads them. All doubt counts against it."""

import json
from dataclasses import replace
from functools import cached_property

import numpy as np

from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.audit.goal import Goal, risk_of
from robust_icl_tui.method.audit.sequential import Design, Readings, SequentialTest
from robust_icl_tui.store.audits import Audit
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.goals import read_goal
from robust_icl_tui.workflow.audit.units import NONE, Column, Units, read_units


class Sample:
    """Arrays have an entry for each frozen unit, in the order in which they left the pool."""

    def __init__(self, store: Store, audit: Audit, units: Units) -> None:
        audits, sought = store.audits, units.goal.label
        self.audit, self.units, rows = audit, units, audits.units(audit.id)
        self.notes: list[list[int]] = json.loads(f"[{','.join(row.notes for row in rows)}]")
        self.ids = np.array([row.unit for row in rows], np.int64)
        self.frozen = Column.of((row.label for row in rows), (row.value for row in rows))
        self.left = np.array([row.place is not None for row in rows], bool)
        self.drawn = np.array([row.drawn for row in rows], bool)
        today = {notes[0]: at for at, notes in enumerate(units.notes)}
        self.at = np.array([today.get(row.unit, NONE) for row in rows])
        """Its place among today's units."""
        origin, rule = audit.origin, rule_of(store)
        is_same_rule = audit.plan["by"] == "note" or origin.get("rule", rule) == rule
        self.intact = np.array(
            [
                is_same_rule and at != NONE and units.notes[at] == notes
                for at, notes in zip(self.at.tolist(), self.notes, strict=True)
            ]
        )
        """Its notes and their roll-up are the same, so its true answer is what it was."""
        self.read = self.intact & np.append(units.read, False)[self.at]
        self.answer = units.answer.take(np.where(self.read, self.at, NONE))
        # A tolerance that is widened once the errors are known would be a second try.
        audited = replace(store.task, tolerance=origin.get("tolerance", "")).answer_type
        wrong = self.frozen.is_wrong(self.answer, units.kind)
        wrong |= self.frozen.is_wrong(self.answer, audited)
        differs = wrong if sought is None else self.answer.labels == sought
        self.missed = self.read & (differs | (self.answer.labels == NONE))
        # An erased note's answer to a task that it depended on is lost with it.
        right = set() if audits.conditions() else set(audits.erased_when_right(audit.id))
        self.known = self.read | (self.drawn & self._holding(right, every=True))
        changed = set(audits.second_thoughts(audit.id))
        self.against = self.missed | ~self.known | self._holding(changed)

    @cached_property
    def waiting(self) -> Bools:
        return np.asarray(self.drawn & self.intact & ~self.read)

    @property
    def unsettled(self) -> list[int]:
        """All notes of the draws that are `waiting`."""
        return [id for at in np.flatnonzero(self.waiting) for id in self.notes[at]]

    @cached_property
    def counted(self) -> Bools:
        """The draws before the first that is unanswered. Later ones may have been picked."""
        return np.asarray(self.drawn & (np.cumsum(self.waiting) == 0))

    @cached_property
    def in_pool(self) -> Bools:
        return np.asarray(~self.left & self.intact & ~self.read)

    @cached_property
    def uncovered(self) -> Bools:
        """Of today's units, the unread ones whose label the audit does not test."""
        untested = self.frozen.take(self.places).differs(self.units.held) | (self.places == NONE)
        return np.asarray(~self.units.read & untested)

    @cached_property
    def places(self) -> Ints:
        """Of today's units, each one's place here. NONE for one that is new or has changed."""
        places = np.full(len(self.units), NONE)
        places[self.at[self.intact]] = np.flatnonzero(self.intact)
        return places

    @property
    def wants_draws(self) -> bool:
        """Under a goal of a fixed size: whether it has been raised since the last draw."""
        goal = self.units.goal
        is_drawn = self.audit.plan.get("drawn_for") == [goal.budget, goal.size]
        return not (is_drawn or self.audit.is_inherited) and bool(self.in_pool.any())

    @cached_property
    def to_review(self) -> Bools:
        """The `uncovered`, less a drawn patient whose label changed with the notes read so far."""
        return self.uncovered & ~np.isin(np.arange(len(self.units)), self.at[self.waiting])

    @cached_property
    def test(self) -> SequentialTest:
        plan, out = self.audit.plan, self.left | self.known
        readings = Readings(
            self.counted[out], self.against[out], self.missed[out], ~self.known[out]
        )
        risk = risk_of(plan["attempt"], 1 - self.units.goal.confidence)
        return SequentialTest(Design(plan["population"], risk, plan["ratio"]), readings)

    @property
    def supports_goal(self) -> bool:
        units = self.units
        if self.uncovered.any() or not units.goal.level:
            return False
        return units.unread <= units.allowed or self.test.supports(units.allowed)

    @property
    def most_misses(self) -> int:
        """In the whole table, with the audit's confidence."""
        units = self.units
        among_unread = min(self.test.most_remaining + int(self.uncovered.sum()), units.unread)
        return among_unread + int(units.unlabelled.sum())

    def _holding(self, note_ids: set[int], *, every: bool = False) -> Bools:
        if not note_ids:
            return np.zeros(len(self.notes), bool)
        if every:
            return np.array([note_ids.issuperset(notes) for notes in self.notes])
        return np.array([not note_ids.isdisjoint(notes) for notes in self.notes])


def rule_of(store: Store) -> list[object]:
    """All that decides how the task's notes give a patient's answer."""
    named = store.named
    return [named.roll_up, *named.precedence * (named.roll_up in ("any", "highest", "lowest"))]


def read_sample(store: Store, goal: Goal | None = None) -> Sample | None:
    """Of the audit in force, or else of the last inherited one. `goal` may try another level."""
    audits = store.audits
    if not (audit := audits.in_force() or next(reversed(audits.inherited()), None)):
        return None
    goal = goal or read_goal(store) or Goal(size=audit.plan["drawn_for"][1])
    return Sample(store, audit, read_units(store, goal))
