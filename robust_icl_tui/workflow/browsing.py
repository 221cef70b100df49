"""The verbs of `Project` behind the app's Review, Notes and Sources screens."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import queues
from robust_icl_tui.store.examples import Example
from robust_icl_tui.store.notes import Note, NoteFilter, Status
from robust_icl_tui.store.sources import TrustPoint
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import review_order, reviewers, sources
from robust_icl_tui.workflow.codebook import sheet
from robust_icl_tui.workflow.codebook.sheet import Answers, Sheet, Undone
from robust_icl_tui.workflow.codebook.verbs import TaskScope
from robust_icl_tui.workflow.review_order import ReviewOrder

if TYPE_CHECKING:  # they bring in SciPy, which `status` should not wait for
    from robust_icl_tui.workflow.evidence import Evidence
    from robust_icl_tui.workflow.explaining import Explanation
    from robust_icl_tui.workflow.form import FormRow, NoteForm


class BrowsingVerbs(TaskScope):
    """They know a note by the project's own id, and not by the user's."""

    def opener(self) -> Callable[[], Self]:
        """A way for another thread to open this project, with all its tasks in view."""
        db = self.store.db
        return partial(self._twin, partial(Store.open, db.path, db.passphrase, self.store.log.who))

    def _twin(self, connect: Callable[[], Store]) -> Self:
        twin = copy.copy(self)
        twin._open(connect(), None)
        return twin

    def is_held(self, seconds: float) -> bool:
        """Whether another writer keeps the project for that long."""
        try:
            with self.store.db.waiting(seconds), self.store.write():
                return False
        except ProjectError as error:
            if "held by another program" in str(error):
                return True
            raise

    def preference(self, name: str) -> Any:
        """None until one is remembered."""
        return self.store.state.get(name)

    def remember(self, name: str, value: object) -> None:
        self.store.state.set(name, value)

    @property
    def named_task(self) -> NamedTask:
        return self.store.named

    def notes(self, note_ids: Iterable[int]) -> list[Note]:
        """In the order asked for. An erased one is left out."""
        return self.store.notes.get(note_ids)

    def matching(self, wanted: NoteFilter) -> list[int]:
        return self.store.notes.matching(wanted)

    def counts(self) -> dict[Status, int]:
        return self.store.notes.counts()

    def count_read(self) -> int:
        """The notes that have a review for any task."""
        return queues.count_read(self.store.db)

    def annotate(
        self, note_id: int, *, flagged: bool | None = None, comment: str | None = None
    ) -> None:
        self.store.notes.annotate(note_id, flagged, comment)

    def evidence(self, note: Note) -> "Evidence":
        from robust_icl_tui.workflow.evidence import evidence

        return evidence(self.store, note)

    def stored_evidence(self, notes: Sequence[Note]) -> list["Evidence"]:
        """Without the terms, which take longer to find."""
        from robust_icl_tui.workflow.evidence import stored_evidence

        return stored_evidence(self.store, notes)

    def point(self, note: Note, span: tuple[int, int] | None) -> None:
        """Say which sentence decides a note, or take that back."""
        from robust_icl_tui.workflow.evidence import point

        point(self.store, note, span)

    def explain(self, note: Note) -> "Explanation":
        from robust_icl_tui.workflow.explaining import explanation

        return explanation(self.store, note)

    def sheet(self, note_id: int, task_ids: Collection[int] | None = None) -> Sheet | None:
        """A note as it stands for these tasks, or for all. None if it has been erased."""
        return sheet.sheet(self.store, note_id, task_ids)

    def form(self, now: Sheet, shown: "NoteForm | None" = None) -> "NoteForm":
        """The sheet with its evidence. What `shown` suggested for the same note stands."""
        from robust_icl_tui.workflow.form import note_form

        return note_form(self.store, now, shown)

    def broken_by(self, note_id: int, answers: Mapping[int, Answer | None]) -> list["FormRow"]:
        """The rows of the checks that these answers would break, with the note's reviews."""
        from robust_icl_tui.workflow.form import broken_by

        return broken_by(self.store, note_id, answers)

    def votes(self, note_id: int, task_id: int) -> list[Answer]:
        """What each prompt voted for. There are none while an audit hides the note."""
        votes = self.store.of_task(task_id).predictions.votes(note_id)
        return [Answer(vote.label, vote.value) for vote in votes]

    def confirm(self, seen: Sheet, answers: Answers, *, fair: bool = True) -> list[int]:
        """Save these answers to the note as it was shown, as one step. Gives the tasks saved."""
        return sheet.confirm(self.store, seen, answers, fair=fair)

    def skip(self, note_id: int, task_ids: Collection[int] | None = None) -> None:
        sheet.skip(self.store, note_id, task_ids)

    def undo_step(self) -> Undone | None:
        return sheet.undo(self.store, self.task_ids)

    def window(self) -> reviewers.Window:
        return reviewers.Window(self.store)

    def order(self) -> ReviewOrder:
        return review_order.in_force(self.store)

    def choose_order(self, order: ReviewOrder) -> None:
        review_order.choose(self.store, order)

    def order_after(self, order: ReviewOrder) -> ReviewOrder:
        return review_order.after(self.store, order)

    def task_alone(self) -> int | None:
        return review_order.task_alone(self.store)

    def work_on(self, task_id: int | None) -> None:
        review_order.work_on(self.store, task_id)

    def next_notes(
        self, order: ReviewOrder, limit: int, alone: int | None, reviewer: str
    ) -> list[int]:
        return review_order.notes_in(self.store, order, limit, alone, reviewer)

    def sought_label(self) -> int | None:
        return review_order.sought_label(self.store)

    def found(self, label: int) -> review_order.Found:
        return review_order.found(self.store, label)

    def examples(self, example_ids: Iterable[int]) -> list[Example]:
        return self.store.examples.get(example_ids)

    def suspects(self, source_id: int, limit: int | None = None) -> list[sources.Suspect]:
        return sources.suspects(self.store, source_id, limit=limit)

    def judge_example(self, example_id: int, answer: Answer | None, *, drop: bool = False) -> None:
        sources.judge_example(self.store, example_id, answer, drop=drop)

    def trust_history(self, source_id: int) -> list[TrustPoint]:
        return self.store.sources.trust_history(source_id)
