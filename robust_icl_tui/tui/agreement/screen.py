"""How well the reviewers agree, and the way to second opinions and to settling."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.tui.agreement.blind import SecondOpinionScreen
from robust_icl_tui.tui.agreement.corrections import SecondLookScreen, SettlingScreen
from robust_icl_tui.tui.agreement.sample import SecondSampleScreen
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.dialogs import Ask, Confirm, Field, Notice
from robust_icl_tui.tui.widgets.fields import Row, hint, typed_path
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement import messages
from robust_icl_tui.workflow.agreement.answering import SampleProgress
from robust_icl_tui.workflow.agreement.figures import TaskAgreement
from robust_icl_tui.workflow.project import Project

_NONE_YET = (
    "Journals ask how well two reviewers agree. Press n to draw a random sample of the reviewed "
    "notes for a colleague, who answers it blind, here or in a spreadsheet.\n\n"
    "Press l for a second look at the reviews most likely to be slips."
)
_WIDEST_CELL = 28
_REASONS_LISTED = 5


class AgreementScreen(Page[None]):
    HELP = """Agreement is the share of notes with the same answer. Kappa and AC1 take away what
    chance would give: 1 is perfect, and 0 no better than chance. With a rare label kappa is harsh
    and AC1 lenient, so give the agreement on that label too. For a number or a date, the
    intraclass correlation plays kappa's part. In brackets are 95% intervals."""
    CSS = """
    AgreementScreen VerticalScroll { height: 1fr; }
    AgreementScreen > Static { height: auto; max-height: 4; padding: 0 1; color: $accent; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "answer", "Answer", tooltip="Give the second opinions that are awaited"),
        Binding("a", "add", "Add sheet", tooltip="Add a spreadsheet of second opinions"),
        Binding("d", "settle", "Settle", tooltip="List the disagreements, and settle them"),
        Binding("n", "sample", "Sample", tooltip="Draw notes for a second reviewer, or more"),
        Binding("l", "look", "Second look", tooltip="List the reviews most likely to be slips"),
        Binding("e", "export", "Export", tooltip="Save each pair of answers as a spreadsheet"),
        Binding("x", "cancel", "Stop awaiting", tooltip="Stop awaiting a reviewer's answers"),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._samples: list[SampleProgress] = []
        self._figures, self._awaited = Static("Reading…"), Static()

    def compose(self) -> ComposeResult:
        yield TitleBar("Agreement", "between reviewers, before any settling")
        yield from (VerticalScroll(self._figures, classes="panel"), self._awaited, KeyBar())

    def on_screen_resume(self) -> None:
        self._samples = self._project.second_samples()
        waiting = [
            line(f"{one.reviewer} has {one.awaited:,} of {count(one.notes, 'note')} to answer.")
            for one in self._samples
            if one.awaited
        ]
        self._awaited.display = bool(waiting)
        self._awaited.update(Content("\n").join(waiting))
        self.refresh_bindings()
        self.app.fetch(Project.agreement, self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("answer", "add", "cancel"):
            return any(one.awaited for one in self._samples)
        return bool(self._samples) or action not in ("settle", "export")

    def action_sample(self) -> None:
        name = self._samples[0].reviewer if len(self._samples) == 1 else ""
        self.app.push_screen(SecondSampleScreen(self._project, name))

    def action_settle(self) -> None:
        self.app.push_screen(SettlingScreen(self._project))

    def action_look(self) -> None:
        self.app.push_screen(SecondLookScreen(self._project))

    def action_export(self) -> None:
        self.app.push_screen(SaveOpinionsScreen(self._project))

    @work
    async def action_answer(self) -> None:
        if reviewer := await self._whose("Who is answering?"):
            self.app.push_screen(SecondOpinionScreen(reviewer))

    @work
    async def action_add(self) -> None:
        if not (reviewer := await self._whose("Whose sheet is it?")):
            return
        about = "The file's name, if it is beside the project, or else its whole path."
        asking = Ask(f"Add {reviewer}'s sheet", about, "second-review.xlsx", ok="Add")
        if (typed := await self.app.push_screen_wait(asking)) and await self.app.wait_until_free():
            with self.app.showing_errors():
                path = typed_path(self._project.path.resolve().parent, typed)
                account = self._project.add_reviews(path, reviewer=reviewer)
                refused = [
                    f"Refused {count(len(lines), 'row')}, from line {lines[0]}: {reason}."
                    for reason, lines in account.lines_by_reason().items()
                ]
                said = [str(account), *account.remarks, *refused[:_REASONS_LISTED]]
                self.app.push_screen(
                    Notice("Added", "\n\n".join([*said, *account.about_reviews()]))
                )
                self.app.project_changed()

    @work
    async def action_cancel(self) -> None:
        if not (reviewer := await self._whose("Stop awaiting whom?")):
            return
        about = f"{reviewer}'s answers so far are kept. The other notes leave the sample."
        asking = Confirm("Stop awaiting answers?", about, "Stop", danger=True)
        if await self.app.push_screen_wait(asking) and await self.app.wait_until_free():
            with self.app.showing_errors():
                self._project.cancel_second_review(reviewer)
            self.on_screen_resume()

    async def _whose(self, title: str) -> str | None:
        names = [one.reviewer for one in self._samples if one.awaited]
        place = await self.app.push_screen_wait(LabelPicker(names, title)) if names[1:] else 0
        return None if place is None else names[place]

    def _show(self, found: list[TaskAgreement]) -> None:
        if self.is_attached:
            lines = [one for task in found for one in _lines(task, self._project.covers_several)]
            self._figures.update(Content("\n").join(lines) if lines else _NONE_YET)


class SaveOpinionsScreen(SaveForm):
    def __init__(self, project: Project) -> None:
        name = Field("agreement.xlsx")
        about = hint(
            "Each second opinion is a row, with the first answer, its weight, and how it was "
            "settled and why. The file holds no note text, unless a reason quotes some."
        )
        super().__init__(project, "Save the answers", name, Step(about, Row("File name", name)))

    async def submit(self) -> None:
        path = self.target()
        await self.write(
            path, lambda own, force: count(own.export_second_opinions(path, force=force), "row")
        )


def _lines(one: TaskAgreement, named: bool) -> Iterator[Content]:
    yield plain(f"{one.task.name}: " * named + one.task.task.question, "bold $primary")
    for pair in one.pairs:
        yield plain(messages.heading(pair), "bold")
        yield from _table(messages.figure_rows(pair))
        yield Content()
        yield from _table(messages.confusion_rows(pair))
        yield from map(plain, messages.remarks(pair))
        yield Content()
    yield from (plain(f"{said}\n") for said in messages.closing(one))


def _table(rows: Sequence[Sequence[str]]) -> Iterator[Content]:
    cells = [[line(cell, _WIDEST_CELL) for cell in row] for row in rows]
    widths = [max(cell.cell_length for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [cell.pad_right(n - cell.cell_length) for cell, n in zip(row, widths, strict=True)]
        yield Content("  ").join([Content(), padded[0].stylize("$muted"), *padded[1:]])
