"""`bench robust`: a simulated reviewer against the real workflow, with sources of known quality."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from robust_icl_tui.bench.cached import CachedEngine, cache_file
from robust_icl_tui.bench.data import scenarios
from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.bench.harness import notes_of, throwaway_project
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.catalog.finding import find_embedder
from robust_icl_tui.inference.engine import LocalEngine
from robust_icl_tui.inference.interface import Engine, Hardware, Scores
from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.voting import majority
from robust_icl_tui.prediction.auto import AutoCommittee
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.committee import Ballot
from robust_icl_tui.prediction.learning import learn
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.notes import Note
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.project import Project

FULL = "no early stop"


def ablate(
    predictor: Predictor, notes: Sequence[Note], *, whole_committee: bool
) -> dict[str, list[int]]:
    """The labels under each variant. `whole_committee` first asks the prompts that were spared."""
    committee, scoring = predictor.committee(), predictor.scoring
    assert isinstance(committee, AutoCommittee)
    ballots = committee.convene(notes, batch=True)
    asked = {one.note.id: one.seats if whole_committee else one.seats[:1] for one in ballots}
    pairs = [(seat.prompt_id, b.note.text_id) for b in ballots for seat in asked[b.note.id]]
    found = committee.reader.scores(pairs, scoring.telling("Asking the whole committee"))
    answers = []
    for ballot in ballots:
        for seat in asked[ballot.note.id]:
            if isinstance(scores := found[seat.prompt_id, ballot.note.text_id], Scores):
                ballot.scores.append(scores)
                ballot.calibrations.append(committee.calibration(seat))
        answers.append(_answers(committee, ballot, whole_committee) if ballot.scores else {})
    return {name: [own.get(name, -1) for own in answers] for name in max(answers, key=len)}


def _answers(committee: AutoCommittee, ballot: Ballot, whole_committee: bool) -> dict[str, int]:
    raw = np.array(
        [Calibration().probabilities(scores, committee.task) for scores in ballot.scores]
    )
    fused, committee_scores = committee.conclude(ballot)
    answers = {
        "one trusted prompt": int(raw[0].argmax()),
        "one trusted prompt, calibrated": int(committee.views(ballot)[0].argmax()),
    }
    if whole_committee:
        answers["committee, uncalibrated"] = majority(raw)
        mix = committee.task.answer_type.shares(committee.learned.fit.mix.tolist(), len(raw[0]))
        answers["committee alone"] = int((np.log(mix) + committee_scores).argmax())
    answers |= {f"{name} alone": label for name, label in fused.voter_labels.items()}
    if voters := committee.learned.voters:
        answers["without the language model"] = voters.answers([ballot.note.text_id])[0].label
    answers[FULL if whole_committee else "one prompt on every note"] = fused.label
    return answers


VOTER = "voter"
"""Not a strategy: trust and the fitted voters, with no language model."""


@dataclass(frozen=True)
class Experiment:
    noise: str
    strategy: str
    seed: int
    examples: int = 1000
    reviews: int = 20
    notes: int | None = 100
    online: bool = False
    """Predict each note before its review, as in the app. Otherwise they come as a file."""
    ablation: bool = False
    time_refit: bool = False


@dataclass(frozen=True)
class SourceResult:
    examples: int
    accuracy: float
    trust: float | None
    low: float | None
    high: float | None
    unreliable: bool


@dataclass
class Run:
    experiment: Experiment
    truths: list[int]
    labels: list[int] = field(default_factory=list)
    """-1 for a note that failed."""
    confidences: list[float] = field(default_factory=list)
    sources: list[SourceResult] = field(default_factory=list)
    prompts_a_note: float | None = None
    refit_seconds: float | None = None
    swap_named: bool | None = None
    variants: dict[str, list[int]] = field(default_factory=dict)
    """The labels that other ways of answering give to the same notes."""


def embedder_only(cache: Path | None) -> Engine:
    """An engine whose language model is never started."""
    engine = LocalEngine(Path(), "none", DEFAULT_EMBEDDER, find_embedder, Hardware())
    return CachedEngine(engine, cache_file(cache))


def unseen_notes(scenario: scenarios.Scenario, experiment: Experiment) -> list[Item]:
    """Where there are enough, neighbouring seeds get notes that do not overlap."""
    if experiment.notes is None:
        return scenario.unseen
    lanes = int(np.clip(len(scenario.unseen) // (2 * experiment.notes), 1, 4))
    own = [
        item for item in scenario.unseen if item.text.digest[0] % lanes == experiment.seed % lanes
    ]
    return own[: experiment.notes]


def run(dataset: Dataset, experiment: Experiment, engine: Engine, progress: Progress) -> Run:
    scenario = scenarios.build(
        dataset, experiment.noise, experiment.seed, experiment.examples, experiment.reviews
    )
    unseen = unseen_notes(scenario, experiment)
    result = Run(experiment, [item.answer for item in unseen])
    texts = [item.text for item in (*scenario.reviews, *unseen)]
    with throwaway_project(engine, dataset.task, scenario.examples, texts) as project:
        store, notes = project.store, notes_of(project)
        if experiment.strategy != VOTER:
            project.configure(strategy=experiment.strategy, seed=experiment.seed)
        predictor = Predictor(store, engine, progress)
        for note, item in zip(notes, scenario.reviews, strict=False):
            if experiment.online and experiment.strategy != VOTER:
                predictor.predict([note.id], lambda _: None)
            reviewing.review(store, store.notes.get([note.id])[0], item.answer)
        if experiment.strategy == VOTER:
            _ask_voters(project, predictor.scoring, scenario, notes[experiment.reviews :], result)
            return result
        predictor.run()
        predicted = store.notes.get(note.id for note in notes[experiment.reviews :])
        result.labels = [-1 if note.suggestion is None else note.suggestion for note in predicted]
        result.confidences = [note.confidence or 0 for note in predicted]
        asked = [len(store.predictions.votes(note.id)) for note in predicted]
        result.prompts_a_note = float(np.mean(asked))
        _judge_sources(project, scenario, result)
        if experiment.strategy == "auto":
            result.variants = ablate(predictor, predicted, whole_committee=experiment.ablation)
    return result


def _ask_voters(
    project: Project,
    scoring: Scoring,
    scenario: scenarios.Scenario,
    unseen: Sequence[Note],
    result: Run,
) -> None:
    def probabilities() -> Floats:
        voters = learn(scoring, result.experiment.seed, referee=False).voters
        assert voters
        return voters.probabilities(note.text_id for note in unseen)

    everyone = probabilities()
    result.labels, result.confidences = everyone.argmax(1).tolist(), everyone.max(1).tolist()
    _judge_sources(project, scenario, result)
    if result.experiment.time_refit:
        started = time.perf_counter()
        learn(scoring, result.experiment.seed, referee=False)  # as after a review: all is embedded
        result.refit_seconds = time.perf_counter() - started
    if result.experiment.noise in ("unlike", "colluding", "swap"):
        for source in scenario.accuracy.keys() - scenario.clean:
            project.exclude(source)
        result.variants["clean sources only"] = probabilities().argmax(1).tolist()


def _judge_sources(project: Project, scenario: scenarios.Scenario, result: Run) -> None:
    for source in project.sources():
        ends = (source.trust, source.trust_low, source.trust_high)
        truth, unreliable = scenario.accuracy[source.name], source.verdict == "unreliable"
        result.sources.append(SourceResult(source.examples, truth, *ends, unreliable))
        if (swap := scenario.swap) and swap.source == source.name:
            names = project.task.names
            result.swap_named = (names[swap.true], names[swap.given]) in source.swaps
