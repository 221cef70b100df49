"""Array types, and operations on tables with a row for each text and a column for each label."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

TINY = 1e-12
FEW_GROUPS = 32
"""Up to here, a matrix product sums groups faster than counting does."""


def normalized(table: Floats) -> Floats:
    shares: Floats = table / np.maximum(row_sums(table), TINY**2)[..., None]
    return shares


def row_sums(table: Floats) -> Floats:
    # Several times as fast as sum(axis=-1) on narrow tables.
    return weighted_sums(table, np.ones(table.shape[-1], table.dtype))


def weighted_sums(table: Floats, weights: Floats) -> Floats:
    """Each row's sum, with a weight for each label."""
    # At this width, OpenBLAS's float32 AVX-512 code also computes with memory that it has not set.
    # Its sums are right, but numpy may then warn of an invalid value.
    sums: Floats = np.einsum("...k,k", table, weights) if len(weights) == 5 else table @ weights
    return sums


def log(values: Floats) -> Floats:
    """The logarithm, kept finite at zero."""
    return np.log(np.maximum(values, TINY))


def one_hot(labels: Ints, n_labels: int) -> Floats:
    return np.eye(n_labels, dtype=np.float32)[labels]


def at(table: Floats, labels: Ints) -> Floats:
    """Each row's entry for its own label."""
    return table[np.arange(len(labels)), labels]


def sum_by(groups: Ints, table: Floats, n_groups: int) -> Floats:
    """The sum of the rows in each group."""
    if n_groups <= FEW_GROUPS:
        members = (groups == np.arange(n_groups)[:, None]).astype(np.float32)
        product: Floats = members @ table.astype(np.float32, copy=False)
        return product
    width = table.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    sums = np.bincount(cells, table.ravel(), n_groups * width)
    return sums.reshape(n_groups, width).astype(np.float32)
