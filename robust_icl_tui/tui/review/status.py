"""The lines at the foot of Review: what the model is doing, and how far the review has come."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.tui.activity import Activity
from robust_icl_tui.tui.finish.line import GoalLine
from robust_icl_tui.tui.review.messages import ORDER_NAMES
from robust_icl_tui.tui.review.trust import TrustLine
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.answers import name_of
from robust_icl_tui.tui.widgets.chips import keyed
from robust_icl_tui.workflow.lookups import Status
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.review_order import ReviewOrder
from robust_icl_tui.workflow.sources import Source
from robust_icl_tui.workflow.workers import Working

_READ_SECONDS = 0.3
_WIDE = 100
_NO_MODEL = "No language model (F5 gets one)"


@dataclass(frozen=True)
class Overview:
    """Of a whole task. It takes longer to read as the project grows."""

    counts: dict[Status, int]
    notes_read: int
    """For any of the tasks being worked on, so that it does not move with the cursor."""
    sources: list[Source]
    name: str
    """The task's, where there are several."""
    has_goal: bool
    order: ReviewOrder
    finds: Content
    """How the search for one label goes, while its likeliest notes come first."""

    @classmethod
    def read(cls, project: Project, task_id: int, order: ReviewOrder) -> "Overview":
        own = project.of_task(task_id)
        finds = _finds(project.of_task(order.task_id), order.label) if order.task_id else Content()
        counts, name = own.counts(), name_of(own.named_task).plain * project.covers_several
        read = counts["reviewed"] if project.task_alone() else project.count_read()
        return cls(counts, read, own.sources(), name, project.has_goal(), order, finds)


def _finds(project: Project, label: int) -> Content:
    found = project.found(label)
    since = f" · none in the last {found.since_last:,}" * bool(found.found and found.since_last)
    return Content.assemble(
        ("Looking for ", "$muted"),
        line(f"{name_of(project.named_task).plain} = {project.task.names[label]}", 32),
        ": ",
        (f"{found.found:,} found", "bold $accent"),
        f" in {found.read:,} read{since}",
    )


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 1:
        return "under 1 min"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def doing(activity: Activity) -> str:
    run, work = activity.run, activity.working
    if activity.error:
        return "Stopped"
    if not activity.predicting_all:
        return _step(work) if work else "Starting…"
    # The run counts a note once for each task, so it is given as a share.
    words = "Predicting all" + (f": {run.done / max(run.done + run.left, 1):.0%}" if run else "")
    if run and run.seconds_left:
        return f"{words}, {duration(run.seconds_left)} left"
    return f"{words} · {_step(work)}" if work and work.doing else words


def _step(work: Working) -> str:
    if work.total <= 1:
        return f"{work.doing}…" if work.doing else "Ready"
    if not work.seconds_left:  # other work counts examples or parts, which would pass for notes
        return f"{work.doing}: {work.done / work.total:.0%}"
    return (
        f"{work.doing}: {work.done:,} of {work.total:,} notes, {duration(work.seconds_left)} left"
    )


class Trouble(Static):
    """Why the model is not running."""

    DEFAULT_CSS = "Trouble { display: none; padding: 0 1; background: $error 15%; max-height: 4; }"

    def show(self, error: Exception | None) -> None:
        words = f"{error.title}. {error}" if isinstance(error, RobustIclError) else ""
        if words or self.display:
            self.display = bool(words)
            self.update(Content.assemble(keyed("F5", "Try again"), " ✗ ", plain(words)))

    def on_click(self) -> None:
        self.app.simulate_key("f5")


class StatusLine(Widget):
    DEFAULT_CSS = "StatusLine { height: 1; padding: 0 1; color: $muted; text-wrap: nowrap; }"

    _model = _doing = Content()
    _overview: Overview | None = None

    def show_activity(self, model: str | None, activity: Activity) -> None:
        """`model` is None while it is not installed."""
        device = f" on {activity.model.device}" if activity.model else ""
        name = Path(model).name.removesuffix(".gguf") + device if model else _NO_MODEL
        self._model, self._doing = line(name), line(doing(activity))
        self.refresh()

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self.refresh()

    def render(self) -> Content:
        width, known, counts = self.size.width, self._overview, ""
        if known and (total := sum(known.counts.values())):
            counts = f"{known.notes_read:,} of {total:,} reviewed"
            counts += f", {ORDER_NAMES[known.order.kind]}" * (width > _WIDE)
        room = width - len(counts) - 2
        spare = room - self._doing.cell_length - 3
        model = self._model.truncate(spare, ellipsis=True) + " · " if spare >= 12 else Content()
        left = (model + self._doing).truncate(room, ellipsis=True, pad=True)
        return Content.assemble(left, "  ", (counts, "$foreground"))


class ProgressLines(Container):
    """It reads the project on another thread, and at most a few times a second."""

    DEFAULT_CSS = """
    ProgressLines { height: auto; }
    ProgressLines > #finds { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    app: Shell

    @dataclass
    class Read(Message):
        overview: Overview

    def __init__(self) -> None:
        super().__init__()
        self._trust, self._finds, self._goal = TrustLine(), Static(id="finds"), GoalLine()
        self._trouble, self._status = Trouble(), StatusLine()
        self._finds.display = False
        self._due: tuple[int, ReviewOrder] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._trust, self._finds, self._goal, self._trouble, self._status)

    def on_mount(self) -> None:
        self.set_interval(_READ_SECONDS, self._read_if_due)

    def follow(self, task_id: int, order: ReviewOrder) -> None:
        self._due = task_id, order

    def show_activity(self) -> None:
        app = self.app
        self._status.show_activity(app.project.model if app.has_model else None, app.activity)
        self._trouble.show(app.activity.error)

    def _read_if_due(self) -> None:
        if self._due and self.screen.is_active:
            (task_id, order), self._due = self._due, None
            self._goal.reload(task_id)
            self.app.fetch(partial(Overview.read, task_id=task_id, order=order), self._show)

    def _show(self, overview: Overview) -> None:
        self._status.show_overview(overview)
        if overview.sources:  # the last ones stay, or the screen would jump from task to task
            self._trust.show_sources(overview.sources, overview.name)
            self.screen.add_class("-sourced")
        self.screen.set_class(overview.has_goal, "-aimed")
        self._finds.display = bool(overview.finds)
        self._finds.update(overview.finds, layout=False)
        self.post_message(self.Read(overview))
