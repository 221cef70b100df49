"""Labels as a tree of tokens, so that shared first words are scored once and told apart.

A label's probability is that of the answer beginning with the tokens that no other label begins
with. Each label is followed by the end of the turn, which tells "no" from "no change".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]
Logits = dict[Tokens, NDArray[np.float32]]
"""The logits that follow each node of a tree."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens two sequences begin with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def nodes_of(branches: Sequence[Tokens]) -> set[Tokens]:
    return {branch[:at] for branch in branches for at in range(1, len(branch) + 1)}


@dataclass(frozen=True)
class LabelTree:
    paths: tuple[Tokens, ...]
    """For each label, the tokens that single it out."""
    branches: tuple[Tokens, ...]
    """The fewest token sequences to decode so that every step of every path has its logits."""

    @classmethod
    def of(cls, labels: Sequence[Tokens]) -> "LabelTree":
        # In sorted order, a label shares the most with one of its two neighbours.
        order = sorted(range(len(labels)), key=labels.__getitem__)
        shared = [0] * len(labels)
        for left, right in pairwise(order):
            common = shared_length(labels[left], labels[right])
            shared[left], shared[right] = max(shared[left], common), common
        paths = tuple(label[: common + 1] for label, common in zip(labels, shared, strict=True))
        stems = {path[:-1] for path in paths}
        inner = {stem[:at] for stem in stems for at in range(len(stem))}
        return cls(paths, tuple(sorted(stems - inner)))

    @property
    def nodes(self) -> set[Tokens]:
        """One for each token that decoding the branches takes."""
        return nodes_of(self.branches)

    def log_probs(self, logits: Logits) -> NDArray[np.float32]:
        """The labels' log-probabilities, normalised over the labels."""
        totals = {node: _log_sum_exp(row) for node, row in logits.items()}
        joint = np.array(
            [
                sum(logits[path[:at]][token] - totals[path[:at]] for at, token in enumerate(path))
                for path in self.paths
            ],
            dtype=np.float32,
        )
        return joint - np.float32(_log_sum_exp(joint))


def _log_sum_exp(values: NDArray[np.float32]) -> float:
    top = values.max()
    return float(top + np.log(np.exp(values - top).sum()))
