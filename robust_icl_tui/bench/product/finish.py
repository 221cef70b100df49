"""`bench finish --data`: how much a reviewer who is always right reads to reach a goal."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np

from robust_icl_tui.bench.data import scenarios
from robust_icl_tui.bench.data.datasets import load_dataset
from robust_icl_tui.bench.data.findings import NO, YES, load_findings
from robust_icl_tui.bench.harness import throwaway_project
from robust_icl_tui.bench.product.finish_simulated import share_held
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask, with_defaults
from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.arrays import Ints
from robust_icl_tui.method.audit.stopping import Remaining
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.audit.progress import GoalProgress
from robust_icl_tui.workflow.project import Project

Row = dict[str, str | int | float]


@dataclass(frozen=True)
class Study:
    name: str
    tasks: dict[str, Task]
    notes: list[Text]
    truths: list[Ints]
    """For each task, each note's label."""
    examples: Sequence[scenarios.DealtExample] = ()


def labelling_study(folder: Path, seed: int) -> Study:
    """The test rows, with 1,000 examples under d1."""
    dataset = load_dataset(folder)
    scenario = scenarios.build(dataset, "d1", seed, n_reviews=0)
    notes, truth = [one.text for one in scenario.unseen], [one.truth for one in scenario.unseen]
    return Study(dataset.name, {"label": dataset.task}, notes, [np.array(truth)], scenario.examples)


def findings_study(folder: Path, names: Sequence[str], seed: int, terms: bool) -> Study:
    """All rows, with no examples, and a yes/no task for each of these findings, or for all."""
    data = load_findings(folder)
    title, names = ", ".join(names) or data.name, names or list(data.truth)
    if unknown := [name for name in names if name not in data.truth]:
        raise InputError(f"{data.name} has no {unknown[0]!r}. It has: {', '.join(data.truth)}.")
    order = np.random.default_rng(seed).permutation(len(data.texts))
    named = (NamedTask(name, data.task(name, terms=terms)) for name in names)
    truths = [np.where(data.truth[name][order], YES, NO) for name in names]
    tasks = {one.name: with_defaults(one).task for one in named}
    return Study(title + " (with terms)" * terms, tasks, [data.texts[n] for n in order], truths)


@contextmanager
def study_project(study: Study, engine: Engine, seed: int) -> Iterator[Project]:
    first, *others = study.tasks.values()
    with throwaway_project(engine, first, study.examples, study.notes) as project:
        project.store.db.run("PRAGMA synchronous = OFF")
        project.change_codebook(
            [NamedTask(f"task{n}", task) for n, task in enumerate(others)] or project.codebook
        )
        project.configure(seed=seed)
        yield project


def play(
    study: Study, engine: Engine, seed: int, max_error: float | None, sensitivity: float | None
) -> Row:
    """Through `finish` with its own batches, each read whole."""
    first, *others = study.tasks.values()
    with study_project(study, engine, seed) as project:
        path, find = project.path.with_name("next.csv"), sensitivity and first.names[YES]
        read: set[int] = set()
        estimates: list[tuple[int, Remaining]] = []
        audited = 0
        step = project.finish(
            path, max_error=max_error, find=find or None, sensitivity=sensitivity, use_model=False
        )
        while not step.done:
            if not others and (remaining := step.tasks[0].progress.remaining):
                estimates.append((len(read), remaining))
            batch = answer_sheet(project, study, path)
            audited += len(set(batch) - read) * step.is_audit
            read.update(batch)
            step = project.finish(path, use_model=False)
    progress = [one.progress for one in step.tasks]
    reached = [_reached(one, truth) for one, truth in zip(progress, study.truths, strict=True)]
    return {
        "goal": f"{max_error:.0%} error" if max_error else f"{sensitivity:.0%} sensitivity",
        "data": study.name,
        "seed": seed,
        "notes": len(study.notes),
        "read": len(read),
        "audited": audited,
        "audits": max(one.attempt for one in progress),
        "reached": max(reached) if max_error else min(reached),
        "false": int(max(reached) > max_error if max_error else min(reached) < (sensitivity or 0)),
        "held": share_held(estimates, len(read)) if estimates else "",
    }


def summary(runs: Sequence[Row]) -> Iterator[Row]:
    """A row for each goal and study. Of the runs of one seed, the last counts."""
    latest = {(run["goal"], run["data"], run["seed"]): run for run in runs}
    for (goal, data), keys in groupby(sorted(latest), lambda key: key[:2]):
        own = [latest[key] for key in keys]

        def each(name: str, own: list[Row] = own) -> list[float]:
            return [float(run[name]) for run in own if run[name] != ""]

        notes, read = median(each("notes")), each("read")
        yield {
            "goal": goal,
            "data": data,
            "seeds": len(own),
            "notes": f"{notes:,.0f}",
            "read, median": f"{median(read):,.0f} ({median(read) / notes:.0%})",
            "range": f"{min(read):,.0f}–{max(read):,.0f}",
            "of which audit": f"{median(each('audited')):,.0f}",
            "audited again": sum(audits > 1 for audits in each("audits")),
            "really reached": f"{median(each('reached')):.1%}",
            "false claims": int(sum(each("false"))),
            "estimates that held": f"{np.mean(each('held')):.0%}" if each("held") else "",
        }


def markdown(rows: Sequence[Row]) -> str:
    """Every float is a share."""
    lines = [[name.capitalize() for name in rows[0]], ["---"] * len(rows[0])]
    lines += [
        [f"{v:.0%}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def answer_sheet(project: Project, study: Study, path: Path) -> list[int]:
    """Give every note of the sheet its true answers. Gives their places in the study."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        batch = [int(row["id"]) for row in csv.DictReader(file)]
    with project.store.write():
        for one, truth in zip(project.each_task(), study.truths, strict=True):
            for index in batch:
                if (note := one.note(str(index))).status != "reviewed":
                    answer = Answer(int(truth[index]))
                    reviewing.record(one.store, note, answer, "imported", fair=note.hidden)
    return batch


def _reached(progress: GoalProgress, truth: Ints) -> float:
    """The table's true error or sensitivity."""
    units, sought = progress.units, progress.goal.label
    wrong = units.held.labels != truth if sought is None else truth == sought
    return progress.goal.reached(len(units), units.found, int((wrong & ~units.read).sum()))
