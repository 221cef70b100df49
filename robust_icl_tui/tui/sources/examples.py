"""A source's examples, the most doubtful first, for the user to confirm, correct or drop."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.text import chance, line
from robust_icl_tui.tui.widgets.entry import ANSWER_KEYS, AnswerBar
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.note_view import NoteView
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.tui.widgets.task_choice import about_task
from robust_icl_tui.workflow import sources
from robust_icl_tui.workflow.lookups import Example
from robust_icl_tui.workflow.project import Project

_COLUMNS = (
    Column("Id", 8),
    Column("Doubt", 5, right=True),
    Column("Its answer"),
    Column("Likely answer"),
    Column("Your verdict"),
)
_FIRST = 200  # shown while the rest of a large source is read
Ranking = dict[int, tuple[float | None, Answer | None]]


class ExamplesScreen(JudgingPage):
    HELP = """Doubt is the chance that the source's answer is wrong. Press an answer's key to
    correct it. What you confirm or correct counts as known, and sharpens the source's trust."""
    CSS = """
    ExamplesScreen Table, ExamplesScreen NoteView { height: 1fr; }
    ExamplesScreen.-wide #parts { layout: horizontal; }
    ExamplesScreen.-wide Table { width: 3fr; }
    ExamplesScreen.-wide NoteView { width: 2fr; }
    ExamplesScreen.-tall AnswerBar { margin: 1 0; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "confirm", "Confirm", tooltip="Confirm the source's answer"),
        *ANSWER_KEYS,
        Binding("w", "pick", "Wrong", tooltip="It is wrong: give the right answer", priority=True),
        Binding("d", "drop", "Drop", tooltip="Drop the example from all use"),
        Binding("u", "restore", "Restore", tooltip="Restore it as the source gave it"),
    ]

    def __init__(self, project: Project, source: sources.Source) -> None:
        super().__init__()
        self._project, self._source = project, source
        self._ranking: Ranking = {}
        self._ids: list[int] = []
        self._table, self._view = Table(_COLUMNS, self._rows), NoteView(classes="panel")
        self._bar = AnswerBar()

    @property
    def example(self) -> Example | None:
        cursor = self._table.cursor
        return next(iter(self._project.examples(self._ids[cursor : cursor + 1])), None)

    def compose(self) -> ComposeResult:
        yield TitleBar(
            "Examples", f"{about_task(self._project)}{self._source.name}, the most doubtful first"
        )
        yield Container(self._table, self._view, id="parts")
        yield from (self._bar, KeyBar())

    def on_mount(self) -> None:
        self._table.show(0, empty="Reading…")
        task_id, source_id = self._project.named_task.id, self._source.id

        def ranking(limit: int | None, project: Project) -> list[sources.Suspect]:
            return project.of_task(task_id).suspects(source_id, limit)

        for limit in (_FIRST, None):
            self.app.fetch(partial(ranking, limit), partial(self._ranked))

    def on_table_moved(self) -> None:
        if example := self.example:
            task, marked = self._project.task, example.verified_answer or example.answer
            given = task.answer_type.describe(example.answer, example.text)
            self._view.show(example.text, identity=example.id)
            self._view.border_title = line(f"{example.key}, labelled {given}", 60)
            self._bar.show(task, example.text, partial(self._judge, example), marked)

    def catch_up(self) -> None:
        self.on_table_moved()

    def action_confirm(self) -> None:
        if example := self.example:
            self._judge(example, example.answer)

    def action_drop(self) -> None:
        if example := self.example:
            self._judge(example, None, drop=True)

    def action_restore(self) -> None:
        if example := self.example:
            self._judge(example, None)

    def _judge(self, example: Example, answer: Answer | None, *, drop: bool = False) -> None:
        def save() -> None:
            self._project.judge_example(example.id, answer, drop=drop)
            self.app.project_changed()
            self._table.show(len(self._ids), self._table.cursor + (drop or answer is not None))
            self.on_table_moved()

        self.app.write(save)

    def _ranked(self, found: list[sources.Suspect]) -> None:
        """Rows keep their places, so that a refit does not shuffle the list under the user."""
        if self.is_attached:
            self._ranking |= {one.example.id: (one.doubt, one.likely_answer) for one in found}
            self._ids = list(self._ranking)
            self._table.show(len(self._ids), empty="This source has no examples.")
            self.on_table_moved()

    def _rows(self, wanted: range) -> list[Row]:
        ids = self._ids[wanted.start : wanted.stop]
        examples = {one.id: one for one in self._project.examples(ids)}
        return [self._row(examples[id]) if id in examples else ("erased",) for id in ids]

    def _row(self, example: Example) -> Row:
        said = partial(self._project.task.answer_type.describe, text=example.text)
        doubt, likely = self._ranking[example.id]
        verdicts = {
            "dropped": line("⊘ dropped", style="$muted"),
            "confirmed": line("✓ confirmed", style="$success"),
            "corrected": line(
                f"→ {said(example.verified_answer or example.answer)}", style="$warning"
            ),
        }
        return (
            line(example.key),
            chance(doubt),
            line(said(example.answer)),
            line(said(likely)) if likely and likely != example.answer else "",
            verdicts.get(sources.example_verdict(example), Content()),
        )
