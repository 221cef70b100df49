"""Answering notes with nothing in view but the text and the questions."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.dialogs import Ask
from robust_icl_tui.tui.widgets.entry import ANSWER_KEYS, AnswerBar
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.judging import JudgingPage
from robust_icl_tui.tui.widgets.note_card import NoteCard
from robust_icl_tui.workflow.audit import messages
from robust_icl_tui.workflow.audit.blind import DrawnNote
from robust_icl_tui.workflow.audit.cycle import AuditCycle

Given = Mapping[int, Answer | None]
"""By the task's id. None is "cannot tell"."""
_ROWS, _ROWS_IF_SHORT = 5, 3
_RETRY_SECONDS = 0.1


class BlindScreen(JudgingPage):
    """It defines `save`, `take_back` and `reload`, which call `ask` or `tell`."""

    DEFAULT_CSS = """
    BlindScreen {
        & NoteCard { height: 1fr; }
        & > Static { height: auto; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    AUTO_FOCUS = "NoteText"
    BINDINGS: ClassVar[list[BindingType]] = [
        *ANSWER_KEYS,
        Binding("minus", "no_to_all", "Rest no", tooltip="No, to each yes/no question left"),
        Binding("x,0", "cannot_tell", "Cannot tell", tooltip="The note does not let you decide"),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Take back the last answers"),
        Binding("f", "flag", "Flag", tooltip="Flag the note"),
        Binding("m", "comment", "Comment", tooltip="Comment on the note", priority=True),
        Binding("slash", "note('search')", "Search", tooltip="Search this note", priority=True),
        Binding("enter", "leave", "Go on", tooltip="Once it is over, see what it came to"),
    ]
    VERDICTS = JudgingPage.VERDICTS | {"no_to_all"}

    can_undo = is_over = False

    def __init__(self, title: str, about: str) -> None:
        super().__init__()
        self.note: DrawnNote | None = None
        self.given: Given = {}
        self.progress = Static()
        self._title, self._card = TitleBar(title, about), NoteCard()
        self._asked, self._bar = Static(), AnswerBar()

    def compose(self) -> ComposeResult:
        yield from (self._title, self.progress, self._card, self._asked, self._bar, KeyBar())

    def on_screen_resume(self) -> None:
        self.reload()

    def save(self, note: DrawnNote, answers: Given) -> None:
        raise NotImplementedError

    def take_back(self) -> None:
        raise NotImplementedError

    def ask(self, note: DrawnNote, given: Given) -> None:
        """The first of the note's questions that has no answer `given`."""
        if not self.note or self.note.id != note.id:
            self._card.show_message(f"Note {note.key}", "")
            self._card.show(note.text, identity=note.id)
        self.note, self.given = note, given
        current, questions = self._open[0], note.questions
        self._bar.show(current.task, note.text, partial(self._give, note, current))
        rows = _ROWS if self.has_class("-tall") else _ROWS_IF_SHORT
        top = max(min(questions.index(current) - rows // 2, len(questions) - rows), 0)
        shown = [self._row(note, one, one is current) for one in questions[top : top + rows]]
        self._asked.update(Content("\n").join(shown))
        self.refresh_bindings()

    def tell(self, title: str, words: str) -> None:
        self.note, self.given = None, {}
        self._card.show_message(title, words)
        self._asked.update("")
        self._bar.clear()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "undo": self.can_undo,
            "leave": self.is_over,
            "no_to_all": bool(self.note and len(self.note.questions) > 1 and self._noes),
            **dict.fromkeys(("cannot_tell", "flag", "comment", "note"), bool(self.note)),
        }
        return allowed.get(action, True) and super().check_action(action, parameters)

    def action_no_to_all(self) -> None:
        if self.note:
            self.app.write(partial(self.save, self.note, self._noes))

    def action_cannot_tell(self) -> None:
        if self.note:
            self._give(self.note, self._open[0], None)

    def action_undo(self) -> None:
        def undo() -> None:
            if self.can_undo:
                self.take_back()
                self.notify("↶ Undone. Answer it again.", timeout=2)

        self.app.write(undo)

    def action_flag(self) -> None:
        if self.note:
            self.app.write(partial(self.app.project.annotate, self.note.id, flagged=True))
            self.notify("Flagged. The flag shows outside this screen.", timeout=2)

    async def action_comment(self) -> None:
        if not (note := self.note):
            return

        def typed(comment: str | None) -> None:
            if comment and comment.strip():
                self.app.write(partial(self.app.project.add_comment, note.id, comment.strip()))

        asking = "It is added to any earlier comment, which this screen does not show."
        await self.app.push_screen(Ask(f"Comment on {note.key}", asking, ok="Add"), typed)

    def action_leave(self) -> None:
        self.dismiss()

    @property
    def _open(self) -> list[NamedTask]:
        return [one for one in self.note.questions if one.id not in self.given] if self.note else []

    @property
    def _noes(self) -> Given:
        negatives = ((one.id, one.task.negative) for one in self._open)
        return {id: Answer(label) for id, label in negatives if label is not None}

    def _give(self, note: DrawnNote, question: NamedTask, answer: Answer | None) -> None:
        if self.note and self.note.id == note.id:  # the sample may have ended behind a box
            self.app.write(partial(self.save, note, {question.id: answer}))

    def _row(self, note: DrawnNote, question: NamedTask, is_current: bool) -> Content:
        total, task = len(note.questions), question.task
        words = f"{note.questions.index(question) + 1}/{total} " * (total > 1) + task.question
        if is_current:
            return line(f"▸ {words}", style="bold")
        if question.id not in self.given:
            return "  " + line(words, style="$muted")
        answer = self.given[question.id]
        given = task.answer_type.describe(answer, note.text) if answer else "cannot tell"
        return Content.assemble("✓ ", line(words, 56, "$muted"), " ", line(given, 20, "$success"))


class AuditScreen(BlindScreen):
    HELP = """Answer each question from the note alone. No suggestion, other column or comment is
    shown, and no note can be skipped: "cannot tell" counts as an error. Each answer is saved at
    once, and you may leave and come back. Undo takes back the last note's answers, one at a time.
    An estimate of what remains is one note behind, so that it cannot betray a suggestion before
    then."""

    def __init__(self) -> None:
        super().__init__("Blind sample", "Random notes, with no suggestion in view")
        self._cycle: AuditCycle | None = None
        self._steps: list[tuple[DrawnNote, Given, dict[int, int]]] = []
        """For each key on the note answered last: what was shown, and the reviews that it made."""
        self._news: list[str] = []

    def reload(self) -> None:
        self.app.fetch(lambda project: project.continue_audit(), self._judged)

    def save(self, note: DrawnNote, answers: Given) -> None:
        project = self.app.project
        try:
            reviews = project.answer_drawn(note.id, answers)
        except RobustIclError:
            self._turn_to([note.id])
            self.reload()
            raise
        earlier = [step for step in self._steps if step[0].id == note.id]
        self._steps, self.can_undo = [*earlier, (note, self.given, reviews)], True
        given = {**self.given, **answers}
        if still := project.drawn_note([note.id]):
            answered = [one for one in note.questions if one.id in given]
            asked = sorted([*answered, *still.questions], key=partial(_place, note.questions))
            self.ask(note._replace(questions=asked), given)
            return
        cycle = self._cycle
        # A patient's other notes may no longer be needed, which only the next judgement tells.
        is_by_note = cycle and all(one.goal.by == "note" for one in cycle.tasks)
        self._turn_to(cycle.waiting if cycle and is_by_note else [])
        self.reload()

    def take_back(self) -> None:
        note, given, reviews = self._steps.pop()
        self.can_undo = bool(self._steps)
        self.app.project.take_back_drawn(note.id, reviews)
        self.ask(note, given)
        self.reload()

    def _judged(self, cycle: AuditCycle) -> None:
        if not self.is_attached:
            return
        is_first, self._cycle = self._cycle is None, cycle
        self._news += cycle.news
        self.is_over = cycle.next != "audit"
        if all(one.goal.is_fixed for one in cycle.tasks):  # its count can betray nothing
            self.progress.update(plain(messages.of_audit(cycle)))
        if self.is_over:
            self._steps, self.can_undo = [], False
            self._turn_to([])
        elif not self.note:
            self._turn_to(cycle.waiting, counted=is_first)
            if not self.note:  # it was judged before the last answer
                self.set_timer(_RETRY_SECONDS, self.reload)

    def _turn_to(self, note_ids: list[int], *, counted: bool = True) -> None:
        cycle = self._cycle
        if cycle and counted:
            self.progress.update(plain(messages.of_audit(cycle)))
        if found := self.app.project.drawn_note(note_ids):
            self.ask(found, {})
        elif cycle and self.is_over:
            title = "✓ The reading is done" if cycle.next == "done" else "The audit has ended"
            several = len(cycle.tasks) > 1
            claims = [f"{one.name}: " * several + messages.summary(one) for one in cycle.at("done")]
            self.tell(title, "\n\n".join((*self._news, "\n".join(claims), "Press Enter.")))
        else:
            self.tell("One moment", "")


def _place(questions: Sequence[NamedTask], one: NamedTask) -> int:
    return questions.index(one) if one in questions else len(questions)
