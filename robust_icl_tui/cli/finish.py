"""`finish`: the next notes to read, until a stated goal is reached."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common, models
from robust_icl_tui.cli.common import FILE, Session, say, show
from robust_icl_tui.cli.progress_bar import ProgressBar
from robust_icl_tui.cli.shares import UNSUPPORTED, Share
from robust_icl_tui.words import count

if TYPE_CHECKING:
    from robust_icl_tui.workflow.audit.batches import Step


@common.command()
@common.hardware_options
@click.argument("file", type=FILE)
@click.option("--max-error", type=Share(), metavar="E", help="At most this share is wrong, as 5%.")
@click.option("--find", metavar="LABEL", help="Find the notes that have this label...")
@click.option("--sensitivity", type=Share(), metavar="S", help="...at least this share [90%].")
@click.option("--by", type=click.Choice(("note", "patient")), help="What the goal counts [note].")
@click.option("--size", type=click.IntRange(1), metavar="N", help="Write at most N notes.")
@common.force_option
@common.json_option
def finish(session: Session, file: Path, as_json: bool, **options: Any) -> None:
    """Write the next notes to read and exit 3, until the goal is reached.

    Fill in the file, give it to add-reviews, and run this again. The goal is remembered.
    """
    is_find = options["find"] is not None
    if options["max_error"] and (is_find or options["sensitivity"]):
        raise click.UsageError("Give one goal: --max-error, or --find with --sensitivity.")
    if options["sensitivity"] and not is_find:
        raise click.UsageError("--sensitivity needs --find LABEL.")
    project = session.open()
    is_narrowed = len(project.codebook) > 1 and not project.covers_several
    models.offer_download(session.model or project.model, project.embedder)
    with ProgressBar() as progress:
        if session.model:
            progress("Loading the model", 0, 0)
            project.prepare(session.model)
        step = project.finish(file, progress=progress, **options)
    for remark in step.remarks:
        say(remark)
    if as_json:
        common.show_json(step.as_json())
    else:
        _show(step, file, project.task_name if is_narrowed else "")
    for outcome in step.tasks:
        for warning in outcome.warnings:
            say(f"{outcome.standing.name}: " * (len(step.tasks) > 1) + warning)
    if not step.done:
        click.get_current_context().exit(UNSUPPORTED)


def _show(step: "Step", file: Path, task_name: str) -> None:
    from robust_icl_tui.workflow.audit import words

    for outcome in step.tasks:
        whose = f"{outcome.standing.name}: " * (len(step.tasks) > 1)
        show(whose + words.summary(outcome.standing))
    if step.done:
        say("Nothing more needs reading. Next: export, and report.")
    elif step.is_audit:
        show(f"Wrote {count(step.written, 'note')} of the blind random sample to {file}.")
        say("Answer from the top and skip none; 'cannot tell' counts against the goal.")
    else:
        show(f"Wrote the {count(step.written, 'most useful note')} to {file}.")
    if not step.done:
        named = ["--task-name", task_name] * bool(task_name and len(step.tasks) == 1)
        command = shlex.join(["robust-icl-tui", "add-reviews", str(file), *named])
        say(f"Fill it in, run `{command}`, then this again with --force.")
