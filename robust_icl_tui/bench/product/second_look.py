"""How many slips a second look finds, among reviews of which some were flipped at random.

Run as `python -m robust_icl_tui.bench.product.second_look DIR`.
"""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

import click
import numpy as np

from robust_icl_tui.bench.data.findings import NO, YES, Findings, load_findings
from robust_icl_tui.bench.harness import notes_of, throwaway_project
from robust_icl_tui.bench.product.findings_baselines import keyword_rule
from robust_icl_tui.bench.product.robust import embedder_only
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.workflow import reviewing

REVIEWS, FLIPPED, LISTED = 500, 15, 30


def shares_found(data: Findings, finding: str, seed: int, engine: Engine) -> dict[str, float]:
    """The project has the question and the reviews: no terms, and no examples."""
    rng = np.random.default_rng([seed, list(data.truth).index(finding)])
    rows = rng.permutation(len(data.texts))[:REVIEWS]
    texts, flipped = [data.texts[row] for row in rows], rng.permutation(len(rows)) < FLIPPED
    given = data.truth[finding][rows] ^ flipped
    listed = {}
    with throwaway_project(engine, data.task(finding), [], texts, seed=seed) as project:
        with project.store.write():
            for note, is_yes in zip(notes_of(project), given, strict=True):
                reviewing.review(project.store, note, Answer(YES if is_yes else NO))
        listed["second look"] = [int(one.note.key) for one in project.second_look(LISTED)]
    against_rule = keyword_rule(texts, data.term(finding)) != given
    listed["keyword rule"] = np.argsort(~against_rule, kind="stable")[:LISTED].tolist()
    listed["every yes"] = np.argsort(~given, kind="stable")[:LISTED].tolist()
    return {name: float(flipped[own].sum() / FLIPPED) for name, own in listed.items()}


@click.command()
@click.argument("folder", type=Path)
@click.option("--seeds", default=3)
@click.option("--first-seed", default=0)
def main(folder: Path, seeds: int, first_seed: int) -> None:
    data = load_findings(folder)
    overall: dict[str, list[float]] = defaultdict(list)
    with closing(embedder_only(None)) as engine:
        for finding in data.truth:
            runs = [shares_found(data, finding, first_seed + n, engine) for n in range(seeds)]
            for name in runs[0]:
                overall[name] += [run[name] for run in runs]
            means = (f"{name} {np.mean(own[-seeds:]):.0%}" for name, own in overall.items())
            click.echo(f"{finding}: {', '.join(means)}")
    for name, own in overall.items():
        click.echo(f"{name}: mean {np.mean(own):.1%}, least {min(own):.0%}, of {len(own)} runs")


if __name__ == "__main__":
    main()
