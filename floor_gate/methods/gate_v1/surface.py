"""The one test of `gate-v1`, and what it concludes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from floor_gate.base.remarks import PlainRemark
from floor_gate.engine.arrays import Array
from floor_gate.engine.ranks import astar
from floor_gate.methods.results import WHOLE_SPLIT_VIEWS, Cell, Test
from floor_gate.methods.shuffling.family import Evidence, Family
from floor_gate.probes.probed import Probed

FIRST_LOOK, SECOND_LOOK = 199, 1999
CLEARLY_CLEAN = 0.25
THRESHOLD, SMALL_THRESHOLD, SMALL_UNITS = 0.05, 0.10, 400
BLIND_NULL_AUROC = 0.55
RELATED_ROWS_Z = -3.5


@dataclass(frozen=True)
class SurfaceTest:
    test: Test
    scorable: bool
    warnings: list[PlainRemark]


def surface_test(sample: Probed, name: str, progress: Callable[[str], None] = lambda _: None) -> SurfaceTest:
    family = Family(sample, lambda done: progress(f"testing {len(sample.items):,} items, shuffle {done:,}"))
    evidence = family.run(FIRST_LOOK)
    if evidence and 1 / (FIRST_LOOK + 1) < evidence[0].p <= CLEARLY_CLEAN:
        evidence = family.run(SECOND_LOOK)
    threshold = SMALL_THRESHOLD if sample.units() < SMALL_UNITS else THRESHOLD
    obstacle = _obstacle(sample, evidence)
    p = evidence[0].p if evidence else 1.0
    cells = [_cell(sample, cell) for cell in evidence]
    cells.sort(key=lambda cell: (cell.p, cell.view not in WHOLE_SPLIT_VIEWS, -cell.astar))
    test = Test(
        name=name,
        passed=obstacle is None and p >= threshold,
        p=p,
        threshold=threshold,
        permutations=family.permutations,
        cells=cells,
    )
    warnings = [PlainRemark(code="not_scorable", message=obstacle)] if obstacle else []
    return SurfaceTest(test, obstacle is None, warnings + _related_rows(sample, evidence))


def critical_value(permuted: Array) -> float:
    """The value that 95% of the permutations do not exceed."""
    return float(np.sort(permuted)[-(len(permuted) + 1) // 20])


def _cell(sample: Probed, evidence: Evidence) -> Cell:
    probe, view, target = evidence.key
    sizes = np.maximum(evidence.aurocs, 0.5) if evidence.fitted else astar(evidence.aurocs)
    by_g = probe in sample.scans
    return Cell(
        probe=probe,
        view=view,
        astar=round(min(float(sizes[0]), 1), 4),
        p=evidence.p,
        label=sample.split.classes[target] if len(sample.targets) > 1 else None,
        stratum=None if evidence.stratum is None else sample.stratum_names[evidence.stratum],
        chance=None if by_g else round(critical_value(sizes[1:]), 4),
        g=round(float(evidence.statistics[0]), 2) if by_g else None,
        critical_g=round(critical_value(evidence.statistics[1:]), 2) if by_g else None,
    )


def _obstacle(sample: Probed, evidence: list[Evidence]) -> str | None:
    if not evidence:
        return "No probe can tell any two of these texts apart, so nothing was tested. Check the text columns."
    pooled = [cell for cell in evidence if cell.fitted and cell.key.view == "pooled"]
    grouped = not sample.has_options and sample.group_sizes.max() > 1
    if grouped and any(cell.aurocs[1:].mean() > BLIND_NULL_AUROC for cell in pooled):
        return (
            "The labels go with the size of their group, so shuffling among groups of one size cannot "
            "hide them and the test is blind. Remove `group`, or give the labels groups of like sizes."
        )
    return None


def _related_rows(sample: Probed, evidence: list[Evidence]) -> list[PlainRemark]:
    if not any(cell.fitted and cell.key.view in WHOLE_SPLIT_VIEWS and cell.z < RELATED_ROWS_Z for cell in evidence):
        return []
    message = (
        "Near-copies with opposite labels sit in different groups, as in a counterbalanced set. "
        "That is no cue, but it dulls the probes that learn wording."
    )
    advice = "" if sample.has_options else " Name a `group` column that ties related rows together."
    return [PlainRemark(code="related_rows", message=message + advice)]
