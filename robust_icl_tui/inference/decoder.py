"""Running passes on a decoder-only model, many to a batch, on top of cached prefixes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import llama_cpp as llama

from robust_icl_tui.inference.context import BatchToken
from robust_icl_tui.inference.interface import Usage
from robust_icl_tui.inference.label_tree import Logits, Tokens, nodes_of
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.prefix_cache import PREFIX_SEQUENCES, SEQUENCES, PrefixCache
from robust_icl_tui.inference.readout import Readout
from robust_icl_tui.inference.rendering import Pass

_NOTE_SEQUENCES = SEQUENCES - PREFIX_SEQUENCES


@dataclass(frozen=True)
class Batching:
    """How much goes into one call of llama.cpp."""

    prefixes: int
    tokens: int
    cells: int
    """The size of the context at the start; it grows for a pass that needs more."""


ONE_AT_A_TIME = Batching(prefixes=1, tokens=1, cells=512)
CPU = Batching(prefixes=1, tokens=256, cells=1024)
GPU = Batching(prefixes=16, tokens=4096, cells=12288)


@dataclass
class _Unit:
    """A pass with as many of its tree's branches as there are sequences for."""

    source: Pass
    branches: Sequence[Tokens]
    logits: Logits
    completes: int | None
    """The pass's place in the run, if this is its last unit."""
    nodes: list[Tokens] = field(init=False)

    def __post_init__(self) -> None:
        self.nodes = sorted(nodes_of(self.branches))

    @property
    def tokens(self) -> int:
        return len(self.source.suffix) + len(self.nodes)


class Decoder:
    def __init__(
        self, model: Model, threads: int, budget: int, batching: Batching, usage: Usage
    ) -> None:
        cells = max(512, min(batching.cells, budget // model.cache_bytes_per_token))
        self._batching = batching
        self.cache = PrefixCache(model, threads, budget, cells, usage)

    def run(self, passes: Sequence[Pass]) -> list[Readout]:
        by_prefix: dict[Tokens, list[_Unit]] = {}
        for place, one in enumerate(passes):
            logits: Logits = {}
            starts = range(0, len(one.tree.branches), _NOTE_SEQUENCES)
            for start in starts:
                branches = one.tree.branches[start : start + _NOTE_SEQUENCES]
                unit = _Unit(one, branches, logits, place if start == starts[-1] else None)
                by_prefix.setdefault(one.prefix, []).append(unit)
        found: dict[int, Readout] = {}
        for batch in self._batches([unit for units in by_prefix.values() for unit in units]):
            self._decode(batch)
            for unit in batch:
                if unit.completes is not None:
                    found[unit.completes] = Readout.of(unit.source.tree, unit.logits)
                    unit.logits.clear()  # those of all of a long note's parts would take gigabytes
        return [found[place] for place in range(len(passes))]

    def close(self) -> None:
        self.cache.context.close()

    def _batches(self, units: Sequence[_Unit]) -> Iterator[list[_Unit]]:
        batch: list[_Unit] = []
        for unit in units:
            if batch and not self._fits([*batch, unit]):
                yield batch
                batch = []
            batch.append(unit)
        if batch:
            yield batch

    def _fits(self, batch: Sequence[_Unit]) -> bool:
        distinct = {unit.source.prefix for unit in batch}
        tokens = sum(unit.tokens for unit in batch)
        return (
            len(distinct) <= self._batching.prefixes
            and tokens <= self._batching.tokens
            and sum(len(unit.branches) for unit in batch) <= _NOTE_SEQUENCES
            and (len(distinct) == 1 or sum(map(len, distinct)) + tokens <= self.cache.room)
        )

    def _decode(self, batch: Sequence[_Unit]) -> None:
        prefixes = list(dict.fromkeys(unit.source.prefix for unit in batch))
        held = self.cache.hold(prefixes, sum(unit.tokens for unit in batch))
        context = self.cache.context
        entries: list[BatchToken] = []
        wanted: list[tuple[Logits, Tokens, int]] = []
        free = PREFIX_SEQUENCES
        for unit in batch:
            # Each branch is a sequence. They share the prefix's cells, the note's and their stems.
            sequences = dict(enumerate(unit.branches, free))
            free += len(sequences)
            prefix, suffix = unit.source.prefix, unit.source.suffix
            for sequence in sequences:
                llama.llama_memory_seq_cp(context.memory, held[prefix], sequence, -1, -1)
            last = len(prefix) + len(suffix) - 1
            everyone = list(sequences)
            entries += [
                BatchToken(token, at, everyone, at == last)
                for at, token in enumerate(suffix, len(prefix))
            ]
            wanted.append((unit.logits, (), len(entries) - 1))
            for node in unit.nodes:
                under = [s for s, branch in sequences.items() if branch[: len(node)] == node]
                wanted.append((unit.logits, node, len(entries)))
                entries.append(BatchToken(node[-1], last + len(node), under, True))
        try:
            self.cache.run(entries)
            for logits, node, at in wanted:
                logits[node] = context.logits(at)
        finally:
            for sequence in range(PREFIX_SEQUENCES, free):
                llama.llama_memory_seq_rm(context.memory, sequence, -1, -1)
