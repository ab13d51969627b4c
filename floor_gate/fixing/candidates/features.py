"""What the method's probes see in each choice of options, as the matrices that the search balances."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, column_counts
from floor_gate.core.split import Split
from floor_gate.fixing.candidates.loss import Excess
from floor_gate.fixing.candidates.old_cue import learnt_scores
from floor_gate.fixing.candidates.pool import Choice, OptionPool
from floor_gate.stats.engine.bayes import Presence
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.tokens import Tokens
from floor_gate.stats.methods.outcome import MethodOptions
from floor_gate.stats.probes.probed import probed_on
from floor_gate.stats.probes.registry import Measure, Model, Probe
from floor_gate.stats.probes.surface import Surface

WHOLE_TEXTS, READER = "whole texts", "the reader"
_FEWEST_QUESTIONS = 3  # A feature gets a column only if so many questions could hold it.
_ROUNDING = 1e-5  # Anything smaller is left over from rounding, where every option holds a feature.


class TextFeatures:
    """What is worked out once for all the texts of a pool: the models' features, and measures of the whole split."""

    def __init__(self, pool: OptionPool, probes: Sequence[Probe], options: MethodOptions) -> None:
        self.pool, self.options = pool, options
        self.probes = [probe for probe in probes if not (probe.held_out or probe.of_order)]
        self.models: dict[str, tuple[Matrix, Array]] = {}  # Texts by features, and each feature's scale.
        share = float((pool.items >= 0).mean())  # The share of the pool's texts that are options now.
        every = pool.sample([tuple(pool.texts_of(question)) for question in range(len(pool))])
        surface = Surface.of(every, options.words, options.intended.words)
        for probe in self.probes:
            if isinstance(probe, Model) and isinstance(built := probe.build(surface), Presence):
                # As naive Bayes does, this gives a rare feature more weight than a common one.
                scales = np.sqrt(built.copies / (share * column_counts(built.matrix) + 2))
                self.models[probe.name] = built.matrix, scales
        # No probe learns whole texts, but any tree can: a stock answer that was wrong once is wrong again.
        texts = Tokens.one_each(surface.strings).counts()
        self.models[WHOLE_TEXTS] = texts, 1 / np.sqrt(share * column_counts(texts) + 2)
        self._every, self._texts, self._words = every.split, surface.strings, surface.cased_words
        self.old_cue: Array | None = None  # The `learnt_scores` of the pool's texts.

    def add_source(self, source: Split) -> None:
        """Balance what guessers learn from `source` too, which is the split before anything in it was mended."""
        if not self.options.intended.probes:  # These guessers could not be kept from learning an intended cue.
            self.old_cue = learnt_scores(source, self._every, self.options.intended.words)

    def add_reader(self, embeddings: Array) -> None:
        """Balance the reader's embeddings too. They are whitened, since a linear probe can use a faint direction."""
        centred = embeddings - embeddings.mean(axis=0)
        spreads, directions = np.linalg.eigh(centred.T @ centred)
        whitened = centred @ directions / np.sqrt(spreads + spreads.mean())
        self.models[READER] = sparse.csr_array(whitened.astype(np.float32)), np.ones(len(spreads))

    def of_whole_split(self, chosen: Sequence[Choice]) -> dict[str, Array]:
        """Take the measures that depend on the whole split, for each text as if it joined the chosen ones."""
        surface = Surface(self._texts)
        surface.cased_words = self._words
        surface.in_split = np.zeros(len(self.pool.texts), dtype=bool)
        surface.in_split[[text for choice in chosen for text in choice]] = True
        return {p.name: p.build(surface) for p in self.probes if p.of_whole_split and isinstance(p, Measure)}


class ChoiceFeatures:
    """The probes, built on a sample in which each choice of a block of questions is a question of its own."""

    def __init__(self, text_features: TextFeatures, choices: Sequence[Choice], measured: Mapping[str, Array]) -> None:
        pool, options = text_features.pool, text_features.options
        self.texts = np.array([text for choice in choices for text in choice])
        self.sample = sample = pool.sample(choices)
        self._questions = np.unique(pool.questions[self.texts], return_inverse=True)[1]
        self._text_features = text_features
        self._surface = Surface.of(sample, options.words, options.intended.words)
        self._surface.measured |= {name: values[self.texts] for name, values in measured.items()}
        probes = [probe for probe in text_features.probes if not isinstance(probe, Model)]
        self.built = probed_on(sample, self._surface, probes)

    def measures(self) -> dict[str, Array]:
        """Return every measure of every option, including those that are no probe by themselves."""
        return self._surface.measured

    def of_measure(self, probe: str) -> tuple[Excess, list[Hashable]]:
        """Return the excess of a measure's ranks inside each question, over all of them, and in each stratum."""
        scores, count, groups = self.built.measures[probe][:, None], len(self.texts), self.sample.groups
        inside = groups.ranks(scores) / groups.sizes[groups.parts, None]
        parts = self._amounts_and_variances(np.hstack([inside, Partition.whole(count).ranks(scores) * 2 / count]))
        names: list[Hashable] = ["inside", "overall"]
        if self._strata is None:
            return Excess.of_arrays(*parts), names
        spellings, numbers = self._strata
        by_stratum = Excess(*(sparse.csr_array((part[:, 0], numbers, np.arange(len(numbers) + 1))) for part in parts))
        joined = Excess.side_by_side([Excess.of_arrays(*parts), by_stratum])
        return joined, names + [("stratum", name) for name in spellings.tolist()]

    def named(self, probe: str) -> tuple[Excess, list[Hashable]]:
        """Return the excess of a probe's named features, without those that too few questions could hold."""
        markers = self.built.named_features[probe]
        excess = self.excess(markers.matrix)
        in_question = Partition(self._questions[self.sample.starts]).total(excess.variances.astype(bool))
        common = np.flatnonzero(column_counts(in_question) >= _FEWEST_QUESTIONS)
        return excess.rearranged(lambda matrix: matrix[:, common]), list(map(markers.feature, common.tolist()))

    def of_old_cue(self, scores: Array) -> Excess:
        """Return the excess of each guesser's score, of its rank inside the question, and of being its first pick."""
        values, groups = scores[self.texts], self.sample.groups
        ranks = groups.ranks(values) / groups.sizes[groups.parts, None]
        is_top = values == np.maximum.reduceat(values, self.sample.starts)[groups.parts]
        return self.excess_of_values(np.hstack([values, ranks, is_top]))

    def of_model(self, probe: str) -> Matrix:
        """Return the vectors of a model that reads each text alone."""
        matrix, scales = self._text_features.models[probe]
        texts, places = np.unique(self.texts, return_inverse=True)
        contrasts = self._contrasts
        by_text = sparse.csr_array((contrasts.data, places[contrasts.indices], contrasts.indptr))
        return _of_length_one(_without_zeros(by_text @ matrix[texts].astype(np.float32)), scales)

    def vectors(self, excess: Excess) -> Matrix:
        """Turn named features into a model's vectors, each scaled by its spread over the questions."""
        choices, width = excess.amounts.shape
        share = (self._questions.max() + 1) / choices
        variances = share * np.bincount(excess.variances.indices, excess.variances.data, width)
        return _of_length_one(_without_zeros(excess.amounts.copy()), 1 / np.sqrt(4 * variances + 2))

    def excess(self, held: Matrix) -> Excess:
        """Return the excess of the features that the options hold."""
        # SciPy drops the zeros of a product, so two products would not line up. One of complex numbers gives both.
        summing = self._contrasts.astype(np.complex64)
        summing.data += 1j
        sums = summing @ held.astype(np.complex64)
        amounts, holders = sums.data.real, sums.data.imag
        sizes, factors = (of_choice.repeat(np.diff(sums.indptr)) for of_choice in self._variance_terms)
        variances = holders * (factors * (1 - holders / sizes))
        kept = np.flatnonzero(np.abs(amounts) + np.abs(variances) >= _ROUNDING)
        entries = sums.indices[kept], np.searchsorted(kept, sums.indptr).astype(sums.indptr.dtype)
        return Excess(*(sparse.csr_array((part[kept], *entries), sums.shape) for part in (amounts, variances)))

    def excess_of_values(self, values: Array) -> Excess:
        """Return the excess of columns of numbers."""
        return Excess.of_arrays(*self._amounts_and_variances(values))

    def _amounts_and_variances(self, values: Array) -> tuple[Array, Array]:
        total, (sizes, factors) = self.sample.groups.total, self._variance_terms
        spread = total(np.square(values)) - np.square(total(values)) / sizes[:, None]
        return (self._contrasts @ values).astype(np.float32), (factors[:, None] * spread).astype(np.float32)

    @cached_property
    def _variance_terms(self) -> tuple[Array, Array]:
        """Each choice's size, and what turns the spread of its options into the variance of its right ones' sum."""
        sizes, rights = self.sample.group_sizes, self.sample.groups.total(self.sample.labels == 0)
        return sizes.astype(np.float32), (rights * (sizes - rights) / (sizes * (sizes - 1))).astype(np.float32)

    @cached_property
    def _strata(self) -> tuple[Array, Array] | None:
        """The names of the strata, and the number of each choice's stratum."""
        strata = self.sample.split.strata
        return np.unique([strata[at] for at in self.sample.starts.tolist()], return_inverse=True) if strata else None

    @cached_property
    def _contrasts(self) -> Matrix:
        """A matrix of choices by options, with 1 for a right answer, less the share of its choice that is right."""
        groups, right = self.sample.groups, self.sample.labels == 0
        weights = right - (groups.total(right) / groups.sizes)[groups.parts]
        offsets = np.append(self.sample.starts, len(right))
        return sparse.csr_array(
            (weights.astype(np.float32), np.arange(len(right), dtype=np.int32), offsets.astype(np.int32))
        )


def _without_zeros(matrix: Matrix) -> Matrix:
    """Drop the entries that are 0 but for rounding."""
    matrix.data[np.abs(matrix.data) < _ROUNDING] = 0
    matrix.eliminate_zeros()
    return matrix


def _of_length_one(vectors: Matrix, scales: Array) -> Matrix:
    vectors.data *= scales.astype(np.float32)[vectors.indices]
    sizes = np.diff(vectors.indptr)
    squares = sparse.csr_array((np.square(vectors.data), vectors.indices, vectors.indptr), shape=vectors.shape)
    lengths = np.sqrt(squares @ np.ones(vectors.shape[1], dtype=np.float32))
    vectors.data /= np.repeat(np.maximum(lengths, 1e-9), sizes)
    return vectors
