"""A project's tasks as its codebook lists them: named, grouped, conditional, and by patient."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, get_args

from robust_icl_tui.codebook.task import Label, Task, name_key
from robust_icl_tui.errors import InputError

RollUp = Literal["any", "latest", "majority"]
ROLL_UPS: tuple[RollUp, ...] = get_args(RollUp)
DEFAULT_NAME = "label"
MAX_TASKS = 500
MAX_NAME_LENGTH = 100

_FIXED_COLUMNS = (
    *("id", "text", "patient", "date", "source", "group", "choices", "flagged", "comment"),
    *("status", "confidence", "evidence", "predicted_label"),
)
_SUFFIXES = ("status", "confidence", "evidence", "note", "date")
_SPELLINGS = {True: ("y", "true", "1", "checked"), False: ("n", "false", "0", "unchecked")}
_ALL_NORMAL = re.compile(
    r"(?:is|are|was|were)\b(?!.*\b(?:not|than|to)\b).*\b(normal|unremarkable)\W*$", re.IGNORECASE
)
_NO_FINDING = re.compile(r"(?i)(other|no|none|not|unknown)\b")
_COMMON_WORDS = re.compile(
    r"a|an|any|are|at|be|been|did|does|for|had|has|have|how|in|is|it|mention|note|of|on|or|patient"
    r"|report|s|show|the|there|this|to|was|were|what|which|with"
)


@dataclass(frozen=True)
class Condition:
    """A task applies only to the notes on which another task has one of these answers."""

    task: str
    labels: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.task} = {'|'.join(self.labels)}"


@dataclass(frozen=True)
class RedcapField:
    """Where REDCap takes a task's answer."""

    column: str
    codes: tuple[tuple[str, str], ...]
    """Each label's name, and its code."""
    record_column: str
    """The dictionary's first field, which names a record."""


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

    def to_json(self) -> str:
        return json.dumps({key: value for key, value in asdict(self).items() if value})

    @classmethod
    def from_json(cls, stored: str) -> "Rules":
        rules = json.loads(stored)
        if found := rules.get("only_if"):
            rules["only_if"] = Condition(found["task"], tuple(found["labels"]))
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

    @property
    def option(self) -> str:
        return self.rules.option or self.name

    @property
    def roll_up(self) -> RollUp:
        if self.task.own_choices:
            return "latest"
        return self.rules.roll_up or ("any" if self.task.has_any_part else "latest")

    @property
    def precedence(self) -> list[int]:
        """The labels, from the one that prevails under "any" when a patient's notes differ."""
        labels, found = self.task.labels, finding_label(self.task)
        if is_yes_no(self.task):
            return sorted((0, 1), key=lambda at: at != found)
        return sorted(range(len(labels)), key=lambda at: (not labels[at].any_part, at != found))


def parse_condition(written: str) -> Condition | None:
    """From `effusion = yes` or `size = moderate|large`. A name alone means yes."""
    if not written.strip():
        return None
    name, equals, labels = written.partition("=")
    wanted = (label.strip(" '\"") for label in labels.lstrip("=").split("|"))
    return Condition(name.strip(), tuple(wanted) if equals else ("yes",))


def with_defaults(one: NamedTask) -> NamedTask:
    """For a yes/no task, any part of a note suffices for yes, and any of a patient's notes."""
    task = one.task
    if not is_yes_no(task):
        return one
    labels = []
    for at, label in enumerate(task.labels):
        is_yes = at == task.find("yes")
        usual = (spelling for spelling in _SPELLINGS[is_yes] if task.find(spelling) is None)
        any_part = label.any_part or (is_yes and not absence_words(task))
        labels.append(replace(label, aliases=(*label.aliases, *usual), any_part=any_part))
    rules = replace(one.rules, roll_up=one.rules.roll_up or "any")
    return replace(one, task=replace(task, labels=tuple(labels)), rules=rules)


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


def is_yes_no(task: Task) -> bool:
    return len(task.labels) == 2 and {task.find("yes"), task.find("no")} == {0, 1}


def finding_label(task: Task) -> int | None:
    """The label "yes". It is "no" where that is marked, or the question is whether all is normal.

    >>> [finding_label(yes_no("q", f"Is the ECG {word}?").task) for word in ("abnormal", "normal")]
    [0, 1]
    """
    yes, no = task.find("yes"), task.find("no")
    ticked = [at for at, label in enumerate(task.labels) if label.any_part]
    return no if is_yes_no(task) and (absence_words(task) or ticked == [no]) else yes


def all_clear_label(task: Task) -> int | None:
    """The label "no" of a yes/no task, unless it would say that something is wrong."""
    return task.find("no") if is_yes_no(task) and finding_label(task) == task.find("yes") else None


def absence_words(task: Task) -> list[str]:
    """The last word of a question such as "Is the ECG normal?", where one sentence says "no"."""
    found = _ALL_NORMAL.match(task.question.strip())
    return [found[1].casefold()] if found else []


def in_group(tasks: Sequence[NamedTask], group: str) -> list[NamedTask]:
    return [one for one in tasks if group and name_key(one.rules.group) == name_key(group)]


def find(tasks: Sequence[NamedTask], name: str) -> NamedTask | None:
    """In any case and spacing."""
    return next((one for one in tasks if name_key(one.name) == name_key(name)), None)


def name_for(question: str, taken: Collection[str] = ()) -> str:
    """A short name from a question's own words."""
    words = [word for word in _words(question) if not _COMMON_WORDS.fullmatch(word)]
    stem = "_".join(words[:3])[:40] or "question"
    used = {name_key(column) for name in taken for column in _columns(name)}
    used.update(map(name_key, _FIXED_COLUMNS))
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 4)))
    return next(name for name in names if used.isdisjoint(map(name_key, _columns(name))))


def ancestors(tasks: Sequence[NamedTask], one: NamedTask) -> dict[int, list[int]]:
    """The tasks that decide whether `one` applies, by id, each with the labels that let it."""
    found: dict[int, list[int]] = {}
    while (condition := one.rules.only_if) and (parent := find(tasks, condition.task)):
        if parent.id in found:
            break
        labels = map(parent.task.find, condition.labels)
        found[parent.id], one = [label for label in labels if label is not None], parent
    return found


def applying(tasks: Sequence[NamedTask], labels: Mapping[int, int | None]) -> set[int]:
    """The ids of the tasks that apply to a note with these labels. No answer rules nothing out."""
    return {
        one.id
        for one in tasks
        if all(labels.get(id) in (None, *wanted) for id, wanted in ancestors(tasks, one).items())
    }


def renamed(tasks: Sequence[NamedTask], name: str, new: str) -> list[NamedTask]:
    """Conditions follow the task to its new name."""

    def of(one: NamedTask) -> NamedTask:
        if (only_if := one.rules.only_if) and name_key(only_if.task) == name_key(name):
            one = replace(one, rules=replace(one.rules, only_if=replace(only_if, task=new)))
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
        if one.rules.roll_up not in (None, *ROLL_UPS):
            raise InputError(
                f"{one.name!r} cannot roll up by {one.rules.roll_up!r}. "
                "Choose any, latest or majority."
            )
    _check_conditions(tasks, active)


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
        for label in condition.labels or ("",):
            if parent.task.find(label) is None:
                raise InputError(
                    f"{said}, but {parent.name!r} has no label {label!r}. "
                    f"Its labels are: {', '.join(parent.task.names)}."
                )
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
