"""Asking before an import: what a file does not show, and whether it may replace reviews."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Button, Static

from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import Records
from robust_icl_tui.files.table import UnclearFileError
from robust_icl_tui.tui.text import plain
from robust_icl_tui.tui.widgets.dialogs import box
from robust_icl_tui.tui.widgets.form import Form
from robust_icl_tui.tui.widgets.frame import Dialog
from robust_icl_tui.words import count
from robust_icl_tui.workflow.imports.importing_reviews import Conflict
from robust_icl_tui.workflow.imports.previewing import Preview

_MOST_LISTED = 500


class UnclearFileDialog(Dialog[str]):
    """Dismissed with one of the answers, or None. Cancel has the focus, so none is a default."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("left", "app.focus_previous"),
        ("right", "app.focus_next"),
    ]

    def __init__(self, unclear: UnclearFileError) -> None:
        super().__init__()
        self._unclear = unclear

    def compose(self) -> ComposeResult:
        answers = (Button(words, id=answer) for answer, words in self._unclear.answers.items())
        buttons = Horizontal(Button("Cancel"), *answers, classes="buttons")
        yield box("The file does not say", Static(plain(self._unclear.question)), buttons)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id)


class ConflictsDialog(Dialog[str]):
    """Dismissed with "keep" or "replace". Anything else cancels the import."""

    DEFAULT_CSS = "ConflictsDialog VerticalScroll { height: auto; max-height: 9; margin-top: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        ("left", "app.focus_previous"),
        ("right", "app.focus_next"),
    ]

    def __init__(self, conflicts: Sequence[Conflict]) -> None:
        super().__init__()
        self._conflicts = conflicts

    def compose(self) -> ComposeResult:
        total = len(self._conflicts)
        lines = [str(conflict) for conflict in self._conflicts[:_MOST_LISTED]]
        lines += [f"and {total - _MOST_LISTED:,} more"] * (total > _MOST_LISTED)
        about = (
            f"The file changes {count(total, 'review')}. Each line has the note, its review and "
            "who made it, and then the file's answer. Its other answers are added either way."
        )
        buttons = (
            Button("Cancel", id="cancel"),
            Button("Keep the reviews", "primary", id="keep"),
            Button("Replace them", "error", id="replace"),
        )
        yield box(
            "Replace reviews?",
            Static(plain(about)),
            VerticalScroll(Static(plain("\n".join(lines)))),
            Horizontal(*buttons, classes="buttons"),
        )

    def on_mount(self) -> None:
        self.query_one("#keep").focus()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id)


async def read_asking(form: Form[Any], preview: Preview, columns: Columns) -> Records | None:
    """The file's records, or None if the user cancelled."""
    answers: dict[str, str] = {}
    while True:
        try:
            return await form.off_thread("Checking", partial(preview.records, columns, **answers))
        except UnclearFileError as unclear:
            form.say("")
            if not (answer := await form.app.push_screen_wait(UnclearFileDialog(unclear))):
                return None
            answers[unclear.option] = answer
