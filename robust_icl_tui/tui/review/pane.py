"""A note with its form: the text, the rows, and the question and answers under the cursor."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.review.form import FormView, lines_for
from robust_icl_tui.tui.review.question import QuestionPanel
from robust_icl_tui.tui.review.trust import SourcesPanel
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.widgets.answers import answer_of
from robust_icl_tui.tui.widgets.entry import AnswerBar
from robust_icl_tui.tui.widgets.note_card import NoteCard, marks_of
from robust_icl_tui.workflow.evidence import with_terms
from robust_icl_tui.workflow.form import FormRow, NoteForm

_SLIM_COLUMNS, _CRAMPED_LINES = 72, 22
_AROUND_THE_NOTE = 11
"""The lines that a stacked screen spends on all but the note's text and the form's rows."""
_BESIDE_SOURCES = 22
"""The lines that a screen needs besides the form's, to list the sources under it."""


class FormPane(Container):
    """Answers go to `give` at once. A message would wait its turn behind the next key."""

    app: Shell

    class Moved(Message):
        """Another note or task is in view."""

    def __init__(self, give: Callable[[NoteForm, FormRow, Answer], object]) -> None:
        super().__init__()
        self.form: NoteForm | None = None
        self.card, self.list = NoteCard(), FormView()
        self.question, self.sources = QuestionPanel(), SourcesPanel()
        self._bar, self._give = AnswerBar(), give
        self._is_enlarged = False

    def compose(self) -> ComposeResult:
        side = Container(self.list, self.question, self.sources, id="side")
        yield from (Container(self.card, side, id="body"), self._bar)

    @property
    def rows(self) -> Sequence[FormRow]:
        return self.form.rows if self.form else ()

    @property
    def row(self) -> FormRow | None:
        return self.rows[self.list.cursor] if self.form else None

    @property
    def open_on_screen(self) -> list[FormRow]:
        return [self.rows[index] for index in self.list.page if self.rows[index].is_open]

    def show(self, form: NoteForm | None, cursor: int | None = None) -> None:
        """With no `cursor`, it starts where reading should."""
        self.form = form
        if cursor is None:
            self.list.show(self.rows, 0)
            self.open_page(self.next_open(0))
        else:
            self.move_to(cursor)
        self._fit()

    def open_page(self, cursor: int) -> None:
        """Go to what is to be read first on that row's page: a doubt, or else a finding."""
        rows = self.rows
        self.list.show(rows, cursor)
        waiting = [index for index in self.list.page if rows[index].is_open]
        doubts = (index for index in waiting if rows[index].is_doubtful)
        finds = (index for index in waiting if answer_of(rows[index])[1])
        self.move_to(next(doubts, next(finds, cursor)))

    def next_open(self, start: int) -> int:
        """The first row from `start` that awaits an answer, going round to the top."""
        places = (*range(start, len(self.rows)), *range(min(start, len(self.rows))))
        return next((index for index in places if self.rows[index].is_open), self.list.cursor)

    def move_to(self, cursor: int) -> None:
        rows = self.rows
        self.list.show(rows, max(min(cursor, len(rows) - 1), 0))
        self.post_message(self.Moved())
        if not (self.form and (row := self.row)):
            self._bar.clear()
            return
        note, offered = row.note, row.candidates
        row = replace(row, evidence=with_terms(row.evidence, row.task.task, note))
        others = (rows[index] for index in self.list.page if rows[index].applies)
        marks = replace(
            marks_of(row.evidence, row.task.id),
            mentions=tuple(span for one in offered for span in one.spans),
            others=tuple(span for one in others for span in one.evidence.deciding),
        )
        self.card.show_note(row.latest or note, marks=marks)
        give, shown = partial(self._give, self.form, row), row.shown if row.applies else None
        self._bar.show(row.task.task, note.text, give, shown, [one.answer for one in offered])
        votes = [] if row.later else self.app.project.votes(note.id, row.task.id)
        self.question.show(row, votes, self._bar.keys)

    def enlarge(self) -> None:
        self._is_enlarged = not self._is_enlarged
        self._fit()

    def _fit(self) -> None:
        """The form goes under the note only where the window is narrow and the form is short."""
        screen, rows = self.screen, self.rows
        width, height = self.app.size
        spare = max(height - height // 2 - _AROUND_THE_NOTE, 1)
        is_short = not screen.has_class("-wide") and lines_for(rows, 1) <= spare
        is_stacked = self._is_enlarged or is_short or width < _SLIM_COLUMNS
        self.list.limit(1 if self._is_enlarged else max(spare, height // 5) if is_stacked else None)
        if rows and self._bar.size.width:
            self._bar.make_room([row.task.task for row in rows], rows[0].note.text)
        is_roomy = bool(rows) and not is_stacked and lines_for(rows, 2) + _BESIDE_SOURCES <= height
        for name, holds in (
            ("-empty", not rows),
            ("-enlarged", self._is_enlarged),
            ("-stacked", is_stacked),
            ("-cramped", height < _CRAMPED_LINES),
            ("-roomy", is_roomy),
        ):
            screen.set_class(holds, name)

    def on_resize(self) -> None:
        self._fit()

    def on_note_card_changed(self, event: NoteCard.Changed) -> None:
        if self.form and event.pointed_for:
            self.form = self.form.without_evidence(event.pointed_for)

    async def on_question_panel_clicked(self) -> None:
        await self.card.run_action("why")
