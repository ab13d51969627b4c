"""Out-of-fold naive Bayes, refitted for a whole block of labellings at once.

A block is a matrix of items by labellings. Each fold then costs two sparse products: one
for its counts, and one for its scores. Training counts are the total minus the fold's.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from floor_gate.engine.arrays import Array, column_counts, sharing_ones
from floor_gate.engine.features import GramCounts, Presence
from floor_gate.engine.logarithm import fixed_log, libm_log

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
    """Prepare a probe for these folds. Scores are whole numbers unless `published`.

    Stored by feature, a matrix keeps the scattered side of both products in the cache, which
    halves their time. That does not repay the conversion if it will score only `once`.
    """
    rows = [np.flatnonzero(folds == fold) for fold in range(max(2, folds.max() + 1))]
    if isinstance(probe, Presence):
        return _Binary(probe, rows, published, "csr" if once else "csc")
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
    def __init__(self, probe: Presence, rows: list[Array], published: bool, storage: str) -> None:
        self.width: int = probe.matrix.shape[1]
        self._rows, self._published = rows, published
        blocks = [probe.matrix[fold].asformat(storage) for fold in rows]
        # Narrower numbers make a product faster: int16 most of all, then float32.
        self._count_type = np.int16 if probe.matrix.shape[0] < 1 << 15 else np.float32
        counting = sharing_ones(blocks, self._count_type)
        self._counting = [block.T for block in counting]
        self._totals = [totals.astype(np.intp) for totals in self._count(np.ones(probe.matrix.shape[0]))]
        logs = self._log(2.0 * np.arange(max(t.max(initial=0) for t in self._totals) + 1) + 1)
        factors = [probe.copies * (totals >= 2) for totals in self._totals]
        # Each item's number of weighed features, and the most that their weights can sum to.
        sums = [
            block @ np.column_stack([part, part * logs[totals]])
            for block, part, totals in zip(blocks, factors, self._totals, strict=True)
        ]
        self._weighed = [both[:, :1] for both in sums]
        exact = not published and max(both[:, 1].max(initial=0) for both in sums) < _EXACT_IN_FLOAT32
        dtype = np.float32 if exact else np.float64
        self._weigh = _Weights(logs.astype(dtype))
        self._factors = [part.astype(dtype) for part in factors]
        self._blocks = counting if dtype == self._count_type else sharing_ones(blocks, dtype)

    def _log(self, values: Array) -> Array:
        return libm_log(values) if self._published else fixed_log(values, WEIGHT_SCALE)

    def _count(self, labels: Array) -> list[Array]:
        narrow = labels.astype(self._count_type)
        return _training_counts([b @ narrow[rows] for b, rows in zip(self._counting, self._rows, strict=True)])

    def __call__(self, labels: Array) -> Array:
        counts = self._count(labels)
        ones = np.array(_training_counts([labels[rows].sum(axis=0, dtype=np.float64) for rows in self._rows]))
        zeros = len(labels) - np.array([[len(rows)] for rows in self._rows]) - ones
        # The class sizes add the same amount to every weight, so they are applied per item.
        shifts = self._log(zeros + 1) - self._log(ones + 1)
        scores = np.empty(labels.shape)
        for fold, rows in enumerate(self._rows):
            weights = self._weigh(counts[fold], self._totals[fold], self._factors[fold])
            both_classes = (ones[fold] > 0) & (zeros[fold] > 0)
            scores[rows] = (self._blocks[fold] @ weights + self._weighed[fold] * shifts[fold]) * both_classes
        return np.floor(scores * 1e9 + 0.5) / 1e9 if self._published else scores


class _Multinomial:
    def __init__(self, probe: GramCounts, rows: list[Array]) -> None:
        self._rows = rows
        blocks = [probe.tokens[fold] for fold in rows]
        by_fold = [probe.grams.T @ block.sum(axis=0).astype(np.int64) for block in blocks]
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
        used = [np.flatnonzero(column_counts(block)) for block in blocks]
        self._factors = [
            (block[:, tokens].astype(self._dtype).tocsc(), grams[tokens].tocsc())
            for block, tokens in zip(blocks, used, strict=True)
        ]

    def __call__(self, labels: Array) -> Array:
        parts = [labels[rows].astype(self._dtype) for rows in self._rows]
        counts = _training_counts(
            [grams.T @ (tokens.T @ part) for (tokens, grams), part in zip(self._factors, parts, strict=True)]
        )
        by_fold = [(self._lengths[rows] * part).sum(axis=0) for rows, part in zip(self._rows, parts, strict=True)]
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
