"""From notes to a patient: which of their notes gives a task's answer, and whether for good."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError

WHY_POSITIVE = (
    "One note with the finding decides a patient, and a goal looks for it. The other answer is "
    "the all-clear."
)


class Entry(NamedTuple):
    """One of a patient's notes, among those that the task applies to."""

    answer: Answer | None
    confirmed: bool
    date: str = ""
    """ISO 8601, with or without a time. Empty if it is not known."""
    confidence: float = 0


class RolledUp(NamedTuple):
    answer: Answer | None
    at: int | None
    """The place of the entry that decided."""
    open: list[int]
    """The unconfirmed entries that could still change the answer, the most telling first."""
    settled: bool
    """Whether the confirmed entries decide it, whatever the others turn out to be."""
    unordered: bool = False
    """Whether it rests on the order of notes whose dates do not tell their order."""


class PositiveUnknown(InputError):
    """Something depends on positive labels that only the user can give."""

    title = "Which answer is the finding?"

    def __init__(self, tasks: Sequence[NamedTask]) -> None:
        self.tasks = list(tasks)
        one, others = tasks[0], ", ".join(other.name for other in tasks[1:])
        first, second = (one.task.names[at] for at in one.task.opposites)
        super().__init__(
            f"For “{one.task.question}”, is the finding {first!r} or {second!r}? One note with "
            "that positive label decides a patient, and a goal looks for it. Say which, once: "
            f"`task --task-name {_quoted(one.name)} --positive LABEL`."
            + f" The same goes for {others}."
            * bool(others)
        )


def in_doubt(tasks: Iterable[NamedTask], *, by_patient: bool = False) -> list[NamedTask]:
    """The tasks to ask about. With `by_patient`, only those whose roll-up depends on it."""
    doubtful = (one for one in tasks if one.task.positive_in_doubt)
    return [one for one in doubtful if not by_patient or one.roll_up == "any"]


def require_roll_up(tasks: Iterable[NamedTask]) -> None:
    if doubtful := in_doubt(tasks, by_patient=True):
        raise PositiveUnknown(doubtful)


def describe(one: NamedTask) -> str:
    """The rule in words, to stand in a sentence."""
    task, rule = one.task, one.roll_up
    if in_doubt([one], by_patient=True):
        return "one note with the finding decides a patient, once you say which answer that is"
    ranked = [task.names[at] for at in one.precedence if at not in task.silent]
    if rule in ("latest", "first"):
        giving = " that gives one" * bool(task.silent)
        return f"a patient has the answer of their {rule} note{giving}"
    if rule == "majority":
        return "a patient has the commonest answer among their notes"
    if task.answer_type.takes_value:
        return f"a patient has the {rule} {task.type} in any of their notes"
    if not ranked:
        return "one note with the finding decides a patient"
    rest = f", else {', else '.join(ranked[1:])}" * (len(ranked) > 2)
    return f"a patient is {ranked[0]} if any note is {ranked[0]}{rest}"


def in_brief(one: NamedTask) -> str:
    """The rule in a few words, for a table."""
    if one.roll_up != "any":
        return one.roll_up
    if one.task.positive_in_doubt or not one.task.labels:
        return "to be asked"
    return f"{one.task.names[one.precedence[0]]} if any"


def roll_up(one: NamedTask, entries: Sequence[Entry]) -> RolledUp:
    """One patient's answer. "Not stated" is the answer only where no note gives another.

    Where dates do not tell the order of notes, the order of `entries` stands in for it.
    """
    if not entries:
        return RolledUp(None, None, [], True)
    notes = _Notes(one, entries)
    if not notes.giving:
        return notes.without_an_answer()
    if one.roll_up in ("latest", "first"):
        return notes.by_date(range(len(entries)), latest=one.roll_up == "latest")
    return notes.by_majority() if one.roll_up == "majority" else notes.by_rank()


class _Notes:
    """A patient's entries. Each list holds places among them, in order of date."""

    def __init__(self, one: NamedTask, entries: Sequence[Entry]) -> None:
        self._one, self._entries = one, entries
        self._all = sorted(range(len(entries)), key=lambda at: entries[at].date)
        self._answers = {at: answer for at in self._all if (answer := entries[at].answer)}
        self._unknown = [at for at in self._all if at not in self._answers]
        self._unread = [at for at in self._all if not entries[at].confirmed]
        self.giving = [at for at in self._answers if self._answers[at].label not in one.task.silent]

    def without_an_answer(self) -> RolledUp:
        if self._unknown:
            return RolledUp(None, None, self._unread, False)
        at = self._least_sure(self._all)
        return RolledUp(self._answers[at], at, self._unread, not self._unread)

    def by_date(self, among: Iterable[int], *, latest: bool) -> RolledUp:
        entries, giving = self._entries, set(self.giving)

        def beats(one: int, other: int) -> bool:
            first, second = (other, one) if latest else (one, other)
            return _is_before(entries[first].date, entries[second].date)

        # The most telling first. An undated note comes after all that are dated.
        order = sorted(among, key=lambda at: (entries[at].date, at), reverse=latest)
        order.sort(key=lambda at: not entries[at].date)
        rivals = [at for at in order if at in giving or at not in self._answers]
        sure = [at for at in rivals if at in giving and entries[at].confirmed]
        standing = [at for at in order if not any(beats(one, at) for one in sure[:2])]
        unread = [at for at in standing if not entries[at].confirmed]
        if (answer := self._answers.get(rivals[0])) is None:
            return RolledUp(None, None, unread, False)
        level = [at for at in rivals if not any(beats(one, at) for one in rivals[:2])]
        unordered = any(self._answers.get(at, answer) != answer for at in level)
        agreed = all(self._answers.get(at) == answer for at in rivals if at in standing)
        return RolledUp(answer, rivals[0], unread, agreed and not unread, unordered)

    def by_rank(self) -> RolledUp:
        """The first confirmed note with the prevailing answer, or else the surest with it."""
        rank, entries = self._rank(), self._entries
        answer = min((self._answers[at] for at in self.giving), key=rank)
        holding = [at for at in self.giving if self._answers[at] == answer]
        sure = [at for at in holding if entries[at].confirmed]
        is_top = answer.value is None and answer.label == self._one.precedence[0]
        if is_top and sure:
            return RolledUp(answer, sure[0], [], True)
        unread = sorted(
            self._unread,
            key=lambda at: (0, -entries[at].confidence) if at in holding and is_top
            else (1, entries[at].confidence),
        )  # fmt: skip
        if self._unknown and not is_top:  # a note that has no answer yet may outrank it
            return RolledUp(None, None, unread, False)
        if answer.value is None and not is_top and len(self._one.task.answering) == 2:
            at = self._least_sure(holding)
        else:
            at = sure[0] if sure else max(holding, key=lambda at: entries[at].confidence)
        return RolledUp(answer, at, unread, not (unread or self._unknown))

    def by_majority(self) -> RolledUp:
        """The latest note with a commonest answer, which also breaks a tie."""
        votes = Counter(self._answers[at] for at in self.giving)
        most = max(votes.values())
        tied = [at for at in self.giving if votes[self._answers[at]] == most]
        found = self.by_date(tied, latest=True)
        assert found.answer
        sure = Counter(self._answers[at] for at in self.giving if self._entries[at].confirmed)
        lead = sure.pop(found.answer, 0) - max(sure.values(), default=0)
        unsure = len({*self._unread, *self._unknown})
        settled = lead > unsure or not (unsure or found.unordered)
        return found._replace(open=[] if settled else self._unread, settled=settled)

    def _rank(self) -> Callable[[Answer], float]:
        """The lowest prevails."""
        one, kind = self._one, self._one.task.answer_type
        if not kind.takes_value:
            precedence = one.precedence
            return lambda answer: precedence.index(answer.label)
        sign = -1 if one.roll_up == "highest" else 1
        return lambda answer: sign * (kind.magnitude(answer) or 0)

    def _least_sure(self, among: Sequence[int]) -> int:
        """Of notes that all say "no": the one to read next, or the last once all are read."""
        unread = (at for at in among if not self._entries[at].confirmed)
        return min(unread, key=lambda at: self._entries[at].confidence, default=among[-1])


def _is_before(one: str, other: str) -> bool:
    """For certain: of two notes of one day, both need a time."""
    known = min(len(one), len(other))
    return one[:known] < other[:known]


def _quoted(name: str) -> str:
    return name if name.isidentifier() else repr(name)
