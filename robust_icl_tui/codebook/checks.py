"""Checks between a note's answers: which they break, and the likeliest that break none."""

import heapq
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.conditions import Condition, compare, constant, parse_conditions
from robust_icl_tui.codebook.task import Task, name_key
from robust_icl_tui.errors import InputError

if TYPE_CHECKING:
    from robust_icl_tui.codebook.named_task import NamedTask

Answers = Mapping[int, Answer | None]
"""By the task's id. A task with no answer, or that does not apply, breaks no check."""
Offers = Sequence[tuple[Answer, float]]
"""What could be suggested for a task, each with its probability. The first is preferred."""

_IMPLICATION = re.compile(r"(?is)if\s+(.+?),?\s+then\s+(.+)|(.+?)(?:\s+implies\s+|->|→)(.+)")
_MOST_TRIES = 2_000


@dataclass(frozen=True)
class Check:
    """Where all of `when` hold, so must all of `then`."""

    then: tuple[Condition, ...]
    when: tuple[Condition, ...] = ()

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Check":
        return cls(*(tuple(map(Condition.from_stored, fields[key])) for key in ("then", "when")))

    def __str__(self) -> str:
        when, then = (" and ".join(map(str, part)) for part in (self.when, self.then))
        return f"if {when} then {then}" if when else then


def parse_checks(written: str) -> tuple[Check, ...]:
    """One on each line, or with `;` between them.

    >>> print(*parse_checks("positive ≤ examined; stage = N0 -> positive = 0"), sep="; ")
    positive <= examined; if stage = N0 then positive = 0
    """
    checks = []
    for line in filter(None, (" ".join(one.split()) for one in re.split(r"[;\n]", written))):
        found = _IMPLICATION.fullmatch(line)
        when, then = filter(None, found.groups()) if found else ("", line)
        checks.append(Check(*(tuple(parse_conditions(part)) for part in (then, when) if part)))
    return tuple(checks)


def renamed(check: Check, tasks: Sequence["NamedTask"], name: str, new: str) -> Check:
    """With a task's new name wherever it had the old. `tasks` are as they were."""
    known = {name_key(one.name): one.task for one in tasks}

    def of(condition: Condition) -> Condition:
        own = known.get(name_key(condition.task))

        def operand(written: str) -> str:
            is_task = name_key(written) == name_key(name) and own and own.find(written) is None
            return new if is_task else written

        return Condition(
            new if name_key(condition.task) == name_key(name) else condition.task,
            tuple(map(operand, condition.labels)),
            tuple((sign, operand(written)) for sign, written in condition.tests),
        )

    return replace(check, then=tuple(map(of, check.then)), when=tuple(map(of, check.when)))


class _Test(NamedTuple):
    """That a task's answer stands in a relation to any of some answers or tasks' answers."""

    task_id: int
    task: Task
    sign: str
    operands: tuple[Answer | int, ...]

    def outcome(self, answers: Answers) -> bool | None:
        if (own := answers.get(self.task_id)) is None:
            return None
        outcomes = {self._against(own, operand, answers) for operand in self.operands}
        return True if True in outcomes else None if None in outcomes else False

    def _against(self, own: Answer, operand: Answer | int, answers: Answers) -> bool | None:
        if isinstance(operand, int):
            other = answers.get(operand)
            return None if other is None else compare(self.task, own, self.sign, other)
        # "Not stated" neither meets a test nor fails it, unless the test is about being stated.
        is_about_silence = operand.label in self.task.silent or self.task.answer_type.takes_value
        if operand.value is None and is_about_silence and self.sign in ("=", "!="):
            return (own.label == operand.label) == (self.sign == "=")
        return compare(self.task, own, self.sign, operand)


class _Resolved(NamedTuple):
    check: Check
    when: list[_Test]
    then: list[_Test]
    task_ids: list[int]

    def is_broken(self, answers: Answers) -> bool:
        applies = all(test.outcome(answers) for test in self.when)
        return applies and any(test.outcome(answers) is False for test in self.then)


class Checker:
    """A codebook's checks, ready for many notes.

    One that names a retired or an absent task is set aside. With `strict`, the latter is refused.
    """

    def __init__(self, tasks: Sequence["NamedTask"], *, strict: bool = False) -> None:
        self._tasks = {name_key(one.name): one for one in tasks}
        retired = {one.id for one in tasks if one.retired and one.id}
        listed = dict.fromkeys(
            check for one in tasks if not one.retired for check in one.rules.checks
        )
        resolved = []
        for check in listed:
            with suppress(*() if strict else (InputError,)):
                resolved.append(self._resolve(check))
        self._checks = [one for one in resolved if retired.isdisjoint(one.task_ids)]
        self.task_ids = sorted({id for one in self._checks for id in one.task_ids})
        """The tasks that some check concerns."""

    def broken(self, answers: Answers, about: Iterable[int] | None = None) -> list[Check]:
        """The checks that these answers break. With `about`, those that concern such a task."""
        ids = set(self.task_ids if about is None else about)
        concerned = (one for one in self._checks if not ids.isdisjoint(one.task_ids))
        return [one.check for one in concerned if one.is_broken(answers)]

    def respecting(self, fixed: Answers, offered: Mapping[int, Offers]) -> dict[int, Answer]:
        """The likeliest of the offers that break no check, beside the fixed answers.

        A check that no choice of offers can meet is let be.
        """
        ranks = dict.fromkeys(offered, 0)
        kept: list[_Resolved] = []
        for check in self._checks:
            if (found := _search([*kept, check], fixed, offered)) is not None:
                kept.append(check)
                ranks = found
        return {id: offered[id][rank][0] for id, rank in ranks.items()}

    def _resolve(self, check: Check) -> _Resolved:
        try:
            when, then = (
                [test for one in part for test in self._tests(one)]
                for part in (check.when, check.then)
            )
        except InputError as error:
            raise InputError(f"The check “{check}” cannot be used: {error}") from None
        named = (one for test in (*when, *then) for one in (test.task_id, *test.operands))
        return _Resolved(check, when, then, sorted({one for one in named if isinstance(one, int)}))

    def _tests(self, condition: Condition) -> Iterator[_Test]:
        if not (own := self._tasks.get(name_key(condition.task))):
            raise InputError(f"there is no task {condition.task!r}.")

        def operand(written: str) -> Answer | int:
            other = self._tasks.get(name_key(written))
            if other is None or own.task.find(written) is not None:
                return constant(condition, own.task, written)
            if not _are_comparable(own.task, other.task):
                raise InputError(
                    f"{own.name!r} and {other.name!r} differ in their type, unit or labels."
                )
            return other.id

        if condition.labels:
            yield _Test(own.id, own.task, "=", tuple(map(operand, condition.labels)))
        for sign, written in condition.tests:
            yield _Test(own.id, own.task, sign, (operand(written),))


def broken(tasks: Sequence["NamedTask"], answers: Answers) -> list[Check]:
    """The checks that one note's answers break."""
    return Checker(tasks).broken(answers)


def _are_comparable(one: Task, other: Task) -> bool:
    units = {name_key(task.unit).removesuffix("s") for task in (one, other) if task.unit}
    return (one.type, one.names) == (other.type, other.names) and len(units) <= 1


def _search(
    checks: Sequence[_Resolved], fixed: Answers, offered: Mapping[int, Offers]
) -> dict[int, int] | None:
    """Each task's place among its offers. Best first: a broken check moves one of its tasks on."""
    ids = list(offered)

    @cache
    def cost(id: int, rank: int) -> float:
        best, own = (max(offered[id][at][1], 1e-6) for at in (0, rank))
        return max(math.log(best / own), 0) + 1e-9 * rank

    start = (0,) * len(ids)
    heap, seen = [(0.0, start)], {start}
    while heap and len(seen) < _MOST_TRIES:
        ranks = dict(zip(ids, heapq.heappop(heap)[1], strict=True))
        answers = {**fixed, **{id: offered[id][rank][0] for id, rank in ranks.items()}}
        if not (failed := next((one for one in checks if one.is_broken(answers)), None)):
            return ranks
        for id in failed.task_ids:
            if id in ranks and ranks[id] + 1 < len(offered[id]):
                moved = ranks | {id: ranks[id] + 1}
                if (key := tuple(moved.values())) not in seen:
                    seen.add(key)
                    heapq.heappush(heap, (sum(cost(*pair) for pair in moved.items()), key))
    return None
