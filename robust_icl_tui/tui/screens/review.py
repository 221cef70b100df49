"""The review screen."""

from textual.app import ComposeResult

from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelBar
from robust_icl_tui.tui.widgets.note_view import NoteView


class ReviewScreen(Page[None]):
    def compose(self) -> ComposeResult:
        yield TitleBar("Review", self.app.project.task.question)
        yield NoteView(classes="panel")
        yield LabelBar()
        yield KeyBar()

    def reload(self) -> None:
        notes = self.app.project.store.notes
        for note in notes.get(notes.queue("import", 1)):
            self.query_one(NoteView).show(note.text)
            self.query_one(LabelBar).show(self.app.project.task.answers(note.text), note.suggestion)
