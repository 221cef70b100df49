"""The lasting prompt: it reads every note first, and the model's states are kept under it."""

import numpy as np

from robust_icl_tui.method.arrays import at
from robust_icl_tui.method.sampling import label_quota, spread_order
from robust_icl_tui.method.trust.fit import TrustFit
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store.examples import ExampleArrays
from robust_icl_tui.store.prompts import LASTING, Shot
from robust_icl_tui.store.reviews import Lessons

MOST_SHOTS_TO_COVER = 30
"""A prompt grows up to here to show each label once."""
_SHOTS = 6
"""Few, because a text that it shows can neither teach nor test the state's voter."""
_SURE = 0.95
_FEWEST_TO_REDRAW = 20
_DRAWN_AT = "lasting drawn at"


def lasting_prompt(
    reader: Reader, fit: TrustFit, examples: ExampleArrays, lessons: Lessons
) -> int | None:
    """None until there are sure labels enough to fill it, and where answers are no classes.

    No redraw touches it, but it makes way for one that shows a label which it lacks.
    """
    store = reader.scoring.store
    seated = store.prompts.seats(LASTING).get(0)
    if seated and not _is_outgrown(reader, seated, lessons):
        return seated
    settings, n_labels = read_settings(store), len(store.task.answer_type.classes)
    if not n_labels:
        return None
    wanted = min(settings.shots, max(_SHOTS, n_labels))
    size = wanted and max(wanted, min(n_labels, MOST_SHOTS_TO_COVER))
    offered = _surest(fit, examples, lessons, settings.seed, size)
    rng = np.random.default_rng(settings.seed)
    quota = label_quota(np.array([len(own) for own in offered]), size, rng)
    if size and (quota.sum() < size or np.count_nonzero(quota) < 2):
        return seated
    shots = []
    for own, count in zip(offered, quota, strict=True):
        # The model is heard only on notes that have a passage, so such examples teach it more.
        shots += sorted(reader.cut(own), key=lambda shot: shot.passages == ())[:count]
    shuffled = [shots[index] for index in np.random.default_rng(settings.seed).permutation(size)]
    prompt_id = store.prompts.add(store.wordings.latest_id(), None, shuffled, "lasting")
    with store.write():
        store.prompts.seat_lasting(prompt_id)
        store.task_state.set(_DRAWN_AT, len(lessons))
    return prompt_id


def _is_outgrown(reader: Reader, prompt_id: int, lessons: Lessons) -> bool:
    """At most once each time that the reviews double, as its record starts again."""
    store, shots = reader.scoring.store, reader.scoring.standing(prompt_id).stored.shots
    if len(lessons) < max(2 * store.task_state.get(_DRAWN_AT, 0), _FEWEST_TO_REDRAW):
        return False
    shown, known = {shot.label for shot in shots}, set(lessons.labels.tolist())
    has_room = len(shown) < len(shots)
    return has_room and not known <= shown and not store.predictions.any_under_audit()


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
