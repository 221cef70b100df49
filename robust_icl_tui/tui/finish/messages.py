"""What the Finish screen says of the study, of a task, and of what comes next."""

from textual.content import Content

from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.table import Row
from robust_icl_tui.workflow.audit import messages
from robust_icl_tui.workflow.audit.goals import describe_goal
from robust_icl_tui.workflow.audit.progress import GoalProgress
from robust_icl_tui.workflow.audit.proposals import StudyProgress, TaskProgress
from robust_icl_tui.workflow.summary.messages import with_interval

_NEXT = {
    "review": "Press Enter to go on reviewing. The most useful notes come first, and the review "
    "screen says when to come back.",
    "start": "Press Enter to start the blind sample: you answer random notes with no suggestion in "
    "view. Reviewing more before it would save little.",
    "audit": "Press Enter to go on with the blind sample.",
    "done": "Nothing more needs reading. Press Enter to save the report, with Table 1 and the "
    "methods. On the review screen, r shows the results and e exports the table.",
}
_BUDGET = (
    "Say how many notes you have time to read. A few of them teach the app, and the rest are one "
    "blind random sample for all questions. You end with Table 1, corrected for the app's errors, "
    "and with the accuracy of each answer."
)


def paragraphs(*told: Content | str) -> Content:
    return Content("\n\n").join(Content.assemble(one) for one in told if one)


def warning(words: str) -> Content:
    return plain(f"! {words}", "$warning")


def title(study: StudyProgress, task: TaskProgress) -> Content:
    if study.offers_budget and not task.outcome:
        return Content("Proposed goal: a budget of reading")
    goal = describe_goal(task.progress.goal, task.progress.task)
    return line(f"{'Goal' if task.outcome else 'Proposed goal'}: {goal}")


def describe(study: StudyProgress, task: TaskProgress) -> Content:
    progress, outcome = task.progress, task.outcome
    remarks = [warning(task.remark)] * bool(task.remark)
    if study.offers_budget and not outcome:
        step = "Press Enter to choose a budget, or g to give this question a goal of its own."
        return paragraphs(_BUDGET, step)
    if not outcome:
        which = "the proposed goals" if len(study.proposed) > 1 else "it"
        step = f"Press Enter to take {which}, g to compare it with others, or b to set a budget."
        return paragraphs(_proposal(progress), *remarks, step)
    told: list[Content | str] = []
    if progress.goal.is_fixed or len(study.tasks) > 1:
        told += [plain(messages.of_study(study.cycle), "bold"), messages.prospect(progress)]
    if outcome.claim:
        told.append(plain(f"✓ {outcome.summary}", "$success"))
        if outcome.accuracy and progress.unread:
            told.append(f"An estimated {with_interval(outcome.accuracy)} of its answers are right.")
    elif not progress.goal.is_fixed:
        told.append(plain(outcome.summary.partition(". ")[2], "bold" * (not told)))
    step = _NEXT.get(study.cycle.next, _NEXT["start"])
    return paragraphs(*told, *remarks, *map(warning, outcome.warnings), step)


def task_row(study: StudyProgress, task: TaskProgress) -> Row:
    progress = task.progress
    name, read = line(progress.name), f"{progress.read:,}"
    if task.outcome:
        return name, line(describe_goal(progress.goal, progress.task)), read, to_go(progress)
    if study.offers_budget:
        return name, plain("none yet", "$muted"), read, ""
    goal = line(f"{describe_goal(progress.goal, progress.task)}?", style="$muted")
    return name, goal, read, to_go(progress)


def to_go(progress: GoalProgress) -> Content:
    if progress.stage in ("done", "reached"):
        return plain("✓ done" if progress.goal.is_fixed else "✓ reached", "$success")
    if not progress.remaining:
        return plain("not known yet", "$muted")
    said = messages.about(progress.remaining)
    return plain(said, "$warning" * progress.needs_most)


def _proposal(progress: GoalProgress) -> str:
    goal, remaining = progress.goal, progress.remaining
    if goal.label is None:
        said = f"You review the {goal.by}s that are least sure"
    else:
        name = progress.task.names[goal.label]
        said = (
            f"“{name}” seems rare, so finding it matters most. You review the likeliest {goal.by}s"
        )
    said += ", then answer a blind random sample of the rest, and end with a claim to publish."
    if remaining:
        said += f" To read: {messages.about(remaining)} of {progress.units.unread:,} unread."
    return said
