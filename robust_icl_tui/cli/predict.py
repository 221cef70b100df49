"""`predict`: label the notes that have no prediction, or a stale one."""

from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common, models
from robust_icl_tui.cli.common import Session, say, show
from robust_icl_tui.words import count

if TYPE_CHECKING:
    from robust_icl_tui.workflow.codebook.predicting import Predicted
    from robust_icl_tui.workflow.project import Project

STRATEGIES = ("auto", "zero-shot", "uniform", "ucb", "ics", "ucb-ics")
_SAMPLING = click.Choice(("random", "diversity"))
_FAILURES_LISTED = 10


@common.command()
@common.hardware_options
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Score at most N notes.")
@click.option("--strategy", type=click.Choice(STRATEGIES), help="[auto]")
@click.option("--shots", type=click.IntRange(0, 100), metavar="N", help="Examples a prompt [10].")
@click.option(
    "--committee", type=click.IntRange(1, 100), metavar="N", help="Prompts that vote [10]."
)
@click.option(
    "--candidates", type=click.IntRange(1), metavar="N", help="Examples drawn from [100]."
)
@click.option("--candidate-sampling", type=_SAMPLING, help="[random]")
@click.option("--prompt-sampling", type=_SAMPLING, help="[random]")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="[0]")
@click.option("--calibrate/--no-calibrate", default=None, help="For a published strategy [off].")
@click.option("--fresh-examples/--no-fresh-examples", default=None, help="For every note [off].")
@click.option(
    "--early-stop/--no-early-stop", default=None, help="End a settled vote [on for auto]."
)
@click.option("--no-model", is_flag=True, help="Only the fitted voters: seconds, not hours.")
@click.option("--yes", is_flag=True, help="Withdraw an audit whose predictions are outdated.")
def predict(
    session: Session, limit: int | None, yes: bool, no_model: bool, **settings: Any
) -> None:
    """Predict notes that have no prediction or a stale one. Settings are remembered.

    Ctrl-C loses nothing: run it again to go on.
    """
    if no_model and limit is not None:
        raise click.UsageError("--no-model predicts every pending note. Drop --limit.")
    project = session.open()
    if no_model:
        models.offer_embedder(project.embedder)
        done = _without_model(project, settings)
    else:
        models.offer_download(session.model or project.model, project.embedder)
        done = _with_model(project, session.model, limit, yes, settings)
    learned = f", after learning from {count(done.learned, 'review')}" if done.learned else ""
    pending = project.status()["pending"]
    made = count(done.predicted, "note")
    if project.covers_several:
        made = f"{count(done.predicted, 'answer')} to {count(len(project.codebook), 'question')}"
    show(f"Predicted {made}{learned}. Pending: {pending:,}.")
    for one in project.each_task():
        _tell_failures(one, f"{one.task_name}: " * project.covers_several)


def _with_model(
    project: "Project", name: str | None, limit: int | None, yes: bool, settings: dict[str, Any]
) -> "Predicted":
    with common.progress_bar() as progress:
        progress("Loading the model", 0, 0)
        model = project.prepare(name, **settings)
    say(f"{model.name} on {model.device}, strategy {project.settings.strategy}")
    if model.warning:
        say(model.warning)
    for one in project.each_task():
        _offer_withdrawal(one, yes, f"{one.task_name}: " * project.covers_several)
    if limit is None and (work := project.model_work()).notes:
        say(f"The model needs {work}. Ctrl-C loses nothing, and --no-model takes seconds.")
    with common.progress_bar() as progress:
        return project.predict(limit, progress=progress)


def _without_model(project: "Project", settings: dict[str, Any]) -> "Predicted":
    if any(value is not None for value in settings.values()):
        raise click.UsageError("The settings are the model's. Give them without --no-model.")
    with common.progress_bar() as progress:
        return project.predict_without_model(progress=progress)


def _tell_failures(project: "Project", heading: str) -> None:
    failed = project.failed()
    for note in failed[:_FAILURES_LISTED]:
        say(f"{heading}Note {note.key} failed. {note.failure}")
    if len(failed) > _FAILURES_LISTED:
        say(f"{heading}{len(failed):,} notes failed in all. `export --status failed` lists them.")


def _offer_withdrawal(project: "Project", agreed: bool, heading: str) -> None:
    if not (outdated := project.count_outdated()):
        return
    say(f"{heading}{outdated:,} predictions that an audit holds are outdated.")
    say(project.describe_withdrawal())
    if agreed or (
        common.is_interactive() and click.confirm("Withdraw it, and predict them again?", err=True)
    ):
        project.withdraw()
    else:
        say("They stay as they are. `predict --yes` withdraws the audit and predicts them again.")


COMMANDS = [predict]
