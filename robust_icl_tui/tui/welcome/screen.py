"""The first screen when there is no project: the demo, or a short set-up."""

from functools import partial
from pathlib import Path

from textual import on
from textual.widgets import OptionList

from robust_icl_tui.codebook import named_task
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Kind
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.tui.codebook.entry import EntryScreen, adding
from robust_icl_tui.tui.codebook.listing import CodebookList
from robust_icl_tui.tui.codebook.positive import with_positives
from robust_icl_tui.tui.importing.screen import ImportScreen
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.tui.widgets.steps import (
    FilesStep,
    Greeting,
    ModelStep,
    PassphraseStep,
    TaskStep,
)
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.demo import open_demo
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.setting_up import Choices, Draft, can_encrypt


class WelcomeScreen(Form[Project]):
    """Dismissed with an open project, or None."""

    HELP = """Going back loses nothing that you typed or added. If you quit before
    Start reviewing, no project is left behind."""

    def __init__(self, path: Path, model: str | None, hardware: Hardware) -> None:
        self._model, self._hardware = model, hardware
        self._question, self._passphrase, self._files = TaskStep(), PassphraseStep(), FilesStep()
        chosen = models.canonical_name(model) if model else models.default_model()
        self._models = ModelStep(chosen, hardware)
        self._codebook = CodebookList()
        self._asking: TaskStep | CodebookList = self._question
        steps = [
            self._question,
            self._codebook,
            *[self._passphrase] * can_encrypt(),
            self._files,
            self._models,
        ]
        super().__init__("Welcome", "robust-icl-tui", Greeting(path), *steps)
        self._draft = Draft(path)
        self._project: Project | None = None

    def go(self, step: Step) -> None:
        """The set-up asks for one question or for a codebook, and leaves out the other step."""
        if isinstance(step, TaskStep | CodebookList):
            self._asking = step
        for one in (self._question, self._codebook):
            one.NAME = type(one).NAME * (one is self._asking)
        super().go(step)

    def on_unmount(self) -> None:
        self._close()
        self._draft.discard()

    def back(self) -> None:
        if self.step is self.steps[0] and (self._question.is_begun() or self._codebook.tasks):
            self.attempt(self._quit)
        elif self.step is self._asking:
            self.go(self.steps[0])
        elif self.steps[self.steps.index(self.step) - 1] is self._codebook:
            self.go(self._asking)
        else:
            super().back()

    async def submit(self) -> None:
        if self.step is self._models:
            self.dismiss(self._draft.finish(self._models.chosen, self._hardware))
            return
        if self.step is self._files and not await self._is_ready():
            return
        self._tasks()
        place = self.steps.index(self._codebook if self.step is self._asking else self.step)
        following = self.steps[place + 1]
        if following is self._files:
            await self._make()
        elif following is self._models:
            await self._models.show(await self.off_thread("Counting", self._draft.workload))
        self.go(following)

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        match event.option_id:
            case "new":
                self.go(self._question)
            case "codebook":
                self._codebook.show(self._codebook.tasks)
                self.go(self._codebook)
            case "add" | "findings" | "file" as way if self.is_active:
                folder = self._draft.path.parent
                self.app.push_screen(adding(way, self._codebook.tasks, folder, self._add))
            case None if self.is_active and self.step is self._codebook:
                self._edit()
            case "demo":
                self.attempt(self._open_demo)
            case "examples" | "notes" as kind:
                self.attempt(partial(self._import, kind))
            case "remove":
                self.attempt(self._remove_last)

    @on(CodebookList.Moved)
    def _moved(self, event: CodebookList.Moved) -> None:
        tasks = named_task.shifted(self._codebook.tasks, event.task, event.by)
        self._codebook.show(tasks, event.task.name)

    @on(CodebookList.TakenOut)
    def _taken_out(self, event: CodebookList.TakenOut) -> None:
        self._codebook.show([one for one in self._codebook.tasks if one != event.task])

    async def _add(self, _: Form[None], new: list[NamedTask]) -> None:
        named_task.check([*self._codebook.tasks, *new])  # a fault is named before anything is asked
        self._list([*self._codebook.tasks, *await with_positives(self.app, new)])

    def _edit(self) -> None:
        tasks, old = self._codebook.tasks, self._codebook.chosen
        assert old

        async def accept(_: Form[None], new: list[NamedTask]) -> None:
            edited = named_task.renamed(tasks, old.name, new[0].name)
            edited[tasks.index(old)] = new[0]
            named_task.check(edited)
            [edited[tasks.index(old)]] = await with_positives(self.app, new)
            self._list(edited)

        self.app.push_screen(EntryScreen(old, [one for one in tasks if one != old], accept))

    def _list(self, tasks: list[NamedTask]) -> None:
        named_task.check(tasks)
        self._codebook.show(named_task.grouped(tasks))
        self.say("")

    def _tasks(self) -> list[NamedTask]:
        if self._asking is self._question:
            return [NamedTask(named_task.DEFAULT_NAME, self._question.typed())]
        if not self._codebook.tasks:
            raise InputError("Add a question first, or read a codebook.")
        named_task.check(self._codebook.tasks)
        return self._codebook.tasks

    async def _open_demo(self) -> None:
        demo = partial(open_demo, model=self._model, hardware=self._hardware)
        await self.off_thread("Preparing the demo", lambda: demo().close())
        self.dismiss(demo())

    async def _make(self) -> None:
        passphrase = self._passphrase.typed() if self._passphrase in self.steps else None
        choices = Choices(self._tasks(), passphrase)
        self._close()
        await self.off_thread("Creating the project", partial(self._draft.make, choices))
        self._project = self._draft.open()
        self._files.show(self._project, self._draft.plans)

    async def _import(self, kind: Kind) -> None:
        if not self._project:
            await self._make()
        assert self._project
        plans = self._draft.plans
        folder = plans[-1].file.path.parent if plans else None
        plans += await self.app.push_screen_wait(ImportScreen(self._project, kind, folder))
        self._files.show(self._project, plans)

    async def _remove_last(self) -> None:
        self._close()
        self._draft.remove_last()
        await self._make()

    async def _is_ready(self) -> bool:
        await self._make()
        assert self._project
        if not self._project.task.answer_type.is_complete:
            raise InputError(
                "The project needs two labels or more. Add examples, or go back and type them."
            )
        if not self._project.status()["notes"]:
            words = "There is nothing to review until you add notes. You can add them later too."
            question = Confirm("Go on with no notes?", words, "Go on", "Go back", danger=True)
            if not await self.app.push_screen_wait(question):
                self._files.point_at_notes()
                return False
        if self._asking is self._question:  # its labels may have come with the examples
            [asked] = await with_positives(self.app, self._project.codebook)
            self._project.change_task(asked.task)
        return True

    async def _quit(self) -> None:
        words = "The new project will not be kept. Your own files are not touched."
        if await self.app.push_screen_wait(Confirm("Quit?", words, "Quit", "Stay", danger=True)):
            self.dismiss()

    def _close(self) -> None:
        if self._project:
            self._project.close()
            self._project = None
