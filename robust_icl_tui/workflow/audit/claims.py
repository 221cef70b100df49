"""Issuing a goal's claim, and withdrawing it as soon as the answers no longer support it."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit.goals import describe_goal, read_goal
from robust_icl_tui.workflow.set_size.rejudging import news, rejudge

if TYPE_CHECKING:
    from robust_icl_tui.workflow.audit.sample import SequentialSample

__all__ = ["news", "rejudge"]

Why = Literal["costly", "refuted", "goal", "withdrawn"]


def issue(store: Store, sample: "SequentialSample") -> None:
    goal, audits = sample.units.goal, store.audits.sequential
    certificate = {
        "issued": datetime.now(UTC).isoformat(timespec="seconds"),
        "level": goal.level,
        "label": goal.label,
        "units": len(sample.units),
        "accepted": sample.units.unread,
    }
    audits.certify(sample.audit.id, certificate)
    audits.return_draws(sample.audit.id, sample.ids[sample.drawn & ~sample.counted].tolist())
    audits.set_judged()


def end_audit(store: Store, why: Why) -> int:
    """Gives the number of notes set free."""
    if not (sample := _sample(store)):
        return 0
    store.audits.sequential.end(sample.audit, why, int((sample.drawn & sample.known).sum()))
    return sum(map(len, sample.notes))


def describe_loss(store: Store) -> str:
    """What is lost with the audit in force. Empty if there is none."""
    if not (audit := store.audits.sequential.in_force()):
        return ""
    lost = "The claim is withdrawn" if audit.certificate else "The audit under way ends"
    if not store.audits.was_answered(audit.id):
        return f"{lost}. Its sample has no answers yet."
    return f"{lost}. Its answers are kept, and the next audit needs a larger sample."


def rejudge_claim(store: Store, *, told: bool = False) -> str:
    """Withdraw the claim, or restore one whose refutation is gone. Gives why it was withdrawn."""
    audits = store.audits.sequential
    with store.write():
        audit = audits.in_force()
        sample = _sample(store) if audit and (audit.certificate or audits.last_lapse()) else None
        if not sample:
            return ""
        certificate, reason = sample.audit.certificate, ""
        if not sample.supports_goal:
            if certificate:
                reason = _lapse(store, sample)
                audits.lapse(sample.audit, reason, told=told)
        elif not certificate or certificate["level"] != sample.units.goal.level:
            issue(store, sample)
        audits.set_judged()
    return reason


def _sample(store: Store) -> "SequentialSample | None":
    from robust_icl_tui.workflow.audit.sample import SequentialSample
    from robust_icl_tui.workflow.audit.table import read_units

    audit, goal = store.audits.sequential.in_force(), read_goal(store)
    return SequentialSample(store, audit, read_units(store, goal)) if audit and goal else None


def _lapse(store: Store, sample: "SequentialSample") -> str:
    units, certificate = sample.units, sample.audit.certificate
    assert certificate
    if certificate["level"] != units.goal.level:
        why = f"the goal is now stricter ({describe_goal(units.goal, store.task)})"
    elif uncovered := int(sample.uncovered.sum()):
        why = f"it does not cover {count(uncovered, f'new or changed {units.goal.by}')}"
    elif sample.test.is_refuted:
        why = "more of its labels turned out wrong than it allowed"
    else:
        why = "answers that it rested on were changed, taken back or erased"
    whose = f" for {store.named.name}" if len(store.of_active_tasks()) > 1 else ""
    return f"The claim{whose} is withdrawn: {why}. Its notes are no longer accepted."
