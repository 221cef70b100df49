"""Reviewing notes: verdicts, skips and undo. Each is committed before it returns."""

import numpy as np

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import Task, Text, fold
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.voting import belief_after_rejection
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.reviews import Kind, Review
from robust_icl_tui.store.skips import Skips
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.claims import rejudge

_CANNOT_TELL = {"cannot tell", "can't tell", "can’t tell"}


class ConflictError(ProjectError):
    """Someone answered a note after it was shown. `note` is the note as it now stands."""

    title = "That note has been answered"

    def __init__(self, task: Task, note: Note) -> None:
        self.note, self.who = note, note.reviewer or "unknown"
        self.answer = describe_answer(task, note.text, note.review_label)
        super().__init__(
            f"{self.who} answered note {note.key} after it was shown here. "
            "That answer stands, and yours was not saved."
        )


def describe_answer(task: Task, text: Text, label: int | None) -> str:
    return "label not known" if label is None else task.answers(text)[label]


def review(
    store: Store, note: Note, label: int | None, *, fair: bool = True, replace: bool = False
) -> None:
    """Give `note`, as the reviewer saw it, its true label.

    None says only that its suggestion is wrong or, in an audit, that the reviewer cannot tell.
    `fair` is False for a note that was picked for being hard. A review that `note` does not show
    raises `ConflictError`, unless `replace` is set.
    """
    with store.write():
        current, belief = require_unchanged(store, note, label, replace=replace), None
        if label is None and not current.hidden:
            if note.suggestion is None:
                raise InputError("This note has no suggestion to call wrong. Give its label.")
            if len(store.task.answers(note.text)) == 2:
                label = 1 - note.suggestion
            else:
                chances = np.array(note.probabilities)
                belief = belief_after_rejection(chances, note.suggestion).round(6).tolist()
        record(store, current, label, "visible", note.suggestion, belief, fair)
        rejudge(store, alone=True)


def require_unchanged(
    store: Store, note: Note, label: int | None, *, replace: bool = False
) -> Note:
    """The note as it now stands, if `label` may be given to it as it was shown."""
    answers = store.task.answers(note.text)
    if label is not None and not 0 <= label < len(answers):
        raise InputError(f"This note has {len(answers)} labels to choose from.")
    if not (current := store.notes.get([note.id])):
        raise InputError("This note has been erased.")
    if not replace and current[0].reviewer is not None and _shown(current[0]) != _shown(note):
        raise ConflictError(store.task, current[0])
    return current[0]


def _shown(note: Note) -> tuple[object, ...]:
    return note.reviewer, note.reviewed_at, note.review_label


def record(
    store: Store,
    note: Note,
    label: int | None,
    kind: Kind,
    suggested: int | None = None,
    belief: list[float] | None = None,
    fair: bool = True,
) -> None:
    """However it arrives, the first answer on a note that an audit hides is that audit's."""
    store.predictions.discard_if_stale(note.id)
    store.reviews.add(
        Review(note.id, "audit" if note.hidden else kind, label, suggested, belief, fair)
    )
    if note.review_label not in (None, label):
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
    if store.notes.get([note_id])[0].review_label != before.review_label:
        store.retire(store.prompts.showing(note_id))


def is_cannot_tell(task: Task, spelling: str) -> bool:
    return fold(spelling) in _CANNOT_TELL and task.find(spelling) is None


def find_answer(task: Task, note: Note, spelling: str) -> int | None:
    """The label that a person typed for a note. None is an audit's "cannot tell"."""
    if is_cannot_tell(task, spelling):
        if note.hidden or (note.status == "reviewed" and note.review_label is None):
            return None
        raise InputError("'cannot tell' is an answer in an audit only")
    return find_label(task, note.text, spelling)


def find_label(task: Task, text: Text, spelling: str) -> int:
    if text.choices:
        from robust_icl_tui.files.choices import choice_letter

        return CHOICE_LETTERS.index(choice_letter(spelling, text.choices, is_index=False))
    if (label := task.find(spelling)) is None:
        raise InputError(f"There is no such label. The labels are: {', '.join(task.names)}.")
    return label
