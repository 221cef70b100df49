"""`bench`: the two papers' experiments, and the product's own beside them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from robust_icl_tui.cli import (
    audit,
    bench_codebook,
    bench_findings,
    bench_form,
    bench_product,
    common,
    models,
)
from robust_icl_tui.cli.common import FILE, Session, say, show

if TYPE_CHECKING:
    from robust_icl_tui.bench.data.datasets import Dataset
    from robust_icl_tui.bench.papers.report import Report
    from robust_icl_tui.bench.papers.running import Grid, PaperExperiment, Result

R = TypeVar("R")
_NOTES, _PAPER_NOTES = 100, 1000
_EXAMPLES, _PAPER_EXAMPLES = 1000, 3000
_count = partial(click.option, type=click.IntRange(1), metavar="N")
_name = partial(click.option, metavar="NAME")
_options = common.stacked(
    _name("--model", "model_names", multiple=True, help="Repeat it to compare models."),
    click.option(
        "--data",
        type=FILE,
        metavar="DIR",
        help="A dataset's folder, a folder of those, or a labelled file [the Hub].",
    ),
    _name("--dataset", "names", multiple=True, help="Repeatable [the paper's first]."),
    click.option("--paper", is_flag=True, help="The full protocol, with fresh examples."),
    _count("--notes", help=f"For each seed [{_NOTES}]."),
    _count("--seeds", type=click.IntRange(1, 1000), help="How many [1]."),
    _count("--first-seed", type=click.IntRange(0, 10**9), default=0, help="[0]"),
    click.option("--estimate", is_flag=True, help="Say how long it would take, and stop."),
    click.option("--cache", type=FILE, metavar="DIR", help="Where scores are kept between runs."),
    click.option("--out", type=FILE, metavar="DIR", help="Also save Markdown, JSON and plots."),
    common.force_option,
    common.json_option,
    click.option("--question", metavar="TEXT", help="Ask this in place of the usual question."),
    _name("--text-column", multiple=True, help="Of a labelled file, like the next four."),
    *map(_name, ("--label-column", "--choices-column", "--sheet", "--encoding")),
    click.option("--project", hidden=True, expose_value=False),  # every command accepts it
    common.hardware_options,
    common.pass_session,
)


@dataclass(frozen=True)
class _Request:
    """The options that both experiments take."""

    session: Session
    model_names: Sequence[str]
    data: Path | None
    names: Sequence[str]
    paper: bool
    notes: int | None
    seeds: int | None
    first_seed: int
    estimate: bool
    cache: Path | None
    out: Path | None
    force: bool
    as_json: bool
    question: str | None
    text_column: tuple[str, ...]
    label_column: str | None
    choices_column: str | None
    sheet: str | None
    encoding: str | None

    def plan(self, paper_datasets: Sequence[str], paper_seeds: int) -> "Grid":
        from robust_icl_tui.bench.cached import start_cached
        from robust_icl_tui.bench.papers.running import Grid, short_names
        from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
        from robust_icl_tui.workflow.models import default_model

        chosen = self.model_names or [self.session.model or default_model()]
        for model in chosen:
            models.offer_download(model, DEFAULT_EMBEDDER)
        seeds = self.seeds or (paper_seeds if self.paper else 1)
        return Grid(
            {
                name: partial(start_cached, model, self.session.hardware, self.cache)
                for name, model in short_names(chosen).items()
            },
            self._datasets(paper_datasets if self.paper else paper_datasets[:1]),
            range(self.first_seed, self.first_seed + seeds),
            _PAPER_EXAMPLES if self.paper else _EXAMPLES,
            self.notes or (_PAPER_NOTES if self.paper else _NOTES),
        )

    def _datasets(self, usual: Sequence[str]) -> list["Dataset"]:
        from robust_icl_tui.bench.data import loading
        from robust_icl_tui.files.columns import Columns
        from robust_icl_tui.files.records import read_records

        if self.data and self.data.is_file():
            if self.names:
                raise click.UsageError("--dataset chooses from a folder, and --data is a file.")
            columns = Columns(self.text_column, self.label_column, choices=self.choices_column)
            file = read_records(
                self.data, "examples", columns, sheet=self.sheet, encoding=self.encoding
            )
            if file.refused:
                first = file.refused[0]
                say(f"Rows left out: {len(file.refused):,}. On line {first.line}, {first.reason}.")
            found = [loading.labelled_dataset(file)]
        else:
            with common.progress_bar() as progress:
                found = loading.find_datasets(self.data, self.names, usual, progress)
        return [loading.asking(dataset, self.question) for dataset in found]

    def run(
        self,
        experiment: "PaperExperiment[R]",
        plan: "Grid",
        figures: Sequence[str],
        report_on: Callable[[list["Result[R]"]], "Report"],
    ) -> None:
        from robust_icl_tui.bench.papers.outputs import Outputs, can_plot
        from robust_icl_tui.bench.papers.running import in_words

        name = click.get_current_context().command.name or "bench"
        outputs = self.out and Outputs(self.out, name, figures, self.force)
        if outputs:
            outputs.check()
            if not can_plot():
                say("No plots will be drawn. Run `pip install '.[bench]'` in the app's folder.")
        with common.progress_bar() as progress:
            seconds = plan.seconds(experiment, progress)
        say(f"The model needs {in_words(seconds)}, less whatever is stored already.")
        if self.estimate:
            if self.as_json:
                common.show_json({"seconds": round(seconds)})
            return
        with common.progress_bar() as progress:
            results = plan.run(experiment, progress)
            progress("Making the tables", 0, 0)
            report = report_on(results)
        if self.as_json:
            common.show_json(report.data())
        else:
            show(report.markdown())
        if outputs:
            outputs.write(report)


@click.group()
@common.project_options
def bench() -> None:
    """Run the papers' experiments, or measure this app."""


@bench.command()
@click.option(
    "--noise",
    multiple=True,
    metavar="Q,Q,...",
    help="Also run sources whose labels are right this often, as 0.9,0.5,0.2; repeatable.",
)
@_count("--replay", type=click.IntRange(1, 100_000), help="Replay stored rewards for N rounds.")
@_options
def ucb(session: Session, noise: Sequence[str], replay: int | None, **options: Any) -> None:
    """UCB over noisy sources, against zero-shot and random choice.

    Datasets: agnews, mmlu, mmlu-pro and synthetic. --paper runs them all, with 1,000 notes for
    each of 3 seeds. Ctrl-C loses nothing: run it again to go on.
    """
    from robust_icl_tui.bench.papers.ucb import DATASETS, SETTINGS, UcbExperiment, custom_settings
    from robust_icl_tui.bench.papers.ucb_report import FIGURES, ucb_report

    request = _Request(session, **options)
    custom = dict.fromkeys(setting for one in noise for setting in custom_settings(one))
    experiment = UcbExperiment((*SETTINGS, *custom), fresh=request.paper)
    report_on = partial(ucb_report, experiment, replayed_rounds=replay or 0)
    request.run(experiment, request.plan(DATASETS, paper_seeds=3), FIGURES, report_on)


@bench.command()
@_count("-n", "--candidates", type=click.IntRange(3, 1000), multiple=True, help="Repeatable [100].")
@_count(
    "-k", "--committee", type=click.IntRange(1, 100), multiple=True, help="Repeatable [3, 5, 10]."
)
@click.option("--combinations", is_flag=True, help="All four of random and diversity sampling.")
@click.option("--calibrate", is_flag=True, help="Report calibrated scores beside the raw ones.")
@_options
def ics(
    session: Session,
    candidates: Sequence[int],
    committee: Sequence[int],
    combinations: bool,
    calibrate: bool,
    **options: Any,
) -> None:
    """In-Context Sampling: one prompt against the vote of several.

    Datasets: esnli, mnli and anli. --paper runs them all on the grid of n and k, with 1,000 notes
    for each of 10 trials. Ctrl-C loses nothing: run it again to go on.
    """
    from robust_icl_tui.bench.papers.ics import DATASETS, IcsExperiment, designs
    from robust_icl_tui.bench.papers.ics_report import FIGURES, ics_report

    request = _Request(session, **options)
    grid = designs(candidates, committee, combinations=combinations, paper=request.paper)
    experiment = IcsExperiment(grid, calibrate, fresh=request.paper)
    report_on = partial(ics_report, experiment)
    request.run(experiment, request.plan(DATASETS, paper_seeds=10), FIGURES, report_on)


for _command in (
    bench_findings.findings,
    bench_codebook.codebook,
    bench_form.form,
    *bench_product.COMMANDS,
    *audit.BENCH_COMMANDS,
):
    bench.add_command(_command)
COMMANDS = [bench]
