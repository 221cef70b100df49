"""Trying a loaded model on plain questions, and comparing the ways in which it can be run."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.inference import decoder
from robust_icl_tui.inference.context import BatchToken, Context
from robust_icl_tui.inference.encoder_decoder import EncoderDecoder
from robust_icl_tui.inference.interface import Examination, Prompt, Usage
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.readout import Readout, state_of
from robust_icl_tui.inference.rendering import EXAMPLES, Pass, Renderer

Runner = decoder.Decoder | EncoderDecoder

_TASK = Task("What is this about?", (Label("animals"), Label("food"), Label("weather")))
_SHOTS = (("The cat chased a mouse.", 0), ("We ate pasta.", 1), ("It is windy and cold.", 2))
_QUESTIONS = (
    ("Heavy rain and storms.", 2),
    ("A lion and a tiger.", 0),
    ("Bread, cheese and soup.", 1),
    ("Dogs, horses and cows.", 0),
    ("Sunny, with some clouds.", 2),
    ("A tasty pizza for lunch.", 1),
)
_LONG_EXAMPLES = 128
"""Tokens: enough to time."""
_PAST_SHORT_ROPE = 4352


def examine(
    model: Model,
    threads: int,
    new_runner: Callable[[decoder.Batching], Runner],
    batching: decoder.Batching,
    thorough: bool,
) -> Examination:
    """Unless it is thorough, it costs a CPU about as much as one prompt of a committee."""
    renderer = Renderer(model)
    short = _passes(renderer, 1)
    with closing(new_runner(batching)) as runner:
        started = time.perf_counter()
        answered = runner.run(short)
        seconds = time.perf_counter() - started
        right = _count_right(answered)
        if model.has_encoder:  # it has no cache and no batches
            tokens = sum(len(one.prefix + one.suffix) for one in short)
            return Examination(right, len(short), {}, tokens / seconds, model.bytes)
        compared = short[-1:]
        if thorough or model.gpu_layers:
            # The second starts from the saved state of a prompt that is past any sliding window.
            length = min(max(_LONG_EXAMPLES, model.sliding_window + 64), EXAMPLES)
            repeats = length // model.count(" ".join(text for text, _ in _SHOTS)) + 1
            compared = [_passes(renderer, repeats)[0], _passes(renderer, 2)[1], *compared]
            runner.run(compared[:1])
        ways = {"cached": runner.run(compared[::-1])[::-1]}
    if thorough:
        other = decoder.CPU if model.gpu_layers else replace(decoder.GPU, cells=_PAST_SHORT_ROPE)
        with closing(new_runner(other)) as runner:
            ways["batched"] = runner.run(compared)
    if thorough and model.gpu_layers and psutil.virtual_memory().available > 1.5 * model.bytes:
        with closing(Model(model.path, 0)) as on_cpu:
            budget = decoder.CPU.cells * model.cache_bytes_per_token
            with closing(decoder.Decoder(on_cpu, threads, budget, decoder.CPU, Usage())) as runner:
                ways["on the CPU"] = runner.run(compared)
    fresh, rate = from_scratch(model, threads, compared)
    scale = _spread([one.state for one in answered])
    gaps = {
        way: max(_distance(one.state, state) for one, state in zip(found, fresh, strict=True))
        / scale
        for way, found in ways.items()
    }
    return Examination(right, len(short), gaps, rate, model.bytes)


def from_scratch(
    model: Model, threads: int, passes: Sequence[Pass]
) -> tuple[list[NDArray[np.float16]], float]:
    """Each pass's state from one batch in an empty context, and the best tokens a second."""
    prompts = [one.prefix + one.suffix for one in passes]
    states, rates = [], []
    with closing(Context(model, max(map(len, prompts)), 1, threads)) as context:
        for tokens in prompts:
            last = len(tokens) - 1
            context.clear()
            started = time.perf_counter()
            context.run(
                [BatchToken(token, at, (0,), at == last) for at, token in enumerate(tokens)]
            )
            rates.append(len(tokens) / (time.perf_counter() - started))
            states.append(state_of(context.logits(last)))
    return states, max(rates)


def _passes(renderer: Renderer, repeats: int) -> list[Pass]:
    shots = tuple((Text.of(" ".join([text] * repeats)), label) for text, label in _SHOTS)
    return [renderer.passes(Prompt(_TASK, shots), Text.of(text))[0] for text, _ in _QUESTIONS]


def _count_right(answered: Sequence[Readout]) -> int:
    """Each label is right equally often, so a model's leaning towards one can be taken out."""
    scores = np.array([one.log_probs for one in answered])
    said = (scores - scores.mean(axis=0)).argmax(axis=1)
    return int(np.sum(said == [label for _, label in _QUESTIONS]))


def _distance(first: NDArray[np.float16], second: NDArray[np.float16]) -> float:
    return float(np.std(first.astype(float) - second))  # adding to every logit changes nothing


def _spread(states: Sequence[NDArray[np.float16]]) -> float:
    return max(float(np.mean([_distance(state, states[0]) for state in states[1:]])), 1e-6)
