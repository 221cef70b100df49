"""Finishing: each task's goal, how far it is, and the one key that leads on."""

import asyncio
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from robust_icl_tui.tui.audit.files import ReportScreen
from robust_icl_tui.tui.audit.screen import AuditScreen
from robust_icl_tui.tui.finish import words
from robust_icl_tui.tui.finish.blind import BlindScreen
from robust_icl_tui.tui.finish.goal import GoalScreen
from robust_icl_tui.tui.finish.plot import FindsPlot
from robust_icl_tui.tui.text import plain
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow.audit import leading, stating
from robust_icl_tui.workflow.audit.leading import StudyProgress, TaskProgress
from robust_icl_tui.workflow.audit.outcome import curve
from robust_icl_tui.workflow.project import Project

_COLUMNS = (Column("Task", 14), Column("Goal"), Column("Read", 6, right=True), Column("To go", 22))
_STEPS = {"review": "review", "audit": "audit", "done": "report"}


class _Left(Exception):
    """The user left while the predictions were being brought up to date."""


class FinishScreen(Page[None]):
    HELP = """State what you want to claim, and the app leads you there. You review the most useful
    notes, then label a blind random sample, which ends as soon as the claim holds with 95%
    confidence. If the sample goes badly, you go back to reviewing and try again. One reading of a
    note serves all tasks, and each finishes by itself."""
    CSS = """
    FinishScreen Table { height: auto; max-height: 30%; }
    FinishScreen VerticalScroll { height: auto; max-height: 60%; }
    FinishScreen.-tall VerticalScroll { padding: 1 2; }
    FinishScreen VerticalScroll > Static { max-width: 104; }
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "adopt", "Take the goal", tooltip="Take the proposed goals"),
        Binding("enter", "review", "Review", tooltip="Go on reviewing"),
        Binding(
            "enter", "start", "Start the audit", tooltip="Freeze the rest, and start the audit"
        ),
        Binding("enter", "audit", "Audit", tooltip="Go on with the audit"),
        Binding("enter", "planned", "Open the audit", tooltip="Go on with an audit of a set size"),
        Binding("enter", "report", "Save the report", tooltip="Save the report, once done"),
        Binding("g", "goal", "Goal", tooltip="Choose or change this task's goal"),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._study: StudyProgress | None = None
        self._is_starting = self._has_left = False
        self._words, self._table, self._plot = Static(), Table(_COLUMNS, self._rows), FindsPlot()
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
            self.app.read(leading.survey, self._show)

    @property
    def _selected(self) -> TaskProgress | None:
        tasks = self._study.tasks if self._study else ()
        return tasks[self._table.cursor] if tasks else None

    @property
    def _step(self) -> str:
        """What Enter does."""
        if not (self._study and (task := self._selected)) or self._is_starting:
            return ""
        if task.has_planned_audit:
            return "planned"
        return _STEPS.get(self._study.course.next, "start") if task.outcome else "adopt"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "goal":
            return self._step not in ("", "planned")
        return action == self._step or action not in ("adopt", "start", "planned", *_STEPS.values())

    def on_table_moved(self) -> None:
        self._describe()

    def action_adopt(self) -> None:
        assert self._study
        self.app.write(partial(self._project.run, stating.adopt, self._study.proposed))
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
                start = self._project.run(leading.starter, self._project.engine(), self._progress)
                course = await asyncio.to_thread(start)
                if course.next == "audit":
                    self.action_audit()
                elif course.next == "review":
                    self.notify("With all your answers learned from, more reviews are worth it.")
        except _Left:
            return
        finally:
            self._is_starting = False
        self.app.project_changed()

    def action_audit(self) -> None:
        self.app.push_screen(BlindScreen(), lambda _: self.app.project_changed())

    def action_planned(self) -> None:
        assert self._selected
        self.app.push_screen(AuditScreen(self._project.of_task(self._selected.standing.task_id)))

    def action_report(self) -> None:
        self.app.push_screen(ReportScreen(self._project))

    def action_goal(self) -> None:
        assert self._selected
        self.app.push_screen(GoalScreen(self._selected.standing, bool(self._selected.outcome)))

    def _progress(self, doing: str, done: int, total: int) -> None:
        """On the worker's thread."""
        if self._has_left:
            raise _Left
        self.call_later(self._tell, doing, done, total)

    def _tell(self, doing: str, done: int, total: int) -> None:
        if self._is_starting:
            share = f": {done:,} of {total:,}" if total else "…"
            self._words.update(plain(f"Getting the audit ready. {doing}{share}"))

    def _show(self, study: StudyProgress) -> None:
        for news in study.course.news:
            self.app.notify(news, severity="warning", timeout=15)
        if not self.is_attached or self._is_starting:
            return
        self._study = study
        self._table.display = len(study.tasks) > 1
        self._table.show(len(study.tasks))
        self._table.refresh(layout=True)
        self.set_focus(self._table if self._table.display else self._panel)
        self._describe()

    def _describe(self) -> None:
        self._plot.display = bool(task := self._selected)
        if self._study and task:
            self._panel.border_title = words.title(task)
            self._words.update(words.describe(self._study, task))
            standing, flow = task.standing, task.outcome and task.outcome.flow
            what = "Corrections" if standing.goal.label is None else "Finds"
            drawn = flow.drawn + flow.read_aside if flow and flow.drawn else 0
            title = f"{what} against {standing.goal.by}s read"
            self._plot.show(title, curve(standing), standing.read - drawn if drawn else None)
        else:
            self._words.update("There are no notes yet. Add them on the Project screen.")
        self.refresh_bindings()

    def _rows(self, wanted: range) -> list[Row]:
        return [words.task_row(self._study.tasks[at]) for at in wanted] if self._study else []
