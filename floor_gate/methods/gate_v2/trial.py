"""The family and the giveaway test, run on the same shuffles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.markers import Tables
from floor_gate.engine.ranks import astar
from floor_gate.methods.gate_v2.giveaways import giveaway_searches
from floor_gate.methods.results import GIVEAWAY_VIEW
from floor_gate.methods.shuffling.family import CellKey, Evidence, Family
from floor_gate.methods.shuffling.views import CellValues
from floor_gate.probes.probed import Probed


class Look(NamedTuple):
    """The cells of each test after some number of shuffles, worst first."""

    shuffles: int
    family: list[Evidence]
    giveaways: list[Evidence]

    @property
    def family_p(self) -> float:
        return self.family[0].p if self.family else 1.0

    @property
    def giveaway_p(self) -> float:
        return self.giveaways[0].p if self.giveaways else 1.0


class Trial(Family):
    """Giveaways stay out of the family: their G is 0 in most shuffles, so its z would swamp the other cells'."""

    def __init__(self, sample: Probed, tolerance: float, progress: Callable[[int], None] = lambda _: None) -> None:
        super().__init__(sample, progress)
        self.searches = giveaway_searches(sample)
        self._tolerance = tolerance
        self._largest: dict[int, Array] = {}  # The largest giveaway G of each labelling, by its block's start.

    def look(self, shuffles: int) -> Look:
        family = [self._at_its_largest(cell) for cell in self.run(shuffles)]
        return Look(shuffles, family, self._giveaways())

    def _cells(self, numbers: range, classes: Array) -> dict[CellKey, CellValues]:
        largest = np.zeros(len(numbers))
        for target in self.sample.targets:
            for search in self.searches.values():
                largest = np.maximum(largest, search.giveaway_g(search.tables(classes == target, target)).max(axis=0))
        self._largest[numbers.start] = largest
        return super()._cells(numbers, classes)

    def _giveaways(self) -> list[Evidence]:
        largest = np.concatenate([self._largest[start] for start in sorted(self._largest)])
        found = []
        for target in self.sample.targets:
            for probe, search in self.searches.items():
                tables = search.tables((self.sample.labels == target)[:, None], target)
                statistics = search.giveaway_g(tables)[:, 0]
                if (g := statistics.max()) > 0:
                    area = Tables(*(counts[statistics.argmax()] for counts in tables)).auroc()
                    p = int((largest >= g).sum()) / len(largest)
                    key = CellKey(probe, GIVEAWAY_VIEW, target)
                    found.append(Evidence(key, False, np.append(g, largest[1:]), area, None, p))
        return sorted(found, key=lambda cell: -cell.statistics[0])

    def _at_its_largest(self, cell: Evidence) -> Evidence:
        """A cell is the surest of its strata or features. If that one is tolerated, another sure one may not be."""
        if size_of(cell) >= self._tolerance:
            return cell
        if cell.strata is not None:
            statistics, areas = cell.strata
        elif scan := self.scans.get(cell.key.probe):
            tables = scan.tables(self.sample.labels == cell.key.target)
            statistics, areas = scan.g(tables), tables.auroc()
        else:
            return cell
        rivals = np.flatnonzero((statistics > cell.statistics[1:].max()) & (astar(areas) >= self._tolerance))
        if not len(rivals):
            return cell
        rival = int(rivals[statistics[rivals].argmax()])
        stratum = None if cell.strata is None else rival
        return replace(cell, aurocs=np.append(areas[rival], cell.aurocs[1:]), stratum=stratum)


def size_of(cell: Evidence) -> float:
    """Its A*, as it is shown."""
    area = float(cell.aurocs[0])
    return round(max(area, 0.5 if cell.fitted else 1 - area), 4)


def is_large(cell: Evidence, tolerance: float) -> bool:
    """Whether it is too large to tolerate. A giveaway always is, since the rows that have it are given away."""
    return cell.key.view == GIVEAWAY_VIEW or size_of(cell) >= tolerance
