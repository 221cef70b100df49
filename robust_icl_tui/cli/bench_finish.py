"""`bench finish`: how much reading a goal takes, and how often its claim is false."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, show
from robust_icl_tui.cli.progress_bar import ProgressBar
from robust_icl_tui.cli.shares import Share
from robust_icl_tui.errors import InputError

if TYPE_CHECKING:
    from robust_icl_tui.inference.interface import Engine

_count = click.IntRange(1)


@common.command("finish")
@common.hardware_options
@click.option("--data", type=FILE, metavar="DIR", help="A dataset's folder.")
@click.option(
    "--finding", "findings", multiple=True, metavar="NAME", help="A yes/no task; repeatable."
)
@click.option("--terms", is_flag=True, help="Give each finding its term.")
@click.option("--max-error", type=Share(), metavar="E", help="[5%]")
@click.option("--sensitivity", type=Share(), metavar="S", help="For each --finding.")
@click.option("--budget", type=_count, metavar="N", help="Read so many notes, for all questions.")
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
    budget: int | None,
    seeds: int,
    first_seed: int,
    runs: Path | None,
    users: int,
    settings: Sequence[int],
    cache: Path | None,
    as_json: bool,
) -> None:
    """Play a reviewer against `finish`. With no --data, simulate users and count false claims."""
    from robust_icl_tui.bench.product import finish as bench
    from robust_icl_tui.bench.product import finish_budget
    from robust_icl_tui.bench.product import finish_simulated as simulated
    from robust_icl_tui.bench.product.robust import embedder_only

    if sensitivity and (max_error or not findings):
        raise click.UsageError("--sensitivity needs a --finding, and goes without --max-error.")
    if budget and (max_error or sensitivity or data is None):
        raise click.UsageError("--budget needs --data, and goes without another goal.")

    def play(folder: Path, engine: "Engine", seed: int) -> list[bench.Row]:
        if budget and (folder / "codebook.csv").exists():
            study = finish_budget.form_study(folder, seed)
        elif findings or budget:
            study = bench.findings_study(folder, findings, seed, terms)
        else:
            study = bench.labelling_study(folder, seed)
        if budget:
            return finish_budget.play(study, engine, seed, budget)
        bound = None if sensitivity else max_error or 0.05
        return [bench.play(study, engine, seed, bound, sensitivity)]

    with ProgressBar() as progress:
        if data is None:
            rows = simulated.measure(users, first_seed, settings, progress)
        else:
            done = [run for run in _earlier(runs) if ("share" in run) == bool(budget)]
            with closing(embedder_only(cache)) as engine:
                for seed in range(first_seed, first_seed + seeds):
                    progress("Playing studies", seed - first_seed, seeds)
                    done += (played := play(data, engine, seed))
                    if runs:
                        with runs.open("a", encoding="utf-8") as file:
                            file.writelines(f"{json.dumps(run)}\n" for run in played)
            rows = list((finish_budget if budget else bench).summary(done))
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
