"""Rewording the question, and adding, renaming, describing, merging and removing labels."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Button, OptionList, Static

from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.project.change import Change, ChangeForm
from robust_icl_tui.tui.text import line, plain, visible
from robust_icl_tui.tui.widgets.dialogs import Confirm, Field, box
from robust_icl_tui.tui.widgets.fields import Lines, Listing, Row, Tick, hint, padded
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.tui.widgets.frame import Dialog
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.tasks import with_label


class QuestionScreen(ChangeForm):
    DEFAULT_CSS = "QuestionScreen Lines { height: 6; }"

    def __init__(self, project: Project) -> None:
        self._question = Lines([project.task.question])
        about = hint("The model reads this before every note. Press Tab when you have finished.")
        super().__init__(project, "Question", Step(about, Row("Question", self._question)))

    async def submit(self) -> None:
        task = replace(self.project.task, question=self._question.text.strip())
        reword = partial(Project.change_task, task=task)
        if not (kept := self.project.answers_under(task)):
            await self.save(reword)
            return
        words = (
            f"A rewording keeps the answers so far ({kept}) as answers to the new "
            "words. Another question becomes a new task, beside this one."
        )
        asking = _RewordingDialog("\n\n".join((words, " ".join(await self.cost(reword)))).strip())
        if (is_rewording := await self.app.push_screen_wait(asking)) is not None:
            await self.make(partial(reword, new_question=not is_rewording))


class _RewordingDialog(Dialog[bool]):
    """Dismissed with True for a rewording, False for another question, or None."""

    AUTO_FOCUS = "#same"
    BINDINGS: ClassVar[list[BindingType]] = [
        ("left", "app.focus_previous"),
        ("right", "app.focus_next"),
    ]

    def __init__(self, words: str) -> None:
        super().__init__()
        self._words = words

    def compose(self) -> ComposeResult:
        buttons = Horizontal(
            Button("Cancel"),
            Button("Another question", id="another"),
            Button("A rewording", "primary", id="same"),
            classes="buttons",
        )
        yield box("A rewording, or another question?", Static(plain(self._words)), buttons)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "same" if event.button.id else None)


class LabelsScreen(Form[None]):
    def __init__(self, project: Project) -> None:
        self._project, self._menu = project, Listing()
        about = "Choose a label to rename, describe, merge or remove it."
        step = Step(hint(about), self._menu)
        step.NEXT = "Add a label"
        super().__init__("Project", "Labels", step)

    def on_screen_resume(self) -> None:
        self._menu.fill(
            padded(label.name, 32, "bold") + line(_summary(label))
            for label in self._project.task.labels
        )

    async def submit(self) -> None:
        await self.app.push_screen_wait(LabelScreen(self._project, None))

    @on(OptionList.OptionSelected)
    def _edit(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.app.push_screen(LabelScreen(self._project, event.option_index))


def _summary(label: Label) -> str:
    aliases = f"also {', '.join(label.aliases)}" if label.aliases else ""
    return " · ".join(filter(None, ("any part" * label.any_part, label.description, aliases)))


class LabelScreen(ChangeForm):
    DEFAULT_CSS = "LabelScreen Lines { height: 4; } LabelScreen #merge { margin-right: 2; }"

    def __init__(self, project: Project, index: int | None) -> None:
        self._index = index
        self._old = old = Label("") if index is None else project.task.labels[index]
        self._label = Field(old.name)
        self._description = Field(old.description, "Optional. The model reads it")
        self._aliases = Lines(old.aliases, "Other spellings in your files, one on each line")
        self._any_part = Tick("Any part suffices", old.any_part)
        ways_out = Button("Merge into another…", id="merge"), Button("Remove", id="remove")
        step = Step(
            Row("Name", self._label),
            Row("Description", self._description),
            Row("Aliases", self._aliases),
            Row("Long notes", self._any_part),
            hint(
                "A long note is read in parts, which are averaged. Tick this if one sentence "
                "anywhere, such as a mention of a fall, should give the whole note this label."
            ),
            *(() if index is None else (Row("", *ways_out, spaced=False),)),
        )
        super().__init__(project, old.name or "A new label", step)

    @on(Button.Pressed, "#merge, #remove")
    def _take_out(self, event: Button.Pressed) -> None:
        assert self._index is not None
        self.attempt(
            partial(self._merge if event.button.id == "merge" else self._remove, self._index)
        )

    async def _remove(self, index: int) -> None:
        name = self.project.task.names[index]
        await self._confirm(lambda own: own.remove_label(name), f"Nothing uses “{name}”.", "Remove")

    async def _merge(self, index: int) -> None:
        task = self.project.task
        name, others = task.names[index], [*task.labels[:index], *task.labels[index + 1 :]]
        title = f"Merge “{line(name, 40).plain}” into which label?"
        if (picked := await self.app.push_screen_wait(LabelPicker(others, title))) is None:
            return
        into, uses = others[picked].name, self.project.label_uses(index) or "Nothing"
        words = f"{uses} labelled “{name}” will be labelled “{into}”. This cannot be undone."
        await self._confirm(lambda own: own.merge_labels(name, into), words, "Merge")

    async def _confirm(self, change: Change, words: str, verb: str) -> None:
        await self.cost(change)  # a change that is not allowed is refused before it is asked about
        words += " Every note's suggestion will be made again."
        if await self.app.push_screen_wait(
            Confirm(f"{verb} this label?", words, verb, danger=True)
        ):
            await self.make(change)

    async def submit(self) -> None:
        as_stored = {visible(name): name for name in (self._old.name, *self._old.aliases)}
        name, *aliases = (
            as_stored.get(typed, typed)
            for typed in (self._label.value.strip(), *self._aliases.values)
        )
        label = replace(
            self._old,
            name=name,
            description=self._description.value.strip(),
            aliases=tuple(aliases),
            any_part=self._any_part.value,
        )
        task = with_label(self.project.task, self._index, label)
        await self.save(lambda own: own.set_labels(task.labels))
