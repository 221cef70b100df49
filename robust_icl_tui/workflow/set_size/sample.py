"""An audit's answers, as the bound, the figures and the warnings read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robust_icl_tui.method.audit.certificate import (
    UNKNOWN,
    AuditPlan,
    Flags,
    Floors,
    FrozenNotes,
    bounds,
)
from robust_icl_tui.store.audits import Audit, Frozen, Given
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.set_size import majority
from robust_icl_tui.workflow.set_size.certificate import Certificate


@dataclass(frozen=True)
class Sample:
    """An audit, with its frozen notes and all their answers."""

    audit: Audit
    notes: list[Frozen]
    answers: dict[int, list[Given]]
    names: Sequence[str]
    floors: Floors
    """Those of its certificate, in force or lapsed."""

    @classmethod
    def read(cls, store: Store, audit: Audit) -> "Sample":
        audits, lapse = store.audits, audit.judgement.lapse
        stored = lapse.certificate if lapse else audit.certificate
        floors = _issued_floors(store, audit, stored["floors"] if stored else {})
        names = store.task.names
        return cls(audit, audits.frozen(audit.id), audits.answers(audit.id), names, floors)

    @property
    def plan(self) -> AuditPlan:
        return AuditPlan(**self.audit.plan)

    @cached_property
    def found(self) -> FrozenNotes:
        return findings(self.notes, self.answers)

    def answered(self, size: int | None = None) -> list[Frozen]:
        """The answered notes at the head of the order, less the erased."""
        head = self.notes[: self.found.answered][:size]
        return [note for note in head if not note.erased]

    def is_blind(self, note: Frozen) -> bool:
        return bool(self.answers[note.note_id][0].blind)

    def answer(self, note: Frozen) -> int | None:
        """As for the bound, a later answer can count against a prediction but never for it."""
        first, *later = self.answers[note.note_id]
        against = [one.label for one in later if not one.undone and one.label != note.label]
        return against[-1] if against else first.label

    def as_issued(self, covered: Flags) -> FrozenNotes:
        """Today's answers, for the notes that a certificate accepted."""
        return replace(self.found, unread=covered, corrected=self.found.corrected & ~covered)

    def certificate(self) -> Certificate | None:
        if not self.audit.certificate:
            return None
        found = self.as_issued(np.array([note.accepted for note in self.notes], bool))
        return self.with_warnings(Certificate(**self.audit.certificate), found, self.floors)

    def with_warnings(self, issued: Certificate, found: FrozenNotes, floors: Floors) -> Certificate:
        def supported(label: int) -> float:
            discredited = self.audit.judgement.discredited
            held = bounds(self.plan, found, issued.confidence, {label: 0}, discredited)
            return float(held.sensitivity[label][held.place_of(issued.threshold)])

        sampled = [
            majority.Sampled(self.answer(note), note.label, note.confidence >= issued.threshold)
            for note in self.answered()
        ]
        names = self.names[: self.plan.labels]
        warnings = [majority.warning(names, sampled, issued.max_error, floors, supported)]
        rests_on = self.answered(issued.audited)
        if seen := sum(not self.is_blind(note) for note in rests_on):
            warnings.append(
                f"The audit was not blind: the prediction was in view for {seen:,} of its "
                f"{count(len(rests_on), 'answer')}, so the bound may be too low."
            )
        return replace(issued, warnings=tuple(filter(None, warnings)))


def findings(notes: list[Frozen], answers: Mapping[int, list[Given]]) -> FrozenNotes:
    """A prediction counts as right only if every answer says so, so no second thought helps it."""
    missed = np.array([note.lost for note in notes], bool)
    corrected = np.zeros(len(notes), bool)
    answer = np.full(len(notes), UNKNOWN)
    for place, note in enumerate(notes):
        if given := answers.get(note.note_id):
            # An undone answer still counts where it was the first, made with the prediction seen.
            labels = {one.label for one in given if not (one.undone and given[0].blind)}
            missed[place] = labels != {note.label}
            corrected[place] = note.reviewed and note.label not in labels
            if len(labels) == 1 and (label := labels.pop()) is not None:
                answer[place] = label
    is_done = [note.sampled and (note.reviewed or note.erased) for note in notes]
    return FrozenNotes(
        confidence=np.array([note.confidence for note in notes]),
        predicted=np.array([note.label for note in notes]),
        answer=answer,
        missed=missed,
        corrected=corrected,
        unread=np.array([not (note.sampled or note.reviewed or note.erased) for note in notes]),
        answered=[*is_done, False].index(False),
    )


def _issued_floors(store: Store, audit: Audit, named: Mapping[str, float]) -> Floors:
    """By label. The certificate names them as they were named when it was issued."""
    wordings = store.wordings.since(audit.origin["wording_id"])
    floors = {}
    for name, floor in named.items():
        places = (wording.find(name) for wording in wordings)
        floors[next(place for place in places if place is not None)] = floor
    return floors
