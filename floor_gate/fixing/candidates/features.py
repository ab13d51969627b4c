"""What the method's own probes see in every choice, as the rows of the terms to balance."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, column_counts
from floor_gate.fixing.candidates.pool import Choice, OptionPool
from floor_gate.stats.engine.features import Presence
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.tokens import Tokens
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.probes.probed import Built, probed_on
from floor_gate.stats.probes.registry import Measure, Model, Probe
from floor_gate.stats.probes.surface import Surface

WHOLE_TEXTS, READER = "whole texts", "the reader"
_FEWEST_QUESTIONS = 3  # That could hold a feature, for it to be worth a column.


@dataclass
class Columns:
    """Numbers for features, which hold from one block of questions to the next."""

    numbers: dict[Any, int] = field(default_factory=dict)

    def renumbered(self, matrix: Matrix, names: Sequence[Hashable]) -> Matrix:
        numbers = np.array([self.numbers.setdefault(name, len(self.numbers)) for name in names], dtype=np.int32)
        parts = matrix.data, numbers[matrix.indices], matrix.indptr
        return sparse.csr_array(parts, shape=(matrix.shape[0], len(self.numbers)))


class TextFeatures:
    """What is worked out once for all the texts of a pool: the models' features, and measures of the whole split."""

    def __init__(self, pool: OptionPool, probes: Sequence[Probe], settings: MethodOptions) -> None:
        self.pool, self.settings = pool, settings
        self.probes = [probe for probe in probes if not (probe.held_out or probe.of_order)]
        self.models: dict[str, tuple[Matrix, Array]] = {}  # Texts by features, and each feature's scale.
        offsets, share = pool.offsets.tolist(), float((pool.items >= 0).mean())
        every = pool.sample([tuple(range(*ends)) for ends in pairwise(offsets)])
        surface = Surface.of(every, settings.words, settings.intended.words)
        for probe in self.probes:
            if isinstance(probe, Model) and isinstance(built := probe.build(surface), Presence):
                # As naive Bayes does, this gives a rare feature more weight than a common one.
                self.models[probe.name] = (
                    built.matrix,
                    np.sqrt(built.copies / (share * column_counts(built.matrix) + 2)),
                )
        # No probe learns whole texts, but any tree can: a stock answer that was wrong once is wrong again.
        texts = Tokens.one_each(surface.texts).counts()
        self.models[WHOLE_TEXTS] = texts, 1 / np.sqrt(share * column_counts(texts) + 2)
        self._texts, self._words = surface.texts, surface.cased_words

    def add_reader(self, embeddings: Array) -> None:
        """Balance these too. They are whitened, since a linear probe can use a faint direction like a strong one."""
        centred = embeddings - embeddings.mean(axis=0)
        spreads, directions = np.linalg.eigh(centred.T @ centred)
        whitened = centred @ directions / np.sqrt(spreads + spreads.mean())
        self.models[READER] = sparse.csr_array(whitened.astype(np.float32)), np.ones(len(spreads))

    def of_whole_split(self, chosen: Sequence[Choice]) -> dict[str, Array]:
        """Those measures of every text, as they would be if it joined the chosen ones."""
        surface = Surface(self._texts)
        surface.cased_words = self._words
        surface.in_split = np.zeros(len(self.pool.texts), dtype=bool)
        surface.in_split[[text for choice in chosen for text in choice]] = True
        return {p.name: surface.measure(p) for p in self.probes if p.of_whole_split and isinstance(p, Measure)}


class ChoiceFeatures:
    """The probes, built on a sample in which each choice of a block of questions is a question of its own."""

    def __init__(self, of_texts: TextFeatures, choices: Sequence[Choice], measured: Mapping[str, Array]) -> None:
        pool, settings = of_texts.pool, of_texts.settings
        self.texts = np.array([text for choice in choices for text in choice])
        self.sample = sample = pool.sample(choices)
        self._questions = np.unique(pool.questions[self.texts], return_inverse=True)[1]
        self._of_texts = of_texts
        self._surface = Surface.of(sample, settings.words, settings.intended.words)
        self._surface.measured |= {name: values[self.texts] for name, values in measured.items()}
        probes = [probe for probe in of_texts.probes if not isinstance(probe, Model)]
        self.built: Built = probed_on(sample, self._surface, probes)

    def measures(self) -> dict[str, Array]:
        """Of every option, the minor ones too."""
        return {name: self._surface.measure(measure) for name, measure in self._surface.measures.items()}

    def of_measure(self, probe: str) -> tuple[Matrix, list[Hashable]]:
        """The excess of a measure's ranks inside each question and over all of them, and inside each stratum."""
        scores, count, groups = self.built.measures[probe][:, None], len(self.texts), self.sample.groups
        inside = groups.ranks(scores) / groups.sizes[groups.parts, None]
        excess = self.excess_of_values(np.hstack([inside, Partition.whole(count).ranks(scores) * 2 / count]))
        names: list[Hashable] = ["inside", "overall"]
        if self._strata is None:
            return sparse.csr_array(excess), names
        spellings, numbers = self._strata
        by_stratum = sparse.csr_array((excess[:, 0], numbers, np.arange(len(numbers) + 1)))
        joined = sparse.hstack([sparse.csr_array(excess), by_stratum], format="csr")
        return joined, names + [("stratum", name) for name in spellings.tolist()]

    def named(self, probe: str) -> tuple[Matrix, list[Hashable]]:
        """The excess of a probe's named features, without those that too few questions could hold."""
        markers = self.built.named_features[probe]
        excess = self.excess(markers.matrix)
        in_question = Partition(self._questions[self.sample.starts]).total(excess.astype(bool))
        common = np.flatnonzero(column_counts(in_question) >= _FEWEST_QUESTIONS)
        return excess[:, common], list(map(markers.feature, common.tolist()))

    def of_model(self, probe: str) -> Matrix:
        """The vectors of a model that reads each text alone."""
        matrix, scales = self._of_texts.models[probe]
        texts, places = np.unique(self.texts, return_inverse=True)
        contrasts = self._contrasts
        by_text = sparse.csr_array((contrasts.data, places[contrasts.indices], contrasts.indptr))
        return _of_length_one(_without_zeros(by_text @ matrix[texts].astype(np.float32)), scales)

    def vectors(self, excess: Matrix) -> Matrix:
        """Named features as a model's vectors, each scaled by its spread over the questions."""
        share = (self._questions.max() + 1) / excess.shape[0]
        variances = share * np.bincount(excess.indices, excess.data.imag, excess.shape[1])
        return _of_length_one(_without_zeros(excess.real.copy()), 1 / np.sqrt(4 * variances + 2))

    def excess(self, held: Matrix) -> Matrix:
        """Choices by features: how many right answers hold each beyond their share, plus i times its variance."""
        summing = self._contrasts.astype(np.complex64)
        summing.data += 1j  # So that one product also counts the options that hold it.
        excess = summing @ held.astype(np.complex64)
        sizes, factors = (of_choice.repeat(np.diff(excess.indptr)) for of_choice in self._variance_terms)
        excess.data.imag *= factors * (1 - excess.data.imag / sizes)
        return _without_zeros(excess)

    def excess_of_values(self, values: Array) -> Array:
        """The same for columns of numbers."""
        total, (sizes, factors) = self.sample.groups.total, self._variance_terms
        spread = total(np.square(values)) - np.square(total(values)) / sizes[:, None]
        excess: Array = self._contrasts @ values + 1j * factors[:, None] * spread
        return excess.astype(np.complex64)

    @cached_property
    def _variance_terms(self) -> tuple[Array, Array]:
        """Each choice's size, and what turns the spread of its options into the variance of its right ones' sum."""
        sizes, rights = self.sample.group_sizes, self.sample.groups.total(self.sample.labels == 0)
        return sizes.astype(np.float32), (rights * (sizes - rights) / (sizes * (sizes - 1))).astype(np.float32)

    @cached_property
    def _strata(self) -> tuple[Array, Array] | None:
        """Their names, and the number of each choice's."""
        strata = self.sample.split.strata
        return np.unique([strata[at] for at in self.sample.starts.tolist()], return_inverse=True) if strata else None

    @cached_property
    def _contrasts(self) -> Matrix:
        """Choices by options: 1 for a right answer, less the share of its choice that is right."""
        groups, right = self.sample.groups, self.sample.labels == 0
        weights = right - (groups.total(right) / groups.sizes)[groups.parts]
        offsets = np.append(self.sample.starts, len(right))
        return sparse.csr_array(
            (weights.astype(np.float32), np.arange(len(right), dtype=np.int32), offsets.astype(np.int32))
        )


def _without_zeros(matrix: Matrix) -> Matrix:
    """Without what is left of rounding, where every option holds a feature."""
    matrix.data[np.abs(matrix.data) < 1e-5] = 0
    matrix.eliminate_zeros()
    return matrix


def _of_length_one(vectors: Matrix, scales: Array) -> Matrix:
    vectors.data *= scales.astype(np.float32)[vectors.indices]
    sizes = np.diff(vectors.indptr)
    squares = sparse.csr_array((np.square(vectors.data), vectors.indices, vectors.indptr), shape=vectors.shape)
    lengths = np.sqrt(squares @ np.ones(vectors.shape[1], dtype=np.float32))
    vectors.data /= np.repeat(np.maximum(lengths, 1e-9), sizes)
    return vectors
