"""Texts as arrays of token numbers."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array, Matrix, densify, offsets_of, owners_of, presence_matrix, ragged_matrix

_TEXTS_AT_ONCE = 64
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"
)


class Tokens(NamedTuple):
    """The tokens of many texts. The vocabulary is in order of first appearance."""

    ids: Array
    offsets: Array
    vocabulary: list[str]

    @classmethod
    def of(cls, token_lists: Iterable[Sequence[str]]) -> Tokens:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        ids, sizes, remaining = [np.zeros(0, dtype=np.int32)], array("q"), iter(token_lists)
        while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
            ids.append(np.fromiter(map(numbers.__getitem__, chain.from_iterable(batch)), dtype=np.int32))
            sizes.extend(map(len, batch))
        return cls(np.concatenate(ids), offsets_of(np.array(sizes, dtype=np.int64)), list(numbers))

    @classmethod
    def one_each(cls, values: Sequence[str]) -> Tokens:
        """Treat each value as a text with a single token."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(numbers.__getitem__, values), dtype=np.int32, count=len(values))
        return cls(ids, np.arange(len(values) + 1), list(numbers))

    @classmethod
    def matching(cls, pattern: str, texts: Iterable[str]) -> Tokens:
        return cls.of(map(re.compile(pattern).findall, texts))

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    def mapped(self, rename: Callable[[str], str | None]) -> Tokens:
        """Rename every token, and drop those renamed to None."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        renamed = [-1 if name is None else numbers[name] for name in map(rename, self.vocabulary)]
        ids = np.array(renamed, dtype=np.int32)[self.ids]
        return Tokens(ids[ids >= 0], offsets_of(ids >= 0)[self.offsets], list(numbers))

    def cut(self, pattern: str) -> Tokens:
        """Replace each token by the pattern's matches in it. Searching only the vocabulary is far quicker."""
        pieces = Tokens.matching(pattern, self.vocabulary)
        sizes = pieces.sizes[self.ids]
        starts = offsets_of(sizes)
        places = np.repeat(pieces.offsets[self.ids] - starts[:-1], sizes) + np.arange(starts[-1])
        return Tokens(pieces.ids[places], starts[self.offsets], pieces.vocabulary)

    def total(self, value: Callable[[str], int]) -> Array:
        """Sum `value` over each text's tokens."""
        return self.sums(np.fromiter(map(value, self.vocabulary), dtype=np.int64)[self.ids])

    def sums(self, values: Array) -> Array:
        """Sum an array that has one entry for each of `ids`, over each text."""
        return np.diff(offsets_of(values)[self.offsets])

    def at_edge(self, value: Callable[[str], int], *, last: bool = False) -> Array:
        """Return `value` of each text's first or last token, or 0 where it has none."""
        filled = self.sizes > 0
        places = self.offsets[1:] - 1 if last else self.offsets[:-1]
        distinct, edges = densify(self.ids[places[filled]])
        values = np.zeros(len(filled), dtype=np.int64)
        values[filled] = np.array([value(self.vocabulary[at]) for at in distinct.tolist()], dtype=np.int64)[edges]
        return values

    def last(self, most: int) -> Tokens:
        """Keep at most this many tokens from the end of each text."""
        kept = np.repeat(self.offsets[1:], self.sizes) - np.arange(len(self.ids)) <= most
        return Tokens(self.ids[kept], offsets_of(np.minimum(self.sizes, most)), self.vocabulary)

    def first_varying(self, *, from_end: bool = False) -> list[str]:
        """Return each text's first token after any that all the texts open with, such as "Question", or else ""."""
        depth, padded = 0, np.append(self.ids, len(self.vocabulary))
        while True:
            places = self.offsets[1:] - 1 - depth if from_end else self.offsets[:-1] + depth
            ids = padded[np.where(self.sizes > depth, places, -1)]
            if ids.min() < ids.max() or ids[0] == len(self.vocabulary):
                names = [*self.vocabulary, ""]
                return [names[number] for number in ids.tolist()]
            depth += 1

    def counts(self) -> Matrix:
        """Count how often each text has each token, as texts by vocabulary."""
        return ragged_matrix(self.ids.copy(), self.offsets, len(self.vocabulary), np.int32)

    def neighbours(self) -> tuple[Array, Array, Array]:
        """Return the text, left token and right token of every adjacent pair."""
        owners = owners_of(self.sizes)
        inside = owners[1:] == owners[:-1]
        return owners[1:][inside], self.ids[:-1][inside].astype(np.int64), self.ids[1:][inside]

    def singles_and_pairs(self) -> Matrix:
        """Mark the tokens, and then the adjacent pairs, that each text holds."""
        owners, left, right = self.neighbours()
        distinct, pairs = densify(left * len(self.vocabulary) + right)
        rows = np.concatenate([owners_of(self.sizes), owners])
        columns = np.concatenate([self.ids, pairs + len(self.vocabulary)])
        return presence_matrix(rows, columns, (len(self.sizes), len(self.vocabulary) + len(distinct)))


def is_word(token: str) -> bool:
    return unicodedata.category(token[0])[0] in "LMN"


def is_unspaced(token: str) -> bool:
    return _UNSPACED.match(token) is not None


def as_written(tokens: Sequence[str]) -> str:
    """Join adjacent tokens, with a space only if their script uses spaces."""
    return ("" if any(map(is_unspaced, tokens)) else " ").join(tokens)


def fold(token: str) -> str:
    return token.lower().replace("’", "'")


def folded_word(token: str) -> str | None:
    return fold(token) if is_word(token) else None


def unicode_pattern(texts: Sequence[str]) -> str:
    """Return a pattern that matches each word of these texts, and each other visible character alone."""
    present: set[str] = set()
    for start in range(0, len(texts), 4096):
        present.update("".join(texts[start : start + 4096]))
    # `re` has no class for marks, so the class is spelt out from the characters in use.
    letters = "".join(sorted(char for char in present if is_word(char) and not _UNSPACED.match(char)))
    run = f"[a{re.escape(letters)}]+"
    return rf"{run}(?:['’]{run})*|\S"


def unicode_tokens(texts: Sequence[str]) -> Tokens:
    """Cut each text into its words and marks."""
    chunks = Tokens.of(map(str.split, texts))
    return chunks.cut(unicode_pattern(chunks.vocabulary))
