"""The second paper's tables and figures, from the committees' votes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from robust_icl_tui.bench.papers import quoted, report
from robust_icl_tui.bench.papers.ics import IcsExperiment, Poll
from robust_icl_tui.bench.papers.report import NOTHING, Figure, Mean, Panel, Report, ReportTable
from robust_icl_tui.bench.papers.running import Result
from robust_icl_tui.codebook.answers import CHOICE_LETTERS

FIGURES = ("accuracy", "labels")
_WHERE = ("Dataset", "Model", "n", "Sampling", "Scores", "k")


@dataclass(frozen=True)
class _Cell:
    """One committee's polls, one for each seed."""

    result: Result[Poll]
    polls: list[Poll]

    @property
    def where(self) -> tuple[str, ...]:
        poll = self.polls[0]
        return (
            self.result.dataset,
            self.result.model,
            str(poll.candidates),
            ", ".join(poll.samplings),
            "calibrated" if poll.calibrated else "raw",
            str(poll.committee),
        )

    @property
    def alone(self) -> Mean:
        """Its deviation is the first prompt's, since a mean of k prompts is steadier than one."""
        first = Mean.of([_right_by(poll, 0) for poll in self.polls])
        mean = Mean.of([poll.right_alone for poll in self.polls])
        return mean._replace(deviation=first.deviation)

    @property
    def vote(self) -> Mean:
        return Mean.of([poll.right for poll in self.polls])

    @property
    def gain(self) -> Mean:
        return Mean.of_gain([p.right for p in self.polls], [p.right_alone for p in self.polls])

    @property
    def paper(self) -> dict[str, tuple[float, float] | None]:
        poll = self.polls[0]
        design = self.result.dataset, poll.candidates, poll.samplings, poll.committee
        return {
            model: None if poll.calibrated else quoted.ics(model, *design)
            for model in quoted.ICS_MODELS
        }

    @property
    def labels(self) -> Sequence[str]:
        used = max(max(labels, default=0) for labels in self._labels.values())
        return self.result.task.names or tuple(CHOICE_LETTERS[: used + 1])

    @property
    def _labels(self) -> dict[str, list[int]]:
        return {
            "True": [label for poll in self.polls for label in poll.truth],
            "One prompt": [label for poll in self.polls for own in poll.votes for label in own],
            "Vote": [label for poll in self.polls for label in poll.answers if label is not None],
        }

    @property
    def spread(self) -> dict[str, Sequence[float]]:
        """Each label's share, in percent."""
        size = len(self.labels)
        return {
            name: [100 * labels.count(label) / max(len(labels), 1) for label in range(size)]
            for name, labels in self._labels.items()
        }


def ics_report(experiment: IcsExperiment, results: Sequence[Result[Poll]]) -> Report:
    cells = [cell for result in results for cell in _cells(result)]
    rows = [list(row) for _, row in groupby(cells, lambda cell: cell.where[:-1])]
    largest = [row[-1] for row in rows]
    accuracy = ReportTable(
        "Accuracy in percent, ± the standard error over notes. One prompt is the mean of the k, "
        "and the gain is paired. Sampling is of candidates, then of each prompt's examples:",
        (*_WHERE, "One prompt", "Vote", "Gain", *(f"Paper: {m}" for m in quoted.ICS_MODELS)),
        [
            (
                *cell.where,
                *(cell.alone.words(), cell.vote.words(), cell.gain.words("+")),
                *(f"{f[0]:.1f} → {f[1]:.1f}" if f else NOTHING for f in cell.paper.values()),
            )
            for cell in cells
        ],
    )
    deviations = ReportTable(
        "Standard deviation over trials:",
        (*_WHERE, "First prompt", "Vote"),
        [
            (*cell.where, report.number(cell.alone.deviation), report.number(cell.vote.deviation))
            for cell in cells
            if len(cell.polls) > 1
        ],
    )
    spread = ReportTable(
        "Spread of labels, in percent:",
        (*_WHERE, "Labels", *cells[0].spread),
        [
            (
                *cell.where,
                " / ".join(cell.labels),
                *(" / ".join(f"{share:.0f}" for share in own) for own in cell.spread.values()),
            )
            for cell in largest
        ],
    )
    labels = [Panel(_title(cell), cell.labels, cell.spread) for cell in largest]
    figures = (
        Figure("Accuracy, ± one standard error", "Prompts, k", "Percent", [*map(_bars, rows)]),
        Figure("Spread of labels at the largest k", "", "Percent", labels),
    )
    calibration = "Calibrated scores are not in the paper. The notes' answers play no part."
    return Report(
        "In-Context Sampling (Yao et al.)",
        [
            report.sample_of(result, sum(poll.answers.count(None) for poll in result.runs))
            for result in results
        ],
        [
            *report.departures(fresh=experiment.fresh),
            "A smaller committee is the first prompts of a larger one, so their errors are alike.",
            *[calibration] * experiment.calibrate,
        ],
        [accuracy, deviations, spread],
        dict(zip(FIGURES, figures, strict=True)),
        [_data(cell) for cell in cells],
    )


def _cells(result: Result[Poll]) -> Iterable[_Cell]:
    def place(poll: Poll) -> tuple[Any, ...]:
        by_diversity = [how != "random" for how in poll.samplings]
        return by_diversity, poll.candidates, poll.calibrated, poll.committee

    return (_Cell(result, list(own)) for _, own in groupby(sorted(result.runs, key=place), place))


def _right_by(poll: Poll, prompt: int) -> list[bool]:
    pairs = zip(poll.votes, poll.truth, strict=True)
    return [bool(votes) and votes[prompt] == truth for votes, truth in pairs]


def _title(cell: _Cell) -> str:
    dataset, model, candidates, samplings, scores, _ = cell.where
    return f"{dataset}, {model}\nn = {candidates}; {samplings}; {scores}"


def _bars(row: Sequence[_Cell]) -> Panel:
    means = {"One prompt": [cell.alone for cell in row], "Vote": [cell.vote for cell in row]}
    return Panel(
        _title(row[0]),
        [cell.where[-1] for cell in row],
        {name: [one.mean for one in own] for name, own in means.items()},
        {name: [one.error or 0 for one in own] for name, own in means.items()},
    )


def _data(cell: _Cell) -> dict[str, Any]:
    poll = cell.polls[0]
    return report.conditions(cell.result) | {
        "candidates": poll.candidates,
        "candidate_sampling": poll.samplings[0],
        "prompt_sampling": poll.samplings[1],
        "committee": poll.committee,
        "calibrated": poll.calibrated,
        "one_prompt": cell.alone._asdict(),
        "vote": cell.vote._asdict(),
        "gain": cell.gain._asdict(),
        "by_prompt": [
            [100 * float(np.mean(_right_by(one, prompt))) for prompt in range(one.committee)]
            for one in cell.polls
        ],
        "failed": sum(one.answers.count(None) for one in cell.polls),
        "labels": cell.labels,
        "spread": {name.lower().replace(" ", "_"): own for name, own in cell.spread.items()},
        "paper": cell.paper,
    }
