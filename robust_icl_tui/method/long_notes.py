"""One answer for a note that was read in parts."""

import numpy as np

from robust_icl_tui.method.evidence import Bools, Floats


def pool_parts(probabilities: Floats, sizes: Floats, any_part: Bools) -> Floats:
    """The parts' mean, unless one part's answer is a label for which any part suffices."""
    answers = probabilities.argmax(axis=1)
    sufficient = np.where(any_part[answers], probabilities.max(axis=1), 0)
    if sufficient.any():
        return np.asarray(probabilities[sufficient.argmax()])
    return np.average(probabilities, axis=0, weights=sizes)
