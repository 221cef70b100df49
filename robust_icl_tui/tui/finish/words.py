"""What the Finish screen says of a task, and of what comes next."""

from textual.content import Content

from robust_icl_tui.tui.audit.words import paragraphs, warning
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.table import Row
from robust_icl_tui.workflow.audit import words
from robust_icl_tui.workflow.audit.goals import describe_goal
from robust_icl_tui.workflow.audit.leading import StudyProgress, TaskProgress
from robust_icl_tui.workflow.audit.standing import Standing

_NEXT = {
    "review": "Press Enter to go on reviewing. The most useful notes come first, and the review "
    "screen says when to come back.",
    "start": "More reviews would save little. Press Enter to start the audit: you label random "
    "notes with no suggestion in view, until the goal is shown to hold.",
    "audit": "Press Enter to go on with the audit. It ends as soon as the goal is shown to hold.",
    "done": "Nothing more needs reading. Press Enter to save the report; e on the review screen "
    "exports the table.",
}


def title(task: TaskProgress) -> Content:
    if task.has_planned_audit:
        return Content("An audit of a set size")
    goal = describe_goal(task.standing.goal, task.standing.task)
    return line(f"{'Goal' if task.outcome else 'Proposed goal'}: {goal}")


def describe(study: StudyProgress, task: TaskProgress) -> Content:
    standing, outcome = task.standing, task.outcome
    if task.has_planned_audit:
        return Content("This task has an audit that `audit` began. Press Enter to go on with it.")
    remarks = [warning(task.remark)] * bool(task.remark)
    if not outcome:
        which = "the proposed goals" if len(study.proposed) > 1 else "it"
        step = f"Press Enter to take {which}, or g to compare it with others."
        return paragraphs(_proposal(standing), *remarks, step)
    state = plain(words.progress(standing), "bold")
    if outcome.claim:
        state = plain(f"✓ {words.summary(standing)}", "$success")
    step = _NEXT.get(study.course.next, _NEXT["start"])
    return paragraphs(state, *remarks, *map(warning, outcome.warnings), step)


def task_row(task: TaskProgress) -> Row:
    standing = task.standing
    name, goal = line(standing.name), describe_goal(standing.goal, standing.task)
    if task.has_planned_audit:
        return name, plain("an audit of a set size", "$muted"), "", ""
    if not task.outcome:
        return name, line(f"{goal}?", style="$muted"), f"{standing.read:,}", to_go(standing)
    return name, line(goal), f"{standing.read:,}", to_go(standing)


def to_go(standing: Standing) -> Content:
    if standing.stage in ("done", "reached"):
        return plain("✓ reached", "$success")
    if not standing.remaining:
        return plain("not known yet", "$muted")
    said = words.about(standing.remaining)
    return plain(f"{said} !", "$warning") if standing.needs_most else plain(said)


def _proposal(standing: Standing) -> str:
    goal, remaining = standing.goal, standing.remaining
    if goal.label is None:
        said = f"You review the {goal.by}s that are least sure"
    else:
        name = standing.task.names[goal.label]
        said = (
            f"“{name}” seems rare, so finding it matters most. You review the likeliest {goal.by}s"
        )
    said += ", then label a blind random sample of the rest, and end with a claim to publish."
    if remaining:
        said += f" To read: {words.about(remaining)} of {standing.units.unread:,} unread."
    return said
