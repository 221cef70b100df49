"""The blind audit: freezing the predictions, drawing the sample, and withdrawing it."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.files.writing import TABLE_SUFFIXES, Cell, check_target, named_last, write_table
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.audit.certificate import AuditPlan, least_size, round_size
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.store.audits import Audit
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import models, reviewing
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.exporting import refuse_project
from robust_icl_tui.workflow.set_size import majority
from robust_icl_tui.workflow.set_size.certificate import check_share
from robust_icl_tui.workflow.set_size.rejudging import rejudge

CONFIDENCE = 0.95
USUAL_SIZE = 200


@dataclass(frozen=True)
class Prospect:
    """What a new audit would cover and need."""

    notes: int
    left_out: int
    """Notes that are pending, or failed."""
    attempt: int
    least: int | None
    """The size that the bound needs if no error turns up. None if no size is enough."""
    size: int
    """The size to suggest."""


@dataclass(frozen=True)
class Drawn:
    """The sample, as it stands after `audit`."""

    notes: int
    size: int
    unanswered: int
    is_new: bool
    remarks: tuple[str, ...]


def latest(store: Store) -> Audit | None:
    return next(reversed(store.audits.in_force()), None)


def require(store: Store) -> Audit:
    if not (audit := latest(store)):
        raise ProjectError("The audit has been withdrawn.")
    return audit


def current(store: Store) -> Audit | None:
    """The audit that `audit` goes on with. A certified one gives way to newly predicted notes."""
    audit = latest(store)
    if audit and audit.certificate and not audit.unanswered and store.audits.candidates():
        return None
    return audit


def prospect(store: Store, max_error: float | None = None) -> Prospect:
    audits = store.audits
    with store.read():
        notes, counts = audits.candidates(), store.notes.counts()
        attempt = 1 + (audits.attempts(notes[0][0], notes[-1][0]) if notes else 0)
    least = least_size(len(notes), max_error, CONFIDENCE, attempt) if max_error else None
    # The least size allows no error at all, which few audits achieve.
    size = min(max(USUAL_SIZE, round_size(3 * (least or 0))), -(-len(notes) // 2))
    left_out = counts["pending"] + counts["failed"]
    return Prospect(len(notes), left_out, attempt, least, max(size, least or 0))


def begin(
    store: Store,
    path: Path | None,
    engine: Callable[[], Engine],
    *,
    size: int | None = None,
    max_error: float | None = None,
    force: bool = False,
    progress: Progress = quiet,
) -> Drawn:
    """`audit`, with the last reviews first applied to the predictions that a new one freezes."""
    if path:
        check_target(path, force, TABLE_SUFFIXES)
    if current(store) is None and store.predictions.behind(store.log.revision()):
        from robust_icl_tui.prediction.predicting import Predictor

        Predictor(store, engine(), progress).reweigh()
    return audit(store, path, size=size, max_error=max_error, force=force)


def audit(
    store: Store,
    path: Path | None = None,
    *,
    size: int | None = None,
    max_error: float | None = None,
    force: bool = False,
) -> Drawn:
    """Start an audit, or extend the current one to `size`. If `path` fails, nothing changes."""
    _check_size(size)
    if max_error is not None:
        check_share("The error bound", max_error)
    with named_last(), store.write():
        before = current(store)
        remarks = list(_extend(store, before, size) if before else _start(store, size, max_error))
        now = require(store)
        plan = AuditPlan(**now.plan)
        if max_error:
            remarks.append(describe_least(plan.population, max_error, plan.attempt))
        commonest = majority.expected(store) if now.unanswered else None
        if commonest and commonest.passes(max_error or majority.LOOSEST_USUAL_BOUND):
            remarks.append(f"{commonest.warning} Protect the labels that matter when you certify.")
        if path:
            _write_sample(store, now, path, force)
    return Drawn(plan.population, now.sampled, now.unanswered, before is None, tuple(remarks))


@named_last()
def go_on(
    store: Store, path: Path | None = None, *, size: int | None = None, force: bool = False
) -> Drawn:
    """`audit` for the latest audit, whatever has been predicted since. It starts none."""
    _check_size(size)
    with store.write():
        remarks = tuple(_extend(store, require(store), size))
        now = require(store)
        if path:
            _write_sample(store, now, path, force)
    return Drawn(now.plan["population"], now.sampled, now.unanswered, False, remarks)


def read_share(typed: str) -> float:
    """From 0.05 or 5%."""
    typed = typed.strip()
    try:
        share = float(f"{typed[:-1].strip()}e-2" if typed.endswith("%") else typed)
    except ValueError:
        share = 0
    check_share("The number", share)
    return share


def describe_least(notes: int, max_error: float, attempt: int) -> str:
    bound = f"{100 * max_error:g}%"
    if (least := least_size(notes, max_error, CONFIDENCE, attempt)) is None:
        return f"There are too few notes ({notes:,}) for a bound of {bound}. Review them instead."
    needed = count(least, "audited note")
    return f"A bound of {bound} needs at least {needed}, and more if errors turn up."


def next_note(store: Store, audit: Audit) -> tuple[Note | None, int]:
    """The first note of the sample that awaits an answer, and how many do.

    It comes without its other columns and its comment, which may hold an earlier label.
    """
    with store.read():
        waiting = store.audits.sample(audit.id, unanswered=True)
        bare = (replace(one, extra={}, comment="") for one in store.notes.get(waiting[:1]))
        return next(bare, None), len(waiting)


def add_comment(store: Store, note_id: int, comment: str) -> None:
    """Keep what the note's comment said before, which an auditor cannot see."""
    with store.write():
        for note in store.notes.get([note_id]):
            store.notes.annotate(note_id, None, " · ".join(filter(None, (note.comment, comment))))


def answer(store: Store, note: Note, label: int | None) -> None:
    """Give a sampled note its blind answer. None is "cannot tell"."""
    with store.write():
        if not any(now.hidden for now in store.notes.get([note.id])):
            raise ProjectError("This note is no longer waiting in the audit. Go on with the next.")
        reviewing.review(store, note, label)


def take_back(store: Store, note_id: int) -> None:
    """Undo a slip. The caller vouches that it has not shown the note's prediction since."""
    with store.write():
        if not (review_id := store.audits.undisclosed_answer(note_id)):
            raise ProjectError(
                "This answer cannot be taken back, as its prediction may have been seen since. "
                "Review the note again to correct its label."
            )
        store.reviews.undo(review_id, note_id)
        rejudge(store)


def outdated(store: Store) -> int:
    """The frozen notes whose prediction has gone stale. Only a withdrawal lets it be redone."""
    return sum(audit.outdated for audit in store.audits.in_force())


def rewordings(store: Store) -> list[str]:
    """A sentence for each audited question that the project now asks in other words."""
    audits = store.audits.in_force()
    asked = dict.fromkeys(store.wordings.get(one.origin["wording_id"]).question for one in audits)
    asked.pop(store.task.question, None)
    return [f"The audited predictions answered an earlier wording: “{one}”." for one in asked]


def to_withdraw(store: Store) -> list[Audit]:
    """The outdated audits or, if none is, the latest."""
    audits = store.audits.in_force()
    return [audit for audit in audits if audit.outdated] or audits[-1:]


def describe_withdrawal(store: Store) -> str:
    """What the user should know before agreeing to `withdraw`. Empty with no audit."""
    if lost := claims.describe_loss(store):
        return lost
    if not (audits := to_withdraw(store)):
        return ""
    if not any(store.audits.was_answered(audit.id) for audit in audits):
        return "The sample will be dropped. It has no answers yet."
    accepted = sum(audit.certificate["accepted"] for audit in audits if audit.certificate)
    lost = f"The certificate of {count(accepted, 'accepted note')}" if accepted else "The audit"
    return (
        f"{lost} will be withdrawn. Its answers are kept as reviews. A later audit of these notes "
        "needs a new sample, and a larger one."
    )


def withdraw(store: Store) -> int:
    """End `to_withdraw`'s audits and certificates. Answers stay. Gives the notes set free."""
    with store.write():
        if store.audits.sequential.in_force():
            return claims.end_audit(store, "withdrawn")
        audits = to_withdraw(store)
        if not audits:
            raise ProjectError("There is no audit to withdraw.")
        for audit in audits:
            store.audits.withdraw(audit.id)
    return sum(audit.plan["population"] for audit in audits)


def _check_size(size: int | None) -> None:
    if size is not None and size < 1:
        raise InputError("The audit's size must be 1 or more.")


def _start(store: Store, size: int | None, max_error: float | None) -> Iterator[str]:
    audits, ahead = store.audits, prospect(store, max_error)
    if audits.sequential.in_force():
        raise ProjectError(
            "An audit that `finish` began is in force, and a note can be in only one. Go on with "
            "`finish`, or end it with `robust-icl-tui withdraw`."
        )
    if not ahead.notes:
        raise ProjectError(
            "No unreviewed note has a prediction to audit. Run `robust-icl-tui predict` first."
        )
    note_ids, keys = zip(*audits.candidates(), strict=True)
    settings = read_settings(store)
    # The notes go into the seed, or projects of one size would all sample the same rows.
    seed = int.from_bytes(hashlib.sha256(json.dumps([settings.seed, keys]).encode()).digest()[:6])
    labels = len(store.task.labels)
    plan = AuditPlan(ahead.notes, min(size or ahead.size, ahead.notes), labels, ahead.attempt)
    origin = {
        "model": Path(models.model_name(store)).name,
        "model_hash": store.state.get("fingerprint"),
        "wording_id": store.wordings.latest_id(),
        "settings": asdict(settings),
        "prompts": audits.voters(note_ids),
        "reviews": len(store.reviews.lessons()),
        "seed": seed,
    }
    audits.freeze(np.random.default_rng(seed).permutation(note_ids).tolist(), asdict(plan), origin)
    if audits.sequential.goal():
        audits.sequential.set_goal(None)
        yield "The goal that `finish` was given is dropped, as this audit takes its place."
    if ahead.left_out:
        yield f"{count(ahead.left_out, 'note')} with no prediction yet will be left out."
    if plan.size == plan.population:
        yield "The sample holds every note, so none will be left to accept."
    if plan.attempt > 1:
        yield "These notes were audited before, so this audit is judged more strictly."


def _extend(store: Store, audit: Audit, size: int | None) -> Iterator[str]:
    audits, plan = store.audits, AuditPlan(**audit.plan)
    size = min(size or audit.sampled, plan.population)
    if size < audit.sampled:
        raise InputError(
            f"The sample has {count(audit.sampled, 'note')} already, and cannot shrink. --size is "
            "its whole size: give a larger one, or leave it out for the same sample."
        )
    if size > audit.sampled:
        if not audits.was_answered(audit.id):
            plan = replace(plan, size=size)
        audits.extend(audit.id, size, asdict(plan))
    if size not in (plan.size, round_size(size)):
        yield (
            f"An extended sample is judged at set sizes only. The next is {round_size(size):,}, "
            "and the notes since the last one count once you reach it."
        )
    if audit.outdated:
        yield "The frozen predictions are outdated. To redo them, run `robust-icl-tui withdraw`."


def _write_sample(store: Store, audit: Audit, path: Path, force: bool) -> None:
    """The whole sample, with the answers given so far, so that nobody gives them twice."""
    refuse_project(store, path)
    task = store.task
    columns = task.answer_set.columns

    def row(note: Note) -> list[Cell]:
        lettered = zip(CHOICE_LETTERS, note.text.choices, strict=False)
        choices = "\n".join(f"{letter}. {choice}" for letter, choice in lettered)
        label = note.review_label
        given = None if label is None else task.answer_set.symbols[label]
        if label is None and not note.hidden:
            given = None if task.find("cannot tell") is not None else "cannot tell"
        return [note.key, note.text.body, *(choices for _ in columns), given]

    header = ["id", "text", *columns, "review_label"]
    notes = store.notes.get(store.audits.sample(audit.id))
    written = write_table(path, header, map(row, notes), force=force)
    store.log.append("export", of="audit", rows=written, with_text=True)
