"""Choosing a task's goal, beside what each would take."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.tui.finish.words import to_go
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.dialogs import Ask, Confirm
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow.audit import proposals
from robust_icl_tui.workflow.audit.goals import USUAL_SENSITIVITY, describe_goal
from robust_icl_tui.workflow.audit.standing import Standing
from robust_icl_tui.workflow.audit.stating import adopt, loss_by
from robust_icl_tui.workflow.codebook.tasks import for_task
from robust_icl_tui.workflow.set_size.auditing import read_share

_COLUMNS = (Column("With 95% confidence"), Column("Still to read", 30))
_ABOUT = (
    "An error bound suits labels that are all common. For a rare label, always answering “no” "
    "would pass one, so make finding it the goal. The estimates narrow as you review."
)


class GoalScreen(Page[None]):
    HELP = """A goal is what you will claim about the finished table. You can change its level at
    any time and at no cost. Another kind of goal ends an audit that is under way."""
    CSS = """
    GoalScreen > Static { padding: 1 2; max-width: 104; }
    GoalScreen Table { height: auto; max-height: 1fr; max-width: 104; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Choose", tooltip="Make this the goal"),
        Binding("b", "level", "Other level", tooltip="Add a level of your own"),
        Binding("l", "label", "Other label", tooltip="Find another label"),
        Binding("p", "unit", "Patients/notes", tooltip="Count patients, or notes again"),
        Binding("x", "drop", "No goal", tooltip="Drop the task's goal"),
    ]

    def __init__(self, standing: Standing, is_stated: bool) -> None:
        super().__init__()
        self._standing, self._is_stated, self._chosen = standing, is_stated, standing.goal
        self._label, self._has_patients = standing.goal.label, False
        self._forecasts: list[Standing] = []
        self._table = Table(_COLUMNS, self._rows)

    def compose(self) -> ComposeResult:
        yield TitleBar("Goal", self._standing.task.question)
        yield from (Static(plain(_ABOUT)), self._table, KeyBar())

    def on_mount(self) -> None:
        project, task_id = self.app.project, self._standing.task_id
        self._has_patients = project.run(proposals.has_patients)
        if self._label is None:
            self._label, _ = project.run(for_task(task_id, proposals.rarer_label))
        self._table.show(0, empty="Estimating…")
        self._compare(self._chosen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "choose": bool(self._forecasts),
            "label": self._label is not None,
            "unit": self._has_patients,
            "drop": self._is_stated,
        }
        return allowed.get(action, True)

    def on_table_moved(self) -> None:
        self._chosen = self._forecasts[self._table.cursor].goal

    def on_table_clicked(self) -> None:
        self.app.simulate_key("enter")

    def action_choose(self) -> None:
        self._adopt(self._chosen)

    def action_drop(self) -> None:
        self._adopt(None)

    def action_unit(self) -> None:
        self._compare(
            replace(self._chosen, by="note" if self._chosen.by == "patient" else "patient")
        )

    @work
    async def action_label(self) -> None:
        picker = LabelPicker(self._standing.task.labels, "Find which label?")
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

    @work
    async def _adopt(self, goal: Goal | None) -> None:
        project, task_id = self.app.project, self._standing.task_id
        if lost := project.run(for_task(task_id, partial(loss_by, goal=goal))):
            asking = Confirm("Change the goal?", lost, "Change", danger=True)
            if not await self.app.push_screen_wait(asking):
                return
        with self.app.showing_errors():
            if await self.app.wait_until_free():
                project.run(adopt, {task_id: goal})
                self.app.project_changed()
                self.dismiss()

    def _compare(self, chosen: Goal) -> None:
        self._chosen = chosen
        goals = list(dict.fromkeys([*proposals.usual_goals(self._label, chosen.by), chosen]))
        job = for_task(self._standing.task_id, partial(proposals.forecasts, goals=goals))
        self.app.read(job, self._show)

    def _show(self, forecasts: list[Standing]) -> None:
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
