"""Fitting trust, the label mix and the voters to a project, and storing the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.calibration import sample_mix
from robust_icl_tui.method.trust.fit import TrustFit
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.refereeing import refereed
from robust_icl_tui.prediction.retrieval import Retrieval
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.training import gather, judge_sources, teach
from robust_icl_tui.prediction.voters import FittedVoters
from robust_icl_tui.store.examples import ExampleArrays
from robust_icl_tui.store.reviews import Lessons
from robust_icl_tui.store.sources import DOUBTS, Confusion, TrustPoint
from robust_icl_tui.store.store import Store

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
        reader = Reader(scoring, Retrieval(material.task, finder))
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
