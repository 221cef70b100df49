"""Tests of a task's answer, such as `effusion = yes` and `size > 20`, for conditions and checks."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from robust_icl_tui.codebook.answers import STATED, Answer
from robust_icl_tui.codebook.task import Task, name_key
from robust_icl_tui.errors import InputError

OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "=<": "<=", "=>": ">="}
_OPERATOR = r"==|!=|<>|<=|>=|=<(?= )|=>(?= )|[=<>≠≤≥]"
# The `and` of a label such as "head and neck" has no further test after it.
_AND = re.compile(rf"\s+and\s+(?=\[?\w[\w .-]*\]?\s*(?:{_OPERATOR}))", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    """What one task's answer must be: one of `labels`, if any, and such that each test holds."""

    task: str
    labels: tuple[str, ...] = ()
    tests: tuple[tuple[str, str], ...] = ()
    """Each is an operator, and a label, a value or (in a check) another task's name."""

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Condition":
        tests = tuple((sign, operand) for sign, operand in fields.get("tests", ()))
        return cls(fields["task"], tuple(fields["labels"]), tests)

    @property
    def operands(self) -> tuple[str, ...]:
        return (*self.labels, *(operand for _, operand in self.tests))

    def __str__(self) -> str:
        listed = [("=", "|".join(self.labels))] * bool(self.labels)
        return " and ".join(f"{self.task} {sign} {what}" for sign, what in (*listed, *self.tests))


class Passing(NamedTuple):
    """The answers that meet a condition: one of these labels, whose value passes each test."""

    labels: list[int]
    tests: list[tuple[str, str]]

    def admits(self, task: Task, answer: Answer) -> bool:
        """A partial date is admitted if any of its days would be."""
        return answer.label in self.labels and all(
            compare(task, answer, sign, Answer(STATED, value)) is not False
            for sign, value in self.tests
            if answer.value is not None
        )


def parse_conditions(written: str) -> list[Condition]:
    """From tests joined by `and`. A name alone means yes.

    >>> list(map(str, parse_conditions("effusion and size=small|large")))
    ['effusion = yes', 'size = small|large']
    """
    found = []
    for part in _AND.split(written.strip()):
        name, *rest = (one.strip() for one in re.split(f"({_OPERATOR})", part, maxsplit=1))
        sign, operand = rest or ("=", "yes")
        sign, operands = (
            _SPELLINGS.get(sign, sign),
            [one.strip(" '\"") for one in operand.split("|")],
        )
        if not (name and all(operands)) or (len(operands) > 1 and sign not in ("=", "!=")):
            raise InputError(
                f"{part!r} is not a test of an answer. Write it as “effusion = yes”, "
                "“size = small|large” or “age >= 18”."
            )
        tests = () if sign == "=" else tuple((sign, one) for one in operands)
        found.append(Condition(name.strip("[]"), () if tests else tuple(operands), tests))
    return found


def parse_condition(written: str) -> Condition | None:
    """The tests of one task that say where another applies."""
    if not written.strip():
        return None
    first, *others = parse_conditions(written)
    if any(one.labels or name_key(one.task) != name_key(first.task) for one in others):
        raise InputError(
            f"{written.strip()!r} cannot be a condition, which tests one task. Put | between the "
            "answers that pass, or give the other test to the task that this one names."
        )
    tests = (*first.tests, *(test for one in others for test in one.tests))
    return Condition(first.task, first.labels, tests)


def passing(condition: Condition, task: Task) -> Passing:
    """The condition in terms of what is stored. `task` is the one that it names."""
    wanted = [constant(condition, task, one) for one in condition.labels]
    tests = [(sign, constant(condition, task, one)) for sign, one in condition.tests]
    if any(one.value is not None for one in wanted):
        if len(wanted) > 1:
            raise InputError(f"{condition.task!r} is a {task.type}. Test it with <, > or one =.")
        tests.append(("=", wanted[0]))
    labels = list(dict.fromkeys(one.label for one in wanted)) or list(range(len(task.labels)))
    for sign, other in tests:
        if other.value is not None:
            labels = [at for at in labels if at == STATED]
        elif sign == "!=":
            labels = [at for at in labels if at != other.label]
        else:
            labels = [at for at in labels if compare(task, Answer(at), sign, other)]
    return Passing(labels, [(sign, one.value) for sign, one in tests if one.value is not None])


def constant(condition: Condition, task: Task, written: str) -> Answer:
    """The label or value that a test names."""
    if (label := task.find(written)) is not None:
        return Answer(label)
    if not task.answer_type.takes_value:
        raise InputError(
            f"{condition.task!r} has no label {written!r}. Its labels are: {', '.join(task.names)}."
        )
    try:
        answer = replace(task, min="", max="").answer_type.parse(written)
    except InputError as error:
        raise InputError(
            f"{written!r} cannot be compared with {condition.task!r}. {error}"
        ) from None
    if answer.value is not None and len(set(task.answer_type.span(answer))) > 1:
        raise InputError(f"{written!r} is more than one day. Give one, such as 2021-03-01.")
    return answer


def compare(task: Task, one: Answer, sign: str, other: Answer) -> bool | None:
    """None where it cannot be told: one is not stated, or partial dates overlap.

    Labels are ordered as the codebook lists them.
    """
    if one.label in task.silent or other.label in task.silent:
        return None
    test = OPERATORS[sign]
    if one.value is None or other.value is None:
        return test(task.listed.index(one.label), task.listed.index(other.label))
    (low, high), (other_low, other_high) = map(task.answer_type.span, (one, other))
    could_be = {
        -1: low < other_high,
        0: low <= other_high and other_low <= high,
        1: high > other_low,
    }
    outcomes = {test(order, 0) for order, is_possible in could_be.items() if is_possible}
    return outcomes.pop() if len(outcomes) == 1 else None
