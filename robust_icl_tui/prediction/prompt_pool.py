"""The standing prompts of `auto`: drawn from believed examples, and retired when distrusted."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from robust_icl_tui.method import sampling
from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.bandit import UCB, cover
from robust_icl_tui.prediction.arms import bandit_of
from robust_icl_tui.prediction.committee import generation
from robust_icl_tui.prediction.lasting_prompt import MOST_SHOTS_TO_COVER
from robust_icl_tui.prediction.learning import Learned
from robust_icl_tui.prediction.reading import Reader
from robust_icl_tui.prediction.settings import Settings
from robust_icl_tui.store.prompts import Shot
from robust_icl_tui.store.store import Store

_REVIEWED_SHARE = 0.3
_DOUBTED_SHARE = 0.25


def retire_distrusted(store: Store, learned: Learned) -> None:
    """One doubted example does not redo thousands of predictions, but a prompt's quarter does."""
    doubted = set(learned.examples.ids[learned.doubted].tolist())
    with store.write():
        store.retire(
            [
                prompt_id
                for prompt_id, examples in store.prompts.in_use().items()
                if sum(example in doubted for example in examples) > _DOUBTED_SHARE * len(examples)
            ],
            spare_certified=True,
        )


class PromptPool:
    def __init__(self, reader: Reader, settings: Settings, learned: Learned) -> None:
        self._reader, self._store = reader, reader.scoring.store
        self._settings, self._learned = settings, learned
        self._believed = learned.believed
        self._arms = learned.fit.observed.sources
        # A prompt shows every class. Answers that are no classes count as one kind.
        n_kinds = len(learned.task.answer_type.classes) or 1
        self._kinds = learned.labels % n_kinds
        self._review_kinds = learned.lessons.labels % n_kinds
        self._holds: Bools = np.zeros((len(learned.source_ids), n_kinds), bool)
        self._holds[self._arms[self._believed], self._kinds[self._believed]] = True

    @cached_property
    def _generation(self) -> int:
        store = self._store
        milestone = generation(len(self._learned.lessons), has_examples=self.has_examples)
        if store.predictions.any_under_audit():
            return int(store.task_state.get("generation", milestone))
        return milestone

    @property
    def has_examples(self) -> bool:
        return bool(self._holds.any())

    def prompts(self) -> list[int]:
        """The committee's prompts. Empty seats are filled; none is scored until it is needed."""
        store, size, milestone = self._store, self._settings.committee, self._generation
        pool = f"auto:{milestone}"
        seats = store.prompts.seats(pool)
        if len(seats) < size or store.task_state.get("generation") != milestone:
            bandit, leads = self._bandit(), self._leads()
            for slot in range(size):
                lead = bandit.pull(leads) if leads else None
                if slot not in seats:
                    rng = np.random.default_rng([self._settings.seed, milestone, slot])
                    seats[slot] = self._draw(lead, bandit, rng)
                    store.prompts.seat(pool, slot, seats[slot])
            store.task_state.set("generation", milestone)
        return list(dict.fromkeys(seats[slot] for slot in range(size)))

    def could_lead(self) -> list[int]:
        """The sources with believed examples, less any whose prompt there is no room to build.

        Each review makes room for one more prompt. So every note that a person reviews gets the
        source that leads the index, and a batch over hundreds of sources builds a few.
        """
        sources = self._learned.source_ids[self._holds.any(axis=1)].tolist()
        built = self._store.prompts.seats(self._own_pool)
        if len(built) < self._settings.committee + len(self._learned.lessons):
            return list(sources)
        return [source_id for source_id in sources if source_id in built]

    def prompt_of(self, source_id: int) -> int:
        """A standing prompt for a source that leads the index and has no seat on the committee."""
        prompts = self._store.prompts
        if (prompt_id := prompts.seats(self._own_pool).get(source_id)) is None:
            lead = int(np.searchsorted(self._learned.source_ids, source_id))
            rng = np.random.default_rng([self._settings.seed, self._generation, 0, source_id])
            prompt_id = self._draw(lead, self._bandit(), rng)
            prompts.seat(self._own_pool, source_id, prompt_id)
        return prompt_id

    @property
    def _own_pool(self) -> str:
        return f"auto:{self._generation}:sources"

    def _bandit(self) -> UCB:
        """Seats outlast the predictions that wait for review, so those do not count here."""
        known = set(self._learned.source_ids.tolist())
        sources = [source for source in self._store.sources.all() if source.id in known]
        bandit = bandit_of(sources, self._settings.seed, warm=True)
        return replace(bandit, pulls=bandit.rewarded.copy())

    def _leads(self) -> list[int]:
        """The sources that could fill a fair part of a prompt."""
        counts = np.bincount(self._arms[self._believed], minlength=len(self._holds))
        enough = np.clip(counts.max(initial=0) // 2, 1, 3)
        return [int(arm) for arm in np.flatnonzero(counts >= enough)]

    def _draw(self, lead: int | None, bandit: UCB, rng: np.random.Generator) -> int:
        learned, settings = self._learned, self._settings
        examples, lessons, n_kinds = learned.examples, learned.lessons, self._holds.shape[1]
        offered = np.zeros(len(examples), bool)
        if lead is not None:
            suppliers = cover(lead, bandit.indexes, self._holds)
            offered = self._believed & (self._arms == suppliers[self._kinds])
            offered &= ~np.isin(examples.copies, lessons.copies)
        size = settings.shots and max(settings.shots, min(n_kinds, MOST_SHOTS_TO_COVER))
        in_stock = np.bincount(self._kinds[offered], minlength=n_kinds)
        reviewed = np.bincount(self._review_kinds, minlength=n_kinds)
        shots = []
        for kind, count in enumerate(sampling.label_quota(in_stock + reviewed, size, rng)):
            own = max(rng.binomial(count, _REVIEWED_SHARE), count - in_stock[kind])
            rows = np.flatnonzero(self._review_kinds == kind)
            for row in (picked := self._pick(rows, lessons.text_ids, own, rng)):
                note_id = int(lessons.note_ids[row])
                shots.append(
                    Shot(int(lessons.text_ids[row]), int(lessons.labels[row]), None, note_id)
                )
            rows = np.flatnonzero(offered & (self._kinds == kind))
            for row in self._pick(rows, examples.text_ids, count - len(picked), rng):
                example_id = int(examples.ids[row])
                shots.append(
                    Shot(int(examples.text_ids[row]), int(learned.labels[row]), example_id)
                )
        source_id = None if lead is None else int(learned.source_ids[lead])
        shuffled = [shots[index] for index in rng.permutation(len(shots))]
        wording_id, shown = self._store.wordings.latest_id(), self._reader.cut(shuffled)
        return self._store.prompts.add(wording_id, source_id, shown, "passages")

    def _pick(self, rows: Ints, text_ids: Ints, count: int, rng: np.random.Generator) -> Ints:
        """The two steps of In-Context Sampling, within one label."""
        settings = self._settings
        steps = (
            (max(settings.candidates, count), settings.candidate_sampling),
            (count, settings.prompt_sampling),
        )
        for size, how in steps:
            chosen = sampling.at_random(len(rows), size, rng)
            if how == "diversity" and len(chosen):
                vectors = self._reader.scoring.embeddings(text_ids[rows], "Reading examples")
                chosen = sampling.by_diversity(vectors, size, rng.random())
            rows = rows[chosen]
        return rows
