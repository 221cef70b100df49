"""What the benchmarks compare with: `llama_cpp.Llama` used plainly."""

import json
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from llama_cpp import Llama
from llama_cpp.llama_grammar import LlamaGrammar

from robust_icl_tui.inference.context import BatchToken, Context
from robust_icl_tui.inference.interface import Hardware, Job
from robust_icl_tui.inference.label_tree import Tokens
from robust_icl_tui.inference.machine import default_threads
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.rendering import Renderer
from robust_icl_tui.inference.templates import ChatTemplate

_RAW_TOKENS = 512
_WINDOW, _LONGEST_ANSWER = 8192, 400


class Baselines:
    def __init__(self, path: Path, hardware: Hardware) -> None:
        self._path, self._threads = path, hardware.threads or default_threads()
        self._layers = -1 if hardware.gpu_layers is None else hardware.gpu_layers
        self._model = Model(path, self._layers)
        self._renderer = Renderer(self._model)

    def raw_seconds(self, texts: Sequence[str]) -> list[float]:
        """Each text's own tokens, at the best rate at which llama.cpp reads a prompt."""
        context = Context(self._model, _RAW_TOKENS, 1, self._threads)
        entries = [
            BatchToken(100 + at, at, (0,), at == _RAW_TOKENS - 1) for at in range(_RAW_TOKENS)
        ]
        times = []
        for _ in range(3):
            context.clear()
            started = time.perf_counter()
            context.run(entries)
            context.logits(_RAW_TOKENS - 1)  # waits for a GPU
            times.append(time.perf_counter() - started)
        context.close()
        return [self._model.count(text) * min(times) / _RAW_TOKENS for text in texts]

    def plain(self, jobs: Sequence[Job], flash_attention: bool) -> tuple[float, list[float]]:
        """The seconds to load, and for each job to its first token. `Llama` reuses what it can."""
        prompts: list[Tokens] = [
            one.prefix + one.suffix for job in jobs for one in self._renderer.passes(*job)[:1]
        ]
        started = time.perf_counter()
        llama = Llama(
            str(self._path),
            n_ctx=max(map(len, prompts)) + 8,
            n_gpu_layers=self._layers,
            n_threads=self._threads,
            n_threads_batch=self._threads,
            flash_attn=flash_attention,
            verbose=False,
        )
        marks = [time.perf_counter()]
        for tokens in prompts:
            next(llama.generate(tokens, temp=0))
            marks.append(time.perf_counter())
        llama.close()
        return marks[0] - started, [end - start for start, end in pairwise(marks)]


class JsonReader:
    """A whole note in, and one JSON object out under a grammar. The instruction stays cached."""

    def __init__(self, path: Path, hardware: Hardware, instruction: str, schema: Any) -> None:
        threads = hardware.threads or default_threads()
        self._llama = Llama(
            str(path),
            n_ctx=_WINDOW,
            n_gpu_layers=-1 if hardware.gpu_layers is None else hardware.gpu_layers,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=True,
            verbose=False,
        )
        self._grammar = LlamaGrammar.from_json_schema(json.dumps(schema), verbose=False)
        self._model = model = Model(path, 0, "shapes")
        template = ChatTemplate(
            model.template, model.spelling(model.bos), model.spelling(model.eos)
        )
        self._frame = template.frame(model.defuse(instruction), [])
        self._llama.eval(model.tokenize(self._frame.head))

    def read(self, text: str) -> tuple[str, float]:
        """The answer, and the seconds that it took."""
        prompt = self._frame.head + self._model.defuse(text) + self._frame.middle
        started = time.perf_counter()
        found: Any = self._llama.create_completion(
            list(self._model.tokenize(prompt)),
            max_tokens=_LONGEST_ANSWER,
            temperature=0,
            grammar=self._grammar,
        )
        return found["choices"][0]["text"], time.perf_counter() - started
