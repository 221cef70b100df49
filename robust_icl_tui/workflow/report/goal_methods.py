"""The methods of a task that was led by a goal, as they really went."""

from collections.abc import Iterator, Mapping
from typing import Any

from robust_icl_tui.method.audit.goal import RISK
from robust_icl_tui.words import count
from robust_icl_tui.workflow.audit.outcome import GoalOutcome
from robust_icl_tui.workflow.audit.patients import describe_rule
from robust_icl_tui.workflow.report.methods import interval, were
from robust_icl_tui.workflow.set_size.certificate import percent

_WHY = {
    "costly": "as further review had become the shorter way",
    "refuted": "as later answers contradicted it",
    "goal": "when the goal was changed",
    "withdrawn": "by the user",
}
_LABELS_TOLD = 3


def goal_methods(outcome: GoalOutcome, seen: int, release: str) -> str:
    """`seen` counts the reviews that were made with a suggestion in view."""
    return " ".join(_sentences(outcome, seen, release))


def _sentences(outcome: GoalOutcome, seen: int, release: str) -> Iterator[str]:
    standing, flow = outcome.standing, outcome.flow
    goal, unit = standing.goal, standing.goal.by
    sought = None if goal.label is None else standing.task.names[goal.label]
    aim = (
        f"find at least {percent(goal.level)} of the {unit}s labelled “{sought}”"
        if sought
        else f"leave at most {percent(goal.level)} of the {unit}s with a wrong label"
    )
    yield f"We used robust-icl-tui {release}, offline, to label {count(flow.units, unit)}."
    yield f"The question was “{outcome.audited.question}”, and the goal was to {aim}."
    if unit == "patient":
        yield f"Each patient was labelled {describe_rule(standing.named)}."
    if condition := standing.named.rules.only_if:
        yield f"It applied only if {condition}; “not applicable” was audited as one more label."
    if flow.before_goal:
        yield f"{were(flow.before_goal, unit)} read before a goal was set."
    if flow.ranked:
        order = f"likeliest to be “{sought}”" if sought else "of which the model was least sure"
        yield (
            f"With a goal set, {were(flow.ranked, unit)} read outside any audit; the {unit}s "
            f"{order} were offered first, and ranked again as the answers were learned from."
        )
    if seen:
        yield f"For {count(seen, 'note')} the model’s suggestion was in view."
    for plan in outcome.ended:
        yield (
            f"An audit was ended {_WHY[plan['why']]}, after {count(plan['answered'], 'answer')}; "
            "no claim rests on it."
        )
    if standing.sample:
        yield from _audit(outcome, sought)
    rest = "accepted unread" if outcome.claim else "still unread"
    yield f"In all, {were(standing.read, unit)} read, and {flow.unread:,} {rest}."
    yield outcome.claim or "The goal had not been reached, so nothing is claimed."
    yield from outcome.warnings
    if outcome.claim:
        yield from _figures(outcome)


def _audit(outcome: GoalOutcome, sought: str | None) -> Iterator[str]:
    standing, flow, unit = outcome.standing, outcome.flow, outcome.standing.goal.by
    assert standing.sample
    plan, origin = standing.sample.audit.plan, standing.sample.audit.origin
    other = f", each with its likeliest label other than “{sought}”" if sought else ""
    yield (
        f"The labels of the {count(plan['population'], f'unread {unit}')} were then frozen{other}."
    )
    yield _predictor(origin)
    if flow.drawn:
        hidden = "" if outcome.not_blind else " with the predictions hidden"
        missed = f"“{sought}”" if sought else "wrong"
        yield (
            f"Of the frozen {unit}s, {flow.drawn:,} were drawn at random without replacement and "
            f"labelled{hidden} by {count(outcome.reviewers, 'reviewer')}; {flow.drawn_misses:,} "
            f"counted as {missed}, which includes any “cannot tell” or changed answer."
        )
        risk = f"{100 * plan['risk']:.2g}%"
        yield (
            "Sampling went on until a sequential test (a mixture likelihood ratio, valid at any "
            f"stopping time) supported the goal. This audit had a risk of {risk}, "
            f"out of {percent(RISK)} for all audits of this question."
            if outcome.claim
            else "The sample was judged by a sequential test that is valid at any stopping time."
        )
    if flow.read_aside:
        yield f"Another {flow.read_aside:,} were read but not counted in the sample."
    if plan["level"] != standing.goal.level:
        yield (
            f"The goal had been {percent(plan['level'])} when the audit began; the test holds for "
            "all levels at once."
        )


def _predictor(origin: Mapping[str, Any]) -> str:
    strategy = origin["settings"]["strategy"]
    model = f"language model ({origin['model']}, SHA-256 {str(origin['model_hash'])[:12]})"
    examples = count(origin["examples"], "labelled example")
    if strategy != "auto":
        return f"They came from a local {model}, under the strategy {strategy}, with {examples}."
    voted = f"a local {model} also voted on {count(origin['voted'], 'note')}"
    return (
        f"They came from linear models of the notes’ words and embeddings ({origin['embedder']}), "
        f"fitted to the answers and {examples}; "
        f"{voted if origin['voted'] else 'no language model voted on them'}."
    )


def _figures(outcome: GoalOutcome) -> Iterator[str]:
    standing, names = outcome.standing, outcome.standing.task.names
    if outcome.accuracy and standing.units.unread:
        yield f"The accuracy of the final labels was estimated at {interval(outcome.accuracy)}."
    told = [one for one in outcome.labels if standing.goal.label in (None, one.label)]
    if len(told) == 2:
        told = [min(told, key=lambda one: one.units)]
    for one in told if len(told) <= _LABELS_TOLD else ():
        figures = {
            "sensitivity": one.sensitivity,
            "specificity": one.specificity,
            "positive predictive value": one.ppv,
            "negative predictive value": one.npv,
            "prevalence": one.prevalence,
        }
        listed = ", ".join(f"{name} {interval(value)}" for name, value in figures.items() if value)
        yield f"For “{names[one.label]}”, the final labels had {listed}."
    yield (
        "The reference is the reviewer’s answer, so labels that were read count as right; there "
        f"was no independent reference standard. The claim is per {standing.goal.by}."
    )
