"""What a whole table comes to, from frozen predictions and one simple random blind sample.

The frozen units are divided into strata by their prediction. Those of a stratum that were not
sampled are taken to be like those that were (a Pólya urn: the Bayesian bootstrap for a finite
population). A bad predictor therefore costs width, and never validity.

Every figure is a ratio of two totals, and its 95% interval holds each r at which the total of
numerator - r * denominator could be zero, as Fieller's does. That total's first three cumulants
are exact, and its quantiles come from the gamma distribution that has them. A sample that shows no
error does not prove that there is none, so for each end part of one more unit is imagined, of the
kind and in the stratum that move that end the most.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from robust_icl_tui.method.arrays import TINY, Bools, Floats, Ints
from robust_icl_tui.method.audit.metrics import TAIL, Estimate

NONE = -1
"""No prediction; or a unit that was read and given no answer."""
QUARTILES = (0.25, 0.5, 0.75)
FEWEST_VALUES = 10
"""With fewer in the sample, nothing shows how far the unread values spread."""

_IMAGINED = 2 / 3
"""Of a unit. One gives about Clopper and Pearson's interval. A half gives about Jeffreys', which
holds only 92% of the time where a sample should show three errors and may show none."""
_UNSURE_SHARE, _FEWEST_IN_STRATUM = 0.25, 10
_TAIL_DEVIATIONS, _HIGH = 2.8, 0.98
_HALVINGS = 20
_SKEWNESS = np.linspace(-4, 4, 160)
_GAMMA_QUANTILE = (
    gammaincinv(4 / _SKEWNESS**2, np.where(_SKEWNESS < 0, TAIL, 1 - TAIL)) * _SKEWNESS / 2
    - 2 / _SKEWNESS
)
"""The upper limit of a gamma distribution with each skewness, in standard deviations."""

# A unit's class, for one figure: it has the label, it lacks it, or it is not among those counted.
_HAS, _LACKS, _OUT = range(3)
# A stratum is a predicted class and one of these. No sample stands for the uncovered.
_SURE, _UNSURE, _UNCOVERED = range(3)
_SAID = np.repeat(range(3), 3)
_HITS, _COUNTED = np.tile([1.0, 0, 0], (3, 1)), np.tile([1.0, 1, 0], (3, 1))


class Values(NamedTuple):
    """Of a number or a date. NaN where it is not stated."""

    predicted: Floats
    answer: Floats
    agree: Bools
    """The answer matches the prediction, within the task's tolerance."""


@dataclass(frozen=True)
class Survey:
    """One task's units, which are notes or patients. Each array has an entry for each."""

    labels: int
    """How many there are. One more, with this number, is "not applicable"."""
    predicted: Ints
    confidence: Floats
    read: Bools
    answer: Ints
    frozen: Bools
    """It was in the pool from which the sample was drawn, and its prediction is that of then."""
    sampled: Bools
    values: Values | None = None
    group: Bools | None = None
    """The units that the figures are about, if not all."""

    @cached_property
    def members(self) -> Bools:
        return np.ones(len(self.read), bool) if self.group is None else self.group

    @cached_property
    def label(self) -> Ints:
        """What the table holds."""
        return np.where(self.read, self.answer, self.predicted)

    @cached_property
    def value(self) -> Floats:
        """What the table holds. NaN where nothing is stated or the task does not apply."""
        assert self.values
        held = np.where(self.read, self.values.answer, self.values.predicted)
        return np.where(self.label == self.labels, np.nan, held)

    @cached_property
    def sureness(self) -> Ints:
        """A label's least sure predictions are set apart, where that can narrow the interval.

        Beside a rare label it would widen it, as a stratum with no error must be doubted too.
        """
        found, pool = np.where(self.frozen, _SURE, _UNCOVERED), self.frozen & self.members
        rate, sure = self.sampled.sum() / max(self.frozen.sum(), 1), np.nan_to_num(self.confidence)
        for label in np.unique(self.predicted[pool]):
            own = pool & (self.predicted == label)
            unsure = own & (sure < np.quantile(sure[own], _UNSURE_SHARE))
            if rate * min(unsure.sum(), (pool & ~own).sum()) >= _FEWEST_IN_STRATUM:
                found[unsure] = _UNSURE
        return found

    def among(self, group: Bools) -> "Survey":
        """A subgroup that is known for every unit. Its part of the sample is a random one of it."""
        return replace(self, group=self.members & group)

    def given(self, other: "Survey", label: int) -> "Survey":
        """The subgroup to which another task gives this label, which is itself only predicted."""
        # A unit that was read for one task before the freeze is frozen for the other alone.
        ours, theirs = (np.where(one.frozen, one.predicted, one.label) for one in (self, other))
        frozen = (self.frozen | other.frozen) & (self.frozen | self.read)
        frozen &= other.frozen | other.read
        values = self.values and self.values._replace(
            predicted=np.where(self.frozen, self.values.predicted, self.value)
        )
        read = other.read & (self.read | (other.answer != label))
        return replace(
            self,
            predicted=np.where(theirs == label, ours, self.labels),
            confidence=np.where(theirs == label, self.confidence, other.confidence),
            read=read,
            answer=np.where(other.answer == label, self.answer, self.labels),
            frozen=frozen,
            sampled=frozen & (self.sampled | ~self.frozen) & (other.sampled | ~other.frozen),
            values=values,
        )


@dataclass(frozen=True)
class LabelAccuracy:
    """One label of the final table against all others. None where no unit bears on a figure."""

    label: int
    units: int
    """Those that have it in the table."""
    sensitivity: Estimate | None
    specificity: Estimate | None
    ppv: Estimate | None
    npv: Estimate | None
    f1: Estimate | None


class Tally(NamedTuple):
    """Units by stratum and true class. Leading axes are figures that are worked out together."""

    sample: Floats
    aside: Floats
    """Frozen, and then read by choice. They may have been picked for being hard, so they limit
    what is possible but do not stand for others."""
    unread: Floats
    """By stratum."""
    read: Floats
    """By class: all that were read."""
    possible: Bools
    """By class."""


def shares(survey: Survey) -> list[Estimate | None]:
    """Each label's share of the units to which the task applies, and then that of no answer."""
    return _estimates(shares_of(tally_labels(survey)))


def tally_labels(survey: Survey) -> Tally:
    wanted = np.r_[: survey.labels, NONE][:, None]
    said, true = (
        np.where(one == survey.labels, _OUT, one != wanted)
        for one in (survey.predicted, survey.answer)
    )
    return _tally(survey, said, true)


def shares_of(tally: Tally) -> Floats:
    """The values, lows and highs. The last axis is the labels, whose values add up to one."""
    value, low, high = _ratio(tally, _HITS, _COUNTED)
    value = value / np.maximum(value.sum(axis=-1, keepdims=True), TINY)
    return np.array([value, np.minimum(low, value), np.maximum(high, value)])


def size(survey: Survey) -> float:
    """How many units the task applies to."""
    said, true = (
        np.where(one == survey.labels, _OUT, _HAS) for one in (survey.predicted, survey.answer)
    )
    return float(_expected(_tally(survey, said[None], true[None]), _COUNTED)[0])


def accuracy(survey: Survey) -> Estimate | None:
    """The share of the final table that is right. A unit that was read is, if it has an answer."""
    return _estimates(accuracy_of(tally_accuracy(survey)))[0]


def tally_accuracy(survey: Survey) -> Tally:
    answered = survey.answer != NONE
    agrees = answered & (survey.answer == survey.predicted)
    if survey.values:
        agrees &= survey.values.agree | np.isnan(survey.values.answer)
    found = _tally(survey, np.full((1, len(agrees)), _HAS), np.where(agrees, _HAS, _LACKS)[None])
    read = np.bincount(~answered[survey.read & survey.members], minlength=3).astype(float)
    return found._replace(read=read[None])


def accuracy_of(tally: Tally) -> Floats:
    return _ratio(tally, _HITS, _COUNTED)


def label_accuracy(survey: Survey) -> list[LabelAccuracy]:
    wanted = np.arange(survey.labels)[:, None]
    found = _tally(survey, *(1 * (one != wanted) for one in (survey.predicted, survey.answer)))
    tp, fp, fn, tn = (np.outer(said, true) for said in np.eye(2, 3) for true in np.eye(2, 3))
    ratios = (tp, fn), (tn, fp), (tp, fp), (tn, fn), (2 * tp, fp + fn)
    figures = [_estimates(_ratio(found, good, good + bad)) for good, bad in ratios]
    return [
        LabelAccuracy(label, int((survey.label[survey.members] == label).sum()), *own)
        for label, own in enumerate(zip(*figures, strict=True))
    ]


def mean(survey: Survey) -> Estimate | None:
    """Of the stated values, by regression on the predicted ones. None with too few to go by."""
    said, true = _stated(survey)
    if not _has_values(survey, true):
        return None
    read, pool = survey.read & survey.members, survey.frozen & survey.members
    known = true[read & ~np.isnan(true)]
    if (read == survey.members).all():
        return Estimate(*[float(known.mean())] * 3)
    # A prediction far beyond all that was read is more often a wrong mention than a record.
    least, most = _extremes(true[~np.isnan(true)])
    said, drawn = np.clip(said, least, most), np.flatnonzero(survey.sampled & pool)
    strata = 2 * ~survey.frozen + np.isnan(said)
    # One that was read aside stays with the unsampled, as it may have been picked for its value.
    unseen = survey.members & ~survey.sampled & (survey.frozen | ~survey.read)
    sizes = np.bincount(strata[unseen], minlength=4).astype(float)
    centres = np.bincount(strata[unseen], np.nan_to_num(said[unseen]), 4) / np.maximum(sizes, 1)

    own, usual = strata[drawn] == 0, known.mean()
    offsets = np.nan_to_num(said[drawn]) - centres[strata[drawn]]
    slopes = _slopes(offsets[own], np.nan_to_num(true[drawn] - usual)[own])
    slope = slopes.mean() if len(slopes) else 0
    offsets[own] *= slopes

    # The classes are the sampled units, then four that can only be imagined: an extreme value or
    # none behind a usual prediction, and a usual value behind a high one. Good predictions show
    # most of the extreme values themselves.
    extremes = usual + (np.array([least, most]) - usual) * (1 - slope / 2)
    high = np.quantile(np.r_[said[unseen & (strata == 0)], centres[0]], _HIGH) - centres[0]
    values = np.r_[true[drawn], extremes, np.nan, usual]
    offsets = np.r_[offsets, 0, 0, 0, slope * high]
    sample = 1.0 * (np.r_[strata[drawn], [NONE] * 4] == np.arange(4)[:, None])
    top, bottom = np.nan_to_num(values) - offsets, 1.0 * ~np.isnan(values)
    possible = (sample > 0) | ~sample.any(axis=0)

    fixed = true[read & ~unseen & ~np.isnan(true)]
    counts = sample.sum(axis=1)
    weights = sizes / np.maximum(counts, 1) @ sample
    unsampled = sizes * (counts == 0) * [1, 0, 1, 0]  # there the predictions are all that is known
    value = (fixed.sum() + weights @ top + unsampled @ centres) / (
        len(fixed) + weights @ bottom + unsampled.sum()
    )
    sides, inner, outer = np.array([-1.0, 1.0]), np.full(2, value), np.array([least, most])
    for _ in range(_HALVINGS):
        middle = (inner + outer) / 2
        scores = sides[:, None, None] * (top - middle[:, None, None] * bottom)
        reach = _upper_limit(sample, sizes, scores, possible)
        holds = reach + sides * (fixed.sum() - middle * len(fixed)) >= 0
        inner, outer = np.where(holds, middle, inner), np.where(holds, outer, middle)
    unread = (survey.members & ~read).sum()
    limits = (known.sum() + unread * np.array([least, most])) / (len(known) + unread)
    return Estimate(*np.clip([value, inner.min(), inner.max()], *limits).tolist())


def quartiles(survey: Survey) -> list[Estimate] | None:
    """Of the stated values: where the share of those that do not exceed a value reaches each."""
    said, true = _stated(survey)
    if not _has_values(survey, true):
        return None
    if survey.read[survey.members].all():
        exact = np.nanquantile(true[survey.members], QUARTILES)
        return [Estimate(one, one, one) for one in exact.tolist()]
    both = np.r_[said, true]
    steps = np.unique(both[~np.isnan(both)])
    # Rows are the value, the low end and the high end, and each column is a quartile.
    first, last = np.zeros((3, 3), int), np.full((3, 3), len(steps) - 1)
    sides, wanted = np.array([[0], [1], [-1]]), np.array(QUARTILES)[:, None, None]
    while (first < last).any():
        middle = (first + last) // 2
        classes = (np.where(np.isnan(one), _OUT, one > steps[middle, None]) for one in (said, true))
        found, scores = _tally(survey, *classes), _HITS - wanted * _COUNTED
        reach = sides * _reach(found, sides[..., None, None] * scores)
        reached = np.where(sides, reach, _expected(found, scores)) >= 0
        first, last = np.where(reached, first, middle + 1), np.where(reached, middle, last)
        first = np.minimum(first, last)
    return [Estimate(one[0], min(one), max(one)) for one in steps[first].T.tolist()]


def margins(confusion: Floats, units: int, read: int, sizes: Sequence[int]) -> Floats:
    """Half the width that a sample of each size should give each label's share.

    `confusion` is answers by predictions, on any scale. `read` of the `units` were read before.
    """
    joint = confusion / confusion.sum()
    hits, true, said = np.diag(joint), joint.sum(axis=1), joint.sum(axis=0)
    cells = np.zeros((len(joint), 9, 3))
    cells[:, 3 * _HAS, :2] = np.c_[hits, said - hits]
    cells[:, 3 * _LACKS, :2] = np.c_[true - hits, 1 - true - said + hits]
    cells, drawn = np.maximum(cells, 0), np.minimum(sizes, units - read)[:, None, None]
    found = Tally(
        sample=drawn[..., None] * cells,
        aside=np.zeros((9, 3)),
        unread=(units - read - drawn) * cells.sum(axis=-1),
        read=(read + drawn) * cells.sum(axis=-2),
        possible=np.array([True, True, False]),
    )
    _, low, high = _ratio(found, _HITS, _COUNTED)
    return np.asarray((high - low) / 2)


def _stated(survey: Survey) -> tuple[Floats, Floats]:
    """The predicted values, and those that were read."""
    assert survey.values
    is_out = (survey.predicted == survey.labels) | (survey.read & ~survey.frozen)
    said = np.where(is_out, np.nan, survey.values.predicted)
    return said, np.where(survey.read, survey.value, np.nan)


def _has_values(survey: Survey, true: Floats) -> bool:
    stated = survey.members & ~np.isnan(true)
    if survey.read[survey.members].all():
        return bool(stated.any())
    return bool((stated & survey.sampled).sum() >= FEWEST_VALUES)


def _extremes(values: Floats) -> tuple[float, float]:
    """How far values may lie on each side of zero.

    A sample of skewed values that happens to lack a large one has both too low a mean and too
    little spread. So its upper half is also extended, as a lognormal's would be.
    """

    def furthest(sizes: Floats) -> float:
        if (sizes > 0).sum() < FEWEST_VALUES:
            return float(sizes.max())
        logs = np.log(sizes[sizes > 0])
        middle = np.median(logs)
        spread = np.sqrt(2 * np.mean(np.maximum(logs - middle, 0) ** 2))
        return float(max(sizes.max(), np.exp(middle + _TAIL_DEVIATIONS * spread)))

    return -furthest(-values), furthest(values)


def _slopes(x: Floats, y: Floats) -> Floats:
    """For each unit, from the others: a fit to itself would hide the error of an extreme one.

    Zero ignores the predictions, and one only corrects their mean error.
    """
    if len(x) < FEWEST_VALUES:
        return np.zeros(len(x))
    x, y, own = x - x.mean(), y - y.mean(), len(x) / (len(x) - 1)
    return np.asarray(np.clip((x @ y - own * x * y) / np.maximum(x @ x - own * x * x, TINY), 0, 1))


def _tally(survey: Survey, said: Ints, true: Ints) -> Tally:
    """From each unit's predicted and true class, on the last axis."""
    shape, read = said.shape[:-1], survey.read
    figures = np.arange(np.prod(shape)).reshape(*shape, 1)

    def count(units: Bools) -> Floats:
        at = np.flatnonzero(units & survey.members)
        strata = 9 * figures + 3 * said[..., at] + survey.sureness[at]
        found = np.bincount((3 * strata + true[..., at]).ravel(), minlength=27 * figures.size)
        return found.reshape(*shape, 9, 3).astype(float)

    sample, unread, all_read = count(survey.sampled), count(~read).sum(axis=-1), count(read)
    aside, by_class = count(read & survey.frozen) - sample, all_read.sum(axis=-2)
    is_out = (by_class[..., _OUT] + unread[..., _SAID == _OUT].sum(axis=-1)) > 0
    return Tally(sample, aside, unread, by_class, is_out[..., None] | (np.arange(3) != _OUT))


def _ratio(tally: Tally, top: Floats, bottom: Floats) -> Floats:
    """The value and its two ends. Scores are by the table's class and the true one."""
    among = _expected(tally, bottom)
    value = _expected(tally, top) / np.maximum(among, TINY)
    sides = np.array([-1.0, 1.0]).reshape(2, *[1] * value.ndim)
    inner = np.array([value, value])
    outer = np.zeros_like(inner) + (sides > 0)
    for _ in range(_HALVINGS):
        middle = (inner + outer) / 2
        scores = sides[..., None, None] * (top - middle[..., None, None] * bottom)
        holds = _reach(tally, scores) >= 0
        inner, outer = np.where(holds, middle, inner), np.where(holds, outer, middle)
    # An end that a whole count can reach must hold that count.
    ends = np.where(inner == value, value, outer)
    return np.where(among > TINY, [value, *ends], np.nan)


def _expected(tally: Tally, scores: Floats) -> Floats:
    """The total. Where a stratum has no sample, its predictions are all that is known."""
    drawn = tally.sample.sum(axis=-1, keepdims=True)
    unsampled = (tally.unread + tally.aside.sum(axis=-1))[..., None]
    cells = np.maximum(unsampled * tally.sample / np.maximum(drawn, TINY) - tally.aside, 0)
    cells = np.where(cells.sum(axis=-1, keepdims=True) > 0, cells, np.eye(3)[_SAID])
    cells *= (tally.unread / cells.sum(axis=-1))[..., None]
    return np.asarray(_known(tally, scores) + (cells * scores[..., _SAID, :]).sum(axis=(-2, -1)))


def _reach(tally: Tally, scores: Floats) -> Floats:
    """The upper limit of the total."""
    own, possible = scores[..., _SAID, :], tally.possible[..., None, :]
    unsampled = tally.unread + tally.aside.sum(axis=-1)
    limit = _upper_limit(tally.sample, unsampled, own, possible)
    limit = limit - (tally.aside * own).sum(axis=(-2, -1))
    best = np.where(possible, own, -np.inf).max(axis=-1)
    worst = np.where(possible, own, np.inf).min(axis=-1)
    least, most = ((tally.unread * one).sum(axis=-1) for one in (worst, best))
    return np.asarray(_known(tally, scores) + np.clip(limit, least, most))


def _known(tally: Tally, scores: Floats) -> Floats:
    """The table has the true class of a unit that was read."""
    return np.asarray((tally.read * np.diagonal(scores, axis1=-2, axis2=-1)).sum(axis=-1))


def _upper_limit(sample: Floats, unsampled: Floats, scores: Floats, possible: Bools) -> Floats:
    """Of the unsampled units' total score. The last two axes are the strata and the classes."""
    best = np.where(possible, scores, -np.inf).max(axis=-1)
    gaps, drawn = scores - best[..., None], sample.sum(axis=-1)
    sums = [(sample * power).sum(axis=-1) for power in (gaps, gaps * gaps, gaps * gaps * gaps)]

    def cumulants(weight: Floats) -> Floats:
        """With no sample, a stratum is taken to score the most that it can."""
        first, second, third = (one / np.maximum(weight, TINY) for one in sums)
        spread = unsampled * (weight + unsampled) / (weight + 1)
        skew = spread * (weight + 2 * unsampled) / (weight + 2)
        return np.array(
            [
                unsampled * (best + first),
                spread * (second - first**2),
                skew * (third - 3 * first * second + 2 * first**3),
            ]
        )

    plain = cumulants(drawn)
    others = plain.sum(axis=-1, keepdims=True) - plain
    centre, variance, third = others + cumulants(drawn + _IMAGINED)
    deviation = np.sqrt(np.maximum(variance, TINY))
    quantile = np.interp(third / deviation**3, _SKEWNESS, _GAMMA_QUANTILE)
    return np.asarray((centre + deviation * quantile).max(axis=-1))


def _estimates(found: Floats) -> list[Estimate | None]:
    return [None if np.isnan(one[0]) else Estimate(*one) for one in found.T.tolist()]
