"""What the workflow asks of a model, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.codebook.task import Task, Text
from robust_icl_tui.errors import ModelError

Span = tuple[int, int]
"""Where a part of a note starts and ends, in characters of `Text.body`."""
STATE_SIZE = 4096
AMX = "AMX_INT8"
"""As llama.cpp lists it, if built for a recent Xeon. That code can crash, so it is never run."""
OUT_OF_MEMORY_STATUS = 75
"""How a child process exits when the GPU has run out and llama.cpp is about to abort."""


class OutOfMemoryError(ModelError):
    """The weights, the cache or a batch did not fit."""


@dataclass(frozen=True, repr=False)
class Prompt:
    """The task's instruction and some examples, each a text and the index of its label."""

    task: Task
    shots: tuple[tuple[Text, int], ...] = ()
    asks_again: bool = False
    """Whether the question follows each text, as well as opening the prompt."""


Job = tuple[Prompt, Text]


@dataclass(frozen=True)
class Scores:
    """One prompt's log-probability of each label, a row for each part of the note."""

    log_probs: NDArray[np.float32]
    spans: tuple[Span, ...]
    state: NDArray[np.float16] | None = None
    """If asked for: a row for each part, of the logits from which the label is scored.

    They are those of `STATE_SIZE` tokens, or of all in a smaller vocabulary, and the same
    tokens every time. States can be compared only under one model and one prompt.
    """


@dataclass(frozen=True)
class Failure:
    """Why one note could not be scored. The rest of its batch is unharmed."""

    reason: str


@dataclass(frozen=True)
class Hardware:
    """How the model may use this machine. None leaves the choice to the app."""

    gpu_layers: int | None = None
    threads: int | None = None
    cache_bytes: int | None = None


@dataclass(frozen=True)
class ModelInfo:
    name: str
    device: str
    batch: int
    """How many jobs are worth sending at once."""
    warning: str = ""
    gpu_layers: int = 0


def fewer_layers(layers: int) -> int:
    """What to try when this many do not fit on the GPU."""
    return layers * 3 // 4


@dataclass(frozen=True)
class Examination:
    """How a loaded model did on texts of the app's own."""

    right: int
    asked: int
    gaps: dict[str, float]
    """For each way of running it, how far its logits are from those computed from scratch.

    1 is as far as the logits of two different notes are from each other.
    """
    tokens_a_second: float
    model_bytes: int


@dataclass
class Usage:
    """What the models have done since they were loaded."""

    passes: int = 0
    prefixes: int = 0
    evictions: int = 0
    cache_bytes: int = 0
    """The most that the prefix cache has held."""
    load_seconds: float = 0.0
    model_seconds: float = 0.0
    prefix_seconds: float = 0.0
    """The part of `model_seconds` that went into building prefixes."""
    embedder_seconds: float = 0.0


class Engine(Protocol):
    """A language model and an embedder. Each loads when it is first needed."""

    usage: Usage

    @property
    def fingerprint(self) -> str:
        """The hash of the model's file, known without loading it."""

    @property
    def embedder(self) -> str: ...

    @property
    def loaded(self) -> bool: ...

    def load(self) -> ModelInfo: ...

    def score(self, jobs: Sequence[Job], *, states: bool = False) -> list[Scores | Failure]: ...

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], list[int]]:
        """Unit vectors, and the number of parts in which each text was read."""

    def close(self) -> None: ...
