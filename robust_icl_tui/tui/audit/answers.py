"""Labelling an audit's sample, with nothing of the model's in view."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.tui.audit.blind_page import BlindPage
from robust_icl_tui.tui.text import line, meter
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelBar
from robust_icl_tui.tui.widgets.note_card import NoteCard
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.set_size import auditing


class AnswersScreen(BlindPage):
    HELP = """Give each note its label. No suggestion, other column or comment is shown, and no
    note can be skipped: "cannot tell" counts as an error. Each answer is saved at once. You can
    undo a slip until you leave this screen, after which the predictions of answered notes can be
    seen."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter", "finish", "Finish", tooltip="Once all are answered, see what they support"
        ),
    ]

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project, self._audit = project, project.run(auditing.require)
        self._given: list[int] = []
        """This visit's answers. No screen can have shown their predictions."""
        self._card, self._labels = NoteCard(), LabelBar()
        self._progress, self._line = Static(id="progress"), Static()

    @property
    def project(self) -> Project:
        return self._project

    def compose(self) -> ComposeResult:
        yield TitleBar("Blind audit", self.project.task.question)
        yield from (self._progress, self._card, self._line, self._labels, KeyBar())

    def on_mount(self) -> None:
        self._line.update(Content("Which label is right? Press its key.").stylize("$muted"))

    def reload(self) -> None:
        note, left = self.project.run(auditing.next_note, self._audit)
        self.note, size = note, self._audit.sampled
        done = size - left
        self._progress.update(meter(done / size, 40) + f"  {done:,} of {size:,} answered")
        self._labels.show(self.answers(note) if note else ())
        if note:
            self._card.show_note(note)
        else:
            ending = "Press Enter to see which bounds it supports."
            self._card.show_message("✓ The sample is complete", ending)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {"undo": bool(self._given), "finish": not self.note}
        return allowed.get(action, True) and super().check_action(action, parameters)

    def give(self, note: Note, label: int | None) -> None:
        try:
            self.project.run(auditing.answer, note, label)
            self._given.append(note.id)
        finally:
            self.reload()
        words = "cannot tell" if label is None else self.answers(note)[label]
        self._line.update(Content.assemble(line(note.key, 24), ": ", line(words, 40, "bold")))

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def _undo(self) -> None:
        self.project.run(auditing.take_back, self._given.pop())
        self._line.update(Content("↶ Undone. Answer it again."))
        self.reload()

    def action_finish(self) -> None:
        self.dismiss()
