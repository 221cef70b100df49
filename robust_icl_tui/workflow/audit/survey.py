"""A task's table and its blind sample, as the estimates read them."""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.codebook.answers import AnswerType
from robust_icl_tui.method.arrays import Bools, Floats
from robust_icl_tui.method.audit.estimation import Survey, Values
from robust_icl_tui.method.audit.goal import By, Goal
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit.sample import Sample, read_sample
from robust_icl_tui.workflow.audit.units import NONE, Column, Units, read_units


@dataclass(frozen=True)
class TaskSurvey:
    survey: Survey
    notes: list[list[int]]
    """Each unit's. They come in the same order for every task."""
    by: By
    is_complete: bool
    """It has a sample, and no draw awaits an answer."""
    not_blind: int
    """The sample's answers that were given with the prediction in view."""
    reviewers: frozenset[str]
    """Of the sample."""

    @property
    def in_sample(self) -> Bools:
        return self.survey.sampled

    @property
    def weights(self) -> Floats:
        """The units that each stands for. One that was read before the freeze stands for itself."""
        survey = self.survey
        each = survey.frozen.sum() / max(survey.sampled.sum(), 1)
        return np.where(survey.sampled, each, 1.0 * (survey.read & ~survey.frozen))


def read_survey(store: Store, by: By | None = None) -> TaskSurvey:
    """By the audit's unit, unless told. A sample of notes is none of patients, nor the reverse."""
    with store.read():
        sample = read_sample(store)
        if sample and by in (None, sample.units.goal.by):
            return survey_of(store, sample.units, sample)
        return survey_of(store, read_units(store, Goal(by=by or "note")), None)


def survey_of(store: Store, units: Units, sample: Sample | None) -> TaskSurvey:
    said, answer = units.held, units.answer
    frozen = sampled = np.zeros(len(units), bool)
    firsts = []
    if sample:
        frozen = (sample.places != NONE) & ~sample.uncovered
        sampled = np.append(_random(sample), False)[sample.places]
        said = said.unless(frozen, sample.frozen.take(sample.places))
        answers = store.audits.first_answers(sample.audit.id)
        drawn = (sample.notes[at] for at in np.flatnonzero(sample.counted))
        firsts = [answers[id] for notes in drawn for id in notes if id in answers]
    values = None
    if units.kind.takes_value:
        agree = ~said.is_wrong(answer, units.kind)
        values = Values(_magnitudes(said, units.kind), _magnitudes(answer, units.kind), agree)
    survey = Survey(
        labels=units.not_applicable,
        predicted=said.labels,
        confidence=units.confidence,
        read=units.read,
        answer=answer.labels,
        frozen=frozen,
        sampled=sampled,
        values=values,
    )
    return TaskSurvey(
        survey,
        units.notes,
        units.goal.by,
        is_complete=bool(sample and sampled.any() and not sample.waiting.any()),
        not_blind=sum(not is_blind for is_blind, _ in firsts),
        reviewers=frozenset(who for _, who in firsts),
    )


def _random(sample: Sample) -> Bools:
    """The counted draws, and their share of the units that were read by choice before them.

    Those may have been picked for being hard, and later draws could no longer fall on them. Each
    joins with the chance that they gave the rest of the pool, so that the whole is random.
    """
    counted, size = sample.counted, len(sample.ids)
    missed_by = np.where(counted, 1 - 1 / (size - np.arange(size)), 1)
    chance = 1 - np.cumprod(missed_by[::-1])[::-1]
    luck = np.random.default_rng(sample.audit.origin["seed"]).random(size)
    lots = luck[np.argsort(np.argsort(sample.ids))]
    joins = sample.left & ~sample.drawn & (lots < chance)
    return np.asarray((counted | joins) & sample.read)


def _magnitudes(column: Column, kind: AnswerType) -> Floats:
    return np.array([one and kind.magnitude(one) for one in column.answers], float)
