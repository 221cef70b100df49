"""The figures of `bench robust`, over the seeds of one setting."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.bench.product.robust import FULL, Run, SourceResult
from robust_icl_tui.method.arrays import Bools, Floats

Figure = tuple[float, float | None]
"""A value and its standard error."""
_BINS = 10
_RANKED_FROM = 30


def summarize(runs: Sequence[Run]) -> dict[str, Figure]:
    """Shares are percentages. Trust's error and width, and Spearman's, are plain numbers."""
    figures = {"accuracy": _accuracy(runs, [run.labels for run in runs])}
    figures["macro-F1"] = _mean([100 * _macro_f1(run, run.labels) for run in runs])
    if runs[0].experiment.noise == "enriched":
        rare = [int(np.bincount(run.truths).argmin()) for run in runs]
        for name, labels in (
            ("predicted", [r.labels for r in runs]),
            ("true", [r.truths for r in runs]),
        ):
            shares = [
                100 * own.count(label) / len(own) for own, label in zip(labels, rare, strict=True)
            ]
            figures[f"{name} prevalence"] = _mean(shares)
    if runs[0].prompts_a_note is not None:
        figures["prompts a note"] = _mean([run.prompts_a_note or 0 for run in runs])
    if runs[0].refit_seconds is not None:
        figures["seconds to refit"] = _mean([run.refit_seconds or 0 for run in runs])
    for name in runs[0].variants:
        figures[f"accuracy: {name}"] = _accuracy(runs, [run.variants[name] for run in runs])
    for name in runs[0].variants:
        figures[f"macro-F1: {name}"] = _mean([100 * _macro_f1(r, r.variants[name]) for r in runs])
    if FULL in runs[0].variants:
        same = [np.equal(run.labels, run.variants[FULL]) for run in runs]
        figures["same answer as with no early stop"] = (
            100 * float(np.concatenate(same).mean()),
            None,
        )
    return figures | _confidence(runs) | _trust(runs)


def _accuracy(runs: Sequence[Run], labels: Sequence[Sequence[int]]) -> Figure:
    """The error is over seeds where all of them see all notes, and over the notes otherwise."""
    right = [np.equal(own, run.truths) for run, own in zip(runs, labels, strict=True)]
    if runs[0].experiment.notes is None and len(runs) > 1:
        return _mean([100 * float(own.mean()) for own in right])
    return _mean(100 * np.concatenate(right))


def _confidence(runs: Sequence[Run]) -> dict[str, Figure]:
    right = np.concatenate([np.equal(run.labels, run.truths) for run in runs])
    confidences = np.concatenate([run.confidences for run in runs])
    surer = np.argsort(-confidences, kind="stable")[: (len(right) + 1) // 2]
    return {
        "calibration error": (calibration_error(confidences, right), None),
        "errors in the surer half": _mean(100 * ~right[surer]),
    }


def calibration_error(confidences: Floats, right: Bools) -> float:
    """The gap between confidence and accuracy, averaged over ten bins of equal width."""
    bins = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def _trust(runs: Sequence[Run]) -> dict[str, Figure]:
    judged = [own for run in runs if (own := [s for s in run.sources if s.trust is not None])]
    if not judged:
        return {}
    tables = [np.array([(s.accuracy, s.trust, s.low, s.high) for s in own]) for own in judged]
    truth, _, low, high = np.concatenate(tables).T
    figures: dict[str, Figure] = {
        "trust error": _mean([np.abs(own[:, 0] - own[:, 1]).mean() for own in tables]),
        "best source first": _share(
            [own[own[:, 1].argmax(), 0] == own[:, 0].max() for own in tables]
        ),
        "intervals that hold the truth": _share((low - 1e-9 <= truth) & (truth <= high + 1e-9)),
        "median interval width": (float(np.median(high - low)), None),
    }
    everyone = [source for run in runs for source in run.sources]
    for name, accuracy in (("all-wrong", 0), ("clean", 1)):
        if called := [source.unreliable for source in everyone if source.accuracy == accuracy]:
            figures[f"{name} sources called unreliable"] = _share(called)
    if runs[0].swap_named is not None:
        figures["swap named"] = _share([bool(run.swap_named) for run in runs])
    if runs[0].experiment.noise == "natural":
        figures[f"Spearman, sources of {_RANKED_FROM}+"] = _mean([_spearman(own) for own in judged])
    return figures


def _spearman(sources: Sequence[SourceResult]) -> float:
    from scipy.stats import spearmanr

    pairs = np.array([(s.trust, s.accuracy) for s in sources if s.examples >= _RANKED_FROM], float)
    return float(np.nan_to_num(spearmanr(*pairs.T).statistic)) if len(pairs) > 2 else 0.0


def _macro_f1(run: Run, answers: Sequence[int]) -> float:
    truths, labels = np.array(run.truths), np.array(answers)
    scores = [
        2
        * np.sum((truths == label) & (labels == label))
        / (np.sum(truths == label) + np.sum(labels == label))
        for label in np.union1d(truths, labels[labels >= 0])
    ]
    return float(np.mean(scores))


def _share(flags: Sequence[bool] | Bools) -> Figure:
    return 100 * float(np.mean(flags)), None


def _mean(values: Sequence[float] | Floats) -> Figure:
    error = float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
    return float(np.mean(values)), error
