"""When the language model is worth asking: only where it could change the other voters' answer.

>>> margin(np.array([0.5, 0.25, 0.25])).round(2).item()
0.69
"""

import numpy as np

from robust_icl_tui.method.arrays import Floats, Ints, log

ALWAYS_ASKED = 2.0
"""A margin of about 88% to 12%. A short record can easily lack a change that is this large."""
_CHANGES_KEPT = 0.9
_FEWEST_OF_A_LABEL = 3
_CLEARLY_BETTER = 0.1
"""The share of the record that the model must put right, net, to be asked about every note."""


def margin(probabilities: Floats) -> Floats:
    """The log-odds of each row's best label against its second best."""
    best = np.sort(log(probabilities), axis=-1)
    return np.asarray(best[..., -1] - best[..., -2])


def safe_margin(without: Floats, with_model: Floats, labels: Ints) -> float:
    """The margin beyond which the model hardly ever changes the answer.

    Both tables hold held-out probabilities for the same texts, whose labels are `labels`. Voters
    that were not tested on two labels are sure only by the label mix, so no margin is safe.
    Nor is one where the model is plainly the better reader.
    """
    if np.count_nonzero(np.bincount(labels) >= _FEWEST_OF_A_LABEL) < 2:
        return np.inf
    before, after = without.argmax(axis=1), with_model.argmax(axis=1)
    if np.mean(after == labels) - np.mean(before == labels) >= _CLEARLY_BETTER:
        return np.inf
    changed = margin(without)[before != after]
    usual = float(np.quantile(changed, _CHANGES_KEPT, method="higher")) if len(changed) else 0.0
    return max(usual, ALWAYS_ASKED)
