"""The patient view: each task's answer with its evidence, over the notes in date order."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.codebook.positive import ask_positive
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.answers import (
    answer_of,
    deciding_words,
    is_finding,
    name_of,
    said,
    written,
)
from robust_icl_tui.tui.widgets.entry import ANSWER_KEYS, AnswerBar
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.note_card import EVIDENCE_KEYS, NOTE_KEYS, NoteCard, marks_of
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.tui.widgets.verdicts import Verdict
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook.patients import Timeline
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow
from robust_icl_tui.workflow.form import FormRow, with_review_of
from robust_icl_tui.workflow.lookups import Note

_WIDEST_NAME = 20
_STANDINGS = {
    "reviewed": "Confirmed",
    "accepted": "Accepted under the goal",
    "predicted": "Not confirmed",
    "pending": "Not known yet",
    "not applicable": "Not asked of any note",
}


class PatientScreen(JudgingPage):
    HELP = """Each question's answer for this patient is at the top, findings first, with the note
    and the sentence that decided it. ✓ marks what a person has confirmed. An answer's key answers
    the chosen question for the note in view."""
    CSS = """
    PatientScreen #answers { max-height: 42%; }
    PatientScreen #timeline { height: 1fr; }
    PatientScreen #notes { height: 100%; }
    PatientScreen NoteCard { width: 1fr; }
    PatientScreen #standing { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    PatientScreen.-tall #standing, PatientScreen.-tall AnswerBar { margin-bottom: 1; }
    """
    AUTO_FOCUS = "#answers"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "Earlier", tooltip="The note before", priority=True),
        Binding("right", "turn(1)", "Later", tooltip="The note after", priority=True),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Undo the last verdict or skip"),
        Binding("v", "back", show=False),
        *ANSWER_KEYS,
        *EVIDENCE_KEYS,
        *NOTE_KEYS,
    ]

    def __init__(self, note: Note, task_id: int) -> None:
        super().__init__()
        self._opened_at = (note.id, task_id)
        self._tasks: list[NamedTask] = self.app.project.codebook
        self._timeline: Timeline | None = None
        self._chosen = (0, 0)
        """The cursors of the two tables, as the note in view follows from them."""
        self._met: SheetRow | None = None
        """The row in view as it was when the user came to it. Later reviews may go unnoticed."""
        names = max(name_of(one).cell_length for one in self._tasks)
        labels = max(map(_widest_answer, self._tasks))
        answer = Column("  Answer", min(max(labels, 6), _WIDEST_NAME) + 2)
        question = Column("Question", min(max(names, 8), _WIDEST_NAME))
        columns = (question, answer, Column("Note", 10), Column("Evidence"))
        self._beside = question.width + answer.width + 22
        self._answers = Table(columns, self._answer_rows, id="answers")
        self._answers.styles.height = len(self._tasks) + 3
        self._notes = Table((Column("Note", 10), answer), self._note_rows, id="notes")
        self._notes.styles.width = answer.width + 19
        patient = f"Patient {note.patient}" if note.patient else f"Note {note.key} has no patient"
        self._title, self._standing = TitleBar(patient), Static(id="standing")
        self._card, self._bar = NoteCard(), AnswerBar()

    @property
    def note(self) -> Note | None:
        return self._card.note

    def compose(self) -> ComposeResult:
        yield from (self._title, self._answers)
        yield Horizontal(self._notes, self._card, id="timeline")
        yield from (self._standing, self._bar, KeyBar())

    def on_mount(self) -> None:
        self._answers.show(0, empty="Reading…")

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        note_id, task_ids = self._opened_at[0], [one.id for one in self._tasks]
        self._show_note()
        self.app.fetch(lambda own: own.timeline(note_id, task_ids), self._read)

    def catch_up(self) -> None:
        if self._chosen != (self._answers.cursor, self._notes.cursor):
            self.on_table_moved()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn":
            return not isinstance(self.focused, Input)
        return super().check_action(action, parameters)

    def on_table_moved(self) -> None:
        if self._timeline is None:
            return
        if self._answers.cursor != self._chosen[0]:
            deciding = self._timeline.answers[self._tasks[self._answers.cursor].id].note
            self._chosen = (self._answers.cursor, self._notes.cursor)
            self._card.body.lose_sight()  # the same note, but a label would answer another task
            self._notes.show(self._notes.total, self._place_of(deciding.id) if deciding else None)
        self._show_note()

    def action_turn(self, by: int) -> None:
        self._notes.action_move(by)

    def _give(self, row: SheetRow, answer: Answer) -> None:
        if row.note.hidden:
            self.warn("This note is in a blind audit. Answer it there.")
        elif not row.applies:
            self.warn(f"This is asked only if {row.task.rules.only_if}.")
        else:
            Verdict(self.app, Sheet([row]), {row.task.id: answer}, lambda _: self._changed()).save()

    def _changed(self) -> None:
        self._met = None
        self._show_note()
        self.app.project_changed()

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def _undo(self) -> None:
        undone = self.app.project.undo_step()
        found = self.app.project.notes([undone.note_id] if undone else [])
        self.notify(f"Undone, on note {found[0].key}." if found else "There is nothing to undo.")
        self._changed()

    def _read(self, timeline: Timeline | None) -> None:
        if not self.is_attached:
            return
        if timeline is None:
            self._timeline = None
            self._bar.clear()
            for table in (self._answers, self._notes):
                table.show(0, empty="Erased.")
            self._card.show_message("", "This note has been erased.")
            return
        note_id = self.note.id if self.note else self._opened_at[0]
        asked = {row.task.id: row.task for row in timeline.sheets[0].rows}
        self._tasks = [asked[one.id] for one in self._tasks]
        if self._timeline is None:
            if len(timeline.sheets) > 1:
                ask_positive(self.app, self._tasks, lambda: None, by_patient=True)
            answers = timeline.answers
            self._tasks.sort(key=lambda one: not is_finding(one.task, answers[one.id].label))
            self._chosen = ([one.id for one in self._tasks].index(self._opened_at[1]), 0)
            self._answers.show(len(self._tasks), self._chosen[0])
        self._timeline = timeline
        self._title.describe(_describe_notes(timeline))
        self._answers.show(len(self._tasks))
        self._notes.show(len(timeline.sheets), self._place_of(note_id))
        self._show_note()

    def _place_of(self, note_id: int) -> int | None:
        sheets = self._timeline.sheets if self._timeline else ()
        return next((at for at, one in enumerate(sheets) if one.note.id == note_id), None)

    def _show_note(self) -> None:
        if self._timeline is None:
            return
        self._chosen = (self._answers.cursor, self._notes.cursor)
        task, note_id = self._tasks[self._chosen[0]], self._timeline.sheets[self._chosen[1]].note.id
        project = self.app.project.of_task(task.id)
        if not (found := project.sheet(note_id, [task.id])):
            self._card.show_message("", "This note has been erased.")
            self._bar.clear()
            return
        [row] = found.rows
        if not (self._met and (self._met.task.id, self._met.note.id) == (task.id, note_id)):
            self._met = row
        self._card.show_note(row.note, marks=marks_of(project.evidence(row.note), task.id))
        give = partial(self._give, SheetRow(task, with_review_of(self._met.note, row.note)))
        offered = [one.answer for one in FormRow(task, row.note).candidates]
        self._bar.show(task.task, row.note.text, give, row.shown, offered)
        self._answers.border_title = line(task.task.question)
        standing = _STANDINGS[self._timeline.answers[task.id].status]
        if self._timeline.answers[task.id].unordered:
            standing = "The notes differ, and no date tells which decides"
        words = f"{standing}. The rule: {roll_up.describe(task)}."
        self._standing.update(line(words, style="$muted"), layout=False)

    def _rows_of(self, task: NamedTask) -> list[SheetRow]:
        sheets = self._timeline.sheets if self._timeline else ()
        return [row for sheet in sheets for row in sheet.rows if row.task.id == task.id]

    def _answer_rows(self, wanted: range) -> list[Row]:
        return list(map(self._answer_row, self._tasks[wanted.start : wanted.stop]))

    def _answer_row(self, task: NamedTask) -> Row:
        assert self._timeline
        label, status, note, _ = found = self._timeline.answers[task.id]
        if note is None:
            words = "  not asked" if status == "not applicable" else "  …"
            return name_of(task), Content(words).stylize("$muted"), "", ""
        name = said(SheetRow(task, note), found.answer)
        evidence = self.app.project.of_task(task.id).evidence(note)
        return (
            name_of(task),
            written(task.task, name, label, confirmed=status == "reviewed"),
            _day(note).stylize("$muted"),
            deciding_words(note.text.body, evidence, max(self.size.width - self._beside, 20)),
        )

    def _note_rows(self, wanted: range) -> list[Row]:
        rows = self._rows_of(self._tasks[self._chosen[0]])[wanted.start : wanted.stop]
        return [(_day(row.note), answer_of(row)[0]) for row in rows]


def _widest_answer(one: NamedTask) -> int:
    return max(map(len, one.task.names), default=12) + len(one.task.unit)


def _day(note: Note) -> Content:
    """Its id stands in for a missing date."""
    return line(note.date[:10] or note.key)


def _describe_notes(timeline: Timeline) -> str:
    days = sorted({sheet.note.date[:10] for sheet in timeline.sheets if sheet.note.date})
    span = " to ".join(dict.fromkeys((*days[:1], *days[-1:])))
    return count(len(timeline.sheets), "note") + f", {span}" * bool(span)
