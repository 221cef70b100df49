"""Deal a dataset out as one finding's examples and notes, and join its reports into charts."""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.bench.data.findings import NO, YES, Findings
from robust_icl_tui.bench.data.scenarios import DealtExample
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.method.arrays import Bools, Ints

EXAMPLES, POSITIVE_EXAMPLES = 250, 15
CHART_REPORTS, EXAMPLE_CHARTS, NOTE_CHARTS = 40, 100, 220


@dataclass(frozen=True, repr=False)
class Case:
    examples: list[DealtExample]
    notes: list[Text]
    truth: Bools
    rows: Ints
    """Each note's row in the dataset. Charts have none."""


def with_examples(
    data: Findings, finding: str, seed: int, *, wrong_sources: int = 0, natural: bool = False
) -> Case:
    """The training rows are the examples, and the test rows the notes.

    The right source has up to 15 positives, or with `natural` as many as chance gives it. A wrong
    source has other texts, with every label reversed.
    """
    rng, truth = np.random.default_rng(seed), data.truth[finding]
    train = rng.permutation(data.n_train)
    positive = train[truth[train]][:POSITIVE_EXAMPLES]
    right = np.append(positive, train[~truth[train]])[:EXAMPLES]
    right = train[:EXAMPLES] if natural else rng.permutation(right)
    others = train[~np.isin(train, right)][: wrong_sources * EXAMPLES]
    rows = data.n_train + rng.permutation(len(truth) - data.n_train)
    examples = [_example(data.texts[row], truth[row], "right") for row in right] + [
        _example(data.texts[row], truth[row], f"wrong-{at % wrong_sources + 1}", reverse=True)
        for at, row in enumerate(others)
    ]
    return Case(examples, [data.texts[row] for row in rows], truth[rows], rows)


def without_examples(data: Findings, finding: str, seed: int) -> Case:
    rows = np.random.default_rng(seed).permutation(len(data.texts))
    return Case([], [data.texts[row] for row in rows], data.truth[finding][rows], rows)


def charts(data: Findings, finding: str, seed: int) -> Case:
    """Every fifth chart has one positive report. Examples and notes draw on different halves."""
    rng, truth = np.random.default_rng(seed), data.truth[finding]

    def joined(rows: Ints, count: int) -> tuple[list[Text], Bools]:
        has = rng.permutation(np.arange(count) % 5 == 0) & truth[rows].any()
        made = []
        for positive in has:
            reports = rng.choice(rows[~truth[rows]], CHART_REPORTS)
            if positive:
                reports[rng.integers(CHART_REPORTS)] = rng.choice(rows[truth[rows]])
            made.append(Text.of("\n\n".join(data.texts[row].body for row in reports)))
        return made, has

    train, test = np.split(np.arange(len(truth)), [data.n_train])
    pairs = zip(*joined(train, EXAMPLE_CHARTS), strict=True)
    return Case([_example(*pair, "right") for pair in pairs], *joined(test, NOTE_CHARTS), test[:0])


def _example(text: Text, has: bool, source: str, *, reverse: bool = False) -> DealtExample:
    return DealtExample(text, YES if has != reverse else NO, YES if has else NO, source)
