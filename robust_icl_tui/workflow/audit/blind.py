"""Reading a drawn note once for all the audits that await it, with no prediction in view."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from robust_icl_tui.codebook.named_task import all_clear_label
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.audit.goals import parents_of, with_goals
from robust_icl_tui.workflow.codebook.tasks import parents_first
from robust_icl_tui.workflow.set_size import auditing
from robust_icl_tui.workflow.set_size.rejudging import rejudge


@dataclass(frozen=True)
class DrawnTask:
    task_id: int
    task: Task

    @property
    def no(self) -> int | None:
        """Its label for "no", if that says that nothing was found."""
        return all_clear_label(self.task)


@dataclass(frozen=True)
class DrawnNote:
    note: Note
    """Without its other columns and its comment, which may hold an earlier label."""
    questions: list[DrawnTask]


def next_note(store: Store, note_ids: Iterable[int]) -> DrawnNote | None:
    """The first of these that still awaits an answer."""
    with store.read():
        stores = parents_first(store, [one.task_id for one in with_goals(store.of_active_tasks())])
        for note_id in note_ids:
            notes = {one.task_id: note for one in stores for note in one.notes.get([note_id])}
            if asked := _asked(stores, notes):
                questions = [DrawnTask(one.task_id, one.task) for one in asked]
                return DrawnNote(_bare(notes[asked[0].task_id]), questions)
    return None


def answer(store: Store, note_id: int, labels: Mapping[int, int | None]) -> dict[int, int]:
    """By the task's id; None is "cannot tell". Gives each one's review, for `take_back`."""
    reviews = {}
    with store.write():
        for task_id, label in labels.items():
            own = store.of_task(task_id)
            if not (notes := own.notes.get([note_id])):
                raise ProjectError("This note has been erased. Go on with the next.")
            if notes[0].hidden or notes[0].reviewer is not None:
                auditing.answer(own, notes[0], label)
            elif label is None:
                raise InputError("This answer decides whether the next applies. Give a label.")
            else:
                reviewing.review(own, _bare(notes[0]), label, fair=False)
            reviews[task_id] = own.reviews.id_in_force(note_id) or 0
    return reviews


def take_back(store: Store, note_id: int, reviews: Mapping[int, int]) -> None:
    """Undo slips. The caller vouches that it has shown nothing since that they bear on."""
    with store.write():
        for task_id, review_id in reviews.items():
            own = store.of_task(task_id)
            audit, review = own.audits.sequential.in_force(), own.reviews.of_note(note_id)
            is_judged = review and review.kind == "audit" and (not audit or audit.certificate)
            if is_judged or own.reviews.id_in_force(note_id) != review_id:
                raise ProjectError(
                    "This answer cannot be taken back, as its audit has been judged since. "
                    "Review the note again to correct its label."
                )
            own.reviews.undo(review_id, note_id)
        rejudge(store)


def _bare(note: Note) -> Note:
    return replace(note, extra={}, comment="", suggestion=None, spans=(), starter=False)


def _asked(stores: list[Store], notes: Mapping[int, Note]) -> list[Store]:
    """The tasks that hide the note and that no answer has ruled out, and those they depend on."""
    wanted = set()
    for one in stores:
        if (note := notes.get(one.task_id)) and (note.hidden or note.reviewer is not None):
            answers = [
                (notes[id].review_label, labels)
                for id, labels in one.audits.sequential.conditions()
                if id in notes
            ]
            if all(answer is None or answer in labels for answer, labels in answers):
                wanted |= {one.task_id, *parents_of(one)}
    return [one for one in stores if one.task_id in wanted and notes[one.task_id].reviewer is None]
