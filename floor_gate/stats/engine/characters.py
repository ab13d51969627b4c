"""Character features, built with array operations on code points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from floor_gate.core.arrays import Array, Matrix, densify, looked_up, offsets_of, ragged_matrix


class Characters:
    """Texts laid end to end, each character replaced by its place in their alphabet."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.sizes = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
        self.offsets = offsets_of(self.sizes)
        points = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
        self.alphabet, self.ids = densify(points)

    def count(self, matches: Callable[[str], bool]) -> Array:
        """Count the characters of each text that match."""
        return np.diff(np.searchsorted(np.flatnonzero(self._hits(matches)), self.offsets))

    def with_sequence(self, first: Callable[[str], bool], second: Callable[[str], bool]) -> Array:
        """Find the texts in which a character that matches `second` follows one that matches `first`."""
        places = np.flatnonzero(self._hits(first)[:-1] & self._hits(second)[1:])
        texts = np.searchsorted(self.offsets, places, side="right") - 1
        return texts[places + 1 < self.offsets[texts + 1]]

    @cached_property
    def frequencies(self) -> dict[str, int]:
        return dict(zip(map(chr, self.alphabet), np.bincount(self.ids).tolist(), strict=True))

    def _hits(self, matches: Callable[[str], bool]) -> Array:
        matching = np.array([matches(chr(point)) for point in self.alphabet.tolist()], dtype=bool)
        return looked_up(matching, self.ids) if matching.any() else np.zeros(len(self.ids), dtype=bool)

    def grams(self, sizes: Sequence[int]) -> Matrix:
        """Return which grams of these sizes each text holds, as texts by grams. Sizes start at 2."""
        columns, width = self.gram_numbers(sizes)
        matrix = ragged_matrix(columns.ravel(), self.offsets * len(sizes), width, bool)
        np.greater(matrix.indices, 0, out=matrix.data)
        matrix.eliminate_zeros()
        return matrix

    def gram_numbers(self, sizes: Sequence[int]) -> tuple[Array, int]:
        """Number the gram of each size that starts at each character, with 0 for none. Also return the width."""
        columns = np.zeros((len(self.ids), len(sizes)), dtype=np.int32)
        inside = np.ones(len(self.ids), dtype=bool)
        distinct, grams, width = self.alphabet, self.ids, 1
        for size in range(2, max(sizes) + 1):
            # A gram is the shorter gram before it plus one character, which keeps the keys small.
            keys: Array = grams[:-1].astype(np.int32 if len(distinct) * len(self.alphabet) < 1 << 31 else np.int64)
            keys *= len(self.alphabet)
            keys += self.ids[size - 1 :]
            del grams
            distinct, grams = densify(keys)
            del keys
            inside[(self.offsets[1:] - size + 1)[self.sizes >= size - 1]] = False
            if size in sizes:
                np.add(grams, width, out=columns[: len(grams), sizes.index(size)], where=inside[: len(grams)])
                width += len(distinct)
        return columns, width


class WordGrams:
    """The grams of each word wrapped in < and >, numbered by first appearance: word by word, then size by size."""

    def __init__(self, words: Sequence[str], sizes: Sequence[int]) -> None:
        wrapped = [f"<{word}>" for word in words]
        characters = Characters(wrapped)
        numbers, width = characters.gram_numbers(sizes)
        # A word's grams of one size stand together, so each gram's place in the order is known without a sort.
        before = np.repeat(characters.offsets[:-1], characters.sizes)
        lengths = np.repeat(characters.sizes, characters.sizes)
        places = ((len(sizes) - 1) * before + np.arange(len(before)))[:, None] + lengths[:, None] * range(len(sizes))
        ordered, origins = np.zeros((2, numbers.size), dtype=np.int32)
        ordered[places.ravel()], origins[places.ravel()] = numbers.ravel(), np.arange(numbers.size)
        present = np.flatnonzero(ordered)
        ids, firsts = ordered[present], np.full(width, len(present))
        np.minimum.at(firsts, ids, np.arange(len(ids)))
        is_first = firsts[ids] == np.arange(len(ids))
        renumbered = (np.cumsum(is_first, dtype=np.int32) - 1)[firsts[ids]]
        offsets = np.searchsorted(present, characters.offsets * len(sizes))
        self._text, self._sizes, self._origins = "".join(wrapped), sizes, origins[present[is_first]]
        self.counts = ragged_matrix(renumbered, offsets, len(self._origins), np.int32)  # Words by grams.

    def name(self, gram: int) -> str:
        start, kind = divmod(int(self._origins[gram]), len(self._sizes))
        return self._text[start : start + self._sizes[kind]]
