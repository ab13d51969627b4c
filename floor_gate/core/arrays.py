"""Array types and the few array idioms that the engine shares."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # A scipy.sparse.csr_array; SciPy ships no type information.

_LARGEST_LOOKUP = 1 << 26
_IN_CACHE = 1 << 16
_LOG_2 = 0.6931471805599453


def offsets_of(sizes: Array) -> Array:
    """Return where each run of these sizes starts, followed by the total."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    offsets[1:] = sizes
    return np.cumsum(offsets, out=offsets)


def owners_of(sizes: Array) -> Array:
    """Return, for each element, the number of the run that holds it."""
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def slices_of_rows(block: Array) -> list[slice]:
    """Cut the rows of a dense block into slices that fit in the processor's cache."""
    step = max(1, _IN_CACHE // 2 // block.shape[1])
    return [slice(start, start + step) for start in range(0, len(block), step)]


def looked_up(table: Array, places: Array) -> Array:
    """Return `table[places]`. NumPy widens the places to 64 bits, which is far quicker a slice at a time."""
    found = np.empty(len(places), dtype=table.dtype)
    for start in range(0, len(places), _IN_CACHE):
        found[start : start + _IN_CACHE] = table.take(places[start : start + _IN_CACHE])
    return found


def densify(keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys in order, and each key's place among them. It is far quicker than `np.unique`."""
    span = int(keys.max(initial=0)) + 1
    if span > min(_LARGEST_LOOKUP, 32 * len(keys)):
        order, ordered = sorted_with_places(keys)
        is_new = np.ones(len(keys), dtype=bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
        places = np.empty(len(keys), dtype=np.int32)
        places[order] = np.cumsum(is_new, dtype=np.int32) - 1
        return ordered[is_new].astype(np.int64), places
    present = np.zeros(span, dtype=bool)
    for start in range(0, len(keys), _IN_CACHE):
        present[keys[start : start + _IN_CACHE].astype(np.intp)] = True
    distinct = np.flatnonzero(present)
    lookup = np.empty(span, dtype=np.int32)
    lookup[distinct] = np.arange(len(distinct), dtype=np.int32)
    return distinct, looked_up(lookup, keys)


def sorted_with_places(values: Array) -> tuple[Array, Array]:
    """Sort along the last axis, and return the argsort and the sorted values."""
    bits = values.shape[-1].bit_length()
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if largest < 1 << (62 - bits):
        keys: Array = values.astype(np.int32 if largest < 1 << (31 - bits) else np.int64, order="C")
        if (keys == values).all():
            # Sorting whole numbers with their places packed in is quicker than an argsort.
            keys <<= bits
            keys |= np.arange(values.shape[-1], dtype=keys.dtype)
            keys.sort()
            order = (keys & ((1 << bits) - 1)).astype(np.intp, copy=False)
            keys >>= bits
            return order, keys
    order = np.argsort(values)
    return order, np.take_along_axis(values, order, axis=-1)


def ragged_matrix(columns: Array, offsets: Array, width: int, dtype: type) -> Matrix:
    """Make a sparse matrix that counts the columns in each row's run, or for `bool` marks them. It reuses `columns`."""
    # One sort of many rows, each column packed with its row, is several times faster than SciPy's sort of each.
    cuts = np.searchsorted(offsets, np.arange(_IN_CACHE, offsets[-1], _IN_CACHE))
    for first, last in pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})):
        bounds = offsets[first : last + 1]
        run = columns[bounds[0] : bounds[-1]]
        key_type = np.int32 if len(bounds) * width < 1 << 31 else np.int64
        shifts = np.repeat(np.arange(len(bounds) - 1, dtype=key_type) * width, np.diff(bounds))
        run[:] = np.sort(run + shifts) - shifts
    ones: Array = np.ones(len(columns), dtype=dtype)
    parts = (ones, columns.astype(np.int32, copy=False), offsets.astype(np.int32))
    matrix = sparse.csr_array(parts, shape=(len(offsets) - 1, width))
    matrix.sum_duplicates()
    return matrix


def presence_matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    return sparse.csr_array((np.ones(len(rows), dtype=bool), places), shape=shape)


def column_counts(matrix: Matrix) -> Array:
    """Count the rows that hold each column."""
    counts = np.zeros(matrix.shape[1], dtype=np.int64)
    # bincount widens its input to 64 bits, so a large matrix goes in slices.
    for start in range(0, matrix.nnz, 1 << 22):
        counts += np.bincount(matrix.indices[start : start + (1 << 22)], minlength=len(counts))
    return counts


def fixed_log(values: Array, scale: int) -> Array:
    """Return `round(scale * log(values))`, as whole floats.

    `numpy.log` differs in its last bit between processors. This series uses only
    operations that IEEE 754 defines exactly.
    """
    mantissa, exponent = np.frexp(np.asarray(values, dtype=np.float64))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = np.zeros_like(ratio)
    for power in range(35, 0, -2):
        series = series * square + 1 / power
    logs: Array = np.rint((2 * ratio * series + exponent * _LOG_2) * scale)
    return logs


def libm_log(values: Array) -> Array:
    """Take the C library's logarithm, as in `math.log`.

    The published `char_ngram` breaks ties on the last bit, and some builds of NumPy get that bit otherwise.
    """
    from scipy.special import xlogy

    logs: Array = xlogy(1.0, values)
    return logs
