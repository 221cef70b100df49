"""A language model placed on this machine's devices, giving label scores for jobs."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import llama_cpp as llama
import numpy as np

from robust_icl_tui.errors import InputError, ModelError
from robust_icl_tui.inference import decoder, machine, self_check
from robust_icl_tui.inference.encoder_decoder import EncoderDecoder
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
from robust_icl_tui.inference.model import Model, read_header
from robust_icl_tui.inference.rendering import Pass, Renderer


def layer_attempts(count: int) -> Iterator[int]:
    """The numbers of GPU layers to try, from what was asked down to none."""
    while count:
        yield count
        count = fewer_layers(count)
    yield 0


class Scorer:
    def __init__(
        self, path: Path, hardware: Hardware, batching: decoder.Batching | None = None
    ) -> None:
        self.path, self.usage, self._hardware = path, Usage(), hardware
        self.threads = hardware.threads or machine.default_threads()
        wanted, warning = 0, ""
        if hardware.gpu_layers != 0 and llama.llama_supports_gpu_offload():
            every = read_header(path).layers
            wanted = min(hardware.gpu_layers or every, every)
        elif hardware.gpu_layers:
            warning = "This build of llama.cpp finds no GPU, so the model runs on the CPU."
        for layers in layer_attempts(wanted):
            try:
                self._place(layers, batching or (decoder.GPU if layers else decoder.CPU))
                break
            except OutOfMemoryError:
                if not layers:
                    raise
        if layers < wanted:
            warning = f"{wanted} layers do not fit on the GPU, so it holds {layers}."
        self._renderer = Renderer(self.model)
        device = machine.Machine("CPU", self.threads).name
        if layers:
            device = f"{machine.gpu_kind()}, {layers} of {self.model.header.layers} layers"
        self._info = ModelInfo(path.name, device, 96 if layers else 4, warning, layers)

    def _place(self, layers: int, batching: decoder.Batching) -> None:
        self.model, self.batching = Model(self.path, layers), batching
        try:
            self.runner = self.new_runner(batching)
        except ModelError:
            self.model.close()
            raise

    def new_runner(self, batching: decoder.Batching) -> self_check.Runner:
        if self.model.has_encoder:
            return EncoderDecoder(self.model, self.threads)
        budget = self._hardware.cache_bytes or machine.default_cache_bytes(self.model.bytes)
        return decoder.Decoder(self.model, self.threads, budget, batching, self.usage)

    def examine(self, thorough: bool) -> Examination:
        """It leaves nothing in the cache, so that a run is the same with or without it."""
        self.runner.close()
        found = self_check.examine(
            self.model, self.threads, self.new_runner, self.batching, thorough
        )
        self.usage.cache_bytes = 0
        self.runner = self.new_runner(self.batching)
        return found

    def info(self) -> ModelInfo:
        return self._info

    def score(
        self, jobs: Sequence[Job], states: bool = False
    ) -> tuple[list[Scores | Failure], Usage]:
        """The jobs' scores, and what they alone cost."""
        plans: list[list[Pass] | Failure] = []
        for prompt, text in jobs:
            try:
                plans.append(self._renderer.passes(prompt, text))
            except InputError as error:
                plans.append(Failure(str(error)))
        passes = [one for plan in plans if isinstance(plan, list) for one in plan]
        self.usage.prefix_seconds = self.usage.prefixes = self.usage.evictions = 0
        started = time.perf_counter()
        rows = iter(self.runner.run(passes))
        self.usage.model_seconds, self.usage.passes = time.perf_counter() - started, len(passes)
        results: list[Scores | Failure] = []
        for plan, job in zip(plans, jobs, strict=True):
            if isinstance(plan, Failure):
                results.append(plan)
                continue
            log_probs, state = map(np.stack, zip(*(next(rows) for _ in plan), strict=True))
            if np.isfinite(log_probs).all():
                spans = self._renderer.spans(*job)
                results.append(Scores(log_probs, spans, state if states else None))
            else:
                results.append(Failure("The model's scores for it are not numbers."))
        return results, self.usage
