"""A project's tasks as its codebook lists them: named, grouped, conditional, and by patient."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain, count
from typing import Any, Literal, get_args

from robust_icl_tui.codebook import checks
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.checks import Check, Checker
from robust_icl_tui.codebook.conditions import Condition as Condition
from robust_icl_tui.codebook.conditions import Passing, passing
from robust_icl_tui.codebook.task import (
    Label,
    Task,
    fold,
    is_denying,
    is_open_question,
    name_key,
    proposed_type,
    task_type,
)
from robust_icl_tui.errors import InputError

RollUp = Literal["any", "latest", "first", "majority", "highest", "lowest"]
ROLL_UPS: tuple[RollUp, ...] = get_args(RollUp)
DEFAULT_NAME = "label"
MAX_TASKS = 500
MAX_NAME_LENGTH = 100
OF_VALUES = ("unit", "min", "max", "tolerance")
COLUMNS = (
    *("name", "question", "type", "labels", "positive", *OF_VALUES, "terms"),
    *("group", "option", "only_if", "check", "roll_up"),
)
"""What a codebook's file can say of a task."""

_FIXED_COLUMNS = (
    *("id", "text", "patient", "date", "source", "group", "choices", "flagged", "comment"),
    *("status", "confidence", "evidence", "predicted_label"),
)
_SUFFIXES = ("status", "confidence", "evidence", "note", "date")
_SPELLINGS = {True: ("y", "true", "1", "checked"), False: ("n", "false", "0", "unchecked")}
_NO_FINDING = re.compile(r"(?i)(other|no|none|not|unknown)\b")
_COMMON_WORDS = re.compile(
    r"a|an|any|are|at|be|been|did|does|for|had|has|have|how|in|is|it|mention|note|of|on|or|patient"
    r"|report|s|show|the|there|this|to|was|were|what|which|with"
)


@dataclass(frozen=True)
class RedcapField:
    """Where REDCap takes a task's answer."""

    column: str
    codes: tuple[tuple[str, str], ...]
    """Each label's name, and its code."""
    record_column: str
    """The dictionary's first field, which names a record."""
    form: str = ""
    """Its instrument."""
    record_form: str = ""
    """The instrument of the record's field."""
    kind: str = ""
    """Its field type, such as `radio` or `text`."""
    field: str = ""
    """Its variable, which for a checkbox is not its column."""
    validation: str = ""
    """Of a text field, such as `integer` or `date_dmy`."""
    logic: str = ""
    """Its branching logic."""


@dataclass(frozen=True)
class Rules:
    """What the codebook says of a task, and no prompt shows."""

    group: str = ""
    """Yes/no tasks with the same group are one "tick all that apply" question."""
    option: str = ""
    """Its words within the group, where they are not its name."""
    only_if: Condition | None = None
    roll_up: RollUp | None = None
    redcap: RedcapField | None = None
    checks: tuple[Check, ...] = ()

    def to_json(self) -> str:
        return json.dumps({key: value for key, value in asdict(self).items() if value})

    @classmethod
    def from_json(cls, stored: str) -> "Rules":
        rules = json.loads(stored)
        if found := rules.get("only_if"):
            rules["only_if"] = Condition.from_stored(found)
        rules["checks"] = tuple(map(Check.from_stored, rules.get("checks", ())))
        if found := rules.get("redcap"):
            rules["redcap"] = RedcapField(**found | {"codes": tuple(map(tuple, found["codes"]))})
        return cls(**rules)


@dataclass(frozen=True)
class NamedTask:
    name: str
    task: Task
    rules: Rules = field(default_factory=Rules)
    id: int = 0
    """0 until it is in a project."""
    retired: bool = False
    unsaid: frozenset[str] = field(default=frozenset(), compare=False)
    """The columns that its file lacks. A project keeps what it has for those."""

    @property
    def option(self) -> str:
        return self.rules.option or self.name

    @property
    def roll_up(self) -> RollUp:
        task, stated = self.task, self.rules.roll_up
        has_finding = task.positive is not None or task.positive_in_doubt
        if task.own_choices or (stated == "any" and task.opposites and not has_finding):
            return "latest"
        has_finding |= task.has_any_part and not task.opposites
        return stated or ("any" if has_finding else "latest")

    @property
    def precedence(self) -> list[int]:
        """The labels, from the one that prevails when a patient's notes differ."""
        task, rule = self.task, self.roll_up
        ranked = task.listed[::-1] if rule == "highest" else task.listed
        if rule not in ("highest", "lowest"):
            ranked.sort(key=lambda at: (not task.labels[at].any_part, is_denying(task.names[at])))
            ranked.sort(key=lambda at: (at != task.positive, at == task.negative))
        return sorted(ranked, key=lambda at: at in task.silent)

    @property
    def deciding_label(self) -> int | None:
        """The label that, once confirmed, takes a patient's other notes out of the queue."""
        if not self.rules.roll_up == self.roll_up == "any" or self.task.positive_in_doubt:
            return None
        return next(iter(self.precedence), None)


def with_defaults(one: NamedTask) -> NamedTask:
    """A codebook's task with a finding needs only one of a patient's notes to have it.

    For a yes/no task, one part of a note suffices too, and files may spell its labels otherwise.
    """
    task = one.task
    if is_yes_no(task):
        labels, marked = [], task.positive_in_doubt and not task.has_any_part
        for at, label in enumerate(task.labels):
            is_yes = at == task.find("yes")
            usual = (spelling for spelling in _SPELLINGS[is_yes] if task.find(spelling) is None)
            any_part = label.any_part or (is_yes and (marked or at == task.positive))
            labels.append(replace(label, aliases=(*label.aliases, *usual), any_part=any_part))
        task = replace(task, labels=tuple(labels))
    if task.opposites and not one.rules.roll_up:
        one = replace(one, rules=replace(one.rules, roll_up=one.roll_up))
    return replace(one, task=task)


def asking(question: str, labels: Sequence[Label] = (), type: str = "", **of_values: str) -> Task:
    """A task as a user gives it. With no labels and no type it is yes/no, if it can be.

    `of_values` are the unit, min, max and tolerance.
    """
    kind = task_type(type)
    if not (type.strip() or labels):
        if re.search(r"(?i)^\s*(?:how many|(?:on )?(?:what|which) date)\b", question):
            kind = proposed_type(question)
        elif is_open_question(question):
            proposed = proposed_type(question)
            raise InputError(
                f"“{question.strip()}” does not read as a yes/no question. Give it its labels, or "
                f"the type {'number or date' if proposed == 'labels' else proposed}. If it is one "
                "after all, give it the labels yes and no."
            )
    if kind == "labels" and not labels:
        labels = Label("yes"), Label("no")
    given: dict[str, Any] = {key: value.strip() for key, value in of_values.items()}
    return Task(question.strip(), tuple(labels), type=kind, **given)


def with_positive(task: Task, written: str) -> Task:
    """With the positive label that a user named. `none` says that it has none."""
    if not written.strip():
        return task
    if task.answer_type.takes_value:
        raise InputError(f"A {task.type} has no positive label. Leave that empty.")
    if (label := task.find(written)) is None and fold(written) not in ("none", "neither"):
        raise InputError(
            f"The positive label, {written.strip()!r}, is not one of the labels: "
            f"{', '.join(task.names)}."
        )
    return task.with_positive(label)


def yes_no(name: str, question: str, terms: Sequence[str] = (), **rules: Any) -> NamedTask:
    labels = Label("yes", terms=tuple(terms)), Label("no")
    return with_defaults(NamedTask(name, Task(question, labels), Rules(**rules)))


def tick_box(
    group: str, question: str, option: str, terms: Sequence[str] = (), **rules: Any
) -> NamedTask:
    """One option of a "tick all that apply" question. With no terms, its words are its term.

    The option fills a gap in the question, as in "Does the note show …?", or else follows it.
    """
    if not (terms or _NO_FINDING.match(option)):
        terms = [option.casefold()]
    name = f"{group}_{'_'.join(_words(option))}"
    before, *after = re.split(r"…|\.{3}", question, maxsplit=1)
    inline = option[0].lower() + option[1:] if option[1:2].islower() else option
    asked = before + inline + after[0] if after else f"{question} Does “{option}” apply?"
    return yes_no(name[:MAX_NAME_LENGTH], asked, terms, group=group, option=option, **rules)


def describe_answers(task: Task) -> str:
    """As in `yes|no` or `number (mm)`."""
    if task.answer_type.takes_value:
        return task.type + f" ({task.unit})" * bool(task.unit)
    return "|".join(task.names[at] for at in task.listed)


def is_yes_no(task: Task) -> bool:
    return len(task.labels) == 2 and {task.find("yes"), task.find("no")} == {0, 1}


def in_group(tasks: Sequence[NamedTask], group: str) -> list[NamedTask]:
    return [one for one in tasks if group and name_key(one.rules.group) == name_key(group)]


def find(tasks: Sequence[NamedTask], name: str) -> NamedTask | None:
    """In any case and spacing."""
    return next((one for one in tasks if name_key(one.name) == name_key(name)), None)


def name_for(question: str, taken: Collection[str] = ()) -> str:
    """A short name from a question's own words."""
    words = [word for word in _words(question) if not _COMMON_WORDS.fullmatch(word)]
    return FreeNames(taken).take("_".join(words[:3])[:40] or "question")


class FreeNames:
    """Gives out names whose columns clash with no other's, nor with the app's own."""

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._used = {name_key(column) for name in taken for column in _columns(name)}
        self._used.update(map(name_key, _FIXED_COLUMNS))

    def take(self, wanted: str) -> str:
        """That name, or else with a number after it."""
        numbered = (f"{wanted[: MAX_NAME_LENGTH - 5]}_{number}" for number in count(2))
        for name in chain([wanted[:MAX_NAME_LENGTH]], numbered):
            if self._used.isdisjoint(columns := set(map(name_key, _columns(name)))):
                self._used |= columns
                break
        return name


def ancestors(tasks: Sequence[NamedTask], one: NamedTask) -> dict[int, Passing]:
    """The tasks that decide whether `one` applies, by id, each with the answers that let it."""
    found: dict[int, Passing] = {}
    while (condition := one.rules.only_if) and (parent := find(tasks, condition.task)):
        if parent.id in found:
            break
        try:
            found[parent.id] = passing(condition, parent.task)
        except InputError:  # only a retired task's condition can have lost its label
            found[parent.id] = Passing([], [])
        one = parent
    return found


def applying(tasks: Sequence[NamedTask], answers: Mapping[int, Answer | None]) -> set[int]:
    """The ids of the tasks that apply to a note with these answers. None rules nothing out."""
    by_id = {one.id: one.task for one in tasks}
    return {
        one.id
        for one in tasks
        if all(
            (answer := answers.get(id)) is None or wanted.admits(by_id[id], answer)
            for id, wanted in ancestors(tasks, one).items()
        )
    }


def renamed(tasks: Sequence[NamedTask], name: str, new: str) -> list[NamedTask]:
    """Conditions and checks follow the task to its new name."""

    def of(one: NamedTask) -> NamedTask:
        only_if = one.rules.only_if
        if only_if and name_key(only_if.task) == name_key(name):
            only_if = replace(only_if, task=new)
        followed = tuple(checks.renamed(check, tasks, name, new) for check in one.rules.checks)
        one = replace(one, rules=replace(one.rules, only_if=only_if, checks=followed))
        return replace(one, name=new) if name_key(one.name) == name_key(name) else one

    return list(map(of, tasks))


def moved(tasks: Sequence[NamedTask], task: NamedTask, position: int) -> list[NamedTask]:
    """With `task` at `position`, counting from 1. Moved out of its group, it takes that along."""
    others = [one for one in tasks if one != task]
    if not 1 <= position <= len(others) + 1:
        raise InputError(f"The position must be from 1 to {len(others) + 1}.")
    order = [*others[: position - 1], task, *others[position - 1 :]]
    fellows = in_group(others, task.rules.group)
    if fellows and not any(one in fellows for one in others[max(position - 2, 0) : position]):
        order = [one for one in order if one not in fellows]
        at = order.index(task)
        order[at : at + 1] = in_group(tasks, task.rules.group)
    return grouped(order)


def shifted(tasks: Sequence[NamedTask], task: NamedTask, by: int) -> list[NamedTask]:
    """With `task` past its neighbour above (-1) or below (1), and past all of that one's group."""
    at = tasks.index(task) + by
    if not 0 <= at < len(tasks):
        return list(tasks)
    if tasks[at] not in in_group(tasks, task.rules.group):
        passed = in_group(tasks, tasks[at].rules.group) or [tasks[at]]
        at = tasks.index(passed[0 if by < 0 else -1])
    return moved(tasks, task, at + 1)


def grouped(tasks: Sequence[NamedTask]) -> list[NamedTask]:
    """In the same order, but with each group gathered where it starts."""
    keys = [name_key(one.rules.group or one.name) for one in tasks]
    return [one for _, one in sorted(zip(keys, tasks, strict=True), key=lambda p: keys.index(p[0]))]


def check(tasks: Sequence[NamedTask]) -> None:
    """Refuse a codebook that could not be reviewed or exported, naming its first fault."""
    active = [one for one in tasks if not one.retired]
    if not active:
        raise InputError("A codebook needs at least one task.")
    if len(tasks) > MAX_TASKS:
        raise InputError(f"There are {len(tasks):,} tasks, and the limit is {MAX_TASKS}.")
    _check_names(tasks)
    for one in active:
        if one.task.own_choices and len(active) > 1:
            raise InputError(
                f"The notes bring their own choices for {one.name!r}, so it must be the only task."
            )
        if one.rules.group and not is_yes_no(one.task):
            raise InputError(
                f"{one.name!r} is in the group {one.rules.group!r}, so its labels must be yes "
                "and no."
            )
        if one.rules.roll_up not in (None, *(allowed := roll_ups(one.task))):
            raise InputError(
                f"{one.name!r} cannot roll up by {one.rules.roll_up!r}. "
                f"Choose {', '.join(allowed[:-1])} or {allowed[-1]}."
            )
    _check_conditions(tasks, active)
    Checker(tasks, strict=True)


def roll_ups(task: Task) -> list[RollUp]:
    """The rules that suit a task. No one value is a finding."""
    return [rule for rule in ROLL_UPS if rule != "any" or not task.answer_type.takes_value]


def _check_names(tasks: Sequence[NamedTask]) -> None:
    owners: dict[str, NamedTask | None] = dict.fromkeys(map(name_key, _FIXED_COLUMNS))
    for one in tasks:
        name = one.name
        if not (_words(name) and name.isprintable() and len(name) <= MAX_NAME_LENGTH):
            raise InputError(
                f"{name[:MAX_NAME_LENGTH]!r} cannot head a column. Name the task with 1 to "
                f"{MAX_NAME_LENGTH} letters or digits, on one line."
            )
        for column in _columns(name):
            if (owner := owners.setdefault(name_key(column), one)) is one:
                continue
            if owner is None:
                cause = f"The name {name!r} clashes with the column {column!r} of the app's tables"
            elif name_key(owner.name) == name_key(name):
                cause = f"The name {name!r} is used twice"
                cause += ", once by a retired task" * (owner.retired or one.retired)
            else:
                cause = f"The tasks {owner.name!r} and {name!r} both need the column {column!r}"
            raise InputError(f"{cause}. Choose another name.")
    for one in tasks:
        if one.rules.group and name_key(one.rules.group) in owners:
            raise InputError(
                f"The group {one.rules.group!r} has the name of a task or a column. "
                "Choose another name."
            )


def _check_conditions(tasks: Sequence[NamedTask], active: Sequence[NamedTask]) -> None:
    parents = {}
    for one in active:
        if not (condition := one.rules.only_if):
            continue
        said = f"{one.name!r} applies only if {condition}"
        if not (parent := find(tasks, condition.task)):
            raise InputError(f"{said}, but there is no task {condition.task!r}.")
        if parent.retired:
            raise InputError(
                f"{said}, so it needs that task. Retire it too, or drop its condition."
            )
        try:
            if not passing(condition, parent.task).labels:
                raise InputError("no answer meets that.")
        except InputError as error:
            raise InputError(f"{said}, but {error}") from None
        parents[one.name] = [parent.name]
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        circle = " needs ".join(map(repr, reversed(error.args[1])))
        raise InputError(f"The conditions are circular: {circle}. Remove one of them.") from None


def _columns(name: str) -> tuple[str, ...]:
    return name, f"review_{name}", *(f"{name}_{suffix}" for suffix in _SUFFIXES)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
