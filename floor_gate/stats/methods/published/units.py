"""A split as the published methods see it: pairs or single items in source order, their shuffles and their scores."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.threads import block_ranges, map_in_order
from floor_gate.stats.engine.bayes import PUBLISHED_SCALE, Fittable, fit
from floor_gate.stats.engine.ranks import Partition, auroc
from floor_gate.stats.engine.tokens import Tokens
from floor_gate.stats.probes.registry import Probe
from floor_gate.stats.probes.surface import Surface
from floor_gate.stats.sample import FOLDS

ALL = "_all"


class PublishedSurface(Surface):
    """A surface whose words are whatever a pattern matches."""

    def __init__(self, texts: Sequence[str], pattern: str) -> None:
        super().__init__(texts)
        self._pattern = pattern

    @cached_property
    def cased_words(self) -> Tokens:
        return Tokens.matching(self._pattern, self.strings)

    @cached_property
    def words(self) -> Tokens:
        return Tokens.matching(self._pattern, map(str.lower, self.strings))


@dataclass(frozen=True)
class Units:
    """Pairs or single items. When `paired`, item 2i is pair i's right answer and item 2i + 1 its wrong one."""

    paired: bool
    items: Array  # Each item's index in the split.
    labels: Array
    strata: Array | None  # Of each item, as an index into `stratum_names`, which is sorted.
    stratum_names: list[str]
    built: dict[str, Array | Fittable] = field(default_factory=dict)  # By each probe, in their published order.

    def probed(self, probes: Sequence[Probe], surface: Surface) -> Units:
        return replace(self, built={probe.name: probe.build(surface) for probe in probes})

    @property
    def step(self) -> int:
        return 2 if self.paired else 1

    def __len__(self) -> int:
        return len(self.items) // self.step

    @cached_property
    def unit_strata(self) -> Array:
        return np.zeros(len(self), dtype=np.int64) if self.strata is None else self.strata[:: self.step]

    def unpaired(self) -> Units:
        """Return pairs as single items without strata. Units that are not pairs are returned as they are."""
        return replace(self, paired=False, strata=None) if self.paired else self

    def take(self, units: Array) -> Units:
        rows = np.flatnonzero(np.repeat(units, self.step))
        return replace(
            self,
            items=self.items[rows],
            labels=self.labels[rows],
            strata=None if self.strata is None else self.strata[rows],
            built={name: built.take(rows) for name, built in self.built.items()},
        )

    def folds(self, seed: int) -> Array:
        """Return each item's fold, dealt as the published code deals them."""
        order = list(range(len(self)))
        random.Random(seed).shuffle(order)
        folds = np.empty(len(self), dtype=np.int64)
        folds[order] = np.arange(len(self)) % FOLDS
        return np.repeat(folds, self.step)

    def labellings(self, count: int, seed: int, strata: list[int], width: int) -> Iterator[Array]:
        """Yield blocks of permuted labels, items by labellings, shuffled within `strata` in that order."""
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
    """Shuffles labels exactly as `random.shuffle` does, but faster, by saving two function calls for each label."""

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


class Areas(NamedTuple):
    """Each part's AUROC, and whether it cannot be scored, as parts by labellings."""

    auroc: Array
    blank: Array


class Scoring:
    """A split's probes, prepared for one fold seed."""

    def __init__(self, units: Units, fold_seed: int) -> None:
        self.units = units
        self.folds = units.folds(fold_seed)
        models = {name: built for name, built in units.built.items() if not isinstance(built, np.ndarray)}
        self._scorers = {name: fit(model, self.folds, published=True) for name, model in models.items()}
        self.observed = units.labels[:, None].astype(np.float64)

    def scores(self, labels: Array) -> dict[str, Array]:
        """Return each probe's scores under a block of labellings. A measure gives one column, whatever the block."""
        return {
            name: built[:, None] if isinstance(built, np.ndarray) else self._scorers[name](labels)
            for name, built in self.units.built.items()
        }

    def permuted(self, read: Callable[[Array], Array], count: int, seed: int, strata: list[int]) -> Array:
        """Apply `read` to the observed labelling and to `count` shuffles, and return the results as columns."""
        width = max(scorer.width for scorer in self._scorers.values())
        blocks = map_in_order(read, self.units.labellings(count, seed, strata, width))
        return np.hstack([read(self.observed), *blocks])


class Parts:
    """A partition of the units, which gives the AUROC of some scores within each part."""

    def __init__(self, scoring: Scoring, parts: Array) -> None:
        self.paired = scoring.units.paired
        self.partition = Partition(parts)
        if not self.paired:
            part_and_fold = parts * FOLDS + scoring.folds
            distinct, firsts, places = np.unique(part_and_fold, return_index=True, return_inverse=True)
            self._fold_mates = firsts[places]
            folds = np.bincount(distinct // FOLDS, minlength=len(self.partition.sizes))
            self._in_one_fold = (folds <= 1)[:, None]

    def areas(self, scores: Array, labels: Array) -> Areas:
        total = self.partition.total
        if self.paired:
            rights, wrongs = scores[0::2], scores[1::2]
            signs = (wrongs > rights).view(np.int8) - (wrongs < rights).view(np.int8)
            lead = total(signs * (labels[1::2] - labels[0::2]))
            return Areas(auroc(lead, self.partition.sizes[:, None]), total(np.abs(signs)) == 0)
        pairs = self.partition.pairs(labels)
        one_score_a_fold = total(scores != scores.take(self._fold_mates, axis=0)) == 0
        return Areas(auroc(self._leads(scores, labels), pairs), (pairs == 0) | self._in_one_fold | one_score_a_fold)

    def _leads(self, scores: Array, labels: Array) -> Array:
        if scores.shape != labels.shape:
            return self.partition.ranked(scores[:, 0]).contrast(labels).lead
        whole = np.rint(scores * PUBLISHED_SCALE)  # Whole numbers are ranked faster.
        return self.partition.leads(whole if (whole / PUBLISHED_SCALE == scores).all() else scores, labels)
