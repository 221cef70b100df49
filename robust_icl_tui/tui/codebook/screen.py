"""The codebook of a project in use: adding, ordering, retiring and changing its questions."""

from collections.abc import Callable
from functools import partial

from textual import on
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.codebook.named_task import NamedTask, is_yes_no
from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.codebook.entry import adding
from robust_icl_tui.tui.codebook.listing import CodebookList
from robust_icl_tui.tui.codebook.rules import RuleFields
from robust_icl_tui.tui.codebook.terms import TermsScreen
from robust_icl_tui.tui.project.change import ChangeForm
from robust_icl_tui.tui.project.task import LabelsScreen, QuestionScreen
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.fields import Listing, hint, padded
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.workflow.codebook import drafting, editing
from robust_icl_tui.workflow.codebook.tasks import listed, lookup
from robust_icl_tui.workflow.lookups import Job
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
        tasks = self._project.run(listed, retired=True)
        self._list.show(sorted(tasks, key=lambda one: one.retired), at)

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
        shift = partial(editing.shift, name=event.task.name, by=event.by)
        self.attempt(partial(self._change, shift, event.task.name))

    @on(CodebookList.TakenOut)
    def _taken_out(self, event: CodebookList.TakenOut) -> None:
        toggle = partial(
            editing.restore if event.task.retired else editing.retire, name=event.task.name
        )
        self.attempt(partial(self._change, toggle, event.task.name))

    async def _change(self, change: Job[object], at: str) -> None:
        if await self.app.wait_until_free():
            self._project.run(change)
            self._show(at)
            self.app.project_changed()

    async def _add(self, form: Form[None], tasks: list[NamedTask]) -> None:
        await form.with_project(
            "Adding", self._project, lambda own: own.run(editing.add_tasks, tasks)
        )
        self.app.project_changed()

    async def _apply(self, form: Form[None], tasks: list[NamedTask]) -> None:
        for one in self._project.run(editing.answered_and_reworded, tasks):
            words = (
                f"{one.name} has asked: {self._project.of_task(one.name).task.question}\n"
                f"The file asks: {one.task.question}\n\nDo its answers so far stand for that?"
            )
            asking = Confirm("A rewording?", words, "They stand", danger=True)
            if not await self.app.push_screen_wait(asking):
                raise InputError(f"Nothing was changed. Give {one.name!r} a new name in the file.")
        await form.with_project(
            "Saving", self._project, lambda own: own.change_codebook(tasks, reword=True)
        )
        self.app.project_changed()


class RulesScreen(ChangeForm):
    def __init__(self, project: Project) -> None:
        self._old = old = project.run(lookup, project.task_name)
        others = [one for one in project.codebook if one.id != old.id]
        self._fields = RuleFields(old, others, grouping=is_yes_no(old.task))
        about = (
            "Under “Any note”, a yes that you confirm takes the patient's other notes out of the "
            "queue for this question."
        )
        super().__init__(project, old.name, Step(hint(about), self._fields))

    async def submit(self) -> None:
        name, rules = self._fields.column or self._old.name, self._fields.rules
        await self.make(partial(editing.rename_and_rule, name=name, rules=rules))


TASK_SCREENS: dict[str, Callable[[Project], Form[None]]] = {
    "question": QuestionScreen,
    "labels": LabelsScreen,
    "terms": TermsScreen,
    "rules": RulesScreen,
}


def task_entries(project: Project) -> list[Option]:
    """The lines that lead to `TASK_SCREENS`."""
    one = project.run(lookup, project.task_name)
    classes, terms = one.task.answer_set.classes, ", ".join(drafting.terms_of(one.task))
    condition = f" · if {one.rules.only_if}" if one.rules.only_if else ""
    entries = [
        ("question", "Question", one.task.question),
        ("labels", "Labels", ", ".join(classes) or "Each note brings its own"),
        ("terms", "Terms", terms or "None. Words that point to a label save reading"),
        ("rules", "Name and rules", f"{one.name} · by patient: {one.roll_up}{condition}"),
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
