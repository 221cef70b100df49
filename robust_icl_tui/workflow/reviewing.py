"""Reviewing notes: verdicts, skips and undo. Each is committed before it returns."""

import numpy as np

from robust_icl_tui.codebook.answers import Answer, DateOrder, as_answer
from robust_icl_tui.codebook.task import Task, Text, fold
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.voting import belief_after_rejection
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.reviews import Kind, Review, Skips
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.claims import rejudge

_CANNOT_TELL = {"cannot tell", "can't tell", "can’t tell"}


class ConflictError(ProjectError):
    """Someone answered a note after it was shown. `note` is the note as it now stands."""

    title = "That note has been answered"

    def __init__(self, task: Task, note: Note) -> None:
        self.note, self.who = note, note.reviewer or "unknown"
        self.answer = describe_answer(task, note.text, note.reviewed)
        super().__init__(
            f"{self.who} answered note {note.key} after it was shown here. "
            "That answer stands, and yours was not saved."
        )


def describe_answer(task: Task, text: Text, answer: Answer | int | None) -> str:
    if known := as_answer(answer):
        return task.answer_type.describe(known, text)
    return f"{'value' if task.answer_type.takes_value else 'label'} not known"


def review(
    store: Store, note: Note, true: Answer | int | None, *, fair: bool = True, replace: bool = False
) -> None:
    """Give `note`, as the reviewer saw it, its true answer.

    None says only that its suggestion is wrong or, in an audit, that the reviewer cannot tell.
    `fair` is False for a note that was picked for being hard. A review that `note` does not show
    raises `ConflictError`, unless `replace` is set.
    """
    answer, belief = as_answer(true), None
    with store.write():
        current = require_unchanged(store, note, answer, replace=replace)
        if answer is None and not current.hidden:
            answer, belief = _after_rejection(store.task, note)
        record(store, current, answer, "visible", note.suggested, belief, fair)
        rejudge(store, alone=True)


def _after_rejection(task: Task, note: Note) -> tuple[Answer | None, list[float] | None]:
    """The one answer that is left, or else each label's chance of being the true one."""
    if note.suggestion is None:
        raise InputError("This note has no suggestion to call wrong. Give its answer.")
    if task.answer_type.takes_value:
        return None, None
    if len(task.answers(note.text)) == 2:
        return Answer(1 - note.suggestion), None
    belief = belief_after_rejection(np.array(note.probabilities), note.suggestion)
    return None, belief.round(6).tolist()


def require_unchanged(
    store: Store, note: Note, answer: Answer | int | None, *, replace: bool = False
) -> Note:
    """The note as it now stands, if `answer` may be given to it as it was shown."""
    if given := as_answer(answer):
        store.task.answer_type.check(given, note.text)
    if not (current := store.notes.get([note.id])):
        raise InputError("This note has been erased.")
    if not replace and current[0].reviewer is not None and _shown(current[0]) != _shown(note):
        raise ConflictError(store.task, current[0])
    return current[0]


def _shown(note: Note) -> tuple[object, ...]:
    return note.reviewer, note.reviewed_at, note.reviewed


def record(
    store: Store,
    note: Note,
    answer: Answer | int | None,
    kind: Kind,
    suggested: Answer | int | None = None,
    belief: list[float] | None = None,
    fair: bool = True,
) -> None:
    """However it arrives, the first answer on a note that an audit hides is that audit's."""
    given, seen = as_answer(answer), as_answer(suggested)
    if given:
        store.task.answer_type.check(given, note.text)
    label, value = (given.label, given.value) if given else (None, None)
    shown, shown_value = (seen.label, seen.value) if seen else (None, None)
    kind = "audit" if note.hidden else kind
    store.predictions.discard_if_stale(note.id)
    store.reviews.add(Review(note.id, kind, label, shown, belief, fair, value, shown_value))
    if note.reviewed not in (None, given):
        store.retire(store.prompts.showing(note.id))


def skip(store: Store, note_id: int) -> None:
    """Send a note to the back of this reviewer's queue."""
    with store.write():
        Skips(store.db, store.log).add(note_id)


def undo(store: Store) -> int | None:
    """Take back this reviewer's last review or skip, and what it taught. Gives its note.

    Imports are left to `undo_import`. An audit's answer is never passed over for an older review.
    """
    with store.write():
        last, skipped = store.reviews.last_own(), store.reviews.last_own_skip()
        if skipped and (not last or skipped[0] > last.id):
            Skips(store.db, store.log).remove(skipped[1])
            return skipped[1]
        if not last:
            return None
        if last.kind == "audit":
            raise ProjectError(
                "Your last answer was for an audit. It cannot be undone here, as its prediction "
                "may have been seen since. Review that note again to correct its label."
            )
        take_back(store, last.id, last.note_id)
        rejudge(store, alone=True)
        [note] = store.notes.get([last.note_id])
        if last.in_force or note.reviewer == store.log.who:
            return note.id
    # Raised after the commit, so that the next undo goes on to the review before.
    raise ProjectError(
        f"Your review of note {note.key} is taken back, but {note.reviewer} has answered that "
        "note since, and that answer stands."
    )


def take_back(store: Store, review_id: int, note_id: int) -> None:
    """Withdraw one review, and the prompts that show its note under its label."""
    [before] = store.notes.get([note_id])
    store.reviews.undo(review_id, note_id)
    if store.notes.get([note_id])[0].reviewed != before.reviewed:
        store.retire(store.prompts.showing(note_id))


def is_cannot_tell(task: Task, spelling: str) -> bool:
    return fold(spelling) in _CANNOT_TELL and task.find(spelling) is None


def find_answer(
    task: Task,
    note: Note,
    spelling: str,
    date_order: DateOrder | None = None,
    decimal_mark: str = ".",
) -> Answer | None:
    """The answer that a person typed for a note. None is an audit's "cannot tell"."""
    if is_cannot_tell(task, spelling):
        if note.hidden or (note.status == "reviewed" and note.review_label is None):
            return None
        raise InputError("'cannot tell' is an answer in an audit only")
    return task.answer_type.parse(spelling, note.text, date_order, decimal_mark)
