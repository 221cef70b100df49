"""The app: it owns the open project and the worker, and keeps note text out of a crash."""

import gc
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.worker import WorkerFailed

from robust_icl_tui import paths
from robust_icl_tui.discretion import describe_crash
from robust_icl_tui.errors import ModelMissingError, RobustIclError
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.tui.activity import Activity
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import visible
from robust_icl_tui.tui.themes import DARK, LIGHT
from robust_icl_tui.tui.widgets.dialogs import Notice
from robust_icl_tui.tui.widgets.frame import Page
from robust_icl_tui.tui.widgets.waiting import PATIENCE_SECONDS, Waiting
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project

_NEWS_SECONDS = 0.1
_CHECK_SECONDS = 0.25
_WARNING_SECONDS = 20
_QUIT_SECONDS = 0.5
_KEY_NAMES = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "delete": "Del"}


class RobustIclApp(Shell):
    TITLE = "robust-icl-tui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # its Screenshot command saves the screen's text
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark,f1", "help", "Keys", tooltip="List the keys"),
        Binding("ctrl+t", "switch_theme", "Switch between light and dark", show=False),
        Binding("ctrl+q,ctrl+c", "quit", "Quit. All is saved", show=False, priority=True),
    ]

    def __init__(
        self,
        project: Project | None,
        *,
        path: Path = paths.DEFAULT_PROJECT,
        model: str | None = None,
        hardware: Hardware | None = None,
        is_installed: Callable[[str, str], bool] = models.is_installed,
    ) -> None:
        super().__init__()
        self._given, self._is_installed = project, is_installed
        self._welcome = (path, model, hardware or Hardware())
        self._heard = self._changes = 0
        self._warned = ""
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = DARK.name

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {name: DARK.variables[name] for name in ("muted", "rule")}

    def on_mount(self) -> None:
        if self._given:
            self._open(self._given)
        else:
            from robust_icl_tui.tui.welcome.screen import WelcomeScreen

            self.push_screen(WelcomeScreen(*self._welcome), self._open)

    def on_unmount(self) -> None:
        self.close()

    def close(self) -> None:
        """End the child processes, and close a project that was opened in the app."""
        if self.inference:
            # It ends its children at once, but would then wait for a refit that nobody needs.
            closing = threading.Thread(target=self.inference.close, daemon=True)
            closing.start()
            closing.join(_QUIT_SECONDS)
            self.inference = None
        if self._reader:
            self._reader.close()
        if not self._given and hasattr(self, "project"):
            self.project.close()

    def restart_inference(self) -> None:
        self._start_inference(self._is_installed(self.project.model, self.project.embedder))
        if not self.has_model:
            from robust_icl_tui.tui.project.download import DownloadScreen

            asking = DownloadScreen(self.project.model, self.project.embedder)
            self.push_screen(asking, lambda came: self._start_inference(came) if came else None)

    def stop_inference(self) -> None:
        worker, self.inference = self.inference, None
        if worker:
            worker.close()
        self.activity, self._heard, self._changes = Activity(), -1, -1

    def show_error(self, error: RobustIclError) -> None:
        self.push_screen(Notice(error.title, str(error)))

    def explain(self, project: Project, note: Note) -> None:
        from robust_icl_tui.tui.review.why import WhyScreen

        self.push_screen(WhyScreen(project, note))

    def write(self, job: Callable[[], object]) -> None:
        def proceed(free: bool | None) -> None:
            if free:
                self.write(job)
            else:
                self.notify("Cancelled. That change was not saved.", severity="warning")

        with self.showing_errors():
            if self.project.is_held(PATIENCE_SECONDS):
                self.push_screen(Waiting(), proceed)
            else:
                job()

    async def wait_until_free(self) -> bool:
        held = self.project.is_held(PATIENCE_SECONDS)
        return not held or bool(await self.push_screen_wait(Waiting()))

    def post_message(self, message: Message) -> bool:
        self.keyboard.hear(message)
        if isinstance(message, events.Key) and (worker := self.inference):
            worker.give_way()
        return super().post_message(message)

    def simulate_key(self, key: str) -> None:
        """For a click on a key's name, which counts from when the click was made."""
        event = events.Key(key, None)
        event.time = self.keyboard.clicked_at
        self.post_message(event)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self.keyboard.attend(event)
        await super().on_event(event)

    async def run_action(
        self, action: Any, default_namespace: Any = None, namespaces: Any = None
    ) -> bool:
        if isinstance(page := default_namespace, Page) and isinstance(action, str):
            name = action.partition("(")[0]
            if page.check_action(name, ()) and not await page.admits(name, self.keyboard.current):
                return True
        with self.showing_errors():
            return await super().run_action(action, default_namespace, namespaces)
        return True

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Never markup, whatever is asked: a message may quote users' text."""
        super().notify(
            visible(message), title=visible(title), severity=severity, timeout=timeout, markup=False
        )

    def copy_to_clipboard(self, text: str) -> None:
        """Text cut in a field stays in the app: a system's clipboard may keep or sync it."""
        self._clipboard = text

    def get_key_display(self, binding: Binding) -> str:
        if binding.key_display:
            return binding.key_display
        *held, key = binding.key.split("+")
        shown = super().get_key_display(Binding(key, ""))
        if key in ("enter", "space", "tab", "home", "end") or held or shown[1:].isdigit():
            shown = key.capitalize()
        return "+".join((*map(str.capitalize, held), _KEY_NAMES.get(key, shown)))

    def action_help(self) -> None:
        from robust_icl_tui.tui.widgets.help import HelpScreen

        self.push_screen(HelpScreen(self.screen))

    def action_retry(self) -> None:
        if not self.has_model or isinstance(self.activity.error, ModelMissingError):
            self.restart_inference()
        else:
            self.project_changed()

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name
        if hasattr(self, "project"):
            self.write(lambda: self.project.remember("theme", self.theme))

    def _open(self, project: Project | None) -> None:
        from robust_icl_tui.tui.review.screen import ReviewScreen

        if project is None:
            self.exit()
            return
        self.project = project
        if (theme := project.preference("theme")) in (DARK.name, LIGHT.name):
            self.theme = theme
        self.push_screen(ReviewScreen())
        self.restart_inference()
        self.set_interval(_NEWS_SECONDS, self._pass_on_news)
        for warning in project.warnings:
            self.notify(warning, severity="warning", timeout=_WARNING_SECONDS)
        # If the file goes, this timer's error ends the app, and says where the work is.
        self.set_interval(_CHECK_SECONDS, project.check_file)

    def _start_inference(self, has_model: bool) -> None:
        self.stop_inference()
        self.has_model = has_model
        self.inference = self.project.inference_worker(self.activity.hear)
        self.project_changed()

    def _pass_on_news(self) -> None:
        if not self.is_running:  # on quitting, screens are taken apart before this timer stops
            return
        activity, page = self.activity, self.screen
        if activity.error and not isinstance(activity.error, RobustIclError):
            raise activity.error
        if activity.heard != self._heard and isinstance(page, Page) and page.is_mounted:
            self._heard = activity.heard
            page.show_activity()
            if activity.changes != self._changes:
                self._changes = activity.changes
                page.reload()
        if activity.model and activity.model.warning not in ("", self._warned):
            self._warned = activity.model.warning
            self.notify(self._warned, severity="warning", timeout=15)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own would print the message and every variable, notes among them."""
        cause = error.error if isinstance(error, WorkerFailed) else error
        self.crash = self.crash or cause
        self._return_code = 1
        if self._exception is None:
            self._exception = error
            self._exception_event.set()
        self._close_messages_no_wait()


def run(project: Project | None, *, path: Path, model: str | None, hardware: Hardware) -> int:
    """Show the app until the user quits. Gives the exit code."""
    app = RobustIclApp(project, path=path, model=model, hardware=hardware)
    # Each query gives up the interpreter's lock, and would wait 5 ms to get it from a busy thread.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # a full collection would walk every imported module while a key waits
    gc.set_threshold(20_000)  # or a refit's short-lived objects bring one on every two seconds
    try:
        app.run()
    finally:
        app.close()
    if isinstance(app.crash, RobustIclError):
        print(f"Error: {visible(str(app.crash))}", file=sys.stderr)
    elif app.crash:
        print(describe_crash(app.crash), file=sys.stderr)
    return app.return_code or 0
