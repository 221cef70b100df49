"""Everything that the trust model is given, as plain arrays."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Evidence:
    """n examples from S sources, m reviews, u other notes, K labels and d dimensions."""

    n_labels: int
    n_sources: int
    labels: Ints
    """(n,) What each example's source said."""
    sources: Ints
    """(n,) A source may have no examples."""
    texts: Ints
    """(n,) Copies of one text have equal ids."""
    verified: Ints
    """(n,) The true label where the user gave it, else -1. These are not a random sample."""
    embeddings: Floats | None
    """(n, d) Unit rows, or None where each text has its own choices and labels are positions."""
    review_embeddings: Floats | None
    review_labels: Ints
    review_fair: Bools
    """(m,) Whether the note was not picked for being hard."""
    note_embeddings: Floats | None = None
    """(u, d) A sample of the unlabelled notes."""
    referee: Floats | None = None
    """(n, K) The language model's probabilities for a random sample of each source, else NaN."""
    review_referee: Floats | None = None
    """(m, K) The same for the reviewed notes."""
    stated_mix: Floats | None = None
    """(K,) The shares that the task states, else NaN."""
    n_choices: Ints | None = None
    """(n,) How many choices each example has. K is then the most that any text has."""

    @property
    def sizes(self) -> Ints:
        """(S,) How many examples each source has."""
        return np.bincount(self.sources, minlength=self.n_sources)
