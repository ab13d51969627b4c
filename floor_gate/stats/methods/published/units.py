"""A split as the published methods see it: pairs or single items, in source order."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import block_ranges
from floor_gate.stats.engine.features import Fittable
from floor_gate.stats.engine.tokens import Tokens
from floor_gate.stats.probes.probed import Built
from floor_gate.stats.probes.registry import Probe
from floor_gate.stats.probes.surface import Surface

ALL = "_all"
FOLDS = 5


class PublishedSurface(Surface):
    """A surface whose words are whatever a pattern matches."""

    def __init__(self, texts: Sequence[str], pattern: str) -> None:
        super().__init__(texts)
        self._pattern = pattern

    @cached_property
    def cased_words(self) -> Tokens:
        return Tokens.matching(self._pattern, self.texts)

    @cached_property
    def words(self) -> Tokens:
        return Tokens.matching(self._pattern, map(str.lower, self.texts))


@dataclass(frozen=True)
class Units:
    """Pairs or single items. When `paired`, item 2i is pair i's right answer and item 2i + 1 its wrong one."""

    paired: bool
    items: Array  # Each item's index in the split.
    labels: Array
    strata: Array | None  # Of each item, as an index into `stratum_names`, which is sorted.
    stratum_names: list[str]
    probes: Sequence[str] = ()  # In their published order.
    measures: dict[str, Array] = field(default_factory=dict)
    models: dict[str, Fittable] = field(default_factory=dict)

    def probed(self, probes: Sequence[Probe], surface: Surface) -> Units:
        built = Built()
        for probe in probes:
            built.add(probe, surface)
        return replace(self, probes=[probe.name for probe in probes], measures=built.measures, models=built.models)

    @property
    def step(self) -> int:
        return 2 if self.paired else 1

    def __len__(self) -> int:
        return len(self.items) // self.step

    @cached_property
    def unit_strata(self) -> Array:
        return np.zeros(len(self), dtype=np.int64) if self.strata is None else self.strata[:: self.step]

    def unpaired(self) -> Units:
        """A paired split as single items without strata; an unpaired one as it is."""
        return replace(self, paired=False, strata=None) if self.paired else self

    def take(self, units: Array) -> Units:
        rows = np.flatnonzero(np.repeat(units, self.step))
        return replace(
            self,
            items=self.items[rows],
            labels=self.labels[rows],
            strata=None if self.strata is None else self.strata[rows],
            measures={name: scores[rows] for name, scores in self.measures.items()},
            models={name: model.take(rows) for name, model in self.models.items()},
        )

    def folds(self, seed: int) -> Array:
        """Each item's fold, dealt as the published code deals them."""
        order = list(range(len(self)))
        random.Random(seed).shuffle(order)
        folds = np.empty(len(self), dtype=np.int64)
        folds[order] = np.arange(len(self)) % FOLDS
        return np.repeat(folds, self.step)

    def labellings(self, count: int, seed: int, strata: list[int], width: int) -> Iterator[Array]:
        """Blocks of permuted labels, items by labellings, shuffled within `strata` in that order."""
        draws = random.Random(seed)
        # NumPy's legacy generator, started from the same state, gives the same numbers much faster.
        state = draws.getstate()[1]
        coins = np.random.RandomState()
        coins.set_state(("MT19937", np.array(state[:-1], dtype=np.uint32), state[-1], 0, 0.0))
        members = [np.flatnonzero(self.unit_strata == stratum) for stratum in strata]
        shufflers = [_Shuffler(self.labels[rows]) for rows in members]
        # These weights are float64, and wider blocks of them fall out of the cache.
        for numbers in block_ranges(range(count), len(self.items), 4 * width):
            block = np.empty((len(numbers), len(self.items)), dtype=np.uint8)
            if self.paired:
                block[:, 0::2] = coins.random_sample((len(numbers), len(self))) < 0.5
                block[:, 1::2] = 1 - block[:, 0::2]
            else:
                for row in block:
                    for rows, shuffler in zip(members, shufflers, strict=True):
                        row[rows] = shuffler.shuffled(draws)
            yield np.ascontiguousarray(block.T, dtype=np.float64)


class _Shuffler:
    """Draw for draw what `random.shuffle` does, without its two calls for each label."""

    def __init__(self, labels: Array) -> None:
        self._labels = labels.tolist()
        self._steps = [(last, (last + 1).bit_length()) for last in range(len(labels) - 1, 0, -1)]

    def shuffled(self, draws: random.Random) -> Array:
        labels, draw = self._labels.copy(), draws.getrandbits
        for last, bits in self._steps:
            while (other := draw(bits)) > last:
                pass
            labels[last], labels[other] = labels[other], labels[last]
        return np.frombuffer(bytes(labels), dtype=np.uint8)
