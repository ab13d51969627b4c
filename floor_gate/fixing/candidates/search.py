"""One pass of the search: the terms to balance, for a block of questions at a time."""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from floor_gate.core.arrays import Array, Matrix, offsets_of
from floor_gate.core.progress import Progress
from floor_gate.fixing.candidates.features import ChoiceFeatures, TextFeatures
from floor_gate.fixing.candidates.loss import Descent, Excess, LossTerm, ManyFeatures, SingleFeatures, Sums
from floor_gate.fixing.candidates.pool import Choice
from floor_gate.stats.sample import Sample

# Each kind of term may lean by so many standard errors. Luck takes some of the thousands of single features far.
_MEASURE_ALLOWANCE, _BAND_ALLOWANCE, _FEATURE_ALLOWANCE, _MODEL_ALLOWANCE = 1.5, 1.8, 2.5, 0.7
_OLD_CUE_ALLOWANCE, _OLD_CUE_WEIGHT = 0.7, 2
_TOLERATED_FROM = 2500  # Beyond so many questions, an allowance stays at half the tolerance, as it is here.
_OLD_CUE, _SINGLES = "the old cue", "single features"  # The terms that are not named after a probe.
_FLAW_COST = 30  # A flaw costs as much as so many replacements, so a choice that has one is the last resort.
_FORESTS = 2
_SETTLING = 2  # How often the measures of the whole split are taken again at the end, since each choice moves them.
# The time taken grows with the options that the probes read. A block has the first number of them, and so has a whole
# pass if the choices can be sampled down to that. A later round chooses again among at most the second number.
_BLOCK_OPTIONS, _OPTIONS_AGAIN = 100_000, 400_000
_FEWEST_CHOICES, _MOST_CHOICES = 7, 48
_BANDS = 6
_TREES, _DEPTH, _LEAST_IN_A_LEAF = 24, 6, 8
# A tree that saw every option would fit luck, and balancing that away makes a guesser reliably wrong.
_SEEN_BY_A_TREE = 0.3

Block = Mapping[int, list[Choice]]  # Each question's choices.


class ChoiceSearch:
    """Improves each question's choice, a block of questions at a time.

    Each block is balanced together with those before it, whose sums are all that is kept of them. `pressure` counts
    how often each probe has been found to leak still, which narrows its allowance and raises its weight. `number`
    counts the rounds before this one, and seeds it.
    """

    def __init__(self, text_features: TextFeatures, chosen: list[Choice], pressure: Counter[str], number: int) -> None:
        self._text_features, self._pool = text_features, text_features.pool
        self._chosen, self._pressure, self._number = chosen, pressure, number
        self._measured = text_features.of_whole_split(chosen)
        self._columns: defaultdict[str, dict[Any, int]] = defaultdict(dict)  # By term: the column of each feature.
        self._sums: defaultdict[str, Sums] = defaultdict(Sums)
        self._forests: dict[Hashable, Callable[[Array], Matrix]] = {}
        self._done = 0  # The questions in the blocks so far.

    def run(self, questions: Sequence[int], progress: Progress) -> None:
        """Change `chosen` for these questions."""
        for block in self._blocks(questions):
            done = f"{self._done:,} of {len(questions):,} questions done"
            progress(f"round {self._number + 1}, choosing among candidates, {done}", self._done / len(questions))
            self._done += len(block)
            self._balance(block)

    def _blocks(self, questions: Sequence[int]) -> Iterator[Block]:
        """Cut the questions into seeded blocks. Those with no choice come first, so the rest can make up for them."""
        draw, pool, chosen = random.Random(self._number), self._pool, self._chosen
        order = draw.sample(questions, len(questions))
        free = [question for question in order if pool.count(question) > 1]
        sizes = np.cumsum([0, *(len(chosen[question]) for question in free)])
        most = min(max(_BLOCK_OPTIONS // max(int(sizes[-1]), 1), _FEWEST_CHOICES), _MOST_CHOICES)
        # A later round has less to do, so in a large split it takes only some of the questions up again.
        moving = set(free[: np.searchsorted(sizes * most, _OPTIONS_AGAIN)] if self._number else free)
        order.sort(key=moving.__contains__)
        block, size = {}, 0
        for question in order:
            now = chosen[question]
            block[question] = pool.choices(question, now, most, draw) if question in moving else [now]
            size += len(block[question]) * len(now)
            if size >= _BLOCK_OPTIONS or question == order[-1]:
                yield block
                block, size = {}, 0

    def _balance(self, block: Block) -> None:
        """Descend on the probes' terms, and then twice more with those of a forest that is fitted to the outcome."""
        choices = [choice for own in block.values() for choice in own]
        features = ChoiceFeatures(self._text_features, choices, self._measured)
        sample, measures = features.sample, features.measures()
        offsets = offsets_of(np.array(list(map(len, block.values()))))
        now = offsets[:-1] + [own.index(self._chosen[question]) for question, own in block.items()]
        costs = sample.groups.total(self._pool.costs[features.texts]) + _FLAW_COST * self._pool.new_flaws(block)
        descent = Descent(offsets, now, costs, self._done)
        for name, term in self._probe_terms(features):
            descent.include(name, term)
        if len(choices) == len(block):
            return
        # A block that is most of the split moves the measures of the whole split, so those are taken afresh.
        moving = self._measured.keys() if 2 * len(block) > len(self._pool) else set()

        def note_and_renew() -> Array:
            """Note the choices so far, and renew what depends on them. Return which options are chosen."""
            self._note(block, choices, now)
            chosen = np.isin(sample.groups.parts, now)
            if moving:
                measured = self._text_features.of_whole_split(self._chosen)
                measures.update({name: of_pool[features.texts] for name, of_pool in measured.items()})
                _include_bands(descent, "moving", features, [measures[name] for name in moving], chosen)
            return chosen

        chosen = note_and_renew()
        if steady := [values for name, values in measures.items() if name not in moving]:
            _include_bands(descent, "steady", features, steady, chosen)
        keys = [(number, *measures) for number in range(_FORESTS if measures else 0)]

        def include_forests(keys: Sequence[Hashable]) -> None:
            values = beside_siblings(sample, measures.values())
            for key in keys:
                descent.include(key, _of_one_block(features.vectors(features.excess(self._forests[key](values)))))

        for number, key in enumerate(keys):
            if key not in self._forests:  # The first block fits them, each to what the search before it has left.
                descent.run()
                chosen = note_and_renew()
                values = beside_siblings(sample, measures.values())[chosen]
                self._forests[key] = _fitted_forest(values, sample.labels[chosen], self._number * _FORESTS + number)
            include_forests([key])
        descent.run()
        for _ in range(_SETTLING if moving else 0):
            note_and_renew()
            include_forests(keys)
            descent.run()
        self._note(block, choices, now)

    def _note(self, block: Block, choices: list[Choice], now: Array) -> None:
        for question, choice in zip(block, now.tolist(), strict=True):
            self._chosen[question] = choices[choice]

    def _probe_terms(self, features: ChoiceFeatures) -> Iterator[tuple[Hashable, LossTerm]]:
        built = features.built
        singles = {probe: features.of_measure(probe) for probe in built.measures}
        singles |= {probe: features.named(probe) for probe in built.named_features}
        for probe in built.patterns:
            excess, names = singles[probe]
            yield probe, self._model(probe, self._renumbered(probe, names, features.vectors(excess)))
        for probe in self._text_features.models:
            yield probe, self._model(probe, features.of_model(probe))
        if self._text_features.old_cue is not None:
            yield _OLD_CUE, self._old_cue(features.of_old_cue(self._text_features.old_cue))
        if keys := [(probe, name) for probe, (_, names) in singles.items() for name in names]:
            excess = Excess.side_by_side([part for part, _ in singles.values()])
            yield _SINGLES, self._singles(excess.rearranged(partial(self._renumbered, _SINGLES, keys)))

    def _renumbered(self, term: str, names: Sequence[Hashable], matrix: Matrix) -> Matrix:
        """Move each of a term's features to its own column, which stays the same from one block to the next."""
        columns = self._columns[term]
        numbers = np.array([columns.setdefault(name, len(columns)) for name in names], dtype=np.int32)
        parts = matrix.data, numbers[matrix.indices], matrix.indptr
        return sparse.csr_array(parts, shape=(matrix.shape[0], len(columns)))

    @property
    def _widening(self) -> float:
        """How much the allowances of single features grow in a large split, where a tiny lean has a high z."""
        return max(1, math.sqrt(self._done / _TOLERATED_FROM))

    def _old_cue(self, excess: Excess) -> SingleFeatures:
        each = np.ones(excess.amounts.shape[1])
        allowances = each * _OLD_CUE_ALLOWANCE * self._widening
        return SingleFeatures(excess, allowances, each * _OLD_CUE_WEIGHT, self._sums[_OLD_CUE])

    def _singles(self, excess: Excess) -> SingleFeatures:
        keys = self._columns[_SINGLES]
        pressures = np.array([self._pressure[probe] for probe, _ in keys])
        of_measure = np.array([isinstance(name, str) for _, name in keys])
        allowances = np.where(of_measure, _MEASURE_ALLOWANCE / 2.0**pressures, _FEATURE_ALLOWANCE - 0.5 * pressures)
        allowances *= self._widening
        # A giveaway rests on a few questions, which the forests would otherwise claim.
        return SingleFeatures(excess, allowances, np.where(of_measure, 3.0, 30.0) ** pressures, self._sums[_SINGLES])

    def _model(self, probe: str, vectors: Matrix) -> ManyFeatures:
        """Make the loss term of a model.

        A model of the wording is held at or under chance, since a guesser of other n-grams finds some of it again.
        """
        pressure = self._pressure[probe]
        centre = -_MODEL_ALLOWANCE * (pressure + (probe in self._text_features.models))
        return ManyFeatures(vectors, self._sums[probe], _MODEL_ALLOWANCE, centre, 3**pressure)


def _include_bands(descent: Descent, name: str, features: ChoiceFeatures, measures: list[Array], chosen: Array) -> None:
    """Balance what a tree's first split could find: each measure's trend, each band, and all bands together."""
    levels, held = _bands(beside_siblings(features.sample, measures), chosen)
    trends, banded = features.excess_of_values(levels), features.excess(held)
    allowances = np.repeat([_MEASURE_ALLOWANCE, _BAND_ALLOWANCE], [levels.shape[1], held.shape[1]])
    excess = Excess.side_by_side([trends, banded])
    descent.include((name, "alone"), SingleFeatures(excess, allowances, np.ones_like(allowances), Sums()))
    descent.include((name, "together"), _of_one_block(features.vectors(banded)))


def _of_one_block(vectors: Matrix) -> ManyFeatures:
    return ManyFeatures(vectors, Sums(), _MODEL_ALLOWANCE, 0, 1)


def beside_siblings(sample: Sample, measures: Iterable[Array]) -> Array:
    """Return each option's measures as they are, and less their mean over the other options of its choice."""
    values = np.column_stack(list(measures)).astype(np.float64).clip(-1e30, 1e30)
    groups = sample.groups
    others = (groups.total(values)[groups.parts] - values) / (groups.sizes - 1)[groups.parts, None]
    return np.hstack([values, values - others]).astype(np.float32)


def _bands(values: Array, chosen: Array) -> tuple[Array, Matrix]:
    """Say which band of the `chosen` options' range each value lies in, as a number and as a feature."""
    edges = np.quantile(values[chosen], np.arange(1, _BANDS) / _BANDS, axis=0, method="lower")
    levels = (values > edges[:, None]).sum(axis=0, dtype=np.int8)
    return levels.astype(np.float32), _one_hot(levels, _BANDS)


def _fitted_forest(values: Array, labels: Array, seed: int) -> Callable[[Array], Matrix]:
    """Fit a small forest to some options. What is returned takes any options to the leaves that they end in."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        _TREES,
        max_depth=_DEPTH,
        min_samples_leaf=_LEAST_IN_A_LEAF,
        max_features=_SEEN_BY_A_TREE,
        max_samples=max(1, round(_SEEN_BY_A_TREE * len(labels))),
        random_state=seed,
    ).fit(values, labels)
    return lambda options: _one_hot(forest.apply(options), 2 << _DEPTH)


def _one_hot(numbers: Array, width: int) -> Matrix:
    """One-hot encode each column of these numbers, in `width` columns."""
    rows, sets = numbers.shape
    columns = (numbers + width * np.arange(sets)).astype(np.int32).ravel()
    parts = np.ones(numbers.size, dtype=bool), columns, np.arange(rows + 1, dtype=np.int32) * sets
    return sparse.csr_array(parts, shape=(rows, width * sets))
