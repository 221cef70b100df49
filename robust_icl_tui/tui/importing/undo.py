"""Choosing an import, and taking it back."""

from datetime import datetime
from functools import partial

from textual import on
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.fields import Listing, hint, padded
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.workflow.project import Project


class UndoImportScreen(Form[None]):
    HELP = """Choose an import with Enter or a click. Its notes, examples or reviews go, with the
    labels that only it uses. The file can be imported again later."""

    def __init__(self, project: Project) -> None:
        self._project, self._menu = project, Listing()
        step = Step(hint("Choose the import to take back. The last one is at the top."), self._menu)
        step.NEXT = ""
        super().__init__("Undo an import", "", step)

    def on_mount(self) -> None:
        self._fill()

    def _fill(self) -> None:
        options = []
        for one in self._project.imports():
            when = f"{datetime.fromisoformat(one.at).astimezone():%Y-%m-%d %H:%M}"
            words = padded(one.what, 38, "bold") + line(f"{when}  {one.who}")
            options.append(Option(words, str(one.number)))
        self._menu.fill(options or [Option("There is no import to take back.", disabled=True)])

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        self.attempt(partial(self._undo, int(event.option_id or 0)))

    async def _undo(self, number: int) -> None:
        work = self._project.work_at_stake(number)
        chosen = next(one for one in self._project.imports() if one.number == number)
        fate = "Any review that this replaced will return." if chosen.of == "reviews" else work
        words = f"{chosen.who} added {chosen.what}. {fate}"
        question = Confirm("Take this import back?", words, "Take it back", danger=True)
        if not await self.app.push_screen_wait(question):
            return
        taken = await self.with_project(
            "Taking it back", self._project, lambda own: own.undo_import(number, force=bool(work))
        )
        self.app.project_changed()
        self._fill()
        self.say(f"✓ {taken}")
