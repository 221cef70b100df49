"""Fitting trust, the label mix and the voters to a project, and storing the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.calibration import sample_mix
from robust_icl_tui.method.sampling import spread_order
from robust_icl_tui.method.trust.fit import TrustFit, fit_trust
from robust_icl_tui.method.trust.observations import Observations
from robust_icl_tui.method.trust.states import by_states
from robust_icl_tui.prediction.calibrating import Calibrator, calibration_sample
from robust_icl_tui.prediction.lasting_prompt import lasting_prompt
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.retrieval import Retrieval
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.training import gather, judge_sources, teach
from robust_icl_tui.prediction.voters import FittedVoters
from robust_icl_tui.store.examples import ExampleArrays
from robust_icl_tui.store.reviews import Lessons
from robust_icl_tui.store.sources import DOUBTS, Confusion, TrustPoint
from robust_icl_tui.store.store import Store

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


_CONFUSIONS_KEPT = 6


@dataclass(frozen=True)
class Learned:
    """A fit, and the state of the project that it was made from."""

    revision: int
    task: Task
    fit: TrustFit
    source_ids: Ints
    examples: ExampleArrays
    lessons: Lessons
    voters: FittedVoters | None = None
    """None with own choices."""

    @property
    def is_one_sided(self) -> bool:
        """Whether the voters know only picked reviews, and so have never seen some label.

        They then find that label nowhere, which says nothing of the notes. A sentence voter is
        exempt, as it learns "no" from unlabelled notes too.
        """
        lessons, voters = self.lessons, self.voters
        if not voters or voters.ensemble.voters.sentences or len(self.examples):
            return False
        return not lessons.fair.any() and len(set(lessons.labels)) < len(self.fit.mix)

    @cached_property
    def labels(self) -> Ints:
        """Each example's label, the user's where there is one."""
        verified = self.fit.observed.verified
        return np.where(verified >= 0, verified, self.examples.labels)

    @cached_property
    def belief(self) -> Floats:
        """The chance that each of those labels is right."""
        return self.fit.responsibilities[np.arange(len(self.labels)), self.labels]

    @cached_property
    def _bar(self) -> Floats:
        """A label that is hard to be sure of gets a lower bar, or no prompt would show it."""
        best = np.zeros(self.fit.observed.n_labels)
        np.maximum.at(best, self.labels, self.belief * (self.fit.observed.verified < 0))
        return np.clip(0.8 * best, 0.3, 0.8)[self.labels]

    @property
    def believed(self) -> Bools:
        """The examples that may enter a new prompt."""
        return self.belief >= self._bar

    @property
    def doubted(self) -> Bools:
        """The examples that count against a standing prompt. The gap keeps prompts steady."""
        return self.belief < self._bar / 2

    def beliefs(self, text_ids: Sequence[int]) -> Floats:
        """What is believed of some notes' labels, without the language model."""
        fit = self.fit
        beliefs = np.tile(fit.mix, (len(text_ids), 1))
        if self.voters and (fit.informative or self.voters.informative):
            beliefs = self.voters.probabilities(text_ids)
        reviewed = dict(zip(self.lessons.text_ids.tolist(), self.lessons.labels, strict=True))
        for row, text_id in enumerate(text_ids):
            if text_id in reviewed:
                beliefs[row] = np.arange(len(fit.mix)) == reviewed[text_id]
        return beliefs

    def mix_of(self, text_ids: Sequence[int]) -> Floats:
        """The label mix to expect of some notes."""
        return sample_mix(self.beliefs(text_ids), self.fit.mix)


def learn(scoring: Scoring, seed: int, *, referee: bool = True) -> Learned:
    """Fit the project as it now is. With `referee`, the language model is asked where needed."""
    material = gather(scoring, seed, embed=True)
    examples, lessons = material.examples, material.lessons
    scoring.progress("Weighing the sources", 0, 0)
    fit = judge_sources(material)
    if referee:
        finder = cache(partial(teach, material, fit)) if material.features else lambda: None
        reader = Reader(scoring, Retrieval(material.task, scoring.embed, finder))
        fit = refereed(reader, seed, fit, examples, lessons)
    voters = teach(material, fit) if material.features else None
    learned = Learned(
        material.revision, material.task, fit, material.source_ids, examples, lessons, voters
    )
    if voters and not learned.is_one_sided:
        learned = replace(learned, fit=replace(fit, mix=voters.mix))
    _record(scoring.store, learned)
    return learned


def learn_voters(scoring: Scoring, seed: int, *, embed: bool) -> FittedVoters:
    """For a task with shared labels. It asks no referee, so it leaves the stored trust alone."""
    material = gather(scoring, seed, embed=embed)
    return teach(material, judge_sources(material) if len(material.examples) else None)


def _record(store: Store, learned: Learned) -> None:
    fit, examples, reviews = learned.fit, learned.examples, len(learned.lessons)
    doubts = np.zeros(len(examples), DOUBTS)
    doubts["example"], doubts["likely"] = examples.ids, fit.responsibilities.argmax(axis=1)
    doubts["doubt"] = 1 - fit.responsibilities[np.arange(len(examples)), examples.labels]
    order = np.argsort(-doubts["doubt"], kind="stable")
    findings = {
        int(id): (_confusions(learned, arm), doubts[order[fit.observed.sources[order] == arm]])
        for arm, id in enumerate(learned.source_ids)
    }
    ends = {
        int(id): [
            None if np.isnan(end[arm]) else float(end[arm])
            for end in (fit.trust, fit.low, fit.high)
        ]
        for arm, id in enumerate(learned.source_ids)
    }
    with store.write():
        sources = [source for source in store.sources.all() if source.id in ends]
        points = []
        for source in sources:
            # An excluded source keeps the trust for which it was excluded.
            trust, low, high = (
                (source.trust, source.low, source.high) if source.excluded else ends[source.id]
            )
            points.append(TrustPoint(reviews, source.id, trust, low, high, source.rewarded))
            if not source.excluded:
                store.sources.record_findings(source.id, *findings[source.id])
        store.sources.record_trust(reviews, points)


def _confusions(learned: Learned, arm: int) -> list[Confusion]:
    """The source's commonest mistakes, the systematic ones first."""
    if not learned.task.answer_type.classes or np.isnan(learned.fit.trust[arm]):
        return []
    counts = learned.fit.confusion(arm)
    swaps = {(true, given) for true, given, _ in learned.fit.swaps(arm)}
    cells = [(true, given) for true, given in np.argwhere(counts >= 2).tolist() if true != given]
    cells.sort(key=lambda cell: (cell not in swaps, -counts[cell]))
    return [
        Confusion(*cell, float(counts[cell] / counts[cell[0]].sum()), cell in swaps)
        for cell in cells[:_CONFUSIONS_KEPT]
    ]
