"""The reviewers' disagreements, to be settled one by one."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.agreement.listed import ListedNotesPage
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Ask
from robust_icl_tui.tui.widgets.frame import TitleBar
from robust_icl_tui.tui.widgets.table import Column, Row
from robust_icl_tui.workflow.agreement.settling import Comparison
from robust_icl_tui.workflow.project import Project


class SettlingScreen(ListedNotesPage[Comparison]):
    HELP = """Give the right answer, and say why. It becomes the note's review under
    your name, and the app learns from it. Both original answers are kept, and the figures of
    agreement stay as they were."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u,ctrl+z", "undo", "Unsettle", tooltip="Take back your settling of this note")
    ]

    def __init__(self, project: Project) -> None:
        title = TitleBar(
            "Disagreements", f"{project.reviewer} settles: give the right answer"
        )
        super().__init__(project, title, (Column("Answers"), Column("Settled", 14)))
        self._reason = ""

    def on_mount(self) -> None:
        self._read(to_next=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_possible = action != "undo" or bool(self.item and self.item.settlement)
        return is_possible and super().check_action(action, parameters)

    def cells(self, item: Comparison) -> Row:
        last = item.settlement
        settled = line(f"✓ {item.name(last.answer)}", style="$success") if last else ""
        return line(item.originals), settled

    def about(self, item: Comparison) -> list[Content]:
        if item.settlement:
            return [line(item.originals), line(f"✓ Settled as {item.outcome}", style="$success")]
        said, note = [line(item.originals, style="bold")], item.note
        if note.reviewed != next(iter(item.given.values())):
            said.append(line(f"{note.reviewer} has changed the review since.", style="$warning"))
        return said

    def give(self, item: Comparison, answer: Answer) -> None:
        def save(reason: str) -> None:
            try:
                self.project.of_task(item.task.id).settle_as_shown(item.note, answer, reason)
                self._reason = reason
            finally:
                self._read(to_next=True)
            self.app.project_changed()

        def typed(reason: str | None) -> None:
            if reason is not None:
                self.app.write(partial(save, reason))

        title = f"Settle {item.note.key} as {item.name(answer)}"
        asking = f"{item.originals}\n\nWhy is that the answer?"
        self.app.push_screen(Ask(title, asking, self._reason, ok="Settle"), typed)

    def action_undo(self) -> None:
        def take_back(item: Comparison) -> None:
            self.project.of_task(item.task.id).unsettle(item.note.id)
            self.app.project_changed()
            self._read()

        if item := self.item:
            self.app.write(partial(take_back, item))

    def _read(self, *, to_next: bool = False) -> None:
        items, cursor = self.project.disagreements(), self.table.cursor
        waiting = [place for place, one in enumerate(items) if not one.settlement]
        if to_next and waiting:
            cursor = next((place for place in waiting if place >= cursor), waiting[0])
        self.table.border_title = f"{len(items) - len(waiting):,} of {len(items):,} settled"
        self.show_items(items, "The reviewers agree on every note so far.", cursor)
