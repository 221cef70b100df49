"""The patient view: each task's answer with its evidence, over the notes in date order."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Static

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.patient import rows
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.answers import is_finding, name_of
from robust_icl_tui.tui.widgets.evidence import EvidencePage, marks_of
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelBar
from robust_icl_tui.tui.widgets.note_card import NoteCard
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow import evidence, reviewing
from robust_icl_tui.workflow.codebook import patients, sheet
from robust_icl_tui.workflow.codebook.patients import Timeline
from robust_icl_tui.workflow.codebook.sheet import SheetRow
from robust_icl_tui.workflow.lookups import Job, Note
from robust_icl_tui.workflow.project import Project

_WIDEST_NAME = 20


def _reading(note_id: int, task_ids: list[int]) -> Job[Timeline | None]:
    return lambda store: patients.timeline(store, note_id, task_ids)


class PatientScreen(EvidencePage):
    HELP = """Each question's answer for this patient is at the top, findings first, with the note
    and the sentence that decided it. ✓ marks what a person has confirmed. A label's key answers the
    chosen question for the note in view."""
    CSS = """
    PatientScreen #answers { max-height: 42%; }
    PatientScreen #timeline { height: 1fr; }
    PatientScreen #notes { height: 100%; }
    PatientScreen NoteCard { width: 1fr; }
    PatientScreen #standing { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    PatientScreen.-tall #standing, PatientScreen.-tall LabelBar { margin-bottom: 1; }
    """
    AUTO_FOCUS = "#answers"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "Earlier", tooltip="The note before", priority=True),
        Binding("right", "turn(1)", "Later", tooltip="The note after", priority=True),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Undo the last verdict or skip"),
        Binding("v", "back", show=False),
    ]

    def __init__(self, note: Note, task_id: int) -> None:
        super().__init__()
        self._opened_at = (note.id, task_id)
        self._tasks: list[NamedTask] = self.app.project.codebook
        self._timeline: Timeline | None = None
        self._chosen = (0, 0)
        """The cursors of the two tables, as the note in view follows from them."""
        self._row: SheetRow | None = None
        names = max(name_of(one).cell_length for one in self._tasks)
        labels = max((len(name) for one in self._tasks for name in one.task.names), default=12)
        answer = Column("  Answer", min(max(labels, 6), _WIDEST_NAME) + 2)
        question = Column("Question", min(max(names, 8), _WIDEST_NAME))
        columns = (question, answer, Column("Note", 10), Column("Evidence"))
        self._answers = Table(columns, self._answer_rows, id="answers")
        self._answers.styles.height = len(self._tasks) + 3
        self._notes = Table((Column("Note", 10), answer), self._note_rows, id="notes")
        self._notes.styles.width = answer.width + 19
        patient = f"Patient {note.patient}" if note.patient else f"Note {note.key} has no patient"
        self._title, self._standing = TitleBar(patient), Static(id="standing")
        self._card, self._labels = NoteCard(), LabelBar()

    @property
    def project(self) -> Project:
        return self.app.project.of_task(self._tasks[self._chosen[0]].id)

    def compose(self) -> ComposeResult:
        yield from (self._title, self._answers)
        yield Horizontal(self._notes, self._card, id="timeline")
        yield from (self._standing, self._labels, KeyBar())

    def on_mount(self) -> None:
        self._answers.show(0, empty="Reading…")

    def reload(self) -> None:
        ids = [one.id for one in self._tasks]
        self.app.read(_reading(self._opened_at[0], ids), self._read)

    def evidence_changed(self) -> None:
        self._show_note()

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

    def give(self, note: Note, label: int | None) -> None:
        if self._row and self._row.note.hidden:
            self.warn("This note is in a blind audit. Answer it there.")
        elif self._row and not self._row.applies:
            self.warn(f"This is asked only if {self._row.task.rules.only_if}.")
        else:
            self.project.run(reviewing.review, note, label, fair=False)
            self.keep(note)

    def keep(self, theirs: Note) -> None:
        self._show_note()
        self.app.project_changed()

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def _undo(self) -> None:
        run = self.app.project.run
        undone = run(sheet.undo)
        found = undone and run(sheet.sheet, undone.note_id)
        self.notify(f"Undone, on note {found.note.key}." if found else "There is nothing to undo.")
        self._show_note()
        self.app.project_changed()

    def _read(self, timeline: Timeline | None) -> None:
        if not self.is_attached:
            return
        if timeline is None:
            self.note = self._timeline = None
            for table in (self._answers, self._notes):
                table.show(0, empty="Erased.")
            self._card.show_message("", "This note has been erased.")
            return
        note_id = self.note.id if self.note else self._opened_at[0]
        if self._timeline is None:
            answers = timeline.answers
            self._tasks.sort(key=lambda one: not is_finding(one.task, answers[one.id].label))
            self._chosen = ([one.id for one in self._tasks].index(self._opened_at[1]), 0)
            self._answers.show(len(self._tasks), self._chosen[0])
        self._timeline = timeline
        self._title.describe(rows.describe_notes(timeline))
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
        task, run = self._tasks[self._chosen[0]], self.project.run
        found = run(sheet.sheet, self._timeline.sheets[self._chosen[1]].note.id, [task.id])
        self._row = found.rows[0] if found else None
        self.note = note = self._row.note if self._row else None
        if self._row is None or note is None:
            self._card.show_message("", "This note has been erased.")
            return
        self._card.show_note(note, marks=marks_of(run(evidence.evidence, note), task.id))
        self._labels.show(self.answers(note), self._row.shown.label if self._row.shown else None)
        self._answers.border_title = line(task.task.question)
        standing = rows.describe_answer(task, self._timeline.answers[task.id])
        self._standing.update(line(standing, style="$muted"), layout=False)

    def _answer_rows(self, wanted: range) -> list[Row]:
        assert self._timeline
        found = []
        for task in self._tasks[wanted.start : wanted.stop]:
            answer, run = self._timeline.answers[task.id], self.app.project.of_task(task.id).run
            why = run(evidence.evidence, answer.note) if answer.note else None
            found.append(rows.answer_row(task, answer, why))
        return found

    def _note_rows(self, wanted: range) -> list[Row]:
        assert self._timeline
        task_id, sheets = self._tasks[self._chosen[0]].id, self._timeline.sheets
        shown = (one for each in sheets[wanted.start : wanted.stop] for one in each.rows)
        return [rows.note_row(one) for one in shown if one.task.id == task_id]
