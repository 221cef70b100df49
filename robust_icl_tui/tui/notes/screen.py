"""Every note of the project, with search and filters. Any review can be changed here."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.notes.filters import FILTER_KEYS, Filters
from robust_icl_tui.tui.text import chance, line
from robust_icl_tui.tui.widgets.answers import deciding_words, name_of, said
from robust_icl_tui.tui.widgets.entry import ANSWER_KEYS, AnswerBar
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.note_card import EVIDENCE_KEYS, NOTE_KEYS, NoteCard, marks_of
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.tui.widgets.task_choice import TASK_KEY, about_task, choose_task, has_several
from robust_icl_tui.tui.widgets.verdicts import Verdict
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow
from robust_icl_tui.workflow.evidence import Evidence
from robust_icl_tui.workflow.form import FormRow, with_review_of
from robust_icl_tui.workflow.lookups import Note, NoteFilter
from robust_icl_tui.workflow.project import Project

_COLUMNS = (
    Column("", 1),
    Column("Id", 10),
    Column("Status", 11),
    Column("Answer", 14),
    Column("Sure", 4, right=True),
    Column("Words"),
)
_SIGNS = {
    "pending": ("·", "$muted"),
    "predicted": ("○", "$foreground"),
    "reviewed": ("✓", "$success"),
    "accepted": ("●", "$primary"),
    "failed": ("✗", "$error"),
    "not applicable": ("–", "$muted"),
}


class NotesScreen(JudgingPage):
    HELP = """Press an answer's key to give it to the chosen note, or to change its review. The
    search looks in the text, the id, your other columns and the comment. It takes words, phrases
    in quotes, brackets, and OR and NOT in capitals: effusion NOT "no pleural". Tab goes to the
    note, where / searches that note alone."""
    CSS = """
    NotesScreen Table { height: 1fr; }
    NotesScreen NoteCard { height: 1fr; }
    NotesScreen.-tall NoteCard > .about { margin-bottom: 0; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search", tooltip="Search all notes", priority=True),
        TASK_KEY,
        *FILTER_KEYS,
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Undo the last verdict or skip"),
        Binding("e", "export", "Export", tooltip="Export the notes that pass the filters"),
        *ANSWER_KEYS,
        *EVIDENCE_KEYS,
        *NOTE_KEYS[:-1],
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._ids: list[int] = []
        has_checks = any(one.rules.checks for one in project.codebook)
        self._title = TitleBar("Notes")
        self._filters = Filters(project.named_task, has_checks=has_checks)
        self._table, self._card, self._bar = Table(_COLUMNS, self._rows), NoteCard(), AnswerBar()
        self._empty = "Reading…"
        self._staying: int | None = None
        self._met: Note | None = None
        """The chosen note as it was when the user came to it. Later reviews may go unnoticed."""

    @property
    def note(self) -> Note | None:
        return self._card.note

    def compose(self) -> ComposeResult:
        yield from (self._title, self._filters, self._table, self._card, self._bar, KeyBar())

    def on_mount(self) -> None:
        self.on_filters_changed()

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        """The list keeps its notes until a filter changes, so none vanishes under the cursor."""
        self._table.show(len(self._ids), empty=self._empty)
        self.on_table_moved()

    def on_filters_changed(self) -> None:
        wanted, task_id = self._filters.wanted, self._filters.named.id
        self._title.describe(f"{about_task(self._project)}Searching…")

        def search(project: Project) -> tuple[int, NoteFilter, list[int]]:
            among = None if wanted.among is None else tuple(project.broken_checks())
            return task_id, wanted, project.of_task(task_id).matching(replace(wanted, among=among))

        self.app.fetch(search, self._found)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("task", "note") and isinstance(self.focused, Input):
            return False
        is_possible = action != "task" or has_several(self._project)
        return is_possible and super().check_action(action, parameters)

    async def action_task(self) -> None:
        await choose_task(self.app, self._project, self._show_task)

    def _show_task(self, project: Project) -> None:
        """The note in view stays so, if it passes the filters for that task."""
        self._project, self._met = project, None
        self._staying = self.note.id if self.note else None
        self._filters.show_task(project.named_task)
        self.reload()
        self.on_filters_changed()

    def on_filters_left(self) -> None:
        self._table.focus()

    def on_table_moved(self) -> None:
        cursor, task = self._table.cursor, self._filters.named
        notes = self._project.notes(self._ids[cursor : cursor + 1])
        if not notes:
            self._card.show_message("", "")
            self._bar.clear()
            return
        note, row = notes[0], FormRow(task, notes[0])
        if not (self._met and self._met.id == note.id):
            self._met = note
        marks = marks_of(self._project.evidence(note), task.id)
        self._card.show_note(note, _standing(row), self._clashes(note), marks=marks)
        give = partial(self._give, SheetRow(task, with_review_of(self._met, note)))
        offered = [one.answer for one in row.candidates]
        self._bar.show(task.task, note.text, give, row.shown if row.applies else None, offered)

    def _clashes(self, note: Note) -> Content:
        sheet = self._filters.has_checks and self.app.project.sheet(note.id)
        rows = [row for row in self.app.project.form(sheet).rows if row.breaks] if sheet else []
        checks = "; ".join(dict.fromkeys(str(check) for row in rows for check in row.breaks))
        given = ", ".join(f"{name_of(row.task).plain} {said(row, row.shown)}" for row in rows)
        return line(checks and f"Breaks {checks}: {given}.", style="$error")

    def catch_up(self) -> None:
        if self.note and self.note.id != self._ids[self._table.cursor]:
            self.on_table_moved()

    def _give(self, row: SheetRow, answer: Answer) -> None:
        if row.applies:
            Verdict(self.app, Sheet([row]), {row.task.id: answer}, lambda _: self._changed()).save()
        else:
            self.warn(_not_applicable(row))

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def _undo(self) -> None:
        key = self._project.undo()
        self.notify("There is nothing to undo." if key is None else f"Undone, on note {key}.")
        self._changed()

    def action_search(self) -> None:
        if self._card.has_focus_within:
            self._card.action_search()
        else:
            self._filters.search()

    def action_filter(self, which: str) -> None:
        self._filters.change(which)

    def action_export(self) -> None:
        from robust_icl_tui.tui.project.export import ExportScreen

        wanted = self._filters.wanted
        if wanted.among is not None:
            wanted = replace(wanted, among=tuple(self._ids))
        self.app.push_screen(ExportScreen(self._project, wanted))

    def _changed(self) -> None:
        self._met = None
        self.reload()
        self.app.project_changed()

    def _found(self, found: tuple[int, NoteFilter, list[int]]) -> None:
        task_id, wanted, ids = found
        if not self.is_attached or (task_id, wanted) != (
            self._filters.named.id,
            self._filters.wanted,
        ):
            return
        filtered = wanted != NoteFilter()
        self._ids = ids
        self._empty = "No note passes. Press x to clear the filters." if filtered else "No notes."
        listed = count(len(ids), "note") + " found" * filtered
        self._title.describe(about_task(self._project) + listed)
        staying, self._staying = self._staying, None
        self._table.show(len(ids), ids.index(staying) if staying and staying in ids else 0)
        self.reload()

    def _rows(self, wanted: range) -> list[Row]:
        ids = self._ids[wanted.start : wanted.stop]
        notes = self._project.notes(ids)
        pairs = zip(notes, self._project.stored_evidence(notes), strict=True)
        rows = {note.id: self._row(note, found) for note, found in pairs}
        return [rows.get(id, ("", "", "erased")) for id in ids]

    def _row(self, note: Note, found: Evidence) -> Row:
        room = self._table.size.width - sum(one.width + Table.GAP for one in _COLUMNS) - 1
        row, (sign, colour) = FormRow(self._filters.named, note), _SIGNS[note.status]
        judged = note.status in ("reviewed", "not applicable")
        status = "not asked" if note.status == "not applicable" else note.status
        return (
            Content("⚑" if note.flagged else "✎" if note.comment else "").stylize("$warning"),
            line(note.key),
            "  in audit" if note.hidden else Content(f"{sign} {status}").stylize(colour),
            line(said(row, row.shown)) if row.shown and row.applies else "–",
            "" if judged or row.confidence is None else chance(row.confidence),
            deciding_words(note.text.body, found, max(room, 1), row.task.task.all_terms)
            or line(note.text.body[:400], style="$muted"),
        )


def _standing(row: FormRow) -> Content:
    note = row.note
    if note.hidden:
        return Content("In an audit: the answer that you give here is your answer to it.")
    if not row.applies:
        return line(_not_applicable(row), style="$muted")
    words = []
    if note.reviewed_at:
        when = datetime.fromisoformat(note.reviewed_at).astimezone()
        words.append(f"{said(row, note.reviewed)}, by {note.reviewer} on {when:%Y-%m-%d at %H:%M}.")
    if note.failure:
        words.append(note.failure)
    elif note.suggested:
        sure = "a rough guess" if row.confidence is None else chance(row.confidence)
        words.append(f"Suggested: {said(row, note.suggested)} ({sure}).")
    return line(" ".join(words), style="$primary")


def _not_applicable(row: SheetRow) -> str:
    return f"Not applicable: this is asked only if {row.task.rules.only_if}."
