"""The texts as the probes read them. What several probes need is worked out once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.characters import Characters
from floor_gate.engine.tokens import Tokens, fold, folded_word, is_word, unicode_tokens
from floor_gate.probes.registry import Measure
from floor_gate.splits.sample import Sample


@dataclass
class Surface:
    """Every list and array holds one entry for each text, but `option_counts` has one for each question."""

    texts: Sequence[str]
    word_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Those that replace the English ones.
    option_counts: Array | None = None
    positions: Array | None = None
    questions: Sequence[str] | None = None
    _measured: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, word_lists: Mapping[str, Sequence[str]]) -> Surface:
        split = sample.split
        return cls(
            texts=sample.in_order(split.texts),
            word_lists=word_lists,
            option_counts=sample.group_sizes if sample.has_options else None,
            positions=None if split.positions is None else split.positions[sample.items],
            questions=None if split.questions is None else sample.in_order(split.questions),
        )

    @cached_property
    def tokens(self) -> Tokens:
        """Words and marks, as written."""
        return unicode_tokens(self.texts)

    @cached_property
    def cased_words(self) -> Tokens:
        return self.tokens.mapped(lambda token: token if is_word(token) else None)

    @cached_property
    def folded_words(self) -> Tokens:
        return self.cased_words.mapped(fold)

    @property
    def words(self) -> Tokens:
        """In lower case. The published methods cut these from the text in a way of their own."""
        return self.folded_words

    @cached_property
    def characters(self) -> Characters:
        return Characters(self.texts)

    @cached_property
    def distinct_questions(self) -> Tokens:
        """`vocabulary` holds each question once, and `ids` says which is each text's."""
        return Tokens.of([question] for question in self.questions or ())

    @cached_property
    def question_words(self) -> Tokens:
        """Of each distinct question."""
        return unicode_tokens(self.distinct_questions.vocabulary).mapped(folded_word)

    def per_word(self, totals: Array) -> Array:
        shares: Array = totals / np.maximum(self.cased_words.sizes, 1)
        return shares

    def measure(self, measure: Measure) -> Array:
        if measure.name not in self._measured:
            self._measured[measure.name] = measure.build(self)
        return self._measured[measure.name]
