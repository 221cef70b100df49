"""`audit`, `certify`, `report` and `withdraw`: accepting predictions that nobody has read."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.bench_finish import bench_finish
from robust_icl_tui.cli.common import FILE, Session, say, show
from robust_icl_tui.cli.finish import finish
from robust_icl_tui.cli.progress_bar import ProgressBar
from robust_icl_tui.cli.shares import UNSUPPORTED, Share
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.words import count


def _floors(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, float]:
    pairs = [one.rpartition("=") for one in given]
    if not all(label for label, _, _ in pairs):
        raise click.BadParameter("Write it as LABEL=FLOOR, as in Urgent=0.9.")
    return {label: Share().convert(floor, param, ctx) for label, _, floor in pairs}


@common.command()
@common.hardware_options
@click.argument("file", type=FILE)
@click.option(
    "--size", type=click.IntRange(1), metavar="N", help="Notes in the whole sample [200]."
)
@click.option("--max-error", type=Share(), metavar="E", help="The bound to size the sample for.")
@common.force_option
def audit(session: Session, file: Path, **options: Any) -> None:
    """Freeze the predictions and write a blind random sample to label.

    Run it again for the same sample, or with a larger --size to extend it.
    """
    from robust_icl_tui.workflow.set_size import auditing

    project = session.open().one_task()
    with ProgressBar() as progress:
        drawn = project.run(auditing.begin, file, project.engine, progress=progress, **options)
    show(f"Wrote a sample of {drawn.size:,} of the {count(drawn.notes, 'frozen note')} to {file}.")
    for remark in drawn.remarks:
        say(remark)
    if drawn.unanswered:
        say(
            f"Fill in review_label for the {count(drawn.unanswered, 'note')} without one; "
            "'cannot tell' counts as an error. Next: add-reviews, then certify."
        )


@common.command()
@click.option(
    "--max-error", required=True, type=Share(), metavar="E", help="The bound, as 0.05 or 5%."
)
@click.option("--confidence", type=Share(), default=0.95, metavar="C", help="[0.95]")
@click.option(
    "--protect",
    multiple=True,
    callback=_floors,
    metavar="LABEL=FLOOR",
    help="A label's least sensitivity among the accepted notes; repeatable.",
)
@common.json_option
def certify(session: Session, max_error: float, as_json: bool, **options: Any) -> None:
    """Accept the predictions that the audit supports. Exits 3 if it supports none."""
    from robust_icl_tui.workflow.set_size import auditing

    project = session.open().one_task()
    outcome = project.certify(max_error, **options)
    if as_json:
        common.show_json(outcome.as_json())
        for warning in outcome.certificate.warnings if outcome.certificate else ():
            say(warning)
    else:
        show(str(outcome))
    for notice in project.run(auditing.rewordings):
        say(notice)
    if project.run(auditing.outdated):
        say("The model, task or examples have changed since the predictions were frozen.")
    if outcome.more_notes:
        size = outcome.audited + outcome.more_notes
        say(f"To extend the sample, run `robust-icl-tui audit FILE --size {size}`.")
    if not outcome.certificate:
        click.get_current_context().exit(UNSUPPORTED)


@common.command()
@click.argument("file", type=FILE, metavar="FILE.html")
@common.force_option
def report(session: Session, file: Path, force: bool) -> None:
    """Write one page of metrics, plots and methods. It holds no note text."""
    session.open().report(file, force=force)
    show(f"Wrote the report to {file}.")


@common.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def withdraw(session: Session, yes: bool) -> None:
    """End an audit and its certificate, so that its notes can be predicted again."""
    from robust_icl_tui.workflow.set_size import auditing

    project = session.open().one_task()
    if not yes and (warning := project.run(auditing.describe_withdrawal)):
        if not common.is_interactive():
            raise ProjectError(f"{warning} To go ahead, pass --yes.")
        click.confirm(f"{warning} Withdraw?", abort=True, err=True)
    show(f"Withdrew the audit of {count(project.withdraw(), 'note')}. Its answers are kept.")


@common.command("certify")
@common.hardware_options
@click.option("--data", type=FILE, metavar="DIR", help="Holds train.jsonl and test.jsonl.")
@click.option("--draws", type=click.IntRange(1), metavar="N", help="[200; simulated, 2000]")
@click.option("--notes", type=click.IntRange(20), default=1000, metavar="N", help="[1000]")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="[0]")
@click.option("--cache", type=FILE, metavar="DIR", help="Where scores are kept between runs.")
@common.json_option
def bench_certify(
    session: Session,
    data: Path | None,
    draws: int | None,
    notes: int,
    seed: int,
    cache: Path | None,
    as_json: bool,
) -> None:
    """Replay audits over a model's predictions. With no --data, simulate users who try again."""
    from robust_icl_tui.bench.cached import start_cached
    from robust_icl_tui.bench.data.datasets import load_dataset
    from robust_icl_tui.bench.product import certificate as bench
    from robust_icl_tui.bench.product import certificate_simulated as simulated
    from robust_icl_tui.workflow.models import default_model

    with ProgressBar() as progress:
        if data is None:
            title, rows = simulated.measure(notes, draws or 2000, seed, progress)
        else:
            dataset, model = load_dataset(data), session.model or default_model()
            with closing(start_cached(model, session.hardware, cache)) as engine:
                population = bench.predict(dataset, engine, notes, seed, progress)
            title = f"{dataset.name}, d1, {model}: {population}"
            rows = bench.replay(population, draws or 200, seed)
    if as_json:
        common.show_json({"setting": title, "rows": rows})
    else:
        show(f"{title}\n\n{bench.markdown(rows)}")


COMMANDS = [finish, audit, certify, report, withdraw]
BENCH_COMMANDS = [bench_certify, bench_finish]
