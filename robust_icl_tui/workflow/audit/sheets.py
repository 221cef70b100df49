"""The cycle by spreadsheets: `finish`, and `audit` and `certify` for a sample of a set size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.files.writing import TABLE_SUFFIXES, Cell, check_target, named_last
from robust_icl_tui.method.audit import budget
from robust_icl_tui.method.audit.goal import Goal, risk_of
from robust_icl_tui.method.audit.sequential import Design, least_draws
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit import claims, cycle, goals, messages
from robust_icl_tui.workflow.audit.cycle import AuditCycle, Predict
from robust_icl_tui.workflow.audit.goals import Wish, percent, whose
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.audit.progress import GoalProgress, read_progress
from robust_icl_tui.workflow.exports import saving

USUAL_SIZE, _LOOSEST_USUAL = 200, 0.1


@dataclass(frozen=True)
class Step:
    """What one call of `finish` or `audit` did."""

    written: int
    """The notes in the file. With none, every goal is reached and no file was written."""
    cycle: AuditCycle
    tasks: list[GoalOutcome]
    remarks: list[str]

    @property
    def done(self) -> bool:
        return self.cycle.next == "done"

    @property
    def is_audit(self) -> bool:
        return self.cycle.next == "audit"

    def __str__(self) -> str:
        several = len(self.tasks) > 1
        said = [
            f"{one.progress.name}: " * several + one.summary
            for one in self.tasks
            if one.claim or not one.progress.goal.is_fixed
        ]
        return "\n".join(said + [messages.of_study(self.cycle)] * (several or not said))

    def as_json(self) -> dict[str, Any]:
        stage = "done" if self.done else "audit" if self.is_audit else "review"
        tasks, seconds = list(map(_as_json, self.tasks)), self.cycle.seconds_left
        study = {
            "done": self.done,
            "stage": stage,
            "written": self.written,
            "read_in_all": self.cycle.read,
            "remaining_in_all": self.cycle.remaining and self.cycle.remaining.likely,
            "hours_left": seconds and round(seconds / 3600, 2),
        }
        return (tasks[0] if len(tasks) == 1 else {}) | study | {"tasks": tasks}


@dataclass(frozen=True)
class Certificate:
    """A claim that `certify` issued."""

    claim: str
    issued: str
    max_error: float
    confidence: float
    error_bound: float
    """The bound reached, which is at most `max_error`."""
    accepted: int
    audited: int
    audit_errors: int
    model: str | None
    """None if the language model voted on none of the frozen notes."""
    model_hash: str | None
    prompts: list[int]
    seed: int
    warnings: list[str]


@dataclass(frozen=True)
class Verdict:
    """One task's certificate or, with none, what its sample lacks."""

    task: str
    max_error: float
    audited: int
    certificate: Certificate | None
    unanswered: int
    supported_error: float
    more_notes: int | None
    """About how many more the sample needs. None if no number is likely to do."""
    lack: str


@dataclass(frozen=True)
class Certified:
    tasks: list[Verdict]

    @property
    def certificate(self) -> Certificate | None:
        """The first task's. None unless every task has one."""
        return self.tasks[0].certificate if all(one.certificate for one in self.tasks) else None

    def __str__(self) -> str:
        def told(one: Verdict) -> str:
            if not (issued := one.certificate):
                return f"Nothing was accepted. {one.lack}"
            accepted = f"Accepted {count(issued.accepted, 'unread answer')}."
            return " ".join((accepted, issued.claim, *issued.warnings))

        several = len(self.tasks) > 1
        return "\n".join(f"{one.task}: " * several + told(one) for one in self.tasks)

    def as_json(self) -> dict[str, Any]:
        tasks = [
            {"accepted": one.certificate.accepted if one.certificate else 0, **asdict(one)}
            for one in self.tasks
        ]
        lacking = next((one for one in tasks if not one["certificate"]), tasks[0])
        return lacking | {"accepted": sum(one["accepted"] for one in tasks), "tasks": tasks}


def finish(
    store: Store,
    task_ids: Sequence[int],
    path: Path,
    predict: Predict,
    wish: Wish,
    *,
    size: int | None = None,
    force: bool = False,
    agreed: bool = False,
) -> Step:
    """Adopt the wish for these tasks, and write what to read next."""
    _check(store, size)
    wanted = wish.goals(store, task_ids)
    stores = goals.with_parents(store, [*task_ids, *wanted])

    def choose(now: AuditCycle) -> list[int]:
        return (now.waiting if now.next == "audit" else now.to_review(now.review_batch))[:size]

    step = _step(stores, wanted, path, predict, choose, draws=size, force=force, agreed=agreed)
    if wish.find is not None and (left := [id for id in task_ids if id not in wanted]):
        names = ", ".join(store.of_task(id).named.name for id in left)
        step.remarks.append(
            f"These tasks have no label “{wish.find}”, and stay as they were: {names}."
        )
    if wish.budget or wish.precision:
        step.remarks.extend(
            filter(None, map(messages.prospect, step.cycle.at("review", "audit")[:1]))
        )
    return step


def audit(
    store: Store,
    task_ids: Sequence[int],
    path: Path,
    predict: Predict,
    *,
    size: int | None = None,
    max_error: float | None = None,
    force: bool = False,
) -> Step:
    """Draw the one sample at a set size, or enlarge it, and write it whole."""
    _check(store, size)
    stores = goals.with_parents(store, task_ids)
    now = [read_progress(one, _of_set_size(one, 1)) for one in stores]
    least = max(_least_size(one, max_error) for one in now) if max_error is not None else 0
    drawn = len(_drawn(now))
    unread = max(one.units.unread for one in now)
    if not (drawn or unread):
        raise ProjectError("Every note has been read, so there is nothing to audit.")
    if size and size < drawn:
        raise InputError(
            f"The sample has {count(drawn, now[0].goal.by)} already, and cannot shrink. --size is "
            "its whole size: give a larger one, or leave it out for the same sample."
        )
    # The least size allows no error at all, which few audits achieve.
    size = size or drawn or max(min(max(USUAL_SIZE, 3 * least), -(-unread // 2)), least)
    wanted = {one.task_id: _of_set_size(one, size) for one in stores}
    if lost := claims.loss_by(store, wanted):
        raise ProjectError(
            "Another kind of audit is in force. Go on with `finish`, or first end it with "
            f"`robust-icl-tui withdraw`. {lost}"
        )
    replaced = [one for one in map(goals.read_goal, stores) if one and not one.size]

    def choose(after: AuditCycle) -> list[int]:
        return [id for unit in _drawn(after.tasks) for id in unit]

    step = _step(stores, wanted, path, predict, choose, force=force, whole=True)
    if replaced:
        step.remarks.append("This sample takes the place of the goal that `finish` was given.")
    if max_error:
        step.remarks.append(
            f"A bound of {percent(max_error)} needs at least {count(least, 'audited note')}, and "
            "more if errors turn up."
        )
    if not step.done:
        step.remarks.extend(messages.lopsided(step.cycle.tasks, max_error or _LOOSEST_USUAL))
    if any(one.attempt > 1 for one in now if not one.sample):
        step.remarks.append(
            "These notes were audited before, so this audit is judged more strictly."
        )
    return step


def certify(
    store: Store, task_ids: Sequence[int], max_error: float, confidence: float
) -> Certified:
    """Claim this bound for each task whose sample supports it. The others stay as they are."""
    goals.check_share("The error bound", max_error)
    goals.check_share("The confidence", confidence)
    with store.write():
        audited = [one for one in map(store.of_task, task_ids) if one.audits.in_force()]
        if not audited:
            earlier = any(store.of_task(id).audits.inherited() for id in task_ids)
            raise ProjectError(
                "The earlier certificate stays as it was issued. For another claim, run "
                "`robust-icl-tui withdraw` and audit again."
                if earlier
                else "There is no audit to certify by. Start one with `robust-icl-tui audit FILE`."
            )
        return Certified([_certify(one, max_error, confidence) for one in audited])


class _Rehearsed(Exception):
    """Carries the cycle out of a transaction that is not to be kept."""


def _step(
    stores: Sequence[Store],
    wanted: Mapping[int, Goal],
    path: Path,
    predict: Predict,
    choose: Callable[[AuditCycle], list[int]],
    *,
    draws: int | None = None,
    force: bool,
    agreed: bool = False,
    whole: bool = False,
) -> Step:
    """The goals change only if the file is written, so the predicting only rehearses them."""
    store = stores[0]
    force = force or saving.is_spent_sheet(store, path)
    wanted = {id: one for id, one in wanted.items() if one != goals.read_goal(store.of_task(id))}
    check_target(path, True, TABLE_SUFFIXES)

    def adopted() -> AuditCycle:
        said = claims.adopt(store, wanted, agreed=agreed)
        now = cycle.judge(stores)
        cycle.require_room(now)
        return replace(now, news=said + now.news)

    def rehearsed() -> AuditCycle:
        try:
            with store.write():
                raise _Rehearsed(replace(adopted(), news=[]))
        except _Rehearsed as rehearsal:
            now: AuditCycle = rehearsal.args[0]
        if whole or now.next != "done":
            saving.check(store, path, force=force, suffixes=TABLE_SUFFIXES)
        return now

    held = [one.audits.in_force() or one.audits.inherited() for one in stores]
    cycle.prepare(store, predict, rehearsed)
    with named_last(), store.write():
        news = adopted().news
        if any(was and not one.audits.in_force() for one, was in zip(stores, held, strict=True)):
            thawed = partial(predict, at_once=True)
            news += cycle.prepare(store, thawed, partial(cycle.judge, stores))
        now = cycle.advance(stores, draws)
        if note_ids := choose(now):
            asked = [one.named for one in now.tasks if whole or one.task_id in now.asked]
            saving.save_sheet(
                *(store, path, asked, note_ids, _given),
                of="audit" if whole or now.next == "audit" else "notes to read",
                named=len(stores) > 1,
                with_patient=any(one.goal.by == "patient" for one in now.tasks),
                force=force,
            )
        outcomes = [read_outcome(store.of_task(one.task_id), one) for one in now.tasks]
    remarks = [
        f"{one.name}: " * (len(stores) > 1) + said
        for one in now.tasks
        if (said := messages.remark(one))
    ]
    return Step(len(note_ids), now, list(filter(None, outcomes)), news + now.news + remarks)


def _check(store: Store, size: int | None) -> None:
    if size is not None and size < 1:
        raise InputError("The size must be 1 or more.")
    if not any(store.notes.counts().values()):
        raise ProjectError("The project has no notes. Add them with `robust-icl-tui add-notes`.")


def _given(named: NamedTask, note: Note) -> Cell:
    """The answer so far, so that nobody gives it twice."""
    return named.task.answer_type.format(note.reviewed) if note.reviewed else None


def _of_set_size(store: Store, size: int) -> Goal:
    before = goals.read_goal(store) if store.audits.in_force() else None
    return goals.keeping_claim(store, Goal(by=before.by if before else "note", size=size))


def _drawn(tasks: Sequence[GoalProgress]) -> list[tuple[int, ...]]:
    """The notes of each unit in the tasks' samples, in the order drawn."""
    samples = [one.sample for one in tasks if one.sample]
    own = (
        [tuple(one.notes[at]) for at in np.flatnonzero(one.drawn & one.intact)] for one in samples
    )
    return cycle.in_turn([[[unit] for unit in units] for units in own])


def _least_size(progress: GoalProgress, max_error: float) -> int:
    goal = Goal(goals.check_share("The error bound", max_error))
    units, sample = progress.units, progress.sample
    pool = sample.audit.plan["population"] if sample else units.unread
    design = Design(pool, risk_of(progress.attempt), budget.RATIO)
    return least_draws(design, int(goal.allowance(len(units), 0)))


def _certify(store: Store, max_error: float, confidence: float) -> Verdict:
    stated = goals.read_goal(store)
    assert stated
    if stated.label is not None:
        raise ProjectError(
            f"{whose(store)}This audit tests a sensitivity, and not an error bound. Go on with "
            "`finish`."
        )
    goal = replace(stated, level=max_error, confidence=confidence)
    progress = read_progress(store, goal)
    sample, units = progress.sample, progress.units
    assert sample
    audited, unanswered = int(sample.drawn.sum()), int(sample.waiting.sum())
    supported, more, certificate = messages.rounded(goal, progress.claimable), None, None
    if unanswered and goal.is_fixed:
        lack = f"The sample has {count(unanswered, f'unanswered {goal.by}')}. Answer them all."
    elif uncovered := int(sample.uncovered.sum()):
        lack = (
            f"The sample does not stand for {count(uncovered, f'new or changed {goal.by}')}. "
            "Review them, or withdraw the audit and draw again."
        )
    elif not sample.supports_goal:
        more = sample.test.more_draws(units.allowed)
        outlook = "A larger sample is unlikely to be enough."
        if more:
            needed = count(more, f"more audited {goal.by}")
            outlook = f"About {needed} may be enough, {audited + more:,} in all."
        lack = (
            f"The audit does not support a bound of {percent(max_error)}. It supports "
            f"{percent(supported)}. {outlook}"
        )
    else:
        lack, certificate = "", _issue(store, goal, supported)
    lack += " The earlier claim still stands." * (not certificate and progress.is_certified)
    return Verdict(
        progress.name, max_error, audited, certificate, unanswered, supported, more, lack
    )


def _issue(store: Store, goal: Goal, supported: float) -> Certificate:
    store.audits.set_goal(asdict(goal))
    sample = read_progress(store).sample
    assert sample
    claims.issue(store, sample)
    outcome, audit = read_outcome(store), store.audits.in_force()
    assert outcome and audit and audit.certificate
    origin, flow = audit.origin, outcome.flow
    return Certificate(
        *(outcome.claim, audit.certificate["issued"], goal.level, goal.confidence),
        *(min(supported, goal.level), flow.unread, flow.drawn + flow.drawn_ruled_out),
        audit_errors=flow.drawn_misses,
        model=origin["model"] if origin["voted"] else None,
        model_hash=origin["model_hash"] if origin["voted"] else None,
        prompts=origin["prompts"],
        seed=origin["seed"],
        warnings=outcome.warnings,
    )


def _as_json(outcome: GoalOutcome) -> dict[str, Any]:
    progress, accuracy = outcome.progress, outcome.accuracy
    goal, units = progress.goal, progress.units
    likely, low, high = progress.remaining or (None, None, None)
    return {
        "task": progress.name,
        "max_error": goal.level or None if goal.label is None else None,
        "find": None if goal.label is None else progress.task.names[goal.label],
        "sensitivity": None if goal.label is None else goal.level,
        "budget": goal.budget or None,
        "by": goal.by,
        "confidence": goal.confidence,
        "done": progress.stage == "done",
        "total": len(units),
        "read": progress.read,
        "not_applicable": outcome.flow.not_applicable,
        "found": units.found,
        "audited": outcome.flow.drawn + outcome.flow.drawn_ruled_out,
        "audits": progress.attempt - (progress.sample is None),
        "accepted": progress.unread if progress.is_certified else 0,
        "remaining": likely,
        "remaining_low": low,
        "remaining_high": high,
        "claimable": progress.claimable,
        "claim": outcome.claim or None,
        "accuracy": accuracy and accuracy._asdict(),
        "warnings": outcome.warnings,
    }
