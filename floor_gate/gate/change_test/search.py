"""Finding the measures, models and features of a batch that stand out when its labels are shuffled."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.gate.change_test.batch import Batch, Pool
from floor_gate.gate.change_test.cues import BatchCue
from floor_gate.gate.change_test.thresholds import MOST_FEATURES, ROUNDS
from floor_gate.stats.engine.markers import Markers, MarkerScan, Tables
from floor_gate.stats.engine.permutations import count_at_least
from floor_gate.stats.methods.results import GIVEAWAY_VIEW
from floor_gate.stats.methods.shuffling.family import CellKey, Evidence, cell_of
from floor_gate.stats.methods.shuffling.giveaways import FeatureSearch, least_holders
from floor_gate.stats.methods.shuffling.permutation_tests import STANDS_OUT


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
    return evidence.p <= line or evidence.lead >= STANDS_OUT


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
