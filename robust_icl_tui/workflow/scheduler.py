"""What the models do next behind the app's screens, over all of a project's tasks."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from robust_icl_tui.errors import ModelMissingError
from robust_icl_tui.inference.engine import EmbedderOnly
from robust_icl_tui.inference.interface import Engine, Usage
from robust_icl_tui.prediction import starting, suggesting
from robust_icl_tui.prediction.learning import learn
from robust_icl_tui.prediction.predictor import Predictor, awaiting_model
from robust_icl_tui.prediction.project_corpus import DOING, project_corpus
from robust_icl_tui.prediction.reading import is_long
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.prediction.voters import EMBEDS, count_unembedded
from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.store.turns import Turn
from robust_icl_tui.workflow.codebook.tasks import parents_first

_READING = "The model is reading"
_REWEIGH_AT_ONCE = 500
_PACES_KEPT = 64
_SLICE_SECONDS = 5.0
"""How far the language model may run ahead of the embedder before it gives way."""


@dataclass(frozen=True)
class Wanted:
    """What the screen is about to show."""

    note_ids: Sequence[int] = ()
    task_id: int | None = None
    """The task in focus."""
    alone: bool = False
    """Whether the other tasks are out of view."""


class Interrupted(Exception):
    """Something more urgent came up. Finished work is in the store, so none is lost."""


def in_focus_first(store: Store, focus: int | None) -> list[Store]:
    """The active tasks. A retired one is served only while it is in focus."""
    others = [one for one in parents_first(store) if one.task_id != focus]
    return others if focus is None else [store.of_task(focus), *others]


class _NoModels:
    """The models belong to the other thread. Only a text added in mid-fit would call for one."""

    loaded = False

    def __init__(self, engine: Engine) -> None:
        self.fingerprint, self.embedder, self.usage = engine.fingerprint, engine.embedder, Usage()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise Interrupted

    load = score = embed = close = _refuse


class Refits:
    """Which task to refit next: only one with something new to learn, the longest waiting first."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._turns: dict[int, int] = {}

    def step(self, engine: Engine, focus: int | None) -> int | None:
        """Gives the task that it refitted. None if all are fresh."""
        tasks = in_focus_first(self._store, focus)
        for store in sorted(tasks, key=lambda one: self._turns.get(one.task_id, 0)):
            if not suggesting.is_fresh(store):
                self._turns[store.task_id] = max(self._turns.values(), default=0) + 1
                scoring = Scoring(store, _NoModels(engine), self._progress)
                suggesting.refresh(scoring, embed=False)
                return store.task_id
            self._turns.setdefault(store.task_id, 0)
        return None

    @property
    def has_seen_all(self) -> bool:
        return all(one.task_id in self._turns for one in self._store.of_active_tasks())


class Scheduler:
    """The embedder and the language model share the time equally, so that neither starves."""

    def __init__(
        self,
        store: Store,
        engine: Engine,
        tell: Progress,
        is_wanted_elsewhere: Callable[[], bool],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.store, self.engine, self._tell = store, engine, tell
        self._is_wanted_elsewhere, self._clock = is_wanted_elsewhere, clock
        self._predictors: dict[int, Predictor] = {}
        self._wanted = Wanted()
        self.has_model = not isinstance(engine, EmbedderOnly)
        thinking = self._ask_model if self.has_model else self._judge_sources
        self._spent = dict.fromkeys((self._embed, thinking), 0.0)
        self._embedded: dict[int, list[int]] = {}
        self._to_embed = 0
        self._trust_revisions: dict[int, int] = {}
        self._slice_end: float | None = None
        self._backlogs: dict[int, tuple[list[int], list[int]]] = {}
        """For each task, the state of the project and the notes that then awaited the model."""
        self._notes = 0
        self._turns: Counter[int] = Counter()
        self._paces: deque[float] = deque(maxlen=_PACES_KEPT)
        self.predict_block: Callable[[], int | None] = lambda: None
        """The run over all notes, which goes on when nothing is more urgent."""

    def step(self, wanted: Wanted) -> int | None:
        """Do one piece of work, and give the id of its task. None if all is done."""
        self._wanted = wanted
        tasks, spent = in_focus_first(self.store, wanted.task_id), self._spent
        waiting = sorted(spent, key=spent.__getitem__)
        for place, work in enumerate(waiting):
            started = self._clock()
            self._slice_end = started + _SLICE_SECONDS if waiting[place + 1 :] else None
            try:
                if task_id := work(tasks):
                    return task_id
            except ModelMissingError:
                if self.has_model:  # with nothing downloaded, words alone make the suggestions
                    raise
            finally:
                spent[work] += self._clock() - started
                for idle in waiting[:place]:  # time with nothing to do is not saved up
                    spent[idle] = max(spent[idle], spent[work] - _SLICE_SECONDS)
        return None

    def predictor(self, store: Store) -> Predictor:
        if store.task_id not in self._predictors:
            self._predictors[store.task_id] = Predictor(store, self.engine, self.progress)
        return self._predictors[store.task_id]

    def seconds_for(self, answers: int) -> float | None:
        """At the model's recent pace."""
        return answers * sum(self._paces) / len(self._paces) if self._paces else None

    @property
    def seconds_left(self) -> float | None:
        """Until the model has read all that awaits it."""
        return self.seconds_for(sum(len(notes) for _, notes in self._backlogs.values())) or None

    def read(self, predictor: Predictor, note_ids: Sequence[int], *, batch: bool) -> None:
        started = self._clock()
        predictor.predict(note_ids, lambda _: self._tell_reading(), batch=batch)
        self._paces += [(self._clock() - started) / len(note_ids)] * len(note_ids)
        if known := self._backlogs.get(predictor.store.task_id):
            known[1][:] = [id for id in known[1] if id not in note_ids]

    def progress(self, doing: str, done: int = 0, total: int = 0) -> None:
        """For the model's work, which can be cut short."""
        self._tell(doing, done, total)
        is_late = self._slice_end is not None and self._clock() > self._slice_end
        if is_late or self._is_wanted_elsewhere():
            raise Interrupted

    def _embed(self, tasks: Sequence[Store]) -> int | None:
        for store in tasks:
            stamp = [store.log.upheaval(), *store.texts.stamp(), *store.task_state.get(EMBEDS, ())]
            if self._embedded.get(store.task_id) != stamp:
                scoring = Scoring(store, self.engine, quiet)
                if left := count_unembedded(scoring, project_corpus(store)):
                    self._to_embed = max(self._to_embed, left)
                    self._tell(DOING, self._to_embed - left, self._to_embed)
                if suggesting.embed_more(scoring):
                    return store.task_id
                self._to_embed = 0
                self._embedded[store.task_id] = stamp
        return None

    def _ask_model(self, tasks: Sequence[Store]) -> int | None:
        """Ahead of the reader first, a whole note at a time. Then the reviews, then the rest."""
        ready = [one for one in tasks if one.task.answer_type.is_complete] or tasks
        in_view, ahead = ready[:1] if self._wanted.alone else ready, self._wanted.note_ids
        steps: list[tuple[Callable[[Predictor], bool], Sequence[Store]]] = [
            (self._pick_starters, in_view),
            *((partial(self._vote, [id], short=True), in_view) for id in ahead),
            (self._learn, ready),
            (partial(self._vote, ahead, short=False), in_view),
        ]
        for work, stores in steps:
            if done := next((store for store in stores if work(self.predictor(store))), None):
                return done.task_id
        if task_id := self.predict_block():
            return task_id
        if done := next((one for one in ready if self._tidy(self.predictor(one))), None):
            return done.task_id
        return self._read_on(ready)

    def _pick_starters(self, predictor: Predictor) -> bool:
        store = predictor.store
        is_guided = store.task.all_terms or store.task.answer_type.takes_value
        if is_needed := not is_guided and starting.needs_starters(store):
            starting.pick_starters(predictor.scoring)
        return is_needed

    def _vote(self, note_ids: Sequence[int], predictor: Predictor, *, short: bool) -> bool:
        store = predictor.store
        notes = [note for note in store.notes.get(note_ids) if note.status == "pending"]
        if short and notes and notes[0].suggestion is None and self._warms_up(predictor, notes[0]):
            predictor.suggest(notes[0].id)
        elif not predictor.is_current:
            predictor.committee()
        elif predictor.reweigh(note_ids):
            pass
        elif notes and not (short and self._takes_long(predictor, notes[0])):
            self.read(predictor, [notes[0].id], batch=False)
        else:
            return False
        return True

    def _warms_up(self, predictor: Predictor, note: Note) -> bool:
        """Whether a provisional answer would come much sooner than the committee's."""
        settings = read_settings(predictor.store)
        has_work = settings.strategy != "auto" or predictor.store.examples.any()
        is_quick = not is_long(note.text) and not predictor.store.task.answer_type.takes_value
        return settings.needs_warm_up and has_work and is_quick

    def _takes_long(self, predictor: Predictor, note: Note) -> bool:
        if predictor.store.task.answer_type.takes_value:
            return False
        return predictor.committee().reader.takes_long(note.text_id, note.text)

    def _learn(self, predictor: Predictor) -> bool:
        """A note that would hold up the suggestions for minutes is left to `predict`."""
        notes = predictor.store.notes
        waiting = notes.unlearned() and predictor.committee().unlearned()
        reviewed = (note for note_id in waiting for note in notes.get([note_id]))
        if short := next((one for one in reviewed if not self._takes_long(predictor, one)), None):
            self.read(predictor, [short.id], batch=False)
            predictor.recalibrate()
        return short is not None

    def _read_on(self, tasks: Sequence[Store]) -> int | None:
        """The notes that `auto` is least sure of, the tasks taking turns."""
        tasks = [one for one in tasks if read_settings(one).strategy == "auto"]
        if Turn(self.store.db, "predict").is_taken():
            return None
        backlogs = {one.task_id: self._backlog(one) for one in tasks}
        if any(own is not self._backlogs.get(id) for id, own in backlogs.items()):
            self._notes = len(self.store.texts.of_notes()[0])
        self._backlogs = backlogs
        for store in sorted(tasks, key=lambda one: self._turns[one.task_id]):
            predictor, backlog = self.predictor(store), self._backlogs[store.task_id][1]
            if block := backlog[: max(predictor.block_size // 4, 1)]:
                self._turns[store.task_id] += 1
                notes = store.notes.get(predictor.settle(block))
                due = [one for one in notes if one.status in ("pending", "predicted")]
                if short := [one.id for one in due if not self._takes_long(predictor, one)]:
                    self.read(predictor, short, batch=True)
                backlog[:] = [id for id in backlog if id not in block]
                return store.task_id
        return None

    def _backlog(self, store: Store) -> tuple[list[int], list[int]]:
        stamp = [store.log.revision(), *store.texts.stamp()]
        known = self._backlogs.get(store.task_id)
        return known if known and known[0] == stamp else (stamp, awaiting_model(store))

    def _tell_reading(self) -> None:
        left = set().union(*(notes for _, notes in self._backlogs.values()))
        total = self._notes if left else 0
        self.progress(_READING, total - len(left), total)

    def _tidy(self, predictor: Predictor) -> bool:
        """Apply what was learned to all notes, and show trust under strategies that ignore it."""
        if predictor.reweigh(limit=_REWEIGH_AT_ONCE):
            return True
        if not self.engine.loaded:
            self.progress("Loading the model")
            self.engine.load()
            return True
        store = predictor.store
        return not read_settings(store).learns and bool(self._judge_sources([store]))

    def _judge_sources(self, tasks: Sequence[Store]) -> int | None:
        """Without the language model. A number's or a date's are judged with its suggestions."""
        for store in tasks:
            kind, revision = store.task.answer_type, store.log.revision()
            is_due = self._trust_revisions.get(store.task_id) != revision and store.examples.any()
            if is_due and kind.is_complete and not kind.takes_value:
                scoring = Scoring(store, self.engine, self.progress)
                learned = learn(scoring, read_settings(store).seed, referee=False)
                self._trust_revisions[store.task_id] = learned.revision
                return store.task_id
        return None
