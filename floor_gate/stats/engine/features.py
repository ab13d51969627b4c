"""What naive Bayes is fitted on. Each is built once for a split; a filter's rounds take rows of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, column_counts
from floor_gate.stats.engine.characters import WordGrams
from floor_gate.stats.engine.tokens import Tokens

_ROWS_AT_ONCE = 1 << 13
_LEAST_HOLDERS = 3  # To be weighed, a feature needs two training items and one item to score.


@dataclass(frozen=True)
class Presence:
    """Binary features for naive Bayes. Features that the very same items hold share a column."""

    matrix: Matrix
    copies: Array

    @classmethod
    def of(cls, matrix: Matrix) -> Presence:
        # Equal columns are found by a 64-bit sum of random numbers, one for each item.
        numbers = np.random.PCG64(0).random_raw(matrix.shape[0])
        totals = np.zeros((matrix.shape[1], 2), dtype=np.uint64)
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            part = numbers[start : start + _ROWS_AT_ONCE]
            edges = matrix.indptr[start : start + len(part) + 1]
            columns = matrix.indices[edges[0] : edges[-1]]
            parts = (np.ones(len(columns), dtype=np.uint64), columns, edges - edges[0])
            by_feature = sparse.csc_array(parts, shape=(matrix.shape[1], len(part)))
            totals += by_feature @ np.column_stack([part, np.ones_like(part)])
        sums, holders = totals.T
        usable = np.flatnonzero(holders >= _LEAST_HOLDERS)
        _, firsts, copies = np.unique(sums[usable], return_index=True, return_counts=True)
        order = np.argsort(holders[usable[firsts]], kind="stable")  # Rare features are weighed faster together.
        return cls(matrix[:, usable[firsts[order]]], copies[order])

    def take(self, rows: Array) -> Presence:
        matrix = self.matrix[rows]
        usable = np.flatnonzero(column_counts(matrix) >= _LEAST_HOLDERS)
        return Presence(matrix[:, usable], self.copies[usable])


@dataclass(frozen=True)
class GramCounts:
    """Counted grams for multinomial naive Bayes, kept as two much smaller factors."""

    tokens: Matrix
    grams: Matrix
    name: Callable[[int], str]  # Of a gram.

    @classmethod
    def of(cls, words: Tokens, sizes: Sequence[int]) -> GramCounts:
        grams = WordGrams(words.vocabulary, sizes)
        return cls(words.counts(), grams.counts, grams.name)

    def take(self, rows: Array) -> GramCounts:
        return GramCounts(self.tokens[rows], self.grams, self.name)


Fittable = Presence | GramCounts
