"""The permutation test: every probe in every view, as one family."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from floor_gate.engine.arrays import Array
from floor_gate.engine.bayes import Scorer, fit
from floor_gate.engine.blocks import block_ranges, map_in_order
from floor_gate.engine.correction import adjusted_p, ordered_p, standardised
from floor_gate.engine.draws import Null
from floor_gate.engine.markers import Markers, MarkerScan
from floor_gate.engine.probes import Fixed, Probe
from floor_gate.engine.ranks import Ranked
from floor_gate.methods.gate.sample import Sample
from floor_gate.methods.gate.views import Block, Reading, Views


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

    def __init__(self, sample: Sample, progress: Callable[[int], None] = lambda _: None) -> None:
        self.sample = sample
        self.permutations = -1
        self._progress = progress
        self._views = Views(sample)
        self._null = Null(sample.labels, sample.groups)
        prepared = dict(zip(sample.probes, map_in_order(self._prepare, sample.probes.values()), strict=True))
        self._prepared = {name: probe for name, probe in prepared.items() if probe is not None}
        self._blocks: list[dict[CellKey, Reading]] = []

    def scan(self, probe: str) -> MarkerScan | None:
        prepared = self._prepared.get(probe)
        return prepared if isinstance(prepared, MarkerScan) else None

    def run(self, permutations: int) -> list[Evidence]:
        """The cells that can be scored, worst first."""
        widths = [probe.width for probe in self._prepared.values() if not isinstance(probe, dict)]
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
            fitted=not isinstance(self.sample.probes[key.probe], Fixed | Markers),
            statistics=statistics,
            aurocs=np.concatenate([block[key].auroc for block in self._blocks]),
            stratum=None if strata is None else int(strata[0]),
            p=p,
        )

    def _prepare(self, probe: Probe | Markers) -> dict[str, Ranked] | MarkerScan | Scorer | None:
        if isinstance(probe, Markers):
            return MarkerScan(probe) if len(probe.codes) else None
        if not isinstance(probe, Fixed):
            return fit(probe, self.sample.folds())
        if probe.scores.min() == probe.scores.max():
            return None
        return {name: partition.ranked(probe.scores) for name, partition in self._views.partitions.items()}

    def _read(self, numbers: range) -> dict[CellKey, Reading]:
        classes = self._null.block(numbers)
        cells: dict[CellKey, Reading] = {}
        for target in self.sample.targets:
            labels = (classes == target).astype(np.float64)
            block = Block(self._views, labels)
            for name, probe in self._prepared.items():
                if isinstance(probe, MarkerScan):
                    readings = {"pooled": Reading(*probe.largest(labels))}
                elif isinstance(probe, dict):
                    contrasts = {part: ranked.contrast(labels) for part, ranked in probe.items()}
                    readings = block.read(contrasts, one_sided=False)
                else:
                    scores = probe(labels)
                    contrasts = {part: p.contrast(scores, labels) for part, p in self._views.partitions.items()}
                    readings = block.read(contrasts, one_sided=True)
                cells.update({CellKey(name, view, target): reading for view, reading in readings.items()})
        self._progress(numbers[-1])
        return cells
