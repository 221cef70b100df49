"""The main screen: the note and its verdicts, with the menu, the order and the progress."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.tui.agreement.reviewer import change_reviewer
from robust_icl_tui.tui.finish.line import GoalLine
from robust_icl_tui.tui.review import outcomes
from robust_icl_tui.tui.review.menu import DESTINATIONS, MENU_KEYS, Menu
from robust_icl_tui.tui.review.overview import (
    ORDER_NAMES,
    TaskOverview,
    describe_finds,
    reading_finds,
)
from robust_icl_tui.tui.review.sheet_page import SheetPage
from robust_icl_tui.tui.review.status import StatusLine, Trouble
from robust_icl_tui.tui.review.trust import SourcesPanel, TrustLine
from robust_icl_tui.tui.review.verdicts import VerdictPage
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.answers import name_of
from robust_icl_tui.tui.widgets.chips import keyed
from robust_icl_tui.tui.widgets.evidence import EVIDENCE_KEYS
from robust_icl_tui.tui.widgets.frame import KeyBar, TitleBar
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.note_card import NOTE_KEYS
from robust_icl_tui.words import count
from robust_icl_tui.workflow import ordering, review_order, reviewers
from robust_icl_tui.workflow.codebook import tasks
from robust_icl_tui.workflow.lookups import Status
from robust_icl_tui.workflow.ordering import Found
from robust_icl_tui.workflow.review_order import ReviewOrder

_OVERVIEW_SECONDS = 0.3
_ROOMY_LINES = 42
_CRAMPED_LINES = 22
_SLIM_COLUMNS = 72
_PREDICTING = Content("Predicting all notes while you review. Press b to stop.")
_HINT = "Press c if the suggestion is correct, w if it is wrong, or a label's number."
_LIST_HINT = "Press c if all are correct. To change one: ↑↓ or Shift and its letter, then w."


class ReviewScreen(VerdictPage):
    HELP = """Read the note, starting with its marked sentence, and judge what is suggested. Each
    verdict is saved at once, and improves the next suggestions. A source's trust is the share of
    its labels that seem right. Among the sources with believed examples, the one with the highest
    UCB is tried next: see Sources."""
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "NoteText"
    BINDINGS: ClassVar[list[BindingType]] = [
        *VerdictPage.BINDINGS,  # repeated, so that the help lists them first
        *SheetPage.BINDINGS,
        *EVIDENCE_KEYS,
        *NOTE_KEYS,
        Binding("v", "patient", "Patient: all their notes, and each answer", show=False),
        Binding("t", "alone", "One question at a time, or all again", show=False),
        Binding("o", "order", "Change the order of the notes", show=False),
        Binding("j", "likeliest", "Likeliest first: look for notes with one label", show=False),
        Binding("b", "predict_all", "Predict all notes in the background, or stop", show=False),
        Binding("z", "enlarge", "More room for the note in a narrow window", show=False),
        Binding("f5,ctrl+r", "app.retry", "Try the model again after an error", show=False),
        *MENU_KEYS,
        Binding("i", "reviewer", "Change who is reviewing", show=False, priority=True),
        Binding("q", "app.quit", "Quit. All is saved", show=False),
    ]

    def __init__(self) -> None:
        self._sources = SourcesPanel()
        super().__init__(self._sources)
        self._title, self._menu, self._status = TitleBar("Review"), Menu(), StatusLine()
        self._trust, self._finds, self._trouble = TrustLine(), Static(id="finds"), Trouble()
        self._goal = GoalLine()
        self._counts: dict[Status, int] | None = None
        self._overview_due = self._refill_due = False

    def compose(self) -> ComposeResult:
        yield from (self._title, self._menu, self.view, self.message)
        yield from (self._trust, self._finds, self._goal, self._trouble, self._status, KeyBar())

    def on_mount(self) -> None:
        self.recent.border_title = "Just now"
        self.recent.update(Content("Your verdicts will be listed here.").stylize("$muted"))
        self.set_interval(_OVERVIEW_SECONDS, self._read_overview_if_due)
        self._start()
        self.say(_LIST_HINT if self.has_list else _HINT, "$muted")
        self.call_after_refresh(lambda: self.arrive(self.view.sheet))  # pages are known by then
        self._read_overview_if_due()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.height >= _ROOMY_LINES, "-roomy")
        self.set_class(event.size.height < _CRAMPED_LINES, "-cramped")
        self.set_class(event.size.width < _SLIM_COLUMNS, "-slim")

    def reload(self) -> None:
        self.queue.follow_project()
        self.reread()
        self.shown()

    def shown(self) -> None:
        task, order = self.chosen.task, self.queue.order
        self._title.describe(task.question)
        keys = {"v": "Patient"} if self.note and self.note.patient else {}
        if self.app.project.covers_several:
            keys["t"] = "All questions" if self.queue.alone else "One question"
        keys["o"] = ORDER_NAMES[order.kind].capitalize()
        if order.kind != "likeliest" and task.answer_set.classes:
            keys["j"] = "Likeliest"
        keys["b"] = "Predict all"
        self._menu.show(keys)
        self._overview_due = self._refill_due = True
        if self.note is None:
            alone = bool(self.queue.alone)
            self.view.card.show_message(*outcomes.nothing_to_review(self._counts, alone=alone))

    def show_activity(self) -> None:
        app = self.app
        self._status.show_activity(app.project.model, app.activity if app.assistant else None)
        if self.message.content is _PREDICTING and not app.activity.predicting_all:
            done = app.activity.run.done if app.activity.run else 0
            what = "answer" if app.project.covers_several else "note"
            self.say(f"Predicting has ended, after {count(done, what)}.")
        self._trouble.show(app.activity.error, installed=bool(app.assistant))
        self.view.suggestion.wait_for(
            "The model is not running." if self._trouble.display else "One is on its way."
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "alone":
            return self.app.project.covers_several
        return super().check_action(action, parameters)

    def lists_in_help(self, action: str) -> bool:
        if action in ("move", "turn_page", "jump", "confirm_all", "deny_rest"):
            return self.has_list
        if action == "alone":
            return self.app.project.covers_several
        return action != "correct" or not self.has_list

    def action_order(self) -> None:
        following = self.app.project.run(review_order.after, self.queue.order)
        self.app.write(lambda: self._reorder(following))

    def action_likeliest(self) -> None:
        project, task_id = self.project, self.chosen.id
        if not project.task.labels:
            self.say("These notes share no labels to look for.")
            return

        def picked(label: int | None) -> None:
            if label is not None:
                order = ReviewOrder("likeliest", task_id, label)
                self.app.write(lambda: self._reorder(order))

        title = f"Likeliest first: {project.task.question}"
        first = project.run(ordering.sought_label) or 0
        self.app.push_screen(LabelPicker(project.task.labels, title, first), picked)

    def action_alone(self) -> None:
        self.app.write(self._work_on)

    async def action_reviewer(self) -> None:
        await change_reviewer(self.app, self._start)

    def action_patient(self) -> None:
        from robust_icl_tui.tui.patient.screen import PatientScreen

        if self.note:
            self.set_correcting(False)
            self.app.push_screen(PatientScreen(self.note, self.chosen.id))

    def action_predict_all(self) -> None:
        activity = self.app.activity
        if not self.app.assistant:
            self.app.restart_assistant()
            return
        activity.predicting_all, activity.run = not activity.predicting_all, None
        self.app.assistant.predict_all(activity.predicting_all)
        self.say(_PREDICTING if activity.predicting_all else "Stopped. What is done is kept.")
        self.show_activity()

    def action_enlarge(self) -> None:
        self.toggle_class("-enlarged")

    def action_open(self, key: str) -> None:
        if self.correcting:
            self.action_back()
        place = DESTINATIONS[key]
        self.app.push_screen(place.screen(self.project if place.of_task else self.app.project))

    def on_table_clicked(self) -> None:
        self.action_open("s")

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._trouble:
            self.app.action_retry()
        elif event.widget is self._trust:
            self.action_open("s")
        elif event.widget is self.view.suggestion:
            self.action_why()

    def _start(self) -> None:
        name = self.app.project.run(reviewers.current)
        self._title.set_aside(keyed("i", line(name, 20, "$muted")))
        self.arrive(self.queue.start())

    def _work_on(self) -> None:
        task = self.chosen
        self.arrive(self.queue.work_on(None if self.queue.alone else task.id), task.id)
        self.say(f"Working on {name_of(task).plain if self.queue.alone else 'all questions'}.")

    def _reorder(self, order: ReviewOrder) -> None:
        self.queue.reorder(order, self._reordered)
        self.say("Sorting…")
        self.shown()

    def _reordered(self) -> None:
        self.arrive(self.queue.current())
        self.say(f"Reviewing {ORDER_NAMES[self.queue.order.kind]}.")

    def _read_overview_if_due(self) -> None:
        if self._refill_due and self.is_active:
            self._refill_due = not self.queue.refill()
        if not (self._overview_due and self.is_active):
            return
        self._overview_due = False
        self._goal.reload(self.chosen.id)
        self.app.read(TaskOverview.reading(self.chosen.id), self._show_overview)
        if self.queue.order.task_id:
            self.app.read(reading_finds(self.queue.order), self._show_finds)
        else:
            self._finds.display = False

    def _show_overview(self, overview: TaskOverview) -> None:
        had_counts, self._counts = self._counts, overview.counts
        self._status.show_counts(overview.counts)
        self.set_class(bool(overview.sources), "-sourced")
        self.set_class(overview.has_goal, "-aimed")
        self._sources.show_sources(overview.sources)
        self._trust.show_sources(overview.sources)
        if self.note is None and had_counts != overview.counts:
            self.shown()

    def _show_finds(self, news: tuple[ReviewOrder, Found]) -> None:
        order, found = news
        if order == self.queue.order and order.task_id:
            task = self.app.project.run(tasks.lookup, order.task_id)
            sought = f"{name_of(task).plain} = " * self.app.project.covers_several
            self._finds.display = True
            self._finds.update(
                describe_finds(sought + task.task.names[order.label], found), layout=False
            )
