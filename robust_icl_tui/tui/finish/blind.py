"""Labelling the audits' random notes, for all tasks at once, until their goals hold."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.tui.audit.blind_page import BlindPage
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelBar
from robust_icl_tui.tui.widgets.note_card import NoteCard
from robust_icl_tui.workflow.audit import blind, leading, words
from robust_icl_tui.workflow.audit.advancing import Course
from robust_icl_tui.workflow.audit.blind import DrawnTask
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project

_ROWS = 5
_RETRY_SECONDS = 0.1


class BlindScreen(BlindPage):
    HELP = """Give each note its label, for each question in turn. No suggestion, other column or
    comment is shown, and no note can be skipped: "cannot tell" counts against the goal. Each
    answer is saved at once, and you may leave and come back. Undo takes back the last note's
    answers. The estimate is one note behind, so that it cannot betray a prediction before then."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("minus", "no_to_all", "Rest no", tooltip="No, to each yes/no question left"),
        Binding("enter", "finish", "Go on", tooltip="Once the audit is over, see what it came to"),
    ]
    VERDICTS = BlindPage.VERDICTS | {"no_to_all"}

    def __init__(self) -> None:
        super().__init__()
        self._course: Course | None = None
        self._questions: list[DrawnTask] = []
        self._labels_given: dict[int, int | None] = {}
        """For the note in view, by the task's id."""
        self._last: tuple[int, dict[int, int]] | None = None
        """The note answered last, and its reviews."""
        self._news: list[str] = []
        self._is_over = False
        self._bar, self._card, self._labels = TitleBar("Blind audit"), NoteCard(), LabelBar()
        self._progress, self._asked = Static(id="progress"), Static(id="asked")

    def compose(self) -> ComposeResult:
        yield from (self._bar, self._progress, self._card, self._asked, self._labels, KeyBar())

    @property
    def _open(self) -> list[DrawnTask]:
        return [one for one in self._questions if one.task_id not in self._labels_given]

    @property
    def project(self) -> Project:
        return self.app.project.of_task(self._open[0].task_id) if self._open else self.app.project

    def reload(self) -> None:
        self.app.read(leading.go_on, self._judged)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "undo": bool(self._last),
            "finish": self._is_over,
            "no_to_all": len(self._questions) > 1 and any(q.no is not None for q in self._open),
        }
        return allowed.get(action, True) and super().check_action(action, parameters)

    def give(self, note: Note, label: int | None) -> None:
        if self.note and self.note.id == note.id:  # the audit may have ended behind a dialog
            self._save(note, {self._open[0].task_id: label})

    def action_no_to_all(self) -> None:
        if self.note:
            noes = {one.task_id: one.no for one in self._open if one.no is not None}
            self.app.write(partial(self._save, self.note, dict(noes)))

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def action_finish(self) -> None:
        self.dismiss()

    def _save(self, note: Note, labels: dict[int, int | None]) -> None:
        try:
            reviews = self.app.project.run(blind.answer, note.id, labels)
        except RobustIclError:
            self._turn_to([note.id])
            self.reload()
            raise
        earlier = self._last[1] if self._last and self._last[0] == note.id else {}
        self._last = note.id, earlier | reviews
        self._labels_given |= labels
        still = self.app.project.run(blind.next_note, [note.id])
        asked = {one.task_id for one in still.questions} if still else set()
        self._questions = [q for q in self._questions if q.task_id in {*asked, *self._labels_given}]
        if self._open:
            self._ask_next()
            return
        course = self._course
        # A patient's other notes may no longer be needed, which only the next judgement tells.
        is_by_note = course and all(one.goal.by == "note" for one in course.standings)
        self._turn_to(course.waiting if course and is_by_note else [])
        self.reload()

    def _undo(self) -> None:
        if last := self._last:
            self._last = None
            self.app.project.run(blind.take_back, *last)
            self._turn_to([last[0]], estimate=False)
            self.notify("↶ Undone. Answer it again.", timeout=2)

    def _judged(self, course: Course) -> None:
        if not self.is_attached:
            return
        is_first, self._course = self._course is None, course
        self._news += course.news
        self._is_over = course.next != "audit"
        if self._is_over:
            self._last = None
            self._turn_to([])
        elif not self.note:
            self._turn_to(course.waiting, estimate=is_first)
            if not self.note:  # it was judged before the last answer
                self.set_timer(_RETRY_SECONDS, self.reload)

    def _turn_to(self, note_ids: list[int], *, estimate: bool = True) -> None:
        found = self.app.project.run(blind.next_note, note_ids)
        self.note, self._labels_given = found.note if found else None, {}
        self._questions = found.questions if found else []
        if self._course and estimate:
            self._progress.update(plain(words.audit_progress(self._course.standings)))
        if found:
            self._card.show_note(found.note)
        elif self._course and self._is_over:
            title = (
                "✓ The goal is reached" if self._course.next == "done" else "The audit has ended"
            )
            claims = [words.summary(one) for one in self._course.at("done")]
            self._card.show_message(title, "\n\n".join((*self._news, *claims, "Press Enter.")))
        else:
            self._card.show_message("One moment", "")
        self._ask_next()

    def _ask_next(self) -> None:
        note, questions = self.note, self._questions
        current = self._open[0] if note else None
        self._bar.describe(current.task.question if current else "")
        self._labels.show(self.answers(note) if note else ())
        if note and current and len(questions) > 1:
            top = max(min(questions.index(current) - _ROWS // 2, len(questions) - _ROWS), 0)
            rows = [self._row(note, one, one is current) for one in questions[top : top + _ROWS]]
            self._asked.update(Content("\n").join(rows))
        else:
            self._asked.update(plain("Which label is right? Press its key." * bool(note), "$muted"))
        self.refresh_bindings()

    def _row(self, note: Note, question: DrawnTask, is_current: bool) -> Content:
        place = f"{self._questions.index(question) + 1}/{len(self._questions)} "
        words = place + question.task.question
        if question.task_id not in self._labels_given:
            return (
                line(f"▸ {words}", style="bold")
                if is_current
                else "  " + line(words, style="$muted")
            )
        label = self._labels_given[question.task_id]
        given = "cannot tell" if label is None else question.task.answers(note.text)[label]
        return Content.assemble("✓ ", line(words, 56, "$muted"), " ", line(given, 20, "$success"))
