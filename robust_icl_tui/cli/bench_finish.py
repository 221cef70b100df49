"""`bench finish`: how much reading a goal takes, and how often its claim is false."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, show
from robust_icl_tui.cli.progress_bar import ProgressBar
from robust_icl_tui.cli.shares import Share
from robust_icl_tui.errors import InputError

_count = click.IntRange(1)


@common.command("finish")
@common.hardware_options
@click.option("--data", type=FILE, metavar="DIR", help="Holds train.jsonl and test.jsonl.")
@click.option(
    "--finding", "findings", multiple=True, metavar="NAME", help="A yes/no task; repeatable."
)
@click.option("--terms", is_flag=True, help="Give each finding its term.")
@click.option("--max-error", type=Share(), metavar="E", help="[5%]")
@click.option("--sensitivity", type=Share(), metavar="S", help="For each --finding.")
@click.option("--seeds", type=_count, default=10, metavar="N", help="How many [10].")
@click.option("--first-seed", type=click.IntRange(0), default=0, metavar="N")
@click.option("--runs", type=FILE, metavar="FILE", help="Add each run to this file; sum up all.")
@click.option("--users", type=_count, default=2000, metavar="N", help="With no --data [2000].")
@click.option("--setting", "settings", type=int, multiple=True, metavar="N", help="Only this row.")
@click.option("--cache", type=FILE, metavar="DIR", help="Where embeddings are kept between runs.")
@common.json_option
def bench_finish(
    session: Session,
    data: Path | None,
    findings: Sequence[str],
    terms: bool,
    max_error: float | None,
    sensitivity: float | None,
    seeds: int,
    first_seed: int,
    runs: Path | None,
    users: int,
    settings: Sequence[int],
    cache: Path | None,
    as_json: bool,
) -> None:
    """Play a reviewer against `finish`. With no --data, simulate users and count false claims."""
    from robust_icl_tui.bench.cached import start_cached
    from robust_icl_tui.bench.product import finish as bench
    from robust_icl_tui.bench.product import finish_simulated as simulated
    from robust_icl_tui.workflow.models import default_model

    if sensitivity and (max_error or not findings):
        raise click.UsageError("--sensitivity needs a --finding, and goes without --max-error.")
    with ProgressBar() as progress:
        if data is None:
            rows = simulated.measure(users, first_seed, settings, progress)
        else:
            done = _earlier(runs)
            model, goal = (
                session.model or default_model(),
                None if sensitivity else max_error or 0.05,
            )
            with closing(start_cached(model, session.hardware, cache)) as engine:
                for seed in range(first_seed, first_seed + seeds):
                    progress("Playing studies", seed - first_seed, seeds)
                    study = (
                        bench.findings_study(data, findings, seed, terms)
                        if findings
                        else bench.labelling_study(data, seed)
                    )
                    done.append(bench.play(study, engine, seed, goal, sensitivity))
                    if runs:
                        with runs.open("a", encoding="utf-8") as file:
                            print(json.dumps(done[-1]), file=file)
            rows = list(bench.summary(done))
    if as_json:
        common.show_json(rows)
    else:
        show(bench.markdown(rows))


def _earlier(runs: Path | None) -> list[dict[str, str | int | float]]:
    if not runs:
        return []
    try:
        runs.touch()
        return list(map(json.loads, runs.read_text(encoding="utf-8").splitlines()))
    except (OSError, ValueError):
        raise InputError(f"{runs} cannot be used for the runs. Name a new file.") from None
