"""Giving a review again: to settle a disagreement, or on a second look at a likely slip."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Generic, Protocol, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.text import chance, line, plain
from robust_icl_tui.tui.widgets.dialogs import Ask
from robust_icl_tui.tui.widgets.entry import ANSWER_KEYS, AnswerBar
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.note_card import NoteCard, marks_of
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.workflow.agreement.second_look import NOTHING_TO_DOUBT, DoubtedReview
from robust_icl_tui.workflow.agreement.settling import Comparison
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
    ListedNotesPage.-tall AnswerBar { margin: 1 0; }
    """
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        *ANSWER_KEYS,
        Binding("tab", "app.focus_next", "Scroll the note", tooltip="Move to the note, and back"),
        Binding("slash", "note('search')", "Search this note", show=False, priority=True),
    ]

    def __init__(self, project: Project, title: TitleBar, columns: Sequence[Column]) -> None:
        super().__init__()
        self.project, self._title, self._several = project, title, project.covers_several
        self.items: list[Item] = []
        naming = [Column("Note", 10), *[Column("Task", 12)] * self._several]
        self.table = Table([*naming, *columns], self._rows)
        self._card, self._answers, self._question = NoteCard(), AnswerBar(), Static()

    def cells(self, item: Item) -> Row:
        raise NotImplementedError

    def about(self, item: Item) -> list[Content]:
        """The lines above the note's text."""
        raise NotImplementedError

    def give(self, item: Item, answer: Answer) -> None:
        raise NotImplementedError

    def offered(self, item: Item) -> list[Answer]:
        """The values to put under the number keys."""
        return []

    @property
    def item(self) -> Item | None:
        return self.items[self.table.cursor] if self.items else None

    def compose(self) -> ComposeResult:
        yield self._title
        yield Container(self.table, self._card, id="parts")
        yield from (self._question, self._answers, KeyBar())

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
            note, give = item.note, partial(self.give, item)
            self._answers.show(item.task.task, note.text, give, note.reviewed, self.offered(item))
        else:
            self._answers.clear()
        self.refresh_bindings()

    def catch_up(self) -> None:
        self.on_table_moved()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needs_item = action in (*self.VERDICTS, "pick", "note", "undo")
        return (bool(self.items) or not needs_item) and super().check_action(action, parameters)

    def _rows(self, wanted: range) -> list[Row]:
        return [
            (line(one.note.key), *[line(one.task.name)] * self._several, *self.cells(one))
            for one in self.items[wanted.start : wanted.stop]
        ]


class SettlingScreen(ListedNotesPage[Comparison]):
    HELP = """Give the right answer, and say why. It becomes the note's review under
    your name, and the app learns from it. Both original answers are kept, and the figures of
    agreement stay as they were."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u,ctrl+z", "undo", "Unsettle", tooltip="Take back your settling of this note")
    ]

    def __init__(self, project: Project) -> None:
        title = TitleBar("Disagreements", f"{project.reviewer} settles: give the right answer")
        super().__init__(project, title, (Column("Answers"), Column("Settled", 14)))
        self._reason = ""

    def on_mount(self) -> None:
        self._read(to_next=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_possible = action != "undo" or bool(self.item and self.item.settlement)
        return is_possible and super().check_action(action, parameters)

    def cells(self, item: Comparison) -> Row:
        last = item.settlement
        settled = line(f"✓ {item.name(last.answer)}", style="$success") if last else ""
        return line(item.originals), settled

    def about(self, item: Comparison) -> list[Content]:
        if item.settlement:
            return [line(item.originals), line(f"✓ Settled as {item.outcome}", style="$success")]
        said, note = [line(item.originals, style="bold")], item.note
        if note.reviewed != next(iter(item.given.values())):
            said.append(line(f"{note.reviewer} has changed the review since.", style="$warning"))
        return said

    def offered(self, item: Comparison) -> list[Answer]:
        return list(dict.fromkeys(one for one in item.given.values() if one and one.value))

    def give(self, item: Comparison, answer: Answer) -> None:
        def save(reason: str) -> None:
            try:
                self.project.of_task(item.task.id).settle_as_shown(item.note, answer, reason)
                self._reason = reason
            finally:
                self._read(to_next=True)
            self.app.project_changed()

        def typed(reason: str | None) -> None:
            if reason is not None:
                self.app.write(partial(save, reason))

        title = f"Settle {item.note.key} as {item.name(answer)}"
        asking = f"{item.originals}\n\nWhy is that the answer?"
        self.app.push_screen(Ask(title, asking, self._reason, ok="Settle"), typed)

    def action_undo(self) -> None:
        def take_back(item: Comparison) -> None:
            self.project.of_task(item.task.id).unsettle(item.note.id)
            self.app.project_changed()
            self._read()

        if item := self.item:
            self.app.write(partial(take_back, item))

    def _read(self, *, to_next: bool = False) -> None:
        items, cursor = self.project.disagreements(), self.table.cursor
        waiting = [place for place, one in enumerate(items) if not one.settlement]
        if to_next and waiting:
            cursor = next((place for place in waiting if place >= cursor), waiting[0])
        self.table.border_title = f"{len(items) - len(waiting):,} of {len(items):,} settled"
        self.show_items(items, "The reviewers agree on every note so far.", cursor)


class SecondLookScreen(ListedNotesPage[DoubtedReview]):
    HELP = """Reviewers slip too. These are the reviews that fit least with what all the others
    taught the app. Most may well be right, so read the note before you change one. What you keep
    or correct is not listed again."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c,enter", "confirm", "Keep", tooltip="The review is right"),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Take back the last answer given here"),
    ]

    def __init__(self, project: Project) -> None:
        title = TitleBar("Second look", "the reviews most likely to be slips")
        columns = (
            Column("Review"),
            Column("Likelier"),
            Column("Doubt", 5, right=True),
            Column("Now"),
        )
        super().__init__(project, title, columns)
        self._answered: list[int] = []
        """Places in the list."""

    def on_mount(self) -> None:
        self.show_items([], "Comparing each review with the others…")
        self.app.fetch(Project.second_look, self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_possible = action != "undo" or bool(self._answered)
        return is_possible and super().check_action(action, parameters)

    def cells(self, item: DoubtedReview) -> Row:
        now = item.task.task.names[item.note.review_label or 0]
        outcome = Content()
        if self.items.index(item) in self._answered:
            kept = now == item.label
            outcome = (
                line("✓ kept", style="$success") if kept else line(f"→ {now}", style="$warning")
            )
        return line(item.label), line(item.likely_label), chance(item.doubt), outcome

    def about(self, item: DoubtedReview) -> list[Content]:
        answer = item.task.task.names[item.note.review_label or 0]
        return [line(f"{item.note.reviewer}: {answer}", style="bold")]

    def give(self, item: DoubtedReview, answer: Answer) -> None:
        place, own = self.table.cursor, self.project.of_task(item.task.id)

        def save() -> None:
            try:
                own.look_again(item.note, answer)
                self._answered.append(place)
            finally:
                self._changed(place, place + (place in self._answered))

        self.app.write(save)

    def action_confirm(self) -> None:
        if (item := self.item) and (answer := item.note.reviewed):
            self.give(item, answer)

    def action_undo(self) -> None:
        def take_back() -> None:
            place = self._answered.pop()
            self.project.of_task(self.items[place].task.id).undo()
            self._changed(place, place)

        self.app.write(take_back)

    def _changed(self, place: int, cursor: int) -> None:
        item = self.items[place]
        for note in self.project.of_task(item.task.id).notes([item.note.id]):
            self.items[place] = replace(item, note=note)
        self.show_items(self.items, "", cursor)
        self.app.project_changed()

    def _show(self, found: list[DoubtedReview]) -> None:
        if self.is_attached:
            self.show_items(found, NOTHING_TO_DOUBT)
