"""The fields for what a codebook says of a task: its name, condition, roll-up and group."""

from collections.abc import Sequence
from dataclasses import replace

from textual.containers import Vertical

from robust_icl_tui.codebook.named_task import Condition, NamedTask, RollUp, Rules
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Dropdown, Row

_ROLL_UPS: dict[RollUp, str] = {
    "any": "Any note: one finding decides",
    "latest": "The latest note decides",
    "majority": "Most of the notes decide",
}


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
        conditions = dict.fromkeys([*filter(None, [rules.only_if]), *offered])
        self._column = Field(old.name if old else "", unnamed)
        self._only_if: Dropdown[Condition | str] = Dropdown(
            [("Every note", ""), *((f"Notes with {one}", one) for one in conditions)],
            rules.only_if or "",
        )
        usual = [] if old else [("As usual: any note for a yes, or else the latest", "")]
        self._roll_up = Dropdown(
            [*usual, *((words, rule) for rule, words in _ROLL_UPS.items())],
            old.roll_up if old else "",
        )
        self._first_roll_up = old.roll_up if old else ""
        self._group = Field(rules.group, "Optional. Questions of one group are ticked together")
        rows = [
            Row("Column name", self._column, spaced=False),
            *[Row("Asked of", self._only_if, spaced=False)] * bool(conditions),
            Row("By patient", self._roll_up, spaced=False),
            *[Row("Group", self._group, spaced=False)] * grouping,
        ]
        super().__init__(*rows)

    @property
    def column(self) -> str:
        return self._column.value.strip()

    @property
    def rules(self) -> Rules:
        only_if, chosen = self._only_if.chosen, self._roll_up.chosen
        changed = (rule for rule in _ROLL_UPS if rule == chosen != self._first_roll_up)
        return replace(
            self._old,
            group=self._group.value.strip(),
            only_if=only_if if isinstance(only_if, Condition) else None,
            roll_up=next(changed, self._old.roll_up),
        )
