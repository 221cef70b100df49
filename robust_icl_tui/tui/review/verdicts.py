"""`VerdictPage`: the keys that answer a note's tasks. What one key does is saved as one step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from robust_icl_tui.codebook.named_task import all_clear_label
from robust_icl_tui.tui.review import outcomes
from robust_icl_tui.tui.review.sheet_page import SheetPage
from robust_icl_tui.tui.review.suggestion import not_asked
from robust_icl_tui.tui.widgets.note_card import ask_to_replace, with_review_of
from robust_icl_tui.workflow.codebook import sheet as sheets
from robust_icl_tui.workflow.codebook.sheet import Answers, Sheet, SheetRow
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.reviewing import ConflictError, describe_answer


class VerdictPage(SheetPage):
    VERDICTS = SheetPage.VERDICTS | {"confirm_all", "deny_rest"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c,enter", "correct", "Correct", tooltip="The suggestion is correct"),
        Binding("c,enter", "confirm_all", "All correct", tooltip="Confirm all that are on screen"),
        Binding("w,x", "wrong", "Wrong", tooltip="It is wrong. Then give the right label"),
        Binding("0", "reject", "Don't know", tooltip="After Wrong: you do not know the label"),
        Binding("escape", "back", "Cancel", tooltip="After Wrong: cancel"),
        Binding(
            "minus",
            "deny_rest",
            "Rest no",
            tooltip="No to all on screen that you have not answered",
        ),
        Binding("k", "skip", "Skip", tooltip="Skip the note until the end"),
        Binding("u,ctrl+z", "undo", "Undo", tooltip="Undo the last verdict or skip"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("reject", "back"):
            return self.correcting
        if action in ("confirm_all", "deny_rest"):
            return self.has_list and not self.correcting
        if action in ("correct", "wrong", "skip", "why", "flag", "comment", "point"):
            is_offered = not (action == "correct" and self.has_list)
            return is_offered and self.note is not None and not self.correcting
        if action == "undo" and self.correcting:
            return False
        return super().check_action(action, parameters)

    def was_seen(self, at: float) -> bool:
        if not super().was_seen(at):
            return False
        if self.view.tasks.is_shown and self.view.tasks.drawn_at > at:
            self.warn("That key came before these questions were shown, so it did nothing.")
            return False
        return True

    def judge(self, note: Note, label: int | None) -> None:
        if self._is_steady():
            self.judging(note)(label)

    def judging(self, note: Note) -> Callable[[int | None], None]:
        sheet, row, onward = self.view.sheet, self.view.row, not self.correcting
        assert sheet and row
        if not row.applies:
            return lambda _: self.say(not_asked(row))
        return lambda label: self._answer(sheet, {row.task.id: label}, onward=onward)

    def action_correct(self) -> None:
        self.action_confirm_all()

    def action_confirm_all(self) -> None:
        rows = [row for row in self.view.on_screen if row.is_open]
        if not rows:
            self.move_to(self.view.next_open(self.view.cursor))
        elif self.view.sheet and (suggested := self._judgeable(rows)):
            answers = {row.task.id: row.note.suggestion for row in suggested}
            self._answer(self.view.sheet, answers, onward=True)

    def action_deny_rest(self) -> None:
        noes = {
            row.task.id: label
            for row in self.view.on_screen
            if row.is_open and (label := all_clear_label(row.task.task)) is not None
        }
        if not noes:
            self.say("No open question on screen asks for a finding.")
        elif self.view.sheet and self._is_steady():
            self._answer(self.view.sheet, noes, onward=True)

    def action_wrong(self) -> None:
        sheet, row = self.view.sheet, self.view.row
        if not (sheet and row and self._is_steady()):
            return
        answered = row.note.review_label
        if not row.applies:
            self.say(not_asked(row))
        elif answered is None and not self._judgeable([row]):
            return
        elif len(self.answers(row.note)) == 2:
            self._answer(sheet, {row.task.id: None if answered is None else 1 - answered})
        else:
            self.set_correcting(True)
            ask = Content("✗ Wrong. Which label is right? ").stylize("bold $warning")
            self.say(ask + "Press its number, or 0 if you do not know.")

    def action_reject(self) -> None:
        if self.note:
            self.judge(self.note, None)

    def action_back(self) -> None:
        self.set_correcting(False)
        self.say("")
        self.reread()

    def action_skip(self) -> None:
        if self.view.sheet and self._is_steady():
            self.app.write(partial(self._skip, self.view.sheet))

    def action_undo(self) -> None:
        self.app.write(self._undo)

    def _judgeable(self, rows: Sequence[SheetRow]) -> list[SheetRow]:
        """Those with a suggestion, if the user has had time to see them all."""
        suggested = [row for row in rows if row.note.suggestion is not None]
        if not suggested:
            rest = ", or - for no to the rest" * self.has_list
            self.say(f"There is no suggestion to judge. Press a label's number{rest}.")
            if not any(row is self.view.row for row in rows):
                self.move_to(self.view.next_open(self.view.tasks.page[0]))
        elif not self._is_steady(rows):
            return []
        return suggested

    def _is_steady(self, suggesting: Sequence[SheetRow] = ()) -> bool:
        """False, with a warning, just after the note or these rows' suggestions have changed."""
        if self.swapped or any(row.task.id in self.unsettled for row in suggesting):
            self.warn("That has only just been shown. Look again, and press the key once more.")
            return False
        return True

    def _answer(self, seen: Sheet, answers: Answers, *, onward: bool = False) -> None:
        self.app.write(partial(self._save, seen, answers, onward))

    def _save(self, seen: Sheet, answers: Answers, onward: bool) -> None:
        try:
            saved = self.app.project.run(sheets.confirm, seen, answers, fair=not self.queue.picked)
        except ConflictError:
            self._settle(seen, answers, onward)
            return
        if now := self.queue.read(seen.note.id):
            self.record(outcomes.saved(seen, now, saved, named=self.app.project.covers_several))
        self._go_on(seen, now, onward, whole_page=len(answers) > 1)

    def _go_on(self, seen: Sheet, now: Sheet | None, onward: bool, *, whole_page: bool) -> None:
        """Stay with the note until all its tasks are answered."""
        if not (now and now.is_open):
            self.arrive(self.queue.leave(seen.note.id))
            return
        self.set_correcting(False)
        self.view.sheet, cursor = now, self.view.cursor
        if onward and whole_page:
            self.view.open(now, self.view.next_open(self.view.tasks.page[0]))
        else:
            self.view.show(now, self.view.next_open(cursor) if onward else cursor)
        self.move_to(self.view.cursor)
        self.queue.return_to(now.note.id)

    def _settle(self, seen: Sheet, answers: Answers, onward: bool) -> None:
        """Another window's answers stand, unless they differ and the user chooses Replace."""
        if (now := self.queue.read(seen.note.id)) is None:
            self.reread()
            return
        theirs = {row.task.id: row for row in now.rows}
        rows = [
            replace(row, note=with_review_of(theirs.get(row.task.id, row).note, row.note))
            for row in seen.rows
        ]
        taken = [row for row, was in zip(rows, seen.rows, strict=True) if row != was]
        taken = [row for row in taken if row.task.id in answers]
        differing = [row for row in taken if _meant(row, answers) != row.note.review_label]

        def decided(replacing: bool | None) -> None:
            kept = [row for row in taken if not (replacing and row in differing)]
            rest = {id: answers[id] for id in answers.keys() - {row.task.id for row in kept}}
            if rest:
                self._answer(replace(seen, rows=rows), rest, onward=onward)
            else:
                self.record(outcomes.about(now, "=", outcomes.stands(kept[0])))
                self._go_on(seen, now, onward, whole_page=len(answers) > 1)

        if differing:
            lines = [self._both_answers(row, _meant(row, answers)) for row in differing]
            self.app.push_screen(ask_to_replace(seen.note, "\n".join(lines)), decided)
        else:
            decided(False)

    def _both_answers(self, row: SheetRow, mine: int | None) -> str:
        heading = f"{row.task.option}\n" * self.app.project.covers_several
        answer = describe_answer(row.task.task, row.note.text, mine)
        return f"{heading}{row.note.reviewer}: {outcomes.answer(row)}\nYou, here: {answer}"

    def _skip(self, sheet: Sheet) -> None:
        alone = self.queue.alone
        self.app.project.run(sheets.skip, sheet.note.id, [alone] if alone else None)
        self.record(outcomes.about(sheet, "»", "skipped until the end"))
        self.arrive(self.queue.leave(sheet.note.id))

    def _undo(self) -> None:
        run = self.app.project.run
        if (undone := run(sheets.undo)) is None:
            self.say("There is nothing to undo.")
            return
        if sheet := run(sheets.sheet, undone.note_id):
            named = self.app.project.covers_several
            self.record(outcomes.undone(sheet, undone.task_ids, named=named))
        rows = sheet.rows if sheet else []
        first = next((row.task.id for row in rows if row.task.id in undone.task_ids), None)
        self.arrive(self.queue.return_to(undone.note_id), first)


def _meant(row: SheetRow, answers: Answers) -> int | None:
    """With two labels, "wrong" means the other."""
    label, note = answers[row.task.id], row.note
    if label is None and note.suggestion is not None and len(row.task.task.answers(note.text)) == 2:
        return 1 - note.suggestion
    return label
