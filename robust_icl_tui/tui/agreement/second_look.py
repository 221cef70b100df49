"""The reviews most likely to be slips, to keep or to correct."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.agreement.listed import ListedNotesPage
from robust_icl_tui.tui.text import chance, line
from robust_icl_tui.tui.widgets.frame import TitleBar
from robust_icl_tui.tui.widgets.table import Column, Row
from robust_icl_tui.workflow.agreement.second_look import NOTHING_TO_DOUBT, DoubtedReview
from robust_icl_tui.workflow.project import Project

_COLUMNS = (Column("Review"), Column("Likelier"), Column("Doubt", 5, right=True), Column("Now"))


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
        super().__init__(project, title, _COLUMNS)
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
