"""Saving the answers that one key gave, and asking first where they clash with others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.widgets.answers import name_of, said
from robust_icl_tui.tui.widgets.dialogs import Confirm
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow
from robust_icl_tui.workflow.form import with_review_of
from robust_icl_tui.workflow.reviewing import ConflictError


class Saved(NamedTuple):
    seen: Sheet
    answers: Mapping[int, Answer | None]
    kept: list[SheetRow]
    """The rows that another window had answered, whose answers stand."""


@dataclass(frozen=True)
class Verdict:
    app: Shell
    seen: Sheet
    answers: Mapping[int, Answer | None]
    then: Callable[[Saved], object]
    """Not called if nothing came of it: the note is gone, or the user thought again."""
    fair: bool = False
    """Whether the note came up regardless of what was predicted for it."""

    def save(self) -> None:
        if not (rows := self.app.project.broken_by(self.seen.note.id, self.answers)):
            self.app.write(self._save)
            return
        checks = dict.fromkeys(str(check) for row in rows for check in row.breaks)
        given = (
            f"{name_of(row.task).plain}: "
            + said(row, self.answers.get(row.task.id, row.note.reviewed))
            for row in rows
        )
        words = "\n".join((*given, "", *(f"The codebook says: {check}" for check in checks)))
        question = Confirm(
            "These answers break a check", words, "Save anyway", "Go back", danger=True
        )
        self.app.push_screen(
            question, lambda agreed: self.app.write(self._save) if agreed else None
        )

    def _save(self) -> None:
        try:
            saved = self.app.project.confirm(self.seen, self.answers, fair=self.fair)
        except ConflictError:
            self._settle()
        else:
            self.then(Saved(self.seen, {id: self.answers[id] for id in saved}, []))

    def _settle(self) -> None:
        """Another window's answers stand, unless they differ and the user chooses Replace."""
        seen = self.seen
        if not (now := self.app.project.sheet(seen.note.id, [row.task.id for row in seen.rows])):
            return
        theirs = {row.task.id: row.note for row in now.rows}
        rows = [
            replace(row, note=with_review_of(theirs[row.task.id], row.note)) for row in seen.rows
        ]
        taken = [row for row, was in zip(rows, seen.rows, strict=True) if row != was]
        taken = [row for row in taken if row.task.id in self.answers]
        differing = [row for row in taken if self.answers[row.task.id] != row.note.reviewed]
        decided = partial(self._decided, Sheet(rows), taken, differing)
        if not differing:
            decided(False)
            return
        both = "\n".join(map(self._both_answers, differing))
        words = (
            f"It was answered elsewhere while you had it open.\n\n{both}\n\n"
            "If you replace that answer, u brings it back."
        )
        title = f"Note {seen.note.key} has another answer"
        self.app.push_screen(Confirm(title, words, "Replace", "Keep it", danger=True), decided)

    def _decided(
        self, seen: Sheet, taken: list[SheetRow], differing: list[SheetRow], replacing: bool | None
    ) -> None:
        kept = [row for row in taken if not (replacing and row in differing)]
        standing = {row.task.id for row in kept}
        if rest := {id: answer for id, answer in self.answers.items() if id not in standing}:
            self.app.write(replace(self, seen=seen, answers=rest)._save)
        else:
            self.then(Saved(seen, {}, kept))

    def _both_answers(self, row: SheetRow) -> str:
        return (
            f"{name_of(row.task).plain}\n{row.note.reviewer}: {said(row, row.note.reviewed)}\n"
            f"You, here: {said(row, self.answers[row.task.id])}"
        )
