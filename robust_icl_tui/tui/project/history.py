"""Who did what to the project, and when, the latest first."""

from datetime import date, datetime
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Row as FormRow
from robust_icl_tui.tui.widgets.fields import hint
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.words import count
from robust_icl_tui.workflow.project import Project

_COLUMNS = (Column("When", 16), Column("Who", 10), Column("What"))


class HistoryScreen(Page[None]):
    HELP = """Every import, review, export and erasure. The app never changes or removes a line, and
    no line holds a note's text. Times are this machine's; an export gives them in UTC."""
    CSS = """
    HistoryScreen Table { height: 1fr; }
    HistoryScreen #whole { height: 2; padding: 0 2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e", "export", "Export", tooltip="Save the history as a spreadsheet")
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._title, self._table = TitleBar("History"), Table(_COLUMNS, self._rows)
        self._whole = Static(id="whole")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._table, self._whole, KeyBar())

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        total = self._project.count_history()
        self._title.describe(f"{count(total, 'event')}, the latest first")
        self._table.show(total)
        self.on_table_moved()

    def on_table_moved(self) -> None:
        """The table cuts long lines short."""
        cursor = self._table.cursor
        for _, who, what in self._rows(range(cursor, cursor + 1)):
            self._whole.update(Content.assemble(who, ": ", what))

    def action_export(self) -> None:
        self.app.push_screen(_ExportForm(self._project))

    def _rows(self, wanted: range) -> list[Row]:
        return [
            (
                line(f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M}", style="$muted"),
                line(who),
                line(what, style="$warning" if kind == "erase" else ""),
            )
            for at, who, kind, what in self._project.history(
                newest_first=True, skip=wanted.start, limit=len(wanted)
            )
        ]


class _ExportForm(SaveForm):
    def __init__(self, project: Project) -> None:
        name = Field(f"{project.path.stem}-history-{date.today()}.xlsx")
        about = hint(
            "It holds names, times, and notes' ids and labels, but no note text. "
            "End the name with .xlsx, .csv or .jsonl."
        )
        super().__init__(project, "Export", name, Step(about, FormRow("File name", name)))

    async def submit(self) -> None:
        path = self.target()
        await self.write(
            path, lambda own, force: count(own.export_history(path, force=force), "event")
        )
