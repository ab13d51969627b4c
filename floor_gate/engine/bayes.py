"""Out-of-fold naive Bayes, refitted for a whole block of labellings at once.

A block is a matrix of items by labellings. Each fold then costs two sparse products: one
for its counts, and one for its scores. Training counts are the total minus the fold's.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from floor_gate.engine.arrays import Array, column_sums
from floor_gate.engine.features import GramCounts, Presence
from floor_gate.engine.logarithm import fixed_log, libm_log
from floor_gate.engine.tiles import KEPT_UP_TO, Tiles

WEIGHT_SCALE = 1 << 9
# Whole numbers below this add exactly in float32, which SciPy multiplies twice as fast as any integer.
_EXACT_IN_FLOAT32 = 1 << 24
_CELLS_IN_CACHE = 1 << 15
_RARE, _RARE_WHEN_PUBLISHED = 128, 16


class Scorer(Protocol):
    @property
    def width(self) -> int:
        """The number of features, from which a block's memory follows."""

    def __call__(self, labels: Array) -> Array:
        """Items by labellings in, out-of-fold scores of the same shape out."""


def fit(probe: Presence | GramCounts, folds: Array, *, published: bool = False, once: bool = False) -> Scorer:
    """Prepare a probe for these folds; less, if it will score only `once`. Scores are whole unless `published`."""
    rows = [np.flatnonzero(folds == fold) for fold in range(max(2, folds.max() + 1))]
    if isinstance(probe, Presence):
        return _Binary(probe, rows, published, once)
    return _PublishedMultinomial(probe, rows) if published else _Multinomial(probe, rows)


def _training_counts(fold_counts: list[Array]) -> list[Array]:
    """Turn each fold's counts, in place, into the counts of all the other folds."""
    total = fold_counts[0].copy()
    for counts in fold_counts[1:]:
        total += counts
    return [np.subtract(total, counts, out=counts) for counts in fold_counts]


class _Weights:
    """`logs[count] - logs[total - count]`, in slices that stay in the cache."""

    def __init__(self, logs: Array) -> None:
        self.logs = logs
        # Most features are rare, and for those one lookup does instead of two.
        totals, counts = np.ogrid[:_RARE, :_RARE]
        self._of_rare = (logs.take(counts, mode="clip") - logs.take(totals - counts, mode="clip")).ravel()

    def __call__(self, with_label_1: Array, totals: Array, factors: Array | None = None) -> Array:
        weights = np.empty(with_label_1.shape, dtype=self.logs.dtype)
        step = max(1, _CELLS_IN_CACHE // with_label_1.shape[1])
        for start in range(0, len(totals), step):
            rows = slice(start, start + step)
            counts, part = with_label_1[rows], weights[rows]
            if totals[rows].max() < _RARE:
                places = counts + (totals[rows, None] * _RARE).astype(counts.dtype)
                self._of_rare.take(places.astype(np.intp), out=part, mode="wrap")
            else:
                places = counts.astype(np.intp)
                self.logs.take(places, out=part, mode="wrap")
                part -= self.logs.take(np.subtract(totals[rows, None], places, out=places), mode="wrap")
            if factors is not None:
                part *= factors[rows, None]
        return weights


class _Binary:
    def __init__(self, probe: Presence, rows: list[Array], published: bool, once: bool) -> None:
        items, self.width = probe.matrix.shape
        self._sizes, self._published = np.array([[len(fold)] for fold in rows]), published
        # The published scores are not whole, so they must be summed in the order of their features.
        self._tiles = Tiles(probe.matrix, rows, by_feature=published or (not once and items <= KEPT_UP_TO))
        self._count_type = np.int16 if items < 1 << 15 else np.int32
        self._totals = [totals[:, 0].astype(np.intp) for totals in self._count(np.ones((items, 1)))[0]]
        logs = self._log(2.0 * np.arange(max(t.max(initial=0) for t in self._totals) + 1) + 1)
        factors = [probe.copies * (totals >= 2) for totals in self._totals]
        # Each item's number of weighed features, and the most that their weights can sum to.
        self._weighed, heaviest = np.empty((items, 1)), 0
        for fold, (part, totals) in enumerate(zip(factors, self._totals, strict=True)):
            both = np.column_stack([part, part * logs[totals]])
            for tile in self._tiles.of_fold(fold):
                sums = tile.times(both)
                self._weighed[tile.rows], heaviest = sums[:, :1], max(heaviest, sums[:, 1].max(initial=0))
        dtype = np.float32 if not published and heaviest < _EXACT_IN_FLOAT32 else np.float64
        self._weigh = _Weights(logs.astype(dtype))
        self._factors = [part.astype(dtype) for part in factors]

    def _log(self, values: Array) -> Array:
        return libm_log(values) if self._published else fixed_log(values, WEIGHT_SCALE)

    def _count(self, labels: Array) -> tuple[list[Array], Array]:
        """Outside each fold, the items of label 1 that hold each feature, and those in all."""
        counts: list[Array] = [np.zeros((self.width, labels.shape[1]), self._count_type) for _ in self._sizes]
        ones = np.zeros((len(self._sizes), labels.shape[1]))
        for fold, of_fold in enumerate(counts):
            for tile in self._tiles.of_fold(fold):
                part = labels.take(tile.rows, axis=0)
                of_fold += tile.counts(part)
                ones[fold] += column_sums(part)
        return _training_counts(counts), ones.sum(axis=0) - ones

    def __call__(self, labels: Array) -> Array:
        labels = labels.astype(np.float64, copy=False)
        counts, ones = self._count(labels)
        zeros = len(labels) - self._sizes - ones
        # The class sizes add the same amount to every weight, so they are applied per item.
        shifts = np.subtract(*self._log(np.array([zeros, ones]) + 1))
        scores = np.empty(labels.shape)
        for fold, both_classes in enumerate((ones > 0) & (zeros > 0)):
            weights = self._weigh(counts[fold], self._totals[fold], self._factors[fold])
            for tile in self._tiles.of_fold(fold):
                part = tile.times(weights) + self._weighed[tile.rows] * shifts[fold]
                scores[tile.rows] = part if both_classes.all() else part * both_classes
        return np.floor(scores * 1e9 + 0.5) / 1e9 if self._published else scores


class _Multinomial:
    def __init__(self, probe: GramCounts, rows: list[Array]) -> None:
        self._rows = rows
        blocks = [probe.tokens[fold] for fold in rows]
        in_folds = np.array([np.bincount(block.indices, block.data, block.shape[1]) for block in blocks])
        by_fold = list((probe.grams.T @ in_folds.T.astype(np.int64)).T)
        # A gram that one fold alone holds has counts of 0 wherever it is scored.
        shared = np.flatnonzero(np.count_nonzero(by_fold, axis=0) >= 2)
        shared = shared[np.argsort(np.sum(by_fold, axis=0)[shared], kind="stable")]
        self.width = max(len(shared), probe.tokens.shape[1])
        training = _training_counts(by_fold)
        self._distinct = np.array([[max(1, np.count_nonzero(totals))] for totals in training])
        self._occurrences = np.array([[totals.sum()] for totals in training])
        self._totals = [totals[shared] for totals in training]
        self._lengths = (probe.tokens @ probe.grams.sum(axis=1).astype(np.int64))[:, None].astype(np.float64)
        most = max(int(totals.max(initial=0)) for totals in self._totals)
        logs = fixed_log(np.arange(most + 1) + 1, WEIGHT_SCALE)
        small = max(2 * most, logs[-1] * self._lengths.max()) < _EXACT_IN_FLOAT32
        self._dtype = np.float32 if small else np.float64
        self._weigh = _Weights(logs.astype(self._dtype))
        grams = probe.grams[:, shared].astype(self._dtype)
        # With many items, a product is quicker by item than by token.
        storage = "csc" if len(self._lengths) <= KEPT_UP_TO else "csr"
        self._factors = [
            (block[:, used].astype(self._dtype).asformat(storage), grams[used].tocsc())
            for block, used in zip(blocks, map(np.flatnonzero, in_folds), strict=True)
        ]

    def __call__(self, labels: Array) -> Array:
        parts = [labels.take(rows, axis=0).astype(self._dtype) for rows in self._rows]
        counts = _training_counts(
            [grams.T @ (tokens.T @ part) for (tokens, grams), part in zip(self._factors, parts, strict=True)]
        )
        by_fold = [column_sums(self._lengths[rows] * part) for rows, part in zip(self._rows, parts, strict=True)]
        ones = np.array(_training_counts(by_fold))
        shifts = fixed_log(self._occurrences - ones + self._distinct, WEIGHT_SCALE)
        shifts -= fixed_log(ones + self._distinct, WEIGHT_SCALE)
        scores = np.empty(labels.shape)
        for fold, (rows, (tokens, grams)) in enumerate(zip(self._rows, self._factors, strict=True)):
            weights = self._weigh(counts[fold], self._totals[fold])
            scores[rows] = tokens @ (grams @ weights) + self._lengths[rows] * shifts[fold]
        return scores


class _PublishedMultinomial:
    """The same model in unrounded floats, term by term: its ties depend on the order of the sum."""

    def __init__(self, probe: GramCounts, rows: list[Array]) -> None:
        matrix = (probe.tokens @ probe.grams).astype(np.float64)
        matrix.sort_indices()
        self.width: int = matrix.shape[1]
        self._rows = rows
        self._blocks = [matrix[fold].tocsc() for fold in rows]
        self._totals = _training_counts([block.sum(axis=0) for block in self._blocks])
        self._used = [np.flatnonzero(np.diff(block.indptr)) for block in self._blocks]
        self._narrow = [block[:, used] for block, used in zip(self._blocks, self._used, strict=True)]

    def __call__(self, labels: Array) -> Array:
        counts = _training_counts(
            [b.T @ labels[rows].astype(np.float64) for b, rows in zip(self._blocks, self._rows, strict=True)]
        )
        scores = np.empty(labels.shape)
        for fold, rows in enumerate(self._rows):
            totals, used = self._totals[fold], self._used[fold]
            distinct = max(1, np.count_nonzero(totals))
            all_ones = counts[fold].sum(axis=0)
            sizes = (all_ones + distinct, totals.sum() - all_ones + distinct)
            scores[rows] = self._narrow[fold] @ _published_weights(counts[fold][used], totals[used], *sizes)
        return scores


def _published_weights(ones: Array, totals: Array, size_1: Array, size_0: Array) -> Array:
    """Grams by labellings. Most grams are rare and have the same few counts, so theirs come from a small table."""

    def weigh(ones: Array, totals: Array) -> Array:
        weights: Array = libm_log((ones + 1) / size_1) - libm_log((totals - ones + 1) / size_0)
        return weights

    each_total, each_count = np.tril_indices(_RARE_WHEN_PUBLISHED)
    table = weigh(each_count[:, None], each_total[:, None])
    width = ones.shape[1]
    places = (ones + (totals * (totals + 1) / 2)[:, None]) * width + np.arange(width)
    weights: Array = table.take(places.astype(np.intp), mode="clip")
    common = totals >= _RARE_WHEN_PUBLISHED
    weights[common] = weigh(ones[common], totals[common, None])
    return weights
