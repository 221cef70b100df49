"""The language model as the referee of sources, where the reviews cannot judge them."""

from dataclasses import replace

import numpy as np

from robust_icl_tui.method.arrays import Floats, Ints
from robust_icl_tui.method.sampling import spread_order
from robust_icl_tui.method.trust.fit import TrustFit, fit_trust
from robust_icl_tui.method.trust.observations import Observations
from robust_icl_tui.method.trust.states import by_states
from robust_icl_tui.prediction.calibrating import Calibrator, calibration_sample
from robust_icl_tui.prediction.lasting_prompt import lasting_prompt
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.store.examples import ExampleArrays
from robust_icl_tui.store.reviews import Lessons

_ENOUGH_REVIEWS = 20
"""From here on the reviews referee the sources, where the features can carry their word."""
_WIDEST_INTERVAL = 0.25
_SCORED_EACH, _SCORED_IN_ALL = 16, 192
_STATES_EACH, _STATES_IN_ALL = 56, 256
"""A classifier has to be learned from the states, which takes more texts than a score does."""
_MOST_REVIEWS = 64
_DOING = "Checking the sources"


def refereed(
    reader: Reader, seed: int, fit: TrustFit, examples: ExampleArrays, lessons: Lessons
) -> TrustFit:
    """`fit` itself where the model is not needed."""
    is_narrow = bool((fit.high - fit.low <= _WIDEST_INTERVAL)[fit.observed.sizes > 0].all())
    if not len(examples) or (len(lessons) >= _ENOUGH_REVIEWS and (fit.informative or is_narrow)):
        return fit
    if fit.observed.referee is not None and fit.informative:  # the labels' mentions were enough
        return fit
    scoring, store, observed = reader.scoring, reader.scoring.store, fit.observed
    lasting = None if fit.informative else lasting_prompt(reader, fit, examples, lessons)
    each, most = (_STATES_EACH, _STATES_IN_ALL) if lasting else (_SCORED_EACH, _SCORED_IN_ALL)
    each = max(min(each, most // int(np.count_nonzero(observed.sizes))), _SCORED_EACH)
    sampled = _sample(observed, spread_order(examples.ids, seed), each)[:most]
    rows = np.concatenate([sampled, len(examples) + np.arange(len(lessons))[:_MOST_REVIEWS]])
    text_ids = np.concatenate([examples.text_ids, lessons.text_ids])

    # Neither prompt shows a source's examples, so no source can sway its own judge.
    prompt_id = lasting or store.prompts.add(store.wordings.latest_id(), None, [], "passages")
    found = reader.read(prompt_id, text_ids[rows], _DOING)
    rows = rows[np.isin(text_ids[rows], list(found))]
    calibrator = Calibrator(reader, calibration_sample(store, seed), lambda _: fit.mix)
    calibration, task = calibrator.calibration(prompt_id), store.task
    views = np.full((len(text_ids), observed.n_labels), np.nan)
    for row in rows:
        view = calibration.probabilities(found[text_ids[row]], task)
        views[row] = np.pad(view, (0, observed.n_labels - len(view)))
    if lasting and len(rows):
        states = scoring.states(lasting, text_ids[rows])
        stacked = np.array([states[id] for id in text_ids[rows]])
        views[rows] = by_states(_with_referee(observed, views), rows, stacked)
    return fit_trust(_with_referee(observed, views))


def _with_referee(observed: Observations, views: Floats) -> Observations:
    of_examples, of_reviews = np.split(views, [len(observed.labels)])
    return replace(observed, referee=of_examples, review_referee=of_reviews)


def _sample(observed: Observations, order: Ints, each: int) -> Ints:
    """The first few examples of each source, the largest source first."""
    largest = np.argsort(-observed.sizes, kind="stable")
    return np.concatenate([order[observed.sources[order] == source][:each] for source in largest])
