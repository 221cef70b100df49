"""`JudgingPage`: a verdict counts only for a text that was in view when its key went down."""

import math
from typing import Any, ClassVar

from textual.widgets import Input

from robust_icl_tui.tui.keyboard import Press, now
from robust_icl_tui.tui.widgets.entry import AnswerBar, ValueEntry
from robust_icl_tui.tui.widgets.frame import Page
from robust_icl_tui.tui.widgets.note_view import NoteText, NoteView

_WARNING_SECONDS = 2.5
TYPING_SECONDS = 0.7


class JudgingPage(Page[None]):
    """A page with one `NoteView`, one `AnswerBar`, and `ANSWER_KEYS` among its bindings."""

    VERDICTS: ClassVar[frozenset[str]] = frozenset(
        {"label", "not_stated", "correct", "wrong", "reject", "skip", "cannot_tell"}
        | {"confirm", "drop", "restore"}
    )
    """The actions that judge the text in view."""

    _warned = ("", 0.0)
    _picked_at = -math.inf
    """When a number key last picked a value. A digit or Enter soon after was meant to type one."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "type":
            entries = (bar.entry for bar in self.query(AnswerBar) if bar.entry)
            return any(one.is_begun_by(int(str(digit))) for one in entries for digit in parameters)
        return action != "undo" or not isinstance(self.focused, Input)  # it is meant for the typing

    def action_label(self, index: int) -> None:
        bar = self.query_one(AnswerBar)
        if bar.entry and bar.give and index < len(bar.entry.numbered):
            if isinstance(bar.entry, ValueEntry):
                self._picked_at = self.app.keyboard.current.time
            bar.give(bar.entry.numbered[index])

    def action_not_stated(self) -> None:
        bar = self.query_one(AnswerBar)
        if bar.entry and bar.give and bar.entry.not_stated:
            bar.give(bar.entry.not_stated)

    async def action_pick(self) -> None:
        await self._open_box("")

    async def action_type(self, digit: int) -> None:
        await self._open_box(str(digit))

    async def _open_box(self, typed: str) -> None:
        # The box opens even so: the letters typed for it would otherwise act as keys.
        seen = self.was_seen(self.app.keyboard.current.time)
        bar = self.query_one(AnswerBar)
        entry, give = bar.entry, bar.give

        def closed(result: Any) -> None:
            if result is not None and seen and entry and give:
                give(entry.answer(result))
            elif result is not None:
                self.warn("Not saved: the box was opened before this note was shown.")

        if entry:
            await self.app.push_screen(entry.box(typed), closed)

    async def action_note(self, action: str) -> None:
        """One of the note's own actions, wherever the focus is."""
        await self.query_one(NoteView).run_action(action)

    def on_note_card_changed(self) -> None:
        self.reload()

    def catch_up(self) -> None:
        """Show the text that a verdict would now go to, if the view may lag behind it."""

    async def admits(self, action: str, press: Press) -> bool:
        if action not in self.VERDICTS and action != "undo":
            return True
        if await press.is_held():
            self.warn("A held key counts once. Let go, and press it again.")
            return False
        is_typing = press.key.isdigit() or press.key == "enter"
        if is_typing and press.time < self._picked_at + TYPING_SECONDS:
            self._picked_at = press.time
            self.warn("A number key picks from the list. To type a value, press l first.")
            return False
        return action == "undo" or self.was_seen(press.time)

    def was_seen(self, at: float) -> bool:
        """Whether the text has been in view since that time. If not, the user is told."""
        self.catch_up()
        view = self.query_one(NoteText)
        if view.drawn_at <= at and view.is_legible:
            return True
        if view.is_legible:
            self.warn("That key came before this text was shown, so it did nothing.")
        else:
            self.warn("Make the window larger: the text is not in view.")
        return False

    def warn(self, words: str) -> None:
        """Once, however many keys are refused."""
        if words != self._warned[0] or now() > self._warned[1] + _WARNING_SECONDS:
            self._warned = (words, now())
            self.notify(words, severity="warning", timeout=_WARNING_SECONDS)

    def on_answer_bar_clicked(self, event: AnswerBar.Clicked) -> None:
        if self.was_seen(self.app.keyboard.clicked_at) and (give := self.query_one(AnswerBar).give):
            give(event.answer)

    def on_screen_suspend(self) -> None:
        for view in self.query(NoteText):
            view.lose_sight()

    def on_screen_resume(self) -> None:
        self.query(NoteText).refresh()
