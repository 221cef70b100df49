"""What surrounds a screen: `Page`, with its title bar and key bar, and `Dialog`."""

from functools import partial
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from robust_icl_tui.tui.keyboard import Press
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.chips import Chip, Chips, keyed

Result = TypeVar("Result")


def own_bindings(kind: type[DOMNode]) -> list[Binding]:
    """The bindings that this app declares on a class, its own before those that it inherits."""
    found: list[Binding] = []
    for base in kind.__mro__:
        if base.__module__.startswith("robust_icl_tui"):
            taken = {binding.key for binding in found}
            declared = Binding.make_bindings(vars(base).get("BINDINGS", ()))
            found += [binding for binding in declared if binding.key not in taken]
    return found


class Page(Screen[Result]):
    """A whole screen. It yields a `TitleBar` and a `KeyBar`, and Escape leaves it.

    `?` shows HELP, then each binding that has a description, in its tooltip's words if it has one.
    """

    app: Shell
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "Back")]

    def action_back(self) -> None:
        self.dismiss()

    async def admits(self, action: str, press: Press) -> bool:
        """Whether a key may run one of this page's actions."""
        return True

    def lists_in_help(self, action: str) -> bool:
        """False for an action that has no use in this project."""
        return True

    def reload(self) -> None:
        """Called while this page is on top, when the project or its predictions have changed."""

    def show_activity(self) -> None:
        """Called while this page is on top, when `app.activity` has news."""


class Dialog(ModalScreen[Result]):
    """A box of the class `dialog` over the screen. Escape dismisses it with None."""

    app: Shell
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Cancel")]

    def action_cancel(self) -> None:
        self.dismiss()


class TitleBar(Widget):
    DEFAULT_CSS = """
    TitleBar {
        dock: top; height: 1; padding: 0 1; background: $panel;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def __init__(self, title: str, detail: str = "") -> None:
        super().__init__()
        self._title, self._detail = title, detail

    def describe(self, detail: str) -> None:
        if detail != self._detail:
            self._detail = detail
            self.refresh()

    def render(self) -> Content:
        return Content.assemble(
            line(self._title, style="bold $primary"), "  ", line(self._detail, style="$muted")
        )


class KeyBar(Chips):
    """As many of the screen's shown bindings as fit, and always Escape and `?`."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; padding: 0 1; background: $panel; }"
    _ALWAYS = ("escape", "question_mark", "f1")

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._fill())

    def on_resize(self) -> None:
        self._fill()

    def _fill(self) -> None:
        shown: dict[str, Binding] = {}
        places = {one.key: at for at, one in enumerate(own_bindings(type(self.screen)))}
        actives = self.screen.active_bindings.values()
        for active in sorted(actives, key=lambda one: places.get(one.binding.key, -1)):
            if active.binding.show and active.enabled:
                shown.setdefault(active.binding.action, active.binding)
        chips = [self._chip(one) for one in shown.values() if one.key not in self._ALWAYS]
        last = [self._chip(one) for key in self._ALWAYS for one in shown.values() if one.key == key]
        while chips and self.size.width + self.GAP < sum(
            chip.content.cell_length + self.GAP for chip in chips + last
        ):
            chips.pop()
        self.set_chips(chips + last)

    def _chip(self, binding: Binding) -> Chip:
        words = keyed(self.app.get_key_display(binding), binding.description)
        return Chip(words, partial(self.app.simulate_key, binding.key))
