"""Judging certificates again when their answers change, so that no claim outlives its evidence."""

from dataclasses import replace
from datetime import UTC, datetime

from robust_icl_tui.store.audits import Audit, Audits, Lapse
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count


def rejudge(store: Store, *, alone: bool = False) -> None:
    """Let each refuted certificate lapse, and restore one whose refutation was taken back.

    Call it at the end of any transaction that gives, takes back or erases answers. It only reads,
    and little, unless a change since its last call bears on a certificate. `alone` is for a
    change to this task's own answers, which bears only on it and on the tasks that depend on it.
    """
    own = [store.task_id, *store.audits.sequential.dependants()]
    for one in map(store.of_task, own) if alone else store.of_each_task():
        if one.audits.to_rejudge():
            with store.write():
                due = one.audits.to_rejudge()
                for audit in one.audits.in_force():
                    if audit.id in due:
                        _rejudge(one, one.audits, audit)
        if one.audits.sequential.is_due():
            from robust_icl_tui.workflow.audit.claims import rejudge_claim  # needs SciPy

            rejudge_claim(one)


def describe(lapse: Lapse) -> str:
    claimed = lapse.certificate
    return (
        f"The certificate of {count(claimed['accepted'], 'note')} at an error bound of "
        f"{100 * claimed['max_error']:g}% has lapsed: {lapse.reason}. Its notes are no longer "
        "accepted."
    )


def lapses(store: Store) -> list[str]:
    """Those that the user has been told of, and that no new certificate has replaced."""
    reason, told = store.audits.sequential.last_lapse() or ("", False)
    return [describe(one) for one in store.audits.lapses().values() if one.told] + [reason] * told


def news(store: Store) -> list[str]:
    """The lapses that the user has not been told of. Each is given once."""
    rejudge(store)  # new notes end a goal's claim, which is about the whole table
    return [said for one in store.of_each_task() for said in (*_news(one), *_goal_news(one))]


def _goal_news(store: Store) -> list[str]:
    reason, told = store.audits.sequential.last_lapse() or ("", True)
    if told:
        return []
    store.audits.sequential.mark_told()
    return [f"{reason} Finish again to see what is left to read."]


def _news(store: Store) -> list[str]:
    audits = store.audits
    if all(lapse.told for lapse in audits.lapses().values()):
        return []
    with store.write():
        untold = {id: lapse for id, lapse in audits.lapses().items() if not lapse.told}
        for audit_id, lapse in untold.items():
            audits.amend_judgement(audit_id, lapse=replace(lapse, told=True))
    return [
        f"{describe(lapse)} Certify again to see what the audit supports now."
        for lapse in untold.values()
    ]


def _rejudge(store: Store, audits: Audits, audit: Audit) -> None:
    # It needs SciPy, which opening a project should not wait for.
    from robust_icl_tui.workflow.set_size.refuting import weigh

    before = audit.judgement
    verdict = weigh(store, audit)
    audits.amend_judgement(audit.id, event=store.log.revision(), wrong=verdict.wrong)
    if verdict.reason and not before.lapse:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        audits.lapse(audit.id, Lapse(at, verdict.reason, verdict.certificate, verdict.disproved))
    elif not verdict.reason:
        audits.uphold(audit.id, verdict.certificate)
