"""Forms that write a file, and the simplest of them: a backup."""

import os
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.widgets.dialogs import Confirm, Field, Notice
from robust_icl_tui.tui.widgets.fields import Row, hint, typed_path
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.workflow.project import Project


class SaveForm(Form[None]):
    """A name without a folder is saved beside the project."""

    def __init__(self, project: Project, title: str, name: Field, step: Step) -> None:
        step.NEXT, step.BACK = title, "Cancel"
        self.project, self._file_name, self._folder = project, name, project.path.resolve().parent
        super().__init__(title, f"to {self._folder}, or type a whole path", step)

    def target(self) -> Path:
        if not self._file_name.value.strip():
            raise InputError("Type a name for the file.")
        return typed_path(self._folder, self._file_name.value)

    async def write(
        self, path: Path, work: Callable[[Project, bool], str], remarks: Sequence[str] = ()
    ) -> None:
        """`work` is told whether it may overwrite, says what it wrote, and may add to `remarks`."""
        self.project.check_target(path)
        if exists := os.path.lexists(path):
            words = f"{path} exists. Anything that was typed into it will be lost."
            question = Confirm("Replace the file?", words, "Replace", danger=True)
            if not await self.app.push_screen_wait(question):
                return
        what = await self.with_project("Writing", self.project, lambda own: work(own, exists))
        words = "\n\n".join((f"Wrote {what} to {path}", *remarks))
        await self.app.push_screen_wait(Notice("Saved", words))
        self.dismiss()


class BackupScreen(SaveForm):
    def __init__(self, project: Project) -> None:
        name = Field(f"{project.path.stem}-{date.today()}.db")
        locked = project.is_encrypted
        care = "It has the same passphrase." if locked else "It is not encrypted, so keep it safe."
        about = hint(f"A backup is a whole project, with your notes and reviews. {care}")
        super().__init__(project, "Back up", name, Step(about, Row("File name", name)))

    async def submit(self) -> None:
        path = self.target()

        def back_up(project: Project, force: bool) -> str:
            project.backup(path, force=force)
            return "a copy of the project"

        await self.write(path, back_up)
