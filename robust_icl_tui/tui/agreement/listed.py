"""A list of reviewed notes above the one in hand, whose review can be given again."""

from collections.abc import Sequence
from typing import ClassVar, Generic, Protocol, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Input, Static

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.evidence import marks_of
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.labels import LABEL_KEYS, LabelBar, LabelPicker, labels_of
from robust_icl_tui.tui.widgets.note_card import NoteCard
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project


class Listed(Protocol):
    @property
    def task(self) -> NamedTask: ...

    @property
    def note(self) -> Note: ...


Item = TypeVar("Item", bound=Listed)


class ListedNotesPage(JudgingPage, Generic[Item]):
    DEFAULT_CSS = """
    ListedNotesPage Table { height: 7; }
    ListedNotesPage NoteCard { height: 1fr; }
    ListedNotesPage.-tall Table { height: 12; }
    ListedNotesPage.-wide #parts { layout: horizontal; }
    ListedNotesPage.-wide Table { width: 1fr; height: 1fr; }
    ListedNotesPage.-wide NoteCard { width: 1fr; }
    ListedNotesPage > Static { height: auto; max-height: 2; padding: 0 1; }
    ListedNotesPage.-tall LabelBar { margin: 1 0; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        *LABEL_KEYS,
        Binding("tab", "app.focus_next", "Scroll the note", tooltip="Move to the note, and back"),
        Binding("slash", "search", "Search this note", show=False, priority=True),
    ]

    def __init__(self, project: Project, title: TitleBar, columns: Sequence[Column]) -> None:
        super().__init__()
        self.project, self._title, self._several = project, title, project.covers_several
        self.items: list[Item] = []
        naming = [Column("Note", 10), *[Column("Task", 12)] * self._several]
        self.table = Table([*naming, *columns], self._rows)
        self._card, self._labels, self._question = NoteCard(), LabelBar(), Static()

    def cells(self, item: Item) -> Row:
        raise NotImplementedError

    def about(self, item: Item) -> list[Content]:
        """The lines above the note's text."""
        raise NotImplementedError

    def give(self, item: Item, answer: Answer) -> None:
        raise NotImplementedError

    @property
    def item(self) -> Item | None:
        return self.items[self.table.cursor] if self.items else None

    def compose(self) -> ComposeResult:
        yield self._title
        yield Container(self.table, self._card, id="parts")
        yield from (self._question, self._labels, KeyBar())

    def show_items(self, items: list[Item], empty: str, cursor: int | None = None) -> None:
        self.items = items
        self.table.show(len(items), cursor, empty=empty)
        self.on_table_moved()

    def on_table_moved(self) -> None:
        self._card.display = bool(item := self.item)
        if item:
            found = self.project.of_task(item.task.id).evidence(item.note)
            marks = marks_of(found, item.task.id)
            self._card.show_note(item.note, *self.about(item), marks=marks)
            self._question.update(plain(item.task.task.question, "bold"))
            self._labels.show(item.task.task.answers(item.note.text), item.note.review_label)
        self.refresh_bindings()

    def catch_up(self) -> None:
        self.on_table_moved()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "undo" and isinstance(self.focused, Input):
            return False
        return bool(self.items) or action not in (*self.VERDICTS, "pick", "search", "undo")

    def action_label(self, index: int | None) -> None:
        item = self.item
        if item and index is not None and index < len(item.task.task.answers(item.note.text)):
            self.give(item, Answer(index))

    async def action_pick(self) -> None:
        if (item := self.item) and self.was_seen(self.app.keyboard.current.time):
            picker = LabelPicker(labels_of(item.task.task, item.note.text))
            await self.app.push_screen(picker, self.action_label)

    def action_search(self) -> None:
        self._card.action_search()

    def _rows(self, wanted: range) -> list[Row]:
        return [
            (line(one.note.key), *[line(one.task.name)] * self._several, *self.cells(one))
            for one in self.items[wanted.start : wanted.stop]
        ]
