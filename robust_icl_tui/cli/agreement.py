"""`second-review`, `agreement`, `settle` and `second-look`: checking the reviews themselves."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show

if TYPE_CHECKING:
    from robust_icl_tui.workflow.project import Project


@common.command("second-review")
@click.argument("file", type=FILE, required=False)
@click.option("--reviewer", required=True, metavar="NAME", help="Who gives the second opinions.")
@click.option("--size", type=click.IntRange(1), metavar="N", help="In all [enough for kappa].")
@click.option("--by", type=click.Choice(("note", "patient")), help="What is drawn [note].")
@click.option("--enrich", metavar="[TASK=]LABEL", help="Draw more notes of this rare label.")
@click.option("--cancel", is_flag=True, help="Stop awaiting the answers not yet given.")
@common.force_option
def second_review(
    session: Session, file: Path | None, reviewer: str, cancel: bool, **options: Any
) -> None:
    """Write a blind random sample of reviewed notes, for a second reviewer."""
    from robust_icl_tui.words import count

    if cancel == bool(file):
        raise click.UsageError("Give the FILE to write, or else --cancel.")
    project = session.open()
    if not file:
        show(f"No longer awaiting {count(project.cancel_second_review(reviewer), 'note')}.")
        return
    sample = project.second_review(file, reviewer=reviewer, **options)
    show(f"Wrote {file}. {sample}")
    for remark in sample.remarks:
        say(remark)
    say(
        "It holds note text. Once it is filled in, run "
        f'`robust-icl-tui add-reviews "{file}" --reviewer "{sample.reviewer}"`.'
    )


@common.command()
@click.argument("file", type=FILE, required=False)
@common.json_option
@common.force_option
def agreement(session: Session, file: Path | None, as_json: bool, force: bool) -> None:
    """Show how well the reviewers agree. FILE gets each pair of answers."""
    project = session.open()
    if file:
        say(f"Wrote {project.export_second_opinions(file, force=force):,} rows to {file}.")
    if as_json:
        common.show_json([row for one in project.agreement() for row in one.as_json()])
    else:
        _show_figures(project)
    for one in project.second_samples():
        if one.awaited:
            say(f"{one.reviewer} has {one.awaited:,} of {one.notes:,} notes still to answer.")


def _show_figures(project: "Project") -> None:
    from robust_icl_tui.workflow.agreement import messages

    if not (found := project.agreement()):
        show("There are no second opinions yet. `second-review` draws the notes for them.")
    for one in found:
        show(f"{one.task.name}: " * project.covers_several + one.task.task.question)
        for pair in one.pairs:
            show(f"\n{messages.heading(pair)}")
            first, *others = messages.figure_rows(pair)
            common.show_table(first, others)
            show()
            header, *rows = messages.confusion_rows(pair)
            common.show_table(header, rows)
            for remark in messages.remarks(pair):
                show(remark)
        show("\n".join(("", *messages.closing(one))))
    if found:
        show("In brackets are 95% intervals.")


@common.command()
@click.argument("id", required=False)
@click.argument("label", required=False)
@click.option("--reason", metavar="TEXT", help="Why that is the answer.")
@click.option("--reviewer", metavar="NAME", help="Who settled it [you].")
def settle(
    session: Session, id: str | None, label: str | None, reason: str | None, reviewer: str | None
) -> None:
    """List the reviewers' disagreements, or make LABEL (or a value) the review of note ID."""
    if id is not None and (label is None or reason is None):
        raise click.UsageError("Give the note's ID, its LABEL and a --reason.")
    project = session.open()
    if reviewer is not None:
        project.change_reviewer(reviewer)
    if id is not None and label is not None and reason is not None:
        project.settle(id, label, reason)
        show(f"Settled note {id}. Both original answers are kept.")
    elif found := project.disagreements():
        rows = [(one.note.key, one.task.name, one.originals, one.outcome) for one in found]
        common.show_table(("Note", "Task", "Answers", "Settled"), rows)
    else:
        show("There is no disagreement to settle.")


@common.command("second-look")
@click.option("--size", type=click.IntRange(1), default=30, metavar="N", help="How many [30].")
@common.json_option
def second_look(session: Session, size: int, as_json: bool) -> None:
    """List the reviews most likely to be slips: those that all the others contradict."""
    from robust_icl_tui.workflow.agreement.second_look import NOTHING_TO_DOUBT

    rows = [
        (
            one.note.key,
            one.task.name,
            one.note.reviewer or "",
            one.label,
            one.likely_label,
            one.doubt,
        )
        for one in session.open().second_look(size)
    ]
    if as_json:
        keys = ("id", "task", "reviewer", "review_label", "likely_label", "doubt")
        common.show_json([dict(zip(keys, row, strict=True)) for row in rows])
    elif rows:
        shown = [(*row[:5], f"{min(row[5], 0.99):.0%}") for row in rows]
        common.show_table(("Note", "Task", "Reviewer", "Review", "Likelier", "Doubt"), shown)
    else:
        show(NOTHING_TO_DOUBT)


COMMANDS = [second_review, agreement, settle, second_look]
