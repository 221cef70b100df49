"""The rows of the patient view's two tables."""

from textual.content import Content

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.answers import answer_of, name_of, written
from robust_icl_tui.tui.widgets.table import Row
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook.patients import PatientAnswer, Timeline
from robust_icl_tui.workflow.codebook.sheet import SheetRow
from robust_icl_tui.workflow.evidence import Evidence
from robust_icl_tui.workflow.lookups import Note

_STANDINGS = {
    "reviewed": "confirmed",
    "accepted": "accepted under the goal",
    "predicted": "suggested, not confirmed",
    "pending": "not known yet",
    "not applicable": "not asked of any note",
}


def day(note: Note) -> Content:
    """Its id stands in for a missing date."""
    return line(note.date[:10] or note.key)


def describe_notes(timeline: Timeline) -> str:
    days = sorted({sheet.note.date[:10] for sheet in timeline.sheets if sheet.note.date})
    span = " to ".join(dict.fromkeys((*days[:1], *days[-1:])))
    return count(len(timeline.sheets), "note") + f", {span}" * bool(span)


def describe_answer(task: NamedTask, answer: PatientAnswer) -> str:
    rule = roll_up.describe(task)
    return f"{rule[0].upper()}{rule[1:]}. This patient's is {_STANDINGS[answer.status]}."


def answer_row(task: NamedTask, answer: PatientAnswer, found: Evidence | None) -> Row:
    note = answer.note
    if note is None or answer.label is None:
        words = "  n/a" if answer.status == "not applicable" else "  …"
        return name_of(task), Content(words).stylize("$muted"), "", ""
    name = task.task.answers(note.text)[answer.label]
    quote = Content()
    if found and found.sentences:
        sentence = note.text.body[slice(*found.sentences[0])]
        quote = (
            line(f"nearest: {sentence}", style="$muted") if found.nearest_miss else line(sentence)
        )
    label = written(task.task, name, answer.label, confirmed=answer.status == "reviewed")
    return name_of(task), label, day(note).stylize("$muted"), quote


def note_row(row: SheetRow) -> Row:
    return day(row.note), answer_of(row)[0]
