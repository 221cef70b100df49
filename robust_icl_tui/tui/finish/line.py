"""One line for the review screen: how far it is to the goal."""

from textual.content import Content
from textual.widget import Widget

from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import line
from robust_icl_tui.workflow.audit.queue import GoalStatus

_COLOURS = {"none": "$muted", "reading": "", "due": "bold $accent", "done": "$success"}


class GoalLine(Widget):
    DEFAULT_CSS = """
    GoalLine { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    app: Shell
    _status = GoalStatus("none", ("",))

    def reload(self, task_id: int | None = None) -> None:
        """The figure for the whole study, and beside it the goal of this task."""
        self.app.fetch(lambda project: project.goal_status(task_id), self._show)

    def on_click(self) -> None:
        self.app.simulate_key("a")

    def render(self) -> Content:
        wordings = self._status.wordings
        words = next((one for one in wordings if len(one) <= self.size.width), wordings[-1])
        return line(words, style=_COLOURS[self._status.state])

    def _show(self, status: GoalStatus) -> None:
        if status != self._status:
            self._status = status
            self.refresh()
