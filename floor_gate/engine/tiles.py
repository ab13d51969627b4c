"""A binary matrix cut into tiles of rows, each within one fold, for naive Bayes to multiply."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from floor_gate.engine.arrays import Array, Matrix

KEPT_UP_TO = 150_000  # Items. The tiles of a larger matrix are cut anew for each use, which halves its memory.
_MOST_ROWS = (1 << 15) - 1  # So that counts fit int16, in which a product is fastest.


class Tile:
    def __init__(self, rows: Array, matrix: Matrix) -> None:
        self.rows = rows
        self._matrix, self._transposed = matrix, matrix.T

    def counts(self, labels: Array) -> Array:
        """Features by labellings, given the labels of these rows."""
        counts: Array = self._transposed @ labels.astype(np.int16)
        return counts

    def times(self, weights: Array) -> Array:
        sums: Array = self._matrix @ weights
        return sums


class Tiles:
    """Stored `by_feature`, a tile keeps the scattered side of both products in the cache. Converting it costs one."""

    def __init__(self, matrix: Matrix, folds: list[Array], *, by_feature: bool) -> None:
        self._matrix, self._storage = matrix, "csc" if by_feature else "csr"
        self._rows = [np.array_split(rows, len(rows) // _MOST_ROWS + 1) for rows in folds]
        self._kept = [list(map(self._cut, rows)) for rows in self._rows] if matrix.shape[0] <= KEPT_UP_TO else []

    def of_fold(self, fold: int) -> Iterable[Tile]:
        return self._kept[fold] if self._kept else map(self._cut, self._rows[fold])

    def _cut(self, rows: Array) -> Tile:
        return Tile(rows, self._matrix[rows].asformat(self._storage))
