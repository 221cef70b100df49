"""Judging an audit, and accepting the predictions that it supports."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.audit.certificate import AuditPlan, Floors, bounds, forecast
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.set_size.auditing import CONFIDENCE, latest
from robust_icl_tui.workflow.set_size.certificate import Certificate, check_share, percent
from robust_icl_tui.workflow.set_size.sample import Sample
from robust_icl_tui.workflow.tasks import find_label


@dataclass(frozen=True)
class Outcome:
    """A certificate or, with none, what the audit lacks."""

    max_error: float
    audited: int
    certificate: Certificate | None = None
    unanswered: int = 0
    supported_error: float | None = None
    """The tightest bound that the audit does support, with the same protected labels."""
    supported_notes: int = 0
    supported_floors: dict[str, float] = field(default_factory=dict)
    """The highest floor for each protected label alone, if only the floors stood in the way."""
    more_notes: int | None = None
    """About how many more audited notes the bound needs. None if no number is likely to do."""
    standing: int = 0
    """Notes that an earlier certificate accepted, and still does."""

    def __str__(self) -> str:
        if self.certificate:
            return str(self.certificate)
        standing = f" The earlier certificate of {count(self.standing, 'note')} still stands."
        return f"Nothing was accepted. {self.lack}{standing if self.standing else ''}"

    @property
    def lack(self) -> str:
        said = []
        if self.unanswered:
            said.append(
                f"The sample has {count(self.unanswered, 'unanswered note')}. Answer them all."
            )
        elif not self.supported_floors:
            said.append(f"The audit does not support a bound of {percent(self.max_error)}.")
        for label, floor in self.supported_floors.items():
            said.append(f"For {label}, it supports a sensitivity of only {percent(floor)}.")
        if self.supported_error is not None:
            bound = percent(self.supported_error)
            said.append(
                f"It supports a bound of {bound}, for {count(self.supported_notes, 'note')}."
            )
        if self.more_notes:
            said.append(
                f"About {count(self.more_notes, 'more audited note')} may be enough, "
                f"{self.audited + self.more_notes:,} in all."
            )
        elif not self.unanswered:
            said.append("More audited notes are unlikely to be enough, short of reading them all.")
        return " ".join(said)

    def as_json(self) -> dict[str, Any]:
        return {"accepted": self.certificate.accepted if self.certificate else 0, **asdict(self)}


def certify(
    store: Store,
    max_error: float,
    *,
    confidence: float = CONFIDENCE,
    protect: Mapping[str, float] | None = None,
) -> Outcome:
    """Judge the latest audit. A certificate replaces its earlier one; a refusal changes nothing."""
    with store.write():
        [outcome] = preview(store, [max_error], confidence=confidence, protect=protect)
        issued = outcome.certificate
        asked = {"max_error": max_error, "confidence": confidence, "protected": len(protect or ())}
        store.log.append("certify", **asked, accepted=issued.accepted if issued else 0)
        if issued:
            store.audits.certify(issued.audit, issued.threshold, issued.stored)
    return outcome


def preview(
    store: Store,
    max_errors: Sequence[float],
    *,
    confidence: float = CONFIDENCE,
    protect: Mapping[str, float] | None = None,
) -> list[Outcome]:
    """What `certify` would do at each bound. Looking costs no confidence."""
    for max_error in max_errors:
        check_share("The error bound", max_error)
    check_share("The confidence", confidence)
    with store.read():
        if store.audits.sequential.in_force():
            raise ProjectError("This audit was begun by `finish`, which judges it. Run that again.")
        if not (audit := latest(store)):
            raise ProjectError(
                "There is no audit to certify by. Start one with `robust-icl-tui audit FILE`."
            )
        sample = Sample.read(store, audit)
        floors = _floors(store, sample.plan, protect or {})
    judge = _Judge(sample, confidence, floors)
    return [judge.outcome(max_error) for max_error in max_errors]


def in_force(store: Store) -> list[Certificate]:
    """With their warnings, oldest first."""
    with store.read():
        certified = [audit for audit in store.audits.in_force() if audit.certificate]
        issued = [Sample.read(store, audit).certificate() for audit in certified]
    return [certificate for certificate in issued if certificate]


def _floors(store: Store, plan: AuditPlan, protect: Mapping[str, float]) -> Floors:
    task, floors = store.task, {}
    for name, floor in protect.items():
        if not task.answer_set.classes:
            raise InputError("Each note has its own choices here, so no label can be protected.")
        check_share("A sensitivity floor", floor)
        if (label := find_label(task, name)) >= plan.labels:
            raise InputError(f"{name!r} is newer than the audit, so none of its notes has it.")
        floors[label] = floor
    return floors


class _Judge:
    def __init__(self, sample: Sample, confidence: float, floors: Floors) -> None:
        self.sample, self.confidence, self.floors = sample, confidence, floors
        self.audit, self.plan, self.found = sample.audit, sample.plan, sample.found
        self.names, discredited = sample.names, sample.audit.judgement.discredited
        self.held = bounds(self.plan, self.found, confidence, floors, discredited)

    def outcome(self, max_error: float) -> Outcome:
        if (place := self.held.widest(max_error, self.floors)) is None:
            return self._refusal(max_error)
        issued = self.sample.with_warnings(
            self._certificate(max_error, place), self.found, self.floors
        )
        return Outcome(max_error, self.audit.sampled, issued, self.audit.unanswered)

    def _certificate(self, max_error: float, place: int) -> Certificate:
        found, held, origin = self.found, self.held, self.audit.origin
        audited = max(size for size, _ in self.plan.looks() if size <= found.answered)
        return Certificate(
            issued=datetime.now(UTC).isoformat(timespec="seconds"),
            max_error=max_error,
            confidence=self.confidence,
            error_bound=float(held.error[place]),
            floors={self.names[label]: floor for label, floor in self.floors.items()},
            threshold=float(held.thresholds[place]),
            accepted=int(held.notes[place]),
            unread=int(held.notes[-1]),
            frozen=self.plan.population,
            audit=self.audit.id,
            audited=audited,
            audit_errors=int(found.above(found.missed, 0, audited)[place]),
            **{key: origin[key] for key in ("model", "model_hash", "prompts", "seed")},
        )

    def _refusal(self, max_error: float) -> Outcome:
        audit, held, floors = self.audit, self.held, self.floors
        tightest = _round_up(held.error[held.protecting(floors)].min(initial=1))
        place = held.widest(tightest, floors) if tightest < 1 else None
        within = (held.error <= max_error) & (held.notes > 0)
        size = None
        if not audit.unanswered:
            size = forecast(self.plan, self.found, self.confidence, max_error, floors)
        return Outcome(
            max_error,
            audit.sampled,
            unanswered=audit.unanswered,
            supported_error=None if place is None else tightest,
            supported_notes=0 if place is None else int(held.notes[place]),
            supported_floors={
                self.names[label]: math.floor(100 * sensitivity[within].max()) / 100
                for label, sensitivity in held.sensitivity.items()
                if within.any() and sensitivity[within].max() < floors[label]
            },
            more_notes=size and size - audit.sampled,
            standing=audit.certificate["accepted"] if audit.certificate else 0,
        )


def _round_up(share: float) -> float:
    """To a tenth of a percent, so that the figure shown can be typed back. It is never 0."""
    return (math.floor(1000 * share) + 1) / 1000
