"""Giveaways that a change brings in, under a method that has no change test. No accepted cap covers them."""

from __future__ import annotations

import numpy as np

from floor_gate.engine.markers import Feature, MarkerScan
from floor_gate.findings.analysis import Analysis
from floor_gate.methods.results import Result
from floor_gate.probes.probed import Probed

_MOST_NAMED = 3


def new_markers(now: Analysis, base: Probed, base_result: Result) -> list[str]:
    """In words, the features that were not significant at the base and whose G grew by over the critical value."""
    grown: list[tuple[float, str]] = []
    critical_before = {(cell.probe, cell.label): cell.critical_g for cell in base_result.tests[0].cells}
    for cell in now.outcome.result.failing_cells():
        if cell.critical_g is None:
            continue
        before = _statistics(base, cell.probe, cell.label, 0)
        limit_before = critical_before.get((cell.probe, cell.label)) or cell.critical_g
        for feature, statistic in _statistics(now.sample, cell.probe, cell.label, cell.critical_g).items():
            earlier = before.get(feature, 0)
            if earlier <= limit_before and statistic - earlier > cell.critical_g:
                grown.append((statistic - earlier, now.sample.probes[cell.probe].describe(feature)))
    worst = sorted(grown, key=lambda entry: -entry[0])[:_MOST_NAMED]
    return ["share a word or mark" if now.declaration.private else feature for _, feature in worst]


def _statistics(sample: Probed, probe: str, label: str | None, above: float) -> dict[Feature, float]:
    markers, classes = sample.scans.get(probe), sample.split.classes
    if markers is None or (label is not None and label not in classes):
        return {}
    scan = MarkerScan(markers)
    statistics = scan.g(scan.tables(sample.labels == (1 if label is None else classes.index(label))))
    return {markers.feature(at): float(statistics[at]) for at in np.flatnonzero(statistics > above).tolist()}
