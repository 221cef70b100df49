"""`bench form`: a codebook filled in through the real workflow, beside what people do today."""

import csv
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from robust_icl_tui.bench.data.datasets import read_rows
from robust_icl_tui.bench.product.form_baselines import names_label, pattern_rule
from robust_icl_tui.bench.product.form_cost import Meter
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.prediction.auto import AutoCommittee
from robust_icl_tui.prediction.calibrating import Calibration
from robust_icl_tui.prediction.committee import Ballot, Seat
from robust_icl_tui.prediction.predictor import Predictor
from robust_icl_tui.prediction.scoring import excerpt
from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.prompts import NO_PASSAGE
from robust_icl_tui.workflow.codebook.editing import tasks_of
from robust_icl_tui.workflow.project import Project

APP, NO_MODEL, COMMONEST, RULE = "the app", "no model", "commonest answer", "pattern rule"
_WRONG_SOURCES = 3
_TOLERANCE, _SURE = 0.01, 0.95


@dataclass(frozen=True, repr=False)
class Record:
    id: str
    text: str
    date: str
    answers: dict[str, Answer]
    """By task. One that is missing is not known."""


@dataclass(frozen=True)
class Form:
    name: str
    tasks: list[NamedTask]
    records: list[Record]


@dataclass(frozen=True)
class Design:
    reviews: int = 40
    notes: int | None = None
    """How many unread notes are scored. None is all the others."""
    examples: int = 0
    """In one right source, and as many in each of three that are always wrong."""


@dataclass
class Trial:
    """One task under one seed."""

    task: NamedTask
    unread: list[Record]
    answers: dict[str, list[Answer | None]] = field(default_factory=dict)
    """By way of answering."""
    shares: dict[str, list[bool]] = field(default_factory=dict)
    meter: Meter | None = None

    @property
    def truths(self) -> list[Answer]:
        return [record.answers[self.task.name] for record in self.unread]


def load_form(folder: Path, other: Path | None = None) -> Form:
    """`other` holds another codebook for the same notes, and the answers of some of them."""
    tasks = list(tasks_of((other or folder) / "codebook.csv"))
    types = {one.name: one.task.answer_type for one in tasks}
    rows, answers = read_rows(folder / "notes.jsonl"), {}
    for row in read_rows(other / "answers.jsonl") if other else rows:
        if not isinstance(given := row.values.get("answers"), dict):
            raise InputError(f"{row.place} needs `answers`, by task.")
        known = {name: types[name].parse(str(given[name])) for name in types if name in given}
        answers[row.string("id")] = known
    records = [
        Record(id, row.string("text"), row.optional("date") or "", answers[id])
        for row in rows
        if (id := row.string("id")) in answers
    ]
    return Form(folder.name, tasks, records)


def run(
    form: Form,
    task: NamedTask,
    design: Design,
    seed: int,
    engines: tuple[Engine, Engine | None],
    progress: Progress,
) -> Trial:
    """`engines` are one for the embedder, and one for the language model if that is used.

    The unread notes come from the end of the seed's order, so other designs score the same ones.
    """
    order = np.random.default_rng(seed).permutation(len(form.records))
    known = [form.records[at] for at in order if task.name in form.records[at].answers]
    taught = design.reviews + design.examples
    if len(known) <= taught:
        raise InputError(f"{task.name} has {len(known)} labelled notes: too few for {taught}.")
    reviews, unread = known[: design.reviews], known[taught:][-(design.notes or len(known)) :]
    examples = _deal(task, known[design.reviews : -len(unread)], design.examples, seed)
    trial, answers = Trial(task, unread), [one.answers[task.name] for one in reviews]
    commonest = Counter(answers).most_common(1)[0][0] if answers else None
    trial.answers[COMMONEST] = [commonest] * len(unread)
    trial.answers[RULE] = _by_rule(task, reviews, unread, commonest)
    embedder, model = engines
    with _study(form, task, reviews, unread, examples, embedder, seed) as project:
        project.predict_without_model()
        notes = [project.note(one.id) for one in unread]
        trial.answers[NO_MODEL] = [note.suggested for note in notes]
    if model:
        trial.meter = meter = Meter(model, progress)
        with _study(form, task, reviews, unread, examples, meter, seed) as project:
            project.predict(progress=meter.hear)
            notes = [project.note(one.id) for one in unread]
            trial.answers[APP] = [note.suggested for note in notes]
            _ablate(project, notes, trial)
    _describe(notes, trial)
    return trial


def is_right(task: Task, answer: Answer | None, truth: Answer) -> bool:
    """A number is right to within 1%, unless its task has a tolerance."""
    kind = task.answer_type
    if kind.has_mean and answer and not task.tolerance and answer.value and truth.value:
        return abs(float(answer.value) - float(truth.value)) <= _TOLERANCE * abs(float(truth.value))
    return kind.matches(answer, truth)


def figures(trials: Sequence[Trial]) -> dict[str, dict[str, float]]:
    """For one task, over all its seeds: each measure, by way of answering."""
    task, truths = trials[0].task.task, [truth for one in trials for truth in one.truths]
    found: dict[str, dict[str, float]] = {}
    for way in trials[0].answers:
        said = [answer for one in trials for answer in one.answers[way]]
        right = [is_right(task, *pair) for pair in zip(said, truths, strict=True)]
        found.setdefault("accuracy", {})[way] = float(np.mean(right))
        if task.positive is not None and not task.answer_type.takes_value:
            called = np.array([answer == Answer(task.positive) for answer in said])
            actual = np.array([truth.label == task.positive for truth in truths])
            hits = int((called & actual).sum())
            for name, out_of in (
                ("F1 of the positive label", (called.sum() + actual.sum()) / 2),
                ("positives found", actual.sum()),
                ("precision", called.sum()),
            ):
                found.setdefault(name, {})[way] = hits / max(float(out_of), 1)
    for name in trials[0].shares:
        if outcomes := [outcome for one in trials for outcome in one.shares[name]]:
            found.setdefault("share", {})[name] = float(np.mean(outcomes))
    return found


def _by_rule(
    task: NamedTask, reviews: Sequence[Record], unread: Sequence[Record], otherwise: Answer | None
) -> list[Answer | None]:
    """Whichever of its two forms is right on more of the reviews."""

    def answer(record: Record, strict: bool) -> Answer | None:
        return pattern_rule(task.task, record.text, strict=strict) or otherwise

    def right(strict: bool) -> int:
        return sum(answer(one, strict) == one.answers[task.name] for one in reviews)

    strict = right(True) > right(False)
    return [answer(one, strict) for one in unread]


def _describe(notes: Sequence[Note], trial: Trial) -> None:
    task, pairs = trial.task.task, list(zip(notes, trial.truths, strict=True))
    trial.shares["wrong, of the sure"] = [
        not is_right(task, note.suggested, truth)
        for note, truth in pairs
        if (note.confidence or 0) >= _SURE
    ]
    if task.answer_type.takes_value:
        trial.shares["among the first three"] = [
            any(is_right(task, one.answer, truth) for one in note.candidates[:3])
            for note, truth in pairs
        ]


def _ablate(project: Project, notes: Sequence[Note], trial: Trial) -> None:
    """From the run's own scores. Where the model was not asked, the app's answer stands."""
    store, task = project.store, trial.task.task
    ballots = store.prompts.ballots(note.id for note in notes if note.spans != NO_PASSAGE)
    trial.shares["put to the model"] = [note.id in ballots for note in notes]
    trial.shares["put to a further prompt"] = [len(ballots.get(note.id, ())) > 1 for note in notes]
    committee = Predictor(store, project.engine(), quiet).committee()
    if not isinstance(committee, AutoCommittee):
        return
    variants: dict[str, Callable[[Ballot], int]] = {
        "the model alone": lambda one: int(
            Calibration().probabilities(one.scores[0], task).argmax()
        ),
        "the model alone, calibrated": lambda one: int(committee.views(one)[0].argmax()),
        "without the vote": lambda one: committee.conclude(one)[0].label,
    }
    trial.shares["passages hold the label"] = held = []
    for note, truth in zip(notes, trial.truths, strict=True):
        ballot = None
        if note.id in ballots:
            seat, pair = Seat(*ballots[note.id][:1] * 2), (ballots[note.id][0], note.text_id)
            scores = committee.scoring.stored_scores([pair])[pair]
            ballot = Ballot(note, [seat], 1, [scores], [committee.calibration(seat)])
        for name, variant in variants.items():
            answer = Answer(variant(ballot)) if ballot else note.suggested
            trial.answers.setdefault(name, []).append(answer)
        if names_label(task, truth.label, note.text.body):
            passages = excerpt(note.text, committee.reader.passages(note.text_id, note.text))
            held.append(names_label(task, truth.label, passages.body))


def _deal(task: NamedTask, spare: Sequence[Record], size: int, seed: int) -> list[list[str]]:
    """The wrong sources label other notes than the right one, as far as there are any."""
    rng, kind = np.random.default_rng(seed), task.task.answer_type
    rows = [[one.text, kind.format(one.answers[task.name]), "right"] for one in spare[:size]]
    others, answers = (
        spare[size:] or spare,
        list(dict.fromkeys(one.answers[task.name] for one in spare)),
    )
    for source in range(_WRONG_SOURCES if size else 0):
        for at in np.resize(rng.permutation(len(others)), size).tolist():
            wrong = [one for one in answers if one != others[at].answers[task.name]]
            given = kind.format(wrong[rng.integers(len(wrong))])
            rows.append([others[at].text, given, f"wrong {source + 1}"])
    return rows


@contextmanager
def _study(
    form: Form,
    task: NamedTask,
    reviews: Sequence[Record],
    unread: Sequence[Record],
    examples: Sequence[Sequence[str]],
    engine: Engine,
    seed: int,
) -> Iterator[Project]:
    """A project of the whole codebook, narrowed to one task, made from files as a user's is."""
    with tempfile.TemporaryDirectory(prefix="robust-icl-") as folder:

        def table(name: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Path:
            with Path(folder, f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header, *rows])
                return Path(file.name)

        with Project.create(Path(folder, "bench.db"), codebook=form.tasks, engine=engine) as whole:
            rows = [(one.id, one.text, one.date) for one in (*reviews, *unread)]
            whole.add_notes(table("notes", ("id", "text", "date"), rows))
            project = whole.of_task(task.name)
            project.configure(seed=seed)
            if examples:
                project.add_examples(table("examples", ("text", task.name, "source"), examples))
            if reviews:
                written = task.task.answer_type.format
                answers = [(one.id, written(one.answers[task.name])) for one in reviews]
                project.add_reviews(table("reviews", ("id", f"review_{task.name}"), answers))
            yield project
