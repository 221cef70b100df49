"""The paragraph of methods, with a project's own figures."""

from collections.abc import Iterator

from robust_icl_tui.method.metrics import Estimate
from robust_icl_tui.workflow.certifying import Certificate
from robust_icl_tui.workflow.results import AuditResults, Results


def methods(results: Results, release: str) -> str:
    return " ".join(_sentences(results, release))


def _sentences(results: Results, release: str) -> Iterator[str]:
    counts = results.counts
    yield (
        f"We used robust-icl-tui {release} to label {sum(counts.values()):,} notes with a language "
        "model that ran locally."
    )
    for place, audited in enumerate(reversed(results.audits)):
        if place:
            yield "Further notes were audited separately, with their own confidence statement."
        yield from _audit(audited)
    if not any(audited.blind for audited in results.audits):
        yield "No blind audit was completed, so the accuracy of the predictions is not known."
    if results.withdrawn:
        yield (
            f"{results.withdrawn} earlier audit{' was' if results.withdrawn == 1 else 's were'} "
            "withdrawn, and the confidence allows for any on the same notes."
        )
    rest = counts["pending"] + counts["predicted"] + counts["failed"]
    yield (
        f"In all, {counts['reviewed']:,} notes were labelled by a reviewer, {counts['accepted']:,} "
        f"were accepted unread, and {rest:,} had no final label."
    )


def _audit(audited: AuditResults) -> Iterator[str]:
    origin, blind = audited.audit.origin, audited.blind
    if not blind:
        return
    yield (
        f"The predictions for {audited.plan.population:,} unreviewed notes ({origin['model']}, "
        f"SHA-256 {str(origin['model_hash'])[:12]}, strategy {origin['settings']['strategy']}, "
        f"after {origin['reviews']:,} reviews) were frozen. A simple random sample of "
        f"{blind.notes:,} was then labelled with the predictions hidden, by "
        f"{'one reviewer' if audited.reviewers == 1 else f'{audited.reviewers} reviewers'}; "
        "“cannot tell” counted as an error, and these answers did not change the predictions."
    )
    figures = [f"Accuracy was {_interval(blind.accuracy, '.1%')}"]
    figures += [f"macro-F1 {_interval(blind.macro_f1, '.2f')}"] if blind.macro_f1 else []
    figures += [f"Cohen’s kappa {_interval(blind.kappa, '.2f')}"] if blind.kappa else []
    yield f"{', '.join(figures)}."
    if audited.certificate:
        yield from _certificate(audited.certificate)


def _certificate(certificate: Certificate) -> Iterator[str]:
    yield (
        f"Of {certificate.unread:,} unread notes, the {certificate.accepted:,} with a confidence "
        f"of {certificate.cutoff} or more were accepted without review. {certificate.claim} The "
        "bound comes from the exact distribution of sampling without replacement, and holds "
        "jointly over all confidence thresholds and all sample sizes at which the audit could be "
        "judged. It is per note, not per patient, and measures disagreement with this reviewer, "
        "not with an independent reference standard."
    )


def _interval(estimate: Estimate, form: str) -> str:
    value, low, high = (format(number, form) for number in estimate)
    return f"{value} (95% interval {low} to {high})"
