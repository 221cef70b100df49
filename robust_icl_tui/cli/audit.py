"""`finish`, `audit`, `certify`, `report` and `withdraw`: from a goal to a claim."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common, models
from robust_icl_tui.cli.bench_finish import bench_finish
from robust_icl_tui.cli.common import FILE, Session, say, show
from robust_icl_tui.cli.shares import UNSUPPORTED, Share
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.words import count

if TYPE_CHECKING:
    from robust_icl_tui.workflow.audit.sheets import Step
    from robust_icl_tui.workflow.audit.verbs import UseModel
    from robust_icl_tui.workflow.project import Project
    from robust_icl_tui.workflow.recommending import ModelWork

_whole = click.IntRange(1)
_no_model = click.option("--no-model", is_flag=True, help="Do not wait for the language model.")
_yes = click.option("--yes", is_flag=True, help="End a claim without asking.")


@common.command()
@common.hardware_options
@click.argument("file", type=FILE)
@click.option("--budget", type=_whole, metavar="N", help="Read at most N notes, for all tasks.")
@click.option("--precision", type=Share(), metavar="P", help="Know every share to ± this, as 5%.")
@click.option("--max-error", type=Share(), metavar="E", help="At most this share is wrong, as 5%.")
@click.option("--find", metavar="LABEL", help="Find the notes that have this label...")
@click.option("--sensitivity", type=Share(), metavar="S", help="...at least this share [90%].")
@click.option("--by", type=click.Choice(("note", "patient")), help="What the goal counts [note].")
@click.option("--size", type=_whole, metavar="N", help="Write at most N notes.")
@_no_model
@_yes
@common.force_option
@common.json_option
def finish(session: Session, file: Path, as_json: bool, no_model: bool, **options: Any) -> None:
    """Write the next notes to read and exit 3, until the goal is reached.

    Fill in the file, give it to add-reviews, and run this again. The goal is remembered.
    """
    from robust_icl_tui.workflow.audit.claims import ClaimAtStakeError

    kinds = [options[name] for name in ("budget", "precision", "max_error")]
    if sum(map(bool, [*kinds, options["find"] or options["sensitivity"]])) > 1:
        raise click.UsageError(
            "Give one goal: --budget, --precision, --max-error, or --find with --sensitivity."
        )
    project = _open(session, no_model)

    finishing = partial(project.finish, file)
    try:
        step = _take(finishing, no_model, options)
    except ClaimAtStakeError as error:
        if not common.is_interactive():
            raise
        click.confirm(f"{error.loss} Change the goal?", abort=True, err=True)
        step = _take(finishing, no_model, options | {"yes": True})
    _tell(step, as_json)
    if step.done and not as_json:
        say("Nothing more needs reading. Next: summary for Table 1, report, and export.")
    elif not as_json:
        if step.is_audit:
            show(f"Wrote {count(step.written, 'note')} of the blind random sample to {file}.")
            say("Answer from the top and skip none; 'cannot tell' counts as an error.")
        else:
            show(f"Wrote the {count(step.written, 'most useful note')} to {file}.")
        say(f"{_how_to_fill(project, step, file)}, then this again.")
    if not step.done:
        click.get_current_context().exit(UNSUPPORTED)


@common.command()
@common.hardware_options
@click.argument("file", type=FILE)
@click.option("--size", type=_whole, metavar="N", help="Notes in the whole sample [200].")
@click.option("--max-error", type=Share(), metavar="E", help="The bound to size the sample for.")
@_no_model
@common.force_option
def audit(session: Session, file: Path, no_model: bool, **options: Any) -> None:
    """Freeze the predictions and write one blind random sample, for all tasks.

    Run it again for the same sample, or with a larger --size to extend it.
    """
    project = _open(session, no_model)
    step = _take(partial(project.audit, file), no_model, options)
    frozen = max(one.flow.frozen for one in step.tasks)
    unit = f"frozen {step.cycle.by}"
    show(f"Wrote a sample of {count(step.written, 'note')} of the {count(frozen, unit)} to {file}.")
    _tell(step, as_json=False)
    if not step.done:
        say(f"{_how_to_fill(project, step, file)}, then certify. 'cannot tell' counts as an error.")


@common.command()
@click.option(
    "--max-error", required=True, type=Share(), metavar="E", help="The bound, as 0.05 or 5%."
)
@click.option("--confidence", type=Share(), default=0.95, metavar="C", help="[0.95]")
@click.option("--protect", multiple=True, hidden=True)
@common.json_option
def certify(
    session: Session, max_error: float, confidence: float, protect: tuple[str, ...], as_json: bool
) -> None:
    """Accept the unread answers if the sample supports the bound. Exits 3 if it does not."""
    if protect:
        raise click.UsageError("To be sure of a label, run `finish FILE --find LABEL` instead.")
    project = session.open()
    outcome = project.certify(max_error, confidence=confidence)
    if as_json:
        common.show_json(outcome.as_json())
        for one in outcome.tasks:
            for warning in one.certificate.warnings if one.certificate else ():
                say(warning)
    else:
        show(str(outcome))
    if project.count_outdated():
        say("The model, task or examples have changed since the predictions were frozen.")
    if sizes := [one.audited + one.more_notes for one in outcome.tasks if one.more_notes]:
        say(f"To extend the sample, run `robust-icl-tui audit FILE --size {max(sizes)}`.")
    if not outcome.certificate:
        click.get_current_context().exit(UNSUPPORTED)


@common.command()
@click.argument("file", type=FILE, metavar="FILE.html")
@common.force_option
def report(session: Session, file: Path, force: bool) -> None:
    """Write one page with Table 1, the claims and the methods. It holds no note text."""
    session.open().report(file, force=force)
    show(f"Wrote the report to {file}.")


@common.command()
@_yes
def withdraw(session: Session, yes: bool) -> None:
    """End the audit and its claims, so that its notes can be predicted again."""
    project = session.open()
    if not yes and (warning := project.describe_withdrawal()):
        if not common.is_interactive():
            raise ProjectError(f"{warning} To go ahead, pass --yes.")
        click.confirm(f"{warning} Withdraw?", abort=True, err=True)
    show(f"Withdrew the audit of {count(project.withdraw(), 'note')}. Its answers are kept.")


def _open(session: Session, no_model: bool) -> "Project":
    project = session.open()
    if not no_model:
        models.offer_download(session.model or project.model, project.embedder)
    if session.model:
        with common.progress_bar() as progress:
            progress("Loading the model", 0, 0)
            project.prepare(session.model)
    return project


class _Unasked(Exception):
    """The step stops before it changes anything, as a question cannot share the bar's lines."""


def _take(step: Callable[..., "Step"], no_model: bool, options: dict[str, Any]) -> "Step":
    def tell(work: "ModelWork") -> bool:
        say(f"The model needs {work}. Ctrl-C loses nothing, and --no-model goes on without it.")
        if common.is_interactive():
            raise _Unasked
        return True

    def run(use_model: "UseModel") -> "Step":
        with common.progress_bar() as progress:
            return step(use_model=use_model, progress=progress, **options)

    try:
        return run(not no_model and tell)
    except _Unasked:
        return run(click.confirm("Let it read first?", default=True, err=True))


def _tell(step: "Step", as_json: bool) -> None:
    for remark in step.remarks:
        say(remark)
    if as_json:
        common.show_json(step.as_json())
    else:
        show(str(step))
    for outcome in step.tasks:
        for warning in outcome.warnings:
            say(f"{outcome.progress.name}: " * (len(step.tasks) > 1) + warning)


def _how_to_fill(project: "Project", step: "Step", file: Path) -> str:
    is_narrowed = len(project.codebook) > 1 and not project.covers_several
    named = ["--task-name", project.task_name] * (is_narrowed and len(step.tasks) == 1)
    command = shlex.join(["robust-icl-tui", "add-reviews", str(file), *named])
    has_values = any(one.progress.task.answer_type.takes_value for one in step.tasks)
    unstated = " (write 'not stated' where a note gives no number or date)" * has_values
    return f"Fill it in{unstated}, run `{command}`"


COMMANDS = [finish, audit, certify, report, withdraw]
BENCH_COMMANDS = [bench_finish]
