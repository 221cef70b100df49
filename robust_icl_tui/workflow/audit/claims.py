"""Adopting a goal, issuing its claim, and withdrawing that once it is not supported."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from robust_icl_tui.codebook.roll_up import require_roll_up
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.store.audits import Audit
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit import goals
from robust_icl_tui.workflow.audit.goals import describe_goal, read_goal

if TYPE_CHECKING:
    from robust_icl_tui.workflow.audit.sample import Sample

Why = Literal["costly", "refuted", "goal", "withdrawn"]


class ClaimAtStakeError(ProjectError):
    """A new goal would end a claim, and the user has not agreed to that."""

    def __init__(self, loss: str) -> None:
        self.loss = loss
        super().__init__(f"This is another kind of goal. {loss} To go ahead, pass --yes.")


def adopt(store: Store, wanted: Mapping[int, Goal | None], *, agreed: bool = False) -> list[str]:
    """Give each task, by its id, its goal or none. Gives what the user should know."""
    stores = sorted(map(store.of_task, wanted), key=lambda one: len(goals.parents_of(one)))
    with store.write():
        changed = [one for one in stores if wanted[one.task_id] != read_goal(one)]
        if not agreed and any(_ends_claim(one, wanted[one.task_id]) for one in changed):
            raise ClaimAtStakeError(loss_by(store, wanted))
        said = [said for one in changed for said in _adopt(one, wanted[one.task_id])]
        for one in changed:
            _check_conditions(one)
    return said


def loss_by(store: Store, wanted: Mapping[int, Goal | None]) -> str:
    """What these goals would end. Empty if the audits in force serve them too."""
    stores = [
        store.of_task(id) for id, goal in wanted.items() if not _keeps(store.of_task(id), goal)
    ]
    return describe_loss(stores)


def describe_loss(stores: list[Store]) -> str:
    """What is lost with these tasks' audits. Empty if they have none."""
    names: dict[str, list[str]] = {}
    for store in stores:
        audits = store.audits
        if held := [*audits.inherited(), *filter(None, [audits.in_force()])]:
            lost = "The audit ends"
            if _has_claim(store, held[-1]):
                lost = "The claim is withdrawn, and Table 1 is uncorrected until a new audit"
            cost = "Nobody has seen its sample, so that costs nothing."
            if held[-1].certificate or audits.was_tried(held[-1]):
                cost = "Its answers are kept, and the next audit needs a larger sample."
            names.setdefault(f"{lost}. {cost}", []).append(store.named.name)
    return " ".join(
        f"{', '.join(own)}: " * bool(goals.whose(stores[0])) + said for said, own in names.items()
    )


def issue(store: Store, sample: "Sample") -> None:
    goal, audits = sample.units.goal, store.audits
    certificate = {
        "issued": datetime.now(UTC).isoformat(timespec="seconds"),
        "level": goal.level,
        "label": goal.label,
        "units": len(sample.units),
        "accepted": sample.units.unread,
    }
    audits.certify(sample.audit, certificate)
    if not goal.is_fixed:
        audits.return_draws(sample.audit.id, sample.ids[sample.drawn & ~sample.counted].tolist())
    audits.set_judged()


def end_audit(store: Store, why: Why) -> int:
    """The one in force, or else an inherited one. Gives the number of notes set free."""
    if not (sample := _sample(store)):
        return 0
    store.audits.end(sample.audit, why, int((sample.drawn & sample.known).sum()))
    return sum(map(len, sample.notes))


def withdraw(stores: list[Store]) -> int:
    """End these tasks' audits. A goal that was only to draw the sample goes with it."""
    with stores[0].write():
        if not describe_loss(stores):
            raise ProjectError("There is no audit to withdraw.")
        freed = max(end_audit(one, "withdrawn") for one in stores)
        for one in stores:
            if (goal := read_goal(one)) and goal.size:
                one.audits.set_goal(None)
    return freed


def rejudge(store: Store, *, alone: bool = False) -> None:
    """Let each refuted claim lapse, and restore one whose refutation was taken back.

    Call it at the end of any transaction that changes answers, notes or the codebook. It only
    reads, and little, unless a change since its last call bears on a claim. `alone` is for a
    change to this task's own answers, which bears only on it and on the tasks that depend on it.
    """
    own = [store.task_id, *store.audits.dependants()]
    for one in map(store.of_task, own) if alone else store.of_each_task():
        if one.audits.is_due():
            _rejudge(one)
        for audit in one.audits.inherited():
            if one.audits.has_same_answers(audit) != bool(audit.certificate):
                with one.write():
                    if audit.certificate:
                        why = "an answer under it was changed, taken back or erased"
                        one.audits.lapse(audit, _lapsed(one, why), told=False)
                    else:
                        one.audits.reinstate(audit)


def news(store: Store) -> list[str]:
    """The lapses that the user has not been told of. Each is given once."""
    rejudge(store)
    said = []
    for one in store.of_each_task():
        reason, told = one.audits.last_lapse() or ("", True)
        if not told:
            one.audits.mark_told()
            said.append(f"{reason} Finish again to see what is left to read.")
    return said


def _adopt(store: Store, goal: Goal | None) -> list[str]:
    if goal and goal.by == "patient":
        if not store.notes.has_patients():
            raise InputError(
                "No note has a patient. Name the patients' column when you add the notes "
                "(--group-column), or state the goal for notes."
            )
        require_roll_up([store.named])
    if lost := loss_by(store, {store.task_id: goal}):
        while end_audit(store, "goal"):
            pass
    store.audits.set_goal(asdict(goal) if goal else None)
    return list(filter(None, (lost, _rejudge(store, told=True))))


def _keeps(store: Store, goal: Goal | None) -> bool:
    before = read_goal(store)
    return bool(goal and before and goal.shares_audit_with(before))


def _ends_claim(store: Store, goal: Goal | None) -> bool:
    held = [*store.audits.inherited(), *filter(None, [store.audits.in_force()])]
    return any(_has_claim(store, one) for one in held) and not _keeps(store, goal)


def _has_claim(store: Store, audit: Audit) -> bool:
    """A sample of a fixed size claims whatever its answers support."""
    is_fixed = (read_goal(store) or Goal()).is_fixed
    return bool(audit.certificate or (is_fixed and store.audits.first_answers(audit.id)))


def _check_conditions(store: Store) -> None:
    """A conditional task's table holds still only while those that it depends on do."""
    goal = read_goal(store)
    for other in store.of_active_tasks():
        has_goal = bool(read_goal(other))
        if goal and not has_goal and other.task_id in goals.parents_of(store):
            raise InputError(
                f"{store.named.name} applies only where {other.named.name} has certain answers, "
                "so give that task a goal first."
            )
        if not goal and has_goal and store.task_id in goals.parents_of(other):
            raise InputError(f"The goal of {other.named.name} rests on this one. Drop it first.")


def _rejudge(store: Store, *, told: bool = False) -> str:
    """Gives why the claim was withdrawn, if it was."""
    audits, reason = store.audits, ""
    with store.write():
        audit = audits.in_force()
        sample = _sample(store) if audit and (audit.certificate or audits.last_lapse()) else None
        if not sample:
            return ""
        certificate = sample.audit.certificate
        if not sample.supports_goal:
            if certificate:
                reason = _lapsed(store, _why_not(store, sample, certificate["level"]))
                audits.lapse(sample.audit, reason, told=told)
        elif not certificate or certificate["level"] != sample.units.goal.level:
            issue(store, sample)
        audits.set_judged()
    return reason


def _sample(store: Store) -> "Sample | None":
    from robust_icl_tui.workflow.audit.sample import read_sample

    return read_sample(store)


def _why_not(store: Store, sample: "Sample", claimed: float) -> str:
    goal = sample.units.goal
    if claimed != goal.level:
        return f"the goal is now stricter ({describe_goal(goal, store.task)})"
    if uncovered := int(sample.uncovered.sum()):
        return f"it does not cover {count(uncovered, f'new or changed {goal.by}')}"
    if sample.test.is_refuted:
        return "more of its labels turned out wrong than it allowed"
    return "answers that it rested on were changed, taken back or erased"


def _lapsed(store: Store, why: str) -> str:
    whose = f" for {store.named.name}" if goals.whose(store) else ""
    return f"The claim{whose} is withdrawn: {why}. Its answers are no longer accepted."
