"""The verbs of `Project` that concern several reviewers."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from robust_icl_tui.errors import InputError
from robust_icl_tui.workflow import reviewers
from robust_icl_tui.workflow.codebook.verbs import TaskScope

if TYPE_CHECKING:
    from robust_icl_tui.codebook.answers import Answer
    from robust_icl_tui.store.notes import Note
    from robust_icl_tui.workflow.agreement.answering import BlindNote, SampleProgress
    from robust_icl_tui.workflow.agreement.figures import TaskAgreement
    from robust_icl_tui.workflow.agreement.sampling import SampleAdvice, SecondSample
    from robust_icl_tui.workflow.agreement.second_look import DoubtedReview
    from robust_icl_tui.workflow.agreement.settling import Comparison


class ReviewerVerbs(TaskScope):
    @property
    def reviewer(self) -> str:
        return reviewers.current(self.store)

    def reviewers(self) -> list[str]:
        return reviewers.known(self.store)

    def change_reviewer(self, name: str) -> None:
        reviewers.change(self.store, name)

    def second_review(
        self,
        path: str | os.PathLike[str] | None,
        *,
        reviewer: str,
        size: int | None = None,
        by: Literal["note", "patient"] | None = None,
        enrich: str | None = None,
        force: bool = False,
    ) -> "SecondSample":
        """Draw a blind sample of reviewed notes. A file is for that reviewer's `add_reviews`."""
        from robust_icl_tui.workflow.agreement import answering, sampling

        if by not in (None, "note", "patient"):
            raise InputError("A sample is drawn by 'note' or by 'patient'.")
        by_patient = None if by is None else by == "patient"
        how: dict[str, Any] = {
            "by_patient": by_patient,
            "enrich": enrich,
            "task_ids": self.task_ids,
        }
        if path is None:
            return sampling.draw(self.store, reviewer, size, **how)
        return answering.write_sheet(self.store, Path(path), reviewer, size, force=force, **how)

    def advise_second_review(
        self, reviewer: str, *, by_patient: bool = False, enrich: str | None = None
    ) -> "SampleAdvice":
        from robust_icl_tui.workflow.agreement.sampling import advise

        return advise(self.store, reviewer, by_patient=by_patient, enrich=enrich)

    def rare_labels(self) -> list[str]:
        """Those worth enriching a second reviewer's sample with, the rarest first."""
        from robust_icl_tui.workflow.agreement.sampling import rare_labels

        return [one.name for one in rare_labels(self.store, self.task_ids)]

    def cancel_second_review(self, reviewer: str) -> int:
        from robust_icl_tui.workflow.agreement.sampling import cancel

        return cancel(self.store, reviewer)

    def second_samples(self) -> list["SampleProgress"]:
        from robust_icl_tui.workflow.agreement.answering import progress

        return progress(self.store)

    def next_second_opinion(self, reviewer: str) -> tuple["BlindNote | None", "SampleProgress"]:
        from robust_icl_tui.workflow.agreement.answering import next_note

        return next_note(self.store, reviewer)

    def give_second_opinion(
        self, reviewer: str, note_id: int, task_id: int, given: "Answer | None"
    ) -> None:
        from robust_icl_tui.workflow.agreement.answering import answer

        answer(self.store, reviewer, note_id, task_id, given)

    def take_back_second_opinion(self, reviewer: str, note_id: int, task_id: int) -> None:
        from robust_icl_tui.workflow.agreement.answering import take_back

        take_back(self.store, reviewer, note_id, task_id)

    def agreement(self) -> list["TaskAgreement"]:
        from robust_icl_tui.workflow.agreement.figures import agreement

        return agreement(self.store, self.task_ids)

    def export_second_opinions(self, path: str | os.PathLike[str], *, force: bool = False) -> int:
        from robust_icl_tui.workflow.agreement.settling import export

        return export(self.store, Path(path), self.task_ids, force=force)

    def disagreements(self) -> list["Comparison"]:
        from robust_icl_tui.workflow.agreement.settling import disagreements

        return disagreements(self.store, self.task_ids)

    def second_look(self, size: int = 30) -> list["DoubtedReview"]:
        """The reviews that the held-out voters most firmly contradict."""
        from robust_icl_tui.workflow.agreement.second_look import doubted_reviews

        return doubted_reviews(self.store, size, self.task_ids)

    def look_again(self, note: "Note", answer: "Answer") -> None:
        from robust_icl_tui.workflow.agreement.second_look import look_again

        look_again(self.one_task().store, note, answer)

    def settle(self, id: str, label: str, reason: str) -> None:
        """Make a label or a value the review of a note on which reviewers disagree."""
        store = self.one_task().store
        if not (known := store.notes.find(id)):
            raise InputError(f"No note has the id {id!r}.")
        [note] = store.notes.get(known[:1])
        self.settle_as_shown(note, store.task.answer_type.parse(label, note.text), reason)

    def settle_as_shown(self, note: "Note", answer: "Answer", reason: str) -> None:
        """Refused if somebody has answered the note since it was read."""
        from robust_icl_tui.workflow.agreement.settling import settle

        settle(self.one_task().store, note, answer, reason)

    def unsettle(self, note_id: int) -> None:
        from robust_icl_tui.workflow.agreement.settling import unsettle

        unsettle(self.one_task().store, note_id)
