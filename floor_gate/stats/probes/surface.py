"""What the probes compute from the texts. `catalogue.py` says which probe calls which method."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, offsets_of, owners_of, presence_matrix
from floor_gate.stats.engine.bayes import GramCounts, Presence
from floor_gate.stats.engine.characters import Characters
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.probes.context import contexts_of
from floor_gate.stats.probes.marker import markers_of, option_places_of
from floor_gate.stats.probes.standing import standings_of
from floor_gate.stats.probes.texts import Texts
from floor_gate.stats.probes.word_lists import word_test

_GRAM_SIZES = (3, 4, 5)
_LENGTH_BUCKETS = 13
_SCALE = 720720  # Similarities are whole multiples of 1/_SCALE, so that their sums are exact.


class Likeness(NamedTuple):
    """Each option's Jaccard similarity to the others of its question, or 0 if there is only one other."""

    mean: Array
    largest: Array


class Surface(Texts):
    """Texts, with a method for each measure and each set of features."""

    markers = markers_of
    option_places = option_places_of
    standings = standings_of
    contexts = contexts_of

    def character_grams(self) -> Presence:
        return Presence.of(Characters([f" {text.lower()} " for text in self.strings]).grams(_GRAM_SIZES))

    def words_and_pairs(self) -> Presence:
        return Presence.of(self.words.singles_and_pairs())

    def word_grams(self) -> GramCounts:
        return GramCounts.of(self.words, _GRAM_SIZES)

    def shapes(self, runs: str) -> Presence:
        """Mark each text's kinds of run, which the pattern `runs` finds, and its length in steps of four."""

        def kind(run: str) -> str:
            return f"{'d' if run.isdigit() else 'u' if run.isupper() else 'p'}{min(len(run), 4)}"

        kinds = self.chunks.cut(runs).mapped(kind).counts().astype(bool)
        buckets = np.minimum(self.characters.sizes // 4, _LENGTH_BUCKETS - 1)
        lengths = presence_matrix(np.arange(len(buckets)), buckets, (len(buckets), _LENGTH_BUCKETS))
        return Presence.of(sparse.csr_array(sparse.hstack([kinds, lengths], format="csr")))

    def per_word(self, totals: Array) -> Array:
        shares: Array = totals / np.maximum(self.cased_words.sizes, 1)
        return shares

    def listed_words(self, name: str, *, per_word: bool) -> Array:
        counts = self.folded_words.total(word_test(name, self.word_lists))
        return self.per_word(counts) if per_word else counts

    def later_capitals(self) -> Array:
        """Count each text's capitalised words after the first."""

        def capitalised(word: str) -> bool:
            return word[0].isupper()

        counts: Array = self.cased_words.total(capitalised) - self.cased_words.at_edge(capitalised)
        return counts

    def sorted_places(self) -> Array:
        """Return each text's place among the distinct texts, sorted in lower case."""
        lowered = list(map(str.lower, self.strings))
        places = {text: place for place, text in enumerate(sorted(set(lowered)))}
        return np.array([places[text] for text in lowered], dtype=np.int64)

    def copies(self) -> Array:
        """Count the times that each text occurs in the split."""
        counted = np.ones(len(self.strings), dtype=bool) if self.in_split is None else self.in_split
        counts = Counter(compress(self.strings, counted.tolist()))
        copies: Array = np.array([counts[text] for text in self.strings]) + ~counted
        return copies

    def unique_words(self) -> Array:
        """Return the share of each text's words that occur only once in the split."""
        words = self.words
        counted = np.ones(len(words.ids), dtype=bool) if self.in_split is None else self.in_split.repeat(words.sizes)
        counts = np.bincount(words.ids[counted], minlength=len(words.vocabulary))
        return self.per_word(words.sums(counts[words.ids] + ~counted == 1))

    def words_from_question(self) -> Array:
        """Return the share of each text's words that are in its question."""
        words, asked = self.words, self.question_words
        numbers = {word: number for number, word in enumerate(words.vocabulary)}
        as_text_word = np.array([numbers.get(word, len(numbers)) for word in asked.vocabulary], dtype=np.int32)
        held = presence_matrix(owners_of(asked.sizes), as_text_word[asked.ids], (len(asked.sizes), len(numbers) + 1))
        return self._share_in_question(words.ids, words.sizes, held)

    def trigrams_from_question(self) -> Array:
        """Return the share of each text's character 3-grams that are in its question."""
        own, asked = self._trigrams
        return self._share_in_question(own.indices, np.diff(own.indptr), asked)

    def _share_in_question(self, features: Array, sizes: Array, asked: Matrix) -> Array:
        """Look up each text's run of features in `asked`, which is distinct questions by features."""
        if not len(features):
            return np.zeros(len(sizes))
        owners = owners_of(sizes)
        shared = np.asarray(asked[self.distinct_questions.ids[owners], features]).ravel()
        shares: Array = np.bincount(owners[shared], minlength=len(sizes)) / np.maximum(sizes, 1)
        return shares

    @cached_property
    def _trigrams(self) -> tuple[Matrix, Matrix]:
        """The character 3-grams of the texts, and in the same columns those of the distinct questions."""
        both = [f" {text.lower()} " for text in (*self.strings, *self.distinct_questions.vocabulary)]
        held = Characters(both).grams((3,))
        return held[: len(self.strings)], held[len(self.strings) :]

    def word_likeness(self) -> Likeness:
        return _likeness(self.words.counts().astype(bool), self.siblings.sizes)

    @cached_property
    def trigram_likeness(self) -> Likeness:
        return _likeness(self._trigrams[0], self.siblings.sizes)

    def number_ranks(self) -> Array:
        """Return each text's number as a rank among its siblings', so that a text with none can stand in the middle."""
        known, ranks = self.has_number, np.zeros(len(self.strings))
        ranks[known] = Partition(self.siblings.parts[known]).ranks(self.numbers[known, None])[:, 0]
        return ranks

    def number_gaps(self) -> Array:
        """Return the distance from each text's number to the nearest of its siblings'."""
        numbers = np.nan_to_num(self.numbers)
        order = np.lexsort((numbers, self.siblings.parts))
        with np.errstate(over="ignore"):
            gaps = np.where(np.diff(self.siblings.parts[order]) == 0, np.diff(numbers[order]), np.inf)
        nearest = np.empty(len(numbers))
        nearest[order] = np.minimum(np.append(gaps, np.inf), np.insert(gaps, 0, np.inf))
        # In single precision, 0.3 - 0.2 and 0.2 - 0.1 are the tie that they should be.
        return np.minimum(nearest, 1e38).astype(np.float32)

    def significant_digits(self) -> Array:
        known, counts = self.has_number, np.zeros(len(self.strings))
        mantissas = (f"{abs(number):.11e}".partition("e")[0] for number in self.numbers[known].tolist())
        counts[known] = [len(mantissa.replace(".", "").rstrip("0")) for mantissa in mantissas]
        return counts


def _likeness(held: Matrix, group_sizes: Array) -> Likeness:
    sizes, groups = np.diff(held.indptr), owners_of(group_sizes)
    others = group_sizes[groups] - 1
    following = offsets_of(group_sizes)[1:][groups] - 1 - np.arange(len(groups))
    totals, largest = np.zeros(len(groups)), np.zeros(len(groups))
    for gap in range(1, int(group_sizes.max())):
        first = np.flatnonzero((following >= gap) & (others >= 2))
        second = first + gap
        shared = np.diff(held[first].multiply(held[second]).tocsr().indptr)
        similarity = np.rint(_SCALE * (shared / np.maximum(sizes[first] + sizes[second] - shared, 1)))
        for side in (first, second):
            totals[side] += similarity
            largest[side] = np.maximum(largest[side], similarity)
    return Likeness(totals / (_SCALE * np.maximum(others, 1)), largest / _SCALE)
