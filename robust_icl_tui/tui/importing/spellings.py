"""Deciding which label each of a file's spellings means."""

from collections import Counter

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Button, OptionList, Static

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.fields import Listing, hint, padded
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.words import count
from robust_icl_tui.workflow.imports.spellings import by_likeness, twins

_WIDTH = 32


class Spellings(Step):
    NAME = "Labels"
    NEXT = "Import"
    DEFAULT_CSS = """
    Spellings #head { color: $muted; text-style: bold; padding: 0 1; }
    Spellings Horizontal { height: 1; margin-top: 1; }
    Spellings #tally { width: 1fr; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._menu = Listing()
        self._task_name = ""
        self._names: tuple[str, ...] = ()
        self._rows: Counter[str] = Counter()
        self._order: list[str] = []
        self._known: dict[str, str] = {}
        self._twins: dict[str, str] = {}
        self._chosen: dict[str, str | None] = {}

    def compose(self) -> ComposeResult:
        yield hint(
            "Files spell one label in many ways. Press Enter on a spelling to merge it into a "
            "label, make it a new label, or leave its rows out."
        )
        yield Static(id="head")
        yield self._menu
        yield Horizontal(Static(id="tally"), Button("Make the rest new labels", id="rest"))

    def show(self, task: Task, rows: Counter[str], task_name: str = "") -> None:
        if (task_name, task.names, rows) == (self._task_name, self._names, self._rows):
            return
        self._task_name, self._names, self._rows = task_name, task.names, rows
        head = padded(f"For {task_name}" if task_name else "In the file", _WIDTH)
        self.query_one("#head", Static).update(head + f"{'Rows':>6}  Becomes")
        places = {name: task.find(name) for name in rows}
        self._known = {name: task.names[at] for name, at in places.items() if at is not None}
        self._order = sorted(rows, key=lambda name: (name in self._known, name.casefold()))
        self._twins = twins(task, rows)
        unasked = () if task.labels else rows
        self._chosen = {name: name for name in unasked if name not in self._twins}
        self._fill(0)

    def start(self) -> None:
        is_settled = len(self._known) == len(self._rows)
        if undecided := self._undecided():
            self._menu.highlighted = self._order.index(undecided[0])
        self.screen.set_focus(self.screen.query_one("#next") if is_settled else self._menu)

    def decided(self) -> dict[str, str | None]:
        if undecided := self._undecided():
            raise InputError(f"Choose a label for {count(len(undecided), 'spelling')} marked ?.")
        return self._known | self._chosen

    def _undecided(self) -> list[str]:
        return [name for name in self._order if name not in self._known | self._chosen]

    def _new(self) -> list[str]:
        return [name for name, label in self._chosen.items() if label == name]

    def _fill(self, place: int | None = None) -> None:
        self._menu.fill(map(self._entry, self._order), place)
        undecided, new = len(self._undecided()), len(self._new())
        tally = f"{undecided:,} to decide" if undecided else "✓ Every spelling has its place"
        self.query_one("#tally", Static).update(
            f"{tally} · {count(new, 'new label')}" if new else tally
        )
        self.query_one("#rest").display = bool(undecided)

    def _entry(self, name: str) -> Content:
        if name in self._known:
            fate = f"✓ {self._known[name]}"
        elif name not in self._chosen:
            fate = f"? is it {self._twins[name]}" if name in self._twins else "? choose a label"
        elif (label := self._chosen[name]) is None:
            fate = "✗ left out"
        else:
            fate = "+ a new label" if label == name else f"→ {label}"
        return Content.assemble(padded(name, _WIDTH), f"{self._rows[name]:>6,}  ", line(fate))

    @on(OptionList.OptionSelected)
    def _ask(self, event: OptionList.OptionSelected) -> None:
        name = self._order[event.option_index]
        if name in self._known:
            self.app.notify("The project knows this spelling already.")
            return
        others = by_likeness(name, [one for one in (*self._names, *self._new()) if one != name])
        fates: list[tuple[Label, str | None]] = [(Label(one), one) for one in others]
        fates[1:1] = [(Label("+ A new label"), name), (Label("✗ Leave its rows out"), None)]

        def picked(index: int | None) -> None:
            if index is not None:
                self._decide(name, fates[index][1])

        title = f"What does “{line(name, 40).plain}” mean?"
        self.app.push_screen(LabelPicker([label for label, _ in fates], title), picked)

    def _decide(self, name: str, label: str | None) -> None:
        followers = [other for other, old in self._chosen.items() if old == name]
        self._chosen |= dict.fromkeys((name, *followers), label)
        undecided = self._undecided()
        self._fill(self._order.index(undecided[0]) if undecided else None)
        if self._names and not undecided:
            self.screen.set_focus(self.screen.query_one("#next"))

    @on(Button.Pressed, "#rest")
    def _add_the_rest(self) -> None:
        self._chosen |= {name: name for name in self._undecided()}
        self.screen.set_focus(self.screen.query_one("#next"))
        self._fill()
