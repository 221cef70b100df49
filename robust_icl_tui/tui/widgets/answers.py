"""How a task's answer is written in a list, with the words of the note that decided it."""

import re
from collections.abc import Sequence

from textual.content import Content

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import DEFAULT_NAME, NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.note_view import Span
from robust_icl_tui.workflow.codebook.sheet import SheetRow
from robust_icl_tui.workflow.evidence import Evidence

_SPACE = re.compile(r"\s+")
_DENIAL = re.compile(r"(?i)(no|not|non|never|neg\w*|without|absen\w+|free|den\w+|un\w+ed)\b")
_BEFORE = 0.65
"""The share of the spare room that goes before quoted words, where a report names its field."""


def name_of(task: NamedTask) -> Content:
    return line("answer" if task.option == DEFAULT_NAME else task.option.replace("_", " "))


def said(row: SheetRow, answer: Answer | None) -> str:
    """None is a reviewer's "wrong, but I do not know what is right"."""
    return row.task.task.answer_type.describe(answer, row.note.text) if answer else "not known"


def is_finding(task: Task, label: int | None) -> bool:
    if label is None or not task.answer_type.classes or task.answer_type.takes_value:
        return False
    return task.labels[label].any_part if task.positive is None else label == task.positive


def written(task: Task, name: str, label: int | None, *, confirmed: bool) -> Content:
    """Findings stand out among the noes."""
    is_quiet = label is not None and label in (task.negative, *task.silent)
    style = "bold $primary" if is_finding(task, label) else "$muted" if is_quiet else "bold"
    return Content.assemble(("✓ " if confirmed else "  ", "$success"), line(name, style=style))


def answer_of(row: SheetRow) -> tuple[Content, bool]:
    """Its answer or else its suggestion, and whether that is a finding."""
    note, task, answer = row.note, row.task.task, row.shown
    if not row.applies:
        words = "not asked"
    elif note.hidden:
        words = "in an audit"
    elif row.settled and not row.is_answered:
        words = "not needed"
    elif answer is None:
        words = "not known" if row.is_answered else "no answer"
    else:
        shown = written(task, said(row, answer), answer.label, confirmed=row.is_answered)
        return shown, is_finding(task, answer.label)
    return Content(f"  {words}").stylize("$muted"), False


def deciding_words(body: str, found: Evidence, width: int, terms: Sequence[str] = ()) -> Content:
    """Empty where nothing in the note decided. A whole sentence is cut around one of `terms`."""
    sentence = None if found.nearest_miss else next(iter(found.sentences), None)
    if len(found.quotes) > 1:
        parts = (quoted(body, one, 0) for one in found.quotes)
        return (plain("from ", "$muted") + Content(" + ").join(parts)).truncate(
            width, ellipsis=True
        )
    if found.quotes:
        return quoted(body, found.quotes[0], width, None if sentence in found.quotes else sentence)
    if sentence is None:
        return Content()
    term = re.compile("|".join(map(re.escape, terms)), re.IGNORECASE).search(body, *sentence)
    return quoted(body, term.span() if term else (sentence[0], sentence[0]), width, sentence)


def quoted(body: str, span: Span, width: int, within: Span | None = None) -> Content:
    """The span's words, among as many whole words on either side as `width` has room for."""
    first, last = within if within and within[0] <= span[0] < within[1] else (0, len(body))
    before = _SPACE.sub(" ", body[max(span[0] - 3 * width, first) : span[0]]).lstrip()
    after = _SPACE.sub(" ", body[span[1] : min(span[1] + 3 * width, last)]).rstrip()
    words = _shortened(line(body[slice(*span)], style="$secondary"), width)
    spare = max(width - words.cell_length, 0)
    if len(before) > (room := max(round(spare * _BEFORE), spare - len(after))):
        before = "…" * bool(room) + before[len(before) - room :].partition(" ")[2].lstrip(".,;:-) ")
    if len(after) > (room := spare - len(before)):
        after = after[:room].rpartition(" ")[0].rstrip(".,;:-( ") + "…" * bool(room)
    whole = Content.assemble(plain(before, "$muted"), words, plain(after, "$muted"))
    return whole.truncate(width, ellipsis=True) if width else whole


def _shortened(words: Content, width: int) -> Content:
    """From the middle out, since a field's name comes first and its value last. Denials stay."""
    if not 0 < width < words.cell_length:
        return words
    kept = words.plain.split()
    for at in sorted(range(len(kept) - 1), key=lambda at: abs(at - len(kept) / 3)):
        if not _DENIAL.match(kept[at]):
            kept[at] = "…"
        if len(shorter := re.sub("…( …)+", "…", " ".join(kept))) <= width:
            return line(shorter, width, "$secondary")
    return words.truncate(width, ellipsis=True)
