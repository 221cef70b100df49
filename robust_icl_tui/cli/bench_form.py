"""`bench form`: a whole abstraction form, beside a pattern rule and plain JSON from the model."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, show
from robust_icl_tui.errors import InputError

if TYPE_CHECKING:
    from robust_icl_tui.bench.product.form import Trial

_count, _some = click.IntRange(1), click.IntRange(0)
_JSON = "whole note, JSON"


@common.command()
@common.hardware_options
@click.option(
    "--data", required=True, type=FILE, metavar="DIR", help="Holds codebook.csv and notes.jsonl."
)
@click.option(
    "--form",
    "other",
    type=FILE,
    metavar="DIR",
    help="Holds another codebook.csv for those notes, and its answers.jsonl.",
)
@click.option("--only", multiple=True, metavar="NAME", help="Score this task; repeatable [all].")
@click.option("--no-model", is_flag=True, help="Leave out the language model.")
@click.option("--reviews", type=_some, default=40, metavar="N", help="[40]")
@click.option("--notes", type=_count, metavar="N", help="Unread notes a seed [all].")
@click.option(
    "--examples",
    type=_some,
    default=0,
    metavar="N",
    help="N in one right source, and N in each of three wrong ones [0].",
)
@click.option(
    "--json-notes",
    type=_some,
    default=5,
    metavar="N",
    help="Ask the model for JSON on N whole notes, and time both ways [5].",
)
@click.option("--seeds", type=_count, default=1, metavar="N", help="How many [1].")
@click.option("--first-seed", type=_some, default=0, metavar="N")
@click.option("--cache", type=FILE, metavar="DIR", help="Where scores are kept between runs.")
@common.json_option
def form(
    session: Session,
    data: Path,
    other: Path | None,
    only: Sequence[str],
    no_model: bool,
    json_notes: int,
    seeds: int,
    first_seed: int,
    cache: Path | None,
    as_json: bool,
    **sizes: Any,
) -> None:
    """Fill in a codebook from some reviews, and score it on the unread notes.

    Ctrl-C loses no score: run it again to go on.
    """
    from robust_icl_tui.bench.cached import start_cached
    from robust_icl_tui.bench.product import form as bench
    from robust_icl_tui.bench.product.robust import embedder_only
    from robust_icl_tui.workflow.models import default_model

    loaded, design = bench.load_form(data, other), bench.Design(**sizes)
    if unknown := set(only) - {one.name for one in loaded.tasks}:
        raise InputError(f"The codebook has no task named {min(unknown)!r}.")
    tasks = [one for one in loaded.tasks if not only or one.name in only]
    name = session.model or default_model()
    with ExitStack() as stack, common.progress_bar() as progress:
        embedder = stack.enter_context(closing(embedder_only(cache)))
        model = None
        if not no_model:
            model = stack.enter_context(closing(start_cached(name, session.hardware, cache)))
        trials = {
            one.name: [
                bench.run(loaded, one, design, seed, (embedder, model), progress)
                for seed in range(first_seed, first_seed + seeds)
            ]
            for one in tasks
        }
    found = {name: bench.figures(own) for name, own in trials.items()}
    result: dict[str, Any] = {"dataset": loaded.name, "seeds": seeds, **sizes, "tasks": found}
    if not no_model:
        _add_tokens(name, trials, found)
    if not no_model and json_notes:
        result["against JSON"] = _against_json(session, name, trials, json_notes)
    if as_json:
        common.show_json(result)
    else:
        _show(result)


def _add_tokens(model: str, trials: dict[str, list["Trial"]], found: dict[str, Any]) -> None:
    import numpy as np

    from robust_icl_tui.bench.product.form_cost import count_tokens
    from robust_icl_tui.catalog.finding import find_model

    meters = [(one.meter, len(one.unread)) for own in trials.values() for one in own if one.meter]
    means = np.reshape(count_tokens(find_model(model), meters), (len(trials), -1, 3)).mean(axis=1)
    names = ("to the first answer", "beyond the unread notes", "a note")
    for task, own in zip(trials, means.tolist(), strict=True):
        found[task]["tokens"] = dict(zip(names, own, strict=True))


def _against_json(
    session: Session, model: str, trials: dict[str, list["Trial"]], size: int
) -> dict[str, float]:
    """On the first seed's last notes. Nothing here comes from the cache."""
    from robust_icl_tui.bench.product.form import APP, is_right
    from robust_icl_tui.bench.product.form_baselines import json_answer
    from robust_icl_tui.bench.product.form_cost import ask_for_json, seconds_a_note
    from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
    from robust_icl_tui.catalog.finding import find_model
    from robust_icl_tui.workflow.models import start_engine

    firsts = [own[0] for own in trials.values()]
    records = firsts[0].unread[-size:]
    texts, tasks = [one.text for one in records], [one.task for one in firsts]
    written = ask_for_json(find_model(model), session.hardware, tasks, texts)
    with closing(start_engine(model, DEFAULT_EMBEDDER, session.hardware)) as engine:
        engine.load()
        meters = [(one.meter, len(one.unread)) for one in firsts if one.meter]
        seconds = seconds_a_note(engine, meters, size)
    right = []
    for trial in firsts:
        said = dict(zip((one.id for one in trial.unread), trial.answers[APP], strict=True))
        for record, (answer, _) in zip(records, written, strict=True):
            if record.id in said:
                truth, both = (
                    record.answers[trial.task.name],
                    (said[record.id], json_answer(trial.task, answer)),
                )
                right.append([is_right(trial.task.task, one, truth) for one in both])
    # The JSON's time is scaled to the mean length of the unread notes.
    usual = sum(len(one.text) for one in firsts[0].unread) / len(firsts[0].unread)
    plain = sum(taken for _, taken in written) * usual / sum(map(len, texts))
    ours, theirs = (sum(column) / len(right) for column in zip(*right, strict=True))
    return {
        "answers": len(right),
        f"accuracy: {APP}": ours,
        f"accuracy: {_JSON}": theirs,
        f"seconds a note: {APP}": seconds,
        f"seconds a note: {_JSON}": plain,
        "times as fast": plain / max(seconds, 1e-9),
    }


def _show(result: dict[str, Any]) -> None:
    tasks = result["tasks"]
    show(f"{result['dataset']}: {result['reviews']} reviews, {result['seeds']} seeds")
    for measure in dict.fromkeys(name for own in tasks.values() for name in own):
        having = {name: own[measure] for name, own in tasks.items() if measure in own}
        rows, digits = [], 0 if measure == "tokens" else 2
        for way in dict.fromkeys(way for own in having.values() for way in own):
            known = [own[way] for own in having.values() if way in own]
            cells = [f"{own[way]:,.{digits}f}" if way in own else "" for own in having.values()]
            rows.append((way, *cells, f"{sum(known) / len(known):,.{digits}f}"))
        common.show_table((measure.capitalize(), *having, "mean"), rows)
    if against := result.get("against JSON"):
        rows = [(name, f"{figure:.3g}") for name, figure in against.items()]
        common.show_table(("Against JSON", ""), rows)
