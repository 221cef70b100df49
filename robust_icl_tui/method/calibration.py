"""Removing a prompt's bias towards some labels, by matching its predictions to the label mix.

>>> biased = np.log([[0.9, 0.1], [0.6, 0.4]])
>>> shift = fit_shift(biased, np.array([0.5, 0.5]))
>>> (biased + shift).argmax(axis=1).tolist()
[0, 1]
"""

import numpy as np
from scipy.special import softmax

from robust_icl_tui.method.arrays import Floats

SAMPLE_SIZE = 32
SMALLEST_SAMPLE = 6
"""With fewer texts, their own labels would be taken for the prompt's bias."""
_MIX_WORTH = 8
_BIAS_DEVIATION = 1.5
"""In logits: how biased a prompt is expected to be, before it has read anything."""
_PAIRS_WORTH = 2
_NEWTON_STEPS = 50


def sample_mix(beliefs: Floats, mix: Floats) -> Floats:
    """The mix expected of a few texts, given what is believed of each and of all notes.

    Thirty-two notes can stray far from the mix of all notes, and the shift would follow them.
    """
    return np.asarray((beliefs.sum(axis=0) + _MIX_WORTH * mix) / (len(beliefs) + _MIX_WORTH))


def fit_shift(log_probs: Floats, mix: Floats) -> Floats:
    """The vector to add to each row so that the rows' mean probabilities equal `mix`."""
    if len(log_probs) < 2:
        return np.zeros(len(mix))
    shift = np.log(mix) - log_probs.mean(axis=0)
    for _ in range(500):  # iterative scaling
        step = np.log(mix) - np.log(softmax(log_probs + shift, axis=1).mean(axis=0) + 1e-12)
        shift += step
        if np.abs(step).max() < 1e-4:
            break
    return np.asarray(shift - shift.mean())


def likely_shift(log_probs: Floats, beliefs: Floats, weights: Floats) -> Floats:
    """The shift under which the rows best predict what is believed of their texts.

    It is a posterior mode, so a few texts move it little: a shift costs where there is no bias.

    >>> biased, truth = np.log([[0.9, 0.1], [0.6, 0.4]]), np.eye(2)
    >>> [(biased + likely_shift(biased, truth, np.full(2, n)))[1].argmax().item() for n in (0.1, 9)]
    [0, 1]
    """
    shift, precision = np.zeros(log_probs.shape[1]), _BIAS_DEVIATION**-2
    for _ in range(_NEWTON_STEPS):
        chances = softmax(log_probs + shift, axis=1)
        gradient = weights @ (beliefs - chances) - precision * shift
        curvature = np.diag(weights @ chances + precision) - (chances.T * weights) @ chances
        step = np.linalg.solve(curvature, gradient)
        shift += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-4:
            break
    return shift


def paired_shift(log_probs: Floats, others: Floats) -> Floats:
    """What brings one prompt's scores to another's, from the few texts that both have read.

    Two prompts differ far less on one text than two texts do under one prompt.
    """
    gap = (others - log_probs).sum(axis=0) / (len(log_probs) + _PAIRS_WORTH)
    return np.asarray(gap - gap.mean())
