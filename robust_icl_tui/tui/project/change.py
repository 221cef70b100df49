"""A form that changes a project in use, after saying what that costs."""

from collections.abc import Callable

from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.words import count
from robust_icl_tui.workflow.project import Project

Change = Callable[[Project], object]


class ChangeForm(Form[None]):
    def __init__(self, project: Project, title: str, step: Step) -> None:
        step.NAME, step.NEXT, step.BACK = "", "Save", "Cancel"
        super().__init__("Project", title, step)
        self.project = project

    async def cost(self, change: Change) -> list[str]:
        cost = await self.with_project("Checking", self.project, lambda own: own.cost_of(change))
        words = []
        if cost.stale:
            words.append(f"{count(cost.stale, 'prediction')} will go stale and be made again.")
        if cost.frozen:
            words.append(f"It outdates {count(cost.frozen, 'prediction')} that an audit holds.")
        return words

    async def agreed(self, change: Change) -> bool:
        words = await self.cost(change)
        question = Confirm("Make this change?", " ".join([*words, "No review is lost."]), "Change")
        return not words or bool(await self.app.push_screen_wait(question))

    async def save(self, change: Change) -> None:
        if await self.agreed(change):
            await self.make(change)

    async def make(self, change: Change) -> None:
        await self.with_project("Saving", self.project, change)
        self.app.project_changed()
        self.dismiss()
