"""The fields that describe a task: its question and answers, and its name and rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, Select

from robust_icl_tui.codebook import named_task, roll_up
from robust_icl_tui.codebook.checks import parse_checks
from robust_icl_tui.codebook.conditions import Condition, parse_condition
from robust_icl_tui.codebook.named_task import OF_VALUES, NamedTask, RollUp, Rules
from robust_icl_tui.codebook.task import Task, TaskType, proposed_type, proposed_unit
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Dropdown, Lines, Row

_TYPES: dict[TaskType, str] = {
    "labels": "One of some labels, such as yes or no",
    "number": "A number, or “not stated”",
    "date": "A date, or “not stated”",
}
_OF_VALUES = {  # the caption, and the placeholders for a number and a date
    "unit": ("Unit", "Optional. As mm, kg or nodes. Other units are converted", ""),
    "min": ("At least", "Optional", "Optional. As 2020-01-01"),
    "max": ("At most", "Optional", "Optional"),
    "tolerance": ("Tolerance", "Optional. Still right if out by: 2, or 5%", "Optional. In days"),
}
_ROLL_UPS: dict[RollUp, str] = {
    "any": "Any note: one finding decides",
    "latest": "The latest note decides",
    "first": "The first note decides",
    "majority": "Most of the notes decide",
    "highest": "The highest: the last label listed, or the greatest value",
    "lowest": "The lowest: the first label listed, or the least value",
}


class ValueFields(Vertical):
    """A number's or a date's unit, range and tolerance."""

    DEFAULT_CSS = "ValueFields { height: auto; margin-bottom: 1; }"

    def __init__(self, old: Task | None) -> None:
        self.fields = {key: Field(getattr(old, key) if old else "") for key in OF_VALUES}
        self._rows = {k: Row(_OF_VALUES[k][0], one, spaced=False) for k, one in self.fields.items()}
        super().__init__(*self._rows.values())
        self.show(old.type if old else "labels")

    def show(self, type: TaskType) -> None:
        self.display = type != "labels"
        for key, (_, of_number, of_date) in _OF_VALUES.items():
            self.fields[key].placeholder = words = of_date if type == "date" else of_number
            self._rows[key].display = self.display and bool(words)

    @property
    def cells(self) -> dict[str, str]:
        return {key: one.value * self._rows[key].display for key, one in self.fields.items()}


class QuestionFields(Vertical):
    """A question and its answers. The type follows the question until the user chooses one."""

    DEFAULT_CSS = "QuestionFields { height: auto; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "onward", "Next field")]

    def __init__(self, old: Task | None, example: str, no_labels: str) -> None:
        self._question = Field(old.question if old else "", example)
        types = [(words, type) for type, words in _TYPES.items()]
        self._type: Dropdown[TaskType] = Dropdown(types, old.type if old else "labels")
        self._proposed: tuple[TaskType | None, str] = (None if old else "labels", "")
        is_listed = old and old.type == "labels" and not named_task.is_yes_no(old)
        self._labels = Lines(
            [old.names[at] for at in old.listed] if old and is_listed else (), no_labels
        )
        self._listed, self._values = Row("Labels", self._labels), ValueFields(old)
        self._listed.display = not self._values.display
        rows = Row("Question", self._question), Row("Answer", self._type, spaced=False)
        super().__init__(*rows, self._listed, self._values)

    @property
    def is_begun(self) -> bool:
        return bool(self._question.value or self._labels.text)

    @property
    def cells(self) -> dict[str, str]:
        """As a codebook's row has them."""
        type = "" if self._type.chosen == "labels" else self._type.chosen
        return {"question": self._question.value.strip(), "type": type, **self._values.cells}

    @property
    def labels(self) -> list[str]:
        return self._labels.values if self._type.chosen == "labels" else []

    def action_onward(self) -> None:
        """From the question straight to its labels, where a pasted list would otherwise be lost."""
        if self._question.has_focus and self._listed.display:
            self.screen.set_focus(self._labels)
        else:
            self.screen.focus_next()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_onward()

    @on(Input.Changed)
    def _propose(self, event: Input.Changed) -> None:
        type, unit = self._proposed
        if event.input is not self._question or self._type.chosen != type or self._labels.values:
            return
        self._type.value = type = proposed_type(event.value)
        if (field := self._values.fields["unit"]).value == unit:
            field.value = unit = proposed_unit(event.value)
        self._proposed = type, unit
        self._show()

    @on(Select.Changed)
    def _show(self) -> None:
        self._values.show(self._type.chosen)
        self._listed.display = not self._values.display


class RuleFields(Vertical):
    DEFAULT_CSS = "RuleFields { height: auto; }"

    def __init__(
        self,
        old: NamedTask | None,
        others: Sequence[NamedTask],
        *,
        grouping: bool = False,
        unnamed: str = "Optional. Made from the question",
    ) -> None:
        self._old = rules = old.rules if old else Rules()
        offered = [Condition(one.name, (label,)) for one in others for label in one.task.names]
        is_offered = rules.only_if in (None, *offered)
        self._column = Field(old.name if old else "", unnamed)
        self._only_if: Dropdown[Condition | str] = Dropdown(
            [
                ("Every note", ""),
                ("Notes that pass a test of your own…", "typed"),
                *((f"Notes with {one}", one) for one in offered),
            ],
            (rules.only_if or "") if is_offered else "typed",
        )
        self._test = Field("" if is_offered else str(rules.only_if), "As age >= 18, or size = a|b")
        self._test_row = Row("", self._test, spaced=False)
        self._test_row.display = not is_offered
        checks = "; ".join(map(str, rules.checks))
        self._check = Field(checks, "Optional. As a <= b, or: if a = no then b = 0")
        self._first_roll_up = old.roll_up if old else ""
        self._roll_up = Dropdown(_roll_ups(old), self._first_roll_up)
        self._first_positive = _positive(old.task) if old else ""
        self._positive = Dropdown(_positives(old.task) if old else [("", "")], self._first_positive)
        self._group = Field(rules.group, "Optional. Questions of one group are ticked together")
        has_labels = bool(old and old.task.labels and not old.task.answer_type.takes_value)
        rows = [
            Row("Column name", self._column, spaced=False),
            *[Row("Asked of", self._only_if, spaced=False), self._test_row] * bool(others),
            *[Row("Check", self._check, spaced=False)] * bool(others or checks),
            *[Row("The finding", self._positive, spaced=False)] * has_labels,
            Row("By patient", self._roll_up, spaced=False),
            *[Row("Group", self._group, spaced=False)] * grouping,
        ]
        super().__init__(*rows)

    @property
    def column(self) -> str:
        return self._column.value.strip()

    @property
    def positive(self) -> str:
        """Empty unless it was changed."""
        return self._positive.chosen * (self._positive.chosen != self._first_positive)

    @property
    def rules(self) -> Rules:
        only_if, chosen = self._only_if.chosen, self._roll_up.chosen
        if isinstance(only_if, str):
            only_if = parse_condition(self._test.value if only_if else "") or ""
        changed = (rule for rule in _ROLL_UPS if rule == chosen != self._first_roll_up)
        return replace(
            self._old,
            group=self._group.value.strip(),
            only_if=only_if if isinstance(only_if, Condition) else None,
            checks=parse_checks(self._check.value),
            roll_up=next(changed, self._old.roll_up),
        )

    @on(Select.Changed)
    def _show_test(self) -> None:
        self._test_row.display = self._only_if.chosen == "typed"


def _roll_ups(old: NamedTask | None) -> list[tuple[str, str]]:
    """A known task's rules are put in its own words."""
    if old is None:
        usual = "As usual: any note for a finding, or else the latest"
        return [(usual, ""), *((words, rule) for rule, words in _ROLL_UPS.items())]
    ruled = (replace(old, rules=Rules(roll_up=rule)) for rule in named_task.roll_ups(old.task))
    said = {one.roll_up: roll_up.describe(one) for one in ruled}
    return [(words[0].upper() + words[1:], rule) for rule, words in said.items()]


def _positive(task: Task) -> str:
    if task.positive is None:
        return "" if task.positive_in_doubt else "neither"
    return task.names[task.positive]


def _positives(task: Task) -> list[tuple[str, str]]:
    labels = [(task.names[at], task.names[at]) for at in task.answering]
    return [*[("Not said yet", "")] * task.positive_in_doubt, *labels, ("No one label", "neither")]
