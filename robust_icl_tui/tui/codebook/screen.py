"""The codebook of a project in use: adding, ordering, retiring and changing its questions."""

from collections.abc import Callable
from functools import partial

from textual import on
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.codebook import named_task, roll_up
from robust_icl_tui.codebook.named_task import NamedTask, is_yes_no
from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.codebook.entry import adding
from robust_icl_tui.tui.codebook.fields import RuleFields, ValueFields
from robust_icl_tui.tui.codebook.listing import CodebookList
from robust_icl_tui.tui.codebook.positive import with_positives
from robust_icl_tui.tui.codebook.terms import TermsScreen
from robust_icl_tui.tui.project.change import Change, ChangeForm
from robust_icl_tui.tui.project.task import LabelsScreen, QuestionScreen
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.fields import Listing, hint, padded
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.workflow.codebook import drafting
from robust_icl_tui.workflow.codebook.editing import Reworded
from robust_icl_tui.workflow.project import Project


class CodebookScreen(Form[None]):
    HELP = """A question that is taken out is retired: it is no longer asked or exported, and its
    answers are kept until you ask it again. No change to one question disturbs another."""

    def __init__(self, project: Project) -> None:
        self._project, self._list = project, CodebookList()
        self._list.NAME = self._list.NEXT = ""
        super().__init__("Project", "Codebook", self._list)

    def on_screen_resume(self) -> None:
        self._show()

    def _show(self, at: str | None = None) -> None:
        self._project.follow_codebook()
        self._list.show([*self._project.codebook, *self._project.retired_tasks], at)

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        project = self._project
        if not self.is_active:
            return
        if way := event.option_id:
            accept = self._apply if way == "file" else self._add
            self.app.push_screen(adding(way, project.codebook, project.path.parent, accept))
        elif task := self._list.chosen:
            self.app.push_screen(TaskScreen(project.of_task(task.id)))

    @on(CodebookList.Moved)
    def _moved(self, event: CodebookList.Moved) -> None:
        name = event.task.name
        self.attempt(partial(self._change, lambda own: own.shift_task(name, event.by), name))

    @on(CodebookList.TakenOut)
    def _taken_out(self, event: CodebookList.TakenOut) -> None:
        name, retired = event.task.name, not event.task.retired
        self.attempt(partial(self._change, lambda own: own.retire(name, retired), name))

    async def _change(self, change: Change, at: str) -> None:
        if await self.app.wait_until_free():
            change(self._project)
            self._show(at)
            self.app.project_changed()

    async def _add(self, form: Form[None], tasks: list[NamedTask]) -> None:
        named_task.check([*self._list.tasks, *tasks])  # a fault is named before anything is asked
        tasks = await with_positives(self.app, tasks)
        await form.with_project("Adding", self._project, lambda own: own.add_tasks(tasks))
        self.app.project_changed()

    async def _apply(self, form: Form[None], tasks: list[NamedTask]) -> None:
        apply = partial(Project.change_codebook, codebook=tasks)
        try:
            await form.with_project("Saving", self._project, apply)
        except Reworded as found:
            for change in found.changes:
                words = f"{change}\n\nDo its answers so far stand for that?"
                asking = Confirm("A rewording?", words, "They stand", danger=True)
                if not await self.app.push_screen_wait(asking):
                    raise InputError(
                        "Nothing was changed. In the file, give the new one a name or a code of "
                        "its own."
                    ) from None
            await form.with_project("Saving", self._project, partial(apply, reword=True))
        self.app.project_changed()


class RulesScreen(ChangeForm):
    def __init__(self, project: Project) -> None:
        self._old = old = project.named_task
        others = [one for one in project.codebook if one.id != old.id]
        self._fields = RuleFields(old, others, grouping=is_yes_no(old.task))
        about = (
            "Where one note decides a patient, a finding that you confirm takes their other notes "
            "out of the queue for this question."
        )
        super().__init__(project, old.name, Step(hint(about), self._fields))

    async def submit(self) -> None:
        fields = self._fields
        name, rules, positive = fields.column or self._old.name, fields.rules, fields.positive
        await self.save(lambda own: own.set_rules(name, rules, positive=positive))


class RangeScreen(ChangeForm):
    def __init__(self, project: Project) -> None:
        self._fields = ValueFields(project.task)
        about = "A value outside the range is neither suggested nor taken. No review is changed."
        super().__init__(project, project.task.question, Step(hint(about), self._fields))

    async def submit(self) -> None:
        cells = self._fields.cells
        await self.save(lambda own: own.edit_task(**cells))


TASK_SCREENS: dict[str, Callable[[Project], Form[None]]] = {
    "question": QuestionScreen,
    "labels": LabelsScreen,
    "range": RangeScreen,
    "terms": TermsScreen,
    "rules": RulesScreen,
}


def task_entries(project: Project) -> list[Option]:
    """The lines that lead to `TASK_SCREENS`."""
    one, kind = project.named_task, project.task.answer_type
    terms = ", ".join(drafting.terms_of(one.task))
    condition = [f"if {one.rules.only_if}"] * bool(one.rules.only_if)
    rules = " · ".join((one.name, roll_up.describe(one), *condition, *map(str, one.rules.checks)))
    entries = [
        ("question", "Question", one.task.question),
        ("range", "Unit and range", kind.hint[0].upper() + kind.hint[1:])
        if kind.takes_value
        else ("labels", "Labels", ", ".join(kind.classes) or "Each note brings its own"),
        ("terms", "Terms", terms or "None. Words to look for save reading"),
        ("rules", "Name and rules", rules),
    ]
    fixed = ("labels", "terms") if one.task.own_choices else ()
    return [
        Option(padded(title, 16, "bold") + line(state), id, id in fixed)
        for id, title, state in entries
    ]


class TaskScreen(Form[None]):
    def __init__(self, project: Project) -> None:
        self._project, self._menu = project, Listing()
        step = Step(hint("No review is ever lost."), self._menu)
        step.NEXT = ""
        super().__init__("Codebook", project.task_name, step)

    def on_screen_resume(self) -> None:
        self._bar.describe(self._project.task_name)
        self._menu.fill(task_entries(self._project))

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.app.push_screen(TASK_SCREENS[event.option_id or ""](self._project))
