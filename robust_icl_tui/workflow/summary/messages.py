"""Table 1 in words and cells, for the command, the screen, the report and a paper alike."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.roll_up import describe
from robust_icl_tui.method.audit.metrics import Estimate
from robust_icl_tui.words import count
from robust_icl_tui.workflow.summary.table import (
    LOWER,
    MEAN,
    MEDIAN,
    NO_ANSWER,
    UPPER,
    Column,
    Figure,
    Group,
    Summary,
    TaskFigures,
)

RAW = "†"
_TOO_WIDE = 0.5


class Line(NamedTuple):
    cells: list[str]
    is_heading: bool = False


class Printed(NamedTuple):
    title: str
    header: list[str]
    """A cell may have several lines."""
    lines: list[Line]
    footnotes: list[str]

    def bands(self, width: int) -> Iterator[tuple[list[list[str]], list[Line]]]:
        """The header's rows and the indented lines, with as many columns at a time as fit."""
        header = list(zip_longest(*(cell.split("\n") for cell in self.header), fillvalue=""))
        lines = [
            [_shortened("  " * (not is_heading) + cells[0], width // 2), *cells[1:]]
            for cells, is_heading in self.lines
        ]
        widths = [max(map(len, column)) + 2 for column in zip(*header, *lines, strict=True)]
        left = list(range(1, len(widths)))
        while left:
            ends = accumulate((widths[at] for at in left), initial=widths[0] - 2)
            size = max(sum(end <= width for end in ends) - 1, 1)
            shown, left = [0, *left[:size]], left[size:]
            yield (
                [[row[at] for at in shown] for row in header],
                [
                    Line([cells[at] for at in shown], line.is_heading)
                    for cells, line in zip(lines, self.lines, strict=True)
                ],
            )


def in_words(estimate: Estimate | None, *, decimals: int = 1) -> tuple[str, str]:
    """A share and its interval. One that rests on almost nothing is only its interval."""
    if estimate is None:
        return "–", ""
    value, low, high = (_per_cent(one, decimals) for one in estimate)
    if estimate.high - estimate.low < 1e-9:
        return f"{value}%", ""
    if _rests_on_little(estimate):
        return f"{low}–{high}%", ""
    return f"{value}%", f"{low}–{high}"


def with_interval(estimate: Estimate | None, *, decimals: int = 1) -> str:
    value, interval = in_words(estimate, decimals=decimals)
    return f"{value} ({interval})" if interval else value


def printed(summary: Summary) -> Printed:
    tasks = [one for one in summary.tasks if one.task.name != summary.split or not summary.split]
    tasks = tasks or summary.tasks
    bases = {figure.basis for one in tasks for figure in _figures(one.columns)}
    beside_raw = "corrected" in bases and not summary.split
    units = f"{summary.unit}s"
    what = "n (%)"
    if "corrected" in bases:
        what = "Corrected n (%; 95% CI)"
    elif "raw" in bases:
        what = f"Uncorrected n (%){RAW}"
    header = ["", *(f"{_group(one, units)}\n{what}" for one in summary.groups)]
    lines = [line for one in tasks for line in _lines(one, summary.groups, beside_raw)]
    split = f", by {_title(summary.split).lower()}" if summary.split else ""
    return Printed(
        title=f"Table 1. Characteristics of {count(summary.groups[0].size, summary.unit)}{split}",
        header=header + [f"Before correction\nn (%){RAW}"] * beside_raw,
        lines=lines,
        footnotes=list(_footnotes(summary, tasks, bases | ({"raw"} if beside_raw else set()))),
    )


def share(figure: Figure, total: int, *, raw: bool = False) -> str:
    """A count, its per cent and that one's interval. `total` is the estimate's denominator."""
    if raw or not (estimate := figure.estimate):
        mark = RAW * (figure.basis != "read")
        return "–" if figure.raw is None else f"{figure.count:,} ({_per_cent(figure.raw)}%){mark}"
    value, interval = in_words(estimate)
    if figure.basis == "corrected" and _rests_on_little(estimate):
        return f"{round(estimate.low * total):,}–{round(estimate.high * total):,} ({value})"
    return f"{figure.estimated_count:,} ({'; '.join(filter(None, (value, interval)))})"


def statistic(task: NamedTask, name: str, figures: dict[str, Figure], *, raw: bool = False) -> str:
    """The mean or the median with its interval, or else the two quartiles."""
    kind, own = task.task.answer_type, figures.get(name) or figures[LOWER]
    estimate = None if raw else own.estimate
    mark = RAW * (own.basis != "read" and not estimate)

    def middle(figure: Figure) -> float | None:
        return figure.estimate.value if estimate and figure.estimate else figure.raw

    def written(value: float) -> str:
        if name != MEAN:
            return kind.format(kind.of_magnitude(value))
        digits = 2 - math.floor(math.log10(abs(middle(own) or 1)))
        return f"{value:,.{max(digits, 0)}f}"

    def between(*ends: float) -> str:
        low, high = map(written, ends)
        return f"{low} to {high}" if "-" in low + high else f"{low}–{high}"

    if (value := middle(own)) is None:
        return "–"
    if name not in figures:
        return between(value, middle(figures[UPPER]) or 0) + mark
    if estimate and own.basis == "corrected":
        return f"{written(value)} ({between(estimate.low, estimate.high)})"
    return written(value) + mark


def _per_cent(share: float, decimals: int = 1) -> str:
    """Rounding never makes all or none of nearly all or a few."""
    step = 10.0**-decimals
    near = min(max(100 * share, step), 100 - step) if 1e-6 < share < 1 - 1e-6 else 100 * share
    return f"{abs(near):.{decimals}f}"


def _rests_on_little(estimate: Estimate) -> bool:
    value, low, high = estimate
    return high - low > _TOO_WIDE or (high - low > 1e-9 and not 1e-9 < value < 1 - 1e-9)


def _shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _title(name: str) -> str:
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


def _group(group: Group, units: str) -> str:
    sign, mark = "≈" if group.basis == "corrected" else "=", RAW * (group.basis == "raw")
    return f"{group.name or f'All {units}'} (N {sign} {group.size:,}{mark})"


def _figures(columns: Iterable[Column]) -> Iterator[Figure]:
    for column in columns:
        for figure in (*column.shares.values(), *column.statistics.values()):
            if figure.raw is not None:
                yield figure


def _lines(one: TaskFigures, groups: Sequence[Group], beside_raw: bool) -> Iterator[Line]:
    named, whole = one.task, one.columns[0]
    shown = [(column, False) for column in one.columns] + [(whole, True)] * beside_raw
    heading, unit = _title(named.name), named.task.unit
    if unit and unit.casefold() not in heading.casefold().split():
        heading += f", {unit}"
    totals = [""] * len(shown)
    if named.rules.only_if:
        heading += f", where {named.rules.only_if}"
        totals = [_total(*pair) for pair in shown]
    yield Line([heading, *totals], is_heading=True)
    names = [name for name in (MEAN, MEDIAN) if name in whole.statistics]
    for name in names + ["quartiles"] * bool(names):
        yield Line([name, *(statistic(named, name, c.statistics, raw=raw) for c, raw in shown)])
    for name in whole.shares:
        cells = [
            share(column.shares[name], column.estimated_total, raw=raw)
            if name in column.shares
            else "0"
            for column, raw in shown
        ]
        yield Line([name, *cells])


def _total(column: Column, raw: bool) -> str:
    basis = next(iter(column.shares.values())).basis
    if basis == "corrected" and not raw:
        return f"N ≈ {column.estimated_total:,}"
    return f"N = {column.total:,}{RAW * (basis != 'read')}"


def _footnotes(summary: Summary, tasks: Sequence[TaskFigures], bases: set[str]) -> Iterator[str]:
    unit, sampled = summary.unit, [one for one in tasks if one.sampled]
    if "corrected" in bases:
        least, most = min(one.sampled for one in sampled), max(one.sampled for one in sampled)
        sizes = f"{least:,} to " * (least < most) + count(most, unit)
        yield (
            "Corrected figures are estimates. They allow for the errors that a blind random sample "
            f"of {sizes} found in the suggested answers. CI, confidence interval."
        )
        shares = (one for task in tasks for c in task.columns for one in c.shares.values())
        if any(one.estimate and _rests_on_little(one.estimate) for one in shares):
            yield "Where the sample holds too little for an estimate, only its interval is given."
        if summary.split:
            yield "Each column is estimated on its own, so the groups may not add up to the whole."
    if "raw" in bases:
        yield (
            f"{RAW} Raw count of suggested answers, with those that a person gave. It is not "
            "corrected for their errors, and may be far off."
        )
    if bases <= {"read"}:
        yield f"A person read every {unit} that decides these figures."
    elif not sampled and summary.sampled_unit != unit:
        yield f"The blind sample is of {summary.sampled_unit}s, so it cannot correct {unit}s."
    if measured := [one for one in sampled if one.accuracy]:
        each = (f"{_title(one.task.name)} {with_interval(one.accuracy)}" for one in measured)
        yield f"Estimated share of {unit}s whose own answer is right: {'; '.join(each)}."
    if any(not one.is_complete for one in sampled):
        yield "The sample is not yet complete, so the estimates will change."
    if uncovered := max((one.uncovered for one in sampled), default=0):
        yield (
            f"The sample does not stand for {count(uncovered, unit)} added or changed since it was "
            "drawn. The intervals allow for any answer there."
        )
    if not_blind := max((one.not_blind for one in sampled), default=0):
        yield (
            f"The suggestion was in view for {count(not_blind, 'sampled answer')}, so the "
            "correction may be too small."
        )
    if any(NO_ANSWER in one.columns[0].shares for one in tasks):
        yield "No answer: the reviewer could not tell, or nothing has been suggested yet."
    if any(one.columns[0].statistics for one in tasks):
        yield "Means, medians and quartiles are of the values that are stated."
    if unit == "patient":
        rules: dict[str, list[str]] = {}
        for one in tasks:
            rules.setdefault(describe(one.task), []).append(_title(one.task.name))
        yield " ".join(f"{', '.join(names)}: {rule}." for rule, names in rules.items())
