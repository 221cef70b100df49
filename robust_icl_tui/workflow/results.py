"""The figures that the results screen and the report show."""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.inference.wording import instruction
from robust_icl_tui.method.audit import metrics
from robust_icl_tui.method.audit.certificate import UNKNOWN, AuditPlan, bounds
from robust_icl_tui.method.audit.metrics import Counts, Estimate, LabelMetrics
from robust_icl_tui.method.audit.prevalence import Audited, prevalence
from robust_icl_tui.store.audits import Audit
from robust_icl_tui.store.notes import Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.set_size import rejudging
from robust_icl_tui.workflow.set_size.auditing import CONFIDENCE
from robust_icl_tui.workflow.set_size.certificate import Certificate
from robust_icl_tui.workflow.set_size.sample import Sample
from robust_icl_tui.workflow.sources import Source, list_sources

_CURVE_POINTS = 200


@dataclass(frozen=True)
class Agreement:
    """With own choices a position is not a label, so there is only the accuracy."""

    notes: int
    accuracy: Estimate
    confusion: Counts
    macro_f1: Estimate | None
    kappa: Estimate | None
    labels: list[LabelMetrics]


class CurvePoint(NamedTuple):
    coverage: float
    """The share of the unread notes that reach a threshold."""
    error: float | None
    """Among the audited notes that reach it."""
    bound: float


@dataclass(frozen=True)
class AuditResults:
    audit: Audit
    plan: AuditPlan
    blind: Agreement | None
    """None until the planned sample is answered, since a chosen part of it is not random."""
    curve: list[CurvePoint]
    certificate: Certificate | None
    still_accepted: int
    reviewers: int
    cannot_tell: int
    task: Task
    """As it was worded when its predictions were frozen."""
    today: Task
    seen: int
    """The sample's answers that were given with the prediction in view."""
    whole: Agreement | None
    """Over the whole sample, where `seen` keeps some of it out of `blind`. It is no accuracy."""
    changed: int
    """The blind answers that a later one has replaced in the figures."""

    @property
    def is_reworded(self) -> bool:
        """The question or a label has changed since."""
        return instruction(self.task) != instruction(self.today)

    @property
    def title(self) -> str:
        return "Audit, not blind" if self.seen else "Blind audit"

    @property
    def lapse(self) -> str:
        lapse = self.audit.judgement.lapse
        return rejudging.describe(lapse) if lapse else ""

    @property
    def wording(self) -> str:
        """What was asked, where the project now asks it in other words."""
        if not self.is_reworded:
            return ""
        labels = "; ".join(
            f"{one.name} ({one.description})" if one.description else one.name
            for one in self.task.labels
        )
        with_labels = f", with the labels {labels}" if labels else ""
        now = self.today.question
        change = "The labels have changed" if now == self.task.question else f"It now reads “{now}”"
        return (
            f"The audited question was “{self.task.question}”{with_labels}. {change}, and the new "
            "wording was not audited."
        )

    @property
    def account(self) -> str:
        """How the sample was labelled, and what the figures rest on."""
        blind, whole, of = self.blind, self.whole, count(self.plan.population, "note")
        if whole:
            said = (
                f"A random {whole.notes:,} of {of} had an answer, but the prediction was in view "
                f"for {self.seen:,} of them, which sways the answer. Agreement was "
                f"{whole.accuracy.value:.1%}; that is not accuracy."
            )
            if not blind:
                return f"{said} Accuracy is not known."
            said += f" The figures use only the blind ones drawn before those: {blind.notes:,}."
        elif blind:
            said = f"A random {blind.notes:,} of {of}, labelled blind."
        elif self.audit.unanswered:
            waiting = count(self.audit.unanswered, "sampled note")
            return f"Figures come once the sample is complete, with {waiting} to go."
        else:
            return "The sampled notes have been erased, so accuracy is not known."
        if self.changed:
            said += f" The figures include {count(self.changed, 'later correction')}."
        return said


class Prevalence(NamedTuple):
    label: int
    uncorrected: float
    corrected: Estimate


@dataclass(frozen=True)
class Results:
    task: Task
    counts: dict[Status, int]
    audits: list[AuditResults]
    """The latest first."""
    withdrawn: int
    visible: Agreement | None
    """With suggestions that the reviewer saw. It is no estimate of accuracy."""
    prevalence: list[Prevalence]
    prevalence_notes: int
    """The notes that it covers: those reviewed, and those of answered audits."""
    sources: list[Source]

    @property
    def question(self) -> str:
        """The wording that the latest audit's figures belong to."""
        return (self.audits[0].task if self.audits else self.task).question


def results(store: Store) -> Results:
    audits = store.audits
    with store.read():
        task, counts, sources = store.task, store.notes.counts(), list_sources(store)
        held = [
            (Sample.read(store, one), store.wordings.get(one.origin["wording_id"]))
            for one in audits.in_force()
        ]
        outside, withdrawn = audits.labels_outside(), audits.count_withdrawn()
        visible = [(answer, seen) for seen, answer in store.reviews.agreement()]
    judged = [_judge(task, *one) for one in reversed(held)]
    strata = [stratum for _, stratum in judged if stratum and task.answer_set.classes]
    known = np.array([outside.get(label, 0) for label in range(len(task.labels))], np.int64)
    plain = known + sum(one.confusion[:-1].sum(axis=1) + one.others for one in strata)
    covered = int(known.sum() + sum(one.confusion.sum() + one.others.sum() for one in strata))
    corrected = prevalence(known, strata) if strata else []
    return Results(
        task=task,
        counts=counts,
        audits=[audit for audit, _ in judged],
        withdrawn=withdrawn,
        visible=_agreement(task, visible),
        prevalence=[Prevalence(at, plain[at] / covered, one) for at, one in enumerate(corrected)],
        prevalence_notes=covered,
        sources=sources,
    )


def in_words(estimate: Estimate | None, *, percent: bool = True) -> tuple[str, str]:
    """An estimate and its interval, as they are shown."""
    if estimate is None:
        return "–", ""
    value, low, high = estimate
    if percent:
        return f"{value:.1%}", f"{100 * low:.1f}–{100 * high:.1f}"
    return f"{value:.2f}", f"{low:.2f} to {high:.2f}"


def curve_top(audited: AuditResults) -> float:
    """A round end for the error axis, which shows the wider half of the curve and the bound."""
    shown = [point.bound for point in audited.curve if point.coverage >= 0.5]
    shown.append(audited.certificate.max_error if audited.certificate else 0)
    return next((top for top in (0.1, 0.2, 0.4, 0.6) if 1.15 * max(shown) <= top), 1)


def _judge(task: Task, sample: Sample, audited: Task) -> tuple[AuditResults, Audited | None]:
    plan, found, notes, certificate = sample.plan, sample.found, sample.notes, sample.certificate()
    is_complete = found.answered >= plan.size
    answered = sample.answered() if is_complete else []
    # Notes that were reviewed in view before the sample reached them may have been picked for
    # being hard. Leaving out only them would flatter the rest, so the blind sample ends there.
    blind = list(takewhile(sample.is_blind, answered))
    firsts = {note.note_id: sample.answers[note.note_id][0] for note in blind}
    pairs = [(sample.answer(note), note.label) for note in answered]
    agreement, stratum = _agreement(task, pairs[: len(blind)]), None
    if agreement:
        others = [note.label for note in notes if not (note.erased or note.note_id in firsts)]
        by_label = np.bincount(np.array(others, np.int64), minlength=agreement.confusion.shape[1])
        stratum = Audited(agreement.confusion, by_label)
    confidence = certificate.confidence if certificate else CONFIDENCE
    judged = AuditResults(
        audit=sample.audit,
        plan=plan,
        blind=agreement,
        curve=_curve(sample, confidence) if is_complete else [],
        certificate=certificate,
        still_accepted=int(
            (found.unread & np.array([note.accepted for note in notes], bool)).sum()
        ),
        reviewers=len({given.who for given in firsts.values()}),
        cannot_tell=sum(sample.answer(note) is None for note in blind),
        task=audited,
        today=task,
        seen=sum(not sample.is_blind(note) for note in answered),
        whole=_agreement(task, pairs) if len(blind) < len(answered) else None,
        changed=sum(sample.answer(note) != firsts[note.note_id].label for note in blind),
    )
    return judged, stratum


def _agreement(task: Task, pairs: list[tuple[int | None, int]]) -> Agreement | None:
    """From each note's answer and prediction."""
    accuracy = metrics.proportion(sum(answer == said for answer, said in pairs), len(pairs))
    if accuracy is None:
        return None
    answers, predicted = np.array([(UNKNOWN if a is None else a, said) for a, said in pairs]).T
    counts = metrics.confusion(answers, predicted, len(task.answer_set.symbols))
    if not task.answer_set.classes:
        return Agreement(len(pairs), accuracy, counts, None, None, [])
    f1, kappa = metrics.f1_and_kappa(counts)
    return Agreement(len(pairs), accuracy, counts, f1, kappa, metrics.by_label(counts))


def _curve(sample: Sample, confidence: float) -> list[CurvePoint]:
    plan, found = sample.plan, sample.found
    held = bounds(plan, found, confidence, {}, sample.audit.judgement.discredited)
    audited = found.above(np.ones(plan.population, bool), 0, found.answered)
    errors = found.above(found.missed, 0, found.answered)
    places = np.flatnonzero(held.notes)
    if len(places) > _CURVE_POINTS:
        places = places[np.linspace(0, len(places) - 1, _CURVE_POINTS).astype(int)]
    return [
        CurvePoint(
            float(held.notes[at] / held.notes[-1]),
            float(errors[at] / audited[at]) if audited[at] else None,
            float(held.error[at]),
        )
        for at in places
    ]
