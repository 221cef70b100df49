"""`bench finish --budget`: what so much reading buys, beside reading as many random notes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import mean, median

import numpy as np

from robust_icl_tui.bench.data.datasets import read_rows
from robust_icl_tui.bench.product.finish import Row, Study, answer_sheet, study_project
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.audit.metrics import proportion
from robust_icl_tui.workflow.codebook.editing import tasks_of

ALL = "all"


def form_study(folder: Path, seed: int) -> Study:
    """The questions of a codebook that take a label, and that every note has an answer to."""
    rows = read_rows(folder / "notes.jsonl")
    rows = [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))]
    answers = [row.values.get("answers", {}) for row in rows]
    asked = [
        one
        for one in tasks_of(folder / "codebook.csv")
        if not one.task.answer_type.takes_value and all(one.name in own for own in answers)
    ]
    if not asked:
        raise InputError(f"{folder} has no question with a label for every note.")
    return Study(
        folder.resolve().name,
        {one.name: one.task for one in asked},
        [Text.of(row.string("text")) for row in rows],
        [np.array([one.task.find(own[one.name]) for own in answers]) for one in asked],
    )


def play(study: Study, engine: Engine, seed: int, budget: int) -> list[Row]:
    """A row for each task's positive label, or else for each of its labels."""
    with study_project(study, engine, seed) as project:
        path = project.path.with_name("next.csv")
        step = project.finish(path, budget=budget, use_model=False)
        while not step.done:
            answer_sheet(project, study, path)
            step = project.finish(path, use_model=False)
        figures = {(row["task"], row["label"]): row for row in project.summary().as_json()}
    rows: list[Row] = []
    for name, outcome, truth in zip(study.tasks, step.tasks, study.truths, strict=True):
        task, table = outcome.progress.task, outcome.progress.units.table.labels
        for label in range(len(task.labels)) if task.positive is None else [task.positive]:
            shown, has = figures[outcome.progress.name, task.names[label]], truth == label
            exact, said = proportion(round(budget * has.mean()), budget), table == label
            assert exact
            rows.append(
                {
                    "goal": f"budget {budget}",
                    "data": study.name,
                    "seed": seed,
                    "share": name if task.positive is not None else f"{name}: {task.names[label]}",
                    "truth": float(has.mean()),
                    "read": step.cycle.read,
                    "width": (shown["high"] - shown["low"]) / (exact.high - exact.low),
                    "held": int(shown["low"] - 1e-9 <= has.mean() <= shown["high"] + 1e-9),
                    "f1": float(2 * (said & has).sum() / max(said.sum() + has.sum(), 1)),
                    "false": int((table != truth).mean() > outcome.progress.claimable),
                }
            )
    return rows


def summary(runs: Sequence[Row]) -> Iterator[Row]:
    """A row for each share and one for all. Of the runs of one seed, the last counts."""
    latest = {(run["goal"], run["data"], run["share"], run["seed"]): run for run in runs}
    for (goal, data), keys in groupby(sorted(latest), lambda key: key[:2]):
        of_study = [latest[key] for key in keys]
        for share in [*dict.fromkeys(run["share"] for run in of_study), ALL]:
            own = [run for run in of_study if share in (run["share"], ALL)]
            width, f1, held, truth, false = (
                [float(run[name]) for run in own]
                for name in ("width", "f1", "held", "truth", "false")
            )
            yield {
                "goal": goal,
                "data": data,
                "share": share,
                "seeds": len({run["seed"] for run in own}),
                "truth": "" if share == ALL else f"{truth[0]:.1%}",
                "width against random notes, median": f"{median(width):.2f}",
                "intervals that held": mean(held),
                "table's F1, mean": f"{mean(f1):.2f}",
                "false claims": int(sum(false)),
            }
