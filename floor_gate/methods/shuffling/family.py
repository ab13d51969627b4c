"""The permutation test: every probe in every view, as one family."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.bayes import fit
from floor_gate.engine.blocks import block_ranges, map_in_order
from floor_gate.engine.correction import adjusted_p, ordered_p, standardised
from floor_gate.engine.markers import MarkerScan
from floor_gate.methods.shuffling.views import Block, CellValues, Views
from floor_gate.probes.probed import Probed


class CellKey(NamedTuple):
    probe: str
    view: str
    target: int


@dataclass(frozen=True)
class Evidence:
    """One cell under the observed labelling (first) and every permutation."""

    key: CellKey
    fitted: bool
    statistics: Array
    aurocs: Array
    stratum: int | None
    p: float

    @property
    def z(self) -> float:
        return float(standardised(self.statistics)[0])


class Family:
    """Runs permutations on demand, and keeps those it has run."""

    def __init__(self, sample: Probed, progress: Callable[[int], None] = lambda _: None) -> None:
        self.sample = sample
        self.permutations = -1
        self.scans = {name: MarkerScan(markers) for name, markers in sample.scans.items() if markers.width}
        self._progress = progress
        self._views = Views(sample)
        self._null = sample.null()
        self._ranked = {
            name: {part: partition.ranked(scores) for part, partition in self._views.partitions.items()}
            for name, scores in sample.measures.items()
            if scores.min() < scores.max()
        }
        scorers = map_in_order(lambda model: fit(model, sample.folds()), sample.models.values())
        self._scorers = dict(zip(sample.models, scorers, strict=True))
        self._blocks: list[dict[CellKey, CellValues]] = []

    def run(self, permutations: int) -> list[Evidence]:
        """The cells that can be scored, worst first."""
        widths = [scan.width for scan in self.scans.values()] + [scorer.width for scorer in self._scorers.values()]
        numbers = range(self.permutations + 1, permutations + 1)
        self._blocks += map_in_order(self._read, block_ranges(numbers, len(self.sample.items), max(widths, default=0)))
        self.permutations = permutations
        statistics = {key: np.concatenate([b[key].statistic for b in self._blocks]) for key in self._blocks[0]}
        keys = [key for key, values in statistics.items() if values.min() < values.max()]
        if not keys:
            return []
        ordered = ordered_p(np.array([statistics[key] for key in keys]))
        adjusted = adjusted_p(ordered)
        return [
            self._evidence(keys[cell], statistics[keys[cell]], float(adjusted[cell]))
            for cell in np.argsort(ordered[:, 0], kind="stable")
        ]

    def _evidence(self, key: CellKey, statistics: Array, p: float) -> Evidence:
        strata = self._blocks[0][key].stratum
        return Evidence(
            key=key,
            fitted=key.probe in self._scorers,
            statistics=statistics,
            aurocs=np.concatenate([block[key].auroc for block in self._blocks]),
            stratum=None if strata is None else int(strata[0]),
            p=p,
        )

    def _read(self, numbers: range) -> dict[CellKey, CellValues]:
        classes = self._null.block(numbers)
        cells: dict[CellKey, CellValues] = {}
        for target in self.sample.targets:
            labels = (classes == target).astype(np.float64)
            block = Block(self._views, labels)
            for name in self.sample.probes:
                for view, values in self._views_of(name, block, labels).items():
                    cells[CellKey(name, view, target)] = values
        self._progress(numbers[-1])
        return cells

    def _views_of(self, name: str, block: Block, labels: Array) -> dict[str, CellValues]:
        """Nothing, for a probe that sees no difference between any two texts."""
        if name in self.scans:
            return {"pooled": CellValues(*self.scans[name].largest(labels))}
        if name in self._ranked:
            contrasts = {part: ranked.contrast(labels) for part, ranked in self._ranked[name].items()}
            return block.read(contrasts, one_sided=False)
        if name in self._scorers:
            scores = self._scorers[name](labels)
            contrasts = {part: partition.contrast(scores, labels) for part, partition in self._views.partitions.items()}
            return block.read(contrasts, one_sided=True)
        return {}
