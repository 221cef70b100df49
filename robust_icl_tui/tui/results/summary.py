"""What a task comes to: its answers by note and by patient, its goal, and its reviewers."""

from textual.content import Content

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.tui.audit.words import paragraphs, warning
from robust_icl_tui.tui.finish.words import to_go
from robust_icl_tui.tui.results import tables
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.answers import is_finding
from robust_icl_tui.tui.widgets.table import Column, Row
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement import words as agreeing
from robust_icl_tui.workflow.agreement.figures import TaskAgreement
from robust_icl_tui.workflow.audit import words
from robust_icl_tui.workflow.audit.goals import describe_goal
from robust_icl_tui.workflow.audit.outcome import GoalOutcome
from robust_icl_tui.workflow.codebook.overview import TaskSummary
from robust_icl_tui.workflow.task_results import TaskResults

COLUMNS = (
    Column("Task"),
    Column("Reviewed", 8, right=True),
    Column("Answer", 8),
    Column("Notes", 7, right=True),
    Column("Patients", 8, right=True),
    Column("Kappa", 5, right=True),
    Column("To go"),
)
_MOST_LABELS = 12


def task_row(task: NamedTask, found: TaskResults | None) -> Row:
    """With the task's finding, or else its commonest answer."""
    if not found:
        return line(task.name), plain("…".rjust(8), "$muted")
    summary, patients = found.summary, found.summary.patients
    answer: Row = ("", "", "")
    if places := range(len(summary.labels)):
        top = max(places, key=lambda at: (is_finding(summary.task.task, at), summary.labels[at]))
        among = f"{patients.labels[top]:,}" if patients else "–"
        answer = line(summary.task.task.names[top]), f"{summary.labels[top]:,}", among
    kappa = found.agreement and found.agreement.pairs[0].figures.kappa
    return (
        line(task.name),
        f"{summary.results.counts['reviewed']:,}",
        *answer,
        agreeing.coefficient(kappa.value) if kappa else "–",
        to_go(found.outcome.standing) if found.outcome else plain("no goal", "$muted"),
    )


def answers(summary: TaskSummary) -> Content:
    counts, patients = summary.results.counts, summary.patients
    standing = ", ".join(f"{number:,} {status}" for status, number in counts.items() if number)
    total = plain(f"{count(sum(counts.values()), 'note')}{': ' * bool(standing)}{standing}.")
    places = sorted(range(len(summary.labels)), key=lambda at: -summary.labels[at])
    if not any(summary.labels):
        return total
    rows: list[list[Content | str]] = [
        [
            line(summary.task.task.names[at], 30),
            f"{summary.labels[at]:>7,}",
            *([f"{patients.labels[at]:>8,}", f"{patients.confirmed[at]:>9,}"] if patients else []),
        ]
        for at in sorted(places[:_MOST_LABELS])
    ]
    header = ["", "  Notes", *["Patients", "Confirmed"] * bool(patients)]
    said = [f"The {_MOST_LABELS} commonest labels."] * (len(places) > _MOST_LABELS)
    if counts["predicted"] or counts["accepted"]:
        said.append("Predictions count as they are.")
    if patients:
        said.append(f"Of {count(patients.total, 'patient')}; confirmed are those a review decided.")
    below = [plain(" ".join(said), "$muted")] * bool(said)
    return Content("\n").join([total, tables.grid(header, rows), *below])


def goal_title(outcome: GoalOutcome) -> Content:
    return line(f"Goal: {describe_goal(outcome.standing.goal, outcome.standing.task)}", 70)


def goal(outcome: GoalOutcome) -> Content:
    standing = outcome.standing
    told = [plain(f"Not reached, so nothing is claimed yet. {words.progress(standing)}.")]
    if outcome.claim:
        told = [plain(f"✓ {words.summary(standing)}", "$success")]
    told += map(warning, outcome.warnings)
    if outcome.labels:
        unit = f"{standing.goal.by.capitalize()}s"
        rows = [(standing.task.names[one.label], one.units, one) for one in outcome.labels]
        told.append(tables.against_the_rest(unit, rows))
    return paragraphs(*told)


def reviewers(found: TaskAgreement | None) -> Content:
    if not found:
        return plain("Not measured yet. Press Esc, then g, to ask a second reviewer.", "$muted")
    return plain("\n".join(agreeing.in_brief(found)))
