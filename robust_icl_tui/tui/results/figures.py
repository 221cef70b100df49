"""The results' figures, set out as lines of text."""

from collections.abc import Sequence

import numpy as np
from textual.content import Content

from robust_icl_tui.method.audit.metrics import Counts, Estimate, labels_present
from robust_icl_tui.tui.finish.messages import paragraphs, to_go, warning
from robust_icl_tui.tui.review import trust
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.table import Column, Row
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement import messages as agreeing
from robust_icl_tui.workflow.audit.outcome import GoalOutcome
from robust_icl_tui.workflow.summary import messages
from robust_icl_tui.workflow.summary.messages import RAW, in_words, with_interval
from robust_icl_tui.workflow.summary.results import Results
from robust_icl_tui.workflow.summary.table import MEDIAN, Summary

Cell = Content | str
COLUMNS = (
    Column("Task"),
    Column("Read", 6, right=True),
    Column("Result"),
    Column("Accuracy", 10, right=True),
    Column("To read", 14),
)
_MOST_COLUMNS, _MOST_MISTAKES = 8, 12
_UNCHECKED = (
    f"{RAW} These count the app's own suggestions, errors and all, so do not quote them yet. "
    "A blind sample corrects them: press Esc, then a."
)
_STATUSES = {
    "reviewed": "read by a person",
    "accepted": "accepted unread",
    "predicted": "with a suggestion that nobody has checked",
    "pending": "awaiting a suggestion",
    "failed": "that the model could not read",
    "not applicable": "not applicable",
}


def task_row(results: Results, summary: Summary) -> Row:
    """Its cells after the name."""
    outcome, unchecked = results.outcome, plain("unmeasured" * _has_unread(results), "$muted")
    return (
        f"{results.counts['reviewed']:,}",
        line(_in_brief(summary)),
        in_words(outcome.accuracy, decimals=0)[0] if outcome and outcome.accuracy else unchecked,
        to_go(outcome.progress) if outcome else plain("no goal", "$muted"),
    )


def table_one(summary: Summary, width: int) -> Content:
    def cell(text: str, style: str) -> Content:
        """An interval is quieter than its figure, and a raw figure stands apart."""
        words = plain(text.replace("\n", " "), "$warning" if text.endswith(RAW) else style)
        return words.highlight_regex(r"(?<=%;)[^)]+", style="$muted")

    table = messages.printed(summary)
    is_unchecked = table.header[1].endswith(RAW) and summary.unit == summary.sampled_unit
    parts = [plain(_UNCHECKED, "$warning")] * is_unchecked
    if (bands := list(table.bands(width)))[1:]:
        parts.append(plain("The groups that do not fit beside these follow below.", "$muted"))
    for header, lines in bands:
        rows = [[plain(text, "$muted") for text in row] for row in header[1:]]
        rows += [[cell(text, "bold" * one.is_heading) for text in one.cells] for one in lines]
        parts.append(grid([plain(text) for text in header[0]], rows))
    notes = (plain(one, "$warning" if one[0] == RAW else "$muted") for one in table.footnotes)
    return paragraphs(*parts, Content("\n").join(notes))


def progress(results: Results) -> Content:
    counts = results.counts
    each = ", ".join(f"{n:,} {_STATUSES[status]}" for status, n in counts.items() if n)
    said = [plain(f"{count(sum(counts.values()), 'note')}{': ' * bool(each)}{each}.")]
    return paragraphs(*said, *_goal(results.outcome))


def accuracy(results: Results) -> Content:
    if not ((outcome := results.outcome) and outcome.accuracy):
        if _has_unread(results):
            return plain(
                "Not known yet: it takes a blind sample. Press Esc, then a, to set a goal."
            )
        return plain("A person has read every note that it applies to.")
    units, names = f"{outcome.surveyed.by}s", results.task.task.names
    whole = plain(f"{with_interval(outcome.accuracy)} of the {units} have the right answer.")
    rows: list[Sequence[Cell]] = [
        (
            line(names[one.label], 14),
            f"{one.units:>{len(units)},}",
            *(_figure(share) for share in (one.sensitivity, one.specificity, one.ppv, one.npv)),
        )
        for one in outcome.labels
    ]
    header = ("", units.capitalize(), "Sensitivity", "Specificity", "PPV", "NPV")
    return paragraphs(whole, *[grid(header, rows)] * bool(rows))


def confusion(counts: Counts, labels: Sequence[str]) -> Content:
    """The table or, where it would not fit, its largest mistakes."""
    names = (*labels, "not applicable", "cannot tell")
    used = labels_present(counts).tolist()
    if len(used) > _MOST_COLUMNS:
        cells = sorted((-counts[at], *at) for at in zip(*np.nonzero(counts), strict=True))
        mistakes = [
            (line(names[answer], 28), line(names[said], 28), f"{-notes:>5,}")
            for notes, answer, said in cells
            if answer != said
        ]
        listed = grid(("Your answer", "Suggested", "Times"), mistakes[:_MOST_MISTAKES])
        return listed + plain("\nThe commonest mistakes. The report has them all.", "$muted")
    width = min(max(5, *(len(names[label]) for label in used)), 56 // len(used) - 2, 14)

    def cell(answer: int, said: int) -> Content:
        notes = counts[answer, said]
        style = "$muted" if not notes else "bold $success" if answer == said else "$error"
        return plain(f"{notes or '·':>{width}}", style)

    header = [line(names[label], width) for label in used]
    rows = [
        (line(names[answer], 14), *(cell(answer, said) for said in used))
        for answer in used + [-1] * bool(counts[-1].any())
    ]
    padded = (one.pad_left(width - one.cell_length) for one in header)
    return grid(("You ↓ Suggested →", *padded), rows)


def reviewers(results: Results) -> Content:
    if not results.agreement:
        return plain("Not measured yet. Press Esc, then g, to ask a second reviewer.", "$muted")
    return plain("\n".join(agreeing.in_brief(results.agreement)))


def sources(results: Results) -> Content:
    rows = [
        (
            line(one.name, 20),
            "    –" if one.trust is None else f"{one.trust:>5.0%}",
            trust.interval(one, 17),
            trust.verdict(one),
        )
        for one in trust.by_trust(results.sources)
    ]
    return grid(("", "Right", "0%           100%", ""), rows)


def visible(results: Results) -> Content:
    return Content.assemble(
        "You agreed with ",
        with_interval(results.visible, decimals=0),
        f" of {count(results.seen, 'suggestion')} that you could see. ",
        ("That is not accuracy: a suggestion in view sways the answer.", "$muted"),
    )


def grid(header: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> Content:
    table = [[Content.assemble(cell).stylize("$muted") for cell in header]]
    table += [[Content.assemble(cell) for cell in row] for row in rows]
    widths = [max(cell.cell_length for cell in column) for column in zip(*table, strict=True)]
    return Content("\n").join(
        Content("  ")
        .join(cell.pad_right(n - cell.cell_length) for cell, n in zip(row, widths, strict=True))
        .rstrip()
        for row in table
    )


def _has_unread(results: Results) -> bool:
    return any(results.counts[one] for one in ("predicted", "accepted", "pending", "failed"))


def _figure(estimate: Estimate | None) -> Content:
    value, interval = in_words(estimate, decimals=0)
    return Content.assemble((value, "bold"), (f" {interval}".rstrip(), "$muted"))


def _goal(outcome: GoalOutcome | None) -> list[Content]:
    if not outcome:
        return []
    said = plain(f"✓ {outcome.summary}", "$success") if outcome.claim else plain(outcome.summary)
    return [said, *map(warning, outcome.warnings)]


def _in_brief(summary: Summary) -> str:
    """The task's median, its positive label, or else its commonest."""
    if not summary.tasks:
        return ""
    named, column = summary.tasks[0].task, summary.tasks[0].columns[0]
    if column.statistics:
        median = messages.statistic(named, MEDIAN, column.statistics).split(" (")[0]
        return f"median {median} {named.task.unit}"
    commonest = max(column.shares, key=lambda name: column.shares[name].count)
    name = commonest if named.task.positive is None else named.task.names[named.task.positive]
    if (figure := column.shares[name]).estimate:
        return f"{in_words(figure.estimate, decimals=0)[0]} {name}"
    return "–" if figure.raw is None else f"{figure.raw:.0%}{RAW} {name}"
