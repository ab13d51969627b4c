"""From the evidence of a test to its cells, and to what would make it blind."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from floor_gate.base.remarks import PlainRemark
from floor_gate.engine.arrays import Array
from floor_gate.engine.ranks import astar
from floor_gate.methods.results import WHOLE_SPLIT_VIEWS, Cell
from floor_gate.methods.shuffling.family import Evidence
from floor_gate.probes.probed import Probed

BLIND_NULL_AUROC = 0.55
RELATED_ROWS_Z = -3.5


def worst_first(cells: Iterable[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: (cell.p, cell.view not in WHOLE_SPLIT_VIEWS, -cell.astar))


def critical_value(permuted: Array) -> float:
    """The value that 95% of the permutations do not exceed."""
    return float(np.sort(permuted)[-(len(permuted) + 1) // 20])


def cell_of(sample: Probed, evidence: Evidence, *, by_g: bool = False) -> Cell:
    probe, view, target = evidence.key
    sizes = np.maximum(evidence.aurocs, 0.5) if evidence.fitted else astar(evidence.aurocs)
    by_g = by_g or probe in sample.scans
    return Cell(
        probe=probe,
        view=view,
        astar=round(min(float(sizes[0]), 1), 4),
        p=evidence.p,
        label=sample.split.classes[target] if len(sample.split.classes) > 2 else None,
        stratum=None if evidence.stratum is None else sample.stratum_names[evidence.stratum],
        chance=None if by_g else round(critical_value(sizes[1:]), 4),
        g=round(float(evidence.statistics[0]), 2) if by_g else None,
        critical_g=round(critical_value(evidence.statistics[1:]), 2) if by_g else None,
    )


def obstacle_to(sample: Probed, evidence: list[Evidence]) -> str | None:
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


def related_rows(sample: Probed, evidence: list[Evidence]) -> list[PlainRemark]:
    if not any(cell.fitted and cell.key.view in WHOLE_SPLIT_VIEWS and cell.z < RELATED_ROWS_Z for cell in evidence):
        return []
    message = (
        "Near-copies with opposite labels sit in different groups, as in a counterbalanced set. "
        "That is no cue, but it dulls the probes that learn wording."
    )
    advice = "" if sample.has_options else " Name a `group` column that ties related rows together."
    return [PlainRemark(code="related_rows", message=message + advice)]
