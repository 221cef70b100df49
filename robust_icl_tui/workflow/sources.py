"""What the user sees of the sources, and may do about them and their examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from robust_icl_tui.codebook.answers import Answer, as_answer
from robust_icl_tui.codebook.task import Task, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.prediction.arms import bandit_of
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.prediction.staleness import outdate_voters
from robust_icl_tui.store.examples import Example
from robust_icl_tui.store.sources import Confusion, SourceRow
from robust_icl_tui.store.store import Store

UNRELIABLE_BELOW = 0.7
RELIABLE_ABOVE = 0.8
_TOO_WIDE = 0.35
Verdict = Literal["reliable", "mixed", "unreliable", "not enough evidence yet", "excluded"]
_ADVICE: dict[Verdict, str] = {
    "reliable": "Its examples can be used as they are.",
    "mixed": "Its doubtful examples are kept out of prompts. Check the most doubtful ones.",
    "unreliable": "Send it its report card, or exclude it.",
    "not enough evidence yet": "Review more notes, or check some of its examples.",
    "excluded": "None of its examples is used.",
}


@dataclass(frozen=True)
class Source:
    id: int
    name: str
    examples: int
    pulls: int
    rewarded: int
    """The pulls whose note has been reviewed."""
    mean_reward: float | None
    ucb: float
    trust: float | None
    trust_low: float | None
    trust_high: float | None
    verdict: Verdict
    confusions: tuple[str, ...]
    """Its commonest mistakes, in words."""
    swaps: tuple[tuple[str, str], ...]
    """The true label and the given one, for each mistake that it makes as a rule."""

    @property
    def advice(self) -> str:
        if self.trust is None or self.verdict == "excluded":
            return _ADVICE[self.verdict]
        return (
            f"About {self.trust:.0%} of its labels are right "
            f"({self.trust_low:.0%} to {self.trust_high:.0%}). {_ADVICE[self.verdict]}"
        )


@dataclass(frozen=True, repr=False)
class Suspect:
    example: Example
    doubt: float | None
    """The chance that its source's label is wrong. None before a fit, and once it is dropped."""
    likely: int | None
    likely_value: str | None = None

    @property
    def likely_answer(self) -> Answer | None:
        return Answer.of(self.likely, self.likely_value)


@dataclass(frozen=True)
class VoterShares:
    """How `auto` divides the result, and each side's agreement with the texts of known label."""

    voter_share: float
    committee_right: float
    voter_right: float
    texts: int


def list_sources(store: Store) -> list[Source]:
    with store.read():
        rows, settings, task = store.sources.all(), read_settings(store), store.task
        counts, confusions = store.examples.counts(), store.sources.confusions()
    indexes = bandit_of(rows, settings.seed, warm=settings.strategy == "auto").indexes
    return [
        Source(
            id=row.id,
            name=row.name,
            examples=counts.get(row.id, 0),
            pulls=row.pulls,
            rewarded=row.rewarded,
            mean_reward=row.reward / row.rewarded if row.rewarded else None,
            ucb=float(index),
            trust=row.trust,
            trust_low=row.low,
            trust_high=row.high,
            verdict=_verdict(row),
            confusions=tuple(_in_words(task, one) for one in confusions.get(row.id, ())),
            swaps=tuple(
                (task.names[one.true], task.names[one.given])
                for one in confusions.get(row.id, ())
                if one.systematic
            ),
        )
        for row, index in zip(rows, indexes, strict=True)
    ]


def weighing(store: Store) -> VoterShares | None:
    stored = store.task_state.get("weighing")
    return VoterShares(**stored) if stored and read_settings(store).strategy == "auto" else None


def find_source(store: Store, name: str) -> int:
    sources = store.sources.all()
    for source in sources:
        if fold(source.name) == fold(name):
            return source.id
    raise InputError(f"There is no source named {name!r}. `robust-icl-tui sources` lists them.")


def find_example(store: Store, source: str, key: str) -> Example:
    if not (known := store.examples.find(find_source(store, source), key)):
        raise InputError(
            f"{source} has no example with the id {key!r}. Its report card lists them."
        )
    return store.examples.get(known[:1])[0]


def set_excluded(store: Store, source_id: int, excluded: bool) -> None:
    """Predictions that relied on an excluded source go stale."""
    with store.write():
        if any(s.id == source_id and s.excluded != excluded for s in store.sources.all()):
            store.sources.set_excluded(source_id, excluded)
            store.log.append("source", source_id=source_id, excluded=excluded)
            if excluded:
                store.retire(store.prompts.of_source(source_id))
                outdate_voters(store, [source_id])
            else:
                store.prompts.redraw()


def suspects(
    store: Store, source_id: int, skip: int = 0, limit: int | None = None
) -> list[Suspect]:
    """The source's examples, the most doubted first."""
    doubts = {
        int(id): (float(doubt), int(likely))
        for id, doubt, likely in store.sources.doubts(source_id)
    }
    ranked = list(dict.fromkeys((*doubts, *store.examples.of_source(source_id))))[skip:][:limit]
    found = [Suspect(one, *doubts.get(one.id, (None, None))) for one in store.examples.get(ranked)]
    return list(_with_values(store, found)) if store.task.answer_type.takes_value else found


def _with_values(store: Store, suspects: Sequence[Suspect]) -> Iterator[Suspect]:
    """A doubted example's likely value is the best that its text offers."""
    from robust_icl_tui.prediction.values import DatedText, value_model

    texts = [DatedText(one.example.text_id) for one in suspects]
    for one, read in zip(suspects, value_model(store).read(store, texts), strict=True):
        if one.doubt is None:
            yield one
            continue
        likely = read.candidates[0].answer if one.doubt > 0.5 else one.example.answer
        likely = one.example.verified_answer or likely
        yield replace(one, likely=likely.label, likely_value=likely.value)


def judge_example(
    store: Store, example_id: int, true: Answer | int | None, *, drop: bool = False
) -> None:
    """Confirm or correct an example by its true answer, drop it, or (None) take that back."""
    answer = as_answer(true)
    label = answer.label if answer else None
    with store.write():
        for example in store.examples.get([example_id]):
            if answer:
                store.task.answer_type.check(answer, example.text)
            store.examples.judge(example_id, answer, drop)
            store.log.append("example", example_id=example_id, label=label, dropped=drop)
            before, now = (one or example.answer for one in (example.verified_answer, answer))
            shown = None if drop or before.value != now.value else now.label
            store.retire(store.prompts.contradicting(example_id, shown))


def write_report_card(
    store: Store, source_id: int, path: Path, *, with_text: bool = False, force: bool = False
) -> int:
    """The source's examples by suspicion, under its own ids, to send back to it."""
    from robust_icl_tui.files.writing import named_last, write_table

    task = store.task
    columns = ["id", "given_label", "likely_label", "chance_wrong", "verdict", "reviewer_label"]
    rows = []
    for suspect in suspects(store, source_id):
        example = suspect.example
        answers = (example.answer, suspect.likely_answer, example.verified_answer)
        given, likely, verified = (
            (one.value or task.answer_type.describe(one, example.text)) if one else None
            for one in answers
        )
        doubt = None if suspect.doubt is None else round(suspect.doubt, 3)
        row = [example.key, given, likely, doubt, example_verdict(example), verified]
        rows.append([*row, example.text.body] if with_text else row)
    with named_last(), store.write():
        written = write_table(path, columns + ["text"] * with_text, rows, force=force)
        store.log.append("export", of="report card", rows=written, with_text=with_text)
    return written


def example_verdict(example: Example) -> str:
    if example.dropped:
        return "dropped"
    if example.verified is None:
        return ""
    return "confirmed" if example.verified_answer == example.answer else "corrected"


def _verdict(source: SourceRow) -> Verdict:
    if source.excluded:
        return "excluded"
    if source.low is None or source.high is None:
        return "not enough evidence yet"
    if source.high < UNRELIABLE_BELOW:
        return "unreliable"
    if source.low >= RELIABLE_ABOVE:
        return "reliable"
    return "not enough evidence yet" if source.high - source.low > _TOO_WIDE else "mixed"


def _in_words(task: Task, confusion: Confusion) -> str:
    true, given = task.names[confusion.true], task.names[confusion.given]
    habit = (
        "as a rule" if confusion.systematic else "sometimes" if confusion.share < 0.3 else "often"
    )
    return f"{true} is {habit} labelled {given} ({confusion.share:.0%} of the time)"
