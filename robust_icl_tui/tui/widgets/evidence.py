"""`EvidencePage`: a note with its deciding sentences marked, which the reviewer can correct."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.marks import Marks, Span
from robust_icl_tui.tui.widgets.note_card import NotePage
from robust_icl_tui.tui.widgets.note_view import NoteText
from robust_icl_tui.workflow import evidence
from robust_icl_tui.workflow.evidence import Evidence

EVIDENCE_KEYS: list[BindingType] = [
    Binding("d", "step_evidence", "Go to the next deciding sentence", show=False),
    Binding("full_stop", "point", "Point at the sentence that decides", show=False, priority=True),
]
_NO_SENTENCE = "Take back the sentence that I pointed at"


def marks_of(found: Evidence, task_id: int = 0) -> Marks:
    return Marks(
        evidence=found.sentences,
        nearest_miss=found.nearest_miss,
        terms=tuple((one.start, one.end) for one in found.terms if not one.denied),
        denied_terms=tuple((one.start, one.end) for one in found.terms if one.denied),
        task_id=task_id,
    )


class SentencePicker(LabelPicker):
    """Dismissed with the index of a sentence, or None."""

    CSS = LabelPicker.CSS.replace("LabelPicker", "SentencePicker").replace("nowrap", "wrap")
    PROMPT = "Type a word of it, or move to it"
    NO_MATCH = "No sentence has those words."

    def __init__(self, sentences: Sequence[str], first: int) -> None:
        super().__init__(sentences, "Which sentence decides?", first)

    @staticmethod
    def entry(label: Label) -> Content:
        return Content("· ") + line(label.name)


class EvidencePage(NotePage):
    BINDINGS: ClassVar[list[BindingType]] = EVIDENCE_KEYS

    def evidence_changed(self) -> None:
        """Another sentence stands out, or the reviewer has pointed at one."""
        self.reload()

    def action_step_evidence(self) -> None:
        body = self.query_one(NoteText)
        if body.marks.evidence:
            body.step_evidence(1)
            self.evidence_changed()
        elif self.note:
            self.warn("No sentence is marked. Press . to point at the one that decides.")

    async def action_point(self) -> None:
        if not (note := self.note) or note.hidden:
            return
        run, body = self.project.run, self.query_one(NoteText)
        found = run(evidence.evidence, note)
        spans: list[Span | None] = [*evidence.sentences(note)]
        marked = found.sentences[body.sentence : body.sentence + 1]
        first = next((spans.index(one) for one in marked if one in spans), 0)
        if found.pointed:
            spans.append(None)

        def save(span: Span | None) -> None:
            run(evidence.point, note, span)
            self.evidence_changed()
            self.app.project_changed()

        def picked(index: int | None) -> None:
            if index is not None:
                self.app.write(partial(save, spans[index]))

        words = [note.text.body[slice(*one)] if one else _NO_SENTENCE for one in spans]
        await self.app.push_screen(SentencePicker(words, first), picked)
