"""The real engine: llama.cpp in one child process and the embedder in another."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.errors import ModelError, ModelMissingError
from robust_icl_tui.inference.child import Child, ChildDiedError
from robust_icl_tui.inference.interface import (
    Examination,
    Failure,
    Hardware,
    Job,
    ModelInfo,
    OutOfMemoryError,
    Scores,
    Usage,
    fewer_layers,
)
from robust_icl_tui.inference.machine import this_machine

_MOST_DEATHS = 4
"""In a row, after which the fault is not one note's."""


class LocalEngine:
    def __init__(
        self,
        model: Path,
        fingerprint: str,
        embedder: str,
        find_embedder: Callable[[str], Path],
        hardware: Hardware,
        first_use: Callable[["LocalEngine", ModelInfo], str] | None = None,
    ) -> None:
        """`first_use` is called once the model is loaded, and gives a warning or nothing."""
        self._model, self._first_use = model, first_use
        self.fingerprint, self.embedder, self.usage = fingerprint, embedder, Usage()
        self._find_embedder, self._hardware = find_embedder, hardware
        self._scorer = Child("model", "robust_icl_tui.inference.scorer", "Scorer", model, hardware)
        self._embedder: Child | None = None
        self._info: ModelInfo | None = None
        self._deaths = 0
        self._doubt = self._retreat = ""

    @property
    def loaded(self) -> bool:
        return self._info is not None and self._scorer.running

    def load(self) -> ModelInfo:
        if not self.loaded:
            started = time.perf_counter()
            try:
                self._info = self._scorer.call("info")
            except OutOfMemoryError:
                # The child tries fewer layers itself, unless the GPU cannot even be started.
                if this_machine(self._hardware).device == "CPU":
                    raise
                self._fall_back(0)
                self._info = self._scorer.call("info")
            assert self._info
            if first_use := self._first_use:
                self._first_use = None
                self._doubt = first_use(self, self._info)
            self.usage.load_seconds += time.perf_counter() - started
        assert self._info
        warnings = filter(None, (self._retreat, self._info.warning, self._doubt))
        return replace(self._info, warning=" ".join(warnings))

    def examine(self, *, thorough: bool) -> Examination:
        found: Examination = self._call("examine", thorough)
        return found

    def _call(self, method: str, *arguments: Any) -> Any:
        """With fewer layers on the GPU each time that its memory runs out."""
        while True:
            layers = self.load().gpu_layers
            try:
                return self._scorer.call(method, *arguments)
            except OutOfMemoryError:
                if not layers:
                    raise
                self._fall_back(fewer_layers(layers))

    def _fall_back(self, layers: int) -> None:
        self._hardware = replace(self._hardware, gpu_layers=layers)
        self._scorer.restart_with(self._model, self._hardware)
        self._retreat = (
            f"The GPU's memory ran out, so it holds fewer layers. "
            f"--gpu-layers {layers} starts that way."
        )

    def score(self, jobs: Sequence[Job], *, states: bool = False) -> list[Scores | Failure]:
        """If the child dies, each job is tried alone in a new one, to find the note at fault."""
        try:
            return self._score(jobs, states)
        except ChildDiedError:
            return [self._score_alone(job, states) for job in jobs]

    def _score_alone(self, job: Job, states: bool) -> Scores | Failure:
        try:
            return self._score([job], states)[0]
        except ChildDiedError:
            if self._deaths >= _MOST_DEATHS:
                self._deaths = 0
                raise
            return Failure("The model's process stopped on this note.")

    def _score(self, jobs: Sequence[Job], states: bool) -> list[Scores | Failure]:
        self.load()
        self._deaths += 1
        results, cost = self._call("score", jobs, states)
        self._deaths = 0
        self.usage.passes += cost.passes
        self.usage.prefixes += cost.prefixes
        self.usage.evictions += cost.evictions
        self.usage.cache_bytes = max(self.usage.cache_bytes, cost.cache_bytes)
        self.usage.model_seconds += cost.model_seconds
        self.usage.prefix_seconds += cost.prefix_seconds
        return list(results)

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], list[int]]:
        if self._embedder is None:
            self._embedder_folder = folder = self._find_embedder(self.embedder)
            device = "cpu" if self._hardware.gpu_layers == 0 else None
            module = "robust_icl_tui.inference.embedder"
            self._embedder = Child("embedder", module, "Embedder", folder, device)
        started = time.perf_counter()
        try:
            vectors, parts = self._embedder.call("embed", texts)
        except ModelError:
            # PyTorch takes any GPU that it sees, even one that is full or too old for it.
            self._embedder.restart_with(self._embedder_folder, "cpu")
            vectors, parts = self._embedder.call("embed", texts)
        self.usage.embedder_seconds += time.perf_counter() - started
        return vectors, parts

    def close(self) -> None:
        self._scorer.close()
        if self._embedder:
            self._embedder.close()


class EmbedderOnly(LocalEngine):
    """Stands in where the language model's file is not on this machine."""

    def __init__(
        self,
        fingerprint: str,
        embedder: str,
        find_embedder: Callable[[str], Path],
        hardware: Hardware,
    ) -> None:
        super().__init__(Path(), fingerprint, embedder, find_embedder, hardware)

    def load(self) -> ModelInfo:
        raise ModelMissingError("The language model is not on this machine.")
