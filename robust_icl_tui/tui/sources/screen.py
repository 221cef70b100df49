"""The sources: how far each can be trusted, what it confuses, and what to do about it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.tui.review import trust
from robust_icl_tui.tui.sources.examples import ExamplesScreen
from robust_icl_tui.tui.sources.plot import HistoryPlot
from robust_icl_tui.tui.text import line, percent, plain
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.tui.widgets.task_choice import TASK_KEY, about_task, choose_task, has_several
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.sources import Source

_SCALE = 21
_COLUMNS = (
    Column("Source"),
    Column("Verdict", 25),
    Column("Trust", 5, right=True),
    Column("Interval", 11, right=True),
    Column("0%" + "100%".rjust(_SCALE - 2), _SCALE, needs=125),
    Column("Examples", 8, right=True),
    Column("Pulls", 7, right=True, needs=100),
    Column("Reward", 6, right=True, needs=100),
    Column("UCB", 5, right=True, needs=100),
)


class SourcesScreen(Page[None]):
    HELP = """Trust is the share of a source's labels that seem right, and the truth should lie in
    its interval nine times in ten. It is read from how well the source agrees with similar texts,
    the model and your reviews. A pull is one vote made with the source's examples, and its reward
    is whether your review agreed. UCB is that reward plus a bonus for sources seldom tried: of the
    sources with believed examples, the one with the highest is tried next."""
    CSS = """
    SourcesScreen Table { height: auto; min-height: 4; max-height: 33%; }
    SourcesScreen #advice { height: 6; }
    SourcesScreen #plots { height: 1fr; max-height: 24; }
    SourcesScreen.-tall Table { margin-top: 1; }
    SourcesScreen.-tall #advice { height: 1fr; padding: 1 2; }
    SourcesScreen.-tall #plots { height: 2fr; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "examples", "Check examples", tooltip="Check its most doubtful examples"),
        TASK_KEY,
        Binding("r", "report_card", "Report card", tooltip="Save its report card, to send to it"),
        Binding("x", "exclude(True)", "Exclude", tooltip="Stop using its examples"),
        Binding("i", "exclude(False)", "Let back in", tooltip="Use an excluded source again"),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._sources: list[Source] = []
        self._table, self._words = Table(_COLUMNS, self._rows), Static()
        self._advice = VerticalScroll(self._words, id="advice", classes="panel")
        self._plots = HistoryPlot("trust"), HistoryPlot("pulls")

    @property
    def source(self) -> Source | None:
        return self._sources[self._table.cursor] if self._sources else None

    def compose(self) -> ComposeResult:
        yield TitleBar("Sources")
        yield from (self._table, self._advice, Horizontal(*self._plots, id="plots"), KeyBar())

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        about = "Where the examples came from, and how far to trust each"
        self.query_one(TitleBar).describe(about_task(self._project) + about)
        task_id = self._task_id
        self.app.fetch(lambda own: (task_id, own.of_task(task_id).sources()), self._show)

    @property
    def _task_id(self) -> int:
        return self._project.named_task.id

    async def action_task(self) -> None:
        await choose_task(self.app, self._project, self._show_task)

    def _show_task(self, project: Project) -> None:
        self._project, self._sources = project, []
        self._table.show(0, empty="Reading…")
        self.on_table_moved()
        self.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "task":
            return has_several(self._project)
        if action == "exclude" and self.source:
            return parameters != (self.source.verdict == "excluded",)
        return action not in ("examples", "report_card", "exclude") or self.source is not None

    def on_table_moved(self) -> None:
        self.refresh_bindings()
        source = self.source
        for part in (self._advice, *self._plots):
            part.display = source is not None
        if source is None:
            return
        self._advice.border_title = line(source.name, 50)
        self._advice.border_subtitle = "pulls {} · reward {} · UCB {}".format(
            *trust.bandit_cells(source)
        )
        mistakes = (line(f"• {words}") for words in source.confusions)
        self._words.update(Content("\n").join((plain(source.advice), *mistakes)))
        history = self._project.trust_history(source.id)
        for plot in self._plots:
            plot.show(history)

    def on_table_clicked(self) -> None:
        self.action_examples()

    def action_examples(self) -> None:
        if self.source:
            self.app.push_screen(ExamplesScreen(self._project, self.source))

    def action_report_card(self) -> None:
        from robust_icl_tui.tui.sources.card import ReportCardScreen

        if self.source:
            self.app.push_screen(ReportCardScreen(self._project, self.source.name))

    def action_exclude(self, excluded: bool) -> None:
        if not (source := self.source):
            return

        def save() -> None:
            (self._project.exclude if excluded else self._project.include)(source.name)
            self.app.project_changed()

        def decided(agreed: bool | None) -> None:
            if agreed:
                self.app.write(save)

        if not excluded:
            decided(True)
            return
        effect = (
            "Its examples will no longer be used, and predictions that relied on them are made "
            "again. Nothing is deleted: you can let it back in."
        )
        if has_several(self._project):
            effect += f" This is for the task {self._project.task_name} alone."
        self.app.push_screen(Confirm(f"Exclude {source.name}?", effect, "Exclude"), decided)

    def _show(self, read: tuple[int, list[Source]]) -> None:
        """Rows keep their places while the screen is open, though trust moves."""
        task_id, found = read
        if not self.is_attached or task_id != self._task_id:
            return
        places = {source.id: place for place, source in enumerate(self._sources)}
        self._sources = sorted(
            trust.by_trust(found), key=lambda one: places.get(one.id, len(places))
        )
        self._table.show(len(found), empty="No sources yet. Add examples on the Project screen.")
        self.on_table_moved()

    def _rows(self, wanted: range) -> list[Row]:
        return [
            (
                line(source.name),
                trust.verdict(source),
                percent(source.trust),
                ""
                if source.trust is None
                else f"{percent(source.trust_low)} to {percent(source.trust_high)}",
                trust.interval(source, _SCALE),
                f"{source.examples:,}",
                *trust.bandit_cells(source),
            )
            for source in self._sources[wanted.start : wanted.stop]
        ]
