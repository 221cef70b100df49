"""`bench robust`, `bench speed` and `bench scale`: the product's own figures."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, show
from robust_icl_tui.cli.predict import STRATEGIES
from robust_icl_tui.errors import InputError

_data_option = click.option(
    "--data", required=True, type=FILE, metavar="DIR", help="Holds train.jsonl and test.jsonl."
)
_count = click.IntRange(1)


@common.command()
@common.hardware_options
@_data_option
@click.option(
    "--noise",
    "noises",
    multiple=True,
    default=["d1"],
    help="d1, d2, mild, unlike, colluding, swap, enriched, natural or 0.9,0.5; repeatable [d1].",
)
@click.option(
    "--strategy", "strategies", multiple=True, default=["auto"], type=click.Choice(STRATEGIES)
)
@click.option("--no-model", is_flag=True, help="Only trust and the fitted voters, on all notes.")
@click.option("--seeds", type=_count, default=1, metavar="N", help="How many [1].")
@click.option("--first-seed", type=click.IntRange(0), default=0, metavar="N")
@click.option("--examples", type=_count, default=1000, metavar="N", help="[1000]")
@click.option("--reviews", type=click.IntRange(0), default=20, metavar="N", help="[20]")
@click.option("--notes", type=_count, metavar="N", help="Unseen notes a seed [100].")
@click.option(
    "--online", is_flag=True, help="Predict each note before its review, as the app does."
)
@click.option("--ablation", is_flag=True, help="Also ask the prompts that early stopping spared.")
@click.option("--time-refit", is_flag=True, help="With --no-model, time a second fit of trust.")
@click.option("--cache", type=FILE, metavar="DIR", help="Where scores are kept between runs.")
@common.json_option
def robust(
    session: Session,
    data: Path,
    noises: Sequence[str],
    strategies: Sequence[str],
    no_model: bool,
    seeds: int,
    first_seed: int,
    notes: int | None,
    cache: Path | None,
    as_json: bool,
    **sizes: Any,
) -> None:
    """Play a simulated reviewer against sources of known quality."""
    from robust_icl_tui.bench.cached import start_cached
    from robust_icl_tui.bench.data.datasets import load_dataset
    from robust_icl_tui.bench.product import robust as bench
    from robust_icl_tui.bench.product.robust_summary import summarize
    from robust_icl_tui.workflow.models import default_model

    dataset = load_dataset(data)
    if no_model and not dataset.task.answer_type.classes:
        raise InputError(f"{dataset.name} has no shared labels for the voter. Drop --no-model.")
    model = None if no_model else session.model or default_model()
    engine = start_cached(model, session.hardware, cache) if model else bench.embedder_only(cache)
    count = notes or (None if no_model else 100)
    results: list[dict[str, Any]] = []
    with closing(engine), common.progress_bar() as progress:
        for noise, strategy in product(noises, [bench.VOTER] if no_model else strategies):
            runs = []
            for done in range(seeds):
                progress(f"{noise}, {strategy}: seeds", done, seeds)
                experiment = bench.Experiment(
                    noise, strategy, first_seed + done, notes=count, **sizes
                )
                runs.append(bench.run(dataset, experiment, engine, progress))
            setting = {
                "dataset": dataset.name,
                "noise": noise,
                "strategy": strategy,
                "model": model,
            }
            scored = sum(len(run.truths) for run in runs)
            results.append(setting | {"seeds": seeds, "notes": scored, "figures": summarize(runs)})
    if as_json:
        common.show_json(results)
        return
    for result in results:
        title = "{dataset}, {noise}, {strategy}: {seeds} seeds, {notes:,} notes in all".format(
            **result
        )
        rows = [
            (f"  {name}", f"{value:.3g}", "" if error is None else f"± {error:.2g}")
            for name, (value, error) in result["figures"].items()
        ]
        common.show_table((f"{title} ({model or 'no language model'})", "", ""), rows)
        show()


@common.command()
@common.hardware_options
@_data_option
@click.option("--notes", type=_count, default=300, metavar="N", help="In the whole run [300].")
@click.option(
    "--charts", "tasks", type=_count, metavar="TASKS", help="Time so many findings on long charts."
)
@click.option("--cache", type=FILE, metavar="DIR", help="Keeps the untimed scores of --charts.")
@common.json_option
def speed(
    session: Session, data: Path, notes: int, tasks: int | None, cache: Path | None, as_json: bool
) -> None:
    """Time predict against plain llama-cpp-python. Run nothing else meanwhile."""
    from robust_icl_tui.bench.data.datasets import load_dataset
    from robust_icl_tui.bench.data.findings import load_findings
    from robust_icl_tui.bench.product import speed as bench
    from robust_icl_tui.bench.product import speed_on_charts
    from robust_icl_tui.workflow.models import default_model

    model, usual = session.model or default_model(), bench.Sizes()
    sizes = bench.Sizes(notes, *(min(notes, n) for n in (usual.steady, usual.fresh, usual.reused)))
    with common.progress_bar() as progress:
        if tasks:
            figures = speed_on_charts.measure(
                load_findings(data), tasks, model, session.hardware, cache, progress
            )
            title, about = f"{model}, on charts", {}
        else:
            plain, ours = bench.measure(
                load_dataset(data), model, session.hardware, sizes, progress
            )
            figures = bench.figures(plain, ours, sizes)
            title = f"{model} on {ours.device}, {notes} notes"
            about = {"device": ours.device, "notes": asdict(sizes)}
    if as_json:
        common.show_json({"model": model, **about, "figures": figures})
    else:
        common.show_table((title, ""), [(name, f"{value:,.2f}") for name, value in figures.items()])


@common.command()
@_data_option
@click.option(
    "--examples", type=click.IntRange(1000), default=100_000, metavar="N", help="[100000]"
)
@common.json_option
def scale(_: Session, data: Path, examples: int, as_json: bool) -> None:
    """Time a large project, with half as many notes as examples, against a tenth of it."""
    from robust_icl_tui.bench.data.datasets import load_dataset
    from robust_icl_tui.bench.product.speed_at_scale import measure

    dataset = load_dataset(data)
    if not dataset.task.answer_type.classes:
        raise InputError(f"{dataset.name} has no shared labels. Choose a dataset such as AG News.")
    small, large = (measure(dataset, size, size // 2) for size in (examples // 10, examples))
    if as_json:
        common.show_json({"examples": examples, "a tenth": small, "whole": large})
    else:
        rows = [
            (step, f"{small[step]:.4f}", f"{large[step]:.4f}", f"{large[step] / small[step]:.1f}")
            for step in small
        ]
        common.show_table(("Seconds", "A tenth", "Whole", "Ratio"), rows)


COMMANDS = [robust, speed, scale]
