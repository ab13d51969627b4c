"""Character features, built with array operations on code points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from floor_gate.engine.arrays import Array, Matrix, densify, looked_up, offsets_of, owners_of, ragged_matrix
from floor_gate.engine.tokens import Tokens


class Characters:
    """Texts laid end to end, each character replaced by its place in their alphabet."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.sizes = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
        self.offsets = offsets_of(self.sizes)
        points = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
        self.alphabet, self.ids = densify(points)

    def count(self, matches: Callable[[str], bool]) -> Array:
        """How many characters of each text match."""
        return np.diff(np.searchsorted(np.flatnonzero(self._hits(matches)), self.offsets))

    def with_sequence(self, first: Callable[[str], bool], second: Callable[[str], bool]) -> Array:
        """The texts in which a character that matches `second` follows one that matches `first`."""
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
        """Texts by the grams of these sizes, from 2 up, that they hold."""
        columns, width = self.gram_numbers(sizes)
        matrix = ragged_matrix(columns.ravel(), self.offsets * len(sizes), width, bool)
        np.greater(matrix.indices, 0, out=matrix.data)
        matrix.eliminate_zeros()
        return matrix

    def gram_numbers(self, sizes: Sequence[int]) -> tuple[Array, int]:
        """Characters by sizes: the number of the gram that starts there, or 0 for none. Also one past the highest."""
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


def word_grams(words: Sequence[str], sizes: Sequence[int]) -> Tokens:
    """The grams of each word wrapped in < and >, with repeats: size after size, each from left to right."""
    wrapped = [f"<{word}>" for word in words]
    characters = Characters(wrapped)
    numbers = characters.gram_numbers(sizes)[0].T
    kinds, starts = np.nonzero(numbers)
    by_word = np.argsort(owners := owners_of(characters.sizes)[starts], kind="stable")
    kinds, starts = kinds[by_word], starts[by_word]
    _, firsts, ids = np.unique(numbers[kinds, starts], return_index=True, return_inverse=True)
    by_appearance = np.argsort(firsts)
    firsts, text = firsts[by_appearance], "".join(wrapped)
    ends = starts[firsts] + np.array(sizes)[kinds[firsts]]
    return Tokens(
        ids=np.argsort(by_appearance).astype(np.int32)[ids],
        offsets=offsets_of(np.bincount(owners, minlength=len(words))),
        vocabulary=[text[start:end] for start, end in zip(starts[firsts].tolist(), ends.tolist(), strict=True)],
    )
