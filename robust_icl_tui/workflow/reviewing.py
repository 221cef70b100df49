"""Reviewing notes: verdicts, skips and undo. Each is committed before it returns."""

import numpy as np

from robust_icl_tui.errors import InputError
from robust_icl_tui.method.voting import belief_after_rejection
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.reviews import Kind, Review
from robust_icl_tui.store.store import Store
from robust_icl_tui.task import CHOICE_LETTERS, Task, Text, fold

_CANNOT_TELL = {"cannot tell", "can't tell", "can’t tell"}


def review(store: Store, note: Note, label: int | None, *, fair: bool = True) -> None:
    """Give `note`, as the reviewer saw it, its true label.

    None says only that its suggestion is wrong or, in an audit, that the reviewer cannot tell.
    `fair` is False for a note that was picked for being hard.
    """
    with store.write():
        answers = store.state.task().answers(note.text)
        if label is not None and not 0 <= label < len(answers):
            raise InputError(f"This note has {len(answers)} labels to choose from.")
        current = store.notes.get([note.id])
        if not current:
            raise InputError("This note has been erased.")
        belief = None
        if label is None and not current[0].hidden:
            if note.suggestion is None:
                raise InputError("This note has no suggestion to call wrong. Give its label.")
            if len(answers) == 2:
                label = 1 - note.suggestion
            else:
                chances = np.array(note.probabilities)
                belief = belief_after_rejection(chances, note.suggestion).round(6).tolist()
        record(store, current[0], label, "visible", note.suggestion, belief, fair)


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
    """Send a note to the back of the queue."""
    with store.write():
        store.notes.set_skipped(note_id, store.log.append("skip", note_id=note_id))


def undo(store: Store) -> int | None:
    """Take back the last review or skip, and what was learned from it. Gives its note."""
    with store.write():
        reviewed, skipped = store.reviews.last_visible(), store.notes.last_skipped()
        if skipped and (not reviewed or skipped > reviewed):
            store.notes.set_skipped(skipped[1], 0)
            return skipped[1]
        if not reviewed:
            return None
        review_id, note_id = reviewed
        store.reviews.undo(review_id, note_id)
        store.retire(store.prompts.showing(note_id))
        return note_id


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
