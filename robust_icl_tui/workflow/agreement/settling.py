"""Listing reviewers' disagreements, and settling them. The original answers stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.writing import Cell
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.second_opinions import Settlement
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.agreement.figures import differ, ratings
from robust_icl_tui.workflow.audit.claims import rejudge
from robust_icl_tui.workflow.exports.saving import save_table

LONGEST_REASON = 1000
_COLUMNS = ("id", "task", "first_reviewer", "first_answer", "second_reviewer", "second_answer")
_SETTLED = ("agree", "settled_answer", "settled_by", "reason")


@dataclass(frozen=True, repr=False)
class Comparison:
    """A note's answers for one task."""

    task: NamedTask
    note: Note
    given: dict[str, Answer | None]
    """Each reviewer's original answer, the first's first. None is "cannot tell"."""
    settlement: Settlement | None

    @property
    def answers(self) -> dict[str, int | str | None]:
        """`given`, as a label's index or as a value."""
        return {who: (one.value or one.label) if one else None for who, one in self.given.items()}

    @property
    def differs(self) -> bool:
        return differ(self.task.task.answer_type, self.given.values())

    @property
    def originals(self) -> str:
        return ", ".join(f"{who}: {self.name(answer)}" for who, answer in self.given.items())

    @property
    def outcome(self) -> str:
        """Empty until it is settled."""
        last = self.settlement
        return f"{self.name(last.answer)}, by {last.reviewer}: {last.reason}" if last else ""

    def name(self, answer: Answer | None) -> str:
        kind = self.task.task.answer_type
        return kind.describe(answer, self.note.text) if answer else "cannot tell"

    def cell(self, answer: Answer | None) -> Cell:
        is_value = answer and answer.value
        return self.task.task.answer_type.cell(answer) if answer and is_value else self.name(answer)


def comparisons(store: Store, task_ids: Sequence[int] | None = None) -> list[Comparison]:
    """Note by note, and then in the codebook's order."""
    with store.read():
        given, settled = ratings(store), second_opinions.settlements(store.db)
        found = [
            Comparison(
                named,
                note,
                {name: one.answer for name, one in given[note.id, named.id].items()},
                settled.get((note.id, named.id)),
            )
            for named in store.codebook.tasks()
            if not task_ids or named.id in task_ids
            for note in store.of_task(named.id).notes.get(n for n, t in given if t == named.id)
        ]
    return sorted(found, key=lambda one: one.note.id)


def disagreements(store: Store, task_ids: Sequence[int] | None = None) -> list[Comparison]:
    """Settled ones too, and those where a reviewer could not tell."""
    return [one for one in comparisons(store, task_ids) if one.differs]


def settle(store: Store, note: Note, answer: Answer, reason: str) -> None:
    """Make `answer` the review of `note`, as it was shown, in this reviewer's name."""
    if not 0 < len(reason := " ".join(reason.split())) <= LONGEST_REASON:
        raise InputError(f"Say why that is the answer, in up to {LONGEST_REASON:,} characters.")
    with store.write():
        given = ratings(store).get((note.id, store.task_id), {})
        if not differ(store.task.answer_type, (one.answer for one in given.values())):
            raise InputError(f"Note {note.key} has no disagreement to settle.")
        correct(store, note, answer)
        second_opinions.add_settlement(store.db, store.reviews.id_in_force(note.id) or 0, reason)
        store.log.append("settle", note_id=note.id)


def correct(store: Store, note: Note, answer: Answer) -> None:
    """Review a note again. That changes neither how it was picked nor what was suggested then."""
    with store.write():
        current = reviewing.require_unchanged(store, note, answer)
        earlier = store.reviews.of_note(note.id)
        suggested, fair = (earlier.suggestion, earlier.fair) if earlier else (None, False)
        reviewing.record(store, current, answer, "visible", suggested, fair=fair)
        rejudge(store)


def unsettle(store: Store, note_id: int) -> None:
    """Take back the note's last settlement. The review before it is in force again."""
    with store.write():
        if not (last := second_opinions.settlements(store.db).get((note_id, store.task_id))):
            raise InputError("That note has not been settled.")
        if last.reviewer != store.log.who:
            raise InputError(f"{last.reviewer} settled that note. To change it, settle it again.")
        reviewing.take_back(store, last.review_id, note_id)
        rejudge(store)


def export(
    store: Store, path: Path, task_ids: Sequence[int] | None = None, *, force: bool = False
) -> int:
    """A row for each second opinion, with its weight, so that the figures can be checked."""
    rows: list[list[Cell]] = []
    with store.read():
        chances = ratings(store)
        for one in comparisons(store, task_ids):
            (first, answer), *others = one.given.items()
            last, kind = one.settlement, one.task.task.answer_type
            settled = [one.cell(last.answer), last.reviewer, last.reason] if last else [None] * 3
            for second, opinion in others:
                weight = round(1 / chances[one.note.id, one.task.id][second].chance, 6)
                answers = [first, one.cell(answer), second, one.cell(opinion)]
                agree = ("yes" if kind.matches(opinion, answer) else "no") if opinion else None
                rows.append([one.note.key, one.task.name, *answers, weight, agree, *settled])
    columns = [*_COLUMNS, "weight", *_SETTLED]
    return save_table(store, path, columns, rows, of="second opinions", force=force)
