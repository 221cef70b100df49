"""Keeping each prompt's prefix ready, in the KV cache or in memory beside it, within a budget."""

import ctypes
import time
from collections import OrderedDict
from collections.abc import Sequence

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.inference.context import MICRO_BATCH, BatchToken, Context
from robust_icl_tui.inference.interface import Usage
from robust_icl_tui.inference.label_tree import Tokens, shared_length
from robust_icl_tui.inference.model import Model

SEQUENCES = 128
PREFIX_SEQUENCES = 32
"""Sequence ids below this hold prefixes, and the rest hold notes."""
_PADDING = PREFIX_SEQUENCES - 1
_TILE = 64


class PrefixCache:
    """Only the prefixes in use stay in the context, because attention pays for every cell there.

    The others wait as saved states. Restoring one is a copy, a hundredth of computing it again.
    """

    def __init__(self, model: Model, threads: int, budget: int, cells: int, usage: Usage) -> None:
        self._model, self._threads, self._budget, self._usage = model, threads, budget, usage
        self._saved: OrderedDict[Tokens, NDArray[np.uint8]] = OrderedDict()
        self._resident: dict[Tokens, int] = {}
        self.context = Context(model, cells, SEQUENCES, threads)

    @property
    def held_bytes(self) -> int:
        saved = sum(state.nbytes for state in self._saved.values())
        return saved + self.context.cells * self._model.cache_bytes_per_token

    @property
    def room(self) -> int:
        """The cells that prefixes and notes can fill before the context must grow."""
        return self.context.cells - _TILE

    def hold(self, prefixes: Sequence[Tokens], room: int) -> dict[Tokens, int]:
        """Put just these prefixes in the context, with `room` cells free. Gives their sequences."""
        needed = sum(map(len, prefixes)) + room + _TILE
        if needed > self.context.cells:
            self.context.close()  # first, as both may not fit; closed, it has no cells
            self._resident.clear()
            self.context = Context(self._model, -(-needed // 256) * 256, SEQUENCES, self._threads)
            self._evict(0)
        for prefix in [prefix for prefix in self._resident if prefix not in prefixes]:
            self._forget(self._resident.pop(prefix))
        for prefix in prefixes:
            if prefix in self._saved:
                self._saved.move_to_end(prefix)
            if prefix not in self._resident:
                sequence = min(set(range(_PADDING)) - set(self._resident.values()))
                self._forget(sequence)  # a batch that failed may have left part of a prefix
                self._load(prefix, sequence)
                self._resident[prefix] = sequence
        self._usage.cache_bytes = max(self._usage.cache_bytes, self.held_bytes)
        return self._resident

    def run(self, entries: Sequence[BatchToken]) -> None:
        """Decode, padding a short batch to a tile.

        Below a tile, the CPU's flash attention sums in half precision. That is slower for each
        token, and a note's scores would depend on which notes share its batch.
        """
        tail = len(entries) % MICRO_BATCH
        padding = [BatchToken(0, at, (_PADDING,)) for at in range(_TILE - tail if tail else 0)]
        try:
            self.context.run([*entries, *padding])
        finally:
            self._forget(_PADDING)

    def _forget(self, sequence: int, start: int = -1) -> None:
        llama.llama_memory_seq_rm(self.context.memory, sequence, start, -1)

    def _load(self, prefix: Tokens, sequence: int) -> None:
        """Start from the saved prefix that shares the most, which is at least the instruction."""
        if prefix in self._saved and self._restore(prefix, sequence):
            return
        done, started = 0, time.perf_counter()
        spare = self.context.cells - sum(map(len, self._resident))
        # A saved state leaves out what has slid past the window, so it cannot be cut back.
        longest = min(spare, self._model.sliding_window or spare)
        fitting = [other for other in self._saved if len(other) <= longest]
        nearest = max(fitting, key=lambda other: shared_length(other, prefix), default=None)
        if nearest and self._restore(nearest, sequence):
            done = shared_length(nearest, prefix)
        self._forget(sequence, done)
        if done < len(prefix):
            self.run([BatchToken(prefix[at], at, (sequence,)) for at in range(done, len(prefix))])
        self._usage.prefixes += 1
        self._save(prefix, sequence)
        self._usage.prefix_seconds += time.perf_counter() - started

    def _restore(self, prefix: Tokens, sequence: int) -> bool:
        state = self._saved[prefix]
        data = state.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
        return bool(
            llama.llama_state_seq_set_data(self.context.pointer, data, len(state), sequence)
        )

    def _save(self, prefix: Tokens, sequence: int) -> None:
        size = llama.llama_state_seq_get_size(self.context.pointer, sequence)
        if self._evict(size):
            state = self._saved[prefix] = np.empty(size, np.uint8)
            data = state.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
            llama.llama_state_seq_get_data(self.context.pointer, data, size, sequence)
        else:
            self._usage.evictions += 1

    def _evict(self, size: int) -> bool:
        """Drop the least recently used states until `size` more bytes fit. Says whether they do."""
        while self._saved and self.held_bytes + size > self._budget:
            self._saved.popitem(last=False)
            self._usage.evictions += 1
        return self.held_bytes + size <= self._budget
