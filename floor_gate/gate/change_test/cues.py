"""How large a cue is in a batch, in the rows that the batch replaces, and at the base."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.cue import Cue
from floor_gate.gate.change_test.batch import Pool
from floor_gate.gate.change_test.thresholds import FITTED_SPREAD, MOST_FEATURES
from floor_gate.stats.engine.markers import MarkerScan
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.tokens import is_word
from floor_gate.stats.methods.results import Cell
from floor_gate.stats.probes.fitted import observed_scores


class Estimate(NamedTuple):
    """How far a cue's AUROC is above one half in its own direction, and the standard error of that."""

    size: float
    error: float

    @property
    def z(self) -> float:
        return self.size / self.error if self.error else 0

    def z_beyond(self, other: Estimate) -> float:
        error = math.hypot(self.error, other.error)
        return (self.size - other.size) / error if error else 0


@dataclass(eq=False, kw_only=True)
class BatchCue(Cue):
    """A cue over a pool, with its size in each part of it. A fitted one has scores only for the batch."""

    pool: Pool
    # If shuffling found it: its cell, its p and, for a feature, the G for its being commoner on its label than before.
    cell: Cell | None = None
    p: float = 1
    rise: float = 0

    @classmethod
    def of_feature(cls, pool: Pool, probe: str, target: int, column: int, direction: int) -> BatchCue:
        holders = pool.sample.named_features[probe].holders(column).astype(np.float64)
        return cls(pool.sample, probe, target, holders, direction, columns=(column,), pool=pool)

    @classmethod
    def of_measure(cls, pool: Pool, probe: str, target: int, direction: int, *, pooled: bool = False) -> BatchCue:
        scores = pool.sample.measures[probe].astype(np.float64)
        return cls(pool.sample, probe, target, scores, direction, pooled=pooled, pool=pool)

    @classmethod
    def of_model(cls, pool: Pool, probe: str, target: int, learning: Array, *, pooled: bool) -> BatchCue:
        part = pool.sample.only([probe]).take(pool.groups_in(learning))
        scores = np.zeros(len(learning))
        scores[learning] = observed_scores(part, probe, part.labels == target)
        return cls(pool.sample, probe, target, scores, pooled=pooled, pool=pool)

    @cached_property
    def in_batch(self) -> Estimate:
        return self.among(self.pool.batch)

    @cached_property
    def removed(self) -> Estimate:
        return self._refitted(self.pool.removed).among(self.pool.removed)

    @cached_property
    def at_base(self) -> BatchCue:
        """The cue as the base shows it. A model learns more from more rows, so it gets no fewer than the batch has."""
        base, batch = self.pool.base, self.pool.batch
        return self._refitted(base if base.sum() >= batch.sum() else base | batch)

    @cached_property
    def base(self) -> Estimate:
        return self.at_base.among(self.pool.base)

    @property
    def is_word(self) -> bool:
        return self.feature is not None and self.feature.kind == "token" and is_word(self.feature.parts[0])

    def among(self, items: Array) -> Estimate:
        size, z = self.edge(items)
        error = max(size / z if z else 0, self._sampling_error(items))
        return Estimate(self.direction * size, error * FITTED_SPREAD if self.fitted else error)

    def _refitted(self, learning: Array) -> BatchCue:
        if self.fitted and learning.any():
            return self.of_model(self.pool, self.probe, self.target, learning, pooled=self.pooled)
        return self

    def _sampling_error(self, items: Array) -> float:
        """Return the error from the rows' own spread. With a rarer label, a cue varies more than shuffles suggest."""
        scores, labels = self.scores[items, None], self.labels[items]
        if labels.all() or not labels.any():
            return 0
        if self.inside_questions:
            questions = Partition(self.sample.groups.parts[items])
            marks = labels[:, None].astype(np.float64)
            pairs = questions.pairs(marks)
            edges = questions.contrast(scores, marks).lead[pairs > 0] / (2 * pairs[pairs > 0])
            return math.sqrt(edges.var() / len(edges)) if len(edges) else 0
        # DeLong's: the spread of each item's place among those of the other side.
        leads = Partition.whole(len(labels)).ranks(scores) - Partition(labels.astype(np.int64)).ranks(scores)
        return math.sqrt(sum((leads[side] / (2 * (~side).sum())).var() / side.sum() for side in (labels, ~labels)))


def evident_in(pool: Pool, items: Array, least_z: float) -> Iterator[BatchCue]:
    """Yield the measures and the surest features that go with a label among these items."""
    sample = pool.sample
    for target in pool.batch_sample.targets:
        for probe in sample.measures:
            z = BatchCue.of_measure(pool, probe, target, 1).among(items).z
            if abs(z) >= least_z:
                yield BatchCue.of_measure(pool, probe, target, 1 if z > 0 else -1)
        for probe, markers in sample.named_features.items():
            if markers.width:
                scan = MarkerScan(markers)
                tables = scan.tables(sample.labels == target, items)
                statistics, excess = scan.g(tables), tables.excess()
                for column in np.argsort(-statistics, kind="stable")[:MOST_FEATURES].tolist():
                    # There are many features, so one needs a standard error more than a measure does.
                    if statistics[column] >= (least_z + 1) ** 2:
                        yield BatchCue.of_feature(pool, probe, target, column, int(np.sign(excess[column])))
