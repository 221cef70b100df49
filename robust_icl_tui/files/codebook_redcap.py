"""A REDCap data dictionary as a codebook: its fields with fixed answers, numbers and dates."""

import html
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.conditions import OPERATORS, Condition, passing
from robust_icl_tui.codebook.named_task import MAX_TASKS, FreeNames, NamedTask, RedcapField, Rules
from robust_icl_tui.codebook.task import (
    MAX_LABEL_LENGTH,
    MAX_LABELS,
    Label,
    Task,
    fold,
    name_key,
    proposed_unit,
)
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.table import Table, fault

# As the web page downloads it, and as the API gives it.
_COLUMNS = {
    "name": ("Variable / Field Name", "field_name"),
    "form": ("Form Name",),
    "section": ("Section Header",),
    "kind": ("Field Type",),
    "label": ("Field Label",),
    "choices": ("Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"),
    "note": ("Field Note",),
    "validation": ("Text Validation Type OR Show Slider Number",),
    "min": ("Text Validation Min",),
    "max": ("Text Validation Max",),
    "identifier": ("Identifier?",),
    "logic": ("Branching Logic (Show field only if...)", "branching_logic"),
    "matrix": ("Matrix Group Name",),
    "annotation": ("Field Annotation",),
}
_UNSAID = frozenset({"positive", "unit", "tolerance", "terms", "check", "roll_up"})
_TICKED = (("yes", "1"), ("no", "0"))
# Only real tags: a label may also hold a plain "<", as in "<LLN and >8".
_TAG = re.compile(
    r"</?(?:(?P<inline>a|b|big|em|font|i|mark|s|small|span|strike|strong|sub|sup|u)"
    r"|blockquote|br|center|div|h[1-6]|hr|img|label|li|ol|p|pre|t(?:able|body|head|[dhr])|ul)"
    r"(?:\s+[\w-]+\s*=[^<>]*)?\s*/?>",
    re.IGNORECASE,
)
_NEXT_CHOICE = re.compile(r"\||(?:\n|\\n)(?=\s*[-\w.]+\s*,)")
_TOKEN = re.compile(
    r"""\s*(?:\[(?P<field>\w+)(?:\((?P<box>[^()\s]+)\))?\]\s*(?P<sign><>|!=|<=|>=|==?|<|>)\s*"""
    r"""(?P<value>'[^']*'|"[^"]*"|[-\w.]+)|(?P<mark>[()]|and\b|or\b|&&|\|\|))""",
    re.IGNORECASE,
)
_LONGEST_LOGIC = 400


class TooManyFields(InputError):
    """The user has to choose among a dictionary's forms."""

    def __init__(self, message: str, forms: Mapping[str, int]) -> None:
        super().__init__(message)
        self.forms = dict(forms)


@dataclass(frozen=True)
class _Field:
    line: int
    name: str
    form: str
    section: str
    kind: str
    label: str
    choices: str
    note: str
    validation: str
    min: str
    max: str
    identifier: str
    logic: str
    matrix: str
    annotation: str


def suits(header: Sequence[str]) -> bool:
    return {"name", "kind", "label"} <= _roles(header).keys()


def read(table: Table, forms: Sequence[str] = ()) -> tuple[list[NamedTask], list[str]]:
    roles = _roles(table.columns)
    rows = (
        _Field(row.line, *(row.cells.get(roles.get(role, ""), "").strip() for role in _COLUMNS))
        for row in table.rows
    )
    fields = _with_questions([one for one in rows if one.name])
    tasks: list[NamedTask] = []
    others: list[str] = []
    remarks: list[str] = []
    for field in _of_forms(fields, forms):
        try:
            found = _tasks(field, fields[0], remarks)
        except InputError as error:
            raise fault(table.path, field.line, f"{field.name}: {error}") from None
        tasks += found
        others += [f"{field.name} ({field.kind})"] * (not found and field.kind != "descriptive")
    if not tasks:
        raise InputError(
            f"{table.path} has no field with fixed answers, a number or a date to ask."
        )
    if len(tasks) > MAX_TASKS:
        sizes = Counter(_field(one).form for one in tasks)
        raise TooManyFields(
            f"{table.path} gives {len(tasks):,} tasks, and the limit is {MAX_TASKS}. Choose some "
            f"of its forms with --form: {', '.join(f'{form} ({n})' for form, n in sizes.items())}.",
            sizes,
        )
    if others:
        remarks.insert(0, f"Left out, as they are not choices, numbers or dates: {_some(others)}.")
    tasks = _with_conditions(_with_free_names(tasks, remarks), remarks)
    return tasks, list(dict.fromkeys(remarks))


def _of_forms(fields: Sequence[_Field], forms: Sequence[str]) -> list[_Field]:
    known = {name_key(one.form): one.form for one in fields if one.form}
    for form in forms:
        if name_key(form) not in known:
            raise InputError(
                f"There is no form {form!r}. The forms are: {_some([*known.values()])}."
            )
    chosen = set(map(name_key, forms))
    return [one for one in fields if not chosen or name_key(one.form) in chosen]


def _with_questions(fields: Sequence[_Field]) -> list[_Field]:
    """A matrix's question is its header. So is a section's, where two fields share a label."""
    labels = [_plain(one.label) or one.name for one in fields]
    times, header, found = Counter(map(fold, labels)), "", []
    for at, (one, label) in enumerate(zip(fields, labels, strict=True)):
        before = fields[at - 1]
        if one.section or not at or (one.form, one.matrix) != (before.form, before.matrix):
            header = _plain(one.section)
        if header and (one.matrix or times[fold(label)] > 1):
            label = f"{header}{':' * header[-1].isalnum()} {label}"
        found.append(replace(one, label=label, kind=name_key(one.kind)))
    return found


def _tasks(field: _Field, record: _Field, remarks: list[str]) -> list[NamedTask]:
    def rules(column: str, codes: Sequence[tuple[str, str]]) -> dict[str, Any]:
        about = field.form, record.form, field.kind, field.name, field.validation, field.logic
        return {"redcap": RedcapField(column, tuple(codes), record.name, *about)}

    name, question = field.name, field.label
    if field.kind == "text" and field is not record and (task := _value_task(field, remarks)):
        return [NamedTask(name, task, Rules(**rules(name, ())))]
    if field.kind in ("yesno", "truefalse"):
        return [named_task.yes_no(name, question, **rules(name, _TICKED))]
    if field.kind not in ("radio", "dropdown", "checkbox"):
        return []
    coded = _choices(field.choices)
    if field.kind == "checkbox":
        boxes = [
            named_task.tick_box(name, question, label, **rules(_box(name, code), _TICKED))
            for label, code in coded
        ]
        times = Counter(name_key(box.name) for box in boxes)
        return [
            replace(box, name=f"{box.name}_{code}") if times[name_key(box.name)] > 1 else box
            for box, (_, code) in zip(boxes, coded, strict=True)
        ]
    if not 2 <= len(coded) <= MAX_LABELS:
        return []
    # A code is another name for its label, unless the two could be taken for each other.
    spelt = [fold(spelling) for choice in coded for spelling in dict.fromkeys(choice)]
    is_plain = len(set(spelt)) == len(spelt)
    labels = (Label(label, aliases=(code,) * (is_plain and code != label)) for label, code in coded)
    task = Task(question, tuple(labels))
    return [named_task.with_defaults(NamedTask(name, task, Rules(**rules(name, coded))))]


def _choices(cell: str) -> list[tuple[str, str]]:
    """Each label and its code. Labels that read the same are told apart by their codes."""
    parts = [one.partition(",") for one in _NEXT_CHOICE.split(cell) if one.strip()]
    if not parts or not all(comma for _, comma, _ in parts):
        raise InputError("Write its choices as “1, Mild | 2, Severe”.")
    coded = [(_plain(label) or code.strip(), code.strip()) for code, _, label in parts]
    room = MAX_LABEL_LENGTH - 4 - max(len(code) for _, code in coded)
    coded = [(label[:room] + "…" * (len(label) > room), code) for label, code in coded]
    times = Counter(fold(label) for label, _ in coded)
    return [
        (f"{label} ({code})" if times[fold(label)] > 1 else label, code) for label, code in coded
    ]


def _value_task(field: _Field, remarks: list[str]) -> Task | None:
    """None for free text, a time, an identifying number, and what REDCap works out itself."""
    validation = field.validation.lower()
    if "@CALC" in field.annotation.upper():
        return None
    if re.fullmatch(r"date(?:_[dmy]{3})?", validation):
        task = Task(field.label, type="date")
    elif re.fullmatch(r"int|integer|float|number\w*", validation) and not field.identifier:
        task = Task(field.label, type="number", unit=_unit(field))
    else:
        return None
    for limit in ("min", "max"):
        written: Any = getattr(field, limit)
        try:
            task = replace(task, **{limit: written})
        except InputError:
            remarks.append(
                f"{field.name} has no {limit}, as {written!r} is not a fixed {task.type}."
            )
    return task


def _unit(field: _Field) -> str:
    """From the label's brackets, or a note that is no more than a unit."""
    from robust_icl_tui.codebook import units

    note = re.sub(r"(?i)^(?:enter |units?: |in )+", "", _plain(field.note).strip("().")).strip()
    offered = (proposed_unit(field.label), note)
    return next((one for one in offered if one and " " not in one and units.of_task(one)), "")


def _with_free_names(tasks: Sequence[NamedTask], remarks: list[str]) -> list[NamedTask]:
    """REDCap allows names that would clash as columns here, as `smoking_status` and `smoking`."""
    free, groups = FreeNames(), {one.rules.group for one in tasks if one.rules.group}
    wanted = sorted({*groups, *(one.name for one in tasks)}, key=lambda name: (len(name), name))
    names = {name: free.take(name) for name in wanted}
    named = []
    for one in tasks:
        name = names.pop(one.name, None) or free.take(one.name)
        if name != one.name:
            remarks.append(
                f"{one.name} is called {name} here, as its name clashes with another column. It "
                "keeps its name in REDCap."
            )
        rules = replace(one.rules, group=names.get(one.rules.group, one.rules.group))
        named.append(replace(one, name=name, rules=rules, unsaid=_UNSAID))
    return named


def _with_conditions(tasks: Sequence[NamedTask], remarks: list[str]) -> list[NamedTask]:
    by_column = {_field(one).column: one for one in tasks}
    parents: dict[str, str] = {}
    found = []
    for one in tasks:
        only_if = _condition(logic, by_column) if (logic := _field(one).logic) else None
        above = only_if and only_if.task
        while above and above != one.name:
            above = parents.get(above)
        if only_if and not above:
            parents[one.name] = only_if.task
            one = replace(one, rules=replace(one.rules, only_if=only_if))
        elif logic:
            remarks.append(
                f"{one.rules.group or one.name} is asked of every note. Its branching logic was "
                "left out, as it is more than a test of one of these fields."
            )
        found.append(one)
    return found


def _condition(logic: str, by_column: Mapping[str, NamedTask]) -> Condition | None:
    """From any tests of one choice field, or from bounds on one number or date."""
    tokens = list(_TOKEN.finditer(logic))
    tests = [one for one in tokens if one["field"]]
    columns = {_box(one["field"], one["box"]) if one["box"] else one["field"] for one in tests}
    is_whole = "".join(one[0] for one in tokens) == logic and len(tokens) < _LONGEST_LOGIC
    if not (is_whole and len(columns) == 1 and (parent := by_column.get(columns.pop()))):
        return None
    with suppress(InputError, IndexError, ValueError):
        if parent.task.answer_type.takes_value:
            return _bounds(parent, tokens)
        labels = tuple(label for label, code in _field(parent).codes if _shows(tokens, code))
        return Condition(parent.name, labels) if labels else None
    return None


def _bounds(parent: NamedTask, tokens: Sequence[re.Match[str]]) -> Condition | None:
    if any(_mark(one) == "or" for one in tokens):
        return None
    tests = [_test(one) for one in tokens if one["field"]]
    blank = [("stated",) if sign == "!=" else ("not stated",) for sign, value in tests if not value]
    equal = [(value,) for sign, value in tests if value and sign == "="]
    others = tuple((sign, value) for sign, value in tests if value and sign != "=")
    condition = Condition(parent.name, next(iter((*equal, *blank)), ()), others)
    return condition if passing(condition, parent.task).labels else None


def _shows(tokens: Sequence[re.Match[str]], code: str) -> bool:
    """Whether the logic holds where its field has this code. `and` binds before `or`."""
    rest = list(reversed(tokens))

    def joined(mark: str, part: Callable[[], bool]) -> list[bool]:
        found = [part()]
        while rest and _mark(rest[-1]) == mark:
            rest.pop()
            found.append(part())
        return found

    def whole() -> bool:
        return any(joined("or", lambda: all(joined("and", single))))

    def single() -> bool:
        if (token := rest.pop())["field"]:
            sign, value = _test(token)
            with suppress(ValueError):
                return OPERATORS[sign](float(code), float(value))
            if sign in ("=", "!="):
                return OPERATORS[sign](code, value)
        elif token["mark"] == "(":
            holds = whole()
            if rest.pop()["mark"] == ")":
                return holds
        raise ValueError

    holds = whole()
    if rest:
        raise ValueError
    return holds


def _test(token: re.Match[str]) -> tuple[str, str]:
    return {"<>": "!=", "==": "="}.get(token["sign"], token["sign"]), token["value"].strip("'\"")


def _mark(token: re.Match[str]) -> str:
    mark = (token["mark"] or "").lower()
    return {"&&": "and", "||": "or"}.get(mark, mark)


def _field(one: NamedTask) -> RedcapField:
    assert one.rules.redcap
    return one.rules.redcap


def _box(name: str, code: str) -> str:
    return f"{name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"


def _plain(marked_up: str) -> str:
    raised = re.sub(r"(?i)<sup>(?=-?\d)", "^", marked_up)
    return " ".join(html.unescape(_TAG.sub(lambda tag: " " * (not tag["inline"]), raised)).split())


def _some(names: Sequence[str], most: int = 40) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _roles(header: Sequence[str]) -> dict[str, str]:
    columns = {name_key(name): name for name in header}
    return {
        role: columns[name_key(name)]
        for role, names in _COLUMNS.items()
        for name in names
        if name_key(name) in columns
    }
