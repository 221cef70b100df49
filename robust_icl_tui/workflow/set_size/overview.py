"""Where the audit stands, for several bounds at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from robust_icl_tui.method.audit.certificate import least_size, round_size
from robust_icl_tui.store.audits import Audit
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.set_size import auditing, certifying, majority
from robust_icl_tui.workflow.set_size.certificate import Certificate


@dataclass(frozen=True)
class AuditOverview:
    """Each list has an entry for each bound."""

    max_errors: Sequence[float]
    audit: Audit
    least: list[int | None]
    outcomes: list[certifying.Outcome]
    commonest: majority.Majority | None
    """Until the sample is answered."""
    certificates: list[Certificate]
    """Those in force, oldest first."""

    @property
    def next_size(self) -> int:
        return round_size(self.audit.sampled + 1)


def overview(
    store: Store, max_errors: Sequence[float], protect: Mapping[str, float]
) -> AuditOverview | None:
    """Of the latest audit, if there is one."""
    with store.read():
        if not (audit := auditing.latest(store)):
            return None
        known = majority.expected(store) if audit.unanswered else None, certifying.in_force(store)
        outcomes = certifying.preview(store, max_errors, protect=protect)
    notes, attempt = audit.plan["population"], audit.plan["attempt"]
    least = [least_size(notes, bound, auditing.CONFIDENCE, attempt) for bound in max_errors]
    return AuditOverview(max_errors, audit, least, outcomes, *known)
