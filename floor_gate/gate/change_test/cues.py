"""Finding a batch's cues, and how large each is in the batch, in the rows that it replaces, and at the base."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.cue import Cue
from floor_gate.gate.change_test.batch import Batch, Pool
from floor_gate.gate.change_test.thresholds import FITTED_SPREAD, MOST_FEATURES, ROUNDS
from floor_gate.stats.engine.markers import Markers, MarkerScan, Tables
from floor_gate.stats.engine.permutations import count_at_least
from floor_gate.stats.engine.ranks import Partition
from floor_gate.stats.engine.tokens import is_word
from floor_gate.stats.methods.results import GIVEAWAY_VIEW, Cell
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence, cell_of
from floor_gate.stats.methods.shuffling.giveaways import FeatureSearch, least_holders
from floor_gate.stats.methods.shuffling.permutation_tests import STANDS_OUT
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


def is_clear(batch: Batch) -> bool:
    """Say whether nothing stands out in the first shuffles. Most batches end here, so their base is never probed."""
    shuffles, line = ROUNDS[0]
    tests = batch.permutation_tests(batch.alone())
    return not any(_stands_out(cell, line) for cell in tests.cells(shuffles))


class CueSearch:
    """Runs the method's change test on a batch, and keeps the shuffles that it has run."""

    def __init__(self, batch: Batch) -> None:
        self._pool, self._words_only, self._against_chance = batch.pool, batch.words_only, batch.against_chance
        sample = self._pool.batch_sample
        self._sample = sample.only([p.name for p in sample.probes.values() if p.of_words or not batch.words_only])
        self._tests = batch.permutation_tests(self._sample)
        self._scored: dict[CellKey, BatchCue] = {}

    def cues(self, shuffles: int, line: float) -> Iterator[BatchCue]:
        """Yield the cues that are too large to tolerate, and stand out among this many shuffles."""
        family = [] if self._words_only else self._tests.family_cells(shuffles)
        for evidence in (*self._tests.giveaways.run(shuffles), *family):
            if self._tests.is_large(evidence) and _stands_out(evidence, line):
                is_giveaway = evidence.key.view == GIVEAWAY_VIEW
                cell = cell_of(self._sample, evidence, "failing")
                has_features = is_giveaway or evidence.key.probe in self._sample.scans
                for cue in self._features(evidence, line) if has_features else [self._scores(evidence)]:
                    cue.cell, cue.giveaway = cell, is_giveaway
                    yield cue

    def _scores(self, evidence: Evidence) -> BatchCue:
        pool, (probe, view, target) = self._pool, evidence.key
        if evidence.key not in self._scored:
            pooled, direction = view == "pooled", 1 if evidence.aurocs[0] > 0.5 else -1
            self._scored[evidence.key] = (
                BatchCue.of_model(pool, probe, target, pool.batch, pooled=pooled)
                if evidence.fitted
                else BatchCue.of_measure(pool, probe, target, direction, pooled=pooled)
            )
        self._scored[evidence.key].p = evidence.p
        return self._scored[evidence.key]

    def _features(self, evidence: Evidence, line: float) -> Iterator[BatchCue]:
        """Yield the features that have gained most over the base and the removed rows, since the top one may be old."""
        probe, view, target = evidence.key
        pool, markers = self._pool, self._sample.named_features[probe]
        if view == GIVEAWAY_VIEW:
            search = FeatureSearch(self._sample, markers)
            tables = search.observed(target)
            statistics = search.giveaway_g(tables) * (tables.holders >= least_holders(self._sample))
        else:
            tables = MarkerScan(markers).tables(self._sample.labels == target)
            statistics = MarkerScan(markers).g(tables)
        shuffled = evidence.statistics[1:]
        p = (count_at_least(shuffled, statistics) + 1) / (len(shuffled) + 1)
        found = np.flatnonzero((p <= line) | (statistics > shuffled.mean() + STANDS_OUT * shuffled.std()))
        scan = MarkerScan(pool.sample.named_features[probe])
        columns, directions = _columns_in(scan.markers, markers)[found], np.where(tables.excess()[found] > 0, 1, -1)
        in_batch, base, removed = (
            directions * scan.tables(pool.sample.labels == target, items).auroc()[columns]
            for items in (pool.batch, pool.base, pool.removed)
        )
        gain = in_batch - base - pool.replaced * (removed - base).clip(0)
        rise = statistics[found] if self._against_chance else _rise(pool, scan, target, columns, directions)
        order = np.argsort(-gain * np.sqrt(statistics[found]), kind="stable")
        for at in order[gain[order] > 0][:MOST_FEATURES].tolist():
            cue = BatchCue.of_feature(pool, probe, target, int(columns[at]), int(directions[at]))
            cue.p, cue.rise = max(evidence.p, float(p[found[at]])), float(rise[at])
            yield cue


def _stands_out(evidence: Evidence, line: float) -> bool:
    """Say whether a cell's p is under the line, or it is far above its own shuffles. Other cells can raise its p."""
    return evidence.p <= line or evidence.z_over_shuffles >= STANDS_OUT


def _rise(pool: Pool, scan: MarkerScan, target: int, columns: Array, directions: Array) -> Array:
    """Return each feature's G statistic for being commoner on its label than at the base, counted by groups."""
    sample, rise = pool.sample, np.zeros(len(columns))
    parts = np.array([pool.groups_in(items) for items in (pool.batch, pool.base)], dtype=np.int64)
    for direction in (1, -1):
        side, selected = (sample.labels == target) == (direction > 0), directions == direction
        held = scan.markers.matrix[:, columns[selected]].multiply(side[:, None])
        holders, holders_at_base = parts @ (sample.groups.total(held) > 0).astype(np.int64)
        groups, groups_at_base = parts @ (sample.groups.total(side) > 0)
        tables = Tables(holders + holders_at_base, holders, groups + groups_at_base, groups)
        rise[selected] = scan.g(tables) * (tables.excess() > 0)
    return rise


def _columns_in(whole: Markers, part: Markers) -> Array:
    """Find a part's features among the whole's, which are in the order of their sorts and numbers."""
    step = int(whole.numbers.max()) + 1
    columns: Array = np.searchsorted(whole.sorts * step + whole.numbers, part.sorts * step + part.numbers)
    return columns
