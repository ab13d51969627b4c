"""From the cells of a batch's test to each measure, model and feature that stands out among the shuffles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from floor_gate.changes.batch import Pool
from floor_gate.changes.leans import Lean
from floor_gate.engine.arrays import Array
from floor_gate.engine.correction import count_at_least
from floor_gate.engine.markers import Markers, MarkerScan, Tables
from floor_gate.methods.gate_v2.giveaways import FeatureSearch, least_holders
from floor_gate.methods.gate_v2.screening import STANDS_OUT
from floor_gate.methods.gate_v2.trial import Trial
from floor_gate.methods.results import GIVEAWAY_VIEW, Cell
from floor_gate.methods.shuffling.cells import cell_of
from floor_gate.methods.shuffling.family import Evidence
from floor_gate.probes.marker import MARKER

_MOST_FEATURES = 20


@dataclass(frozen=True)
class Suspect:
    lean: Lean
    cell: Cell
    p: float
    rise: float = 0  # For a feature: the G for its being commoner on its label than at the base.


class Lineup:
    """Runs both of `gate-v2`'s tests on a batch, and keeps the shuffles that it has run."""

    def __init__(self, pool: Pool, tolerance: float, *, words_only: bool = False) -> None:
        self._pool, self._words_only = pool, words_only
        sample = pool.part(pool.tested)
        self._sample = sample.only([MARKER.name]) if words_only else sample
        self._trial = Trial(self._sample, tolerance)
        self._scored: dict[object, Lean] = {}

    def suspects(self, shuffles: int, line: float) -> Iterator[Suspect]:
        family = [] if self._words_only else self._trial.family_cells(shuffles)
        for evidence in (*self._trial.giveaways.run(shuffles), *family):
            if not (self._trial.is_large(evidence) and (evidence.p <= line or evidence.lead >= STANDS_OUT)):
                continue
            is_giveaway = evidence.key.view == GIVEAWAY_VIEW
            cell = cell_of(self._sample, evidence, by_g=is_giveaway).model_copy(update={"cue": "failing"})
            if is_giveaway or evidence.key.probe in self._sample.scans:
                yield from self._features(evidence, cell, line)
            else:
                yield Suspect(self._scores(evidence), cell, evidence.p)

    def _scores(self, evidence: Evidence) -> Lean:
        probe, view, target = evidence.key
        if evidence.key not in self._scored:
            pooled = view == "pooled"
            if evidence.fitted:
                lean = Lean.of_model(self._pool, probe, target, pooled=pooled)
            else:
                lean = Lean.of_measure(self._pool, probe, target, 1 if evidence.aurocs[0] > 0.5 else -1, pooled=pooled)
            self._scored[evidence.key] = lean
        return self._scored[evidence.key]

    def _features(self, evidence: Evidence, cell: Cell, line: float) -> Iterator[Suspect]:
        """Not just the top one, which the base may have too: those that have gained most on it and on the removed."""
        probe, view, target = evidence.key
        pool, markers = self._pool, self._sample.named_features[probe]
        if view == GIVEAWAY_VIEW:
            search = FeatureSearch(self._sample, markers)
            tables = search.observed(target)
            statistics = search.giveaway_g(tables) * (tables.holders >= least_holders(self._sample))
        else:
            scan = MarkerScan(markers)
            tables = scan.tables(self._sample.labels == target)
            statistics = scan.g(tables)
        shuffled = evidence.statistics[1:]
        leading = statistics > shuffled.mean() + STANDS_OUT * shuffled.std()
        p = (count_at_least(shuffled, statistics) + 1) / (len(shuffled) + 1)
        failing = np.flatnonzero((p <= line) | leading)
        columns = _columns_in(pool.sample.named_features[probe], markers)[failing]
        directions = np.where(tables.excess()[failing] > 0, 1, -1)
        counts = _Counts(pool, MarkerScan(pool.sample.named_features[probe]), target, columns, directions)
        rise, gain = counts.rise(), counts.gain(pool.base)
        if pool.replaced:
            already_in_removed = gain - counts.gain(pool.removed)
            gain -= pool.replaced * already_in_removed.clip(0)
        order = np.argsort(-gain * np.sqrt(statistics[failing]), kind="stable")
        for at in order[gain[order] > 0][:_MOST_FEATURES].tolist():
            lean = Lean.of_feature(pool, probe, target, int(columns[at]), int(directions[at]))
            lean.cue.giveaway = view == GIVEAWAY_VIEW
            yield Suspect(lean, cell, max(evidence.p, float(p[failing[at]])), float(rise[at]))


@dataclass(frozen=True)
class _Counts:
    """Some features of a pool, with the tested items set against others."""

    pool: Pool
    scan: MarkerScan
    target: int
    columns: Array
    directions: Array

    def gain(self, others: Array) -> Array:
        gain: Array = self.directions * (self._tested.auroc() - self._tables(others).auroc())
        return gain

    def rise(self) -> Array:
        """Counted in groups, since the wrong options of one question often share a feature."""
        sample, rise = self.pool.sample, np.zeros(len(self.columns))
        parts = np.array([self.pool.groups_in(items) for items in (self.pool.tested, self.pool.base)], dtype=np.int64)
        for direction in (1, -1):
            side, chosen = (sample.labels == self.target) == (direction > 0), self.directions == direction
            held = self.scan.markers.matrix[:, self.columns[chosen]].multiply(side[:, None])
            holders, holders_at_base = parts @ (sample.groups.total(held) > 0).astype(np.int64)
            groups, groups_at_base = parts @ (sample.groups.total(side) > 0)
            tables = Tables(holders + holders_at_base, holders, groups + groups_at_base, groups)
            rise[chosen] = self.scan.g(tables) * (tables.excess() > 0)
        return rise

    @cached_property
    def _tested(self) -> Tables:
        return self._tables(self.pool.tested)

    def _tables(self, items: Array) -> Tables:
        tables = self.scan.tables(self.pool.sample.labels == self.target, items)
        return Tables(*(counts[self.columns] for counts in tables))


def _columns_in(whole: Markers, part: Markers) -> Array:
    """Where the features of a part are among the whole's, which are in the order of their sorts and numbers."""
    step = int(whole.numbers.max()) + 1
    columns: Array = np.searchsorted(whole.sorts * step + whole.numbers, part.sorts * step + part.numbers)
    return columns
