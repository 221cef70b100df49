"""The lasting prompt: the one under which the model's states are kept, so no redraw touches it."""

from math import ceil

import numpy as np

from robust_icl_tui.method.arrays import at
from robust_icl_tui.method.sampling import label_quota, spread_order
from robust_icl_tui.method.trust.fit import TrustFit
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store.examples import ExampleArrays
from robust_icl_tui.store.prompts import LASTING, Shot
from robust_icl_tui.store.reviews import Lessons

MOST_SHOTS_TO_COVER = 30
"""A prompt grows up to here to show each label once."""
_SHOTS = 6
"""Few, because a text that it shows can neither teach nor test the state's voter."""
_SURE = 0.95


def lasting_prompt(
    scoring: Scoring, fit: TrustFit, examples: ExampleArrays, lessons: Lessons
) -> int | None:
    """None until there are sure labels enough to fill it, and where answers are no classes."""
    store = scoring.store
    if seats := store.prompts.seats(LASTING):
        return seats[0]
    settings, n_labels = read_settings(store), len(store.task.answer_set.classes)
    if not n_labels:
        return None
    wanted = min(settings.shots, n_labels * ceil(_SHOTS / n_labels))
    size = wanted and max(wanted, min(n_labels, MOST_SHOTS_TO_COVER))
    offered = _surest(fit, examples, lessons, settings.seed, size)
    rng = np.random.default_rng(settings.seed)
    quota = label_quota(np.array([len(own) for own in offered]), size, rng)
    if size and (quota.sum() < size or np.count_nonzero(quota) < 2):
        return None
    shots = [shot for own, count in zip(offered, quota, strict=True) for shot in own[:count]]
    shuffled = [shots[index] for index in np.random.default_rng(settings.seed).permutation(size)]
    shown = scoring.by_evidence(shuffled)
    prompt_id = store.prompts.add(store.wordings.latest_id(), None, shown, "lasting")
    store.prompts.seat_lasting(prompt_id)
    return prompt_id


def _surest(
    fit: TrustFit, examples: ExampleArrays, lessons: Lessons, seed: int, most: int
) -> list[list[Shot]]:
    """For each label, the earliest reviews, which are seldom changed, and then sure examples.

    Where the features cannot judge the sources this prompt must, so it shows no source's examples.
    """
    offered: list[dict[int, Shot]] = [{} for _ in range(fit.observed.n_labels)]
    reviews = (lessons.copies, lessons.text_ids, lessons.labels, lessons.note_ids)
    for copy, text_id, label, note_id in zip(*(each.tolist() for each in reviews), strict=True):
        offered[label].setdefault(copy, Shot(text_id, label, None, note_id))
    trust = np.nan_to_num(fit.trust)[fit.observed.sources]
    sure = (at(fit.responsibilities, examples.labels) >= _SURE) & (trust > 0.5) & fit.informative
    order = spread_order(examples.ids, seed)
    for label, own in enumerate(offered):
        for row in order[(sure & (examples.labels == label))[order]][:most]:
            shot = Shot(int(examples.text_ids[row]), label, int(examples.ids[row]))
            own.setdefault(int(examples.copies[row]), shot)
    return [list(own.values())[:most] for own in offered]
