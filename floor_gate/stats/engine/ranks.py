"""AUROC inside the parts of a partition, for a block of labellings at once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, offsets_of, slices_of_rows, sorted_with_places

_COMPARE_UP_TO = 8
_CELLS_AT_ONCE = 1 << 16
_EXACT_IN_FLOAT64 = 1 << 50


class Contrast(NamedTuple):
    """The two sums that a rank test needs, as parts by labellings."""

    lead: Array  # Pairs of items where label 1 scores higher, minus those where it scores lower.
    spread: Array  # The sum of squared centred ranks, which gives the variance of `lead` with ties.


class Partition:
    """Items divided into numbered parts: the whole split, its groups or its strata."""

    def __init__(self, parts: Array, count: int = 0) -> None:
        self.parts = parts
        self.sizes = np.bincount(parts, minlength=count)
        self._order = np.argsort(parts, kind="stable")
        self._offsets = offsets_of(self.sizes)
        self._summing = self._weighted(np.ones(len(parts)))

    @cached_property
    def buckets(self) -> list[Array]:
        """For each size of part, the items of those parts, as parts by places."""
        sizes = np.flatnonzero(np.bincount(self.sizes)[1:]) + 1
        return [self._order[self._offsets[:-1][self.sizes == size, None] + np.arange(size)] for size in sizes]

    @classmethod
    def whole(cls, items: int) -> Partition:
        return cls(np.zeros(items, dtype=np.int64))

    def total(self, values: Array) -> Array:
        totals: Array = self._summing @ values
        return totals

    def pairs(self, labels: Array) -> Array:
        """Count the (label 1, label 0) pairs in each part."""
        ones = self.total(labels)
        pairs: Array = ones * (self.sizes[:, None] - ones)
        return pairs

    def ranks(self, scores: Array) -> Array:
        """Return, for each item, how many of its part score lower minus how many score higher."""
        ranks = np.empty(scores.shape)
        for members, ranked in self._ranks_in_slices(scores):
            ranks[members] = ranked
        return ranks

    def places(self, scores: Array) -> tuple[Array, Array]:
        """Count, for each item, how many of its part score lower, and how many higher. The parts must be small."""
        lower, higher = np.zeros((2, len(scores)), dtype=np.int64)
        for members in self.buckets:
            values = scores[members.T]
            below, above = np.zeros((2, *values.shape), dtype=np.int32)
            for value in values:
                below += value < values
                above += value > values
            lower[members.T], higher[members.T] = below, above
        return lower, higher

    def contrast(self, scores: Array, labels: Array) -> Contrast:
        lead, spread = np.zeros((2, len(self.sizes), scores.shape[1]))
        for members, ranked in self._ranks_in_slices(scores):
            parts = self.parts[members[0]]
            lead[parts] = (ranked * labels.take(members, axis=0)).sum(axis=0)
            spread[parts] = np.square(ranked, dtype=np.float64).sum(axis=0)
        return Contrast(lead, spread)

    def _ranks_in_slices(self, scores: Array) -> Iterator[tuple[Array, Array]]:
        """Yield a few parts of one size at a time: their items, as places by parts, and those items' ranks."""
        for bucket in self.buckets:
            size = bucket.shape[1]
            rank = _ranks_by_comparing if size <= _COMPARE_UP_TO else _ranks_by_sorting
            step = max(1, _CELLS_AT_ONCE // (size * scores.shape[1]))
            for start in range(0, len(bucket), step):
                members = bucket[start : start + step].T
                yield members, rank(scores.take(members, axis=0))

    def leads(self, scores: Array, labels: Array) -> Array:
        """Return only the `lead` of `contrast`. That is quicker, since a single part then needs no ranks."""
        if len(self.sizes) == 1:
            lowest, highest = float(scores.min()), float(scores.max())
            if max(-lowest, highest) < _EXACT_IN_FLOAT64 and _are_whole(scores):
                span = int(highest - lowest) + 1
                keys = _keys(scores, labels, lowest, span)
                # Counting is more than twice as fast, where there are more items than possible scores.
                leads = _leads_by_counting(keys, span) if span <= len(scores) else _leads_by_sorting(keys)
                return leads[None].astype(np.float64)
        return self.total(self.ranks(scores) * labels)

    def ranked(self, scores: Array) -> Ranked:
        ranks = self.ranks(scores[:, None])
        return Ranked(self._weighted(ranks[:, 0]), self.total(ranks * ranks))

    def _weighted(self, weights: Array) -> Matrix:
        shape = (len(self.sizes), len(self.parts))
        return sparse.csr_array((weights[self._order], self._order, self._offsets), shape=shape)


class Ranked(NamedTuple):
    """Scores that no labelling changes, ranked once."""

    ranks: Matrix
    spread: Array

    def contrast(self, labels: Array) -> Contrast:
        return Contrast(self.ranks @ labels, self.spread)


def auroc(lead: Array, pairs: Array) -> Array:
    """Return the area under the ROC curve, by one division of exact counts; 0.5 where there is no pair."""
    some = np.maximum(pairs, 1)
    area: Array = (some + lead) / (2 * some)
    return area


def astar(area: Array) -> Array:
    """Return A*, the larger of an AUROC and one minus it."""
    folded: Array = np.maximum(area, 1 - area)
    return folded


def _are_whole(scores: Array) -> bool:
    return all((np.rint(scores[rows]) == scores[rows]).all() for rows in slices_of_rows(scores))


def _keys(scores: Array, labels: Array, lowest: float, span: int) -> Array:
    """Pack each score, as a whole number from 0, with its label as the last bit. The result is labellings by items."""
    keys = np.empty(scores.shape[::-1], dtype=np.int32 if span < 1 << 30 else np.int64)
    for rows in slices_of_rows(scores):
        keys[:, rows] = (2 * (scores[rows] - lowest) + labels[rows]).T
    return keys


def _leads_by_counting(keys: Array, span: int) -> Array:
    leads = []
    for of_labelling in keys:
        zeros, ones = np.bincount(of_labelling, minlength=2 * span).reshape(span, 2).T
        up_to = np.cumsum(zeros)
        leads.append(ones @ (2 * up_to - zeros - up_to[-1]))
    return np.array(leads)


def _leads_by_sorting(keys: Array) -> Array:
    block, items = keys.shape
    keys.sort(axis=1)
    ones = np.count_nonzero(marks := keys & 1, axis=1)
    # In a tie, label 1 sorts last. So its places count the pairs that it wins or ties.
    won_or_tied = marks @ np.arange(items) - ones * (ones - 1) // 2
    opens_run = np.ones(keys.size + 1, dtype=bool)
    np.not_equal(keys[:, 1:], keys[:, :-1], out=opens_run[:-1].reshape(keys.shape)[:, 1:])
    edges = np.flatnonzero(opens_run)
    labellings, lasts = np.nonzero(keys[:, 1:] ^ keys[:, :-1] == 1)
    runs = np.searchsorted(edges, labellings * items + lasts + 1)
    tied = np.bincount(labellings, (edges[runs] - edges[runs - 1]) * (edges[runs + 1] - edges[runs]), block)
    leads: Array = 2 * won_or_tied - tied.astype(np.int64) - ones * (items - ones)
    return leads


def _ranks_by_comparing(scores: Array) -> Array:
    ranks = np.zeros(scores.shape, dtype=np.int8)
    for first in range(len(scores)):
        for second in range(first):
            one, other = scores[first], scores[second]
            sign = (one > other).view(np.int8) - (one < other).view(np.int8)
            ranks[first] += sign
            ranks[second] -= sign
    return ranks


def _ranks_by_sorting(scores: Array) -> Array:
    size, parts, block = scores.shape
    rows = np.ascontiguousarray(scores.transpose(1, 2, 0)).reshape(-1, size)
    order, ordered = sorted_with_places(rows)
    order += np.arange(0, rows.size, size)[:, None]
    opens_run = np.ones(rows.size + 1, dtype=bool)
    np.not_equal(ordered.ravel()[1:], ordered.ravel()[:-1], out=opens_run[1:-1])
    opens_run[::size] = True
    edges = np.flatnonzero(opens_run)
    by_place = np.repeat(edges[:-1] + edges[1:], np.diff(edges)).reshape(rows.shape)
    by_place -= np.arange(size, 2 * rows.size, 2 * size)[:, None]
    ranks = np.empty(rows.size, dtype=np.int32)
    ranks[order.ravel()] = by_place.ravel()
    return ranks.reshape(parts, block, size).transpose(2, 0, 1)
