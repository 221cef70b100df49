"""Giving second opinions on the blind screen."""

from robust_icl_tui.tui.finish.blind import BlindScreen, Given
from robust_icl_tui.tui.text import meter
from robust_icl_tui.workflow.audit.blind import DrawnNote


class SecondOpinionScreen(BlindScreen):
    HELP = """Answer each question from the note alone. No suggestion, first answer, comment or
    other column is shown, and your answer replaces nobody's. Each is saved at once. You can undo a
    slip until you leave this screen, after which the first answers can be seen."""

    def __init__(self, reviewer: str) -> None:
        super().__init__("Second opinion", f"{reviewer}, blind to the first answers")
        self._reviewer = reviewer
        self._steps: list[tuple[int, list[int]]] = []
        """This visit's keys: each one's note, and the tasks that it answered."""

    def reload(self) -> None:
        note, sample = self.app.project.next_second_opinion(self._reviewer)
        done = sample.notes - sample.awaited
        self.progress.update(
            meter(done / max(sample.notes, 1), 40) + f"  {done:,} of {sample.notes:,} notes"
        )
        self.can_undo, self.is_over = bool(self._steps), not note
        if note:
            self.ask(DrawnNote(note.id, note.key, note.text, note.questions), note.given)
        else:
            self.tell(
                "✓ The sample is complete", "Press Enter to see how well the reviewers agree."
            )

    def save(self, note: DrawnNote, answers: Given) -> None:
        project = self.app.project
        answered: list[int] = []
        try:
            for task_id, answer in answers.items():
                now, _ = project.next_second_opinion(self._reviewer)
                is_asked = now and now.id == note.id and task_id in {q.id for q in now.questions}
                if is_asked or not answered:  # one "no" may rule out the next question
                    project.give_second_opinion(self._reviewer, note.id, task_id, answer)
                    answered.append(task_id)
        finally:
            self._steps += [(note.id, answered)] * bool(answered)
            self.reload()

    def take_back(self) -> None:
        note_id, task_ids = self._steps.pop()
        for task_id in reversed(task_ids):
            self.app.project.take_back_second_opinion(self._reviewer, note_id, task_id)
        self.reload()
