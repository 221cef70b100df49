"""`bench findings`: yes/no questions through the real workflow, with no language model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from robust_icl_tui.bench.data.findings import NO, YES, Findings
from robust_icl_tui.bench.harness import add_notes, throwaway_project
from robust_icl_tui.bench.product import findings_cases as cases
from robust_icl_tui.bench.product.findings_baselines import WordSvm, keyword_rule
from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.voters.fitting import fit_voters
from robust_icl_tui.method.voters.sentences import SentenceFeatures
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.prediction.training import gather, judge_sources, stacked, teach
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow import review_order, reviewing
from robust_icl_tui.workflow.evidence import evidence

APP, RULE, SVM = "app", "keyword rule", "SVM"
REVIEWS, OWN_ORDER_REVIEWS, AT_ONCE, RECALL, SURE = 20, 40, 10, 0.95, 0.95
_MEASURES = {"likeliest": "notes read to find 95%", "evidence": "share marked rightly"}


@dataclass(frozen=True)
class Question:
    data: Findings
    finding: str
    seed: int
    engine: Engine
    ablation: bool = False

    def task(self, terms: bool) -> Task:
        return self.data.task(self.finding, terms=terms)


@dataclass
class Score:
    """One finding's figures for one seed."""

    figures: dict[str, float]
    """By method: an F1, a count of notes read, or a share of evidence."""
    sure: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each answer, how many predictions were sure of it, and how many of those wrongly."""


class _Study:
    """A project and its simulated reviewer. Note i has the id i + 1."""

    def __init__(self, scoring: Scoring, truth: Bools) -> None:
        self.scoring, self.store, self.truth = scoring, scoring.store, truth
        self.read: list[int] = []

    def review(self, note_ids: Sequence[int], *, fair: bool) -> None:
        with self.store.write():
            for note in self.store.notes.get(note_ids):
                self.read.append(note.id - 1)
                label = YES if self.truth[note.id - 1] else NO
                reviewing.review(self.store, note, label, fair=fair)

    def chances(self) -> Floats:
        return refresh(self.scoring, final=True).probabilities[:, YES]


@contextmanager
def _study(asked: Question, terms: bool, case: cases.Case, size: int | None) -> Iterator[_Study]:
    task, notes = asked.task(terms), case.notes[:size]
    with throwaway_project(asked.engine, task, case.examples, notes, seed=asked.seed) as project:
        yield _Study(Scoring(project.store, asked.engine, quiet), case.truth)


def from_examples(asked: Question, deal: Callable[..., cases.Case], terms: bool = False) -> Score:
    """Twenty notes are reviewed as they come. The rest are unseen."""
    case = deal(asked.data, asked.finding, asked.seed)
    with _study(asked, terms, case, None) as study:
        study.review(range(1, REVIEWS + 1), fair=True)
        return _scored(asked, case, study, REVIEWS)


def in_own_order(asked: Question, terms: bool = False) -> Score:
    """Half of the notes are open to review. The other half is imported afterwards, and scored."""
    case = cases.without_examples(asked.data, asked.finding, asked.seed)
    half = len(case.notes) // 2
    with _study(asked, terms, case, half) as study:
        for _ in range(OWN_ORDER_REVIEWS):
            study.chances()
            study.review(review_order.most_useful(study.store, 1), fair=False)
        add_notes(study.store, asked.task(terms), case.notes[half:], first=half)
        return _scored(asked, case, study, half)


def likeliest_first(asked: Question) -> Score:
    """Notes read, ten between refits, until 95% are found. The SVM is handed one of each label."""
    case = cases.without_examples(asked.data, asked.finding, asked.seed)
    truth, wanted = case.truth, np.ceil(RECALL * case.truth.sum())
    with _study(asked, False, case, None) as study:
        while truth[study.read].sum() < wanted:
            study.chances()
            study.review(review_order.likeliest(study.store, YES, AT_ONCE), fair=False)
    svm, read = WordSvm(case.notes), np.array([truth.argmax(), truth.argmin()])
    while truth[read].sum() < wanted:
        margins = svm.margins(read, truth[read])
        margins[read] = -np.inf
        read = np.append(read, np.argsort(-margins, kind="stable")[:AT_ONCE])
    ruled = np.argsort(~keyword_rule(case.notes, asked.data.term(asked.finding)), kind="stable")
    orders = {APP: np.array(study.read), RULE: ruled, SVM: read}
    return Score(
        {
            name: int(np.searchsorted(truth[own].cumsum(), wanted)) + 1
            for name, own in orders.items()
        }
    )


def marked_sentences(asked: Question) -> Score:
    """Among true positives, how often most of the first marked sentence is one of the dataset's."""
    case = cases.with_examples(asked.data, asked.finding, asked.seed, natural=True)
    hits, chance = [], []
    with _study(asked, False, case, None) as study:
        found = np.flatnonzero((study.chances() > 0.5) & case.truth)
        for note in study.store.notes.get(found + 1):
            key = np.zeros(len(note.text.body), bool)
            for start, end, finding in asked.data.evidence[case.rows[note.id - 1]]:
                key[start:end] |= finding == asked.finding
            marked = evidence(study.store, note).sentences
            hits.append(bool(marked) and key[slice(*marked[0])].mean() > 0.5)
            chance.append(key.mean())
    return Score({APP: float(np.mean(hits)), "chance": float(np.mean(chance))} if hits else {})


def _scored(asked: Question, case: cases.Case, study: _Study, first: int) -> Score:
    """On the notes from `first` on. The SVM gets the same labels."""
    chances, truth = study.chances()[first:], case.truth[first:]
    texts: list[Text] = [*case.notes, *(example.text for example in case.examples)]
    rows: Ints = np.append(np.array(study.read, int), np.arange(len(case.notes), len(texts)))
    given = np.append(case.truth, np.array([one.label == YES for one in case.examples], bool))
    said = {
        APP: chances > 0.5,
        RULE: keyword_rule(case.notes[first:], asked.data.term(asked.finding)),
        SVM: WordSvm(texts).margins(rows, given[rows])[first : len(case.notes)] > 0,
    }
    if asked.ablation:
        said |= {name: own[first:] for name, own in ablate(study.scoring, asked.seed).items()}
    yes, no = chances >= SURE, chances <= 1 - SURE
    return Score(
        {name: f1(own, truth) for name, own in said.items()},
        {
            "yes": (int(yes.sum()), int((yes & ~truth).sum())),
            "no": (int(no.sum()), int((no & truth).sum())),
        },
    )


def ablate(scoring: Scoring, seed: int) -> dict[str, Bools]:
    """What the notes would be given with a part of the method left out, from the same labels."""
    data = gather(scoring, seed, embed=True)
    fitted = teach(data, judge_sources(data) if len(data.examples) else None)
    voters = fitted.ensemble.voters
    features, labelled = voters.features, voters.labelled
    uncued = {YES: SentenceFeatures.of(features.corpus, np.zeros(0))}
    closer = replace(voters, words=None, embeddings=None)
    variants = {
        "words alone": replace(voters, sentences={}, mentions=None, nearby=None, embeddings=None),
        "no sentences": replace(voters, sentences={}),
        "sentences alone": replace(closer, mentions=None, nearby=None),
        "mentions alone": replace(closer, sentences={}, nearby=None),
        "no question or terms": fit_voters(replace(features, cues=uncued, mentions=None), labelled),
    }
    notes = scoring.store.texts.of_notes()[1]
    return {
        name: replace(fitted, ensemble=stacked(data, own)).probabilities(notes)[:, YES] > 0.5
        for name, own in variants.items()
    }


def f1(said: Bools, truth: Bools) -> float:
    return float(2 * (said & truth).sum() / max(said.sum() + truth.sum(), 1))


SETTINGS: dict[str, Callable[[Question], Score]] = {
    "examples": partial(from_examples, deal=cases.with_examples),
    "wrong-sources": partial(from_examples, deal=partial(cases.with_examples, wrong_sources=3)),
    "examples-terms": partial(from_examples, deal=cases.with_examples, terms=True),
    "own-order": in_own_order,
    "own-order-terms": partial(in_own_order, terms=True),
    "charts": partial(from_examples, deal=cases.charts),
    "charts-terms": partial(from_examples, deal=cases.charts, terms=True),
    "likeliest": likeliest_first,
    "evidence": marked_sentences,
}


def usual_settings(data: Findings) -> list[str]:
    if any(data.evidence):
        return ["evidence", "examples"]
    if len(data.truth) == 1:
        return ["likeliest"]
    return [name for name in SETTINGS if name != "evidence"]


def summarize(setting: str, scores: dict[str, list[Score]]) -> dict[str, Any]:
    """From each finding's seeds. Notes read are summed over findings, and the rest averaged."""
    every = [score for own in scores.values() for score in own]
    methods = dict.fromkeys(name for score in every for name in score.figures)
    each = {
        finding: {
            name: float(np.mean(found))
            for name in methods
            if (found := [score.figures[name] for score in own if name in score.figures])
        }
        for finding, own in scores.items()
    }
    measure = _MEASURES.get(setting, "F1")
    combine = np.sum if setting == "likeliest" else np.mean
    figures = {
        name: float(combine([own[name] for own in each.values() if name in own]))
        for name in methods
    }
    sure = {}
    for answer in every[0].sure:
        count, wrong = np.sum([score.sure[answer] for score in every], axis=0).tolist()
        sure[answer] = {"predictions": count, "wrong": wrong}
    return {"setting": setting, "measure": measure, "all": figures, "findings": each, "sure": sure}
