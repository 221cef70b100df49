"""Saving a source's report card."""

import os
import re
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, Checkbox, Input, Static

from robust_icl_tui.tui.text import count
from robust_icl_tui.tui.widgets.dialogs import Confirm, Field, box
from robust_icl_tui.tui.widgets.frame import Dialog
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.sources import Source


class ReportCardDialog(Dialog[None]):
    CSS = "ReportCardDialog Input { margin: 1 0; }"

    def __init__(self, project: Project, source: Source) -> None:
        super().__init__()
        self._project, self._source = project, source
        stem = "-".join(["report", "card", *re.findall(r"\w+", source.name)])[:80]
        self._field = Field(f"{stem}.xlsx")
        self._with_text = Checkbox("Include the examples' text", compact=True)

    def compose(self) -> ComposeResult:
        about = (
            "Its examples by their own ids, the most doubtful first, with the likely labels and "
            "your verdicts. Save as .xlsx, .csv or .jsonl:"
        )
        buttons = Button("Cancel", id="no"), Button("Save", "primary", id="yes")
        yield box(
            f"Report card for {self._source.name}",
            Static(about),
            self._field,
            self._with_text,
            Horizontal(*buttons, classes="buttons"),
        )

    @on(Button.Pressed, "#no")
    def _decline(self) -> None:
        self.dismiss()

    @on(Input.Submitted)
    @on(Button.Pressed, "#yes")
    def _accept(self) -> None:
        path = Path(os.path.expanduser(self._field.value.strip()))  # noqa: PTH111 (never raises)
        if os.path.isfile(path):  # noqa: PTH113 (nor does this, for a name that is too long)
            asking = Confirm("Replace the file?", f"{path} exists already.", "Replace", danger=True)
            self.app.push_screen(asking, lambda agreed: agreed and self._save(path, force=True))
        else:
            self._save(path, force=False)

    def _save(self, path: Path, *, force: bool) -> None:
        with self.app.showing_errors():
            rows = self._project.report_card(
                self._source.name, path, with_text=self._with_text.value, force=force
            )
            self.notify(f"Saved {count(rows, 'example')} to {path.resolve()}")
            self.dismiss()
