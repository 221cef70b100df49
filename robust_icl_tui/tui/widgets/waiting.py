"""The box that stands in for a frozen screen while another process writes to the project."""

import time

from textual.app import ComposeResult
from textual.widgets import Static

from robust_icl_tui.tui.widgets.dialogs import box
from robust_icl_tui.tui.widgets.frame import Dialog

PATIENCE_SECONDS = 0.3
"""The worker's own writes are over sooner, and are not worth a box."""
SETTLE_SECONDS = 0.7
"""How long the box stays once the wait is over, to catch the keys of a user who lost patience."""
_POLL_SECONDS = 0.1


class Waiting(Dialog[bool]):
    """Dismissed with True once the project is free, or with None if the user gives up."""

    def __init__(self) -> None:
        super().__init__()
        self._words = Static()
        self._began = self._held_at = time.monotonic()

    def compose(self) -> ComposeResult:
        yield box("Waiting for the project", self._words, hint="Esc cancel")

    def on_mount(self) -> None:
        self._poll()
        self.set_interval(_POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        if self.app.project.is_held(0):
            self._held_at = time.monotonic()
        elif self.is_active and time.monotonic() > self._held_at + SETTLE_SECONDS:
            self.dismiss(True)
        self._words.update(
            f"Another program is writing to it ({self._held_at - self._began:.0f} s). Your last "
            "change is saved as soon as that ends. Keys pressed meanwhile do nothing."
        )
