"""What the audit screen says at each stage."""

from collections.abc import Mapping

from textual.content import Content

from robust_icl_tui.tui.text import meter, plain
from robust_icl_tui.tui.widgets.table import Row
from robust_icl_tui.words import count
from robust_icl_tui.workflow.set_size import rejudging
from robust_icl_tui.workflow.set_size.certificate import Certificate, percent
from robust_icl_tui.workflow.set_size.overview import AuditOverview


def describe(view: AuditOverview, floors: Mapping[str, float]) -> tuple[str, Content]:
    """A title, and the paragraphs under it."""
    commonest, told = view.commonest, []
    if commonest and commonest.passes(max(view.max_errors)):
        told.append(warning(f"{commonest.warning} Protect (p) those labels before you accept."))
    audit = view.audit
    if audit.certificate:
        told += claim(view.certificates[-1])
    if audit.judgement.lapse:
        told.append(warning(rejudging.describe(audit.judgement.lapse)))
    if audit.outdated:
        outdated = "! The model, task or examples have changed. Withdraw (w) to predict again."
        told.append(plain(outdated, "$warning"))
    if audit.unanswered:
        done = audit.sampled - audit.unanswered
        progress = meter(done / audit.sampled, 40) + f"  {done:,} of {audit.sampled:,} answered"
        steps = "Press Enter to label the sample here, or s to save it as a spreadsheet."
        return "Label the sample", paragraphs(progress, steps, *told)
    frozen = count(audit.plan["population"], "note")
    steps = (
        f"You have labelled a random {audit.sampled:,} of {frozen}. "
        "Choose a bound, and press Enter to accept the most confident of the rest."
    )
    if floors:
        listed = ", ".join(f"{label} {percent(floor)}" for label, floor in floors.items())
        told.append(plain(f"Sensitivity floors: {listed}.", "$accent"))
    return "Accept", paragraphs(steps, *told)


def warning(words: str) -> Content:
    return plain(f"! {words}", "$warning")


def claim(certificate: Certificate) -> list[Content]:
    return [plain(f"✓ {certificate.summary}", "$success"), *map(warning, certificate.warnings)]


def bound_row(view: AuditOverview, place: int) -> Row:
    least, verdict = view.least[place], Content()
    if offer := view.outcomes[place].certificate:
        share = offer.accepted / offer.unread
        words = f" accepts {offer.accepted:,} of {offer.unread:,} unread"
        verdict = meter(share, 16, "$success") + words
        if offer.warnings:
            verdict += plain(" !", "bold $warning")
    elif more := view.outcomes[place].more_notes:
        verdict = plain(f"needs about {count(more, 'more audited note')}", "$warning")
    elif not view.audit.unanswered:
        verdict = plain("out of reach", "$muted")
    return percent(view.max_errors[place]), count(least, "note") if least else "–", verdict


def paragraphs(*told: Content | str) -> Content:
    return Content("\n\n").join(Content.assemble(one) for one in told)
