"""Taking the tasks' goals a step on: ending and starting audits, and drawing their samples.

All tasks review first and audit together, so that one random note serves them all.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from typing import Literal

import numpy as np

from robust_icl_tui.method.audit.goal import risk_of
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.audit.goals import with_goals
from robust_icl_tui.workflow.audit.sample import SequentialSample
from robust_icl_tui.workflow.audit.standing import Standing, read_standing
from robust_icl_tui.workflow.audit.table import labels_to_freeze, read_units

Next = Literal["review", "predict", "start", "audit", "judge", "done"]
"""`judge` is to issue a claim or to give up an audit."""
Predict = Callable[[Store, bool], object]
"""Brings a task's predictions up to date: for a ranking, or (True) to be frozen."""
_LEAST_BATCH = 20


@dataclass(frozen=True)
class Course:
    """The standing of each task that has a goal."""

    standings: list[Standing]
    news: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, stores: Sequence[Store]) -> "Course":
        standings = [read_standing(store) for store in with_goals(stores)]
        longest: dict[str, int] = defaultdict(int)
        for one in standings:
            if one.advice and not one.sample:
                longest[one.goal.by] = max(longest[one.goal.by], one.advice.audit)
        return cls([one.sharing(longest[one.goal.by]) for one in standings])

    def at(self, *stages: str) -> list[Standing]:
        return [one for one in self.standings if one.stage in stages]

    @property
    def failed(self) -> list[Standing]:
        """An audit that is merely costly goes on while another task's draws serve it for free."""
        return [
            one
            for one in self.at("failing")
            if not (self.at("audit") and one.sample and _can_go_on(one.sample))
        ]

    @property
    def next(self) -> Next:
        if self.at("reached") or self.failed:
            return "judge"
        if self.waiting:
            return "audit"
        if self.at("review", "unlabelled"):
            return "review"
        if ready := self.at("ready"):
            return "predict" if any(one.units.due.any() for one in ready) else "start"
        return "audit" if self.at("audit") else "done"

    @property
    def auditing(self) -> list[tuple[Standing, SequentialSample]]:
        return [(one, one.sample) for one in self.at("audit", "failing") if one.sample]

    @property
    def waiting(self) -> list[int]:
        """The notes of the draws that await an answer, in the order drawn."""
        return _in_turn(
            [
                [one.units.to_read[at] for at in sample.at[sample.waiting]]
                for one, sample in self.auditing
            ]
        )

    @property
    def asked(self) -> list[int]:
        """The tasks for which a note is read: those still open, and those that they depend on."""
        going = [one for one in self.standings if one.stage != "done"]
        wanted = {id for one in going for id in (one.task_id, *one.parents)}
        return [one.task_id for one in self.standings if one.task_id in wanted]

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
        return _in_turn(offers)[:limit]

    @property
    def review_batch(self) -> int:
        """Small at first, while each answer still teaches the model much."""
        asking = self.at("review", "unlabelled")
        most = max([_LEAST_BATCH * min(len(asking), 4), *(one.read // 6 for one in asking)])
        return min(sum(map(_need, asking)), most)

    @property
    def audit_batch(self) -> int:
        """Few enough that the audit is unlikely to end, or to prove hopeless, within them."""
        sizes = [
            min(one.advice.remaining.low, int(sample.counted.sum()) + 4 * _LEAST_BATCH)
            for one, sample in self.auditing
            if one.advice and one.stage == "audit"
        ]
        return max([*sizes, _LEAST_BATCH // 2])


def judge(stores: Sequence[Store]) -> Course:
    """Issue the claims that hold, and give up the audits that have failed."""
    store, news = stores[0], []
    with store.write():
        while (course := Course.read(stores)).next == "judge":
            for one in course.at("reached"):
                assert one.sample
                claims.issue(store.of_task(one.task_id), one.sample)
            for one in course.failed:
                assert one.sample
                why: claims.Why = "refuted" if one.sample.test.is_refuted else "costly"
                claims.end_audit(store.of_task(one.task_id), why)
                whose = f" of {one.name}" if len(course.standings) > 1 else ""
                news.append(
                    f"The audit{whose} is given up, as more reviews and a new one are now the "
                    "shorter way. Its answers are kept and learned from."
                )
        for one, sample in course.auditing:
            store.of_task(one.task_id).audits.sequential.hide_only(
                sample.audit.id, sample.unsettled
            )
    return Course(course.standings, news)


def prepare(stores: Sequence[Store], predict: Predict) -> list[str]:
    """`judge`, and predict what the next step needs. Gives the news."""
    store, course = stores[0], judge(stores)
    news = course.news
    if course.next in ("review", "predict", "start"):
        for one in _parents_first(course.at("review", "ready")):
            predict(store.of_task(one.task_id), False)
        course = Course.read(stores)
    if course.next in ("predict", "start"):
        for one in _parents_first(course.at("ready")):
            predict(store.of_task(one.task_id), True)
    return news


def advance(stores: Sequence[Store], draws: int | None = None) -> Course:
    """`judge`, start the audits that are due, and draw at most so many more if none is waiting."""
    store = stores[0]
    with store.write():
        course = judge(stores)
        news = course.news
        if course.next == "start":
            for one in _parents_first(course.at("ready")):
                _freeze(store.of_task(one.task_id), one)
            course = judge(stores)
        if course.next == "audit" and not course.waiting:
            _draw(store, course, min(draws or course.audit_batch, course.audit_batch))
            course = Course.read(stores)
    return Course(course.standings, news)


def _need(standing: Standing) -> int:
    """The most units to review before the advice is sought again."""
    if standing.stage != "review" or not standing.advice:
        return len(standing.units)
    return max(standing.advice.review, _LEAST_BATCH // 2)


def _parents_first(standings: Sequence[Standing]) -> list[Standing]:
    return sorted(standings, key=lambda one: len(one.parents))


def _can_go_on(sample: SequentialSample) -> bool:
    return bool(sample.in_pool.any() and not sample.to_review.any() and not sample.test.is_refuted)


def _in_turn(offers: Sequence[Sequence[list[int]]]) -> list[int]:
    turns = chain.from_iterable(zip_longest(*offers, fillvalue=[]))
    return list(dict.fromkeys(chain.from_iterable(turns)))


def _freeze(store: Store, standing: Standing) -> None:
    assert standing.advice
    before = read_units(store, standing.goal)
    notes, unread = labels_to_freeze(store, before), np.flatnonzero(~before.read)
    settings, note_ids = read_settings(store), [note[0] for note in notes]
    # The notes go into the seed, or projects of one size would all sample the same rows.
    keys = store.audits.sequential.keys(note_ids)
    seed = int.from_bytes(hashlib.sha256(json.dumps([settings.seed, keys]).encode()).digest()[:6])
    plan = {
        "population": len(unread),
        "attempt": standing.attempt,
        "risk": risk_of(standing.attempt),
        "ratio": standing.advice.ratio,
        **asdict(standing.goal),
    }
    origin = {
        "model": Path(models.model_name(store)).name,
        "model_hash": store.state.get("fingerprint"),
        "wording_id": store.wordings.latest_id(),
        "settings": asdict(settings),
        "prompts": store.audits.voters(note_ids),
        "voted": store.audits.sequential.count_voted(note_ids),
        "embedder": Path(models.embedder_name(store)).name,
        "read": standing.read,
        "examples": standing.examples,
        "seed": seed,
    }
    audit_id = store.audits.sequential.freeze(plan, origin, notes)
    units = read_units(store, standing.goal)
    frozen = [(units.notes[at], int(units.label[at])) for at in unread]
    store.audits.sequential.add_units(audit_id, frozen)


def _draw(store: Store, course: Course, size: int) -> None:
    """One fresh random order of all the pools. Each task takes those of its own pool from its head.

    A task's share of the head is a simple random sample of its pool, whatever the other pools are.
    """
    for by in ("note", "patient"):
        group = [(one, sample) for one, sample in course.auditing if one.goal.by == by]
        if not group:
            continue
        pools = [sample.ids[sample.in_pool] for _, sample in group]
        seeds = [
            [one.audit.origin["seed"], one.audit.plan["attempt"], int(one.left.sum())]
            for _, one in group
        ]
        order = np.random.default_rng(np.ravel(seeds)).permutation(np.unique(np.concatenate(pools)))
        head = order[:size]
        for (one, sample), pool in zip(group, pools, strict=True):
            gone = sample.ids[~sample.left & ~sample.in_pool].tolist()
            audits = store.of_task(one.task_id).audits.sequential
            audits.draw(sample.audit.id, gone, head[np.isin(head, pool)].tolist())
