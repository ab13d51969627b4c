"""The published in-family test."""

from __future__ import annotations

import math

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.stats.engine.permutations import adjusted_p, count_at_least
from floor_gate.stats.engine.ranks import astar
from floor_gate.stats.methods.published.scoring import Parts, Scoring
from floor_gate.stats.methods.published.units import ALL, Units
from floor_gate.stats.methods.results import Cell, Test

FOLD_SEED = 20260724
ALPHA, GATE, BORDERLINE_FROM = 0.05, 0.10, 0.025


def in_family_test(name: str, units: Units, permutations: int, seed: int) -> Test:
    scoring = Scoring(units, FOLD_SEED)
    strata = np.unique(units.unit_strata).tolist()
    by_stratum = Parts(scoring, units.unit_strata)
    partitions = [by_stratum]
    names = [ALL] if units.strata is None else units.stratum_names
    parts = [(names[at], int(size)) for at, size in enumerate(by_stratum.partition.sizes)]
    if units.paired and len(strata) > 1:
        partitions.append(Parts(scoring, np.zeros(len(units), dtype=np.int64)))
        parts.append((ALL, len(units)))

    def read(labels: Array) -> Array:
        """A* of each probe in each part, or NaN where the cell is blank."""
        cells = [p.areas(scores, labels) for scores in scoring.scores(labels).values() for p in partitions]
        return np.vstack([np.where(cell.blank, np.nan, astar(cell.auroc)) for cell in cells])

    scorable = np.flatnonzero(~np.isnan(read(scoring.observed)[:, 0]))
    if not len(scorable):
        return Test(name=name, passed=False, p=0, threshold=GATE, permutations=0, cells=[], verdict="NOT_SCORABLE")
    permutations = max(permutations, math.ceil(2 * (len(scorable) + 1) / ALPHA / 100) * 100)
    sizes = scoring.permuted(lambda labels: read(labels)[scorable], permutations, seed, strata)
    adjusted = adjusted_p(np.array([_p_values(row) for row in sizes]))
    probes = list(units.probes)
    ranked = []
    for cell, p, row in zip(scorable.tolist(), adjusted.tolist(), sizes, strict=True):
        probe, (stratum, count) = probes[cell // len(parts)], parts[cell % len(parts)]
        size = float(row[0])
        order = (p, -(size - 0.5) * math.sqrt(count), probe if units.paired else probes.index(probe), stratum)
        chance = round(float(np.nanquantile(row, 0.95, method="higher")), 3)
        shown = Cell(probe=probe, view=stratum, astar=round(size, 3), p=round(p, 4), units=count, chance=chance)
        ranked.append((order, shown))
    cells = [cell for _, cell in sorted(ranked, key=lambda entry: entry[0])]
    p = cells[0].p
    return Test(
        name=name,
        passed=p >= GATE,
        p=p,
        threshold=GATE,
        permutations=permutations,
        cells=cells,
        verdict="DISQUALIFIED" if adjusted.min() < ALPHA else "PASS",
        borderline=BORDERLINE_FROM <= p < GATE,
    )


def _p_values(sizes: Array) -> Array:
    scored = ~np.isnan(sizes)
    return np.where(scored, count_at_least(sizes[scored], sizes) / scored.sum(), 1)
