"""The embedding voter: a linear classifier that costs almost nothing to ask."""

from dataclasses import dataclass

from robust_icl_tui.method.evidence import Floats
from robust_icl_tui.method.rowwise import softmax


@dataclass(frozen=True)
class Voter:
    weights: Floats
    """(d, K)"""
    bias: Floats
    """(K,)"""

    def probabilities(self, embeddings: Floats) -> Floats:
        return softmax(embeddings @ self.weights + self.bias)
