"""One line for the review screen: how far it is to the goal."""

from functools import partial

from textual.content import Content
from textual.widget import Widget

from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import line
from robust_icl_tui.workflow.audit.queue import GoalStatus, goal_status

_COLOURS = {"none": "$muted", "reading": "", "due": "bold $accent", "done": "$success"}


class GoalLine(Widget):
    DEFAULT_CSS = """
    GoalLine { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    app: Shell
    _status = GoalStatus("none", ("",))

    def reload(self, task_id: int | None = None) -> None:
        """For this task, or for the one with the most left to read."""
        self.app.read(partial(goal_status, task_id=task_id), self._show)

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
