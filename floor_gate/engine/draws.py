"""Labellings shuffled so that no cue is left."""

from __future__ import annotations

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.ranks import Partition

_CELLS_AT_ONCE = 1 << 19


class Null:
    """Shuffles the label vectors among groups of one size, then the labels inside each group.

    Labelling 0 is the observed one. Each other reads its own stretch of raw PCG64 output,
    so it does not depend on the block or thread that asks for it, nor on NumPy's version.
    """

    def __init__(self, labels: Array, groups: Partition, seed: int) -> None:
        self._labels, self._seed = labels, seed
        self._buckets = [(members, np.sort(labels[members], axis=1)) for members in groups.buckets]
        self._stride = len(labels) + len(groups.sizes)

    def block(self, numbers: range) -> Array:
        """The labellings with these numbers, as items by labellings."""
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
    """A permutation along the last axis. The place sits in the key's low bits, so no keys tie."""
    size = bits.shape[-1]
    low = np.uint64((1 << size.bit_length()) - 1)
    keys = bits & ~low
    keys |= np.arange(size, dtype=np.uint64)
    keys.sort(axis=-1)
    keys &= low
    places: Array = keys.view(np.int64)
    return places
