"""A cue as it shows in a batch, in the rows that the batch replaces, and at the base."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floor_gate.changes.batch import Pool
from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import MarkerScan
from floor_gate.engine.ranks import Partition
from floor_gate.findings.cue import Cue
from floor_gate.probes.fitted import observed_scores

# Scores from other folds vary about twice as much under shuffling as fixed ones do.
_FITTED_SPREAD = math.sqrt(2)
_MOST_FEATURES = 8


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


@dataclass(eq=False)
class Lean:
    pool: Pool
    cue: Cue  # Over the whole pool. A fitted one has scores only for the tested items.

    @classmethod
    def of_feature(cls, pool: Pool, probe: str, target: int, column: int, direction: int) -> Lean:
        holders = pool.sample.named_features[probe].holders(column).astype(np.float64)
        return cls(pool, Cue(pool.sample, probe, target, holders, direction, columns=(column,)))

    @classmethod
    def of_measure(cls, pool: Pool, probe: str, target: int, direction: int, *, pooled: bool = False) -> Lean:
        scores = pool.sample.measures[probe].astype(np.float64)
        return cls(pool, Cue(pool.sample, probe, target, scores, direction, pooled=pooled))

    @classmethod
    def of_model(cls, pool: Pool, probe: str, target: int, *, pooled: bool) -> Lean:
        return cls(pool, _fitted(pool, probe, target, pool.tested, pooled=pooled))

    @cached_property
    def tested(self) -> Estimate:
        return _estimate(self.cue, self.pool.tested)

    @cached_property
    def removed(self) -> Estimate:
        return self._among(self.pool.removed, self.pool.removed)

    @cached_property
    def base(self) -> Estimate:
        """A model learns more from more rows, so the base's is never given fewer than the batch's."""
        base, tested = self.pool.base, self.pool.tested
        return self._among(base, base if base.sum() >= tested.sum() else base | tested)

    def _among(self, items: Array, learning: Array) -> Estimate:
        cue = self.cue
        if cue.fitted and items.any():
            cue = _fitted(self.pool, cue.probe, cue.target, learning, pooled=cue.pooled)
        return _estimate(cue, items)


def evident_in(pool: Pool, items: Array, least_z: float) -> Iterator[Lean]:
    """The measures and the surest features that go with a label among these items."""
    sample = pool.sample
    for target in pool.part(pool.tested).targets:
        for probe in sample.measures:
            z = _estimate(Lean.of_measure(pool, probe, target, 1).cue, items).z
            if abs(z) >= least_z:
                yield Lean.of_measure(pool, probe, target, 1 if z > 0 else -1)
        for probe, markers in sample.named_features.items():
            if markers.width:
                scan = MarkerScan(markers)
                tables = scan.tables(sample.labels == target, items)
                statistics, excess = scan.g(tables), tables.excess()
                for column in np.argsort(-statistics, kind="stable")[:_MOST_FEATURES].tolist():
                    # There are many features, so one needs a standard error more than a measure does.
                    if statistics[column] >= (least_z + 1) ** 2:
                        yield Lean.of_feature(pool, probe, target, column, int(np.sign(excess[column])))


def _fitted(pool: Pool, probe: str, target: int, items: Array, *, pooled: bool) -> Cue:
    part = pool.sample.only([probe]).take(pool.groups_in(items))
    scores = np.zeros(len(items))
    scores[items] = observed_scores(part, probe, part.labels == target)
    return Cue(pool.sample, probe, target, scores, pooled=pooled)


def _estimate(cue: Cue, items: Array) -> Estimate:
    size, z = cue.edge(items)
    error = max(size / z if z else 0, _sampling_error(cue, items))
    return Estimate(cue.direction * size, error * _FITTED_SPREAD if cue.fitted else error)


def _sampling_error(cue: Cue, items: Array) -> float:
    """From the rows as they are. Where one label is the rarer, a real cue varies more than shuffling suggests."""
    scores, labels = cue.scores[items, None], cue.labels[items]
    if labels.all() or not labels.any():
        return 0
    if cue.inside_questions:
        questions = Partition(cue.sample.groups.parts[items])
        marks = labels[:, None].astype(np.float64)
        pairs = questions.pairs(marks)
        edges = questions.contrast(scores, marks).lead[pairs > 0] / (2 * pairs[pairs > 0])
        return math.sqrt(edges.var() / len(edges)) if len(edges) else 0
    # DeLong's: the spread of each item's place among those of the other side.
    leads = Partition.whole(len(labels)).ranks(scores) - Partition(labels.astype(np.int64)).ranks(scores)
    return math.sqrt(sum((leads[side] / (2 * (~side).sum())).var() / side.sum() for side in (labels, ~labels)))
