"""The texts as the probes read them. What several probes need is worked out once."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from floor_gate.core.arrays import Array, owners_of
from floor_gate.stats.engine.characters import Characters
from floor_gate.stats.engine.numbers import sole_number
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.tokens import (
    Tokens,
    fold,
    folded_word,
    is_unspaced,
    is_word,
    unicode_pattern,
    unicode_tokens,
)
from floor_gate.stats.sample import Sample

_NOTHING = "_"
_LEAST_LETTER_SHARE = 0.1
# Words that English prose is full of, and that its neighbours lack.
_ENGLISH = frozenset("the and that with what which not you this from are it they have".split())
_LEAST_ENGLISH_SHARE = 0.005
_PROSE_WORDS, _PROSE_WORDS_A_TEXT = 2000, 4


@dataclass
class Texts:
    """Texts and what lies around them, cut into words and characters on demand.

    Every list and array holds one entry for each text, but `option_counts` has one for each question.
    """

    strings: Sequence[str]
    word_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Those that replace the English ones.
    option_counts: Array | None = None
    positions: Array | None = None
    questions: Sequence[str] | None = None
    strata: Sequence[str] | None = None
    # Some probes build on others. These are the names of those that run, the scores of the measures among them,
    # and for each measure that `standing` reads, which texts have it.
    running: Collection[str] = ()
    measured: dict[str, Array] = field(default_factory=dict)
    placed: dict[str, Array] = field(default_factory=dict)
    # Marks the texts that are in the split, if the others are candidates. Each of those is measured as if it joined.
    in_split: Array | None = None

    @classmethod
    def of(cls, sample: Sample, word_lists: Mapping[str, Sequence[str]], hidden: Sequence[str] = ()) -> Self:
        """Return the texts of a sample, without the `hidden` words, which no probe may see."""
        split = sample.split

        def seen(column: list[str]) -> list[str]:
            return masked(sample.in_order(column), hidden) if hidden else sample.in_order(column)

        texts = seen(split.texts)
        if hidden and sample.has_options:
            texts = without_emptied_questions(texts, sample.group_sizes.tolist())
        return cls(
            strings=texts,
            word_lists=word_lists,
            option_counts=sample.group_sizes if sample.has_options else None,
            positions=None if split.positions is None else split.positions[sample.items],
            questions=None if split.questions is None else seen(split.questions),
            strata=None if split.strata is None else sample.in_order(split.strata),
        )

    @cached_property
    def chunks(self) -> Tokens:
        """Each text cut at white space."""
        return Tokens.of(map(str.split, self.strings))

    @cached_property
    def tokens(self) -> Tokens:
        """Words and marks, as written."""
        return self.chunks.cut(unicode_pattern(self.chunks.vocabulary))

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
        return Characters(self.strings)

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
            return Partition.whole(len(self.strings))
        return Partition(owners_of(self.option_counts))

    @cached_property
    def numbers(self) -> Array:
        """Each text's one number. NaN if it has none, or if another option of its question has none."""
        wanted = self._for_all_options(self.characters.count(str.isdecimal) > 0)
        numbers = np.full(len(self.strings), np.nan)
        numbers[wanted] = [sole_number(self.strings[at]) for at in np.flatnonzero(wanted).tolist()]
        return np.where(self._for_all_options(~np.isnan(numbers)), numbers, np.nan)

    @property
    def has_number(self) -> Array:
        return ~np.isnan(self.numbers)

    @property
    def has_three_options(self) -> bool:
        return self.option_counts is not None and self.option_counts.max() >= 3

    @property
    def has_option_strata(self) -> bool:
        return self.strata is not None and self.option_counts is not None

    @property
    def is_spaced(self) -> bool:
        return self.has_letters(lambda letter: not is_unspaced(letter))

    @cached_property
    def may_be_english(self) -> bool:
        """Whether the texts may be English. Names and numbers are in no language, so only prose can show otherwise."""
        both = [self.words, self.question_words]
        count = sum(len(words.ids) for words in both)
        is_prose = count >= _PROSE_WORDS and any(len(w.ids) >= _PROSE_WORDS_A_TEXT * max(len(w.sizes), 1) for w in both)
        english = sum(int(words.total(_ENGLISH.__contains__).sum()) for words in both)
        return self.has_letters(str.isascii) and not (is_prose and english < _LEAST_ENGLISH_SHARE * count)

    def has_letters(self, matches: Callable[[str], bool]) -> bool:
        """Say whether a fair share of the letters match. Texts with no letters pass, since numbers have no script."""
        letters = {char: count for char, count in self.characters.frequencies.items() if char.isalpha()}
        matching = sum(count for char, count in letters.items() if matches(char))
        return not letters or matching / sum(letters.values()) >= _LEAST_LETTER_SHARE

    def _for_all_options(self, flags: Array) -> Array:
        if self.option_counts is None:
            return flags
        everywhere: Array = (self.siblings.total(flags) == self.option_counts)[self.siblings.parts]
        return everywhere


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
    """Make a pattern that matches a word whole, with either apostrophe."""

    def needs_edge(char: str) -> bool:
        return char.isalnum() and not is_unspaced(char)

    start = r"(?<![\w'’])" if needs_edge(word[0]) else ""
    end = r"(?!['’]?\w)" if needs_edge(word[-1]) else ""
    return start + re.sub("['’]", "['’]", re.escape(word)) + end
