"""`bench findings`: yes/no questions on clinical text, beside a keyword rule and an SVM."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, show
from robust_icl_tui.cli.progress_bar import ProgressBar
from robust_icl_tui.errors import InputError


@common.command()
@click.option(
    "--data", required=True, type=FILE, metavar="DIR", help="Holds train.jsonl and test.jsonl."
)
@click.option(
    "--setting",
    "settings",
    multiple=True,
    help="examples, wrong-sources, examples-terms, own-order, own-order-terms, charts, "
    "charts-terms, likeliest or evidence; repeatable [those that suit the data].",
)
@click.option("--finding", "chosen", multiple=True, help="Repeatable [all].")
@click.option("--seeds", type=click.IntRange(1), default=3, metavar="N", help="How many [3].")
@click.option("--first-seed", type=click.IntRange(0), default=0, metavar="N")
@click.option("--ablation", is_flag=True, help="Also answer with parts of the method left out.")
@click.option(
    "--scale", type=click.IntRange(10), metavar="N", help="Only the cost of N notes of 1,000 words."
)
@click.option("--cache", type=FILE, metavar="DIR", help="Where embeddings are kept between runs.")
@common.json_option
def findings(
    _: Session,
    data: Path,
    settings: Sequence[str],
    chosen: Sequence[str],
    seeds: int,
    first_seed: int,
    ablation: bool,
    scale: int | None,
    cache: Path | None,
    as_json: bool,
) -> None:
    """Answer yes/no questions with no language model, beside a keyword rule and an SVM."""
    from robust_icl_tui.bench.data.findings import load_findings
    from robust_icl_tui.bench.product import findings as bench
    from robust_icl_tui.bench.product import findings_at_scale
    from robust_icl_tui.bench.product.robust import embedder_only

    dataset = load_findings(data)
    for kind, given, known in (
        ("setting", settings, list(bench.SETTINGS)),
        ("finding", chosen, list(dataset.truth)),
    ):
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"There is no {kind} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    if "evidence" in settings and not any(dataset.evidence):
        raise InputError(f"{dataset.name} marks no sentences under 'evidence' to compare with.")
    results, asked = [], chosen or list(dataset.truth)
    if scale:
        costs = findings_at_scale.measure(dataset, asked[0], scale)
        if as_json:
            common.show_json(costs)
        else:
            common.show_table(("", ""), [(name, f"{value:,.1f}") for name, value in costs.items()])
        return
    with closing(embedder_only(cache)) as engine, ProgressBar() as progress:
        for setting in settings or bench.usual_settings(dataset):
            scores: dict[str, list[bench.Score]] = {finding: [] for finding in asked}
            for done, finding in enumerate(asked):
                for seed in range(first_seed, first_seed + seeds):
                    progress(f"{setting}: findings", done, len(asked))
                    question = bench.Question(dataset, finding, seed, engine, ablation)
                    scores[finding].append(bench.SETTINGS[setting](question))
            results.append(
                {"dataset": dataset.name, "seeds": seeds} | bench.summarize(setting, scores)
            )
    if as_json:
        common.show_json(results)
        return
    for result in results:
        _show(result)


def _show(result: dict[str, Any]) -> None:
    show("{dataset}, {setting}: {measure}, over {seeds} seeds".format(**result))
    methods, form = list(result["all"]), ",.0f" if result["setting"] == "likeliest" else ".2f"
    rows = [
        (name, *(format(own[method], form) if method in own else "" for method in methods))
        for name, own in (*result["findings"].items(), ("all", result["all"]))
    ]
    common.show_table(("Finding", *methods), rows)
    for answer, own in result["sure"].items():
        show(f"Sure of {answer} (95% or more): {own['predictions']:,}, with {own['wrong']:,} wrong")
    show()
