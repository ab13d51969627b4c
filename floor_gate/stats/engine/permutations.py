"""Shuffled labellings, and the Westfall–Young correction for testing many statistics on them at once."""

from __future__ import annotations

import math

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.ranks import Partition

_CELLS_AT_ONCE = 1 << 19


class Null:
    """The labellings of the null: label vectors are shuffled among groups of one size, then inside each group.

    Labelling 0 is the observed one. Each other reads its own stretch of raw PCG64 output,
    so it does not depend on the block or thread that asks for it, nor on NumPy's version.
    """

    def __init__(self, labels: Array, groups: Partition, seed: int) -> None:
        self._labels, self._seed = labels, seed
        self._buckets = [(members, np.sort(labels[members], axis=1)) for members in groups.buckets]
        self._stride = len(labels) + len(groups.sizes)

    def block(self, numbers: range) -> Array:
        """Return the labellings with these numbers, as items by labellings."""
        step = max(1, _CELLS_AT_ONCE // self._stride)
        drawn = np.concatenate([self._drawn(numbers[start : start + step]) for start in range(0, len(numbers), step)])
        if numbers.start == 0:
            drawn[0] = self._labels
        return np.ascontiguousarray(drawn.T)

    def _drawn(self, numbers: range) -> Array:
        drawn = np.empty((len(numbers), len(self._labels)), dtype=self._labels.dtype)
        stream = np.random.PCG64(self._seed).advance(numbers.start * self._stride)
        bits = stream.random_raw((len(numbers), self._stride))
        used = 0
        for members, vectors in self._buckets:
            count, size = members.shape
            among, inside = bits[:, used : used + count], bits[:, used + count : used + count * (size + 1)]
            used += count * (size + 1)
            alike = (vectors == vectors[0]).all()
            dealt = vectors[None] if alike else vectors[_shuffled_places(among)]
            if size > 1:
                dealt = np.take_along_axis(dealt, _shuffled_places(inside.reshape(-1, count, size)), axis=2)
            drawn[:, members] = dealt
        return drawn


def _shuffled_places(bits: Array) -> Array:
    """Turn random bits into a permutation along the last axis. Each key ends in its place, so that no keys tie."""
    size = bits.shape[-1]
    low = np.uint64((1 << size.bit_length()) - 1)
    keys = bits & ~low
    keys |= np.arange(size, dtype=np.uint64)
    keys.sort(axis=-1)
    keys &= low
    places: Array = keys.view(np.int64)
    return places


def count_at_least(pool: Array, values: Array) -> Array:
    """Count, for each value, the entries of `pool` that are at least as large."""
    counts: Array = len(pool) - np.searchsorted(np.sort(pool), values, side="left")
    return counts


def adjusted_p(p_values: Array) -> Array:
    """Return, for each cell, the share of labellings whose smallest p is at most its observed p."""
    smallest = np.sort(p_values.min(axis=0))
    adjusted: Array = np.searchsorted(smallest, p_values[:, 0], side="right") / len(smallest)
    return adjusted


def _mean_and_deviation(values: Array) -> tuple[float, float]:
    # Exact sums, because the order of a vectorised sum depends on the processor.
    mean = math.fsum(values.tolist()) / len(values)
    return mean, math.sqrt(math.fsum(np.square(values - mean).tolist()) / len(values))


def standardised(values: Array) -> Array:
    mean, deviation = _mean_and_deviation(values)
    return (values - mean) / deviation if deviation else np.zeros(len(values))


def z_over_shuffles(statistics: Array) -> float:
    """Say how many of the shuffles' standard deviations the observed value, which is first, stands above their mean.

    It is left out of both, since among 40 values a z that counts it can never reach 6.3.
    """
    mean, deviation = _mean_and_deviation(statistics[1:])
    lead = float(statistics[0]) - mean
    if deviation:
        return lead / deviation
    return math.inf if lead > 0 else 0


def ordered_p(statistics: Array) -> Array:
    """Return numbers that sort each cell's labellings by their p-values, and equal p-values by z."""
    beyond_any_z = 4 * math.isqrt(statistics.shape[1]) + 4
    return np.array([count_at_least(row, row) * beyond_any_z - standardised(row) for row in statistics])


def sign_test(wins: int, losses: int) -> float:
    """Return the exact two-sided p of a sign test. McNemar's exact test is the same."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0
