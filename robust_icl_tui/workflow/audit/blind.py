"""Reading a drawn note once for all the audits that await it, with no prediction in view."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask, applying
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.audit.claims import rejudge
from robust_icl_tui.workflow.audit.goals import parents_of, with_goals
from robust_icl_tui.workflow.codebook.tasks import parents_first


class DrawnNote(NamedTuple):
    """A note with no suggestion, evidence, comment or other column."""

    id: int
    key: str
    text: Text
    questions: list[NamedTask]
    """Those that await an answer. One that decides whether another applies comes before it."""


def next_note(store: Store, note_ids: Iterable[int]) -> DrawnNote | None:
    """The first of these that still awaits an answer."""
    with store.read():
        stores = parents_first(store, [one.task_id for one in with_goals(store.of_active_tasks())])
        for note_id in note_ids:
            notes = {one.task_id: note for one in stores for note in one.notes.get([note_id])}
            if asked := _asked(store, stores, notes):
                note = notes[asked[0].id]
                return DrawnNote(note.id, note.key, note.text, asked)
    return None


def answer(store: Store, note_id: int, answers: Mapping[int, Answer | None]) -> dict[int, int]:
    """By the task's id; None is "cannot tell". Gives each one's review, for `take_back`."""
    reviews = {}
    with store.write():
        for task_id, given in answers.items():
            own = store.of_task(task_id)
            if not (notes := own.notes.get([note_id])):
                raise ProjectError("This note has been erased. Go on with the next.")
            [note] = notes
            if note.reviewer is not None:
                raise ProjectError(
                    "This note is no longer waiting in the audit. Go on with the next."
                )
            if given is None and not note.hidden:
                raise InputError("This answer decides whether the next applies. Give one.")
            reviewing.require_unchanged(own, note, given)
            reviewing.record(own, note, given, "visible", fair=note.hidden)
            reviews[task_id] = own.reviews.id_in_force(note_id) or 0
            rejudge(own, alone=True)
    return reviews


def take_back(store: Store, note_id: int, reviews: Mapping[int, int]) -> None:
    """Undo slips. The caller vouches that it has shown nothing since that they bear on."""
    with store.write():
        for task_id, review_id in reviews.items():
            own = store.of_task(task_id)
            audit, review = own.audits.in_force(), own.reviews.of_note(note_id)
            is_over = not audit or (audit.certificate and "drawn_for" not in audit.plan)
            is_judged = review and review.kind == "audit" and is_over
            if is_judged or own.reviews.id_in_force(note_id) != review_id:
                raise ProjectError(
                    "This answer cannot be taken back, as its audit has been judged since. "
                    "Review the note again to correct its label."
                )
            own.reviews.undo(review_id, note_id)
        rejudge(store)


def add_comment(store: Store, note_id: int, comment: str) -> None:
    """Keep what the note's comment said before, which a blind reader cannot see."""
    with store.write():
        for note in store.notes.get([note_id]):
            store.notes.annotate(note_id, None, " · ".join(filter(None, (note.comment, comment))))


def _asked(store: Store, stores: list[Store], notes: Mapping[int, Note]) -> list[NamedTask]:
    """The tasks that hide the note and that no answer has ruled out, and those they depend on."""
    tasks = store.codebook.tasks(retired=True)
    open_tasks = applying(tasks, {id: note.reviewed for id, note in notes.items()})
    wanted = set()
    for one in stores:
        note = notes.get(one.task_id)
        if note and (note.hidden or note.reviewer is not None) and one.task_id in open_tasks:
            wanted |= {one.task_id, *parents_of(one)}
    return [
        one.named for one in stores if one.task_id in wanted and notes[one.task_id].reviewer is None
    ]
