"""The paragraph of methods, with a project's own figures."""

from collections.abc import Iterator

from robust_icl_tui.method.audit.metrics import Estimate
from robust_icl_tui.words import count
from robust_icl_tui.workflow.results import Agreement, AuditResults, Results
from robust_icl_tui.workflow.set_size.certificate import Certificate


def methods(results: Results, release: str) -> str:
    return " ".join(_sentences(results, release))


def _sentences(results: Results, release: str) -> Iterator[str]:
    counts = results.counts
    yield (
        f"We used robust-icl-tui {release} to label {count(sum(counts.values()), 'note')} with a "
        "language model that ran locally."
    )
    for place, audited in enumerate(reversed(results.audits)):
        if place:
            yield "Further notes were audited separately, with their own confidence statement."
        yield from _audit(audited)
    if not any(audited.blind for audited in results.audits):
        yield "No blind audit was completed, so the accuracy of the predictions is not known."
    if results.withdrawn:
        yield (
            f"{were(results.withdrawn, 'earlier audit')} withdrawn, and the confidence allows for "
            "any on the same notes."
        )
    rest = counts["pending"] + counts["predicted"] + counts["failed"]
    yield (
        f"In all, {were(counts['reviewed'], 'note')} labelled by a reviewer, "
        f"{were(counts['accepted'], 'note')} accepted unread, and {rest:,} had no final label."
    )


def _audit(audited: AuditResults) -> Iterator[str]:
    origin, blind, whole = audited.audit.origin, audited.blind, audited.whole
    if blind or whole or audited.certificate:
        yield (
            f"The predictions for {count(audited.plan.population, 'unreviewed note')} (question "
            f"“{audited.task.question}”, {origin['model']}, SHA-256 "
            f"{str(origin['model_hash'])[:12]}, strategy {origin['settings']['strategy']}, after "
            f"{count(origin['reviews'], 'review')}) were frozen."
        )
        if audited.is_reworded:
            yield "The task was reworded afterwards, and the new wording was not audited."
    if whole:
        yield (
            f"A simple random sample of {whole.notes:,} was then labelled. The audit was not "
            f"blind: {were(audited.seen, 'answer')} given with the prediction in view. "
            f"Agreement, which may overstate accuracy, was {interval(whole.accuracy, '.1%')}."
        )
    if blind:
        yield from _blind(audited, blind)
    if audited.certificate:
        yield from _certificate(audited.certificate)
    if audited.lapse:
        yield audited.lapse


def _blind(audited: AuditResults, blind: Agreement) -> Iterator[str]:
    labelled = (
        f"Before the first such answer in the sample’s order, {were(blind.notes, 'note')}"
        if audited.whole
        else f"A simple random sample of {blind.notes:,} was then"
    )
    yield (
        f"{labelled} labelled with the predictions hidden, by "
        f"{'one reviewer' if audited.reviewers == 1 else f'{audited.reviewers} reviewers'}; "
        "“cannot tell” counted as an error, and these answers did not change the frozen "
        "predictions."
    )
    if audited.changed:
        yield (
            f"{were(audited.changed, 'answer')} later corrected with the prediction in view; "
            "a correction could count against a prediction, but never for it."
        )
    figures = [f"Accuracy was {interval(blind.accuracy, '.1%')}"]
    figures += [f"macro-F1 {interval(blind.macro_f1, '.2f')}"] if blind.macro_f1 else []
    figures += [f"model–reviewer kappa {interval(blind.kappa, '.2f')}"] if blind.kappa else []
    yield f"{', '.join(figures)}."


def _certificate(certificate: Certificate) -> Iterator[str]:
    yield (
        f"Of {count(certificate.unread, 'unread note')}, those with a confidence of "
        f"{certificate.cutoff} or more ({certificate.accepted:,}) were accepted without review. "
        f"{certificate.claim}"
    )
    yield from certificate.warnings
    yield (
        "The bound comes from the exact distribution of sampling without replacement, and holds "
        "jointly over all confidence thresholds and all sample sizes at which the audit could be "
        "judged. It is per note, not per patient, and measures disagreement with this reviewer, "
        "not with an independent reference standard."
    )


def were(number: int, noun: str) -> str:
    return f"{count(number, noun)} {'was' if number == 1 else 'were'}"


def interval(estimate: Estimate, form: str = ".1%") -> str:
    value, low, high = (format(number, form) for number in estimate)
    return f"{value} (95% interval {low} to {high})"
