"""The study's methods as they really went, in one paragraph.

It gives what RECORD and TRIPOD-LLM ask of such a method: the records and how each variable was
defined, the model with its version and prompting, what people did, and the validation.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.method.audit.goal import By
from robust_icl_tui.store.notes import NoteFilter
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement import messages
from robust_icl_tui.workflow.audit.cycle import origin_of
from robust_icl_tui.workflow.audit.goals import count_units, describe_goal
from robust_icl_tui.workflow.audit.outcome import GoalOutcome
from robust_icl_tui.workflow.summary.messages import with_interval
from robust_icl_tui.workflow.summary.results import Results, read_results

_WHY = {
    "costly": "as further review had become the shorter way",
    "refuted": "as later answers contradicted it",
    "goal": "when the goal was changed",
    "withdrawn": "by the user",
}
_TOLD_IN_FULL = 3
"""Of more questions than so many, the paragraph gives ranges, and the report's table the rest."""


@dataclass(frozen=True)
class Question:
    results: Results
    origin: dict[str, Any]
    """What gave the unread notes' answers: the frozen ones, or else today's."""

    @property
    def name(self) -> str:
        return self.results.task.name

    @property
    def wording(self) -> str:
        outcome = self.results.outcome
        return (outcome.audited if outcome else self.results.task.task).question

    @property
    def terms(self) -> Sequence[str]:
        outcome = self.results.outcome
        return (outcome.audited if outcome else self.results.task.task).all_terms

    @property
    def voted(self) -> str:
        """On what share of the suggested answers the language model voted."""
        voted, notes = self.origin["voted"], self.origin["notes"]
        if not voted:
            return "none"
        return f"{voted:,} of {notes:,} ({voted / notes:.1%})"


@dataclass(frozen=True)
class Study:
    release: str
    notes: int
    patients: int
    """Zero if no note has one."""
    read: int
    """The notes that were read for any question."""
    reviewers: int
    questions: list[Question]

    @property
    def outcomes(self) -> list[GoalOutcome]:
        return [one.results.outcome for one in self.questions if one.results.outcome]

    @property
    def by(self) -> By:
        units = {one.progress.goal.by for one in self.outcomes}
        return "patient" if units == {"patient"} else "note"


def read_study(store: Store, task_ids: Sequence[int]) -> Study:
    def question(own: Store) -> Question:
        results = read_results(own)
        if results.outcome and (sample := results.outcome.progress.sample):
            return Question(results, sample.audit.origin)
        return Question(
            results, origin_of(own, own.notes.matching(NoteFilter(statuses=("predicted",))))
        )

    with store.read():
        return Study(
            release=version("robust-icl-tui"),
            notes=count_units(store, "note"),
            patients=count_units(store, "patient") * store.notes.has_patients(),
            read=store.audits.count_read(task_ids),
            reviewers=store.audits.count_reviewers(task_ids),
            questions=[question(store.of_task(id)) for id in task_ids],
        )


def methods(study: Study) -> str:
    parts = _variables, _reading, _suggesting, _sampling, _findings, _agreement, _limits
    return " ".join(sentence for part in parts for sentence in part(study))


def _variables(study: Study) -> Iterator[str]:
    questions, whose = (
        study.questions,
        f" of {count(study.patients, 'patient')}" * bool(study.patients),
    )
    yield (
        f"We used robust-icl-tui {study.release}, offline, to answer "
        f"{count(len(questions), 'question')} about {count(study.notes, 'note')}{whose}."
    )
    if len(questions) > _TOLD_IN_FULL:
        yield "Each question’s wording, answers and search terms are in the accompanying table."
    else:
        each = (
            f"“{one.wording}”" + f" (search terms: {', '.join(one.terms)})" * bool(one.terms)
            for one in questions
        )
        yield f"{'They were' if questions[1:] else 'It was'} {_listed(each)}."
    if conditional := [one.results.task for one in questions if one.results.task.rules.only_if]:
        each = (f"{one.name} only if {one.rules.only_if}" for one in conditional)
        yield f"We asked {_listed(each)}; “not applicable” was checked like any other answer."
    by_patient = [one.progress for one in study.outcomes if one.progress.goal.by == "patient"]
    for rule, names in _grouped(study, by_patient, lambda one: roll_up.describe(one.named)):
        yield f"Patients were the unit{names}: {rule}."


def _reading(study: Study) -> Iterator[str]:
    if not study.read:
        yield "No note had been read by a reviewer."
        return
    yield f"In all, {_were(study.read, 'note')} read, by {count(study.reviewers, 'reviewer')}."
    goals = [one.progress for one in study.outcomes if not one.progress.goal.size]
    if budget := max((one.goal.budget for one in goals), default=0):
        yield f"The budget of reading was {count(budget, study.by)}."
    claims = (one for one in goals if not one.goal.budget)
    for goal, names in _grouped(study, claims, lambda one: describe_goal(one.goal, one.task)):
        yield f"The goal{names} was: {goal}."
    if ranked := [one.flow.ranked for one in study.outcomes if one.flow.ranked]:
        picked = ", with the most informative offered first" * bool(goals)
        yield (
            f"Outside the random sample, {_range(ranked, study.by)}"
            f"{' for each question' * (len(study.questions) > 1)} served to teach the "
            f"software{picked}."
        )
    if seen := [one.results.seen for one in study.questions if one.results.seen]:
        yield f"For {_range(seen, 'note')} its suggestion was in view."


def _suggesting(study: Study) -> Iterator[str]:
    questions = [one for one in study.questions if one.origin["notes"]]
    if not questions:
        if study.read < study.notes:
            yield "No other note had a suggested answer."
        return
    fitted = [one for one in questions if one.origin["settings"]["strategy"] == "auto"]
    if fitted:
        voters = sorted({name for one in fitted for name in one.origin["voters"]})
        embedder = next((one.origin.get("embedder") for one in fitted if _embeds(one)), None)
        named = [
            f"{name}, by {embedder}" if embedder and "embed" in name else name for name in voters
        ]
        examples = max(one.origin.get("examples", 0) for one in fitted)
        yield (
            "The unread notes’ answers were suggested by statistical models of the text"
            + f" ({'; '.join(named)})" * bool(named)
            + ", fitted to "
            + _listed(
                ["the reviewers’ answers"]
                + [count(examples, "labelled example")] * bool(examples)
                + ["the search terms"] * any(one.terms for one in fitted)
            )
            + "."
        )
    voting = [one for one in questions if one.origin["voted"]]
    if not voting:
        yield "No language model voted on them."
    for model, names in _grouped(study, voting, _model):
        own = [one.origin for one in voting if _model(one) == model]
        voted, notes = (sum(one[key] for one in own) for key in ("voted", "notes"))
        prompts = count(sum(len(one["prompts"]) for one in own), "prompt")
        yield (
            f"A language model that ran locally ({model}) voted on {voted:,} of the "
            f"{count(notes, 'suggested answer')}{names}. It was not fine-tuned: it scored the "
            f"possible answers under {prompts}, made of the question and any labelled examples."
        )
    if any(one.results.task.task.answer_type.takes_value for one in questions):
        yield "A number or date was chosen among those that the note mentions."


def _sampling(study: Study) -> Iterator[str]:
    for why in _WHY:
        ended = (sum(plan["why"] == why for plan in one.ended) for one in study.outcomes)
        if most := max(ended, default=0):
            yield (
                f"{_were(most, 'earlier audit')} ended {_WHY[why]}; no claim rests on "
                f"{'it' if most == 1 else 'them'}, and the confidence allows for the attempt."
            )
    audited = [
        one for one in study.outcomes if one.progress.sample and one.surveyed.in_sample.any()
    ]
    if not audited:
        return
    unit, samples = study.by, [one.progress.sample for one in audited if one.progress.sample]
    day = max(one.audit.at for one in samples)[:10]
    frozen = [one.flow.frozen for one in audited]
    drawn = [one.flow.drawn + one.flow.drawn_ruled_out for one in audited]
    hidden = (
        "" if any(one.surveyed.not_blind for one in audited) else " with the suggestions hidden"
    )
    reviewers = len(frozenset().union(*(one.surveyed.reviewers for one in audited)))
    yield (
        f"The suggestions for {_range(frozen, f'unread {unit}')} were frozen on {day}, and a "
        f"simple random sample of {_range(drawn)} was read{hidden} by "
        f"{count(reviewers, 'reviewer')}."
    )
    if any(one.progress.goal.label is not None for one in audited):
        yield f"Where a label was sought, only a reviewer gave it to a {unit}."
    if any(one.audit.plan.get("enlarged") for one in samples):
        yield "The sample was enlarged after its first answers were known."
    if not all(one.progress.goal.is_fixed for one in audited):
        yield "Sampling could stop as soon as a goal was shown to hold."
    yield "“Cannot tell” and changed answers counted as errors."
    if any(one.results.task.task.tolerance for one in study.questions):
        yield "A value within its question’s tolerance counted as right."


def _findings(study: Study) -> Iterator[str]:
    measured = [one for one in study.outcomes if one.claim and one.accuracy and one.flow.unread]
    several = len(study.questions) > 1
    if measured:
        yield (
            "Shares, means and quartiles were corrected for the suggestions’ errors by "
            "post-stratifying the sample on the frozen suggestions (for means, by regression on "
            "them), with 95% intervals from a finite-population Bayesian bootstrap."
        )
        ranked = sorted(measured, key=lambda one: one.accuracy or ())
        each = [
            with_interval(one.accuracy) + f" for {one.progress.name}" * several
            for one in (measured if len(measured) <= _TOLD_IN_FULL else (ranked[0], ranked[-1]))
        ]
        span = _listed(each) if len(each) == len(measured) else f"from {each[0]} to {each[1]}"
        yield f"The estimated accuracy of the final answers, with its 95% interval, was {span}."
    claimed = [one for one in study.outcomes if one.claim]
    if len(claimed) > _TOLD_IN_FULL:
        yield "The table gives each question’s claim, which has its own confidence."
    for one in study.outcomes if len(claimed) <= _TOLD_IN_FULL else ():
        said = " ".join(filter(None, (one.claim, *one.warnings)))
        yield from [f"For {one.progress.name}: " * several + said] * bool(said)
    if len(claimed) > _TOLD_IN_FULL and (seen := max(one.surveyed.not_blind for one in claimed)):
        yield f"The audit was not blind: up to {count(seen, 'answer')} had the suggestion in view."
    samples = [one.progress.sample for one in claimed]
    if any(one and not one.audit.is_inherited for one in samples):
        yield (
            "Claims rest on a sequential test for sampling without replacement (a mixture "
            "likelihood ratio), which is valid at any stopping time."
        )
    lacking = [
        one
        for one in study.questions
        if not (one.results.outcome and one.results.outcome.claim)
        and any(one.results.counts[status] for status in ("predicted", "pending", "failed"))
    ]
    for _, names in _grouped(study, lacking, lambda _: ""):
        yield f"No blind audit was completed{names}, so nothing is claimed of the suggestions."


def _agreement(study: Study) -> Iterator[str]:
    agreed = [(one.name, one.results.agreement) for one in study.questions if one.results.agreement]
    if len(agreed) > _TOLD_IN_FULL:
        yield (
            "A second reviewer answered a random sample of the reviewed notes blind; agreement is "
            "given for each question."
        )
        return
    for name, agreement in agreed:
        yield f"For {name}: " * (len(study.questions) > 1) + messages.methods(agreement)


def _limits(study: Study) -> Iterator[str]:
    if study.read:
        yield (
            "The reviewers’ answers were the reference, so what they read counts as right; there "
            "was no independent reference standard."
        )


def _embeds(question: Question) -> bool:
    return any("embed" in name for name in question.origin["voters"])


def _model(question: Question) -> str:
    origin = question.origin
    strategy = origin["settings"]["strategy"]
    return f"{origin['model']}, SHA-256 {str(origin['model_hash'])[:12]}, strategy {strategy}"


def _grouped(
    study: Study, items: Iterable[Any], say: Callable[[Any], str]
) -> Iterator[tuple[str, str]]:
    """Each thing that is said of named items, and " for a and b" unless it is said of all."""
    names = defaultdict(list)
    for one in items:
        names[say(one)].append(one.name)
    for said, own in names.items():
        yield said, f" for {_listed(own)}" * (len(own) < len(study.questions))


def _listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def _range(numbers: Sequence[int], noun: str = "") -> str:
    least, most = min(numbers), max(numbers)
    return f"{least:,} to " * (least < most) + (count(most, noun) if noun else f"{most:,}")


def _were(number: int, noun: str) -> str:
    return f"{count(number, noun)} {'was' if number == 1 else 'were'}"
