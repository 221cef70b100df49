"""`Form`: a page of one or more steps, whose slow work and errors never lose what was typed."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Center, Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Input, Static

from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.tui.text import plain
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.workflow.project import Project

Result = TypeVar("Result")
Value = TypeVar("Value")


def for_screen(error: RobustIclError) -> str:
    """The message, without the command line's options."""
    words = re.sub(r" with --(encoding|sheet|\w+-column)", " above", str(error))
    words = re.sub(r", or (replace it with|pass) --force", "", words)
    return words.replace("Run the command", "Try").replace("run the command", "try")


class Step(Vertical):
    """One page of a form. `NAME` is its place in the trail, and `NEXT` the words on its button."""

    NAME = ""
    NEXT = "Next"
    BACK = "Back"

    def start(self) -> None:
        """Called when the step comes into view."""
        first = (one for one in self.query("*") if one.focusable and one.display)
        self.screen.set_focus(next(first, None) or self.screen.query_one("#next"))


class Form(Page[Result]):
    DEFAULT_CSS = """
    Form {
        & > Center { height: 1fr; align-vertical: middle; }
        #page { max-width: 110; padding: 1 2 0 2; }
        #trail { height: 1; margin-bottom: 1; }
        Step { height: 1fr; overflow-y: auto; }
        .hint { color: $muted; margin-bottom: 1; }
        #message { max-height: 6; color: $muted; overflow-y: auto; }
        #message.problem { color: $error; }
        #actions { height: 1; margin: 1 0; align-horizontal: right; }
        #actions Button { margin-left: 2; }
        &.-tall #page { max-height: 30; }
        &.-tall.-wide #page { border: round $rule; }
    }
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+n", "submit", "Continue", tooltip="Press the main button"),
        Binding("tab", "next_field", "Next field"),
        ("down", "app.focus_next"),
        ("up", "app.focus_previous"),
    ]

    def __init__(self, title: str, detail: str, *steps: Step) -> None:
        super().__init__()
        self._bar, self.steps, self.step = TitleBar(title, detail), steps, steps[0]
        self.busy = False

    def compose(self) -> ComposeResult:
        back = Button("Back", id="back")
        back.can_focus = False  # Escape does it, and Tab then leads straight to the main button
        buttons = Horizontal(back, Button("", "primary", id="next"), id="actions")
        yield self._bar
        with Center():
            yield Vertical(
                Static(id="trail"), *self.steps, Static(id="message"), buttons, id="page"
            )
        yield KeyBar()

    def on_mount(self) -> None:
        self.go(self.step)

    async def submit(self) -> None:
        """Do what the main button says. A `RobustIclError` is shown under the fields."""

    def back(self) -> None:
        if place := self.steps.index(self.step):
            self.go(self.steps[place - 1])
        else:
            self.dismiss()

    def go(self, step: Step) -> None:
        self.step = step
        for one in self.steps:
            one.display = one is step
        trail = self.query_one("#trail", Static)
        trail.display = bool(step.NAME)
        trail.update(_trail([one.NAME for one in self.steps if one.NAME], step.NAME))
        for name, words in (("#back", step.BACK), ("#next", step.NEXT)):
            button = self.query_one(name, Button)
            button.label, button.display = words, bool(words)
            button.refresh(layout=True)
        self.say("")
        self.refresh_bindings()
        step.start()

    def say(self, words: str, *, problem: bool = False) -> None:
        message = self.query_one("#message", Static)
        message.update(plain(f"✗ {words}" if problem else words))
        message.display = bool(words)
        message.set_class(problem, "problem")

    def attempt(self, job: Callable[[], Awaitable[object]]) -> None:
        """Run one job at a time, and show why it failed."""

        async def guarded() -> None:
            try:
                await job()
            except RobustIclError as error:
                self.say(for_screen(error), problem=True)
            finally:
                self.busy = False

        if not self.busy:
            self.busy = True
            self.say("")
            self.run_worker(guarded())

    async def off_thread(self, doing: str, work: Callable[[], Value]) -> Value:
        self.say(f"{doing}…")
        result = await asyncio.to_thread(work)
        self.say("")
        return result

    async def with_project(
        self, doing: str, project: Project, work: Callable[[Project], Value]
    ) -> Value:
        """`off_thread`, with the project opened again for that thread."""
        reopen, task_id = project.opener(), project.is_narrowed and project.named_task.id

        def run() -> Value:
            with reopen() as own:
                return work(own.of_task(task_id) if task_id else own)

        return await self.off_thread(doing, run)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.step.NEXT) or action not in ("submit", "next_field")

    def action_submit(self) -> None:
        self.attempt(self.submit)

    def action_back(self) -> None:
        if not self.busy:
            self.back()

    @on(Button.Pressed, "#next, #back")
    def _pressed(self, event: Button.Pressed) -> None:
        (self.action_submit if event.button.id == "next" else self.action_back)()

    @on(Input.Submitted)
    def action_next_field(self) -> None:
        self.focus_next()


def _trail(names: Sequence[str], current: str) -> Content:
    return Content("  ").join(
        Content.styled(f"▸ {place} {name}", "bold $primary")
        if name == current
        else Content.styled(f"  {place} {name}", "$muted")
        for place, name in enumerate(names, 1)
    )
