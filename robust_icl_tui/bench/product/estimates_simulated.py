"""How often the intervals of Table 1 hold the truth, and how wide they are beside a plain sample's.

Run as `python -m robust_icl_tui.bench.product.estimates_simulated`. Each simulated user has new
notes, reads the least sure of them first, and then a blind random sample.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import click
import numpy as np
from numpy.random import Generator
from scipy.special import betaincinv, expit, logit, ndtri, stdtrit

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.audit import estimation
from robust_icl_tui.method.audit.estimation import QUARTILES, Survey, Tally, Values
from robust_icl_tui.method.audit.metrics import TAIL

UNITS, TEACHING, BLIND = 1500, 40, 150


@dataclass(frozen=True)
class Setting:
    name: str
    share: float = 0.2
    """Of the label or, for numbers, of the notes that state none."""
    separation: float = 3.0
    """Between the scores of the notes with and without the label, in standard deviations."""
    bias: float = 0
    """Added to the predictor's log odds."""
    sharpness: float = 1
    """Multiplies them."""
    subgroup: float = 1
    subgroup_is_predicted: bool = False
    notes_each: int = 1
    """With more, the units are patients, who have the label if any of their notes does."""
    raised: Literal["", "wide", "hoping"] = ""
    """From half the sample to all of it: if the interval is wide, or until it excludes the true
    share, which is the worst value to hope against."""
    aside: int = 0
    """The least sure notes that are read by choice after the sample."""
    skew: float | None = None
    """For numbers: the standard deviation of their logarithm."""
    wrong: float = 0.1
    """For numbers: the share of predictions that are some other number in the note."""


SETTINGS = (
    Setting("A good predictor"),
    Setting("A label on 3%", share=0.03),
    Setting("A label on 1%", share=0.01),
    Setting("A label on 3%, mostly missed", share=0.03, bias=-4),
    Setting("A label on 2%, never predicted", share=0.02, bias=-99),
    Setting("A useless predictor", separation=0),
    Setting("A useless predictor, a label on 3%", share=0.03, separation=0),
    Setting("An overconfident predictor", separation=2, bias=-1, sharpness=8),
    Setting("A ward with a tenth of the notes", subgroup=0.1),
    Setting("A tenth, by another task's answer", subgroup=0.1, subgroup_is_predicted=True),
    Setting("Patients with three notes", share=0.07, notes_each=3),
    Setting("Raised once, if wide", raised="wide"),
    Setting("Raised once, unless it excludes the truth", raised="hoping"),
    Setting("300 hard notes read afterwards", separation=2, aside=300),
    Setting("Numbers", share=0.1, skew=0.3),
    Setting("Skewed numbers", share=0.1, skew=1),
    Setting("Very skewed numbers", share=0.1, skew=1.5, wrong=0.3),
    Setting("Skewed numbers, seldom wrong", share=0.1, skew=1, wrong=0.02),
    Setting("Skewed numbers, a useless predictor", share=0.1, skew=1, wrong=1),
    Setting("Skewed numbers, a ward with a fifth", share=0.1, skew=1, subgroup=0.2),
)


class Row(NamedTuple):
    setting: str
    figure: str
    users: int
    """Those who were given the figure."""
    holds: float
    width: float
    """The median, over that of an exact or Student's interval from the blind sample alone."""


def measure(setting: Setting, users: int, seed: int) -> list[Row]:
    rng = np.random.default_rng(seed)
    return list((_labels if setting.skew is None else _numbers)(setting, users, rng))


def _labels(setting: Setting, users: int, rng: Generator) -> Iterator[Row]:
    sizes = (BLIND // 2, BLIND) if setting.raised else (BLIND,)
    tallies: list[Tally] = []
    truths, plain, right = [], [], []
    for _ in range(users):
        true, chance = _notes(setting, rng)
        draw, group = _reading(np.maximum(chance, 1 - chance), setting, rng), _group(setting, rng)
        for size in sizes:
            whole = survey = draw(true, chance, size)
            if setting.subgroup_is_predicted:
                survey = survey.given(draw(group[0], group[1], size), 1)
            elif setting.subgroup < 1:
                survey = survey.among(group[0])
            tallies.append(estimation.tally_labels(survey))
            plain.append((true[survey.sampled & group[0]].sum(), group[0][survey.sampled].sum()))
        truths.append(true[group[0]].mean())
        if setting.subgroup == 1 and not setting.raised:
            right.append((estimation.tally_accuracy(whole), (whole.label == true).mean()))
    truth = np.array(truths)
    found = estimation.shares_of(_stacked(tallies))[1:, :, 1].reshape(2, users, len(sizes))
    hits, drawn = np.array(plain).reshape(users, len(sizes), 2).transpose(2, 0, 1)
    exact = np.nan_to_num(betaincinv(hits + 1, drawn - hits, 1 - TAIL), nan=1)
    exact -= np.nan_to_num(betaincinv(hits, drawn - hits + 1, TAIL))
    (low, high), last = found[..., 0], np.zeros(users, int)
    if setting.raised:
        is_wide = high - low > np.median(high - low)
        last += is_wide if setting.raised == "wide" else (low <= truth) & (truth <= high)
    each = np.arange(users)
    yield _row(setting, "share", truth, found[:, each, last], exact[each, last])
    if right:
        counted, accuracy = zip(*right, strict=True)
        ends = estimation.accuracy_of(_stacked(counted))[1:, :, 0]
        yield _row(setting, "accuracy", np.array(accuracy), ends, np.full(users, np.nan))


def _numbers(setting: Setting, users: int, rng: Generator) -> Iterator[Row]:
    assert setting.skew
    found = []
    for _ in range(users):
        unstated, chance = _notes(setting, rng)
        true = np.where(unstated, np.nan, rng.lognormal(3, setting.skew, UNITS))
        is_wrong = unstated | (rng.random(UNITS) < setting.wrong)
        said = np.where(is_wrong, rng.lognormal(2, 1.5, UNITS), true)
        values = Values(np.where(chance > 0.5, np.nan, said), true, ~is_wrong)
        draw, group = _reading(rng.random(UNITS), setting, rng), _group(setting, rng)[0]
        survey = replace(draw(unstated, chance, BLIND), values=values).among(group)
        if (mean := estimation.mean(survey)) and (quartiles := estimation.quartiles(survey)):
            own, blind = (true[one & group & ~unstated] for one in (group, survey.sampled))
            truths = [own.mean(), *np.quantile(own, QUARTILES)]
            plain = [2 * stdtrit(len(blind) - 1, 1 - TAIL) * blind.std(ddof=1) / len(blind) ** 0.5]
            plain += [_order_width(blind, share) for share in QUARTILES]
            found.append(np.c_[truths, [one[1:] for one in (mean, *quartiles)], plain])
    names = ("mean", "lower quartile", "median", "upper quartile")
    for name, (truth, low, high, width) in zip(names, np.transpose(found, (1, 2, 0)), strict=True):
        yield _row(setting, name, truth, np.array([low, high]), width)


def _notes(setting: Setting, rng: Generator) -> tuple[Bools, Floats]:
    """Whether each unit has the label, and the predictor's chance that it does."""
    shape, gap = (setting.notes_each, UNITS), setting.separation
    true = rng.random(shape) < setting.share
    score = rng.normal(size=shape) + gap * true
    odds = gap * score - gap**2 / 2 + logit(setting.share) if gap else score + ndtri(setting.share)
    return true.max(axis=0), expit(setting.sharpness * (odds + setting.bias)).max(axis=0)


def _group(setting: Setting, rng: Generator) -> tuple[Bools, Floats]:
    if setting.subgroup == 1:
        return np.ones(UNITS, bool), np.ones(UNITS)
    return _notes(Setting("", share=setting.subgroup), rng)


def _reading(
    sureness: Floats, setting: Setting, rng: Generator
) -> Callable[[Bools, Floats, int], Survey]:
    """One user's order of reading, which serves each task and each size of sample."""
    hardest = np.argsort(sureness)
    place = np.full(UNITS, -1)
    place[rng.permutation(hardest[TEACHING:])] = range(UNITS - TEACHING)

    def survey(true: Bools, chance: Floats, size: int) -> Survey:
        read = place < size
        read[hardest[~read[hardest]][: setting.aside]] = True
        said: Ints = 1 * (chance > 0.5)
        confidence, frozen = np.maximum(chance, 1 - chance), place >= 0
        return Survey(2, said, confidence, read, 1 * true, frozen, frozen & (place < size))

    return survey


def _order_width(values: Floats, share: float) -> float:
    """Of the usual interval for a quantile, between two order statistics."""
    reach = ndtri(1 - TAIL) * (share * (1 - share) / len(values)) ** 0.5 + 0.5 / len(values)
    return float(np.ptp(np.quantile(values, np.clip([share - reach, share + reach], 0, 1))))


def _stacked(tallies: Sequence[Tally]) -> Tally:
    return Tally(*(np.stack(column) for column in zip(*tallies, strict=True)))


def _row(setting: Setting, figure: str, truth: Floats, ends: Floats, plain: Floats) -> Row:
    low, high = ends
    holds = float(np.mean((low <= truth) & (truth <= high)))
    return Row(setting.name, figure, len(truth), holds, np.median(high - low) / np.median(plain))


@click.command()
@click.option("--users", default=2000)
@click.option("--seed", default=100)
@click.option("--setting", "chosen", type=int, multiple=True, help="Only this one, from 1.")
def main(users: int, seed: int, chosen: Sequence[int]) -> None:
    click.echo(f"{'setting':42}  {'figure':14}  users  holds  width")
    for setting in [SETTINGS[at - 1] for at in chosen] or SETTINGS:
        for row in measure(setting, users, seed):
            width = "" if np.isnan(row.width) else f"{row.width:.2f}"
            click.echo(
                f"{row.setting:42}  {row.figure:14}  {row.users:5}  {row.holds:.1%}  {width}"
            )


if __name__ == "__main__":
    main()
