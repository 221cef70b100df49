"""Whether the answers given since a certificate was issued refute it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robust_icl_tui.method.audit.certificate import Flags, Floors, FrozenNotes, bounds, chance_of
from robust_icl_tui.store.audits import Audit
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.set_size.certificate import Certificate, percent
from robust_icl_tui.workflow.set_size.sample import Sample


@dataclass(frozen=True)
class Verdict:
    certificate: dict[str, Any]
    """With today's figures, if it stands."""
    wrong: list[int]
    """The accepted notes that a reviewer has found wrong."""
    reason: str = ""
    """Empty if it stands."""
    disproved: bool = False
    """The accepted notes themselves refute it, so the sample that it rested on misled."""


def weigh(store: Store, audit: Audit) -> Verdict:
    """For an audit with a certificate, in force or lapsed."""
    audits, judgement = store.audits, audit.judgement
    stored = judgement.lapse.certificate if judgement.lapse else audit.certificate
    assert stored
    claim, sample = Certificate(**stored), Sample.read(store, audit)
    notes, found, floors = sample.notes, sample.found, sample.floors
    note_ids = np.array([note.note_id for note in notes])
    covered = np.isin(note_ids, audits.covered(audit.id))
    # Erasing a note takes its answers along, but does not make its label right.
    erased = np.array([note.erased for note in notes], bool) & np.isin(note_ids, judgement.wrong)
    wrong = covered & ((found.missed & np.array([note.reviewed for note in notes], bool)) | erased)
    verdict = Verdict(stored, note_ids[wrong].tolist())
    if reason := _disproof(claim, found, covered, wrong, floors):
        return replace(verdict, reason=reason, disproved=True)
    if found.answered < claim.audited:
        return replace(verdict, reason="answers that it rested on were taken back")

    held = bounds(
        sample.plan, sample.as_issued(covered), claim.confidence, floors, judgement.misled
    )
    place = held.place_of(claim.threshold)
    errors = int(found.above(found.missed, 0, claim.audited)[place])
    bound = claim.error_bound if errors == claim.audit_errors else float(held.error[place])
    if bound > claim.max_error:
        reason = (
            f"the audit's answers were changed, and now show {count(errors, 'error')} at its "
            f"threshold, where they showed {claim.audit_errors:,}"
        )
        return replace(verdict, reason=reason)
    for label, floor in floors.items():
        if held.sensitivity[label][place] < floor:
            reason = f"the audit's answers no longer support a sensitivity of {percent(floor)}"
            return replace(verdict, reason=reason)
    return replace(verdict, certificate=stored | {"error_bound": bound, "audit_errors": errors})


def _disproof(
    claim: Certificate, found: FrozenNotes, covered: Flags, wrong: Flags, floors: Floors
) -> str:
    allowed = int(claim.max_error * claim.accepted + 1e-9)
    if wrong.sum() > allowed:
        return f"{wrong.sum():,} of its labels turned out wrong, and it allowed {allowed:,}"
    # Only an extension of the sample is a random part of the accepted notes.
    drawn, hits = int(covered[: found.answered].sum()), int(wrong[: found.answered].sum())
    if hits and chance_of(hits, drawn, allowed, claim.accepted) < 1 - claim.confidence:
        return f"{hits:,} of a further random {drawn:,} of its labels turned out wrong"
    for label, floor in floors.items():
        said = found.predicted == label
        most_found = (covered & said & ~wrong).sum()
        lost = (wrong & ~said & (found.answer == label)).sum()
        if most_found < floor * (most_found + lost):
            return f"the labels corrected since rule out a sensitivity of {percent(floor)}"
    return ""
