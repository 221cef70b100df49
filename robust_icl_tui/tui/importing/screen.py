"""Importing a file: pick it, map its columns, merge its labels, and see the account."""

import os
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual import on
from textual.widgets import Button

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Kind
from robust_icl_tui.tui.importing.account import Account
from robust_icl_tui.tui.importing.browser import FileBrowser
from robust_icl_tui.tui.importing.columns import ColumnMapper
from robust_icl_tui.tui.importing.questions import ConflictsDialog, read_asking
from robust_icl_tui.tui.importing.spellings import Spellings
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.form import Form
from robust_icl_tui.words import count
from robust_icl_tui.workflow.imports import previewing
from robust_icl_tui.workflow.imports.accounts import Imported
from robust_icl_tui.workflow.imports.importing_reviews import BrokenChecksError
from robust_icl_tui.workflow.imports.previewing import ImportPlan
from robust_icl_tui.workflow.project import Project

_ABOUT: dict[Kind, str] = {
    "examples": "Choose a spreadsheet, or a labelling tool's export, with texts and their labels.",
    "notes": "Choose a spreadsheet with a note in each row, or open a folder of documents.",
    "reviews": "Choose a spreadsheet with a note's id and a checked answer in each row, such as "
    "an export in which someone has filled in review_label.",
}


class ImportScreen(Form[list[ImportPlan]]):
    """Dismissed with what was imported, in order."""

    HELP = """Nothing is added until you press Import, and a file that fails adds nothing.
    If letters look wrong in the preview, choose another encoding."""

    def __init__(self, project: Project, kind: Kind, folder: Path | None = None) -> None:
        self._project, self._kind = project, kind
        self._browser = FileBrowser(
            _ABOUT[kind], folder or project.path.parent, takes_folders=kind == "notes"
        )
        self._mapper, self._spellings, self._account = ColumnMapper(), Spellings(), Account()
        if kind != "notes" and project.covers_several:
            self._mapper.task_names = [one.name for one in project.codebook]
        self._to_spell: list[tuple[NamedTask, Counter[str]]] = []
        labels = [] if kind == "notes" or project.task.own_choices else [self._spellings]
        self._mapper.NEXT = "Next" if labels else "Import"
        super().__init__(f"Add {kind}", "", self._browser, self._mapper, *labels, self._account)
        self._done: list[ImportPlan] = []
        self._plan: ImportPlan

    def back(self) -> None:
        if self.step in (self._browser, self._account):
            self.dismiss(self._done)
        else:
            super().back()

    def action_submit(self) -> None:
        if self.step is self._browser:
            self._browser.choose()
        else:
            super().action_submit()

    async def submit(self) -> None:
        if self.step is self._mapper:
            await self._use_columns()
        elif self.step is self._spellings:
            decided = {self._to_spell[0][0].name: self._spellings.decided()}
            self._plan = replace(self._plan, tasks={**self._plan.tasks, **decided})
            if self._to_spell[1:]:
                self._to_spell.pop(0)
                self._spell()
            else:
                await self._import(self._plan)
        else:
            self.back()

    @on(FileBrowser.Picked)
    def _picked(self, event: FileBrowser.Picked) -> None:
        self.attempt(partial(self._read, event.path))

    @on(ColumnMapper.Reread)
    def _reread(self) -> None:
        self.attempt(partial(self._read, self._mapper.path))

    @on(Button.Pressed, "#another")
    def _another(self) -> None:
        self._browser.clear()
        self.go(self._browser)

    async def _read(self, path: Path) -> None:
        """A file that cannot be read still gets its page, where its encoding can be chosen."""
        mapper, seen = self._mapper, None
        mapper.begin(path)
        chosen = mapper.sheet or None, mapper.encoding or None, self._chosen_tasks()
        read = partial(previewing.preview, path, self._kind, *chosen)
        try:
            seen = await self.off_thread(f"Reading {path.name}", read)
        finally:
            if os.path.lexists(path) and self.is_running:
                await mapper.show(seen, previewing.roles(self._project.task, self._kind))
                if self.step is not mapper:
                    self.go(mapper)

    async def _use_columns(self) -> None:
        mapper, tasks = self._mapper, self._chosen_tasks()
        if not (seen := mapper.preview):
            await self._read(mapper.path)
            return
        if self._kind == "examples" and mapper.source is not None and not mapper.source.strip():
            raise InputError("Type a name for the source, such as the hospital's.")
        if not (file := await read_asking(self, seen, mapper.columns)):
            return
        found = await self.with_project(
            "Checking",
            self._project,
            lambda own: own.spellings(tasks, self._kind, file),
        )
        names = () if self._kind == "notes" else found
        self._plan = ImportPlan(self._kind, file, mapper.source, tasks={name: {} for name in names})
        # Of several tasks, only those with something to decide get a page.
        self._to_spell = [
            (one, rows)
            for one in tasks
            if (rows := found.get(one.name))
            and (len(found) == 1 or None in map(one.task.find, rows))
        ]
        if self._to_spell:
            self._spell()
        else:
            await self._import(self._plan)

    def _chosen_tasks(self) -> list[NamedTask]:
        """As they are worded now, since an earlier file may have added labels."""
        tasks = [one for one in self._project.codebook if one.id in self._project.task_ids]
        return [one for one in tasks if self._mapper.task_name in ("", one.name)]

    def _spell(self) -> None:
        one, rows = self._to_spell[0]
        self._spellings.NEXT = "Next" if self._to_spell[1:] else "Import"
        self._spellings.show(one.task, rows, one.name if self._mapper.task_names else "")
        self.go(self._spellings)

    async def _import(self, plan: ImportPlan) -> None:
        project = self._project
        trial = await self.with_project("Checking", project, lambda own: own.try_import(plan))
        if trial.outdated:
            words = f"{count(trial.outdated, 'prediction')} will go stale. No review is lost."
            if not await self.app.push_screen_wait(Confirm("Add new labels?", words, "Import")):
                return
        choice = "keep"
        if trial.conflicts:
            choice = await self.app.push_screen_wait(ConflictsDialog(trial.conflicts))
        if choice not in ("keep", "replace"):
            return
        plan = replace(plan, agreed=frozenset(trial.conflicts if choice == "replace" else ()))
        try:
            account = await self._run(plan)
        except BrokenChecksError as broken:
            self.say("")
            question = Confirm("Import them anyway?", broken.question, "Import", danger=True)
            if not await self.app.push_screen_wait(question):
                return
            account = await self._run(plan := replace(plan, despite_checks=True))
        if account.number:
            self._done.append(plan)
        self._account.show(self._kind, account)
        self.go(self._account)

    async def _run(self, plan: ImportPlan) -> Imported:
        return await self.with_project("Importing", self._project, lambda own: own.run_import(plan))
