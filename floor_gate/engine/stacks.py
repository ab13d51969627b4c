"""A matrix in which each fold has its own copy of the features, so that one product serves every fold."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from floor_gate.engine.arrays import Array, Matrix, densify

MOST_IN_INT16 = (1 << 15) - 1  # A product is fastest in this type, and then in float32.


class Stack:
    """Column `c` stands for the feature `features[c]` in the fold `folds[c]`. Each fold's stand together, in order."""

    def __init__(self, columns: Array, width: int, count_type: type) -> None:
        self.folds, self.features = np.divmod(columns, max(width, 1))
        ones: Array = np.ones(len(columns), dtype=count_type)
        parts = (ones, self.features, np.arange(len(columns) + 1))
        self._summing = sparse.csc_array(parts, shape=(width, len(columns)))

    def counts(self, labels: Array) -> Array:
        """Each column's count among the rows with label 1, as columns by labellings."""
        raise NotImplementedError

    def times(self, weights: Array) -> Array:
        """Each row's sum of its columns' weights, as rows by labellings."""
        raise NotImplementedError

    def training_counts(self, labels: Array) -> Array:
        """For each column, its feature's count in all the other folds."""
        own = self.counts(labels)
        others: Array = (self._summing @ own).take(self.features, axis=0)
        others -= own
        return others


class Stored(Stack):
    """A stack of only the columns that hold anything. Storing it `by_feature` is slower, and speeds both products."""

    def __init__(self, matrix: Matrix, folds: Array, count_type: type, *, by_feature: bool) -> None:
        starts = folds * matrix.shape[1]
        key_type = np.int32 if starts.max(initial=0) + matrix.shape[1] < 1 << 31 else np.int64
        keys: Array = np.repeat(starts.astype(key_type), np.diff(matrix.indptr))
        keys += matrix.indices
        columns, places = densify(keys)
        super().__init__(columns, matrix.shape[1], count_type)
        stacked = sparse.csr_array((matrix.data, places, matrix.indptr), shape=(len(folds), len(columns)))
        self._matrix = stacked.tocsc() if by_feature else stacked
        self._transposed = self._matrix.T

    def counts(self, labels: Array) -> Array:
        counts: Array = self._transposed @ labels
        return counts

    def times(self, weights: Array) -> Array:
        sums: Array = self._matrix @ weights
        return sums


class Tiled(Stack):
    """A stack of a large binary matrix. Tiles of rows are cut as they are needed, so it is never held twice."""

    def __init__(self, matrix: Matrix, folds: Array, fold_count: int, *, by_feature: bool) -> None:
        super().__init__(np.arange(matrix.shape[1] * fold_count), matrix.shape[1], np.int32)
        self._matrix, self._storage = matrix, "csc" if by_feature else "csr"
        self._rows = [np.flatnonzero(folds == fold) for fold in range(fold_count)]

    def counts(self, labels: Array) -> Array:
        counts = np.zeros((len(self.features), labels.shape[1]), dtype=np.int32)
        for rows, own in zip(self._rows, np.split(counts, len(self._rows)), strict=True):
            for some, tile in self._tiles(rows):
                own += tile.T @ labels.take(some, axis=0)
        return counts

    def times(self, weights: Array) -> Array:
        sums = np.empty((self._matrix.shape[0], weights.shape[1]), dtype=weights.dtype)
        for rows, own in zip(self._rows, np.split(weights, len(self._rows)), strict=True):
            for some, tile in self._tiles(rows):
                sums[some] = tile @ own
        return sums

    def _tiles(self, rows: Array) -> Iterator[tuple[Array, Matrix]]:
        for some in np.array_split(rows, len(rows) // MOST_IN_INT16 + 1):
            yield some, self._matrix[some].asformat(self._storage)
