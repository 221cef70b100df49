"""How a task's answer is written in a list, so that findings stand out among the noes."""

from textual.content import Content

from robust_icl_tui.codebook.named_task import NamedTask, finding_label, is_yes_no
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.tui.text import line
from robust_icl_tui.workflow.codebook.sheet import SheetRow


def name_of(task: NamedTask) -> Content:
    return line(task.option.replace("_", " "))


def is_finding(task: Task, label: int | None) -> bool:
    if label is None or not task.answer_set.classes:
        return False
    return label == finding_label(task) if is_yes_no(task) else task.labels[label].any_part


def written(task: Task, name: str, label: int | None, *, confirmed: bool) -> Content:
    style = "bold $accent" if is_finding(task, label) else "$muted" if is_yes_no(task) else ""
    return Content.assemble(("✓ " if confirmed else "  ", "$success"), line(name, style=style))


def answer_of(row: SheetRow) -> tuple[Content, bool]:
    """Its answer or else its suggestion, and whether that is a finding."""
    note, task = row.note, row.task.task
    confirmed, label = row.is_answered, row.shown
    if not row.applies:
        words = "n/a"
    elif note.hidden:
        words = "audit"
    elif row.settled and not confirmed:
        words = "known"
    elif label is None:
        words = "?" if confirmed or note.failure else "…"
    else:
        name = task.answers(note.text)[label]
        return written(task, name, label, confirmed=confirmed), is_finding(task, label)
    return Content(f"  {words}").stylize("$muted"), False
