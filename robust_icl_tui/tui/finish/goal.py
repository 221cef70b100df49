"""Choosing a task's goal or the study's budget, beside what each would take and give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.errors import InputError
from robust_icl_tui.method.audit.goal import By, Goal
from robust_icl_tui.tui.codebook.positive import ask_positive
from robust_icl_tui.tui.finish.messages import to_go
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.dialogs import Ask, Confirm
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit.goals import (
    USUAL_ERROR,
    USUAL_SENSITIVITY,
    Wish,
    describe_goal,
    points,
    read_share,
)
from robust_icl_tui.workflow.audit.messages import duration
from robust_icl_tui.workflow.audit.progress import GoalProgress
from robust_icl_tui.workflow.audit.proposals import BudgetOffer, BudgetOffers, usual_goals

_COLUMNS = (Column("With 95% confidence"), Column("Still to read", 30))
_ABOUT = (
    "An error bound suits labels that are all common. For a rare label, always answering “no” "
    "would pass one, so make finding it the goal. The estimates narrow as you review."
)


_BUDGET_COLUMNS = (
    *(Column(name, 7, right=True) for name in ("Budget", "To read", "Blind")),
    *(Column(name, 12, right=True) for name in ("At worst", "Usually")),
    Column("At your pace"),
)
_ABOUT_BUDGETS = (
    "All reading counts, for all questions together. The columns give the 95% interval that a "
    "share in Table 1 will have: at worst, and for a finding in a fifth of them that the app "
    "mostly gets right. You can raise the budget later, and nothing that you read is wasted."
)
_USUAL_BUDGET = 200


class _Choosing(Page[bool]):
    """Dismissed with True once a goal is set."""

    DEFAULT_CSS = """
    _Choosing > Static { padding: 1 2; max-width: 104; }
    _Choosing Table { height: auto; max-height: 1fr; max-width: 104; }
    """
    AUTO_FOCUS = "Table"

    def on_table_clicked(self) -> None:
        self.app.simulate_key("enter")

    @work
    async def adopt(self, wanted: Mapping[int, Goal | None]) -> None:
        project = self.app.project
        if lost := project.describe_loss(wanted):
            asking = Confirm("Change the goal?", lost, "Change", danger=True)
            if not await self.app.push_screen_wait(asking):
                return
        with self.app.showing_errors():
            if await self.app.wait_until_free():
                project.set_goals(wanted, yes=True)
                self.app.project_changed()
                self.dismiss(True)


class BudgetScreen(_Choosing):
    HELP = """A budget is the number of notes, or patients, that you will read in all. The first few
    teach the app, and the rest are one blind random sample that corrects every question's figures
    and measures the accuracy of the table."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Choose", tooltip="Make this the budget"),
        Binding("b", "number", "Other number", tooltip="Add a number of your own"),
        Binding("w", "precision", "Precision", tooltip="Say how closely shares must be known"),
        Binding("p", "unit", "Patients/notes", tooltip="Count patients, or notes again"),
    ]

    def __init__(self, before: Goal | None) -> None:
        super().__init__()
        self._by: By = before.by if before else "note"
        self._chosen = before.budget if before and before.budget else _USUAL_BUDGET
        self._offers: list[BudgetOffer] = []
        self._table, self._about = Table(_BUDGET_COLUMNS, self._rows), Static()

    def compose(self) -> ComposeResult:
        yield TitleBar("Budget", "How many will you read?")
        yield from (self._about, self._table, KeyBar())

    def on_mount(self) -> None:
        self._table.show(0, empty="Estimating…")
        self._compare()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "unit":
            return self.app.project.has_patients()
        return action != "choose" or bool(self._offers)

    def action_choose(self) -> None:
        budget = self._offers[self._table.cursor].budget
        self.adopt(self.app.project.goals_for(Wish(budget=budget, by=self._by)))

    def action_unit(self) -> None:
        def switch() -> None:
            self._by = "note" if self._by == "patient" else "patient"
            self._compare()

        ask_positive(self.app, self.app.project.codebook, switch, by_patient=True)

    @work
    async def action_number(self) -> None:
        asking = Ask("Another budget", f"How many {self._by}s will you read in all?")
        if typed := await self.app.push_screen_wait(asking):
            with self.app.showing_errors():
                if not (digits := typed.strip().replace(",", "")).isdecimal() or not int(digits):
                    raise InputError("Write a whole number, such as 150.")
                self._chosen = int(digits)
                self._compare()

    @work
    async def action_precision(self) -> None:
        words = "Within how many points must every share be known? Write it as 5% or 0.05."
        if typed := await self.app.push_screen_wait(Ask("Precision", words)):
            with self.app.showing_errors():
                wish = Wish(precision=read_share(typed), by=self._by)
                self.adopt(self.app.project.goals_for(wish))

    def _compare(self) -> None:
        by, own = self._by, [self._chosen]
        self.app.fetch(lambda project: project.compare_budgets(by, own), self._show)

    def _show(self, found: BudgetOffers) -> None:
        if not self.is_attached:
            return
        self._offers, budgets = found.offers, [one.budget for one in found.offers]
        rules = dict.fromkeys(map(roll_up.describe, self.app.project.codebook))
        by_patient = f" By patient, {'; '.join(rules)}." * (found.by == "patient")
        self._about.update(plain(_ABOUT_BUDGETS + by_patient))
        self._table.border_title = f"{count(found.units, found.by)}, {found.spent:,} read or drawn"
        nearest = min(
            range(len(budgets)), key=lambda at: abs(budgets[at] - self._chosen), default=0
        )
        self._table.show(len(budgets), nearest, empty="All have been read.")
        self._table.refresh(layout=True)
        self.refresh_bindings()

    def _rows(self, wanted: range) -> list[Row]:
        return [
            (
                *(f"{number:,}" for number in (one.budget, one.to_read, one.sample)),
                *(
                    points(one.worst),
                    points(one.usual),
                    duration(one.seconds) if one.seconds else "",
                ),
            )
            for one in self._offers[wanted.start : wanted.stop]
        ]


class GoalScreen(_Choosing):
    HELP = """A goal is what you will claim about the finished table. You can change its level at
    any time and at no cost. Another kind of goal ends an audit that is under way."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Choose", tooltip="Make this the goal"),
        Binding("b", "level", "Other level", tooltip="Add a level of your own"),
        Binding("l", "label", "Other label", tooltip="Find another label"),
        Binding("p", "unit", "Patients/notes", tooltip="Count patients, or notes again"),
        Binding("x", "drop", "No goal", tooltip="Drop the task's goal"),
    ]

    def __init__(self, progress: GoalProgress, is_stated: bool) -> None:
        super().__init__()
        self._progress, self._is_stated, goal = progress, is_stated, progress.goal
        self._chosen = Goal(USUAL_ERROR, by=goal.by) if goal.is_fixed else goal
        self._label, self._has_patients = goal.label, False
        self._forecasts: list[GoalProgress] = []
        self._table, self._about = Table(_COLUMNS, self._rows), Static()

    def compose(self) -> ComposeResult:
        yield TitleBar("Goal", self._progress.task.question)
        yield from (self._about, self._table, KeyBar())

    def on_mount(self) -> None:
        project = self.app.project.of_task(self._progress.task_id)
        self._has_patients = project.has_patients()
        if self._label is None:
            self._label = project.label_to_find()
        self._table.show(0, empty="Estimating…")
        self._compare(self._chosen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "choose": bool(self._forecasts),
            "label": len(self._progress.task.answering) > 1,
            "unit": self._has_patients,
            "drop": self._is_stated,
        }
        return allowed.get(action, True)

    def on_table_moved(self) -> None:
        self._chosen = self._forecasts[self._table.cursor].goal

    def action_choose(self) -> None:
        self.adopt({self._progress.task_id: self._chosen})

    def action_drop(self) -> None:
        self.adopt({self._progress.task_id: None})

    def action_unit(self) -> None:
        self._compare(
            replace(self._chosen, by="note" if self._chosen.by == "patient" else "patient")
        )

    @work
    async def action_label(self) -> None:
        picker = LabelPicker(self._progress.task.labels, "Find which label?")
        if (label := await self.app.push_screen_wait(picker)) is not None:
            self._label = label
            self._compare(Goal(USUAL_SENSITIVITY, label, self._chosen.by))

    @work
    async def action_level(self) -> None:
        words = "What share at least must be found? Write it as 85% or 0.85."
        if self._chosen.label is None:
            words = "What share may be wrong, at most? Write it as 8% or 0.08."
        if typed := await self.app.push_screen_wait(Ask("Another level", words)):
            with self.app.showing_errors():
                self._compare(replace(self._chosen, level=read_share(typed)))

    def _compare(self, chosen: Goal) -> None:
        self._chosen, task_id = chosen, self._progress.task_id
        rule = roll_up.describe(self.app.project.of_task(task_id).named_task)
        self._about.update(plain(_ABOUT + f" By patient, {rule}." * (chosen.by == "patient")))
        goals = list(dict.fromkeys([*usual_goals(self._label, chosen.by), chosen]))
        self.app.fetch(lambda project: project.of_task(task_id).compare_goals(goals), self._show)

    def _show(self, forecasts: list[GoalProgress]) -> None:
        goals = [one.goal for one in forecasts]
        if self.is_attached and self._chosen in goals:
            self._forecasts = forecasts
            units = forecasts[0].units
            self._table.border_title = f"{units.unread:,} of {len(units):,} {units.goal.by}s unread"
            self._table.show(len(goals), goals.index(self._chosen))
            self._table.refresh(layout=True)
            self.refresh_bindings()

    def _rows(self, wanted: range) -> list[Row]:
        shown = self._forecasts[wanted.start : wanted.stop]
        return [(line(describe_goal(one.goal, one.task)), to_go(one)) for one in shown]
