"""The texts as the probes read them. What several probes need is worked out once."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from floor_gate.core.arrays import Array, Matrix, owners_of
from floor_gate.stats.engine.characters import Characters
from floor_gate.stats.engine.numbers import sole_number
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.similarity import sibling_similarities
from floor_gate.stats.engine.tokens import (
    Tokens,
    chunks_of,
    fold,
    folded_word,
    is_unspaced,
    is_word,
    unicode_tokens,
    words_and_marks,
)
from floor_gate.stats.sample import Sample

_NOTHING = "_"


class Measuring(Protocol):
    """The part of a `Measure` that a surface uses. Importing `Measure` itself would make a circle."""

    @property
    def name(self) -> str: ...
    @property
    def build(self) -> Callable[[Surface], Array]: ...
    @property
    def applies(self) -> Callable[[Surface], Array] | None: ...
    @property
    def placed(self) -> bool: ...


@dataclass
class Surface:
    """Every list and array holds one entry for each text, but `option_counts` has one for each question."""

    texts: Sequence[str]
    word_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Those that replace the English ones.
    option_counts: Array | None = None
    positions: Array | None = None
    questions: Sequence[str] | None = None
    strata: Sequence[str] | None = None
    # The names of the probes that run, and the measures among them, since some probes build on others.
    running: Collection[str] = ()
    measures: dict[str, Measuring] = field(default_factory=dict)
    measured: dict[str, Array] = field(default_factory=dict)
    # Marks the texts that are in the split, if the others are candidates. Each of those is measured as if it joined.
    in_split: Array | None = None

    @classmethod
    def of(cls, sample: Sample, word_lists: Mapping[str, Sequence[str]], hidden: Sequence[str] = ()) -> Surface:
        """Return the surface of a sample, without the `hidden` words, which no probe may see."""
        split = sample.split

        def seen(column: list[str]) -> list[str]:
            return masked(sample.in_order(column), hidden) if hidden else sample.in_order(column)

        texts = seen(split.texts)
        return cls(
            texts=without_emptied_questions(texts, sample.group_sizes.tolist())
            if hidden and sample.has_options
            else texts,
            word_lists=word_lists,
            option_counts=sample.group_sizes if sample.has_options else None,
            positions=None if split.positions is None else split.positions[sample.items],
            questions=None if split.questions is None else seen(split.questions),
            strata=None if split.strata is None else sample.in_order(split.strata),
        )

    @cached_property
    def chunks(self) -> Tokens:
        return chunks_of(self.texts)

    @cached_property
    def tokens(self) -> Tokens:
        """Words and marks, as written."""
        return words_and_marks(self.chunks)

    @cached_property
    def cased_words(self) -> Tokens:
        return self.tokens.mapped(lambda token: token if is_word(token) else None)

    @cached_property
    def folded_words(self) -> Tokens:
        return self.cased_words.mapped(fold)

    @property
    def words(self) -> Tokens:
        """Each text's words in lower case. The published methods override this with their own rule."""
        return self.folded_words

    @cached_property
    def characters(self) -> Characters:
        return Characters(self.texts)

    @cached_property
    def distinct_questions(self) -> Tokens:
        """The questions as tokens: `vocabulary` holds each once, and `ids` gives each text's question."""
        return Tokens.one_each(self.questions or ())

    @cached_property
    def question_words(self) -> Tokens:
        """The words of each distinct question, in lower case."""
        return unicode_tokens(self.distinct_questions.vocabulary).mapped(folded_word)

    @cached_property
    def siblings(self) -> Partition:
        """What each text is set beside: its question's options, or for labelled rows the whole split."""
        if self.option_counts is None:
            return Partition.whole(len(self.texts))
        return Partition(owners_of(self.option_counts))

    @cached_property
    def numbers(self) -> Array:
        """Each text's one number. NaN if it has none, or if another option of its question has none."""
        wanted = self._for_all_options(self.characters.count(str.isdecimal) > 0)
        numbers = np.full(len(self.texts), np.nan)
        numbers[wanted] = [sole_number(self.texts[at]) for at in np.flatnonzero(wanted).tolist()]
        return np.where(self._for_all_options(~np.isnan(numbers)), numbers, np.nan)

    @cached_property
    def trigrams(self) -> tuple[Matrix, Matrix]:
        """The character 3-grams of the texts, and in the same columns those of the distinct questions."""
        both = [f" {text.lower()} " for text in (*self.texts, *self.distinct_questions.vocabulary)]
        held = Characters(both).grams((3,))
        return held[: len(self.texts)], held[len(self.texts) :]

    @cached_property
    def sibling_similarities(self) -> tuple[Array, Array]:
        return sibling_similarities(self.trigrams[0], self.siblings.sizes)

    def letter_share(self, matches: Callable[[str], bool]) -> float:
        """Return the share of the texts' letters that match, or 1 if there are none, since numbers have no script."""
        letters = {char: count for char, count in self.characters.frequencies.items() if char.isalpha()}
        return sum(count for char, count in letters.items() if matches(char)) / sum(letters.values()) if letters else 1

    def _for_all_options(self, flags: Array) -> Array:
        if self.option_counts is None:
            return flags
        everywhere: Array = (self.siblings.total(flags) == self.option_counts)[self.siblings.parts]
        return everywhere

    def per_word(self, totals: Array) -> Array:
        shares: Array = totals / np.maximum(self.cased_words.sizes, 1)
        return shares

    def measure(self, measure: Measuring) -> Array:
        if measure.name not in self.measured:
            self.measured[measure.name] = measure.build(self)
        return self.measured[measure.name]


def masked(texts: Sequence[str], words: Sequence[str]) -> list[str]:
    """Remove the words as if they had never been written: their comma goes too, and a capital passes on."""
    either = "|".join(_pattern(word) for word in sorted(words, key=lambda word: (-len(word), word)))
    run = re.compile(rf"(?P<before> ?)(?:{either})(?:,? ?(?:{either}))*,?(?P<after> ?)", re.IGNORECASE)

    def gap(found: re.Match[str]) -> str:
        return found["after"] if found["before"] else ""

    def mask(text: str) -> str:
        rest = run.sub(gap, text)
        if text[:1].isupper() and run.match(text):
            rest = rest[:1].upper() + rest[1:]
        return rest if rest.strip() else _NOTHING

    return list(map(mask, texts))


def without_emptied_questions(texts: Sequence[str], option_counts: Sequence[int]) -> list[str]:
    """Empty every option of a question in which masking emptied one, since that one would stand out."""
    kept: list[str] = []
    for count in option_counts:
        options = texts[len(kept) : len(kept) + count]
        kept += [_NOTHING] * count if _NOTHING in options else options
    return kept


def _pattern(word: str) -> str:
    start, end = (
        "" if is_unspaced(char) or not char.isalnum() else edge
        for char, edge in ((word[0], r"(?<![\w'’])"), (word[-1], r"(?!['’]?\w)"))
    )
    return start + re.sub("['’]", "['’]", re.escape(word)) + end
