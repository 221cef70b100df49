"""The main screen: a note beside its form, and the keys that answer it.

What one key does is saved as one step. The note stays until all its questions are answered.
"""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Static

from robust_icl_tui import paths
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.agreement.reviewer import change_reviewer
from robust_icl_tui.tui.keyboard import Press, now
from robust_icl_tui.tui.review import messages
from robust_icl_tui.tui.review.form import ROW_KEYS, FormView
from robust_icl_tui.tui.review.menu import DESTINATIONS, MENU_KEYS, Menu
from robust_icl_tui.tui.review.pane import FormPane
from robust_icl_tui.tui.review.question import not_asked
from robust_icl_tui.tui.review.queue import ReviewQueue
from robust_icl_tui.tui.review.status import ProgressLines
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.answers import name_of
from robust_icl_tui.tui.widgets.entry import ANSWER_KEYS
from robust_icl_tui.tui.widgets.frame import KeyBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.note_card import EVIDENCE_KEYS, NOTE_KEYS
from robust_icl_tui.tui.widgets.verdicts import Saved, Verdict
from robust_icl_tui.workflow.codebook.sheet import Sheet
from robust_icl_tui.workflow.form import FormRow, NoteForm, with_review_of
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.review_order import ReviewOrder

NOTICE_SECONDS = 0.7
"""How long a verdict is refused after what it would judge has appeared by itself."""
_SORT_SECONDS = 0.3
_UNDONE_AS_SEEN = 20
_PREDICTING = Content("Predicting all notes while you review. Press b to stop.")
_OF_THE_LIST = ("move", "turn_page", "jump", "deny_rest")


class ReviewScreen(JudgingPage):
    HELP = """Each question has a suggested answer, with the words of the note that decided it.
    Check them, starting with those marked "unsure". Correct what is wrong, then press c for the
    rest. A percentage is how sure the app is, and ✓ marks an answer that a person gave. Each is
    saved at once, and improves the suggestions for later notes."""
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "NoteText"
    VERDICTS = JudgingPage.VERDICTS | {"deny_rest"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c,enter", "correct", "Correct", tooltip="All suggestions on screen are correct"),
        Binding(
            "w,x", "wrong", "Wrong", tooltip="Wrong. Then give the right answer", priority=True
        ),
        *ANSWER_KEYS,
        Binding("0", "reject", "Don't know", tooltip="After Wrong: you do not know the label"),
        Binding("escape", "back", "Cancel", tooltip="After Wrong: cancel"),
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
        Binding("minus", "deny_rest", "Rest no", tooltip="No to all on screen that are still open"),
        Binding("k", "skip", "Skip", tooltip="Skip the note until the end"),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Undo the last verdict or skip"),
        Binding("space", "note('read_on')", "Read on", tooltip="Page through the note"),
        *EVIDENCE_KEYS,
        *NOTE_KEYS,
        Binding("o", "order", "Order", tooltip="Change the order of the notes"),
        Binding("b", "predict_all", "Predict all", tooltip="Predict all notes meanwhile, or stop"),
        Binding("t", "alone", "One question at a time, or all again", show=False),
        Binding("v", "patient", "Patient: all their notes, and each answer", show=False),
        Binding("j", "likeliest", "Likeliest first: look for notes with one label", show=False),
        Binding("z", "enlarge", "Give the note the whole screen, or the form its room", show=False),
        Binding("f5,ctrl+r", "app.retry", "Try the model again after an error", show=False),
        *MENU_KEYS,
        Binding("i", "reviewer", "Change who is reviewing", show=False, priority=True),
        Binding("q", "app.quit", "Quit. All is saved", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.queue = ReviewQueue(self.app, self._reread)
        self._menu, self._pane, self._progress = Menu(), FormPane(self._give), ProgressLines()
        self._demo, self._message = Static(plain(messages.DEMO), id="demo"), Static(id="say")
        self._correcting = False
        """After Wrong, while the user picks the right label."""
        self._appeared: dict[int | None, float] = {}
        """When each task's suggestion, or under None the whole note, last came unasked."""
        self._earlier: deque[NoteForm] = deque(maxlen=_UNDONE_AS_SEEN)
        """The forms last left, so that undo brings each back as it was seen."""
        self._arrived_by: Press | None = None
        """The key that led to this note, until the cursor is moved."""

    def compose(self) -> ComposeResult:
        yield from (self._menu, self._demo, self._pane, self._message, self._progress, KeyBar())

    @property
    def form(self) -> NoteForm | None:
        return self._pane.form

    @property
    def note(self) -> Note | None:
        """As it is shown, for the task under the cursor."""
        return self._pane.row.note if self._pane.row else None

    @property
    def _chosen(self) -> NamedTask:
        """The task under the cursor. With no note, the first of those being worked on."""
        if self._pane.row:
            return self._pane.row.task
        return next(one for one in self.app.project.codebook if self.queue.alone in (None, one.id))

    # What the app and the widgets tell it

    def on_mount(self) -> None:
        self.set_interval(_SORT_SECONDS, lambda: self.is_active and self.queue.sort_if_due())
        self._start()
        self._say(messages.HINT if self.form else "", "$muted")

    def on_screen_suspend(self) -> None:
        self._pane.list.lose_sight()

    def on_screen_resume(self) -> None:
        self._pane.list.refresh()
        self.show_activity()
        self.reload()

    def on_unmount(self) -> None:
        self.queue.window.release()

    def on_form_view_chosen(self, event: FormView.Chosen) -> None:
        self._set_correcting(False)
        self._move_to(event.index)

    def on_form_view_resized(self) -> None:
        if self.form and self._arrived_by is self.app.keyboard.current:
            self._pane.open_page(self._pane.next_open(0))

    def on_form_pane_moved(self) -> None:
        self._progress.follow(self._chosen.id, self.queue.order)

    def on_progress_lines_read(self, event: ProgressLines.Read) -> None:
        counts = event.overview.counts
        if event.overview.sources:
            self._pane.sources.show_sources(event.overview.sources, event.overview.name)
        self._demo.display = (
            not event.overview.notes_read and self.app.project.path == paths.demo_project()
        )
        if self.form is None:
            alone = bool(self.queue.alone)
            self._pane.card.show_message(*messages.nothing_to_review(counts, alone=alone))

    def on_table_clicked(self) -> None:
        self.action_open("s")

    def reload(self) -> None:
        self.queue.follow_project()
        self._reread()
        self.on_form_pane_moved()
        self.queue.refill()

    def show_activity(self) -> None:
        if self._message.content is _PREDICTING and not self.app.activity.predicting_all:
            self._say("Predicting has ended.")
        self._progress.show_activity()
        activity = self.app.activity
        is_at_work = not activity.error and (activity.working is None or activity.working.doing)
        self._pane.question.wait_for(
            "One is on its way." if is_at_work else "The app learns from your first answers."
        )

    # Which keys count

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("reject", "back"):
            return self._correcting
        if action in _OF_THE_LIST:
            is_free = not (self._correcting or isinstance(self.focused, Input))
            return is_free and self.lists_in_help(action)
        if action in ("correct", "wrong", "skip", "note"):
            return self.form is not None and not self._correcting
        if action == "undo" and self._correcting:
            return False
        return super().check_action(action, parameters)

    def lists_in_help(self, action: str) -> bool:
        rows = self._pane.rows
        if action == "deny_rest":
            tasks = [row.task.task for row in rows]
            return len(rows) > 1 and any(
                t.negative is not None or t.positive_in_doubt for t in tasks
            )
        if action == "not_stated":
            return any(row.task.task.answer_type.takes_value for row in rows)
        if action == "alone":
            return len(rows) > 1 or bool(self.queue.alone)
        return action not in _OF_THE_LIST or len(rows) > 1

    def was_seen(self, at: float) -> bool:
        if not super().was_seen(at):
            return False
        if self._pane.list.is_shown and self._pane.list.drawn_at > at:
            self.warn("That key came before these questions were shown, so it did nothing.")
            return False
        return self._is_steady(None, at)

    def _is_steady(self, task_id: int | None, at: float | None = None) -> bool:
        pressed, appeared = at or now(), self._appeared.get(task_id)
        if appeared is not None and pressed < appeared + NOTICE_SECONDS:
            self.warn("That has only just been shown. Look again, and press the key once more.")
            return False
        return True

    # Answering

    def action_correct(self) -> None:
        if not (rows := self._pane.open_on_screen):
            self._move_to(self._pane.next_open(self._pane.list.cursor))
        elif self.form and (suggested := self._judgeable(rows)):
            self._answer(self.form, {row.task.id: row.note.suggested for row in suggested})

    def action_deny_rest(self) -> None:
        from robust_icl_tui.tui.codebook.positive import ask_positive

        note_id = self.note and self.note.id

        def deny() -> None:
            self._reread()
            noes = {
                row.task.id: Answer(label)
                for row in self._pane.open_on_screen
                if (label := _no_of(row)) is not None
            }
            if not noes:
                self._say("No open question on screen asks for a finding.")
            elif self.form and self.form.note.id == note_id:
                self._answer(self.form, noes)

        ask_positive(self.app, [row.task for row in self._pane.open_on_screen], deny)

    async def action_wrong(self) -> None:
        if not ((form := self.form) and (row := self._pane.row)):
            return
        task, shown = row.task.task, row.shown
        if not row.applies:
            self._say(not_asked(row))
        elif task.answer_type.takes_value:
            await self.action_pick()
        elif row.note.reviewed is None and not self._judgeable([row]):
            return
        elif shown and len(task.answers(row.note.text)) == 2:
            self._answer(form, {row.task.id: Answer(1 - shown.label)}, onward=False)
        else:
            self._set_correcting(True)
            ask = Content("✗ Wrong. Which label is right? ").stylize("bold $warning")
            self._say(ask + "Press its number, or 0 if you do not know.")

    def action_reject(self) -> None:
        if self.form and self._pane.row:
            self._give(self.form, self._pane.row, None)

    def action_back(self) -> None:
        self._set_correcting(False)
        self._say("")
        self._reread()

    def action_skip(self) -> None:
        def skip(sheet: Sheet) -> None:
            self.app.project.skip(sheet.note.id, [self.queue.alone] if self.queue.alone else None)
            self._say(messages.about(sheet, "»", "skipped until the end"))
            self._arrive(self.queue.leave(sheet.note.id))

        if self.form:
            self.app.write(partial(skip, self.form.sheet))

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def _judgeable(self, rows: Sequence[FormRow]) -> list[FormRow]:
        """Those with a suggestion, if the user has had time to see them all."""
        suggested = [row for row in rows if row.note.suggested]
        if not suggested:
            self._say("There is no suggestion to judge. Give the answer yourself.")
            if self._pane.row not in rows:
                self._move_to(self._pane.next_open(self._pane.list.page[0]))
        return suggested if all(self._is_steady(row.task.id) for row in suggested) else []

    def _give(self, form: NoteForm, row: FormRow, answer: Answer | None) -> None:
        if row.applies:
            self._answer(form, {row.task.id: answer}, onward=not self._correcting)
        else:
            self._say(not_asked(row))

    def _answer(
        self, form: NoteForm, answers: Mapping[int, Answer | None], *, onward: bool = True
    ) -> None:
        then = partial(self._go_on, onward, len(answers) > 1)
        Verdict(self.app, form.sheet, answers, then, fair=not self.queue.picked).save()

    def _go_on(self, onward: bool, whole_page: bool, saved: Saved) -> None:
        seen, cursor = saved.seen, self._pane.list.cursor
        kept = saved.kept and messages.about(seen, "=", messages.stands(saved.kept[0]))
        self._say(kept or messages.saved(seen, saved.answers, self.app.project.reviewer))
        # An answer may open a conditional task. With none left, the note need not be read again.
        left = (row for row in seen.rows if row.task.id not in saved.answers)
        may_stay = any(row.is_open or not row.applies for row in left)
        sheet = self.queue.read(seen.note.id) if may_stay else None
        if not (sheet and sheet.is_open):
            self._arrive(self.queue.leave(seen.note.id))
            return
        self._set_correcting(False)
        self._pane.show(self.app.project.form(sheet, self.form), cursor)
        if onward and whole_page:
            self._pane.open_page(self._pane.next_open(self._pane.list.page[0]))
        elif onward:
            self._move_to(self._pane.next_open(cursor))
        self.queue.stay()

    def _undo(self) -> None:
        if (undone := self.app.project.undo_step()) is None:
            self._say("There is nothing to undo.")
            return
        if sheet := self.app.project.sheet(undone.note_id):
            self._say(messages.undone(sheet, undone.task_ids))
        rows = sheet.rows if sheet else []
        first = next((row.task.id for row in rows if row.task.id in undone.task_ids), None)
        seen = (form for form in (self.form, *self._earlier) if form)
        shown = next((form for form in seen if form.note.id == undone.note_id), None)
        self._arrive(self.queue.return_to(undone.note_id), first, shown)

    # Moving in the form

    def action_move(self, by: int) -> None:
        self._move_to(self._pane.list.cursor + by)

    def action_turn_page(self, by: int) -> None:
        page = self._pane.list.page
        self._move_to(page[-1] + 1 if by > 0 else page[0] - 1)

    def action_jump(self, key: str) -> None:
        if (index := self._pane.list.row_with_key(key)) is not None:
            self._move_to(index)

    def _move_to(self, cursor: int) -> None:
        self._arrived_by = None
        self._pane.move_to(cursor)

    # Which note is shown

    def _start(self) -> None:
        self._menu.show(self.app.project.reviewer)
        self._arrive(self.queue.start())

    def _arrive(
        self, sheet: Sheet | None, task_id: int | None = None, shown: NoteForm | None = None
    ) -> None:
        """Show the note that a key has led to, on this task or else where reading starts."""
        self._set_correcting(False)
        had_form, self._appeared = self.form is not None, {}
        if self.form:
            self._earlier.appendleft(self.form)
        form = self.app.project.form(sheet, shown or self.form) if sheet else None
        sought = task_id or self.queue.order.task_id
        self._arrived_by = None if sought else self.app.keyboard.current
        places = (at for at, row in enumerate(form.rows if form else ()) if row.task.id == sought)
        self._pane.show(form, next(places, None))
        if had_form and form is None:
            self._pane.card.show_message("", "")
        if had_form != (form is not None):
            self.refresh_bindings()

    def _reread(self) -> None:
        """Show what has come by itself. Nothing does while the user picks the right label."""
        old, sheet = self.form, self.queue.current()
        if not (old and sheet):
            self._arrive(sheet)
        elif old.note.id != sheet.note.id:
            self._arrive(self.queue.return_to(sheet.note.id))
            self._notice("That note was dealt with elsewhere. This is the next.")
        elif [row.task.id for row in old.rows] != [row.task.id for row in sheet.rows]:
            self._arrive(sheet, self._chosen.id)
            self._notice("The questions have changed.")
        elif not self._correcting:
            self._update(old, self.app.project.form(sheet, old))

    def _update(self, old: NoteForm, new: NoteForm) -> None:
        if old == new:
            return
        pairs = [(old.rows[index], new.rows[index]) for index in self._pane.list.page]
        self._pane.show(new, self._pane.list.cursor)
        if any(with_review_of(row.note, was.note) != was.note for was, row in pairs):
            self._notice("This note has just been answered elsewhere.")
        elif came := [row.task.id for was, row in pairs if row.is_open and row.shown != was.shown]:
            self._notice("", came)
            self._open_late()

    def _open_late(self) -> None:
        """Go to a doubt that came after its note, unless the user has begun on that note."""
        cursor = self._pane.list.cursor
        is_untouched = (
            self._arrived_by is self.app.keyboard.current and self._pane.card.body.is_untouched
        )
        if self.form and is_untouched:
            self._pane.open_page(cursor)
        if self._pane.list.cursor != cursor:
            self._arrived_by = None
            self._notice("")

    def _notice(self, words: str, task_ids: Collection[int | None] = (None,)) -> None:
        """Hold back verdicts on these tasks, or on all, until the user can have seen the change."""
        self._appeared |= dict.fromkeys(task_ids, now())
        if words:
            self._say(words, "bold $warning")

    def _say(self, words: Content | str, style: str = "") -> None:
        said = line(words, style=style) if isinstance(words, str) else words
        self._message.update(said, layout=False)

    def _set_correcting(self, correcting: bool) -> None:
        if correcting != self._correcting:
            self._correcting = correcting
            self.refresh_bindings()

    # The other keys

    def action_order(self) -> None:
        self.app.write(partial(self._reorder, self.app.project.order_after(self.queue.order)))

    def action_likeliest(self) -> None:
        chosen = self._chosen
        if not chosen.task.labels:
            self._say("These notes share no labels to look for.")
            return

        def picked(label: int | None) -> None:
            if label is not None:
                self.app.write(partial(self._reorder, ReviewOrder("likeliest", chosen.id, label)))

        first = self.app.project.of_task(chosen.id).sought_label() or 0
        title = f"Likeliest first: {chosen.task.question}"
        self.app.push_screen(LabelPicker(chosen.task.labels, title, first), picked)

    def _reorder(self, order: ReviewOrder) -> None:
        def sorted_anew() -> None:
            self._arrive(self.queue.current())
            self._say(f"Reviewing {messages.ORDER_NAMES[order.kind]}.")

        self.queue.reorder(order, sorted_anew)
        self._say("Sorting…")

    def action_alone(self) -> None:
        def work_on(task: NamedTask) -> None:
            self._arrive(self.queue.work_on(None if self.queue.alone else task.id), task.id)
            self._say(f"Working on {name_of(task).plain if self.queue.alone else 'all questions'}.")
            self.refresh_bindings()

        if self.app.project.covers_several:
            self.app.write(partial(work_on, self._chosen))

    async def action_reviewer(self) -> None:
        await change_reviewer(self.app, self._start)

    def action_patient(self) -> None:
        from robust_icl_tui.tui.patient.screen import PatientScreen

        if self.note:
            self._set_correcting(False)
            self.app.push_screen(PatientScreen(self.note, self._chosen.id))

    def action_predict_all(self) -> None:
        activity = self.app.activity
        if not (self.app.inference and self.app.has_model):
            self.app.restart_inference()
            return
        activity.predicting_all, activity.run = not activity.predicting_all, None
        self.app.inference.predict_all(activity.predicting_all)
        self._say(_PREDICTING if activity.predicting_all else "Stopped. What is done is kept.")
        self.show_activity()

    def action_enlarge(self) -> None:
        self._pane.enlarge()

    def action_open(self, key: str) -> None:
        if self._correcting:
            self.action_back()
        place, project = DESTINATIONS[key], self.app.project
        if place.of_task or (key == "r" and self.queue.alone):
            project = project.of_task(self._chosen.id)
        self.app.push_screen(place.screen(project))


def _no_of(row: FormRow) -> int | None:
    """The label that denies a finding, unless it would be a yes, as to "Is it normal?"."""
    task = row.task.task
    return None if task.negative == task.find("yes") else task.negative
