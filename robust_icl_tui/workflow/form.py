"""A note's form as its reader sees it: each answer with its evidence, and standing still.

The voters are refitted after every review, and the model votes in its own time. Neither may change
a suggestion that is being read, or a key would confirm what nobody saw.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from robust_icl_tui.codebook.answers import Answer, Candidate
from robust_icl_tui.codebook.checks import Check, Checker
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.store.notes import Note, Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow, sheet
from robust_icl_tui.workflow.evidence import Evidence, stored_evidence

DOUBTFUL_BELOW = 0.8


@dataclass(frozen=True)
class FormRow(SheetRow):
    evidence: Evidence = field(default_factory=Evidence)
    """Without its terms, which take longer to find."""
    latest: Note | None = None
    """The note as it is stored now, if that suggests another answer than the one shown."""
    breaks: tuple[Check, ...] = ()
    """The checks on this task that the form's answers and suggestions break."""

    @property
    def later(self) -> Answer | None:
        return self.latest.suggested if self.latest and self.is_open else None

    @property
    def confidence(self) -> float | None:
        """None for one prompt's guess, whose confidence is not calibrated and would mislead."""
        is_guess = self.note.provisional and not (self.note.voter_labels or self.note.candidates)
        return None if is_guess else self.note.confidence

    @property
    def is_doubtful(self) -> bool:
        return self.is_open and (
            bool(self.later or self.breaks) or (self.confidence or 0) < DOUBTFUL_BELOW
        )

    @property
    def candidates(self) -> list[Candidate]:
        """The values on offer. A later one comes last, so that no other changes its key."""
        found = {one.answer: one for one in self.note.candidates}
        for one in self.latest.candidates[:1] if self.latest else ():
            found.setdefault(one.answer, one)
        return [one for one in found.values() if one.answer.value is not None]


@dataclass(frozen=True)
class NoteForm:
    rows: list[FormRow]

    @property
    def note(self) -> Note:
        return self.rows[0].note

    @property
    def sheet(self) -> Sheet:
        return Sheet([*self.rows])

    def without_evidence(self, task_id: int) -> "NoteForm":
        """So that the next `note_form` reads that task's again."""
        return NoteForm(
            [
                replace(row, evidence=Evidence()) if row.task.id == task_id else row
                for row in self.rows
            ]
        )


def note_form(store: Store, now: Sheet, shown: NoteForm | None = None) -> NoteForm:
    """The sheet with its evidence. What `shown` suggested for the same note stands."""
    same_note = shown and (shown.note.id, shown.note.text_id) == (now.note.id, now.note.text_id)
    before = {row.task.id: row for row in shown.rows} if shown and same_note else {}
    with store.read():
        rows = [_row(store.of_task(row.task.id), row, before.get(row.task.id)) for row in now.rows]
    if any(row.latest for row in rows):  # the stored conditions follow the later answers
        applying = Sheet([*rows]).applying({})
        rows = [_applying(row, row.task.id in applying) for row in rows]
    checker = _checker(store)
    answers = {row.task.id: row.shown for row in rows if row.applies}
    if checker.broken(answers):
        rows = [replace(row, breaks=tuple(checker.broken(answers, [row.task.id]))) for row in rows]
    return NoteForm(rows)


def broken_by(store: Store, note_id: int, answers: Mapping[int, Answer | None]) -> list[FormRow]:
    """The rows of the checks that these answers break with earlier reviews.

    A suggestion does not count: it may be the next thing that the reviewer corrects.
    """
    checker = _checker(store)
    if answers.keys().isdisjoint(checker.task_ids) or not (now := sheet(store, note_id)):
        return []
    applying = now.applying(answers)
    given = {row.task.id: row.note.reviewed for row in now.rows} | dict(answers)
    given = {id: answer for id, answer in given.items() if id in applying}
    broken = checker.broken(given, answers)
    return [
        FormRow(row.task, row.note, breaks=own)
        for row in now.rows
        if (own := tuple(c for c in checker.broken(given, [row.task.id]) if c in broken))
    ]


def _checker(store: Store) -> Checker:
    tasks = store.codebook.tasks(retired=True)
    return _checker_of(tuple(tasks) if any(one.rules.checks for one in tasks) else ())


@lru_cache(1)
def _checker_of(tasks: tuple[NamedTask, ...]) -> Checker:
    return Checker(tasks)


def with_review_of(other: Note, note: Note) -> Note:
    """A verdict on the result replaces the review that `other` shows, and no later one."""
    return replace(
        note,
        review_label=other.review_label,
        review_value=other.review_value,
        reviewer=other.reviewer,
        reviewed_at=other.reviewed_at,
    )


def _row(store: Store, now: SheetRow, was: FormRow | None) -> FormRow:
    note = now.note
    is_replaced = note.hidden or note.status == "accepted"
    if was is None or was.task != now.task or was.note.suggested is None or is_replaced:
        return FormRow(now.task, note, now.settled, stored_evidence(store, [note])[0])
    kept = replace(
        with_review_of(note, was.note),
        status=note.status,
        flagged=note.flagged,
        comment=note.comment,
    )
    row = FormRow(now.task, kept, now.settled, was.evidence)
    if row.shown != was.shown or not was.evidence.sentences:
        row = replace(row, evidence=stored_evidence(store, [kept])[0])
    return row if note.suggested in (None, kept.suggested) else replace(row, latest=note)


def _applying(row: FormRow, applies: bool) -> FormRow:
    if applies == row.applies:
        return row
    status: Status = "pending" if row.note.reviewer is None else "reviewed"
    return replace(row, note=replace(row.note, status=status if applies else "not applicable"))
