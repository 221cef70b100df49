"""An audit that `audit` began: labelling its sample, and accepting what it supports."""

from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.audit.answers import AnswersScreen
from robust_icl_tui.tui.audit.files import SampleScreen
from robust_icl_tui.tui.audit.words import bound_row, describe
from robust_icl_tui.tui.widgets.dialogs import Ask, Confirm, Notice
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit.goals import own_id
from robust_icl_tui.workflow.codebook.tasks import for_task
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.set_size import auditing, certifying
from robust_icl_tui.workflow.set_size.certificate import percent
from robust_icl_tui.workflow.set_size.overview import AuditOverview, overview

_COLUMNS = (Column("Bound", 6, right=True), Column("Needs at least", 14, right=True), Column(""))


class AuditScreen(Page[None]):
    HELP = """This audit has a set size. You label its random sample without seeing the frozen
    predictions, and the most confident of the rest are accepted under a bound on their error. The
    95% confidence holds however many bounds you try. Withdraw it to finish by a goal instead."""
    CSS = """
    AuditScreen VerticalScroll { height: auto; max-height: 12; }
    AuditScreen Table { height: auto; max-height: 1fr; }
    AuditScreen.-tall .panel { margin-top: 1; padding: 1 2; max-width: 104; }
    AuditScreen.-tall VerticalScroll { max-height: 18; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "answer", "Label the sample", tooltip="Label the sampled notes"),
        Binding("enter", "accept", "Accept", tooltip="Accept the notes under this bound"),
        Binding("x", "extend", "Extend", tooltip="Audit more notes"),
        Binding("p", "protect", "Protect", tooltip="Give a label its own sensitivity floor"),
        Binding("b", "bound", "Other bound", tooltip="Add a bound of your own"),
        Binding("s", "save", "Save sample", tooltip="Save the sample as a spreadsheet"),
        Binding("w", "withdraw", "Withdraw", tooltip="Withdraw the audit and its certificate"),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project, self._task_id = project, project.run(own_id)
        self._bounds, self._chosen = [0.2, 0.15, 0.1, 0.05, 0.02], 0.1
        self._floors: dict[str, float] = {}
        self._view: AuditOverview | None = None
        self._words, self._table = Static(), Table(_COLUMNS, self._rows)
        self._panel = VerticalScroll(self._words, classes="panel")

    def compose(self) -> ComposeResult:
        yield TitleBar("Audit", "Accept predictions unread, under a bound on their error")
        yield from (self._panel, self._table, KeyBar())

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        job = partial(overview, max_errors=tuple(self._bounds), protect=dict(self._floors))
        self.app.read(for_task(self._task_id, job), self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view = self._view
        audit = view and view.audit
        is_complete = bool(audit and not audit.unanswered)
        allowed = {
            "answer": bool(audit) and not is_complete,
            "accept": is_complete,
            "extend": bool(audit and audit.sampled < audit.plan["population"]),
            "protect": is_complete and bool(self._project.task.answer_set.classes),
            "save": bool(audit),
            "withdraw": bool(audit),
        }
        return allowed.get(action, True)

    def on_table_moved(self) -> None:
        if self._view:
            self._chosen = self._view.max_errors[self._table.cursor]

    def on_table_clicked(self) -> None:
        self.app.simulate_key("enter")

    @work
    async def action_extend(self) -> None:
        assert self._view
        audit = self._view.audit
        more = self._view.outcomes[self._table.cursor].more_notes
        words = f"The sample has {count(audit.sampled, 'note')}. How many should it have in all?"
        await self._draw(words, audit.sampled + more if more else self._view.next_size)

    def action_answer(self) -> None:
        self.app.push_screen(AnswersScreen(self._project), lambda _: self.app.project_changed())

    @work
    async def action_accept(self) -> None:
        assert self._view
        outcome = self._view.outcomes[self._table.cursor]
        if not (offer := outcome.certificate):
            self.app.push_screen(Notice("The audit does not support that", outcome.lack))
            return
        words = f"{count(offer.accepted, 'note')} will need no review. {offer.claim}"
        if self._view.audit.certificate:
            words += " This replaces the audit's earlier certificate."
        words = "\n\n".join((words, *offer.warnings))
        if await self.app.push_screen_wait(Confirm("Accept these notes?", words, "Accept")):
            with self.app.showing_errors():
                if await self.app.wait_until_free():
                    self._project.run(certifying.certify, offer.max_error, protect=offer.floors)
            self.app.project_changed()

    @work
    async def action_protect(self) -> None:
        task = self._project.task
        index = await self.app.push_screen_wait(LabelPicker(task.labels, "Protect which label?"))
        if index is None:
            return
        name = task.names[index]
        words = (
            f"Of the accepted notes that are truly {name}, what share at least must have that "
            "label? Leave it empty for no floor."
        )
        usual = percent(self._floors.get(name, 0.8))
        typed = await self.app.push_screen_wait(Ask("Sensitivity floor", words, usual))
        if typed is not None:
            with self.app.showing_errors():
                floors = {label: floor for label, floor in self._floors.items() if label != name}
                if typed.strip():
                    floors[name] = auditing.read_share(typed)
                self._project.run(certifying.preview, (), protect=floors)  # may refuse them
                self._floors = floors
            self.reload()

    @work
    async def action_bound(self) -> None:
        words = "What share of the accepted labels may be wrong, at most? Write it as 8% or 0.08."
        if typed := await self.app.push_screen_wait(Ask("Another bound", words)):
            with self.app.showing_errors():
                self._chosen = auditing.read_share(typed)
                self._bounds = sorted({*self._bounds, self._chosen}, reverse=True)
            self.reload()

    def action_save(self) -> None:
        self.app.push_screen(SampleScreen(self._project))

    @work
    async def action_withdraw(self) -> None:
        words = self._project.run(auditing.describe_withdrawal)
        if await self.app.push_screen_wait(Confirm("Withdraw?", words, "Withdraw", danger=True)):
            with self.app.showing_errors():
                if not await self.app.wait_until_free():
                    return
                self._project.run(auditing.withdraw)
            self._floors = {}
            self.app.project_changed()

    async def _draw(self, words: str, size: int) -> None:
        asking = Ask("How many notes will you label?", words, str(size), ok="Draw")
        if (typed := await self.app.push_screen_wait(asking)) is None:
            return
        with self.app.showing_errors():
            if not (digits := typed.strip().replace(",", "")).isdecimal():
                raise InputError("Type the number of notes, such as 200.")
            if not await self.app.wait_until_free():
                return
            drawn = self._project.run(auditing.go_on, size=int(digits))
            for remark in drawn.remarks:
                self.notify(remark, timeout=10)
            if drawn.unanswered:
                self.action_answer()

    def _show(self, view: AuditOverview | None) -> None:
        if not (self.is_attached and view):
            if self.is_active:
                self.dismiss()
            return
        self._view = view
        title, words = describe(view, self._floors)
        self._panel.border_title = Content(title)
        self._words.update(words)
        self._table.border_title = "With 95% confidence, at most this share is wrong"
        bounds = view.max_errors
        self._table.show(len(bounds), bounds.index(self._chosen) if self._chosen in bounds else 0)
        self._table.refresh(layout=True)
        self.refresh_bindings()

    def _rows(self, wanted: range) -> list[Row]:
        return [bound_row(self._view, place) for place in wanted] if self._view else []
