"""Array types and the few array idioms that the engine shares."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # A scipy.sparse.csr_array; SciPy ships no type information.

_LARGEST_LOOKUP = 1 << 26


def offsets_of(sizes: Array) -> Array:
    """Where each run starts, followed by the total."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def owners_of(sizes: Array) -> Array:
    """For each element, the run that holds it."""
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def run_sums(values: Array, offsets: Array) -> Array:
    return np.diff(offsets_of(values)[offsets])


def densify(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and each key's place among them."""
    span = int(keys.max(initial=0)) + 1
    if span > min(_LARGEST_LOOKUP, 32 * len(keys)):
        distinct, places = np.unique(keys, return_inverse=True)
        return distinct, places.astype(np.int32)
    present = np.zeros(span, dtype=bool)
    present[keys] = True
    distinct = np.flatnonzero(present)
    lookup = np.empty(span, dtype=np.int32)
    lookup[distinct] = np.arange(len(distinct), dtype=np.int32)
    return distinct, lookup[keys]


def ragged_matrix(values: Array, columns: Array, offsets: Array, width: int) -> Matrix:
    """A sparse matrix from each row's run of columns. It takes over its arguments."""
    matrix = sparse.csr_array(
        (values, columns.astype(np.int32, copy=False), offsets.astype(np.int32)),
        shape=(len(offsets) - 1, width),
    )
    matrix.sum_duplicates()
    return matrix


def presence_matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    return sparse.csr_array((np.ones(len(rows), dtype=bool), places), shape=shape)


def column_counts(matrix: Matrix) -> Array:
    """The number of rows that hold each column."""
    counts = np.zeros(matrix.shape[1], dtype=np.int64)
    # bincount widens its input to 64 bits, so a large matrix goes in slices.
    for start in range(0, matrix.nnz, 1 << 22):
        counts += np.bincount(matrix.indices[start : start + (1 << 22)], minlength=len(counts))
    return counts
