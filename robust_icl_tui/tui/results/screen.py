"""The results: Table 1, and for each task its claim and how often it is right."""

from dataclasses import replace
from typing import ClassVar, NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.tui.codebook.positive import ask_positive
from robust_icl_tui.tui.finish.report import ReportScreen
from robust_icl_tui.tui.results import figures
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Row as FormRow
from robust_icl_tui.tui.widgets.fields import hint
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.tui.widgets.table import Row, Table
from robust_icl_tui.tui.widgets.task_choice import TASK_KEY, about_task, choose_task
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.summary.messages import printed
from robust_icl_tui.workflow.summary.results import Results
from robust_icl_tui.workflow.summary.table import Summary

_TWO_COLUMNS = 158
_MARGINS = 6
"""A panel's borders and padding, and the scroll bar."""


class _Found(NamedTuple):
    by: tuple[str, ...]
    results: Results
    summary: Summary


class _Panel(Static):
    def __init__(self, title: str) -> None:
        super().__init__(classes="panel")
        self.border_title, self.display = title, False

    def show(self, words: Content | None) -> None:
        self.display = words is not None
        self.update(words or "")


class ResultsScreen(Page[None]):
    HELP = """Table 1 says what the answers come to. A figure marked † counts suggestions as they
    are, errors and all: do not quote it. A blind sample corrects it, and gives the 95% interval
    that stands beside it. Of the notes that truly have a label, sensitivity is the share that the
    table gives it; of the others, specificity is the share that it does not. PPV is how often that
    label is right in the table, and NPV how often its absence is. Kappa is two reviewers' agreement
    beyond chance."""
    CSS = """
    ResultsScreen #columns, ResultsScreen #columns > Vertical { height: auto; }
    ResultsScreen Table { height: auto; max-height: 30%; }
    ResultsScreen VerticalScroll { height: 1fr; scrollbar-gutter: stable; }
    ResultsScreen.-two #columns { layout: horizontal; }
    """
    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "save", "Save Table 1", tooltip="Save Table 1 for Word or Excel"),
        Binding("s", "report", "Save report", tooltip="Save a report, with a paragraph of methods"),
        Binding("b", "split", "Split", tooltip="Split the table by a task or an imported column"),
        Binding("p", "unit", "Patients", tooltip="Count patients, or notes again"),
        TASK_KEY,
        Binding("tab", "app.focus_next", "Tasks or figures", tooltip="Move to the figures"),
        Binding("pagedown", "scroll(1)", "Scroll the figures", show=False, priority=True),
        Binding("pageup", "scroll(-1)", "Scroll the figures", show=False, priority=True),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project, self._tasks = project, project.codebook
        self._has_patients, self._several = project.has_patients(), len(self._tasks) > 1
        self._unit = self._split = ""
        self._found: dict[int, _Found] = {}
        self._due: set[int] = set()
        self._list, self._figures = Table(figures.COLUMNS, self._rows), VerticalScroll()
        self._list.display = self._several
        self._table, self._progress = _Panel("Table 1"), _Panel("Where it stands")
        self._accuracy = _Panel("How often the table is right, with 95% intervals")
        self._confusion = _Panel("The blind sample, against the suggestions")
        self._reviewers = _Panel("Agreement between reviewers, before any settling")
        self._sources = _Panel("How often each source's examples are right")
        self._visible = _Panel("While reviewing")

    def compose(self) -> ComposeResult:
        yield TitleBar("Results", "")
        yield self._list
        with self._figures:
            yield self._table
            with Container(id="columns"):
                yield Vertical(self._progress, self._accuracy, self._confusion)
                yield Vertical(self._reviewers, self._sources, self._visible)
        yield KeyBar()

    def on_mount(self) -> None:
        self._unit = self.app.project.summary_unit()
        self._choose(self._project if self._project.is_narrowed or not self._several else None)
        if self._several:
            self._list.focus()

    def on_resize(self) -> None:
        self.set_class(self.size.width >= _TWO_COLUMNS, "-two")
        self._show()

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        self._due = {one.id for one in self._tasks}
        self._read_next()

    def on_table_moved(self) -> None:
        self._figures.scroll_home(animate=False)
        self._show()
        self._read_next()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "unit":
            return self._has_patients
        return self._several or action != "task"

    def action_scroll(self, pages: int) -> None:
        self._figures.scroll_relative(y=pages * (self._figures.size.height - 2), animate=False)

    async def action_task(self) -> None:
        await choose_task(self.app, self._project.of_task(self._chosen[0]), self._choose)

    def action_unit(self) -> None:
        def count(unit: str) -> None:
            self._unit = unit
            self._recount()

        if self._unit == "patient":
            count("note")
        else:
            ask_positive(self.app, self._tasks, lambda: count("patient"), by_patient=True)

    @work
    async def action_split(self) -> None:
        names = self._project.splits()
        picker = LabelPicker(["Nothing", *names], "Split the table by what?")
        if (place := await self.app.push_screen_wait(picker)) is not None:
            self._split = ["", *names][place]
            self._recount()

    def action_save(self) -> None:
        self.app.push_screen(SaveSummaryScreen(self.app.project, self._by))

    def action_report(self) -> None:
        self.app.push_screen(ReportScreen(self.app.project))

    @property
    def _by(self) -> tuple[str, ...]:
        return tuple(filter(None, (self._unit, self._split)))

    @property
    def _chosen(self) -> list[int]:
        """The list's first row stands for all tasks."""
        ids, cursor = [one.id for one in self._tasks], self._list.cursor
        return ids[cursor - 1 : cursor] if cursor else ids

    def _choose(self, project: Project | None) -> None:
        names = [one.name for one in self._tasks]
        place = names.index(project.task_name) + 1 if project and project.task_name in names else 0
        self._list.show(len(names) + 1, place)
        self.on_table_moved()

    def _recount(self) -> None:
        self.reload()
        self.on_table_moved()

    def _read_next(self) -> None:
        """One task at a time, the chosen first, as each takes a while."""
        wanted, by = (*self._chosen, *(one.id for one in self._tasks)), self._by
        if task_id := next((id for id in wanted if id in self._due), None):

            def read(project: Project) -> _Found:
                own = project.of_task(task_id)
                return _Found(by, own.results(), own.summary(by=by))

            self.app.fetch(read, self._keep)

    def _keep(self, found: _Found) -> None:
        if not self.is_attached:
            return
        if found.by == self._by:
            self._found[found.results.task.id] = found
            self._due.discard(found.results.task.id)
            self._list.show(len(self._tasks) + 1)
            self._show()
        self._read_next()

    def _rows(self, wanted: range) -> list[Row]:
        rows: list[Row] = [("All tasks",)]
        for one in self._tasks:
            found = self._found.get(one.id)
            cells = figures.task_row(*found[1:]) if found else [plain("…", "$muted")]
            rows.append((line(one.name), *cells))
        return rows[wanted.start : wanted.stop]

    def _show(self) -> None:
        chosen, about = self._chosen, f"all {len(self._tasks)} tasks"
        found = [one for id in chosen if (one := self._found.get(id)) and one.by == self._by]
        if len(chosen) == 1:
            own = self._project.of_task(chosen[0])
            about = about_task(own) + own.task.question
        self.query_one(TitleBar).describe("Counting… " * (len(found) < len(chosen)) + about)
        self._table.display = False
        if tasks := [task for one in found for task in one.summary.tasks]:
            whole = replace(found[0].summary, tasks=tasks)
            self._table.border_title = line(printed(whole).title)
            self._table.show(figures.table_one(whole, max(self.size.width - _MARGINS, 20)))
        self.query_one("#columns").display = is_one = len(chosen) == len(found) == 1
        if is_one:
            self._show_task(found[0].results)

    def _show_task(self, results: Results) -> None:
        counts = results.outcome.confusion if results.outcome else None
        names = results.task.task.names
        self._progress.show(figures.progress(results))
        self._accuracy.show(figures.accuracy(results))
        self._confusion.show(None if counts is None else figures.confusion(counts, names))
        self._reviewers.show(figures.reviewers(results) if results.counts["reviewed"] else None)
        self._sources.show(figures.sources(results) if results.sources else None)
        self._visible.show(figures.visible(results) if results.visible else None)


class SaveSummaryScreen(SaveForm):
    def __init__(self, project: Project, by: tuple[str, ...]) -> None:
        self._by, name = by, Field("table-1.docx")
        about = hint(
            "The table has every task, counted and split as on the screen. End the name with .docx "
            "for Word, .xlsx for Excel, or .csv for the figures alone. It holds no note text."
        )
        super().__init__(project, "Save Table 1", name, Step(about, FormRow("File name", name)))

    async def submit(self) -> None:
        path = self.target()

        def save(project: Project, force: bool) -> str:
            project.summary(path, by=self._by, force=force)
            return "Table 1"

        await self.write(path, save)
