"""An engine that keeps its answers on disk, so that settings and reruns share them."""

import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui import paths
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.inference import wording
from robust_icl_tui.inference.interface import (
    Engine,
    Failure,
    Hardware,
    Job,
    ModelInfo,
    Prompt,
    Scores,
)
from robust_icl_tui.store.score_cache import ScoreCache
from robust_icl_tui.workflow import models

_RENDERING = 1
"""Raise it when `inference` makes other tokens of the same words, so that old scores go unused."""
_UNLOADED = ModelInfo("stored scores", "no device", batch=4)


class Pace(NamedTuple):
    """Seconds to read a prompt's examples once, and then one note."""

    prompt: float
    note: float


class CachedEngine:
    """The model behind it loads at the first score that is not stored. Failures are not stored."""

    loaded = True  # it can answer at once, so the workflow has no loading to announce

    def __init__(self, engine: Engine, cache_path: Path) -> None:
        self._engine, self._cache = engine, ScoreCache(cache_path)
        self.fingerprint, self.embedder = engine.fingerprint, engine.embedder
        self.usage = engine.usage
        self.asked = 0
        """Scores asked for, stored or not. `usage` counts what the model really did."""

    def load(self) -> ModelInfo:
        return self._engine.load() if self._engine.loaded else _UNLOADED

    def score(self, jobs: Sequence[Job], *, states: bool = False) -> list[Scores | Failure]:
        self.asked += len(jobs)
        keys = [self._key(*job) for job in jobs]
        found: dict[bytes, Scores | Failure] = {
            key: stored for key in keys if (stored := self._stored(key, states))
        }
        if missing := {key: job for key, job in zip(keys, jobs, strict=True) if key not in found}:
            self._engine.load()
            results = self._engine.score(list(missing.values()), states=states)
            new = dict(zip(missing, results, strict=True))
            scored = [(key, one) for key, one in new.items() if isinstance(one, Scores)]
            self._cache.add_scores((key, (one.log_probs, one.spans)) for key, one in scored)
            self._cache.add_states((key, one.state) for key, one in scored if one.state is not None)
            # Scores that were stored without a state stay, so that every run reads the same.
            found |= {key: self._stored(key, states) or one for key, one in new.items()}
        return [found[key] for key in keys]

    def _stored(self, key: bytes, with_state: bool) -> Scores | None:
        scores = self._cache.scores(key)
        state = self._cache.state(key) if with_state else None
        if scores is None or (with_state and state is None):
            return None
        return Scores(*scores, state)

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], list[int]]:
        keys = [_hash(self.embedder, text) for text in texts]
        found = {key: stored for key in keys if (stored := self._cache.embedding(key))}
        if missing := {key: one for key, one in zip(keys, texts, strict=True) if key not in found}:
            vectors, parts = self._engine.embed(list(missing.values()))
            new = dict(zip(missing, zip(vectors, parts, strict=True), strict=True))
            self._cache.add_embeddings(new.items())
            found |= new
        return np.array([found[key][0] for key in keys]), [found[key][1] for key in keys]

    def pace(self, prompt: Prompt, notes: Sequence[Text]) -> Pace:
        """Timed once, on two notes or more, and then remembered."""
        key = self._key(prompt, notes[0])
        if not (seconds := self._cache.timing(key)):
            self._engine.load()
            first, rest = self._time(prompt, notes[:1]), self._time(prompt, notes[1:])
            seconds = (max(first - rest, 0), rest)
            self._cache.add_timing(key, seconds)
        return Pace(*seconds)

    def _time(self, prompt: Prompt, notes: Sequence[Text]) -> float:
        started = time.perf_counter()
        self._engine.score([(prompt, note) for note in notes])
        return (time.perf_counter() - started) / max(len(notes), 1)

    def _key(self, prompt: Prompt, note: Text) -> bytes:
        """Everything that the model reads."""
        task = prompt.task
        shots = [
            (wording.question(prompt, text.body, text), wording.answers(task, text)[label])
            for text, label in prompt.shots
        ]
        asked = wording.question(prompt, note.body, note), wording.answers(task, note)
        return _hash(_RENDERING, self.fingerprint, wording.instruction(task), shots, asked)

    def close(self) -> None:
        self._engine.close()
        self._cache.close()


def cache_file(folder: Path | None = None) -> Path:
    return (folder or paths.home() / "bench") / "scores.db"


def start_cached(model: str, hardware: Hardware, folder: Path | None = None) -> CachedEngine:
    """The real model, behind the cache in `folder`. The caller closes it."""
    return CachedEngine(models.start_engine(model, DEFAULT_EMBEDDER, hardware), cache_file(folder))


def _hash(*content: object) -> bytes:
    return hashlib.sha256(json.dumps(content).encode()).digest()[:16]
