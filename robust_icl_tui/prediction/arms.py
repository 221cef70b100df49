"""The sources as the arms of a bandit."""

from collections.abc import Sequence

import numpy as np

from robust_icl_tui.method.bandit import UCB
from robust_icl_tui.store.sources import SourceRow


def bandit_of(sources: Sequence[SourceRow], seed: int, *, warm: bool) -> UCB:
    """The bandit as stored. Its arms are `sources`, in order."""
    counts = np.array([(s.pulls, s.rewarded, s.reward) for s in sources], float).reshape(-1, 3)
    pulls, rewarded, reward = counts.T
    bandit = UCB(pulls, rewarded, reward, seed)
    if warm:
        ends = np.array([(s.trust, s.low, s.high) for s in sources], float).reshape(-1, 3)
        bandit.warm_start(*ends.T)
    return bandit
