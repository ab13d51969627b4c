"""The probes. Each is built once for a split; the filter's rounds take rows of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from floor_gate.engine.arrays import Array, Matrix, column_counts, densify, owners_of, presence_matrix
from floor_gate.engine.characters import Characters, token_grams
from floor_gate.engine.tokens import Tokens, fold, folded_word, unicode_tokens
from floor_gate.vocabulary import ENGLISH_WORDS

_SIMILARITY_SCALE = 720720
_ROWS_AT_ONCE = 1 << 16
_LEAST_HOLDERS = 3  # To be weighed, a feature needs two training items and one item to score.


@dataclass(frozen=True)
class Fixed:
    """A score for each item that does not depend on the labels."""

    scores: Array

    def take(self, rows: Array) -> Fixed:
        return Fixed(self.scores[rows])


@dataclass(frozen=True)
class Presence:
    """Binary features for naive Bayes. Features that the very same items hold share a column."""

    matrix: Matrix
    copies: Array

    @classmethod
    def of(cls, matrix: Matrix) -> Presence:
        # Equal columns are found by a 64-bit sum of random numbers, one for each item.
        numbers = np.random.PCG64(0).random_raw(matrix.shape[0])
        sums = np.zeros(matrix.shape[1], dtype=np.uint64)
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            sums += matrix[rows].astype(np.uint64).T @ numbers[rows]
        holders = column_counts(matrix)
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
    names: list[str]

    @classmethod
    def of(cls, words: Tokens) -> GramCounts:
        grams = Tokens.of(map(token_grams, words.vocabulary))
        return cls(words.counts(), grams.counts(), grams.vocabulary)

    def take(self, rows: Array) -> GramCounts:
        return GramCounts(self.tokens[rows], self.grams, self.names)


Probe = Fixed | Presence | GramCounts


def word_tests(lists: Mapping[str, Sequence[str]]) -> dict[str, Callable[[str], bool]]:
    """For `negation`, `hedge` and `function`, whether a folded token is on the list."""

    def test(name: str) -> Callable[[str], bool]:
        words = frozenset(map(fold, lists.get(name, ENGLISH_WORDS[name].split())))
        if name == "negation" and name not in lists:
            return lambda token: token in words or token.endswith("n't")
        return words.__contains__

    return {name: test(name) for name in ENGLISH_WORDS}


def in_family_probes(texts: Sequence[str], words: Tokens) -> dict[str, Probe]:
    """The six probes that may choose rows. `words` are in lower case."""
    length = np.array([len(text) + 0.001 * len(text.split()) for text in texts])
    return {
        "lexicality": Presence.of(Characters([f" {text.lower()} " for text in texts]).grams()),
        "words": Presence.of(_words_and_pairs(words)),
        "length": Fixed(length),
        "shape": Presence.of(_shapes(texts)),
        "alpha_first": Fixed(words.at_edge(_alphabet_place)),
        "alpha_last": Fixed(words.at_edge(_alphabet_place, last=True)),
    }


def held_out_probes(
    texts: Sequence[str], cased: Tokens, lowered: Tokens, lists: Mapping[str, Sequence[str]]
) -> dict[str, Probe]:
    """The eight probes that never choose rows."""
    listed = {name: cased.mapped(fold).total(test) for name, test in word_tests(lists).items()}
    characters = Characters(texts)
    tokens = np.maximum(cased.sizes, 1)
    return {
        "negation": Fixed(listed["negation"]),
        "hedge": Fixed(listed["hedge"]),
        "function": Fixed(listed["function"] / tokens),
        "punct": Fixed(characters.count(lambda char: not (char.isalnum() or char.isspace()))),
        "digits": Fixed(characters.count(str.isdigit)),
        "caps": Fixed(cased.total(_capitalised) - cased.at_edge(_capitalised)),
        "word_len": Fixed(cased.total(len) / tokens),
        "char_ngram": GramCounts.of(lowered),
    }


def overlap(words: Tokens, questions: Sequence[str]) -> Fixed:
    """The share of each text's words that are in its question."""
    distinct = Tokens.of([question] for question in questions)
    asked = unicode_tokens(distinct.vocabulary).mapped(folded_word)
    numbers = {word: number for number, word in enumerate(words.vocabulary)}
    width = len(numbers) + 1
    as_text_word = np.array([numbers.get(word, width - 1) for word in asked.vocabulary], dtype=np.int64)
    in_questions = owners_of(asked.sizes).astype(np.int64) * width + as_text_word[asked.ids]
    owners = owners_of(words.sizes)
    shared = np.isin(distinct.ids[owners].astype(np.int64) * width + words.ids, in_questions)
    return Fixed(np.bincount(owners[shared], minlength=len(questions)) / np.maximum(words.sizes, 1))


def odd_one_out(words: Tokens, group_sizes: Array) -> Fixed:
    """Each option's mean Jaccard similarity to the others of its question."""
    groups, owners = owners_of(group_sizes), owners_of(words.sizes)
    # Giving each group its own columns makes the product below block-diagonal.
    distinct, columns = densify(groups[owners].astype(np.int64) * len(words.vocabulary) + words.ids)
    held = presence_matrix(owners, columns, (len(groups), len(distinct))).astype(np.int32)
    shared = (held @ held.T).tocoo()
    sizes = np.diff(held.indptr)
    similarity = np.rint(_SIMILARITY_SCALE * (shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)))
    totals = np.bincount(shared.row, similarity * (shared.row != shared.col), minlength=len(groups))
    others = group_sizes[groups] - 1
    return Fixed(np.where(others >= 2, totals / (_SIMILARITY_SCALE * np.maximum(others, 1)), 0))


def _words_and_pairs(words: Tokens) -> Matrix:
    owners, left, right = words.neighbours()
    distinct, pairs = densify(left * len(words.vocabulary) + right)
    rows = np.concatenate([owners_of(words.sizes), owners])
    columns = np.concatenate([words.ids, pairs + len(words.vocabulary)])
    return presence_matrix(rows, columns, (len(words.sizes), len(words.vocabulary) + len(distinct)))


def _shapes(texts: Sequence[str]) -> Matrix:
    def kind(match: str) -> str:
        return f"{'d' if match.isdigit() else 'u' if match.isupper() else 'p'}{min(len(match), 4)}"

    kinds = Tokens.of(map(re.compile(r"[A-Z]{2,}|\d+|[^\w\s]").findall, texts)).mapped(kind)
    buckets = np.array([min(len(text) // 4, 12) for text in texts])
    lengths = presence_matrix(np.arange(len(texts)), buckets, (len(texts), 13))
    return sparse.csr_array(sparse.hstack([kinds.counts().astype(bool), lengths], format="csr"))


def _alphabet_place(token: str) -> int:
    return ord(token[0]) - ord("a") + 1 if "a" <= token[0] <= "z" else 0


def _capitalised(token: str) -> bool:
    return token[0].isupper()
