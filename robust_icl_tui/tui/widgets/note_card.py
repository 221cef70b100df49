"""A note in a frame, with the user's other columns and its marks, and the keys that annotate it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.shell import Shell
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.dialogs import Ask
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.tui.widgets.note_view import Marks, NoteView, Span
from robust_icl_tui.words import count
from robust_icl_tui.workflow import evidence
from robust_icl_tui.workflow.evidence import Evidence
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project

# A key that opens a field has priority, so that the field is there for the next key typed.
NOTE_KEYS: list[BindingType] = [
    Binding("f", "note('flag')", "Flag", tooltip="Flag the note, or take the flag off"),
    Binding("m", "note('comment')", "Comment", tooltip="Comment on the note", priority=True),
    Binding("slash", "note('search')", show=False, priority=True),
]
EVIDENCE_KEYS: list[BindingType] = [
    Binding("y", "note('why')", "Why", tooltip="Why? The votes, examples and sources behind it"),
    Binding("d", "note('step_evidence')", "Go to the next place that bears on it", show=False),
    Binding(
        "full_stop",
        "note('point')",
        "Point at the sentence that decides",
        show=False,
        priority=True,
    ),
]
_DOT = Content("  ·  ").stylize("$rule")
_NO_SENTENCE = "Take back the sentence that I pointed at"


def marks_of(found: Evidence, task_id: int) -> Marks:
    """What only came close to deciding is not marked."""
    return Marks(
        evidence=() if found.nearest_miss else found.sentences,
        quotes=found.quotes,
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


class NoteCard(NoteView):
    DEFAULT_CSS = """
    NoteCard > .about { height: auto; max-height: 2; padding-left: 1; text-overflow: ellipsis; }
    .-tall NoteCard > .about { max-height: 6; margin-bottom: 1; }
    """
    SCOPED_CSS = False

    app: Shell
    note: Note | None = None

    @dataclass
    class Changed(Message):
        """The note has been flagged, commented on or pointed at."""

        pointed_for: int | None
        """The task whose evidence is new."""

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self._about = Static(classes="about")
        self._remarks: list[str] = []

    def compose(self) -> ComposeResult:
        yield self._about
        yield from super().compose()

    def show_note(self, note: Note, *lines: Content, marks: Marks | None = None) -> None:
        """`lines` go above the text, after the user's columns."""
        self.note, marks = note, marks or Marks()
        in_parts = len(note.spans) > 1 and not marks.evidence
        if in_parts:
            marks = replace(marks, parts=(note.spans[note.part],))
        self.show(note.text, marks, identity=note.id)
        flag = Content("  ⚑ Flagged").stylize("$warning") if note.flagged else Content()
        self.border_title = Content("Note ") + line(note.key, 40) + flag
        remarks = []
        if note.starter and note.status != "reviewed":
            remarks.append("Picked as a varied example")
        if in_parts:
            remarks.append(f"The marked part decided, of {len(note.spans)}")
        self._remarks = remarks
        self.on_note_text_scrolled()
        facts = [
            Content.assemble(line(name, 24, "$muted"), " ", line(value, 60))
            for name, value in note.extra.items()
            if value.strip()
        ]
        if note.comment:
            facts.insert(0, Content.assemble(("Comment ", "$warning"), line(note.comment, 300)))
        about = Content("\n").join(one for one in (*lines, _DOT.join(facts)) if one)
        self._about.display = bool(about)
        # Laying the screen out again is the dearest part of a move, and is seldom needed.
        width = self._about.size.width
        height = about.get_height({}, width) if width else -1
        self._about.update(about, layout=height != self._about.size.height)

    def on_note_text_scrolled(self) -> None:
        """A note that opens at its evidence must not be taken for the whole of it."""
        unseen = zip(("PgUp", "PgDn"), "↑↓", self.body.lines_out_of_view, strict=True)
        more = [f"{key} {arrow}{count(lines, 'line')}" for key, arrow, lines in unseen if lines]
        self.border_subtitle = Content(" · ".join((*more, *self._remarks))).stylize("$accent")

    def show_message(self, title: str, words: str) -> None:
        self.border_title, self.border_subtitle, self._remarks = line(title), "", []
        self.note, self._about.display = None, False
        self.show(words)

    def action_why(self) -> None:
        if (note := self.note) and note.suggestion is not None:
            self.app.explain(self._project, note)
        elif note:
            self.notify("This note has no suggestion to explain.")

    def action_step_evidence(self) -> None:
        if self.body.marks.stops:
            self.body.step_evidence()
        elif self.note:
            self.notify("No sentence is marked. Press . to point at the one that decides.")

    def action_flag(self) -> None:
        if note := self.note:
            self._change(partial(self._project.annotate, note.id, flagged=not note.flagged))

    async def action_comment(self) -> None:
        if not (note := self.note):
            return

        def typed(comment: str | None) -> None:
            if comment is not None:
                self._change(partial(self._project.annotate, note.id, comment=comment.strip()))

        asking = "For you and your colleagues. The model never sees it."
        dialog = Ask(f"Comment on {note.key}", asking, note.comment, ok="Save")
        await self.app.push_screen(dialog, typed)

    async def action_point(self) -> None:
        if not (note := self.note) or note.hidden:
            return
        project, stop = self._project, self.body.stop
        sentences = evidence.sentences(note)
        start = 0 if stop is None else self._marks.stops[stop][0]
        first = next((at for at, (_, end) in enumerate(sentences) if end > start), 0)
        spans: list[Span | None] = [*sentences, *[None] * project.evidence(note).pointed]

        def picked(index: int | None) -> None:
            if index is not None:
                self._change(partial(project.point, note, spans[index]), project.named_task.id)

        words = [note.text.body[slice(*one)] if one else _NO_SENTENCE for one in spans]
        await self.app.push_screen(SentencePicker(words, first), picked)

    @property
    def _project(self) -> Project:
        task_id = self._marks.task_id
        return self.app.project.of_task(task_id) if task_id else self.app.project

    def _change(self, save: Callable[[], object], pointed_for: int | None = None) -> None:
        def change() -> None:
            save()
            self.post_message(self.Changed(pointed_for))
            if pointed_for:
                self.app.project_changed()

        self.app.write(change)
