"""Small questions and messages. Their words are shown as typed."""

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Input, Static

from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.frame import Dialog


def box(title: str, *children: Widget, hint: str = "") -> Vertical:
    """The frame of a `Dialog`."""
    frame = Vertical(*children, classes="dialog")
    frame.border_title, frame.border_subtitle = line(title), line(hint)
    return frame


class _Words(VerticalScroll, can_focus=False):
    DEFAULT_CSS = "_Words { height: auto; max-height: 14; }"

    def __init__(self, words: str) -> None:
        super().__init__(Static(plain(words)))


class Confirm(Dialog[bool]):
    """Dismissed with True only if the user agrees. With `danger`, Enter declines."""

    BINDINGS = [  # noqa: RUF012
        ("left", "app.focus_previous"),
        ("right", "app.focus_next"),
    ]

    def __init__(
        self,
        title: str,
        message: str,
        yes: str = "Yes",
        no: str = "Cancel",
        *,
        danger: bool = False,
    ) -> None:
        super().__init__()
        self._title, self._message, self._danger = title, message, danger
        self._yes = Button(plain(yes), "error" if danger else "primary", id="yes")
        self._no = Button(plain(no), id="no")

    def compose(self) -> ComposeResult:
        buttons = Horizontal(self._no, self._yes, classes="buttons")
        yield box(self._title, _Words(self._message), buttons)

    def on_mount(self) -> None:
        (self._no if self._danger else self._yes).focus()

    def action_cancel(self) -> None:
        self.dismiss(False)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button is self._yes)


class Notice(Dialog[None]):
    def __init__(self, title: str, message: str) -> None:
        super().__init__()
        self._title, self._message = title, message

    def compose(self) -> ComposeResult:
        buttons = Horizontal(Button("OK", "primary"), classes="buttons")
        yield box(self._title, _Words(self._message), buttons)

    def on_button_pressed(self) -> None:
        self.dismiss()


class Field(Input):
    """An Input for users' text, which may be pasted or come from a file."""

    def validate_value(self, value: str) -> str:
        return plain(value).plain.replace("\n", " ")


class Ask(Dialog[str]):
    """Dismissed with one line of text, or None."""

    DEFAULT_CSS = "Ask Input { margin-top: 1; }"

    def __init__(
        self, title: str, message: str, value: str = "", *, ok: str = "OK", password: bool = False
    ) -> None:
        super().__init__()
        self._title, self._message, self._ok = title, message, ok
        self._field = Input(password=True) if password else Field(value)

    def compose(self) -> ComposeResult:
        buttons = Button("Cancel", id="no"), Button(plain(self._ok), "primary", id="yes")
        yield box(
            self._title, _Words(self._message), self._field, Horizontal(*buttons, classes="buttons")
        )

    def on_mount(self) -> None:
        self.set_focus(self._field)

    @on(Input.Submitted)
    @on(Button.Pressed, "#yes")
    def _accept(self) -> None:
        self.dismiss(self._field.value)

    @on(Button.Pressed, "#no")
    def _decline(self) -> None:
        self.dismiss()
