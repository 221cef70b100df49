"""Agreement in sentences and rows, for the command, the screens and the report alike."""

from robust_icl_tui.method.agreement import Coefficients
from robust_icl_tui.method.audit.metrics import Estimate
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement.figures import PairAgreement, TaskAgreement

_KINDS = {"yes": "Positive", "no": "Negative"}


def share(value: float) -> str:
    """Rounding never claims perfect agreement."""
    return f"{min(value, 0.99) if value < 1 else value:.0%}"


def coefficient(value: float) -> str:
    return f"{min(value, 0.99) if value < 1 else value:.2f}"


def observed(figures: Coefficients) -> str:
    return "{} ({} to {})".format(*map(share, figures.observed))


def in_words(pair: PairAgreement, figures: Coefficients) -> str:
    kappa, ac1, icc = map(with_interval, (figures.kappa, figures.ac1, figures.icc))
    if pair.takes_value:
        return f"{observed(figures)} within the tolerance, with an intraclass correlation of {icc}"
    return f"{observed(figures)}, Cohen's kappa {kappa} and Gwet's AC1 {ac1}"


def with_interval(estimate: Estimate | None) -> str:
    return "{} ({} to {})".format(*map(coefficient, estimate)) if estimate else "undefined"


def heading(pair: PairAgreement) -> str:
    whose = "" if pair.patients is None else f" of {count(pair.patients, 'patient')}"
    notes = f"{count(pair.notes, 'note')}{whose}"
    return f"{' and '.join(pair.reviewers)}: {notes}, {count(pair.disagreements, 'disagreement')}"


def figure_rows(pair: PairAgreement) -> list[tuple[str, str]]:
    if pair.takes_value:
        return [
            ("Agreement within tolerance", observed(pair.figures)),
            ("Intraclass correlation", with_interval(pair.figures.icc)),
            ("Kappa on whether stated", with_interval(pair.figures.kappa)),
        ]
    is_yes_no = {name.casefold() for name in pair.labels} == set(_KINDS)
    return [
        ("Agreement", observed(pair.figures)),
        ("Cohen's kappa", with_interval(pair.figures.kappa)),
        ("Gwet's AC1", with_interval(pair.figures.ac1)),
        *(
            (
                f"{_KINDS[k.casefold()]} agreement" if is_yes_no else f"Agreement on {k}",
                share(value),
            )
            for k, value in pair.specific.items()
        ),
    ]


def confusion_rows(pair: PairAgreement) -> list[list[str]]:
    """With the header first."""
    header = ["{} ↓  {} →".format(*pair.reviewers), *pair.labels]
    rows = zip(pair.labels, pair.confusion, strict=True)
    return [header, *([name, *(f"{n:,}" for n in row)] for name, row in rows)]


def remarks(pair: PairAgreement) -> list[str]:
    said = []
    if pair.of_patients:
        said.append(f"On the patients' answers, agreement is {in_words(pair, pair.of_patients)}.")
    if pair.figures.kappa is None and not pair.takes_value:
        said.append("Both gave one label throughout, so kappa is undefined.")
    if pair.weighted:
        said.append("The figures are weighted back to all reviewed notes; the table is not.")
    if pair.cannot_tell:
        said.append(f"Left out: {count(pair.cannot_tell, 'note')} answered “cannot tell”.")
    return said


def closing(one: TaskAgreement) -> list[str]:
    """What holds for the task as a whole."""
    said = []
    if one.alpha is not None:
        said.append(f"Krippendorff's alpha of {one.reviewers} reviewers: {coefficient(one.alpha)}.")
    if one.disagreements:
        said.append(
            f"Settled: {one.settled:,} of {count(one.disagreements, 'disagreement')}. "
            "Settling never changes these figures."
        )
    return said


def in_brief(one: TaskAgreement) -> list[str]:
    """A line for each pair, and one for alpha."""
    pairs = [f"{heading(pair)}. Agreement {in_words(pair, pair.figures)}." for pair in one.pairs]
    return [*pairs, *closing(one)]


def methods(one: TaskAgreement) -> str:
    """For a paper. It names no reviewer."""
    pairs = one.pairs
    unit = "patients' reviewed notes" if any(pair.patients for pair in pairs) else "reviewed notes"
    who = "A second reviewer" if one.reviewers == 2 else f"Among {one.reviewers} reviewers, another"
    said = [f"{who} labelled a random sample of {unit}, blind to first answers and suggestions."]
    if any(pair.weighted for pair in pairs):
        said.append("Notes were weighted by the inverse of their chance of being sampled.")
    for number, pair in enumerate(pairs, 1):
        whose = f" for pair {number}" if len(pairs) > 1 else ""
        said.append(
            f"On {count(pair.notes, 'note')}, agreement before settling{whose} was "
            f"{in_words(pair, pair.figures)}."
        )
        if pair.patients and pair.of_patients:
            patients, figures = count(pair.patients, "patient"), in_words(pair, pair.of_patients)
            said.append(f"On the answers for their {patients} it was {figures}.")
    if pairs[0].takes_value:
        said.append("The correlation is ICC(2,1), of the values that both reviewers stated.")
    said.append("These intervals are 95%, by the Bayesian bootstrap.")
    if one.alpha is not None:
        said.append(f"Krippendorff's alpha was {coefficient(one.alpha)}.")
    if left_out := sum(pair.cannot_tell for pair in pairs):
        said.append(f"Left out as “cannot tell”: {count(left_out, 'comparison')}.")
    if one.disagreements:
        rest = "" if one.settled == one.disagreements else "; for the rest, the review stood"
        settled = f"{one.settled:,} {'was' if one.settled == 1 else 'were'} settled"
        said.append(f"Of {count(one.disagreements, 'disagreement')}, {settled}{rest}.")
    return " ".join(said)
