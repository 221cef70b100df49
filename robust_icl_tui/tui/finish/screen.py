"""Finishing: each task's goal, how far it is, and the one key that leads on."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from robust_icl_tui.tui.codebook.positive import ask_positive
from robust_icl_tui.tui.finish import messages
from robust_icl_tui.tui.finish.blind import AuditScreen
from robust_icl_tui.tui.finish.goal import BudgetScreen, GoalScreen
from robust_icl_tui.tui.finish.plot import FindsPlot
from robust_icl_tui.tui.finish.report import ReportScreen, SheetScreen
from robust_icl_tui.tui.text import plain
from robust_icl_tui.tui.widgets.dialogs import Ask, Confirm, Notice
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow.audit.cycle import AuditCycle
from robust_icl_tui.workflow.audit.goals import read_share
from robust_icl_tui.workflow.audit.outcome import curve
from robust_icl_tui.workflow.audit.proposals import StudyProgress, TaskProgress
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.recommending import ModelWork

_WIDEST_NAME = 26
_STEPS = {"review": "review", "audit": "audit", "done": "report"}


class _Left(Exception):
    """The user left while the predictions were being brought up to date."""


class FinishScreen(Page[None]):
    HELP = """Say how much you can read, or what you want to claim, and the app leads you there. You
    review the most useful notes, and then answer a blind random sample. Under a budget it has a
    fixed size. Otherwise it ends as soon as the claim holds with 95% confidence, or goes back to
    reviewing if it goes badly. One reading of a note serves all questions."""
    CSS = """
    FinishScreen Table { height: auto; max-height: 45%; }
    FinishScreen VerticalScroll { height: auto; max-height: 50%; }
    FinishScreen.-tall VerticalScroll { padding: 1 2; }
    FinishScreen VerticalScroll > Static { max-width: 104; }
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "adopt", "Take the goal", tooltip="Take the proposed goals"),
        Binding("enter", "review", "Review", tooltip="Go on reviewing"),
        Binding(
            "enter", "start", "Start the sample", tooltip="Freeze the rest, and draw the sample"
        ),
        Binding("enter", "audit", "Blind sample", tooltip="Go on with the sample"),
        Binding("enter", "first_budget", "Choose a budget", tooltip="Say how much you can read"),
        Binding("enter", "report", "Save the report", tooltip="Save the report, once done"),
        Binding("g", "goal", "Goal", tooltip="Choose or change this task's goal"),
        Binding("b", "budget", "Budget", tooltip="Set or raise the budget of reading"),
        Binding("s", "sheet", "Sheet", tooltip="Save the next notes to read as a spreadsheet"),
        Binding("c", "certify", "Accept", tooltip="Accept the unread answers under an error bound"),
        Binding("m", "methods", "Methods", tooltip="Show the paragraph of methods"),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._study: StudyProgress | None = None
        self._is_starting = self._has_left = False
        name = Column(
            "Task", min(max(4, *(len(one.name) for one in project.codebook)), _WIDEST_NAME)
        )
        columns = name, Column("Goal"), Column("Read", 6, right=True), Column("To go", 22)
        self._words, self._table, self._plot = Static(), Table(columns, self._rows), FindsPlot()
        self._panel = VerticalScroll(self._words, classes="panel")
        self._table.display = self._plot.display = False

    def compose(self) -> ComposeResult:
        yield TitleBar("Finish", "What to read next, and when you may stop")
        yield from (self._table, self._panel, self._plot, KeyBar())

    def on_screen_resume(self) -> None:
        self.reload()

    def on_unmount(self) -> None:
        self._has_left = True

    def reload(self) -> None:
        if not self._is_starting:
            self.app.fetch(Project.study_progress, self._show)

    @property
    def _selected(self) -> TaskProgress | None:
        tasks = self._study.tasks if self._study else ()
        return tasks[self._table.cursor] if tasks else None

    @property
    def _step(self) -> str:
        """What Enter does."""
        if not (self._study and (task := self._selected)) or self._is_starting:
            return ""
        if task.outcome:
            return _STEPS.get(self._study.cycle.next, "start")
        return "first_budget" if self._study.offers_budget else "adopt"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        step, task = self._step, self._selected
        allowed = {
            **{name: name == step for name in ("adopt", "start", "first_budget", *_STEPS.values())},
            "goal": bool(step),
            "budget": step not in ("", "first_budget"),
            "sheet": step in ("review", "start", "audit"),
            "certify": step == "report" and bool(task and task.progress.goal.is_fixed),
            "methods": step == "report",
        }
        return allowed.get(action, True)

    def on_table_moved(self) -> None:
        self._describe()

    def action_adopt(self) -> None:
        assert self._study
        self.app.write(partial(self._project.set_goals, self._study.proposed))
        self.app.project_changed()

    def action_review(self) -> None:
        self.dismiss()

    @work
    async def action_start(self) -> None:
        self._is_starting = True
        self._tell("Applying what was learned", 0, 0)
        self.refresh_bindings()
        try:
            with self.app.showing_errors():
                if await self._waits_for_model():
                    return
                cycle = await asyncio.to_thread(self._start, self._project.opener())
                if cycle.next == "audit":
                    self.action_audit()
                elif cycle.next == "review":
                    self.notify("With all your answers learned from, more reviews are worth it.")
        except _Left:
            return
        finally:
            self._is_starting = False
            if not self._has_left:
                self.app.project_changed()

    def action_audit(self) -> None:
        self.app.push_screen(AuditScreen(), lambda _: self.app.project_changed())

    def action_budget(self) -> None:
        assert self._study
        goals = [one.goal for one in self._study.cycle.tasks]
        self.app.push_screen(BudgetScreen(max(goals, key=lambda one: one.budget, default=None)))

    action_first_budget = action_budget

    def action_sheet(self) -> None:
        self.app.push_screen(SheetScreen(self._project))

    def action_methods(self) -> None:
        self.app.fetch(Project.methods, lambda said: self.app.push_screen(Notice("Methods", said)))

    @work
    async def action_certify(self) -> None:
        words = "What share of a question's answers may be wrong, at most? Write it as 5% or 0.05."
        if typed := await self.app.push_screen_wait(Ask("Accept the unread answers", words)):
            with self.app.showing_errors():
                if await self.app.wait_until_free():
                    outcome = self._project.certify(read_share(typed))
                    await self.app.push_screen_wait(Notice("Accept", str(outcome)))
                    self.app.project_changed()

    def action_report(self) -> None:
        self.app.push_screen(ReportScreen(self._project))

    def action_goal(self) -> None:
        assert self._selected
        progress, is_stated = self._selected.progress, bool(self._selected.outcome)
        choose = partial(self.app.push_screen, GoalScreen(progress, is_stated))
        ask_positive(self.app, [progress.named], choose)

    async def _waits_for_model(self) -> bool:
        """Once the answers are frozen, its votes would come too late."""
        opened = self._project.opener()

        def count() -> ModelWork:
            with opened() as own:
                return own.model_work()

        work = await asyncio.to_thread(count)
        if not (work.notes and self.app.inference):
            return False
        words = (
            f"The language model needs {work}. Its answers count only if they come before the "
            "sample is drawn."
        )
        asking = Confirm("Let the model read first?", words, "Let it read", "Go on without it")
        if not await self.app.push_screen_wait(asking):
            return False
        self.app.activity.predicting_all, self.app.activity.run = True, None
        self.app.inference.predict_all()
        self.app.notify("The model is reading. Start the sample once it has finished.")
        return True

    def _start(self, opened: Callable[[], Project]) -> AuditCycle:
        """On the worker's thread."""
        with opened() as own:
            return own.start_audit(use_model=False, progress=self._progress)

    def _progress(self, doing: str, done: int, total: int) -> None:
        """On the worker's thread."""
        if self._has_left:
            raise _Left
        self.call_later(self._tell, doing, done, total)

    def _tell(self, doing: str, done: int, total: int) -> None:
        if self._is_starting:
            share = f": {done:,} of {total:,}" if total else "…"
            self._words.update(plain(f"Getting the sample ready. {doing}{share}"))

    def _show(self, study: StudyProgress) -> None:
        for news in study.cycle.news:
            self.app.notify(news, severity="warning", timeout=15)
        if not self.is_attached or self._is_starting:
            return
        if not (self._study or study.offers_budget):  # a proposal depends on the positive label
            unset = [one.progress.named for one in study.tasks if not one.outcome]
            ask_positive(self.app, unset, lambda: None)
        self._study = study
        self._table.display = len(study.tasks) > 1
        self._table.show(len(study.tasks))
        self._table.refresh(layout=True)
        self.set_focus(self._table if self._table.display else self._panel)
        self._describe()

    def _describe(self) -> None:
        task = self._selected
        self._plot.display = bool(task and task.outcome and not task.progress.goal.is_fixed)
        if self._study and task:
            self._panel.border_title = messages.title(self._study, task)
            self._words.update(messages.describe(self._study, task))
            progress, flow = task.progress, task.outcome and task.outcome.flow
            what = "Corrections" if progress.goal.label is None else "Finds"
            drawn = flow.drawn + flow.read_aside if flow and flow.drawn else 0
            title = f"{what} against {progress.goal.by}s read"
            self._plot.show(title, curve(progress), progress.read - drawn if drawn else None)
        else:
            self._words.update("There are no notes yet. Add them on the Project screen.")
        self.refresh_bindings()

    def _rows(self, wanted: range) -> list[Row]:
        study = self._study
        return [messages.task_row(study, study.tasks[at]) for at in wanted] if study else []
