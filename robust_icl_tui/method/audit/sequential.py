"""A sequential test, without replacement, of how many misses remain among the unread units.

If the frozen units held K misses, a random draw would be one with the chance p = (K less the
misses already read) / (the units not yet read). For any odds ratio r below 1, the product over
the draws of r^miss / (1 - p + r p) is then a martingale with mean 1, and so is a mixture over r.
By Ville's inequality it ever reaches 1 / risk with a chance of at most `risk`. So the user may
look after every draw, and may read other units in between, picked in any way.

The product grows with every p and falls with every drawn miss. Rejecting K therefore rejects all
above it, and whatever is in doubt is settled by lowering p and counting the draw as a miss.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, Ints

_ROOTS = np.linspace(0.05, 0.95, 13)
"""The square roots of the odds ratios. On this scale a sample tells them apart equally well."""
_RATIOS = _ROOTS**2
_SPREAD, _EVEN, _CLEAN = 0.22, 0.05, 0.2
"""The mixture's width, and the weights that it keeps for all ratios and for a clean sample."""


@dataclass(frozen=True)
class Design:
    """What is fixed before the first draw."""

    population: int
    risk: float
    ratio: float
    """The misses expected, over the fewest that would make the claim false. It only bears on how
    soon the test ends: the mixture is centred there."""


@dataclass(frozen=True)
class Readings:
    """The frozen units that have left the pool, in the order in which they left it."""

    drawn: Bools
    """At random from all that were left, and answered."""
    against: Bools
    """A miss, or must be taken for one."""
    missed: Bools
    """Known to be a miss."""
    unknown: Bools
    """Its answer is lacking, so any miss in it is among those that remain."""


class SequentialTest:
    def __init__(self, design: Design, readings: Readings) -> None:
        self.design, self.readings = design, readings
        missed, unknown, places = readings.missed, readings.unknown, np.flatnonzero(readings.drawn)
        self.unread = design.population - int((~unknown).sum())
        from_here = np.cumsum(missed[::-1])[::-1]
        self._besides: Ints = (from_here - (np.cumsum(unknown) - unknown))[places]
        self._pools = design.population - places
        self._penalty = np.outer(readings.against[places], np.log(_RATIOS))

    def evidence(self, remaining: int) -> Floats:
        """After each draw, the log of the likelihood ratio against so many misses remaining."""
        chances = np.clip((remaining + self._besides) / self._pools, 0, 1)
        steps: Floats = self._penalty - np.log1p(np.outer(chances, _RATIOS - 1))
        wealth: Floats = np.cumsum(steps, axis=0)
        top = wealth.max(axis=1, keepdims=True)
        return np.asarray(top[:, 0] + np.log(np.exp(wealth - top) @ self._weights))

    def rejects(self, remaining: int) -> bool:
        """That so many misses remain, or more."""
        if remaining > self.unread:
            return True
        return bool(self.evidence(remaining).max(initial=0) >= -np.log(self.design.risk))

    def supports(self, allowed: int) -> bool:
        return allowed >= 0 and self.rejects(allowed + 1) and not self.is_refuted

    def lacking(self, allowed: int) -> float:
        """The log evidence still needed for a claim that allows so many misses."""
        so_far = self.evidence(max(allowed, 0) + 1)[-1:].sum()
        return float(-np.log(self.design.risk) - so_far)

    def more_draws(self, allowed: int) -> int | None:
        """About how many such a claim needs, if they go as those so far. None if it seems false."""
        drawn = self.readings.drawn
        seen = (self.readings.against[drawn].sum() + 0.5) / (drawn.sum() + 1)
        null = (allowed + 1) / max(self.unread, 1)
        if not seen < null < 1:
            return None
        growth = seen * np.log(seen / null) + (1 - seen) * np.log((1 - seen) / (1 - null))
        return int(np.clip(np.ceil(self.lacking(allowed) / growth), 1, self.unread - allowed))

    @cached_property
    def is_refuted(self) -> bool:
        """More misses have turned up than the draws had left room for."""
        return self.unread > 0 and self.rejects(0)

    @cached_property
    def most_remaining(self) -> int:
        """The upper confidence limit. It holds at all moments at once."""
        if self.is_refuted:
            return self.unread
        return bisect_left(range(self.unread + 1), True, 1, key=self.rejects) - 1

    @cached_property
    def _weights(self) -> Floats:
        centre = np.clip(np.sqrt(self.design.ratio), _ROOTS[0], _ROOTS[-1])
        near = np.exp(-0.5 * ((_ROOTS - centre) / _SPREAD) ** 2)
        weights: Floats = (1 - _EVEN - _CLEAN) * near / near.sum() + _EVEN / len(_ROOTS)
        weights[0] += _CLEAN
        return weights


def least_draws(design: Design, allowed: int) -> int:
    """Those that a claim needs if none is a miss."""
    none = np.zeros(design.population, bool)
    evidence = SequentialTest(design, Readings(~none, none, none, none)).evidence(allowed + 1)
    enough = np.flatnonzero(evidence >= -np.log(design.risk))
    return max(min(int(enough[0]) + 1 if len(enough) else len(none), len(none) - allowed), 1)
