"""A page on which notes are labelled with nothing of the model's in view."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from robust_icl_tui.tui.widgets.dialogs import Ask
from robust_icl_tui.tui.widgets.note_card import NotePage
from robust_icl_tui.workflow.set_size import auditing


class BlindPage(NotePage):
    """It defines `project`, `give` and `action_undo`."""

    DEFAULT_CSS = """
    BlindPage {
        & NoteCard { height: 1fr; }
        & > Static { height: auto; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
        &.-tall > Static, &.-tall LabelBar { margin-bottom: 1; }
        &.-tall #progress { margin-top: 1; }
    }
    """
    AUTO_FOCUS = "NoteText"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("0", "cannot_tell", "Cannot tell", tooltip="Cannot tell. It counts as an error"),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Take back the last answer"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "why" or (not self.note and action in ("cannot_tell", "flag", "comment")):
            return False
        return super().check_action(action, parameters)

    def action_cannot_tell(self) -> None:
        if self.note:
            self.judge(self.note, None)

    async def action_comment(self) -> None:
        if not (note := self.note):
            return

        def add(comment: str) -> None:
            self.app.project.run(auditing.add_comment, note.id, comment)
            self.notify("Comment added. It shows outside the audit.")

        def typed(comment: str | None) -> None:
            if comment and comment.strip():
                self.app.write(partial(add, comment.strip()))

        asking = "It is added to any earlier comment, which an audit does not show."
        await self.app.push_screen(Ask(f"Comment on {note.key}", asking, ok="Add"), typed)
