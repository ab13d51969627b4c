"""Out-of-fold naive Bayes and its features, refitted for a whole block of labellings at once.

A block is a matrix of items by labellings. It costs two sparse products: one for each fold's
counts, and one for the scores. Training counts are the total minus the fold's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, column_counts, densify, fixed_log, libm_log, slices_of_rows
from floor_gate.stats.engine.characters import WordGrams
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.tokens import Tokens

WEIGHT_SCALE = 1 << 9
PUBLISHED_SCALE = 1e9  # The published binary model rounds its scores to nine places.
# Whole numbers below this add exactly in float32, which SciPy multiplies twice as fast as int32.
_EXACT_IN_FLOAT32 = 1 << 24
_RARE, _RARE_WHEN_PUBLISHED = 128, 32  # A feature with a lower count gets its weight from a table.
MOST_IN_INT16 = (1 << 15) - 1  # A sparse product is fastest in int16, and next in float32.
_ROWS_AT_ONCE = 1 << 13
_LEAST_HOLDERS = 3  # To be weighed, a feature needs two training items and one item to score.


class Presence(NamedTuple):
    """Binary features for naive Bayes. Features that the very same items hold share a column."""

    matrix: Matrix
    copies: Array  # How many features each column stands for.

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


class GramCounts(NamedTuple):
    """Counted grams for multinomial naive Bayes, kept as two much smaller factors."""

    tokens: Matrix  # Texts by words.
    grams: Matrix  # Words by grams.
    name: Callable[[int], str]  # Spells the gram in a column.

    @classmethod
    def of(cls, words: Tokens, sizes: Sequence[int]) -> GramCounts:
        grams = WordGrams(words.vocabulary, sizes)
        return cls(words.counts(), grams.counts, grams.name)

    def take(self, rows: Array) -> GramCounts:
        return GramCounts(self.tokens[rows], self.grams, self.name)


Fittable = Presence | GramCounts


class Scorer(Protocol):
    @property
    def width(self) -> int:
        """The number of features, from which a block's memory follows."""

    def __call__(self, labels: Array) -> Array:
        """Return the out-of-fold scores for a block of labels. Both are items by labellings."""


class Folds(Partition):
    def __init__(self, folds: Array) -> None:
        super().__init__(folds, count=2)

    def training_total(self, values: Array) -> Array:
        """Return, for each fold, the sum of the values in all the other folds."""
        totals = self.total(values)
        others: Array = totals.sum(axis=0) - totals
        return others

    def shifted(self, sums: Array, features: Array, shifts: Array) -> Array:
        """Add the term for the class sizes to each item's sum. It is the same for every weight of a fold."""
        scores = np.empty(sums.shape)
        for rows in slices_of_rows(sums):
            np.add(sums[rows], features[rows] * shifts.take(self.parts[rows], axis=0), out=scores[rows])
        return scores


def fit(probe: Fittable, folds: Array | Folds, *, published: bool = False, once: bool = False) -> Scorer:
    """Return a scorer for these folds. Its scores are whole numbers unless `published`.

    With `once`, it skips preparation that only pays off over many shuffles.
    """
    folds = folds if isinstance(folds, Folds) else Folds(folds)
    if isinstance(probe, Presence):
        return _Binary(probe, folds, published, once)
    return _PublishedMultinomial(probe, folds) if published else _Multinomial(probe, folds)


class _Weights:
    """Turns counts into weights: `(logs[count] - logs[total - count]) * factor` for each column."""

    def __init__(self, logs: Array, totals: Array, factors: Array) -> None:
        self._logs, self._totals, self._factors = logs, totals[:, None], factors.astype(logs.dtype)[:, None]
        # Most features are rare, and for those one lookup does it all: in the row for their total and factor.
        rare = min(_RARE, len(logs))
        self._is_rare = totals < rare
        kinds, rows = densify(np.where(self._is_rare, factors * rare + totals, 0))
        each_factor, each_total = np.divmod(kinds[:, None], rare)
        differences = logs[:rare] - logs.take(each_total - np.arange(rare), mode="clip")
        self._of_rare = (differences * each_factor.astype(logs.dtype)).ravel()
        self._starts = (rows.astype(np.intp) * rare)[:, None]

    def __call__(self, with_label_1: Array) -> Array:
        weights = np.empty(with_label_1.shape, dtype=self._logs.dtype)
        for rows in slices_of_rows(weights):
            places, part = with_label_1[rows].astype(np.intp), weights[rows]
            if self._is_rare[rows].all():
                places += self._starts[rows]
                self._of_rare.take(places, out=part, mode="wrap")
            else:
                self._logs.take(places, out=part, mode="wrap")
                part -= self._logs.take(np.subtract(self._totals[rows], places, out=places), mode="wrap")
                part *= self._factors[rows]
        return weights


class _Binary:
    """The scorer of features that a text has or lacks."""

    def __init__(self, probe: Presence, folds: Folds, published: bool, once: bool) -> None:
        items, self.width = probe.matrix.shape
        self._folds, self._published = folds, published
        # The published scores are not whole, so they must be summed in the order of their features.
        self._stack: Stack
        if folds.sizes.max() > MOST_IN_INT16:
            self._stack = Tiled(probe.matrix, folds.parts, len(folds.sizes), by_feature=published)
        else:
            count_type = np.int16 if items <= MOST_IN_INT16 else np.int32
            self._stack = Stored(probe.matrix, folds.parts, count_type, by_feature=published or not once)
        totals = self._stack.training_counts(np.ones((items, 1), dtype=np.int16))[:, 0].astype(np.intp)
        logs = self._log(2.0 * np.arange(totals.max(initial=0) + 1) + 1)
        factors = probe.copies[self._stack.features] * (totals >= 2)
        # Each item's number of weighed features, and the most that their weights can sum to.
        sums = self._stack.times(np.column_stack([factors, factors * logs[totals]]))
        self._weighed = sums[:, :1].copy()
        is_exact = not published and sums[:, 1].max(initial=0) < _EXACT_IN_FLOAT32
        self._weigh = _Weights(logs.astype(np.float32 if is_exact else np.float64), totals, factors)

    def _log(self, values: Array) -> Array:
        return libm_log(values) if self._published else fixed_log(values, WEIGHT_SCALE)

    def __call__(self, labels: Array) -> Array:
        folds = self._folds
        ones = folds.training_total(labels)
        zeros = len(labels) - folds.sizes[:, None] - ones
        sums = self._stack.times(self._weigh(self._stack.training_counts(labels.astype(np.int16))))
        scores = folds.shifted(sums, self._weighed, np.subtract(*self._log(np.array([zeros, ones]) + 1)))
        if not (both_classes := (ones > 0) & (zeros > 0)).all():
            scores *= both_classes[folds.parts]
        return np.floor(scores * PUBLISHED_SCALE + 0.5) / PUBLISHED_SCALE if self._published else scores


class _Grams:
    """The totals that a multinomial model needs and that no labelling changes."""

    def __init__(self, probe: GramCounts, folds: Folds) -> None:
        tokens: Matrix = folds.total(probe.tokens)
        by_fold = (tokens.toarray() @ probe.grams).astype(np.int64)
        training = by_fold.sum(axis=0) - by_fold
        self.folds, self.by_fold = folds, by_fold
        self.lengths = (probe.tokens @ probe.grams.sum(axis=1).astype(np.float64))[:, None]
        self._distinct = np.maximum(np.count_nonzero(training, axis=1), 1)[:, None]
        self._occurrences = training.sum(axis=1)[:, None]

    def class_sizes(self, labels: Array) -> Array:
        """Count the grams in the other folds, smoothed, for label 0 and for label 1, each as folds by labellings."""
        ones = self.folds.training_total(self.lengths * labels)
        sizes: Array = np.array([self._occurrences - ones, ones]) + self._distinct
        return sizes


class _Multinomial:
    """The scorer of counted grams. It multiplies by the two factors in turn, and never forms their product."""

    def __init__(self, probe: GramCounts, folds: Folds) -> None:
        self._known = known = _Grams(probe, folds)
        totals = known.by_fold.sum(axis=0)
        # A gram that one fold alone holds has counts of 0 wherever it is scored.
        shared = np.flatnonzero(np.count_nonzero(known.by_fold, axis=0) >= 2)
        shared = shared[np.argsort(totals[shared], kind="stable")]
        self.width = max(len(shared), probe.tokens.shape[1])
        most = int(totals.max(initial=0))
        logs = fixed_log(np.arange(most + 1) + 1, WEIGHT_SCALE)
        self._dtype = np.float32 if max(most, logs[-1] * known.lengths.max()) < _EXACT_IN_FLOAT32 else np.float64
        tokens, grams = probe.tokens.astype(self._dtype), probe.grams[:, shared].astype(self._dtype)
        self._tokens = Stored(tokens, folds.parts, self._dtype, by_feature=False)
        grams = grams[self._tokens.features]
        self._grams = Stored(grams, self._tokens.folds, self._dtype, by_feature=True)
        columns = shared[self._grams.features]
        training = totals[columns] - known.by_fold[self._grams.folds, columns]
        self._weigh = _Weights(logs.astype(self._dtype), training, np.ones_like(training))

    def __call__(self, labels: Array) -> Array:
        counts = self._grams.training_counts(self._tokens.counts(labels.astype(self._dtype)))
        sums = self._tokens.times(self._grams.times(self._weigh(counts)))
        shifts = np.subtract(*fixed_log(self._known.class_sizes(labels), WEIGHT_SCALE))
        return self._known.folds.shifted(sums, self._known.lengths, shifts)


class _PublishedMultinomial:
    """The multinomial model in unrounded floats, summed term by term, since its ties depend on that order."""

    def __init__(self, probe: GramCounts, folds: Folds) -> None:
        self._known = known = _Grams(probe, folds)
        totals = known.by_fold.sum(axis=0)
        self._count_type = np.int16 if totals.max(initial=0) <= MOST_IN_INT16 else np.int32
        matrix = (probe.tokens @ probe.grams).astype(self._count_type)
        self.width: int = matrix.shape[1]
        self._stack = stack = Stored(matrix, folds.parts, self._count_type, by_feature=True)
        self._totals = totals[stack.features] - known.by_fold[stack.folds, stack.features]
        self._common = np.flatnonzero(self._totals >= _RARE_WHEN_PUBLISHED)
        # Most grams are rare and have the same few counts, so their weights come from a small table for each fold.
        self._each_total, self._each_count = np.tril_indices(_RARE_WHEN_PUBLISHED)
        self._starts = stack.folds * len(self._each_total) + self._totals * (self._totals + 1) // 2

    def __call__(self, labels: Array) -> Array:
        counts, sizes = self._stack.training_counts(labels.astype(self._count_type)), self._known.class_sizes(labels)
        logs = libm_log((np.arange(_RARE_WHEN_PUBLISHED)[:, None] + 1) / sizes[:, :, None])
        table = logs[1].take(self._each_count, axis=1) - logs[0].take(self._each_total - self._each_count, axis=1)
        weights, common, width = np.empty(counts.shape), self._common, counts.shape[1]
        for rows in slices_of_rows(weights):
            places = counts[rows] + self._starts[rows, None]
            places *= width
            places += np.arange(width)
            table.take(places, out=weights[rows], mode="clip")
        ones, sizes = counts[common].astype(np.int64), sizes.take(self._stack.folds[common], axis=1)
        weights[common] = libm_log((ones + 1) / sizes[1]) - libm_log((self._totals[common, None] - ones + 1) / sizes[0])
        return self._stack.times(weights)


class Stack:
    """A matrix with one copy of each feature for each fold, so that one product serves all the folds.

    Column `c` is the feature `features[c]` in the fold `folds[c]`. Columns are sorted by fold, then by feature.
    """

    def __init__(self, columns: Array, width: int, count_type: type) -> None:
        self.folds, self.features = np.divmod(columns, max(width, 1))
        ones: Array = np.ones(len(columns), dtype=count_type)
        parts = (ones, self.features, np.arange(len(columns) + 1))
        self._summing = sparse.csc_array(parts, shape=(width, len(columns)))

    def counts(self, labels: Array) -> Array:
        """Return each column's count among the rows with label 1, as columns by labellings."""
        raise NotImplementedError

    def times(self, weights: Array) -> Array:
        """Return each row's sum of its columns' weights, as rows by labellings."""
        raise NotImplementedError

    def training_counts(self, labels: Array) -> Array:
        """Return, for each column, its feature's count in all the other folds."""
        own = self.counts(labels)
        others: Array = (self._summing @ own).take(self.features, axis=0)
        others -= own
        return others


class Stored(Stack):
    """A stack held in memory, without its empty columns. `by_feature` is slower to build and faster to multiply."""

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
