"""`SheetPage`: the queue's current note, kept up to date, and what changed in it unasked."""

from collections import deque
from collections.abc import Collection
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input, Static

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.keyboard import Press
from robust_icl_tui.tui.review.queue import ReviewQueue
from robust_icl_tui.tui.review.sheet_view import SheetView
from robust_icl_tui.tui.review.task_list import ROW_KEYS, TaskList
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.evidence import EvidencePage
from robust_icl_tui.tui.widgets.note_card import with_review_of
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow
from robust_icl_tui.workflow.project import Project

NOTICE_SECONDS = 0.7
"""How long a verdict is refused after what it would judge has changed by itself."""
_MOVES = ("move", "turn_page", "jump")


class SheetPage(EvidencePage):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(key, action, words, show=False, priority=True)
            for key, action, words in (
                ("up", "move(-1)", "Go to another question, and mark its evidence"),
                ("down", "move(1)", "Go to another question, and mark its evidence"),
                ("left", "turn_page(-1)", "Turn the page of questions"),
                ("right", "turn_page(1)", "Turn the page of questions"),
            )
        ),
        *(
            Binding(
                key,
                f"jump({key!r})",
                "" if place else "With Shift: go to the question with that letter",
                show=False,
                key_display="A to Z",
            )
            for place, key in enumerate(ROW_KEYS)
        ),
        Binding("space", "read_on", "Page through the note", show=False),
    ]

    def __init__(self, *beside: Widget) -> None:
        super().__init__()
        self.queue = ReviewQueue(self.app, self.reread)
        self.recent = Static(id="recent", classes="panel")
        self.view = SheetView(self.app.project, *beside, self.recent)
        self.message = Static(id="say")
        self.correcting = False
        """After Wrong, while the user picks the right label."""
        self.unsettled: Collection[int] = ()
        """The tasks whose suggestion has changed too lately to be judged."""
        self.swapped = False
        """Whether the note, or an answer on it, has."""
        self._verdicts: deque[Content] = deque(maxlen=10)
        self._notice: Timer | None = None
        self._arrived_by: Press | None = None
        """The key that led to this note, until the cursor is moved."""

    @property
    def project(self) -> Project:
        return self.app.project.of_task(self.chosen.id)

    @property
    def chosen(self) -> NamedTask:
        """The task under the cursor. With no note, the first of those being worked on."""
        if self.view.row:
            return self.view.row.task
        return next(one for one in self.app.project.codebook if self.queue.alone in (None, one.id))

    @property
    def has_list(self) -> bool:
        return bool(self.view.sheet and len(self.view.sheet.rows) > 1)

    def shown(self) -> None:
        """Called when another note or task is in view, or this one has changed."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _MOVES:
            return self.has_list and not self.correcting and not isinstance(self.focused, Input)
        return super().check_action(action, parameters)

    def action_move(self, by: int) -> None:
        self.move_to(self.view.cursor + by)

    def action_turn_page(self, by: int) -> None:
        page = self.view.tasks.page
        self.move_to(page[-1] + 1 if by > 0 else page[0] - 1)

    def action_jump(self, key: str) -> None:
        if (index := self.view.tasks.row_with_key(key)) is not None:
            self.move_to(index)

    def action_read_on(self) -> None:
        body = self.view.card.body
        body.set_top(0 if body.is_vertical_scroll_end else body.scroll_offset.y + body.page)

    def on_task_list_chosen(self, event: TaskList.Chosen) -> None:
        self.set_correcting(False)
        self.move_to(event.index)

    def on_screen_suspend(self) -> None:
        self.view.tasks.lose_sight()

    def on_screen_resume(self) -> None:
        self.view.tasks.refresh()

    def on_unmount(self) -> None:
        self.queue.window.release()

    def evidence_changed(self) -> None:
        self.view.show(self.view.sheet, self.view.cursor)

    def say(self, words: Content | str, style: str = "") -> None:
        self.message.update(
            line(words, style=style) if isinstance(words, str) else words, layout=False
        )

    def record(self, words: Content) -> None:
        self._verdicts.appendleft(words)
        self.recent.update(Content("\n").join(self._verdicts), layout=False)
        self.say(words)

    def set_correcting(self, correcting: bool) -> None:
        if correcting != self.correcting:
            self.correcting = correcting
            self.refresh_bindings()

    def move_to(self, cursor: int) -> None:
        self._arrived_by = None
        self.view.move_to(cursor)
        self._follow_view()

    def arrive(self, sheet: Sheet | None, task_id: int | None = None) -> None:
        """Show the note that a key has led to, on this task or else where reading starts."""
        self.set_correcting(False)
        self.end_notice()
        rows = sheet.rows if sheet else []
        sought = task_id or self.queue.order.task_id
        self._arrived_by = None if sought else self.app.keyboard.current
        if places := [index for index, row in enumerate(rows) if row.task.id == sought]:
            self.view.show(sheet, places[0])
        else:
            self.view.open(sheet, next((at for at, row in enumerate(rows) if row.is_open), 0))
        self._follow_view()

    def reread(self) -> None:
        """Show what has changed by itself. Nothing does while the user picks the right label."""
        old, new = self.view.sheet, self.queue.current()
        if not (old and new):
            if old or new:
                self.arrive(new)
        elif old.note.id != new.note.id:
            self.arrive(self.queue.return_to(new.note.id))
            self._start_notice("That note was dealt with elsewhere. This is the next.")
        elif not self.correcting:
            self._update(old, new)

    def end_notice(self) -> None:
        if self._notice:
            self._notice.stop()
            self._notice, self.swapped, self.unsettled = None, False, ()
            self.remove_class("-changed")

    def _update(self, old: Sheet, new: Sheet) -> None:
        if [row.task.id for row in old.rows] != [row.task.id for row in new.rows]:
            self.arrive(new, old.rows[self.view.cursor].task.id)
            self._start_notice("The questions have changed.")
            return
        self.view.show(new, self.view.cursor)
        if old == new:
            return
        self._follow_view()
        pairs = [(old.rows[index], new.rows[index]) for index in self.view.tasks.page]
        if any(with_review_of(now.note, was.note) != was.note for was, now in pairs):
            self._start_notice("This note has just been answered elsewhere.")
        elif changed := [(was, now) for was, now in pairs if _suggests_anew(was, now)]:
            words = (self._describe_change(was) for was, _ in changed)
            self._start_notice(max(words, key=bool), {now.task.id for _, now in changed})
            if any(was.note.suggestion is None for was, _ in changed):
                self._open_late(new)

    def _open_late(self, sheet: Sheet) -> None:
        """Go to a finding that came after its note, unless the user has begun on that note."""
        cursor = self.view.cursor
        if self._arrived_by is self.app.keyboard.current and self.view.card.body.is_untouched:
            self.view.open(sheet, cursor)
        if self.view.cursor != cursor:
            self._arrived_by = None
            self._follow_view()
            self._start_notice("")

    def _describe_change(self, was: SheetRow) -> str:
        if was.note.suggestion is None or not was.is_open:
            return ""
        name = was.task.task.answers(was.note.text)[was.note.suggestion]
        return (
            f"The suggestion{f' for {was.task.option}' * self.has_list} has changed. It was {name}."
        )

    def _start_notice(self, words: str, task_ids: Collection[int] = ()) -> None:
        """With no `task_ids`, every verdict has to wait."""
        unsettled, swapped = {*self.unsettled, *task_ids}, self.swapped or not task_ids
        self.end_notice()
        self.unsettled, self.swapped = unsettled, swapped
        self._notice = self.set_timer(NOTICE_SECONDS, self.end_notice)
        if words:
            self.add_class("-changed")
            self.say(f"! {words}", "bold $warning")

    def _follow_view(self) -> None:
        had_note, self.note = self.note is not None, self.view.row.note if self.view.row else None
        layout, other = ("-listed", "-unlisted") if self.has_list else ("-unlisted", "-listed")
        if had_note != (self.note is not None) or not self.has_class(layout):
            self.remove_class(other).add_class(layout)
            self.refresh_bindings()
        self.shown()


def _suggests_anew(was: SheetRow, now: SheetRow) -> bool:
    if not now.is_open or now.note.suggestion is None:
        return False
    return not was.is_open or was.note.suggestion != now.note.suggestion
