"""Gather examples and reviews into a row for each text, so that copies are held out as one."""

from dataclasses import dataclass

import numpy as np

from robust_icl_tui.method.evidence import Evidence, Floats, Ints


@dataclass(frozen=True)
class Pool:
    embeddings: Floats
    known: Ints
    """Each row's true label where the user gave it, else -1."""
    groups: Ints
    """Each row's source. A text from several sources has S, and a reviewed note S + 1."""
    n_groups: int
    example_rows: Ints
    review_rows: Ints
    repeats: Ints
    """How often each example's source gave its text that label. Repeating adds no evidence."""
    shared: Ints
    """The examples whose text has other copies."""

    @property
    def reviewed(self) -> Ints:
        """The rows of reviewed notes that are not also examples."""
        return np.flatnonzero(self.groups == self.n_groups - 1)


def gather(evidence: Evidence) -> Pool | None:
    """None where there is no embedding to learn from."""
    embeddings, review_embeddings = evidence.embeddings, evidence.review_embeddings
    present = [each for each in (embeddings, review_embeddings) if each is not None and len(each)]
    if embeddings is None or not present:
        return None
    # An empty array may come without its width.
    nothing = present[0][:0]
    if not len(embeddings):
        embeddings = nothing
    if review_embeddings is None or not len(review_embeddings):
        review_embeddings = nothing

    n_sources = evidence.n_sources
    _, first, rows = np.unique(evidence.texts, return_index=True, return_inverse=True)
    groups = evidence.sources[first]
    groups[rows[evidence.sources != groups[rows]]] = n_sources

    # A reviewed copy of an example marks it as verified, so only those need comparing.
    verified = np.flatnonzero(evidence.verified >= 0)
    row_of = {_fingerprint(embeddings[index]): int(rows[index]) for index in verified}
    new: list[int] = []
    review_rows = np.zeros(len(review_embeddings), int)
    for index, embedding in enumerate(review_embeddings):
        review_rows[index] = row_of.setdefault(_fingerprint(embedding), len(first) + len(new))
        if review_rows[index] == len(first) + len(new):
            new.append(index)

    known = np.full(len(first) + len(new), -1)
    known[rows[verified]] = evidence.verified[verified]
    known[review_rows] = evidence.review_labels
    claims = (rows * n_sources + evidence.sources) * evidence.n_labels + evidence.labels
    _, claim, repeats = np.unique(claims, return_inverse=True, return_counts=True)
    return Pool(
        embeddings=np.concatenate([embeddings[first], review_embeddings[new]], dtype=np.float32),
        known=known,
        groups=np.concatenate([groups, np.full(len(new), n_sources + 1)]),
        n_groups=n_sources + 2,
        example_rows=rows,
        review_rows=review_rows,
        repeats=repeats[claim],
        shared=np.flatnonzero(np.bincount(rows)[rows] > 1),
    )


def _fingerprint(embedding: Floats) -> bytes:
    return np.rint(embedding * 256).astype(np.int16).tobytes()
