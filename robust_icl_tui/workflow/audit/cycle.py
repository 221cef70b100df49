"""The audit's cycle: review, freeze, draw, judge, and either claim or go back to reviewing.

All tasks review first and audit together, so that one random note serves them all.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.method.audit import budget, metrics
from robust_icl_tui.method.audit.goal import By, risk_of
from robust_icl_tui.method.audit.stopping import Remaining
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.audit.goals import whose, with_goals
from robust_icl_tui.workflow.audit.progress import GoalProgress, count_spent, read_progress
from robust_icl_tui.workflow.audit.sample import Sample, rule_of
from robust_icl_tui.workflow.audit.units import answers_to_freeze, read_units

Next = Literal["review", "predict", "start", "audit", "judge", "done"]
"""`judge` is to issue a claim, to give up an audit, or to size a sample for a precision."""
Offered = TypeVar("Offered")
_LEAST_BATCH = 20
_TIMED, _FEWEST_TIMED, _LONGEST_READING = 2000, 5, 600
"""A longer gap between two notes, in seconds, is a break."""


class Predict(Protocol):
    def __call__(self, store: Store, final: bool, *, at_once: bool = False) -> None:
        """Bring a task's predictions up to date: for a ranking or, if `final`, to be frozen.

        `at_once` does not wait for the language model, as the project is held meanwhile.
        """


@dataclass(frozen=True)
class AuditCycle:
    """The progress of each task that has a goal."""

    tasks: list[GoalProgress]
    read: int
    """The units read for any of them."""
    pace: float | None
    """This reviewer's seconds for a note, once there are enough to tell."""
    news: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, stores: Sequence[Store]) -> "AuditCycle":
        store, audits = stores[0], stores[0].audits
        with store.read():
            spent = count_spent(store)
            tasks = [read_progress(one, spent=spent) for one in with_goals(stores)]
            read = audits.count_read([one.task_id for one in tasks], _unit_of(tasks))
            pace = read_pace(store)
        longest: dict[str, int] = defaultdict(int)
        for one in tasks:
            if one.advice and not one.sample and not one.goal.is_fixed:
                longest[one.goal.by] = max(longest[one.goal.by], one.advice.audit)
        return cls([one.sharing(longest[one.goal.by]) for one in tasks], read, pace)

    def at(self, *stages: str) -> list[GoalProgress]:
        return [one for one in self.tasks if one.stage in stages]

    @property
    def by(self) -> By:
        return _unit_of(self.tasks)

    @property
    def failed(self) -> list[GoalProgress]:
        """An audit that is merely costly goes on while another task's draws serve it for free."""
        is_served = any(not one.goal.is_fixed for one in self.at("audit"))
        return [
            one
            for one in self.at("failing")
            if not (is_served and one.sample and _can_go_on(one.sample))
        ]

    @property
    def sizing(self) -> list[GoalProgress]:
        """The tasks that want a precision, once they all have their first sample."""
        return [] if any(one.goal.precision for one in self.at("audit")) else self.at("sizing")

    @property
    def next(self) -> Next:
        if self.at("reached") or self.failed or self.sizing:
            return "judge"
        if self.waiting:
            return "audit"
        if self.at("review", "unlabelled"):
            return "review"
        if ready := self.at("ready"):
            return "predict" if any(one.units.due.any() for one in ready) else "start"
        return "audit" if self.at("audit") else "done"

    @property
    def auditing(self) -> list[tuple[GoalProgress, Sample]]:
        return [(one, one.sample) for one in self.at("audit", "failing") if one.sample]

    @property
    def waiting(self) -> list[int]:
        """The notes of the draws that await an answer, in the order drawn."""
        return in_turn(
            [
                [one.units.to_read[at] for at in sample.at[sample.waiting]]
                for one, sample in self.auditing
            ]
        )

    @property
    def asked(self) -> list[int]:
        """The tasks for which a note is read: those still open, and those that they depend on."""
        going = [one for one in self.tasks if one.stage != "done"]
        wanted = {id for one in going for id in (one.task_id, *one.parents)}
        return [one.task_id for one in self.tasks if one.task_id in wanted]

    @property
    def remaining(self) -> Remaining | None:
        """The units left to read in all. A unit that several tasks ask for is read once."""
        going = [one for one in self.tasks if one.stage != "done"]
        if not all(each := [one.remaining for one in going]):
            return None
        if not going:
            return Remaining(0, 0, 0)
        longest = max(filter(None, each))
        reviews, audits = set(), [0]
        for one, own in zip(going, filter(None, each), strict=True):
            if not one.goal.is_fixed:
                review = min(one.advice.review, own.likely) if one.advice else own.likely
                reviews.update(one.units.ids[one.to_review[:review]].tolist())
                audits.append(own.likely - review)
        scale = max((len(reviews) + max(audits)) / max(longest.likely, 1), 1)
        most = max(len(one.units) for one in going)
        return Remaining(*(min(round(scale * figure), most) for figure in longest))

    @property
    def seconds_left(self) -> float | None:
        remaining = self.remaining
        if not (self.pace and remaining and remaining.likely):
            return None
        to_read = max(self.tasks, key=lambda one: one.remaining or (0,)).units.to_read
        each = sum(map(len, to_read)) / max(sum(map(bool, to_read)), 1)
        return self.pace * remaining.likely * max(each, 1)

    def to_review(self, limit: int) -> list[int]:
        """Each task that still gains by it offers its most useful note in turn."""
        asking = self.at("review", "unlabelled") or self.at("ready")
        offers = [
            [
                one.units.to_read[at] or one.units.notes[at]
                for at in one.to_review[:limit][: _need(one)]
            ]
            for one in asking
        ]
        return in_turn(offers)[:limit]

    @property
    def review_batch(self) -> int:
        """Small at first, while each answer still teaches much."""
        asking = self.at("review", "unlabelled")
        if budgeted := [one for one in asking if one.goal.budget]:
            need = max(map(_need, budgeted))
            return -(-need // max(round(need / max(_LEAST_BATCH, self.read)), 1))
        most = max([_LEAST_BATCH * min(len(asking), 4), *(one.read // 6 for one in asking)])
        return min(sum(map(_need, asking)), most)

    @property
    def audit_batch(self) -> int:
        """Few enough that the audit is unlikely to end, or to prove hopeless, within them."""
        sizes = [
            min(one.advice.remaining.low, int(sample.counted.sum()) + 4 * _LEAST_BATCH)
            for one, sample in self.auditing
            if one.advice and one.stage == "audit" and not one.goal.is_fixed
        ]
        return max([*sizes, _LEAST_BATCH // 2])


def read_pace(store: Store) -> float | None:
    gaps = np.diff(store.audits.reading_times(_TIMED))
    gaps = gaps[(gaps > 0) & (gaps <= _LONGEST_READING)]
    return float(gaps.mean()) if len(gaps) >= _FEWEST_TIMED else None


def judge(stores: Sequence[Store]) -> AuditCycle:
    """Issue the claims that hold, and give up the audits that have failed."""
    store, news = stores[0], []
    with store.write():
        while (cycle := AuditCycle.of(stores)).next == "judge":
            for one in cycle.at("reached"):
                assert one.sample
                claims.issue(store.of_task(one.task_id), one.sample)
            for one in cycle.failed:
                assert one.sample
                why: claims.Why = "refuted" if one.sample.test.is_refuted else "costly"
                claims.end_audit(store.of_task(one.task_id), why)
                whose = f" of {one.name}" if len(cycle.tasks) > 1 else ""
                news.append(
                    f"The audit{whose} is given up, as more reviews and a new one are now the "
                    "shorter way. Its answers are kept and learned from, and Table 1 is "
                    "uncorrected until then."
                )
            if cycle.sizing:
                news += _size_for_precision(store, cycle)
        for one in cycle.tasks:
            if one.sample and (one.stage != "done" or one.goal.is_fixed):
                store.of_task(one.task_id).audits.hide_only(
                    one.sample.audit.id, one.sample.unsettled
                )
    return replace(cycle, news=news)


def prepare(store: Store, predict: Predict, judged: Callable[[], AuditCycle]) -> list[str]:
    """Predict what the next step needs, as `judged` gives the cycle. Gives the news."""
    cycle = judged()
    news = cycle.news
    ranked = [one for one in cycle.at("review", "ready") if _needs_ranking(one)]
    if ranked and cycle.next in ("review", "predict", "start"):
        for one in _parents_first(ranked):
            predict(store.of_task(one.task_id), False)
        cycle = judged()
    if cycle.next in ("predict", "start"):
        for one in _parents_first(cycle.at("ready")):
            predict(store.of_task(one.task_id), True)
    return news


def advance(stores: Sequence[Store], draws: int | None = None) -> AuditCycle:
    """`judge`, start the audits that are due, and make the next draws, at most so many."""
    store = stores[0]
    with store.write():
        cycle = judge(stores)
        news = cycle.news
        if cycle.next == "predict":
            raise ProjectError("The project changed while it was being predicted. Try again.")
        if cycle.next == "start":
            require_room(cycle)
            for one in _parents_first(cycle.at("ready")):
                _freeze(store.of_task(one.task_id), one)
            cycle = judge(stores)
        if _draw(store, cycle, min(draws or cycle.audit_batch, cycle.audit_batch)):
            cycle = judge(stores)
    return replace(cycle, news=news + cycle.news)


def go_on(store: Store) -> AuditCycle:
    """After a blind answer: end the audits that are over, and draw more if none is waiting."""
    stores = store.of_active_tasks()
    cycle = AuditCycle.of(stores)
    is_plain = not any(one.parents or one.goal.by == "patient" for one in cycle.tasks)
    if cycle.next == "judge" or not is_plain:  # an answer may have made others needless
        cycle = judge(stores)
    if cycle.next == "audit" and not cycle.waiting:
        return replace(advance(stores), news=cycle.news)
    return cycle


def require_room(cycle: AuditCycle) -> None:
    """Refuse a budget that leaves too little for a blind sample."""
    for one in cycle.at("review", "ready"):
        least = min(budget.LEAST_SAMPLE, one.units.unread)
        if one.goal.budget and one.advice and one.advice.audit + one.advice.review < least:
            raise InputError(
                f"A budget counts all reading, and {count(cycle.read, one.goal.by)} "
                f"{'was' if cycle.read == 1 else 'were'} read before. {one.goal.budget:,} leaves "
                f"too few for a blind sample. Give a larger budget, such as {cycle.read + 100:,}."
            )


def origin_of(store: Store, note_ids: Sequence[int]) -> dict[str, Any]:
    """What gave these notes' predictions."""
    return {
        "model": Path(models.model_name(store)).name,
        "model_hash": store.state.get("fingerprint"),
        "embedder": Path(models.embedder_name(store)).name,
        "wording_id": store.wordings.latest_id(),
        "settings": asdict(read_settings(store)),
        "examples": sum(store.examples.counts().values()),
        **store.audits.voters(note_ids),
    }


def _unit_of(tasks: Sequence[GoalProgress]) -> By:
    return "patient" if {one.goal.by for one in tasks} == {"patient"} else "note"


def _need(progress: GoalProgress) -> int:
    """The most units to review before the advice is sought again."""
    if progress.stage != "review" or not progress.advice:
        return len(progress.units)
    return max(progress.advice.review, 1 if progress.goal.budget else _LEAST_BATCH // 2)


def _needs_ranking(progress: GoalProgress) -> bool:
    """A goal of a fixed size is ready whatever the predictions say."""
    return progress.stage == "review" or not progress.goal.is_fixed


def _parents_first(tasks: Sequence[GoalProgress]) -> list[GoalProgress]:
    return sorted(tasks, key=lambda one: len(one.parents))


def _can_go_on(sample: Sample) -> bool:
    return bool(sample.in_pool.any() and not sample.to_review.any() and not sample.test.is_refuted)


def in_turn(offers: Sequence[Sequence[list[Offered]]]) -> list[Offered]:
    """The first of each one's offers, then the second of each, and so on, with no repeat."""
    turns = chain.from_iterable(zip_longest(*offers, fillvalue=[]))
    return list(dict.fromkeys(chain.from_iterable(turns)))


def _freeze(store: Store, progress: GoalProgress) -> None:
    assert progress.advice
    if store.audits.inherited():
        raise ProjectError(
            f"{whose(store)}A new audit covers the whole table, so it takes the place of the "
            "earlier certificate. End that with `robust-icl-tui withdraw`, and try again."
        )
    before = read_units(store, progress.goal)
    notes, pool = answers_to_freeze(store, before), np.flatnonzero(~before.read & ~before.failed)
    origin = origin_of(store, [id for id, (_, confidence) in notes.items() if confidence])
    # The notes go into the seed, or projects of one size would all sample the same rows.
    named = json.dumps([origin["settings"]["seed"], store.audits.keys(notes)])
    origin["seed"] = int.from_bytes(hashlib.sha256(named.encode()).digest()[:6])
    origin |= {"rule": rule_of(store), "tolerance": store.task.tolerance}
    plan = {
        "population": len(pool),
        "attempt": progress.attempt,
        "risk": risk_of(progress.attempt),
        "ratio": progress.advice.ratio,
        **asdict(progress.goal),
    }
    audit_id = store.audits.freeze(plan, origin, notes)
    units = read_units(store, progress.goal)
    held = ((units.notes[at], units.held.answers[at]) for at in pool)
    store.audits.add_units(audit_id, [(own, answer) for own, answer in held if answer])


def _draw(store: Store, cycle: AuditCycle, batch: int) -> bool:
    """A sample of a fixed size is drawn whole, and any other in batches. Tells whether it drew."""
    groups = defaultdict(list)
    for one, sample in cycle.auditing:
        goal = one.goal
        if sample.wants_draws if goal.is_fixed else cycle.next == "audit" and not cycle.waiting:
            groups[goal.by, goal.budget, goal.size].append((store.of_task(one.task_id), sample))
    for (_, total, size), group in groups.items():
        drawn = {id for _, sample in group for id in sample.ids[sample.drawn].tolist()}
        more = total - count_spent(store) if total else size - len(drawn) if size else batch
        _draw_together(group, max(more, 0))
        for own, sample in group if total or size else ():
            times = sample.audit.plan.get("enlarged", 0) + (more > 0 and bool(sample.read.any()))
            own.audits.amend_plan(sample.audit, drawn_for=[total, size], enlarged=times)
    return bool(groups)


def _draw_together(group: Sequence[tuple[Store, Sample]], size: int) -> None:
    """One fresh random order of all the pools. Each task takes those of its own pool from its head.

    A task's share of the head is a simple random sample of its pool, whatever the other pools are.
    """
    pools = [sample.ids[sample.in_pool] for _, sample in group]
    seeds = [
        [one.audit.origin["seed"], one.audit.plan["attempt"], int(one.left.sum())]
        for _, one in group
    ]
    order = np.random.default_rng(np.ravel(seeds)).permutation(np.unique(np.concatenate(pools)))
    head = order[:size]
    for (store, sample), pool in zip(group, pools, strict=True):
        if drawn := head[np.isin(head, pool)].tolist():
            gone = sample.ids[~sample.left & ~sample.in_pool].tolist()
            store.audits.draw(sample.audit.id, gone, drawn)


def _size_for_precision(store: Store, cycle: AuditCycle) -> list[str]:
    """Raise the budget to what the first sample shows that the precision needs."""
    confusions, drawn = [], 0
    for one in cycle.sizing:
        assert one.sample
        counted, labels = one.sample.counted & one.sample.read, one.units.not_applicable + 1
        answers, said = one.sample.answer.labels[counted], one.sample.frozen.labels[counted]
        confusions.append(metrics.confusion(answers, said, labels)[:-1] + 1 / labels**2)
        drawn = max(drawn, int(counted.sum()))
    first, spent = cycle.sizing[0], count_spent(store)
    needed = budget.size_for(first.goal.precision, confusions, len(first.units), spent - drawn)
    more = max(needed - drawn, 0)
    for one in cycle.tasks:
        if one.goal.precision:
            raised = replace(one.goal, budget=spent + more, precision=0)
            store.of_task(one.task_id).audits.set_goal(asdict(raised))
    said = (
        f"The sample so far shows that the precision needs {count(more, f'more {first.goal.by}')}."
    )
    return [said] * bool(more)
